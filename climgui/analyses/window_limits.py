"""The limits of a weather window: formulas that must all hold, and those of work at sea where none are given."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.pairing import wind_pairs
from climgui.cf.quantities import ICE_EDGE, as_fraction, first_variable, quantity_of, units_of
from climgui.cf.units import conversion, convert, same_units
from climgui.core.errors import did_you_mean
from climgui.core.formatting import listed, units_suffix
from climgui.core.formulas import COMPARISONS, Formula, as_written, parse_formula
from climgui.core.progress import Progress
from climgui.core.rows import plain_limit
from climgui.data.formulas import evaluate, vocabulary
from climgui.data.thresholds import units_or_usual

WIND = "wind"  # in a formula, the speed of u and v, unless a variable has that name
_AT_SEA = {"wave_height": (1.5, "m"), "wind_speed": (12.0, "m/s")}
_NO_CONDITION = "this gives a number, where a condition is due. Compare it, as in hs < 1.5."
_STEPS_AT_ONCE = 1_000_000
_TIE = 2e-6  # relative; a value that lay exactly at a limit lies this near it after a change of units


def limit_formula(text: str, names: Container[Hashable]) -> Formula:
    """A plain `NAME<NUMBER` needs no backquotes round one of these `names`."""
    if (plain := plain_limit(text, names)) and plain[0] in names:
        text = f"{as_written(plain[0])} {plain[1]} {plain[2]}"
    return parse_formula(text, "window_limit")


def limited_variables(variables: Mapping[Any, Any]) -> dict[str, str]:
    """What the default limits name, by quantity. `variables` is a Dataset, or attributes by name."""
    names = {key: first_variable(variables, key) for key in (*_AT_SEA, "ice_cover")}
    has_speed = any(quantity_of(each, str(name)).key == "wind_speed" for name, each in variables.items())
    if not has_speed and WIND not in variables and wind_pairs(variables):
        names["wind_speed"] = WIND  # rather than a gust
    return {key: name for key, name in names.items() if name}


def variables_in(formulas: Sequence[Formula], variables: Mapping[Any, Any]) -> list[str]:
    """Those of `variables` that the formulas need."""
    names = [name for formula in formulas for name in formula.names]
    if WIND in names and WIND not in variables:
        names += next(iter(wind_pairs(variables)), ())
    return [name for name in dict.fromkeys(names) if name in variables]


def default_limits(data: xr.Dataset, progress: Progress) -> list[Formula]:
    """Waves under 1.5 m, wind under 12 m/s and ice under 15%, for those that the data have and in their units."""
    limits = []
    for key, name in limited_variables(data).items():
        variable = data[name if name in data else wind_pairs(data)[0][0]]
        value = ice_edge(variable) if key == "ice_cover" else _in_own_units(*_AT_SEA[key], variable, progress)
        limits.append(parse_formula(f"{as_written(name)} < {value:.7g}", "window_limit"))
    return limits


def ice_edge(cover: xr.DataArray) -> float:
    """15% in the variable's own numbers, which may be fractions, tenths or per cent."""
    highest = max(float(np.fmax.reduce(cover.to_numpy(), axis=None, initial=0)), 1)
    return ICE_EDGE * highest / float(as_fraction(np.array(highest), units_of(cover)))


def _in_own_units(value: float, usual: str, variable: xr.DataArray, progress: Progress) -> float:
    units = units_or_usual(str(variable.name), units_of(variable), usual, "the weather windows", progress)
    if same_units(units, usual):
        return value
    return convert(value, usual, units, str(variable.name)) * (1 - _TIE)


def workable(limits: Sequence[Formula], data: xr.Dataset, progress: Progress) -> xr.Variable:
    """1 where every limit holds, 0 where one does not, and NaN where a value is missing.

    Where a limit on ice alone fails it is 0 even so, since hindcasts give no waves under ice.
    """
    kept, iced = xr.Variable((), np.float32(1)), xr.Variable((), False)
    for limit in (part for each in limits for part in conditions_in(each)):
        holds = formula_values(limit, data, progress, condition=True)
        kept = kept * holds
        named = variables_in([limit], data)
        if named and all(quantity_of(data[name]).key == "ice_cover" for name in named):
            iced = iced | (holds == 0)
    return kept.where(~iced, 0) if iced.ndim else kept


def conditions_in(formula: Formula) -> list[Formula]:
    """The parts that `and` joins."""
    if (formula.tree.kind, formula.tree.word) != ("operator", "and"):
        return [formula]
    return [each for part in formula.tree.parts for each in conditions_in(replace(formula, tree=part))]


def formula_values(formula: Formula, data: xr.Dataset, progress: Progress, *, condition: bool = False) -> xr.Variable:
    """`evaluate`, with `WIND` known. A `condition` that gives other numbers than 0 and 1 is refused."""
    if WIND in formula.names and WIND not in data and (pairs := wind_pairs(data)):
        east, north = (data[name] for name in pairs[0])
        change = conversion(units_of(north), units_of(east))
        speed = np.hypot(east.to_numpy(), north.to_numpy() * (change.scale if change else 1))
        data = data.assign({WIND: (east.dims, speed, {"units": units_of(east), "quantity": "wind_speed"})})
    # Working space grows with the record. A function may look back in time, so only a formula without one is cut.
    steps = data.sizes["time"]
    length = steps if any(node.kind == "call" for node in formula.tree.walk()) else _STEPS_AT_ONCE
    pieces = (data.isel(time=slice(start, start + length)) for start in range(0, steps, length))
    found = (evaluate(formula, piece, progress).variable for piece in pieces)
    return xr.Variable.concat([_as_condition(each, formula) if condition else each for each in found], "time")


def _as_condition(values: xr.Variable, formula: Formula) -> xr.Variable:
    numbers = values.to_numpy()
    if ((numbers != 0) & (numbers != 1) & ~np.isnan(numbers)).any():
        raise formula.refusal(formula.tree, _NO_CONDITION)
    return values.astype(np.float32, copy=False)


def check_names(formula: Formula, variables: Mapping[Any, Any]) -> None:
    """Refuse, before any value is read, a name that is none of these `variables` and no word of the formulas."""
    words = {*variables, *vocabulary(), *([WIND] if wind_pairs(variables) else [])}
    arguments = [part for node in formula.tree.walk() if node.kind in ("call", "keyword") for part in node.parts]
    for node in formula.tree.walk():  # an argument may be a word, and is judged with its function
        if node.kind == "name" and node.word not in words and node not in arguments:
            advice = did_you_mean(node.word, list(variables)) or f" Choose from {listed(variables)}."
            raise formula.refusal(node, f"there is no variable {node.word}.{advice}")


def check_conditions(formula: Formula, variables: Mapping[Any, Any]) -> None:
    """Refuse, before any value is read, a part that gives a physical quantity where a condition is due."""
    for part in conditions_in(formula):
        compares = any(node.kind == "call" or node.word in (*COMPARISONS, "or", "not") for node in part.tree.walk())
        named = (quantity_of(variables[name], name) for name in part.names if name in variables)
        if not compares and any(each.key not in ("other", "ice_cover") and not each.is_label for each in named):
            raise formula.refusal(part.tree, _NO_CONDITION)


def plain_comparison(formula: Formula, variables: Container[str]) -> tuple[str, str, float] | None:
    """The name, the comparison and the number, if it only compares one of `variables` with a number."""
    tree = formula.tree
    if tree.word not in ("<", "<=", ">", ">=") or tree.parts[0].kind != "name" or tree.parts[0].word not in variables:
        return None
    number, sign = tree.parts[1], 1
    if number.word == "-" and len(number.parts) == 1:
        number, sign = number.parts[0], -1
    return (tree.parts[0].word, tree.word, sign * number.number) if number.kind == "number" else None


def limits_in_words(limits: Sequence[Formula], units: Mapping[str, str] | None = None) -> str:
    """With the `units` by variable, limits that are all plain read as in `hs < 2 m and wind < 12 m/s`."""
    plain = [plain_comparison(part, units or {}) for each in limits for part in conditions_in(each)]
    if units and all(plain):
        parts = (f"{name} {sign} {number:.7g}{units_suffix(units[name])}" for name, sign, number in filter(None, plain))
        return " and ".join(parts)
    return " and ".join(f"({each.text})" if each.tree.word == "or" and limits[1:] else each.text for each in limits)
