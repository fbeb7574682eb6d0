import numpy as np
import pytest
import xarray as xr
from scipy import signal, stats

import climgui
from climgui.analyses.circulation.significance import block_starts, composite_test, discoveries, trend_test
from climgui.core.errors import ClimguiError
from climgui.io.netcdf_writer import write_netcdf
from tests.analyses.circulation.planted import classify, labels, planted
from tests.records import time_axis, write_series


def red_noise(shape, seed):
    return signal.lfilter([1], [1, -0.85], np.random.default_rng(seed).normal(size=shape), axis=0)


def test_persistent_noise_is_significant_no_more_often_than_it_should_be():
    weights, noise = (red_noise((1800, 4), 0) > 2).astype(float), red_noise((1800, 500), 1)
    p = composite_test(weights, noise - noise.mean(axis=0), block_starts(86400 * np.arange(1800)))[1]
    naive = stats.ttest_1samp(noise[weights[:, 0] > 0], 0).pvalue
    assert 0.01 < (p < 0.05).mean() < 0.06 and (naive < 0.05).mean() > 0.25
    assert not discoveries(p, 0.05).any()


def test_discoveries_equal_scipys():
    p = np.random.default_rng(0).random(300) ** 3
    assert np.array_equal(discoveries(p, 0.05), stats.false_discovery_control(p) <= 0.05)


def test_a_trend_equals_least_squares_unless_its_residuals_persist():
    years = np.arange(40)
    values = 0.03 * years[:, None] + np.column_stack([(-1.0) ** years, np.sin(years / 3)])
    slope, _, p = trend_test(years, values)
    plain = [stats.linregress(years, column) for column in values.T]
    assert slope == pytest.approx([fit.slope for fit in plain])
    assert p[0] == pytest.approx(plain[0].pvalue) and p[1] > 2 * plain[1].pvalue


def test_a_planted_response_on_another_grid_and_calendar_is_found(tmp_path):
    values = np.random.default_rng(3).normal(10, 1, (1095, 2, 3))
    values[:, 0, 0] += 4 * (labels(1095) == 1)
    values[:, 1, 2] = np.nan
    coords = {"time": time_axis(1095, start="2001-01-01 12:00", calendar="noleap"), "lat": [45, 46], "lon": [0, 1, 2]}
    write_netcdf(xr.Dataset({"t": (("time", "lat", "lon"), values, {"units": "degC"})}, coords), tmp_path / "t.nc")
    result = classify(planted(1095), tmp_path, method="kmeans", composite_file=tmp_path / "t.nc")
    assert result.data["other_composite"][0, 1, 0, 0] == pytest.approx(4 * 0.7, abs=0.4)
    assert climgui.views(result)["other-composites"].views[1].stipple.tolist() == [[1, 0, 0], [0, 0, 0]]


def test_a_station_is_averaged_and_other_years_are_refused(tmp_path):
    station = write_series(tmp_path / "station.nc", "12h", rain=(labels(1095) == 2).repeat(2))
    result = classify(planted(1095), tmp_path, method="kmeans", composite_file=station)
    assert climgui.views(result)["other-composites"].marks[0].heights.argmax() == 2
    early = write_series(tmp_path / "early.nc", start="1950-01-01", rain=np.arange(100))
    with pytest.raises(ClimguiError, match="shares 0 dates"):
        classify(planted(), tmp_path, composite_file=early)
