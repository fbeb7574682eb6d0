"""A variable at the places of other data: the same sites, the nearest cells, or interpolated."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from climgui.cf.grids import EARTH_RADIUS_KM, Regridding, unit_vectors
from climgui.cf.quantities import quantity_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.blocks import BLOCK_VALUES
from climgui.data.cells import where_data
from climgui.io.layout.fields import Block, Field
from climgui.io.layout.grid import SpatialGrid

_SAME_SITE_KM = 5


def on_grid(field: Field, grid: SpatialGrid, option: str, nearest: bool = False) -> Field:
    """The same variable at the places of `grid`, missing where it has none near. `option` is for refusals.

    Sites go by name, or else by position. A field is interpolated between its cells. With `nearest`, and for what
    must not be averaged (directions, labels and precipitation), each place takes its nearest cell.
    """
    own = field.grid
    if own.matches(grid):
        return replace(field, grid=grid)
    if set(own.sites) & set(grid.sites):
        by_name = np.array([own.sites.index(name) if name in own.sites else -1 for name in grid.sites])
        return _weighted(
            field, grid, lambda cells: (by_name[cells, None], np.where(by_name < 0, np.nan, 1)[cells, None])
        )
    is_field = own.kind in ("regular", "curvilinear", "cells")
    if own.lat is None or grid.lat is None or not (is_field or grid.kind in ("sites", "point")):
        found, wanted = (f"the sites {listed(each.sites, 5)}" if each.sites else each for each in (own, grid))
        raise ClimguiError(
            f"{field.name} is for {found}, which cannot be matched with {wanted}. "
            "Choose one site or point of each, or give the sites the same names.",
            option,
        )
    quantity = quantity_of(field.attrs, field.name)
    nearest = nearest or quantity.is_direction or quantity.is_label or quantity.is_amount
    source, target = _vectors(own), _vectors(grid)
    if not _neighbours(source, target, is_field, True)[1].max(initial=0, where=np.isfinite(target[:, :1])) > 0:
        raise ClimguiError(f"{field.name} ({own}) lies nowhere near the data ({grid}). Check both positions.", option)
    usable = cache(lambda: np.flatnonzero(where_data(field, 0, Progress()).ravel() & np.isfinite(source[:, 0])))

    def weights_for(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not len(usable()):
            return np.zeros((len(cells), 1), int), np.full((len(cells), 1), np.nan)
        neighbours, weights = _neighbours(source[usable()], target[cells], is_field, nearest or not is_field)
        return usable()[neighbours], np.where(weights.any(axis=1, keepdims=True), weights, np.nan)

    return _weighted(field, grid, weights_for)


def _vectors(grid: SpatialGrid) -> np.ndarray:
    return np.broadcast_to(unit_vectors(*grid.positions), (*grid.shape, 3)).reshape(-1, 3)


def _neighbours(source: np.ndarray, target: np.ndarray, is_field: bool, nearest: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each (target, neighbour): which sources make each target, and their weights, all 0 where none is near."""
    from scipy.spatial import KDTree

    source, target = np.nan_to_num(source), np.nan_to_num(target)
    if not nearest:
        regridding = Regridding.between(source, target)
        neighbours, weights = (
            each.reshape(len(target), -1) for each in (regridding.weights.indices, regridding.weights.data)
        )
        return neighbours, weights * ~regridding.outside[:, None]
    tree, reach = KDTree(source, balanced_tree=False), _SAME_SITE_KM / EARTH_RADIUS_KM
    if is_field and len(source) > 1:
        reach = np.median(tree.query(source[:: len(source) // 500 + 1], min(5, len(source)))[0][:, -1])
    distance, found = tree.query(target)
    return found[:, None], (distance <= reach).astype(float)[:, None]


def _weighted(
    field: Field, grid: SpatialGrid, weights_for: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> Field:
    """`weights_for` gives, for numbered places of `grid`, the field's cells that make each and their weights."""
    from scipy.sparse import csr_array

    low, high = quantity_of(field.attrs, field.name).bounds_in(field.units)

    @lru_cache(maxsize=4)
    def plan(rows: bytes, columns: bytes) -> tuple[np.ndarray, np.ndarray, csr_array]:
        cells = np.frombuffer(rows, np.intp)[:, None] * grid.shape[1] + np.frombuffer(columns, np.intp)
        neighbours, weights = weights_for(cells.ravel())
        own_rows, own_columns = np.divmod(np.maximum(neighbours, 0), field.grid.shape[1])
        (own_rows, row), (own_columns, column) = (
            np.unique(each, return_inverse=True) for each in (own_rows, own_columns)
        )
        places, used = row * len(own_columns) + column, weights != 0  # a missing cell without weight must not count
        entries = weights[used].astype(field.dtype), places[used], np.append(0, used.sum(axis=1).cumsum())
        return own_rows, own_columns, csr_array(entries, (len(places), len(own_rows) * len(own_columns)))

    def formula(block: Block) -> np.ndarray:
        rows, columns, weights = plan(*(np.asarray(each, np.intp).tobytes() for each in block[3:]))
        outcome = np.empty((*block.shape[:2], weights.shape[0]), field.dtype)
        at_once = max(BLOCK_VALUES // (len(block.members) * len(rows) * len(columns)), 1)
        for stretch in (slice(first, first + at_once) for first in range(0, len(block.steps), at_once)):
            values = field.read(block._replace(steps=block.steps[stretch], rows=rows, columns=columns))
            outcome[:, stretch] = (values.reshape(-1, weights.shape[1]) @ weights.T).reshape(*values.shape[:2], -1)
        if weights.nnz > weights.shape[0]:  # a plane through its neighbours may pass below a calm
            np.clip(outcome, low, high, out=outcome)
        return outcome.reshape(block.shape)

    return replace(field, grid=grid, formula=formula, inputs=(), chunks=(1, 1, 1, 1))
