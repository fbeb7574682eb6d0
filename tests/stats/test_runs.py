"""Each figure against a plain loop, on random series with gaps."""

import numpy as np
import pytest
from scipy import stats

from climgui.stats import runs


@pytest.fixture(params=[0, 1, 2, 300])
def series(request):
    """`follows`, a state, and the runs of that state as lists of positions."""
    random = np.random.default_rng(request.param)
    follows, state = random.random(request.param) > 0.05, np.cumsum(random.random(request.param) < 0.3) % 2
    follows[:1] = False
    found = []
    for step in range(len(state)):
        if not follows[step] or state[step] != state[step - 1]:
            found.append([])
        found[-1].append(step)
    return follows, state, found


def test_bounds_and_ages(series):
    follows, state, found = series
    assert list(zip(*runs.run_bounds(follows, state), strict=True)) == [(run[0], run[-1] + 1) for run in found]
    true = [(run[0], run[-1] + 1) for run in found if state[run[0]]]
    assert list(zip(*runs.true_runs(state == 1, follows), strict=True)) == true
    assert runs.run_ages(follows, state).tolist() == [step - run[0] for run in found for step in run]
    joined = [step for run in found if state[run[0]] for step in run[1:]]
    assert np.flatnonzero(runs.follows_among(follows, state == 1)).tolist() == joined


@pytest.mark.parametrize("steps", [1, 2, 5, 400])
def test_a_window_opens_only_inside_a_run(series, steps):
    follows, state, found = series
    expected = [step for run in found if state[run[0]] for step in run if step + steps - 1 <= run[-1]]
    assert np.flatnonzero(runs.holds_for(state == 1, steps) & runs.unbroken_for(follows, steps)).tolist() == expected


@pytest.mark.parametrize("steps", [1, 2, 7, 400])
def test_running_means_cross_no_gap_and_no_missing_value(series, steps):
    follows = series[0]
    values = np.random.default_rng(0).normal(size=(2, len(follows)))
    values[0, 10::50] = np.nan
    expected = np.full(values.shape, np.nan)
    for step in range(len(follows) - steps + 1):
        if follows[step + 1 : step + steps].all():
            expected[:, step] = values[:, step : step + steps].mean(axis=1)
    np.testing.assert_allclose(runs.running_means(values, follows, steps), expected, atol=1e-12)


def test_gaps_do_not_shorten_runs():
    random = np.random.default_rng(0)
    state, follows = np.cumsum(random.random(200_000) < 0.1) % 2, random.random(200_000) > 0.1
    follows[0] = False
    assert runs.mean_run_lengths(follows, state, 3) == pytest.approx([10, 10, np.nan], rel=0.03, nan_ok=True)
    lasting = stats.geom(0.1).sf(np.arange(12))
    np.testing.assert_allclose(runs.run_survival(follows, state, 2, 12), [lasting, lasting], atol=0.03)


def test_breaks_go_into_gaps():
    values, follows = np.array([1, 2, 5, 6]), np.array([False, True, False, True])
    assert runs.with_breaks(values, follows).tolist() == [1, 2, 5, 5, 6]
    assert runs.with_breaks(values, follows, -1).tolist() == [1, 2, -1, 5, 6]
