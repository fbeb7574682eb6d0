"""Projects: saving and restoring the workspace, and guarding unsaved work against quitting and crashes."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from climgui.analyses import all_analyses, result_type
from climgui.analyses.extract import EXTRACT
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import Styles
from climgui.core.machine import settings_folder
from climgui.core.options import Option, options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, as_paths
from climgui.gui.dialogs import ask, ask_file, ask_folder, ask_target
from climgui.gui.jobs import LatestRequest, failure_of, ignore
from climgui.gui.layout import Columns
from climgui.gui.opening import PROJECT_SUFFIX, RecentFiles
from climgui.gui.workspace import (
    OpenResult,
    OpenSource,
    SourceOrigin,
    Workspace,
    as_tuples,
    data_of,
    open_result,
    open_source,
)
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.io.projects import Project

_AUTOSAVE_RESULT_MS, _AUTOSAVE_FORM_MS = 1500, 60_000
# They mark an option that holds a result or an input, by its position in the project.
_RESULT, _SOURCE = "result_at", "source_at"


class Projects(QObject):
    changed = Signal()  # the path, or whether there is unsaved work

    def __init__(self, window: QWidget, workspace: Workspace, layout: Columns, recent: RecentFiles) -> None:
        super().__init__(window)
        self._window, self._workspace, self._layout, self._recent = window, workspace, layout, recent
        self.path: Path | None = None
        self._edits = self._saved_edits = 0
        self._absent: list[SourceState] = []
        self._recovery, self._offered = RecoveryFile(), list[RecoveryFile]()
        self._autosaving = LatestRequest(self._workspace.jobs)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        self._workspace.results_changed.connect(partial(self._edited, _AUTOSAVE_RESULT_MS))
        for signal in (workspace.source_changed, workspace.selection_changed, workspace.params_changed):
            signal.connect(partial(self._edited, _AUTOSAVE_FORM_MS))
        self._workspace.jobs.changed.connect(self.changed)  # a result may have been saved as a file of its own

    @property
    def unsaved(self) -> bool:
        """Outside a project, only results count as work."""
        worth_keeping = self.path is not None or any(entry.result.path is None for entry in self._workspace.results)
        return worth_keeping and self._edits != self._saved_edits

    def when_safe(self, then: Callable[[], object]) -> None:
        """Before anything that would drop unsaved work."""
        if not self.unsaved:
            then()
            return
        text = f"Save the changes to {self.path.name}?" if self.path else "Save the results in a project?"
        ask(self._window, "Unsaved work", text, {"&Save": lambda: self.save(then), "&Discard": then})

    def new(self) -> None:
        self.when_safe(lambda: self._begin(None))

    def save(self, then: Callable[[], object] | None = None) -> None:
        self._save_to(self.path, then) if self.path else self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        def chosen(path: Path) -> None:
            self._save_to(path if path.suffix == PROJECT_SUFFIX else path.with_name(path.name + PROJECT_SUFFIX), then)

        name = self.path.stem if self.path else "project"
        ask_target(self._window, "Save the project", name, {"climgui": "Projects"}, chosen)

    def open(self, path: Path, recovered: RecoveryFile | None = None) -> None:
        def work(progress: Progress) -> Project:
            from climgui.io.projects import load_project

            return load_project(path, result_type, progress)

        def loaded(project: Project) -> None:
            self._find_inputs(project, set(), partial(self._restore, path, recovered))

        self.when_safe(lambda: self._workspace.jobs.start(f"Opening {path.name}", work, loaded))

    def offer_recovery(self) -> None:
        if found := _abandoned_recovery_file():
            self._offered.append(found)
            answers = {"&Recover": lambda: self.open(found.path, found), "&Discard": found.discard}
            ask(self._window, "Unsaved work", "climgui was stopped with unsaved work. Recover it?", answers)

    def shut_down(self) -> None:
        self._timer.stop()
        self._recovery.discard()
        for found in (self._recovery, *self._offered):
            found.release()

    def _edited(self, delay: int) -> None:
        self._edits += 1
        if not self._timer.isActive() or self._timer.remainingTime() > delay:
            self._timer.start(delay)
        self.changed.emit()

    def _writer(self, path: Path) -> Callable[[Progress], None]:
        """Takes the state now, to be written later on a worker."""
        workspace, results = self._workspace, [entry.result for entry in self._workspace.results]
        absent = [each for each in self._absent if isinstance(each.origin, tuple) or each.origin in workspace.results]
        sources = [*map(SourceState.of, workspace.sources), *absent]
        state = {
            "results": [{"title": entry.title, "number": entry.number} for entry in workspace.results],
            "source": workspace.source and workspace.sources.index(workspace.source),
            "result": workspace.result and workspace.results.index(workspace.result),
            "analysis": workspace.analysis,
            "time": workspace.focus.time,
            "cluster": workspace.focus.cluster,
            "layout": self._layout.state(),
            "views": self._layout.panels.chosen_views(),
            "project": self.path and str(self.path),
        }

        def write(progress: Progress) -> None:
            from climgui.io.projects import save_project

            save_project(_as_project(sources, results, state), path, progress)

        return write

    def _save_to(self, path: Path, then: Callable[[], object] | None) -> None:
        self._workspace.commit_requested.emit()
        edits = self._edits

        def done(_: None) -> None:
            self.path, self._saved_edits = path, edits
            self._recent.remember([path], {})
            self._workspace.told.emit(f"Saved {path}")
            self._autosave()
            if then:
                then()

        self._workspace.jobs.start(f"Saving {path.name}", self._writer(path), done, must_finish=True)

    def _autosave(self) -> None:
        def failed(message: str) -> None:
            self._workspace.refused.emit(f"Unsaved work is not being kept against a crash. {message}")

        if not self.unsaved:
            self._autosaving.cancel()
            self._recovery.discard()
        elif self._recovery.claim():
            self._autosaving.request(self._writer(self._recovery.path), ignore, failed, interrupt=False)

    def _find_inputs(self, project: Project, skipped: set[Path], then: Callable[[Project], None]) -> None:
        missing = next((path for path in project.missing if path not in skipped), None)
        if not missing:
            then(project)
            return

        def found(path: Path) -> None:
            def work(_: Progress) -> Project:
                from climgui.io.projects import relocate

                beside = {p: path.with_name(p.name) for p in project.missing if path.with_name(p.name).exists()}
                return relocate(project, beside | {missing: path})

            self._workspace.jobs.start("", work, lambda moved: self._find_inputs(moved, skipped, then))

        browse = ask_file if missing.suffix and missing.suffix != ".zarr" else ask_folder
        answers = {
            "&Locate…": lambda: browse(self._window, f"Where is {missing.name}?", found),
            "&Go on without it": lambda: self._find_inputs(project, skipped | {missing}, then),
        }
        ask(self._window, "Missing input", f"The project's input {missing} is no longer there.", answers)

    def _restore(self, path: Path, recovered: RecoveryFile | None, project: Project) -> None:
        def done(restored: RestoredProject) -> None:
            own = project.state.get("project") if recovered else path
            self._begin(Path(own) if own else None)
            self._show(restored, project.state)
            if recovered:
                self._recovery = recovered
            else:
                self._saved_edits = self._edits
                self._recent.remember([path], {})
            self.changed.emit()

        self._workspace.jobs.start(f"Opening {path.name}", partial(restore, project), done)

    def _begin(self, path: Path | None) -> None:
        self._workspace.clear()
        self._workspace.moved_on.emit()
        self.path, self._absent, self._saved_edits = path, [], self._edits
        self._autosave()
        self.changed.emit()

    def _show(self, restored: RestoredProject, state: dict[str, Any]) -> None:
        workspace, self._absent = self._workspace, restored.absent
        for opened in restored.sources.values():
            workspace.add_source(opened)
        for entry in restored.results:
            workspace.add_result(entry)
        if state.get("source") in restored.sources:
            workspace.choose_source(restored.sources[state["source"]])
        if "result" in state:
            workspace.choose_result(dict(enumerate(restored.results)).get(state["result"]))
        if state.get("analysis") in all_analyses():
            workspace.choose_analysis(state["analysis"])
        if state.get("time") is not None:
            workspace.set_time(state["time"])
        workspace.set_cluster(state.get("cluster"))
        self._layout.restore(state.get("layout", {}))
        self._layout.panels.choose_views(state.get("views", {}))
        if restored.problems:
            workspace.refused.emit("\n".join(restored.problems))


@dataclass
class RestoredProject:
    sources: dict[int, OpenSource] = field(default_factory=dict)  # by position in the project
    results: list[OpenResult] = field(default_factory=list)
    # Sources that would not open. They stay in the project, in case their disk comes back.
    absent: list[SourceState] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SourceState:
    """What a project keeps of a source. `params` holds live values, such as results."""

    origin: SourceOrigin
    reading: ReadOptions
    files: tuple[Path, ...]
    shown: str
    selection: dict[str, Any]
    params: dict[str, dict[str, Any]]
    styles: Styles

    @classmethod
    def of(cls, opened: OpenSource) -> SourceState:
        """A copy, which a worker can write while the user goes on."""
        params = {analysis: dict(values) for analysis, values in opened.params.items()}
        reading = opened.source.read_options
        return cls(opened.origin, reading, opened.files, opened.shown, dict(opened.selection), params, opened.styles)


def _as_project(sources: list[SourceState], results: list[Result], state: dict[str, Any]) -> Project:
    """A form's inputs are stored after the open sources, so that they are found in the same way when they move."""
    from climgui.io.projects import Project, ProjectSource

    def stored(data: Any, reading: ReadOptions, files: tuple[Path, ...] = ()) -> ProjectSource:
        position = results.index(data) if isinstance(data, Result) else None
        return ProjectSource(tuple(map(Path, as_paths(data))), reading, files, position)

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [each for each in map(plain, value) if each is not None]
        data = value.data if isinstance(value, Input) else value
        if isinstance(data, Result) and data not in results:  # it was removed
            return None
        if isinstance(value, Input):
            kept.append(stored(data, value.read_options))
            return {_SOURCE: len(kept) - 1, "selection": value.selection.to_json()}
        return {_RESULT: results.index(value)} if isinstance(value, Result) else value

    kept = [stored(data_of(source.origin), source.reading, source.files) for source in sources]
    states = []
    for source in sources:
        params = {name: {key: plain(value) for key, value in form.items()} for name, form in source.params.items()}
        states.append({"shown": source.shown, "selection": source.selection, "params": params, "styles": source.styles})
    return Project(kept, results, state | {"sources": states})


def restore(project: Project, progress: Progress) -> RestoredProject:
    """Whatever `project.state` lacks keeps its default."""
    restored, tabs = RestoredProject(problems=list(project.damaged.values())), project.state.get("results")
    entries: dict[int, OpenResult] = {}
    for position, saved in project.by_position().items():
        state = tabs[position] if tabs else {}
        entries[position] = open_result(saved, state.get("title", ""))
        entries[position].number = state.get("number", 0)
    restored.results = list(entries.values())
    for position, (stored, state) in enumerate(zip(project.sources, _states(project, "sources"), strict=False)):
        if stored.result in project.damaged:
            continue
        origin = stored.paths if stored.result is None else entries[stored.result]
        shown, selection = state.get("shown", ""), as_tuples(state.get("selection", {}))
        params = {name: _form_values(project, name, form) for name, form in state.get("params", {}).items()}
        styles = state.get("styles", {})
        try:
            opened = open_source(origin, stored.reading, progress)
        except ClimguiError as error:
            restored.absent.append(SourceState(origin, stored.reading, stored.files, shown, selection, params, styles))
            restored.problems.append(failure_of(error))
            continue
        opened.ask_for(shown)
        opened.selection, opened.params, opened.styles = selection, params, styles
        restored.sources[position] = opened
    restored.problems += [f"{path.name} has changed since the project was saved." for path in project.changed]
    return restored


def _states(project: Project, part: str) -> list[dict[str, Any]]:
    return project.state.get(part) or [{} for _ in getattr(project, part)]


def _form_values(project: Project, analysis: str, saved: dict[str, Any]) -> dict[str, Any]:
    """Only what a saved file may set, which leaves out such things as a network address."""

    def revived(option: Option, value: Any) -> Any:
        if option.kind == "input" and isinstance(value, str):  # format 1 held a bare path
            return Input(value)
        if isinstance(value, list):
            return tuple(revived(option, each) for each in value)
        if not isinstance(value, dict):
            return value
        if _RESULT in value:
            return project.by_position().get(value[_RESULT])
        source = project.sources[value[_SOURCE]]
        if source.result in project.damaged:
            return None
        data = source.paths if source.result is None else project.by_position()[source.result]
        return Input(data, **source.reading.changed(), **value["selection"])

    known = all_analyses() | {EXTRACT.name: EXTRACT}
    declared = options_of(known[analysis].params) if analysis in known else ()
    return as_tuples({o.name: revived(o, saved[o.name]) for o in declared if o.repeated and o.name in saved})


class RecoveryFile:
    """Where unsaved work is kept against a crash. Each running copy has its own file, and holds a lock beside it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or _recovery_folder() / f"{secrets.token_hex(6)}.climgui"
        self._lock = QLockFile(str(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self) -> bool:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        """The lock is kept, so that a write that was still under way can be discarded later."""
        if self._lock.isLocked():
            self.path.unlink(missing_ok=True)


def _abandoned_recovery_file() -> RecoveryFile | None:
    """The newest file of a copy that no longer runs, claimed."""
    paths = sorted(_recovery_folder().glob("*.climgui"), key=lambda path: path.stat().st_mtime, reverse=True)
    return next((found for found in map(RecoveryFile, paths) if found.claim()), None)


def _recovery_folder() -> Path:
    return settings_folder() / "recovery"
