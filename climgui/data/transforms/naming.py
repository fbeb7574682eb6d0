"""Transforms that add or rename variables. They come before the choice of place and time."""

from dataclasses import dataclass, replace

from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.formulas import name_and_units, parse_formula
from climgui.core.progress import Progress
from climgui.data.cells import DIMS
from climgui.data.formulas.compiler import computed_field
from climgui.data.formulas.terms import Scope
from climgui.data.lazy import VariableList
from climgui.data.transforms.accumulation import increments_of
from climgui.data.transforms.base import Transform, selection_option
from climgui.io.layout.fields import Field


@dataclass(frozen=True, kw_only=True)
class Derive(Transform):
    """Add a variable for each `NAME (UNITS) = FORMULA`. One that has an earlier variable's name takes its place."""

    formulas: tuple[str, ...] = selection_option("derive")

    def define(self, variables: VariableList) -> VariableList:
        known, chosen, notes = dict(variables.known), list(variables.chosen), list(variables.notes)
        main = known[chosen[0]]
        grids = {field.grid for field in known.values()}
        for head, text in self.entries("formulas"):
            name, units = name_and_units(head)
            _check_name(name, known[chosen[0]], "derive")
            formula, named = parse_formula(text), {**variables.former, **known}
            named |= {each: _per_step(named[each], notes) for each in formula.names if each in named}
            known[name] = field = computed_field(formula, Scope(named, main, variables.calendar, notes), name, units)
            # A sum over sites is meant to be used in place of its parts.
            is_sum = field.grid.kind == "point" and field.grid not in grids
            chosen = [each for each in dict.fromkeys([*chosen, name]) if not is_sum or known[each].grid.kind == "point"]
        return variables._replace(known=known, chosen=chosen, notes=tuple(dict.fromkeys(notes)))


@dataclass(frozen=True, kw_only=True)
class Rename(Transform):
    """Give variables other names, each as `OLD=NEW`. Formulas and other options still know the old ones."""

    names: tuple[str, ...] = selection_option("rename")

    def define(self, variables: VariableList) -> VariableList:
        new_names = {old: new for old, new in self.entries("names") if old != "time"}  # which only heads a saved table
        if unknown := next((name for name in new_names if name not in variables.known), None):
            raise no_such_variable(unknown, variables.known, "rename")
        known = {}
        for old, field in variables.known.items():
            new = new_names.get(old, old)
            if new in known:
                raise ClimguiError(f"Two variables would be called {new}. Choose another name.", "rename")
            if new != old:
                _check_name(new, field, "rename")
            known[new] = field if new == old else replace(field, name=new)
        return variables._replace(
            known=known,
            chosen=[new_names.get(name, name) for name in variables.chosen],
            former={**variables.former, **{old: known[new] for old, new in new_names.items() if old not in known}},
        )


def _per_step(field: Field, notes: list[str]) -> Field:
    is_total = field.interval.is_amount or field.interval.running
    if is_total and (increments := increments_of(field, 0, False, Progress())):
        notes.append(f"{field.name} holds running totals, which formulas take as amounts per step.")
        return increments
    return field


def _check_name(name: str, like: Field, option: str) -> None:
    taken = ("time", "member", "site", "lat", "lon", *DIMS[like.grid.kind])
    if not name or name in taken:
        raise ClimguiError(
            f"A variable cannot be called “{name}”. Choose a name other than {listed(taken[:5])}.", option
        )
