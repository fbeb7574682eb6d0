"""What each value of a variable covers in time: an instant, or the mean or the amount over an interval.

It is decided once on opening (`io.layout.intervals`) and kept as text in the attribute `interval`. Every transform
that changes it writes it anew. Everything else asks `interval_of`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from climgui.cf import units
from climgui.cf.name_hints import is_called_hourly_total, is_called_stock
from climgui.cf.quantities import quantity_of
from climgui.cf.reports import local_steps
from climgui.cf.standard_names import time_methods
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY, HOUR, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import holds_times

if TYPE_CHECKING:
    import xarray as xr

KINDS = ("instant", "mean", "amount", "minimum", "maximum")
TIME_BOUNDS = "time_bnds"
STAMPS = ("start", "middle", "end")
_CF_KINDS = {"point": "instant", "sum": "amount", "minimum": "minimum", "maximum": "maximum"}  # others are means
_ENERGIES = ("J", "J m-2")


class Bounds(NamedTuple):
    """The intervals that a file states one by one, each as (time,) in seconds."""

    times: np.ndarray  # ascending
    starts: np.ndarray
    ends: np.ndarray

    def overlap(self) -> bool:
        """Whether an interval starts where the one before does, as those of a running total do."""
        return bool((self.starts[1:] == self.starts[:-1]).any())

    def increments(self) -> Bounds:
        """Each interval less the one before, where both start alike."""
        continues = np.append(False, self.starts[1:] == self.starts[:-1])
        return self._replace(starts=np.where(continues, np.roll(self.ends, 1), self.starts))


@dataclass(frozen=True)
class Interval:
    """As text it is its words in any order, such as `amount 1h end`."""

    kind: str = "instant"  # one of KINDS
    seconds: int = 0  # its length; 0 for the record's own step, or the calendar day, month or year
    stamp: str = "start"  # where in it the time lies. An instant stands for the step on that side
    running: bool = False  # each value counts from a restart, as rain since 00 UTC does
    varying: bool = False  # the file gives each value its own, which `Field.bounds` holds
    per: int = 0  # for a mean or extreme of amounts, or a sum of rates: the seconds that each of them was for
    assumed: bool = False  # nobody states it, so the values may yet show a running total

    @property
    def is_amount(self) -> bool:
        """Whether values add up over time, as millimetres of rain do and a rate does not."""
        return self.kind == "amount"

    def with_words(self, text: str) -> Interval:
        """This interval, changed in whatever `text` names."""
        changes: dict[str, Any] = {}
        for word in re.findall(r"per \S+|[\d.]+ ?[a-z]+|[^\s,]+", text.lower()):
            if word in KINDS or word in STAMPS:
                changes["kind" if word in KINDS else "stamp"] = word
            elif word in ("running", "varying", "assumed"):
                changes[word] = True
            elif word == "step":
                changes["seconds"] = 0
            else:
                changes["per" if word.startswith("per ") else "seconds"] = _seconds(word.removeprefix("per "), text)
        return replace(self, **changes)

    def __str__(self) -> str:
        words = [self.kind, format_duration(self.seconds) if self.seconds else "", self.stamp]
        words += [flag for flag in ("running", "varying", "assumed") if getattr(self, flag)]
        return " ".join(filter(None, [*words, f"per {format_duration(self.per)}" if self.per else ""]))

    def in_words(self) -> str:
        if self.running:
            text = f"running {'total' if self.is_amount else self.kind} up to each time"
        elif self.kind == "instant":
            text = "value at each time" + (", counted for the step before" if self.stamp == "end" else "")
        else:
            length = format_duration(self.seconds) if self.seconds else "stated interval" if self.varying else "step"
            side = {"start": "from", "middle": "around", "end": "up to"}[self.stamp]
            text = f"{self.kind} over the {length} {side} each time"
        if self.per:
            text += f", of values for {format_duration(self.per)} each"
        return f"{text} (assumed)" if self.assumed else text

    def bounds(self, axis: TimeAxis, stated: Bounds | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The first second that each value covers, and the first after it, each as (time,).

        An instant covers the step that it stands for, and a running total the time since the value before.
        `stated` is the field's `bounds`, which count where the interval is `varying`.
        """
        starts, ends = self._regular_bounds(axis)
        if stated is None or not self.varying:
            return starts, ends
        stated = stated.increments()
        at = np.minimum(np.searchsorted(stated.times, axis.times), len(stated.times) - 1)
        known = stated.times[at] == axis.times
        return np.where(known, stated.starts[at], starts), np.where(known, stated.ends[at], ends)

    def lengths(self, axis: TimeAxis, stated: Bounds | None = None) -> np.ndarray:
        """(time,) the seconds by which a rate becomes an amount, and an amount a rate."""
        if self.per:
            return np.full(len(axis), self.per)
        starts, ends = self.bounds(axis, stated)
        return ends - starts

    def _regular_bounds(self, axis: TimeAxis) -> tuple[np.ndarray, np.ndarray]:
        at_end = self.stamp == "end"
        if self.seconds:
            lengths = np.full(len(axis), self.seconds)
        elif axis.frequency.months or axis.step >= DAY or axis.has_own_lengths:
            return axis.intervals(at_end)
        else:
            lengths = local_steps(axis, before=at_end)
        starts = axis.times - lengths * STAMPS.index(self.stamp) // 2
        return starts, starts + lengths


def interval_of(variable: xr.DataArray | xr.Variable | Mapping[Any, Any], name: str = "") -> Interval:
    """What was decided on opening or by the last transform, from a variable or its attributes.

    Where that is lacking, as in older results and new variables, it is `implied_interval`.
    """
    attrs = variable if isinstance(variable, Mapping) else variable.attrs
    return noted_interval(attrs) or implied_interval(attrs, name or str(getattr(variable, "name", None) or ""))


def noted_interval(attrs: Mapping[Any, Any]) -> Interval | None:
    """`None` unless the attribute `interval` is one of ours."""
    try:
        return Interval().with_words(str(attrs["interval"])) if str(attrs.get("interval")).startswith(KINDS) else None
    except ClimguiError:
        return None


def interval_attrs(interval: Interval, frequency: Frequency) -> dict[str, str]:
    """The attributes that keep it. The step shows on opening whether another program has resampled the data since."""
    return {"interval": str(interval), "interval_step": str(frequency)}


def implied_interval(attrs: Mapping[Any, Any], name: str = "", frequency: Frequency | None = None) -> Interval:
    """From `cell_methods`, and else from the quantity and its units. Daily and longer steps are taken for means."""
    methods = time_methods(attrs)
    stated = _CF_KINDS.get(methods[-1].split()[0], "mean") if methods else ""
    own = str(attrs.get("units", ""))
    if stated != "amount" and "sum within days" in methods[:-1]:
        return Interval(stated, per=DAY)
    # E-OBS calls its daily millimetres a mean, and models call their running totals points.
    by_units = stated in ("", "instant", "mean") and _adds_up(attrs, name, bool(stated), frequency)
    if by_units and is_called_hourly_total(name) and frequency and frequency.seconds <= 3 * HOUR:
        return Interval("amount", HOUR, "end")
    if by_units or (stated == "amount" and not is_rate(attrs, name, frequency)):
        return Interval("amount", units.amount_span(own) or 0, assumed=True)
    if stated:
        return Interval("mean" if stated == "amount" else stated)
    return Interval("mean" if frequency and frequency.seconds >= DAY else "instant", assumed=True)


def is_rate(attrs: Mapping[Any, Any], name: str, frequency: Frequency | None) -> bool:
    """Whether the units are those of a power, or of water in a given time. A month's mm/month are an amount."""
    own = str(attrs.get("units", ""))
    if not quantity_of(attrs, name).is_amount:
        return units.measures(own, "W") or units.measures(own, "W m-2")
    change = units.conversion(own, quantity_of(attrs, name).units)
    if change and change.month_power and frequency and frequency.months == 1:
        return False
    return bool(change and change.step_power)


def with_time_bounds(data: xr.Dataset) -> xr.Dataset:
    """Resampled data with CF's `time_bnds`, as (time, 2) in the units of the times. Others come back as they are.

    In memory the bounds are kept in the encoding of `time`, so that every variable has the same dimensions.
    """
    time = data.variables.get("time")
    kept: Bounds | None = None if time is None else time.encoding.get("resampled")
    if time is None or kept is None or time.dims != ("time",) or not holds_times(time) or TIME_BOUNDS in data:
        return data
    at = np.minimum(np.searchsorted(kept.times, time.to_numpy()), len(kept.times) - 1)
    if (kept.times[at] != time.to_numpy()).any():
        return data
    data = data.assign({TIME_BOUNDS: (("time", "bnds"), np.stack([kept.starts[at], kept.ends[at]], axis=1))})
    return data.assign_coords(time=data["time"].assign_attrs(bounds=TIME_BOUNDS))


def without_time_bounds(data: xr.Dataset) -> xr.Dataset:
    """The inverse of `with_time_bounds`."""
    if TIME_BOUNDS not in data.variables:
        return data
    kept = Bounds(data["time"].to_numpy(), *data[TIME_BOUNDS].to_numpy().T)
    attrs = {key: value for key, value in data["time"].attrs.items() if key != "bounds"}
    return data.drop_vars(TIME_BOUNDS).assign_coords(time=("time", kept.times, attrs, {"resampled": kept}))


def _adds_up(attrs: Mapping[Any, Any], name: str, has_method: bool, frequency: Frequency | None) -> bool:
    quantity = quantity_of(attrs, name)
    if quantity.is_amount:
        return not is_rate(attrs, name, frequency)
    unit = units.parse_units(str(attrs.get("units", "")), everyday=True)
    if unit is None or not any(units.measures(str(attrs["units"]), like) for like in _ENERGIES):
        return False
    is_stock = "radiation" not in quantity.key and is_called_stock(name, attrs)
    return not (has_method or quantity.is_difference or is_stock)


def _seconds(word: str, text: str) -> int:
    try:
        return parse_duration(word)
    except ClimguiError:
        raise ClimguiError(
            f"The interval {text!r} has the unknown word {word!r}. Use any of {', '.join(KINDS)}; a length such as "
            f"1h, or step; {', '.join(STAMPS)} for where the time lies; and running.",
            "interval",
        ) from None
