"""One variable of one file, read as members by times by rows by columns."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from climgui.io.formats.stored import Origin, StoredVariable
from climgui.io.layout.grid import StoredGrid

_FREE_VALUES = 20_000  # reading this many unwanted values costs about as much as one more call


@dataclass(eq=False)
class Piece:
    name: str
    attrs: dict[str, Any]
    origin: Origin
    stored: StoredVariable
    space: StoredGrid
    times: np.ndarray  # in stored order
    calendar: str
    time_dim: str | None
    member_dim: str | None = None
    members: tuple[str, ...] = ()
    level_dim: str | None = None
    levels: tuple[float, ...] = ()
    level_units: str = ""
    fixed: dict[str, int] = field(default_factory=dict)  # the position along each further dimension, if not 0
    codes: tuple[float, ...] = ()  # for missing, beyond those that the file declares
    archive: Path | None = None  # the download that the file came in
    inside: Path = Path()  # and its path there

    @property
    def path(self) -> Path:
        """As the user knows it, and not where it was unpacked to."""
        return self.archive.with_suffix("") / self.inside if self.archive else self.origin.path

    @property
    def file(self) -> str:
        return self.origin.path.name

    @property
    def _axes(self) -> tuple[str | None, ...]:
        return (self.member_dim, self.time_dim, *self.space.dims)

    @property
    def chunks(self) -> tuple[int, ...]:
        """Along members, times, rows and columns."""
        sizes = dict(zip(self.stored.dims, self.stored.chunks, strict=True))
        return tuple(max(sizes.get(dim or "", 1), 1) for dim in self._axes)

    def read(
        self, members: np.ndarray, steps: np.ndarray, level: int, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """`members` and `steps` are stored positions; `rows` and `columns` are the grid's."""
        wanted = (members, steps, self.space.rows[rows], self.space.columns[columns])
        along = {dim: positions for dim, positions in zip(self._axes, wanted, strict=True) if dim in self.stored.dims}
        fixed = self.fixed | ({self.level_dim: level} if self.level_dim else {})
        raw = _gather(self.stored, [along.get(dim, np.array([fixed.get(dim, 0)])) for dim in self.stored.dims])
        order = [self.stored.dims.index(dim) for dim in along if dim]
        raw = raw.transpose(order + [axis for axis in range(raw.ndim) if axis not in order])
        values = self.stored.unpack(raw.reshape([len(positions) for positions in wanted]))
        # Codes are extremes, so most blocks need no search.
        if self.codes and (max(self.codes) > 0 or np.fmin.reduce(values, None) <= max(self.codes) + 1):
            values[np.isin(values, np.array(self.codes, values.dtype))] = np.nan
        if self.attrs.get("quantity") == "precipitation" and "add_offset" in self.stored.attrs:
            # Packing turns a dry step into a trace, sometimes a negative one.
            values[np.abs(values) < abs(self.stored.number("scale_factor", 0)) / 2] = 0
        return values


def _gather(variable: StoredVariable, wanted: list[np.ndarray]) -> np.ndarray:
    """The values at any positions along each dimension, fetched as a few contiguous slabs."""
    touched = [max(len(positions), chunk) for positions, chunk in zip(wanted, variable.chunks, strict=True)]
    plans = [
        _runs(positions, max(min(chunk, 64), _FREE_VALUES * size // math.prod(touched)))
        for positions, chunk, size in zip(wanted, variable.chunks, touched, strict=True)
    ]
    parts = variable.fetch(list(itertools.product(*(runs for runs, _ in plans))))
    for axis in reversed(range(len(plans))):
        if (count := len(plans[axis][0])) > 1:
            parts = [np.concatenate(parts[start : start + count], axis) for start in range(0, len(parts), count)]
    values = np.asarray(parts[0])
    for axis, (_, places) in enumerate(plans):
        if places is not None:
            values = values.take(places, axis)
    return values


def _runs(positions: np.ndarray, slack: int) -> tuple[list[slice], np.ndarray | None]:
    """Slices that cover the positions, bridging gaps up to `slack`, and each position's place in what they give."""
    first = int(positions[0])
    if positions[-1] - first == len(positions) - 1 and (len(positions) < 3 or (np.diff(positions) == 1).all()):
        return [slice(first, first + len(positions))], None
    ordered = np.sort(positions)
    breaks = np.flatnonzero(np.diff(ordered) > slack)
    starts, stops = ordered[np.r_[0, breaks + 1]], ordered[np.r_[breaks, -1]] + 1
    run = np.searchsorted(starts, positions, side="right") - 1
    places = positions + (np.cumsum(stops - starts) - stops)[run]
    return [slice(start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)], places
