"""Projects: a zip of `project.json` and one NetCDF file a result. Inputs are named, never copied in."""

import contextlib
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import InputFile
from climgui.core.result import Result
from climgui.io.fingerprints import file_fingerprint
from climgui.io.read_options import ReadOptions
from climgui.io.results import ResultTypes, load_result, write_result
from climgui.io.saving import replacing

PROJECT_FORMAT = 2
PROJECT_SUFFIX = ".climgui"
_INDEX = "project.json"


@dataclass(frozen=True)
class ProjectSource:
    """Files with their read options, or the series of one of the project's results."""

    paths: tuple[Path, ...]
    reading: ReadOptions
    files: tuple[Path, ...]
    result: int | None = None  # its position among the results


@dataclass
class Project:
    sources: list[ProjectSource]
    results: list[Result]
    state: dict[str, Any]  # the window's own JSON: selection, forms, layout
    # Filled on loading. Ask the user where the missing inputs are, and pass the answer to `relocate`.
    missing: list[Path] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)


def save_project(project: Project, path: str | Path, progress: Progress | None = None) -> None:
    path, progress = Path(path).absolute(), progress or Progress()
    files = [file for source in project.sources for file in source.files]
    inputs = {*map(str, files), *(name for result in project.results for name in result.provenance.paths())}
    count = len(project.results)
    index = {
        "format": PROJECT_FORMAT,
        "folder": str(path.parent),
        "sources": [
            {
                "paths": [*map(str, source.paths)],
                "reading": source.reading.to_json(),
                "files": [*map(str, source.files)],
                "result": source.result,
            }
            for source in project.sources
        ],
        "fingerprints": [asdict(file_fingerprint(file)) for file in files if file.exists()],
        "results": count,
        "state": project.state,
    }
    with (
        replacing(path, inputs) as temporary,
        zipfile.ZipFile(temporary, "w") as archive,
        # Beside the project, as the system's temporary folder may be too small for a result.
        tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch,
    ):
        archive.writestr(_INDEX, json.dumps(index, indent=1))
        for number, result in enumerate(project.results):
            share = progress.part(number / count, (number + 1) / count, "Saving the project")
            write_result(result, None, Path(scratch, "result.nc"), share)
            archive.write(Path(scratch, "result.nc"), f"results/{number}.nc")


def load_project(path: str | Path, result_type: ResultTypes, progress: Progress | None = None) -> Project:
    path, progress = Path(path).absolute(), progress or Progress()
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] > PROJECT_FORMAT:
                raise ClimguiError(f"{path.name} was saved by a newer climgui. Upgrade climgui to open it.")
            results = []
            for number in range(index["results"]):
                progress.report(number / index["results"], "Opening the project")
                results.append(_stored_result(archive, f"results/{number}.nc", path, result_type))
        sources = [
            ProjectSource(
                (*map(Path, s["paths"]),), ReadOptions(**s["reading"]), (*map(Path, s["files"]),), s.get("result")
            )
            for s in index["sources"]
        ]
        saved = [InputFile(**entry) for entry in index["fingerprints"]]
        return _with_inputs_found(Project(sources, results, index["state"]), saved, Path(index["folder"]), path.parent)
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be opened: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, NotImplementedError, EOFError, KeyError, TypeError, ValueError):
        raise ClimguiError(f"{path.name} is damaged, or is not a climgui project. It was left as it is.") from None


def relocate(project: Project, moves: Mapping[Path, Path]) -> Project:
    """The project with files, or whole folders of them, at new places."""

    def moved(path: str | Path) -> Path:
        old = next((place for place in (Path(path), *Path(path).parents) if place in moves), None)
        return moves[old] / Path(path).relative_to(old) if old else Path(path)

    sources = [replace(s, paths=(*map(moved, s.paths),), files=(*map(moved, s.files),)) for s in project.sources]
    results = [replace(r, provenance=r.provenance.with_paths(lambda path: str(moved(path)))) for r in project.results]
    missing = [path for source in sources for path in source.paths if not path.exists()]
    return Project(sources, results, project.state, missing, project.changed)


def _stored_result(archive: zipfile.ZipFile, name: str, project: Path, result_type: ResultTypes) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, project.name)  # so that a message about it names the project
        with archive.open(name) as stored, copy.open("wb") as file:
            shutil.copyfileobj(stored, file)
        return replace(load_result(copy, result_type), path=None)


def _with_inputs_found(project: Project, saved: list[InputFile], old_folder: Path, folder: Path) -> Project:
    """An input that is gone is looked for where it was relative to the project, and then beside the project."""
    paths = {path for source in project.sources for path in source.paths}
    paths |= {Path(name) for result in project.results for name in result.provenance.paths()}
    moves = {}
    for path in (path for path in paths if not path.exists()):
        places = [folder / path.name]
        with contextlib.suppress(ValueError):  # on another drive
            places.insert(0, Path(os.path.normpath(folder / os.path.relpath(path, old_folder))))
        if found := next((place for place in places if place.exists()), None):
            moves[path] = found
    found_project = relocate(project, moves)
    digests = {Path(entry.path): entry.digest for entry in saved}
    for before, after in zip(project.sources, found_project.sources, strict=True):
        for old, new in zip(before.files, after.files, strict=True):
            if old in digests and new.exists() and file_fingerprint(new).digest != digests[old]:
                found_project.changed.append(new)
    return found_project
