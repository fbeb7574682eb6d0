"""Means over cells, weighted by area: over all of them, or over blocks. Both reduce each block as it is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from climgui.cf import grids
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.cells import SelectedCells
from climgui.data.companions import averaged_as_vectors
from climgui.data.lazy import Group, LazyDataset, LazyVariable, ValueBlock, in_blocks
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.base import Transform, selection_option
from climgui.stats.circular import as_degrees, as_vectors


@dataclass(frozen=True, kw_only=True)
class BoxMean(Transform):
    """Σ a x / Σ a over the cells that have a value at each step, with a their areas. Sites weigh alike."""

    reshapes = True

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        return data.map(lambda variable: averaged_as_vectors(variable, self._averaged))

    def _averaged(self, variable: LazyVariable) -> LazyVariable:
        if not variable.cells.dims:
            return variable
        compute = partial(_box_mean, variable)
        return variable.computed_by(
            compute,
            stream=lambda axis, group, progress: in_blocks(compute(axis, progress), progress),
            cells=SelectedCells.from_coords((), (1, 1), {}),
        )


@dataclass(frozen=True, kw_only=True)
class Coarsen(Transform):
    """`BoxMean` over each block of `cells` by `cells`. Rows and columns that fill no block are left out."""

    reshapes = True
    cells: int = selection_option("coarsen", default=2)

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        return data.map(lambda variable: averaged_as_vectors(variable, partial(self._coarsened, progress=progress)))

    def _coarsened(self, variable: LazyVariable, progress: Progress) -> LazyVariable:
        fine = variable.cells
        group = min(self.cells, fine.shape[0]), min(self.cells, fine.shape[1])
        if len(fine.dims) == 1 and self.cells > 1:
            raise ClimguiError(
                f"Coarsening needs rows and columns, and the data are {fine.grid}. Leave out --coarsen.", "coarsen"
            )
        if group == (1, 1):
            return variable
        rows, columns = fine.shape[0] % group[0], fine.shape[1] % group[1]
        if rows or columns:
            progress.note(
                f"Coarsening leaves out the last {counted(rows, 'row')} and {counted(columns, 'column')}, "
                "which fill no block."
            )
        coarse = replace(variable, cells=_coarse_cells(fine, group))
        return replace(coarse, stream=partial(_block_means, variable, group), compute=None, ice=None)


def _box_mean(variable: LazyVariable, axis: SelectedTimes, progress: Progress) -> np.ndarray:
    shape = len(variable.members), len(axis), 1, 1
    dtype = np.result_type(variable.field.dtype, complex if variable.field.quantity == "direction" else float)
    totals, areas = np.zeros(shape, dtype), np.zeros(shape)
    for block in _blocks_to_average(variable, axis, (1, 1), progress):
        total, area = _weighted_sums(variable, block, (block.values.shape[2], block.values.shape[3]))
        totals[block.members, block.steps] += total
        areas[block.members, block.steps] += area
    return _means(variable, totals, areas)


def _block_means(
    variable: LazyVariable, group: Group, axis: SelectedTimes, further: Group | None, progress: Progress
) -> Iterator[ValueBlock]:
    """`further` is the group into which a later transform averages the coarse cells."""
    read = (group[0] * further[0], group[1] * further[1]) if further else group
    for block in _blocks_to_average(variable, axis, read, progress):
        rows = slice(block.rows.start // group[0], block.rows.stop // group[0])
        yield ValueBlock(block.members, block.steps, rows, _means(variable, *_weighted_sums(variable, block, group)))


def _blocks_to_average(
    variable: LazyVariable, axis: SelectedTimes, group: Group, progress: Progress
) -> Iterator[ValueBlock]:
    if variable.field.quantity == "label":
        raise ClimguiError(
            f"{variable.name} holds labels, which have no mean. Choose a point, or other variables.", "var"
        )
    return iter(variable.blocks(axis, group, progress))


def _weighted_sums(variable: LazyVariable, block: ValueBlock, group: Group) -> tuple[np.ndarray, np.ndarray]:
    """In each group of cells, the sum of area times value, and the area that has values."""
    values, missing = block.values, block.missing
    weights = _in_groups(np.ascontiguousarray(variable.cells.areas[block.rows, : values.shape[3]]), group)

    def weighted(values: np.ndarray) -> np.ndarray:
        return np.einsum("mtyaxb,yaxb->mtyx", _in_groups(values, group), weights)

    if missing is not None:
        values[missing] = 0
    if variable.field.quantity == "direction":
        values = as_vectors(values) if missing is None else as_vectors(values) * ~missing
    return weighted(values), weights.sum(axis=(1, 3)) if missing is None else weighted(~missing)


def _means(variable: LazyVariable, totals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    means, field = totals * (1 / np.where(areas > 0, areas, np.nan)), variable.field
    return as_degrees(means, field.dtype) if field.quantity == "direction" else means.astype(field.dtype)


def _coarse_cells(fine: SelectedCells, group: Group) -> SelectedCells:
    rows, columns = fine.filling(group)
    coords = {name: each for name, each in fine.coords.items() if not each[0]}
    if fine.grid.lat is not None:
        lat, lon = fine.coords["lat"][1], fine.coords["lon"][1]
        if fine.grid.kind == "regular":
            coords["lat"] = ("lat",), lat[:rows].reshape(-1, group[0]).mean(axis=1)
            coords["lon"] = ("lon",), lon[:columns].reshape(-1, group[1]).mean(axis=1)
        else:
            lat, lon = (_in_groups(part[:rows, :columns], group) for part in (lat, lon))
            coords["lat"], coords["lon"] = ((fine.dims, part) for part in grids.mean_position(lat, lon, (1, 3)))
    return SelectedCells.from_coords(fine.dims, (rows // group[0], columns // group[1]), coords)


def _in_groups(values: np.ndarray, group: Group) -> np.ndarray:
    """The last two axes, each split into blocks and the cells of a block."""
    return values.reshape(*values.shape[:-2], values.shape[-2] // group[0], group[0], -1, group[1])
