"""What an analysis returns: its numbers, its notes, how it was made, and what can be taken from it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle, Styles, style_under, with_style
from climgui.core.options import share_out
from climgui.core.provenance import Provenance
from climgui.core.timestamps import decode_times, encode_times, holds_times

if TYPE_CHECKING:
    import numpy as np
    import xarray as xr

    from climgui.core.views import Focus, Offer, View

EDITED = "The dataset was changed in Python after the run, so a rerun will not give these numbers."
LONG_NAMES = "input_long_names"  # the attribute that holds those of its input's variables, as JSON
_NAME_VARIABLES = ("episode_name", "cluster_name", "regime_name", "type_name")
_LONGEST_NAME = 80


def described(long_name: str, units: str = "1") -> dict[str, str]:
    """The attributes of a result's variable."""
    return {"units": units, "long_name": long_name}


def described_by_row(long_name: str, units_in: str) -> dict[str, str]:
    """The attributes of a variable whose rows differ in units. `units_in` names the variable that holds them."""
    return {"units_in": units_in, "long_name": long_name}


@dataclass(frozen=True)
class Export:
    """A deliverable cut from a result. As CSV it has one row for each combination of its dimensions."""

    name: str
    title: str
    build: Callable[[], xr.Dataset]


@dataclass(frozen=True)
class NextStep:
    """A button that leads from a result to another run on the same data.

    `options` holds the parameters for `analysis`, and may change the selection. With `run` false the form is
    filled in and waits for the user. With `on_series` the run takes this result's series as its data instead.
    """

    label: str
    analysis: str
    options: Mapping[str, Any] = field(default_factory=dict)
    run: bool = True
    on_series: bool = False


@dataclass(eq=False, repr=False)
class Result:
    """Each analysis has a subclass, with accessors for its own numbers.

    `data` holds times as seconds, as all of climgui does; `dataset` is the same with real dates.
    """

    is_plain_data: ClassVar[bool] = False  # all of it is series or fields, so its file is laid out for other tools
    clusters_title: ClassVar[str] = "Clusters"  # what its summary calls them
    cluster_maps: ClassVar[str | None] = None  # the view with a map of each cluster, by which two runs' are paired
    series_export: ClassVar[str | None] = None  # the export that is laid out on request, if it is not the first

    data: xr.Dataset
    provenance: Provenance
    notes: tuple[str, ...] = ()  # what was assumed or left out
    path: Path | None = None  # where it was opened from or last saved whole

    @property
    def analysis(self) -> str:
        return self.provenance.analysis

    @cached_property
    def dataset(self) -> xr.Dataset:
        """All the numbers. What is changed or added here is saved too."""
        return decode_times(self.data)

    def __getitem__(self, name: str) -> xr.DataArray:
        # Dates in other calendars are slow to make, so they wait until a variable has some.
        undecoded = "dataset" not in vars(self) and name in self.data.variables
        if undecoded and not any(map(holds_times, self.data[[name]].variables.values())):
            return self.data[name]
        return self.dataset[name]

    def as_seen(self) -> Self:
        """The result with the changes that were made to `dataset`; itself if there are none."""
        if "dataset" not in vars(self) or (seen := encode_times(self.dataset)).identical(self.data):
            return self
        return replace(self, data=seen, notes=tuple(dict.fromkeys((*self.notes, EDITED))), path=None)

    @property
    def cluster_names(self) -> list[str]:
        """One for each of its dated clusters; empty if it has none."""
        return list(map(str, self.data["episode_name"].to_numpy())) if "episode_name" in self.data else []

    @property
    def cluster_colours(self) -> dict[int, str]:
        """By cluster, those that are not the usual ones: the analysis's own, and over them the user's.

        A result with no clusters of its own has those that the user gave to the result that it built on.
        """
        made = self.provenance
        own = dict(enumerate(self.data["cluster_colour"].to_numpy().tolist())) if "cluster_colour" in self.data else {}
        if not self.cluster_names:
            made = next((entry.result for entry in made.inputs[1:] if entry.result), made)
        return own | {int(cluster): colour for cluster, colour in made.cluster_colours.items()}

    def renamed(self, names: Mapping[int, str]) -> Self:
        """A copy whose clusters, by their number from 0, have these names in its summary, views and exports."""
        seen, given = self.as_seen(), {self._cluster(k): " ".join(str(name).split()) for k, name in names.items()}
        every = [given.get(cluster, name) for cluster, name in enumerate(seen.cluster_names)]
        for cluster, name in given.items():
            if not 0 < len(name) <= _LONGEST_NAME:
                raise ClimguiError(
                    f"The name of cluster {cluster} has {len(name)} characters. Give 1 to {_LONGEST_NAME}."
                )
            if every.count(name) > 1:
                raise ClimguiError(f"Two clusters would be called {name}. Give each its own name.")
        data = seen.data.copy()
        for holder in (name for name in _NAME_VARIABLES if name in data and data[name].shape == (len(every),)):
            texts = [given.get(cluster, name) for cluster, name in enumerate(data[holder].to_numpy().tolist())]
            data[holder] = data[holder].dims, texts, data[holder].attrs
        recorded = seen.provenance.cluster_names | {str(cluster): name for cluster, name in given.items()}
        return replace(seen, data=data, provenance=replace(seen.provenance, cluster_names=recorded), path=None)

    def recoloured(self, colours: Mapping[int, str]) -> Self:
        """A copy whose clusters, by their number from 0, have these colours, such as "#0072b2", in every figure."""
        for cluster, colour in colours.items():
            if not re.fullmatch("#[0-9a-fA-F]{6}", str(colour)):
                raise ClimguiError(
                    f"The colour of cluster {cluster} is {colour!r}. Give it as #rrggbb, such as #0072b2."
                )
        seen = self.as_seen()
        recorded = seen.provenance.cluster_colours | {str(self._cluster(k)): code for k, code in colours.items()}
        return replace(seen, provenance=replace(seen.provenance, cluster_colours=recorded), path=None)

    def restyled(self, figure: str, **style: Any) -> Self:
        """A copy that draws the view of this name in another style, wherever it is drawn or saved.

        The keywords are those of `FigureStyle`, such as `title` or `projection`. What is not given stays.
        """
        from climgui.core.views import offer_named  # imports numpy, which the command line's help does without

        offer_named(self.offers(), figure)
        styles, (changes,) = self.provenance.figure_styles, share_out(style, "A figure's style", FigureStyle)
        return self.as_seen().with_styles(with_style(styles, figure, style_under(styles, figure).replace(**changes)))

    def with_styles(self, styles: Styles) -> Self:
        """A copy with these styles for its figures, such as another result's `provenance.figure_styles`."""
        return replace(self, provenance=replace(self.provenance, figure_styles=dict(styles)), path=None)

    def labelled_as(self, made: Provenance) -> Self:
        """With the figures' styles of an earlier run, and its clusters' names and colours as far as it has them."""
        numbers = [str(cluster) for cluster in range(len(self.cluster_names))]
        names = {int(k): name for k, name in made.cluster_names.items() if k in numbers}
        colours = {int(k): colour for k, colour in made.cluster_colours.items() if k in numbers}
        labelled = self.renamed(names).recoloured(colours) if names or colours else self
        return labelled.with_styles(made.figure_styles) if made.figure_styles else labelled

    def _cluster(self, cluster: int) -> int:
        count = len(self.cluster_names)
        if cluster not in range(count):
            advice = f"Choose from 0 to {count - 1}." if count else "It has none."
            raise ClimguiError(f"This {self.analysis} result has no cluster {cluster!r}. {advice}")
        return int(cluster)

    def as_shown(self, focus: Focus) -> Self:
        """The result as its views' controls make it, where they change its numbers. The window words and saves this."""
        return self

    def title(self) -> str:
        """A few words for what it holds, such as "8 winters of load". Left empty, the window words its settings."""
        return ""

    def summary(self) -> str:
        """A few lines for the terminal and the window."""
        raise NotImplementedError

    def methods(self) -> str:
        """A paragraph for a paper's methods section, with this run's settings and its citations."""
        raise NotImplementedError

    def exports(self) -> Sequence[Export]:
        """The first is what a plain `.csv` output holds."""
        raise NotImplementedError

    def offers(self) -> Sequence[Offer]:
        """Its views, each built only when it is looked at."""
        return ()

    def coloured_offers(self) -> Sequence[Offer]:
        """Its views, in the colours and styles that the user chose. Whatever draws them asks for these."""
        colours, styles = self.cluster_colours, self.provenance.figure_styles
        names = json.loads(self.data.attrs.get(LONG_NAMES, "{}"))

        def build(offer: Offer, focus: Focus) -> View:
            style = style_under(styles, offer.style_key(focus))
            return replace(offer.build(focus), cluster_colours=colours, style=style, long_names=names)

        return [replace(offer, build=partial(build, offer)) for offer in self.offers()]

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return ()

    def series_name(self) -> str:
        """What its `series` are called as data, until they are saved under a name."""
        return f"the {self.analysis} result"

    def series_times(self) -> np.ndarray | None:
        """(member, time) when the values of its `series` happened, if that is not the time at which they stand."""
        return None

    def series(self) -> xr.Dataset | None:
        """The series or fields that another analysis can take as its data, if it has any. No value is copied."""
        return None

    def __repr__(self) -> str:
        lines = [f"<climgui {self.analysis} result of {self.provenance.data.name}>", self.summary()]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        from html import escape

        variables = "\n".join(
            f"{name} ({', '.join(map(str, variable.dims))})  {variable.attrs.get('long_name', '')}"
            for name, variable in self.data.data_vars.items()
        )
        contents = f"<summary>{len(self.data.data_vars)} variables</summary><pre>{escape(variables)}</pre>"
        return f"<pre>{escape(repr(self))}</pre><details>{contents}</details>"
