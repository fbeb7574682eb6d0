import re

import numpy as np
import pandas as pd
import pytest

import climgui
from climgui.core.errors import ClimguiError
from climgui.data.episodes import Episodes
from tests.analyses.regimes.seas import middle_hours, planted_sea, red_noise, write_sea

QUICK = {"clusters": 2, "runs": 2}


def open_sea(steps):
    wind = 8 + 2 * red_noise(np.random.default_rng(0), steps)
    return {"hs": 0.2 * wind, "wind": wind}


def first_hours(result):
    return (middle_hours(result) - 36).tolist()


@pytest.mark.parametrize("how", ["rows absent", "target missing", "predictor missing"])
def test_chunks_start_again_after_a_gap(tmp_path, how):
    columns, keep = open_sea(1000), np.ones(1000, bool)
    if how == "rows absent":
        keep[230:233] = False
    else:
        columns["hs" if how == "target missing" else "wind"][230:233] = np.nan
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", columns, keep=keep), **QUICK)
    assert first_hours(result) == [0, 72, 144, *range(233, 929, 72)]
    assert int(result.data.gaps) == 1
    assert any("1 gap" in note and "61 of 997 steps" in note for note in result.notes)


def test_scattered_holes_are_bridged_only_when_the_record_would_be_lost(tmp_path):
    columns = open_sea(1440)
    columns["hs"][20::50] = np.nan
    columns["hs"][720:792] = np.nan
    path = write_sea(tmp_path / "sea.nc", columns)
    result = climgui.regimes(path, **QUICK)
    assert first_hours(result) == [hour for hour in range(0, 1440, 72) if hour != 720]
    assert int(result.data.missing_steps.sum()) == 27
    assert np.isfinite(result.data.coefficient).all()
    assert any("19 chunks lack some values" in note for note in result.notes)
    with pytest.raises(ClimguiError, match="no stretch of 3d"):
        climgui.regimes(path, max_gap="0h", **QUICK)


@pytest.mark.parametrize(
    ("present", "options"), [(0.6, {"chunk": "14d", "max_gap": "1h"}), (0.9, {"max_gap": "0h"}), (1, {"chunk": "100d"})]
)
def test_the_advice_for_a_record_without_a_whole_chunk_works(tmp_path, present, options):
    columns = open_sea(1000)
    columns["hs"][np.random.default_rng(0).random(1000) > present] = np.nan
    columns["hs"][::50] *= 1 if present == 1 else np.nan
    path = write_sea(tmp_path / "sea.nc", columns)
    with pytest.raises(ClimguiError, match="no stretch") as refusal:
        climgui.regimes(path, **options)
    chunk, gap = re.search(r"--chunk (\S+) and --max-gap (\S+)\.$", str(refusal.value)).groups()
    assert climgui.regimes(path, chunk=chunk, max_gap=gap).data.sizes["chunk"] >= 4


def test_sliding_chunks_label_each_hour_once(tmp_path):
    result = climgui.regimes(write_sea(tmp_path / "sea.nc", open_sea(240)), stride="24h", **QUICK)
    assert first_hours(result) == list(range(0, 169, 24))
    episodes = Episodes.of(result.data)
    assert ((episodes.end - episodes.start) // 3600).tolist() == [48, *[24] * 6, 48]
    assert (episodes.start[1:] == episodes.end[:-1]).all()


@pytest.mark.parametrize(("step", "hours"), [("1h", 72), ("6h", 72), ("1d", 14 * 24)])
def test_the_usual_chunk_suits_the_time_step(tmp_path, step, hours):
    data = climgui.regimes(write_sea(tmp_path / "sea.nc", open_sea(800), step), **QUICK).data
    assert set((data.chunk_end - data.chunk_start).values) == {hours * 3600}


def test_a_target_reported_less_often_sets_the_step(tmp_path):
    columns = open_sea(6 * 720)
    columns["hs"][np.arange(6 * 720) % 6 != 1] = np.nan
    columns["wind"][1::6] = np.nan
    data = climgui.regimes(write_sea(tmp_path / "buoy.nc", columns, "10min"), **QUICK).data
    assert data.sizes["chunk"] == 10
    assert float(data.coefficient.min()) > 0.3


@pytest.mark.parametrize("minutes", [(10, 20), (10, 20, 40, 50), (0, 10, 20, 30, 40, 50)])
@pytest.mark.parametrize("var", [(), ("WVHT", "DPD", "MWD")])
def test_a_buoy_whose_period_and_direction_stand_on_different_rows(tmp_path, minutes, var):
    times = pd.date_range("2024-03-01", periods=6 * 720, freq="10min")
    wind, period, turn = (red_noise(np.random.default_rng(seed), len(times), 0.995) for seed in range(3))
    lines = ["#YY  MM DD hh mm WSPD  WVHT   DPD MWD", "#yr  mo dy hr mn m/s      m   sec degT"]
    for at, time in enumerate(times):
        waves, first = time.minute in minutes, time.minute in minutes[::2]
        height = f"{3 + 0.4 * wind[at] + 0.4 * period[at]:.2f}" if waves else "MM"
        peak = f"{9 + period[at]:.1f}" if first else "MM"
        direction = f"{270 + 20 * turn[at]:.0f}" if waves and not first else "MM"
        lines.append(f"{time:%Y %m %d %H %M} {8 + 2 * wind[at]:.1f} {height} {peak} {direction}")
    (tmp_path / "buoy.txt").write_text("\n".join(lines))
    result = climgui.regimes(tmp_path / "buoy.txt", var=var)
    assert {"DPD", "sin MWD"} <= set(result.predictors)
    assert result.data.sizes["chunk"] >= 9
    assert result["equation_coefficient"].sel(predictor="DPD").mean() == pytest.approx(0.4, abs=0.15)


def test_ice_is_data_and_missing_values_are_not_ice(tmp_path):
    columns, truth = planted_sea(years=2)
    whole = climgui.regimes(write_sea(tmp_path / "whole.nc", columns), runs=2)
    assert int(whole.data.constant_chunks) == sum(not chunk.any() for chunk in truth[: 243 * 72].reshape(-1, 72))
    assert whole.data.regime_name.values[0] == "ice"

    for name in ("period", "hs"):  # as wave models write them: undefined under ice
        columns[name] = np.where(truth == 0, np.nan, columns[name])
        masked = climgui.regimes(write_sea(tmp_path / f"{name}.nc", columns), runs=2)
        np.testing.assert_array_equal(masked.data.label, whole.data.label)

    thin = climgui.regimes(write_sea(tmp_path / "thin.nc", columns | {"ice": 0.7 * columns["ice"]}), runs=2)
    np.testing.assert_array_equal(thin.data.label, whole.data.label)

    columns["hs"][5040:5760] = np.nan
    outage = climgui.regimes(write_sea(tmp_path / "outage.nc", columns), runs=2).data
    assert outage.sizes["chunk"] == whole.data.sizes["chunk"] - 10
    assert outage.constant_chunks == whole.data.constant_chunks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chunk": "2h"}, "only 2 steps"),
        ({"chunk": "90min"}, "Give a multiple"),
        ({"chunk": "100d"}, "too short"),
        ({"stride": "5d"}, "stride is 5d"),
        ({"clusters": 20}, "13 chunks, too few for 20"),
        ({"target": "tide"}, "hs, wind"),
        ({"var": "hs"}, "no other variable"),
        ({"neighbours": 1}, "has 1 point"),
        ({"only": 0}, "saved regimes"),
        ({"merge": "0+9"}, "no regime 9"),
        ({"name": "Storm"}, "NUMBER=NAME"),
        ({"name": "Storm=0"}, "0=Ice"),
        ({"labels": "class"}, "class"),
    ],
)
def test_refusals_name_the_cause(tmp_path, options, message):
    with pytest.raises(ClimguiError, match=message) as refusal:
        climgui.regimes(write_sea(tmp_path / "sea.nc", open_sea(1000)), **options)
    assert set(options) & set(refusal.value.options)
