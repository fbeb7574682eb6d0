"""Finished pieces of work, kept in the cache so that a repeated or interrupted run need not make them again."""

import hashlib
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from climgui import __version__
from climgui.core.folders import cache_folder
from climgui.io.cache import building, make_room, mark_used

Arrays = dict[str, np.ndarray]

WORTH_SECONDS = 0.05
_BYTES_A_SECOND = 2e8


def key_of(*parts: object) -> str:
    """A name for the work that these arrays and plain values decide."""
    digest = hashlib.sha256(__version__.encode())
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.shape, part.dtype)).encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(repr(part).encode() + b"\0")
    return digest.hexdigest()[:40]


def load(key: str) -> Arrays | None:
    """None if the piece is missing or damaged."""
    try:
        with _path(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
    mark_used(_path(key))
    return arrays


def save(key: str, arrays: Arrays) -> None:
    """A full or read-only cache costs only the time to do the work again, so it is no error."""
    with suppress(OSError):
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        with building(_path(key)) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)


def remembered(key: str, make: Callable[[], Arrays]) -> Arrays:
    """The stored piece, or a new one, which is stored if making it took longer than storing it would."""
    if (arrays := load(key)) is not None:
        return arrays
    start = time.monotonic()
    arrays = make()
    size = sum(array.nbytes for array in arrays.values())
    if time.monotonic() - start > WORTH_SECONDS + size / _BYTES_A_SECOND:
        save(key, arrays)
        prune()
    return arrays


def prune() -> None:
    """Delete the pieces used longest ago, down to the cache's cap."""
    with suppress(OSError):
        make_room(cache_folder() / "checkpoints", 0)


def _path(key: str) -> Path:
    return cache_folder() / "checkpoints" / f"{key}.npz"
