"""Transforms that need each series whole: filling gaps, anomalies and detrending."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from climgui.cf.calendars import month_numbers, year_length
from climgui.cf.quantities import ICE_EDGE, as_fraction, quantity_of
from climgui.cf.seasons import Season, nearly_whole
from climgui.core.durations import parse_duration
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.timeline import ABSENT, SelectedTimes
from climgui.data.transforms.base import Transform, selection_option
from climgui.stats.circular import circular_interpolation
from climgui.stats.climatology import Climatology, group_sums

_BUNDLE_VALUES = 1_000_000
_BUNDLE_CELLS = 48  # at least: with fewer, most of each line of the cache is fetched for nothing


@dataclass(frozen=True, kw_only=True)
class FillGaps(Transform):
    """Interpolate linearly in time across gaps up to `longest`, whether rows are absent or values missing.

    Directions turn the short way. Labels are left, and so are waves under ice and the direction of a calm. `season`
    and `skip_leap_day` say which times were left out on purpose, and so are not put back. With `past_only` the last
    value is kept for up to `longest`, however long the gap turns out to be.
    """

    reshapes = True
    longest: str = selection_option("fill_gaps", default="3h")
    season: str | None = selection_option("season")
    skip_leap_day: bool = selection_option("skip_leap_day")
    past_only: bool = selection_option("past_only")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        axis = data.axis
        if not axis.gaps_opened:
            axis = axis.with_gaps_opened(parse_duration(self.longest))
            axis = axis.take((axis.steps != ABSENT) | self._is_wanted(axis))
        return data.map(lambda variable: self._filled(variable, len(axis)), axis=axis)

    def _is_wanted(self, axis: SelectedTimes) -> np.ndarray:
        wanted = ~axis.leap_days() if self.skip_leap_day else np.ones(len(axis), bool)
        return wanted & Season.parse(self.season).locate(axis.times, axis.calendar)[0] if self.season else wanted

    def _filled(self, variable: LazyVariable, steps: int) -> LazyVariable:
        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            values, quantity = _with_absent_steps(variable, axis, progress), variable.field.quantity
            if quantity == "label":
                return values
            barred = _barred(variable, values, axis, self.past_only, progress)
            longest, count = parse_duration(self.longest), 0
            for where in _bundles(values, progress):
                bars = None if barred is None else _by_cell(barred)[where]
                if self.past_only:
                    count += _carry_forward(_by_cell(values)[where], axis, longest, bars)
                else:
                    count += _fill(_by_cell(values)[where], axis, longest, quantity == "direction", bars)
            if count and self.past_only:
                reach = f"for up to {self.longest}"
                progress.note(f"{variable.name}: {counted(count, 'value')} filled with the last one known, {reach}.")
            elif count:
                gaps = f"gaps of up to {self.longest}"
                progress.note(f"{variable.name}: {counted(count, 'value')} interpolated linearly, in {gaps}.")
            return values

        copies = 4 if variable.ice or variable.vectors else 1
        working = variable.working_bytes + copies * variable.size_in_bytes(steps)
        vectors = variable.vectors and self._filled(variable.vectors, steps)
        return variable.computed_by(compute, working_bytes=working, vectors=vectors)


def _barred(
    variable: LazyVariable, values: np.ndarray, axis: SelectedTimes, past_only: bool, progress: Progress
) -> np.ndarray | None:
    """Which of the `values` are rightly missing: waves under ice, and the direction of a calm."""
    if not (variable.ice or variable.vectors) or not (missing := np.isnan(values)).any():
        return None
    quiet = progress.without_notes()
    if variable.vectors:
        return _with_absent_steps(variable.vectors, axis, quiet) == 0
    assert variable.ice
    cover = as_fraction(_with_absent_steps(variable.ice, axis, quiet), variable.ice.field.units)
    for where in _bundles(cover, quiet):  # the ice may be known only once a day, or be absent with the waves
        if past_only:
            _carry_forward(_by_cell(cover)[where], axis, int(np.ptp(axis.times)), None)
        else:
            _fill(_by_cell(cover)[where], axis, int(np.ptp(axis.times)), False, None)
    frozen = missing & (cover >= ICE_EDGE)
    if count := int(frozen.sum()):
        progress.note(f"{variable.name}: {counted(count, 'value')} left missing, as the sea was under ice.")
    return frozen


def _with_absent_steps(variable: LazyVariable, axis: SelectedTimes, progress: Progress) -> np.ndarray:
    held = axis.steps != ABSENT
    if held.all():
        return variable.load(axis, progress)
    stored = variable.load(axis.take(held), progress)
    values = np.full(variable.shape(len(axis)), np.nan, stored.dtype)
    values[:, held] = stored
    return values


def _fill(series: np.ndarray, axis: SelectedTimes, longest: int, circular: bool, barred: np.ndarray | None) -> int:
    """Interpolate (time, cell) `series` in place, across gaps of up to `longest` seconds. Gives the number filled.

    A gap stays if any of its values is `barred`.
    """
    missing, times, count = np.isnan(series), axis.times, len(axis)
    if not missing.any():
        return 0
    missing &= ~missing.all(axis=0)  # as over land
    cell, at = np.divmod(np.flatnonzero(missing.T), count)
    opens = (np.diff(at, prepend=-2) != 1) | (np.diff(cell, prepend=-1) != 0)
    gap = np.cumsum(opens) - 1
    before, after = at[opens] - 1, at[np.roll(opens, -1)] + 1  # the steps on either side of each gap
    slack = axis.frequency.slack if axis.frequency.months else 0
    lengths = times.take(after, mode="clip") - times[before] - axis.step
    is_short = (before >= 0) & (after < count) & (lengths <= longest + slack)
    if barred is not None:
        is_short[gap[barred[at, cell]]] = False
    at, cell, gap = (each[is_short[gap]] for each in (at, cell, gap))
    left, right = before[gap], after[gap]
    start, end = series[left, cell].astype(np.result_type(series, float)), series[right, cell]
    share = (times[at] - times[left]) / (times[right] - times[left])
    if circular:
        series[at, cell] = circular_interpolation(start, end, share, series.dtype)
    else:
        series[at, cell] = start + share * (end - start)
    return len(at)


def _carry_forward(series: np.ndarray, axis: SelectedTimes, longest: int, barred: np.ndarray | None) -> int:
    """Keep each value of (time, cell) `series` for up to `longest` seconds of a gap, in place. Gives how many."""
    missing = np.isnan(series)
    before = np.maximum.accumulate(np.where(missing, -1, np.arange(len(axis), dtype=np.int32)[:, None]))
    at, cell = np.nonzero((missing if barred is None else missing & ~barred) & (before >= 0))
    slack = axis.frequency.slack if axis.frequency.months else 0
    recent = axis.times[at] - axis.times[before[at, cell]] <= longest + slack
    at, cell = at[recent], cell[recent]
    series[at, cell] = series[before[at, cell], cell]
    return len(at)


def _year_numbers(axis: SelectedTimes) -> np.ndarray:
    """(time,) whole years since the month of the first time."""
    months = month_numbers(axis.times, axis.calendar)
    return (months - months[0]) // 12


@dataclass(frozen=True, kw_only=True)
class Anomaly(Transform):
    """Subtract each series' smoothed mean for that calendar day and clock time, or its mean for that month.

    Directions and labels are left. With `past_only` each year's mean is that of the years before it, as far as they
    are in the base period if any is. The first year then has no anomalies.
    """

    base_period: str | None = selection_option("base_period")
    smoothing: str | None = selection_option("anomaly_smoothing")
    past_only: bool = selection_option("past_only")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        base = data.over(self.base_period) if self.base_period else data
        references = {variable.name: variable for variable in base.variables}
        return data.map(lambda variable: self._anomalies(variable, references[variable.name], base.axis, progress))

    def _anomalies(
        self, variable: LazyVariable, base: LazyVariable, base_axis: SelectedTimes, job: Progress
    ) -> LazyVariable:
        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            if self.base_period:
                values = variable.load(axis, progress.part(0, 0.5))
                reference = base.load(base_axis, progress.part(0.5, 1).without_notes()), base_axis
            else:
                values = variable.load(axis, progress)
                reference = values, axis
            if self.past_only:
                return self._less_earlier_years(values, axis, *reference, progress)
            missing = int(np.isnan(values).sum())
            self._subtract_cycle(values, axis, *reference, progress)
            if lost := int(np.isnan(values).sum()) - missing:
                progress.note(
                    f"{variable.name}: {counted(lost, 'value')} set missing, as the base period has no mean for them."
                )
            return values

        if not _is_linear(variable, "anomalies", job):
            return variable
        attrs = {key: value for key, value in variable.attrs.items() if key != "standard_name"}
        found = quantity_of(variable.attrs, variable.name)
        is_temperature = found.family in ("temperature", "temperature_difference")
        attrs["quantity"] = "temperature_difference" if is_temperature else "difference"
        working = variable.working_bytes
        if self.base_period:
            working = max(working, base.working_bytes + base.size_in_bytes(len(base_axis)))
        return _renamed(variable.computed_by(compute, attrs=attrs, working_bytes=working), "anomaly")

    def _less_earlier_years(
        self, values: np.ndarray, axis: SelectedTimes, base: np.ndarray, base_axis: SelectedTimes, progress: Progress
    ) -> np.ndarray:
        """In place, and from the last year back, so that the earlier ones are still as they were read."""
        cycle = Climatology(axis.times, axis.step, axis.calendar, parse_duration(self.smoothing or "0d"))
        places, base_places = cycle.places(axis.times), cycle.places(base_axis.times)
        edges = [*np.flatnonzero(np.diff(_year_numbers(axis), prepend=-1)), len(axis)]
        base_years = _year_numbers(base_axis)
        for first, stop in reversed(list(pairwise(edges))):
            count = int(np.searchsorted(base_axis.times, axis.times[first]))
            has_base = count == len(base_axis) or base_years[count] > 0
            earlier, their_places = (base[:, :count], base_places[:count]) if has_base else (values, places[:first])
            for member, _, cells in _bundles(values, progress, max(len(base_axis), len(cycle))):
                means = cycle.means(their_places, _by_cell(earlier)[member, : len(their_places), cells])
                _by_cell(values)[member, first:stop, cells] -= means[places[first:stop]]
        years = f"the years before each, within {self.base_period} from its second year" if self.base_period else ""
        progress.note(
            f"Anomalies are from the mean of {years or 'the years before each'}. A year with none is left out."
        )
        return values

    def _subtract_cycle(
        self, values: np.ndarray, axis: SelectedTimes, base: np.ndarray, base_axis: SelectedTimes, progress: Progress
    ) -> None:
        """In place. `base` may be `values` itself."""
        cycle = Climatology(axis.times, axis.step, axis.calendar, parse_duration(self.smoothing or "0d"))
        places, base_places = cycle.places(axis.times), cycle.places(base_axis.times)
        for where in _bundles(values, progress, max(len(base_axis), len(cycle))):
            _by_cell(values)[where] -= cycle.means(base_places, _by_cell(base)[where])[places]
        each = f" for each {cycle.unit}" if len(cycle) > 1 else ""
        smoothed = f"smoothed over {self.smoothing}" if cycle.is_smoothed else "unsmoothed"
        progress.note(f"Anomalies are from the mean{each} over {base_axis.span()}, {smoothed}.")


@dataclass(frozen=True, kw_only=True)
class Detrend(Transform):
    """Remove each series' least-squares line, and keep its mean. Directions and labels are left.

    With `past_only` each year loses the line through the means of the years before it.
    """

    past_only: bool = selection_option("past_only")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        return data.map(lambda each: self._detrended(each) if _is_linear(each, "detrending", progress) else each)

    def _detrended(self, variable: LazyVariable) -> LazyVariable:
        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            values = variable.load(axis, progress)
            elapsed = (axis.times - axis.times.mean()) / max(np.ptp(axis.times), 1)
            for where in _bundles(values, progress):
                series = _by_cell(values)[where]
                if self.past_only:
                    series -= _trend_of_earlier_years(series, axis)
                else:
                    slope, centred = _least_squares(elapsed, series)
                    series -= slope * centred
            if self.past_only:
                progress.note("The trend that is removed from each year is that of the years before it.")
            return values

        return _renamed(variable.computed_by(compute), "detrended")


def _least_squares(elapsed: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope of each of the (time, cell) `series`, and `elapsed` less its mean where that cell has values."""
    known = ~np.isnan(series)
    if known.all():
        centred = (elapsed - elapsed.mean())[:, None]
        return np.einsum("t,tc->c", centred[:, 0], series) / (np.sum(centred**2) or 1), centred
    centred = (elapsed[:, None] - elapsed @ known / np.maximum(known.sum(axis=0), 1)) * known
    spread = np.einsum("tc,tc->c", centred, centred)
    return np.einsum("tc,tc->c", centred, np.where(known, series, 0)) / np.where(spread > 0, spread, 1), centred


def _trend_of_earlier_years(series: np.ndarray, axis: SelectedTimes) -> np.ndarray:
    """(time, cell). Each year's part starts where the last one ended, so that the series gets no jumps.

    The line is through yearly means, as the seasons of a few years would tilt any other. Thin years do not count.
    """
    year = _year_numbers(axis)
    sums, counts = group_sums(year, series, year[-1] + 1)
    means = sums / np.where(nearly_whole(counts, np.maximum.accumulate(counts)), counts, np.nan)
    reached = np.zeros((len(means) + 1, series.shape[1]))  # by the start of each year
    for done in range(2, len(means)):
        held = ~np.isnan(means[:done])
        middle = (np.arange(done) + 0.5) @ held / np.maximum(held.sum(axis=0), 1)
        reached[done + 1] = _least_squares(np.arange(done), means[:done])[0] * (done + 1 - middle)
    through = np.clip((axis.times - axis.times[0]) / year_length(axis.calendar) - year, 0, 1)[:, None]
    return reached[year] + through * (reached[year + 1] - reached[year])


def _is_linear(variable: LazyVariable, subject: str, progress: Progress) -> bool:
    if (quantity := variable.field.quantity) in ("direction", "label"):
        progress.note(f"{variable.name} is a {quantity}, so it is left without {subject}.")
        return False
    return True


def _renamed(variable: LazyVariable, suffix: str) -> LazyVariable:
    long_name = f"{variable.attrs.get('long_name') or variable.name}, {suffix}"
    return replace(variable, attrs=variable.attrs | {"long_name": long_name})


def _by_cell(values: np.ndarray) -> np.ndarray:
    """(member, time, cell). A view, since loaded values are contiguous, so changes reach them."""
    return values.reshape(*values.shape[:2], -1)


def _bundles(values: np.ndarray, progress: Progress, length: int = 0) -> Iterator[tuple[int, slice, slice]]:
    """Indices into `_by_cell(values)` of one member and some cells, so that temporary arrays stay small."""
    members, steps, cells = _by_cell(values).shape
    width = max(_BUNDLE_VALUES // max(steps, length), _BUNDLE_CELLS)
    for member in range(members):
        for first in range(0, cells, width):
            progress.check()
            yield member, slice(None), slice(first, first + width)
