"""Holding a guess at the dates against what else the table states."""

import re

import numpy as np

from climgui.cf.calendars import format_time, to_dates
from climgui.core.errors import ClimguiError
from climgui.io.tables.cells import DecimalMark, Findings, TableColumn, names_part, plain_name, read_numbers
from climgui.io.tables.times import RowTimes


def question_guesses(times: RowTimes, others: list[TableColumn], preamble: list[str], findings: Findings) -> None:
    """Refuse a guessed century, origin or order of day and month that another column or the text contradicts."""
    if not findings.guessed:
        return
    dates = to_dates(times.seconds, times.calendar)
    start = f"the dates would start on {format_time(times.seconds[0], times.calendar)}"
    years, months = _stated(others, "year", 1000, 9999), _stated(others, "month", 1, 12)
    if "century" in findings.guessed:
        stated = {int(year) for year in re.findall(r"(?<![\d.])[12]\d{3}(?!\d|\.\d)", "\n".join(preamble))}
        ends = {int(dates.year.min()), int(dates.year.max())}
        if years is not None:
            stated, ends = {int(years[0])}, {int(dates.year[0])}
        shifts = [(year, year - end) for year in sorted(stated) for end in ends if abs(year - end) in (100, 200)]
        if shifts and not stated & ends:
            year, shift = shifts[0]
            raise ClimguiError(
                f"its years have two digits and {start}, but the file also names {year}. "
                f"Give the century in which they start, as in --century {(dates.year.min() + shift) // 100 * 100}.",
                "century",
            )
    if "time_units" in findings.guessed and years is not None and np.mean(years != dates.year) > 0.5:
        raise ClimguiError(
            f"as {findings.assumed['time_units']}, {start}, but its column of years starts with {years[0]:g}. "
            "Give the true --time-units.",
            "time_units",
        )
    if "date_order" in findings.guessed and months is not None and np.mean(months != dates.month) > 0.5:
        other = "mdy" if findings.assumed["date_order"] == "dmy" else "dmy"
        raise ClimguiError(f"{start}, but its column of months disagrees. Give --date-order {other}.", "date_order")


def _stated(columns: list[TableColumn], part: str, low: int, high: int) -> np.ndarray | None:
    """The numbers of a spare column that is named as this part of a date."""
    for column in columns[:60]:
        if names_part(column.title, part) and len(plain_name(column.title)) > 2:
            values = read_numbers(column, DecimalMark(".", stated=True)).values
            if ((values >= low) & (values <= high)).all():
                return values
    return None
