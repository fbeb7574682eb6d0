"""The data as series at points, on the target's own time step."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes import roles
from climgui.cf.time_axis import Frequency, TimeAxis, align
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.tracks import Tracks

_LARGEST_SECTOR_CODE = 16
_ICE_COVER = 0.3  # wave models commonly write no value beyond this concentration


@dataclass(frozen=True, eq=False)
class RegimeRecord:
    target: str
    values: dict[str, np.ndarray]  # (track, time); a track is one point in one member
    attrs: dict[str, dict[str, Any]]
    times: np.ndarray
    position: np.ndarray  # of each time, in steps from the first
    step: int
    calendar: str
    tracks: np.ndarray  # their names; one empty name for a single series
    member: np.ndarray  # of each track, as a position
    lat: np.ndarray  # of each track, or NaN
    lon: np.ndarray

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.values if name != self.target]

    def units(self, name: str) -> str:
        return str(self.attrs[name].get("units", ""))

    def role(self, name: str) -> str | None:
        return roles.role_of(name, self.attrs[name])

    def is_direction(self, name: str) -> bool:
        return self.attrs[name].get("quantity") == "direction"

    def with_predictors(self, names: list[str]) -> "RegimeRecord":
        kept = [self.target, *names]
        return replace(self, values={n: self.values[n] for n in kept}, attrs={n: self.attrs[n] for n in kept})

    def steps_in(self, seconds: int, subject: str) -> int:
        steps = round(seconds / self.step)
        if seconds % self.step and not Frequency.of_step(self.step).months:  # months differ in length
            raise ClimguiError(
                f"{subject} is {format_duration(seconds)}, but {self.target} has a value every "
                f"{format_duration(self.step)}. Give a multiple, such as {format_duration(max(steps, 1) * self.step)}."
            )
        return steps


def make_record(data: xr.Dataset, target: str, progress: Progress) -> RegimeRecord:
    layout = data[target]
    if "time" not in layout.dims:
        raise ClimguiError(f"{target} does not vary in time. Choose another target.")
    tracks = Tracks(layout)

    def by_track(variable: xr.DataArray) -> np.ndarray:
        values = tracks.values(variable)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    values = {str(name): by_track(v) for name, v in data.items() if set(v.dims) <= set(layout.dims)}
    attrs = {name: dict(data[name].attrs) for name in values}
    for name, described in attrs.items():
        unitless_direction = described.get("quantity") == "direction" and not described.get("units")
        if unitless_direction and 0 < np.nanmax(values[name], initial=0) <= _LARGEST_SECTOR_CODE:
            del described["quantity"]
            progress.note(f"{name} has no units and is too small for degrees, so it was taken as a plain number.")
    _still_the_sea_under_ice(values, attrs, target, progress)
    present = np.isfinite(values[target])
    used, rows = present.any(axis=1), np.flatnonzero(present.any(axis=0))
    if len(rows) < 2:
        raise ClimguiError(f"{target} has {len(rows)} values in the selection. Choose another target, place or period.")
    if not used.all():
        progress.note(f"{(~used).sum():,} of {len(used):,} points have no {target}, and were left out.")
        values = {name: series[used] for name, series in values.items()}

    whole = TimeAxis.of(data)
    own = TimeAxis.from_times(whole.times[rows], whole.calendar)
    position, first = np.unique(own.positions, return_index=True)
    own, rows = own.take(first), rows[first]
    if own.step > whole.step:
        progress.note(
            f"{target} has a value every {format_duration(own.step)}, so all variables were taken at its times."
        )
        values = {name: v[:, rows] if name == target else _nearest_known(v, whole, own) for name, v in values.items()}
    elif len(own) < len(whole):
        values = {name: series[:, rows] for name, series in values.items()}
    places = (part[used] for part in (tracks.names, tracks.member, tracks.lat, tracks.lon))
    return RegimeRecord(target, values, attrs, own.times, position, own.step, own.calendar, *places)


def _nearest_known(values: np.ndarray, axis: TimeAxis, wanted: TimeAxis) -> np.ndarray:
    """(track, time) values at the `wanted` times. Instruments report at different minutes, so `align` finds each."""
    taken = np.empty((len(values), len(wanted)), values.dtype)
    for track, series in enumerate(values):
        known = np.isfinite(series)
        taken[track] = np.append(series[known], np.nan)[align(wanted, axis.take(known))]
    return taken


def ice_fraction(values: np.ndarray, highest: float) -> np.ndarray:
    """Concentration comes as a fraction, in tenths or in percent."""
    return values / (1 if highest <= 1.5 else 10 if highest <= 10 else 100)


def _still_the_sea_under_ice(
    values: dict[str, np.ndarray], attrs: dict[str, Any], target: str, progress: Progress
) -> None:
    """Waves that are masked wherever the file itself reports ice are ice, not missing data."""
    ice = roles.first_with_role(roles.ICE, attrs)
    if ice is None or roles.role_of(target, attrs[target]) != roles.WAVE_HEIGHT:
        return
    missing = np.isnan(values[target])
    cover = ice_fraction(values[ice], np.nanmax(values[ice], initial=0))
    packed = cover > np.clip(0.85 * np.nanmax(cover, initial=0), _ICE_COVER, 0.8)  # some seas never freeze over
    free = cover < _ICE_COVER / 2
    if packed.any() and free.any() and missing[packed].mean() > 0.95 and missing[free].mean() < 0.5:
        masked = missing & (cover >= _ICE_COVER)
        values[target] = np.where(masked, 0, values[target])
        progress.note(
            f"{target} is masked under ice, so its {masked.sum():,} missing values where {ice} is at least "
            f"{_ICE_COVER:.0%} count as 0."
        )
