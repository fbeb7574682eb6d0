"""Keeping unsaved work against a crash. Each window has a folder of its own, and holds a lock beside it."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from climgui.core.machine import settings_folder
from climgui.core.progress import Progress
from climgui.gui.dialogs import ask
from climgui.gui.jobs import LatestRequest
from climgui.gui.project_state import Snapshot
from climgui.gui.workspace import Workspace
from climgui.io.project_names import PROJECT_INDEX, PROJECT_SUFFIX
from climgui.io.saving import remove

_RETRY_MS = 60_000


class Autosave:
    def __init__(self, path: Path | None = None) -> None:
        """`path` is one that another window left: a folder, or from version 0.1.0 a project file."""
        self.path = path or _recovery_folder() / f"{secrets.token_hex(6)}{PROJECT_SUFFIX}"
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


class UnsavedWork(NamedTuple):
    snapshot: Snapshot
    project: Path | None  # the saved file that holds some of its results


class Recovery(QObject):
    """Writes this window's autosave, and offers those that other windows left."""

    def __init__(self, window: QWidget, workspace: Workspace, unsaved: Callable[[], UnsavedWork | None]) -> None:
        super().__init__(window)
        self._window, self._workspace, self._unsaved = window, workspace, unsaved
        self.autosave = Autosave()
        self.recovered: list[Autosave] = []  # kept until this window's own autosave holds their work
        self.writing = threading.Lock()  # a save copies from the autosave, which in turn counts on the saved file
        self._offered: list[Autosave] = []
        self._keeping, self._failed = LatestRequest(workspace.jobs), False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep)

    def keep_within(self, milliseconds: int) -> None:
        if not self._timer.isActive() or self._timer.remainingTime() > milliseconds:
            self._timer.start(milliseconds)

    def keep(self) -> None:
        """Where there is no unsaved work, what was kept is deleted."""
        unsaved, recovered = self._unsaved(), list(self.recovered)

        def work(progress: Progress) -> None:
            from climgui.io.projects import autosave_project

            with self.writing:
                if unsaved:
                    autosave_project(unsaved.snapshot.project(), self.autosave.path, progress, unsaved.project)
                else:
                    self.autosave.discard()
            for each in recovered:
                each.discard()

        def done(_: None) -> None:
            self._failed = False
            self.recovered = [each for each in self.recovered if each not in recovered]

        if unsaved and not self.autosave.claim():
            self._retry(f"{self.autosave.path.parent} cannot be written.")
        else:
            self._keeping.request(work, done, self._retry, interrupt=False)

    def _retry(self, failure: str) -> None:
        """The failure is said once, and not at every try."""
        if not self._failed:
            self._workspace.refused.emit(f"Unsaved work is not being kept against a crash. {failure}")
        self._failed = True
        self.keep_within(_RETRY_MS)

    def offer(self, recover: Callable[[Autosave], object]) -> None:
        if found := abandoned_autosave():
            self._offered.append(found)
            answers = {"&Recover": lambda: recover(found), "&Discard": found.discard}
            ask(self._window, "Unsaved work", "climgui was stopped with unsaved work. Recover it?", answers)

    def shut_down(self) -> None:
        self._timer.stop()
        for own in (self.autosave, *self.recovered):
            own.discard()
        for each in (self.autosave, *self._offered):
            each.release()


def abandoned_autosave() -> Autosave | None:
    """The newest of a window that no longer runs, claimed. Any that was never finished is deleted."""
    for found in map(Autosave, sorted(_recovery_folder().glob(f"*{PROJECT_SUFFIX}"), key=_modified, reverse=True)):
        if found.claim():
            if found.path.is_file() or (found.path / PROJECT_INDEX).exists():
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
