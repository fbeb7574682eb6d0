"""What the window remembers between runs: theme, layout, recent files and the last folder."""

import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

from climgui.core.folders import settings_folder

_RECENT_COUNT = 8


class Preferences(QObject):
    recent_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._store = QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat, self)

    def get(self, name: str, default: Any) -> Any:
        """The default also stands in for a damaged value."""
        try:
            value = json.loads(str(self._store.value(name)))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def set(self, name: str, value: Any) -> None:
        self._store.setValue(name, json.dumps(value))
        self._store.sync()

    @property
    def recent(self) -> list[dict[str, Any]]:
        """Newest first, each with its `paths` and the `reading` that opened them."""
        return self.get("recent", [])

    def remember(self, paths: list[Path], reading: dict[str, Any]) -> None:
        entry = {"paths": [str(path.absolute()) for path in paths], "reading": reading}
        others = [other for other in self.recent if other["paths"] != entry["paths"]]
        self.set("recent", [entry, *others][:_RECENT_COUNT])
        self.recent_changed.emit()

    def forget_recent(self) -> None:
        self.set("recent", [])
        self.recent_changed.emit()
