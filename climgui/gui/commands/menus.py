"""The menu bar and its shortcuts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from climgui.analyses import all_analyses
from climgui.gui.dialogs import upkeep
from climgui.gui.dialogs.ask import ask_text, present
from climgui.gui.dialogs.compare import CompareDialog
from climgui.gui.items import Entry, name_of
from climgui.gui.theme import THEMES
from climgui.gui.widgets import literal

if TYPE_CHECKING:
    from climgui.gui.window import Window

Key = QKeySequence.StandardKey


def _add(menu: QMenu, text: str, act: Callable[[], object], keys: str | Key = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


class Menus:
    def __init__(self, window: Window) -> None:
        self._window, self._workspace = window, window.workspace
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
        self._enable()

    def _file(self, menu: QMenu) -> None:
        window, opener, projects = self._window, self._window.opener, self._window.projects
        _add(menu, "&New project", projects.new, Key.New)
        _add(menu, "&Open…", opener.ask_for_files, Key.Open)
        _add(menu, "Open &folder…", opener.ask_for_folder, "Ctrl+Shift+O")
        _add(menu, "&Import with settings…", opener.ask_for_import, "Ctrl+I")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        examples = menu.addMenu("Open &example")
        for analysis in all_analyses().values():
            _add(examples, literal(analysis.title), partial(opener.open_example, analysis.example, analysis.name))
        menu.addSeparator()
        _add(menu, "&Save project", projects.save, Key.Save)
        _add(menu, "Save project &as…", projects.save_as, "Ctrl+Shift+S")
        self._need_source += [
            _add(menu, "Save the selected &data…", window.saver.save_selection),
            _add(menu, "&Close data", window.data_dock.close_source, "Ctrl+W"),
        ]
        menu.addSeparator()
        _add(menu, "&Preferences…", partial(upkeep.edit_preferences, window, self._workspace), "Ctrl+,")
        _add(menu, "Clear the cac&he…", partial(upkeep.offer_to_clear_cache, window, self._workspace))
        menu.addSeparator()
        _add(menu, "&Quit", window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for recent in self._window.preferences.recent:
            name = name_of([*map(Path, recent["paths"])])
            _add(menu, literal(name), partial(self._window.opener.open_recent, recent))
        menu.addSeparator()
        _add(menu, "&Clear this list", self._window.preferences.forget_recent)

    def _analysis(self, menu: QMenu) -> None:
        workspace = self._workspace
        for number, analysis in enumerate(all_analyses().values(), 1):
            choose = partial(workspace.choose_analysis, analysis.name)
            self._need_source.append(_add(menu, literal(analysis.title), choose, f"Ctrl+{number}"))
        menu.addSeparator()
        self._need_source += [
            _add(menu, "&Run", self._window.runner.run, "Ctrl+R"),
            _add(menu, "Reset the &form", lambda: workspace.set_params(workspace.analysis, {})),
        ]
        _add(menu, "&Cancel all jobs", workspace.jobs.cancel_all, "Ctrl+.")

    def _result(self, menu: QMenu) -> None:
        window, workspace, saver = self._window, self._workspace, self._window.saver

        def add(text: str, act: Callable[[Entry], object], keys: str = "") -> None:
            _add(menu, text, workspace.on_result(act), keys)

        def reuse(entry: Entry) -> None:
            window.opener.with_source_of(entry, partial(window.runner.reuse_settings, entry))

        def rename(entry: Entry) -> None:
            ask_text(window, "Rename the result", "Name", entry.title, partial(workspace.rename_result, entry))

        add("&Save the whole result…", saver.save_data, "Ctrl+E")
        add("Save all &figures…", saver.save_figures)
        add("Save a re&port…", saver.save_report)
        menu.addSeparator()
        add("Copy as &command", partial(saver.copy_script, python=False), "Ctrl+Shift+C")
        add("Copy as P&ython", partial(saver.copy_script, python=True))
        menu.addSeparator()
        add("Re&run", window.runner.rerun, "Ctrl+Shift+R")
        add("Put its se&ttings in the forms", reuse)
        add(
            "Compare side &by side…", lambda entry: present(CompareDialog(window, workspace, entry, window.dark), False)
        )
        menu.addSeparator()
        add("Re&name…", rename, "F2")
        add("Re&move", window.history.remove)

    def _view(self, menu: QMenu) -> None:
        window, plots = self._window, self._window.plots
        for dock in (window.data_dock, window.analysis_dock):
            menu.addAction(dock.toggleViewAction())
        for number, (name, panel) in enumerate(plots.panels.items(), 1):
            _add(menu, f"Maximise the {name} panel", partial(plots.toggle_maximised, panel), f"Ctrl+Alt+{number}")
        _add(menu, "Reset the &layout", window.reset_arrangement)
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
            action = group.addAction(_add(themes, text, partial(window.choose_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme == window.preferences.get("theme", "system"))

    def _help(self, menu: QMenu) -> None:
        _add(menu, "&Mouse and keyboard", partial(upkeep.show_shortcuts, self._window), "F1")
        _add(menu, "&About climgui", partial(upkeep.show_about, self._window))

    def _enable(self) -> None:
        for action in self._need_source:
            action.setEnabled(self._workspace.source is not None)
        for action in self.result.actions():
            action.setEnabled(self._workspace.result is not None)
