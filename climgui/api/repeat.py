"""Making a result again from its provenance."""

from __future__ import annotations

from collections.abc import Callable, Mapping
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


def rerun(result: Result | str | Path, progress: Progress | None = None, **objects: Data) -> Result:
    """Run a result again on its inputs, which may have moved to the saved result's own folder.

    Args:
        result: A result, or its saved file.
        progress: To follow or cancel the run.
        **objects: The inputs that were xarray or pandas objects, each under its role, as in `data=frame`.
    """
    earlier = result if isinstance(result, Result) else load(result)
    return _Rerun(earlier.path and earlier.path.parent, objects, progress or Progress()).repeat(earlier.provenance)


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
    folder: Path | None
    objects: Mapping[str, Data]
    progress: Progress

    def repeat(self, made: Provenance) -> Result:
        options = made.data.reading | made.selection | recorded_params(made, self.find)
        return run(made.analysis, self.find(made.data), options, self.progress).labelled_as(made)

    def find(self, entry: InputRecord) -> Any:
        if entry.result:
            return self._saved(entry) or self.repeat(entry.result)
        return [self._locate(file) for file in entry.files] or self._given(entry)

    def _saved(self, entry: InputRecord) -> Result | None:
        """The earlier result's file, if that still holds it."""
        try:
            saved = load(entry.saved_at) if entry.saved_at else None
        except ClimguiError:
            return None
        return saved if saved and saved.provenance.fingerprint == entry.fingerprint else None

    def _locate(self, entry: InputFile) -> Path:
        original = Path(entry.path)
        places = [path for path in (original, self.folder and self.folder / original.name) if path and path.exists()]
        for path in places:
            if entry.digest in ("", file_fingerprint(path).digest):
                return path
        if not places:
            raise ClimguiError(f"The input {original} is gone. Put it back, or beside the saved result.")
        self._note_change(original.name)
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
