"""A pandas DataFrame or Series as the columns that its file would have."""

from collections.abc import Hashable, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from climgui.cf.calendars import calendar_named
from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Findings, TableColumn
from climgui.io.tables.zones import CONVERTED


def frame_columns(
    frame: pd.DataFrame | pd.Series, reading: ReadOptions, findings: Findings
) -> tuple[list[TableColumn], ReadOptions]:
    """The index's levels and then the columns, and `reading` with the zone and calendar that their dates settle."""
    stated = frame.attrs.get("units", {})
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if frame.empty:
        raise ClimguiError(f"it has {len(frame):,} rows and {frame.shape[1]:,} columns. Give a table with values.")
    if not isinstance(stated, Mapping):
        stated = dict.fromkeys(frame.columns, stated)
    named = [(title, "", level) for title, level in _index_levels(frame.index, reading)]
    named += [(_title(name), str(stated.get(name) or ""), column) for name, column in frame.items()]
    if (dates := next((values for _, _, values in named if _holds_dates(values)), None)) is not None:
        if getattr(dates.dtype, "tz", None):
            reading = reading.replace(time_zone=None)
        if calendar := getattr(dates.iloc[0], "calendar", None):
            reading = reading.replace(calendar=reading.calendar or calendar_named(calendar))
    columns = [
        TableColumn(title, units, number, _cells(values, findings))
        for number, (title, units, values) in enumerate(named, 1)
    ]
    return columns, reading


def _index_levels(index: pd.Index, reading: ReadOptions) -> list[tuple[str, pd.Series]]:
    """Dates come first, under the title that is preferred as the time. Row numbers are no column."""
    if index.nlevels == 1 and index.name is None and pd.api.types.is_integer_dtype(index):
        return []
    levels = [pd.Series(index.get_level_values(number)) for number in range(index.nlevels)]
    levels.sort(key=lambda level: not _holds_dates(level))
    titles = [_title(level.name) for level in levels]
    if _holds_dates(levels[0]):
        titles = [titles[0] if reading.time_column else "time", *(title or "site" for title in titles[1:])]
    return list(zip(titles, levels, strict=True))


def _title(name: Hashable) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(str(part) for part in parts if part is not None).strip()


def _holds_dates(values: pd.Series) -> bool:
    """Those of numpy or pandas, or cftime's, which know their calendar."""
    if values.dtype == object:
        return hasattr(values.iloc[0], "calendar")
    return values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype)


def _cells(values: pd.Series, findings: Findings) -> pa.ChunkedArray:
    """Decimals and times stay as they are. The rest becomes text, as in a file."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind == "M":
        times = _without_zone(values, findings).dt.round("s").to_numpy("datetime64[s]")
        return pa.chunked_array([pa.array(times, from_pandas=True)])
    if values.dtype.kind == "f":
        numbers = values.to_numpy("float64" if values.dtype.itemsize > 4 else "float32", na_value=float("nan"))
        return pa.chunked_array([pa.array(numbers, from_pandas=True)])
    text = pa.table({"cells": values if values.dtype.kind in "iu" else values.astype("string")})["cells"]
    return pc.fill_null(text.cast(pa.string()), "")


def _without_zone(times: pd.Series, findings: Findings) -> pd.Series:
    if times.dt.tz is None:
        return times
    clock, utc = times.dt.tz_localize(None), times.dt.tz_convert(None)
    if clock.equals(utc):
        return utc
    if len(times) > 1 and clock.equals(clock.dt.normalize()):
        findings.notes.append("Whole days keep their dates, whatever their time zone.")
        return clock
    findings.notes.append(f"{CONVERTED} from {times.dt.tz} to UTC.")
    return utc
