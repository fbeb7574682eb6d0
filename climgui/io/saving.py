"""Writing a file so that a failure leaves the earlier one whole, and an input is never replaced."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from climgui.core.errors import ClimguiError


def check_target(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a target that cannot or must not be written. Called before long work as well as on saving."""
    for source in map(Path, inputs):
        if source.exists() and path.exists() and path.samefile(source):
            raise ClimguiError(f"{path.name} is an input, and inputs are never overwritten. Choose another name.")
        if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
            raise ClimguiError(f"{path.name} would lie inside the input {source.name}. Choose another folder.")
    if path.is_dir():
        raise ClimguiError(f"{path} is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise ClimguiError(f"The folder {path.parent} does not exist. Create it or choose another.")


@contextmanager
def replacing(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """`atomic_write` for a user's file: the target is checked, the disk is waited for, and a failure is explained."""
    check_target(path, inputs)
    try:
        with atomic_write(path) as temporary:
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
    except OSError as error:
        raise ClimguiError(
            f"{path.name} could not be saved: {error.strerror or error}. Free some space or choose another folder."
        ) from None


@contextmanager
def atomic_write(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """A name to write a file or folder to, so that `path` appears whole or not at all.

    Without `overwrite`, whatever has come to lie at `path` meanwhile is kept.
    """
    temporary = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield temporary
        try:
            if overwrite or not path.exists():
                temporary.replace(path)
        except OSError:
            if overwrite or not path.exists():
                raise
    finally:
        remove(temporary)


def remove(path: Path) -> None:
    """Delete a file or a folder, as far as that can be done."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
