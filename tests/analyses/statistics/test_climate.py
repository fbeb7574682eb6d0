import numpy as np
import pandas as pd
import pytest
from pytest import approx

import climgui
from climgui.cf.pairing import direction_for
from tests.analyses.statistics.made_sites import sea, site, with_gaps


def test_tables_equal_those_of_pandas():
    frame = with_gaps(sea())
    data, hs = climgui.statistics(frame).data.sel(variable="hs"), frame["hs"].dropna()
    months = hs.groupby(hs.index.month)
    assert data["mean"].to_numpy() == approx(months.mean())
    assert data["maximum"].to_numpy() == approx(months.max())
    p90 = months.apply(np.quantile, 0.9, method="inverted_cdf")
    assert data["percentile"].sel(percent=90).to_numpy() == approx(p90)
    assert data["daily_cycle"].dropna("hour").to_numpy() == approx(hs.groupby(hs.index.hour).mean())
    assert 100 * (hs > float(data["exceeded_level"].sel(exceedance=5))).mean() == approx(5, abs=0.01)
    assert data["annual"].sel(annual_statistic="mean").to_numpy() == approx(hs.groupby(hs.index.year).mean())
    both = frame.dropna()
    cell = both["hs"].between(2, 2.5, "left") & both["tp"].between(8, 8.5, "left")
    assert float(data["scatter_share"].sel(scatter_row="2–2.5", scatter_column="8–8.5")) == approx(100 * cell.mean())


def test_gaps_are_not_dry_and_a_short_year_has_no_figure():
    times = pd.date_range("2001", "2012-12-31")
    frame = site(times, rain=np.full(len(times), 2.0))
    frame.loc["2003-03":"2003-08"] = frame.loc["2005-01-01":"2005-01-20"] = np.nan
    data = climgui.statistics(frame).data.sel(variable="rain", annual_statistic="mean")
    assert float(data["total"].sel(month=1)) == approx(62)
    assert data["annual"].dropna("year")["year"].to_numpy().tolist() == [2001, 2002, *range(2004, 2013)]
    assert data["annual"].dropna("year").to_numpy() == approx(730.5)


def test_the_interval_of_a_trend_holds_the_planted_one():
    times = pd.date_range("1961", "2020-12-31", freq="MS")
    t2m = np.random.default_rng(1).normal(size=len(times)) + 0.03 * np.arange(len(times)) / 12
    data = climgui.statistics(site(times, t2m=t2m)).data.sel(variable="t2m", annual_statistic="mean")
    assert 0.2 < data["trend_lower"] < 0.3 < data["trend_upper"] < 0.4
    assert data.attrs["extremes_from"] == "annual maxima"


def test_a_rose_weights_by_time_and_keeps_calms_apart():
    """Ten days of northerlies every 10 minutes, then ten of easterlies and five of calm every hour."""
    often, hourly = (
        pd.date_range("2020-01-01", periods=1440, freq="10min"),
        pd.date_range("2020-01-11", periods=360, freq="h"),
    )
    wind, direction = np.repeat([[8, 8, 0.2], [359, 80, np.nan]], [1440, 240, 120], axis=1)
    data = climgui.statistics(site(often.append(hourly), wind=wind, wind_direction=direction), sectors=4).data
    assert data["sector_share"][0].to_numpy() == approx([40, 40, 0, 0], abs=0.3)
    assert float(data["calm_share"][0]) == approx(20, abs=0.3)
    assert float(data["overall_mean"][0]) == approx(0.8 * 8 + 0.2 * 0.2, abs=0.03)


def test_a_winter_s_months_are_drawn_in_their_order():
    result = climgui.statistics(sea(4), season="DJF", window_limit="hs<3")
    chart = climgui.views(result)["windows"]
    assert list(chart.x.categories) == ["Dec", "Jan", "Feb"]
    assert chart.marks[-1].y == approx(result["window_share"].sel(month=[12, 1, 2]))


def test_waves_take_the_wind_s_direction_only_when_asked():
    plain, asked = (climgui.statistics(sea(1), rose=rose).data for rose in ((), "hs=wind_direction"))
    assert plain["rose_share"].sel(variable="hs").isnull().all()
    assert float(asked["rose_share"].sel(variable="hs").sum()) == approx(100)


def test_each_variable_finds_its_own_direction():
    keys = {"wave_height": "HS hs_swell", "wind_speed": "W10 W50 W100", "direction": "D100 D10 thq_swell DIRP"}
    variables = {name: {"quantity": key} for key, names in keys.items() for name in names.split()}
    found = [direction_for(name, variables) for name in ("HS", "hs_swell", "W10", "W50", "W100")]
    assert found == ["DIRP", "thq_swell", "D10", None, "D100"]


def test_a_buoy_s_month_gives_all_that_needs_no_years(real_data):
    result = climgui.statistics(real_data / "metocean/ndbc_46097_stdmet_201908.txt")
    views = set(climgui.views(result))
    assert {"roses", "scatter", "daily-cycle", "monthly", "window-table", "limit-table"} <= views
    assert not {"return-levels", "years", "trends", "seasonal-cycle"} & views
    assert "31 days of data, and a fit needs 3 years" in result.summary()
    assert result["mean_lower"].isnull().all()


def test_defaults_take_one_variable_of_each_quantity(real_data):
    names = climgui.statistics(real_data / "metocean/nora3_wind_wave_hourly_2000.csv")["variable"].to_numpy().tolist()
    assert names[:2] == ["hs", "wind_speed_10m"]
    assert "wind_speed_100m" not in names


@pytest.mark.parametrize(
    ("options", "words", "option"),
    [
        ({"var": "wind_direction"}, "only directions or labels", "var"),
        ({"window_limit": "hss<1"}, "no variable hss.*hs", "window_limit"),
        ({"window_limit": "hs"}, "a condition is due", "window_limit"),
        ({"event": "hs >"}, "the formula ends", "event"),
        ({"campaign": "soon=hs<1"}, "not a duration", "campaign"),
        ({"threshold": "height=3"}, "height, which is not described", "threshold"),
        ({"scatter": "hs"}, "Give two variables", "scatter"),
        ({"rose": "hs=tp"}, "tp is not a direction", "rose"),
        ({"running": "10h"}, "multiple of the step", "running"),
        ({"map": "mean"}, "one place", "map"),
        (
            {"compare": site(pd.date_range("2001", periods=9), rain=np.arange(9.0))},
            "None of hs, .* has one counterpart",
            "compare",
        ),
    ],
)
def test_bad_options_are_refused_by_name(options, words, option):
    with pytest.raises(climgui.ClimguiError, match=words) as refusal:
        climgui.statistics(sea(1), **options)
    assert refusal.value.options[0] == option
