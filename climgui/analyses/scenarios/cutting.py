"""Cutting a record into scenarios of equal length, and leaving out those that have gaps."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.params import FIT, ScenarioParams
from climgui.cf.calendars import format_time, format_times, is_leap_day, to_dates
from climgui.cf.quantities import are_numbered_members, differ_only_in_numbers, quantity_of
from climgui.cf.seasons import WHOLE_YEAR, Season, season_covered
from climgui.cf.time_axis import Frequency, TimeAxis, follows_on
from climgui.cf.units import same_units
from climgui.core.durations import DAY, HOUR, MONTH_NAMES, format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.inputs import Inputs
from climgui.data.tracks import Tracks, columns_as_members

_MOST_NAMED = 60
_MOST_MEMBERS = 3
_MOST_LOST = 0.1  # of the scenarios, before a shorter common period is preferred
_STRAY_SHARE = 0.02  # of a scenario's values
_STRAY_SHARE_OF_A_DAY = 1 / 8


@dataclass(frozen=True)
class Scenarios:
    """Series of equal length, with the same date at each step."""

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
                f"29 February was left out of {counted(layout.leap_days, 'year')}, so that all have one length."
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


def read_scenarios(inputs: Inputs, params: ScenarioParams, progress: Progress) -> Scenarios:
    """The selection cut into scenarios, with stray gaps filled, and without side variables that would cost some."""
    selection, data = inputs.selection, inputs.data
    length = period_length(params.scenario_length, TimeAxis.of(data).frequency)
    found = cut(data, selection.season, params.scenarios_from, progress, length=length)
    if selection.var or len(found.variables) < 2:
        return _with_stray_gaps_filled(inputs, found, progress)
    derived = [name for name, values in found.variables.items() if "formula" in values.attrs]
    asked = [name for name in found.variables if name in (*derived, *params.numbers_by_name("var_weight"))]
    if params.method != FIT:  # the paper's methods compare all the variables, wherever they can
        filled = _with_stray_gaps_filled(inputs, found, progress)
        if _count_whole(filled) >= 2 and not _missing(filled).all():
            return filled
    found = _without_side_variables(found, asked, _stray_share(found), progress)
    return _without_side_variables(_with_stray_gaps_filled(inputs, found, progress), asked, 0, progress)


def _without_side_variables(scenarios: Scenarios, asked: list[str], lacking: float, progress: Progress) -> Scenarios:
    """Without the labels that nobody asked for, and the variables whose gaps would cost a scenario."""
    whole = {
        name: _are_whole(scenarios.keeping([name]), lacking) & bool(values.notnull().any())
        for name, values in scenarios.variables.items()
    }
    labels = [name for name, values in scenarios.variables.items() if quantity_of(values).key == "label"]
    weather = [
        name for name, values in scenarios.variables.items() if name not in labels and values.max() > values.min()
    ]
    leading = asked or [max(weather or whole, key=lambda name: whole[name].sum())]
    needed = np.logical_and.reduce([whole[name] for name in leading])
    if needed.sum() < 2:
        return scenarios
    costs = {name: int((needed & ~own).sum()) for name, own in whole.items() if (needed & ~own).any()}
    if costs:
        progress.note(
            f"Not used in choosing, as their gaps would cost so many of the {needed.sum():,} scenarios: "
            f"{listed(f'{name} ({cost:,})' for name, cost in costs.items())}. Name the variables to use them."
        )
    if labels := [name for name in labels if name not in (*leading, *costs)]:
        progress.note(f"Not used in choosing, being labels: {listed(labels)}.")
    return scenarios.keeping(name for name in whole if name not in (*costs, *labels))


def _stray_share(scenarios: Scenarios) -> float:
    return _STRAY_SHARE_OF_A_DAY if scenarios.length else _STRAY_SHARE


def _with_stray_gaps_filled(inputs: Inputs, found: Scenarios, progress: Progress) -> Scenarios:
    """Gaps of one step or up to three hours, such as the hour that clocks skip each spring, are interpolated.

    Among seasons, only if that more than doubles the whole ones. Days and weeks must make an unbroken sequence.
    """
    selection, whole = inputs.selection, _count_whole(found)
    enough = whole if found.length else 2 * whole
    if selection.fill_gaps or found.step > DAY or _count_whole(found, _stray_share(found)) <= enough:
        return found
    trial = progress.part(0, 0, "Filling short gaps").without_notes()
    longest = format_duration(max(found.step, 3 * HOUR))
    data = inputs.source.read(selection.replace(fill_gaps=longest), trial)
    filled = cut(data, selection.season, found.origin, trial, length=found.length).keeping(found.variables)
    if _count_whole(filled) <= enough:
        return found
    count = len(found.labels)
    progress.note(f"{count - whole:,} of the {count:,} scenarios have gaps, so the shortest gaps were filled.")
    for note in trial.notes:
        progress.note(note)
    return replace(filled, filled_gaps=longest)


def complete_scenarios(
    scenarios: Scenarios, progress: Progress, many_places: bool = False
) -> tuple[Scenarios, np.ndarray]:
    """The scenarios without gaps, and the labels of the others. Places that never have data are passed over."""
    missing = _missing(scenarios)
    empty = missing.all(axis=(0, 1))
    if empty.all():
        absent = [name for name, values in scenarios.variables.items() if values.isnull().all()]
        subject = f"no value of {listed(absent)}" if absent else f"no step with all of {', '.join(scenarios.variables)}"
        raise ClimguiError(f"The selection has {subject}. Choose other variables or places.", "var")
    # Among many places, one with gaps of its own is left out later, and costs no scenario.
    gaps = np.asarray(missing.all(axis=2) if many_places else missing[:, :, ~empty].any(axis=2))
    if not many_places and empty.any():
        progress.note(f"Left out, having no data: {listed(scenarios.first['site'].to_numpy()[empty].tolist())}.")
        variables = {name: values[:, :, ~empty] for name, values in scenarios.variables.items()}
        scenarios = replace(scenarios, variables=variables)
    steps = _shared_steps(scenarios, gaps, progress)
    whole = ~np.asarray(gaps[:, steps].any(axis=1))
    left_out = scenarios.labels[~whole]
    fewest = 1 if many_places else 2
    if len(scenarios.variables) > 1:
        progress.note(f"The {len(scenarios.variables)} variables are compared together. Choose variables to use fewer.")
    if whole.sum() < fewest:
        raise _too_few(scenarios, whole, gaps[:, steps], fewest)
    if len(left_out):
        names = _listed(scenarios.labels, whole)
        progress.note(f"Left out as partial or for gaps, {len(left_out):,} of {len(whole):,}: {names}.")
        if len(left_out) > _MOST_LOST * len(whole) and (advice := _gappiest_variable(scenarios)):
            progress.note(advice)
    return (scenarios if whole.all() and steps.all() else scenarios.take(whole, steps)), left_out


def complete_cells(scenarios: Scenarios, progress: Progress) -> np.ndarray:
    """Whether each cell, flattened, has every value."""
    missing = _missing(scenarios)
    whole = ~np.asarray(missing.any(axis=(0, 1)))
    if gappy := int((~whole & ~missing.all(axis=(0, 1))).sum()):
        progress.note(f"Left out for gaps: {gappy:,} of {gappy + whole.sum():,} cells with data.")
    return whole


def _are_whole(scenarios: Scenarios, lacking: float = 0) -> np.ndarray:
    """(scenario,) whether each lacks at most this share of its steps, at the places that have any data."""
    missing = _missing(scenarios)
    return np.mean(missing[:, :, ~missing.all(axis=(0, 1))].any(axis=2), axis=1) <= lacking


def _count_whole(scenarios: Scenarios, lacking: float = 0) -> int:
    return int(np.count_nonzero(_are_whole(scenarios, lacking)))


def _too_few(scenarios: Scenarios, whole: np.ndarray, gaps: np.ndarray, fewest: int) -> ClimguiError:
    first, last = (format_time(time, scenarios.calendar) for time in (scenarios.times.min(), scenarios.times.max()))
    found = (
        f"The selection, {first} to {last}, gives {counted(int(whole.sum()), 'whole scenario')}, and {fewest} or more "
        "are needed."
    )
    if scenarios.length:
        remedy = f"Choose a scenario length under {format_duration(scenarios.length)}, or a longer period."
        return ClimguiError(f"{found} {remedy}", "scenario_length", "period")
    if whole.all():
        return ClimguiError(
            f"{found} A scenario is a year, a season, a member or a column: choose a longer period or more members, "
            "or days or weeks, as with --scenario-length 1d.",
            "period",
            "scenario_length",
        )
    remedy = (
        "Choose a longer period or a season that the data cover, or fill short gaps, as with --fill-gaps "
        f"{format_duration(3 * scenarios.step)}. {_gappiest_variable(scenarios)}"
    ).strip()
    return ClimguiError(
        f"{found} These are partial or have gaps: {_listed(scenarios.labels, whole)}. The fullest of them lacks "
        f"{gaps[~whole].sum(axis=1).min():,} of {gaps.shape[1]:,} steps. {remedy}",
        "fill_gaps",
    )


def _gappiest_variable(scenarios: Scenarios) -> str:
    """Advice, where some of several variables are what costs the scenarios."""
    whole = {name: _count_whole(scenarios.keeping([name])) for name in scenarios.variables}
    most = max(whole.values())
    poor = [name for name, count in whole.items() if count < (1 - _MOST_LOST) * most]
    return f"Gaps in {listed(poor)} cost the most: choose other variables to keep more scenarios." if poor else ""


def _listed(labels: np.ndarray, whole: np.ndarray) -> str:
    """The scenarios that are not whole. A period that many members lose is named once, with their number."""
    periods = np.array([label.rpartition(", ")[2] for label in labels])
    losses = Counter(periods[~whole])
    names = dict.fromkeys(
        f"{period} in {losses[period]:,} members" if losses[period] > _MOST_MEMBERS else label
        for label, period in zip(labels[~whole], periods[~whole], strict=True)
    )
    shown = "; ".join(list(names)[:_MOST_NAMED])
    return f"{shown} and others" if len(names) > _MOST_NAMED else shown


def _missing(scenarios: Scenarios) -> np.ndarray:
    """(scenario, step, place) whether any variable lacks its value."""
    finite = np.logical_and.reduce([np.isfinite(values.to_numpy()) for values in scenarios.variables.values()])
    return ~finite.reshape(*finite.shape[:2], -1)


def _shared_steps(scenarios: Scenarios, gaps: np.ndarray, progress: Progress) -> np.ndarray:
    """(step,) which to keep: not those that all scenarios lack, nor those outside a period that most share."""
    times, calendar = scenarios.times[0], scenarios.calendar
    # Members in other calendars lack the leap day.
    steps = ~gaps.all(axis=0) & ~(is_leap_day(times, calendar) & gaps.any(axis=0) & (not scenarios.length))
    if not steps.any():
        return ~steps
    if not steps.all():
        progress.note(f"{(~steps).sum():,} of the {len(steps):,} steps were left out of every scenario, lacking data.")
    common = np.flatnonzero(~gaps[~gaps.all(axis=1)].any(axis=0))
    same_times = (scenarios.times == times).all()
    if same_times and len(common) and gaps[:, steps].any(axis=1).mean() > _MOST_LOST:
        within = steps & (times >= times[common[0]]) & (times <= times[common[-1]])
        if steps.sum() > within.sum() == len(common) >= steps.sum() / 2:
            first, last = (format_time(times[end], calendar) for end in common[[0, -1]])
            progress.note(f"The scenarios cover different periods, so the one they share is used: {first} to {last}.")
            return within
    return steps
