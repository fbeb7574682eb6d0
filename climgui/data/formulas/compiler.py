"""From a parsed formula to a variable. Only the listed operators and functions can be reached."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf import calendars
from climgui.cf.intervals import Interval, implied_interval, interval_attrs, noted_interval
from climgui.cf.quantities import identify, quantity_of
from climgui.cf.time_axis import Frequency
from climgui.cf.units import conversion, same_units
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.errors import ClimguiError, did_you_mean
from climgui.core.formatting import listed
from climgui.core.formulas import Formula, FormulaError, FormulaNode, as_written
from climgui.data.formulas.arithmetic import MATHEMATICS, calculate, operate
from climgui.data.formulas.functions import FUNCTIONS, convert, of_times, position
from climgui.data.formulas.terms import Operand, Scope, Unfit
from climgui.data.formulas.windows import Span
from climgui.io.layout.fields import ComputedField

MOST_OPERATIONS = 2000  # in one formula, with those that it builds on written out
_LARGEST_CORRECTION = 1.5  # a factor beyond this is more likely meant to change the units
_THURSDAY = 3  # 1 January 1970


def _day_of_year(times: np.ndarray, calendar: str) -> np.ndarray:
    return (times - calendars.to_time(calendars.to_dates(times, calendar).year, 1, 1, 0, calendar)) // DAY + 1


CALENDAR: dict[str, tuple[str, Callable[[np.ndarray, str], np.ndarray]]] = {
    "hour": ("The hour of the day, from 0.", lambda times, _: times % DAY // HOUR),
    "weekday": ("0 on Monday to 6 on Sunday.", lambda times, _: (times // DAY + _THURSDAY) % 7),
    "day": ("The day of the month.", lambda times, calendar: calendars.to_dates(times, calendar).day),
    "dayofyear": ("The day of the year, from 1.", _day_of_year),
    "month": ("1 to 12.", lambda times, calendar: calendars.to_dates(times, calendar).month),
    "year": ("The year.", lambda times, calendar: calendars.to_dates(times, calendar).year),
}
_INSTEAD = {  # of what spreadsheets and other languages have
    "ln": "log(x), which is the natural logarithm",
    **dict.fromkeys(("if", "ifelse"), "where(condition, then, otherwise)"),
    "mod": "x % y",
    **dict.fromkeys(("pow", "power"), "x ^ y"),
    **dict.fromkeys(("mean", "average"), "running_mean(x, 24h) over time, or site_mean(x) over sites"),
}
_MATHEMATICS_HELP = {
    "log": "The natural logarithm.",
    **dict.fromkeys(("sin", "cos", "tan"), "Of radians. A direction or another angle in degrees is converted."),
    **dict.fromkeys(("asin", "acos", "atan"), "In radians."),
    "atan2": "The angle in radians whose tangent is x / y. Wind comes from degrees(atan2(-u, -v)) % 360.",
}
_NUMBERS = {"pi": math.pi, "nan": math.nan}


def vocabulary() -> dict[str, str]:
    """Each name and call that a formula knows, as it is written, with its help."""
    words = {name: text for name, (text, _) in CALENDAR.items()}
    words |= {"lat": "The latitude.", "lon": "The longitude.", "pi": "π.", "nan": "A missing value."}
    words |= {_usage(name): str(function.__doc__) for name, function in FUNCTIONS.items()}
    return words | {
        f"{name}({', '.join('xy'[: each.nin])})": _MATHEMATICS_HELP.get(name, "As in mathematics.")
        for name, each in MATHEMATICS.items()
    }


def _usage(name: str) -> str:
    def written(each: inspect.Parameter) -> str:
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            return f"{each.name}…"
        return (
            each.name if each.default is each.empty else f"{each.name}={'…' if each.default is None else each.default}"
        )

    return f"{name}({', '.join(map(written, list(inspect.signature(FUNCTIONS[name]).parameters.values())[1:]))})"


def computed_field(formula: Formula, scope: Scope, name: str, units: str | None = None) -> ComputedField:
    """The variable `name`. Without `units` it has those that follow from the formula, if any do."""
    term = _Compiler(formula, scope).term(formula.tree)
    try:
        term = _in_stated_units(scope, term, units) if units else term
        if not len(scope.steps_of(term)):
            raise Unfit(f"{listed(each.name for each in term.fields)} have no time in common.")
        attrs = _attrs(term, name, units) | {"long_name": name, "formula": formula.text}
        frequency = scope.axis_of(term).frequency
        return scope.field_of(term, name, attrs | interval_attrs(_interval(term, attrs, frequency), frequency))
    except Unfit as error:
        raise formula.refusal(formula.tree, str(error)) from None


def _in_stated_units(scope: Scope, term: Operand, units: str) -> Operand:
    """An outcome whose units are known is converted, since a new label alone would make its numbers wrong."""
    change = term.quantity.conversion(term.units, units) if term.units else None
    if not change or change.step_power or change.month_power or same_units(term.units, units):
        return term
    if change.offset:  # as max(t - 18, 0), which may be either
        raise Unfit(
            f"the outcome is in {term.units}, but {units} is stated. For a temperature, write "
            f'convert(x, "{units}"). For a difference, state {term.units}.'
        )
    return convert(scope, term, units)


def _attrs(term: Operand, name: str, units: str | None) -> dict[str, Any]:
    """What the formula tells of the outcome holds where it fits the stated units. Otherwise the name tells."""
    attrs = dict(term.attrs.get("scaled", term.attrs))
    attrs.pop("summed", None)
    own = attrs.get("units")
    if units is None and own and 1 / _LARGEST_CORRECTION <= term.attrs.get("factor", 0) <= _LARGEST_CORRECTION:
        units = own
    if units and own and not same_units(units, own):
        change = conversion(own, units)
        if not change or change.step_power:
            attrs = {}
    attrs["units"] = term.units if units is None else units
    attrs.setdefault("quantity", identify(name, attrs).key)
    attrs["quantity"] = quantity_of(attrs).key
    return attrs


def _interval(term: Operand, attrs: dict[str, Any], frequency: Frequency) -> Interval:
    """What is worked out from means or amounts covers their time, and adds up only if its own units say so."""
    interval = noted_interval(attrs) or implied_interval(attrs, attrs["long_name"], frequency)
    spanning = next((each.interval for each in term.fields if each.interval.kind != "instant"), None)
    if spanning and not noted_interval(attrs):
        interval = replace(spanning, per=0, kind="amount" if interval.is_amount else "mean")
        interval = interval if interval.is_amount else replace(interval, seconds=0)  # an hour's amount stays one
    # Running totals have been taken apart already, so the values are not to be searched for one.
    return replace(interval, assumed=False) if interval.is_amount else interval


class _Compiler:
    def __init__(self, formula: Formula, scope: Scope) -> None:
        self._formula, self._scope = formula, scope

    def term(self, node: FormulaNode) -> Operand:
        try:
            term = self._term(node)
            if term.size > MOST_OPERATIONS:
                raise Unfit(f"with the formulas that it builds on, this takes over {MOST_OPERATIONS:,} operations.")
        except FormulaError:
            raise
        except ClimguiError as error:
            raise self._formula.refusal(node, str(error)) from None
        return term

    def _term(self, node: FormulaNode) -> Operand:
        if node.kind == "number":
            return Operand.of_number(node.number)
        if node.kind == "name":
            return self._named(node.word)
        if node.kind == "operator":
            return operate(node.word, [self.term(part) for part in node.parts])
        if node.kind == "call":
            return self._called(node)
        if node.kind in ("text", "duration") and node.word in self._scope.known:
            raise Unfit(f"write the variable as `{node.word}`, in backquotes.")
        found = "a named argument" if node.kind == "keyword" else f"a {node.kind}"
        raise Unfit(f"{found} stands where a number or a variable is due.")

    def _named(self, name: str) -> Operand:
        scope = self._scope
        if name in scope.known:
            return Operand.of_field(scope.known[name])
        if name in CALENDAR:
            return of_times(scope, CALENDAR[name][1])
        if name in ("lat", "lon"):
            return position(scope, name)
        if name in _NUMBERS:
            return Operand.of_number(_NUMBERS[name])
        if re.fullmatch(r"[\d.]+[^\W\d]+", name) and not any(each.startswith(name) for each in scope.known):
            raise Unfit("write a number without units, in those of its variable, and a product with *.")
        names = [as_written(each) for each in scope.known]
        awkward = next((each for each in names if each.startswith(f"`{name}")), None)
        near = did_you_mean(awkward or name, [*names, *CALENDAR])
        raise Unfit(f"there is no variable {name}.{near or f' Choose from {listed(names)}.'}")

    def _called(self, node: FormulaNode) -> Operand:
        name = node.word.lower()
        if name in MATHEMATICS:
            if len(node.parts) != MATHEMATICS[name].nin:
                raise Unfit(f"{name} takes {MATHEMATICS[name].nin} and is given {len(node.parts)} values.")
            return calculate(name, [self.term(part) for part in node.parts])
        if name not in FUNCTIONS:
            near = f" Write {_INSTEAD[name]}." if name in _INSTEAD else did_you_mean(name, [*FUNCTIONS, *MATHEMATICS])
            raise Unfit(f"there is no function {node.word}.{near}")
        return self._call(name, node.parts)

    def _call(self, name: str, parts: tuple[FormulaNode, ...]) -> Operand:
        signature = inspect.signature(FUNCTIONS[name])
        named = {part.word: part.parts[0] for part in parts if part.kind == "keyword"}
        try:
            bound = signature.bind(self._scope, *(part for part in parts if part.kind != "keyword"), **named)
        except TypeError:
            raise Unfit(f"write it as {_usage(name)}.") from None
        for key, given in list(bound.arguments.items())[1:]:
            wanted = signature.parameters[key].annotation.removesuffix(" | None")
            if isinstance(given, dict):
                bound.arguments[key] = {word: self._argument(part, wanted) for word, part in given.items()}
            elif isinstance(given, tuple):
                bound.arguments[key] = tuple(self._argument(part, wanted) for part in given)
            else:
                bound.arguments[key] = self._argument(given, wanted)
        return FUNCTIONS[name](*bound.args, **bound.kwargs)

    def _argument(self, node: FormulaNode, wanted: str) -> Any:
        """`wanted` is the annotation of the function's parameter."""
        if wanted == "Operand":
            return self.term(node)
        if wanted == "str" and node.kind in ("text", "name", "number"):
            return node.word
        if wanted == "list[float]" and node.kind == "list":
            return [self._argument(part, "float") for part in node.parts]
        if wanted == "Span":
            is_duration = node.kind in ("duration", "text")
            return Span(parse_duration(node.word)) if is_duration else Span(steps=self._argument(node, "float"))
        if wanted == "float" and (number := self.term(node).constant) is not None and math.isfinite(number):
            return number
        due = {"str": "a text in quotation marks", "list[float]": "a list such as [3, 12, 25]"}.get(wanted, "a number")
        raise self._formula.refusal(node, f"{due} is due here.")
