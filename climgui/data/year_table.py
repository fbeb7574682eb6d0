"""A series year by year, so that the same days or months of all years stand in one column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.cf.calendars import to_dates, to_time
from climgui.cf.quantities import is_direction
from climgui.cf.seasons import Season
from climgui.core.durations import DAY
from climgui.core.views import Axis
from climgui.stats.circular import as_degrees, as_vectors


@dataclass(frozen=True)
class YearTable:
    """A daily or monthly series as (year, part of the season). A season that spans the new year stays in one row."""

    series: xr.DataArray
    season: Season
    years: np.ndarray
    values: np.ndarray
    middles: np.ndarray  # of the parts, as times on `axis`
    leap_day: np.ndarray  # (part,) true for a 29 February
    axis: Axis

    @classmethod
    def of(cls, series: xr.DataArray, season: Season, calendar: str, monthly: bool) -> YearTable:
        own = calendar if calendar in ("360_day", "noleap") else "all_leap"  # which has every date of the data's
        inside, year = season.locate(series["time"].to_numpy(), calendar)
        dates = to_dates(series["time"].to_numpy()[inside], calendar)
        start, end = (int(time) for time in season.bounds(1970, own))
        if monthly:
            count = (season.last[0] - season.first[0]) % 12 + 1
            edges, part = (
                to_time(1970, season.first[0] + np.arange(count + 1), 1, 0, own),
                dates.month - season.first[0],
            )
            part %= 12
        else:
            edges = np.arange(start, end + 1, DAY)
            part = (to_time(1970 + dates.year - year[inside], dates.month, dates.day, 0, own) - start) // DAY
        years = np.arange(year[inside].min(), year[inside].max() + 1)
        values = np.full((len(years), len(edges) - 1), np.nan)
        values[year[inside] - years[0], part] = series.to_numpy()[inside]
        days = to_dates(edges[:-1], own)
        leap_day = (days.month == 2) & (days.day == 29) & (own != calendar)
        axis = Axis(calendar=own, linked=False, yearless=True, limits=(int(edges[0]), int(edges[-1])))
        return cls(series, season, years, values, (edges[:-1] + edges[1:]) // 2, leap_day, axis)

    @property
    def names(self) -> list[str]:
        return [self.season.label(year) for year in self.years.tolist()]

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Times and values. A year without 29 February has no gap there."""
        kept = ~self.leap_day | np.isfinite(self.values[row])
        return self.middles[kept], self.values[row, kept]

    def mean(self) -> tuple[np.ndarray, np.ndarray]:
        """Over the years, but not for 29 February, which few of them have."""
        values = self.values[:, ~self.leap_day]
        counts = np.isfinite(values).sum(axis=0)
        if is_direction(self.series):
            return self.middles[~self.leap_day], as_degrees(np.nansum(as_vectors(values), axis=0))
        return self.middles[~self.leap_day], np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
