"""The steps of a field whose maps, or sequences of maps, are closest to those of others. The search is exact."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climgui.cf.calendars import year_fraction, year_length
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix
from climgui.stats.jit import kernel
from climgui.stats.runs import run_ages

_QUERIES_AT_ONCE = 256
_CHUNK = 64
_MOST_STEPS_SQUARED = 6000  # for a matrix of all steps by all
_STRUCK = np.float32(1e38)  # finite, so that the kernel may assume all values are


@dataclass(frozen=True, eq=False)
class MapDistance:
    """Between the rows of a matrix. `score` turns the mean over a sequence into the figure that users know.

    rmse: the area-weighted root mean square difference, in the field's units.
    correlation: the area-weighted pattern correlation.
    gradient: S1 = 100 sum |da - db| / sum max(|da|, |db|) of Teweles and Wobus (1954), over the differences d
    between neighbouring cells.
    """

    similarity: str
    rows: np.ndarray  # (step, column) float32
    spread: float = 1.0
    products: np.ndarray | None = None  # (step, step) of all rows, which by symmetry take half the work

    @classmethod
    def of(cls, similarity: str, field: FieldMatrix, on_grid: np.ndarray) -> MapDistance:
        """For a `field` that is standardised for correlation and else centred. `on_grid` is (row, column): the
        field's column at each cell, or -1."""
        if similarity != "gradient":
            return cls(similarity, field.z, float(field.spread[0]))
        pairs = np.hstack([[grid[1:].ravel(), grid[:-1].ravel()] for grid in (on_grid, on_grid.T)])
        first, second = pairs[:, (pairs >= 0).all(axis=0)]
        rows = np.empty((field.days, len(first)), np.float32)
        usual = (field.origin[first] - field.origin[second]).astype(np.float32)
        for start in range(0, field.days, _QUERIES_AT_ONCE):
            values = field.physical(slice(start, start + _QUERIES_AT_ONCE))
            rows[start : start + len(values)] = values[:, first] - values[:, second] + usual
        return cls(similarity, rows)

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.vecdot(self.rows, self.rows)

    def between(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """(query, candidate), lower for closer maps."""
        chosen = slice(None) if len(candidates) == len(self.rows) else candidates
        if self.similarity == "gradient":
            return _gradient_scores(self.rows[queries], self.rows[chosen])
        if self.products is None:
            distances = self.rows[queries] @ self.rows[chosen].T
        else:
            distances = np.ascontiguousarray(self.products[queries][:, chosen])
        distances *= -2
        distances += self._squares[candidates]
        distances += self._squares[queries, None]
        return distances

    def score(self, distances: np.ndarray) -> np.ndarray:
        if self.similarity == "gradient":
            return distances
        mean_square = np.maximum(distances, 0) / self.rows.shape[1]
        return 1 - mean_square / 2 if self.similarity == "correlation" else self.spread * np.sqrt(mean_square)


@dataclass(frozen=True, eq=False)
class MapSearch:
    """An analogue ends `length` unbroken steps, at the query's time of day and within `window` of its time of year.

    It lies at least `apart` from the query and from every closer analogue. Both are in seconds.
    """

    distance: MapDistance
    axis: TimeAxis
    length: int
    window: int
    apart: int
    count: int

    @cached_property
    def whole(self) -> np.ndarray:
        """The steps that end a whole sequence."""
        return np.flatnonzero(run_ages(self.axis.follows) >= self.length - 1)

    def in_season(self, query: int) -> np.ndarray:
        """Those of the `whole` steps that are at a query's time of day and year."""
        return self.whole[self._alike(np.array([query]), self.whole)[0]]

    def find(self, queries: np.ndarray, candidates: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The (query, analogue) steps among the ascending `candidates`, closest first and padded with -1, and their
        scores."""
        order = np.lexsort((self._day[queries], self._clock[queries]))  # so that a block shares its candidates
        blocks = np.array_split(order, len(order) // _QUERIES_AT_ONCE + 1)
        distance, rows = self.distance, self.distance.rows
        share = len(queries) / len(rows) * 2 * self.window / year_length(self.axis.calendar)  # of all pairs
        if share * self.length > 0.6 and len(rows) <= _MOST_STEPS_SQUARED and distance.similarity != "gradient":
            distance = replace(distance, products=rows @ rows.T)
        parts = progress.map(lambda block: self._find(distance, queries[block], candidates), blocks)
        found, distances = (np.concatenate(each)[np.argsort(order)] for each in zip(*parts, strict=True))
        return found, self.distance.score(distances / self.length)

    def _find(
        self, distance: MapDistance, queries: np.ndarray, candidates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        alike = self._alike(queries, candidates)
        if not (needed := alike.any(axis=0)).all():
            candidates, alike = candidates[needed], np.ascontiguousarray(alike[:, needed])
        distances = distance.between(queries, candidates)
        for back in range(1, self.length):
            distances += distance.between(queries - back, candidates - back)
        times = self.axis.times
        found, lowest = _closest(distances, alike, times[queries], times[candidates], max(self.apart, 1), self.count)
        return np.append(candidates, -1)[found], np.where(found < 0, np.nan, lowest)

    def _alike(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        year, reach = year_length(self.axis.calendar) / DAY, self.window / DAY + 0.5
        if 2 * reach >= year and self.axis.step >= DAY:
            return np.ones((len(queries), len(candidates)), bool)
        return _are_alike(self._day, self._clock, queries, candidates, year, reach)

    @cached_property
    def _day(self) -> np.ndarray:
        """(step,) the time of year, in days."""
        return year_fraction(self.axis.times, self.axis.calendar) * year_length(self.axis.calendar) / DAY

    @cached_property
    def _clock(self) -> np.ndarray:
        times, step = self.axis.times, self.axis.step
        return times % DAY // step if step < DAY else np.zeros_like(times)


@kernel
def _are_alike(
    day: np.ndarray, clock: np.ndarray, queries: np.ndarray, candidates: np.ndarray, year: float, reach: float
) -> np.ndarray:
    alike, days, clocks = np.empty((len(queries), len(candidates)), np.bool_), day[candidates], clock[candidates]
    for row, query in enumerate(queries):
        own_day, own_clock = day[query], clock[query]
        for column in range(len(candidates)):
            gap = abs(days[column] - own_day)
            alike[row, column] = (min(gap, year - gap) <= reach) & (clocks[column] == own_clock)
    return alike


@kernel(fastmath=True)
def _gradient_scores(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    scores = np.empty((len(queries), len(others)), np.float32)
    for other in range(len(others)):
        theirs = others[other]
        for query in range(len(queries)):
            ours, errors, sizes = queries[query], np.float32(0), np.float32(0)
            for pair in range(len(ours)):
                errors += abs(ours[pair] - theirs[pair])
                sizes += max(abs(ours[pair]), abs(theirs[pair]))
            scores[query, other] = 100 * errors / max(sizes, np.float32(1e-30))
    return scores


@kernel(fastmath=True)
def _closest(
    distances: np.ndarray, allowed: np.ndarray, own_times: np.ndarray, times: np.ndarray, apart: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Take each row's least distance, strike out the times round it, and repeat. Chunks remember their least."""
    found, lowest = np.full((len(distances), count), -1, np.int64), np.zeros((len(distances), count), np.float32)
    least = np.empty(-(-len(times) // _CHUNK), np.float32)
    for query in range(len(distances) if len(times) else 0):
        row, struck = distances[query], own_times[query]
        for column in range(len(times)):
            row[column] = row[column] if allowed[query, column] else _STRUCK
        for rank in range(count):
            first, stop = np.searchsorted(times, struck - apart + 1), np.searchsorted(times, struck + apart)
            row[first:stop] = _STRUCK
            for chunk in range(first // _CHUNK, -(-stop // _CHUNK)) if rank else range(len(least)):
                low, part = _STRUCK, row[chunk * _CHUNK : (chunk + 1) * _CHUNK]
                for place in range(len(part)):
                    low = part[place] if part[place] < low else low
                least[chunk] = low
            chunk = int(np.argmin(least))
            if least[chunk] == _STRUCK:
                break
            column = chunk * _CHUNK
            while row[column] != least[chunk]:
                column += 1
            found[query, rank], lowest[query, rank], struck = column, row[column], times[column]
    return found, lowest
