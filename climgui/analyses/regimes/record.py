"""The record: each variable's series on the target's time step, with what is undefined under ice filled in."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.quantities import ICE_EDGE, Quantity, as_fraction, first_variable, quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis, align
from climgui.cf.units import convert, measures
from climgui.core.durations import HOUR, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.tracks import Tracks

_LARGEST_SECTOR_CODE = 16
_LONGEST_HELD = 3 * HOUR  # a predictor that reports this often has a value at all times


@dataclass(frozen=True, eq=False)
class RegimeRecord:
    """The target, then the predictors, in their own units. A track is one point in one member."""

    target: str
    values: dict[str, np.ndarray]  # (track, time)
    attrs: dict[str, dict[str, Any]]
    origins: dict[str, float]  # 0 °C in the units of each temperature whose own zero lies elsewhere
    axis: TimeAxis
    position: np.ndarray  # (time,) in steps from the first
    tracks: np.ndarray  # (track,) names; one empty name for a single series
    member: np.ndarray  # (track,) as a position
    lat: np.ndarray  # (track,) or NaN
    lon: np.ndarray

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.values if name != self.target]

    @property
    def step(self) -> int:
        return self.axis.step

    @property
    def is_of_waves(self) -> bool:
        return self.quantity(self.target).family == "wave_height"

    def units(self, name: str) -> str:
        return str(self.attrs[name].get("units", ""))

    def quantity(self, name: str) -> Quantity:
        return quantity_of(self.attrs[name], name)

    def is_direction(self, name: str) -> bool:
        return self.quantity(name).is_direction

    def with_predictors(self, names: list[str]) -> "RegimeRecord":
        kept = [self.target, *names]
        return replace(self, values={n: self.values[n] for n in kept}, attrs={n: self.attrs[n] for n in kept})

    def step_ends(self) -> np.ndarray:
        """(time,) the first second after each step."""
        follows = np.append(np.diff(self.position) == 1, False)
        return np.where(follows, np.roll(self.axis.times, -1), self.axis.times + self.step)

    def steps_in(self, seconds: int, option: str) -> int:
        """The duration that `option` gives, in whole steps."""
        steps = round(seconds / self.step)
        if seconds % self.step and not self.axis.frequency.months:  # months differ in length
            raise ClimguiError(
                f"{option} is {format_duration(seconds)}, but {self.target} has a value every "
                f"{format_duration(self.step)}. Give a multiple, such as {format_duration(max(steps, 1) * self.step)}.",
                option,
            )
        return steps


def make_record(data: xr.Dataset, target: str, progress: Progress) -> RegimeRecord:
    """The variables of what `Source.read` gives, at the times and places at which the target has values."""
    layout = data[target]
    if "time" not in layout.dims:
        raise ClimguiError(f"{target} does not vary in time. Choose another target.", "target")
    tracks = Tracks(layout)

    def by_track(variable: xr.DataArray) -> np.ndarray:
        values = tracks.values(variable)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    values = {str(name): by_track(v) for name, v in data.items() if set(v.dims) <= set(layout.dims)}
    attrs = {name: dict(data[name].attrs) for name in values}
    for name, described in attrs.items():
        unitless_direction = quantity_of(described, name).is_direction and not described.get("units")
        if unitless_direction and 0 < np.nanmax(values[name], initial=0) <= _LARGEST_SECTOR_CODE:
            described["quantity"] = "other"
            progress.note(f"{name} has no units and is too small for degrees, so it was taken as a plain number.")
    _unmask_waves_under_ice(values, attrs, target, progress)
    present = np.isfinite(values[target])
    used, rows = present.any(axis=1), np.flatnonzero(present.any(axis=0))
    if len(rows) < 2:
        raise ClimguiError(
            f"{target} has {len(rows)} values in the selection. Choose another target, place or period.", "target"
        )
    if not used.all():
        progress.note(f"{(~used).sum():,} of {len(used):,} points have no {target}, and were left out.")
        values = {name: series[used] for name, series in values.items()}

    whole = TimeAxis.of(data)
    own = TimeAxis.from_times(whole.times[rows], whole.calendar)
    if (period := _reporting_period(own)) > own.step:  # as at 10 and 20 minutes past each hour
        rows = rows[np.unique(own.times // period, return_index=True)[1]]
        own = TimeAxis.from_times(whole.times[rows], whole.calendar)
    position, first = np.unique(own.positions, return_index=True)
    own, rows = own.take(first), rows[first]
    if own.step > whole.step:
        progress.note(
            f"{target} has a value every {format_duration(own.step)}, so all variables were taken at its times."
        )
    values = {name: v[:, rows] if name == target else _at_times(v, whole, own, rows) for name, v in values.items()}
    places = (part[used] for part in (tracks.names, tracks.member, tracks.lat, tracks.lon))
    return RegimeRecord(target, values, attrs, _origins(attrs), own, position, *places)


def _origins(attrs: dict[str, dict[str, Any]]) -> dict[str, float]:
    origins = {
        name: round(convert(0, "°C", own["units"], name), 9)
        for name, own in attrs.items()
        if quantity_of(own, name).family == "temperature" and measures(own.get("units", ""), "K")
    }
    return {name: origin for name, origin in origins.items() if origin}


def _reporting_period(axis: TimeAxis) -> int:
    """The seconds after which the times repeat: the axis's step, unless they come in a pattern."""
    if axis.step >= _LONGEST_HELD or axis.follows.mean() > 0.6:
        return axis.step
    periods = (minutes * 60 for minutes in (10, 15, 20, 30, 60, 120, 180) if minutes * 60 > axis.step)
    return next((period for period in periods if np.isin(axis.times + period, axis.times).mean() > 0.8), axis.step)


def _at_times(values: np.ndarray, axis: TimeAxis, wanted: TimeAxis, rows: np.ndarray) -> np.ndarray:
    """(track, time) values at the `wanted` times, which are the `rows` of their axis.

    Instruments report at different minutes and rates, so the nearest report is taken, within half its own step.
    """
    reported = np.isfinite(values).any(axis=0)
    if (reported[rows].all() and wanted.step == axis.step) or reported.sum() < 2:
        return values if len(rows) == len(axis) else values[:, rows]
    period = _reporting_period(TimeAxis.from_times(axis.times[reported], axis.calendar))
    if axis.step < period <= _LONGEST_HELD:
        axis = replace(axis, frequency=Frequency.of_step(period))
    elif wanted.step == axis.step:
        return values[:, rows]
    taken = np.empty((len(values), len(wanted)), values.dtype)
    for track, series in enumerate(values):
        known = np.isfinite(series)
        taken[track] = np.append(series[known], np.nan)[align(wanted, axis.take(known))]
    return taken


def _unmask_waves_under_ice(
    values: dict[str, np.ndarray], attrs: dict[str, Any], target: str, progress: Progress
) -> None:
    """Waves that are masked wherever the file itself reports ice are ice, not missing data."""
    ice = first_variable(attrs, "ice_cover")
    if ice is None or quantity_of(attrs[target], target).family != "wave_height":
        return
    missing = np.isnan(values[target])
    cover = as_fraction(values[ice], attrs[ice].get("units", ""))
    packed = cover > np.clip(0.85 * np.nanmax(cover, initial=0), 2 * ICE_EDGE, 0.8)  # some seas never freeze over
    free = cover < ICE_EDGE
    if packed.any() and free.any() and missing[packed].mean() > 0.95 and missing[free].mean() < 0.5:
        masked = missing & (cover >= ICE_EDGE)
        values[target] = np.where(masked, 0, values[target])
        progress.note(
            f"{target} is masked under ice, so its {masked.sum():,} missing values where {ice} is at least "
            f"{ICE_EDGE:.0%} count as 0."
        )


def fill_under_ice(record: RegimeRecord, progress: Progress) -> RegimeRecord:
    """No waves have no period or direction. Those times are ice, and must not be lost as missing data."""
    zero = record.origins.get(record.target, 0)
    still, values = record.values[record.target] == zero, dict(record.values)
    for name in record.predictors if still.any() else ():
        missing = np.isnan(values[name])
        if missing[still].mean() > 0.5 and not still.all() and missing[~still].mean() < 0.5:
            count, origin = np.count_nonzero(missing & still), record.origins.get(name, 0)
            values[name] = np.where(missing & still, origin, values[name])
            progress.note(
                f"{name} is undefined where {record.target} is {zero:g}, so {count:,} values count as {origin:g}."
            )
    return replace(record, values=values)
