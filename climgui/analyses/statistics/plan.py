"""What every record and place is asked, so that their answers can stand side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.statistics.layout import METHODS
from climgui.analyses.statistics.params import USUAL_SECTORS, StatisticsParams
from climgui.analyses.statistics.reading import frequency_of
from climgui.analyses.statistics.records import SiteRecord
from climgui.analyses.statistics.variables import (
    TAILS,
    DescribedVariable,
    described_variables,
    directions_of,
    scatter_pair,
)
from climgui.analyses.window_limits import (
    WIND,
    conditions_in,
    default_limits,
    ice_edge,
    limited_variables,
    plain_comparison,
    variables_in,
)
from climgui.cf.calendars import month_numbers
from climgui.cf.pairing import wind_pairs
from climgui.cf.quantities import Attrs, first_variable, quantity_of, units_of
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import with_units
from climgui.core.formulas import Formula, as_written, parse_formula
from climgui.core.progress import Progress
from climgui.data.roses import ValueClasses
from climgui.stats.circular import suitable_sectors

_ROSE_CLASSES, _SCATTER_CLASSES = 6, 18
_TABLE_HOURS = (3, 6, 12, 24, 48, 72)


@dataclass(frozen=True)
class VariedLimit:
    """The limit that the table of limit by length varies."""

    position: int  # among the limits
    name: str
    comparison: str
    values: tuple[float, ...]
    lengths: tuple[int, ...]  # seconds


@dataclass(frozen=True, eq=False)
class StatisticsPlan:
    params: StatisticsParams
    variables: Sequence[DescribedVariable]
    known: Mapping[str, Attrs]  # all the variables that are read
    years: np.ndarray  # of all the records
    limits: Sequence[Formula]  # empty for no weather windows
    event: Formula | None
    is_ice_season: bool
    extremes_from: str  # one of `METHODS`
    units: Mapping[str, str]  # of what the formulas name, after any conversion
    sectors: int = USUAL_SECTORS
    varied: VariedLimit | None = None
    roses: Mapping[str, ValueClasses] | None = None
    scatter: Mapping[str, ValueClasses] | None = None  # the rows' variable, then the columns'

    @property
    def periods(self) -> np.ndarray:
        return np.array(self.params.periods)

    @property
    def curve_periods(self) -> np.ndarray:
        """Those of the drawn curves, with `periods` among them."""
        return np.union1d(np.geomspace(0.25, max(2 * self.periods[-1], 200), 30).round(3), self.periods)

    def tails_of(self, variable: DescribedVariable) -> tuple[str, ...]:
        """Those that get diagnostics: both if a threshold is given, and the high one for a variable that is alone."""
        if self.thresholds_of(variable):
            return tuple(dict.fromkeys([*variable.tails, *TAILS]))
        return variable.tails or (TAILS[:1] if len(self.variables) == 1 else ())

    def thresholds_of(self, variable: DescribedVariable) -> list[float]:
        first = self.variables[0].label
        return [float(value) for name, value in self.params.entries("threshold") if (name or first) == variable.label]


def needed_variables(described: Sequence[str], all_known: Mapping[str, Attrs], params: StatisticsParams) -> list[str]:
    """Those that are described, and then their directions, the ice, and whatever the options name."""
    names = [*described, *directions_of(described, all_known, params).values(), *params.scatter]
    names += [*variables_in(params.formulas, all_known), *filter(None, [first_variable(all_known, "ice_cover")])]
    return list(dict.fromkeys(names))


def plan_for(
    records: Sequence[SiteRecord], described: Sequence[str], params: StatisticsParams, progress: Progress
) -> StatisticsPlan:
    """The questions, from the first of `records` at all its places. It has no tables yet."""
    main = records[0]
    names = [name for name in described if not quantity_of(main.variables[name], name).is_direction]
    attrs = {name: main.read([name])[name].attrs for name in names}
    variables = described_variables(attrs, directions_of(described, main.variables, params), params)
    spans = [_years_of(record) for record in records]
    years = np.unique(np.concatenate([np.arange(first - 1, last + 1) for first, last in spans]))
    ice = first_variable(main.variables, "ice_cover")
    event = params.event_formula
    if ice and not event:
        event = parse_formula(f"{as_written(ice)} >= {ice_edge(main.read([ice])[ice]):.7g}", "event")
    if ice and params.limits and ice not in variables_in(params.limits, main.variables):
        progress.note(f"The weather window limits do not name {ice}, so windows are counted under ice too.")
    limits = [part for limit in params.limits for part in conditions_in(limit)] or _default_limits(
        main, [*described, *filter(None, [ice])], progress
    )
    named = variables_in([*limits, *params.formulas, *filter(None, [event])], main.variables)
    units = {name: units_of(main.read([name])[name]) for name in named}
    _note_impossible_numbers(
        params.formulas, {name: {**main.variables[name], "units": units[name]} for name in named}, progress
    )
    if pairs := wind_pairs({name: main.variables[name] for name in named}):
        units.setdefault(WIND, units[pairs[0][0]])
    is_ice_season = bool(event and event.names == (ice,) and event.tree.word in (">", ">="))
    is_monthly = frequency_of(main.outline()).months > 0
    method = METHODS[params.extremes_from == "maxima" or (params.extremes_from == "auto" and is_monthly)]
    return StatisticsPlan(params, variables, main.variables, years, limits, event, is_ice_season, method, units)


def _note_impossible_numbers(formulas: Sequence[Formula], variables: Mapping[str, Attrs], progress: Progress) -> None:
    """Such as 275 for a temperature in °C."""
    plain = (plain_comparison(part, variables) for formula in formulas for part in conditions_in(formula))
    for name, _, number in filter(None, plain):
        quantity, units = quantity_of(variables[name], name), str(variables[name]["units"])
        low, high = quantity.bounds_in(units)
        if not low <= number <= high:
            progress.note(
                f"{name} is compared with {with_units(number, units)}, which no {quantity.label} reaches. "
                "Numbers in formulas are in the variable's own units."
            )


def _years_of(record: SiteRecord) -> np.ndarray:
    data = record.outline()
    return month_numbers(data["time"].to_numpy()[[0, -1]], data["time"].attrs["calendar"]) // 12


def _default_limits(record: SiteRecord, names: Sequence[str], progress: Progress) -> list[Formula]:
    own = {name: record.variables[name] for name in names}
    limited = [parse_formula(as_written(name)) for name in limited_variables(own).values()]
    if not limited or frequency_of(data := record.read(variables_in(limited, own))).seconds > DAY:
        return []
    try:
        return default_limits(data, progress)
    except ClimguiError as error:
        progress.note(f"There are no weather windows. {str(error).partition('. ')[0]}.")
        return []


def with_tables(plan: StatisticsPlan, records: Sequence[SiteRecord]) -> StatisticsPlan:
    """With classes for the roses and the scatter table, and limits for the table of limit by length."""
    plain = [variable for variable in plan.variables if not variable.running]
    roses = {each.name: _classes(records, each.name, _ROSE_CLASSES, 0.999) for each in plain if each.direction}
    pair = scatter_pair({each.name: each.attrs for each in plain}, plan.params)
    scatter = {name: _classes(records, name, _SCATTER_CLASSES, 1) for name in pair}
    plan = replace(plan, sectors=plan.params.sectors or _sectors(plan, records), varied=_varied(plan, records[0]))
    return replace(plan, roses=roses, scatter=scatter if len(scatter) == 2 else None)


def _sectors(plan: StatisticsPlan, records: Sequence[SiteRecord]) -> int:
    """The usual number, unless it would share out some record's coarse directions unevenly."""
    names = dict.fromkeys(each.direction for each in plan.variables if each.direction)
    directions = (record.read([name])[name].to_numpy() for name in names for record in records if record.has(name))
    counts = (suitable_sectors(degrees, USUAL_SECTORS) for degrees in directions)
    return next((count for count in counts if count != USUAL_SECTORS), USUAL_SECTORS)


def _classes(records: Sequence[SiteRecord], name: str, about: int, top: float) -> ValueClasses:
    """From the lowest value of any record to the highest quantile `top`."""
    attrs, ends = records[0].read([name])[name].attrs, []
    for record in (each for each in records if each.has(name)):
        values = record.read([name])[name].to_numpy().ravel()
        if len(values := values[~np.isnan(values)]):
            ends += [float(values.min()), float(values.max() if top == 1 else np.quantile(values, top))]
    starts_at_zero = top < 1 and quantity_of(attrs, name).bounds[0] == 0
    return ValueClasses.spanning(0 if starts_at_zero else min(ends, default=0), max(ends, default=1), attrs, about)


def _varied(plan: StatisticsPlan, record: SiteRecord) -> VariedLimit | None:
    """The first limit that compares a variable with a number, in round steps of a third of its deviation."""
    for position, limit in enumerate(plan.limits):
        if not (plain := plain_comparison(limit, record.variables)):
            continue
        name, comparison, own = plain
        data = record.read([name])
        values = data[name].to_numpy().ravel()[:: data[name].size // 500_000 + 1]
        if np.isnan(values).all():
            continue
        classes = ValueClasses.spanning(0, float(np.nanstd(values)), data[name].attrs, 3)
        width = classes.width / classes.scale
        floor = quantity_of(data[name]).bounds_in(str(data[name].attrs.get("units", "")))[0]
        tried = [own + width * away for away in range(-2, 4) if not away or own + width * (away - 0.01) > floor]
        step = max(frequency_of(data).seconds, 1)
        lengths = {
            -(-seconds // step) * step
            for seconds in (*(HOUR * each for each in _TABLE_HOURS), parse_duration(plan.params.window_length))
        }
        return VariedLimit(position, name, comparison, tuple(tried), tuple(sorted(lengths - {0})))
    return None
