"""The menu bar with its shortcuts, and what only the menus lead to: preferences, the cache and help."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QLineEdit, QMainWindow, QMenu, QWidget

from climgui import __version__
from climgui.analyses import all_analyses
from climgui.core.machine import cache_folder, settings_folder
from climgui.core.progress import Progress
from climgui.gui.dialogs import TextDialog, ask, ask_folder, show_dialog
from climgui.gui.layout import Columns
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import name_of
from climgui.gui.opening import OpenCommands
from climgui.gui.projects import Projects
from climgui.gui.request.column import RequestColumn
from climgui.gui.results.answer import AnswerColumn
from climgui.gui.results.compare import CompareDialog
from climgui.gui.running import RunCommands
from climgui.gui.saving import SaveCommands
from climgui.gui.theme import THEMES, ThemeSetting
from climgui.gui.widgets import button, column, escape_mnemonics, label, row, size_within_screen, tool
from climgui.gui.workspace import Workspace
from climgui.io.cache import cache_size, clear_cache
from climgui.io.settings import read_setting, write_setting

_MOUSE = {
    "Click the map": "Choose that point or site",
    "Click a series": "Move the time cursor",
    "Click a cluster": "Highlight it in every panel",
    "Double-click a name": "Rename a cluster or a result",
    "Wheel, drag": "Zoom and pan",
    "Drag a panel's grip": "Move the panel, or float it",
    "Drop files": "Open them",
}


def _add(menu: QMenu, text: str, act: Callable[[], object], keys: str | QKeySequence.StandardKey = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


class WindowParts(NamedTuple):
    """What the menus act on."""

    columns: Columns
    request: RequestColumn
    answer: AnswerColumn
    theme: ThemeSetting
    projects: Projects
    opener: OpenCommands
    runner: RunCommands
    saver: SaveCommands


class Menus:
    def __init__(self, window: QMainWindow, workspace: Workspace, parts: WindowParts) -> None:
        self._window, self._workspace, self._parts, self._theme = window, workspace, parts, parts.theme
        self._projects, self._opener, self._runner, self._saver = (
            parts.projects,
            parts.opener,
            parts.runner,
            parts.saver,
        )
        self._need_source: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._analysis(bar.addMenu("&Analysis"))
        self.result = bar.addMenu("&Result")
        self._result(self.result)
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        self._workspace.source_changed.connect(self._enable)
        self._workspace.result_changed.connect(self._enable)
        self._workspace.results_changed.connect(self._enable)
        self._enable()

    def _file(self, menu: QMenu) -> None:
        window, opener, projects = self._window, self._opener, self._projects
        _add(menu, "&New project", projects.new, QKeySequence.StandardKey.New)
        _add(menu, "&Open…", opener.ask_for_files, QKeySequence.StandardKey.Open)
        _add(menu, "Open &folder…", opener.ask_for_folder, "Ctrl+Shift+O")
        _add(menu, "&Import with settings…", opener.ask_for_import, "Ctrl+I")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        examples = menu.addMenu("Open &example")
        for analysis in (each for each in all_analyses().values() if each.example):
            _add(
                examples,
                escape_mnemonics(analysis.title),
                partial(opener.open_example, analysis.example, analysis.name),
            )
        menu.addSeparator()
        _add(menu, "&Save project", projects.save, QKeySequence.StandardKey.Save)
        _add(menu, "Save project &as…", projects.save_as, "Ctrl+Shift+S")
        self._need_source += [
            _add(menu, "Save the selected &data…", self._saver.save_selection),
            _add(menu, "&Close data", self._workspace.close_current_source, "Ctrl+W"),
        ]
        menu.addSeparator()
        _add(menu, "&Preferences…", partial(edit_preferences, window, self._workspace), "Ctrl+,")
        _add(menu, "Clear the cac&he…", partial(offer_to_clear_cache, window, self._workspace))
        menu.addSeparator()
        _add(menu, "&Quit", window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for recent in self._opener.recent.entries:
            name = name_of((*map(Path, recent["paths"]),))
            _add(menu, escape_mnemonics(name), partial(self._opener.open_recent, recent))
        menu.addSeparator()
        _add(menu, "&Clear this list", self._opener.recent.forget)

    def _analysis(self, menu: QMenu) -> None:
        workspace = self._workspace

        def choose_analysis(name: str) -> None:
            workspace.choose_analysis(name)
            workspace.step_wanted.emit("Analyse")

        def reset() -> None:
            workspace.commit_requested.emit()
            workspace.set_params(workspace.analysis, {})

        for number, analysis in enumerate(all_analyses().values(), 1):
            choose = partial(choose_analysis, analysis.name)
            self._need_source.append(_add(menu, escape_mnemonics(analysis.title), choose, f"Ctrl+{number}"))
        menu.addSeparator()
        self._need_source += [
            _add(menu, "&Run", self._parts.request.run, "Ctrl+R"),
            _add(menu, "Reset the &form", reset),
        ]
        _add(menu, "&Cancel all jobs", workspace.jobs.cancel_all, "Ctrl+.")

    def _result(self, menu: QMenu) -> None:
        window, workspace, saver = self._window, self._workspace, self._saver

        def add(text: str, act: Callable[[OpenResult], object], keys: str = "") -> None:
            _add(menu, text, workspace.on_result(act), keys)

        def reuse(entry: OpenResult) -> None:
            self._opener.with_source_of(entry, partial(self._runner.reuse_settings, entry))

        def compare(entry: OpenResult) -> None:
            show_dialog(CompareDialog(window, workspace, entry, saver, self._theme.dark), modal=False)

        add("&Save the whole result…", saver.save_whole, "Ctrl+E")
        add("Save all &figures…", saver.save_figures)
        add("Save a re&port…", saver.save_report)
        menu.addSeparator()
        add("Copy as &command", partial(saver.copy_script, python=False), "Ctrl+Shift+C")
        add("Copy as P&ython", partial(saver.copy_script, python=True))
        menu.addSeparator()
        add("Re&run", self._runner.rerun, "Ctrl+Shift+R")
        add("Put its se&ttings in the forms", reuse)
        add("Compare &with another…", compare)
        menu.addSeparator()
        add("Re&name", lambda _: self._parts.answer.heading.edit(), "F2")
        add("Re&move", workspace.remove_result)
        self._undo = _add(menu, "&Undo the removal", workspace.undo_removal, QKeySequence.StandardKey.Undo)

    def _view(self, menu: QMenu) -> None:
        layout, plots = self._parts.columns, self._parts.columns.panels
        for number, step in enumerate(self._parts.request.pages, 1):
            _add(menu, f"Go to {step}", partial(self._go_to, step), f"Alt+{number}")
        menu.addSeparator()
        for number, (name, panel) in enumerate(plots.panels.items(), 1):
            _add(menu, f"Maximise the {name} panel", partial(plots.toggle_maximised, panel), f"Ctrl+Alt+{number}")
        _add(menu, "Reset the &layout", layout.reset)
        menu.addSeparator()
        _add(menu, "Reset &zoom", plots.reset_zoom, "Ctrl+0")
        _add(menu, "Clear the &highlight", plots.clear_highlight, "Esc")
        self._need_source += [
            _add(menu, "&Play or pause", plots.time_bar.play.click, "Ctrl+Space"),
            _add(menu, "Step &back", partial(plots.time_bar.step, -1), "Alt+Left"),
            _add(menu, "Step &forward", partial(plots.time_bar.step, 1), "Alt+Right"),
        ]
        menu.addSeparator()
        themes = menu.addMenu("&Theme")
        group = QActionGroup(themes)
        for theme, text in THEMES.items():
            action = group.addAction(_add(themes, text, partial(self._theme.choose, theme)))
            action.setCheckable(True)
            action.setChecked(theme == self._theme.chosen)

    def _go_to(self, step: str) -> None:
        self._parts.request.open_step(step)
        self._parts.request.headings[step].setFocus()

    def _help(self, menu: QMenu) -> None:
        _add(menu, "&Mouse and keyboard", partial(show_shortcuts, self._window), "F1")
        _add(menu, "&About climgui", partial(show_about, self._window))

    def _enable(self) -> None:
        for action in self._need_source:
            action.setEnabled(self._workspace.source is not None)
        for action in self.result.actions():
            action.setEnabled(self._workspace.result is not None)
        self._undo.setEnabled(bool(self._workspace.removals))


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
    show_dialog(dialog)


def offer_to_clear_cache(parent: QWidget, workspace: Workspace) -> None:
    def measure(_: Progress) -> str:
        from climgui.core.machine import format_size

        return format_size(cache_size())

    def clear() -> None:
        workspace.jobs.start(
            "Clearing the cache", lambda _: clear_cache(), lambda _: workspace.told.emit("The cache is empty.")
        )

    def offer(size: str) -> None:
        if any(path.is_relative_to(cache_folder()) for opened in workspace.sources for path in opened.paths):
            workspace.refused.emit("An open example lives in the cache. Close it, and then clear the cache.")
            return
        text = f"{cache_folder()} holds {size}. All of it is made again when needed."
        ask(parent, "Clear the cache", text, {"C&lear": clear})

    workspace.jobs.start("", measure, offer)


def show_shortcuts(window: QMainWindow) -> None:
    actions = [action for menu in window.menuBar().actions() for action in menu.menu().actions()]  # type: ignore[attr-defined]
    keys = {action.shortcut().toString(): action.iconText() for action in actions if not action.shortcut().isEmpty()}
    text = "\n\n".join("\n".join(f"{how:<22}{what}" for how, what in part.items()) for part in (_MOUSE, keys))
    show_dialog(TextDialog(window, "Mouse and keyboard", text), modal=False)


def show_about(parent: QWidget) -> None:
    text = (
        f"climgui {__version__}\nOffline analysis of climate data.\n\n"
        f"Settings: {settings_folder()}\nCache: {cache_folder()}\n\n"
        "Coastlines: Natural Earth.\nThe real example: NASA GMAO, MERRA-2.\nBuilt with Qt, through PySide6 (LGPL)."
    )
    dialog = TextDialog(parent, "About climgui", text)
    size_within_screen(dialog, 560, 280)
    show_dialog(dialog)
