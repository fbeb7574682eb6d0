"""Cutting a record into scenarios of equal length."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_times, is_leap_day, to_dates
from climgui.cf.name_hints import are_numbered_members, differ_only_in_numbers
from climgui.cf.quantities import quantity_of
from climgui.cf.seasons import WHOLE_YEAR, Season, nearly_whole, season_covered
from climgui.cf.time_axis import Frequency, TimeAxis, follows_on
from climgui.cf.units import same_units
from climgui.core.durations import DAY, MONTH_NAMES, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.tracks import Tracks, columns_as_members


@dataclass(frozen=True)
class Scenarios:
    """Series of equal length, with the same date at each step but for what `leap_days` shifts by a day."""

    variables: dict[str, xr.DataArray]  # each on (scenario, step[, space])
    labels: np.ndarray
    members: np.ndarray  # the source's label for each one's member, site or column, or ""
    times: np.ndarray  # (scenario, step)
    calendar: str
    step: int
    origin: str  # years, members, columns or sites
    years: np.ndarray  # (scenario,) in which each begins, or its season does
    length: int = 0  # in seconds, where they are days or weeks
    filled_gaps: str | None = None  # the longest that were filled unasked

    @property
    def first(self) -> xr.DataArray:
        return next(iter(self.variables.values()))

    def take(self, scenarios: np.ndarray | slice, steps: np.ndarray | slice = slice(None)) -> "Scenarios":
        variables = {name: values[scenarios][:, steps] for name, values in self.variables.items()}
        labels, members, times = self.labels[scenarios], self.members[scenarios], self.times[scenarios][:, steps]
        years = self.years[scenarios]
        return replace(self, variables=variables, labels=labels, members=members, times=times, years=years)

    def keeping(self, names: Iterable[str]) -> "Scenarios":
        return replace(self, variables={name: self.variables[name] for name in names})

    @property
    def follows(self) -> np.ndarray:
        """(step,) whether each comes straight after the one before. A leap day that was left out is no gap."""
        times = self.times[0]
        over_leap_day = (np.diff(times, prepend=0) == self.step + DAY) & is_leap_day(times - DAY, self.calendar)
        return TimeAxis(times, self.calendar, Frequency.of_step(self.step)).follows | over_leap_day

    def find(self, label: str) -> int | None:
        """The position of a label, whatever its case, spaces and commas."""
        if label in self.labels:
            return list(self.labels).index(label)
        plain = [re.sub(r"[\s,]+", " ", text.lower()).strip() for text in (label, *self.labels)]
        return plain.index(plain[0], 1) - 1 if plain[0] in plain[1:] else None


class _SeasonRows(NamedTuple):
    """A time axis as one row a season, with the same date in each column."""

    years: np.ndarray
    positions: np.ndarray  # (year, step) along the time axis, or -1 where the record has no such time
    leap_days: int  # left out

    @property
    def whole(self) -> int:
        """The number of seasons that lack no time."""
        return int((self.positions >= 0).all(axis=1).sum())


def cut(
    data: xr.Dataset, season_text: str | None, origin: str, progress: Progress, places: bool = False, length: int = 0
) -> Scenarios:
    """The scenarios in what `Source.read` gives. `origin` is the option `scenarios_from`. Missing values stay NaN.

    With `places`, space is what will be compared, so it never becomes scenarios. With a `length` in seconds, each
    member, column or site is cut into periods of that length.
    """
    times, calendar = data["time"].to_numpy(), calendar_of(data)
    frequency = Frequency.of(times, calendar)
    season = Season.parse(season_text) if season_text else season_covered(times[_has_data(data)], calendar)
    layout = _lay_out(times, calendar, season)
    has_seasons = layout.whole >= 2 and not frequency.spans_a_year
    if origin == "auto":
        # Days of several columns or sites are compared together, unless the columns are plainly members.
        origin = _likely_origin(data, has_seasons or bool(length), places)
        if origin in ("columns", "sites"):
            progress.note(
                f'Each of the {origin} is taken as a scenario. Set "Scenarios from" to years if they are not.'
            )
    variables, names = _by_member(data, origin)
    members = np.array(names)
    if origin in ("years", "members"):
        names = [name if not name or name.lower().startswith("member") else f"member {name}" for name in names]

    if length > times[-1] - times[0] + frequency.seconds:
        found = f"The selection runs from {TimeAxis(times, calendar, frequency).span()}"
        raise ClimguiError(f"{found}. Choose a scenario length under {format_duration(length)}.", "scenario_length")
    if length:
        starts, positions = _periods(times, calendar, season if season_text else None, length, frequency.seconds)
        periods, years = format_times(starts, calendar).tolist(), season.locate(starts, calendar)[1]
        periods = [period.removesuffix(":00") for period in periods]
    elif origin == "years" or (origin != "members" and has_seasons and (season_text or season != WHOLE_YEAR)):
        positions, periods = layout.positions, [season.label(year) for year in layout.years]
        years = layout.years
        if layout.leap_days:
            progress.note(
                f"{counted(layout.leap_days, 'leap year')} gave up a day, as a rule 29 February, to have one length."
            )
        if not season_text and not frequency.spans_a_year:
            progress.note(f"No season was given, so each scenario {_describe(season)}.")
    else:
        positions, periods, years = np.arange(len(times))[None], [""], to_dates(times[:1], calendar).year
        if breaks := int((~follows_on(times)[1:]).sum()):
            progress.note(f"Each scenario is the whole record, joined across {counted(breaks, 'gap')} in time.")
    labels = np.array([", ".join(filter(None, (name, period))) or "the record" for name in names for period in periods])
    return Scenarios(
        {name: _gather(values, positions) for name, values in variables.items()},
        labels,
        np.repeat(members, len(periods)),
        np.tile(times[np.where(positions < 0, positions.max(axis=1, keepdims=True), positions)], (len(names), 1)),
        calendar,
        frequency.seconds,
        origin,
        np.tile(years, len(names)),
        length,
    )


def period_length(text: str | None, frequency: Frequency) -> int:
    """The option `scenario_length` in seconds, or 0."""
    length, step = parse_duration(text or "0s"), frequency.seconds
    if length and (frequency.months or not step or length % step):
        example = f", such as {format_duration((length // step + 1) * step)}" if step and not frequency.months else ""
        raise ClimguiError(
            f"The scenario length is {text}, but the data's time step is {frequency}. "
            f"Use data whose fixed step divides the length{example and ', or another length'}{example}.",
            "scenario_length",
        )
    return length


def most_periods(axis: TimeAxis, season_text: str | None, length: int) -> int:
    """How many seasons, years or periods of `length` seconds one member can give at most."""
    times, calendar = axis.times, axis.calendar
    if length:
        return int(np.ptp(times) // length) + 2
    positions = _lay_out(times, calendar, Season.parse(season_text) if season_text else WHOLE_YEAR).positions
    return int(nearly_whole((positions >= 0).sum(axis=1)).sum()) if season_text else len(positions)


def _periods(
    times: np.ndarray, calendar: str, season: Season | None, length: int, step: int
) -> tuple[np.ndarray, np.ndarray]:
    """The (period,) starts, and the (period, step) positions in `times` or -1.

    Periods follow each other from the record's first midnight, or from the start of each season.
    """
    if season:
        origin = season.bounds(season.locate(times, calendar)[1], calendar)[0]
    else:
        origin = -((step - 1 - times[0]) // DAY) * DAY
    elapsed = (times - origin) % length
    starts, rows = np.unique(times - elapsed, return_inverse=True)
    positions = np.full((len(starts), length // step), -1)
    positions[rows[::-1], (elapsed // step)[::-1]] = np.arange(len(times))[::-1]
    return starts, positions


def _lay_out(times: np.ndarray, calendar: str, season: Season) -> _SeasonRows:
    """Columns that no year has are left out, and so is 29 February."""
    frequency = Frequency.of(times, calendar)
    step = frequency.seconds or DAY
    inside, year = season.locate(times, calendar)
    leap = np.zeros(len(times), bool)
    if frequency.spans_a_year:
        inside, column = np.ones_like(inside), np.zeros_like(year)
    elif frequency.months:
        column = (to_dates(times, calendar).month - season.first[0]) % 12
    elif DAY % step:  # such as weeks, which start on other dates each year
        start, end = season.bounds(year, calendar)
        column = (times - start) // step
        inside &= column < (end - start).min() // step
    else:
        dates, leap = to_dates(times, calendar), is_leap_day(times, calendar) & inside
        day = (31 * (dates.month - season.first[0]) + dates.day - season.first[1]) % 372
        column, inside = (day * DAY + dates.second) // step, inside & ~leap
    years, rows = np.unique(year[inside], return_inverse=True)
    used, columns = np.unique(column[inside], return_inverse=True)
    positions = np.full((len(years), len(used)), -1)
    positions[rows[::-1], columns[::-1]] = np.flatnonzero(inside)[::-1]  # of two times in one step, the first
    return _SeasonRows(years, positions, len(np.unique(year[leap])))


def _describe(season: Season) -> str:
    if season == WHOLE_YEAR:
        return "is a calendar year"
    first, last = (f"{day} {MONTH_NAMES[month - 1]}" for month, day in (season.first, season.last))
    return f"runs from {first} to {last.replace('31', 'the end of')}"


def _has_data(data: xr.Dataset) -> np.ndarray:
    first = next(iter(data.data_vars.values())).variable
    return first.notnull().any([dim for dim in first.dims if dim != "time"]).to_numpy()


def _likely_origin(data: xr.Dataset, has_seasons: bool, places: bool) -> str:
    if "member" in data.dims or places:
        return "years" if has_seasons else "members"
    if _columns_are_alike(data, has_seasons):
        return "columns"
    return "sites" if "site" in data.dims and not has_seasons else "years"


def _columns_are_alike(data: xr.Dataset, has_seasons: bool) -> bool:
    """Whether the variables are versions of one quantity. Where years could serve, it takes more to show that."""
    names, columns = list(map(str, data.data_vars)), [data.variables[name] for name in data.data_vars]
    if len(columns) < 2 or len(_distinct_units(columns)) > 1:
        return False
    # The names of scenarios can suggest any quantity, so only those that are treated differently count.
    keys = {quantity_of(column).key for column in columns}
    if len(keys) > 1 and keys & {"direction", "precipitation", "label"}:
        return False
    if not has_seasons:
        return len(columns) > 2 or differ_only_in_numbers(names)
    if are_numbered_members(names):
        return True
    values = np.ma.masked_invalid([column.to_numpy().ravel() for column in columns])
    means, spreads = values.mean(axis=1), values.std(axis=1)
    return len(columns) >= 5 and bool(means.std() < spreads.min() / 3 and spreads.max() < 1.5 * spreads.min())


def _distinct_units(columns: list[xr.Variable]) -> list[str]:
    """One spelling of each unit."""
    distinct: list[str] = []
    for units in sorted({str(column.attrs.get("units", "")) for column in columns}):
        if not any(same_units(units, other) for other in distinct):
            distinct.append(units)
    return distinct


def _by_member(data: xr.Dataset, origin: str) -> tuple[dict[str, xr.DataArray], list[str]]:
    """Each variable on (member, time[, space]), where the members are whatever the scenarios come from."""
    if origin in ("columns", "sites") and "member" in data.dims:
        raise ClimguiError(
            f"The scenarios are to be {origin}, but there are several members too. Choose one member.",
            "member",
            "scenarios_from",
        )
    if origin == "columns":
        names = list(map(str, data.data_vars))
        columns = [data.variables[name] for name in names]
        if len(units := _distinct_units(columns)) > 1:
            raise ClimguiError(
                f"The columns are to be scenarios, but their units differ: {', '.join(map(repr, units))}. "
                "Choose the variables that are scenarios.",
                "var",
                "scenarios_from",
            )
        return {"value": columns_as_members(data)["value"]}, names
    if origin == "sites":
        if "site" not in data.dims:
            raise ClimguiError(
                "The scenarios are to be sites, but the selection has no two sites. Choose more.",
                "site",
                "scenarios_from",
            )
        data = data.reset_coords(drop=True).rename(site="member")
    tracks = Tracks(data)
    variables = {str(name): tracks.by_member(values) for name, values in data.items()}
    return variables, tracks.members if "member" in data.dims else [""]


def _gather(values: xr.DataArray, positions: np.ndarray) -> xr.DataArray:
    gathered = np.take(values.to_numpy(), positions, axis=1)
    gathered[:, positions < 0] = np.nan
    space = values.dims[2:]
    coords = {name: coord.variable for name, coord in values.coords.items() if set(coord.dims) <= set(space)}
    return xr.DataArray(
        gathered.reshape(-1, *gathered.shape[2:]), coords, ("scenario", "step", *space), attrs=values.attrs
    )


def values_at(data: xr.Dataset, scenarios: Scenarios, times: np.ndarray) -> dict[str, xr.DataArray]:
    """Each series of `data` as (scenario, step[, site]), in the scenarios' members at the (scenario, step) `times`."""
    stamps = data["time"].to_numpy()
    positions = np.minimum(np.searchsorted(stamps, times), len(stamps) - 1)
    is_held, found = stamps[positions] == times, {}
    for part in [data] if scenarios.origin == "columns" else (data[[name]] for name in data.data_vars):
        has_sites = "site" in part.dims
        variables, members = _by_member(
            part, "years" if scenarios.origin == "sites" and not has_sites else scenarios.origin
        )
        row_of = {member: row for row, member in enumerate(members)}
        rows = np.array([row_of.get(member, 0) for member in scenarios.members])
        is_known = is_held & np.array([len(members) == 1 or member in row_of for member in scenarios.members])[:, None]
        for name, values in variables.items():
            if values.dims[2:] in ((), ("site",)):
                taken = values.to_numpy()[rows[:, None], positions]
                taken[~is_known] = np.nan
                sites = {"site": values["site"].to_numpy()} if values.ndim > 2 else {}
                found[name] = xr.DataArray(taken, sites, ("scenario", "step", *sites), attrs=values.attrs)
    return found
