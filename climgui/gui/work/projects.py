"""The workspace to and from a project."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.gui.items import Entry, OpenSource, as_tuples, safe_to_repeat
from climgui.gui.work.opening import entry_for, open_source

if TYPE_CHECKING:
    from climgui.io.projects import Project, ProjectSource

_RESULT = "result_at"  # marks an option that holds a result, by its position in the project


@dataclass
class Restored:
    sources: dict[int, OpenSource] = field(default_factory=dict)  # by position in the project
    results: list[Entry] = field(default_factory=list)
    # Sources that would not open. They stay in the project, in case their disk comes back.
    absent: list[tuple[ProjectSource, dict[str, Any]]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def source_state(opened: OpenSource, results: list[Result]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        return ({_RESULT: results.index(value)} if value in results else None) if isinstance(value, Result) else value

    params = {name: {key: plain(value) for key, value in values.items()} for name, values in opened.params.items()}
    return {"shown": opened.shown, "selection": dict(opened.selection), "params": params}


def restore(project: Project, progress: Progress) -> Restored:
    """Whatever `state` lacks keeps its default."""

    def revived(value: Any) -> Any:
        return project.results[value[_RESULT]] if isinstance(value, dict) else value

    restored = Restored()
    for saved, state in zip(project.results, _states(project, "results"), strict=True):
        restored.results.append(entry_for(saved, state.get("title", "")))
        restored.results[-1].number = state.get("number", 0)
    for position, (stored, state) in enumerate(zip(project.sources, _states(project, "sources"), strict=True)):
        try:
            opened = open_source(stored.paths, stored.reading, progress)
        except ClimguiError as error:
            restored.absent.append((stored, {**state, "params": _without_results(state.get("params", {}))}))
            restored.problems.append(str(error))
            continue
        if state.get("shown") in opened.variables:
            opened.shown = state["shown"]
        opened.selection = as_tuples(state.get("selection", {}))
        for name, values in state.get("params", {}).items():
            opened.params[name] = {key: revived(value) for key, value in safe_to_repeat(name, values).items()}
        restored.sources[position] = opened
    restored.problems += [f"{path.name} has changed since the project was saved." for path in project.changed]
    return restored


def _states(project: Project, part: str) -> list[dict[str, Any]]:
    return project.state.get(part) or [{} for _ in getattr(project, part)]


def _without_results(params: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Their positions would go stale."""
    return {name: {k: v for k, v in values.items() if not isinstance(v, dict)} for name, values in params.items()}
