"""Another input brought to the data's variables, step and places, as when a model is set beside observations."""

from __future__ import annotations

import xarray as xr

from climgui.cf.grids import space_dims
from climgui.cf.quantities import Quantity, quantity_of
from climgui.cf.time_axis import Frequency
from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.data.cells import SelectedCells
from climgui.data.inputs import OpenInput
from climgui.data.lazy import held_fields
from climgui.data.merging import at_place_of, at_step_of
from climgui.data.regridding import on_grid
from climgui.data.selection import Selection
from climgui.io.layout.grid import point_grid


def offered_by(given: OpenInput) -> dict[str, str]:
    """The quantity of each variable that an input offers: those that it selects, or else all."""
    offered = given.source.variables | given.source.derived
    chosen = given.source.variables_of(given.selection) if given.selection.var else tuple(offered)
    return {name: offered[name].quantity.key for name in chosen}


def counterparts(data: xr.Dataset, given: OpenInput) -> dict[str, str]:
    """The input's variable for each of the data's: of the same name, or else the only one of that quantity.

    Where each side has a single variable, those are a pair. Directions and labels have none.
    """
    theirs = offered_by(given)
    ours = {str(name): quantity_of(variable).key for name, variable in data.items()}
    ours = {name: key for name, key in ours.items() if key not in ("direction", "label")}
    pairs = {name: other for name in ours for other in theirs if other.casefold() == name.casefold()}
    for name, key in ours.items():
        alike = [other for other, own in theirs.items() if own == key and other not in pairs.values()]
        if name not in pairs and len(alike) == 1 and list(ours.values()).count(key) == 1 and key != "other":
            pairs[name] = alike[0]
    if not pairs and len(ours) == len(theirs) == 1:
        pairs = dict(zip(ours, theirs, strict=True))
    return {name: pairs[name] for name in ours if name in pairs}


def has_only_a_floor(quantity: Quantity, units: str) -> bool:
    """Whether it is bounded by zero alone, and so changes by ratios. Shares have a ceiling as real as their floor."""
    return quantity.bounds_in(units)[0] == 0 and quantity.units not in ("%", "1")


def read_like(
    given: OpenInput,
    names: tuple[str, ...],
    data: xr.Dataset,
    like: Selection,
    step: Frequency,
    title: str,
    progress: Progress,
) -> xr.Dataset:
    """An input at `step` if it is finer and, if it has no place of its own, where `like` selected the `data`.

    Its notes are passed on under its `title`.
    """
    selection = at_place_of(given.source, given.selection.replace(var=names), like, SelectedCells.of(data))
    own = progress.without_notes()
    read = given.source.read(at_step_of(given.source, selection, step), own)
    for note in own.notes:
        progress.note(f"{title}: {note}")
    return read


def at_places(data: xr.Dataset, like: xr.Dataset, role: str, progress: Progress) -> xr.Dataset:
    """Each place takes its nearest cell, since a mean of cells would have milder extremes."""
    cells = SelectedCells.of(like)
    if not (space_dims(data) or cells.dims):
        return data
    fields, own = held_fields(data, whole=True)
    if own.grid.matches(cells.grid):
        return data
    placed = not cells.dims and "lat" in cells.coords
    grid, variables = point_grid(float(like["lat"]), float(like["lon"])) if placed else cells.grid, {}
    for name, field in fields.items():
        moved = on_grid(field, grid, role, nearest=True)
        values = read_whole(moved, moved.whole(), progress)
        dims = (*(("member",) if field.members else ()), "time", *cells.dims)
        shape = (*values.shape[not field.members : 2], *cells.sizes.values())
        variables[name] = xr.Variable(dims, values.reshape(shape), data[name].attrs)
    kept = {name: data[name].variable for name in ("time", "member") if name in data.coords}
    return xr.Dataset(variables, kept | {name: like[name].variable for name in cells.coords})
