"""The user's cache folder, which other copies of climgui may be using too.

Each part of it holds entries, files or folders, that are named by what they were made from. Checkpoints are entries
of finished arrays, so that a repeated or interrupted run need not compute them again.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np

from climgui import __version__
from climgui.core.durations import HOUR
from climgui.core.machine import cache_folder, stated_bytes
from climgui.io.saving import atomic_write, remove

Arrays = dict[str, np.ndarray]

# Only these are ever deleted, so a cache setting that names a folder with other files in it does no harm.
PARTS = ("kernels", "examples", "series", "unpacked", "checkpoints")
WORTH_SECONDS = 0.05  # quicker work gets no checkpoint
_BYTES_A_SECOND = 2e8  # at which a checkpoint is written
_DEFAULT_GB = 20


def cache_size() -> int:
    """In bytes."""
    return sum(path.stat().st_size for part in PARTS for path in (cache_folder() / part).rglob("*") if path.is_file())


def clear_cache() -> None:
    for part in PARTS:
        shutil.rmtree(cache_folder() / part, ignore_errors=True)


def cache_cap() -> float:
    """Bytes that each of `series`, `unpacked` and `checkpoints` may keep."""
    stated = stated_bytes("CLIMGUI_CACHE_GB")
    return _DEFAULT_GB * 1e9 if stated is None else stated


def key_of(*identity: object) -> str:
    """A hash of these arrays and plain values, and of climgui's version."""
    digest = hashlib.sha256(__version__.encode())
    for item in identity:
        if isinstance(item, np.ndarray):
            digest.update(repr((item.shape, item.dtype)).encode())
            digest.update(np.ascontiguousarray(item).data)
        else:
            digest.update(repr(item).encode() + b"\0")
    return digest.hexdigest()[:32]


def entry_for(part: str, *identity: object) -> Path:
    return cache_folder() / part / key_of(*identity)


def building(entry: Path) -> AbstractContextManager[Path]:
    """A name to write a missing entry to. If another copy of climgui finishes it first, that one's entry stays."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    return atomic_write(entry, overwrite=False)


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def make_room(folder: Path, size: float, spare_seconds: float = 0) -> float:
    """Delete the entries unused for longest until `size` more bytes fit the cap. Gives the disk's free bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for entry in folder.iterdir():
        with suppress(OSError):  # another copy has just removed it
            parts = [path.stat() for path in (entry, *entry.rglob("*"))]
            entries.append((max(part.st_mtime for part in parts), sum(part.st_size for part in parts), entry))
    total = size + sum(held for _, held, _ in entries)
    for used, held, entry in sorted(entries):
        idle = time.time() - used
        # An unfinished entry belongs to a running copy, or was left by one that was killed.
        if idle > HOUR if entry.suffix == ".part" else total > cache_cap() and idle >= spare_seconds:
            remove(entry)
            total -= held
    return shutil.disk_usage(folder).free


def memoised(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """The checkpoint's arrays, or new ones, which are stored if computing them took longer than storing would."""
    if (arrays := load_checkpoint(key)) is not None:
        return arrays
    start = time.monotonic()
    arrays = compute()
    size = sum(array.nbytes for array in arrays.values())
    if time.monotonic() - start > WORTH_SECONDS + size / _BYTES_A_SECOND:
        save_checkpoint(key, arrays)
        prune_checkpoints()
    return arrays


def load_checkpoint(key: str) -> Arrays | None:
    """`None` if it is missing or damaged."""
    try:
        with _checkpoint(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
    except Exception:  # damaged bytes can raise anything
        return None
    mark_used(_checkpoint(key))
    return arrays


def save_checkpoint(key: str, arrays: Arrays) -> None:
    """A full or read-only cache costs only the time to do the work again, so it is no error."""
    with suppress(OSError):
        remove(_checkpoint(key))  # a damaged one
        with building(_checkpoint(key)) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)


def prune_checkpoints() -> None:
    with suppress(OSError):
        make_room(cache_folder() / "checkpoints", 0)


def _checkpoint(key: str) -> Path:
    return cache_folder() / "checkpoints" / f"{key}.npz"
