"""Projects: saving and opening them, and guarding unsaved work against quitting and other windows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from climgui.analyses import result_type
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.gui.dialogs import ask, ask_file, ask_folder, ask_target
from climgui.gui.jobs import Job, LatestRequest, ignore
from climgui.gui.layout import Columns
from climgui.gui.project_state import RestoredProject, Snapshot, SourceState, restore, show_project, snapshot_of
from climgui.gui.recent_files import RecentFiles
from climgui.gui.recovery import Autosave, Recovery, UnsavedWork
from climgui.gui.workspace import Workspace
from climgui.io.project_names import changed_elsewhere

if TYPE_CHECKING:
    from climgui.io.projects import Project

_AUTOSAVE_RESULT_MS, _AUTOSAVE_FORM_MS, _LOOK_MS = 1500, 60_000, 10_000
Then = Callable[[], object]


@dataclass(frozen=True)
class ProjectFile:
    """The project's file as this window last opened or saved it."""

    path: Path
    revision: str | None
    damaged: tuple[str, ...] = ()  # a sentence for each of its results that would not open


class Projects(QObject):
    changed = Signal()  # the path, or whether there is unsaved work

    def __init__(self, window: QWidget, workspace: Workspace, layout: Columns, recent: RecentFiles) -> None:
        super().__init__(window)
        self._window, self._workspace, self._layout, self._recent = window, workspace, layout, recent
        self._file: ProjectFile | None = None
        self._revision_on_disk: str | None = None  # at the last look
        self._edits = self._saved_edits = 0
        self._absent: list[SourceState] = []
        self._saving: Job | None = None
        self._after_saving: list[Then] = []
        self._after_jobs: Then | None = None  # quitting or opening, while it waits for runs and saves
        self.recovery = Recovery(window, workspace, self._unsaved_work)
        self._looking, self._look_timer = LatestRequest(workspace.jobs), QTimer(self, interval=_LOOK_MS)
        self._look_timer.timeout.connect(self.look_at_files)
        self._look_timer.start()
        for signal in (workspace.results_changed, workspace.report_changed):
            signal.connect(partial(self._edited, _AUTOSAVE_RESULT_MS))
        for signal in (workspace.source_changed, workspace.selection_changed, workspace.params_changed):
            signal.connect(partial(self._edited, _AUTOSAVE_FORM_MS))
        workspace.reworded.connect(partial(self._edited, _AUTOSAVE_FORM_MS))
        workspace.jobs.changed.connect(self._follow_jobs)
        workspace.refused.connect(self._stop_waiting)

    @property
    def path(self) -> Path | None:
        return self._file.path if self._file else None

    @property
    def has_work(self) -> bool:
        return bool(self._file or self._workspace.results or self._workspace.pending)

    @property
    def unsaved(self) -> bool:
        """As of the last look at the files. Outside a project, only results and their report count as work."""
        workspace = self._workspace
        worth_keeping = self._file or any(entry.shown.path is None or workspace.report for entry in workspace.results)
        return bool(worth_keeping) and self._edits != self._saved_edits

    # Leaving

    def when_safe(self, then: Then) -> None:
        """Before anything that would drop work. It starts over after each answer, since a run may end meanwhile."""
        self._workspace.commit_requested.emit()
        if not self.has_work:
            then()
            return
        work, note = self._look()

        def done(found: Any) -> None:
            note(found)
            self._ask_to_leave(then)

        self._workspace.jobs.start("", work, done)

    def _ask_to_leave(self, then: Then) -> None:
        jobs, again = self._workspace.jobs, partial(self.when_safe, then)
        runs = [run.job for run in self._workspace.pending if not run.job.cancelled]

        def stop() -> None:
            for job in runs:
                jobs.cancel(job)
            again()

        if runs:
            text = f"Still running: {listed(job.title for job in runs)}."
            ask(self._window, "A run is under way", text, {"&Wait": partial(self._wait, again), "&Stop": stop})
        elif any(job.must_finish for job in jobs.visible):
            self._wait(again)
        elif self.unsaved:
            text = f"Save the changes to {self.path.name}?" if self.path else "Save the results in a project?"
            ask(self._window, "Unsaved work", text, {"&Save": partial(self.save, again), "&Discard": then})
        else:
            then()

    def _wait(self, then: Then) -> None:
        self._after_jobs = then
        self._workspace.told.emit("climgui goes on as soon as the work under way is done.")
        self._follow_jobs()

    def _stop_waiting(self) -> None:
        """A run or a save that fails must be seen."""
        self._after_jobs = None

    def _follow_jobs(self) -> None:
        if not any(job.must_finish or job.analysis for job in self._workspace.jobs.visible):
            self.look_at_files()  # a save may have replaced a result's file
            then, self._after_jobs = self._after_jobs, None
            if then:
                then()
        self.changed.emit()

    def shut_down(self) -> None:
        self._look_timer.stop()
        self.recovery.shut_down()

    # Files that no longer hold what was saved in them

    def look_at_files(self) -> None:
        if self.has_work:
            self._looking.request(*self._look(), ignore, interrupt=False)

    def _look(self) -> tuple[Callable[[Progress], Any], Callable[[Any], None]]:
        """The work and the `done` of a job."""
        file, saved = self._file, [(e.shown, e.shown.path) for e in self._workspace.results if e.shown.path]

        def work(_: Progress) -> tuple[str | None, list[tuple[Result, Path]]]:
            from climgui.io.projects import project_revision
            from climgui.io.results import is_saved

            return project_revision(file.path) if file else None, [pair for pair in saved if not is_saved(pair[0])]

        def done(found: tuple[str | None, list[tuple[Result, Path]]]) -> None:
            revision, replaced = found
            for result, path in replaced:
                if result.path == path:
                    result.path = None
                    self._edited(0)
            if file is self._file and not self._saving and revision != self._revision_on_disk:
                self._revision_on_disk = revision
                self._edited(0)

        return work, done

    # Saving

    def save(self, then: Then | None = None) -> None:
        if self._saving:
            self._after_saving.append(partial(self.save, then))
        elif self.path:
            self._save_to(self.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then | None = None) -> None:
        name = self.path.stem if self.path else "project"
        ask_target(self._window, "Save the project", name, {"climgui": "Projects"}, lambda p: self._save_to(p, then))

    def _save_to(self, path: Path, then: Then | None) -> None:
        if self._saving:
            self._after_saving.append(partial(self._save_to, path, then))
            return
        own = self._file if self._file and self._file.path == path else None
        write = partial(self._write, path, own.revision if own else None, then)
        if own and own.damaged:
            text = "\n".join([*own.damaged, "Saving under this name drops what is left of it for good."])
            answers = {"Save under &another name…": partial(self.save_as, then), "Save &without it": write}
            ask(self._window, "A damaged result", text, answers)
        else:
            write()

    def _write(self, path: Path, expected: str | None, then: Then | None) -> None:
        """Asks, unless the file still has the `expected` revision. `None` stands for any."""
        if self._saving:
            self._after_saving.append(partial(self._save_to, path, then))
            return
        self._workspace.commit_requested.emit()
        edits, snapshot = self._edits, self._snapshot()

        def work(progress: Progress) -> str | None:
            from climgui.io.projects import ProjectChanged, save_project

            try:
                with self.recovery.writing:
                    project = snapshot.project()
                    return save_project(
                        project, path, progress, expected=expected, autosave=self.recovery.autosave.path
                    )
            except ProjectChanged:
                return None

        def done(revision: str | None) -> None:
            if revision is None:
                self._after_saving.clear()
                self._ask_about_conflict(path, then)
                return
            self._file, self._revision_on_disk, self._saved_edits = ProjectFile(path, revision), revision, edits
            self._recent.remember([path], {})
            self._workspace.told.emit(f"Saved {path}")
            self.recovery.keep()
            if then:
                self._after_saving.append(then)

        def after() -> None:
            waiting, self._after_saving, self._saving = self._after_saving, [], None
            for each in waiting:
                each()

        self._saving = self._workspace.jobs.start(f"Saving {path.name}", work, done, after=after, must_finish=True)

    def _ask_about_conflict(self, path: Path, then: Then | None) -> None:
        text = f"{changed_elsewhere(path)} Replacing it loses those changes."
        answers = {
            "Save under &another name…": partial(self.save_as, then),
            "&Replace it": partial(self._write, path, None, then),
        }
        ask(self._window, "The project has changed", text, answers)

    def _snapshot(self, **more: Any) -> Snapshot:
        return snapshot_of(self._workspace, self._layout, self._absent, more)

    # Unsaved work

    def _edited(self, delay: int) -> None:
        self._edits += 1
        self.recovery.keep_within(delay)
        self.changed.emit()

    def _unsaved_work(self) -> UnsavedWork | None:
        if not self.unsaved:
            return None
        file = self._file
        # Only an autosave names the project's full path, since it never leaves this computer.
        where = {"project": str(file.path), "revision": file.revision, "damaged": file.damaged} if file else {}
        return UnsavedWork(self._snapshot(**where), self.path)

    def offer_recovery(self) -> None:
        self.recovery.offer(lambda found: self.open(found.path, found))

    # Opening

    def new(self) -> None:
        self.when_safe(self._begin)

    def open(self, path: Path, recovered: Autosave | None = None) -> None:
        """The work in the window is asked about last, when the project is ready to take its place."""
        path, jobs, before = path.expanduser().absolute(), self._workspace.jobs, self._file

        def load(progress: Progress) -> Project:
            from climgui.io.projects import load_project

            return load_project(path, result_type, progress)

        def found(project: Project) -> None:
            def ready(restored: RestoredProject) -> None:
                self.when_safe(partial(take, project, restored))

            jobs.start(f"Opening {path.name}", partial(restore, project), ready)

        def take(project: Project, restored: RestoredProject) -> None:
            if self._file is not before and self.path == path and self._revision_on_disk != project.revision:
                self.open(path)  # it was saved while it opened
            elif recovered:
                self._begin(_file_of_autosave(project.state))
                self.recovery.recovered.append(recovered)
                self._show(restored, project.state)
                self._edited(0)
            else:
                self._begin(ProjectFile(path, project.revision, tuple(restored.damaged)))
                self._show(restored, project.state)
                self._saved_edits = self._edits
                self._recent.remember([path], {})
                self.changed.emit()

        jobs.start(f"Opening {path.name}", load, lambda project: self._find_inputs(project, set(), found))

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

    def _begin(self, file: ProjectFile | None = None) -> None:
        self._workspace.clear()
        self._workspace.moved_on.emit()
        self._file, self._revision_on_disk = file, file.revision if file else None
        self._absent, self._saved_edits = [], self._edits
        self.recovery.keep()
        self.changed.emit()

    def _show(self, restored: RestoredProject, state: dict[str, Any]) -> None:
        self._absent = restored.absent
        show_project(self._workspace, self._layout, restored, state)


def _file_of_autosave(state: dict[str, Any]) -> ProjectFile | None:
    """Version 0.1.0 noted no revision, so the first save asks."""
    if not state.get("project"):
        return None
    return ProjectFile(Path(state["project"]), state.get("revision", "unknown"), tuple(state.get("damaged", ())))
