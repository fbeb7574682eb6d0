"""Ask every record at every place the plan's questions, and gather the answers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.statistics import climate, layout, operability
from climgui.analyses.statistics.clusters import cluster_records
from climgui.analyses.statistics.comparing import compared_record, record_near
from climgui.analyses.statistics.events import events, first_comparison
from climgui.analyses.statistics.extremes import TailAnalysis
from climgui.analyses.statistics.layout import CATALOGUE, Figures, as_dataset, attrs_for, stacked, with_intervals_of
from climgui.analyses.statistics.maps import figure_maps
from climgui.analyses.statistics.origins import record_of
from climgui.analyses.statistics.params import StatisticsParams
from climgui.analyses.statistics.plan import StatisticsPlan, needed_variables, plan_for, with_tables
from climgui.analyses.statistics.reading import frequency_of
from climgui.analyses.statistics.records import SiteRecord, attrs_of
from climgui.analyses.statistics.showing import in_hours_or_days
from climgui.analyses.statistics.variables import (
    TAILS,
    DescribedVariable,
    described_variables,
    suited_variables,
)
from climgui.analyses.window_limits import (
    check_conditions,
    check_names,
    formula_values,
    limits_in_words,
    variables_in,
)
from climgui.cf.calendars import to_dates, to_time
from climgui.cf.grids import space_dims
from climgui.cf.pairing import direction_convention
from climgui.cf.quantities import quantity_of
from climgui.cf.seasons import SEASONS, WHOLE_YEAR, season_covered
from climgui.cf.time_axis import TimeAxis
from climgui.cf.units import amount_units, product_units
from climgui.core.durations import HOUR, MONTH_NAMES, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.formulas import Formula
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.episodes import Episodes
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks

MOST_SITES = 12  # more are mapped
MOST_VARIABLES = 60
_EVENT_TIMES = ("event_start", "event_end")


def select(source: Source, selection: Selection, params: StatisticsParams) -> Selection:
    """Its variables are those to describe, then any directions that were named. What else they need is read too."""
    known = attrs_of(source)
    _check_names(known, params)
    chosen = source.variables_of(selection)
    if selection.var:
        names = [name for name in chosen if not quantity_of(known[name], name).is_direction]
    else:
        names = _unasked_variables(source, chosen, params)
    if not names:
        raise ClimguiError(
            f"{listed(chosen)}: only directions or labels are selected. Add a variable such as a speed.", "var"
        )
    if len(names) > MOST_VARIABLES:
        raise ClimguiError(
            f"{len(names):,} variables are selected, and the limit is {MOST_VARIABLES}. Choose fewer.", "var"
        )
    if _is_map(source, selection.replace(var=tuple(names)), params) and not selection.var:
        names = names[:1]
    labels = [each.label for each in described_variables({name: known[name] for name in names}, {}, params)]
    for name, _ in params.entries("threshold"):
        if name and name not in labels:
            raise ClimguiError(
                f"A threshold is given for {name}, which is not described. Choose from {listed(labels)}.", "threshold"
            )
    if params.regimes is not None:
        _episodes(params, source)
    directions = [name for name in chosen if name not in names] if selection.var else []
    return selection.replace(var=(*names, *directions))


def _unasked_variables(source: Source, chosen: Sequence[str], params: StatisticsParams) -> list[str]:
    """The user's own formulas, what the options name, and what suits. A wind's speed stands for its components."""
    known = attrs_of(source)
    dims = source.all_variables[chosen[0]].dims
    offered = [*chosen, *(name for name, info in source.derived.items() if info.dims == dims)]
    suited = suited_variables({name: known[name] for name in offered})
    named = [name for formula in params.formulas for name in formula.names]
    named += [name for option in ("threshold", "rose") for name, _ in params.entries(option)]
    extra = [name for name in chosen if "formula" in known[name] or (name in named and name not in suited)]
    return list(dict.fromkeys([*(name for name in extra if suited_variables({name: known[name]})), *suited]))


def _check_names(known: dict[str, Any], params: StatisticsParams) -> None:
    named = {"scatter": params.scatter, "rose": [name for entry in params.entries("rose") for name in entry]}
    for option, names in named.items():
        if unknown := [name for name in names if name not in known]:
            raise no_such_variable(unknown[0], known, option)
    for _, name in params.entries("rose"):
        if not quantity_of(known[name], name).is_direction:
            raise ClimguiError(f"{name} is not a direction. Choose one that is, or state its quantity.", "rose")
    for formula in params.formulas:
        check_names(formula, known)
        check_conditions(formula, known)


def _episodes(params: StatisticsParams, source: Source) -> Episodes:
    assert params.regimes is not None
    if source.result and source.result.analysis == "scenarios":
        raise ClimguiError("Typical scenarios cannot be split by dated clusters. Split the whole record.", "regimes")
    try:
        return Episodes.of(params.regimes.data)
    except ClimguiError as error:
        raise ClimguiError(str(error), "regimes") from None


def _has_many_places(source: Source, selection: Selection) -> bool:
    sizes = _place_sizes(source, selection)
    return len(sizes) == 2 or math.prod(sizes.values()) > MOST_SITES


def _place_sizes(source: Source, selection: Selection) -> dict[str, int]:
    return {dim: size for dim, size in source.size_of(selection).items() if dim not in ("time", "member")}


def _is_map(source: Source, selection: Selection, params: StatisticsParams) -> bool:
    """Many places are mapped, unless data to compare say which of them are meant."""
    if params.map == "auto" and not params.scheduler and (params.compare or not _has_many_places(source, selection)):
        return False
    places = math.prod((sizes := _place_sizes(source, selection)).values())
    if not sizes or source.grid_of(selection.var[0])[0] is None:
        found = f"The {places:,} sites state no positions" if sizes else "The selection is one place"
        remedy = f"Choose at most {MOST_SITES} sites, and no map." if sizes else "Select several, or ask for no map."
        raise ClimguiError(f"{found}, so there is nothing to map. {remedy}", "map", "site")
    for option in ("compare", "regimes", "campaign"):
        if getattr(params, option):
            raise ClimguiError(
                f"{option} is for one place or a few sites, and {places:,} are selected. Choose a point.",
                option,
                "point",
            )
    return True


def compute(inputs: Inputs, params: StatisticsParams, progress: Progress) -> xr.Dataset:
    source, selection = inputs.source, inputs.selection
    needed = needed_variables(selection.var, attrs_of(source), params)
    season = season_covered(source.times[:1_000_000], source.calendar)
    dates = " to ".join(f"{day} {MONTH_NAMES[month - 1]}" for month, day in (season.first, season.last))
    if only := selection.season or ("" if season == WHOLE_YEAR else dates):
        progress.note(f"The figures, return levels included, hold only for {only}.")
    if _is_map(source, selection, params):
        return _map(source, selection, needed, params, progress)
    if _has_many_places(source, selection):
        main = record_near(inputs.roles["compare"][0], source, selection, needed, MOST_SITES, progress)
    else:
        main = record_of(source, selection, needed, progress)
    others = [compared_record(other, selection, main, progress) for other in inputs.roles["compare"]]
    plan = with_tables(plan_for([main, *others], selection.var, params, progress), [main, *others])
    first = main.outline()
    sites, axis, places = Tracks(first).places, TimeAxis.of(first), first.drop_dims(["time", "member"], errors="ignore")
    has_sites, members = "site" in first.dims, first.sizes.get("member", 1)
    del first
    records = [[each.at(site) for each in (main, *others)] for site in sites]
    if params.regimes is not None:
        for site, own in zip(sites, records, strict=True):
            own += cluster_records(own[0], source, _episodes(params, source), site, progress)
    count, found = len(sites) * len(records[0]), []
    for done, record in enumerate(each for own in records for each in own):
        found.append(site_figures(plan, record, progress.part(done / count, (done + 1) / count)))
    if not any("mean" in figures for figures in found[:: len(records[0])]):
        raise ClimguiError(
            f"{listed(selection.var)}: the selection holds no values. Choose another place or period.", "var"
        )
    labels = _distinct([record.label for record in records[0]])
    catalogue = _catalogue(found, [each for own in records for each in own], len(labels), axis.calendar, has_sites)
    figures = {name: each.reshape(len(sites), len(labels), *each.shape[1:]) for name, each in stacked(found).items()}
    outer = {"site": len(sites) if has_sites else 0, "source": len(labels) if len(labels) > 1 else 0}
    data = as_dataset(
        _with_fixed_names(figures, plan, (len(sites), len(labels))), outer, _coords(plan) | {"source": labels}
    )
    data = data.assign(catalogue).assign_coords(places.coords)
    if len(labels) > 1:
        data["source_kind"] = "source", ["cluster" if each.labels else each.kind for each in records[0]]
        _note_steps([main, *others], progress)
    if params.regimes is not None:
        data["episode_name"] = "episode_cluster", list(_episodes(params, source).names)
    attrs = {"period": axis.span(), "step": str(axis.frequency), "calendar": axis.calendar, "members": members}
    attrs |= {"seasonal": int(bool(only)), "season_covered": only}
    return _described(data, plan, records[0][0], progress).assign_attrs(attrs)


def _map(
    source: Source, selection: Selection, needed: Sequence[str], params: StatisticsParams, progress: Progress
) -> xr.Dataset:
    record = record_of(source, selection, needed, progress, judge_members=False)
    figures, plan, figure, places = figure_maps(source, selection, record, params, progress)
    outer = dict(zip(space_dims(places), next(iter(figures.values())).shape, strict=False))
    data = as_dataset(figures, outer, _coords(plan)).assign_coords(places.coords)
    return _described(data, replace(plan, event=None), record, progress).assign_attrs(
        map=figure, event=_event_in_words(plan)
    )


def site_figures(plan: StatisticsPlan, record: SiteRecord, progress: Progress) -> Figures:
    by_variable = []
    for done, variable in enumerate(plan.variables):
        progress.report(0.8 * done / len(plan.variables), f"Describing {variable.label}")
        by_variable.append(_variable_figures(plan, record, variable, progress) if record.has(variable.name) else {})
    figures = stacked(by_variable)

    def can_tell(*formulas: Formula) -> bool:
        return bool(formulas) and record.has(*variables_in(formulas, plan.known))

    progress.report(0.8, "Finding weather windows and events")
    if plan.scatter and record.has(*plan.scatter):
        figures |= climate.scatter_table(record, plan.scatter)
    if can_tell(*plan.limits):
        figures |= operability.weather_windows(plan, record, progress)
        if plan.varied:
            figures |= operability.limit_table(plan, plan.varied, record, progress)
    if can_tell(*(formula for _, formula in plan.params.tasks)):
        figures |= operability.campaign(plan, record, progress)
    if plan.event and can_tell(plan.event):
        figures |= events(plan, record, progress)
    if record.behind:
        return with_intervals_of(site_figures(plan, record.behind, progress.without_notes().part(1, 1)), figures)
    return figures


def _variable_figures(
    plan: StatisticsPlan, record: SiteRecord, variable: DescribedVariable, progress: Progress
) -> Figures:
    sector = _sectors(plan, record, variable)
    steps, values = climate.values_of(record, variable)
    if not len(steps):
        return {}
    figures = climate.monthly_means(steps, values, variable) | climate.percentiles(steps, values, variable)
    figures |= climate.distribution(steps, values, variable)
    if record.kind != "scenarios":
        figures |= climate.annual_figures(steps, values, variable, plan.years, trends=record.kind == "record")
    if sector is not None and plan.roses:
        figures |= climate.rose(steps, values, sector, variable, plan.roses[variable.name], plan.sectors)
    tails = [
        _tail_figures(TailAnalysis.of(tail, plan, variable, record.kind, steps, values), tail, sector, progress)
        for tail in TAILS
    ]
    return figures | stacked(tails)


def _sectors(plan: StatisticsPlan, record: SiteRecord, variable: DescribedVariable) -> np.ndarray | None:
    if variable.direction is None or not record.has(variable.direction):
        return None
    return climate.directions_at(record, variable, plan.sectors)


def _tail_figures(analysis: TailAnalysis, tail: str, sector: np.ndarray | None, progress: Progress) -> Figures:
    progress.check()
    figures = analysis.return_levels()
    if tail not in analysis.plan.tails_of(analysis.variable):
        return figures
    figures |= analysis.diagnostics()
    progress.check()
    figures |= analysis.by_season()
    return figures if sector is None else figures | analysis.by_sector(sector)


def _with_fixed_names(figures: Figures, plan: StatisticsPlan, outer: tuple[int, int]) -> Figures:
    """The names that the manual promises are always there, if only as NaN."""
    shapes = {
        "return_level": (len(plan.variables), len(TAILS), len(plan.periods)),
        "window_share": (13,),
        "waiting_time": (13, len(layout.QUANTILES)),
    }
    for name, shape in shapes.items():
        figures = layout.with_interval(name, np.full((3, *outer, *shape), np.nan)) | figures
    return figures


def _coords(plan: StatisticsPlan) -> dict[str, Any]:
    def numbers(dim: str, values: Any, units: str) -> tuple[str, Any, dict[str, str]]:
        return dim, values, {"units": units}

    coords = {
        "variable": [variable.label for variable in plan.variables],
        "tail": list(TAILS),
        "month": np.arange(1, 13),
        "hour": np.arange(24),
        "year": plan.years,
        "season": list(SEASONS),
        "fitted_to": list(layout.METHODS),
        "annual_statistic": list(layout.ANNUAL),
        "start_day": list(layout.START_DAYS),
        "quantile": layout.QUANTILES,
        "percent": layout.PERCENTS,
        "exceedance": numbers("exceedance", layout.EXCEEDANCES, "%"),
        "return_period": numbers("return_period", plan.periods, "year"),
        "curve_period": numbers("curve_period", plan.curve_periods, "year"),
        "sector": numbers("sector", np.arange(plan.sectors) * 360 / plan.sectors, "degree"),
    }
    for dim, (name, classes) in zip(("scatter_row", "scatter_column"), (plan.scatter or {}).items(), strict=False):
        coords[dim] = dim, classes.names, {"long_name": name, "units": classes.units}
    if varied := plan.varied:
        coords["limit"] = "limit", list(varied.values), {"long_name": f"{varied.name} {varied.comparison}"}
        coords["length"] = numbers("length", np.array(varied.lengths) / HOUR, "h")
    return coords


def _described(data: xr.Dataset, plan: StatisticsPlan, record: SiteRecord, progress: Progress) -> xr.Dataset:
    """With the units and the words that the figures need."""
    variables, params = plan.variables, plan.params
    waves = [each.label for each in variables if each.quantity.family == "wave_height" and not each.running]
    if "variable" in data.dims:
        totals = [amount_units(each.units) if each.is_amount else each.units for each in variables]
        data["variable_units"] = "variable", [each.units for each in variables]
        data["total_units"] = "variable", totals
        data["trend_units"] = "variable", [f"{units} per decade".strip() for units in totals]
        data["variable_title"] = "variable", [each.title for each in variables]
        data["variable_tails"] = "variable", [" ".join(plan.tails_of(each)) for each in variables]
    if "rose_share" in data and plan.roses:
        classes = [None if each.running else plan.roses.get(each.name) for each in variables]
        names = stacked([{"names": np.array(each.names)} if each else {} for each in classes])["names"]
        data["rose_class_name"] = ("variable", "rose_class"), names[:, : data.sizes["rose_class"]]
        data["rose_units"] = "variable", [each.units if each else "" for each in classes]
        data["rose_direction"] = "variable", [each.direction or "" for each in variables]
        conventions = [direction_convention(plan.known[each.direction]) if each.direction else "" for each in variables]
        data["rose_convention"] = "variable", conventions
    if plan.event and "event_count" in data:
        sides = first_comparison(plan.event, record)
        sample = operability.data_for([plan.event], record).isel(time=slice(1000))
        units = str(formula_values(sides[0], sample, progress.without_notes()).attrs.get("units", "")) if sides else ""
        data["peak_units"] = (), units
        data["severity_units"] = (), product_units(units, "h") if sides and units != "1" else "h"
    if "year" in data.dims:
        by_year = [each for each in data.values() if "year" in each.dims and each.dtype.kind == "f"]
        data = data.isel(year=np.any([each.notnull().any(set(each.dims) - {"year"}) for each in by_year], axis=0))
    return data.assign_attrs(
        name=record.label,
        kind=record.kind,
        interval_from="record" if record.behind else "length",
        window_limits=limits_in_words(params.limits or plan.limits, plan.units),
        event=_event_in_words(plan),
        extremes_from=plan.extremes_from,
        at_sea=int(bool(waves)),
        waves=waves[0] if waves else "",
        ice_season=int(plan.is_ice_season),
    )


def _event_in_words(plan: StatisticsPlan) -> str:
    if not plan.event:
        return ""
    words = limits_in_words([plan.event], plan.units)
    if not plan.params.event_length:
        return words
    length, units = in_hours_or_days(np.array(parse_duration(plan.params.event_length) / HOUR))
    return f"{words} for at least {length:g} {units}"


def _catalogue(
    found: Sequence[Figures], records: Sequence[SiteRecord], sources: int, calendar: str, has_sites: bool
) -> dict[str, Any]:
    """One list of the events of all sources and sites, which it takes out of `found`."""
    parts = []
    for position, (figures, record) in enumerate(zip(found, records, strict=True)):
        if columns := {name: figures.pop(name) for name in CATALOGUE if name in figures}:
            own = record.outline()["time"].attrs["calendar"]
            for name in _EVENT_TIMES:
                columns[name] = to_time(*to_dates(columns[name], own), calendar)
            site, source = np.divmod(np.full(len(columns["event_start"]), position), sources)
            unnamed = {"event_member": np.zeros_like(site), "event_scenario": np.full(len(site), "")}
            parts.append({**unnamed, **columns, "event_site": site, "event_source": source})
    described = dict(CATALOGUE) if parts else {}
    if not any(part["event_member"].any() for part in parts):
        described.pop("event_member", None)
    if not any(part["event_scenario"][0] for part in parts):
        described.pop("event_scenario", None)
    if parts and has_sites:
        described["event_site"] = "1", "position of the event's site"
    if parts and sources > 1:
        described["event_source"] = "1", "position of the event's source"
    variables = {}
    for name, (units, long_name) in described.items():
        if name in parts[0]:
            attrs = attrs_for(long_name, units) | (time_attrs(calendar) if name in _EVENT_TIMES else {})
            variables[name] = "event", np.concatenate([part[name] for part in parts]), attrs
    return variables


def _distinct(labels: Sequence[str]) -> list[str]:
    return [f"{label} ({n + 1})" if (n := labels[:at].count(label)) else label for at, label in enumerate(labels)]


def _note_steps(records: Sequence[SiteRecord], progress: Progress) -> None:
    steps = {each.label: str(frequency_of(each.outline())) for each in records}
    if len(set(steps.values())) > 1:
        progress.note(
            f"The time steps differ: {listed(f'{step} in {label}' for label, step in steps.items())}. "
            "A longer step gives milder extremes and more windows."
        )
