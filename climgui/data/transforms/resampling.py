"""A longer time step: the bins, the method that suits each variable, and combining a stream of blocks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from climgui.cf import calendars, units
from climgui.cf.calendars import month_numbers
from climgui.cf.seasons import Season
from climgui.cf.time_axis import Frequency, sorted_distinct
from climgui.core.durations import DAY, MINUTE, steps_in
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable, ValueBlock, in_blocks
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.accumulation import Deaccumulate, ends_at_stamp, is_amount, is_thinned
from climgui.data.transforms.base import Transform, selection_option, transformed
from climgui.data.transforms.conversion import apply_over_steps
from climgui.io.layout.fields import Field
from climgui.stats.circular import as_degrees, as_vectors

_USUAL_COVERAGE = 80.0
_COMBINE: dict[str, Any] = {"mean": np.add, "sum": np.add, "direction": np.add, "min": np.fmin, "max": np.fmax}
_METHODS = {  # each in notes, and in CF's cell_methods
    "mean": ("means", "mean"),
    "sum": ("sums", "sum"),
    "direction": ("vector means", "mean"),
    "min": ("minima", "minimum"),
    "max": ("maxima", "maximum"),
    "mode": ("commonest labels", "mode"),
}


@dataclass(frozen=True, kw_only=True)
class Resample(Transform):
    """Combine steps into longer ones, each stamped with its start. Data that already have the step are left.

    With a `season`, the new steps start with it, and a `step` of `year` gives one value a season. With
    `skip_leap_day`, a step that lacks 29 February is still full.
    """

    reshapes = True
    step: str = selection_option("resample", default="1d")
    by: str = selection_option("resample_by")
    coverage: float | None = selection_option("resample_coverage")
    season: str | None = selection_option("season")
    skip_leap_day: bool = selection_option("skip_leap_day")

    def apply(self, dataset: xr.Dataset, progress: Progress | None = None) -> xr.Dataset:
        """As `Transform.apply`. Running totals are de-accumulated first, since their sum would be wrong."""
        return transformed(dataset, [Deaccumulate(asked=False, new_step=self.step), self], progress or Progress())

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        fine, frequency = data.axis, Frequency.parse(self.step)
        self._check_step(fine, frequency)
        if fine.has_step(frequency):
            return data
        bins = self._full_bins(fine, frequency, progress)
        lengths = bins.ends - bins.starts if fine.frequency.months else bins.sizes * fine.step
        axis = SelectedTimes(bins.starts, fine.calendar, frequency, np.arange(len(bins.starts)), lengths)
        return data.map(lambda variable: self._resampled(variable, fine, bins), axis=axis)

    def _check_step(self, fine: SelectedTimes, new: Frequency) -> None:
        if not fine.step or new.seconds < 0.9 * fine.step or (fine.frequency.months and not new.months):
            found = f"a step of {fine.frequency}" if fine.step else "a single step"
            raise ClimguiError(f"--resample is {self.step}, but the data have {found}. Give a longer step.", "resample")
        if not new.months and not fine.step % MINUTE:
            steps_in(self.step, fine.step, "resample")

    def _full_bins(self, fine: SelectedTimes, frequency: Frequency, progress: Progress) -> _Bins:
        """Bins with too few steps are left out."""
        calendar = fine.calendar
        starts, ends = _edges(fine, frequency, Season.parse(self.season) if self.season else None)
        if fine.frequency.months:
            sizes = (month_numbers(ends, calendar) - month_numbers(starts, calendar)) / fine.frequency.months
        else:
            skipped = DAY * _holds_leap_day(starts, ends, calendar) if self.skip_leap_day else 0
            sizes = (ends - starts - skipped) / fine.step
        bins = _Bins(starts, ends, sizes)
        held = np.bincount(bins.locate(fine.times) + 1, _step_weights(fine), len(starts) + 1)[1:] / sizes
        wanted = _USUAL_COVERAGE if self.coverage is None else self.coverage
        full = held >= wanted / 100 - 1e-9
        if not full.any():
            raise ClimguiError(
                f"No step of {frequency} is {wanted:g}% covered by the data from {fine.span()}. "
                "Choose a shorter step, or a lower --resample-coverage.",
                "resample",
                "resample_coverage",
            )
        if not full.all():
            progress.note(
                f"Resampling leaves out {counted(int((~full).sum()), 'step')} less than {wanted:g}% covered, "
                f"the first from {calendars.format_time(starts[~full][0], calendar)}."
            )
        return bins.take(full)

    def _resampled(self, variable: LazyVariable, fine: SelectedTimes, bins: _Bins) -> LazyVariable:
        field, name = variable.field, variable.name
        method = self._method(field, fine.step)
        attrs, rate_to_amount = _resampled_attrs(variable, method)

        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            if self.by == "auto" and method == "mean" and is_thinned(field, fine.step):
                progress.note(
                    f"{name} is averaged and not summed, as the file holds only some of ERA5's hourly amounts."
                )
            values, coverage = _binned(
                variable, fine, bins.take(axis.steps), "mean" if rate_to_amount else method, progress
            )
            if rate_to_amount:
                values = apply_over_steps(rate_to_amount, values, axis)
            progress.note(f"{name}: {_METHODS[method][0]} over steps of {axis.frequency}, stamped at their start.")
            self._blank_thin_bins(name, values, coverage, method, progress)
            return values

        working = variable.working_bytes + 0.5 * variable.size_in_bytes(len(bins.starts))
        if method == "mode":
            working += 3 * variable.size_in_bytes(len(fine))
        return variable.computed_by(compute, attrs=attrs, working_bytes=working)

    def _method(self, field: Field, step: int) -> str:
        if field.quantity in ("direction", "label"):
            return "direction" if field.quantity == "direction" else "mode"
        if self.by != "auto":
            return self.by
        if is_thinned(field, step):
            return "mean"
        # Daily mm/d and hourly mm/h are amounts in all but name.
        rate = units.conversion(field.units, "mm") if field.quantity == "precipitation" else None
        return "sum" if is_amount(field) or (rate and np.isclose(rate.scale * step, 1)) else "mean"

    def _blank_thin_bins(
        self, name: str, values: np.ndarray, coverage: np.ndarray, method: str, progress: Progress
    ) -> None:
        usual = 100.0 if method == "sum" else _USUAL_COVERAGE
        wanted = usual if self.coverage is None else self.coverage
        # A buoy may report waves on one row in six. Such a variable's coverage is judged against its best.
        best = int(coverage.max())
        attainable = best if best <= 50 and (method != "sum" or coverage.shape[1] > 2) else 100
        thin = (coverage < int(wanted * attainable / 100)) & (coverage > 0)
        if count := int(thin.sum()):
            values[thin] = np.nan
            progress.note(f"{name}: {counted(count, 'new value')} set missing, being less than {wanted:g}% covered.")


def _resampled_attrs(variable: LazyVariable, method: str) -> tuple[dict[str, Any], units.Conversion | None]:
    """The new attributes and, where a rate of precipitation is summed, the conversion of its mean to an amount."""
    attrs = {key: value for key, value in variable.attrs.items() if key not in ("GRIB_stepType", "accumulation")}
    attrs["cell_methods"] = f"{attrs.get('cell_methods', '')} time: {_METHODS[method][1]}".strip()
    if method == "sum" and variable.field.quantity == "precipitation":
        to_amount = units.conversion(attrs["units"], "mm")
        if to_amount is None or (to_amount.month_power and is_amount(variable.field)):
            attrs["units"] = units.amount_units(attrs["units"])
        elif to_amount.step_power == 1:
            attrs.pop("standard_name", None)
            return attrs | {"units": "mm"}, to_amount
    return attrs, None


@dataclass(frozen=True)
class _Bins:
    starts: np.ndarray
    ends: np.ndarray
    sizes: np.ndarray  # the steps that each holds when it is full

    def take(self, which: np.ndarray) -> _Bins:
        return _Bins(self.starts[which], self.ends[which], self.sizes[which])

    def locate(self, times: np.ndarray) -> np.ndarray:
        """Each time's bin; -1 for none."""
        index = np.searchsorted(self.starts, times, side="right") - 1
        return np.where(times < self.ends[index], index, -1)


def _edges(fine: SelectedTimes, frequency: Frequency, season: Season | None) -> tuple[np.ndarray, np.ndarray]:
    """The start and the end of each bin that holds a time."""
    times, calendar, length = fine.times, fine.calendar, frequency.months
    if season and frequency.period == "year":
        return season.bounds(np.unique(season.locate(times, calendar)[1]), calendar)
    if length:
        months = np.unique(month_numbers(times, calendar) // length) * length + 1
        return calendars.to_time(0, months, 1, 0, calendar), calendars.to_time(0, months + length, 1, 0, calendar)
    anchor = season.bounds(season.locate(times, calendar)[1], calendar)[0] if season else times[0] // DAY * DAY
    starts = sorted_distinct(anchor + (times - anchor) // frequency.seconds * frequency.seconds)
    return starts, starts + frequency.seconds


def _holds_leap_day(starts: np.ndarray, ends: np.ndarray, calendar: str) -> np.ndarray:
    year = calendars.to_dates(ends - 1, calendar).year
    day = calendars.to_time(year, 2, 29, 0, calendar)
    return (calendars.days_in_month(year, 2, calendar) == 29) & (starts <= day) & (day < ends)


def _step_weights(axis: SelectedTimes) -> np.ndarray:
    """How many usual steps each time stands for: not one where a record changes its step, as buoys do."""
    distances = np.diff(axis.times)
    if axis.frequency.months or len(axis) < 12 or (distances == axis.step).mean() > 0.98:
        return np.ones(len(axis))
    return sliding_window_view(np.pad(distances, 5, "edge"), 10).min(axis=1) / axis.step


def _binned(
    variable: LazyVariable, fine: SelectedTimes, bins: _Bins, method: str, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The bins' values, and their coverage in percent, each as (member, bin, row, column)."""
    field = variable.field
    if late := ends_at_stamp(field) and fine.step < DAY:
        fine = fine.with_next_steps(field.times)
        progress.note(f"{field.name} is the amount up to each time, so the value at 00:00 counts for the day before.")
    index = bins.locate(fine.times - late)
    used = index >= 0
    shape = variable.shape(len(bins.starts))
    binning = _Binning(method, bins.sizes, index[used], _step_weights(fine)[used], shape, field.dtype)
    if not used.any():
        return binning.combine([])
    if method == "mode":
        return binning.commonest(variable.load(fine, progress)[:, used], progress)
    if variable.stream:
        return binning.combine(variable.stream(fine if used.all() else fine.take(used), None, progress))
    # What does not stream, as filled gaps, may depend on the times that fall in no bin.
    return binning.combine(in_blocks(variable.load(fine, progress)[:, used], progress))


@dataclass(frozen=True)
class _Binning:
    """Combines steps into bins. Its methods give the bins' values and their coverage in percent."""

    method: str
    sizes: np.ndarray  # of each bin, in steps
    bins: np.ndarray  # of each step
    weights: np.ndarray  # of each step
    shape: tuple[int, ...]  # of the outcome
    dtype: np.dtype

    def combine(self, blocks: Iterable[ValueBlock]) -> tuple[np.ndarray, np.ndarray]:
        """Beside the outcome, only the bin that is still open is held."""
        values, coverage = np.full(self.shape, np.nan, self.dtype), np.zeros(self.shape, np.uint8)
        for (members, rows), tile in groupby(blocks, lambda block: (block.members, block.rows)):
            for bins, totals, counts in self._closed_bins(tile):
                values[members, bins, rows] = self._finished(totals, counts)
                # Weeks do not divide a month, so a full bin may hold only the whole number of steps below its size.
                full = np.maximum(np.floor(self.sizes[bins] + 1e-9), 1)[:, None, None]
                coverage[members, bins, rows] = np.clip(100 * counts / full + 1e-6, counts > 0, 100)
        return values, coverage

    def commonest(self, codes: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        values, coverage = self.combine([])
        missing, most = np.isnan(codes), np.zeros_like(values)
        for code in np.unique(codes[~missing]):
            is_code = np.where(missing, codes, codes == code)
            share, coverage = replace(self, method="mean").combine(in_blocks(is_code, progress))
            values[share > most], most = code, np.fmax(share, most)
        return values, coverage

    def _closed_bins(self, tile: Iterable[ValueBlock]) -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Bins with their totals and counts, as soon as no later block of the tile can add to them."""
        last = None
        for block in tile:
            bins, totals, counts = self._totals(block)
            if last and last[0][0] == bins[0]:
                totals[:, :1] = _COMBINE[self.method](totals[:, :1], last[1])
                counts[:, :1] += last[2]
            elif last:
                yield last
            yield bins[:-1], totals[:, :-1], counts[:, :-1]
            last = bins[-1:], totals[:, -1:], counts[:, -1:]
        if last:
            yield last

    def _totals(self, block: ValueBlock) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bins that a block reaches, with the total and the count of its values in each."""
        bins, weights, combine = self.bins[block.steps], self.weights[block.steps], _COMBINE[self.method]
        shares = np.ones(block.values.shape, bool) if block.missing is None else ~block.missing
        values = as_vectors(block.values) if self.method == "direction" else block.values
        if combine is np.add and block.missing is not None:
            values = np.where(block.missing, 0, values)
        if (weights != 1).any():
            shares = shares * weights[:, None, None]
            values = values * shares if self.method in ("mean", "direction") else values
        firsts = np.flatnonzero(np.diff(bins, prepend=-1))
        return bins[firsts], _by_bin(combine, values, firsts), _by_bin(np.add, shares, firsts)

    def _finished(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if self.method in ("mean", "direction"):
            totals = totals / np.where(counts > 0, counts, 1)
        if self.method == "direction":
            totals = as_degrees(totals, self.dtype)
        return np.where(counts > 0, totals, np.nan)


def _by_bin(combine: np.ufunc, block: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    dtype = np.result_type(block, float)
    if block[:, 0].size < 64:
        return combine.reduceat(block, firsts, axis=1, dtype=dtype)
    # Across wide blocks `reduceat` is several times slower than this.
    return np.stack([combine.reduce(part, axis=1, dtype=dtype) for part in np.split(block, firsts[1:], axis=1)], axis=1)
