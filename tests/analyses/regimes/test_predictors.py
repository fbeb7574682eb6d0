import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.data.episodes import Episodes
from climgui.io.netcdf_writer import write_netcdf
from tests.analyses.regimes.seas import UNITS, planted_sea, planted_spells, red_noise, step_labels, write_sea
from tests.records import time_axis

STEPS = 72 * 30
ONE = {"clusters": 1, "runs": 2, "alpha": 0.001}


def noises(count):
    random = np.random.default_rng(0)
    return [red_noise(random, STEPS, 0.8) for _ in range(count)]


def slopes(result):
    return dict(zip(result.data.predictor.values, result.data.equation_coefficient.values[0], strict=True))


def test_a_planted_equation_with_a_lag_a_square_and_a_direction_is_recovered(tmp_path):
    wind, turning = 8 + 2 * noises(2)[0], np.cumsum(20 * noises(2)[1]) % 360
    hs = 1 + 0.1 * np.roll(wind, 6) + 0.02 * wind**2 - 0.3 * np.cos(np.radians(turning))
    path = write_sea(tmp_path / "sea.nc", {"hs": hs, "wind": wind, "direction": turning})
    result = climgui.regimes(path, lag="6h", degree=2, **ONE)
    found = {name: slope for name, slope in slopes(result).items() if abs(slope) > 1e-6}
    assert found == pytest.approx({"wind 6h earlier": 0.1, "wind²": 0.02, "cos direction": -0.3})
    assert climgui.views(result)["equations"].columns["Equation"] == result.equations
    assert result.equations[0].startswith("hs = 1 + 0.02·wind² ")

    screened = climgui.regimes(path, lag="6h", degree=2, screen=3, **ONE | {"alpha": 0.02})
    assert set(screened.data.predictor.values) == set(found)
    assert screened.data.sizes["candidate"] == 12


def test_neighbours_are_the_nearest_points_and_each_point_has_its_shares(tmp_path):
    wind = np.column_stack(noises(3))
    sites = {"site": ["a", "b", "c"], "lat": ("site", [60.0, 60, 60]), "lon": ("site", [179.5, 170, -179.5])}
    series = {"hs": (("time", "site"), 5 + 0.5 * wind[:, [2, 0, 0]]), "wind": (("time", "site"), wind)}
    write_netcdf(xr.Dataset(series, {"time": time_axis(STEPS, "1h"), **sites}), tmp_path / "sites.nc")
    result = climgui.regimes(tmp_path / "sites.nc", neighbours=1, **ONE | {"clusters": 2})
    assert slopes(result) == pytest.approx({"wind": 0, "wind at neighbour 1": 0.5}, abs=1e-6)
    assert result.data.chunk_site.values.tolist() == ["a"] * 30 + ["b"] * 30 + ["c"] * 30
    shown = climgui.views(result)["map"]
    assert shown.shares[list(shown.site_names).index("b"), 1] == pytest.approx(
        Episodes.of(result.data).on_track("b").label_at(result.data.time.values).mean()
    )


def test_a_wide_record_loses_duplicates_and_parts_of_the_target(tmp_path):
    wind, swell, blur, *others = noises(9)
    columns = {"hs": 9 + wind + swell, "hs_sea": 4 + wind, "hs_swell": 5 + swell, "ws10": wind, "ws50": wind + blur / 9}
    columns |= {f"x{at}": values for at, values in enumerate(others)}
    columns["rare"] = np.where(np.arange(STEPS) % 40, np.nan, blur)
    path = write_sea(tmp_path / "wide.nc", columns)
    assert list(slopes(climgui.regimes(path, **ONE))) == ["ws10", *(f"x{at}" for at in range(6))]
    assert list(slopes(climgui.regimes(path, prune=False, **ONE))) == list(columns)[1:-1]
    named = climgui.regimes(path, target="hs", var=("hs_sea", "ws10", "ws50"), **ONE)
    assert list(slopes(named)) == ["hs_sea", "ws10", "ws50"]


@pytest.mark.parametrize("missing", [slice(None, None, 50), slice(0, 400), slice(0, None)])
def test_a_patchy_column_that_nobody_asked_for_changes_nothing(tmp_path, missing):
    columns, _ = planted_spells("level", 0, steps=8760)
    whole = climgui.regimes(write_sea(tmp_path / "whole.nc", columns))
    gust = 1.3 * columns["wind"] + np.random.default_rng(0).normal(size=8760)
    gust[missing] = np.nan
    beside = climgui.regimes(write_sea(tmp_path / "beside.nc", columns | {"side": gust}))
    np.testing.assert_array_equal(step_labels(beside), step_labels(whole))
    np.testing.assert_array_equal(beside.coefficients, whole.coefficients)


def test_a_patchy_column_that_is_asked_for_is_used_and_its_cost_is_told(tmp_path):
    wind, tide, rain = noises(3)
    hs = 2 + 0.3 * wind
    gust = np.where(np.arange(STEPS) < 400, np.nan, rain)
    path = write_sea(tmp_path / "sea.nc", {"hs": hs, "wind": wind, "tide": tide, "side": gust})
    assert "side" not in climgui.regimes(path, **ONE).predictors
    asked = climgui.regimes(path, var=("hs", "wind", "side"), **ONE)
    assert "side" in asked.predictors
    means = f"averages {hs[:400].mean():.3g} in them, and {hs[400:].mean():.3g} in the rest"
    assert any("400 of 2,160 steps lack side" in note and means in note for note in asked.notes)


def test_a_needed_predictor_stays_in_spite_of_a_few_holes(tmp_path):
    wind, tide = noises(2)
    columns = {"hs": 2 + 0.3 * wind, "wind": np.where(np.arange(STEPS) < 20, np.nan, wind), "tide": tide}
    assert climgui.regimes(write_sea(tmp_path / "sea.nc", columns), **ONE).predictors == ["wind", "tide"]


def test_wind_components_become_speed_unless_they_are_asked_for(tmp_path):
    u, v, tide = noises(3)
    path = write_sea(tmp_path / "sea.nc", {"u10": u, "v10": v, "tide": tide, "hs": 0.3 * np.hypot(u, v)})
    result = climgui.regimes(path, **ONE)
    assert slopes(result)["wind_speed"] == pytest.approx(0.3)
    assert slopes(climgui.regimes(path, regimes=result)) == slopes(result)
    assert list(slopes(climgui.regimes(path, target="hs", var=("u10", "v10"), **ONE))) == ["u10", "v10"]


def test_collinear_and_constant_predictors_are_counted(tmp_path):
    (wind,) = noises(1)
    path = write_sea(
        tmp_path / "sea.nc", {"hs": 5 + wind, "wind": wind, "knots": 1.94 * wind, "depth": 0 * wind + 30.1}
    )
    result = climgui.regimes(path, **ONE)
    np.testing.assert_allclose(result.data.coefficient, np.tile([1, 0, 0], (30, 1)), atol=0.01)
    assert any("1 pair of predictors is collinear (wind and knots)" in note for note in result.notes)
    assert any("1 of the predictors never change" in note for note in result.notes)


def test_a_lone_variable_is_explained_by_its_past(tmp_path):
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", {"hs": noises(1)[0]}), lag="1h", **ONE)
    assert slopes(result) == pytest.approx({"hs 1h earlier": 0.8}, abs=0.04)


def test_cross_validation_penalises_more_where_there_is_less_to_find(tmp_path):
    signal, noise, *idle = noises(7)
    columns = {"wind": signal} | {f"x{at}": values for at, values in enumerate(idle)}
    paths = [write_sea(tmp_path / f"{k}.nc", {"hs": signal + k * noise, **columns}) for k in (0.02, 3)]
    clean, noisy = (climgui.regimes(path, cross_validate=True, **ONE).data for path in paths)
    assert clean.alpha < 0.02
    assert noisy.alpha > 0.1


def test_a_copy_of_the_target_is_left_out_in_any_units(tmp_path):
    wind, blur, *others = noises(10)
    columns = {"ws10": wind, "ws50": wind + blur / 9} | {f"x{at}": values for at, values in enumerate(others)}
    path = write_sea(tmp_path / "wide.nc", columns, units={"ws10": "m/s", "ws50": "kts"})
    assert climgui.regimes(path, target="ws10", **ONE).predictors == [f"x{at}" for at in range(8)]


@pytest.mark.parametrize(("units", "scale", "zero"), [("K", 1, 273.15), ("degF", 1.8, 32)])
def test_no_label_depends_on_the_scale_of_a_temperature(tmp_path, units, scale, zero):
    columns, truth = planted_sea(years=1)
    sst = np.where(truth, 3 * red_noise(np.random.default_rng(1), len(truth)), np.nan)  # undefined under ice
    columns["hs"] *= 1 + np.nan_to_num(sst) ** 2 / 30
    celsius = write_sea(tmp_path / "c.nc", columns | {"sst": sst}, units=UNITS | {"sst": "degC"})
    other = write_sea(tmp_path / "other.nc", columns | {"sst": scale * sst + zero}, units=UNITS | {"sst": units})
    ours, theirs = (climgui.regimes(path, degree=2, clusters=4, runs=2) for path in (celsius, other))
    assert ours["coefficient"].sel(predictor=["sst²", "wind × sst"]).any("chunk").all()
    assert f"(sst − {zero})²" in theirs.predictors
    np.testing.assert_allclose(theirs.coefficients, ours.coefficients, atol=1e-6)
    np.testing.assert_array_equal(theirs.labels, ours.labels)
    # The equations are for the values as the file has them, so the intercept takes up the zero.
    at_freezing = theirs["intercept"] + zero * theirs["physical_coefficient"].sel(predictor="sst")
    np.testing.assert_allclose(at_freezing, ours["intercept"], atol=1e-6)
    np.testing.assert_allclose(climgui.regimes(celsius, regimes=theirs).coefficients, ours.coefficients, atol=1e-6)


@pytest.mark.parametrize(("units", "scale"), [("%", 100), ("", 100), ("", 10)])
def test_synonyms_and_the_scale_of_ice_change_no_regimes_name(tmp_path, units, scale):
    columns, truth = planted_sea(years=2)
    hs, ice = np.where(truth, columns["hs"], np.nan), scale * columns["ice"]
    renamed = {"WSPD": columns["wind"], "swell_height": hs / 2, "HTSGW": hs, "ICEC": ice}
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", renamed, units={"ICEC": units}), runs=2)
    assert (result.target, result.names) == ("HTSGW", ["ice", "freeze-melt", "open water"])
