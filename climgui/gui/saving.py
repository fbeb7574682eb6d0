"""Saving data, figures and reports, and copying scripts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

import climgui
from climgui.core import figure_style
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import Export, Result
from climgui.core.study import Study
from climgui.core.views import View
from climgui.data.inputs import Input, as_paths
from climgui.gui.dialogs import ask_target, ask_target_folder, ask_to_replace, show_dialog
from climgui.gui.export_dialog import ExportDialog, SeriesOutline, outline_of
from climgui.gui.figure_dialog import FiguresDialog
from climgui.gui.jobs import LatestRequest
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import ADDED, files_of
from climgui.gui.report_dialog import FORMATS, ReportDialog
from climgui.gui.workspace import Workspace
from climgui.io.export_options import ExportOptions

if TYPE_CHECKING:
    import xarray as xr

    from climgui.io.export_preview import ExportPreview

_DATA = {"csv": "CSV table", "xlsx": "Excel workbook", "nc": "NetCDF"}
_SHELL_NAMES = {"posix": "bash or zsh", "cmd": "cmd", "powershell": "PowerShell"}


class SaveCommands:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace
        self._last_options: dict[tuple[object, ...], dict[str, Any]] = {}  # for series with the same outline

    def save_whole(self, entry: OpenResult) -> None:
        """As a file that can be opened again."""
        self._ask_for_file(
            "The whole result", entry.shown, None, f"{entry.result.analysis}-{entry.number}", {"nc": _DATA["nc"]}
        )

    def save_workbook(self, entry: OpenResult) -> None:
        self._ask_for_file("All tables", entry.shown, None, f"{entry.result.analysis}-tables", {"xlsx": _DATA["xlsx"]})

    def save_export(self, entry: OpenResult, export: Export) -> None:
        result, name = entry.shown, f"{entry.result.analysis}-{export.name}"
        self._ask_for_layout(export.title, export.name, name, lambda _: (result, export.build()))

    def save_selection(self) -> None:
        self._workspace.commit_requested.emit()
        if not (opened := self._workspace.source):
            return
        selection: dict[str, Any] = opened.selection | {ADDED: opened.added}

        def prepare(progress: Progress) -> tuple[Result, xr.Dataset]:
            result = climgui.extract(opened.source, progress=progress, **selection)
            return result, result.exports()[0].build()

        name = f"{opened.paths[0].stem if opened.paths else opened.name}-selection"
        self._ask_for_layout("The selected data", None, name, prepare)

    def _ask_for_layout(
        self, title: str, export: str | None, name: str, prepare: Callable[[Progress], tuple[Result, xr.Dataset]]
    ) -> None:
        """Only series have one. `prepare` gives the result and the part of it that is to be saved."""

        def work(progress: Progress) -> tuple[Result, xr.Dataset, SeriesOutline | None]:
            result, data = prepare(progress)
            return result, data, outline_of(data)

        def done(prepared: tuple[Result, xr.Dataset, SeriesOutline | None]) -> None:
            result, data, outline = prepared
            then = partial(self._ask_for_file, title, result, export, name, _DATA, data)
            if outline:
                self._show_export_dialog(title, result, data, outline, then)
            else:
                then()

        self._workspace.jobs.start("Preparing to save", work, done)

    def _show_export_dialog(
        self,
        title: str,
        result: Result,
        data: xr.Dataset,
        outline: SeriesOutline,
        then: Callable[[ExportOptions], None],
    ) -> None:
        alike = (*outline.columns, outline.splits)
        dialog = ExportDialog(self._window, title, outline, self._last_options.get(alike, {}))
        trying, looking = LatestRequest(self._workspace.jobs), LatestRequest(self._workspace.jobs)

        def look(options: ExportOptions, _: Progress) -> ExportPreview:
            from climgui.io.export_preview import preview_of

            return preview_of(result, data, options)

        def preview() -> None:
            if options := dialog.options():
                looking.request(partial(look, options), dialog.show_preview, dialog.show_problem)

        def attempt(options: ExportOptions, _: Progress) -> ExportOptions:
            from climgui.io.handover import check_options

            check_options(data, options)
            return options

        def accept(options: ExportOptions) -> None:
            self._last_options[alike] = options.changed()
            dialog.accept()
            then(options)

        dialog.chosen.connect(lambda options: trying.request(partial(attempt, options), accept, dialog.show_problem))
        dialog.form.edited.connect(preview)
        dialog.finished.connect(lambda: trying.cancel())
        dialog.finished.connect(lambda: looking.cancel())
        preview()
        show_dialog(dialog)

    def _ask_for_file(
        self,
        title: str,
        result: Result,
        export: str | None,
        name: str,
        kinds: Mapping[str, str],
        data: xr.Dataset | None = None,
        options: ExportOptions | None = None,
    ) -> None:
        """`data` is the export itself, from which the files of a split take their names."""
        options = options or ExportOptions()

        def write(path: Path, progress: Progress) -> list[Path]:
            from climgui.io.exports import save_data

            return save_data(result, export, path, options, progress, overwrite=True)

        def chosen(path: Path) -> None:
            inputs = self._inputs()

            def existing(_: Progress) -> list[Path]:
                from climgui.io.handover import split_files
                from climgui.io.targets import files_at_risk

                files = [path] if data is None else list(split_files(data, path, options))
                inputs.protect(files)
                return files_at_risk(files)

            save = partial(self._save, path, write)
            self._workspace.jobs.start("", existing, lambda files: ask_to_replace(self._window, files, save))

        ask_target(self._window, f"Save: {title}", name, kinds, chosen, confirm=False)

    def save_report(self, entry: OpenResult) -> None:
        dialog = ReportDialog(self._window, self._workspace, entry)
        dialog.save_requested.connect(partial(self._ask_for_report, dialog))
        show_dialog(dialog)

    def _ask_for_report(self, dialog: ReportDialog, study: Study, formats: list[str]) -> None:
        """One name serves for all the formats."""

        def chosen(path: Path) -> None:
            if (stem := path.with_suffix("")).suffix.lower()[1:] in FORMATS:  # typed with another kind's ending
                path = stem
            paths, inputs = [path.with_suffix(f".{format}") for format in formats], self._inputs()

            def existing(_: Progress) -> list[Path]:
                from climgui.io.targets import files_at_risk

                inputs.protect(paths)
                return files_at_risk(paths)

            def confirm(files: list[Path]) -> None:
                ask_to_replace(self._front(dialog), files, partial(self._write_report, dialog, study, paths))

            self._workspace.jobs.start("", existing, confirm, partial(self._report_failed, dialog))

        kinds = {formats[0]: FORMATS[formats[0]]}
        ask_target(dialog, "Save the report", study.title[:60] or "report", kinds, chosen, confirm=False)

    def _write_report(self, dialog: ReportDialog, study: Study, paths: list[Path]) -> None:
        def work(progress: Progress) -> str:
            for done, path in enumerate(paths):
                share = progress.part(done / len(paths), (done + 1) / len(paths))
                climgui.save_report(study, path, share, overwrite=True)
            return ". ".join([f"Saved {listed(paths, 1)}", *progress.notes])

        def done(news: str) -> None:
            self._workspace.told.emit(news)
            if isValid(dialog):
                dialog.status.show_saved(paths)

        title, failed = f"Saving {listed(path.name for path in paths)}", partial(self._report_failed, dialog)
        job = self._workspace.jobs.start(title, work, done, failed, must_finish=True)
        if isValid(dialog):
            dialog.status.follow(job)

    def _report_failed(self, dialog: ReportDialog, problem: str) -> None:
        """The dialog may have been closed meanwhile."""
        if isValid(dialog):
            dialog.status.show_problem(problem)
        else:
            self._workspace.jobs.failed.emit(problem)

    def _front(self, dialog: QWidget) -> QWidget:
        return dialog if isValid(dialog) else self._window

    def save_figure(self, view: View, name: str, cluster: int | None) -> None:
        """In the view's own style. That names the format, unless the name that is typed ends in another."""
        kinds = {format: format.upper() for format in (view.style.format, *figure_style.FORMATS)}

        def write(path: Path, _: Progress) -> None:
            from climgui.plotting.saving import save_view

            save_view(view, path, cluster=cluster)

        ask_target(self._window, "Save the figure", name, kinds, lambda path: self._save(path, write))

    def save_figures(self, entry: OpenResult) -> None:
        """Into a new folder, so that nothing is overwritten unasked."""
        focus, inputs = self._workspace.focus, self._inputs()

        def choose_folder(page: dict[str, Any]) -> None:
            def write(folder: Path, progress: Progress) -> None:
                if page["format"] == "csv":
                    inputs.keep_out_of_folders([folder / "figure.csv"])
                climgui.save_figures(entry.shown, folder, progress=progress, focus=focus, **page)

            def chosen(parent: Path) -> None:
                self._save(_unused_name(parent / f"{entry.result.analysis}-figures"), write)

            ask_target_folder(self._window, "Where shall the folder of figures go?", chosen)

        dialog = FiguresDialog(self._window)
        dialog.chosen.connect(choose_folder)
        show_dialog(dialog)

    def copy_script(self, entry: OpenResult, python: bool) -> None:
        def work(_: Progress) -> tuple[str, str]:
            from climgui.api.scripts import as_command, as_python
            from climgui.api.shells import users_shell

            if python:
                return as_python(entry.shown), f"Copied the Python that makes {entry.name}."
            shell = users_shell()
            news = f"Copied the command that makes {entry.name}, for {_SHELL_NAMES[shell]}."
            return as_command(entry.shown, shell), news

        def done(texts: tuple[str, str]) -> None:
            QApplication.clipboard().setText(texts[0])
            self._workspace.told.emit(texts[1])

        self._workspace.jobs.start("", work, done)

    def _inputs(self) -> WindowInputs:
        sources, results = self._workspace.sources, self._workspace.results
        values = [value for opened in sources for form in opened.params.values() for value in form.values()]
        given = [each for value in values for each in (value if isinstance(value, tuple) else (value,))]
        in_forms = [tuple(map(Path, as_paths(each.data))) for each in given if isinstance(each, Input)]
        files = [file for opened in sources for file in opened.files]
        files += [Path(name) for entry in results for name in entry.result.provenance.paths()]
        return WindowInputs(files, [*(opened.paths for opened in sources), *in_forms])

    def _save(self, path: Path, write: Callable[[Path, Progress], list[Path] | None]) -> None:
        """`write` gives its files, where they may be others than `path`."""
        inputs = self._inputs()

        def work(progress: Progress) -> str:
            inputs.protect([path])
            return ". ".join([f"Saved {listed(write(path, progress) or [path], 1)}", *progress.notes])

        self._workspace.jobs.start(f"Saving {path.name}", work, self._workspace.told.emit, must_finish=True)


@dataclass(frozen=True)
class WindowInputs:
    """All that the window reads, and not only the inputs of the result that is saved."""

    files: list[Path]
    records: list[tuple[Path, ...]]  # each as it was given: files or folders

    def protect(self, targets: Sequence[Path]) -> None:
        """Refuse a target that is an input, or that would be read as a part of one."""
        from climgui.io.saving import check_target
        from climgui.io.targets import DATA_SUFFIXES

        self.keep_out_of_folders([path for path in targets if path.suffix.lower() in DATA_SUFFIXES])
        files = {*self.files, *(file for given in self.records for file in files_of(given))}
        for path in targets:
            check_target(path, files)

    def keep_out_of_folders(self, data: Sequence[Path]) -> None:
        from climgui.io.targets import check_outside_records

        for given in self.records:
            check_outside_records(data, given, files_of(given))


def _unused_name(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate
