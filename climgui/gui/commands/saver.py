"""Taking things away: data, figures, reports and scripts."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

import climgui
from climgui.analyses.analysis import Export
from climgui.core.progress import Progress
from climgui.core.views import View
from climgui.gui.dialogs.ask import ask_folder, ask_target, present
from climgui.gui.dialogs.figure import FigureDialog, FigureStyle
from climgui.gui.items import Entry
from climgui.gui.preferences import Preferences
from climgui.gui.workspace import Workspace

_DATA = {"csv": "CSV table", "nc": "NetCDF"}


class Saver:
    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        self._window, self._workspace, self._preferences = window, workspace, preferences

    def save_data(self, entry: Entry, export: Export | None = None) -> None:
        """Without `export` the whole result is saved, and can be opened again."""

        def write(path: Path, progress: Progress) -> None:
            climgui.save(entry.result, path, export and export.name, progress)

        name = f"{entry.result.analysis}-{export.name if export else entry.number}"
        kinds = _DATA if export else {"nc": "NetCDF"}
        ask_target(self._window, "Save data", name, kinds, lambda path: self._save(path, write))

    def save_selection(self) -> None:
        self._workspace.commit_requested.emit()
        if not (opened := self._workspace.source):
            return
        selection = dict(opened.selection)

        def write(path: Path, progress: Progress) -> None:
            result = climgui.extract(opened.source, progress=progress.part(0, 0.5), **selection)
            climgui.save(result, path, None, progress.part(0.5, 1))

        name = f"{opened.source.paths[0].stem}-selection"
        ask_target(self._window, "Save the selected data", name, _DATA, lambda path: self._save(path, write))

    def save_report(self, entry: Entry) -> None:
        def write(path: Path, progress: Progress) -> None:
            climgui.save_report(entry.result, path, progress)

        name = f"{entry.result.analysis}-report"
        ask_target(self._window, "Save the report", name, {"html": "Web page"}, lambda path: self._save(path, write))

    def save_figure(self, view: View, name: str) -> None:
        cluster, inputs = self._workspace.focus.cluster, self._inputs()

        def choose_file(style: FigureStyle) -> None:
            def write(path: Path, _: Progress) -> None:
                from climgui.plotting.saving import save_view

                save_view(view, path, **style.size, cluster=cluster if style.highlight else None, inputs=inputs)

            kinds = {style.format: style.format.upper()}
            ask_target(self._window, "Save the figure", name, kinds, lambda path: self._save(path, write))

        dialog = FigureDialog(self._window, self._workspace.jobs, self._preferences, view, cluster)
        dialog.chosen.connect(choose_file)
        present(dialog)

    def save_figures(self, entry: Entry) -> None:
        """Into a new folder, so that nothing is overwritten unasked."""

        def choose_folder(style: FigureStyle) -> None:
            def write(folder: Path, progress: Progress) -> None:
                climgui.save_figures(entry.result, folder, style.format, style.width, style.dpi, progress)

            def chosen(parent: Path) -> None:
                self._save(_unused(parent / f"{entry.result.analysis}-figures"), write)

            ask_folder(self._window, "Where shall the folder of figures go?", chosen)

        dialog = FigureDialog(self._window, self._workspace.jobs, self._preferences, None, None)
        dialog.chosen.connect(choose_folder)
        present(dialog)

    def copy_script(self, entry: Entry, python: bool) -> None:
        def work(_: Progress) -> str:
            from climgui.api.scripts import as_command, as_python

            return (as_python if python else as_command)(entry.result)

        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._workspace.told.emit(f"Copied the {'Python' if python else 'command'} that makes {entry.name}.")

        self._workspace.jobs.start("", work, done)

    def _inputs(self) -> list[str]:
        opened = [str(file) for each in self._workspace.sources for file in each.source.files]
        return opened + [name for entry in self._workspace.results for name in entry.inputs]

    def _save(self, path: Path, write: Callable[[Path, Progress], None]) -> None:
        inputs = self._inputs()

        def work(progress: Progress) -> None:
            from climgui.io.saving import check_target

            check_target(path, inputs)  # every open file, and not only this result's own inputs
            write(path, progress)

        def done(_: None) -> None:
            self._workspace.told.emit(f"Saved {path}")

        self._workspace.jobs.start(f"Saving {path.name}", work, done, must_finish=True)


def _unused(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate
