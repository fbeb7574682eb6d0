"""Prepare the record, run an engine, and validate what it made.

An engine is a function `simulate(record, timeline, params, progress)`. It yields `SeriesSegment`s, in any order, that
cover the timeline in every realisation. It draws only from `record.usable` steps, keeps the hour of day, applies the
spell factors, and takes its randomness from `params.seed`. Other changes, limits, rounding and storage are done for it.
"""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate import clusters
from climgui.analyses.generate.changes import ClimateChanges, changed_variables
from climgui.analyses.generate.delivered import delivered_changes
from climgui.analyses.generate.delivery import AppliedChanges
from climgui.analyses.generate.gaps import usable_record
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord, check_size, prepare
from climgui.analyses.generate.season import SyntheticTimeline, timeline_for
from climgui.analyses.generate.series import SOURCE_VARIABLES, SyntheticSeries, check_disk
from climgui.analyses.generate.spells import tuned_spells
from climgui.analyses.generate.statistics import WeatherWindow
from climgui.analyses.generate.validation import validate
from climgui.analyses.window_limits import limit_formula, variables_in
from climgui.core.errors import ClimguiError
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
    changed_variables(params, selection.var or source.default_variables)
    is_narrowed = selection.changed().keys() & {*clusters.PLACE_OPTIONS, "coarsen"}
    if source.lat is not None and source.lon is not None and not is_narrowed:
        cells = source.lat.size * (source.lon.size if source.lat.ndim == 1 and not source.sites else 1)
        check_size(cells * (len(selection.var) or 1))
    return selection


def compute(inputs: Inputs, params: GenerateParams, progress: Progress) -> xr.Dataset:
    data = cells_as_sites(inputs.data)
    # An exported series that is read back holds these, and they are not weather.
    data = data.drop_vars([*SOURCE_VARIABLES, "realisation"], errors="ignore")
    if params.regimes is not None:
        data = clusters.as_clustered(data, params.regimes)
        clusters.note_other_record(params.regimes, inputs, data, progress)
        if params.regime is not None:
            data = clusters.pool_sites(data, params.regimes, progress)
    record = prepare(data, params, progress)
    record = usable_record(record, _asked_for(data, inputs.selection, params), progress)
    data = data.drop_vars(data.data_vars.keys() - {column.variable for column in record.columns})
    if params.regimes is not None:
        record = clusters.with_clusters(record, data, params.regimes, params.regime, progress)
    changes, window = ClimateChanges.of(params, record), WeatherWindow.of(record, data, params, progress)
    changes.check_spells(record)
    trial = None
    if changes.changes_spells and params.engine == "native":
        params, trial = tuned_spells(record, params, progress.part(0, 0, "Tuning the spells"))
    applied = AppliedChanges.fit(record, changes, params.tails, trial, progress)
    del trial
    ends = (0.7, 0.7) if record.cluster is None else (0.5, 0.7)
    series = _generate(record, data, applied, params, progress.part(0, ends[0], "Generating"))
    generic = None
    if record.cluster is not None:
        generic = _generic(
            record, data, replace(applied, columns={}), params, progress.part(*ends, "Generating from the whole record")
        )
    result = series.to_dataset()
    validation = validate(series, generic, window, changes, progress.part(0.7, 1, "Validating"))
    validation.update(delivered_changes(series, changes, applied, progress))
    taken = {*validation.variables, *validation.dims}
    renamed = {name: f"{name}_" for name in series.names if name in taken}
    result = result.rename(renamed)
    result.update(validation)
    result["series_variable"] = "series", [renamed.get(name, name) for name in validation["series_variable"].values]
    return result.assign_attrs(
        validation.attrs,
        driver=record.driver.variable,
        record_years=_years_of(record, series.timeline),
        states="low and high" if record.dry_threshold is None else "dry and wet",
        limits="; ".join(applied.limits.in_words()),
        season="" if series.timeline.season.is_whole_year else str(series.timeline.season),
    )


def _asked_for(data: xr.Dataset, selection: Selection, params: GenerateParams) -> set[str]:
    """The variables that the user named: in the selection, or else in a change or a window's limit."""
    names = list(map(str, data))
    if selection.var:
        return set(names)
    limited = variables_in([limit_formula(text, names) for text in params.window_limit], data)
    return changed_variables(params, names) | set(limited)


def _years_of(record: GeneratorRecord, timeline: SyntheticTimeline) -> float:
    """How many years, or seasons, the days that are drawn from make."""
    return float(np.count_nonzero(record.usable) / record.steps_per_day / timeline.coverage.sum())


def _generate(
    record: GeneratorRecord, data: xr.Dataset, applied: AppliedChanges, params: GenerateParams, progress: Progress
) -> SyntheticSeries:
    if params.engine == "weathergen":
        from climgui.analyses.generate.weathergen import simulate
    else:
        from climgui.analyses.generate.native import simulate

    check_disk(record, params)
    timeline = timeline_for(record, params, progress)
    series = SyntheticSeries(record, timeline, params.realisations, data)
    series.fill(simulate(record, timeline, params, progress), applied.finish)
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
