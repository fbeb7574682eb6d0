"""Transforms that add or rename variables. They come before the choice of place and time."""

from collections import ChainMap
from dataclasses import dataclass, replace

from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.formulas import name_and_units, parse_formula
from climgui.data.cells import DIMS
from climgui.data.formulas.compiler import computed_field
from climgui.data.formulas.terms import Scope
from climgui.data.lazy import VariableList
from climgui.data.transforms.base import Transform, selection_option
from climgui.io.layout.fields import Field


@dataclass(frozen=True, kw_only=True)
class Derive(Transform):
    """Add a variable for each `NAME (UNITS) = FORMULA`. One that has an earlier variable's name takes its place."""

    formulas: tuple[str, ...] = selection_option("derive")

    def define(self, variables: VariableList) -> VariableList:
        known, chosen, notes = dict(variables.known), list(variables.chosen), list(variables.notes)
        scope = Scope(ChainMap(known, dict(variables.former)), known[chosen[0]], variables.calendar, notes)
        for head, text in self.entries("formulas"):
            name, units = name_and_units(head)
            _check_name(name, known[chosen[0]], "derive")
            known[name] = field = computed_field(parse_formula(text), scope, name, units)
            # A sum over sites is meant to be used in place of its parts.
            chosen = [each for each in dict.fromkeys([*chosen, name]) if known[each].grid is field.grid]
        return variables._replace(known=known, chosen=chosen, notes=tuple(dict.fromkeys(notes)))


@dataclass(frozen=True, kw_only=True)
class Rename(Transform):
    """Give variables other names, each as `OLD=NEW`. Formulas and other options still know the old ones."""

    names: tuple[str, ...] = selection_option("rename")

    def define(self, variables: VariableList) -> VariableList:
        new_names = dict(self.entries("names"))
        if unknown := next((name for name in new_names if name not in variables.known), None):
            raise ClimguiError(str(no_such_variable(unknown, list(variables.known))), "rename")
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


def _check_name(name: str, like: Field, option: str) -> None:
    taken = ("time", "member", "site", "lat", "lon", *DIMS[like.grid.kind])
    if not name or name in taken:
        raise ClimguiError(
            f"A variable cannot be called “{name}”. Choose a name other than {listed(taken[:5])}.", option
        )
