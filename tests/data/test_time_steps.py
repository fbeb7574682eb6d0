import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import detrend

import climgui
from climgui import ClimguiError
from climgui.cf.time_axis import follows_on
from tests.io.grid_files import dates, field, noise, read, save


def dated(path, index, values, **details):
    hours = (index - pd.Timestamp("2000-01-01")) / pd.Timedelta("1h")
    return save(field(np.asarray(values, float), time=hours, since="hours since 2000-01-01", **details), path / "a.nc")


@pytest.mark.parametrize("day", [0, 15])
def test_djf_from_two_years_of_months_is_one_winter(tmp_path, day):
    path = dated(tmp_path, pd.date_range("2000-01", periods=24, freq="MS") + pd.Timedelta(days=day), range(24))
    found = read(path, season="DJF")
    assert found.tas.values.tolist() == [11, 12, 13]
    assert "Part seasons are left out: 1999/00, 2001/02" in found.notes
    mean = read(path, season="DJF", resample="year")
    assert (dates(mean), mean.tas.item()) == (["2000-12-01"], pytest.approx((31 * 11 + 31 * 12 + 28 * 13) / 90))


def test_anomalies_of_a_repeating_year_are_zero_and_winters_can_be_equal(tmp_path):
    days = pd.date_range("2002-12-01", "2004-12-31")
    path = dated(tmp_path, days, 100 * days.month + days.day, units="1")
    assert_array_equal(read(path, period="2003/2004", anomaly=True, anomaly_smoothing="0d").tas, 0)
    assert len(read(path, season="DJF").time) == 90 + 91
    equal = read(path, season="DJF", skip_leap_day=True)
    assert len(equal.time) == 2 * 90
    assert "29 February is left out, in 1 year" in equal.notes


def test_nothing_is_made_up_across_the_summer_gap(tmp_path):
    days = pd.date_range("2000-12-01", "2002-02-28")
    days = days[days.month.isin([12, 1, 2])]
    found = read(dated(tmp_path, days, np.ones(180)), season="DJF", fill_gaps="5d", resample="2d")
    assert len(found.time) == 90
    assert np.flatnonzero(~follows_on(found.time.values)).tolist() == [0, 45]


def test_a_season_by_dates_keeps_a_winter_that_lacks_only_its_first_day(tmp_path):
    days = pd.date_range("2000-11-20", "2003-06-01").drop(pd.Timestamp("2001-11-15"))
    found = read(dated(tmp_path, days, np.ones(len(days))), season="11-15/03-15")
    assert (dates(found)[0], dates(found)[-1], len(found.time)) == ("2001-11-16", "2003-03-15", 2 * 121 - 1)


@pytest.mark.parametrize(("period", "count"), [("2000-02", 29), ("2000-12-30/", 2), ("/2000-01-03", 3)])
def test_periods_of_one_date_or_with_an_open_end(tmp_path, period, count):
    assert len(read(save(field(np.ones(366)), tmp_path / "a.nc"), period=period).time) == count


@pytest.mark.parametrize(("step", "rule"), [("6h", "6h"), ("1d", "1D"), ("month", "MS"), ("year", "YS")])
@pytest.mark.parametrize("by", ["mean", "sum", "min", "max"])
def test_resampling_agrees_with_pandas(tmp_path, step, rule, by):
    hours = pd.date_range("2003-01-01", "2004-12-31 21:00", freq="3h")
    series = pd.Series(noise(len(hours)).astype(float), hours)
    found = read(dated(tmp_path, hours, series), resample=step, resample_by=by)
    expected = series.resample(rule).agg(by)
    assert_allclose(found.tas, expected)
    assert_array_equal(found.time, expected.index.as_unit("s").asi8)


@pytest.mark.parametrize(
    ("units", "expected", "new_units"),
    [("mm", 48, "mm"), ("m", 48, "m"), ("mm/h", 48, "mm"), ("kg m-2 s-1", 2, "kg m-2 s-1"), ("mm/1hr", 48, "mm")],
)
def test_amounts_of_precipitation_are_summed_and_rates_averaged(tmp_path, units, expected, new_units):
    path = dated(tmp_path, pd.date_range("2000", periods=48, freq="h"), [1, 3] * 24, name="precip", units=units)
    found = read(path, resample="1d").precip
    assert_allclose(found, expected)
    assert found.units == new_units


def test_thinly_covered_steps_are_missing_and_a_sum_needs_every_step(tmp_path):
    values = np.ones(24 * 3 + 2)
    values[[30, *range(50, 60)]] = np.nan
    hours = pd.date_range("2000", periods=len(values), freq="h")
    means = read(dated(tmp_path, hours, values, units="m/s"), resample="1d")
    assert_array_equal(means.tas, [1, 1, np.nan])
    assert "leaves out 1 step less than 80% covered, the first from 2000-01-04" in means.notes
    rain = dated(tmp_path, hours, values, name="rain", units="mm")
    assert_array_equal(read(rain, resample="1d").rain, [24, np.nan, np.nan])
    assert_array_equal(read(rain, resample="1d", resample_coverage=0).rain, [24, 23, 14, 2])


def test_a_buoy_that_reports_on_some_rows_or_changes_its_step(tmp_path):
    hourly, quick = (
        pd.date_range("2000-01-01", periods=48, freq="h"),
        pd.date_range("2000-01-03", periods=288, freq="10min"),
    )
    assert_allclose(read(dated(tmp_path, hourly.append(quick), np.full(336, 2)), resample="1d").tas, [2, 2, 2, 2])
    assert_allclose(read(dated(tmp_path, quick, np.where(quick.minute == 40, 3, np.nan)), resample="1d").tas, [3, 3])


def test_short_gaps_are_filled_and_long_ones_left(tmp_path):
    values = [np.nan, 1, np.nan, 3, 6, np.nan, np.nan, np.nan, 10, 20]
    found = read(
        save(field(values, units="m", time=[0, 1, 2, 3, 6, 7, 8, 9, 10, 20]), tmp_path / "a.nc"), fill_gaps="2d"
    )
    assert_allclose(found.tas, [np.nan, 1, 2, 3, 4, 5, 6, np.nan, np.nan, np.nan, 10, 20])
    assert "3 values interpolated" in found.notes


def test_a_missing_month_is_filled(tmp_path):
    months = pd.date_range("2000-01", periods=6, freq="MS").delete(2)
    assert dates(read(dated(tmp_path, months, range(5)), fill_gaps="31d"))[2] == "2000-03-01"


def test_anomalies_from_a_base_period_agree_with_pandas(tmp_path):
    times = pd.date_range("2001", "2004-12-31 12:00", freq="12h")
    series = pd.Series(noise(len(times)).astype(float), times)
    path = dated(tmp_path, times, series)
    key = times.strftime("%m-%d %H").str.replace("02-29", "02-28")
    base = series[:"2003"].groupby(key[: len(series[:"2003"])]).mean()
    found = read(
        path, period="2003/2004", anomaly=True, anomaly_smoothing="0d", base_period="2001/2003", convert="degC"
    )
    assert_allclose(found.tas, (series - base[key].to_numpy())["2003":], atol=1e-9)
    monthly = series.resample("MS").mean()
    expected = monthly - monthly.groupby(monthly.index.month).transform("mean")
    assert_allclose(read(path, resample="month", anomaly=True).tas, expected, atol=1e-9)


def test_a_smoothed_cycle_is_a_running_mean_round_the_year(tmp_path):
    values = noise(720).astype(float)
    found = read(save(field(values, calendar="360_day"), tmp_path / "a.nc"), anomaly=True)
    cycle = np.mean([np.roll(values.reshape(2, 360).mean(axis=0), shift) for shift in range(-15, 16)], axis=0)
    assert_allclose(found.tas, values - np.tile(cycle, 2), atol=1e-8)


def test_saved_anomalies_convert_without_an_offset(tmp_path):
    result = climgui.extract(save(field(noise(730), calendar="noleap"), tmp_path / "a.nc"), anomaly=True)
    climgui.save(result, tmp_path / "out.nc")
    assert_array_equal(read(tmp_path / "out.nc", convert="degC").tas, result.data.tas)


def test_detrending_agrees_with_scipy_and_respects_gaps(tmp_path):
    values = noise(50, 2, 2).astype(float) + np.arange(50)[:, None, None]
    assert_allclose(read(save(field(values), tmp_path / "a.nc"), detrend=True).tas, detrend(values, 0) + values.mean(0))
    line = read(save(field([0, 1, np.nan, 11], time=[0, 1, 2, 11]), tmp_path / "b.nc"), detrend=True)
    assert_allclose(line.tas, [4, 4, np.nan, 4])


def rain_since_midnight(tmp_path, amounts, first="2000-01-01 01:00", **attrs):
    hours = pd.date_range(first, periods=len(amounts), freq="h")
    totals = pd.Series(amounts, hours).groupby((hours - pd.Timedelta("1h")).date).cumsum()
    return dated(tmp_path, hours, totals, name="tp", units="mm", **attrs)


@pytest.mark.parametrize("asked", [False, True])
def test_rain_accumulated_since_midnight_is_24_mm_and_never_300(tmp_path, asked):
    found = read(rain_since_midnight(tmp_path, np.ones(24)), resample="1d", deaccumulate=asked)
    assert (dates(found), found.tp.values.tolist()) == (["2000-01-01"], [24])


def test_running_totals_over_many_days(tmp_path):
    random = np.random.default_rng(0)
    amounts = random.exponential(size=24 * 40 + 1) * (random.random(24 * 40 + 1) < 0.2)
    path = rain_since_midnight(tmp_path, amounts, "2000-01-01 00:00")
    assert_allclose(read(path, deaccumulate=True).tp, [np.nan, *amounts[1:]], atol=1e-12)
    assert_allclose(read(path, deaccumulate=True, period="2000-01-05").tp, amounts[96:120], atol=1e-12)
    assert_allclose(read(path, resample="1d", period="2000-01").tp, amounts[1:].reshape(40, 24).sum(axis=1)[:31])
    assert "running totals, as in the file" in read(path).notes
    climgui.save(climgui.extract(path, deaccumulate=True), tmp_path / "out.nc")
    assert_allclose(read(tmp_path / "out.nc", resample="1d").tp, amounts[1:].reshape(40, 24).sum(axis=1))


@pytest.mark.parametrize("amounts", [np.ones(48), np.arange(48.0), np.arange(48.0) % 24, noise(48) - 260])
def test_ordinary_rain_is_not_taken_for_a_running_total(tmp_path, amounts):
    path = dated(tmp_path, pd.date_range("2000", periods=48, freq="h"), amounts, name="precip", units="mm")
    assert_allclose(read(path, resample="1d").precip, amounts.reshape(2, 24).sum(axis=1), rtol=1e-6)


def test_a_total_since_the_start_of_a_run(tmp_path):
    hours = pd.date_range("2000", periods=49, freq="h")
    path = dated(tmp_path, hours, 2 * np.arange(49), name="RAINNC", units="mm", description="ACCUMULATED PRECIPITATION")
    assert_allclose(read(path, resample="1d").RAINNC, [48, 48])
    with pytest.raises(ClimguiError, match="no running total in tas"):
        read(dated(tmp_path, hours, noise(49)), deaccumulate=True)


def test_era5_amounts_belong_to_the_hour_before_and_thinned_ones_give_estimates(tmp_path):
    amounts, hours = noise(49) - 260, pd.date_range("2000", periods=49, freq="h")
    details = {"name": "tp", "units": "m", "GRIB_stepType": "accum"}
    found = read(dated(tmp_path, hours, amounts, **details), resample="1d")
    assert_allclose(found.tp, amounts[1:].reshape(2, 24).sum(axis=1), rtol=1e-6)
    thinned = read(dated(tmp_path, hours[::6], np.ones(9), **details), resample="1d")
    assert_allclose(thinned.tp, [24, 24])
    assert "the sums are estimates" in thinned.notes


def test_the_selection_is_recorded_and_repeated(tmp_path):
    path = save(field(noise(800, 4, 4)), tmp_path / "a.nc")
    result = climgui.extract(path, coarsen=2, resample="month", anomaly=True, convert="degC")
    assert result.provenance.selection == {"coarsen": 2, "resample": "month", "anomaly": True, "convert": ["degC"]}
    climgui.save(result, tmp_path / "out.nc")
    xr.testing.assert_equal(climgui.rerun(tmp_path / "out.nc").data, result.data)
