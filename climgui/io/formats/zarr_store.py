"""Zarr stores, through xarray."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.io.formats.stored import Origin, Slabs, StoredFile, StoredVariable, blaming


def is_zarr(path: Path) -> bool:
    return any((path / marker).is_file() for marker in ("zarr.json", ".zgroup", ".zmetadata"))


def open_zarr(origin: Origin) -> list[StoredFile]:
    with blaming(origin.path):
        parts = [path.stat() for path in origin.path.rglob("*")]
        origin = replace(origin, parts=(sum(part.st_size for part in parts), max(part.st_mtime_ns for part in parts)))
        data = xr.open_dataset(origin.path, engine="zarr", decode_cf=False, consolidated=False, cache=False)
    variables = {
        str(name): StoredVariable(
            str(name),
            tuple(map(str, variable.dims)),
            variable.shape,
            variable.dtype,
            dict(variable.attrs),
            tuple(variable.encoding.get("chunks") or variable.shape),
            partial(_fetch, origin, variable),
        )
        for name, variable in data.variables.items()
    }
    return [StoredFile(origin, variables, dict(data.attrs))]


def _fetch(origin: Origin, variable: xr.Variable, slabs: Slabs) -> list[np.ndarray]:
    origin.check()  # a store that is gone would read as missing values
    with blaming(origin.path):
        return [np.array(variable[slab]) for slab in slabs]
