"""Prepare the record, run an engine, and validate what it made.

An engine is a function `simulate(record, timeline, params, progress)`. It yields `SeriesSegment`s, in any order, that
cover the timeline in every realisation. It draws only from `record.usable` steps, keeps the hour of day, applies the
spell factors, and takes its randomness from `params.seed`. Other changes, limits, rounding and storage are done for it.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.generate import clusters
from climgui.analyses.generate.changes import ClimateChanges, changed_variables, check_entries
from climgui.analyses.generate.climate import TargetClimate
from climgui.analyses.generate.delivered import change_checks, change_variables, delivered_changes
from climgui.analyses.generate.delivery import AppliedChanges
from climgui.analyses.generate.derived import Definition, DerivedVariables, definitions, made_of
from climgui.analyses.generate.gaps import usable_record
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import MOST_COLUMNS, GeneratorRecord, check_size, prepare
from climgui.analyses.generate.season import SyntheticTimeline, season_of, timeline_for
from climgui.analyses.generate.series import SOURCE_VARIABLES, SyntheticSeries, check_disk
from climgui.analyses.generate.spells import tuned_spells
from climgui.analyses.generate.split_sample import halves, span_of, trial_params
from climgui.analyses.generate.trend import check_reach
from climgui.analyses.generate.validation.comparison import ValidationBasis
from climgui.analyses.generate.validation.dataset import held_out_checks, validate
from climgui.analyses.generate.validation.windows import WeatherWindow
from climgui.analyses.window_limits import check_conditions, check_names, limit_formula, variables_in
from climgui.cf.calendars import to_dates
from climgui.cf.seasons import Season
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import cells_as_sites

_GENERIC_YEARS = 20
_GENERIC_VALUES = 4_000_000


def select(source: Source, selection: Selection, params: GenerateParams) -> Selection:
    if params.regimes is not None:
        clusters.checked_episodes(params.regimes, params.regime)
        clusters.check_dates(params.regimes, source)
        selection = clusters.at_place_of(params.regimes, source, selection)
    if selection.var and params.driver in source.variables and params.driver not in selection.var:
        selection = selection.replace(var=(params.driver, *selection.var))
    known = {name: info.attrs for name, info in source.all_variables.items()}
    limits = [limit_formula(text, known) for text in params.window_limit]
    for limit in limits:
        check_names(limit, known)
        check_conditions(limit, known)
    if selection.var:
        selection = selection.replace(var=tuple(dict.fromkeys([*selection.var, *variables_in(limits, known)])))
    names = selection.var or source.default_variables
    generated = [*names, *made_of(definitions(source, selection, names), names)]
    changed_variables(params, generated)
    check_entries(params, generated, _months_of(Season.parse(selection.season)) if selection.season else range(12))
    if params.climate_of is not None and len(source.times):
        check_reach(params.climate_of, *to_dates(source.times[[0, -1]], source.calendar).year.tolist())
    is_narrowed = selection.changed().keys() & {*clusters.PLACE_OPTIONS, "coarsen"}
    if source.lat is not None and source.lon is not None and not is_narrowed:
        cells = source.lat.size * (source.lon.size if source.lat.ndim == 1 and not source.sites else 1)
        check_size(cells * (len(selection.var) or 1))
    return selection


def _months_of(season: Season) -> list[int]:
    """From 0, in their order."""
    months = range(season.first[0] - 1, season.last[0] + (12 if season.crosses_new_year else 0))
    return list(dict.fromkeys(month % 12 for month in months))


def compute(inputs: Inputs, params: GenerateParams, progress: Progress) -> xr.Dataset:
    data, defined = _with_ingredients(inputs, params, progress)
    if params.regimes is not None:
        data = clusters.as_clustered(data, params.regimes)
        clusters.note_other_record(params.regimes, inputs, data, progress)
        if params.regime is not None:
            data = clusters.pool_sites(data, params.regimes, progress)
    observed = _prepared(data, _asked_for(data, inputs.selection, params), params, progress)
    data = data.drop_vars(data.data_vars.keys() - {column.variable for column in observed.columns})
    season = season_of(observed)
    check_entries(params, list(map(str, data)), dict.fromkeys(season.month_of(np.arange(season.length)).tolist()))
    changes, window = ClimateChanges.of(params, observed), WeatherWindow.of(observed, data, params, progress)
    climate = TargetClimate(inputs, data, observed, params, progress)
    changing = climate.changed_variables | changed_variables(params, list(map(str, data)))
    derived = DerivedVariables.fit(observed, data, inputs.source, defined, changing, progress)
    record, split = derived.in_record(climate.record), {}
    if params.split_sample:
        split = _split_sample(data, derived, window, params, progress.part(0, 0.3, "Testing on half of the record"))
        progress = progress.part(0.3, 1)
    changes.check_spells(record)
    trial = None
    if changes.changes_spells:
        params, trial = tuned_spells(record, params, progress.part(0, 0, "Tuning the spells"))
    applied = AppliedChanges.fit(record, changes, params.tails, trial, progress)
    del trial
    ends = (0.7, 0.7) if record.cluster is None else (0.5, 0.7)
    series = _generate(record, data, applied, params, progress.part(0, ends[0], "Generating"), changes)
    derived.in_series(series, progress)
    generic = None
    if record.cluster is not None:
        generic = _generic(
            record, data, replace(applied, columns={}), params, progress.part(*ends, "Generating from the whole record")
        )
    progress = progress.part(0.7, 1, "Validating")
    run_shares = changes.shares(series.timeline.decimal_years) if changes.ramps else {}
    expected = derived.in_record(applied.changed_record(series.timeline.season, run_shares))
    basis = ValidationBasis(observed, expected, applied.limits, window, changes.changes_spells, bool(changes.ramps))
    delivered = [*climate.delivered(series, changes), *delivered_changes(series, changes, applied, progress)]
    validation = validate(series, basis, generic, change_checks(delivered), progress)
    validation.update(change_variables(delivered) | climate.trend.variables() | split)
    if params.regimes is not None and "cluster_colour" in params.regimes.data and "cluster_name" in validation:
        validation["cluster_colour"] = validation["cluster_name"].dims, params.regimes.data["cluster_colour"].to_numpy()
    return _with_validation(series, validation).assign_attrs(
        climate.attrs(),
        driver=record.driver.variable,
        record_years=_years_of(record, series.timeline),
        states="low and high" if record.dry_threshold is None else "dry and wet",
        limits="; ".join(applied.limits.in_words()),
        season="" if series.timeline.season.is_whole_year else str(series.timeline.season),
    )


def _with_ingredients(
    inputs: Inputs, params: GenerateParams, progress: Progress
) -> tuple[xr.Dataset, dict[str, Definition]]:
    """The selected data and what their derived variables are made of, with the definitions of those to work out."""
    source, selection = inputs.source, inputs.selection
    # An exported series that is read back holds these, and they are not weather.
    data = cells_as_sites(inputs.data).drop_vars([*SOURCE_VARIABLES, "realisation"], errors="ignore")
    names = list(map(str, data))
    defined = definitions(source, selection, names)
    changed = changed_variables(params, [*names, *made_of(defined, names)])
    for name in changed & defined.keys():
        if also := sorted(changed.intersection(made_of(defined, [name]))):
            raise ClimguiError(
                f"{name} is worked out from {listed(also)}, and both are given a change. Put that of {name} into its "
                "formula.",
                "derive",
            )
        del defined[name]
    defined = {name: each for name, each in defined.items() if name in (*names, *made_of(defined, names))}
    if lacking := tuple(name for name in made_of(defined, names) if name not in data):
        size = source.size_of(selection.replace(var=lacking))
        count = len(lacking) * math.prod(count for dim, count in size.items() if dim not in ("time", "member"))
        if count > MOST_COLUMNS and not changed.intersection(lacking):
            progress.note(f"{listed(defined)} is copied from the record: it is made of {count:,} series, too many.")
            return _without_formulas(data, ()), {}
        check_size(count)
        more = cells_as_sites(source.read(selection.replace(var=lacking), progress.without_notes().part(0, 0)))
        data = xr.merge([data, more], compat="override", join="outer", combine_attrs="override")
        progress.note(f"Generated too, since formulas need them: {listed(lacking)}.")
    return _without_formulas(data, defined), defined


def _without_formulas(data: xr.Dataset, kept: Collection[str]) -> xr.Dataset:
    """A variable that is copied no longer has the values of its formula."""
    data = data.copy()
    for name in data.data_vars.keys() - kept:
        data[name].attrs.pop("formula", None)
    return data


def _prepared(data: xr.Dataset, asked: set[str], params: GenerateParams, progress: Progress) -> GeneratorRecord:
    record = usable_record(prepare(data, params, progress), asked, progress)
    if params.regimes is None:
        return record
    return clusters.with_clusters(record, data, params.regimes, params.regime, progress)


def _split_sample(
    data: xr.Dataset, derived: DerivedVariables, window: WeatherWindow, params: GenerateParams, progress: Progress
) -> dict[str, Any]:
    """The result's `split_` variables."""
    quiet, params = progress.without_notes(), replace(params, driver=derived.record.driver.variable)
    first, second = halves(data, derived.record, lambda half: _prepared(half, set(map(str, data)), params, quiet))
    params = trial_params(params, first)
    applied = AppliedChanges.fit(first, ClimateChanges.of(params, first), params.tails, None, quiet)
    series = _generate(first, data, applied, params, quiet.part(0, 0.6))
    DerivedVariables.fit(first, data, derived.source, derived.defined, (), quiet).in_series(series, quiet)
    checks = held_out_checks(series, ValidationBasis(second, second, applied.limits, window), quiet.part(0.6, 1))
    return checks | {"split_years": ("split_half", np.array([span_of(first), span_of(second)]))}


def _with_validation(series: SyntheticSeries, validation: xr.Dataset) -> xr.Dataset:
    """A variable whose name the validation needs gets an underscore after it."""
    renamed = {name: f"{name}_" for name in series.names if name in {*validation.variables, *validation.dims}}
    result = series.to_dataset().rename(renamed)
    result.update(validation)
    result["series_variable"] = "series", [renamed.get(name, name) for name in validation["series_variable"].values]
    return result.assign_attrs(validation.attrs)


def _asked_for(data: xr.Dataset, selection: Selection, params: GenerateParams) -> set[str]:
    """The variables that the user named: in the selection, or else in a change or a window's limit."""
    names = list(map(str, data))
    if selection.var:
        return set(names)
    limited = variables_in([limit_formula(text, names) for text in params.window_limit], data)
    return changed_variables(params, names) | set(limited)


def _years_of(record: GeneratorRecord, timeline: SyntheticTimeline) -> float:
    """How many years, or seasons, the days that are drawn from make. Pooled sites share their years."""
    days = np.count_nonzero(record.usable) / record.steps_per_day
    return float(days / timeline.coverage.sum() / record.pooled_sites)


def _generate(
    record: GeneratorRecord,
    data: xr.Dataset,
    applied: AppliedChanges,
    params: GenerateParams,
    progress: Progress,
    changes: ClimateChanges | None = None,
) -> SyntheticSeries:
    if params.engine == "weathergen":
        from climgui.analyses.generate.weathergen import simulate
    else:
        from climgui.analyses.generate.native import simulate

    check_disk(record, params)
    timeline = timeline_for(record, params, progress)
    series = SyntheticSeries(record, timeline, params.realisations, data)

    def finish(values: np.ndarray, positions: np.ndarray, days: slice) -> None:
        shares = changes.shares(timeline.decimal_years[days]) if changes and changes.ramps else {}
        applied.finish(values, positions, timeline.year_day[days], shares)

    series.fill(simulate(record, timeline, params, progress), finish)
    return series


def _generic(
    record: GeneratorRecord, data: xr.Dataset, applied: AppliedChanges, params: GenerateParams, progress: Progress
) -> SyntheticSeries | None:
    """A short run of the same engine from the whole record, to show what the cluster changes."""
    whole = replace(record, usable=record.complete, labels=None, cluster=None, cluster_names=())
    affordable = max(_GENERIC_VALUES // (365 * record.steps_per_day * len(record.columns)), 2)
    years = min(params.years * params.realisations, _GENERIC_YEARS, affordable)
    plain = GenerateParams(years=years, seed=params.seed, engine=params.engine, driver=params.driver)
    unnoted = progress.without_notes()
    try:
        return _generate(whole, data, applied, plain, unnoted)
    except ClimguiError as error:
        progress.note(f"There is no generic series to compare with. {error}")
        return None
