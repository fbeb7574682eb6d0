"""The light and dark themes, and the icons that suit both."""

from __future__ import annotations

from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from climgui.core.machine import resource
from climgui.io.settings import read_setting, remember_setting

THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}

_COLOURS = {  # light, dark
    "window": ("#f2f4f7", "#292d34"),
    "base": ("#ffffff", "#1e2126"),
    "stripe": ("#f6f8fa", "#22262c"),
    "button": ("#fbfcfd", "#363c45"),
    "line": ("#ccd2da", "#48505c"),
    "ink": ("#1d232b", "#e4e8ed"),
    "muted": ("#5b6673", "#9ea8b5"),
    "faint": ("#8f99a5", "#737d8a"),
    "accent": ("#1668b8", "#2f7fd0"),
    "link": ("#1668b8", "#74b4f5"),
    "tint": ("#e1eefb", "#23374d"),
    "bad": ("#b3261e", "#ff9d94"),
    "bad_tint": ("#fdeceb", "#4a2827"),
}
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.ToolTipBase),
    "stripe": (_Role.AlternateBase,),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "faint": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent),
    "link": (_Role.Link,),
}
_ICON_PATHS = {
    "back": "M10 4 6 8l4 4",
    "box": "M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3M8 6v4M6 8h4",
    "close": "M4.5 4.5l7 7M11.5 4.5l-7 7",
    "colours": "M8 2C6 5 3.8 7 3.8 9.8a4.2 4.2 0 0 0 8.4 0C12.2 7 10 5 8 2z",
    "cursor": "M5 2.5h6L8 6zM8 6v8",
    "down": "M4 6l4 4 4-4",
    "forward": "M6 4l4 4-4 4",
    "grip": "M6 4v.1M10 4v.1M6 8v.1M10 8v.1M6 12v.1M10 12v.1",
    "home": "M2 8l6-5.5L14 8M4 7v6.5h8V7",
    "maximise": "M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
    "more": "M3 8h.5M7.75 8h.5M12.5 8h.5",
    "new": "M8 6a2 2 0 1 0 0 4a2 2 0 1 0 0-4M8 7.5v1",
    "open": "M2 12.5v-9h4L7.5 5H14v7.5z",
    "pause": "M5.5 3.5v9M10.5 3.5v9",
    "play": "M5 3l8 5-8 5z",
    "save": "M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11",
}


class ThemeSetting(QObject):
    """Keeps a window in the theme that the user chose, which may be to follow the system."""

    changed = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.chosen: str = read_setting("theme", "system")
        QApplication.styleHints().colorSchemeChanged.connect(self._follow)
        self._follow()

    def choose(self, theme: str) -> None:
        self.chosen = theme
        remember_setting("theme", theme)
        self._follow()

    def _follow(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.dark = self.chosen == "dark" or (self.chosen != "light" and system_is_dark)
        _apply(self._window, self.dark)
        self.changed.emit()


def _apply(window: QWidget, dark: bool) -> None:
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[name]))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    for role in _ROLES["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["faint"]))
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("fusion")
    QApplication.setPalette(palette)
    pictures = {name: resource(f"icon.{name}.svg").as_posix() for name in ("down", "tick")}
    window.setStyleSheet(Template(resource("window.qss").read_text(encoding="utf-8")).substitute(colours | pictures))


@cache
def icon(name: str) -> QIcon:
    """A line icon on a 16 by 16 grid, in one grey that reads on both themes."""
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="48" height="48" viewBox="0 0 16 16">'
        f'<path d="{_ICON_PATHS[name]}" fill="none" stroke="#7d8997" stroke-width="1.5" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    picture = QPixmap()
    picture.loadFromData(QByteArray(drawing.encode()))
    return QIcon(picture)
