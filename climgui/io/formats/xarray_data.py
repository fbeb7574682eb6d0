"""xarray Datasets as stored files: those of Zarr stores, and the user's own.

What xarray has decoded is put back as a file holds it, so that `io.layout` understands a file and its Dataset alike.
"""

import datetime
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from climgui.cf.calendars import calendar_named, to_time
from climgui.cf.intervals import with_time_bounds
from climgui.core.durations import HOUR, MINUTE
from climgui.core.timestamps import GREGORIAN, time_attrs
from climgui.io.formats.groups import with_shared_coordinates
from climgui.io.formats.stored import (
    FILE_LOCK,
    Origin,
    Slabs,
    StoredFile,
    StoredVariable,
    page_chunks,
    reading_errors,
    slicing,
)

_REFERENCES = ("bounds", "climatology", "grid_mapping")  # attributes that xarray may move to the encoding
_PACKING = ("scale_factor", "add_offset", "_Unsigned")


def open_zarr(origin: Origin) -> list[StoredFile]:
    with reading_errors(origin.path):
        parts = [path.stat() for path in origin.path.rglob("*")]
        changed = max(max(part.st_mtime_ns, part.st_ctime_ns) for part in parts)
        origin = replace(origin, parts=(sum(part.st_size for part in parts), changed))
        groups = xr.open_groups(origin.path, engine="zarr", decode_cf=False, consolidated=False, cache=False)
    return with_shared_coordinates([replace(stored_dataset(origin, data), group=path) for path, data in groups.items()])


def stored_dataset(origin: Origin, data: xr.Dataset) -> StoredFile:
    """The Dataset is neither changed nor loaded: only its dates and text are read now."""
    data = with_time_bounds(data)
    with FILE_LOCK, reading_errors(origin.path):
        variables = {str(name): _stored(origin, str(name), variable) for name, variable in data.variables.items()}
    # In xarray a coordinate belongs to every variable that it fits. A file says whose it is, as for a 2 m height.
    stated = {
        str(name): f"{variable.attrs.get('coordinates', '')} {variable.encoding.get('coordinates') or ''}".split()
        for name, variable in data.variables.items()
    }
    claimed = {coordinate for names in stated.values() for coordinate in names}
    shared = [variables[str(name)] for name in data.coords if name not in data.dims and name not in claimed]
    for name, variable in variables.items():
        fitting = [other.name for other in shared if set(other.dims) <= set(variable.dims)]
        variable.attrs["coordinates"] = " ".join(stated[name] + fitting)
    return StoredFile(origin, variables, dict(data.attrs))


def _stored(origin: Origin, name: str, variable: xr.Variable) -> StoredVariable:
    encoding, dims = variable.encoding, tuple(map(str, variable.dims))
    attrs = {key: encoding[key] for key in _REFERENCES if key in encoding} | variable.attrs
    if not isinstance(variable.dtype, np.dtype) or variable.dtype.kind in "MO" or "char_dim_name" in encoding:
        values, stated = _dates_or_text(variable)
        return StoredVariable(name, dims, values.shape, values.dtype, attrs | stated, values.shape, slicing(values))
    dtype, stored_type = variable.dtype, np.dtype(encoding.get("dtype", variable.dtype))
    encode: Callable[[np.ndarray], np.ndarray] = np.array
    if dtype.kind == "m":
        units = encoding.get("units", "seconds")
        attrs["units"], dtype = units, np.dtype(float)
        encode = partial(_in_units, pd.Timedelta(1, units).to_timedelta64())
    elif dtype.kind == "f" and stored_type.kind in "iu":
        attrs |= {key: encoding[key] for key in _PACKING if key in encoding}
        if "_FillValue" in encoding or "missing_value" in encoding:
            attrs["_FillValue"] = np.nan
        dtype = stored_type
        if "scale_factor" in encoding or "add_offset" in encoding:
            encode = partial(_packed, encoding.get("scale_factor", 1), encoding.get("add_offset", 0))
    elif "_Unsigned" in encoding:  # which still holds for the limits
        attrs["_Unsigned"] = encoding["_Unsigned"]
    fetch = partial(_fetch, origin, variable, encode)
    return StoredVariable(name, dims, variable.shape, dtype, attrs, _chunks(variable), fetch)


def _fetch(
    origin: Origin, variable: xr.Variable, encode: Callable[[np.ndarray], np.ndarray], slabs: Slabs
) -> list[np.ndarray]:
    origin.check()  # a store that is gone would read as missing values
    # The user's Dataset may be backed by a NetCDF file.
    with FILE_LOCK if origin.in_memory else nullcontext(), reading_errors(origin.path):
        parts = [variable[slab].to_numpy() for slab in slabs]
    return [encode(part) for part in parts]


def _chunks(variable: xr.Variable) -> tuple[int, ...]:
    """Those of dask, or else those of the file behind the variable."""
    if variable.chunks:
        return tuple(max(sizes) for sizes in variable.chunks)
    if preferred := variable.encoding.get("preferred_chunks"):
        return tuple(min(int(np.max(preferred.get(dim, 1))), size) for dim, size in variable.sizes.items())
    return page_chunks(variable.shape)


def _in_units(unit: np.timedelta64, durations: np.ndarray) -> np.ndarray:
    return np.asarray(durations / unit)


def _packed(scale: Any, offset: Any, values: np.ndarray) -> np.ndarray:
    """The integers that xarray unpacked, as floats. Values changed since then are not rounded."""
    precision = max(np.finfo(np.result_type(part, np.float32)).eps for part in (values, np.ravel(scale)))
    scale, offset = (float(str(np.ravel(part)[0])) for part in (scale, offset))  # as `StoredVariable.number` has them
    raw = (values.astype(float) - offset) / scale
    whole = np.rint(raw)
    return np.where(np.abs(raw - whole) <= 2 * precision * (np.abs(raw) + abs(offset / scale)), whole, raw)


def _dates_or_text(variable: xr.Variable) -> tuple[np.ndarray, dict[str, str]]:
    """Dates as numbers with the attributes that explain them; any other values as they are."""
    values = variable.to_numpy()
    if values.dtype.kind == "S":
        return np.char.decode(values, errors="replace"), {}
    first = values.flat[0] if values.size else None
    if isinstance(first, datetime.date):  # with a time zone, they become UTC
        values = pd.to_datetime(values.ravel(), utc=True).tz_localize(None).to_numpy().reshape(values.shape)
    elif values.dtype.kind != "M" and not isinstance(first, cftime.datetime):
        return values, {}
    calendar = first.calendar if isinstance(first, cftime.datetime) else GREGORIAN
    if np.dtype(variable.encoding.get("dtype", int)).kind == "f" and "units" in variable.encoding:
        return _as_floats(xr.Variable(variable.dims, values), variable.encoding, calendar)
    if values.dtype.kind == "M":
        seconds = (values + np.timedelta64(500, "ms")).astype("datetime64[s]")
    else:
        seconds = seconds_of_dates(values)
    return np.asarray(seconds).astype(np.int64), time_attrs(calendar)


def seconds_of_dates(dates: np.ndarray) -> np.ndarray:
    """From an array of cftime's dates. This is several times as fast as its `date2num`."""
    parts = np.array([(d.year, d.month, d.day, d.hour, d.minute, d.second, d.microsecond) for d in dates.flat]).T
    seconds = HOUR * parts[3] + MINUTE * parts[4] + parts[5] + (parts[6] >= 500_000)
    return to_time(parts[0], parts[1], parts[2], seconds, calendar_named(dates.flat[0].calendar)).reshape(dates.shape)


def _as_floats(dates: xr.Variable, encoding: dict[Any, Any], calendar: str) -> tuple[np.ndarray, dict[str, str]]:
    """Dates that were stored as floats miss the clock by a little, and only the stored type tells by how much."""
    dates.encoding = {"units": encoding["units"], "calendar": calendar, "dtype": np.dtype(float)}
    encoded = xr.coders.CFDatetimeCoder().encode(dates)
    offsets = encoded.to_numpy()
    narrow = offsets.astype(encoding["dtype"])
    return narrow if np.allclose(narrow, offsets, rtol=1e-12, atol=1e-9, equal_nan=True) else offsets, encoded.attrs
