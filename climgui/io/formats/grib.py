"""GRIB 1 and 2, through cfgrib. The index stays in memory: cfgrib would pickle it beside the file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import cfgrib.dataset
import cfgrib.messages
import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.io.formats.stored import (
    FILE_LOCK,
    JOINED_FORECASTS,
    Origin,
    Slabs,
    StoredFile,
    StoredVariable,
    damaged,
    reading_errors,
    slicing,
)

_TIME = ("valid_time",)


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
        keys = cfgrib.dataset.compute_index_keys((*_TIME, "step"))
        index = cfgrib.dataset.open_fileindex(Stream(str(origin.path), errors="raise"), "", keys)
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
    # Of messages valid at the same time cfgrib keeps the last, which is to be the shortest lead.
    lead, accumulated = index.index_keys.index("step"), index["stepType"] == ["accum"]
    index.field_ids_index.sort(key=lambda entry: (accumulated and not entry[0][lead], entry[0][lead]), reverse=True)
    dataset = cfgrib.dataset.open_from_index(index, time_dims=_TIME, errors="raise")
    variables, notes = {}, []
    for name, variable in dataset.variables.items():
        data = variable.data
        if isinstance(data, cfgrib.dataset.OnDiskArray):
            chunks = (1,) * (len(data.shape) - data.geo_ndim) + data.shape[-data.geo_ndim :]
            fetch: Any = partial(_fetch, origin, data)
            if len(data.field_id_index) < len(index.field_ids_index):
                notes.append(JOINED_FORECASTS)
        else:
            data = np.asarray(data)
            chunks, fetch = data.shape, slicing(data)
        dims, attrs = variable.dimensions, variable.attributes
        variables[name] = StoredVariable(name, dims, data.shape, np.dtype(data.dtype), attrs, chunks, fetch)
    return StoredFile(origin, variables, dataset.attributes, notes)


def _fetch(origin: Origin, array: Any, slabs: Slabs) -> list[np.ndarray]:
    origin.check()
    with FILE_LOCK, reading_errors(origin.path):
        # A message is decoded whole, so the parts that slabs take of it are cut out afterwards.
        space = (slice(None),) * array.geo_ndim
        cut = len(array.shape) - array.geo_ndim
        parts, header, fields = [], None, np.empty(0)
        for slab in slabs:
            if slab[:cut] != header:
                header, fields = slab[:cut], array[slab[:cut] + space]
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
