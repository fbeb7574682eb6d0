"""A folder of one result's figures. A hidden list in it says which files climgui wrote, and for which run."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from climgui.core.errors import ClimguiError
from climgui.io.fingerprints import file_fingerprint
from climgui.io.saving import explaining_failure, remove, replacing
from climgui.io.targets import check_targets, check_writable


class FigureFolder:
    """The figures of one analysis. Those of other analyses, and the user's own files, are left alone."""

    def __init__(self, folder: str | Path, analysis: str) -> None:
        self.folder, self._analysis = Path(folder).expanduser(), analysis
        self._list = self.folder / f".climgui-{analysis}.json"
        try:
            listed = json.loads(self._list.read_bytes())
            self._written = {name: (digest, run) for name, (digest, run) in listed.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            self._written = {}

    def path(self, view: str, format: str) -> Path:
        return self.folder / f"{self._analysis}-{view}.{format}"

    def existing(self, format: str) -> list[Path]:
        """The files that a run might replace, for checking before its views are known."""
        return sorted(self.folder.glob(self.path("*", format).name))

    def check(self, paths: Sequence[Path], inputs: Iterable[str | Path], overwrite: bool) -> None:
        with explaining_failure(self.folder):
            nearest = next(place for place in (self.folder, *self.folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise ClimguiError(f"The folder {self.folder} cannot be made, as {nearest.name} is a file. Choose another.")
        check_writable(nearest, self.folder)
        if self.folder.exists():
            check_targets(paths, inputs, overwrite, self._is_ours)

    def make(self) -> None:
        with explaining_failure(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)

    def add(self, path: Path, run: str) -> None:
        """List a figure that was just written. `run` is the same for results with the same numbers."""
        self._written[path.name] = file_fingerprint(path).digest, run
        self._store()

    def remove_stale(self, run: str, inputs: Iterable[str | Path]) -> None:
        """Delete the figures of other runs, unless they were edited or are inputs."""
        spared = {Path(path).resolve() for path in inputs}
        for path in self.existing("*"):
            if self._is_ours(path) and self._written[path.name][1] != run and path.resolve() not in spared:
                remove(path)
        self._written = {name: entry for name, entry in self._written.items() if (self.folder / name).exists()}
        self._store()

    def _is_ours(self, path: Path) -> bool:
        return path.name in self._written and self._written[path.name][0] == file_fingerprint(path).digest

    def _store(self) -> None:
        with replacing(self._list) as temporary:
            temporary.write_text(json.dumps(self._written, indent=1), encoding="utf-8")
