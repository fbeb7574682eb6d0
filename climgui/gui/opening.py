"""The commands that open files, folders, examples and a result's series."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.gui.dialogs import ask_files, ask_folder, show_dialog
from climgui.gui.importing import ImportDialog
from climgui.gui.open_results import OpenResult, open_result
from climgui.gui.open_sources import OpenSource, SourceOrigin, as_tuples, name_of, open_source, split_options
from climgui.gui.recent_files import RecentFiles
from climgui.gui.workspace import Workspace
from climgui.io.project_names import PROJECT_SUFFIX
from climgui.io.read_options import ReadOptions


class OpenCommands(QObject):
    project_chosen = Signal(object)

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace, self.recent = window, workspace, RecentFiles(self)

    def ask_for_files(self) -> None:
        ask_files(self._window, "Open data, results or a project", self.open)

    def ask_for_folder(self) -> None:
        ask_folder(self._window, "Open a folder of files, or a Zarr store", lambda path: self.open([path]))

    def ask_for_import(self) -> None:
        ask_files(self._window, "Import data", lambda paths: self._correct(tuple(paths), ReadOptions()))

    def open(self, paths: Sequence[Path], reading: ReadOptions | None = None) -> None:
        """Several data files make one record. Where they will not open, the user can correct how they are read."""
        if project := next((path for path in paths if path.suffix.lower() == PROJECT_SUFFIX), None):
            self.project_chosen.emit(project)
            return
        given = reading or ReadOptions()

        def failed(message: str) -> None:
            self._workspace.refused.emit(message)
            correct = partial(self._correct, tuple(paths), given, message)
            self._workspace.jobs.start("", lambda _: can_be_corrected(paths), lambda can: can and correct())

        def done(items: list[OpenSource | OpenResult]) -> None:
            self.recent.remember(list(paths), given.changed())
            for item in items:
                if isinstance(item, OpenResult):
                    self._workspace.add_result(item)
                else:
                    self._add(item)
                    if not self._workspace.drafted:
                        self._workspace.step_wanted.emit("Data")

        self._workspace.jobs.start(f"Opening {name_of(tuple(paths))}", partial(open_files, paths, given), done, failed)

    def open_patterns(self, names: Sequence[str]) -> None:
        """As they come from a shell, which on Windows leaves `*.nc` to the program."""

        def work(_: Progress) -> tuple[Path, ...]:
            from climgui.io.formats.finding import expand_patterns

            return expand_patterns(names)

        self._workspace.jobs.start("Opening", work, self.open)

    def open_recent(self, recent: dict[str, Any]) -> None:
        try:
            reading = ReadOptions(**recent["reading"])
        except (ClimguiError, TypeError):  # noted by another version
            reading = ReadOptions()
        self.open([*map(Path, recent["paths"])], reading)

    def open_example(self, name: str, analysis: str = "") -> None:
        """With the forms filled in for `analysis`, or for the first that the example suits."""
        suited = [each for each in all_analyses().values() if each.example == name]
        chosen = next((each for each in suited if analysis in ("", each.name)), None)

        def done(opened: OpenSource) -> None:
            opened.params = {each.name: split_options(each.example_options)[0] for each in suited}
            self._add(opened)
            if chosen:
                self._workspace.fill_forms(chosen.name, *split_options(chosen.example_options))
                self._workspace.step_wanted.emit("Analyse")
                self._workspace.told.emit(f"The form is set for this example. Press Run to try {chosen.title}.")

        self._workspace.jobs.start(f"Opening the example {name}", partial(open_example, name), done)

    def open_series(self, entry: OpenResult, then: Callable[[], object] | None = None) -> None:
        """A result's series as data, for another analysis."""

        def show(opened: OpenSource) -> None:
            if opened in self._workspace.sources:
                self._workspace.choose_source(opened)
            else:
                self._add(opened)
            if then and self._workspace.source is opened:
                then()
            elif not then:
                self._workspace.told.emit(f"The series of {entry.name} are open as data. Choose an analysis.")

        if opened := self._workspace.source_from(entry):
            show(opened)
        else:
            self._workspace.jobs.start("Opening the series", partial(open_source, entry, ReadOptions()), show)

    def with_source_of(self, entry: OpenResult, then: Callable[[], object] = lambda: None) -> None:
        """Show a result beside the data it was made from, which are opened if need be."""

        def ready(opened: OpenSource | None = None) -> None:
            if opened:
                opened.selection, opened.added = as_tuples(record.selection), self._workspace.added_to(entry.result)
                self._add(opened)
            if entry in self._workspace.results:
                self._workspace.choose_result(entry)
                then()

        record = entry.result.provenance.data
        if self._workspace.source_of(entry):
            ready()
        elif origin := self._workspace.origin_of(record):
            work = partial(open_source, origin, ReadOptions(**record.reading))
            self._workspace.jobs.start(f"Opening {name_of(origin)}", work, ready)

    def correct_reading(self) -> None:
        if opened := self._workspace.source:
            self._correct(opened.origin, opened.source.read_options).offer_quantities(opened)

    def _correct(self, origin: SourceOrigin, reading: ReadOptions, error: str = "") -> ImportDialog:
        dialog = ImportDialog(self._window, self._workspace.jobs, origin, reading, error)
        dialog.opened.connect(self._add_imported)
        dialog.separated.connect(self._open_each)
        show_dialog(dialog)
        return dialog

    def _open_each(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self.open([path])

    def _add_imported(self, opened: OpenSource) -> None:
        if opened.paths:
            self.recent.remember(list(opened.paths), opened.source.read_options.changed())
        self._add(opened)

    def _add(self, opened: OpenSource) -> None:
        """Data that are open already are replaced, and keep what was set for them."""
        if isinstance(opened.origin, OpenResult) and opened.origin not in self._workspace.results:
            return  # it was removed while its series opened
        earlier = self._workspace.source_from(opened.origin)
        if isinstance(opened.origin, OpenResult) and not earlier and (base := self._workspace.source_of(opened.origin)):
            self._workspace.commit_requested.emit()
            opened.carry_from(base)
        if earlier and earlier.source.variables.keys() == opened.source.variables.keys():
            opened.params, opened.styles = earlier.params | opened.params, earlier.styles
            opened.ask_for(earlier.shown)
            opened.selection = opened.selection or earlier.selection
        self._workspace.moved_on.emit()
        self._workspace.add_source(opened)
        if earlier:
            self._workspace.close_source(earlier)


def open_example(name: str, progress: Progress) -> OpenSource:
    from climgui.io.examples import example_path

    return open_source((example_path(name),), ReadOptions(), progress)


def open_files(paths: Sequence[Path], reading: ReadOptions, progress: Progress) -> list[OpenSource | OpenResult]:
    """Saved results of an analysis open as such, and all other files as one source."""
    from climgui.analyses.run import load
    from climgui.io.results import saved_analysis

    results = [path for path in paths if saved_analysis(path) in all_analyses()]
    data = tuple(path for path in paths if path not in results)
    entries = [open_result(load(path), path.stem) for path in results]
    return [*([open_source(data, reading, progress)] if data else []), *entries]


def can_be_corrected(paths: Sequence[Path]) -> bool:
    """Whether settings might help with files that would not open. None helps a missing, empty or foreign one."""
    from climgui.io.formats.finding import data_files, format_of
    from climgui.io.results import saved_analysis

    try:
        return all(format_of(file) and not saved_analysis(file) for file in data_files(paths))
    except ClimguiError:
        return False
