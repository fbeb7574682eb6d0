"""The user's cache folder as a whole."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from climgui.core.durations import HOUR
from climgui.core.folders import cache_folder

# Only these are ever deleted, so a cache setting that names a folder with other files in it does no harm.
PARTS = ("kernels", "examples", "series", "unpacked", "checkpoints")


def cache_size() -> int:
    return sum(path.stat().st_size for part in PARTS for path in (cache_folder() / part).rglob("*") if path.is_file())


def clear_cache() -> None:
    for part in PARTS:
        shutil.rmtree(cache_folder() / part, ignore_errors=True)


_DEFAULT_GB = 20


def cache_cap() -> float:
    """Bytes that each of `series` and `unpacked` may keep."""
    return float(os.environ.get("CLIMGUI_CACHE_GB") or _DEFAULT_GB) * 1e9


def entry_for(part: str, *identity: object) -> Path:
    return cache_folder() / part / hashlib.sha256(repr(identity).encode()).hexdigest()[:32]


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def make_room(folder: Path, size: float, spare_seconds: float = 0) -> float:
    """Delete the entries unused for longest until `size` more fits the cap. Gives the disk's free bytes."""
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


@contextmanager
def building(entry: Path) -> Iterator[Path]:
    """A name to write a file or folder to. The entry appears whole or not at all."""
    temporary = entry.with_name(f"{secrets.token_hex(8)}.part")
    try:
        yield temporary
        try:
            temporary.replace(entry)
        except OSError:
            if not entry.exists():  # else another copy finished first
                raise
    finally:
        remove(temporary)


def remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry, ignore_errors=True)
    else:
        with suppress(OSError):
            entry.unlink()
