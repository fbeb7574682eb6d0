import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import logistic

import climgui
from climgui.analyses.analogues.network import ResidualNetwork
from climgui.core.views import Focus


@pytest.fixture
def case():
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.1, ResidualNetwork.untrained(3, 2, random).weights.shape)
    return ResidualNetwork(3, 2, weights), random.normal(size=(20, 3)), random.normal(size=(20, 2))


def test_the_loss_is_the_crps_of_a_logistic_law(case):
    network, inputs, targets = case
    law, seen = logistic(*(each[0, 0] for each in network.predict(inputs))), targets[0, 0]
    integral = quad(lambda x: law.cdf(x) ** 2, -60, seen)[0] + quad(lambda x: law.sf(x) ** 2, seen, 60)[0]
    assert network.losses(inputs[:1], targets[:1])[0] == pytest.approx(integral)


def test_the_gradient_equals_finite_differences(case):
    network, *sample = case
    direction = 1e-8 * np.random.default_rng(1).normal(size=network.weights.shape)
    up, down = (ResidualNetwork(3, 2, network.weights + sign * direction).loss(*sample) for sign in (1, -1))
    assert network.gradient(*sample) @ direction == pytest.approx((up - down) / 2, rel=1e-4, abs=0)


def test_the_network_learns_what_a_regression_cannot_and_is_saved_with_the_result(tmp_path):
    x, shocks = np.zeros(24_000), np.random.default_rng(0).normal(0, 0.3, 24_000)
    for step in range(6, len(x)):
        x[step] = np.sin(2 * x[step - 6]) + shocks[step]
    series = pd.Series(x, pd.date_range("1950", periods=len(x), freq="D"), name="x")
    ours, ridge = (
        climgui.analogues(series, horizon="2d", adjust="shift", baseline=each) for each in ("network", "ridge")
    )
    assert 0.3 / np.sqrt(np.pi) < ours.crps[0, 0] < 0.9 * ridge.crps[0, 0]
    np.testing.assert_allclose(ours["coverage"].sel(interval=90), 90, atol=3)
    spread = np.quantile(ours.members, [0.05, 0.5, 0.95], axis=0, method="weibull").T
    np.testing.assert_allclose(spread, ours.forecast[:, [0, 9, 18]], atol=0.01)
    loaded = climgui.load(climgui.save(ours, tmp_path / "a.nc"))
    np.testing.assert_array_equal(climgui.views(loaded, Focus())["forecast"].marks[0].low[1:], ours.forecast[:, 0])
