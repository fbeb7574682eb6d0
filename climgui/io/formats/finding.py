"""Which data files a folder or an archive stands for, and the format of each, judged by content and never by name.

An archive is unpacked once, into the cache.
"""

import bz2
import functools
import glob
import gzip
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.machine import format_size
from climgui.core.progress import Progress
from climgui.io import cache
from climgui.io.formats.stored import Origin, reading_errors

Format = Literal["netcdf", "grib", "zarr", "zip", "packed", "table"]

MOST_FILES = 100_000
MOST_UNPACKED_BYTES = 500e9
_BLOCK_BYTES = 4 << 20
_SEALED = 10**9  # unpacked files get this time, so that any later change to one shows
_COUNT = ".count"  # the file that says how many were unpacked
_HDF5 = b"\x89HDF\r\n\x1a\n"
_FOREIGN = {  # by how they start
    "a PDF document": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8",
    "a TIFF image": rb"II\*\0|MM\0\*",
    "an HDF4 file": rb"\x0e\x03\x13\x01",
    "a BUFR file": rb"\s*BUFR",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!",
    "a tar archive": rb"(?s).{257}ustar",
    "an old or password-protected Office file": rb"\xd0\xcf\x11\xe0",
    "a web page, as a failed download leaves": rb"(?i)\s*<(!doctype|html)",
    "a Git LFS pointer to the data": rb"version https://git-lfs",
    "XML": rb"\s*<\?xml",
    "JSON": rb'\s*(\[\s*)?\{\s*"',
}
_NOTES = ("XML", "JSON")  # which may describe the files beside them
_GRID_SUFFIXES = re.compile(r"\.(nc\d?|cdf|netcdf|h5|gri?b\d?)")
_DATA_SUFFIXES = re.compile(_GRID_SUFFIXES.pattern + r"|\.(csv|tsv|txt|dat|asc|tab|xlsx|zip|gz|bz2)")
_README = re.compile(r"readme|licen[cs]e|citation|manifest", re.I)
_ABOUT_THE_DATA = re.compile(r"metadat|^(sources|stations|elements)\.", re.I)


def expand_patterns(paths: Iterable[str | Path]) -> tuple[Path, ...]:
    """Absolute paths, with `~` and patterns such as `*.nc` expanded, which the shells of Windows leave to programs."""
    found: list[Path] = []
    for path in (Path(path).expanduser().absolute() for path in paths):
        if path.exists() or not re.search(r"[*?[]", str(path)):
            found.append(path)
            continue
        # The folders that exist are taken as they are spelt, brackets and all.
        folder = next(parent for parent in path.parents if parent.exists() or parent == parent.parent)
        pattern = str(path.relative_to(folder))
        matches = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207  which leaves out hidden files
        if not matches and re.search(r"[*?]", pattern):
            raise ClimguiError(f"No file in {folder} matches {pattern}. Check the pattern and the folder.")
        found += [folder / match for match in matches] or [path]
    return tuple(found)


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Folders give way to their data files. A file named twice counts once."""
    found: dict[Path, Path] = {}
    real_folder = functools.cache(Path.resolve)
    for path in paths:
        if not path.exists():
            raise ClimguiError(f"{path} does not exist. Check the name and the folder.")
        with reading_errors(path):
            files = files_in(path) if path.is_dir() and not is_zarr(path) else [path]
        if not files:
            raise ClimguiError(f"The folder {path.name} holds no NetCDF, GRIB, Zarr or table files. Choose another.")
        for file in files:
            real = file.resolve() if file == path or file.is_symlink() else real_folder(file.parent) / file.name
            found.setdefault(real, file)
    if len(found) > MOST_FILES:
        raise ClimguiError(f"These are {len(found):,} files, and the limit is {MOST_FILES:,}. Choose fewer.")
    return list(found.values())


def files_in(folder: Path) -> list[Path]:
    """A folder's data files, or if it has none, those of its subfolders. Beside grids, tables are only notes."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))
    files = [path for path in entries if _is_data(path)]
    if not files:
        return [file for path in entries if path.is_dir() and not path.is_symlink() for file in files_in(path)]
    grids = [path for path in files if format_of(path, may_be_note=True) != "table"]
    return grids or [path for path in files if not _ABOUT_THE_DATA.search(path.name)] or files


def _is_data(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir() and is_zarr(path)
    if path.suffix in (".part", ".tmp", ".idx", ".crdownload") or _README.match(path.name):
        return False
    return bool(_DATA_SUFFIXES.fullmatch(path.suffix.lower())) or _grid_format(_head(path)) is not None


def is_zarr(path: Path) -> bool:
    return any((path / marker).is_file() for marker in ("zarr.json", ".zgroup", ".zmetadata"))


def format_of(path: Path, may_be_note: bool = False) -> Format:
    """A file of any other format is refused. With `may_be_note`, XML and JSON pass for tables, which are text too."""
    if path.is_dir():
        return "zarr"
    with reading_errors(path):
        head = _head(path)
        if not head:
            raise ClimguiError(f"{path.name} is empty. Download or save it again.")
        if head.startswith(b"PK"):
            return _zip_format(path, head)
    if head.startswith((b"\x1f\x8b", b"BZh9")):
        return "packed"
    if grid := _grid_format(head):
        return grid
    foreign = next((kind for kind, start in _FOREIGN.items() if re.match(start, head)), None)
    if (foreign and not (may_be_note and foreign in _NOTES)) or _GRID_SUFFIXES.fullmatch(path.suffix.lower()):
        found = foreign or "neither NetCDF nor GRIB, in spite of its name"
        raise ClimguiError(f"{path.name} is {found}. Give a NetCDF, GRIB, Zarr, zip or table file.")
    return "table"


def _head(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(1024)


def _grid_format(head: bytes) -> Format | None:
    if head.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", _HDF5)) or head[512:].startswith(_HDF5):
        return "netcdf"
    # A bulletin's heading may come before the first message.
    return "grib" if re.search(rb"GRIB...[\x01\x02]", head, re.DOTALL) else None


def _zip_format(path: Path, head: bytes) -> Format:
    if head[2:4] not in (b"\x03\x04", b"\x05\x06"):
        return "table"  # text that happens to start with these letters
    with zipfile.ZipFile(path) as archive:
        return "table" if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()) else "zip"


def unpacked_files(path: Path, progress: Progress) -> dict[Path, Path]:
    """Each data file in the cache, and its path inside the archive."""
    origin = Origin.of(path)
    folder = cache.entry_for("unpacked", Origin.of(path.resolve()).cache_key, path.stem)
    content = folder / path.stem
    try:
        if folder.exists() and not _is_whole(folder):
            cache.remove(folder)
        if not folder.exists():
            _unpack(origin, folder, content.name, progress)
    except OSError as error:
        raise ClimguiError(
            f"{path.name} could not be unpacked into {folder.parent}: {error.strerror}. "
            "Free some space, or set CLIMGUI_CACHE to another folder."
        ) from None
    cache.mark_used(folder)
    files = [content] if is_zarr(content) else files_in(content)
    if not files and format_of(path) == "packed":  # which holds one file, whatever its name
        files = [content / path.stem]
    if not files:
        raise ClimguiError(f"{path.name} holds no NetCDF, GRIB, Zarr or table files. Choose another file.")
    return {file: file.relative_to(content) for file in files}


def _is_whole(folder: Path) -> bool:
    try:
        files = [path.stat() for path in folder.rglob("*") if path.is_file() and path != folder / _COUNT]
        return (folder / _COUNT).read_bytes() == b"%d" % len(files) and all(f.st_mtime == _SEALED for f in files)
    except OSError:
        return False


def _unpack(origin: Origin, folder: Path, name: str, progress: Progress) -> None:
    with _members(origin) as (members, size):
        # What another open source may still be reading is spared.
        room = min(cache.make_room(folder.parent, size, spare_seconds=DAY), MOST_UNPACKED_BYTES)
        _check_size(origin.path, size, room)
        with cache.building(folder) as temporary:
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
def _members(origin: Origin) -> Iterator[tuple[Mapping[str, Callable[[], Any]], int]]:
    """A way to open each member, by its path inside the folder, and their size as far as it is known."""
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
        members = {_safe_path(entry.filename): partial(archive.open, entry) for entry in entries}
        yield members, sum(entry.file_size for entry in entries)


def _safe_path(name: str) -> str:
    """A member's path without anything that could lead out of the folder."""
    parts = PurePosixPath(name.replace("\\", "/").replace(":", "_")).parts
    return "/".join(part for part in parts if part.strip("./")) or "data"


def _blocks(path: Path, open_member: Callable[[], Any]) -> Iterator[bytes]:
    with reading_errors(path), open_member() as member:
        while block := member.read(_BLOCK_BYTES):
            yield block


def _check_size(path: Path, size: int, room: float) -> None:
    if size > room:
        raise ClimguiError(
            f"{path.name} unpacks to at least {format_size(size)}, and the cache can take {format_size(room)}. "
            "Unpack it yourself and open what it holds."
        )
