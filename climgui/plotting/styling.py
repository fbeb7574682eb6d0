"""A view as it is drawn: its maps in their fields' usual units and colours, and over that the user's style."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf.field_conventions import convention_for, shown_conversion
from climgui.cf.units import measures, usual_units
from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle
from climgui.core.views import Axis, Chart, Colours, Grid, HeatMap, Map, Rose, Table, View

_ON_A_SCALE = ("sequential", "diverging", "cyclic")


def finished(view: View) -> Any:
    """A view of the same kind. Screen, paper and CSV all start from this."""
    style, names = view.style, view.long_names
    title = "" if style.hide_title else style.title or _spelt_out(view.title, names)
    if not isinstance(view, Grid):
        return _panel(_with_long_names(view, names), style, _lettered(title, style, 0))
    titles = [*style.panel_title, *(_spelt_out(each.title, names) for each in view.views[len(style.panel_title) :])]
    panels = [
        _panel(_with_long_names(panel, names), style, _lettered(titles[k], style, k))
        for k, panel in enumerate(view.views)
    ]
    return replace(view, title=title, views=panels)


def unused_options(view: View) -> set[str]:
    """The options of a style that would change nothing in this view."""
    panels: Sequence[View] = view.views if isinstance(view, Grid) else [view]
    charts = [panel for panel in panels if isinstance(panel, Chart)]
    scales = [panel.colours.scale for panel in panels if isinstance(panel, HeatMap | Map)]
    maps, has_rose = [p for p in panels if isinstance(p, Map)], any(isinstance(panel, Rose) for panel in panels)
    fields = [panel for panel in maps if panel.colours.scale in _ON_A_SCALE]
    needs = {
        "panel_title": isinstance(view, Grid),
        "hide_swatches": any(panel.cluster is not None for panel in maps),
        "x_label y_label": any(isinstance(panel, Chart | HeatMap) for panel in panels),
        "x_range": any(_holds_numbers(chart.x) for chart in charts),
        "y_range": any(_holds_numbers(chart.y) for chart in charts),
        "colour_label": scales or has_rose,
        "colour_map reverse_colours": set(scales) & {*_ON_A_SCALE, "classes"} or has_rose,
        "colour_range colour_steps": set(scales) & set(_ON_A_SCALE),
        "units": any(panel.colours.quantity for panel in fields),
        "contour_interval smooth": any(np.ndim(panel.values) == 2 for panel in fields),
        "projection centre": maps,
    }
    return {name for names, met in needs.items() if not met for name in names.split()}


def _spelt_out(text: str, long_names: Mapping[str, str]) -> str:
    name = text if text in long_names else re.split("[ ,:]", text)[0]
    spelt, rest = long_names.get(name, name), text[len(name) :]
    if spelt.endswith(", anomaly"):  # which the label may say too
        rest = rest.removeprefix(", anomaly")
    return spelt + rest


def _with_long_names(view: Any, long_names: Mapping[str, str]) -> Any:
    parts = {name: getattr(view, name) for name in ("x", "y", "colours") if long_names and hasattr(view, name)}
    return replace(
        view, **{name: replace(part, label=_spelt_out(part.label, long_names)) for name, part in parts.items()}
    )


def _lettered(title: str, style: FigureStyle, position: int) -> str:
    """After z come aa, bb and so on."""
    if not style.letters:
        return title
    first = ord("a" if style.letters.islower() else "A")
    rounds, letter = divmod(ord(style.letters) - first + position, 26)
    return f"({chr(first + letter) * (rounds + 1)}) {title}".strip()


def _panel(view: Chart | HeatMap | Map | Rose | Table, style: FigureStyle, title: str) -> Any:
    changes: dict[str, Any] = {"title": title}
    if isinstance(view, Map):
        view = _with_contours(_in_shown_units(view, style.units), style.contour_interval)
        changes |= {"projection": style.projection or view.projection, "centre": style.centre or view.centre}
        changes["has_swatch"] = not style.hide_swatches
        if view.colours.scale in ("sequential", "diverging"):
            changes["smooth"] = (view.smooth or bool(style.colour_steps)) if style.smooth is None else style.smooth
    if isinstance(view, Chart):
        changes |= {"x": _axis(view.x, style.x_label, style.x_range), "y": _axis(view.y, style.y_label, style.y_range)}
    if isinstance(view, HeatMap):
        changes |= {"x": _axis(view.x, style.x_label, None), "y": _axis(view.y, style.y_label, None)}
    if isinstance(view, HeatMap | Map | Rose):
        changes["colours"] = _colours(view.colours, style)
    return replace(view, **changes)


def _holds_numbers(axis: Axis) -> bool:
    return not (axis.calendar or len(axis.categories) or axis.hidden)


def _axis(axis: Axis, label: str | None, ends: tuple[float, float] | None) -> Axis:
    if ends and _holds_numbers(axis):
        downwards = axis.limits and axis.limits[0] > axis.limits[1]
        axis = replace(axis, limits=(ends[1], ends[0]) if downwards else ends)
    return replace(axis, written=label) if label else axis


def _colours(colours: Colours, style: FigureStyle) -> Colours:
    convention = convention_for(colours.quantity)
    usual = {"sequential": convention.sequential, "diverging": convention.diverging} if colours.quantity else {}
    colours = replace(
        colours,
        written=style.colour_label or "",
        colour_map=style.colour_map or colours.colour_map or usual.get(colours.scale),
        reverse=style.reverse_colours,
    )
    if colours.scale not in _ON_A_SCALE:
        return colours
    return replace(
        colours, limits=style.colour_range or colours.limits, steps=style.colour_steps, exact=bool(style.colour_range)
    )


def _in_shown_units(view: Map, asked: str | None) -> Map:
    """A diverging scale holds differences, of which 1 K is 1 °C."""
    colours = view.colours
    if not colours.quantity or (colours.keeps_units and not asked):
        return view
    change, units = shown_conversion(colours.quantity, colours.units, colours.scale == "diverging", asked or "")
    if asked and units != asked:
        fitting = ", ".join(usual_units(colours.units))
        advice = f"Choose from {fitting}." if fitting else "Leave the units out."
        raise ClimguiError(f"A map in {colours.units or 'no units'} cannot be shown in {asked}. {advice}", "units")
    if not change:
        return view
    if colours.label.lower() == "geopotential" and measures(units, "m"):
        colours = replace(colours, label=f"{colours.label} height")
    low, high = change.apply(np.array(colours.limits or (0, 0), float)).tolist()
    values = np.asarray(view.values, np.result_type(view.values, np.float32))
    return replace(
        view, values=change.apply(values), colours=replace(colours, units=units, limits=colours.limits and (low, high))
    )


def _with_contours(view: Map, interval: float | None) -> Map:
    if interval is None or view.colours.scale not in _ON_A_SCALE or np.ndim(view.values) != 2:
        return view
    if not interval:
        return replace(view, contours=None)
    if view.contours is None:
        view = replace(view, contours=view.values, contour_axis=Axis("", view.colours.units))
    return replace(view, contour_interval=interval)
