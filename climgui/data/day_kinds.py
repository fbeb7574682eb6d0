"""Workdays, weekends and public holidays, on the clocks of the place that the data come from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.cf.calendars import to_dates
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError, did_you_mean

WORKDAY, WEEKEND, HOLIDAY = 0, 1, 2
KIND_NAMES = ("workday", "weekend", "holiday")


@dataclass(frozen=True, eq=False)
class DayKinds:
    holidays: np.ndarray | None = None  # the start of each, on local clocks
    zone: str | None = None  # of those clocks, if the data's times were converted from it to UTC

    def of(self, times: np.ndarray) -> np.ndarray:
        """The kind of each time's day. Saturday and Sunday are the weekend, even where they are holidays."""
        if self.zone:
            from climgui.io.tables.zones import on_clocks

            times = on_clocks(times.ravel(), self.zone).reshape(times.shape)
        days = times // DAY
        is_holiday = self.holidays is not None and np.isin(days, self.holidays // DAY)
        return np.where((days + 3) % 7 >= 5, WEEKEND, np.where(is_holiday, HOLIDAY, WORKDAY))


def has_weekdays(calendar: str) -> bool:
    """Whether a calendar's days are real ones, unlike those of a model's 360 or 365."""
    return calendar in ("standard", "proleptic_gregorian")


def holiday_region(code: str) -> tuple[str, str | None]:
    """The country and its subdivision, from `US`, `de-by` or `GB-SCT`."""
    import holidays

    country, _, part = code.strip().upper().partition("-")
    countries = holidays.list_supported_countries()
    if country not in countries:
        raise ClimguiError(
            f"No holidays are known for {code!r}.{did_you_mean(country, countries)} Give a country's ISO code, such as "
            "US, DE or GB, or one with its region, such as DE-BY.",
            "holidays",
        )
    parts = {name.upper(): name for name in countries[country]}
    if part and part not in parts:
        regions = f"Its regions are {', '.join(parts)}." if parts else "Give the country alone."
        raise ClimguiError(f"No holidays are known for {code!r}. {regions}", "holidays")
    return country, parts.get(part)


def public_holidays(code: str, first: int, last: int) -> np.ndarray:
    """The start of each holiday in the years of the times `first` to `last`, and in the years beside them."""
    import holidays

    (country, part), years = holiday_region(code), to_dates([first, last], "standard").year
    found = holidays.country_holidays(country, part, years=range(max(years[0] - 1, 1), min(years[1] + 2, 9999)))
    if not found:
        raise ClimguiError(
            f"The holidays of {code} are known from {found.start_year} to {found.end_year}, and the data run from "
            f"{years[0]} to {years[1]}. Leave them out.",
            "holidays",
        )
    return np.array(sorted(found), "datetime64[s]").astype(np.int64)
