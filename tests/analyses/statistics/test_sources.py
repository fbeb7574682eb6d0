from unittest import mock

import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses import window_limits
from climgui.analyses.statistics import reading
from climgui.core.views import Focus
from climgui.data.episodes import Episodes
from tests.analyses.statistics.made_sites import sea

ENDS = ("return_level_lower", "return_level_upper")


def test_a_compared_record_is_matched_by_quantity_and_converted():
    frame = sea()
    other = frame[["hs"]].mul(1.1 / 0.3048).rename(columns={"hs": "swh"})
    other.attrs["units"] = {"swh": "ft"}
    result = climgui.statistics(frame, var=["hs", "wind"], compare=other, window_limit="hs<2", event="hs>4")
    data = result.data.sel(variable="hs", tail="high")
    for name in ("mean", "return_level"):
        assert data[f"{name}_difference"][..., 1].to_numpy() == approx(0.1 * data[name][..., 0].to_numpy(), rel=1e-4)
    assert (data["window_share_difference"][:, 1] < 0).all()
    assert result["mean"].sel(variable="wind")[:, 1].isnull().all()
    assert any("Figures of wind are left out" in note for note in result.notes)
    assert len(set(result.events()["source"].to_numpy())) == 2
    assert "Difference" in climgui.views(result)["monthly"].columns
    answer = result.summary().split("\n\n")[0]
    assert f"The share is {float(result['overall_window_share'][1]):.0f}%" in answer
    assert "Each year has" in answer


def placed(names, lats, factors):
    """Sites on the meridian of 3°E, whose waves are those of one record times these factors."""
    hs = sea(2, "1D")["hs"].to_xarray() * xr.DataArray(list(factors), dims="site")
    coords = {"site": list(names), "lat": ("site", list(lats)), "lon": ("site", [3.0] * len(lats))}
    return hs.assign_attrs(units="m").to_dataset(name="hs").assign_coords(coords)


def factors_of(result):
    return result["overall_mean"].sel(variable="hs").to_numpy() / sea(2, "1D")["hs"].mean()


def test_compared_sites_pair_by_name_or_else_by_position():
    data = placed("ABC", [60.0, 61, 62], [1, 2, 3])
    by_position = climgui.statistics(data, compare=placed(["b2", "b1"], [62.001, 60.001], [1.3, 1.1]), event="hs>9")
    assert factors_of(by_position) == approx(np.array([[1, 1.1], [2, np.nan], [3, 1.3]]), nan_ok=True)
    assert climgui.views(by_position)
    by_name = climgui.statistics(data, compare=placed("CBA", [60.0, 61, 62], [1.3, 1.2, 1.1]))
    assert factors_of(by_name)[:, 1] == approx([1.1, 1.2, 1.3])
    buoy = climgui.statistics(data, compare=placed(["b"], [61.001], [1.2]))
    assert factors_of(buoy)[:, 1] == approx([np.nan, 1.2, np.nan], nan_ok=True)
    assert buoy.summary()
    assert climgui.views(buoy)
    one = climgui.statistics(data, site="C", compare=placed(["b2", "b1"], [62.001, 60.001], [1.3, 1.1]))
    assert factors_of(one) == approx([3, 1.3])
    with pytest.raises(climgui.ClimguiError, match="nowhere near"):
        climgui.statistics(data, compare=placed("xy", [10.0, 11], [1, 1]))


def test_a_grid_is_taken_at_the_buoys_and_the_reverse():
    rows = placed("ABC", [60.0, 61, 62], [1, 2, 3]).swap_dims(site="lat").drop_vars(["site", "lon"])
    grid, buoys = rows.expand_dims(lon=[2.0, 3, 4]), placed("xy", [61.9, 60.2], [1.3, 1.1])
    assert factors_of(climgui.statistics(grid, compare=buoys)) == approx(np.array([[3, 1.3], [1, 1.1]]))
    assert factors_of(climgui.statistics(grid, compare=buoys.isel(site=[0]))) == approx([3, 1.3])
    assert factors_of(climgui.statistics(buoys, compare=grid)) == approx(np.array([[1.3, 3], [1.1, 1]]))
    with pytest.raises(climgui.ClimguiError, match="Choose a point"):
        climgui.statistics(grid, compare=grid)


def test_compared_data_take_a_longer_step_and_units_are_not_guessed():
    frame = sea(2)[["hs"]]
    daily = climgui.statistics(frame.resample("1D").mean(), compare=frame)
    assert float(daily["overall_maximum"][0, 1]) == approx(float(daily["overall_maximum"][0, 0]))
    feet = frame.rename(columns={"hs": "value"}) / 0.3048
    feet.attrs = {}
    with pytest.raises(climgui.ClimguiError, match="--compare-units 'value=UNITS'"):
        climgui.statistics(frame, compare=feet)
    assert factors_of(climgui.statistics(sea(2, "1D")[["hs"]], compare=feet * 0.3048))[1] == approx(1, abs=0.1)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("sea") / "sea.nc"
    climgui.save(climgui.extract(sea(12, "12h")[["hs", "wind"]]), path)
    return path


def test_a_synthetic_series_has_counted_levels_and_the_record_s_intervals(record, tmp_path):
    made = climgui.generate(record, years=300)
    (step,) = (each for each in made.next_steps(Focus()) if each.analysis == "statistics")
    assert step.on_series
    climgui.save(made, tmp_path / "made.nc")
    synthetic, real = climgui.statistics(tmp_path / "made.nc", **step.options), climgui.statistics(record)
    ours, theirs = (each.data.sel(variable="hs", tail="high") for each in (synthetic, real))
    hs = made["hs"][0].to_series()
    over = hs.index[hs > float(ours["return_level"].sel(return_period=10))]
    assert 1 + (np.diff(over) > np.timedelta64(2, "D")).sum() == approx(30, abs=1)
    assert float(ours[ENDS[1]][-1]) == float(theirs[ENDS[1]][-1])
    assert ours["beyond_record"].equals(theirs["beyond_record"])
    for name in ("mean", "window_share", "waiting_time", "percentile"):
        assert not (ours[f"{name}_lower"] > theirs[f"{name}_lower"]).any()
        assert ours[f"{name}_upper"].equals(np.maximum(theirs[f"{name}_upper"], ours[name]))
    assert "trend" not in ours
    assert "300 synthetic years come from 12 real ones" in synthetic.summary()
    assert climgui.views(synthetic)


def test_more_synthetic_years_narrow_nothing_when_the_record_is_not_at_hand():
    widths = []
    for years in (100, 600):
        data = climgui.statistics(climgui.generate(sea(12, "1D")[["hs"]], years=years)).data
        widths.append(float((data[ENDS[1]] - data[ENDS[0]]).sel(tail="high", return_period=10)[0]))
        assert data.attrs["interval_from"] == "length"
    assert widths[1] == approx(widths[0], rel=0.4)


def test_realisations_give_a_spread_and_a_level_needs_its_years(record):
    result = climgui.statistics(made := climgui.generate(record, years=15, realisations=4))
    data = result.data.sel(variable="hs", tail="high")
    assert (data["mean_member_low"] < data["mean"]).all()
    assert (data["mean"] < data["mean_member_high"]).all()
    assert "the generator's own" not in result.summary()
    assert "the generator's own" in climgui.statistics(record, compare=climgui.generate(record, years=15)).summary()
    assert "Levels beyond 30 years are fitted" in result.summary()
    assert "counted from only 6 peaks" in climgui.statistics(made, return_period=10).summary()


def test_a_level_that_is_too_rare_to_count_does_not_rest_on_the_highest_value(record):
    made = climgui.generate(record, years=100)
    before = climgui.statistics(made, var="hs")["return_level"][0, 0].to_numpy()
    hs = made.data["hs"].to_numpy()
    highest = hs.max()
    hs.flat[hs.argmax()] *= 1.5
    after = climgui.statistics(made, var="hs")["return_level"][0, 0].to_numpy()
    assert after[:3].tolist() == before[:3].tolist()
    assert 0 < after[-1] - before[-1] < 0.15 * highest
    assert (np.diff(after) >= 0).all()


def test_members_that_tell_the_same_weather_are_no_more_evidence():
    def years(seeds):
        members = [sea(8, "1D", seed)["hs"].to_xarray() for seed in seeds]
        return float(climgui.statistics(xr.concat(members, "member").to_dataset())["record_years"][0, 0])

    assert (years(range(5)), years([0] * 5)) == approx((40, 8), abs=0.05)


def test_scenarios_count_by_their_weights_and_give_no_return_levels(record):
    chosen = climgui.scenarios(record, var="hs", season="DJF", clusters=3, pipeline="l2")
    values = chosen.variables["hs"].to_numpy()[chosen.typical]
    result = climgui.statistics(chosen, event="hs > 4")
    assert np.ptp(chosen.weights) > 0
    assert float(result["overall_mean"][0]) == approx(chosen.weights @ values.mean(axis=1))
    assert float(result["overall_event_share"]) == approx(100 * chosen.weights @ (values > 4).mean(axis=1))
    assert result["return_level"].isnull().all()
    assert "no random sample" in result.summary()
    real, events = climgui.extract(record).data["hs"], result.events()
    assert len(set(events["scenario"].to_numpy())) > 1
    for start, end, peak in zip(*(events[name].to_numpy() for name in ("start", "end", "peak")), strict=True):
        assert float(real.sel(time=slice(start, end - 1)).max()) == approx(peak)
    assert set(climgui.views(result)["events"].columns["Scenario"]) <= set(chosen.typical_labels)
    assert climgui.views(result)


def test_clusters_split_every_table(record):
    clusters = climgui.scenarios(record, var="hs", season="DJF", clusters=2, pipeline="mean")
    result, real = climgui.statistics(record, regimes=clusters, event="hs>4"), climgui.extract(record).data
    label = Episodes.of(clusters.data).label_at(real["time"].to_numpy())
    expected = [float(real["hs"].mean()), *(float(real["hs"][label == cluster].mean()) for cluster in (0, 1))]
    assert result["overall_mean"].sel(variable="hs").to_numpy() == approx(expected)
    assert result["window_share"].sel(month=7).notnull().to_numpy().tolist() == [True, False, False]
    highs = result["return_level"].sel(tail="high")
    assert not (highs > highs.isel(source=0)).any()
    views = climgui.views(result.renamed({0: "Mild"}))
    for name in ("monthly", "window-table", "return-level-table", "event-frequency"):
        assert set(views[name].clusters) == {-1, 0, 1}
        assert "Mild" in views[name].columns["Source"]
    drawn = climgui.statistics(climgui.generate(record, years=40), regimes=clusters)
    assert drawn["overall_mean"].sel(variable="hs").to_numpy() == approx(expected, rel=0.1)


def test_a_long_record_that_waits_on_disk_gives_the_same_figures(monkeypatch):
    members = xr.concat([sea(4, "1D", seed)[["hs", "wind"]].astype("float32").to_xarray() for seed in (0, 1)], "member")
    held = climgui.statistics(members, event="hs > 4").data
    monkeypatch.setattr(reading, "HELD_VALUES", 3000)
    monkeypatch.setattr(window_limits, "_STEPS_AT_ONCE", 500)
    monkeypatch.setattr(
        reading.SiteReader,
        "_on_disk",
        mock.create_autospec(reading.SiteReader._on_disk, side_effect=reading.SiteReader._on_disk),
    )
    xr.testing.assert_equal(climgui.statistics(members, event="hs > 4").data, held)
    reading.SiteReader._on_disk.assert_called_once()


def test_time_that_the_clusters_do_not_reach_does_not_lower_their_rates():
    frame = sea(12, "1D")[["hs"]]
    part = frame.iloc[: len(frame) // 2]
    clusters = climgui.regimes(sea(12, "1D").iloc[: len(part)], var=["hs", "wind"], method="kmeans", clusters=2)
    whole, own = (climgui.statistics(each, regimes=clusters, event="hs > 3") for each in (frame, part))
    assert any("The clusters reach 50%" in note for note in whole.notes)
    for name in ("overall_event_frequency", "return_level"):
        np.testing.assert_allclose(whole[name][1:], own[name][1:], rtol=0.01)


def test_a_direction_that_is_named_is_the_one_in_the_rose():
    frame = sea(1)[["hs"]].assign(W10=5.0, W100=7.0, D10=180.0, D100=210.0, DIRP=90.0, DIRM=270.0)
    result = climgui.statistics(frame, derive=["hub = wind_at(W100, 100, 140)"], var=["hs", "hub", "DIRM", "D100"])
    assert result["variable"].to_numpy().tolist() == ["hs", "hub"]
    sectors = climgui.views(result)["sectors"].columns
    rows = zip(sectors["Variable"], sectors["Sector"], sectors["Time (%)"], strict=True)
    assert [row[:2] for row in rows if str(row[2]).startswith("100")] == [("hs", "270°"), ("hub", "210°")]


def test_directions_on_sixteen_points_get_as_many_sectors_unless_others_are_asked():
    frame = sea(1)[["wind", "wind_direction"]]
    frame["wind_direction"] = frame["wind_direction"] // 22.5 * 22.5
    assert [climgui.statistics(frame, sectors=asked).data.sizes["sector"] for asked in (None, 12)] == [16, 12]


def test_a_level_that_the_record_has_passed_is_told_of_for_every_variable():
    frame = sea(20, "1D")[["hs", "wind"]]
    frame.iloc[100, 1] = 2 * frame["wind"].max()
    assert "already passes the 100-year level of high wind" in climgui.statistics(frame).summary()
