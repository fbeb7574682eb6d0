"""Views: plain data that the window's panels and `figures` both draw, knowing no analysis.

Text in a view is never markup. Numbers on a time axis are seconds, as in `calendars`. Whatever carries a
`cluster` takes that cluster's colour, highlights it when clicked, and fades while another is highlighted.
Cluster -1 means none, and is grey.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from climgui.core.errors import ClimguiError, did_you_mean
from climgui.core.figure_style import FigureStyle, style_key

# The colour of a mark without a cluster: a role, or a position in the palette.
Tone = Literal["ink", "muted", "accent", "good", "bad"] | int
Scale = Literal["sequential", "diverging", "cyclic", "clusters", "categories", "classes"]


@dataclass(frozen=True)
class Axis:
    label: str = ""
    units: str = ""
    calendar: str | None = None  # makes it a time axis
    linked: bool = True  # a time axis in the source's time: it shows the cursor, and a click moves it
    categories: Sequence[str] = ()  # names for the positions 0, 1, ...
    suffixes: Sequence[str] = ()  # one a category, such as a star: drawn after its name, but no part of it
    log: bool = False
    limits: tuple[float, float] | None = None
    hidden: bool = False
    yearless: bool = False  # a time axis that stands for any year
    written: str = ""  # by the user, in place of the label and units

    @property
    def title(self) -> str:
        return f"{self.label} ({self.units})" if self.units and self.units != "1" else self.label


@dataclass(frozen=True, eq=False, kw_only=True)
class Mark:
    label: str = ""  # puts it in the legend
    cluster: int | None = None
    tone: Tone = "accent"


@dataclass(frozen=True, eq=False)
class Lines(Mark):
    """`y` is one curve, or one a row. NaN breaks a curve."""

    x: np.ndarray
    y: np.ndarray
    style: Literal["solid", "dashed", "bold", "faint"] = "solid"
    clusters: np.ndarray | None = None  # one a point: colours a single curve along its length


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: np.ndarray
    low: np.ndarray
    high: np.ndarray  # where it is infinite, the band reaches the top of the axes
    opacity: float = 0.25


@dataclass(frozen=True, eq=False)
class Points(Mark):
    x: np.ndarray
    y: np.ndarray
    clusters: np.ndarray | None = None
    spans: np.ndarray | None = None  # (point, 2) start and end times, shown in time on a click or a lasso
    texts: Sequence[str] = ()  # on hover
    size: float = 5


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """One bar at each of 0, 1, ... Several `Bars` in a chart stand side by side, unless it is `stacked`."""

    heights: np.ndarray
    low: np.ndarray | None = None  # whiskers
    high: np.ndarray | None = None
    clusters: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Spans(Mark):
    """Stretches of the x axis, shaded over the whole height."""

    start: np.ndarray
    end: np.ndarray
    clusters: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A dashed line across the chart, at `x` or at `y`."""

    x: float | None = None
    y: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseView:
    """What a view is given by its result and its user. An analysis leaves these alone."""

    style: FigureStyle = field(default_factory=FigureStyle)  # of a grid, for all its panels
    # By variable. A title or label that starts with a variable's name is drawn with its long name there.
    long_names: Mapping[str, str] = field(default_factory=dict)
    cluster_colours: Mapping[int, str] = field(default_factory=dict)  # where they are not the usual ones
    # For each plot, the left, right, bottom and top that are in sight, in its own coordinates; or `None` for all.
    zooms: Sequence[tuple[float, float, float, float] | None] = ()


@dataclass(frozen=True, eq=False)
class Chart(BaseView):
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Lines | Band | Points | Bars | Spans | Rule]
    stacked: bool = False


@dataclass(frozen=True)
class Colours:
    """A colour bar. "diverging" is centred on zero; "clusters", "categories" and ordered "classes" colour integers."""

    label: str = ""
    units: str = ""
    scale: Scale = "sequential"
    limits: tuple[float, float] | None = None
    names: Sequence[str] = ()  # of the clusters or categories
    colour_map: str | None = None  # one of `figure_style.COLOUR_MAPS`, instead of the usual one
    # A key of `cf.quantities.QUANTITIES` gives the field's usual colours, and a map its usual units. With
    # "diverging", the values are differences of it.
    quantity: str = ""
    keeps_units: bool = False  # the user converted to these
    # The user's style sets the rest.
    written: str = ""  # in place of the label and units
    reverse: bool = False
    steps: int | None = None
    exact: bool = False  # the limits are not widened to make the steps round


@dataclass(frozen=True, eq=False)
class HeatMap(BaseView):
    """`values[row, column]` at whole positions, row 0 on top. An axis with `limits` spreads its cells between them."""

    title: str
    x: Axis
    y: Axis
    values: np.ndarray
    colours: Colours
    annotate: bool = False  # print each value in its cell
    row_clusters: np.ndarray | None = None  # drawn as a strip of colour
    column_clusters: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Arrows:
    """A vector at each cell of a map, by its true eastward and northward components."""

    east: np.ndarray
    north: np.ndarray
    label: str
    units: str
    reference: float  # the speed of the arrow in the legend


@dataclass(frozen=True, eq=False)
class Map(BaseView):
    """`lat` and `lon` are the axes of a regular grid, or have the shape of `values` (2-D cells or sites)."""

    title: str
    lat: np.ndarray
    lon: np.ndarray
    values: np.ndarray
    colours: Colours
    contours: np.ndarray | None = None  # a second field, as labelled lines
    stipple: np.ndarray | None = None  # cells to dot, such as significant ones
    shares: np.ndarray | None = None  # (site, cluster): a pie at each site
    site_names: Sequence[str] = ()
    cluster: int | None = None
    projection: str | None = None  # as in `FigureStyle`
    centre: tuple[float, float] | None = None
    smooth: bool = False  # draw the cells as a smooth field, which in steps of colour is filled contours
    has_swatch: bool = True  # of its cluster's colour, before its title
    contour_axis: Axis | None = None  # what the contours show, for the legend
    contour_interval: float | None = None
    arrows: Arrows | None = None


@dataclass(frozen=True, eq=False)
class Rose(BaseView):
    """The time spent in each direction, by classes of strength. Sector 0 is centred on north; they run clockwise."""

    title: str
    shares: np.ndarray  # (sector, class) in % of all the time, stacked outwards
    colours: Colours  # its `names` are the classes
    calm: float | None = None  # in % too, and shown in the middle


class NumberCell(str):
    """A table's cell as it is written, such as "9.4 (9.0 to 9.9)*", with the unrounded numbers behind the text."""

    __slots__ = ("high", "low", "mark", "value")
    value: float
    low: float
    high: float
    mark: str

    def __new__(
        cls, text: str, value: float = math.nan, low: float = math.nan, high: float = math.nan, mark: str = ""
    ) -> NumberCell:
        cell = super().__new__(cls, text + mark)
        cell.value, cell.low, cell.high, cell.mark = float(value), float(low), float(high), mark
        return cell

    def marked(self, mark: str) -> NumberCell:
        """With a sign after it, such as a star. A missing value takes none."""
        return self if math.isnan(self.value) else NumberCell(self, self.value, self.low, self.high, mark)


@dataclass(frozen=True, eq=False)
class Table(BaseView):
    """Numbers are given unrounded, or as `NumberCell`s: comparisons and saved tables need their values."""

    title: str
    columns: Mapping[str, Sequence[Any] | np.ndarray]
    clusters: np.ndarray | None = None  # one a row
    times: np.ndarray | None = None  # one a row: a click moves the time cursor there
    tones: Sequence[Tone] = ()  # one a row, such as "good" and "bad" for checks


@dataclass(frozen=True, eq=False)
class Grid(BaseView):
    """Several views as one figure. Maps with equal `colours` share a colour bar."""

    title: str
    views: Sequence[Chart | HeatMap | Map | Rose]
    columns: int = 3


View = Chart | HeatMap | Map | Rose | Table | Grid


@dataclass(frozen=True)
class Control:
    """A choice above a view. Controls of one name share their value among all views."""

    name: str
    label: str
    values: Sequence[Any]
    default: Any
    slider: bool = False
    subjects: bool = False  # its values are variables or sites, and a report shows each of them


@dataclass(frozen=True)
class Focus:
    """What the user is looking at."""

    cluster: int | None = None
    time: int | None = None
    controls: Mapping[str, Any] = field(default_factory=dict)

    def value(self, control: Control) -> Any:
        value = self.controls.get(control.name, control.default)
        return value if value in control.values else control.default


@dataclass(frozen=True)
class Offer:
    """A view that a result can show, built only when it is looked at. A panel starts on its first offer."""

    name: str  # also the saved figure's file name
    title: str
    panel: Literal["map", "series", "index"]
    build: Callable[[Focus], View]
    controls: Sequence[Control] = ()
    follows: Sequence[Literal["cluster", "time"]] = ()  # built again when these change

    def style_key(self, focus: Focus) -> str:
        """What its style is kept under. A slider leaves the subject as it is, and another control may not."""
        turned = [
            control for control in self.controls if not control.slider and focus.value(control) != control.default
        ]
        return style_key(self.name, {control.name: focus.value(control) for control in turned})


def offer_named(offers: Sequence[Offer], name: str) -> Offer:
    named = {offer.name: offer for offer in offers}
    if name not in named:
        raise ClimguiError(
            f"This result has no figure {name!r}.{did_you_mean(name, list(named))} Choose from {', '.join(named)}."
        )
    return named[name]
