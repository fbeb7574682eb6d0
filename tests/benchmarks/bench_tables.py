"""A table of a million rows, from the file to values on a time axis."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import climgui
from climgui.io.read_options import ReadOptions
from climgui.io.tables import preview_table
from tests.benchmarks.harness import Row, best_time

ROWS = 1_000_000


def write_tables(folder):
    """Each table's name and path, with what pandas must be told to read it."""
    values = np.random.default_rng(0).normal([8, 2, 10, 1010], [3, 0.5, 6, 10], (ROWS, 4)).round(2)
    times = pd.date_range("2000-01-01", periods=ROWS, freq="10min", name="time")
    frame = pd.DataFrame(values, times, ["wind (m/s)", "hs (m)", "temp (°C)", "pressure (hPa)"])
    frame.to_csv(folder / "iso.csv")
    yield "ISO dates", folder / "iso.csv", {}
    european = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
    frame.to_csv(folder / "european.csv", lineterminator="\r\n", **european)
    yield "day-first dates and decimal commas", folder / "european.csv", european


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for name, path, told in write_tables(Path(folder)):
            ours = best_time(partial(climgui.open, path))
            theirs = best_time(partial(pd.read_csv, path, parse_dates=[0], **told))
            yield Row(f"Open a CSV of 1,000,000 rows, {name}", ours, "pandas.read_csv", theirs, "at most 1.5x its time")
        yield Row("Preview that CSV", best_time(partial(preview_table, path, ReadOptions())))
        hours = pd.date_range("2030-01-01", periods=720, freq="h", name="time")
        wide = pd.DataFrame(np.random.default_rng(0).normal(5, 2, (720, 5000)).round(2), hours).add_prefix("s")
        wide.to_csv(path)
        ours, theirs = best_time(partial(climgui.open, path)), best_time(partial(pd.read_csv, path, parse_dates=[0]))
        yield Row("Open a CSV of 5,000 columns and 720 rows", ours, "pandas.read_csv", theirs)
