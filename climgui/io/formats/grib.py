"""GRIB 1 and 2, through cfgrib. The index stays in memory: cfgrib would pickle it beside the file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import cfgrib.cfmessage
import cfgrib.dataset
import cfgrib.messages
import numpy as np

from climgui.cf import calendars
from climgui.cf.name_hints import is_ecmwf_accumulation
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.io.formats.stored import (
    FILE_LOCK,
    JOINED_FORECASTS,
    STEP_RANGES,
    Origin,
    Slabs,
    StoredFile,
    StoredVariable,
    damaged,
    reading_errors,
    slicing,
)

_TIME = ("valid_time",)
_START = "start_step"
_RANGED = ("accum", "avg", "max", "min", "instant")  # the other step types are statistics over many forecasts


def open_grib(origin: Origin, progress: Progress) -> list[StoredFile]:
    """One `StoredFile` for each set of messages that forms an array."""

    class Stream(cfgrib.messages.FileStream):
        def items(self) -> Iterator[Any]:
            messages = iter(super().items())
            while True:
                with FILE_LOCK:
                    item = next(messages, None)
                if item is None:
                    return
                progress.report(np.ravel(item[0])[0] / origin.state[0])
                yield item

    with reading_errors(origin.path):
        _check_end(origin)
        keys = cfgrib.dataset.compute_index_keys((*_TIME, "step", _START))
        computed = cfgrib.cfmessage.COMPUTED_KEYS | {_START: (_start_step, None)}
        index = cfgrib.dataset.open_fileindex(
            Stream(str(origin.path), errors="raise"), "", keys, computed_keys=computed
        )
        with FILE_LOCK:
            files = [_stored(origin, part) for part in _arrays(index)]
    _rename_namesakes(files)
    return files


def _check_end(origin: Origin) -> None:
    with origin.path.open("rb") as file:
        file.seek(max(origin.state[0] - 4096, 0))
        if b"7777" not in file.read().rstrip(b"\0")[-64:]:
            raise damaged(origin.path, "its last message has no end")


def _arrays(index: Any) -> Iterator[Any]:
    for key in ("paramId", *cfgrib.dataset.DATA_ATTRIBUTES_KEYS, "md5GridSection"):
        if len(index[key]) > 1:
            for value in index[key]:
                yield from _arrays(index.subindex({key: value}))
            return
    yield index


def _stored(origin: Origin, index: Any) -> StoredFile:
    if index["gridType"] == ["sh"]:
        raise ClimguiError(f"{origin.path.name} holds spherical harmonics. Transform them to a grid first.")
    intervals = _prefer_shortest(index)
    dataset = cfgrib.dataset.open_from_index(index, time_dims=_TIME, errors="raise")
    first = index.first()
    by_column = bool(first.get("jPointsAreConsecutive")) and first["gridType"].startswith(("regular", "rotated"))
    variables, notes = {}, []
    for name, variable in dataset.variables.items():
        data = variable.data
        if isinstance(data, cfgrib.dataset.OnDiskArray):
            chunks = (1,) * (len(data.shape) - data.geo_ndim) + data.shape[-data.geo_ndim :]
            fetch: Any = partial(_fetch, origin, data, by_column)
            if len(data.field_id_index) < len(index.field_ids_index):
                notes.append(JOINED_FORECASTS)
        else:
            data = _coordinate(name, np.asarray(data), first, by_column)
            chunks, fetch = data.shape, slicing(data)
        dims, attrs = variable.dimensions, variable.attributes
        variables[name] = StoredVariable(name, dims, data.shape, np.dtype(data.dtype), attrs, chunks, fetch)
    file = StoredFile(origin, variables, dataset.attributes, notes)
    if first.get("dataType") == "fcmean" and first.get("verifyingMonth"):
        _stamp_months_at_start(file)
    elif first["stepType"] in _RANGED and any(start < end for end, start in intervals.items()):
        _add_step_ranges(file, intervals)
    return file


def _start_step(message: Any) -> float:
    """The hours from a forecast's start to that of the message's interval."""
    end = cfgrib.cfmessage.from_grib_step(message)
    if not end:  # an analysis
        return 0.0
    start = cfgrib.cfmessage.from_grib_step(message, step_key="startStep:int")
    # In GRIB 1, ECMWF labels totals since the forecast's start with their end alone, or in ERA5-Land with an hour.
    if message["edition"] == 1 and (message["stepType"] == "accum" or is_ecmwf_accumulation(message["shortName"])):
        is_total = start == end and message["stepType"] in ("accum", "instant") and message.get("dataType") != "fcmean"
        if is_total or (message.get("marsClass") == "l5" and message["stepType"] == "accum"):
            return 0.0
    return float(start)


def _prefer_shortest(index: Any) -> dict[int, int]:
    """Of messages valid at the same time, have the shortest lead count, and of those the shortest interval.

    Gives the start of its interval by each valid time, in seconds.
    """
    valid, lead, start = (index.index_keys.index(key) for key in (*_TIME, "step", _START))
    is_accumulated = index["stepType"] == ["accum"] or any(key[start] != key[lead] for key, _ in index.field_ids_index)

    def hours(key: tuple[Any, ...]) -> float:
        return 0.0 if isinstance(key[start], str) else float(key[lead] - key[start])

    def preference(entry: tuple[Any, Any]) -> tuple[bool, float, float]:
        return is_accumulated and not hours(entry[0]), entry[0][lead], hours(entry[0])

    index.field_ids_index.sort(key=preference, reverse=True)  # cfgrib keeps the last
    return {int(key[valid]): int(key[valid]) - round(hours(key) * HOUR) for key, _ in index.field_ids_index}


def _add_step_ranges(file: StoredFile, intervals: dict[int, int]) -> None:
    time = file.variables[_TIME[0]]
    ends = time.raw().astype(np.int64)
    bounds = np.stack([np.vectorize(intervals.get)(ends), ends], axis=-1)
    dims, shape = (*time.dims, "bounds"), bounds.shape
    file.variables[STEP_RANGES] = StoredVariable(STEP_RANGES, dims, shape, bounds.dtype, {}, shape, slicing(bounds))


def _stamp_months_at_start(file: StoredFile) -> None:
    """A seasonal forecast's monthly mean is valid at the month's end, which is the first of the next."""
    time = file.variables[_TIME[0]]
    year, month, _, _ = calendars.to_dates(time.raw().astype(np.int64) - DAY, GREGORIAN)
    time.fetch = slicing(np.asarray(calendars.to_time(year, month, 1, 0, GREGORIAN), time.dtype))
    for variable in file.variables.values():
        if "GRIB_stepType" in variable.attrs:
            variable.attrs["cell_methods"] = "time: mean"


def _coordinate(name: str, values: np.ndarray, first: Any, by_column: bool) -> np.ndarray:
    """cfgrib takes every grid to be scanned row by row, and a regular one from the west."""
    if name in ("latitude", "longitude") and values.ndim == 2 and by_column:
        return _by_row(values)
    if name == "longitude" and first["gridType"].startswith("regular") and first.get("iScansNegatively"):
        longitudes = np.reshape(first["longitudes"], (first["Ny"], first["Nx"]))
        return (_by_row(longitudes) if by_column else longitudes)[0]
    return values


def _by_row(fields: np.ndarray) -> np.ndarray:
    """Fields of (..., row, column) that were filled with the values of one column after another."""
    return fields.reshape(*fields.shape[:-2], fields.shape[-1], fields.shape[-2]).swapaxes(-1, -2)


def _fetch(origin: Origin, array: Any, by_column: bool, slabs: Slabs) -> list[np.ndarray]:
    origin.check()
    with FILE_LOCK, reading_errors(origin.path):
        # A message is decoded whole, so the parts that slabs take of it are cut out afterwards.
        space = (slice(None),) * array.geo_ndim
        cut = len(array.shape) - array.geo_ndim
        parts, header, fields = [], None, np.empty(0)
        for slab in slabs:
            if slab[:cut] != header:
                header, fields = slab[:cut], array[slab[:cut] + space]
                fields = _by_row(fields) if by_column else fields
            parts.append(fields[(slice(None),) * cut + slab[cut:]].copy())
        return parts


def _rename_namesakes(files: list[StoredFile]) -> None:
    """A parameter on several kinds of level or grid, or as both a mean and an instant, gets a name for each."""
    for key in ("GRIB_typeOfLevel", "GRIB_stepType", "GRIB_numberOfPoints"):
        namesakes = defaultdict(list)
        for file in files:
            for variable in file.variables.values():
                if key in variable.attrs:
                    namesakes[variable.name].append(variable)
        for variables in namesakes.values():
            if len({variable.text(key) for variable in variables}) > 1:
                for variable in variables:
                    variable.name += "_" + variable.text(key)
