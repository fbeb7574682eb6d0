"""Reading one variable in blocks, reducing each as it comes, so that only the outcome is held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.blocks import Tile, read_tile, tiles_of
from climgui.data.place import Place, in_groups
from climgui.data.resampling import Resampler
from climgui.io.layout.fields import Block, Field
from climgui.stats.circular import as_degrees, as_vectors


@dataclass(frozen=True)
class Binning:
    method: str
    sizes: np.ndarray  # of each bin, in steps
    bins: np.ndarray  # of each step
    weights: np.ndarray

    def apply(self, values: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """For values already in memory. Gives the bins' values and their coverage in percent."""
        if self.method == "mode":
            return self._commonest(values, progress)
        outcome, coverage = self.empty(values.shape, values.dtype)
        resampler = Resampler(self.method, self.sizes, outcome, coverage)
        length = max(2_000_000 // values[:, 0].size, 1)
        for first in range(0, values.shape[1], length):
            progress.check()
            part = slice(first, first + length)
            resampler.add(self.bins[part], self.weights[part], values[:, part])
        resampler.finish()
        return outcome, coverage

    def _commonest(self, codes: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        outcome, coverage = self.empty(codes.shape, codes.dtype)
        missing, most = np.isnan(codes), np.zeros_like(outcome)
        for code in np.unique(codes[~missing]):
            is_code = np.where(missing, codes, codes == code)
            share, coverage = replace(self, method="mean").apply(is_code, progress)
            outcome[share > most], most = code, np.fmax(share, most)
        return outcome, coverage

    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        shape = (shape[0], len(self.sizes), *shape[2:])
        return np.full(shape, np.nan, dtype), np.zeros(shape, np.uint8)


class Gathering:
    def __init__(self, field: Field, whole: Block, place: Place, progress: Progress) -> None:
        self._field, self._whole, self._place, self._progress = field, whole, place, progress
        self._tiles = tiles_of(field, whole, place.group[0])
        self._shape = (*whole.shape[:2], *place.shape)
        self._missing = np.zeros(whole.shape[2:], np.int64)
        self._averages = place.mean or place.group != (1, 1)
        self._circular = field.quantity == "direction"

    def values(self) -> np.ndarray:
        """Members by steps by the place's rows and columns."""
        if self._place.mean:
            return self._box_mean()
        outcome = np.empty(self._shape, self._field.dtype)
        for tile in self._tiles:
            for steps, values in self._cells(tile):
                outcome[tile.members, steps, self._rows(tile)] = values
        return outcome

    def resampled(self, binning: Binning) -> tuple[np.ndarray, np.ndarray]:
        if self._place.mean:
            return binning.apply(self._box_mean(), self._progress)
        outcome, coverage = binning.empty(self._shape, self._field.dtype)
        for tile in self._tiles:
            where = (tile.members, slice(None), self._rows(tile))
            resampler = Resampler(binning.method, binning.sizes, outcome[where], coverage[where])
            for steps, values in self._cells(tile):
                resampler.add(binning.bins[steps], binning.weights[steps], values)
            resampler.finish()
        return outcome, coverage

    def about_missing(self) -> str | None:
        """What the read found missing."""
        missing = self._missing if self._place.inside is None else self._missing[self._place.inside]
        if not missing.any():
            return None
        name, each = self._field.name, self._shape[0] * self._shape[1]
        masked, others = int((missing == each).sum()), int(missing[missing < each].sum())
        if masked == missing.size:
            return f"{name} has no values in this selection."
        noun = "site" if self._place.grid.sites else "cell"
        parts = [f"{masked:,} of {counted(missing.size, noun)} never have a value and are masked"] * bool(masked)
        if others:
            rule = f", and at those steps averages use the other {noun}s" * self._averages
            parts.append(f"{others:,} of {(missing.size - masked) * each:,} values are missing{rule}")
        return f"{name}: {'; '.join(parts)}."

    def _rows(self, tile: Tile) -> slice:
        return slice(tile.rows.start // self._place.group[0], tile.rows.stop // self._place.group[0])

    def _blocks(self, tile: Tile) -> Iterator[tuple[slice, np.ndarray, np.ndarray | None]]:
        """Each block's steps, values, and which of them are missing, if any."""
        done, inside = self._tiles.index(tile), self._place.inside
        for steps, values in read_tile(self._field, self._whole, tile):
            self._progress.report((done + steps.stop / self._shape[1]) / len(self._tiles))
            if inside is not None:
                values[:, :, ~inside[tile.rows]] = np.nan
            if (missing := np.isnan(values)).any():
                self._missing[tile.rows] += missing.sum(axis=(0, 1))
                yield steps, values, missing
            else:
                yield steps, values, None

    def _cells(self, tile: Tile) -> Iterator[tuple[slice, np.ndarray]]:
        for steps, values, missing in self._blocks(tile):
            yield steps, self._mean(*self._sums(tile, values, missing, self._place.group)) if self._averages else values

    def _box_mean(self) -> np.ndarray:
        totals, areas = np.zeros(self._shape, complex if self._circular else float), np.zeros(self._shape)
        for tile in self._tiles:
            for steps, values, missing in self._blocks(tile):
                total, area = self._sums(tile, values, missing, values.shape[2:])
                totals[tile.members, steps] += total
                areas[tile.members, steps] += area
        return self._mean(totals, areas)

    def _sums(
        self, tile: Tile, values: np.ndarray, missing: np.ndarray | None, group: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """In each group of cells, the sum of area times value, and the area that has values."""
        areas = self._place.grid.areas[np.ix_(self._whole.rows[tile.rows], self._whole.columns)]
        weights = in_groups(areas, (group[0], group[1]))

        def weighted(values: np.ndarray) -> np.ndarray:
            return np.einsum("mtyaxb,yaxb->mtyx", in_groups(values, (group[0], group[1])), weights)

        if missing is not None:
            values[missing] = 0
        if self._circular:
            values = as_vectors(values) if missing is None else as_vectors(values) * ~missing
        return weighted(values), weights.sum(axis=(1, 3)) if missing is None else weighted(~missing)

    def _mean(self, totals: np.ndarray, areas: np.ndarray) -> np.ndarray:
        means = totals * (1 / np.where(areas > 0, areas, np.nan))
        return as_degrees(means, self._field.dtype) if self._circular else means.astype(self._field.dtype)
