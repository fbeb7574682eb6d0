"""Round positions along an axis, and their labels. `count` is the most ticks that there is room for."""

import math

import numpy as np

from climgui.cf.calendars import MONTH_NAMES, days_in_month, to_dates, to_time, year_length
from climgui.core.durations import DAY, HOUR, MINUTE
from climgui.core.formatting import fixed, rounded, scientific

Ticks = list[tuple[float, str]]

_CLOCK_STEPS = [size * unit for unit in (1, MINUTE) for size in (1, 2, 5, 10, 15, 30)]
_CLOCK_STEPS += [hours * HOUR for hours in (1, 2, 3, 6, 12, 24, 48)]
_MONTH_DAYS = {5: (1, 5, 10, 15, 20, 25), 10: (1, 10, 20), 15: (1, 15)}


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 ... (times any power of ten) that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - 1e-9))


def degree_step(least: float) -> float:
    return round_step(least) if least <= 10 else next((size for size in (15, 20, 30, 60, 90) if size >= least), 180)


def multiples(low: float, high: float, step: float) -> np.ndarray:
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * float(step)


def number_ticks(low: float, high: float, count: float, *, whole: bool = False) -> Ticks:
    step = round_step((high - low) / max(count, 2))
    if len(multiples(low, high, step)) < 2:  # one tick gives no scale
        step = round_step(step / 2.5)
    step = max(step, 1) if whole else step
    values, size = multiples(low, high, step), max(abs(low), abs(high))
    if not 1e-3 <= size < 1e7:
        digits = 2 + max(0, math.floor(math.log10(size / step)))
        return [(value, scientific(value, digits)) for value in values]
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return [(value, fixed(value, decimals)) for value in values]


def log_ticks(low: float, high: float, count: float) -> Ticks:
    """`low`, `high` and the positions are powers of ten."""
    if high - low < 1:
        return [(math.log10(value), text) for value, text in number_ticks(10**low, 10**high, count) if value > 0]
    sizes = (1, 2, 5) if 3 * (high - low) <= max(count, 5) else (1,)
    step = math.ceil((high - low) / max(count, 2))
    powers = [power + math.log10(size) for power in multiples(math.floor(low), high, step) for size in sizes]
    write = rounded if low >= -4 and high <= 6 else scientific
    return [(power, write(10**power)) for power in powers if low <= power <= high]


def time_ticks(low: float, high: float, count: float, calendar: str) -> Ticks:
    """Dates in the data's own calendar. A label names the year, or the day, first and whenever it changes."""
    least = (high - low) / max(count, 2)
    times = _round_times(low, high, least, calendar)
    times = times[(times >= low) & (times <= high)]
    ticks: Ticks = []
    last_year, last_day = None, None
    for time, year, month, day, second in zip(times, *to_dates(times, calendar), strict=True):
        name = MONTH_NAMES[month - 1]
        if least > year_length(calendar) / 2:
            text = str(year)
        elif least > 15 * DAY:
            text = f"{name} {year}"
        else:
            text = "" if (month, day) == last_day else f"{day} {name}" + (f" {year}" if year != last_year else "")
            if second or not text:
                text += f" {second // HOUR:02}:{second // MINUTE % 60:02}"
                text += f":{second % 60:02}" if least <= 30 else ""
        ticks.append((float(time), text.strip()))
        last_year, last_day = year, (month, day)
    return ticks


def _round_times(low: float, high: float, least: float, calendar: str) -> np.ndarray:
    if least <= _CLOCK_STEPS[-1]:
        return multiples(low, high, next(step for step in _CLOCK_STEPS if step >= least))
    ends = to_dates([low, high], calendar)
    first, last = ends.year * 12 + ends.month - 1
    if least <= 15 * DAY:
        years, months = np.divmod(np.arange(first, last + 1)[:, None], 12)
        days = np.array(next(days for step, days in _MONTH_DAYS.items() if step * DAY >= least))
        return to_time(years, months + 1, days, 0, calendar)[days <= days_in_month(years, months + 1, calendar)]
    in_years = least / year_length(calendar)
    in_years = max(0.75 * in_years, 0.6) if in_years > 0.5 else in_years  # a bare year is a short label
    step = next((size for size in (1, 2, 3, 6, 12) if size >= 12 * in_years), 12 * round_step(in_years))
    years, months = np.divmod(multiples(first, last, step).astype(np.int64), 12)
    return to_time(years, months + 1, 1, 0, calendar)
