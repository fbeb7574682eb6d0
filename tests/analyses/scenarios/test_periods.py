"""Representative days and weeks."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import climgui
from climgui.core.errors import ClimguiError
from tests.analyses.scenarios.files import noise, notes


def load(days=366, start="2004-01-01"):
    hours = np.arange(24 * days)
    cycles = 10 * np.cos(2 * np.pi * hours / 8760) + 5 * np.sin(2 * np.pi * hours / 24)
    values = 100 + cycles + lfilter([1], [1, -0.97], noise(len(hours)))
    return pd.DataFrame({"load": values}, pd.date_range(start, periods=len(hours), freq="h"))


def test_days_keep_the_peak_and_their_sequence_follows_the_record(tmp_path):
    record = load()
    result = climgui.scenarios(record, scenario_length="1d", clusters=12)
    days = record["load"].to_numpy().reshape(366, 24)
    peak = result.typical_labels.tolist().index(str(record["load"].idxmax().date()))
    assert result["pinned"][peak] == "peak of load"

    climgui.save(result, tmp_path / "sequence.csv", "sequence")
    sequence = pd.read_csv(tmp_path / "sequence.csv")
    assert sequence["start"].tolist() == record.index[::24].strftime("%Y-%m-%d").tolist()
    np.testing.assert_allclose(sequence["scenario"].value_counts()[result.typical_labels] / 366, result.weights)
    rebuilt = np.array([record.loc[day, "load"] for day in sequence["scenario"]])
    assert np.sqrt(np.mean((np.sort(rebuilt, axis=None) - np.sort(days, axis=None)) ** 2)) < 0.04 * days.std()
    assert np.corrcoef(rebuilt.ravel(), days.ravel())[0, 1] > 0.9

    np.testing.assert_array_equal(result.series()["load"][0], rebuilt.ravel())
    assert climgui.statistics(result)["overall_mean"].item() == pytest.approx(rebuilt.mean())
    assert {"sequence", "held-out", "error-by-number"} <= set(climgui.views(result))
    assert climgui.load(climgui.save(result, tmp_path / "days.nc")).summary() == result.summary()
    assert result.methods().startswith("Of 366 days, 12 were chosen")


def test_weeks_begin_with_each_season_and_pipelines_can_choose_them():
    result = climgui.scenarios(load(731), scenario_length="7d", season="JJA", clusters=3, choose_by="l2", pipeline="l2")
    assert result.labels[[0, 1, 12, 13]].tolist() == ["2004-06-01", "2004-06-08", "2004-08-24", "2005-06-01"]
    assert "2004-08-31; 2005-08-31" in notes(result)
    np.testing.assert_array_equal(result["load"][13], load(731).loc["2005-06-01":"2005-06-07", "load"])


def test_days_begin_at_midnight_and_a_skipped_hour_breaks_no_sequence():
    record = load(20, "2004-03-01 05:00").drop(pd.Timestamp("2004-03-10 02:00"))
    result = climgui.scenarios(record, scenario_length="1d", clusters=4)
    assert result.labels.tolist() == [f"2004-03-{day:02}" for day in range(2, 21)]
    assert "too few to split" in result.summary()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scenario_length": "90min"}, "time step is 1h.*such as 2h"),
        ({"scenario_length": "0d"}, "is 0"),
        ({"scenario_length": "15d"}, "1 whole scenario.*under 15d"),
        ({"scenario_length": "9999999d"}, "under 9999999d"),
        ({"scenario_length": "1d", "mode": "cells"}, "only the mode typical"),
        ({}, "--scenario-length 1d"),
    ],
)
def test_a_length_that_cannot_serve_is_refused(options, words):
    with pytest.raises(ClimguiError, match=words) as refusal:
        climgui.scenarios(load(20), **options)
    assert "scenario_length" in refusal.value.options
