"""Prepare the record, run an engine, and validate what it made."""

from dataclasses import replace

import xarray as xr

from climgui.analyses.generate.changes import Changes
from climgui.analyses.generate.clusters import checked_episodes, pool_sites
from climgui.analyses.generate.engine import engine_named
from climgui.analyses.generate.limits import Limits
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.preparation import check_size, prepare
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import OWN_NAMES, Series
from climgui.analyses.generate.timeline import timeline_for
from climgui.analyses.generate.validation import validate
from climgui.analyses.generate.windows import Window
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import DATA
from climgui.core.result import Result
from climgui.data.inputs import Inputs, record_source
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import cells_as_sites

_GENERIC_YEARS = 20
_GENERIC_VALUES = 4_000_000
_PLACE = ("point", "box", "site", "box_mean", "level", "member")


def select(source: Source, selection: Selection, params: GenerateParams) -> Selection:
    if params.regimes is not None:
        checked_episodes(params.regimes, params.regime)
        if not selection.changed().keys() & set(_PLACE[:4]) and _is_record_of(params.regimes, source):
            # With no place given, it is that of the clusters.
            theirs = params.regimes.provenance.selection
            selection = selection.replace(
                **{name: theirs[name] for name in _PLACE if name in theirs} | selection.changed()
            )
    if selection.var and params.driver in source.variables and params.driver not in selection.var:
        selection = selection.replace(var=(params.driver, *selection.var))
    if (
        source.lat is not None
        and source.lon is not None
        and not (selection.changed().keys() & {*_PLACE[:4], "coarsen"})
    ):
        cells = source.lat.size * (source.lon.size if source.lat.ndim == 1 and not source.sites else 1)
        check_size(cells * (len(selection.var) or 1))
    return selection


def _is_record_of(clusters: Result, source: Source) -> bool:
    return clusters.provenance.data.fingerprint == record_source(DATA, source, Selection()).fingerprint


def compute(inputs: Inputs, params: GenerateParams, progress: Progress) -> xr.Dataset:
    data = cells_as_sites(inputs.data)
    # A synthetic series that is read back holds these, and they are not weather.
    data = data.drop_vars([*OWN_NAMES, "realisation"], errors="ignore")
    if params.regimes is not None and params.regime is not None:
        data = pool_sites(data, params.regimes, progress)
    record = prepare(data, params, progress)
    changes, window = Changes.of(params, record), Window.of(record, params)
    if changes.changes_spells:
        progress.note("The spell factors change the share of wet or high days, and with it the means.")
    limits = Limits.of(record, changes.changed_columns)
    ends = (0.7, 0.7) if record.cluster is None else (0.5, 0.7)
    series = _generate(record, data, limits, params, progress.part(0, ends[0], "Generating"))
    generic = None
    if record.cluster is not None:
        generic = _generic(record, data, limits, params, progress.part(*ends, "Generating from the whole record"))
    result = series.to_dataset()
    validation = validate(series, generic, window, changes, progress.part(0.7, 1, "Validating"))
    taken = {*validation.variables, *validation.dims}
    renamed = {name: f"{name}_" for name in series.names if name in taken}
    result = result.rename(renamed)
    result.update(validation)
    result["series_variable"] = "series", [renamed.get(name, name) for name in validation["series_variable"].values]
    return result.assign_attrs(
        validation.attrs,
        driver=record.columns[record.drivers[0]].variable,
        states="low and high" if record.dry_threshold is None else "dry and wet",
        limits="; ".join(limits.in_words()),
        season="" if series.timeline.cycle.is_whole_year else str(series.timeline.cycle),
    )


def _generate(
    record: GeneratorRecord, data: xr.Dataset, limits: Limits, params: GenerateParams, progress: Progress
) -> Series:
    timeline = timeline_for(record, params, progress)
    series = Series(record, timeline, params.realisations, data)
    series.fill(engine_named(params.engine).simulate(record, timeline, params, progress), limits)
    return series


def _generic(
    record: GeneratorRecord, data: xr.Dataset, limits: Limits, params: GenerateParams, progress: Progress
) -> Series | None:
    """A short run of the same engine from the whole record, to show what the cluster changes."""
    whole = replace(record, usable=record.complete, labels=None, cluster=None, cluster_names=())
    affordable = max(_GENERIC_VALUES // (365 * record.steps_per_day * len(record.columns)), 2)
    years = min(params.years * params.realisations, _GENERIC_YEARS, affordable)
    plain = GenerateParams(years=years, seed=params.seed, engine=params.engine, driver=params.driver)
    unnoted = progress.part(0, 1)
    unnoted.notes = []
    try:
        return _generate(whole, data, limits, plain, unnoted)
    except ClimguiError as error:
        progress.note(f"There is no generic series to compare with. {error}")
        return None
