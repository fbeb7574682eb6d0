"""The weather window whose share and waiting time are validated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.validation.samples import WeatherSample
from climgui.analyses.window_limits import default_limits, limit_formula, limits_in_words, variables_in, workable
from climgui.cf.quantities import first_variable
from climgui.cf.units import conversion, convert, same_units
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.formulas import Formula, as_written, parse_formula
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.stats.runs import follows_among
from climgui.stats.windows import steps_left, waiting_steps, window_starts

_TIE = 1e-6  # relative; a value that lay exactly at a limit lies this near it after a change of units


@dataclass(frozen=True)
class WeatherWindow:
    """A stretch of `steps` in which every limit is kept. With several sites, the limits are those of the first."""

    limits: tuple[Formula, ...]
    steps: int
    record: GeneratorRecord
    position: dict[str, float]  # `lat` and `lon` where they are known, for limits such as daylight

    @classmethod
    def of(cls, record: GeneratorRecord, data: xr.Dataset, params: GenerateParams, progress: Progress) -> WeatherWindow:
        first = data.isel(site=0, missing_dims="ignore")
        limits = [limit_formula(text, first) for text in params.window_limit]
        if not limits:
            limits = (
                default_limits(first, progress) if first_variable(first, "wave_height") else [_low_state_limit(record)]
            )
        workable(limits, first, progress)  # what it refuses is refused before generating
        steps = max(math.ceil(parse_duration(params.window_length) / record.step), 1)
        return cls(
            tuple(limits), steps, record, {name: float(first[name]) for name in ("lat", "lon") if name in first.coords}
        )

    def openings(self, sample: WeatherSample, columns: Sequence[RecordColumn]) -> tuple[np.ndarray, ...]:
        """Each (step,): whether a window starts there, whether that can be told, the steps to wait for one, and the
        longest wait that could be seen from there.
        """
        first = {each.variable: row for row, each in reversed(list(enumerate(columns))) if each.variable}
        names = variables_in(self.limits, {name: columns[row].attrs for name, row in first.items()})
        members = np.count_nonzero(np.diff(sample.time) <= 0) + 1
        times = (sample.time[: len(sample.time) // members, None] + np.arange(0, DAY, self.record.step)).ravel()
        data = xr.Dataset(
            coords={
                "member": np.arange(members).astype(str),
                "time": ("time", times, time_attrs(self.record.calendar)),
                **self.position,
            }
        )
        for name in names or [self.record.driver.variable]:
            values = np.where(sample.known, sample.values[first[name]], np.nan).reshape(members, -1)
            data[name] = ("member", "time"), values, columns[first[name]].attrs
        kept = workable(self.limits, data, Progress(workers=1)).set_dims({"member": members, "time": len(times)})
        holds, follows = kept.to_numpy().ravel(), sample.follows.ravel()
        known = ~np.isnan(holds) & sample.known.ravel()
        starts, judged = window_starts(holds > 0, known, follows, self.steps)
        return (
            starts,
            judged,
            waiting_steps(starts, known, follows),
            steps_left(follows_among(follows, known)) - self.steps,
        )

    def __str__(self) -> str:
        return f"{limits_in_words(self.limits)} for {format_duration(self.steps * self.record.step)}"


def _low_state_limit(record: GeneratorRecord) -> Formula:
    """The driver is dry, or at most its median. That is rounded to three figures in the quantity's usual units."""
    position, driver, low = int(record.drivers[0]), record.driver, record.state_threshold[0]
    if record.dry_threshold is None:
        median, usual = np.median(record.values[record.usable, position]), driver.quantity.units
        change = None if driver.quantity.is_difference or not usual else conversion(driver.units, usual)
        if change is None or change.step_power or same_units(driver.units, usual):
            low = float(f"{median:.3g}")
        else:
            low = convert(float(f"{change.apply(median):.3g}"), usual, driver.units, driver.variable)
            low += _TIE * abs(low)
    return parse_formula(f"{as_written(driver.variable)} <= {low:.8g}", "window_limit")
