"""A caption says what is shown, of which variable, and from which data, place and period."""

from __future__ import annotations

import re

from climgui.core.formatting import listed, quantity_title
from climgui.core.provenance import InputRecord
from climgui.core.result import Result
from climgui.core.views import Axis, Chart, Focus, Grid, HeatMap, Map, Offer, Rose, View
from climgui.data.coverage import chosen_place

_MOST_VARIABLES = 4


def caption(view: View, offer: Offer, focus: Focus, result: Result, explanation: str = "") -> str:
    """Without an `explanation` of what is shown, the view's axes give one."""
    record = result.provenance.data
    title, choices, site, names_variable = view.style.title or view.title or offer.title, [], "", False
    for control in offer.controls:
        value = focus.value(control)
        text = f"{value:g}" if isinstance(value, float) else str(value)
        if control.name == "site":
            site = text
        elif control.subjects:
            choices.append(f"{control.label}: {_with_long_names(text, record)}")
            names_variable = True
        elif control.slider or not (text in title or "time" in offer.follows):  # a report has no cursor
            choices.append(f"{control.label}: {text}")
    data = data_in_words(record, site, with_variables=not names_variable)
    others = [f"With {data_in_words(other)}" for other in _other_inputs(result, offer)]
    sentences = [title, explanation or _shown(view), *choices, f"Data: {data}", *others]
    return " ".join(map(_sentence, filter(None, sentences)))


def _other_inputs(result: Result, offer: Offer) -> list[InputRecord]:
    """The data beside the main ones. Those that have views under their own name count only for these."""

    def is_named(record: InputRecord, title: str) -> bool:
        return any(name and name in title for name in record.long_names.values())

    others = [record for record in result.provenance.inputs[1:] if record.long_names or not record.result]
    titles = [each.title for each in result.offers()] if others else []
    return [each for each in others if is_named(each, offer.title) or not any(is_named(each, t) for t in titles)]


def data_in_words(record: InputRecord, site: str = "", with_variables: bool = True) -> str:
    """As in "air temperature (t2m) from era5.nc; 49°N 2°E; 1991-01-01 to 2020-12-31". `site` replaces the place."""
    names = list(record.long_names or record.selection.get("var", ()))
    text = _origin(record)
    if with_variables and 0 < len(names) <= _MOST_VARIABLES:
        text = f"{listed(_long_name(name, record) for name in names)} from {text}"
    return "; ".join(filter(None, [text, site or place_of(record), period_of(record)]))


def place_of(record: InputRecord) -> str:
    own = record.place or chosen_place(record.selection)
    return own or (place_of(record.result.data) if record.result else "")


def period_of(record: InputRecord) -> str:
    if record.result and record.result.is_synthetic:
        return ""  # its dates are no real ones
    return record.period or str(record.selection.get("period") or "").replace("/", " to ")


def _origin(record: InputRecord) -> str:
    if not record.result:
        return f"generated weather in {record.name}" if record.synthetic else record.name
    made, earlier = record.result, record.result.data
    kinds = {"generate": "weather generated", "adjust": "series adjusted", "scenarios": "scenarios chosen"}
    period = period_of(earlier) if made.is_synthetic else ""
    return f"{kinds.get(made.analysis, 'series taken')} from {_origin(earlier)}" + (f" ({period})" if period else "")


def _long_name(name: str, record: InputRecord) -> str:
    long_name = (record.long_names.get(name) or name).removesuffix(f", {name}").removesuffix(f" ({name})")
    if long_name.casefold() == name.casefold().replace("_", " ") or long_name == name:
        return name
    first, rest = long_name[0], long_name[1:]
    return f"{first.lower() if rest.islower() else first}{rest} ({name})"


def _with_long_names(text: str, record: InputRecord) -> str:
    return re.sub(r"[^\s,]+", lambda word: _long_name(word[0], record), text)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "。")) else f"{text}."


def _axis(axis: Axis) -> str:
    return quantity_title(axis.label, axis.units) or ("time" if axis.calendar else "")


def _shown(view: View) -> str:
    match view:
        case Chart() if _axis(view.x) and _axis(view.y):
            return f"{_axis(view.y)} against {_axis(view.x)}"
        case HeatMap() | Map() | Rose() if view.colours.label:
            return f"Colours: {quantity_title(view.colours.label, view.colours.units)}"
        case Grid() if len(shown := {_shown(panel) for panel in view.views}) == 1:
            return shown.pop()
    return ""
