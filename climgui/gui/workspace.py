"""The state of the window. Its parts talk to this and never to each other, which is the whole of the linking.

The window imports its modules before the first paint, so they import the heavy libraries only in what workers call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import Export, Result
from climgui.core.views import Focus, Offer
from climgui.data.selection import Selection
from climgui.gui.jobs import Job, Jobs, ignore
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.data.source import Source, VariableInfo

_PLACES = ("point", "box", "site")


@dataclass(eq=False)
class OpenSource:
    """A source with what the user has set for it. Options are held as typed, and only where they are not defaults."""

    source: Source
    shown: str  # the variable on the map and in the series
    selection: dict[str, Any] = field(default_factory=dict)
    params: dict[str, dict[str, Any]] = field(default_factory=dict)  # by analysis

    @property
    def name(self) -> str:
        return name_of(self.source.paths)

    @cached_property
    def variables(self) -> dict[str, VariableInfo]:
        return self.source.variables | self.source.derived

    @property
    def on_grid(self) -> bool:
        """Cells that lie in no rows, as on a reduced grid, come as sites without names."""
        dims = self.variables[self.shown].dims
        return "lat" in dims or "y" in dims or ("site" in dims and not self.source.sites)

    @cached_property
    def site_positions(self) -> dict[str, tuple[float, float]]:
        lat, lon = self.source.lat, self.source.lon
        if lat is None or lon is None or lat.shape != (len(self.source.sites),):
            return {}
        return dict(zip(self.source.sites, zip(lat.tolist(), lon.tolist(), strict=True), strict=True))

    def made(self, result: Result) -> bool:
        made = result.provenance
        same_files = [Path(entry.path) for entry in made.inputs] == list(self.source.files)
        return same_files and ReadOptions(**made.reading) == self.source.read_options


def open_source(paths: Sequence[Path], reading: ReadOptions, progress: Progress) -> OpenSource:
    from climgui.data.source import Source

    source = Source.from_files(paths, reading, progress)
    return OpenSource(source, source.default_variables[0])


@dataclass(eq=False)
class OpenResult:
    """A result with all that the window shows of it, worked out beforehand on a worker."""

    result: Result
    title: str
    summary: str
    offers: Sequence[Offer]
    exports: Sequence[Export]
    clusters: Sequence[tuple[str, float]]  # the name of each, and its share
    inputs: Sequence[str]  # never to be overwritten
    number: int = 0

    @property
    def name(self) -> str:
        return f"{self.number}. {self.title}"


def open_result(result: Result, title: str = "") -> OpenResult:
    from climgui.api import outputs
    from climgui.io.results import inputs_of

    return OpenResult(
        result,
        title or all_analyses()[result.analysis].title,
        outputs.summary(result),
        outputs.offers(result),
        outputs.exports(result),
        _clusters(result),
        list(inputs_of(result.provenance)),
    )


def _clusters(result: Result) -> list[tuple[str, float]]:
    from climgui.data.episodes import Episodes

    if "episode_label" not in result.data:
        return []
    episodes = Episodes.of(result.data)
    labelled = episodes.label >= 0
    time = np.bincount(episodes.label[labelled], (episodes.end - episodes.start)[labelled], len(episodes.names))
    return list(zip(episodes.names, time / max(time.sum(), 1), strict=True))


def settings_of(result: Result) -> dict[str, str]:
    made = result.provenance
    values = {
        "files": [Path(entry.path).name for entry in made.inputs],
        **made.reading,
        **made.selection,
        **made.params,
    }
    return {"analysis": made.analysis} | {name: _setting(value) for name, value in values.items()}


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['provenance']['analysis']} of {value['provenance']['created']}"
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


class Workspace(QObject):
    source_changed = Signal()  # the current one, or the list of them
    selection_changed = Signal()  # or the variable shown
    params_changed = Signal()  # or the analysis chosen
    result_changed = Signal()  # the current one
    results_changed = Signal()  # the list of them
    focus_changed = Signal()
    spans_changed = Signal(object)
    commit_requested = Signal()  # forms hand over what is still being typed
    form_awaits = Signal()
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
        self.analysis = next(iter(all_analyses()))
        self.focus = Focus()
        self.drafted = False  # a next step filled in the form, which has not been run yet
        self._caching: dict[OpenSource, tuple[object, Job]] = {}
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

    def source_of(self, entry: OpenResult) -> OpenSource | None:
        return next((opened for opened in (self.source, *self.sources) if opened and opened.made(entry.result)), None)

    def show_variable(self, name: str) -> None:
        if self.source and name != self.source.shown and name in self.source.variables:
            self.source.shown = name
            self.selection_changed.emit()

    def select(self, changes: Mapping[str, Any]) -> None:
        """A new place replaces the one before, of whatever kind."""
        if not self.source:
            return
        moved = any(changes.get(place) for place in _PLACES)
        kept = {name: value for name, value in self.source.selection.items() if not (moved and name in _PLACES)}
        self.source.selection = kept | dict(changes)
        self.selection_changed.emit()

    def fill_forms(self, analysis: str, params: Mapping[str, Any], selection: Mapping[str, Any]) -> None:
        if self.source:
            self.source.selection = dict(selection)
            variables = selection.get("var") or ()
            if variables and self.source.shown not in variables:
                self.show_variable(variables[0])
            self.selection_changed.emit()
            self.source.params[analysis] = dict(params)
        self.choose_analysis(analysis)

    def await_user(self) -> None:
        self.drafted = True
        self.told.emit("The form is filled in. Complete it, and press Run.")
        self.form_awaits.emit()

    def choose_analysis(self, name: str) -> None:
        self.analysis, self.drafted = name, False
        self.params_changed.emit()

    def set_params(self, analysis: str, values: dict[str, Any]) -> None:
        if self.source:
            self.source.params[analysis] = values
            self.params_changed.emit()

    # Results

    def add_result(self, entry: OpenResult) -> None:
        entry.number = entry.number or 1 + max((other.number for other in self.results), default=0)
        self.results.append(entry)
        self.results_changed.emit()
        self.choose_result(entry)

    def choose_result(self, entry: OpenResult | None) -> None:
        self._show(self.source_of(entry) if entry else self.source, entry)

    def on_result(self, act: Callable[[OpenResult], object]) -> Callable[[], object]:
        """For a button: `act` on whichever result is current when it is pressed."""
        return lambda: self.result and act(self.result)

    def rename_result(self, entry: OpenResult, title: str) -> None:
        entry.title = title.strip() or entry.title
        self.results_changed.emit()

    def remove_result(self, entry: OpenResult) -> None:
        self.results.remove(entry)
        if entry is self.result:
            self.choose_source(self.source or next(reversed(self.sources), None))
            if not self.sources and self.results:
                self.choose_result(self.results[-1])
        self.results_changed.emit()

    def clear(self) -> None:
        self.jobs.cancel_all()
        self.results.clear()
        self.drafted = False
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
        self._set_focus(replace(self.focus, controls={**self.focus.controls, name: value}))

    def _set_focus(self, focus: Focus) -> None:
        if focus != self.focus:
            self.focus = focus
            self.focus_changed.emit()

    def _show(self, opened: OpenSource | None, entry: OpenResult | None) -> None:
        new_source, new_result = opened is not self.source, entry is not self.result
        self.source, self.result = opened, entry
        if new_source or new_result:
            time = None if new_source else self.focus.time
            # A result that is about one moment, as a forecast is, brings the cursor there.
            self.focus = Focus(time=entry.result.data.attrs.get("cursor_time", time) if entry else time)
        if new_source:
            self._cache_series()
            self.source_changed.emit()
        if new_result:
            self.result_changed.emit()
        self.spans_changed.emit(None)
        self.focus_changed.emit()

    def _cache_series(self) -> None:
        """So that a click on the map is answered at once. Without the cache it is only slower, so a failure is mute."""
        opened = self.source
        if not (opened and opened.on_grid):
            return
        variable, level = opened.shown, opened.selection.get("level")
        cached, job = self._caching.get(opened, (None, None))
        if cached != (variable, level):
            if job:
                self.jobs.cancel(job)
            work = partial(opened.source.cache_series, variable, level=level)
            self._caching[opened] = (variable, level), self.jobs.start("", work, failed=ignore)


def name_of(paths: Sequence[Path]) -> str:
    return paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def as_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options that have been through JSON, as the forms hold them."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def safe_to_repeat(analysis: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that a saved file may set, which leaves out such things as a network address."""
    declared = options_of(all_analyses()[analysis].params) if analysis in all_analyses() else ()
    return as_tuples({o.name: params[o.name] for o in declared if o.repeated and o.name in params})


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """An analysis's parameters, and the selection."""
    options = as_tuples(options)
    selection = {o.name: options[o.name] for o in options_of(Selection) if o.name in options}
    return {name: value for name, value in options.items() if name not in selection}, selection
