"""Deciding what each variable's values cover in time, from what its files state and from their makers' conventions.

In order of trust: the user's word, the files' bounds or step ranges, what a table or one of our own files notes,
ECMWF's conventions, `cell_methods`, and last the quantity with its units.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from climgui.cf.intervals import Bounds, Interval, implied_interval, interval_attrs, is_rate, noted_interval
from climgui.cf.name_hints import is_ecmwf_accumulation
from climgui.cf.standard_names import time_methods
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY, HOUR
from climgui.core.formatting import no_such_variable
from climgui.io.layout.fields import Field
from climgui.io.read_options import ReadOptions

_GRIB_KINDS = {"accum": "amount", "avg": "mean", "max": "maximum", "min": "minimum", "instant": "instant"}


def with_intervals(fields: dict[str, Field], calendar: str, reading: ReadOptions) -> dict[str, Field]:
    """The fields, each with its attribute `interval`, and with `bounds` where its values cover different lengths.

    Their attributes are changed in place.
    """
    corrections = sorted(reading.entries("interval"), key=lambda entry: bool(entry[0]))
    if unknown := [name for name, _ in corrections if name and name not in fields]:
        raise no_such_variable(unknown[0], fields, "interval")
    axes: dict[int, TimeAxis] = {}  # the variables of a file share their steps
    attrs_of, decided = cache(interval_attrs), {}
    for name, field in fields.items():
        if id(field.steps) not in axes:
            axes[id(field.steps)] = TimeAxis.from_times(field.times[field.steps], calendar)
        axis, bounds = axes[id(field.steps)], _stated_bounds(field)
        interval = _described(field, axis)
        if bounds:
            interval = _bounded(interval, bounds, axis, "GRIB_stepType" in field.attrs)
        for target, words in corrections:
            interval = _corrected(interval, words) if target in ("", name) else interval
        for outdated in ("accumulation", "stamped_at"):
            field.attrs.pop(outdated, None)
        field.attrs.update(attrs_of(interval, axis.frequency))
        decided[name] = replace(field, bounds=bounds) if interval.varying else field
    return decided


def _corrected(interval: Interval, words: str) -> Interval:
    """A length or a side replaces the file's bounds, and a kind says whether the values are running totals."""
    said, other = (start.with_words(words) for start in (Interval(), Interval("mean", 1, "end")))
    if said.seconds == other.seconds or said.stamp == other.stamp:
        interval = replace(interval, varying=False)
    if said.kind == other.kind:
        interval = replace(interval, running=False, per=0, assumed=False)
    if said.running:
        interval = replace(interval, kind="amount", seconds=0, stamp="end", assumed=False)
    return interval.with_words(words)


def _described(field: Field, axis: TimeAxis) -> Interval:
    """All but the bounds."""
    attrs, frequency = field.attrs, axis.frequency
    noted = noted_interval(attrs)
    if noted and attrs.get("interval_step", str(frequency)) == str(frequency):
        interval = replace(noted, varying=False)
        if noted.is_amount and not noted.per and is_rate(attrs, field.name, frequency):
            interval = replace(interval, kind="mean")
    elif "accumulation" in attrs:  # de-accumulated by version 1
        interval = Interval("amount", stamp="end")
    else:
        interval = implied_interval(attrs, field.name, frequency)
        if not noted and not time_methods(attrs):
            interval = _from_grib(interval, field, axis)
    return replace(interval, stamp=attrs["stamped_at"]) if "stamped_at" in attrs else interval


def _from_grib(implied: Interval, field: Field, axis: TimeAxis) -> Interval:
    """A step type survives in NetCDF, and its step range does not."""
    attrs = field.attrs
    if not (kind := _GRIB_KINDS.get(str(attrs.get("GRIB_stepType")))):
        return implied
    if implied.is_amount and kind == "instant":  # GRIB 1 often calls a forecast's totals so
        kind = "amount"
    if kind == "amount" and is_rate(attrs, field.name, axis.frequency):
        kind = "mean"
    # Daily and monthly statistics keep the step type of the hours that they are made from.
    is_statistic = bool(axis.frequency.months) or (axis.step >= DAY and not (axis.times % DAY).any())
    if kind == "instant" and is_statistic:
        return implied
    if kind == "instant":
        return Interval()
    if is_statistic:  # but ERA5-Land's totals are downloaded for 00 UTC alone, and are then those of the day before
        is_land = kind == "amount" and not axis.frequency.months and _is_era5_land(attrs)
        return Interval(kind, stamp="end" if is_land else "start", assumed=True)
    if not _is_era5(field):
        return Interval(kind, stamp="end", assumed=True)
    # However few hours were downloaded, ERA5's values are for one each, and those of its ensemble for three.
    return Interval(kind, 3 * HOUR if field.members and axis.step != HOUR else HOUR, "end", assumed=True)


def _is_era5(field: Field) -> bool:
    if "GRIB_centre" in field.attrs:
        return field.attrs["GRIB_centre"] == "ecmf" and field.attrs.get("GRIB_edition") != 2
    return is_ecmwf_accumulation(field.name) and bool(re.fullmatch(r"m( of water.*)?|.*\*\*.*", field.units))


def _is_era5_land(attrs: Mapping[str, Any]) -> bool:
    return attrs.get("GRIB_centre") == "ecmf" and attrs.get("GRIB_iDirectionIncrementInDegrees") == 0.1


def _stated_bounds(field: Field) -> Bounds | None:
    """`None` unless every file states them. Where two hold a time, the earlier counts, as for the values."""
    given = [(segment, segment.fragment.bounds) for segment in field.segments if segment.fragment.bounds is not None]
    if len(given) < len(field.segments):
        return None
    stated = np.zeros((len(field.times), 2), np.int64)
    for segment, bounds in reversed(given):
        stated[segment.steps] = bounds[segment.stored_steps]
    times, (starts, ends) = field.times[field.steps], stated[field.steps].T
    is_sound = (starts <= times).all() and (times <= ends).all() and (starts < ends).any()
    return Bounds(times, starts, ends) if is_sound else None


def _bounded(interval: Interval, bounds: Bounds, axis: TimeAxis, from_grib: bool) -> Interval:
    """The interval with the length and side that the bounds give, in the plainest form that holds them."""
    if interval.kind == "instant":  # to CF, bounds without a method leave an intensive quantity a point
        return interval
    interval = replace(interval, seconds=0, stamp="start", running=False, assumed=False)
    times, starts, ends = bounds
    lengths = ends - starts
    if bounds.overlap() and interval.kind in ("amount", "mean"):
        return replace(interval, stamp="end", running=True, varying=True)
    if axis.frequency.period and _are_periods(bounds, axis):
        return interval
    # CDO gives a sum the first and the last of the times in it as bounds, which fall a step short.
    falls_short = not from_grib and (lengths < axis.step).all() and 2 * np.median(lengths) >= axis.step
    before = times - starts
    sides = {"start": before == 0, "middle": np.abs(2 * before - lengths) <= 1, "end": before == lengths}
    stamp = next((side for side, fits in sides.items() if fits.all()), None)
    if falls_short and not axis.frequency.months:
        return replace(interval, stamp="start" if axis.frequency.period else stamp or "start")
    if stamp and (lengths == lengths[0]).all():
        return replace(interval, seconds=int(lengths[0]), stamp=stamp)
    return replace(interval, stamp=stamp or "middle", varying=True)


def _are_periods(bounds: Bounds, axis: TimeAxis) -> bool:
    """Whether each interval is the calendar day, month or year of its time, or nearly so."""
    starts, ends = axis.intervals()
    slack = Frequency.parse("month").slack if axis.frequency.months else 0
    return bool((np.abs(bounds.starts - starts) <= slack).all() and (np.abs(bounds.ends - ends) <= slack).all())
