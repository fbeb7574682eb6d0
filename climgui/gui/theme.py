"""The light and dark looks."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from climgui.core.folders import resource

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


def is_dark(theme: str) -> bool:
    return theme == "dark" or (theme != "light" and QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark)


def apply_theme(window: QWidget, dark: bool) -> None:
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
