"""Making a result again from its provenance."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from climgui.analyses import analysis_named
from climgui.analyses.run import EXTRACT, extract, run
from climgui.core.errors import ClimguiError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import InputFile, Provenance, Result
from climgui.data.source import Source
from climgui.io.fingerprints import fingerprint
from climgui.io.read_options import ReadOptions
from climgui.io.results import load_result


def rerun(result: Result | str | Path, progress: Progress | None = None) -> Result:
    """Run a result again on its inputs, which may have moved to the saved result's own folder."""
    earlier = result if isinstance(result, Result) else load_result(result)
    return _repeat(earlier.provenance, earlier.path and earlier.path.parent, progress or Progress())


def _repeat(made: Provenance, folder: Path | None, progress: Progress) -> Result:
    declared = () if made.analysis == EXTRACT else options_of(analysis_named(made.analysis).params)
    params = {
        name: _earlier_result(value, folder, progress) if isinstance(value, dict) else value
        for name, value in made.params.items()
        if all(option.repeated for option in declared if option.name == name)
    }
    source = Source.from_files(
        [_locate(entry, folder, progress) for entry in made.inputs], ReadOptions(**made.reading), progress
    )
    try:
        if made.analysis == EXTRACT:
            return extract(source, made.selection, progress)
        return run(made.analysis, source, {**made.selection, **params}, progress)
    finally:
        source.close()


def _earlier_result(recorded: dict[str, Any], folder: Path | None, progress: Progress) -> Result:
    """A result that this one built on: its file if that still holds it, and otherwise made again."""
    made = Provenance.from_json(recorded["provenance"])
    if recorded["path"] and Path(recorded["path"]).exists():
        saved = load_result(recorded["path"])
        if asdict(saved.provenance) == asdict(made):
            return saved
    return _repeat(made, folder, progress)


def _locate(entry: InputFile, folder: Path | None, progress: Progress) -> Path:
    original = Path(entry.path)
    places = [path for path in (original, folder and folder / original.name) if path and path.exists()]
    for path in places:
        if fingerprint(path).digest == entry.digest:
            return path
    if not places:
        raise ClimguiError(f"The input {original} is gone. Put it back, or beside the saved result.")
    progress.note(f"{original.name} has changed since the first run, so the numbers may differ.")
    return places[0]
