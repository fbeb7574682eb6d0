"""The light and dark looks."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}

_COLOURS = {  # light, dark
    "window": ("#f2f4f7", "#292d34"),
    "base": ("#ffffff", "#1e2126"),
    "stripe": ("#f6f8fa", "#22262c"),
    "button": ("#fbfcfd", "#363c45"),
    "line": ("#d3d8df", "#414853"),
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
_STYLE = """
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {line}; }}
QStatusBar::item {{ border: none; }}
QLabel[role=title] {{ font-size: 24pt; }}
QLabel[role=heading] {{ font-weight: bold; }}
QLabel[role=muted] {{ color: {muted}; }}
QLabel[role=problem] {{ color: {bad}; }}
QLabel[role=notice] {{ background: {tint}; border-radius: 4px; padding: 6px; }}
QFrame[role=news] {{ background: {tint}; border-radius: 4px; }}
QFrame[role=refusal] {{ background: {bad_tint}; border: 1px solid {bad}; border-radius: 4px; }}
QFrame[role=sheet] {{ background: {base}; }}
QPushButton[role=primary] {{
    background: {accent}; color: white; font-weight: bold; border: 2px solid {accent}; border-radius: 4px;
    padding: 3px 12px;
}}
QPushButton[role=primary]:hover, QPushButton[role=primary]:focus {{ border-color: {ink}; }}
QPushButton[role=primary]:disabled {{ background: {line}; border-color: {line}; color: {faint}; }}
QPushButton[role=card] {{ background: {base}; border: 1px solid {line}; border-radius: 6px; }}
QPushButton[role=step] {{ background: {tint}; border: 1px solid {tint}; border-radius: 4px; }}
QPushButton[role=card]:hover, QPushButton[role=card]:focus,
QPushButton[role=step]:hover, QPushButton[role=step]:focus {{ background: {tint}; border-color: {accent}; }}
QPushButton[role=link] {{ color: {link}; border: none; text-align: left; padding: 3px 0; }}
QPushButton[role=link]:hover, QPushButton[role=link]:focus {{ text-decoration: underline; }}
QTabBar[role=results]::tab {{ padding: 4px 8px; margin-right: 3px; border: 1px solid {line}; border-radius: 4px; }}
QTabBar[role=results]::tab:selected {{ background: {tint}; border-color: {accent}; }}
"""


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
    window.setStyleSheet(_STYLE.format(**colours))
