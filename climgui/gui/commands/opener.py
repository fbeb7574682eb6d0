"""Opening files, folders and examples."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.gui.commands.runner import split_options
from climgui.gui.dialogs.ask import ask_files, ask_folder, present
from climgui.gui.dialogs.importing import ImportDialog
from climgui.gui.items import Entry, OpenSource, as_tuples, name_of
from climgui.gui.preferences import Preferences
from climgui.gui.work import opening
from climgui.gui.workspace import Workspace
from climgui.io.read_options import ReadOptions

PROJECT_SUFFIX = ".climgui"


class Opener(QObject):
    project_chosen = Signal(object)

    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences

    def ask_for_files(self) -> None:
        ask_files(self._window, "Open data, results or a project", self.open)

    def ask_for_folder(self) -> None:
        ask_folder(self._window, "Open a folder of files, or a Zarr store", lambda path: self.open([path]))

    def ask_for_import(self) -> None:
        ask_files(self._window, "Import data", lambda paths: self._correct(paths, ReadOptions()))

    def open(self, paths: Sequence[Path], reading: ReadOptions | None = None) -> None:
        """Several data files make one record. Where they will not open, the user can correct how they are read."""
        if project := next((path for path in paths if path.suffix.lower() == PROJECT_SUFFIX), None):
            self.project_chosen.emit(project)
            return
        given = reading or ReadOptions()

        def failed(message: str) -> None:
            self._workspace.refused.emit(message)
            correct = partial(self._correct, paths, given, message)
            self._workspace.jobs.start("", lambda _: opening.can_be_corrected(paths), lambda can: can and correct())

        def done(items: list[OpenSource | Entry]) -> None:
            self._preferences.remember(list(paths), given.changed())
            for item in items:
                self._workspace.add_result(item) if isinstance(item, Entry) else self._add(item)

        self._workspace.jobs.start(f"Opening {name_of(paths)}", partial(opening.open_files, paths, given), done, failed)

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
                self._workspace.told.emit(f"The form is set for this example. Press Run to try {chosen.title}.")

        self._workspace.jobs.start(f"Opening the example {name}", partial(opening.open_example, name), done)

    def with_source_of(self, entry: Entry, then: Callable[[], object] = lambda: None) -> None:
        """Show a result beside the data it was made from, which are opened if need be."""

        def ready(opened: OpenSource | None = None) -> None:
            if opened:
                opened.selection = as_tuples(made.selection)
                self._add(opened)
            if entry in self._workspace.results:
                self._workspace.choose_result(entry)
                then()

        made = entry.result.provenance
        paths = [Path(file.path) for file in made.inputs]
        if self._workspace.source_of(entry):
            ready()
        else:
            work = partial(opening.open_source, paths, ReadOptions(**made.reading))
            self._workspace.jobs.start(f"Opening {name_of(paths)}", work, ready)

    def correct_reading(self) -> None:
        if opened := self._workspace.source:
            self._correct(opened.source.paths, opened.source.read_options)

    def _correct(self, paths: Sequence[Path], reading: ReadOptions, error: str = "") -> None:
        dialog = ImportDialog(self._window, self._workspace.jobs, paths, reading, error)
        dialog.opened.connect(self._add_imported)
        dialog.separated.connect(partial(self._open_each, paths))
        present(dialog)

    def _open_each(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self.open([path])

    def _add_imported(self, opened: OpenSource) -> None:
        self._preferences.remember(list(opened.source.paths), opened.source.read_options.changed())
        self._add(opened)

    def _add(self, opened: OpenSource) -> None:
        """Files that are open already are replaced, and keep what was set for them."""
        earlier = next((other for other in self._workspace.sources if other.source.paths == opened.source.paths), None)
        if earlier and earlier.source.variables.keys() == opened.source.variables.keys():
            opened.shown, opened.params = earlier.shown, earlier.params | opened.params
            opened.selection = opened.selection or earlier.selection
        self._workspace.moved_on.emit()
        self._workspace.add_source(opened)
        if earlier:
            self._workspace.close_source(earlier)
