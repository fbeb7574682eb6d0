"""The open data, forms and results as a project holds them, and back. Paths stand only in its sources."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from climgui.analyses import all_analyses
from climgui.analyses.extract import EXTRACT
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import Styles
from climgui.core.options import Option, options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, as_paths
from climgui.gui.jobs import failure_of
from climgui.gui.layout import Columns
from climgui.gui.open_results import OpenResult, open_result
from climgui.gui.open_sources import OpenSource, SourceOrigin, as_tuples, files_of, open_source
from climgui.gui.workspace import Workspace
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.io.projects import Project, ProjectSource

# They mark an option that holds a result, an input or a saved result's file, by its position in the project.
_RESULT, _SOURCE, _FILE = "result_at", "source_at", "file_at"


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
        params = {analysis: dict(values) for analysis, values in opened.params.items()}
        reading, shown = opened.source.read_options, opened.awaited_variable or opened.shown
        return cls(opened.origin, reading, opened.files, shown, dict(opened.selection), params, opened.styles)


class Snapshot:
    """The work as it is now, which a worker can write while the user goes on. Results are kept as they are shown."""

    def __init__(self, sources: Sequence[SourceState], entries: Sequence[OpenResult], state: dict[str, Any]) -> None:
        self._sources, self._entries = list(sources), list(entries)
        self._state = state | {
            "results": [{"title": entry.title, "number": entry.number, "verdict": entry.verdict} for entry in entries]
        }
        self._shown, self._as_run = [entry.shown for entry in entries], [entry.result for entry in entries]

    def project(self) -> Project:
        """A form's inputs stand after the open sources, so that they are hidden and found in the same way."""
        from climgui.io.projects import Project, ProjectSource

        kept = [
            ProjectSource((), source.reading, (), self._entries.index(source.origin))
            if isinstance(source.origin, OpenResult)
            else ProjectSource(source.origin, source.reading, source.files)
            for source in self._sources
        ]
        states = [
            {
                "shown": source.shown,
                "selection": source.selection,
                "params": {analysis: self._form(analysis, form, kept) for analysis, form in source.params.items()},
                "styles": source.styles,
            }
            for source in self._sources
        ]
        return Project(kept, self._shown, self._state | {"sources": states})

    def _form(self, analysis: str, form: Mapping[str, Any], kept: list[ProjectSource]) -> dict[str, Any]:
        return {o.name: self._plain(o, form[o.name], kept) for o in _kept_options(analysis) if o.name in form}

    def _plain(self, option: Option, value: Any, kept: list[ProjectSource]) -> Any:
        """A form's value as JSON. Its inputs are appended to `kept`."""
        from climgui.io.projects import ProjectSource

        if option.kind not in ("input", "result") or value is None:
            return value
        if isinstance(value, tuple) and option.many:
            return [each for each in (self._plain(option, each, kept) for each in value) if each is not None]
        given = value if isinstance(value, Input) else Input(value)
        position, paths = self._position(given.data), tuple(map(Path, as_paths(given.data)))
        if position is None and not paths:  # a result that was removed
            return None
        if option.kind == "result" and position is not None:
            return {_RESULT: position}
        kept.append(ProjectSource(paths, given.read_options, files_of(paths), position))
        if option.kind == "result":
            return {_FILE: len(kept) - 1}
        return {_SOURCE: len(kept) - 1, "selection": given.selection.to_json()}

    def _position(self, data: Any) -> int | None:
        """A form may hold a result as it was before its clusters were renamed, or its controls moved."""
        if not isinstance(data, Result):
            return None
        versions = [*enumerate(self._shown), *enumerate(self._as_run)]
        same = [at for at, result in versions if result is data]
        same += [at for at, result in versions if result.provenance.fingerprint == data.provenance.fingerprint]
        return same[0] if same else None


def _kept_options(analysis: str) -> list[Option]:
    """Only what a saved file may set, which leaves out such things as a network address."""
    known = all_analyses() | {EXTRACT.name: EXTRACT}
    return [option for option in options_of(known[analysis].params) if option.repeated] if analysis in known else []


def snapshot_of(workspace: Workspace, layout: Columns, absent: Sequence[SourceState], more: dict[str, Any]) -> Snapshot:
    """`absent` are the sources that would not open, and `more` is added to the state."""
    absent = [each for each in absent if isinstance(each.origin, tuple) or each.origin in workspace.results]
    state = {
        "source": workspace.source and workspace.sources.index(workspace.source),
        "result": workspace.result and workspace.results.index(workspace.result),
        "analysis": workspace.analysis,
        "report": workspace.report,
        "time": workspace.focus.time,
        "cluster": workspace.focus.cluster,
        "controls": workspace.focus.controls,
        "layout": layout.state(),
        "views": layout.panels.chosen_views(),
    }
    return Snapshot([*map(SourceState.of, workspace.sources), *absent], workspace.results, state | more)


@dataclass
class RestoredProject:
    sources: dict[int, OpenSource] = field(default_factory=dict)  # by position in the project
    results: dict[int, OpenResult] = field(default_factory=dict)  # likewise
    # Sources that would not open. They stay in the project, in case their disk comes back.
    absent: list[SourceState] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # a sentence for each result that would not open
    problems: list[str] = field(default_factory=list)  # of its inputs


def restore(project: Project, progress: Progress) -> RestoredProject:
    """Whatever `project.state` lacks keeps its default."""
    restored = RestoredProject(damaged=list(project.damaged.values()))
    _restore_results(project, restored)
    results = {position: entry.result for position, entry in restored.results.items()}
    states = project.state.get("sources") or [{} for _ in project.sources]
    for position, (stored, state) in enumerate(zip(project.sources, states, strict=False)):
        if stored.result is not None and stored.result not in results:
            continue
        origin = stored.paths if stored.result is None else restored.results[stored.result]
        shown, selection = state.get("shown", ""), as_tuples(state.get("selection", {}))
        params = {name: _form_values(project, results, name, form) for name, form in state.get("params", {}).items()}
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


def _restore_results(project: Project, restored: RestoredProject) -> None:
    tabs = project.state.get("results")
    for position, saved in project.by_position().items():
        tab = tabs[position] if tabs else {}
        try:
            restored.results[position] = open_result(saved, tab.get("title", ""))
        except (ClimguiError, LookupError, ValueError):  # it reads, but lacks what its analysis gives
            restored.damaged.append(f"Result {tab.get('number', position + 1)} is left out. It is not whole.")
        else:
            restored.results[position].number = tab.get("number", 0)
            restored.results[position].verdict = tab.get("verdict", "")


def _form_values(
    project: Project, results: Mapping[int, Result], analysis: str, saved: dict[str, Any]
) -> dict[str, Any]:
    def revived(option: Option, value: Any) -> Any:
        if option.kind == "input" and isinstance(value, str):  # format 1 held a bare path
            return Input(value)
        if isinstance(value, list):
            return tuple(each for each in (revived(option, each) for each in value) if each is not None)
        if not isinstance(value, dict):
            return value
        if _RESULT in value:
            return results.get(value[_RESULT])
        if _FILE in value:
            return str(project.sources[value[_FILE]].paths[0])
        source = project.sources[value[_SOURCE]]
        data = source.paths if source.result is None else results.get(source.result)
        return None if data is None else Input(data, **source.reading.changed(), **value["selection"])

    values = {o.name: revived(o, saved[o.name]) for o in _kept_options(analysis) if o.name in saved}
    lists = [option.name for option in _kept_options(analysis) if option.many and option.kind == "input"]
    # Format 1 held one input where there may now be several.
    return values | {name: (values[name],) for name in lists if isinstance(values.get(name), Input)}


def show_project(workspace: Workspace, layout: Columns, restored: RestoredProject, state: dict[str, Any]) -> None:
    for opened in restored.sources.values():
        workspace.add_source(opened)
    for entry in restored.results.values():
        workspace.add_result(entry)
    if state.get("source") in restored.sources:
        workspace.choose_source(restored.sources[state["source"]])
    if "result" in state:
        workspace.choose_result(restored.results.get(state["result"]))
    if state.get("analysis") in all_analyses():
        workspace.choose_analysis(state["analysis"])
    if state.get("time") is not None:
        workspace.set_time(state["time"])
    workspace.set_cluster(state.get("cluster"))
    workspace.report = state.get("report", {})
    _set_controls(workspace, state.get("controls", {}))
    layout.restore(state.get("layout", {}))
    layout.panels.choose_views(state.get("views", {}))
    if problems := [*restored.damaged, *restored.problems]:
        workspace.refused.emit("\n".join(problems))


def _set_controls(workspace: Workspace, values: dict[str, Any]) -> None:
    offers = workspace.result.offers if workspace.result else ()
    for name, control in {control.name: control for offer in offers for control in offer.controls}.items():
        if name in values and values[name] != control.default and values[name] in control.values:
            workspace.set_control(name, values[name])
