"""Knowing files and objects by their content. A small one is hashed whole, and a large one at even intervals."""

import hashlib
from pathlib import Path
from typing import Any

import cftime
import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.provenance import InputFile
from climgui.io.formats.stored import FILE_LOCK

_WHOLE_BYTES = 32 << 20
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16


def file_fingerprint(path: Path) -> InputFile:
    """A Zarr store is known by its listing."""
    digest = hashlib.sha256()
    try:
        if path.is_dir():
            sizes = {
                part.relative_to(path).as_posix(): part.stat().st_size for part in path.rglob("*") if part.is_file()
            }
            digest.update(repr(sorted(sizes.items())).encode())
            return InputFile(str(path), sum(sizes.values()), digest.hexdigest()[:32])
        size = path.stat().st_size
        with path.open("rb") as file:
            if size <= _WHOLE_BYTES:
                digest = hashlib.file_digest(file, "sha256")
            else:
                for sample in range(_SAMPLES):
                    file.seek(sample * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
                    digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be read: {error.strerror}. Restore it and open it again.") from None
    return InputFile(str(path), size, digest.hexdigest()[:32])


def object_fingerprint(held: Any) -> str:
    """Of an xarray or pandas object: its names, attributes and values."""
    import pandas as pd
    import xarray as xr

    from climgui.io.formats.xarray_data import seconds_of_dates

    digest = hashlib.sha256(repr(held.attrs).encode())
    if isinstance(held, pd.DataFrame | pd.Series):
        digest.update(repr(list(pd.DataFrame(held).columns)).encode())
        digest.update(pd.util.hash_pandas_object(held).to_numpy().tobytes())
        return digest.hexdigest()[:32]
    data = held if isinstance(held, xr.Dataset) else held.to_dataset(name=held.name or "")
    for name, variable in data.variables.items():
        digest.update(repr((name, dict(variable.sizes), variable.attrs)).encode())
        if variable.nbytes > _WHOLE_BYTES:
            longest = max(variable.sizes, key=variable.sizes.__getitem__)
            variable = variable[{longest: slice(None, None, max(variable.sizes[longest] // _SAMPLES, 1))}]
        with FILE_LOCK:  # the values may still lie in a file
            values = variable.to_numpy()
        if values.size and isinstance(values.flat[0], cftime.datetime):  # as text they take ten times as long
            digest.update(values.flat[0].calendar.encode())
            values = seconds_of_dates(values)
        digest.update(np.ascontiguousarray(values.astype(str) if values.dtype.kind in "OT" else values).tobytes())
    return digest.hexdigest()[:32]
