"""A caption says what is shown, of which variable, and from which data, place, period and step."""

from __future__ import annotations

import re

from climgui.core.formatting import listed, quantity_title, value_text
from climgui.core.provenance import InputRecord
from climgui.core.result import Result
from climgui.core.timestamps import period_in_words
from climgui.core.views import Axis, Chart, Focus, Grid, HeatMap, Map, Offer, Rose, View
from climgui.data.coverage import chosen_place
from climgui.plotting.document import Caption

_MOST_IN_CAPTION, _MOST_VARIABLES = 2, 8  # of more than two, a figure seldom shows all


def caption(view: View, offer: Offer, focus: Focus, result: Result, explanation: str = "") -> Caption:
    """Without an `explanation` of what is shown, the view's axes give one."""
    record = result.provenance.data
    title, choices, subjects, site = view.style.title or view.title or offer.title, [], [], ""
    for control in offer.controls:
        text = value_text(focus.value(control))
        if control.name == "site":
            site = text
        elif control.subjects:
            subjects.append(text)
            title, choice = _naming(title, text, record, is_users=bool(view.style.title))
            choices.append(choice and f"{control.label}: {choice}")
        elif control.slider or not (text in title or "time" in offer.follows):  # a report has no cursor
            choices.append(f"{control.label}: {text}")
    data = data_in_words(record, site, 0 if subjects else _MOST_IN_CAPTION)
    others = [f"With {data_in_words(other)}" for other in _other_inputs(result, offer)]
    return Caption(
        _sentences(title),
        _sentences(explanation or _shown(view), *choices),
        _sentences(f"Data: {data}", *others),
        offer.title,
        ", ".join(filter(None, [site, *subjects])),
    )


def data_of(result: Result, most_variables: int = _MOST_VARIABLES) -> str:
    """Sentences on all that a result was made from, with each input's variables, place, period and step."""
    first, *others = result.provenance.inputs
    return _sentences(
        f"Data: {data_in_words(first, '', most_variables)}",
        *(f"With {data_in_words(each)}" for each in others if _holds_data(each)),
    )


def _naming(title: str, subject: str, record: InputRecord, is_users: bool) -> tuple[str, str]:
    """The title with its subject spelt out, if it names that; and else the subject, to be said after it."""
    spelt = _with_long_names(subject, record)
    found = re.search(rf"(?:(?<= of )|(?<= for )){re.escape(subject)}(?= [^(]|$)", title)
    if found and not is_users:
        return title[: found.start()] + spelt + title[found.end() :], ""
    return title, spelt


def _holds_data(record: InputRecord) -> bool:
    """An earlier result may be given for its clusters alone."""
    return bool(record.long_names or not record.result)


def _other_inputs(result: Result, offer: Offer) -> list[InputRecord]:
    """The data beside the main ones. Those that have views under their own name count only for these."""

    def is_named(record: InputRecord, title: str) -> bool:
        return any(name and name in title for name in record.long_names.values())

    others = [record for record in result.provenance.inputs[1:] if _holds_data(record)]
    titles = [each.title for each in result.offers()] if others else []
    return [each for each in others if is_named(each, offer.title) or not any(is_named(each, t) for t in titles)]


def data_in_words(record: InputRecord, site: str = "", most_variables: int = _MOST_VARIABLES) -> str:
    """As in "air temperature (t2m) from era5.nc; 49°N 2°E; 1991-01-01 to 2020-12-31; steps of 1h".

    `site` replaces the place.
    """
    names = list(record.long_names or record.selection.get("var", ()))
    text = _origin(record)
    if 0 < len(names) <= most_variables:
        text = f"{listed(_long_name(name, record) for name in names)} from {text}"
    step = step_of(record)
    return "; ".join(filter(None, [text, site or place_of(record), period_of(record), step and f"steps of {step}"]))


def step_of(record: InputRecord) -> str:
    """The step that was analysed, and the stored one where that is another."""
    for option, done in (("resample", "resampled"), ("interpolate", "interpolated")):
        if step := record.selection.get(option):
            step = f"1 {step}" if step in ("month", "year") else step
            return f"{step}, {done} from {record.step}" if record.step else step
    return record.step


def place_of(record: InputRecord) -> str:
    own = record.place or chosen_place(record.selection)
    return own or (place_of(record.result.data) if record.result else "")


def period_of(record: InputRecord) -> str:
    if record.result and record.result.is_synthetic:
        return ""  # its dates are no real ones
    chosen = record.selection.get("period")
    return record.period or (period_in_words(str(chosen)) if chosen else "")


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


def _sentences(*texts: str) -> str:
    return " ".join(text if text.endswith((".", "?", "!", "。")) else f"{text}." for text in texts if text)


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
