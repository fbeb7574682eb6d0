"""The one function behind the window, the command line and the API."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from climgui import __version__
from climgui.analyses import all_analyses, analysis_named, result_type
from climgui.analyses.analysis import Analysis
from climgui.cf.titles import describing_inputs
from climgui.core.errors import ClimguiError
from climgui.core.options import Option, Options, share_out
from climgui.core.progress import Progress
from climgui.core.provenance import DATA, InputRecord, Provenance
from climgui.core.result import Result
from climgui.data import inputs
from climgui.data.inputs import Data, Input, Inputs, OpenInput, as_paths, no_series, record_result, record_source
from climgui.data.merging import WITH, merged
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.formats.finding import expand_patterns
from climgui.io.formats.netcdf import OPEN_FILES
from climgui.io.read_options import ReadOptions
from climgui.io.results import load_result, saved_analysis

_READING_SHARE = 0.1


def run(name: str, data: Data | Input, options: Mapping[str, Any], progress: Progress | None = None) -> Result:
    """Validate, open, compute and stamp. `options` holds read options, the selection and the analysis's `Params`."""
    analysis, progress = analysis_named(name), progress or Progress()
    if isinstance(data, Input):
        data, options = data.data, {**data.options, **options}
    reading, chosen, given = share_out(options, name, ReadOptions, Selection, analysis.params)
    params, selection = _params_of(analysis, given), Selection(**chosen)

    with OPEN_FILES.kept():
        opened = _checked_inputs(analysis, data, ReadOptions(**reading), selection, params, progress)
    source, selection = opened.source, opened.selection
    provenance = _stamp(analysis, opened, params)
    numbers = analysis.computation().compute(opened, params, progress.part(_READING_SHARE, 1, analysis.title))
    if name in all_analyses():
        infos = source.all_variables
        used = dict.fromkeys([*selection.var, *infos])  # these first, since only so many are kept
        numbers.attrs |= describing_inputs(
            {each: infos[each].attrs for each in used if each in infos}, selection.anomaly
        )
    progress.report(1)
    return analysis.result_type()(numbers, provenance, (*source.notes, *progress.notes))


def _checked_inputs(
    analysis: Analysis[Any], data: Data, reading: ReadOptions, selection: Selection, params: Options, progress: Progress
) -> Inputs:
    source = open_source(data, reading, progress.part(0, 0, "Opening"))
    if analysis.name in all_analyses() and (saved := _saved_alone(source.files)):
        raise no_series(source.name, saved)
    reading_progress = progress.part(0, _READING_SHARE, "Reading")
    roles = {
        role.name: [_open_role(role, each, reading_progress) for each in _given_under(role, params)]
        for role in analysis.roles
        if role.kind == "input"
    }
    source, selection = with_definitions(
        joined(analysis, source, selection, params, roles[WITH], reading_progress), selection
    )
    selection = analysis.computation().select(source, selection, params)
    opened = Inputs(source, selection, reading_progress, roles)
    analysis.check_inputs(opened, params)
    _warn_of_doubts(opened, "", progress.part(0, 0, "Checking"))
    for other in (each for given_under in roles.values() for each in given_under):
        _warn_of_doubts(other, f"{other.source.name}: ", progress.part(0, 0, "Checking"))
    return opened


def check(
    name: str, source: Source, options: Mapping[str, Any], roles: Mapping[str, Sequence[OpenInput]] | None = None
) -> None:
    """Refuse what `run` would refuse before it reads a value. `options` holds the selection and the `Params`.

    `roles` are the other inputs, if they have been opened.
    """
    analysis = analysis_named(name)
    chosen, given = share_out(options, name, Selection, analysis.params)
    params = _params_of(analysis, given)
    source, selection = with_definitions(source, Selection(**chosen))
    selection = analysis.computation().select(source, selection, params)
    if roles:
        analysis.check_inputs(Inputs(source, selection, Progress(), roles), params)


def joined(
    analysis: Analysis[Any],
    source: Source,
    selection: Selection,
    params: Options,
    others: Sequence[OpenInput],
    progress: Progress,
) -> Source:
    """The source with the variables of the added files, as this analysis takes them."""
    return merged(source, selection, others, progress, analysis.forecasting(selection, params))


def _params_of(analysis: Analysis[Any], given: dict[str, Any]) -> Any:
    earlier = {role.name: _earlier(role, given.get(role.name)) for role in analysis.roles if role.kind == "result"}
    return analysis.params(**given | earlier)


def load(path: str | Path) -> Result:
    """Open a result that was saved whole as `.nc`, by this or an earlier release."""
    return load_result(path, result_type)


def open_source(data: Data, read_options: ReadOptions, progress: Progress) -> Source:
    """Open anything that holds series or fields. A saved result that has series stands for them."""
    paths = expand_patterns(as_paths(data))
    if (saved := _saved_alone(paths)) and result_type(saved).series is not Result.series:
        data = load(paths[0])
    return inputs.open_source(data, read_options, progress)


def with_definitions(source: Source, selection: Selection) -> tuple[Source, Selection]:
    """An analysis sees derived variables as it sees stored ones, and renamed ones by their new names."""
    source = source.defining(selection)
    if selection.rename and selection.var:
        selection = selection.replace(var=source.variables_of(Selection(var=selection.var)))
    return source, selection


def _saved_alone(paths: Sequence[Path]) -> str | None:
    """The analysis whose saved result is the only file. An extract is a data file like any other."""
    saved = saved_analysis(paths[0]) if len(paths) == 1 else None
    return saved if saved in all_analyses() else None


def _earlier(role: Option, given: Any) -> Result | None:
    if isinstance(given, Result | None):
        return given and given.as_seen()
    if len(paths := as_paths(given)) != 1:
        raise ClimguiError(
            f"{role.name} takes an earlier result or its saved .nc file, and was given a {type(given).__name__}. "
            "Run the analysis that makes that result first.",
            role.name,
        )
    try:
        return load(paths[0])
    except ClimguiError as error:
        raise ClimguiError(f"{role.name}: {error}", role.name) from None


def _given_under(role: Option, params: Options) -> list[Any]:
    value = getattr(params, role.name)
    return list(value) if role.many else [] if value is None else [value]


def _open_role(role: Option, given: Input, progress: Progress) -> OpenInput:
    try:
        source = open_source(given.data, given.read_options, progress.part(0, 0, "Opening"))
    except ClimguiError as error:
        raise error.of_input(role.name, role.name.removesuffix("_")) from None
    for note in source.notes:
        progress.note(f"{source.name}: {note}")
    return OpenInput(*with_definitions(source, given.selection), progress)


def _warn_of_doubts(given: OpenInput, prefix: str, progress: Progress) -> None:
    source = given.source.defining(given.selection)
    known = source.all_variables
    chosen = [name for name in source.variables_of(given.selection) if name in known]
    for doubt in source.doubts(chosen, progress):
        progress.warn(f"{prefix}{doubt.finding} {doubt.advice}")


def _stamp(analysis: Analysis[Any], opened: Inputs, params: Options) -> Provenance:
    records: list[InputRecord] = [record_source(DATA, opened.source, opened.selection)]
    for role in analysis.roles:
        if role.kind == "result":
            records += [record_result(role.name, result) for result in _given_under(role, params)]
        else:
            records += [record_source(role.name, each.source, each.selection) for each in opened.roles[role.name]]
    roles = {role.name for role in analysis.roles}
    plain = {name: value for name, value in params.to_json(defaults=True).items() if name not in roles}
    created = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return Provenance(analysis.name, tuple(records), plain, __version__, created)
