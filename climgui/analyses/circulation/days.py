"""The days to classify as one matrix, of one or several fields and members, on their own grid or that of types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.analyses.circulation.years import Years
from climgui.cf.calendars import format_time
from climgui.cf.grids import cell_vectors
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.seasons import day_keys
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.field_matrix import (
    FieldMatrix,
    FilledMatrix,
    GridCells,
    mask_and_fill,
    regrid,
    relative_areas,
    row_blocks,
    side_by_side,
)
from climgui.data.inputs import OpenInput

_SHARED = 0.9  # of the longest field's times, that all fields must have
_CYCLE_SAMPLE = 5 * 366 * DAY  # holds every calendar day, in whole seasons


@dataclass(frozen=True, eq=False)
class SeasonalCycle:
    """What anomalies are measured from."""

    keys: np.ndarray  # (place,) as `day_keys`
    values: np.ndarray  # (place, cell)

    def subtract(self, matrix: np.ndarray, keys: np.ndarray) -> None:
        """In place. Each day takes the nearest place, and is refused if the cycle is of another season."""
        apart = np.abs((np.arange(372)[:, None] - self.keys + 186) % 372 - 186)
        spacing = np.median(np.diff(self.keys)) if len(self.keys) > 1 else 372
        if outside := int((apart.min(axis=1)[keys] > max(spacing, 3)).sum()):
            raise ClimguiError(
                f"{outside:,} of these {len(keys):,} days lie outside the season of the climate that they are to be "
                "measured from. Select that season.",
                "season",
            )
        places = apart.argmin(axis=1)[keys]
        for rows in row_blocks(matrix):
            matrix[rows] -= self.values[places[rows]]


@dataclass(frozen=True, eq=False)
class Frame:
    """Where and how one field was made into columns. New days are brought into the frame of the types."""

    cells: GridCells
    positions: np.ndarray  # (cell, 3), as `cell_vectors`
    area: np.ndarray
    origin: np.ndarray | None = None  # with `spread`, the scaling of days that are not standardised
    spread: float | None = None


@dataclass(frozen=True, eq=False)
class Layer:
    """One of the classified fields."""

    name: str
    title: str
    units: str
    quantity: str
    frame: Frame
    matrix: FieldMatrix


@dataclass(frozen=True, eq=False)
class Days:
    """The rows of `matrix` are each member's times in turn, and its columns each layer's cells."""

    matrix: FieldMatrix
    layers: Sequence[Layer]
    axis: TimeAxis
    members: tuple[str, ...]  # empty for one

    @property
    def dims(self) -> tuple[str, ...]:
        return ("member", "time") if self.members else ("time",)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.members), len(self.axis)) if self.members else (len(self.axis),)

    @cached_property
    def years(self) -> Years:
        return Years.of(self.axis)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.matrix.lengths()

    def by_row(self, by_time: np.ndarray) -> np.ndarray:
        """(time, ...) values repeated for each member."""
        return np.concatenate([by_time] * max(len(self.members), 1))


def read_days(
    given: OpenInput,
    progress: Progress,
    *,
    standardise: bool,
    area_weights: bool = True,
    frames: Sequence[Frame] = (),
    cycles: Sequence[SeasonalCycle] = (),
) -> Days:
    """The selected fields, on their own cells or in the `frames` of types, less any `cycles` on those frames."""
    variables = [given.data[name] for name in given.selection.var]
    axis, members = (
        TimeAxis.of(given.data),
        tuple(map(str, given.data["member"].values)) if "member" in given.data.dims else (),
    )
    filled = [mask_and_fill(variable, progress.part(0, 0.4)) for variable in variables]
    times = _shared_times(variables, filled, axis, progress)
    rows = (np.arange(max(len(members), 1))[:, None] * len(axis) + times).ravel()
    axis, matrices, made = axis.take(times), [], []
    for at, (variable, whole) in enumerate(zip(variables, filled, strict=True)):
        frame = frames[at] if frames else _own_frame(variable, whole.cells, area_weights)
        matrix = whole.matrix if len(rows) == len(whole.days) else whole.matrix[np.isin(whole.days, rows)]
        matrix = regrid(matrix, cell_vectors(variable)[whole.cells], frame.positions, progress.part(0.4, 0.6))
        if cycles:
            cycles[at].subtract(matrix, np.tile(day_keys(axis), len(rows) // len(times)))
        if standardise:
            matrices.append(FieldMatrix.standardised(matrix, frame.area, progress.part(0.6, 1)))
        else:
            matrices.append(FieldMatrix.centred(matrix, frame.area, frame.origin, frame.spread))
            frame = Frame(frame.cells, frame.positions, frame.area, matrices[-1].origin, matrices[-1].spread[0])
        made.append(frame)
    joint, parts = side_by_side(matrices)
    anomaly = given.selection.anomaly or bool(cycles)
    layers = [
        Layer(str(v.name), _title(v, anomaly), units_of(v), quantity_of(v).key, frame, part)
        for v, frame, part in zip(variables, made, parts, strict=True)
    ]
    return Days(joint, layers, axis, members)


def _title(variable: xr.DataArray, anomaly: bool) -> str:
    title = str(variable.attrs.get("long_name") or variable.name)
    return f"{title} anomaly" if anomaly and "anomaly" not in title else title


def _own_frame(variable: xr.DataArray, cells: np.ndarray, area_weights: bool) -> Frame:
    area = relative_areas(variable, cells) if area_weights else np.ones(len(cells))
    return Frame(GridCells.of(variable, cells), cell_vectors(variable)[cells], area)


def _shared_times(
    variables: Sequence[xr.DataArray], filled: Sequence[FilledMatrix], axis: TimeAxis, progress: Progress
) -> np.ndarray:
    """The positions of the times at which every field and member is usable."""
    members = variables[0].sizes.get("member", 1)
    counts = np.array([np.bincount(whole.days % len(axis), minlength=len(axis)) for whole in filled])
    shared, most = np.flatnonzero((counts == members).all(axis=0)), int((counts > 0).sum(axis=1).max())
    if len(shared) < _SHARED * most:
        held = [
            f"{variable.name} has {counted(int((count > 0).sum()), 'time')}, from {axis.take(count > 0).span()}"
            for variable, count in zip(variables, counts, strict=True)
        ]
        raise ClimguiError(
            f"The {'fields' if members == 1 else 'fields and members'} are on different times: {'; '.join(held)}; "
            f"and all share {len(shared):,}. Choose a period that all have.",
            "period",
        )
    if len(shared) < most:
        progress.note(f"{counted(most - len(shared), 'time')} left out, which not every field or member has.")
    return shared


def seasonal_cycles(
    given: OpenInput, times: np.ndarray, frames: Sequence[Frame], progress: Progress
) -> list[SeasonalCycle]:
    """What an input's anomalies at `times` are measured from, on each frame: a few years' values less anomalies."""
    source, quiet = given.source, progress.without_notes()
    selection = given.selection.replace(detrend=False, anomaly=True)
    first, last, end = (
        format_time(time, source.calendar)[:10] for time in (times[0], times[-1], times[0] + _CYCLE_SAMPLE)
    )
    if times[-1] > times[0] + _CYCLE_SAMPLE:
        base = selection.base_period or selection.period or f"{first[:7]}/{last[:7]}"
        selection = selection.replace(period=f"{first[:7]}/{end[:7]}", base_period=base)
    values, anomalies = (source.read(each, quiet) for each in (selection.replace(anomaly=False), selection))
    cycles = []
    for name, frame in zip(selection.var, frames, strict=True):
        cycle = (values[name] - anomalies[name]).rename(name)
        cycle = cycle.mean("member") if "member" in cycle.dims else cycle
        whole = mask_and_fill(cycle, quiet)
        keys, rows = np.unique(day_keys(TimeAxis.of(values))[whole.days], return_index=True)
        moved = regrid(whole.matrix[rows], cell_vectors(cycle)[whole.cells], frame.positions, quiet)
        cycles.append(SeasonalCycle(keys, moved))
    return cycles
