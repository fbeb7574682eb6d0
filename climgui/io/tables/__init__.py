"""Delimited text, aligned text and spreadsheets."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import xarray as xr

from climgui.core.calendars import GREGORIAN, time_attrs
from climgui.core.reading import Reading


@dataclass(frozen=True)
class TableFile:
    data: xr.Dataset  # as `Source.read` gives it, on `time` or `time, site`
    notes: tuple[str, ...]  # what was assumed or left out, in words


@dataclass(frozen=True)
class Preview:
    """For the import dialog. It is given even where reading fails, so that the user can correct it."""

    lines: tuple[str, ...]  # the file's first lines as they are
    columns: dict[str, list[str]]  # the first rows as understood
    assumed: dict[str, object]  # by field of `Reading`
    notes: tuple[str, ...]
    error: str | None


def read_table(path: Path, reading: Reading) -> TableFile:
    frame = pd.read_csv(path, index_col=0, parse_dates=True, comment="#").select_dtypes("number")
    frame = frame.groupby(level=0).mean()
    times = ("time", frame.index.as_unit("s").asi8, time_attrs(GREGORIAN))
    return TableFile(xr.Dataset({name: ("time", frame[name].to_numpy(float)) for name in frame}, {"time": times}), ())
