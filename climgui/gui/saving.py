"""Saving data, figures and reports, and copying scripts."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

import climgui
from climgui.core.progress import Progress
from climgui.core.result import Export
from climgui.core.views import View
from climgui.gui.dialogs import ask_folder, ask_target, show_dialog
from climgui.gui.figure_dialog import FiguresDialog
from climgui.gui.workspace import ADDED, OpenResult, Workspace

_DATA = {"csv": "CSV table", "nc": "NetCDF"}


class SaveCommands:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def save_data(self, entry: OpenResult, export: Export | None = None) -> None:
        """Without `export` the whole result is saved, and can be opened again."""

        def write(path: Path, progress: Progress) -> None:
            climgui.save(entry.shown, path, export.name if export else None, progress, overwrite=True)

        name = f"{entry.result.analysis}-{export.name if export else entry.number}"
        kinds = _DATA if export else {"nc": "NetCDF"}
        ask_target(self._window, "Save data", name, kinds, lambda path: self._save(path, write))

    def save_selection(self) -> None:
        self._workspace.commit_requested.emit()
        if not (opened := self._workspace.source):
            return
        selection: dict[str, Any] = opened.selection | {ADDED: opened.added}

        def write(path: Path, progress: Progress) -> None:
            result = climgui.extract(opened.source, progress=progress.part(0, 0.5), **selection)
            climgui.save(result, path, None, progress.part(0.5, 1), overwrite=True)

        name = f"{opened.paths[0].stem if opened.paths else opened.name}-selection"
        ask_target(self._window, "Save the selected data", name, _DATA, lambda path: self._save(path, write))

    def save_report(self, entry: OpenResult) -> None:
        def write(path: Path, progress: Progress) -> None:
            climgui.save_report(entry.shown, path, progress, overwrite=True)

        name = f"{entry.result.analysis}-report"
        ask_target(self._window, "Save the report", name, {"html": "Web page"}, lambda path: self._save(path, write))

    def save_figure(self, view: View, name: str, cluster: int | None) -> None:
        """In the view's own style, which names the format."""
        inputs, format = self._inputs(), view.style.format

        def write(path: Path, _: Progress) -> None:
            from climgui.plotting.saving import save_view

            save_view(view, path, cluster=cluster, inputs=inputs)

        ask_target(
            self._window, "Save the figure", name, {format: format.upper()}, lambda path: self._save(path, write)
        )

    def save_figures(self, entry: OpenResult) -> None:
        """Into a new folder, so that nothing is overwritten unasked."""
        focus = self._workspace.focus

        def choose_folder(page: dict[str, Any]) -> None:
            def write(folder: Path, progress: Progress) -> None:
                climgui.save_figures(entry.shown, folder, progress=progress, focus=focus, **page)

            def chosen(parent: Path) -> None:
                self._save(_unused_name(parent / f"{entry.result.analysis}-figures"), write)

            ask_folder(self._window, "Where shall the folder of figures go?", chosen)

        dialog = FiguresDialog(self._window)
        dialog.chosen.connect(choose_folder)
        show_dialog(dialog)

    def copy_script(self, entry: OpenResult, python: bool) -> None:
        def work(_: Progress) -> str:
            from climgui.api.scripts import as_command, as_python

            return (as_python if python else as_command)(entry.shown)

        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._workspace.told.emit(f"Copied the {'Python' if python else 'command'} that makes {entry.name}.")

        self._workspace.jobs.start("", work, done)

    def _inputs(self) -> list[str]:
        opened = [str(file) for each in self._workspace.sources for file in each.files]
        return opened + [name for entry in self._workspace.results for name in entry.result.provenance.paths()]

    def _save(self, path: Path, write: Callable[[Path, Progress], None]) -> None:
        inputs = self._inputs()

        def work(progress: Progress) -> None:
            from climgui.io.saving import check_target

            check_target(path, inputs)  # every open file, and not only this result's own inputs
            write(path, progress)

        def done(_: None) -> None:
            self._workspace.told.emit(f"Saved {path}")

        self._workspace.jobs.start(f"Saving {path.name}", work, done, must_finish=True)


def _unused_name(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate
