"""The files that were last opened, which are kept in the user's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from climgui.io.settings import read_setting, remember_setting

_RECENT_COUNT = 8


class RecentFiles(QObject):
    changed = Signal()

    @property
    def entries(self) -> list[dict[str, Any]]:
        """Newest first, each with its `paths` and the `reading` that opened them."""
        return read_setting("recent", [])

    def remember(self, paths: list[Path], reading: dict[str, Any]) -> None:
        entry = {"paths": [str(path.absolute()) for path in paths], "reading": reading}
        others = [other for other in self.entries if other["paths"] != entry["paths"]]
        remember_setting("recent", [entry, *others][:_RECENT_COUNT])
        self.changed.emit()

    def forget(self) -> None:
        remember_setting("recent", [])
        self.changed.emit()
