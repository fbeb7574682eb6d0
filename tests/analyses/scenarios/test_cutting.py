import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.analyses.run import check
from climgui.cf.calendars import format_times, is_leap_day, to_dates, to_time
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN, time_attrs
from tests.analyses.scenarios.files import QUICK, dated_record, noise, notes, write_years, written
from tests.records import sample_field, time_axis


def labels(result):
    return result["scenario"].values.tolist()


@pytest.mark.parametrize(
    ("calendar", "season", "steps", "last"),
    [
        (GREGORIAN, "DJF", 90, 228),
        (GREGORIAN, "NDJFM", 151, 331),
        (GREGORIAN, None, 365, 1231),
        (GREGORIAN, "11-15/03-15", 121, 315),
        ("360_day", "DJF", 90, 230),
        ("all_leap", "DJF", 91, 229),
    ],
)
def test_seasons_have_equal_length_and_line_up_by_date(calendar, season, steps, last, tmp_path):
    path = written(dated_record(1500, calendar=calendar), tmp_path)
    result = climgui.scenarios(path, season=season, choose_by="l2", **QUICK)
    dates = np.round(result["x"].values % 1 * 1e4)
    assert dates.shape[1] == steps
    assert (dates == dates[0]).all()
    assert dates[0, -1] == last
    assert labels(result)[0] == ("2003/04" if season else "2003")
    assert ("29 February" in notes(result)) == (calendar == GREGORIAN)


@pytest.mark.parametrize("resample", [None, "1d"])
@pytest.mark.parametrize(("season", "label", "start"), [("DJF", "2003/04", "2003-12-02"), (None, "2004", "2004-01-02")])
def test_a_peak_on_29_february_is_kept_with_its_date(season, label, start, resample):
    load = pd.Series(noise(4 * 2922), pd.date_range("2003", periods=4 * 2922, freq="6h"))
    load["2004-02-29 06:00"], load["2008-02-29"] = 50, 0
    result = climgui.scenarios(load.to_frame("load"), season=season, resample=resample, pin=label, clusters=3, **QUICK)
    values, times = result.chosen_values()
    row = result.typical_labels.tolist().index(label)
    dates = pd.DatetimeIndex(np.char.replace(format_times(times[row], GREGORIAN), "T", " "))
    assert dates.equals(pd.date_range(start, periods=4 * (90 if season else 365), freq="6h"))
    np.testing.assert_allclose(values["load"][row], load[dates], rtol=1e-6)
    assert is_leap_day(result["source_time"].values, GREGORIAN).any(axis=1).sum() == 1
    assert f"lowest value of {label}." in notes(result)


def test_too_many_are_refused_before_any_value_is_read(tmp_path):
    source = climgui.open(written(dated_record(2200), tmp_path))
    check("scenarios", source, {"season": "DJF", "clusters": 5})
    with pytest.raises(ClimguiError, match="is 6, but there are at most 5 scenarios"):
        check("scenarios", source, {"season": "DJF", "clusters": 6})


def test_scenarios_side_by_side_have_their_dates_and_weights(tmp_path):
    result = climgui.scenarios(written(dated_record(2200), tmp_path), season="JJA", clusters=2, **QUICK)
    climgui.save(result, tmp_path / "wide.csv", export="all-variables", layout="wide", column="x")
    table = pd.read_csv(tmp_path / "wide.csv")
    for label, weight in zip(result.typical_labels, result.weights, strict=True):
        assert table[f"source_time {label}"][0].startswith(f"{label}-06-01")
        assert table[f"weight {label}"][0] == pytest.approx(weight)


def test_partial_years_are_listed(tmp_path):
    result = climgui.scenarios(written(dated_record(1200, start="2003-10-01"), tmp_path), **QUICK)
    assert labels(result) == ["2004", "2005", "2006"]
    assert result["left_out"].values.tolist() == ["2003", "2007"]
    assert "2003; 2007" in notes(result)


@pytest.mark.parametrize(("step", "count", "steps"), [("1d", 1500, 90), ("6h", 6000, 360)])
def test_a_file_of_winters_needs_no_season(step, count, steps, tmp_path):
    record = dated_record(count, step)
    winters = record.isel(time=np.isin(to_dates(record.time.values, GREGORIAN).month, [12, 1, 2]))
    result = climgui.scenarios(written(winters, tmp_path), **QUICK)
    assert labels(result) == ["2003/04", "2004/05", "2005/06"]
    assert result.data.sizes["step"] == steps


@pytest.mark.parametrize(
    ("months", "season", "steps"), [(range(1, 13), "DJF", 3), (range(1, 13), None, 12), ((6, 7, 8), None, 3)]
)
def test_monthly_means(months, season, steps, tmp_path):
    times = to_time(np.arange(2000, 2006)[:, None], np.array(months), 15, 0, GREGORIAN).ravel()
    record = xr.Dataset({"x": ("time", noise(len(times)))}, {"time": ("time", times, time_attrs(GREGORIAN))})
    result = climgui.scenarios(written(record, tmp_path), season=season)
    assert (result.data.sizes["scenario"], result.data.sizes["step"]) == (6 - bool(season), steps)


def test_weekly_values(tmp_path):
    result = climgui.scenarios(written(dated_record(261, "7d"), tmp_path), **QUICK)
    assert result["x"].shape == (5, 52)


def test_scenarios_with_gaps_are_left_out_and_listed(tmp_path):
    record = dated_record(7 * 365).drop_isel(time=400)
    record["x"][1100] = np.nan
    result = climgui.scenarios(written(record, tmp_path), season="DJF", **QUICK)
    assert labels(result) == ["2004/05", "2006/07", "2007/08", "2008/09"]
    assert "2003/04; 2005/06" in notes(result)


def test_an_hour_skipped_every_year_is_filled(tmp_path):
    record = dated_record(24 * 1095, "1h", calendar="noleap")
    path = written(record.drop_isel(time=[2002, 11_000, 19_500]), tmp_path)
    result = climgui.scenarios(path, **QUICK)
    np.testing.assert_allclose(result["x"].values.ravel(), record["x"], 1e-12)
    np.testing.assert_array_equal(result.data["source_time"].values.ravel(), record["time"])
    assert "3 values interpolated" in notes(result)


def test_many_gaps_are_not_filled_unasked_and_their_variable_is_named(tmp_path):
    gappy = noise(4, 365)
    gappy[np.arange(4)[:, None], np.arange(4)[:, None] + np.arange(10, 350, 10)] = np.nan
    path = write_years(tmp_path / "a.nc", x=noise(4, 365, seed=1), gust=gappy)
    with pytest.raises(ClimguiError, match=r"0 whole scenarios.*--fill-gaps 3d.*Gaps in gust cost"):
        climgui.scenarios(path, var=["x", "gust"])


def test_too_short_a_record_is_refused(tmp_path):
    with pytest.raises(ClimguiError, match=r"1 whole scenario.*2004.*longer period"):
        climgui.scenarios(written(dated_record(500), tmp_path))


def ensemble(members, steps):
    values = (("member", "time"), noise(members, steps), {"units": "K"})
    return xr.Dataset({"x": values}, {"member": np.arange(1, members + 1), "time": time_axis(steps)})


def test_members_and_years(tmp_path):
    record = ensemble(3, 900)
    path = written(record, tmp_path)
    result = climgui.scenarios(path, season="DJF", **QUICK)
    assert labels(result)[3:5] == ["member 2, 2002/03", "member 3, 2001/02"]
    np.testing.assert_array_equal(result["x"][4], record["x"][2, 334:424])
    assert labels(climgui.scenarios(path, scenarios_from="members", **QUICK)) == ["member 1", "member 2", "member 3"]
    assert climgui.scenarios(path, period="2001/2002-02", **QUICK)["x"].shape == (3, 424)


def test_a_year_that_many_members_lose_is_named_once(tmp_path):
    result = climgui.scenarios(written(ensemble(5, 900), tmp_path), **QUICK)
    assert "5 of 15: 2003 in 5 members." in notes(result)
    assert "member 4, 2003" in result["left_out"].values


def test_annual_member_files_share_their_common_period(tmp_path):
    paths = []
    for name, years in {"a": range(1950, 2000), "b": range(1950, 2000), "c": range(1960, 1995)}.items():
        time = ("time", to_time(np.array(years), 1, 1, 0, "noleap"), time_attrs("noleap"))
        field = (("time", "lat", "lon"), noise(len(years), 2, 2, seed=ord(name)), {"units": "K"})
        paths.append(
            written(xr.Dataset({"x": field}, {"time": time, "lat": [1.0, 2], "lon": [1.0, 2]}), tmp_path, f"{name}.nc")
        )
    result = climgui.scenarios(paths)
    assert result["x"].shape == (3, 35)
    assert "1960-01-01 to 1994-01-01" in notes(result)


@pytest.mark.parametrize(
    ("names", "days"),
    [(["a", "b", "c", "d"], 30), (["s1", "s2", "s3"], 1100), (["ACCESS", "CanESM", "MIROC", "MPI", "UKESM"], 1100)],
)
def test_a_table_with_one_column_a_scenario(names, days, tmp_path):
    table = pd.DataFrame(
        noise(days, len(names)).round(3), pd.date_range("2001-01-01", periods=days, name="time"), names
    )
    table.to_csv(tmp_path / "wide.csv")
    result = climgui.scenarios(tmp_path / "wide.csv", clusters=2)
    assert labels(result) == names
    climgui.save(result, tmp_path / "out.csv", "series")
    saved = pd.read_csv(tmp_path / "out.csv", index_col="time", parse_dates=True)
    assert saved.shape == (days, 2)
    np.testing.assert_array_equal(saved, table[saved.columns])


def test_columns_that_are_different_quantities_are_compared_together(tmp_path):
    columns = {name: size * noise(1095, seed=size) + size for name, size in (("ws10", 4), ("ws50", 6), ("ws100", 8))}
    pd.DataFrame(columns, pd.date_range("2001-01-01", periods=1095, name="time")).to_csv(tmp_path / "mast.csv")
    assert labels(climgui.scenarios(tmp_path / "mast.csv", **QUICK)) == ["2001", "2002", "2003"]
    assert labels(climgui.scenarios(tmp_path / "mast.csv", scenarios_from="columns", **QUICK)) == list(columns)


def test_columns_are_scenarios_however_their_unit_is_spelt(tmp_path):
    path = write_years(tmp_path / "a.nc", **{f"s{k}": noise(3, 365, seed=k) for k in (1, 2, 3)})
    assert labels(climgui.scenarios(path, units={"s2": "Celsius"}, **QUICK)) == ["s1", "s2", "s3"]
    with pytest.raises(ClimguiError, match="their units differ"):
        climgui.scenarios(path, units={"s2": "m/s"}, scenarios_from="columns")


def test_a_box_is_its_area_mean(tmp_path):
    field = sample_field()
    result = climgui.scenarios(written(field, tmp_path), var="wind", box=(50, 52, 1, 3), **QUICK)
    box = field["wind"].sel(lat=slice(50, 52), lon=slice(1, 3))
    np.testing.assert_allclose(
        result["wind"][0], box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"])[:365], 1e-5
    )


def test_several_sites_count_together_or_as_scenarios(tmp_path):
    values = 0.01 * noise(4, 365, 2)
    values[[0, 2], :, 1] += 1
    coords = {"time": time_axis(1460, calendar="noleap"), "site": ["quay", "hill"]}
    record = xr.Dataset({"x": (("time", "site"), values.reshape(-1, 2), {"units": "K"})}, coords)
    path = written(record.assign_coords(lat=("site", [50.0, 51]), lon=("site", [1.0, 2])), tmp_path)
    result = climgui.scenarios(path, clusters=2, **QUICK)
    found = result["membership"].values
    assert found[0] == found[2] != found[1] == found[3]
    assert result["curve"].values.tolist() == ["x, quay", "x, hill"]
    climgui.save(result, tmp_path / "out.csv", "series")
    assert pd.read_csv(tmp_path / "out.csv").shape == (365, 3 + 4)
    assert labels(climgui.scenarios(path, scenarios_from="sites", **QUICK)) == ["quay", "hill"]


def test_variables_count_by_weight_and_not_by_units(tmp_path):
    levels = {"small": [[0], [0], [1], [1]], "large": [[0], [1000], [0], [1000]]}
    path = write_years(tmp_path / "a.nc", **{name: np.ones((4, 365)) * level for name, level in levels.items()})
    for heavy, twin in (("small", 1), ("large", 2)):
        found = climgui.scenarios(path, clusters=2, var_weight=[f"{heavy}=1.5"], **QUICK)["membership"].values
        assert np.flatnonzero(found == found[0]).tolist() == [0, twin]
    for weight, words in (({"medium": 2}, "names medium"), ("small=-1", "at least 0"), ("2", "VAR=WEIGHT")):
        with pytest.raises(ClimguiError, match=words) as refusal:
            climgui.scenarios(path, var_weight=weight)
        assert refusal.value.options == ("var_weight",)


def test_directions_are_circular(tmp_path):
    path = write_years(tmp_path / "a.nc", heading=np.ones((4, 365)) * [[359], [1], [170], [190]])
    result = climgui.scenarios(climgui.open(path, direction=["heading"]), clusters=2, **QUICK)
    found = result["membership"].values
    assert found[0] == found[1] != found[2] == found[3]
    assert "duration-curve" not in climgui.views(result)


def test_a_hundred_thousand_scenarios_are_refused_before_reading(tmp_path, monkeypatch):
    source = climgui.open(written(ensemble(100_000, 2), tmp_path))
    monkeypatch.setattr(source, "read", lambda *_: pytest.fail("read"))
    monkeypatch.setenv("CLIMGUI_MEMORY_GB", "64")
    with pytest.raises(ClimguiError, match=r"100,000 scenarios would need [\d,.]+ GB"):
        climgui.scenarios(source)


def test_real_ensembles_need_no_options(real_data):
    assert climgui.scenarios(sorted((real_data / "series/ensemble_bccaqv2").glob("*.nc")))["tg_mean"].shape == (5, 81)
    assert climgui.scenarios(real_data / "fields/eobs_tg_iberia_djf_1983-2002.nc").data.sizes["scenario"] == 20
