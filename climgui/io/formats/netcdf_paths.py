"""Any path for the NetCDF library, which takes only ASCII names on Windows, and elsewhere no backslash or stray byte.

Where the file has no name that the library takes, it is read through a memory map, and written by way of a copy.
"""

import ctypes
import errno
import mmap
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4

from climgui.io.saving import scratch_path

_MAX_PATH = 260  # on Windows


def open_dataset(path: Path) -> netCDF4.Dataset:
    """Open a file for reading. The caller holds `FILE_LOCK`."""
    if name := library_name(path):
        return netCDF4.Dataset(name)
    with path.open("rb") as file:
        # The map goes when the dataset is closed.
        return netCDF4.Dataset("view", memory=mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


@contextmanager
def name_for_writing(path: Path) -> Iterator[str]:
    """A name to give the library. What it writes there is at `path` afterwards."""
    path.touch()  # only a file that exists has a short name
    if name := library_name(path):
        yield name
        return
    folders = (tempfile.gettempdir(), os.environ.get("PROGRAMDATA"), os.environ.get("PUBLIC"))
    if not (plain := next((name for folder in folders if folder and (name := library_name(Path(folder)))), None)):
        raise OSError(errno.EINVAL, "the NetCDF library needs a temporary folder with a plain name, given in TMPDIR")
    with scratch_path(Path(plain)) as private:
        private.mkdir(mode=0o700)
        yield str(private / "data.nc")
        shutil.copyfile(private / "data.nc", path)


def library_name(path: Path) -> str | None:
    """A name of this existing file or folder that the library takes; `None` if it has none."""
    name = str(path.absolute())
    if sys.platform != "win32":
        return name if name.isprintable() and "\\" not in name else None
    if not name.isascii() or len(name) >= _MAX_PATH:
        short = ctypes.create_unicode_buffer(_MAX_PATH)  # stays empty if the short name is too long as well
        ctypes.windll.kernel32.GetShortPathNameW(name, short, _MAX_PATH)
        name = short.value
    return name if name and name.isascii() else None  # a disk may have its short names switched off
