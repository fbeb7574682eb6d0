"""Another input brought to the data's variables, step and places, as when a model is set beside observations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.grids import space_dims
from climgui.cf.pairing import COMING_FROM, GOING_TO, direction_convention
from climgui.cf.quantities import Attrs, Quantity, is_direction, quantity_of, units_of
from climgui.cf.time_axis import Frequency
from climgui.cf.units import conversion, same_units
from climgui.core.errors import ClimguiError, flag_of
from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.data.cells import SelectedCells
from climgui.data.inputs import OpenInput
from climgui.data.lazy import held_fields
from climgui.data.placing import at_place_of, at_step_of
from climgui.data.regridding import on_grid
from climgui.data.selection import Selection
from climgui.data.transforms import Convert
from climgui.io.layout.grid import point_grid

_SAME_SIZE = 1.4  # under the factor between any two usual units, such as 1.6 from mph to km/h
_SAMPLE = 100_000
_SKEWED = 0.9  # median over mean


def offered_by(given: OpenInput) -> dict[str, Attrs]:
    """The attributes of each variable that an input offers: those that it selects, or else all."""
    offered = given.source.all_variables
    chosen = given.source.variables_of(given.selection) if given.selection.var else tuple(offered)
    return {name: offered[name].attrs for name in chosen}


def counterparts(ours: Mapping[Any, Any], theirs: Mapping[str, Attrs], chosen: bool = False) -> dict[str, str]:
    """Their variable for each of ours: of the same name, or else the only one of that quantity on both sides.

    `ours` is a Dataset, or attributes by name. Where each side has a single variable, those are a pair, unless they
    are known to be of different kinds and the user has not `chosen` theirs. Directions and labels have none.
    """
    own, other = ({str(name): quantity_of(each[name], str(name)) for name in each} for each in (ours, theirs))
    own = {name: quantity for name, quantity in own.items() if not (quantity.is_direction or quantity.is_label)}
    pairs = {name: each for name in own for each in other if each.casefold() == name.casefold()}
    for name, quantity in own.items():
        alike = [each for each in other if other[each] == quantity and each not in pairs.values()]
        rivals = [each for each in own if own[each] == quantity and each not in pairs]
        if rivals == [name] and len(alike) == 1 and quantity.key not in ("other", "difference"):
            pairs[name] = alike[0]
    if not pairs and len(own) == len(other) == 1 and (chosen or may_be_alike(*own.values(), *other.values())):
        pairs = dict(zip(own, other, strict=True))
    return {name: pairs[name] for name in own if name in pairs}


def may_be_alike(ours: Quantity, theirs: Quantity) -> bool:
    """Whether they are one quantity, or too little is known of either to tell. A minimum is no maximum."""
    keys = {ours.key, theirs.key}
    is_vague = ours.family == theirs.family and keys & {"other_temperature", "pressure"}
    return bool(len(keys) == 1 or "other" in keys or is_vague)


def changes_by_ratio(quantity: Quantity, units: str, values: np.ndarray) -> bool:
    """Whether a change or a correction is a factor and not a shift, as it is for what only zero bounds.

    Shares have a ceiling as real as their floor. One with no known floor must have `values` that
    are never negative and lean towards zero, as a river's discharge does.
    """
    if quantity.is_difference or not quantity.has_true_zero or (quantity.units or units) in ("%", "1"):
        return False
    if (floor := quantity.bounds_in(units)[0]) > -np.inf:
        return floor == 0
    sample = values.ravel()[:: values.size // _SAMPLE | 1]
    sample = sample[np.isfinite(sample)]
    return bool(sample.size and np.nanmin(values) >= 0 and np.median(sample) < _SKEWED * sample.mean())


def in_units_of(
    variable: xr.DataArray, like: xr.DataArray, progress: Progress, roles: tuple[str, str] = ("", "")
) -> xr.DataArray:
    """`variable` in the units of its counterpart `like`. Both have time, after any member, as their first dimension.

    Where only one states units, the other is taken to have them, provided that its values are of the same size.
    `roles` are those of the two inputs, and empty for the data.
    """
    old, new, name = units_of(variable), units_of(like), str(variable.name)
    conventions = {direction_convention(each.attrs) for each in (variable, like)}
    if is_direction(like) and conventions == {COMING_FROM, GOING_TO}:
        progress.note(f"{name} is turned by 180°, to be {direction_convention(like.attrs)} as its counterpart is.")
        return variable.copy(data=(variable.to_numpy() + 180) % 360).assign_attrs(like.attrs)
    if same_units(old, new) or quantity_of(variable).is_direction:
        return variable.assign_attrs(units=new)
    if old and new and conversion(old, new):
        return Convert(units=(f"{name}={new}",)).apply(variable.to_dataset(), progress.without_notes())[name]
    sizes = [float(np.sqrt(np.nanmean(np.square(each.to_numpy(), dtype=float)))) for each in (variable, like)]
    if (old and new) or not max(sizes) <= _SAME_SIZE * min(sizes):
        doubted, role = (name, roles[0]) if not old or (new and roles[0]) else (like.name, roles[1])
        raise ClimguiError(
            f"{name} is in {old or 'no stated units'}, and cannot be set beside {like.name} in {new or 'none'}. "
            f"State the true ones, as in {flag_of('units', role)} '{doubted}=UNITS'.",
            role or "units",
        )
    progress.note(f"Of {name} and its counterpart {like.name} only one has units, so both are taken in {old or new}.")
    return variable.assign_attrs(units=old or new)


def read_like(
    given: OpenInput,
    names: tuple[str, ...],
    data: xr.Dataset,
    like: Selection,
    step: Frequency,
    role: str,
    title: str,
    progress: Progress,
) -> xr.Dataset:
    """An input at `step` if it is finer and, if it has no place of its own, where `like` selected the `data`.

    Its notes and refusals have its `title` in front.
    """
    with progress.for_input(role, title) as own:
        selection = at_place_of(given.source, given.selection.replace(var=names), like, SelectedCells.of(data))
        return given.source.read(at_step_of(given.source, selection, step), own)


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
