"""Trying the request on the data before it is run. This is done on a worker, and reads only added files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.options import Option
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, OpenInput
from climgui.data.selection import Selection
from climgui.gui.editors.base import Known
from climgui.gui.jobs import Failure, LatestRequest, failure_of, load_analysis
from climgui.gui.open_results import OpenResult
from climgui.gui.open_sources import ADDED, DEFINING, OpenSource, split_options, units_by_name
from climgui.gui.workspace import Workspace

if TYPE_CHECKING:
    from climgui.data.source import Source

OpenedInputs = dict[Any, "Source"]  # by the data and how they are read
_MERGED_AT = ("point", "box", "site", "level", "member")


@dataclass
class RequestFindings:
    problem: Failure | None = None
    notice: str | None = None
    by_role: dict[str, Known] = field(default_factory=dict)
    # For each option that takes a result, the fingerprints of the open ones that it would accept.
    accepted: dict[str, set[str]] = field(default_factory=dict)
    inputs: OpenedInputs = field(default_factory=dict)


@dataclass(frozen=True)
class MergedData:
    """The data with the added files' variables. It is kept while the files and the place stay, since it reads them."""

    source: Source
    notes: Sequence[str] = ()
    made_of: object = None


@dataclass
class SelectionFindings:
    merged: MergedData
    functions: Mapping[str, str]
    defined: Source | None = None  # with every variable that the selection adds, unless one of those is wrong
    problem: Failure | None = None


class RequestCheck(QObject):
    """First the selection, which may add variables, and then the analysis's options."""

    checked = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._checking = workspace, LatestRequest(workspace.jobs)
        self._selection: SelectionFindings | None = None
        self._selection_is_stale, self._checked_source = True, workspace.source
        self.findings = RequestFindings()
        self.functions: Mapping[str, str] = {}
        workspace.source_changed.connect(self._take_source)
        workspace.selection_changed.connect(self._check_selection)
        workspace.params_changed.connect(self._check_analysis)
        workspace.results_changed.connect(self._check_analysis)

    def _take_source(self) -> None:
        if self._workspace.source is not self._checked_source:
            self.findings, self._selection, self._checked_source = RequestFindings(), None, self._workspace.source
            self._workspace.set_problem(None)
            self._check_selection()

    def _check_selection(self) -> None:
        self._selection_is_stale = True
        if opened := self._workspace.source:
            before = self._selection.merged if self._selection else MergedData(opened.source)
            work = partial(check_selection, opened.source, opened.added, dict(opened.selection), before)
            self._checking.request(work, partial(self._take_selection, opened), self._workspace.set_problem)
        else:
            self._checking.cancel()

    def _take_selection(self, opened: OpenSource, found: SelectionFindings) -> None:
        self._selection, self._selection_is_stale, self.functions = found, False, found.functions
        opened.merging_notes = found.merged.notes
        if found.defined:
            self._workspace.define(opened, found.defined)
        if found.problem:
            self._workspace.set_problem(found.problem)
        self.checked.emit()
        self._check_analysis()

    def _check_analysis(self) -> None:
        workspace = self._workspace
        if workspace.source and self._selection and not self._selection_is_stale:
            options, results = workspace.source.options_for(workspace.analysis) | {ADDED: ()}, list(workspace.results)
            source, inputs = self._selection.merged.source, self.findings.inputs
            work = partial(check_analysis, workspace.analysis, source, options, results, inputs)
            self._checking.request(work, self._take_findings, workspace.set_problem)

    def _take_findings(self, findings: RequestFindings) -> None:
        self.findings = findings
        self._workspace.set_problem((self._selection and self._selection.problem) or findings.problem)
        self.checked.emit()


def check_selection(
    source: Source, added: Sequence[Input], values: Mapping[str, Any], before: MergedData, progress: Progress
) -> SelectionFindings:
    from climgui.data.formulas import vocabulary

    def part(names: Sequence[str]) -> Selection:
        return Selection(**{name: values[name] for name in names if name in values})

    found = SelectionFindings(before, vocabulary())
    try:
        found.merged = _merged(source, added, part(_MERGED_AT), before, progress) if added else MergedData(source)
        found.defined = found.merged.source.defining(part(DEFINING))
        found.defined.size_of(Selection(**values))
    except ClimguiError as error:
        found.problem = failure_of(error)
    return found


def _merged(
    source: Source, added: Sequence[Input], place: Selection, before: MergedData, progress: Progress
) -> MergedData:
    from climgui.analyses.run import with_definitions
    from climgui.data.merging import merged

    if before.made_of == (added, place):
        return before
    opened = (_opened(ADDED, given, {}, progress) for given in added)
    others = [
        OpenInput(*with_definitions(each, given.selection), progress) for each, given in zip(opened, added, strict=True)
    ]
    return MergedData(merged(source, place, others, progress), tuple(progress.notes), (added, place))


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
    try:
        for role in (role for role in analysis.roles if role.kind == "input" and options.get(role.name)):
            given = options[role.name]
            for each in given if isinstance(given, tuple) else (given,):
                opened = findings.inputs[each.data, each.read_options] = _opened(role.name, each, inputs, progress)
                findings.by_role[role.name] = Known(units_by_name(opened.defining(each.selection)))
        check(name, source, options)
    except ClimguiError as error:
        findings.problem = failure_of(error, name)
    return findings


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
