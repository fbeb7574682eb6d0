"""The record as the engines take it: whole days on a regular step, with one column for each variable and site."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from climgui.analyses.generate.params import GenerateParams
from climgui.cf.calendars import to_dates
from climgui.cf.quantities import (
    Attrs,
    Quantity,
    as_fraction,
    first_variable,
    quantity_of,
    units_of,
)
from climgui.cf.time_axis import follows_on, step_of
from climgui.cf.units import conversion, parse_units, same_units
from climgui.core.durations import DAY, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.thresholds import daily_depth, units_or_usual
from climgui.data.tracks import Tracks
from climgui.stats.runs import follows_among

_DRY_DAY = 0.3  # mm
_PILE = 0.005  # a share of equal values at one end that marks a physical bound
_OFTEN = 0.1
_NEARLY = 0.95
_FEW_VALUES = 12
_SAMPLE = 20_000

MOST_COLUMNS = 2000
_SHORTEST_SPAN = 355  # days
_WORKING_COPIES = 6


@dataclass(frozen=True)
class RecordColumn:
    """One variable at one site."""

    name: str  # such as "hs at Oslo", or the variable's where there are no sites
    variable: str
    site: int
    attrs: Attrs
    quantity: Quantity
    floor: float  # bounds that no value may pass; infinite where there is none
    ceiling: float
    coded: bool  # takes only a few values, like a flag or a constant, and is only ever copied
    skewed: bool  # lies near its floor, so it changes by factors and not by shifts
    saturates: bool  # often sits at its ceiling
    decimals: int | None  # the record's precision
    intermittent: bool  # often sits at its floor, like rain or snow depth

    @property
    def units(self) -> str:
        return str(self.attrs.get("units", ""))

    @property
    def site_name(self) -> str:
        """Empty where there are no sites."""
        return self.name.removeprefix(self.variable).removeprefix(" at ")

    @property
    def family(self) -> str:
        """Its quantity's, and empty for one that is known by its values alone."""
        return "" if self.quantity.key == "other" else self.quantity.family

    @property
    def is_direction(self) -> bool:
        return self.quantity.is_direction

    def in_units_of(self, other: RecordColumn, values: np.ndarray) -> np.ndarray:
        """Values of this column in the units of one that measures the same. Where either has none, as they are."""
        change = None if same_units(self.units, other.units) else self.quantity.conversion(self.units, other.units)
        return values if change is None else change.apply(values)

    @property
    def has_level(self) -> bool:
        """Whether shifting or scaling it makes sense."""
        return not (self.coded or self.is_direction or self.family == "ice_cover")

    @property
    def is_continuous(self) -> bool:
        """Whether a value leads on to the next, so that a jump at a join is smoothed."""
        return not (self.coded or self.quantity.key in ("precipitation", "new_snow"))


@dataclass(frozen=True, eq=False)
class GeneratorRecord:
    """Rows come in whole days, so `by_day` is a reshape. Ensemble members follow one another."""

    values: np.ndarray  # (step, column) float64, NaN where missing
    times: np.ndarray  # (step,)
    member: np.ndarray  # (step,) 0 without an ensemble
    step: int  # seconds; divides a day
    calendar: str
    columns: tuple[RecordColumn, ...]
    drivers: np.ndarray  # the driver's columns, one a site
    dry_threshold: float | None  # of `daily_driver`, where the driver is precipitation
    usable: np.ndarray  # (step,) complete, and in the chosen cluster or, when switching, in any episode
    labels: np.ndarray | None = None  # (step,) the cluster or -1, where clusters are given
    cluster: int | None = None  # the only one to draw from
    cluster_names: tuple[str, ...] = ()
    filled: np.ndarray | None = None  # (step,) where a side variable's values are those of a similar day
    pooled_sites: int = 1  # where members are sites: those have the same weather, and are no further years of record

    @property
    def steps_per_day(self) -> int:
        return DAY // self.step

    @property
    def driver(self) -> RecordColumn:
        """At the first site."""
        return self.columns[self.drivers[0]]

    @property
    def switches(self) -> bool:
        """Whether the series are to switch between clusters."""
        return self.labels is not None and self.cluster is None

    def by_day(self, steps: np.ndarray) -> np.ndarray:
        """An array along the steps as (day, step of the day, ...)."""
        return steps.reshape(len(steps) // self.steps_per_day, self.steps_per_day, *steps.shape[1:])

    @cached_property
    def complete(self) -> np.ndarray:
        """Whether every column has a value."""
        return np.isfinite(self.values).all(axis=1)

    @cached_property
    def follows(self) -> np.ndarray:
        """Whether a step and the row before it are both complete and truly consecutive."""
        same_member = np.diff(self.member, prepend=0) == 0
        return follows_among(follows_on(self.times, self.step) & same_member, self.complete)

    @cached_property
    def usable_follows(self) -> np.ndarray:
        """As `follows`, where both are usable: the step into a cluster is no weather of that cluster."""
        return follows_among(self.follows, self.usable)

    @cached_property
    def days(self) -> np.ndarray:
        """The time of each day's first step."""
        return self.times[:: self.steps_per_day]

    @cached_property
    def day_month(self) -> np.ndarray:
        """From 0."""
        return to_dates(self.days, self.calendar).month - 1

    @cached_property
    def daily_means(self) -> np.ndarray:
        """(day, column), NaN where a step is missing."""
        return self.values if self.steps_per_day == 1 else self.by_day(self.values).mean(axis=1)

    @cached_property
    def daily_driver(self) -> np.ndarray:
        """The driver's mean over each day and all sites."""
        return self.daily_means[:, self.drivers].mean(axis=1)

    @cached_property
    def day_kinds(self) -> np.ndarray:
        """(day,) 1 for a wet or high day, plus 2 if the day before was one. After a gap that counts as alike."""
        wet = self.daily_driver > self.state_threshold[self.day_month]
        follows = follows_among(self.follows[:: self.steps_per_day], np.isfinite(self.daily_driver))
        return 2 * np.where(follows, np.roll(wet, 1), wet) + wet

    @cached_property
    def state_threshold(self) -> np.ndarray:
        """By month: a day is wet, or high, when `daily_driver` is above this."""
        if self.dry_threshold is not None:
            return np.full(12, self.dry_threshold * (1 + 1e-6))
        known = np.isfinite(self.daily_driver) & self.by_day(self.usable).any(axis=1)
        months = [self.daily_driver[known & (self.day_month == month)] for month in range(12)]
        return np.array([np.median(days if len(days) >= 10 else self.daily_driver[known]) for days in months])


def check_size(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ClimguiError(
            f"The selection holds {count:,} series, and at most {MOST_COLUMNS:,} can be generated together. "
            "Choose a point, a smaller box or fewer variables."
        )


def prepare(data: xr.Dataset, params: GenerateParams, progress: Progress) -> GeneratorRecord:
    """The selected data, on (time[, member][, site]), as a record with its gaps. One too short is refused."""
    step = _checked_step(data["time"].to_numpy())
    times, rows, kept = _whole_days(data["time"].to_numpy(), step)
    if not kept.all():
        progress.note(
            f"{np.count_nonzero(~kept):,} times lie off the step of {format_duration(step)} and are left out."
        )
    members = data.sizes.get("member", 1)
    columns, series = _columns(data, progress)
    require_memory(
        8 * _WORKING_COPIES * members * len(times) * len(columns),
        f"Generating from {len(columns):,} series of {members * len(times):,} steps",
        "Choose fewer variables or sites, or a shorter period.",
    )
    values = np.full((members, len(times), len(columns)), np.nan)
    for position, (column, one) in enumerate(zip(columns, series, strict=True)):
        exact = one[:, kept].astype(float)
        values[:, rows, position] = exact if column.decimals is None else exact.round(column.decimals)
    values[np.isinf(values)] = np.nan
    drivers = _drivers(columns, params.driver)
    threshold = params.wet_threshold
    if threshold is None and columns[drivers[0]].family == "precipitation":
        threshold = dry_threshold(columns[drivers[0]], step, progress)
    record = GeneratorRecord(
        values.reshape(-1, len(columns)),
        np.tile(times, members),
        np.repeat(np.arange(members), len(times)),
        step,
        calendar_of(data),
        tuple(_within_step(column, one, step) for column, one in zip(columns, series, strict=True)),
        drivers,
        threshold,
        usable=np.empty(0, bool),
    )
    _check_span(record)
    return record


def _checked_step(times: np.ndarray) -> int:
    step = step_of(times)
    if not step:
        raise ClimguiError(f"The selection has {len(times)} time step(s). Generating needs at least a year of them.")
    if DAY % step:
        raise ClimguiError(
            f"The data's time step is {format_duration(step)}. Generating needs a step that divides a day, "
            "such as 1h, 3h or 1d."
        )
    return step


def _whole_days(times: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every step of the days that have data, the row of each time among them, and which times have one."""
    clock = int(np.bincount(times % step).argmax())
    # Daily values keep their day whatever the clock says, as when it moves in summer.
    kept = np.diff(times // DAY, prepend=times[0] // DAY - 1) > 0 if step == DAY else times % step == clock
    days, day = np.unique(times[kept] // DAY, return_inverse=True)
    grid = (days[:, None] * DAY + np.arange(clock, DAY, step)).ravel()
    return grid, day * (DAY // step) + times[kept] % DAY // step, kept


def _columns(data: xr.Dataset, progress: Progress) -> tuple[list[RecordColumn], list[np.ndarray]]:
    """The series that hold values, each as (member, time)."""
    check_size(sum(variable.sizes.get("site", 1) for variable in data.values()))
    columns, series, empty, tracks = [], [], [], Tracks(data)
    for variable in data.values():
        by_place = tracks.values(variable).reshape(*tracks.shape, -1)
        for site in range(variable.sizes.get("site", 1)):
            values = by_place[:, site]
            progress.check()
            finite = values[np.isfinite(values)].astype(float)
            if len(finite):
                columns.append(describe_column(variable, site, finite))
                series.append(values)
            else:
                empty.append(_column_name(variable, site))
    if not columns:
        raise ClimguiError(f"Every value of {', '.join(map(str, data))} is missing here. Choose another selection.")
    if empty:
        progress.note(f"{len(empty):,} series without any value are left out: {', '.join(empty[:5])}.")
    return columns, series


def describe_column(variable: xr.DataArray, site: int, values: np.ndarray) -> RecordColumn:
    """The bounds and traits of one site's series, from its quantity and its finite (time,) `values`."""
    quantity = quantity_of(variable)
    low, high = float(values.min()), float(values.max())
    piled_low, piled_high = (bool(np.count_nonzero(values == end) > max(_PILE * len(values), 5)) for end in (low, high))
    sample = values[:: len(values) // _SAMPLE | 1]
    rains = quantity.key == "precipitation"
    coded = low == high or quantity.is_label or (len(np.unique(sample)) <= _FEW_VALUES and not rains)
    floor = low if piled_low and not coded else -np.inf
    if low >= 0 and quantity.family not in ("temperature", "temperature_difference"):
        floor = 0.0
    ceiling = high if piled_high and not coded else np.inf
    if quantity.is_direction:
        floor, ceiling = (-180.0, 180.0) if low < 0 else (0.0, 360.0)
    elif low >= 0:
        ceiling = _share_ceiling(quantity, units_of(variable), sample, high, ceiling)
    skewed = bool(values.mean() - floor < 4 * values.std()) and not np.isfinite(ceiling)
    intermittent = rains or bool(skewed and np.mean(sample == floor) > _OFTEN)
    traits = coded, skewed, piled_high, _decimals(values), intermittent
    return RecordColumn(
        _column_name(variable, site), str(variable.name), site, variable.attrs, quantity, floor, ceiling, *traits
    )


def _column_name(variable: xr.DataArray, site: int) -> str:
    return f"{variable.name} at {variable['site'].to_numpy()[site]}" if "site" in variable.dims else str(variable.name)


def _share_ceiling(quantity: Quantity, units: str, sample: np.ndarray, high: float, ceiling: float) -> float:
    """The whole, if these values up to `high` are shares of one, and otherwise `ceiling`."""
    unit = parse_units(units, everyday=True)
    if unit is not None and any(unit.powers):
        return ceiling
    # Cloud without units may be in eighths.
    is_cover = quantity.key in ("ice_cover", "relative_humidity") or (quantity.key == "cloud_cover" and unit)
    if is_cover or (unit and same_units(units, "%")):
        whole = round(1 / as_fraction(np.array([1.0, high]), units)[0], 9)
        if high <= 1.1 * whole:
            return max(whole, high)  # models overshoot a little
    if quantity.key in ("other", "cloud_cover"):
        # A share under any name: its values crowd up to the whole and stop there.
        for whole in (1.0, 100.0):
            if high <= whole and np.quantile(sample, 0.99) >= _NEARLY * whole:
                return min(ceiling, whole)
    return ceiling


def _decimals(values: np.ndarray) -> int | None:
    for decimals in range(5):
        # The first few values turn most guesses down cheaply.
        if all(np.allclose(part, part.round(decimals), rtol=1e-7, atol=0) for part in (values[:200], values)):
            return decimals
    return None


def default_driver(columns: Sequence[RecordColumn]) -> str:
    """Waves come first where there are any: a hindcast's rain is a side product."""
    varying = {column.variable: column.attrs for column in columns if not column.coded and not column.is_direction}
    known = first_variable(varying, "wave_height", "precipitation", "wind_speed")
    return known or next(iter(varying), columns[0].variable)


def dry_threshold(column: RecordColumn, step: int, progress: Progress) -> float:
    """0.3 mm a day in the column's units, which are a rate or an amount in each `step` of seconds."""
    units = units_or_usual(column.variable, column.units, "mm", "the dry threshold", progress)
    return daily_depth(_DRY_DAY, column.variable, units, step)


def _drivers(columns: list[RecordColumn], driver: str | None) -> np.ndarray:
    name = driver or default_driver(columns)
    found = [position for position, column in enumerate(columns) if column.variable == name]
    if not found:
        raise ClimguiError(f"The driver {name} has no values in the selection. Choose another driver.", "driver")
    if driver and columns[found[0]].is_direction:
        raise ClimguiError(
            f"The driver {name} is a direction, which has no high and low. Choose another driver.", "driver"
        )
    return np.array(found)


def _within_step(column: RecordColumn, values: np.ndarray, step: int) -> RecordColumn:
    """A duration, such as the hours of rain in a day, cannot pass the length of its step."""
    change = conversion("s", column.units) if column.units and column.family != "wave_period" else None
    if change is None or change.step_power or column.floor < 0:
        return column
    whole = float(change.apply(np.array(float(step))))
    return replace(column, ceiling=min(column.ceiling, whole)) if whole / 4 < np.nanmax(values) <= whole else column


def _check_span(record: GeneratorRecord) -> None:
    span = np.ptp(record.days) // DAY + 1
    if span < _SHORTEST_SPAN and not record.member[-1]:
        raise ClimguiError(
            f"The record is too short to generate from: it spans {span:,} days, and needs a year, or the same season "
            "of two years. Give a longer record."
        )
