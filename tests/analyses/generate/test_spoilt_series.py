"""Every check fails on a series that is spoilt in its own way, and none fails on the sound one."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.analyses.generate import compute
from climgui.analyses.generate.validation.dataset import validate
from climgui.analyses.generate.verdicts import fitness
from climgui.analyses.generate.wording import fitness_in_words
from climgui.core.progress import Progress
from tests.analyses.generate.made_records import clusters, red_noise, station
from tests.records import time_axis

DAY = 4  # steps


def record():
    random, steps = np.random.default_rng(5), DAY * 365 * 24
    day, storms = np.arange(steps) / DAY, red_noise(random, steps, 0.9)
    winter = np.cos(2 * np.pi * day / 365.25)
    load = 100 + 8 * red_noise(random, steps, 0.9) + 10 * np.sin(2 * np.pi * day) - 15 * (day // 1 % 7 >= 5)
    variables = {
        "hs": (np.exp(0.6 + 0.5 * winter + 0.35 * storms), "m"),
        "u10": (5 + 3 * storms + red_noise(random, steps, 0.8), "m/s"),
        "v10": (3 * red_noise(random, steps, 0.9), "m/s"),
        "load": (load, "MW"),
        "mwd": (40 * red_noise(random, steps, 0.9) % 360, "degree"),
    }
    data = {name: ("time", values, {"units": units}) for name, (values, units) in variables.items()}
    return xr.Dataset(data, {"time": time_axis(steps, "6h")})


def captured(data, **options):
    with mock.patch.object(compute, "validate", wraps=validate) as spy:
        result = climgui.generate(data, **options)
    return result, *spy.call_args.args[:2]


@pytest.fixture(scope="module")
def run():
    return captured(record(), years=120)


def judged(run, name, spoil):
    """The validation with one variable of the series spoilt, which is then put back."""
    _, series, basis = run
    values = series.variable(name).to_numpy()[0]
    sound = values.copy()
    values[:] = spoil(pd.Series(sound.copy(), pd.to_datetime(series.timeline.times, unit="s")))
    try:
        return validate(series, basis, None, [], Progress())
    finally:
        values[:] = sound


def at(position, change):
    def spoil(x):
        x.iloc[position] = change(x.iloc[position])
        return x

    return spoil


def without_means_of(group):
    return lambda x: x - x.groupby(group(x.index)).transform("mean") + x.mean()


def with_shuffled_days(x):
    return np.random.default_rng(0).permutation(x.to_numpy().reshape(-1, DAY)).ravel()


def stretched(x):
    return x.mean() + 1.4 * (x - x.mean())


SPOILT = [
    ("hs", lambda x: 1.15 * x, ["Mean, hs", "Standard deviation, hs"]),
    ("hs", lambda x: x * np.where(x.index.month == 7, 1.3, 1), ["Monthly means, hs, Jul"]),
    ("load", without_means_of(lambda time: time.hour), ["Daily cycle, load"]),
    ("load", without_means_of(lambda time: time.weekday), ["Weekly cycle, load"]),
    ("load", without_means_of(lambda time: time.year), ["Variation between years, load"]),
    (
        "hs",
        lambda x: x.where(x.index.month % 12 > 2, x / x.rolling(360, 1, True).mean() * x[x.index.month == 1].mean()),
        ["Variation between seasons, hs, DJF"],
    ),
    (
        "hs",
        lambda x: x.clip(upper=x.quantile(0.96)),
        ["99th percentile, hs", "Mean annual maximum, hs", "Highest value, hs", "Mean annual 5-day maximum, hs"],
    ),
    (
        "u10",
        lambda x: x.clip(lower=x.quantile(0.2)),
        ["1st percentile, u10", "Mean annual minimum, u10", "Lowest value, u10", "Mean annual 5-day minimum, u10"],
    ),
    ("u10", at(5000, lambda _: 30), ["Highest value, u10", "Largest change over a step, u10"]),
    ("u10", at(5000, lambda _: -20), ["Lowest value, u10"]),
    ("hs", at(5000, lambda _: -0.01), ["Impossible values, hs"]),
    ("v10", lambda x: x.rolling(4, 1).mean(), ["Fast change over a step, v10", "Length of high events (h), v10"]),
    (
        "v10",
        with_shuffled_days,
        [
            "Jump at joins, v10",
            "Autocorrelation at 24 h, v10",
            "Number of high events, v10",
            "Number of low events, v10",
            "Length of low events (h), v10",
        ],
    ),
    ("hs", with_shuffled_days, ["Low spell (d), hs", "High spell (d), hs", "Wait for a window (h)"]),
    ("hs", lambda x: x * np.where(x.index.month == 1, 0.7, 1), ["Weather windows (%), Jan"]),
    ("u10", lambda x: np.roll(x, 1000), ["Cross-correlation, u10, with hs"]),
    ("v10", lambda x: x * np.where(np.abs(x) < 3, 0.1, 1), ["1st percentile, speed of u10 and v10"]),
    ("mwd", lambda x: (x + 15) % 360, ["Share of a 30° sector (%), mwd"]),
    ("source_time", at(slice(400, 404), lambda _: 0), []),
    ("source_time", at(slice(400, 408), lambda _: 0), ["Repeated days"]),
    ("source_time", lambda x: 21600 * np.arange(len(x)), ["Copied stretch (d)"]),
]


def failed(data):
    rows = zip(*(data[f"check_{field}"].to_numpy() for field in ("statistic", "subject", "verdict")), strict=True)
    return [f"{statistic}, {subject}" for statistic, subject, verdict in rows if verdict == "differs"]


def test_the_sound_series_fails_none(run):
    assert failed(run[0].data) == []
    assert "Fit for averages, seasonal and daily cycles" in run[0].summary().split("\n")[0]


def test_every_check_is_tried_here(run):
    tried = {name.split(", ")[0] for _, _, names in SPOILT for name in names}
    assert set(run[0]["check_statistic"].to_numpy()) == tried


@pytest.mark.parametrize(("name", "spoil", "checks"), SPOILT, ids=[str(each[2][:1]) for each in SPOILT])
def test_a_spoilt_series_fails(run, name, spoil, checks):
    found = failed(judged(run, name, spoil))
    assert [check for check in checks if not any(each.startswith(check) for each in found)] == []
    assert bool(found) == bool(checks)


def test_rare_windows_are_judged_relative_to_their_share(run):
    data = judged(run, "hs", lambda x: x * np.where(x.index.month == 1, 0.88, 1))
    observed, synthetic = float(data["observed_window_cycle"][0]), float(data["synthetic_window_cycle"][1, 0])
    assert 2 * observed < synthetic < observed + 3
    assert data["check_verdict"][data["check_statistic"] == "Weather windows (%)"] != "holds"


def test_the_headline_names_what_is_spoilt_and_keeps_the_rest(run):
    data = judged(run, "load", without_means_of(lambda time: time.year))
    assert fitness(data).unfit == {"variation between years": ["load"]}
    assert "Not fit for variation between years (load)." in fitness_in_words(data)
    assert "extremes" in fitness(data).fit
    assert fitness_in_words(judged(run, "hs", at(9, lambda _: -1))).startswith("Not fit for use")


def test_a_minimum_above_the_maximum_is_impossible():
    assert "Impossible values, tmin" in failed(judged(captured(station(5), years=5), "tmin", at(9, lambda _: 30)))


def test_spoilt_clusters_fail():
    data, week = station(20), 7 * 86400
    starts = data["time"].to_numpy()[::7]
    labels = (np.random.default_rng(0).random(len(starts)) < 0.3).astype(int)
    run = captured(data, years=200, regimes=clusters(starts, week, labels))
    assert failed(run[0].data) == []
    found = failed(judged(run, "source_cluster", lambda x: x.where(x.index.day % 5 > 0, 1)))
    assert {name.split(", ")[0] for name in found} == {"Cluster share by month (%)", "Cluster duration (d)"}
