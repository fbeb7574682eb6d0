"""How the user finishes a figure. The window, projects, the command line and the API share this one declaration."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.core.rows import Cell

SEQUENTIAL = ("viridis", "magma", "cividis", "yellow-blue", "yellow-red", "yellow-purple", "blues", "ice", "greys")
DIVERGING = ("blue-red", "blue-yellow-red", "brown-blue", "brown-green", "purple-orange")
COLOUR_MAPS = (*SEQUENTIAL, *DIVERGING, "twilight")
FORMATS = ("png", "svg", "pdf", "csv")
PAGE = ("format", "width", "height", "dpi")  # these change the file, and nothing on screen
# These stay right when a view is turned to another variable, as a title or a range would not.
_FOR_ANY_SUBJECT = ("hide_title", "hide_swatches", "letters", "colour_steps", "smooth", "projection", "centre", *PAGE)
_DRAWN = ("format", ("png", "svg", "pdf"))
_RANGE: dict[str, Any] = {"kind": "numbers", "parts": ("LOW", "HIGH")}
_TEXT: dict[str, Any] = {"main": True, "section": "Text"}
_COLOURS: dict[str, Any] = {"main": True, "section": "Colours"}
_MAP: dict[str, Any] = {"main": True, "section": "Map"}
_FILE: dict[str, Any] = {"main": True, "section": "File"}

Styles = Mapping[str, Mapping[str, Any]]  # by `style_key`, the options that differ from their defaults


@dataclass(frozen=True, kw_only=True)
class FigureStyle(Options):
    """What is left out stays as the view has it. What a view has no use for, as a chart a projection, is ignored."""

    title: str | None = option(None, "The figure's title.", **_TEXT)
    hide_title: bool = option(False, "Leave the title to the caption.", label="No title", **_TEXT)
    x_label: str | None = option(None, "The horizontal axis's label, with its units.", label="x label", **_TEXT)
    y_label: str | None = option(None, "The vertical axis's label, with its units.", label="y label", **_TEXT)
    colour_label: str | None = option(None, "The colour bar's label, with its units.", label="Bar label", **_TEXT)
    letters: str | None = option(
        None,
        "Letter the panels (a), (b) and so on, from this letter. Left out: none.",
        label="Panel letters",
        choices=("a", "A"),
        open_ended=True,
        **_TEXT,
    )
    panel_title: tuple[str, ...] = option(
        (), "The panels' titles, in order.", label="Panel titles", row=(Cell("Title"),), **_TEXT
    )
    hide_swatches: bool = option(
        False, "Leave out the square of its cluster's colour before a map's title.", label="No colour squares", **_TEXT
    )
    x_range: tuple[float, float] | None = option(
        None, "The ends of a horizontal axis of numbers.", label="x range", main=True, section="Axes", **_RANGE
    )
    y_range: tuple[float, float] | None = option(
        None, "The ends of a vertical axis of numbers.", label="y range", main=True, section="Axes", **_RANGE
    )
    colour_map: str | None = option(None, "Left out: to suit the quantity.", choices=COLOUR_MAPS, **_COLOURS)
    reverse_colours: bool = option(False, "Run the colour map the other way.", **_COLOURS)
    colour_range: tuple[float, float] | None = option(
        None, "The ends of the colour bar, in its units.", label="Range", **_RANGE, **_COLOURS
    )
    colour_steps: int | None = option(
        None,
        "The number of colours, in equal steps. Left out: a smooth scale.",
        label="Steps",
        low=2,
        high=60,
        **_COLOURS,
    )
    units: str | None = option(None, "Show a map in these units. Left out: the field's usual.", **_MAP)
    contour_interval: float | None = option(
        None,
        "Between contours, in their units. A map without any gets those of its field; 0 draws none.",
        low=0,
        **_MAP,
    )
    smooth: bool | None = option(
        None, "Draw a smooth field in place of cells; with steps, filled contours. Left out: automatic.", **_MAP
    )
    projection: str | None = option(
        None,
        "Equidistant cylindrical, polar stereographic, Lambert conformal or orthographic. Left out: to suit the map.",
        choices=("cylindrical", "polar", "lambert", "orthographic"),
        titles={"polar": "polar stereographic", "lambert": "Lambert conformal"},
        **_MAP,
    )
    centre: tuple[float, float] | None = option(
        None, "The point that the projection is centred on.", kind="numbers", parts=("LAT", "LON"), unit="°", **_MAP
    )
    format: str = option("png", "csv holds the figure's numbers.", choices=FORMATS, **_FILE)
    width: float = option(
        17, "One column of a journal is about 8.5, and two 17.", unit="cm", low=3, high=200, when=_DRAWN, **_FILE
    )
    height: float | None = option(
        None, "Left out: to suit the figure.", unit="cm", low=2, high=200, when=_DRAWN, **_FILE
    )
    dpi: int = option(200, "Dots an inch.", label="Resolution", unit="dpi", low=10, high=2400, when=_DRAWN, **_FILE)

    def check(self) -> None:
        for name in ("x_range", "y_range", "colour_range"):
            if (ends := getattr(self, name)) and ends[0] >= ends[1]:
                raise ClimguiError(f"{name} is {ends[0]:g} to {ends[1]:g}. Give the low end first.", name)
        if self.letters is not None and not re.fullmatch("[a-zA-Z]", self.letters):
            raise ClimguiError(f"letters is {self.letters!r}. Give the first panel's letter, such as a.", "letters")
        if self.centre and abs(self.centre[0]) > 90:
            raise ClimguiError(f"centre is at latitude {self.centre[0]:g}. Give LAT within ±90, then LON.", "centre")

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> FigureStyle:
        """Options of a later release are left out."""
        return cls(**{o.name: values[o.name] for o in options_of(cls) if o.name in values})


def style_key(view: str, subject: Mapping[str, Any]) -> str:
    """What a style is kept under: the view's name, and the choices that turn it to another `subject`."""
    return " | ".join([view, *(f"{name}: {value}" for name, value in subject.items())])


def style_under(styles: Styles, key: str) -> FigureStyle:
    """A subject with no style of its own has what suits any subject, from the view's latest."""
    if key in styles:
        return FigureStyle.from_json(styles[key])
    view = key.partition(" | ")[0]
    latest = next((styles[other] for other in reversed(list(styles)) if other.partition(" | ")[0] == view), {})
    return FigureStyle.from_json({name: latest[name] for name in _FOR_ANY_SUBJECT if name in latest})


def with_style(styles: Styles, key: str, style: FigureStyle) -> dict[str, Any]:
    """A copy with this one as the latest."""
    return {other: values for other, values in styles.items() if other != key} | {key: style.to_json()}
