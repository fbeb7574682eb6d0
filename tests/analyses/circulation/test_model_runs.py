import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.core.errors import ClimguiError
from climgui.io.netcdf_writer import write_netcdf
from tests.analyses.circulation.planted import LAT, LON, classify, patterns, planted
from tests.records import time_axis

RAIN = np.array([1.0, 5.0, 2.0, 0.0])


def model_run(path, shares, start, wetter=0.0, shift=0.0, days=3600):
    """On another grid and calendar than the data, and in other units."""
    random, lat, lon = np.random.default_rng(start), LAT[:-1] + 1, LON[:-1] + 1
    types = random.choice(4, days // 3, p=shares).repeat(3)
    shapes = patterns(lat, lon)
    psl = 1010 + 10 * (shapes[types] + shift * shapes[2] + random.normal(0, 0.15, (days, len(lat), len(lon))))
    rain = np.broadcast_to((RAIN[types] + wetter)[:, None, None], psl.shape)
    dims, time = ("time", "lat", "lon"), time_axis(days, start=f"{start}-01-01", calendar="360_day")
    variables = {"psl": (dims, psl, {"units": "hPa"}), "pr": (dims, rain, {"units": "mm"})}
    write_netcdf(xr.Dataset(variables, {"time": time, "lat": lat, "lon": lon}), path)
    return path, np.bincount(types) / days


def test_bias_and_change_are_kept_apart_and_the_change_is_split(tmp_path):
    past, before = model_run(tmp_path / "past.nc", [0.3, 0.3, 0.18, 0.22], 1991)
    future, after = model_run(tmp_path / "future.nc", [0.3, 0.45, 0.03, 0.22], 2071, wetter=0.5)
    result = classify(planted(3652), tmp_path, method="kmeans", historical=past, future=future, change_var="pr")
    difference, margin = (result[f"frequency_difference{end}"][:, 0] for end in ("", "_margin"))
    np.testing.assert_allclose(difference, [100 * before - result.frequencies(), 100 * (after - before)], atol=1e-6)
    assert (abs(difference) > 1.5 * margin).values.tolist() == [[1, 0, 0, 1], [0, 1, 1, 0]]
    total, frequency, within = result["change_split"][0, :, 0, 0]
    assert total == pytest.approx(after @ RAIN + 0.5 - before @ RAIN, abs=1e-4)
    assert (frequency, within) == pytest.approx(((after - before) @ RAIN, 0.5), abs=0.02)
    assert {"model-change", "model-split"} <= set(climgui.views(result))
    for export in ("model-frequency", "model-split"):
        climgui.save(result, tmp_path / f"{export}.csv", export)


def test_anomalies_take_out_a_mean_bias_but_keep_a_mean_change(tmp_path):
    shares = [0.4, 0.3, 0.18, 0.12]
    past, before = model_run(tmp_path / "past.nc", shares, 1991, shift=2)
    future, _ = model_run(tmp_path / "future.nc", shares, 2071, shift=4)
    result = classify(planted(3652), tmp_path, method="kmeans", anomaly=True, historical=past, future=future)
    np.testing.assert_allclose(result["run_frequency"].sel(run="historical")[0], 100 * before, atol=0.5)
    assert result["run_frequency"].sel(run="future")[0, 2] > 70


def test_a_future_alone_is_not_called_change_and_a_short_run_is_refused(tmp_path):
    future, _ = model_run(tmp_path / "future.nc", [0.25] * 4, 2071, days=1080)
    result = classify(planted(1100), tmp_path, method="kmeans", future=future)
    assert list(result["difference"].values) == ["bias and change"] and "change_split" not in result.data
    with pytest.raises(ClimguiError, match=r"future run: It has 2 whole years.* needs 3"):
        classify(planted(1100), tmp_path, method="kmeans", future=climgui.Input(future, period="2071/2072"))
