import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import climgui
from tests.analyses.statistics.made_sites import sea, site

NORA10 = "metocean/nora10_3h_1958-1979.txt"


def oracle(series, tail, threshold, periods):
    from pyextremes import EVA

    model = EVA(series)
    model.get_extremes("POT", tail, threshold=threshold, r="48h")
    model.fit_model("MLE", "genpareto")
    return model.get_return_value(periods)[0]


@pytest.mark.parametrize(("name", "tail"), [("HS", "high"), ("W10", "high"), ("T2m", "low"), ("RR", "high")])
def test_real_levels_equal_those_of_pyextremes_at_the_automatic_threshold(real_data, name, tail):
    source = climgui.open(real_data / NORA10)
    ours = climgui.statistics(source, var=name).data.sel(variable=name, tail=tail)
    series = climgui.extract(source, var=name)[name].to_series()
    theirs = oracle(series, tail, float(ours["fit_location"][0]), ours["return_period"].to_numpy())
    assert ours["return_level"].to_numpy() == approx(theirs, rel=0.002)


def test_annual_maxima_and_a_given_threshold():
    frame = sea(20)
    result = climgui.statistics(frame, var="hs", threshold="hs=5", return_period=[10, 1000])
    levels = result["return_level"].sel(variable="hs", tail="high")
    assert result["return_level"].dims == ("variable", "tail", "return_period")
    assert levels.to_numpy() == approx(oracle(frame["hs"], "high", 5, [10, 1000]), rel=0.002)
    assert result["beyond_record"].sel(variable="hs", tail="high").to_numpy().tolist() == [False, True]
    maxima = climgui.statistics(frame, var="hs", extremes_from="maxima", year_start=1, return_period=10)
    law = stats.genextreme.fit(frame["hs"].groupby(frame.index.year).max())
    assert float(maxima["return_level"][0, 0, 0]) == approx(stats.genextreme.isf(0.1, *law), rel=0.002)


def test_the_year_of_an_annual_maximum_keeps_each_winter_whole():
    times = pd.date_range("2001", "2020-12-31")
    hs = np.random.default_rng(0).gamma(4, 0.3, len(times)) * (2 + np.cos(2 * np.pi * times.day_of_year / 365))
    hs = np.where((times == "2009-12-31") | (times == "2010-01-01"), 25, hs)
    maxima = climgui.statistics(site(times, hs=hs)).data["extreme_value"].sel(tail="high", fitted_to="annual maxima")
    assert (int(maxima.count()), int((maxima == 25).sum())) == (19, 1)


def test_gaps_are_not_calm():
    """Half of the winters are missing, which halves the peaks but not how often they come."""
    frame = sea(40)
    holed = frame[~(frame.index.month.isin([11, 12, 1, 2, 3]) & (frame.index.year % 2 == 0))]
    whole, part = (climgui.statistics(each, var="hs", threshold=4.5)["fit_rate"][0, 0, 0] for each in (frame, holed))
    assert float(part) == approx(float(whole), rel=0.1)


def test_a_season_counts_as_a_year():
    frame = sea(20)
    winters = climgui.statistics(frame, var="hs", season="DJF", threshold=4.5).data.sel(variable="hs", tail="high")
    assert float(winters["record_years"]) == approx(19, abs=0.1)
    assert float(winters["fit_rate"][0]) == approx(float(winters["fit_count"][0]) / 19, rel=0.01)


def test_seasons_and_sectors_find_the_planted_storms():
    data = climgui.statistics(sea(20), sectors=4).data.sel(tail="high", return_period=10)
    assert data["season_level"].sel(variable="hs").idxmin().item() == "JJA"
    assert data["sector_level"].sel(variable="wind").idxmax().item() == 270
    assert data["sector_level"].sel(variable="wind").idxmin().item() == 90


@pytest.mark.parametrize("method", ["peaks", "maxima"])
def test_no_season_or_sector_passes_the_overall_level(method):
    frame = sea(12)
    frame["t2m"] = 5 - 3 * frame["hs"]
    data = climgui.statistics(frame, extremes_from=method).data
    for name in ("season_level", "sector_level"):
        for end in ("", "_lower", "_upper"):
            beyond = data[name + end] - data["return_level" + end]
            assert float(beyond.sel(tail="high").max()) == 0
            assert not (beyond.sel(tail="low") < 0).any()
        assert not ((data[f"{name}_lower"] > data[name]) | (data[name] > data[f"{name}_upper"])).any()


def test_running_sums_and_means_never_cross_a_gap():
    times = pd.date_range("1981", "2010-12-31")
    random = np.random.default_rng(0)
    frame = site(times, rain=random.gamma(0.3, 8, len(times)), t2m=random.normal(5, 6, len(times)))
    frame.loc["1990-05-01":"1990-05-05", "rain"] = [90, 90, np.nan, 90, 90]
    data = climgui.statistics(frame, running="5d").data
    assert float(data["overall_maximum"].sel(variable="rain 5d sum")) == approx(frame["rain"].rolling(5).sum().max())
    coldest = data.sel(variable="t2m 5d mean", tail="low", fitted_to="peaks over a threshold")
    assert float(coldest["extreme_value"][0]) == approx(frame["t2m"].rolling(5).mean().min())
    assert (coldest["return_level"].diff("return_period") < 0).all()
    assert (coldest["return_level_lower"] < coldest["return_level"]).all()


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (lambda: sea(2), {}, "2.0 years of data, and a fit needs 3 years"),
        (lambda: sea(5), {"threshold": 7}, r"\d peaks? beyond 7 m, and a fit needs 20"),
        (lambda: sea(5), {"extremes_from": "maxima"}, "4 whole years, and a fit to annual maxima needs 10"),
        (lambda: sea(5).clip(upper=4), {}, "are at 4 m"),
    ],
)
def test_too_little_is_refused_with_the_numbers_and_the_rest_is_given(frame, options, words):
    result = climgui.statistics(frame(), var="hs", **options)
    assert result["return_level"].sel(tail="high").isnull().all()
    assert re.search(words, result.summary())
    assert result["window_share"].notnull().all()
    assert climgui.views(result)


def test_a_period_far_beyond_the_record_is_marked_in_every_table_and_figure():
    result = climgui.statistics(sea(12), var="wind")
    views = climgui.views(result)
    for name in ("return-level-table", "season-levels", "sector-table"):
        marked = {title: "*" in "".join(cells) for title, cells in views[name].columns.items() if "years" in title}
        assert [title for title in marked if marked[title]] == ["50 years", "100 years"]
    assert all(cell.endswith("*") for cell in views["fits"].columns["100 years"])
    assert "Far beyond the record" in [mark.label for mark in views["return-levels"].marks]
    assert "far beyond" in views["sector-levels"].title
    assert "beyond_record" in result.return_levels()


def test_the_summary_doubts_a_planted_trend_and_a_planted_mixture_only():
    frame = sea(30, "1D")[["hs"]]
    plain = climgui.statistics(frame).summary()
    assert "trend" not in plain
    assert "poorly" not in plain
    assert "have a trend" in climgui.statistics(frame.mul(np.linspace(1, 2, len(frame)), axis=0)).summary()
    frame.iloc[::250, 0] = np.linspace(15, 16, len(frame[::250]))
    assert "fits high hs poorly" in climgui.statistics(frame, threshold=4).summary()
    automatic = climgui.statistics(frame).data.sel(variable="hs", tail="high")
    assert automatic["fit_count"][0] == 40
    assert automatic["return_level"][-1] < 17
