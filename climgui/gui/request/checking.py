"""Trying the request on the data before it is run. This is done on workers, which read few values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from climgui.analyses import all_analyses
from climgui.analyses.analysis import SharedParams
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formulas import name_and_units
from climgui.core.options import Option, option_named, options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, OpenInput
from climgui.data.selection import Selection
from climgui.gui.editors.base import Known
from climgui.gui.jobs import Failure, LatestRequest, failure_of, ignore, load_analysis
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import ADDED, DEFINING, OpenSource, split_options, units_by_name
from climgui.gui.problems import caution, problems_in
from climgui.gui.request.inputs import CHOOSING
from climgui.gui.request.ranges import ValueRange, idle_comparisons, selected_range
from climgui.gui.workspace import Workspace

if TYPE_CHECKING:
    from climgui.data.source import Source

OpenedInputs = dict[Any, "Source"]  # by the data and how they are read
_MERGED_AT = ("point", "box", "site", "level", "member")


@dataclass
class RequestFindings:
    problems: Sequence[Failure] = ()
    notice: str | None = None
    by_role: dict[str, Known] = field(default_factory=dict)
    # For each option that takes a result, the fingerprints of the open ones that it would accept.
    accepted: dict[str, set[str]] = field(default_factory=dict)
    inputs: OpenedInputs = field(default_factory=dict)
    sound: dict[str, Any] = field(default_factory=dict)  # the options, without the wrong ones


@dataclass(frozen=True)
class MergedData:
    """The data with the added files' variables. It is kept while the files and the place stay, since it reads them."""

    source: Source
    notes: Sequence[str] = ()
    made_of: object = None
    cautions: Sequence[Failure] = ()


@dataclass
class SelectionFindings:
    merged: MergedData
    functions: Mapping[str, str]
    defined: Source | None = None  # with every variable that the selection adds, unless one of those is wrong
    units: Mapping[str, str] = field(default_factory=dict)  # of the variables that it converts
    problems: Sequence[Failure] = ()
    sound: dict[str, Any] = field(default_factory=dict)  # the selection, without its wrong values
    ranges: dict[str, ValueRange | None] = field(default_factory=dict)  # as far as they have been asked for

    @property
    def lacks_variables(self) -> bool:
        """Then a refusal of anything that names a variable may only follow from that."""
        return any(problem.options[:1] in ((ADDED,), ("derive",), ("rename",)) for problem in self.problems)


class RequestCheck(QObject):
    """First the selection, which may add variables, and then the analysis's options."""

    checked = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._checking = workspace, LatestRequest(workspace.jobs)
        self._selection: SelectionFindings | None = None
        self._selection_is_stale, self._checked_source = True, workspace.source
        self._doubting = LatestRequest(workspace.jobs)
        self._idle_conditions: Sequence[Failure] = ()
        self.findings = RequestFindings()
        self.functions: Mapping[str, str] = {}
        workspace.source_changed.connect(self._take_source)
        workspace.selection_changed.connect(self._check_selection)
        workspace.params_changed.connect(self._check_analysis)
        workspace.results_changed.connect(self._check_analysis)

    @property
    def problems(self) -> list[Failure]:
        if not self._selection:
            return []
        return [*self._selection.problems, *(() if self._selection.lacks_variables else self.findings.problems)]

    @property
    def cautions(self) -> list[Failure]:
        return [*(self._selection.merged.cautions if self._selection else ()), *self._idle_conditions]

    @property
    def converted_units(self) -> Mapping[str, str]:
        return self._selection.units if self._selection else {}

    @property
    def is_current(self) -> bool:
        return not (self._checking.busy or self._selection_is_stale)

    def repeat(self) -> None:
        """For when files may have been mended."""
        self._check_selection()

    def _take_source(self) -> None:
        if self._workspace.source is not self._checked_source:
            self.findings, self._selection, self._checked_source = RequestFindings(), None, self._workspace.source
            self._idle_conditions = ()
            self._workspace.set_problem(None)
            self._check_selection()

    def _check_selection(self) -> None:
        self._selection_is_stale = True
        self._doubting.cancel()
        if opened := self._workspace.source:
            before = self._selection.merged if self._selection else MergedData(opened.source)
            work = partial(check_selection, opened.source, opened.selection | {ADDED: opened.added}, before)
            self._checking.request(work, partial(self._take_selection, opened), self._workspace.set_problem)
        else:
            self._checking.cancel()

    def _take_selection(self, opened: OpenSource, found: SelectionFindings) -> None:
        self._selection, self._selection_is_stale, self.functions = found, False, found.functions
        opened.merging_notes = found.merged.notes
        if found.defined:
            self._workspace.define(opened, found.defined)
        if found.problems:
            self._workspace.set_problem(found.problems[0])
        self.checked.emit()
        self._check_analysis()

    def _check_analysis(self) -> None:
        workspace, selection = self._workspace, self._selection
        if workspace.source and selection and not self._selection_is_stale:
            self._doubting.cancel()
            options = split_options(workspace.source.options_for(workspace.analysis))[0] | selection.sound | {ADDED: ()}
            source, results = selection.merged.source, list(workspace.results)
            work = partial(check_analysis, workspace.analysis, source, options, results, self.findings.inputs)
            self._checking.request(work, partial(self._take_findings, selection), workspace.set_problem)

    def _take_findings(self, selection: SelectionFindings, findings: RequestFindings) -> None:
        self.findings = findings
        self._workspace.set_problem(next(iter(self.problems), None))
        self.checked.emit()
        work = partial(idle_conditions, self._workspace.analysis, findings.sound, selection)
        self._doubting.request(work, self._take_idle_conditions, ignore)

    def _take_idle_conditions(self, found: Sequence[Failure]) -> None:
        if found != list(self._idle_conditions):
            self._idle_conditions = found
            self.checked.emit()


def check_selection(
    source: Source, values: Mapping[str, Any], before: MergedData, progress: Progress
) -> SelectionFindings:
    """`values` holds the selection and the added files."""
    from climgui.data.formulas import vocabulary

    found = SelectionFindings(before, vocabulary())

    def attempt(tried: dict[str, Any]) -> None:
        def part(names: Sequence[str]) -> Selection:
            return Selection(**{name: tried[name] for name in names if name in tried})

        progress.check()
        added = tried[ADDED]
        found.merged = _merged(source, added, part(_MERGED_AT), found.merged, progress) if added else MergedData(source)
        defined = found.merged.source.defining(part(DEFINING))
        if all(tried.get(name) == values.get(name) for name in (ADDED, *DEFINING)):
            found.defined = defined
        selection = part([name for name in tried if name != ADDED])
        defined.size_of(selection)
        if selection.convert:
            found.units = {name: defined.units_of(name, selection) for name in defined.variables_of(selection)}

    declared = (*options_of(Selection), option_named(SharedParams, ADDED))
    found.problems, found.sound = problems_in(attempt, values, declared)
    del found.sound[ADDED]
    if found.lacks_variables:
        first, *later = found.problems
        found.problems = [first, *(each for each in later if not _may_follow(each, found.problems))]
    return found


def _may_follow(problem: Failure, problems: Sequence[Failure]) -> bool:
    """Whether it may be about a variable that only lacks because its file or its formula is wrong."""
    if problem.options[0] in (*CHOOSING, ADDED):
        return False
    for other in problems[: problems.index(problem)]:
        if other.options[0] in (ADDED, "rename"):
            return True
        if other.options[0] == "derive" and name_and_units(str(other.entry).partition("=")[0])[0] in str(problem.entry):
            return True
    return False


def _merged(
    source: Source, added: Sequence[Input], place: Selection, before: MergedData, progress: Progress
) -> MergedData:
    from climgui.data.merging import merged

    if before.made_of == (added, place):
        return before
    reading = progress.without_notes()
    others = [_as_input(_opened(ADDED, given, {}, progress), given, reading) for given in added]
    whole = merged(source, place, others, reading)
    notes = [f"{each.source.name}: {note}" for each in others for note in each.source.notes]
    cautions = [caution(text, ADDED) for each in others if (text := _zone_advice(each.source, source))]
    return MergedData(whole, (*notes, *reading.notes), (added, place), cautions)


def _zone_advice(added: Source, source: Source) -> str:
    """For a table of clock times that nothing has brought to UTC."""
    from climgui.io.tables.zones import CONVERTED

    has_clock = "table" in added.formats and 0 < added.axis.step < DAY and 0 < source.axis.step < DAY
    if not has_clock or added.read_options.time_zone or any(CONVERTED in note for note in added.notes):
        return ""
    return (
        f"The times of {added.name} are joined as they are written. If they are local and the data's are UTC, "
        "state its time zone under “Its variables, place and reading”."
    )


def _as_input(source: Source, given: Input, progress: Progress) -> OpenInput:
    from climgui.analyses.run import with_definitions

    return OpenInput(*with_definitions(source, given.selection), progress)


def check_analysis(
    name: str,
    source: Source,
    options: Mapping[str, Any],
    results: Sequence[OpenResult],
    inputs: OpenedInputs,
    progress: Progress,
) -> RequestFindings:
    from climgui.analyses.run import check

    load_analysis(name)
    analysis = all_analyses()[name]
    findings = RequestFindings(notice=analysis.notice(options))
    for role in analysis.roles:
        if role.kind == "result":
            accepted = (entry.result for entry in results if _accepts(name, role, entry.result, source, options))
            findings.accepted[role.name] = {result.provenance.fingerprint for result in accepted}
            findings.by_role[role.name] = Known(clusters=_cluster_names(options.get(role.name)))
        progress.check()

    def opened(role: Option, given: Any) -> list[OpenInput]:
        found = []
        for each in role.clean(given) if role.many else filter(None, [given]):
            own = _opened(role.name, each, inputs | findings.inputs, progress)
            findings.inputs[each.data, each.read_options] = own
            found.append(_as_input(own, each, progress))
            before = findings.by_role.get(role.name, Known()).variables
            findings.by_role[role.name] = Known({**before, **units_by_name(found[-1].source)})
        return found

    def attempt(tried: dict[str, Any]) -> None:
        progress.check()
        roles = {role.name: opened(role, tried.get(role.name)) for role in analysis.roles if role.kind == "input"}
        check(name, source, tried, roles)

    declared = (*options_of(Selection), *options_of(analysis.params))
    findings.problems, findings.sound = problems_in(attempt, options, declared, name)
    return findings


def idle_conditions(
    analysis: str, options: Mapping[str, Any], selection: SelectionFindings, progress: Progress
) -> list[Failure]:
    """Limits and events that always or never hold, as one in the wrong units does."""
    source = selection.defined
    if not source or selection.problems:
        return []

    def range_of(name: str) -> ValueRange | None:
        if name not in selection.ranges:
            selection.ranges[name] = selected_range(source, name, Selection(**selection.sound), progress)
        return selection.ranges[name]

    found = []
    for option in (each for each in options_of(all_analyses()[analysis].params) if each.kind == "formula"):
        given = options.get(option.name) or ()
        for formula in [given] if isinstance(given, str) else given:
            found += [caution(text, option.name) for text in idle_comparisons(formula, range_of)]
    return found


def _accepts(analysis: str, role: Option, result: Result, source: Source, options: Mapping[str, Any]) -> bool:
    """With the selection as it is, and the analysis's other options at their defaults."""
    from climgui.analyses.run import check

    selection = split_options(options)[1]
    if not result.cluster_names:  # every option that takes a result takes its clusters
        return False
    try:
        check(analysis, source, selection | {role.name: result})
    except ClimguiError as error:
        return role.name not in error.options
    return True


def _cluster_names(given: Any) -> list[str]:
    from climgui.analyses.run import load

    try:
        return (load(given) if isinstance(given, str) else given).cluster_names if given else []
    except ClimguiError:  # the check says why
        return []


def _opened(role: str, given: Input, before: OpenedInputs, progress: Progress) -> Source:
    """An input whose selection holds. One that was opened `before` is not opened again."""
    from climgui.analyses.run import open_source

    try:
        source = before.get((given.data, given.read_options)) or open_source(given.data, given.read_options, progress)
        source.size_of(given.selection)
    except ClimguiError as error:
        raise ClimguiError(str(failure_of(error)), role) from None
    return source
