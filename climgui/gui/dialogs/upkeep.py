"""Preferences, the cache and help."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QLineEdit, QMainWindow, QWidget

from climgui import __version__
from climgui.core.folders import cache_folder, settings_folder
from climgui.core.progress import Progress
from climgui.gui.dialogs.ask import ask, ask_folder, present
from climgui.gui.dialogs.text import TextDialog
from climgui.gui.widgets import button, column, label, row, tool
from climgui.gui.workspace import Workspace
from climgui.io.cache import cache_size, clear_cache
from climgui.io.settings import read_setting, write_setting

_MOUSE = {
    "Click the map": "Choose that point or site",
    "Click a series": "Move the time cursor",
    "Click a cluster": "Highlight it in every panel",
    "Wheel, drag": "Zoom and pan",
    "Drag a panel's grip": "Move the panel, or float it",
    "Drop files": "Open them",
}


def edit_preferences(parent: QWidget, workspace: Workspace) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Preferences")
    dialog.setMinimumWidth(520)
    folder = QLineEdit(read_setting("r_library") or "", placeholderText="R's own libraries")
    folder.setAccessibleName("R library")

    def save() -> None:
        chosen = str(Path(folder.text().strip()).expanduser().absolute()) if folder.text().strip() else None
        workspace.jobs.start(
            "",
            lambda _: write_setting("r_library", chosen),
            lambda _: workspace.params_changed.emit(),
            must_finish=True,
        )
        dialog.accept()

    browse = tool("open", "Choose a folder", lambda: ask_folder(dialog, "R library", lambda p: folder.setText(str(p))))
    hint = label("The folder that holds your R packages, if R does not find them by itself.", "muted", wrap=True)
    buttons = row(None, button("Cancel", dialog.reject), button("&Save", save, "primary"))
    dialog.setLayout(column(label("R library", "heading"), row(folder, browse), hint, None, buttons, margin=12))
    folder.returnPressed.connect(save)
    present(dialog)


def offer_to_clear_cache(parent: QWidget, workspace: Workspace) -> None:
    def measure(_: Progress) -> str:
        from climgui.core.memory import format_size

        return format_size(cache_size())

    def clear() -> None:
        workspace.jobs.start(
            "Clearing the cache", lambda _: clear_cache(), lambda _: workspace.told.emit("The cache is empty.")
        )

    def offer(size: str) -> None:
        if any(opened.source.files[0].is_relative_to(cache_folder()) for opened in workspace.sources):
            workspace.refused.emit("An open example lives in the cache. Close it, and then clear the cache.")
            return
        text = f"{cache_folder()} holds {size}. All of it is made again when needed."
        ask(parent, "Clear the cache", text, {"C&lear": clear})

    workspace.jobs.start("", measure, offer)


def show_shortcuts(window: QMainWindow) -> None:
    actions = [action for menu in window.menuBar().actions() for action in menu.menu().actions()]  # type: ignore[attr-defined]
    keys = {action.shortcut().toString(): action.iconText() for action in actions if not action.shortcut().isEmpty()}
    text = "\n\n".join("\n".join(f"{how:<22}{what}" for how, what in part.items()) for part in (_MOUSE, keys))
    present(TextDialog(window, "Mouse and keyboard", text), modal=False)


def show_about(parent: QWidget) -> None:
    text = (
        f"climgui {__version__}\nOffline analysis of climate data.\n\n"
        f"Settings: {settings_folder()}\nCache: {cache_folder()}\n\n"
        "Coastlines: Natural Earth.\nThe real example: NASA GMAO, MERRA-2.\nBuilt with Qt, through PySide6 (LGPL)."
    )
    dialog = TextDialog(parent, "About climgui", text)
    dialog.resize(560, 280)
    present(dialog)
