"""Work on other threads, with its outcome handed back on the window's thread."""

from __future__ import annotations

import gc
import os
import re
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from climgui.analyses import all_analyses
from climgui.core.errors import Cancelled, ClimguiError, explain_failure, flag_of
from climgui.core.formulas import FormulaError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.views import View
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions

Work = Callable[[Progress], Any]
Done = Callable[[Any], object]
Failed = Callable[["Failure"], object]
_ANALYSES_AT_ONCE = 2
_IMPORTING, _IMPORTING_ANALYSIS = threading.Lock(), threading.Lock()
_COLLECT_MS = 500
_YOUNG_OBJECTS = 2000
_TICKS_BETWEEN_FULL = 10


def load_libraries() -> None:
    """Every job starts here, because two threads that import one package at once can deadlock."""
    with _IMPORTING:
        import_module("climgui.api")
        import_module("xarray")  # which the API loads only on first use


def load_analysis(name: str) -> None:
    """Likewise for an analysis's own libraries, which other jobs need not wait for."""
    with _IMPORTING_ANALYSIS:
        all_analyses()[name].computation()


class Failure(str):
    """A failure as the window words it. It knows the options that it is about, so that their fields can be marked."""

    options: tuple[str, ...] = ()
    formula, place = "", 0  # as in `FormulaError`
    entry: Any = None  # which of the option's rows or files is at fault, where that is known


def failure_of(error: BaseException, analysis: str = "") -> Failure:
    """An option is called by its label: that of `analysis`, where labels differ."""
    analyses = sorted(all_analyses().values(), key=lambda each: each.name == analysis)
    owners = (ReadOptions, Selection, *(each.params for each in analyses))
    labels = {option.name: option.label for owner in owners for option in options_of(owner)}
    text = explain_failure(error, lambda name: f"“{labels[name]}”" if name in labels else flag_of(name))
    if isinstance(error, ClimguiError) and error.options and error.options[0] in labels:
        text = with_label(text, error.options[0], labels[error.options[0]])
    failure = Failure(text)
    if isinstance(error, ClimguiError):
        failure.options = error.options
    if isinstance(error, FormulaError):
        failure.formula, failure.place = error.formula, error.place
    return failure


def with_label(message: str, name: str, label: str) -> str:
    """For a refusal that starts with an option's name, as in "clusters is 50"."""
    return re.sub(rf"^{name}(?= is | needs |:)", lambda _: label, message)


def ignore(_: Any) -> None:
    """For an outcome, or a failure, that nobody needs."""


@dataclass(eq=False)
class Job:
    """The worker only sets `fraction`, `text` and `view`; the window looks at them on a timer."""

    title: str  # empty for a job that the user does not see
    must_finish: bool = False  # a save, which quitting waits for
    analysis: str = ""  # the one that it runs
    fraction: float = 0.0
    text: str = "Waiting"
    view: View | None = None
    cancelled: bool = False
    progress: Progress = field(init=False)

    def __post_init__(self) -> None:
        self.progress = Progress(
            self._report, lambda view: setattr(self, "view", view), on_warning=ignore
        )  # they are notes too

    def cancel(self) -> None:
        self.cancelled = True
        self.progress.cancel()

    def _report(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text


class Jobs(QObject):
    changed = Signal()  # a visible job began or ended
    failed = Signal(str)  # for jobs that do not handle their own failure
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(32, "climgui-job")
        self._analysis_pool = ThreadPoolExecutor(_ANALYSES_AT_ONCE, "climgui-analysis")
        self._running: dict[Job, tuple[Future[Any], Done | None, Failed | None, Callable[[], None] | None]] = {}
        self._stopped = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def visible(self) -> list[Job]:
        return [job for job in self._running if job.title]

    @property
    def idle(self) -> bool:
        return not self._running

    def start(
        self,
        title: str,
        work: Work,
        done: Done | None = None,
        failed: Failed | None = None,
        *,
        after: Callable[[], None] | None = None,
        analysis: str = "",
        must_finish: bool = False,
    ) -> Job:
        """`after` is called however the job ends. Only a job that runs an `analysis` waits its turn."""
        job = Job(title, must_finish, analysis)
        if self._stopped:
            return job
        future = (self._analysis_pool if analysis else self._pool).submit(_perform, job, work)
        self._running[job] = future, done, failed, after
        future.add_done_callback(lambda _: self._ended.emit(job))
        if title:
            self.changed.emit()
        return job

    def cancel(self, job: Job) -> None:
        job.cancel()
        if job in self._running:
            self._running[job][0].cancel()

    def cancel_all(self) -> None:
        """All that the user sees, except saves."""
        for job in self.visible:
            if not job.must_finish:
                self.cancel(job)

    def stop(self) -> None:
        """Cancel everything, and wait for the threads to end."""
        self._stopped = True
        for job in list(self._running):
            self.cancel(job)
        self._analysis_pool.shutdown()
        self._pool.shutdown()
        self._running.clear()

    def _deliver(self, job: Job) -> None:
        if job not in self._running:
            return
        future, done, failed, after = self._running.pop(job)
        try:
            error = Cancelled() if future.cancelled() else future.exception()
            if error is None:
                # A save that ended before the cancel reached it has happened, and must be reported.
                if done and (job.must_finish or not job.cancelled):
                    done(future.result())
            elif not (job.cancelled or isinstance(error, Cancelled)):
                if os.environ.get("CLIMGUI_DEBUG"):
                    traceback.print_exception(error)
                (failed or self.failed.emit)(failure_of(error, job.analysis))
        finally:
            if after:
                after()
            if job.title:
                self.changed.emit()


def _perform(job: Job, work: Work) -> Any:
    job.text = ""
    load_libraries()
    if job.analysis:
        load_analysis(job.analysis)
    job.progress.check()
    return work(job.progress)


class LatestRequest:
    """One piece of work at a time, where a new request replaces any that still waits."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._job: Job | None = None
        self._next: tuple[Work, Done, Failed | None] | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def request(self, work: Work, done: Done, failed: Failed | None = None, *, interrupt: bool = True) -> None:
        """Without `interrupt` the work under way is still delivered, so that dragging a slider shows frames."""
        if interrupt:
            self.cancel()
        self._next = work, done, failed
        if not self.busy:
            self._start_next()

    def cancel(self) -> None:
        self._next = None
        if self._job:
            self._jobs.cancel(self._job)

    def _start_next(self) -> None:
        request, self._next = self._next, None
        self._job = self._jobs.start("", *request, after=self._start_next) if request else None


class GarbageCollector(QObject):
    """Collects on the window's thread only: a Qt object destroyed on a worker crashes the program."""

    def __init__(self, parent: QObject, is_idle: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._is_idle, self._was_enabled = is_idle, gc.isenabled()
        gc.disable()
        self._timer = QTimer(self, interval=_COLLECT_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        young, _, rounds = gc.get_count()
        if rounds >= _TICKS_BETWEEN_FULL and self._is_idle():  # a full pass is slow enough to be felt
            gc.collect()
        elif young > _YOUNG_OBJECTS:
            gc.collect(1)
