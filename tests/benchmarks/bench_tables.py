"""Long, wide and many tables, and a workbook, from the file to values on a time axis."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import climgui
from climgui.io.read_options import ReadOptions
from climgui.io.tables import preview_table
from tests.benchmarks.harness import Row, best_time, compared

# What pandas must be told to write and read each.
STYLES = {
    "ISO dates": {},
    "day-first dates and decimal commas": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
}


def weather(rows, step="10min"):
    values = np.random.default_rng(0).normal([8, 2, 10, 1010], [3, 0.5, 6, 10], (rows, 4)).round(2)
    times = pd.date_range("2000-01-01", periods=rows, freq=step, name="time")
    return pd.DataFrame(values, times, ["wind (m/s)", "hs (m)", "temp (°C)", "pressure (hPa)"])


def beside_read_csv(name, path, target, **told):
    theirs = partial(pd.read_csv, path, parse_dates=[0], **told)
    yield from compared(name, partial(climgui.open, path), "pandas.read_csv", theirs, target)


def long_tables(folder):
    frame, path = weather(1_000_000), folder / "long.csv"
    for style, told in STYLES.items():
        frame.to_csv(path, lineterminator="\r\n" if told else "\n", **told)
        yield from beside_read_csv(f"Open a CSV of 1,000,000 rows, {style}", path, "at most 1.5x its time", **told)
    yield Row("Preview that CSV", best_time(partial(preview_table, path, ReadOptions())))


def wide_table(folder):
    hours, path = pd.date_range("2030-01-01", periods=720, freq="h", name="time"), folder / "wide.csv"
    pd.DataFrame(np.random.default_rng(0).normal(5, 2, (720, 5000)).round(2), hours).add_prefix("s").to_csv(path)
    yield from beside_read_csv("Open a CSV of 5,000 columns and 720 rows", path, "1x")


def small_tables(folder):
    def loop(paths, told):
        pd.concat([pd.read_csv(path, parse_dates=[0], index_col=0, **told) for path in paths])

    frame = weather(2000 * 24, "h")
    for style, told in STYLES.items():
        (days := folder / style).mkdir()
        paths = [days / f"{day:04}.csv" for day in range(2000)]
        for day, path in enumerate(paths):
            frame[24 * day : 24 * day + 24].to_csv(path, **told)
        ours = partial(climgui.open, days)
        name = f"Open a folder of 2,000 small tables, {style}"
        yield from compared(name, ours, "a loop over pandas", partial(loop, paths, told), "2x", repeats=2)


def workbook(folder):
    weather(300_000).to_excel(path := folder / "book.xlsx", engine="xlsxwriter")
    theirs = partial(pd.read_excel, path, engine="openpyxl")
    name = "Open a workbook of 300,000 rows"
    yield from compared(name, partial(climgui.open, path), "pandas with openpyxl", theirs, "3x", repeats=1)


def rows():
    with tempfile.TemporaryDirectory() as name:
        for part in (long_tables, wide_table, small_tables, workbook):
            yield from part(Path(name))
