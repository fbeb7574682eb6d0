"""Formulas over variables, sites and the calendar. `core.formulas` has their grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from climgui.core.formulas import Formula, parse_formula
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.blocks import read_whole
from climgui.data.cells import DIMS
from climgui.data.formulas.compiler import computed_field, vocabulary
from climgui.data.formulas.terms import Scope
from climgui.data.lazy import held_fields

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["evaluate", "vocabulary"]


def evaluate(formula: Formula | str, data: xr.Dataset, progress: Progress | None = None) -> xr.DataArray:
    """A formula's values on a dataset that is laid out as `Source.read` gives it, with the same times.

    The outcome has members and places where its variables have. A condition is 1 where it holds, 0 where it does not,
    and NaN where one of its values is missing. What was assumed is added to `progress.notes`.
    """
    import xarray as xr

    formula = parse_formula(formula) if isinstance(formula, str) else formula
    progress = progress or Progress()
    used = [name for name in formula.names if name in data.data_vars]
    if not used or set(formula.names) - {*used, *vocabulary()}:  # an unknown name is refused among all there are
        used = [str(name) for name, variable in data.items() if "time" in variable.dims]
    fields, cells = held_fields(data[used], whole=True)
    scope = Scope(fields, next(iter(fields.values())), calendar_of(data))
    field = computed_field(formula, scope, formula.text)
    for note in scope.notes:
        progress.note(note)
    values = read_whole(field, field.whole(), progress.part(0, 0))
    sizes = {"member": len(values), "time": values.shape[1], **(cells.sizes if DIMS[field.grid.kind] else {})}
    if not field.members:
        del sizes["member"]
    coords = {name: each for name, each in data.coords.items() if set(each.dims) <= set(sizes)}
    return xr.DataArray(values.reshape(tuple(sizes.values())), coords, tuple(sizes), formula.text, field.attrs)
