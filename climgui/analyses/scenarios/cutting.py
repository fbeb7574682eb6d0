"""Cutting a record into scenarios of equal length."""

import re
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import seasons
from climgui.cf.seasons import WHOLE_YEAR, Season, season_covered
from climgui.cf.time_axis import Frequency, follows_on
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.tracks import Tracks


@dataclass(frozen=True)
class Scenarios:
    variables: dict[str, xr.DataArray]  # each on (scenario, step[, space])
    labels: np.ndarray
    members: np.ndarray  # the source's label for each one's member, site or column, or ""
    times: np.ndarray  # (scenario, step)
    calendar: str
    step: int
    origin: str  # years, members, columns or sites

    @property
    def first(self) -> xr.DataArray:
        return next(iter(self.variables.values()))

    def take(self, scenarios: np.ndarray | slice, steps: np.ndarray | slice = slice(None)) -> "Scenarios":
        variables = {name: values[scenarios][:, steps] for name, values in self.variables.items()}
        labels, members, times = self.labels[scenarios], self.members[scenarios], self.times[scenarios][:, steps]
        return replace(self, variables=variables, labels=labels, members=members, times=times)

    def find(self, label: str) -> int | None:
        """The position of a label, whatever its case, spaces and commas."""
        if label in self.labels:
            return list(self.labels).index(label)
        plain = [re.sub(r"[\s,]+", " ", text.lower()).strip() for text in (label, *self.labels)]
        return plain.index(plain[0], 1) - 1 if plain[0] in plain[1:] else None


def cut(data: xr.Dataset, season_text: str | None, origin: str, progress: Progress, places: bool = False) -> Scenarios:
    """Missing values stay NaN. With `places`, space is what will be compared, so it never becomes scenarios."""
    times, calendar = data["time"].to_numpy(), calendar_of(data)
    frequency = Frequency.of(times, calendar)
    season = Season.parse(season_text) if season_text else season_covered(times[_has_data(data)], calendar)
    layout = seasons.lay_out(times, calendar, season)
    has_seasons = layout.whole >= 2 and not frequency.spans_a_year
    if origin == "auto":
        origin = _likely_origin(data, has_seasons, places)
        if origin in ("columns", "sites"):
            progress.note(f"Each of the {origin} is taken as a scenario. Set scenarios_from to years if they are not.")
        elif len(data.data_vars) > 1:
            progress.note(f"The {len(data.data_vars)} variables are compared together. Choose variables to use fewer.")
    variables, names = _by_member(data, origin)
    members = np.array(names)
    if origin in ("years", "members"):
        names = [name if not name or name.lower().startswith("member") else f"member {name}" for name in names]

    if origin == "years" or (origin != "members" and has_seasons and (season_text or season != WHOLE_YEAR)):
        positions, periods = layout.positions, [season.label(year) for year in layout.years]
        if layout.leap_days:
            progress.note(
                f"29 February was left out of {counted(layout.leap_days, 'year')}, so that all have one length."
            )
        if not season_text and not frequency.spans_a_year:
            progress.note(f"No season was given, so each scenario {seasons.describe(season)}.")
    else:
        positions, periods = np.arange(len(times))[None], [""]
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
    )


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
    columns = [data.variables[name] for name in data.data_vars]
    apart = {key: key for key in ("direction", "precipitation", "label")}
    kinds = {(column.attrs.get("units", ""), apart.get(column.attrs.get("quantity", ""))) for column in columns}
    if len(columns) < 2 or len(kinds) > 1:
        return False
    stems = {re.sub(r"\d+", "", str(name)).lower() for name in data.data_vars}
    if not has_seasons:
        return len(columns) > 2 or len(stems) == 1
    if len(stems) == 1 and re.search(r"scen|member|ens|run|real|sim|sample|draw|^[smr]?[\W_]*$", stems.pop()):
        return True
    values = np.ma.masked_invalid([column.to_numpy().ravel() for column in columns])
    means, spreads = values.mean(axis=1), values.std(axis=1)
    return len(columns) >= 5 and bool(means.std() < spreads.min() / 3 and spreads.max() < 1.5 * spreads.min())


def _by_member(data: xr.Dataset, origin: str) -> tuple[dict[str, xr.DataArray], list[str]]:
    """Each variable on (member, time[, space]), where the members are whatever the scenarios come from."""
    if origin in ("columns", "sites") and "member" in data.dims:
        raise ClimguiError(f"The scenarios are to be {origin}, but there are several members too. Choose one member.")
    if origin == "columns":
        names = list(map(str, data.data_vars))
        columns = [data.variables[name] for name in names]
        if len(units := {str(column.attrs.get("units", "")) for column in columns}) > 1:
            raise ClimguiError(
                f"The columns are to be scenarios, but their units differ: {', '.join(map(repr, sorted(units)))}. "
                "Choose the variables that are scenarios."
            )
        attrs = {key: value for key, value in columns[0].attrs.items() if key in ("units", "quantity")}
        stacked = np.stack([column.to_numpy() for column in columns])
        return {"value": xr.DataArray(stacked, data.coords, ("member", *columns[0].dims), attrs=attrs)}, names
    if origin == "sites":
        if "site" not in data.dims:
            raise ClimguiError("The scenarios are to be sites, but the selection has no two sites. Choose more.")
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
