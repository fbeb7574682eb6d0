import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import climgui
from climgui.analyses.run import check
from climgui.core.views import Focus
from tests.analyses.statistics.made_sites import sea, site, with_gaps
from tests.stats import plain_loops


@pytest.fixture(params=["made", "real"])
def record(request):
    """Three-hourly `hs` and `wind` with gaps, as a table and as the loops take them."""
    if request.param == "made":
        frame = sea(2, "3h")[["hs", "wind"]]
    else:
        path = request.getfixturevalue("real_data") / "metocean/nora10_3h_1958-1979.txt"
        data = climgui.extract(path, var=["HS", "W10"], period="1958/1959").dataset
        frame = site(data["time"].to_numpy(), hs=data["HS"].to_numpy(), wind=data["W10"].to_numpy())
    frame = with_gaps(frame)
    return frame, frame.notna().all(axis=1).tolist(), (frame.index.diff() == pd.Timedelta("3h")).tolist()


def by_month(frame, values, figure):
    values = pd.Series(values, frame.index).dropna()
    return values.groupby(values.index.month).apply(figure).reindex(range(1, 13)).to_numpy()


def plain_p90(values):
    return np.quantile(values, 0.9, method="inverted_cdf")


def p90(taken, known, follows, chosen, length=0):
    """By scipy's Kaplan-Meier. One that is cut short is longer than its stretch, less the window's `length`."""
    stretch = pd.Series(np.cumsum(~(np.array(follows) & known & np.roll(known, 1))))
    watched = stretch.groupby(stretch).cumcount(ascending=False).to_numpy() + 1 - length
    chosen = chosen & known
    sample = stats.CensoredData.right_censored(np.where(taken < 0, watched, taken)[chosen], taken[chosen] < 0)
    cdf = stats.ecdf(sample).cdf
    return next(iter(cdf.quantiles[cdf.probabilities >= 0.9 - 1e-9]), np.nan)


def test_windows_and_waits_equal_a_plain_loop(record):
    frame, known, follows = record
    result = climgui.statistics(frame, window_limit=["hs<2.2", "wind<=11"], window_length="18h")
    starts, judged = plain_loops.windows(((frame.hs < 2.2) & (frame.wind <= 11)).tolist(), known, follows, 6)
    assert result["window_share"].to_numpy() == approx(100 * by_month(frame, np.where(judged, starts, np.nan), np.mean))
    waits = np.array(plain_loops.waits(starts, known, follows))
    hours = [3 * p90(waits, known, follows, frame.index.month == month, 6) for month in range(1, 13)]
    assert result["censored_waiting_time"].sel(quantile=0.9).to_numpy() == approx(hours, nan_ok=True)
    ended = 3 * by_month(frame, np.where(known & (waits >= 0), waits, np.nan), plain_p90)
    assert result["waiting_time"].sel(quantile=0.9).to_numpy() == approx(ended, nan_ok=True)
    cut_short = 100 * by_month(frame, np.where(known, waits < 0, np.nan), np.mean)
    assert result["waits_cut_short"].to_numpy() == approx(cut_short)
    limit = float(result["limit"][-1])
    starts, judged = plain_loops.windows(((frame.hs < limit) & (frame.wind <= 11)).tolist(), known, follows, 16)
    assert float(result["overall_limit_share"].sel(length=48)[-1]) == approx(100 * sum(starts) / sum(judged))


def test_a_campaign_equals_a_plain_loop(record):
    frame, known, follows = record
    result = climgui.statistics(frame, campaign=["6h=hs<3", "12h=hs<2 and wind<12"])
    tasks = [((frame.hs < 3).tolist(), 2), (((frame.hs < 2) & (frame.wind < 12)).tolist(), 4)]
    steps = np.array(plain_loops.campaigns(tasks, known, follows))
    for day, chosen in (("1 Oct", frame.index.day <= 10), ("21 Oct", frame.index.day > 20)):
        expected = 3 * p90(steps, known, follows, (frame.index.month == 10) & chosen)
        own = result.data.sel(start_day=day, quantile=0.9)
        assert float(own["censored_campaign_duration"]) == approx(expected, nan_ok=True)
        ended = steps[(frame.index.month == 10) & chosen & known & (steps >= 0)]
        assert float(own["campaign_duration"]) == 3 * plain_p90(ended)


def test_planted_gaps_leave_waits_and_campaigns_as_long_as_they_are():
    frame = sea(40)[["hs"]]
    gappy = frame[np.random.default_rng(0).random(len(frame)) > 0.02]
    asked = {"window_limit": "hs<1.8", "window_length": "1d", "campaign": ["12h=hs<2.5", "1d=hs<2"]}
    whole, part = (climgui.statistics(each, **asked).data.sel(quantile=0.9) for each in (frame, gappy))
    assert float(part["overall_waits_cut_short"]) > 20
    for name in ("overall_censored_waiting_time", "censored_waiting_time", "censored_campaign_duration"):
        assert float((part[name] / whole[name]).median()) == approx(1, abs=0.05)
    gaps, none = (climgui.statistics(each, **asked).summary() for each in (gappy, frame))
    assert "allowing for those that a gap" in gaps.splitlines()[0] and "allowing for" not in none.splitlines()[0]


def test_a_wait_longer_than_the_stretches_gets_no_number_and_the_summary_says_so():
    frame = sea(20)[["hs"]]
    result = climgui.statistics(frame[frame.index.day % 6 > 0], window_limit="hs<1.8", window_length="1d")
    waits = result["censored_waiting_time"].sel(quantile=0.9)
    assert waits.sel(month=[1, 7]).isnull().to_numpy().tolist() == [True, False]
    assert "In Jan, " in result.summary()
    assert "the true one is longer" in result.summary()


def test_one_long_stretch_does_not_speak_for_a_record_of_short_ones():
    frame = sea(20)[["hs"]]
    kept = (frame.index.day % 6 > 0) | (frame.index.year == 2010)
    waits = climgui.statistics(frame[kept], window_limit="hs<1.8", window_length="1d")["censored_waiting_time"]
    assert np.isnan(waits.sel(month=1, quantile=0.9))


def test_a_short_record_leaves_the_upper_end_of_a_wait_open():
    result = climgui.statistics(sea(4)[["hs"]], window_limit="hs<1.5")
    assert " or more)" in result.summary()
    assert "too short to bound the P90 wait" in result.summary()
    assert np.isposinf(climgui.views(result)["waits"].views[1].marks[0].high).any()
    assert any("Open interval" in mark.label for mark in climgui.views(result)["waits"].views[1].marks)


def test_events_equal_a_plain_loop_and_a_click_leads_to_them(record):
    frame, known, follows = record
    result = climgui.statistics(frame, event="hs > 3 and wind > 8", event_length="9h", event_separation="1d")
    runs = plain_loops.events(((frame.hs > 3) & (frame.wind > 8)).tolist(), known, follows, 3, 8)
    expected = [(3 * (frame.hs.iloc[a:b] - 3).clip(lower=0).sum(), frame.index[a], 3 * (b - a)) for a, b in runs]
    events = result.events()
    assert (np.diff(events["severity"]) <= 0).all()
    order = np.argsort(events["start"].to_numpy())
    assert pd.to_datetime(events["start"][order], unit="s").tolist() == [start for _, start, _ in expected]
    assert events["hours"][order].to_numpy().tolist() == [hours for *_, hours in expected]
    assert events["severity"][order].to_numpy() == approx([severity for severity, *_ in expected], rel=1e-5)
    years = sum(known) / 8 / 365.25
    assert float(result["overall_event_frequency"]) == approx(len(runs) / years)
    assert float(events["return_period"][0]) == approx(years)
    assert climgui.views(result, Focus())["events"].times.tolist() == events["start"].to_numpy().tolist()


def test_an_event_is_told_with_its_units_length_and_season():
    result = climgui.statistics(sea(4), season="DJF", event="hs>3", event_length="1d")
    assert "events of hs > 3 m for at least 24 h" in result.summary()
    assert " a season;" in result.summary()


def test_an_event_with_no_comparison_is_refused_before_reading_and_an_impossible_one_is_noted():
    with pytest.raises(climgui.ClimguiError, match="a condition is due"):
        check("statistics", climgui.open(sea(1)), {"event": "hs > 2 and wind"})
    assert any("which no significant wave" in note for note in climgui.statistics(sea(1), event="hs < 275").notes)


def frozen(cover=0.97):
    """Calm, with ice from 1 December to 30 April, under which the hindcast has no waves."""
    times = pd.date_range("2001", "2005-12-31 18:00", freq="6h")
    iced = times.month.isin([12, 1, 2, 3, 4])
    return site(times, hs=np.where(iced, np.nan, 1.0), ice=cover * iced)


@pytest.mark.parametrize("cover", [0.97, 97])
def test_ice_is_never_workable_and_has_its_seasons(cover):
    frame = frozen(cover)
    frame.attrs["units"].pop("ice")
    result = climgui.statistics(frame, var="hs")
    assert result["window_share"].sel(month=[1, 7]).to_numpy().tolist() == [0, 100]
    assert float(result["waiting_time"].sel(month=4, quantile=0.5)) == approx(15 * 24, abs=6)
    table = climgui.views(result)["season-table"].columns
    assert table["Freeze-up"] == [f"{year}-12-01" for year in range(2001, 2005)]
    assert table["Break-up"] == [f"{year}-05-01" for year in range(2002, 2006)]
    assert table["Length (d)"] == [151, 151, 152, 151]


def test_the_generator_counts_ice_too():
    frame = frozen().fillna(0.0)
    frame["hs"] *= np.random.default_rng(0).uniform(0.5, 1.2, len(frame))
    assert climgui.generate(frame, years=2).windows()["observed"].sel(month=[1, 7]).to_numpy().tolist() == [0, 100]


def test_limits_may_be_curves_and_daylight():
    frame = sea(1, "1h")
    curve = climgui.statistics(frame, window_limit="hs < interp(tp, [6, 10], [3, 1])", window_length="1h")
    assert float(curve["overall_window_share"]) == approx(
        100 * (frame.hs < np.interp(frame.tp, [6, 10], [3, 1])).mean()
    )
    north = frame.to_xarray().assign_coords(lat=75.0, lon=0.0)
    daylight = climgui.statistics(north, window_limit="sun_elevation() > 0")["window_share"]
    assert daylight.sel(month=[6, 12]).to_numpy().tolist() == [100, 0]


def test_waves_on_one_row_in_six_keep_their_own_step():
    frame = sea(1, "1h")[["hs", "wind"]][:2000]
    sparse = frame.asfreq("10min").assign(wind=lambda each: each["wind"].ffill())
    hourly, mixed = (climgui.statistics(each)["overall_window_share"] for each in (frame, sparse))
    assert 0 < float(mixed) == float(hourly)
