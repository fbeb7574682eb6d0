"""Where unsaved work is kept against a crash. Each window has a folder of its own, and holds a lock beside it."""

from __future__ import annotations

import secrets
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile

from climgui.core.machine import settings_folder
from climgui.io.saving import remove


class Autosave:
    def __init__(self, path: Path | None = None) -> None:
        """`path` is one that another window left: a folder, or from version 0.1.0 a project file."""
        self.path = path or _recovery_folder() / f"{secrets.token_hex(6)}.climgui"
        self._lock = QLockFile(str(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self) -> bool:
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        if self._lock.isLocked():
            remove(self.path)


def abandoned_autosave() -> Autosave | None:
    """The newest of a window that no longer runs, claimed. Any that was never finished is deleted."""
    for found in map(Autosave, sorted(_recovery_folder().glob("*.climgui"), key=_modified, reverse=True)):
        if found.claim():
            if found.path.is_file() or (found.path / "project.json").exists():
                return found
            found.discard()
            found.release()
    return None


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # its window has just discarded it
        return 0


def _recovery_folder() -> Path:
    return settings_folder() / "recovery"
