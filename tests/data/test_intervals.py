"""What a value covers, in the layouts that publishers use."""

import eccodes
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
from tests.io.grid_files import dates, field, read, save

ECMWF = {"GRIB_centre": "ecmf", "GRIB_edition": 1, "standard_name": "unknown"}


def era5(path, times, step_type="accum", **variables):
    """As the Climate Data Store writes it. Each variable is its value, units and long name."""
    data = xr.Dataset(coords={"valid_time": times, "latitude": [50.0], "longitude": [5.0], "number": 0})
    for name, (value, units, long_name) in variables.items():
        attrs = {**ECMWF, "GRIB_stepType": step_type, "units": units, "long_name": long_name}
        values = np.broadcast_to(np.reshape(value, (-1, 1, 1)), (len(times), 1, 1)).astype("f4")
        data[name] = (("valid_time", "latitude", "longitude"), values, attrs)
    return save(data, path / "era5.nc")


def grib(path, messages, edition=2, **shared):
    """Each message is its keys and its value."""
    with path.open("wb") as file:
        for keys, value in messages:
            message = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
            for key, setting in {"dataDate": 20210101, "dataTime": 0, **shared, **keys}.items():
                eccodes.codes_set(message, key, setting)
            eccodes.codes_set_values(message, np.zeros(eccodes.codes_get(message, "numberOfPoints")) + value)
            eccodes.codes_write(message, file)
            eccodes.codes_release(message)
    return path


def gfs(path, ranges, values, step_type="accum", parameter=8, **shared):
    keys = {"centre": "kwbc", "productDefinitionTemplateNumber": 8, "parameterCategory": 1}
    messages = [({"stepRange": f"{a}-{b}"}, value) for (a, b), value in zip(ranges, values, strict=True)]
    return grib(path, messages, **keys, parameterNumber=parameter, stepType=step_type, **shared)


def at_a_cell(path, **selection):
    return read(path, box_mean=True, **selection)


def table(path, header, rows):
    (path / "a.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path / "a.csv"


def bounded(path, starts, ends, stamps, values, **attrs):
    data = field(values, time=stamps, since="hours since 2000-01-01", **attrs)
    data["time_bnds"] = (("time", "bnds"), np.stack([starts, ends], axis=1).astype(float))
    data["time"].attrs["bounds"] = "time_bnds"
    return save(data, path / "a.nc")


HOURS = pd.date_range("2021-06-01", periods=49, freq="h")
RADIATION = (360_000, "J m**-2", "Surface short-wave (solar) radiation downwards")
RAIN = (0.001, "m", "Total precipitation")


def test_hourly_radiation_and_energy_become_their_daily_mean_power(tmp_path):
    assert_allclose(read(era5(tmp_path, HOURS, ssrd=RADIATION), resample="1d", convert="W/m2").ssrd, [100, 100])
    bare = save(
        field(np.full(24, 360e3), name="ssrd", units="J m**-2", since="hours since 2021-06-01"), tmp_path / "b.nc"
    )
    assert_allclose(read(bare, resample="1d", convert="W/m2").ssrd, [100])
    energy = table(tmp_path, "time,energy (MWh),storage (MWh)", [(hour, 1, 7) for hour in HOURS[:24]])
    assert_allclose(read(energy, var="energy", resample="1d", convert="MW").energy, [1])
    assert read(energy, resample="1d").to_array().values.ravel().tolist() == [24, 7]


def test_era5_in_the_older_layout_is_known_by_its_history(tmp_path):
    data = field(np.arange(49.0) % 5, name="ssrd", units="J m**-2", since="hours since 2021-06-01")
    data.attrs["history"] = (
        "2020-01-15 by grib_to_netcdf-2.15.0: grib_to_netcdf -o /cache/data1/adaptor.mars.internal.nc"
    )
    found = read(save(data, tmp_path / "a.nc"), resample="1d").ssrd
    assert_allclose(found, data.ssrd.values[1:].reshape(2, 24).sum(axis=1))


def test_every_third_hour_of_era5_keeps_its_rate(tmp_path):
    path = era5(tmp_path, HOURS[::3], tp=RAIN)
    assert_allclose(read(path, convert="mm/h").tp, 1, rtol=1e-6)
    daily = read(path, resample="1d", convert="mm/day")
    assert_allclose(daily.tp, [24, 24], rtol=1e-6)
    assert "the sums are estimates" in daily.notes
    assert_allclose(read(path, resample="1d", resample_by="mean", convert="mm/h").tp, [1, 1], rtol=1e-6)


def test_two_hours_a_month_of_era5_keep_their_rate(tmp_path):
    noons = pd.to_datetime([f"2001-{month}-{day} 12:00" for month in range(1, 13) for day in (1, 15)])
    assert_allclose(read(era5(tmp_path, noons, ssrd=RADIATION), resample="month", convert="W/m2").ssrd, 100, rtol=1e-6)


def test_era5_monthly_means_are_amounts_a_day(tmp_path):
    water = "m of water equivalent"
    amounts = {"ro": (0.002, "m", "Runoff"), "e": (-0.002, water, "Evaporation"), "sf": (0.002, water, "Snowfall")}
    months = pd.date_range("2001", periods=24, freq="MS")
    path = era5(tmp_path, months, "avgad", ssrd=(8.64e6, *RADIATION[1:]), **amounts)
    assert_allclose(read(path, var="ssrd", convert="W m-2").ssrd, 100, rtol=1e-6)
    assert_allclose(abs(read(path, var=tuple(amounts), convert="mm/d").to_array()), 2, rtol=1e-6)
    assert_allclose(read(path, var="ro", resample="year", convert="mm").ro, [730, 730], rtol=1e-6)


def test_one_hour_a_day_gives_an_estimate_of_the_month(tmp_path):
    days = [({"dataDate": 20200101 + day}, 0.001) for day in range(31)]
    path = grib(tmp_path / "a.grib", days, 1, paramId=228, dataTime=600, stepType="accum", stepRange="5-6")
    found = at_a_cell(path, convert="mm", resample="month")
    assert_allclose(found.tp, [744], rtol=1e-5)
    assert "estimates" in found.notes


def test_six_hour_amounts_go_to_the_day_of_their_step_range(tmp_path):
    path = gfs(tmp_path / "a.grib2", [(hour, hour + 6) for hour in range(0, 48, 6)], [3, 1, 7, 2] * 2)
    found = at_a_cell(path, resample="1d")
    assert dates(found) == ["2021-01-01", "2021-01-02"]
    assert_allclose(found.tp, [13, 13])


def test_stated_amounts_are_never_taken_for_totals_however_they_look(tmp_path):
    path = gfs(tmp_path / "a.grib2", [(hour, hour + 6) for hour in range(0, 96, 6)], [1, 2, 3, 4] * 4)
    assert_allclose(at_a_cell(path, resample="1d").tp, [10] * 4)
    with pytest.raises(ClimguiError, match="--interval 'tp=running'"):
        read(path, deaccumulate=True)
    assert_allclose(at_a_cell(climgui.open(path, interval="tp=running"), deaccumulate=True).tp, 1)


BUCKETS = [(hour // 6 * 6, hour + 3) for hour in range(0, 24, 3)]


@pytest.mark.parametrize("one_file", [True, False])
def test_buckets_are_emptied_where_their_step_ranges_say(tmp_path, one_file):
    totals = [1, 3, 4, 5, 6, 7, 1, 2]
    for part in [slice(None)] if one_file else [slice(at, at + 1) for at in range(8)]:
        gfs(tmp_path / f"f{part.start}.grib2", BUCKETS[part], totals[part])
    amounts = np.array([1, 2, 4, 1, 6, 1, 1, 1])
    assert_allclose(at_a_cell(tmp_path, deaccumulate=True).tp, amounts)
    assert_allclose(at_a_cell(tmp_path, convert="mm/h").tp, amounts / 3, rtol=1e-6)
    assert_allclose(at_a_cell(tmp_path, derive="twice = 2 * tp", resample="1d").twice, [34])


def test_of_a_bucket_and_a_total_since_the_start_the_bucket_counts(tmp_path):
    ranges = [(0, 6), (6, 12), (0, 12), (0, 18), (12, 18), (18, 24), (0, 24)]
    assert_allclose(at_a_cell(gfs(tmp_path / "a.grib2", ranges, [1, 2, 3, 7, 4, 8, 15])).tp, [1, 2, 4, 8])


def test_means_since_a_bucket_began_become_means_per_step(tmp_path):
    path = gfs(tmp_path / "a.grib2", BUCKETS, [1, 2] * 4, "avg", parameter=7)
    assert_allclose(at_a_cell(path, deaccumulate=True).to_array()[0], [1, 3] * 4)
    assert_allclose(at_a_cell(path, resample="1d").to_array()[0], [2])


def test_daily_totals_since_the_start(tmp_path):
    hours = 24 * np.arange(1, 11)
    found = at_a_cell(gfs(tmp_path / "a.grib2", [(0, hour) for hour in hours], hours), resample="5d")
    assert dates(found) == ["2021-01-01", "2021-01-06"]
    assert_allclose(found.tp, [120, 120])


def test_a_forecast_from_noon_whose_step_grows(tmp_path):
    hours = np.r_[0:36:3, 36:85:6]
    messages = [({"step": int(hour)}, hour / 1000) for hour in hours]
    ecmwf = grib(tmp_path / "a.grib", messages, 1, paramId=228, dataTime=1200, bitsPerValue=24)
    ncep = gfs(tmp_path / "a.grib2", [(0, hour) for hour in hours[1:]], hours[1:], dataTime=1200)
    for path in (ecmwf, ncep):
        found = at_a_cell(path, resample="1d", convert="mm")
        assert dates(found) == ["2021-01-02", "2021-01-03", "2021-01-04"]
        assert_allclose(found.tp, 24, rtol=1e-5)


def test_daily_totals_stamped_at_the_next_midnight(tmp_path):
    path = gfs(tmp_path / "a.grib2", [(24 * day, 24 * day + 24) for day in range(33)], np.arange(1, 34))
    daily = at_a_cell(path, resample="1d", period="2021-01-05/2021-01-06")
    assert (dates(daily), daily.tp.values.round(3).tolist()) == (["2021-01-05", "2021-01-06"], [5, 6])
    monthly = at_a_cell(path, resample="month")
    assert (dates(monthly), monthly.tp.item()) == (["2021-01-01"], pytest.approx(31 * 32 / 2))


def test_a_seasonal_forecast_s_monthly_mean_stands_in_its_own_month(tmp_path):
    keys = {"localDefinitionNumber": 16, "marsStream": "msmm", "marsType": "fcmean", "timeRangeIndicator": 10}
    months = [({"step": step, "verifyingMonth": 202101 + at}, 271 + at) for at, step in enumerate([744, 1416, 2160])]
    found = at_a_cell(grib(tmp_path / "a.grib", months, 1, **keys, paramId=167))
    assert dates(found) == ["2021-01-01", "2021-02-01", "2021-03-01"]
    assert_allclose(found.t2m, [271, 272, 273])


@pytest.mark.parametrize("westward", [0, 1])
@pytest.mark.parametrize("northward", [0, 1])
@pytest.mark.parametrize("by_column", [0, 1])
def test_every_scan_order_gives_the_same_map(tmp_path, westward, northward, by_column):
    lat, lon = np.arange(50, 53)[:: 1 if northward else -1], np.arange(4)[:: -1 if westward else 1]
    keys = {"Ni": 4, "Nj": 3, "iScansNegatively": westward, "jScansPositively": northward}
    keys |= {"jPointsAreConsecutive": by_column, "numberOfDataPoints": 12}
    for name, axis, letter in (("latitude", lat, "j"), ("longitude", lon, "i")):
        keys |= {f"{name}Of{end}GridPointInDegrees": float(axis[at]) for end, at in (("First", 0), ("Last", -1))}
        keys[f"{letter}DirectionIncrementInDegrees"] = 1.0
    values = (10 * (lat[:, None] - 50) + lon).ravel("F" if by_column else "C")
    found = read(grib(tmp_path / "a.grib2", [({}, values)], **keys))
    assert_allclose(found.t[0], 10 * np.arange(3)[:, None] + np.arange(4))
    assert (found.lat.values.tolist(), found.lon.values.tolist()) == ([50, 51, 52], [0, 1, 2, 3])


def test_rain_up_to_midnight_belongs_to_the_day_that_ends(tmp_path):
    hours = np.arange(1, 73)
    rain = np.where(hours == 24, 10.0, 0)
    path = bounded(tmp_path, hours - 1, hours, hours, rain, name="pr", units="mm", cell_methods="time: sum")
    assert read(path, resample="1d").pr.values.tolist() == [10, 0, 0]
    rows = [
        (260, 20000101 + (hour - 1) // 24, (hour - 1) % 24 + 1, each) for hour, each in zip(hours, rain, strict=True)
    ]
    found = read(table(tmp_path, "# STN,YYYYMMDD,HH,rain (mm)", rows), resample="1d")
    assert (dates(found)[0], found.rain.values.tolist()) == ("2000-01-01", [10, 0, 0])


def test_a_typical_year_has_twelve_monthly_sums(tmp_path):
    years = [1995, 1996, 1982, 1985, 1995, 1996, 1985, 1982, 1985, 1983, 1983, 1990]  # February's is a leap year
    head = [
        "LOCATION,Town,-,NLD,IWEC,062400,52.30,4.77,1.0,-2.0",
        *["COMMENTS,0"] * 6,
        "DATA PERIODS,1,1,Data,Sunday,1/1,12/31",
    ]
    hours = pd.date_range("2001", periods=8760, freq="h")
    values = "C9C9,5.1,1.8,79,100100,0,1415,288,100,0,0,0,0,0,0,340,6.7,6,6,15.0,420,0,999999999,0,0.1,0,88,0.0,1.0,1.0"
    rows = [f"{years[t.month - 1]},{t.month},{t.day},{t.hour + 1},60,{values}" for t in hours]
    (tmp_path / "a.epw").write_text("\n".join([*head, *rows, ""]))
    found = read(tmp_path / "a.epw", resample="month")
    expected = sorted(hours.month.value_counts())
    assert sorted(found["liquid precipitation"].values) == expected
    assert_allclose(sorted(found["global horizontal radiation"].values / 100), expected)


def test_the_bounds_that_cdo_gives_a_daily_sum_do_not_make_it_an_estimate(tmp_path):
    days = 24 * np.arange(31)
    path = bounded(tmp_path, days, days + 23, days + 11.5, np.ones(31), name="pr", units="mm", cell_methods="time: sum")
    assert_allclose(read(path, resample="month").pr, [31])
    assert_allclose(read(path, convert="mm/d").pr, 1)


def test_amounts_over_dekads_keep_their_rate_and_total(tmp_path):
    edges = 24 * np.array([0, 10, 20, 31, 41, 51, 60])
    path = bounded(tmp_path, edges[:-1], edges[1:], edges[:-1], 2.0 * np.diff(edges) / 24, name="precip", units="mm")
    assert_allclose(read(path, convert="mm/d").precip, 2)
    assert_allclose(read(path, resample="month").precip, [62, 58])


def airport(tmp_path, specials, rain="p01i", lacking=()):
    """Reports at 51 minutes past, with 0.06 in of rain an hour. The others hold the rain since, and no pressure."""
    routine = (HOURS[:48] + pd.Timedelta("51min")).delete(list(lacking))
    rows = [
        ("LGA", t, 5, 0.001 * ((t.minute - 51) % 60 or 60), 1010 if t.minute == 51 else "M")
        for t in routine.union(specials)
    ]
    return table(tmp_path, f"station,valid,tmpf,{rain},mslp", rows)


@pytest.mark.parametrize("rain", ["p01i", "rain (in)"])
@pytest.mark.parametrize("count", [3, 30, 90])
def test_extra_reports_lose_no_day_and_count_no_rain_twice(tmp_path, count, rain):
    minutes = np.random.default_rng(count).choice(np.arange(24 * 60, 47 * 60), count, replace=False)
    path = airport(tmp_path, HOURS[0] + pd.to_timedelta(minutes, "min"), rain)
    assert_allclose(read(path, resample="1d").to_array(), [[5, 5], [1.44, 1.44], [1010, 1010]])
    assert_allclose(read(path, resample="1h").to_array(), np.repeat([[5], [0.06], [1010]], 48, axis=1))


def test_five_minute_reports_that_come_and_go_are_extra_too(tmp_path):
    found = read(airport(tmp_path, pd.date_range(HOURS[0], HOURS[36], freq="5min")), resample="1d")
    assert_allclose(found.to_array(), [[5, 5], [1.44, 1.44], [1010, 1010]])


def test_only_a_report_from_about_its_time_stands_in_for_a_routine_one(tmp_path):
    specials = pd.to_datetime(["2021-06-01 05:48", "2021-06-01 05:49", "2021-06-02 06:10"])
    assert_allclose(read(airport(tmp_path, specials, lacking=[5, 30]), resample="1d").p01i, [1.438, np.nan])


def test_a_rolling_total_counts_each_hour_once(tmp_path):
    rain = pd.Series(
        np.random.default_rng(0).random(24 * 100), pd.date_range("2020-12-25 01:00", periods=2400, freq="h")
    )
    source = climgui.open(rain.rolling(24).sum().to_frame("rain (mm)"), interval="24h end")
    hours = rain.set_axis(rain.index - pd.Timedelta("1h"))
    assert_allclose(read(source, resample="month").rain, hours.resample("MS").sum()["2021-01":"2021-03"])


def test_a_mean_weighs_reports_by_their_time(tmp_path):
    burst = HOURS[12] + pd.to_timedelta([3, 7, 18, 25, 41, 52], "min")
    rows = [(time, 24 * (time.hour == 12)) for time in HOURS[:24].union(burst)]
    assert_allclose(read(table(tmp_path, "time,x", rows), resample="1d").x, [1])


@pytest.mark.parametrize(("slow", "quick"), [(1, 1), (9, 1), (1, 9)])
def test_a_step_that_changes_from_an_hour_to_a_quarter(tmp_path, slow, quick):
    hours = pd.date_range("2021", periods=24 * slow, freq="h")
    quarters = pd.date_range(f"2021-01-{slow + 1}", periods=96 * quick, freq="15min")
    path = table(tmp_path, "time,t (degC),rain (mm)", [(t, 5, 1) for t in hours] + [(t, 5, 0.25) for t in quarters])
    assert_allclose(read(path, resample="1d").to_array(), np.repeat([[5], [24]], slow + quick, axis=1))
    assert_allclose(read(path, convert="mm/h").rain, 1)


def test_three_reports_a_day_cover_it_but_a_day_without_its_noon_is_thin(tmp_path):
    times = pd.date_range("2021", periods=41, freq="6h")
    rows = [(time, time.hour) for time in times[times.hour > 0].drop(pd.Timestamp("2021-01-05 12:00"))]
    found = read(table(tmp_path, "time,x", rows), resample="1d", period="2021-01-02/2021-01-09")
    assert dates(found) == [f"2021-01-0{day}" for day in (2, 3, 4, 6, 7, 8, 9)]
    assert_allclose(found.x, (6 * 6 + 6 * 12 + 12 * 18) / 24)


def test_a_gauge_that_is_called_cumulative_is_no_rain_on_a_dry_day(tmp_path):
    path = table(tmp_path, "time,cumul_rain (mm)", [(hour, 62.76) for hour in HOURS])
    assert_array_equal(read(path, resample="1d").cumul_rain, [0, 0])


def test_rain_that_is_written_only_when_it_falls_covers_no_day(tmp_path):
    hours = pd.date_range("2021", periods=480, freq="h")
    wet = np.random.default_rng(0).random(480) < 0.15
    rows = [(hour, 5, 1 if each else "") for hour, each in zip(hours, wet, strict=True)]
    assert read(table(tmp_path, "time,t,rain (mm)", rows), resample="1d").rain.isnull().all()


@pytest.mark.parametrize(("title", "first"), [("Timestamp", "00:00"), ("TIMESTAMP", "00:10")])
def test_a_logger_s_processing_row(tmp_path, title, first):
    head = f'"TOA5","m","CR1000","1","os","p","1","t"\n"{title}","RECORD","LoggerID","Spd","PrcpTot","Pulses","T"\n'
    head += '"TS","RN","","m/s","mm","","oC"\n"","","Smp","Avg","Tot","Tot","Avg"'
    times = pd.date_range(f"2021-01-01 {first}", periods=6, freq="10min")
    rows = [(f'"{time}"', at, 42, 5 + at, 0.2, 3, 3.0) for at, time in enumerate(times)]
    found = read(table(tmp_path, head, rows), resample="1h", convert="K")
    assert dates(found) == ["2021-01-01"]
    assert {name: each.item() for name, each in found.items()} == pytest.approx(
        {"Spd": 7.5, "PrcpTot": 1.2, "Pulses": 18, "T": 276.15}
    )


def test_a_stated_sum_and_the_dwd_s_rain_are_summed(tmp_path):
    minutes = {"time": 10 * np.arange(6), "since": "minutes since 2021-01-01"}
    path = save(field(np.full(6, 0.2), name="x", units="1", cell_methods="time: sum", **minutes), tmp_path / "a.nc")
    assert_allclose(read(path, resample="1h").x, [1.2])
    rows = "".join(f"         44;20210101{hour:02};    3;   0.2;   1;-999;eor\n" for hour in range(24))
    (tmp_path / "produkt_rr.txt").write_text("STATIONS_ID;MESS_DATUM;QN_8;  R1;RS_IND;WRTR;eor\n" + rows)
    found = read(tmp_path / "produkt_rr.txt", resample="6h").R1
    assert (found.values.round(9).tolist(), found.units) == ([1.2] * 4, "mm")


def test_a_calm_has_no_direction(tmp_path):
    header = "time,wind speed (m/s),wind direction (deg),wave direction (deg)"
    path = table(tmp_path, header, zip(HOURS, [0, 0, 6], [0, 0, 180], [90, 90, 90], strict=False))
    assert_allclose(read(path, var="wind direction", resample="3h")["wind direction"], [180])
    assert "weighted" not in read(path, var="wave direction", resample="3h").notes
    path = table(tmp_path, "time,u10 (m/s),v10 (m/s)", zip(HOURS, [0, 0, 0, 0, 0, 0], [0, 0, 6, 0, 0, 0], strict=False))
    assert_allclose(read(path, wind=True, resample="3h").wind_direction, [180, np.nan])


@pytest.mark.parametrize("mean", [{"box_mean": True}, {"coarsen": 2}, {"point": (50, 0), "fill_gaps": "2d"}])
def test_a_mean_direction_is_that_of_the_mean_wind(tmp_path, mean):
    u, v = np.random.default_rng(0).normal(size=(2, 20, 4, 4))
    u[3] = v[3] = np.nan if "fill_gaps" in mean else 0
    path = save(field(u, name="u10", units="m/s").merge(field(v, name="v10", units="m/s")), tmp_path / "a.nc")
    means = read(path, resample="5d", **mean)
    expected = np.degrees(np.arctan2(-means.u10, -means.v10)) % 360
    assert_allclose(read(path, wind=True, resample="5d", **mean).wind_direction, expected)


@pytest.mark.parametrize(
    "attrs",
    [
        {"long_name": "diurnal temperature range"},
        {"standard_name": "air_temperature standard_error"},
        {"standard_name": "air_temperature", "cell_methods": "time: standard_deviation"},
    ],
)
def test_a_range_or_spread_converts_without_the_offset(tmp_path, attrs):
    assert_allclose(
        read(save(field([10, 8], units="degC", **attrs), tmp_path / "a.nc"), convert="degF").tas, [18, 14.4]
    )


def test_no_waves_are_filled_in_under_ice(tmp_path):
    days = pd.date_range("2021", periods=9)
    rows = zip(days, [2, "", "", 2, "", 4, "", "", 1], [0, 1, 1, 0, 0, 0, 0.1, 0.9, 0], [1, "", *[1] * 7], strict=True)
    path = table(tmp_path, "time,swh (m),siconc,t (degC)", rows)
    found = read(path, var=("swh", "t"), fill_gaps="3d")
    assert_array_equal(found.swh, [2, np.nan, np.nan, 2, 3, 4, np.nan, np.nan, 1])
    assert_array_equal(found.t, 1)
    assert "under ice" in found.notes


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("mW m-2", "W m-2", 0.001),
        ("kts", "m/s", 1852 / 3600),
        ("kg/(m2 s)", "mm/d", 86400),
        ("mm/month", "mm/d", [1 / 31, 1 / 28]),
        ("Wm-2", "kW/m2", 0.001),
        ("hectopascal", "Pa", 100),
        ("K day-1", "degF/h", 1.8 / 24),
    ],
)
def test_spellings_of_units_convert_rightly(tmp_path, old, new, expected):
    path = save(field([1, 1], name="x", units=old, time=[0, 31], since="days since 2001-01-01"), tmp_path / "a.nc")
    assert_allclose(read(path, convert=f"x={new}").x, expected)


def test_info_shows_the_interval_and_an_option_corrects_it(tmp_path):
    path = table(tmp_path, "time,catch,t (degC)", [(hour, at, 5) for at, hour in enumerate(HOURS)])
    assert "value at each time (assumed)" in describe_in_words(describe(climgui.open(path), Progress()))
    source = climgui.open(path, interval="catch=amount 1h end")
    assert "amount over the 1h up to each time\n" in describe_in_words(describe(source, Progress()))
    assert read(source, resample="1d").catch.values.tolist() == [300, 876]
    for wrong, message in (("catch=sometimes", "unknown word 'sometimes'"), ("cach=end", "catch")):
        with pytest.raises(ClimguiError, match=message):
            climgui.open(path, interval=wrong)


def test_data_that_another_program_has_resampled_since_lose_their_noted_interval(tmp_path):
    hourly = climgui.extract(era5(tmp_path, HOURS[:48], tp=RAIN)).data
    daily = xr.decode_cf(hourly).resample(time="1D").sum(keep_attrs=True)
    assert_allclose(read(daily, convert="mm/h").tp, [1, 1], rtol=1e-5)


def test_a_formula_s_outcome_covers_what_its_inputs_do(tmp_path):
    path = era5(tmp_path, HOURS, ssrd=(3600.0 * (np.arange(49) == 24), *RADIATION[1:]))
    assert_allclose(read(path, derive="ghi (W m-2) = ssrd / 3600", resample="1d").ghi, [1 / 24, 0])


@pytest.mark.parametrize(
    ("units", "name", "method"),
    [("mm/d", "lwe_precipitation_rate", "mean"), ("mm", "lwe_thickness_of_precipitation_amount", "sum")],
)
def test_saved_data_carry_bounds_cell_methods_and_the_standard_name_of_their_units(tmp_path, units, name, method):
    attrs = {"standard_name": "precipitation_flux", "cell_methods": "area: mean time: mean"}
    path = save(field(np.full(500, 1 / 86400), name="pr", units="kg m-2 s-1", **attrs), tmp_path / "a.nc")
    result = climgui.extract(path, season="DJF", resample="year", convert=units)
    climgui.save(result, tmp_path / "out.nc")
    with xr.open_dataset(tmp_path / "out.nc") as saved:
        assert (saved.pr.standard_name, saved.pr.cell_methods) == (name, f"area: mean time: {method}")
        assert saved[saved.time.bounds].values.astype("M8[D]").astype(str).tolist() == [["2000-12-01", "2001-03-01"]]
    xr.testing.assert_equal(climgui.load(tmp_path / "out.nc").data, result.data)
    for again in (tmp_path / "out.nc", result, climgui.load(tmp_path / "out.nc")):
        assert_allclose(climgui.extract(again, convert="mm/d").data.pr, [1])
        assert_allclose(climgui.extract(again, convert="mm").data.pr, [90])


def test_anomalies_are_from_a_smooth_cycle_that_holds_at_a_season_s_edges(tmp_path):
    days = pd.date_range("2001", "2009-12-31")
    weather = 10 * np.random.default_rng(0).normal(size=len(days))
    cycle = 10 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365.25)
    details = {"name": "x", "units": "1", "since": "days since 2001-01-01"}
    noisy = save(field(cycle + weather, **details), tmp_path / "a.nc")
    assert (
        np.std(read(noisy, anomaly=True).x - weather)
        < 1
        < 3
        < np.std(read(noisy, anomaly=True, anomaly_smoothing="0d").x - weather)
    )
    spring = read(save(field(cycle, **details), tmp_path / "b.nc"), season="MAM", anomaly=True)
    assert abs(spring.x).max() < 0.25  # a plain running mean would leave 1.2 on the first day
