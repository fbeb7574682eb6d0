"""The views of open data, for looking before analysing: what the map and series panels offer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from climgui.cf.calendars import to_dates
from climgui.cf.field_conventions import convention_for
from climgui.cf.pairing import direction_for, wind_pairs
from climgui.cf.units import conversion
from climgui.core.figure_style import style_key
from climgui.core.progress import Progress
from climgui.core.views import Control, Focus
from climgui.gui.canvas import Drawing, ViewChoice
from climgui.gui.open_sources import DEFINING, OpenSource

FIELD, SERIES = "data-field", "data-series"
NONE, LATEST, FIRST_HALF, OTHER_YEARS = "none", "latest", "its first half", "the other years"
AUTOMATIC = "automatic"
_PLACE_AND_VARIABLES = ("var", "wind", "point", "box", "site", "box_mean")
_SUBJECT = ("level", "anomaly", "resample", "convert")  # with another of these, a colour range no longer fits
_MOST_OFFERED = 200  # variables in a drop-down


def _chosen(opened: OpenSource) -> dict[str, Any]:
    """The defined source has the new variables already, as they were when their formulas were last right."""
    return {name: value for name, value in opened.selection.items() if name not in DEFINING}


def field_choices(opened: OpenSource) -> dict[str, Any]:
    """The part of the selection that maps follow: all but the place and the variables."""
    chosen = _chosen(opened).items()
    return {name: value for name, value in chosen if name not in _PLACE_AND_VARIABLES and value not in (None, ())}


def _companions(opened: OpenSource) -> list[str]:
    """The other variables that lie where the shown one does."""
    infos, space = opened.variables, opened.variables[opened.shown].dims[-2:]
    alike = (name for name, info in infos.items() if info.dims[-2:] == space or not opened.on_grid)
    return [name for name in alike if name != opened.shown and not infos[name].quantity.is_label][:_MOST_OFFERED]


def _choice(
    opened: OpenSource,
    name: str,
    title: str,
    draw: Callable[..., Drawing],
    controls: Sequence[Control] = (),
    subject: Sequence[Control] = (),
) -> ViewChoice:
    """A view that does not follow the time. `draw` takes the controls' values, of which `subject` change its style."""
    variable, drawn = opened.shown, dict[tuple[Any, ...], Drawing]()

    def kept(focus: Focus, progress: Progress) -> Drawing:
        """The panel comes back to it between results."""
        values = tuple(map(focus.value, controls))
        if values not in drawn:
            drawing = draw(*values, progress)
            drawn.clear()
            drawn[values] = drawing
        return drawn[values]

    def key(focus: Focus) -> str:
        return style_key(name, {"variable": variable} | {each.name: focus.value(each) for each in subject})

    return ViewChoice(name, title, kept, controls, (), opened, key)


def _on_worker(module: str, name: str, *arguments: Any) -> Callable[[], Any]:
    """Makes one object of that class, when first asked. Its module is too heavy to import before the first paint."""
    return cache(lambda: getattr(import_module(f"{__name__}.{module}"), name)(*arguments))


def maps_of(opened: OpenSource) -> list[ViewChoice]:
    if opened.source.lat is None:
        return []
    variable, info, chosen = opened.shown, opened.variables[opened.shown], field_choices(opened)
    winds = _winds(opened)
    maps, layers = _on_worker("maps", "FieldMaps", opened.defined, variable, chosen, winds), _layers(opened, winds)
    key = style_key(FIELD, {"variable": variable} | {name: chosen[name] for name in _SUBJECT if name in chosen})

    def at_cursor(focus: Focus, progress: Progress) -> Drawing:
        return maps().at(focus.time, *map(focus.value, layers), progress)

    found = [ViewChoice(FIELD, f"Map of {variable}", at_cursor, layers, ["time"], opened, lambda _: key)]
    if len(opened.source.times) < 2 or info.quantity.is_label or opened.source.grid.kind == "point":
        return found
    alike = [name for name in _companions(opened) if opened.variables[name].quantity.family == info.quantity.family]
    alike = [name for name in alike if conversion(opened.variables[name].units, info.units)]
    has_period = bool(chosen.get("period"))  # without one, there is no other part of the record to set it against
    less = Control("data-less", "Less", [FIRST_HALF, *([OTHER_YEARS] if has_period else []), *alike], FIRST_HALF)
    means = [("data-mean", "Mean of the selection", lambda *given: maps().mean(*given))]
    if has_period:
        means.append(("data-anomaly", "Anomaly of the selection", lambda *given: maps().anomaly(*given)))
    return [
        *found,
        *(_choice(opened, *each, layers) for each in means),
        _choice(
            opened, "data-difference", "Difference", lambda *given: maps().difference(*given), [less, *layers], [less]
        ),
    ]


def _winds(opened: OpenSource) -> dict[str, tuple[str, str]]:
    names = [opened.shown, *_companions(opened)] if opened.on_grid else []
    return {f"{u}, {v}": (u, v) for u, v in wind_pairs({name: opened.variables[name].attrs for name in names})}


def _layers(opened: OpenSource, winds: dict[str, tuple[str, str]]) -> list[Control]:
    """Pressure and wind start with isobars and arrows. Other fields start without, since each is one more to read."""
    infos, shown = opened.variables, opened.variables[opened.shown]
    names = [opened.shown, *_companions(opened)] if len(shown.dims) > 2 and shown.dims[-1] != "site" else []
    names = [name for name in names if not (infos[name].quantity.is_direction or infos[name].quantity.is_label)]
    isobars = [name for name in names if convention_for(infos[name].quantity.key).contour_interval]
    is_flow = shown.name in isobars or shown.name in opened.defined.derived or "wind" in shown.quantity.key
    own = [label for label, pair in winds.items() if shown.name in pair]
    return [
        Control("data-contours", "Contours", [NONE, *names], isobars[0] if is_flow and isobars else NONE),
        Control("data-arrows", "Arrows", [NONE, *winds], [*own, *winds, NONE][0] if is_flow else NONE),
    ]


def series_of(opened: OpenSource) -> list[ViewChoice]:
    source, variable, others = opened.defined, opened.shown, _companions(opened)
    charts = _on_worker("charts", "SeriesCharts", source, variable, _chosen(opened), opened.on_grid)
    found = [_choice(opened, SERIES, f"Series of {variable}", lambda progress: charts().series(progress))]
    if others:
        selected = [name for name in opened.selection.get("var", ()) if name in (variable, *others)]
        names = selected if selected[1:] else [variable, *(name for name in others if name in source.variables)]
        against = Control("data-against", "Against", others, next((n for n in selected if n != variable), others[0]))
        found += [
            _choice(opened, "data-variables", "Variables together", lambda job: charts().together(names, job)),
            _choice(opened, "data-scatter", "Scatter", lambda *given: charts().scatter(*given), [against], [against]),
        ]
    if len(source.times) > 1 and not source.axis.frequency.spans_a_year:
        first, last = to_dates(source.times[[0, -1]], source.calendar).year.tolist()
        year = Control("data-year", "Year", [LATEST, *range(last, first - 1, -1), NONE], LATEST)
        found += [
            _choice(opened, "data-years", "Years overlaid", lambda *given: charts().years(*given), [year]),
            _choice(opened, "data-calendar", "Calendar", lambda progress: charts().calendar(progress)),
        ]
    if pair := _rose_pair(opened, others):
        directions = [name for name in (variable, *others) if opened.variables[name].quantity.is_direction]
        direction = Control("data-direction", "Direction", [pair[1], *(n for n in directions if n != pair[1])], pair[1])
        sectors = Control("data-sectors", "Sectors", [AUTOMATIC, 4, 8, 12, 16, 24, 36], AUTOMATIC)
        found.append(
            _choice(opened, "data-rose", "Rose", lambda *given: charts().rose(pair[0], *given), [direction, sectors])
        )
    return found


def _rose_pair(opened: OpenSource, others: list[str]) -> tuple[str, str] | None:
    """A strength and its direction: those of the shown variable if it has any, or else the first pair.

    Of several that would do, a ticked one is taken.
    """
    ticked = opened.selection.get("var", ())
    names = [opened.shown, *sorted(others, key=lambda name: name not in ticked)]
    attrs = {name: opened.variables[name].attrs for name in names}
    families = ("wind_speed", "wave_height", "current_speed")
    strengths = [name for name in attrs if opened.variables[name].quantity.family in families][:20]
    pairs = [(name, direction) for name in strengths if (direction := direction_for(name, attrs))]
    return next((pair for pair in pairs if opened.shown in pair), pairs[0] if pairs else None)
