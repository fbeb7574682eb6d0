"""The state of the window. Its parts talk to this and never to each other, which is the whole of the linking.

The window imports its modules before the first paint, so they import the heavy libraries only in what workers call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle, with_style
from climgui.core.progress import Progress
from climgui.core.provenance import InputRecord
from climgui.core.result import Result
from climgui.core.study import plan_key, with_choices
from climgui.core.views import Focus
from climgui.data.inputs import Input
from climgui.gui.jobs import Failure, Job, Jobs, LatestRequest, failure_of, ignore
from climgui.gui.open_results import OpenResult, open_result
from climgui.gui.open_sources import ADDED, OpenSource, SourceOrigin, data_of, paths_of
from climgui.gui.wording import settings_in_words, title_of

if TYPE_CHECKING:
    from climgui.data.source import Source

_REMOVALS_KEPT = 10


@dataclass(eq=False)
class PendingRun:
    """A run under way. It has a tab from the start, so that its end need not move the user."""

    title: str
    source: OpenSource | None
    before: OpenResult | None  # what was shown, to go back to if nothing comes of it
    job: Job = field(init=False)


class Workspace(QObject):
    source_changed = Signal()  # the current one, or the list of them
    selection_changed = Signal()  # or the variable shown
    selection_edited = Signal()  # follows that, where the user did it
    params_changed = Signal()  # or the analysis chosen
    result_changed = Signal()  # the current one
    results_changed = Signal()  # the list of them
    reworded = Signal()  # the current one, as its controls make it
    restyled = Signal()  # a figure of a source or a result
    report_changed = Signal()
    pending_changed = Signal()  # the runs under way
    variables_changed = Signal()  # those that the selection defines
    problem_changed = Signal()
    focus_changed = Signal()
    spans_changed = Signal(object)
    commit_requested = Signal()  # forms hand over what is still being typed
    form_awaits = Signal()
    step_wanted = Signal(str)  # of the request column
    removed = Signal(str)  # news of a removal that can be undone
    told = Signal(str)
    refused = Signal(str)
    moved_on = Signal()  # earlier messages are out of date
    hovered = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.sources: list[OpenSource] = []
        self.source: OpenSource | None = None
        self.results: list[OpenResult] = []
        self.result: OpenResult | None = None
        self.pending: list[PendingRun] = []
        self.awaited: PendingRun | None = None  # the one whose tab is chosen
        self.removals: list[tuple[OpenResult, list[OpenSource]]] = []  # each with its open series; the latest last
        self.report: dict[str, Any] = {}  # the plan that `core.study.planned_study` reads; replaced, never changed
        self.problem: Failure | None = None  # of the request as it stands
        self._controls: dict[str, dict[str, tuple[Any, Any]]] = {}  # by analysis: each one's value, and its default
        self.analysis = next(iter(all_analyses()))
        self.focus = Focus()
        self.drafted = False  # a next step filled in the form, which has not been run yet
        self._caching: dict[OpenSource, tuple[object, Job]] = {}
        self._wording = LatestRequest(self.jobs)
        self.jobs.failed.connect(self.refused)
        self.selection_changed.connect(self._cache_series)

    # Sources

    def add_source(self, opened: OpenSource) -> None:
        """A drafted form comes along, since the step may have been meant for other data."""
        if self.drafted and self.source:
            opened.params.setdefault(self.analysis, dict(self.source.params.get(self.analysis, {})))
        self.sources.append(opened)
        self.choose_source(opened)

    def choose_source(self, opened: OpenSource | None) -> None:
        """Its latest result comes with it."""
        self._show(opened, next((e for e in reversed(self.results) if opened and opened.made(e.result)), None))

    def close_source(self, opened: OpenSource) -> None:
        self.sources.remove(opened)
        if opened in self._caching:
            self.jobs.cancel(self._caching.pop(opened)[1])
        if opened is not self.source:
            self.source_changed.emit()
        elif self.sources:
            self.choose_source(self.sources[-1])
        else:
            self._show(None, self.result)
        opened.source.close()

    def close_current_source(self) -> None:
        if self.source:
            self.close_source(self.source)

    def source_from(self, origin: SourceOrigin) -> OpenSource | None:
        return next((opened for opened in self.sources if opened.origin == origin), None)

    def source_of(self, entry: OpenResult) -> OpenSource | None:
        return next((opened for opened in (self.source, *self.sources) if opened and opened.made(entry.result)), None)

    def origin_of(self, record: InputRecord) -> SourceOrigin | None:
        """Where a run's input is: its files, a result in the window, or that result's file. Else a refusal is shown."""
        for entry in self.results:
            if entry.result.provenance.fingerprint == record.fingerprint:
                return entry
        if paths := (Path(record.saved_at),) if record.saved_at else paths_of(record):
            return paths
        remedy = "Rerun still works." if record.result else "It was in Python's memory. Open a file that holds it."
        self.refused.emit(f"This result builds on {record.name}, which is gone. {remedy}")
        return None

    def added_to(self, result: Result) -> tuple[Input, ...]:
        """The files that were added to a result's data, as far as they are still there."""
        found = [(self.origin_of(record), record) for record in result.provenance.under(ADDED)]
        return tuple(Input(data_of(origin), **each.reading, **each.selection) for origin, each in found if origin)

    def show_variable(self, name: str) -> None:
        if not self.source or name == self.source.shown:
            return
        if name in self.source.variables:
            self.source.shown = name
            self.selection_changed.emit()
            self.selection_edited.emit()
        else:
            self.source.awaited_variable = name

    def define(self, opened: OpenSource, defined: Source) -> None:
        """Take the variables that the selection defines. One that is new, or has a new formula, is shown."""
        awaited, opened.awaited_variable = opened.awaited_variable, ""
        if defined is opened.defined:
            return
        before = {name: info.attrs.get("formula") for name, info in opened.variables.items()}
        opened.defined = defined
        now = {name: info.attrs.get("formula") for name, info in defined.variables.items()}
        new = [name for name in now if name not in before or now[name] != before[name]]
        wanted = [awaited, *new[:1], opened.shown, *defined.default_variables]
        opened.shown = next(name for name in wanted if name in opened.variables)
        if opened is self.source:
            self._cache_series()
            self.variables_changed.emit()

    def set_problem(self, problem: Failure | None) -> None:
        if problem or self.problem:
            self.problem = problem
            self.problem_changed.emit()

    def select(self, changes: Mapping[str, Any]) -> None:
        if self.source:
            self.source.select(changes)
            self.selection_changed.emit()
            self.selection_edited.emit()

    def fill_forms(self, analysis: str, params: Mapping[str, Any], selection: Mapping[str, Any]) -> None:
        self.commit_requested.emit()
        if self.source:
            params = dict(params)
            self.source.selection, self.source.added = dict(selection), params.pop(ADDED, self.source.added)
            variables = selection.get("var") or ()
            if variables and self.source.shown not in variables:
                self.source.ask_for(variables[0])
            self.selection_changed.emit()
            self.source.set_params(analysis, params)
        self.analysis, self.drafted = analysis, False
        self.params_changed.emit()

    def await_user(self) -> None:
        self.drafted = True
        self.told.emit("The form is filled in. Complete it, and press Run.")
        self.form_awaits.emit()

    def choose_analysis(self, name: str) -> None:
        self.commit_requested.emit()
        self.analysis, self.drafted = name, False
        self.params_changed.emit()

    def set_params(self, analysis: str, values: dict[str, Any]) -> None:
        if self.source:
            self.source.set_params(analysis, values)
            self.params_changed.emit()

    # Results

    def start_run(
        self,
        title: str,
        analysis: str,
        work: Callable[[Progress], OpenResult],
        source: OpenSource | None,
    ) -> None:
        """Its tab is chosen now. If the user has gone to another by its end, they are left there."""
        run = PendingRun(title, source, self.awaited.before if self.awaited else self.result)
        asked = source and source.options_for(self.analysis)

        def done(entry: OpenResult) -> None:
            self.add_result(entry, show=self.awaited is run)
            if not entry.seen:
                self.told.emit(f"{entry.name} is ready, on its own tab.")
            elif entry.verdict:
                self.told.emit(entry.verdict)

        def failed(failure: Failure) -> None:
            self.refused.emit(failure)
            still_asked = self.source and self.source is source and self.source.options_for(self.analysis) == asked
            if still_asked and failure.options:
                self.set_problem(failure)

        def after() -> None:
            if run in self.pending:
                self.pending.remove(run)
                if self.awaited is run:
                    kept = run.before in self.results and self.source_of(run.before) is self.source
                    self._show(self.source, run.before if kept else None)
                self.pending_changed.emit()

        run.job = self.jobs.start(title, work, done, failed, after=after, analysis=analysis)
        self.pending.append(run)
        self.await_run(run)
        self.pending_changed.emit()

    def await_run(self, run: PendingRun) -> None:
        self._show(run.source if run.source in self.sources else None, None, run)

    def add_result(self, entry: OpenResult, show: bool = True) -> None:
        numbers = (other.number for other in (*self.results, *(removed for removed, _ in self.removals)))
        entry.number = entry.number or 1 + max(numbers, default=0)
        self._word(entry)
        self.results.append(entry)
        self.results_changed.emit()
        if show:
            self.choose_result(entry)

    def _word(self, entry: OpenResult) -> None:
        made = entry.shown.provenance
        given = {record.fingerprint for record in made.inputs[1:]}
        built_on = next((other for other in self.results if other.fingerprint in given and other.clusters), None)
        entry.settings = settings_in_words(made, built_on.result.cluster_names if built_on else ())
        alike = [other.settings for other in self.results if other.result.analysis == made.analysis]
        entry.title = entry.title or title_of(entry.result, entry.settings, alike[-1] if alike else None)

    def choose_result(self, entry: OpenResult | None) -> None:
        self._show(self.source_of(entry) if entry else self.source, entry)

    def on_result(self, act: Callable[[OpenResult], object]) -> Callable[[], object]:
        """For a button: `act` on whichever result is current when it is pressed."""
        return lambda: self.result and act(self.result)

    def rename_result(self, entry: OpenResult, title: str) -> None:
        if title.strip() not in ("", entry.title):
            entry.title = title.strip()
            self.plan_report(with_choices(self.report, plan_key(entry.number, entry.result), name=entry.title))
        self.results_changed.emit()

    def relabel(self, entry: OpenResult, change: Callable[[Result], Result]) -> None:
        """Give a result's clusters other names or colours. The forms that build on it follow."""
        before = entry.result
        try:
            result = entry.result = entry.shown = change(entry.shown)
        except ClimguiError as error:
            self.refused.emit(failure_of(error))
            return
        self._put_in_forms(before, result)

        def done(worded: OpenResult) -> None:
            if entry.result is result:
                entry.take_words(worded)
                entry.offers, entry.fingerprint = worded.offers, worded.fingerprint
                self._word(entry)
                self.results_changed.emit()
                if entry is self.result:
                    self.result_changed.emit()
                    self.focus_changed.emit()

        self.moved_on.emit()
        self.params_changed.emit()
        self.jobs.start("", lambda _: open_result(result), done)

    def _put_in_forms(self, before: Result, after: Result) -> None:
        for opened in self.sources:
            opened.replace_result(before, after)

    def restyle(self, owner: OpenResult | OpenSource, key: str, style: FigureStyle) -> None:
        """A result keeps its figures' styles in itself, so that whatever saves or reports it has them."""
        styles = with_style(owner.styles, key, style)
        if styles == owner.styles:
            return
        if isinstance(owner, OpenSource):
            owner.styles = styles
        else:
            before, owner.result = owner.result, owner.result.with_styles(styles)
            owner.shown = owner.result if owner.shown is before else owner.shown.with_styles(styles)
            self._put_in_forms(before, owner.result)
            self.results_changed.emit()
        self.params_changed.emit()
        self.restyled.emit()

    def remove_result(self, entry: OpenResult) -> None:
        """Its series close with it. The last few removals can be undone."""
        series = [each for each in self.sources if each.origin is entry]
        for opened in series:
            self.close_source(opened)
        self.results.remove(entry)
        self.removals = [*self.removals, (entry, series)][-_REMOVALS_KEPT:]
        if entry is self.result:
            self.choose_source(self.source or next(reversed(self.sources), None))
            if not self.sources and self.results:
                self.choose_result(self.results[-1])
        self.results_changed.emit()
        self.removed.emit(f"Removed {entry.name}.")

    def undo_removal(self) -> None:
        if not self.removals:
            return
        entry, series = self.removals.pop()
        self.results = sorted([*self.results, entry], key=lambda each: each.number)
        self.sources += series
        self.moved_on.emit()
        self.results_changed.emit()
        self.choose_result(entry)

    def plan_report(self, plan: dict[str, Any]) -> None:
        if plan != self.report:
            self.report = plan
            self.report_changed.emit()

    def clear(self) -> None:
        self.jobs.cancel_all()
        self.report = {}
        self.results, self.pending, self.removals, self.drafted = [], [], [], False
        self._show(None, None)
        for opened in list(self.sources):
            self.close_source(opened)
        self.results_changed.emit()

    # What the user is looking at

    def set_time(self, time: float) -> None:
        self._set_focus(replace(self.focus, time=int(time)))

    def set_cluster(self, cluster: int | None) -> None:
        self._set_focus(replace(self.focus, cluster=cluster))

    def toggle_cluster(self, cluster: int) -> None:
        self.set_cluster(None if cluster < 0 or cluster == self.focus.cluster else cluster)

    def set_control(self, name: str, value: Any) -> None:
        if entry := self.result:
            self._controls.setdefault(entry.result.analysis, {})[name] = value, entry.control_defaults.get(name)
        self._set_focus(replace(self.focus, controls={**self.focus.controls, name: value}))
        self._word_as_shown()

    def _word_as_shown(self) -> None:
        """A control may change the current result's numbers, and with them its answer and what is saved."""
        entry, focus = self.result, self.focus
        if not entry or (entry.shown is entry.result and not focus.controls):
            return
        result, before = entry.result, entry.shown

        def work(_: Progress) -> OpenResult | None:
            shown = result.as_shown(focus)
            return None if shown is before else open_result(shown)

        def done(worded: OpenResult | None) -> None:
            if worded and entry.result is result:
                entry.take_words(worded)
                self._word(entry)
                self.reworded.emit()

        self._wording.request(work, done)

    def _kept_controls(self, entry: OpenResult) -> dict[str, Any]:
        """As the user left them for this analysis, but for those whose default the run has changed."""
        defaults, kept = entry.control_defaults, self._controls.get(entry.result.analysis, {})
        return {name: value for name, (value, default) in kept.items() if defaults.get(name) == default}

    def _set_focus(self, focus: Focus) -> None:
        if focus != self.focus:
            self.focus = focus
            self.focus_changed.emit()

    def _show(self, opened: OpenSource | None, entry: OpenResult | None, awaited: PendingRun | None = None) -> None:
        new_source, new_result = opened is not self.source, (entry, awaited) != (self.result, self.awaited)
        if new_source:
            self.commit_requested.emit()  # what is being typed belongs to the data that are left
        self.source, self.result, self.awaited = opened, entry, awaited
        if new_source or new_result:
            self.focus = Focus(time=None if new_source else self.focus.time)
        if entry and (new_source or new_result):
            # A result that is about one moment, as a forecast is, brings the cursor there.
            time = entry.result.data.attrs.get("cursor_time", self.focus.time)
            self.focus, entry.seen = Focus(time=time, controls=self._kept_controls(entry)), True
        if new_source:
            self._cache_series()
            self.source_changed.emit()
        if new_result:
            self.result_changed.emit()
            self._word_as_shown()
        self.spans_changed.emit(None)
        self.focus_changed.emit()

    def _cache_series(self) -> None:
        """So that a click on the map is answered at once. Without the cache it is only slower, so a failure is mute."""
        opened = self.source
        if not (opened and opened.on_grid):
            return
        variable, level = opened.shown, opened.selection.get("level")
        cached, job = self._caching.get(opened, (None, None))
        if cached != (opened.defined, variable, level):
            if job:
                self.jobs.cancel(job)
            work = partial(opened.defined.cache_series, variable, level=level)
            self._caching[opened] = (opened.defined, variable, level), self.jobs.start("", work, failed=ignore)
