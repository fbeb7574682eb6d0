"""Zipped and gzipped downloads, unpacked once into the cache."""

import bz2
import gzip
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.memory import format_size
from climgui.core.progress import Progress
from climgui.io import cache_space
from climgui.io.formats.finding import MOST_FILES, files_in, format_of
from climgui.io.formats.stored import Origin, blaming
from climgui.io.formats.zarr_store import is_zarr

MOST_UNPACKED_BYTES = 500e9
_BLOCK_BYTES = 4 << 20
_SEALED = 10**9  # unpacked files get this time, so that any later change to one shows
_COUNT = ".count"

Members = dict[str, Callable[[], Any]]


def unpacked_files(path: Path, progress: Progress) -> dict[Path, Path]:
    """Each data file in the cache, and its path inside the archive."""
    origin = Origin.of(path)
    folder = cache_space.entry_for("unpacked", str(path.resolve()), path.stem, origin.state)
    content = folder / path.stem
    try:
        if folder.exists() and not _is_whole(folder):
            cache_space.remove(folder)
        if not folder.exists():
            _unpack(origin, folder, content.name, progress)
    except OSError as error:
        raise ClimguiError(
            f"{path.name} could not be unpacked into {folder.parent}: {error.strerror}. "
            "Free some space, or set CLIMGUI_CACHE to another folder."
        ) from None
    cache_space.mark_used(folder)
    if not (files := [content] if is_zarr(content) else files_in(content)):
        raise ClimguiError(f"{path.name} holds no NetCDF, GRIB, Zarr or table files. Choose another file.")
    return {file: file.relative_to(content) for file in files}


def _is_whole(folder: Path) -> bool:
    try:
        files = [path.stat() for path in folder.rglob("*") if path.is_file() and path != folder / _COUNT]
        return (folder / _COUNT).read_bytes() == b"%d" % len(files) and all(f.st_mtime == _SEALED for f in files)
    except OSError:
        return False


def _unpack(origin: Origin, folder: Path, name: str, progress: Progress) -> None:
    with _listed(origin) as (members, size):
        # What another open source may still be reading is spared.
        room = min(cache_space.make_room(folder.parent, size, spare_seconds=DAY), MOST_UNPACKED_BYTES)
        _check_size(origin.path, size, room)
        with cache_space.building(folder) as temporary:
            (temporary / name).mkdir(parents=True)
            written = 0
            for member, open_member in members.items():
                target = temporary / name / member
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    for block in _blocks(origin.path, open_member):
                        written += file.write(block)
                        _check_size(origin.path, written, room)
                        progress.report(min(written / max(size, 1), 1), f"Unpacking {origin.path.name}")
                os.utime(target, (_SEALED, _SEALED))
            (temporary / _COUNT).write_bytes(b"%d" % len(members))


@contextmanager
def _listed(origin: Origin) -> Iterator[tuple[Members, int]]:
    """The members by their path inside the folder, and their size as far as it is known."""
    path = origin.path
    if format_of(path) == "packed":
        with path.open("rb") as file:
            open_packed: Any = bz2.open if file.read(2) == b"BZ" else gzip.open
        yield {path.stem: partial(open_packed, path)}, origin.state[0]
        return
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if any(entry.flag_bits & 1 for entry in entries):
            raise ClimguiError(f"{path.name} needs a password. Unpack it yourself and open what it holds.")
        if len(entries) > 10 * MOST_FILES:
            raise ClimguiError(f"{path.name} holds {len(entries):,} files, too many to unpack. Unpack it yourself.")
        members: Members = {_inside(entry.filename): partial(archive.open, entry) for entry in entries}
        yield members, sum(entry.file_size for entry in entries)


def _inside(name: str) -> str:
    """A member's path without anything that could lead out of the folder."""
    parts = PurePosixPath(name.replace("\\", "/").replace(":", "_")).parts
    return "/".join(part for part in parts if part.strip("./")) or "data"


def _blocks(path: Path, open_member: Callable[[], Any]) -> Iterator[bytes]:
    with blaming(path), open_member() as member:
        while block := member.read(_BLOCK_BYTES):
            yield block


def _check_size(path: Path, size: int, room: float) -> None:
    if size > room:
        raise ClimguiError(
            f"{path.name} unpacks to at least {format_size(size)}, and the cache can take {format_size(room)}. "
            "Unpack it yourself and open what it holds."
        )
