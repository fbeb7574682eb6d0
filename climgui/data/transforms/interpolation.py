"""A shorter time step."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.intervals import Bounds, Interval, interval_attrs, interval_of
from climgui.cf.quantities import quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis, sorted_distinct
from climgui.cf.units import amount_span, amount_units, conversion
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.accumulation import Deaccumulate
from climgui.data.transforms.base import Transform, selection_option, transformed
from climgui.stats.circular import circular_interpolation

if TYPE_CHECKING:
    import xarray as xr

_VALUES_AT_ONCE = 60_000  # so that they stay in the processor's cache


@dataclass(frozen=True, kw_only=True)
class Interpolate(Transform):
    """Values at a shorter step, never across a gap.

    Instants are interpolated linearly, and directions turn the short way. An amount is shared evenly over its
    interval, and a stated mean, a rate of precipitation or a label holds throughout it, so totals are kept.
    """

    reshapes = True
    step: str = selection_option("interpolate", default="1h")

    def apply(self, dataset: xr.Dataset, progress: Progress | None = None) -> xr.Dataset:
        """As `Transform.apply`. Running totals are de-accumulated first."""
        return transformed(dataset, [Deaccumulate(asked=False, new_step=self.step), self], progress or Progress())

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        coarse, step = data.axis, parse_duration(self.step)
        whole = DAY if coarse.frequency.months else coarse.step
        if not step or not whole or whole % step:
            found = f"a step of {coarse.frequency}" if coarse.step else "a single step"
            raise ClimguiError(
                f"--interpolate is {self.step}, but the data have {found}. Give a step that divides it.", "interpolate"
            )
        if step == coarse.step:
            return data
        require_memory(100 * len(coarse) * (coarse.step // step), "The new time axis", "Choose a longer step.")
        reaches = {each.interval if is_held(each.attrs) else None for each in data.variables}
        times = sorted_distinct(np.concatenate([_times_within(coarse, step, reach) for reach in reaches]))
        if not (coarse.has_own_lengths or coarse.frequency.months) and None in reaches:
            coarse, times = _to_ends_of_days(coarse, times, data.variables[0].field.times, step)
        fine = SelectedTimes(times, coarse.calendar, Frequency(step), np.arange(len(times)))
        return data.map(lambda variable: self._refined(variable, coarse, fine), axis=fine)

    def _refined(self, variable: LazyVariable, coarse: SelectedTimes, fine: SelectedTimes) -> LazyVariable:
        held, attrs = is_held(variable.attrs), variable.attrs

        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            values = variable.load(coarse, progress)
            if not held:
                progress.note(f"{variable.name}: interpolated linearly to steps of {self.step}.")
                return _linear(values, coarse, axis.times, quantity_of(attrs).is_direction, progress)
            how = "shared evenly among" if variable.interval.is_amount else "repeated in"
            progress.note(f"{variable.name}: each value is {how} its steps of {self.step}.")
            source, factors = covering(variable.interval, coarse, axis, variable.field.bounds)
            return values[:, source] * factors.astype(values.dtype)[:, None, None]

        new = finer_attrs(attrs, fine.frequency) if held else attrs | interval_attrs(Interval(), fine.frequency)
        return variable.computed_by(
            compute, attrs=new, working_bytes=variable.working_bytes + variable.size_in_bytes(len(fine))
        )


def is_held(attrs: dict[str, Any]) -> bool:
    """Whether a value holds throughout its interval, and is no point to draw a line through."""
    interval, quantity = interval_of(attrs), quantity_of(attrs)
    is_stated_mean = interval.kind != "instant" and not interval.assumed and not quantity.is_direction
    return interval.is_amount or quantity.is_amount or quantity.is_label or is_stated_mean


def covering(
    interval: Interval, coarse: TimeAxis, fine: TimeAxis, stated: Bounds | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each `fine` time, the `coarse` step that holds it, and the share of that value that it gets.

    The share is 1 but for an amount, and NaN where no step holds the time.
    """
    starts, ends = replace(interval, seconds=0).bounds(coarse, stated)
    first, last = fine.intervals(interval.stamp == "end")
    middles = (first + last) // 2
    source = np.maximum(np.searchsorted(starts, middles, side="right") - 1, 0)
    shares = (last - first) / interval.lengths(coarse, stated)[source] if interval.is_amount else 1.0
    return source, np.where((starts[source] <= middles) & (middles < ends[source]), shares, np.nan)


def finer_attrs(attrs: dict[str, Any], frequency: Frequency) -> dict[str, Any]:
    """The attributes of values that `covering` has spread over shorter steps."""
    interval, units = interval_of(attrs), str(attrs.get("units", ""))
    stamp = "end" if interval.stamp == "end" else "start"
    if interval.is_amount and (amount_span(units) or getattr(conversion(units, "mm"), "month_power", 0)):
        attrs = attrs | {"units": amount_units(units)}
    per = 0 if interval.is_amount else interval.per
    return attrs | interval_attrs(Interval(interval.kind, stamp=stamp, per=per), frequency)


def _times_within(coarse: TimeAxis, step: int, held: Interval | None) -> np.ndarray:
    """The new stamps in the intervals of values that are `held`, or else between neighbouring stamps."""
    if held:
        starts, ends = replace(held, seconds=0, varying=False).bounds(coarse)
        starts, ends = (each + step * (held.stamp == "end") for each in (starts, ends))
    else:
        starts = coarse.times
        ends = np.where(np.append(coarse.follows[1:], False), np.roll(starts, -1), starts + 1)
    first, last = -(-starts // step), -(-ends // step)
    counts = last - first
    return step * (np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum()))


def _to_ends_of_days(
    coarse: SelectedTimes, times: np.ndarray, stored: np.ndarray, step: int
) -> tuple[SelectedTimes, np.ndarray]:
    """Both axes, so that a period's or season's last day is whole where the source has the step that follows it."""
    wider = coarse.with_next_steps(stored)
    between = _times_within(wider, step, None)
    before = np.searchsorted(wider.times, between, side="right") - 1
    last, following = wider.times[before], wider.times[np.minimum(before + 1, len(wider) - 1)]
    ends_a_day = np.isin(last, coarse.times) & (between // DAY == last // DAY) & (following // DAY > last // DAY)
    return wider, sorted_distinct(np.concatenate([times, between[ends_a_day]]))


def _linear(values: np.ndarray, coarse: TimeAxis, times: np.ndarray, circular: bool, progress: Progress) -> np.ndarray:
    """Where an amount reaches beyond the record's first or last stamp, the values beside it keep that stamp's."""
    times = np.clip(times, coarse.times[0], coarse.times[-1])
    before = np.searchsorted(coarse.times, times, side="right") - 1
    after = before + (coarse.times[before] < times)
    share = (times - coarse.times[before]) / np.maximum(coarse.times[after] - coarse.times[before], 1)
    share = np.where((after == before) | coarse.follows[after], share, np.nan)[:, None, None]
    outcome = np.empty((len(values), len(times), *values.shape[2:]), values.dtype)
    at_once = max(_VALUES_AT_ONCE // values[:, 0].size, 1)
    for part in (slice(first, first + at_once) for first in range(0, len(times), at_once)):
        progress.check()
        start, end = values[:, before[part]], values[:, after[part]]
        if circular:
            outcome[:, part] = circular_interpolation(start, end, share[part], values.dtype)
        else:
            outcome[:, part] = start + share[part] * (end - start)
    return outcome
