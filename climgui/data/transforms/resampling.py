"""A longer time step: which new steps there are, and the method that suits each variable."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf import calendars, units
from climgui.cf.calendars import month_numbers
from climgui.cf.intervals import Bounds, Interval, interval_attrs, is_rate
from climgui.cf.quantities import quantity_of
from climgui.cf.reports import is_even, reported, routine_step
from climgui.cf.seasons import Season
from climgui.cf.standard_names import in_units, with_time_method
from climgui.cf.time_axis import Frequency, sorted_distinct
from climgui.core.durations import DAY, MINUTE, format_duration, steps_in
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.accumulation import Deaccumulate
from climgui.data.transforms.base import Transform, selection_option, transformed
from climgui.data.transforms.binning import Binning, Bins, Shares, places_in_time, shares_of
from climgui.data.transforms.conversion import apply_over_steps

if TYPE_CHECKING:
    import xarray as xr

_USUAL_COVERAGE = 80.0
_MOST_SERIES_BYTES = 250e6  # of series that are loaded whole, so that each can be judged by its own reports
_METHODS = {  # each in notes, in CF's cell_methods, and as the kind of its interval
    "mean": ("means", "mean", "mean"),
    "sum": ("sums", "sum", "amount"),
    "direction": ("vector means", "mean", "mean"),
    "min": ("minima", "minimum", "minimum"),
    "max": ("maxima", "maximum", "maximum"),
    "mode": ("commonest labels", "mode", "mean"),
}


@dataclass(frozen=True, kw_only=True)
class Resample(Transform):
    """Combine steps into longer ones, each stamped with its start. Data that already have the step are left.

    Each value goes to the new step that holds its interval. With a `season`, the new steps start with it, and a `step`
    of `year` gives one value a season. With `skip_leap_day`, a step that lacks 29 February is still full.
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
        if fine.has_step(frequency) and all(_fills_its_step(each.interval, fine) for each in data.variables):
            return data
        series = self._series(data)
        bins = self._full_bins(fine, list(dict.fromkeys(series.values())), frequency, progress)
        axis = SelectedTimes(bins.starts, fine.calendar, frequency, np.arange(len(bins.starts)), bins.seconds)
        return data.map(lambda variable: self._resampled(variable, series[variable.name], bins, axis), axis=axis)

    def _check_step(self, fine: SelectedTimes, new: Frequency) -> None:
        if not fine.step or new.seconds < 0.9 * fine.step or (fine.frequency.months and not new.months):
            found = f"a step of {fine.frequency}" if fine.step else "a single step"
            raise ClimguiError(f"--resample is {self.step}, but the data have {found}. Give a longer step.", "resample")
        if not new.months and not fine.step % MINUTE and is_even(fine):
            steps_in(self.step, fine.step, "resample")

    def _series(self, data: LazyDataset) -> dict[str, _Series]:
        """By variable. Those that cover the same times alike share one."""
        alike: dict[tuple[object, ...], _Series] = {}
        found = {}
        for variable in data.variables:
            stored, interval = variable.field, variable.interval
            if _is_amount_in_all_but_name(variable, data.axis) and self.by in ("auto", "sum"):
                interval = replace(interval, kind="amount")
            has_own_times = bool(variable.stream) and len(stored.steps) < len(stored.times)
            key = (interval, id(stored.bounds), id(stored.steps) if has_own_times else None)
            if key not in alike:
                alike[key] = _Series(self._times_of(variable, data.axis, has_own_times), interval, stored.bounds)
            found[variable.name] = alike[key]
        return found

    def _times_of(self, variable: LazyVariable, fine: SelectedTimes, has_own_times: bool) -> SelectedTimes:
        """The times of the values that cover the selected time."""
        stored, interval = variable.field, variable.interval
        if has_own_times and (held := np.isin(fine.steps, stored.steps, kind="table")).any():
            fine = reported(fine, held)
        if interval.stamp != "end" or fine.has_own_lengths:
            return fine
        first = fine.times[0]
        fine = fine.with_next_steps(stored.times)
        covered = replace(fine, times=places_in_time(fine, interval, stored.bounds))
        wanted = (covered.times >= first) | (fine.steps[0] <= stored.steps[0]) | (covered.times // DAY == first // DAY)
        if self.season:
            wanted &= Season.parse(self.season).locate(covered.times, fine.calendar)[0]
        if self.skip_leap_day:
            wanted &= ~covered.leap_days()
        return fine.take(wanted) if wanted.any() else fine

    def _full_bins(self, fine: SelectedTimes, series: list[_Series], frequency: Frequency, progress: Progress) -> Bins:
        """Bins that no variable covers well enough are left out."""
        bins = self._bins(fine, series, frequency)
        held = np.max([each.shares(bins).coverage() for each in series], axis=0)
        wanted = _USUAL_COVERAGE if self.coverage is None else self.coverage
        # A value at a record's first midnight reaches back into a day that nobody selected.
        is_selected = np.searchsorted(fine.times, bins.ends) > np.searchsorted(fine.times, bins.starts)
        counts = (held > 0) & (is_selected | (held >= _USUAL_COVERAGE / 100) | (bins.starts > fine.times[0]))
        full = counts & (held >= wanted / 100 - 1e-9)
        if not full.any():
            raise ClimguiError(
                f"No step of {frequency} is {wanted:g}% covered by the data from {fine.span()}. "
                "Choose a shorter step, or a lower --resample-coverage.",
                "resample",
                "resample_coverage",
            )
        if (thin := counts & ~full).any():
            progress.note(
                f"Resampling leaves out {counted(int(thin.sum()), 'step')} less than {wanted:g}% covered, "
                f"the first from {calendars.format_time(bins.starts[thin][0], fine.calendar)}."
            )
        return bins.take(full)

    def _bins(self, fine: SelectedTimes, series: list[_Series], frequency: Frequency) -> Bins:
        """Every bin that some value reaches."""
        calendar, season = fine.calendar, Season.parse(self.season) if self.season else None
        first = min(fine.times[0] // DAY * DAY, *(each.first_whole_day() for each in series))
        grain = int(np.gcd(frequency.seconds, DAY))  # no bin starts within one
        times = sorted_distinct(np.concatenate([each.reach(grain) for each in series]))
        if season:
            times = times[season.locate(times, calendar)[0]]
        starts, ends = _edges(times, first, calendar, frequency, season)
        skipped = DAY * _holds_leap_day(starts, ends, calendar) if self.skip_leap_day else 0
        seconds = ends - starts - skipped * (not fine.frequency.months)
        months = month_numbers(ends, calendar) - month_numbers(starts, calendar)
        return Bins(starts, ends, seconds, months).take(seconds > 0)

    def _resampled(self, variable: LazyVariable, series: _Series, bins: Bins, new: SelectedTimes) -> LazyVariable:
        name, method = variable.name, self._method(variable, series.interval)
        attrs, rate_to_amount = _resampled_attrs(variable, series, method, new.frequency)
        is_weighted = method == "direction" and variable.vectors is not None
        source = variable.vectors if variable.vectors and is_weighted else variable
        is_loaded = len(variable.cells.dims) < 2 and source.size_in_bytes(len(series.axis)) < _MOST_SERIES_BYTES

        def compute(axis: SelectedTimes, progress: Progress) -> np.ndarray:
            own = bins if len(axis) == len(new) else bins.take(axis.steps)
            combining = _Combining(series, own, "mean" if rate_to_amount else method, variable.field.dtype)
            values, coverage = (combining.each_series if is_loaded else combining.all_cells)(source, progress)
            if rate_to_amount:
                values = apply_over_steps(rate_to_amount, values, axis)
            words = _METHODS[method][0] + (", weighted by speed," if is_weighted else "")
            progress.note(f"{name}: {words} over steps of {axis.frequency}, stamped at their start.")
            combining.note_assumptions(name, progress)
            self._blank_thin_bins(name, values, coverage, method, not is_loaded, progress)
            return values

        working = variable.working_bytes + 0.5 * variable.size_in_bytes(len(new))
        if method == "mode" or is_loaded:
            working += 3 * source.size_in_bytes(len(series.axis))
        return variable.computed_by(compute, attrs=attrs, working_bytes=working)

    def _method(self, variable: LazyVariable, interval: Interval) -> str:
        if variable.field.quantity in ("direction", "label"):
            return "direction" if variable.field.quantity == "direction" else "mode"
        if self.by != "auto":
            return self.by
        return "sum" if interval.is_amount else "mean"

    def _blank_thin_bins(
        self, name: str, values: np.ndarray, coverage: np.ndarray, method: str, may_be_sparse: bool, progress: Progress
    ) -> None:
        usual = 100.0 if method == "sum" else _USUAL_COVERAGE
        wanted = usual if self.coverage is None else self.coverage
        # A field may be written at one step in three, and missing between. Its coverage is judged against its best.
        best = int(coverage.max())
        attainable = best if may_be_sparse and best <= 50 and method != "sum" else 100
        thin = (coverage < int(wanted * attainable / 100)) & (coverage > 0)
        if count := int(thin.sum()):
            values[thin] = np.nan
            progress.note(f"{name}: {counted(count, 'new value')} set missing, being less than {wanted:g}% covered.")


@dataclass(eq=False)
class _Series:
    """The times of a variable's values, and what each covers."""

    axis: SelectedTimes
    interval: Interval
    stated: Bounds | None
    _last: tuple[Bins, Shares] | None = None

    def shares(self, bins: Bins) -> Shares:
        last = self._last
        if last is None or last[0] is not bins:
            last = self._last = bins, shares_of(self.axis, self.interval, self.stated, bins)
        return last[1]

    def reach(self, grain: int) -> np.ndarray:
        """A time in each span of `grain` seconds to which some value may go."""
        times = places_in_time(self.axis, self.interval, self.stated) // grain
        if self.interval.varying or (self.axis.step > DAY and not self.axis.frequency.months):
            starts, ends = self.interval.bounds(self.axis, self.stated)
            counts = np.maximum((ends - 1) // grain - starts // grain + 1, 0)
            times = np.repeat(starts // grain - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return times[np.diff(times, prepend=times[:1] - 1) != 0] * grain

    def first_whole_day(self) -> int:
        """The midnight from which steps of several days are counted."""
        start = int(self.interval.bounds(self.axis.take(slice(50)), self.stated)[0][0])
        return start if not start % DAY else int(self.axis.times[0] // DAY * DAY)


@dataclass
class _Combining:
    """One variable's values into bins. Its methods give their values and coverage, as (member, bin, row, column)."""

    series: _Series
    bins: Bins
    method: str
    dtype: np.dtype
    used: list[tuple[int, float, float]] = field(default_factory=list)  # the extras, least and most of each `amounts`

    def all_cells(self, variable: LazyVariable, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The values are streamed where they can be."""
        axis, binning = self.series.axis, self._binning(self.series, variable.shape(len(self.bins.starts)))
        steps = binning.shares.steps
        if not len(steps):
            return binning.combine([])
        if variable.stream and self.method != "mode" and (np.diff(steps) > 0).all():
            used = axis if len(steps) == len(axis) else axis.take(steps)
            return binning.combine(variable.stream(used, None, progress))
        # What does not stream, as filled gaps, may depend on the times that fall in no bin.
        return binning.of_loaded(variable.load(axis, progress), progress)

    def each_series(self, variable: LazyVariable, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """A station that reports at times of its own, or only on some rows, is judged by those."""
        axis, count = self.series.axis, len(self.bins.starts)
        loaded = variable.load(axis, progress)
        missing = np.isnan(loaded).sum(axis=1)
        has_own_times = (missing > (0.3 * len(axis) if is_even(axis) else 0)) & (missing < len(axis))
        if has_own_times.all():
            values, coverage = np.empty(variable.shape(count), self.dtype), np.empty(variable.shape(count), np.uint8)
        else:
            values, coverage = self._binning(self.series, variable.shape(count)).of_loaded(loaded, progress)
        for member, row, column in np.argwhere(has_own_times):
            where = np.s_[member : member + 1, :, row : row + 1, column : column + 1]
            held = ~np.isnan(loaded[where].ravel())
            own = _Series(reported(axis, held), self.series.interval, self.series.stated)
            binning = self._binning(own, (1, count, 1, 1))
            values[where], coverage[where] = binning.of_loaded(loaded[where][:, held], progress)
        return values, coverage

    def note_assumptions(self, name: str, progress: Progress) -> None:
        interval = self.series.interval
        if interval.stamp == "end":
            progress.note(f"{name}: each value is for the time up to its stamp, so 00:00 counts for the day before.")
        if extras := sum(each[0] for each in self.used):
            progress.note(
                f"{name}: {counted(extras, 'report')} between the routine ones left out, as they repeat amounts."
            )
        if self.method == "sum" and interval.is_amount and max(each[2] for each in self.used) > 1:
            progress.note(
                f"{name}: the sums are estimates. Each value is the amount of {format_duration(interval.seconds)}, "
                "and is taken to hold for its whole step."
            )
        elif self.method == "sum" and min(each[1] for each in self.used) < 1:
            progress.note(f"{name}: an amount that spans two new steps is shared between them by time.")

    def _binning(self, series: _Series, shape: tuple[int, ...]) -> Binning:
        shares, interval = series.shares(self.bins), series.interval
        self.used.append((shares.extras, shares.amounts.min(initial=1), shares.amounts.max(initial=1)))
        if self.method in ("min", "max") or (self.method == "sum" and not interval.is_amount):
            factors = np.ones(len(shares.steps))
        elif self.method == "sum":
            factors = shares.amounts
        elif interval.is_amount and not series.axis.frequency.months:  # as the amount of a usual interval
            lengths = interval.lengths(series.axis, series.stated)[shares.steps]
            factors = shares.weights * _usual_length(self.series) / lengths
        else:
            factors = shares.weights
        return Binning(self.method, shares, factors, shape, self.dtype)


def _fills_its_step(interval: Interval, axis: SelectedTimes) -> bool:
    is_other_length = interval.is_amount and interval.seconds not in (0, axis.step) and not axis.frequency.months
    return not (interval.stamp == "end" or is_other_length or (interval.varying and not axis.frequency.months))


def _is_amount_in_all_but_name(variable: LazyVariable, axis: SelectedTimes) -> bool:
    """As daily mm/d and hourly mm/h of precipitation are."""
    rate = units.conversion(variable.attrs["units"], "mm") if variable.field.quantity == "precipitation" else None
    if rate is None or rate.step_power != 1 or variable.interval.kind in ("minimum", "maximum"):
        return False
    return bool(np.isclose(rate.scale * routine_step(axis), 1)) and variable.interval.seconds in (0, axis.step)


def _usual_length(series: _Series) -> int:
    """The seconds that most values are for."""
    months = series.axis.frequency.months
    usual = round(months * units.MEAN_MONTH) if months else routine_step(series.axis)
    return series.interval.per or series.interval.seconds or usual


def _resampled_attrs(
    variable: LazyVariable, series: _Series, method: str, frequency: Frequency
) -> tuple[dict[str, Any], units.Conversion | None]:
    """The new attributes and, where a rate of water is summed, the conversion of its mean to an amount."""
    attrs = {key: value for key, value in variable.attrs.items() if key != "GRIB_stepType"}
    attrs = with_time_method(attrs, _METHODS[method][1], ("mean",) if method == "sum" else ())
    old, interval = variable.interval, Interval(_METHODS[method][2], per=variable.interval.per)
    rate_to_amount = None
    if method != "sum":
        interval = replace(interval, per=_usual_length(series)) if old.is_amount else interval
    elif quantity_of(attrs, variable.name).is_water:
        to_amount = units.conversion(attrs["units"], "mm")
        if to_amount is None or (to_amount.month_power and old.is_amount):
            attrs = in_units(attrs, units.amount_units(attrs["units"]))
        elif to_amount.step_power == 1:
            attrs, rate_to_amount = in_units(attrs, "mm"), to_amount
    elif is_rate(attrs, variable.name, series.axis.frequency):  # a sum of hourly MW is in MWh
        interval = replace(interval, per=_usual_length(series))
    if method != "sum" and old.is_amount and _is_labelled_with_span(attrs["units"]):
        interval = replace(interval, per=0)
    return attrs | interval_attrs(interval, frequency), rate_to_amount


def _is_labelled_with_span(own: str) -> bool:
    """As mm/month is, which says by itself what a mean of it is for."""
    change = units.conversion(own, "mm")
    return bool(change and change.month_power)


def _edges(
    times: np.ndarray, first: int, calendar: str, frequency: Frequency, season: Season | None
) -> tuple[np.ndarray, np.ndarray]:
    """The start and the end of each bin that holds a time. Bins of a fixed length are counted from `first`."""
    if season and frequency.period == "year":
        return season.bounds(np.unique(season.locate(times, calendar)[1]), calendar)
    if length := frequency.months:
        months = np.unique(month_numbers(times, calendar) // length) * length + 1
        return calendars.to_time(0, months, 1, 0, calendar), calendars.to_time(0, months + length, 1, 0, calendar)
    anchor = season.bounds(season.locate(times, calendar)[1], calendar)[0] if season else first
    starts = sorted_distinct(anchor + (times - anchor) // frequency.seconds * frequency.seconds)
    return starts, starts + frequency.seconds


def _holds_leap_day(starts: np.ndarray, ends: np.ndarray, calendar: str) -> np.ndarray:
    year = calendars.to_dates(ends - 1, calendar).year
    day = calendars.to_time(year, 2, 29, 0, calendar)
    return (calendars.days_in_month(year, 2, calendar) == 29) & (starts <= day) & (day < ends)
