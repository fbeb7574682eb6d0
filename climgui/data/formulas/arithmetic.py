"""Operators and plain functions, and the units and quantity that each gives."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from climgui.cf.intervals import interval_of
from climgui.cf.units import conversion, same_units
from climgui.core.formatting import rounded
from climgui.core.formulas import COMPARISONS
from climgui.data.formulas.terms import Operand, Unfit, combined

_CONDITION = {"units": "1", "quantity": "other"}
_OF_ONE_VARIABLE = ("long_name", "standard_name", "formula", "flag_values", "flag_meanings", "summed")
_ANGLE_UNITS = {"degrees": "degree", **dict.fromkeys(("radians", "asin", "acos", "atan", "atan2"), "rad")}
_LARGEST_WARMING = 30  # a temperature that is shifted by more has been put into other units

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "**": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}
MATHEMATICS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "log", "log10", "floor", "ceil", "sign", "hypot")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "radians", "degrees")},
    **{"abs": np.absolute, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "atan2": np.arctan2},
}


def operate(sign: str, terms: Sequence[Operand]) -> Operand:
    """A condition is 1 where it holds and 0 where it does not, and missing where any of its values is."""
    if sign in ("+", "-") and len(terms) == 1:
        return terms[0] if sign == "+" else combined(np.negative, terms, _in_units(terms[0]))
    if sign in COMPARISONS:
        _check_possible(terms)
        alike(terms)
    if sign in (*COMPARISONS, "and", "or", "not"):
        return combined(_as_condition(_OPERATORS[sign]), terms, _CONDITION)
    if sign == "%" and terms[1].constant == 360 and _is_in_degrees(terms[0]):
        return combined(np.mod, terms, {"units": terms[0].units, "quantity": "direction"})
    return combined(_OPERATORS[sign], terms, _sum_attrs(sign, *terms) if sign in "+-" else _scaled_attrs(sign, *terms))


def calculate(name: str, terms: Sequence[Operand]) -> Operand:
    """One of `MATHEMATICS`."""
    if name in ("sin", "cos", "tan") and _is_in_degrees(terms[0]):
        terms = [combined(np.radians, terms)]
    units = alike(terms).get("units") if name in ("abs", "hypot", "floor", "ceil") else _ANGLE_UNITS.get(name)
    return combined(MATHEMATICS[name], terms, {"units": units} if units else {})


def _is_in_degrees(term: Operand) -> bool:
    return bool(term.units) and same_units(term.units, "degree")


def _as_condition(test: Callable[..., Any]) -> Callable[..., np.ndarray]:
    def condition(*values: Any) -> np.ndarray:
        holds = np.array(test(*values), np.float32)
        for unknown in map(np.isnan, values):
            if unknown.any():
                np.copyto(holds, np.nan, where=unknown)
        return holds

    return condition


def kind_of(term: Operand) -> dict[str, Any]:
    """The attributes that hold for anything of the same kind: units, quantity, and what a value covers."""
    return {key: value for key, value in term.attrs.items() if key not in _OF_ONE_VARIABLE}


def _in_units(term: Operand) -> dict[str, Any]:
    return {"units": term.units} if term.units else {}


def alike(terms: Sequence[Operand]) -> dict[str, Any]:
    """The attributes of a choice among terms, or of their sum. One thing in two units is refused."""
    varying = [term for term in terms if term.constant is None]
    stated = [term for term in varying if term.units]
    for term in stated[1:]:
        change = None if same_units(stated[0].units, term.units) else conversion(term.units, stated[0].units)
        if change and not change.step_power and not (change.scale == 1 and _has_difference(stated)):
            raise Unfit(
                f"one value is in {stated[0].units} and another in {term.units}. "
                f'Convert one first, as in convert(x, "{stated[0].units}").'
            )
    if not varying or any(not same_units(term.units, stated[0].units) for term in stated):
        return {}
    if stated and len(stated) < len(varying):
        return _in_units(stated[0])
    same_kind = all(term.quantity.family == varying[0].quantity.family for term in varying)
    if not same_kind:
        return _in_units(varying[0])
    keys = {term.quantity.key for term in varying}
    return kind_of(varying[0]) | ({"quantity": varying[0].quantity.family} if len(keys) > 1 else {})


def _has_difference(terms: Sequence[Operand]) -> bool:
    return any(term.quantity.is_difference for term in terms)


def _sum_attrs(sign: str, left: Operand, right: Operand) -> dict[str, Any]:
    attrs = alike([left, right])
    if sign == "+" and "quantity" in attrs and left.constant is None and right.constant is None:
        return attrs | {"summed": left.attrs.get("summed", 1) + right.attrs.get("summed", 1)}
    temperatures = [term for term in (left, right) if term.quantity.family == "temperature"]
    if sign == "-" and temperatures and temperatures[-1] is right:
        _check_possible([left, right])
        is_range = left.constant is not None or temperatures[0] is left
        return _in_units(right) | {"quantity": "temperature_difference"} if is_range else {}
    if temperatures:
        other = right if temperatures[0] is left else left
        is_warming = other.quantity.is_difference or (
            other.constant is not None and abs(other.constant) < _LARGEST_WARMING
        )
        return kind_of(temperatures[0]) if is_warming else {}
    if sign == "-" and attrs.get("quantity") not in (None, "other", "power"):  # it may fall below the quantity's floor
        return _in_units(left) | {"quantity": "difference"}
    return attrs


def _scaled_attrs(sign: str, left: Operand, right: Operand) -> dict[str, Any]:
    """A factor may be meant to change the units, so the kind of thing is kept aside, to be checked against them."""
    varying = [term for term in (left, right) if term.constant is None]
    amounts = [term for term in varying if interval_of(term.attrs).is_amount]
    if sign == "*" and len(varying) == 2 and len(amounts) == 1:  # as rain where it freezes
        return {"scaled": kind_of(amounts[0])}
    if len(varying) != 1 or sign not in ("*", "/") or (sign == "/" and varying[0] is right):
        return {}
    if sign == "/" and right.constant == left.attrs.get("summed"):  # a mean
        return kind_of(left)
    factor = (right if varying[0] is left else left).constant or 0
    if not factor > 0:
        return {}
    factor = varying[0].attrs.get("factor", 1) * (factor if sign == "*" else 1 / factor)
    return {"scaled": varying[0].attrs.get("scaled") or kind_of(varying[0]), "factor": factor}


def _check_possible(terms: Sequence[Operand]) -> None:
    """Refuse a number in °C beside a temperature in K, and the reverse."""
    for term, other in (terms, terms[::-1]):
        if term.quantity.family == "temperature" and term.units and other.constant is not None:
            check_temperature(other.constant, term)


def check_temperature(number: float, temperature: Operand) -> None:
    change = conversion(temperature.units, "K")
    if change and not 150 < number * change.scale + change.offset < 450:
        raise Unfit(
            f"the temperature is in {temperature.units}, and {rounded(number)} {temperature.units} never occurs. A "
            'formula takes each variable in the units of its file: write the number so, or use convert(x, "degC").'
        )


def chosen_among(choose: Callable[..., Any], terms: Sequence[Operand]) -> Operand:
    return combined(lambda *values: reduce(choose, values), terms, alike(terms))
