"""Making a result again from its provenance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from climgui.analyses import analysis_named
from climgui.analyses.run import load, run
from climgui.core.errors import ClimguiError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.provenance import InputFile, InputRecord, Provenance
from climgui.core.result import Result
from climgui.data.inputs import Data, Input
from climgui.io.fingerprints import file_fingerprint, object_fingerprint
from climgui.io.locations import inputs_key, remembered
from climgui.io.netcdf_writer import blocks_of
from climgui.io.results import holds_result


def rerun(
    result: Result | str | Path, progress: Progress | None = None, *, inputs: str | Path | None = None, **objects: Data
) -> Result:
    """Run a result again on its inputs. They are looked for where they were, and beside the saved result.

    Args:
        result: A result, or its saved file.
        progress: To follow or cancel the run.
        inputs: A folder to look for moved inputs in, with its subfolders.
        **objects: The inputs that were xarray or pandas objects, each under its role, as in `data=frame`.
    """
    earlier = result if isinstance(result, Result) else load(result)
    return _Rerun(_other_places(earlier, inputs), objects, progress or Progress()).repeat(earlier.provenance)


def _other_places(earlier: Result, folder: str | Path | None) -> dict[str, list[Path]]:
    """By file name, where an input may be if it is not where the provenance says."""
    names = {Path(path).name for path in earlier.provenance.paths()}
    paths = [Path(path) for each in remembered(inputs_key(earlier.provenance)) for path in each.paths.values()]
    if earlier.path:
        paths += [earlier.path.parent / name for name in names]
    if folder:
        if not (folder := Path(folder).expanduser()).is_dir():
            raise ClimguiError(f"{folder} is not a folder. Give the folder that holds the inputs.")
        paths = [*sorted(path for path in folder.rglob("*") if path.name in names), *paths]
    places = defaultdict(list)
    for path in paths:
        places[path.name].append(path)
    return places


def has_numbers_of(result: Result, earlier: Result) -> bool:
    """Whether a rerun gave every number of the earlier result. A later release may add variables."""
    for name, old in earlier.data.variables.items():
        new = result.data.variables.get(name)
        if new is None or (new.dims, new.shape) != (old.dims, old.shape):
            return False
        if not all(new[block].equals(old[block]) for block in blocks_of(old.shape)):  # it may not fit in memory
            return False
    return True


def recorded_params(made: Provenance, find: Callable[[InputRecord], Any]) -> dict[str, Any]:
    """A run's parameters with its inputs by role. `find` gives an input's files, object or result.

    What a saved file must not decide, such as a network address, is left out.
    """
    analysis = analysis_named(made.analysis)
    params = {o.name: made.params[o.name] for o in options_of(analysis.params) if o.repeated and o.name in made.params}
    for role in analysis.roles:
        given = [
            find(entry) if role.kind == "result" else Input(find(entry), **entry.reading, **entry.selection)
            for entry in made.under(role.name)
        ]
        params[role.name] = tuple(given) if role.many else next(iter(given), None)
    return params


@dataclass
class _Rerun:
    places: Mapping[str, list[Path]]
    objects: Mapping[str, Data]
    progress: Progress

    def repeat(self, made: Provenance) -> Result:
        options = made.data.reading | made.selection | recorded_params(made, self.find)
        return run(made.analysis, self.find(made.data), options, self.progress).labelled_as(made)

    def find(self, entry: InputRecord) -> Any:
        if entry.result:
            return self._saved(entry) or self.repeat(entry.result)
        return [self._locate(file) for file in entry.files] or self._given(entry)

    def _candidates(self, path: str) -> list[Path]:
        return [place for place in dict.fromkeys([Path(path), *self.places.get(Path(path).name, ())]) if place.exists()]

    def _saved(self, entry: InputRecord) -> Result | None:
        """The earlier result's file, if that still holds it."""
        for path in self._candidates(entry.saved_at) if entry.saved_at else ():
            if holds_result(path, entry.fingerprint):
                with suppress(ClimguiError):
                    return load(path)
        return None

    def _locate(self, entry: InputFile) -> Path:
        places = self._candidates(entry.path)
        for path in places:
            if entry.digest in ("", file_fingerprint(path).digest):
                return path
        if not places:
            raise ClimguiError(
                f"The input {entry.path} is gone, or was never on this computer. "
                "Put it beside the saved result, or name its folder with --inputs.",
                "inputs",
            )
        self._note_change(places[0].name)
        return places[0]

    def _given(self, entry: InputRecord) -> Data:
        if entry.role not in self.objects:
            raise ClimguiError(
                f"The input {entry.name} was in memory, and no file holds it. "
                f"Give it again in Python, as climgui.rerun(result, {entry.role}=...)."
            )
        given = self.objects[entry.role]
        if not hasattr(given, "attrs") or object_fingerprint(given) != entry.fingerprint:
            self._note_change(entry.name)
        return given

    def _note_change(self, name: str) -> None:
        self.progress.note(f"The input {name} has changed since the first run, so the numbers may differ.")
