"""Seasons, including those that cross the new year."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from climgui.cf.calendars import days_in_month, to_dates, to_time
from climgui.core.errors import ClimguiError

_INITIALS = "JFMAMJJASOND"


@dataclass(frozen=True)
class Season:
    first: tuple[int, int]  # month and day, both ends included
    last: tuple[int, int]

    @classmethod
    def parse(cls, text: str) -> "Season":
        initials = text.strip().upper()
        start = (_INITIALS * 2).find(initials)
        if 2 <= len(initials) <= 12 and start >= 0:
            return cls((start + 1, 1), ((start + len(initials) - 1) % 12 + 1, 31))
        if match := re.fullmatch(r"(\d\d?)-(\d\d?)/(\d\d?)-(\d\d?)", initials):
            month, day, last_month, last_day = map(int, match.groups())
            if 1 <= month <= 12 and 1 <= last_month <= 12 and 1 <= day <= 31 and 1 <= last_day <= 31:
                return cls((month, day), (last_month, last_day))
        raise ClimguiError(
            f"{text!r} is not a season. Give the initials of two or more months in a row, such as DJF, "
            "or dates as MM-DD/MM-DD."
        )

    @property
    def crosses_new_year(self) -> bool:
        return self.last < self.first

    def locate(self, times: np.ndarray, calendar: str) -> tuple[np.ndarray, np.ndarray]:
        """Whether each time is in the season, and the year in which its season began."""
        dates = to_dates(times, calendar)
        date = dates.month * 100 + dates.day
        begun = date >= self.first[0] * 100 + self.first[1]
        running = date <= self.last[0] * 100 + self.last[1]
        if self.crosses_new_year:
            return begun | running, dates.year - ~begun
        return begun & running, dates.year

    def bounds(self, year: ArrayLike, calendar: str) -> tuple[np.ndarray, np.ndarray]:
        """The first second of the season that begins in `year`, and the first second after it."""
        last_year = np.asarray(year) + self.crosses_new_year
        last_day = np.minimum(self.last[1], days_in_month(last_year, self.last[0], calendar))
        return to_time(year, *self.first, 0, calendar), to_time(last_year, self.last[0], last_day + 1, 0, calendar)

    def label(self, year: int) -> str:
        return f"{year}/{(year + 1) % 100:02}" if self.crosses_new_year else str(year)
