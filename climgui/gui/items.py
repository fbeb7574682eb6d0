"""What the workspace holds, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from climgui.analyses import all_analyses
from climgui.analyses.analysis import Export
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Control, Focus, Offer, View
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.data.source import Source, VariableInfo


def name_of(paths: Sequence[Path]) -> str:
    return paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def as_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options that have been through JSON, as the forms hold them."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def safe_to_repeat(analysis: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that a saved file may set, which leaves out such things as a network address."""
    declared = options_of(all_analyses()[analysis].params) if analysis in all_analyses() else ()
    return as_tuples({o.name: params[o.name] for o in declared if o.repeated and o.name in params})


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


@dataclass(eq=False)
class Entry:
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


class Drawing(NamedTuple):
    view: View | None
    note: str = ""  # what was assumed, or why there is no view


@dataclass(frozen=True, eq=False)
class Showable:
    """One line of a panel's drop-down: a result's offer, or a view of the source itself."""

    name: str
    title: str
    draw: Callable[[Focus, Progress], Drawing]
    controls: Sequence[Control] = ()
    follows: Sequence[str] = ()

    @classmethod
    def of(cls, offer: Offer) -> Showable:
        return cls(offer.name, offer.title, lambda focus, _: Drawing(offer.build(focus)), offer.controls, offer.follows)
