import numpy as np
import pytest
from pytest import approx
from scipy import stats

from climgui.stats.events import find_events
from climgui.stats.windows import CUT_SHORT, campaign_steps, kaplan_meier, steps_left, waiting_steps, window_starts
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


@pytest.mark.parametrize("seed", range(10))
def test_kaplan_meier_equals_scipys_and_weights_count_as_repeats(seed):
    random = np.random.default_rng(seed)
    true, watched, repeats = random.geometric(0.1, 300) - 1, random.integers(-3, 25, 300), random.integers(1, 4, 300)
    lengths, weights = kaplan_meier(np.where(true > watched, CUT_SHORT, true), watched, repeats)
    sample = stats.CensoredData.right_censored(
        *(x.repeat(repeats) for x in (np.minimum(true, watched), true > watched))
    )
    tried = np.arange(lengths[np.isfinite(lengths)].max() + 1)
    assert len(tried) > 15
    assert (lengths <= tried[:, None]) @ weights / repeats.sum() == approx(stats.ecdf(sample).cdf.evaluate(tried))
    assert weights.sum() == approx(repeats.sum())


@pytest.mark.parametrize("seed", range(10))
def test_a_wait_is_cut_short_just_where_it_outlasts_the_steps_left(seed):
    weather, _, follows, _ = series_with_gaps(seed)
    known, unbroken = np.ones(len(weather), bool), np.arange(len(weather)) > 0
    cut, true = (waiting_steps(window_starts(weather < 0, known, f, 3)[0], known, f) for f in (follows, unbroken))
    assert (cut == np.where(true > steps_left(follows) - 3, CUT_SHORT, true)).all()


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
