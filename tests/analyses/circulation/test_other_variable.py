import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.core.errors import ClimguiError
from climgui.io.netcdf_writer import write_netcdf
from tests.analyses.circulation.planted import classify, labels, planted
from tests.records import time_axis, write_series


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


def test_lags_odds_and_shares_of_several_variables(tmp_path):
    random, types = np.random.default_rng(5), labels(3652)
    rain = (random.random(3652) < np.where(types == 2, 0.8, 0.2)) * (1 + random.gamma(1, 4, 3652))
    table = pd.DataFrame({"rain (mm)": rain, "t (degC)": 3.0 * np.roll(types == 1, 9) + random.normal(size=3652)})
    table.set_index(pd.date_range("2001-01-01", periods=3652, name="date")).to_csv(tmp_path / "station.csv")
    options = {"composite_file": tmp_path / "station.csv", "composite_var": ["rain", "t"], "lag": [-9, 9]}
    result = classify(planted(3652), tmp_path, method="kmeans", **options)
    own = result.data.sel(classifier="kmeans")
    np.testing.assert_allclose(own["other_share"], 100 * np.bincount(types, rain) / rain.sum(), rtol=1e-4)
    np.testing.assert_allclose(own["other_mean"], np.bincount(types, rain) / np.bincount(types), rtol=1e-4)
    assert own["other_wet_odds_lower"][2] < (0.8 / 0.2) / (0.2 / 0.8) < own["other_wet_odds_upper"][2] < 30
    assert own["other_high_odds_lower"][2] > 2
    assert own["other2_lagged_significant"][:, 1].values.tolist() == [0, 0, 1]
    assert own["other2_lagged"].sel(other2_lag=9)[1] == pytest.approx(3 * 0.7, abs=0.2)
    assert {"other-table", "other2-lags", "other-wet-odds", "other2-low-odds"} <= set(climgui.views(result))
    climgui.save(result, tmp_path / "t.csv", "other2-composites")


def test_two_years_are_averaged_but_not_tested(tmp_path):
    station = write_series(tmp_path / "station.nc", rain=labels(730) == 2)
    result = classify(planted(), tmp_path, method="kmeans", composite_file=station)
    assert not result["other_significant"].any() and "shares 2 whole years with the types, and a test needs 3" in str(
        result.notes
    )


def test_the_composite_file_has_its_own_level_and_corrections(tmp_path):
    level = xr.DataArray([500.0, 850.0], dims="level", attrs={"units": "hPa"})
    field = planted(1095).expand_dims(level=level.values, axis=1).assign_coords(level=level)
    other = field.rename(slp="t").copy(deep=True)
    other["t"].values[:] = np.array([labels(1095) == 0, labels(1095) == 1]).T[:, :, None, None]
    write_netcdf(other, tmp_path / "t.nc")
    options = {"method": "kmeans", "level": 500}
    given = climgui.Input(tmp_path / "t.nc", level=850, units="t=degC", point=(50, 0))
    composite = classify(field, tmp_path, composite_file=given, **options)["other_composite"]
    assert composite[0].argmax("type") == 1 and composite.attrs["units"] == "degC"
    unsaid = classify(field, tmp_path, composite_file=tmp_path / "t.nc", method="kmeans", level=850)
    assert unsaid["other_composite"][0, :, 0, 0].argmax("type") == 0  # the first level, as for any input, with a note
    assert any(note.startswith("t") and "500" in note for note in unsaid.notes)


def test_an_index_goes_with_its_own_type_only(tmp_path):
    days = pd.Series(labels(3652) == 3, pd.date_range("2001-01-01", periods=3652, name="date"), name="nao")
    frequency = days.resample("MS").mean()
    index = frequency + np.random.default_rng(0).normal(0, 0.1, 120)
    result = classify(planted(3652), tmp_path, method="kmeans", index_file=index)
    expected = np.corrcoef([each - each.groupby(each.index.month).transform("mean") for each in (frequency, index)])
    assert result["index_correlation"][0, 3] == pytest.approx(expected[0, 1], abs=1e-4)
    assert result["index_significant"][0, 3] and result["index_correlation_lower"][0, 3] > 0.4
    noise = index * 0 + np.random.default_rng(1).normal(size=120)
    assert not classify(planted(3652), tmp_path, method="kmeans", index_file=noise)["index_significant"].any()
    with pytest.raises(ClimguiError, match=r"shares 3 whole years.* needs 5"):
        classify(planted(3652), tmp_path, method="kmeans", index_file=index[:36])


def test_a_short_overlap_is_measured_from_the_files_own_climate_and_says_so(tmp_path):
    """The one shared year is 2 degrees warmer than the nineteen before it."""
    warmth = 2.0 * (np.arange(7305) >= 6940)
    station = write_series(tmp_path / "station.nc", start="1982-01-01", t=warmth)
    result = classify(planted(1095), tmp_path, method="kmeans", composite_file=station)
    assert result["other_composite"].to_numpy() == pytest.approx(1.9, abs=0.02)
    assert "only 33% of the days" in result.summary()
    assert "on 33% of the days" in climgui.views(result)["other-composites"].title
