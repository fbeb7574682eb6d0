"""Trying the request on the data before it is run. This is done on a worker, and reads no values."""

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
from climgui.data.inputs import Input
from climgui.data.selection import Selection
from climgui.gui.editors.base import Known
from climgui.gui.jobs import Failure, LatestRequest, failure_of, load_analysis
from climgui.gui.workspace import OpenResult, OpenSource, Workspace, defined_by, split_options, units_by_name

if TYPE_CHECKING:
    from climgui.data.source import Source

OpenedInputs = dict[Any, "Source"]  # by the data and how they are read


@dataclass
class RequestFindings:
    problem: Failure | None = None
    notice: str | None = None
    by_role: dict[str, Known] = field(default_factory=dict)
    # For each option that takes a result, the fingerprints of the open ones that it would accept.
    accepted: dict[str, set[str]] = field(default_factory=dict)
    inputs: OpenedInputs = field(default_factory=dict)


class RequestCheck(QObject):
    """First the selection, which may define variables, and then the analysis's options."""

    checked = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._selecting, self._analysing = LatestRequest(workspace.jobs), LatestRequest(workspace.jobs)
        self._selection_problem: Failure | None = None
        self.findings = RequestFindings()
        self.functions: Mapping[str, str] = {}
        workspace.source_changed.connect(self._start_afresh)
        workspace.selection_changed.connect(self._check_selection)
        workspace.params_changed.connect(self._check_analysis)
        workspace.results_changed.connect(self._check_analysis)

    def _start_afresh(self) -> None:
        self.findings, self._selection_problem = RequestFindings(), None
        self._workspace.set_problem(None)
        self._check_selection()

    def _check_selection(self) -> None:
        self._analysing.cancel()
        if opened := self._workspace.source:
            work = partial(check_selection, opened.source, dict(opened.selection))
            self._selecting.request(work, partial(self._take_selection, opened))
        else:
            self._selecting.cancel()

    def _take_selection(self, opened: OpenSource, outcome: tuple[Source | None, Failure | None, Any]) -> None:
        defined, self._selection_problem, self.functions = outcome
        if defined:
            self._workspace.define(opened, defined)
        if self._selection_problem:
            self._workspace.set_problem(self._selection_problem)
        self.checked.emit()
        self._check_analysis()

    def _check_analysis(self) -> None:
        workspace = self._workspace
        if opened := workspace.source:
            options, results = opened.options_for(workspace.analysis), list(workspace.results)
            work = partial(check_analysis, workspace.analysis, opened.source, options, results, self.findings.inputs)
            self._analysing.request(work, self._take_findings, workspace.set_problem)

    def _take_findings(self, findings: RequestFindings) -> None:
        self.findings = findings
        self._workspace.set_problem(self._selection_problem or findings.problem)
        self.checked.emit()


def check_selection(
    source: Source, values: Mapping[str, Any], progress: Progress
) -> tuple[Source | None, Failure | None, Mapping[str, str]]:
    """The source with the variables that the selection defines, what is wrong, and the functions of formulas."""
    from climgui.data.formulas import vocabulary

    defined, functions = None, vocabulary()
    try:
        defined = defined_by(source, values)
        defined.size_of(Selection(**values))
    except ClimguiError as error:
        return defined, failure_of(error), functions
    return defined, None, functions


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
                findings.by_role[role.name] = _check_input(role, each, inputs, findings.inputs, progress)
        check(name, source, options)
    except ClimguiError as error:
        findings.problem = failure_of(error, name)
    return findings


def _accepts(analysis: str, role: Option, result: Result, source: Source, options: Mapping[str, Any]) -> bool:
    """With the selection as it is, and the analysis's other options at their defaults."""
    from climgui.analyses.run import check

    selection = split_options(options)[1]
    if not result.cluster_names:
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


def _check_input(role: Option, given: Input, before: OpenedInputs, now: OpenedInputs, progress: Progress) -> Known:
    """An input that was opened `before` is not opened again."""
    from climgui.analyses.run import open_source

    key = given.data, given.read_options
    try:
        source = now[key] = before.get(key) or open_source(given.data, given.read_options, progress)
        source.size_of(given.selection)
    except ClimguiError as error:
        raise ClimguiError(str(failure_of(error)), role.name) from None
    return Known(units_by_name(source.defining(given.selection)))
