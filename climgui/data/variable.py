"""One variable of a plan, read and taken through each step of preparation in turn."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf import units
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data import accumulation, series
from climgui.data.conversion import converted, doubt_about
from climgui.data.gathering import Binning, Gathering
from climgui.data.plan import Choice, Plan
from climgui.data.resampling import USUAL_COVERAGE, Bins, step_weights
from climgui.data.series_cache import from_cache
from climgui.data.timeline import ABSENT, Timeline, format_step
from climgui.io.layout.fields import Field

_METHODS = {
    "mean": "means",
    "sum": "sums",
    "direction": "vector means",
    "min": "minima",
    "max": "maxima",
    "mode": "commonest labels",
}


class Prepared:
    """`values` are members by times by rows by columns."""

    values: np.ndarray
    attrs: dict[str, Any]

    def __init__(
        self,
        plan: Plan,
        choice: Choice,
        restarts: accumulation.Restarts | None,
        new_units: str | None,
        progress: Progress,
        note: Callable[[str], None],
    ) -> None:
        self._plan, self._selection, self._progress, self._note = plan, plan.selection, progress, note
        if choice.field.quantity == "label" and (choice.place.mean or choice.place.group != (1, 1)):
            raise ClimguiError(
                f"{choice.field.name} holds labels, which have no mean. Choose a point, or other variables."
            )
        field = from_cache(choice.field, choice.block(choice.field.steps))
        if restarts is not None:
            field = accumulation.deaccumulated(field, restarts)
        self.name, self.attrs, self._choice = field.name, dict(field.attrs), replace(choice, field=field)
        if len(field.levels) > 1:
            self.attrs["level"] = f"{field.levels[choice.level]:g} {field.level_units}".strip()
        if plan.bins:
            self._resample(field, plan.bins)
        else:
            self.values = self._filled(plan.line)
        if new_units:
            self.values = converted(self.name, self.values, self.attrs, new_units, self._step_seconds())
            self.attrs["units"] = new_units
            self.attrs.pop("GRIB_units", None)
        elif doubt := doubt_about(self.name, self.attrs, self.values):
            note(doubt)

    def _gather(self, steps: np.ndarray, binning: Binning | None = None) -> Any:
        gathering = Gathering(self._choice.field, self._choice.block(steps), self._choice.place, self._progress)
        outcome = gathering.resampled(binning) if binning else gathering.values()
        if text := gathering.about_missing():
            self._note(text)
        return outcome

    def _filled(self, line: Timeline) -> np.ndarray:
        if not self._selection.fill_gaps:
            return self._gather(line.steps)
        held = line.steps != ABSENT
        values = self._gather(line.steps[held])
        if not held.all():
            stored, values = values, np.full((len(values), len(held), *values.shape[2:]), np.nan, values.dtype)
            values[:, held] = stored
        quantity, longest = self.attrs.get("quantity"), parse_duration(self._selection.fill_gaps)
        if quantity == "label":
            return values
        if count := series.fill_gaps(
            _by_cell(values), line.times, line.step, longest, quantity == "direction", self._progress
        ):
            gaps = f"gaps of up to {self._selection.fill_gaps}"
            self._note(f"{self.name}: {counted(count, 'value')} interpolated linearly, in {gaps}.")
        return values

    def _resample(self, field: Field, bins: Bins) -> None:
        line, method = self._plan.line, self._method(field)
        if late := accumulation.ends_at_stamp(field) and line.step < DAY:
            line = _with_next_steps(line, field.times)
            self._note(f"{self.name} is the amount up to each time, so the value at 00:00 counts for the day before.")
        index = bins.locate(line.times - late)
        used = index >= 0
        to_amount = (
            units.conversion(field.units, "mm") if method == "sum" and field.quantity == "precipitation" else None
        )
        is_rate = to_amount is not None and to_amount.step_power == 1
        binning = Binning("mean" if is_rate else method, bins.sizes, index[used], step_weights(line.times, line)[used])
        if not used.any():
            shape = self._choice.block(line.steps).shape[:2] + self._choice.place.shape
            self.values, coverage = binning.empty(shape, field.dtype)
        elif self._selection.fill_gaps or method == "mode":
            self.values, coverage = binning.apply(self._filled(line)[:, used], self._progress)
        else:
            self.values, coverage = self._gather(line.steps[used], binning)
        if to_amount and is_rate:
            self.values, self.attrs["units"] = to_amount.apply(self.values, self._step_seconds()), "mm"
            self.attrs.pop("standard_name", None)
        elif method == "sum" and field.quantity == "precipitation" and not to_amount:
            self.attrs["units"] = re.split(r"/| per | mon", field.units)[0]  # such as mm/month
        for stale in ("GRIB_stepType", "accumulation"):
            self.attrs.pop(stale, None)
        stated = {"direction": "mean", "min": "minimum", "max": "maximum"}.get(method, method)
        self.attrs["cell_methods"] = f"{self.attrs.get('cell_methods', '')} time: {stated}".strip()
        self._note(f"{self.name}: {_METHODS[method]} over steps of {format_step(bins.step)}, stamped at their start.")
        self._blank_thin_bins(coverage, method)

    def _method(self, field: Field) -> str:
        chosen = self._selection.resample_by
        if field.quantity in ("direction", "label"):
            return "direction" if field.quantity == "direction" else "mode"
        if chosen != "auto":
            return chosen
        if accumulation.is_thinned(field, self._plan.line.step):
            self._note(f"{self.name} is averaged and not summed, as the file holds only some of ERA5's hourly amounts.")
            return "mean"
        # Daily mm/d and hourly mm/h are amounts in all but name.
        rate = units.conversion(field.units, "mm")
        per_step = field.quantity == "precipitation" and rate and np.isclose(rate.scale * self._plan.line.step, 1)
        return "sum" if accumulation.is_amount(field) or per_step else "mean"

    def _blank_thin_bins(self, coverage: np.ndarray, method: str) -> None:
        wanted = self._selection.resample_coverage
        wanted = (100.0 if method == "sum" else USUAL_COVERAGE) if wanted is None else wanted
        # A buoy may report waves on one row in six. Such a variable is held to its own pace.
        best = int(coverage.max())
        pace = best if best <= 50 and (method != "sum" or coverage.shape[1] > 2) else 100
        thin = (coverage < int(wanted * pace / 100)) & (coverage > 0)
        if count := int(thin.sum()):
            self.values[thin] = np.nan
            self._note(f"{self.name}: {counted(count, 'new value')} set missing, being less than {wanted:g}% covered.")

    def _step_seconds(self) -> np.ndarray:
        line, bins = self._plan.line, self._plan.bins
        if bins:
            return (bins.ends - bins.starts if line.months else bins.sizes * line.step)[:, None, None]
        return line.step_seconds()[:, None, None]

    def is_linear(self, step: str) -> bool:
        if (quantity := self.attrs.get("quantity")) in ("direction", "label"):
            self._note(f"{self.name} is a {quantity}, so it is left without {step}.")
        return quantity not in ("direction", "label")

    def subtract_cycle(self, base: "Prepared") -> None:
        plan, calendar = self._plan, self._plan.line.calendar
        cycle = series.Cycle(plan.times, (plan.bins or plan.line).step, calendar)
        smoothing = self._selection.anomaly_smoothing
        before = int(np.isnan(self.values).sum())
        reach = parse_duration(smoothing) if smoothing else 0
        cycle.subtract(
            _by_cell(self.values), plan.times, _by_cell(base.values), base._plan.times, reach, self._progress
        )
        years = counted(round(len(base._plan.times) / len(np.unique(cycle.places(base._plan.times)))), "year")
        each = f" for each {cycle.unit}" if cycle.days > 1 else ""
        smoothed = f"smoothed over {smoothing}" if smoothing else "unsmoothed"
        self._note(f"Anomalies are from the mean{each} over {base._plan.line.span()} ({years}), {smoothed}.")
        if lost := int(np.isnan(self.values).sum()) - before:
            self._note(f"{self.name}: {counted(lost, 'value')} set missing, as the base period has no mean for them.")
        self.attrs["long_name"] = f"{self.attrs.get('long_name') or self.name}, anomaly"
        for stale in ("standard_name", "quantity"):
            self.attrs.pop(stale, None)

    def detrend(self) -> None:
        series.detrend(_by_cell(self.values), self._plan.times, self._progress)
        self.attrs["long_name"] = f"{self.attrs.get('long_name') or self.name}, detrended"


def _by_cell(values: np.ndarray) -> np.ndarray:
    """A view, since `values` is contiguous, so changes reach it."""
    return values.reshape(*values.shape[:2], -1)


def _with_next_steps(line: Timeline, times: np.ndarray) -> Timeline:
    """The last amount of a period or a season is stamped just after its end."""
    ends = np.flatnonzero(np.append(np.diff(line.times) > line.step, True) & (line.steps != ABSENT))
    following = np.minimum(np.searchsorted(times, line.times[ends] + line.step), len(times) - 1)
    held = times[following] == line.times[ends] + line.step
    at, steps = ends[held] + 1, following[held]
    return replace(line, times=np.insert(line.times, at, times[steps]), steps=np.insert(line.steps, at, steps))
