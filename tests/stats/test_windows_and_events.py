import numpy as np
import pytest

from climgui.stats.events import find_events
from climgui.stats.windows import campaign_steps, waiting_steps, window_starts
from tests.stats import plain_loops


def series_with_gaps(seed):
    random = np.random.default_rng(seed)
    steps = random.integers(1, 400)
    weather = np.convolve(random.normal(size=steps + 4), np.ones(5), "valid")
    known, follows = random.random((2, steps)) > random.choice([0, 0.01, 0.1])
    follows[0] = False
    return weather, known, follows, random


@pytest.mark.parametrize("seed", range(40))
def test_windows_waits_and_campaigns_equal_a_plain_loop(seed):
    weather, known, follows, random = series_with_gaps(seed)
    steps = int(random.integers(1, 7))
    starts, judged = window_starts(weather < 0.5, known, follows, steps)
    assert (starts.tolist(), judged.tolist()) == plain_loops.windows(weather < 0.5, known, follows, steps)
    assert waiting_steps(starts, known, follows).tolist() == plain_loops.waits(starts, known, follows)
    tasks = [(weather < 2, 3), (weather < 0, steps), (weather > -1, 1)]
    assert campaign_steps(tasks, known, follows).tolist() == plain_loops.campaigns(tasks, known, follows)


@pytest.mark.parametrize("seed", range(40))
def test_events_equal_a_plain_loop(seed):
    weather, known, follows, random = series_with_gaps(seed)
    least, separation = random.integers(1, 5), random.integers(0, 9)
    found = find_events(weather > 0.5, known, follows, least, separation)
    expected = plain_loops.events(weather > 0.5, known, follows, least, separation)
    assert np.column_stack([found.start, found.stop]).tolist() == expected
    assert found.reduce(np.maximum, weather).tolist() == [weather[start:stop].max() for start, stop in expected]
    whole = [start > 0 and plain_loops.usable(known, follows, start - 1, stop) for start, stop in expected]
    assert (~found.cut).tolist() == whole
