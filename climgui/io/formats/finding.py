"""Which files a path stands for, and the format of each, judged by content and never by name."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from climgui.core.errors import ClimguiError
from climgui.io.formats.stored import blaming
from climgui.io.formats.zarr_store import is_zarr

Format = Literal["netcdf", "grib", "zarr", "zip", "packed", "table"]

MOST_FILES = 100_000
_HDF5 = b"\x89HDF\r\n\x1a\n"
_FOREIGN = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"II*\0": "a TIFF image",
    b"MM\0*": "a TIFF image",
    b"\x0e\x03\x13\x01": "an HDF4 file",
    b"BUFR": "a BUFR file",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"<!doctype html": "a web page, as a failed download leaves",
    b"<html": "a web page, as a failed download leaves",
}
_GRID_SUFFIXES = re.compile(r"\.(nc\d?|cdf|netcdf|h5|gri?b\d?)")
_DATA_SUFFIXES = re.compile(_GRID_SUFFIXES.pattern + r"|\.(csv|tsv|txt|dat|asc|tab|xlsx|zip|gz|bz2)")
_README = re.compile(r"readme|licen[cs]e|citation|manifest", re.I)
_ABOUT_THE_DATA = re.compile(r"metadat|^(sources|stations|elements)\.", re.I)


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Folders give way to their data files. A file named twice counts once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise ClimguiError(f"{path} does not exist. Check the name and the folder.")
        with blaming(path):
            files = files_in(path) if path.is_dir() and not is_zarr(path) else [path]
        if not files:
            raise ClimguiError(f"The folder {path.name} holds no NetCDF, GRIB, Zarr or table files. Choose another.")
        for file in files:
            found.setdefault(file.resolve(), file)
    if len(found) > MOST_FILES:
        raise ClimguiError(f"These are {len(found):,} files, and the limit is {MOST_FILES:,}. Choose fewer.")
    return list(found.values())


def files_in(folder: Path) -> list[Path]:
    """A folder's data files, or if it has none, those of its subfolders. Beside grids, tables are only notes."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))
    files = [path for path in entries if _is_data(path)]
    if not files:
        return [file for path in entries if path.is_dir() and not path.is_symlink() for file in files_in(path)]
    grids = [path for path in files if format_of(path) != "table"]
    return grids or [path for path in files if not _ABOUT_THE_DATA.search(path.name)] or files


def _is_data(path: Path) -> bool:
    if path.is_dir():
        return is_zarr(path)
    if not path.is_file() or path.suffix in (".part", ".tmp", ".idx", ".crdownload") or _README.match(path.name):
        return False
    return bool(_DATA_SUFFIXES.fullmatch(path.suffix.lower())) or _grid_format(_head(path)) is not None


def format_of(path: Path) -> Format:
    if path.is_dir():
        return "zarr"
    with blaming(path):
        head = _head(path)
        if not head:
            raise ClimguiError(f"{path.name} is empty. Download or save it again.")
        if head.startswith(b"PK"):
            return _zip_format(path, head)
    if head.startswith((b"\x1f\x8b", b"BZh9")):
        return "packed"
    if grid := _grid_format(head):
        return grid
    foreign = next((kind for start, kind in _FOREIGN.items() if head.lstrip().lower().startswith(start.lower())), None)
    foreign = "a tar archive" if head[257:262] == b"ustar" else foreign
    if foreign or _GRID_SUFFIXES.fullmatch(path.suffix.lower()):
        found = foreign or "neither NetCDF nor GRIB, in spite of its name"
        raise ClimguiError(f"{path.name} is {found}. Give a NetCDF, GRIB, Zarr, zip or table file.")
    return "table"


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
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
