"""Where unsaved work is kept against a crash. Each running copy has its own file, and holds a lock beside it."""

import secrets
from pathlib import Path

from PySide6.QtCore import QLockFile

from climgui.core.folders import settings_folder


class RecoveryFile:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or _folder() / f"{secrets.token_hex(6)}.climgui"
        self._lock = QLockFile(str(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self) -> bool:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        """The lock is kept, so that a write that was still under way can be discarded later."""
        if self._lock.isLocked():
            self.path.unlink(missing_ok=True)


def abandoned() -> RecoveryFile | None:
    """The newest file of a copy that no longer runs, claimed."""
    paths = sorted(_folder().glob("*.climgui"), key=lambda path: path.stat().st_mtime, reverse=True)
    return next((found for found in map(RecoveryFile, paths) if found.claim()), None)


def _folder() -> Path:
    return settings_folder() / "recovery"
