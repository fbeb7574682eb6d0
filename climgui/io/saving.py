"""Writing a file so that it appears whole or not at all, and leaves nothing behind."""

import errno
import os
import platform
import re
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError

# An unfinished file names its computer and its process, so that a later save can tell that it was abandoned.
_HOST = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_SCRATCH = re.compile(r"\.(?:climgui-(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{12}\.part")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)
_unfinished: set[Path] = set()


def with_suffix(path: Path, suffixes: Sequence[str]) -> Path:
    """`path` if it ends in one of `suffixes`, and else with the first added: `run 1.5C` keeps its `.5C`."""
    return path if path.suffix.lower() in suffixes else Path(f"{path}{suffixes[0]}")


def check_target(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a place that no file can be written to, or that is one of `inputs`."""
    check_name(path)
    with explaining_failure(path):
        real = real_path(path)
        for source in map(Path, inputs):
            if real.exists() and source.exists() and real.samefile(source):
                raise ClimguiError(f"{path.name} is an input, and inputs are never overwritten. Choose another name.")
            if source.is_dir() and real.is_relative_to(real_path(source)):
                raise ClimguiError(f"{path.name} would lie inside the input {source.name}. Choose another folder.")
        if real.exists() and not real.is_file():
            raise ClimguiError(f"{path} is {'a folder' if real.is_dir() else 'no ordinary file'}. Give a file name.")
        if not real.parent.is_dir():
            raise ClimguiError(f"The folder {real.parent} does not exist. Create it or choose another.")


def check_name(path: Path) -> None:
    if sys.platform == "win32" and _NOT_ON_WINDOWS.search(path.name):
        raise ClimguiError(f"Windows does not allow the name {path.name}. Choose another.")


def real_path(path: Path) -> Path:
    """Absolute, with links followed."""
    return Path(os.path.realpath(path))


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message."""
    try:
        yield
    except OSError as error:
        if isinstance(error, PermissionError) and sys.platform == "win32" and os.access(path, os.W_OK):
            raise ClimguiError(
                f"{path.name} is open in another program, such as Excel. Close it there, or choose another name."
            ) from None
        remedy = "Free some space or choose" if error.errno in (errno.ENOSPC, errno.EIO, errno.EFBIG) else "Choose"
        raise ClimguiError(
            f"{path.name} could not be saved: {error.strerror or error}. {remedy} another name or folder."
        ) from None


@contextmanager
def replacing(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """`atomic_write` for a user's file: a link is followed, permissions are kept, and the disk is waited for."""
    check_target(path, inputs)
    real = real_path(path)
    with explaining_failure(path), atomic_write(real) as temporary:
        earlier = real.stat() if real.exists() else None
        if earlier:  # a private file stays private while it is written
            temporary.touch(earlier.st_mode & 0o777 | 0o600)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        if earlier and sys.platform != "win32":
            with suppress(OSError):  # not a group of ours
                os.chown(temporary, -1, earlier.st_gid)
            with suppress(OSError):  # a disk without modes
                temporary.chmod(earlier.st_mode & 0o777)


@contextmanager
def atomic_write(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """A name to write a file or folder to, so that `path` appears whole or not at all.

    Without `overwrite`, whatever has come to lie at `path` meanwhile is kept.
    """
    with scratch_path(path.parent) as temporary:
        yield temporary
        try:
            if overwrite or not path.exists():
                _replace(temporary, path)
        except OSError:
            if overwrite or not path.exists():
                raise


def _replace(temporary: Path, path: Path) -> None:
    try:
        temporary.replace(path)
    except PermissionError:
        if sys.platform != "win32" or not path.is_file() or not os.access(path, os.W_OK):
            raise
        # Windows replaces no open file, but one that climgui holds open for a large result can be moved aside.
        aside = path.rename(_scratch_name(path.parent))
        try:
            temporary.rename(path)
        except OSError:
            aside.rename(path)
            raise
        remove(aside)


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """An unused hidden name in `folder`. What lies there is deleted afterwards, or by a later save after a kill."""
    _remove_abandoned(folder)
    path = _scratch_name(folder)
    _unfinished.add(path)
    try:
        yield path
    finally:
        remove(path)
        _unfinished.discard(path)


def _scratch_name(folder: Path) -> Path:
    return folder.absolute() / f".climgui-{_HOST}-{os.getpid()}-{secrets.token_hex(6)}.part"


def remove_unfinished() -> None:
    """Delete what this process is still writing, because it is about to end."""
    for path in list(_unfinished):
        remove(path)


def _remove_abandoned(folder: Path) -> None:
    """Another computer's process cannot be asked, so its files go after a day without a change."""
    import psutil

    with suppress(OSError):
        for found in filter(None, map(_SCRATCH.fullmatch, os.listdir(folder))):  # noqa: PTH208  the folder may be huge
            path = folder / found.string
            with suppress(OSError):  # it has just been finished
                has_ended = found["host"] == _HOST and not psutil.pid_exists(int(found["process"]))
                if has_ended or time.time() - path.stat().st_mtime > DAY:
                    remove(path)


def remove(path: Path) -> None:
    """Delete a file or a folder, as far as that can be done."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
