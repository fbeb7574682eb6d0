"""What a forecast is told of the future, and that it sees nothing else of it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.views import Focus

QUICK = {"baseline": "ridge", "adjust": "shift", "analogues": 20, "trees": 2, "every": "5d"}
QUICK["weight"] = {"level": 0.4, "season": 0.4}


def noise(steps, seed=0, memory=0.9):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=steps))


def table(step, start="2001", **columns):
    return pd.DataFrame(
        columns, pd.date_range(start, periods=len(next(iter(columns.values()))), freq=step, name="time")
    )


PREPARATIONS = {
    "anomaly": {"anomaly": True},
    "base period": {"anomaly": True, "base_period": "2002/2004"},
    "detrend": {"detrend": True},
    "gaps": {"fill_gaps": "1d"},
    "resample": {"resample": "1d", "fill_gaps": "1d"},
    "interpolate": {"interpolate": "3h"},
    "formula": {"derive": "y = running_mean(fill(near, 0), 2d) + lag(daily, 1) + daily", "var": ("x", "y")},
    "all": {"anomaly": True, "detrend": True, "fill_gaps": "1d", "resample": "2d", "every": "10d"},
    "network": {"baseline": "network", "holidays": "US"},
    "tree": {"method": "tree", "anomaly": True, "fill_gaps": "1d"},
}
ADDED = {
    "daily": {},
    "interpolated": {"interpolate": "1h"},
    "prepared": {"anomaly": True, "detrend": True, "fill_gaps": "3d"},
}


@pytest.mark.parametrize(
    ("name", "added"), [*((name, "daily") for name in PREPARATIONS), ("gaps", "interpolated"), ("gaps", "prepared")]
)
def test_no_value_that_is_not_known_yet_changes_a_forecast(name, added):
    """Six-hourly data with a daily column, beside files of daily means and of hourly amounts."""
    random = np.random.default_rng([list(PREPARATIONS).index(name), list(ADDED).index(added)])
    days = 1500
    at = pd.Timestamp("2001") + pd.Timedelta(hours=int(random.integers(900 * 24, 1450 * 24)))
    own = table("6h", x=noise(4 * days), near=noise(4 * days, 1), sparse=noise(4 * days, 2))
    own.loc[own.index.hour > 0, "sparse"] = np.nan
    own["x"] += 2 * np.repeat(noise(days, 3), 4)
    if "fill_gaps" in PREPARATIONS[name]:
        own.loc[at - pd.Timedelta("9h") : at + pd.Timedelta("9h"), ["x", "near"]] = np.nan
    daily, hourly = table("D", daily=noise(days, 3)), table("h", rain=np.abs(noise(24 * days, 4)))

    def run(own, daily, hourly):
        others = [climgui.Input(daily, **ADDED[added]), climgui.Input(hourly, interval="rain=amount 1h start")]
        options = {**QUICK, "var": ("x", "near", "sparse", "daily", "rain"), **PREPARATIONS[name]}
        options["weight"] = QUICK["weight"] | dict.fromkeys(options["var"][1:], 0.4)
        return climgui.analogues(own, with_=others, at=at, horizon="2d", **options).data

    before = run(own, daily, hourly)
    issued = pd.Timestamp(int(before["forecast_issue_time"]), unit="s")
    assert pd.Timedelta(0) <= at - issued < pd.Timedelta("2D")
    own.loc[own.index > issued] = 9 - 5 * own
    own.loc[own.index >= issued.floor("D"), "sparse"] += 30  # the day has not ended
    daily.loc[issued.floor("D") :] += 30
    hourly.loc[issued:] += 30
    after = run(own, daily, hourly)
    names = ["forecast", "member_forecast", "analogue_time"]
    xr.testing.assert_equal(before[names], after[names])
    earlier = before["issue_time"] <= before["forecast_issue_time"]
    xr.testing.assert_equal(before["quantile_forecast"][earlier], after["quantile_forecast"][earlier])
    assert not before["quantile_forecast"].equals(after["quantile_forecast"])


def load_and_weather(days=730):
    """Six-hourly load that rises by 3 for each degree from 15, and one more day of daily temperature."""
    temperature = 15 + 4 * noise(days + 1, 1, 0.6)
    load = 100 + 3 * np.abs(np.repeat(temperature[:-1], 4) - 15) + noise(4 * days, 2, 0.3)
    return table("6h", load=load), table("D", temperature=temperature)


@pytest.mark.parametrize("place", ["added file", "later rows", "formula"])
def test_a_cold_tomorrow_raises_the_load(place):
    load, weather = load_and_weather()

    def forecast(tomorrow):
        weather.iloc[-1] = tomorrow
        if place == "later rows":
            data = load.join(weather, how="outer")
            return climgui.analogues(data, known="temperature", **QUICK)
        known = (
            {"derive": "cold = 15 - temperature", "known": "cold"} if place == "formula" else {"known": "temperature"}
        )
        return climgui.analogues(load, with_=weather, **known, **QUICK)

    mild, cold = forecast(15), forecast(5)
    assert cold.forecast.sel(quantile=0.5).mean() - mild.forecast.sel(quantile=0.5).mean() == pytest.approx(30, abs=8)
    assert "perfect forecast" in cold.summary()
    assert "extrapolation" not in cold.summary()
    assert "extrapolation" in forecast(-40).summary()
    shown = climgui.views(cold, Focus())
    np.testing.assert_array_equal(shown["forecast"].marks[0].low[1:], cold.forecast[:, 0])


def test_a_daily_predictor_serves_a_finer_target_from_the_next_day():
    load, weather = load_and_weather(200)
    for data, options in ((load, {"with_": weather}), (load.join(weather), {})):
        result = climgui.analogues(data, var=("load", "temperature"), **options, **QUICK)
        np.testing.assert_allclose(result["predictor_series"][0, 4:], np.repeat(weather["temperature"][:199], 4), 1e-6)


@pytest.mark.parametrize(
    ("options", "option", "message"),
    [
        ({"horizon": "2d"}, "known", "runs from 2001-01-01 to 2001-07-20 18:00, .* up to 2001-07-21 18:00"),
        ({"known": "load"}, "known", "load is what is forecast"),
        ({"known": "twice", "derive": "twice = 2 * load", "target": "load"}, "known", "load is what is forecast"),
        ({"known": "wind"}, "known", "no variable wind"),
        ({"method": "tree"}, "known", "uses no predictors"),
        ({"holidays": "Narnia"}, "holidays", "No holidays are known for 'Narnia'"),
        ({"holidays": "DE-XX"}, "holidays", "Its regions are BB"),
        ({"at": "2005"}, "at", "outside the record, which runs from 2001-01-01 to 2001-07-20 18:00"),
        ({"at": "2001-01-01"}, "at", r"from 2001-01-\d\d .*to 2001-07-19 18:00"),
    ],
)
def test_a_refusal_says_how_far_the_data_reach(options, option, message):
    load, weather = load_and_weather(200)
    with pytest.raises(ClimguiError, match=message) as refusal:
        climgui.analogues(load, with_=weather, **{"known": "temperature", **QUICK, **options})
    assert refusal.value.options[0] == option


def test_holidays_are_foreseen_and_the_errors_are_split_as_pandas_splits_them():
    from pandas.tseries.holiday import USFederalHolidayCalendar

    data = table("D", load=100 + noise(3000, memory=0.5))
    is_holiday = data.index.isin(USFederalHolidayCalendar().holidays("2001", "2010"))
    data["load"] -= 20 * (is_holiday | (data.index.day_of_week > 4))
    told, other = (climgui.analogues(data, holidays=country, horizon="2d") for country in ("US", "JP"))
    valid = pd.DatetimeIndex(told["issue_time"].values) + pd.Timedelta("2D")
    observed, holiday = data["load"][valid], is_holiday[data.index.isin(valid)]
    error, untold = (np.abs(each["quantile_forecast"].values[:, 1, 9] - observed) for each in (told, other))
    assert error[holiday].mean() < 0.3 * untold[holiday].mean()
    naive = np.abs(data["load"].shift(7)[valid] - observed)
    for subset, chosen in {
        "holiday": holiday,
        "weekend": valid.day_of_week > 4,
        "JJA": valid.month.isin([6, 7, 8]),
    }.items():
        ours = told.data.sel(subset=subset, lead=2)
        expected = [error[chosen].mean(), 100 * (error / observed)[chosen].mean()]
        expected.append(100 * (1 - error[chosen].mean() / naive[chosen].mean()))
        np.testing.assert_allclose([ours["mae"], ours["mape"], ours["skill"]], expected, rtol=1e-4)


def test_a_holiday_is_a_day_on_local_clocks():
    data = table("6h", "2001-06-01", load=100 + noise(200))
    result = climgui.analogues(
        data, time_zone="Etc/GMT-12", holidays="US", test_from="2001-07-02", **QUICK | {"every": None}
    )
    data = result.data.sel(lead=1)
    errors = np.abs(data["quantile_forecast"][:, 9] - data["observed"]).to_numpy()
    local = pd.to_datetime(data["issue_time"].values, unit="s") + pd.Timedelta("18h")
    assert data["mae"].sel(subset="holiday") == pytest.approx(errors[local.day == 4].mean())


def test_monthly_forecasts_are_dated_by_calendar_months():
    result = climgui.analogues(table("MS", "1960", x=noise(601)), horizon="1y")
    assert list(result.forecast["valid_time"].values) == list(pd.date_range("2010-02", periods=12, freq="MS"))
    assert "at 2011-01-01 (90%" in result.summary()
    assert "last year" in result.summary()


def test_filled_values_are_not_scored():
    data = table("D", x=noise(1000))
    data.iloc[900::10] = np.nan
    result = climgui.analogues(data, fill_gaps="1d", **QUICK | {"every": None})
    valid = pd.DatetimeIndex(result["issue_time"].values) + pd.Timedelta("1D")
    np.testing.assert_allclose(result["observed"][:, 0], data["x"][valid], rtol=1e-6)
    assert result["forecast_count"][0, 0] == data["x"][valid].count() < len(valid)
    assert np.isfinite(result.crps).all()


def test_only_a_variable_that_is_asked_for_thins_the_record_and_that_is_told():
    data = table("D", x=noise(2000), nothing=np.nan)
    data["patchy"] = data["x"].where(data["x"] < 3)
    alone = climgui.analogues(data[["x"]], **QUICK)
    beside = climgui.analogues(data, target="x", with_=table("D", "2003", short=noise(30)), **QUICK)
    xr.testing.assert_equal(alone.data, beside.data)
    note = next(note for note in climgui.analogues(data, var=("x", "patchy"), **QUICK).notes if "lacks" in note)
    assert f"lacks {data['patchy'].isna().sum()} of the 2,000" in note
    assert f"averages {data['x'][data['patchy'].isna()].mean():.4g} in those" in note


def test_the_summary_says_when_there_is_no_skill():
    assert "no better than climatology" in climgui.analogues(table("D", x=noise(6000, memory=0)), **QUICK).summary()
    assert "no better" not in climgui.analogues(table("D", x=noise(3000, memory=0.8)), horizon="1d", **QUICK).summary()
