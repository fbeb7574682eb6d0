"""The one function behind the window, the command line and the API."""

from typing import Any

from climgui.analyses import analysis_named
from climgui.analyses.inputs import Inputs
from climgui.core.errors import ClimguiError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.provenance import stamp
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.results import load_result

EXTRACT = "extract"
_READING_SHARE = 0.1


def run(name: str, source: Source, options: dict[str, Any], progress: Progress | None = None) -> Result:
    """Validate, read, compute and stamp. `options` holds fields of `Selection` and of the analysis's `Params`."""
    analysis, progress = analysis_named(name), progress or Progress()
    chosen = {o.name: options[o.name] for o in options_of(Selection) if o.name in options}
    given = {o.name: options[o.name] for o in options_of(analysis.params) if o.name in options}
    if unknown := sorted(options.keys() - chosen.keys() - given.keys()):
        raise ClimguiError(f"{name} has no option {', '.join(unknown)}. See `climgui {name} --help`.")
    for declared in options_of(analysis.params):
        if declared.kind == "result" and not isinstance(given.get(declared.name), Result | None):
            given[declared.name] = load_result(given[declared.name])
    params = analysis.params(**given)
    selection = analysis.select(source, Selection(**chosen), params)
    provenance = stamp(name, source, selection, params)

    inputs = Inputs(source, selection, progress.part(0, _READING_SHARE, "Reading"))
    data = analysis.compute(inputs, params, progress.part(_READING_SHARE, 1, analysis.title))
    progress.report(1)
    return Result(data, provenance, (*source.notes, *progress.notes))


def extract(source: Source, options: dict[str, Any], progress: Progress | None = None) -> Result:
    """The selection itself as a result, so that it is saved with its provenance like any other."""
    selection, progress = Selection(**options), progress or Progress()
    provenance = stamp(EXTRACT, source, selection, None)
    data = source.read(selection, progress.part(0, 1, "Reading"))
    return Result(data, provenance, (*source.notes, *progress.notes))
