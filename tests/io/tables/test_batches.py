"""A file must read the same in a batch as alone."""

import numpy as np
import pandas as pd
import pytest

import climgui
from climgui.io import opening
from climgui.io.read_options import ReadOptions
from climgui.io.tables import read_table
from climgui.io.tables.batches import read_batch

ROWS = ["00:00,1.5,3,200", "01:00,2.5,4,310", "02:00,3.5,5,20"]
TAKEN = {
    "gaps": ["00:00,,3,200", "01:00,2.5,NaN,310", "02:00,3.5,5,NA"],
    "one row": ROWS[:1],
    "three decimals": ["00:00,1.234,3,200", "01:00,2.345,4,310"],
    "no direction": ["00:00,1.5,3,8", "01:00,2.5,4,9"],
}
LEFT = {
    "low code": [*ROWS, "03:00,-999,5,20"],
    "high code": [*ROWS, "03:00,1.5,9999,20"],
    "variable wind": [*ROWS, "03:00,1.5,5,990"],
    "fill": [*ROWS, "03:00,1e20,5,20"],
    "overflow": [*ROWS, "03:00,1e999,5,20"],
    "empty column": ["00:00,,3,200", "01:00,,4,310"],
    "unsorted": ROWS[::-1],
    "repeated": [*ROWS, ROWS[-1]],
    "words": [*ROWS, "03:00,broken,5,20"],
    "short line": [ROWS[0], "01:00,2.5", ROWS[2]],
    "blank line": [ROWS[0], "01:00,2.5,4,310\n", ROWS[2]],
    "hour 24": [*ROWS, "24:00,1.5,5,20"],
    "zone": ["00:00+01:00,1.5,3,200", "01:00+01:00,2.5,4,310"],
}


def write_days(folder, last=ROWS, header="time,temp (degC),wind (m/s),dp", ending="\n"):
    paths = [folder / f"{day:02}.csv" for day in range(1, 11)]
    for path, rows in zip(paths, [*[ROWS] * 9, last], strict=True):
        path.write_bytes(ending.join([header, *(f"2020-01-{path.stem} {row}" for row in rows), ""]).encode())
    return paths


def batch_like_single_reads(paths, **given):
    batch = read_batch(paths, ReadOptions(**given))
    for path, table in batch.items():
        alone = read_table(path, ReadOptions(**given))
        assert table.data.to_dataset().identical(alone.data.to_dataset())
        assert (table.notes, table.unchanging) == (alone.notes, alone.unchanging)
    return list(batch)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("case", TAKEN)
def test_plain_files_read_as_they_do_alone(tmp_path, case, ending):
    paths = write_days(tmp_path, TAKEN[case], ending=ending)
    assert batch_like_single_reads(paths) == paths


@pytest.mark.parametrize("case", LEFT)
def test_a_file_that_needs_a_rule_is_read_alone(tmp_path, case):
    paths = write_days(tmp_path, LEFT[case])
    assert paths[-1] not in batch_like_single_reads(paths)


@pytest.mark.parametrize("titles", ["a,lat,lon", "a,b,elevation", "a,b,number", "a,rr,q_rr", "a,b,station", "a,b,hour"])
def test_columns_whose_meaning_depends_on_their_values(tmp_path, titles):
    batch_like_single_reads(write_days(tmp_path, ["00:00,1.5,3,7", "01:00,2.5,3,7"], f"time,{titles}"))


@pytest.mark.parametrize(
    ("separator", "decimal", "dates", "given", "is_taken"),
    [
        (";", ",", "%d.%m.%Y %H:%M", {}, True),
        (";", ".", "%Y-%m-%dT%H:%M:%S", {}, True),
        ("\t", ".", "%m/%d/%Y %H:%M", {"date_order": "mdy"}, True),
        (",", ".", "%d-%m-%Y %H:%M", {"date_order": "dmy"}, True),
        (",", ".", "%d/%m/%Y %H:%M", {}, False),
        (",", ".", "%m.%d.%Y %H:%M", {}, False),
        ("\t", ",", "%Y-%m-%d %H:%M", {}, False),
    ],
)
def test_other_styles_of_writing(tmp_path, separator, decimal, dates, given, is_taken):
    values = np.random.default_rng(0).normal(5, 3, (60, 2)).round(3)
    frame = pd.DataFrame(values, pd.date_range("2020-01-13", periods=60, freq="4h", name="time"), ["x", "hs (m)"])
    paths = [tmp_path / f"{day}.csv" for day in range(10)]
    for day, path in enumerate(paths):
        frame[6 * day : 6 * day + 6].to_csv(path, sep=separator, decimal=decimal, date_format=dates)
    assert batch_like_single_reads(paths, **given) == (paths if is_taken else [])


def test_a_folder_opens_as_without_batches(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal([8, 1005], 5, (24 * 30, 2)).round()
    values[100, 0] = -999
    frame = pd.DataFrame(values, pd.date_range("2020", periods=len(values), freq="h", name="time"), ["x", "p (hPa)"])
    for day in range(30):
        frame[24 * day : 24 * day + 25].to_csv(tmp_path / f"{day:02}.csv")
    assert len(read_batch(sorted(tmp_path.iterdir()), ReadOptions())) > 20
    together = climgui.open(tmp_path)
    monkeypatch.setattr(opening, "_BATCH_FILES", 1)
    apart = climgui.open(tmp_path)
    assert together.read().identical(apart.read())
    assert together.notes == apart.notes
