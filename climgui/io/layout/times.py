"""Finding and decoding a file's time axis."""

import re
from dataclasses import dataclass

import numpy as np

from climgui.cf import calendars
from climgui.cf.calendars import NO_TIME
from climgui.cf.time_axis import step_of
from climgui.cf.time_units import SINCE, decode_offsets
from climgui.core.durations import DAY, HOUR, MINUTE, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.formats.stored import STEP_RANGES, StoredFile, StoredVariable
from climgui.io.read_options import ReadOptions

_NAMES = ("valid_time", "time", "times", "time_centered", "time_counter", "t", "date", "datetime", "xtime", "year")
_USUAL_UNITS = ("hours since 1-1-1", "hours since 1800-01-01", "hours since 1900-01-01")
_LIVING_MEMORY = 60 * 365 * DAY  # either side of 1970
_GREGORIAN_START = int(calendars.to_time(1582, 10, 15, 0, GREGORIAN))


class NoTimeAxis(ClimguiError):
    """Among other files, such a file is merely left out."""


@dataclass(frozen=True)
class StoredTimes:
    dims: tuple[str, ...]  # none for a single time; two for forecasts, by start and lead
    times: np.ndarray
    calendar: str
    bounds: np.ndarray | None = None  # (time, 2), where a single axis states them


def states_times(variable: StoredVariable) -> bool:
    return bool(SINCE.fullmatch(variable.text("units")))


def find_time_axis(file: StoredFile, reading: ReadOptions) -> StoredTimes:
    """The file's main axis, in seconds since 1970 in its own calendar, with `NO_TIME` where none was written."""
    candidates = sorted((v for v in file.variables.values() if _may_be_time(v)), key=_preference)
    if not candidates:
        raise NoTimeAxis(f"{file.name} has no time axis, and every analysis needs one. Choose a file with dates.")
    for variable in candidates:
        if axis := _decode(file, variable, variable.text("units"), reading):
            return _with_months(file, variable, _with_leads(file, variable, axis))
    variable = candidates[0]
    if reading.time_units:
        if axis := _decode(file, variable, reading.time_units, reading):
            return axis
        raise ClimguiError(
            f"--time-units is {reading.time_units!r}. Write it like 'hours since 1900-01-01'.", "time_units"
        )
    found = f"has the units {variable.text('units')!r}" if variable.text("units") else "has no units"
    raise ClimguiError(
        f"{file.name}: the time axis {variable.name} {found}, so its dates are unknown. "
        f"Give its units, such as --time-units {_example_units(file, variable, reading)}.",
        "time_units",
    )


def further_time_axes(file: StoredFile, main: StoredTimes, reading: ReadOptions) -> list[StoredTimes]:
    """Some files give means and instants, or two instruments, an axis each."""
    others = (v for v in file.variables.values() if v.dims == (v.name,) and v.name not in main.dims and v.shape[0])
    axes = (_decode(file, v, v.text("units"), reading) for v in others if states_times(v))
    return [axis for axis in axes if axis and len(main.dims) == 1]


def _example_units(file: StoredFile, variable: StoredVariable, reading: ReadOptions) -> str:
    """Units that the big archives use, if they would start the record in recent times."""
    for units in _USUAL_UNITS:
        axis = None if variable.is_text else _decode(file, variable, units, reading)
        first = int(axis.times.flat[0]) if axis and axis.times.size else NO_TIME
        if axis and abs(first) < _LIVING_MEMORY:
            return f"'{units}', by which it would start on {calendars.format_time(first, axis.calendar)}"
    return "'days since 1950-01-01'"


def _may_be_time(variable: StoredVariable) -> bool:
    named = variable.name.lower() in _NAMES or variable.text("axis") == "T" or variable.text("standard_name") == "time"
    if states_times(variable):
        return len(variable.dims) <= (2 if named else 1)
    return named and len(variable.dims) <= 1 + variable.is_text


def _preference(variable: StoredVariable) -> tuple[object, ...]:
    name = variable.name.lower()
    rank = _NAMES.index(name) if name in _NAMES[:-2] else len(_NAMES)
    reference = variable.text("standard_name") == "forecast_reference_time" or "ref" in name
    other = variable.dims != (variable.name,) and variable.text("standard_name") != "time" and name not in _NAMES
    return other, reference, not variable.dims, name == "year", rank


def _decode(file: StoredFile, variable: StoredVariable, units: str, reading: ReadOptions) -> StoredTimes | None:
    stated = variable.text("calendar") or variable.text("calendar_type") or reading.calendar or "standard"
    try:
        calendar = calendars.calendar_named({"360": "360_day", "365": "noleap"}.get(stated, stated))
    except ClimguiError as error:
        if not reading.calendar:
            raise ClimguiError(str(error), "calendar").about(file.name) from None
        calendar = reading.calendar
    dims = variable.dims[:-1] if variable.dtype == "S1" else variable.dims
    times: np.ndarray | None
    bounds = None
    if variable.is_text:
        times = _from_text(variable.labels(), calendar)
    elif SINCE.fullmatch(units):
        times = _from_offsets(variable, units, calendar)
        if times is not None and len(dims) <= 1:
            bounds = _bounds(file, variable, units, calendar)
        if times is not None and bounds is not None and dims and "bounds" in variable.attrs:
            times = _inside_their_periods(file, times, bounds)
    else:
        times = None if reading.time_units else _from_digits(variable, calendar)
    if times is None or (not dims and times.size != 1):
        return None
    if calendar == "standard" and (times[times != NO_TIME] >= _GREGORIAN_START).all():
        calendar = GREGORIAN
    return StoredTimes(dims, times.reshape(variable.shape[: len(dims)]), calendar, bounds)


def _from_text(labels: list[str], calendar: str) -> np.ndarray | None:
    try:
        return np.array([calendars.parse_time(label.replace("_", " "), calendar) for label in labels], np.int64)
    except ClimguiError:
        return None


def _from_digits(variable: StoredVariable, calendar: str) -> np.ndarray | None:
    """Dates written as numbers, such as 20030802.5, where the name or the units say that they are."""
    said = f"{variable.name} {variable.text('units')}".lower()
    values = variable.raw().astype(float)
    digits = np.floor(np.nan_to_num(values)).astype(np.int64)
    if not re.search(r"%y|yyyy|date|year", said) or not values.size or digits.min() < 1000:
        return None
    width = len(str(digits.max()))
    if width == 4:  # a fraction of a year stands for its month
        return calendars.to_time(digits, 1 + (values % 1 * 12 + 0.01).astype(int), 1, 0, calendar)
    if width not in (6, 8, 10):
        return None
    full = {6: digits * 10_000 + 100, 8: digits * 100, 10: digits}[width]
    year, month, day, hour = full // 10**6, full // 10**4 % 100, full // 100 % 100, full % 100
    if month.min() < 1 or month.max() > 12 or day.max() > 31 or hour.max() > 24:
        return None
    clock = np.rint(values % 1 * DAY / MINUTE) * MINUTE if width == 8 else hour * HOUR
    return calendars.to_time(year, month, np.maximum(day, 1), clock, calendar)


def _from_offsets(variable: StoredVariable, units: str, calendar: str) -> np.ndarray | None:
    raw = variable.raw()
    values = variable.unpack(raw, float)
    missing = np.isnan(values) | (raw == NO_TIME)
    times = decode_offsets(np.where(missing, 0, values), units, calendar, raw.dtype)
    return None if times is None else np.where(missing, NO_TIME, times)


def _bounds(file: StoredFile, variable: StoredVariable, units: str, calendar: str) -> np.ndarray | None:
    bounds = file.variables.get(variable.text("bounds") or STEP_RANGES)
    if bounds is None or bounds.shape != (*variable.shape, 2) or not all(bounds.shape):
        return None
    ends = _from_offsets(bounds, bounds.text("units") if states_times(bounds) else units, calendar)
    return None if ends is None else ends.reshape(-1, 2)


def _inside_their_periods(file: StoredFile, times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Some models stamp January's mean 1 February. Its bounds tell."""
    if 0 < step_of(times) < DAY or (ends[:, 1] != times).any() or (times % DAY).any():
        return times
    starts = ends[ends[:, 0] < times, 0]
    if ends[-1, 1] - ends[-1, 0] < DAY or not np.diff(starts).all():  # running totals all have one start
        return times
    file.notes.append("Each time marked the end of the period that it stands for, and was moved to its start.")
    # A run's first step may have no length. It then repeats the next one's time and gives way to it.
    return np.where(ends[:, 0] < times, ends[:, 0], NO_TIME)


def _with_leads(file: StoredFile, start: StoredVariable, axis: StoredTimes) -> StoredTimes:
    """Forecasts that state only their start and their leads are placed at the times they are valid for."""
    for lead in file.variables.values():
        is_lead = lead.text("standard_name") == "forecast_period" or lead.name in ("step", "lead", "leadtime")
        across = lead.dims == (lead.name,) and lead.name not in axis.dims and len(axis.dims) < 2
        along = lead.dims == axis.dims and start.text("standard_name") == "forecast_reference_time"
        if is_lead and (across or along):
            try:
                seconds = parse_duration(f"1{lead.text('units')}")
            except ClimguiError:
                continue
            leads = np.rint(lead.raw() * float(seconds)).astype(np.int64)
            if along:
                return StoredTimes(axis.dims, axis.times + leads, axis.calendar)
            return StoredTimes((*axis.dims, lead.name), np.add.outer(axis.times, leads), axis.calendar)
    return axis


def _with_months(file: StoredFile, start: StoredVariable, axis: StoredTimes) -> StoredTimes:
    """Years by months, and seasonal forecasts by their months, of which the first is that of the start."""
    months = file.coordinate("month" if start.name == "year" else "forecastMonth")
    if months is None or months.is_text or len(axis.dims) > 1 or months.raw().min() < 1:
        return axis
    year, month, _, _ = calendars.to_dates(axis.times[..., None], axis.calendar)
    times = calendars.to_time(year, month + months.raw().astype(np.int64) - 1, 1, 0, axis.calendar)
    return StoredTimes((*axis.dims, months.name), times, axis.calendar)
