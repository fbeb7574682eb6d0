"""How a dataset holds its times.

Inside climgui a time is an int64 count of seconds since 1970-01-01 in the data's own calendar. That holds
any year, costs no object per step, and is already valid CF, so it is saved as it is.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError

if TYPE_CHECKING:
    import xarray as xr

GREGORIAN = "proleptic_gregorian"
TIME_UNITS = "seconds since 1970-01-01"


def time_attrs(calendar: str) -> dict[str, str]:
    """The attributes that mark a variable as holding times."""
    return {"units": TIME_UNITS, "calendar": calendar}


def period_ends(period: str, option: str) -> tuple[str, str]:
    """The texts of START/END. An open end is empty, and a single date is both."""
    parts = [part.strip() for part in period.split("/")]
    if len(parts) > 2:
        raise ClimguiError(f"The period {period!r} has too many slashes. Write it as 1991-01-01/2020-12-31.", option)
    return parts[0], parts[-1]


def period_in_words(period: str) -> str:
    """Such as "in 2003", "from 1991 to 2020" or "from 2015 on"."""
    start, end = period_ends(period, "period")
    if start == end:
        return f"in {start}"
    if start:
        return f"from {start} to {end}" if end else f"from {start} on"
    return f"up to {end}"


def holds_times(variable: xr.DataArray | xr.Variable) -> bool:
    return variable.attrs.get("units") == TIME_UNITS


def calendar_of(data: xr.Dataset | xr.DataArray, name: str = "time") -> str:
    return str(data[name].attrs["calendar"])


def decode_times(data: xr.Dataset) -> xr.Dataset:
    """Times as numpy dates where the calendar allows, and as cftime dates elsewhere."""
    import cftime

    decoded = data.copy()
    for name, variable in data.variables.items():
        if holds_times(variable):
            calendar, seconds = variable.attrs["calendar"], variable.to_numpy()
            values: Any = (
                seconds.astype("datetime64[s]")
                if calendar == GREGORIAN
                else cftime.num2date(seconds, TIME_UNITS, calendar)
            )
            attrs = {key: value for key, value in variable.attrs.items() if key not in ("units", "calendar")}
            decoded[name] = (variable.dims, values, attrs)
    return decoded


def encode_times(data: xr.Dataset) -> xr.Dataset:
    """The inverse of `decode_times`, for numpy and cftime dates."""
    import cftime

    encoded = data.copy()
    for name, variable in data.variables.items():
        if variable.dtype.kind == "M":
            seconds, calendar = variable.to_numpy().astype("datetime64[s]"), GREGORIAN
        elif variable.dtype.kind == "O" and variable.size and isinstance(variable.values.flat[0], cftime.datetime):
            calendar = variable.values.flat[0].calendar
            seconds = cftime.date2num(variable.to_numpy(), TIME_UNITS, calendar)
        else:
            continue
        encoded[name] = (variable.dims, seconds.astype("int64"), variable.attrs | time_attrs(calendar))
    return encoded
