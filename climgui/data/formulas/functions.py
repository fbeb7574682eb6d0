"""The functions that a formula may call. Each one's signature is what a user may write, and its docstring the help."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.cf import calendars, sun
from climgui.cf.intervals import Interval, interval_of
from climgui.cf.units import conversion, same_units
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import did_you_mean
from climgui.core.formatting import listed
from climgui.data.formulas import windows
from climgui.data.formulas.arithmetic import alike, check_temperature, chosen_among, kind_of
from climgui.data.formulas.terms import FIRST, Operand, Scope, Unfit, combined
from climgui.data.formulas.windows import Span
from climgui.io.layout.fields import Block
from climgui.io.layout.grid import point_grid

FUNCTIONS: dict[str, Callable[..., Operand]] = {}

_GRAVITY, _SEA_WATER = 9.80665, 1025.0
_HEATING_BASE, _COOLING_BASE = 15.5, 22.0  # °C
_CAPACITY_FACTOR = {"units": "1", "quantity": "other"}


def _offered(function: Callable[..., Operand]) -> Callable[..., Operand]:
    FUNCTIONS[function.__name__.removesuffix("_")] = function
    return function


@_offered
def min_(scope: Scope, x: Operand, *others: Operand) -> Operand:
    """The least of several values."""
    return chosen_among(np.minimum, _several(x, others))


@_offered
def max_(scope: Scope, x: Operand, *others: Operand) -> Operand:
    """The greatest of several values."""
    return chosen_among(np.maximum, _several(x, others))


def _several(x: Operand, others: tuple[Operand, ...]) -> list[Operand]:
    if not others:
        raise Unfit("it compares two values or more at each step. Over time, use running_min or running_max.")
    return [x, *others]


@_offered
def clip(scope: Scope, x: Operand, low: Operand, high: Operand) -> Operand:
    """x, kept between two limits."""
    return combined(np.clip, [x, low, high], alike([x, low, high]))


@_offered
def where(scope: Scope, condition: Operand, then: Operand, otherwise: Operand) -> Operand:
    """One value where the condition holds, and another where it does not."""

    def choose(holds: Any, a: Any, b: Any) -> np.ndarray:
        chosen, unknown = np.where(holds != 0, a, b), np.isnan(holds)
        return np.where(unknown, np.nan, chosen) if unknown.any() else chosen

    return combined(choose, [condition, then, otherwise], alike([then, otherwise]))


@_offered
def round_(scope: Scope, x: Operand, decimals: float = 0) -> Operand:
    """x to so many decimals."""
    return combined(lambda values: np.round(values, int(np.clip(decimals, -20, 20))), [x], kind_of(x))


@_offered
def fill(scope: Scope, x: Operand, other: Operand) -> Operand:
    """x, and the other value where x is missing."""
    return combined(lambda a, b: np.where(np.isnan(a), b, a), [x, other], alike([x, other]))


@_offered
def interp(scope: Scope, x: Operand, at: list[float], values: list[float]) -> Operand:
    """A value read from a table, linearly between its rows, and as the first or last beyond them."""
    _check_table(at, values)
    return combined(lambda numbers: np.interp(numbers, at, values), [x])


def _check_table(at: list[float], values: list[float]) -> None:
    if len(at) != len(values) or len(at) < 2:
        raise Unfit(f"the table's lists have {len(at)} and {len(values)} numbers. Give as many in each, at least two.")
    if (np.diff(at) < 0).any():
        raise Unfit("the table's first list must be in rising order.")


@_offered
def convert(scope: Scope, x: Operand, units: str) -> Operand:
    """x in other units, such as "degC"."""
    change = x.quantity.conversion(x.units, units)
    if change is None or change.month_power or (change.step_power and not x.quantity.other_units):
        raise Unfit(f"{x.units or 'a value with no stated units'} cannot be converted to {units}.")
    attrs = kind_of(x) | {"units": units}
    if not change.step_power:
        return combined(lambda values: values * change.scale + change.offset, [x], attrs)
    per_step = [x, windows.seconds_covered(scope, x, interval_of(x.attrs))]
    attrs = {"units": units, "quantity": x.quantity.key}
    return combined(lambda values, seconds: values * change.scale * seconds**change.step_power, per_step, attrs)


def _in(scope: Scope, x: Operand, units: str) -> Operand:
    """A function's argument in the units that its formula is written in."""
    if x.units:
        return convert(scope, x, units)
    before = x.attrs.get("scaled", {}).get("units")
    if before and not same_units(before, units) and (change := conversion(before, units)) and not change.step_power:
        raise Unfit(
            f"it needs {units}, and is given a multiple of a value in {before}, whose units cannot be told. "
            f'Convert first, as in convert(x, "{units}") * 1.1.'
        )
    if x.fields:
        scope.notes.append(
            f"{listed(each.name for each in x.fields)}: with no units known, a formula takes it as {units}."
        )
    return x


@_offered
def lag(scope: Scope, x: Operand, by: Span) -> Operand:
    """x as it was so long before, such as 1d."""
    return windows.lagged(scope, x, by)


@_offered
def running_mean(scope: Scope, x: Operand, over: Span) -> Operand:
    """The mean of the span that ends with each step, such as 24h. Missing if the span has a gap."""
    return windows.running(scope, x, over, "mean")


@_offered
def running_sum(scope: Scope, x: Operand, over: Span) -> Operand:
    """Likewise, the sum."""
    return windows.running(scope, x, over, "sum")


@_offered
def running_min(scope: Scope, x: Operand, over: Span) -> Operand:
    """Likewise, the least value."""
    return windows.running(scope, x, over, "min")


@_offered
def running_max(scope: Scope, x: Operand, over: Span) -> Operand:
    """Likewise, the greatest value."""
    return windows.running(scope, x, over, "max")


@_offered
def hdd(scope: Scope, temperature: Operand, base: float | None = None) -> Operand:
    """Heating degree-days of each step, max(base − T, 0) × days. The base is in T's units; left out, 15.5 °C."""
    return _degree_days(scope, temperature, base, _HEATING_BASE, -1)


@_offered
def cdd(scope: Scope, temperature: Operand, base: float | None = None) -> Operand:
    """Cooling degree-days of each step, max(T − base, 0) × days. The base is in T's units; left out, 22 °C."""
    return _degree_days(scope, temperature, base, _COOLING_BASE, 1)


def _degree_days(scope: Scope, temperature: Operand, base: float | None, usual: float, sign: int) -> Operand:
    if base is None:
        temperature, base = _in(scope, temperature, "degC"), usual
    check_temperature(base, temperature)
    to_kelvin = conversion(temperature.units, "K")
    degree = temperature.units if to_kelvin and to_kelvin.scale != 1 else "K"
    return combined(
        lambda t, seconds: np.maximum(sign * (t - base), 0) * (seconds / DAY),
        [temperature, windows.seconds_covered(scope, temperature, Interval())],
        {"units": f"{degree} d", "quantity": "other", "cell_methods": "time: sum"},
    )


@_offered
def wind_at(
    scope: Scope,
    speed: Operand,
    height: float,
    new_height: float,
    shear: Operand | None = None,
    roughness: Operand | None = None,
) -> Operand:
    """Wind at another height in m: by the power law with a shear of 1/7, or by the log law given a roughness in m."""
    if min(height, new_height) <= 0 or (shear and roughness):
        raise Unfit("give two heights above 0, and either a shear or a roughness.")
    attrs = {"quantity": "wind_speed", **kind_of(speed)}
    if roughness:
        return combined(lambda v, z: v * (np.log(new_height / z) / np.log(height / z)), [speed, roughness], attrs)
    return combined(lambda v, a: v * (new_height / height) ** a, [speed, shear or Operand.of_number(1 / 7)], attrs)


@_offered
def power_curve(scope: Scope, speed: Operand, cut_in: float = 3, rated: float = 12, cut_out: float = 25) -> Operand:
    """A generic turbine's output from 0 to 1, which rises as the cube of the speed. The three limits are in m/s."""
    if not 0 <= cut_in < rated <= cut_out:
        raise Unfit(f"cut_in, rated and cut_out are {cut_in:g}, {rated:g} and {cut_out:g}, but they must rise.")

    def output(v: np.ndarray) -> np.ndarray:
        return np.clip((v * v * v - cut_in**3) / (rated**3 - cut_in**3), 0, 1) * (v <= cut_out)

    return combined(output, [_in(scope, speed, "m/s")], _CAPACITY_FACTOR)


@_offered
def power_table(scope: Scope, speed: Operand, speeds: list[float], outputs: list[float]) -> Operand:
    """A turbine's output from its maker's table, with the speeds in m/s. It is 0 outside the table."""
    _check_table(speeds, outputs)
    return combined(lambda v: np.interp(v, speeds, outputs, left=0, right=0), [_in(scope, speed, "m/s")])


@_offered
def solar_power(
    scope: Scope, radiation: Operand, temperature: Operand, loss: float = 0.004, heating: float = 0.035
) -> Operand:
    """A panel's output as a share of its rating, G/1000 × (1 − loss × (T + heating × G − 25 °C)), G in W/m² on it."""

    def output(g: np.ndarray, t: np.ndarray) -> np.ndarray:
        return np.maximum(g, 0) / 1000 * (1 - loss * (t + heating * g - 25))

    return combined(output, [_in(scope, radiation, "W m-2"), _in(scope, temperature, "degC")], _CAPACITY_FACTOR)


@_offered
def steepness(scope: Scope, height: Operand, period: Operand) -> Operand:
    """Wave steepness in deep water, 2π H / (g T²)."""
    parts = [_in(scope, height, "m"), _in(scope, period, "s")]
    return combined(lambda h, t: 2 * math.pi / _GRAVITY * h / (t * t), parts, {"units": "1", "quantity": "other"})


@_offered
def wave_power(scope: Scope, height: Operand, energy_period: Operand) -> Operand:
    """Wave power in deep water in kW/m, ρ g² Hs² Te / (64π). Te is about 0.9 of the peak period."""
    parts, factor = (
        [_in(scope, height, "m"), _in(scope, energy_period, "s")],
        _SEA_WATER * _GRAVITY**2 / (64e3 * math.pi),
    )
    return combined(lambda h, t: factor * h * h * t, parts, {"units": "kW/m", "quantity": "other"})


@_offered
def day_length(scope: Scope, lat: Operand | None = None) -> Operand:
    """The hours from sunrise to sunset, at the data's place or at a given latitude."""
    parts = [lat or position(scope, "lat"), of_times(scope, calendars.year_fraction)]
    return combined(sun.day_length, parts, {"units": "h", "quantity": "other"})


@_offered
def sun_elevation(scope: Scope, lat: Operand | None = None, lon: Operand | None = None) -> Operand:
    """The sun's height in degrees at each time in UTC, at the data's place or a given one. Daylight is above 0."""
    place = [lat or position(scope, "lat"), lon or position(scope, "lon")]
    time = [of_times(scope, calendars.year_fraction), of_times(scope, lambda times, _: times % DAY / HOUR)]
    return combined(sun.elevation, [*place, *time], {"units": "degree", "quantity": "other"})


@_offered
def local_hour(scope: Scope, zone: str) -> Operand:
    """The hour on the clocks of a zone, such as "Europe/Berlin", with summer time."""
    from zoneinfo import available_timezones

    import pandas as pd

    if zone not in (zones := available_timezones()):
        raise Unfit(f"there is no time zone {zone}.{did_you_mean(zone, zones)}")

    def hours(times: np.ndarray, calendar: str) -> np.ndarray:
        year, month, day, second = calendars.to_dates(times, calendar)
        real = calendars.to_time(year, month, day, second, "proleptic_gregorian").astype("datetime64[s]")
        return pd.DatetimeIndex(real, tz="UTC").tz_convert(zone).hour.to_numpy()

    return of_times(scope, hours)


@_offered
def site(scope: Scope, x: Operand, name: str) -> Operand:
    """x at one site, as a single series."""
    return _over_sites(x, (), {name: 1.0}, False)


@_offered
def site_sum(scope: Scope, x: Operand, *weights: float, **named: float) -> Operand:
    """The sum over sites, with weights in the sites' order or by name, as in Oslo=0.6, "New York"=0.4."""
    return _over_sites(x, weights, named, False)


@_offered
def site_mean(scope: Scope, x: Operand, *weights: float, **named: float) -> Operand:
    """Likewise, divided by the sum of the weights. Both are missing where one of their sites is."""
    return _over_sites(x, weights, named, True)


def _over_sites(x: Operand, in_order: tuple[float, ...], named: Mapping[str, float], averaged: bool) -> Operand:
    if x.grid is None or not (sites := x.grid.sites):
        raise Unfit("the value has no sites. For the cells of a grid, use a box mean.")
    if unknown := next((name for name in named if name not in sites), None):
        raise Unfit(f"there is no site {unknown}.{did_you_mean(unknown, sites)} The sites are {listed(sites)}.")
    if in_order and (named or len(in_order) != len(sites)):
        raise Unfit(f"give one weight for each of the {len(sites)} sites, {listed(sites)}, or weights by name.")
    weights = np.array(in_order or [named.get(name, 0.0) if named else 1.0 for name in sites])
    columns = np.flatnonzero(weights)
    if not weights.sum() and (averaged or not len(columns)):
        raise Unfit("the weights add up to 0.")
    weights = weights[columns] / (weights.sum() if averaged else 1)
    is_mean = math.isclose(weights.sum(), 1)
    if x.quantity.is_direction and len(columns) > 1:
        raise Unfit("directions cannot be added up. Add the wind's components.")

    def read(block: Block) -> np.ndarray:
        at_sites = block._replace(rows=FIRST, columns=columns)
        return (x.values(at_sites) * weights).sum(axis=3, keepdims=True)

    place = point_grid(*x.grid.position(0, columns[0])) if len(columns) == 1 else point_grid()
    adds_up = is_mean or x.quantity.key in ("power", "other") or x.quantity.is_amount
    return x.changed(read, kind_of(x) if adds_up else {}, grid=place)


def of_times(scope: Scope, part: Callable[[np.ndarray, str], np.ndarray]) -> Operand:
    """Something that follows from each time and the calendar."""
    times = scope.main.times
    return Operand(lambda block: part(times[block.steps], scope.calendar).astype(float)[None, :, None, None])


def position(scope: Scope, axis: str) -> Operand:
    grid = scope.main.grid
    if grid.lat is None:
        raise Unfit("the data state no position. Give it in the formula, or state it among the read options.")
    degrees = np.broadcast_to(grid.positions[axis == "lon"], grid.shape)
    if grid.size == 1:
        return replace(Operand.of_number(degrees.item()), attrs={"units": "degree"})
    return Operand(lambda block: degrees[np.ix_(block.rows, block.columns)][None, None], {"units": "degree"}, grid=grid)
