"""Projects: `project.json` and one NetCDF file a result. Inputs are named, never copied in.

A user's project is a zip of these. An autosave is a folder of them, to which only what is new is added.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import Provenance, digest_of
from climgui.core.result import Result
from climgui.io.disk_array import HeldFile
from climgui.io.fingerprints import file_fingerprint
from climgui.io.locations import InputLocations, folder_of, locate, portable_names, remember, remembered
from climgui.io.project_names import PROJECT_INDEX, changed_elsewhere
from climgui.io.read_options import ReadOptions
from climgui.io.results import ResultTypes, is_saved, load_result, read_result, result_key, write_result
from climgui.io.saving import explaining_failure, remove, replacing, scratch_path

PROJECT_FORMAT = 2
_BLOCK_BYTES = 4 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, LookupError, TypeError, ValueError)


class ProjectChanged(ClimguiError):
    """Another window or program has saved the project since this one opened or saved it."""


@dataclass(frozen=True)
class ProjectSource:
    """Files with their read options, or the series of one of the project's results."""

    paths: tuple[Path, ...]
    reading: ReadOptions
    files: tuple[Path, ...]
    result: int | None = None  # its position among the results, as in `Project.by_position`


@dataclass
class Project:
    sources: list[ProjectSource]
    results: list[Result]
    state: dict[str, Any]  # the window's own JSON: selection, forms, layout
    # Filled on loading. Ask the user where the missing inputs are, and pass the answer to `relocate`.
    missing: list[Path] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    damaged: dict[int, str] = field(default_factory=dict)  # by position, why a result is not among `results`
    revision: str | None = None  # of the file, for `save_project`

    def by_position(self) -> dict[int, Result]:
        """The results by the positions that they were saved at, which skip the damaged ones."""
        positions = (at for at in range(len(self.results) + len(self.damaged)) if at not in self.damaged)
        return dict(zip(positions, self.results, strict=True))

    def paths(self) -> list[str]:
        """Every input, of the sources and of the results."""
        own = [str(path) for source in self.sources for path in (*source.paths, *source.files)]
        return list(dict.fromkeys([*own, *(path for result in self.results for path in result.provenance.paths())]))


def save_project(
    project: Project,
    path: str | Path,
    progress: Progress | None = None,
    *,
    expected: str | None = None,
    autosave: Path | None = None,
) -> str:
    """Gives the file's new revision. A result that the file or the folder `autosave` holds is copied as it is.

    With `expected`, the revision that was last opened or saved, `ProjectChanged` is raised if the file has another.
    """
    path, progress = Path(path).absolute(), progress or Progress()
    _check_revision(path, expected)
    folder, roots = folder_of(path), [root for source in project.sources for root in source.paths if root.is_dir()]
    names = portable_names(project.paths(), folder, roots)
    index = _index(project, names.__getitem__)
    index["inputs"] = digest_of([sorted(names.values()), index["fingerprints"], index["keys"]])
    with replacing(path, set(project.paths()) - set(map(str, roots))) as temporary:
        with zipfile.ZipFile(temporary, "w") as archive:
            archive.writestr(PROJECT_INDEX, _as_json(index))
            count = len(project.results)
            for position, result in enumerate(project.results):
                share = progress.part(position / count, (position + 1) / count, "Saving the project")
                _add_result(archive, position, result, path, autosave, share)
            revision = _revision(archive)
        _check_revision(path, expected)
    remember(index["inputs"], names, folder)
    return revision


def project_revision(path: Path) -> str | None:
    """Differs whenever the file's content does. `None` if there is no file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _revision(archive)
    except FileNotFoundError:
        return None
    except (OSError, *_DAMAGE):
        return "unreadable"


def _revision(archive: zipfile.ZipFile) -> str:
    return digest_of([(entry.filename, entry.CRC, entry.file_size) for entry in archive.infolist()])


def _check_revision(path: Path, expected: str | None) -> None:
    if expected and project_revision(path) not in (None, expected):
        raise ProjectChanged(f"{changed_elsewhere(path)} Save under another name to keep both.")


def _index(project: Project, name_of: Callable[[str], str]) -> dict[str, Any]:
    files = dict.fromkeys(file for source in project.sources for file in source.files if file.exists())
    return {
        "format": PROJECT_FORMAT,
        "sources": [
            {
                "paths": [name_of(str(path)) for path in source.paths],
                "reading": source.reading.to_json(),
                "files": [name_of(str(path)) for path in source.files],
                "result": source.result,
            }
            for source in project.sources
        ],
        "fingerprints": [asdict(file_fingerprint(file)) | {"path": name_of(str(file))} for file in files],
        "results": len(project.results),
        "keys": list(map(result_key, project.results)),
        # Here, so that a result's own file stays the same when its inputs or the project move.
        "provenance": [asdict(result.provenance.with_paths(name_of)) for result in project.results],
        "state": project.state,
    }


def _as_json(index: dict[str, Any]) -> str:
    return json.dumps(index, indent=1, default=lambda value: np.asarray(value).tolist())  # numpy's numbers


def _member(position: int) -> str:
    return f"results/{position}.nc"


def _stored_members(path: Path | None) -> dict[str, str]:
    """By result key, the members of a saved project."""
    with suppress(OSError, *_DAMAGE):
        if path:
            with zipfile.ZipFile(path) as archive:
                return {key: _member(at) for at, key in enumerate(json.loads(archive.read(PROJECT_INDEX))["keys"])}
    return {}


def _add_result(
    archive: zipfile.ZipFile, position: int, result: Result, path: Path, autosave: Path | None, progress: Progress
) -> None:
    def copy(source: IO[bytes]) -> None:
        with source, archive.open(_member(position), "w", force_zip64=True) as target:
            for block in _blocks(source, progress):
                target.write(block)

    key = result_key(result)
    if autosave and (autosave / f"{key}.nc").exists():
        copy((autosave / f"{key}.nc").open("rb"))
        return
    if member := _stored_members(path).get(key):
        with zipfile.ZipFile(path) as earlier:
            if _is_intact(earlier, member, progress):
                copy(earlier.open(member))
                return
    with scratch_path(folder_of(path)) as scratch:  # the system's temporary folder may be too small for a result
        write_result(result, None, scratch, progress)
        copy(scratch.open("rb"))


def _blocks(source: IO[bytes], progress: Progress) -> Iterator[bytes]:
    while block := source.read(_BLOCK_BYTES):
        progress.check()
        yield block


def _is_intact(archive: zipfile.ZipFile, member: str, progress: Progress) -> bool:
    """By its checksum."""
    try:
        with archive.open(member) as stored:
            return sum(map(len, _blocks(stored, progress))) > 0
    except _DAMAGE:
        return False


def autosave_project(
    project: Project, folder: Path, progress: Progress | None = None, saved_as: Path | None = None
) -> None:
    """Keep the work in `folder`, which `load_project` opens and which is for this computer only.

    A result is written the first time only, and not at all while its own file or the project `saved_as` holds it.
    """
    progress, index = progress or Progress(), _index(project, str)
    with explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
    in_project, index["files"] = _stored_members(saved_as), []
    for result, key in zip(project.results, index["keys"], strict=True):
        own = folder / f"{key}.nc"
        elsewhere = saved_as if key in in_project else result.path if is_saved(result) else None
        if not own.exists() and not elsewhere:
            with replacing(own) as temporary:
                write_result(result, None, temporary, progress)
        index["files"].append(own.name if own.exists() else str(elsewhere and elsewhere.absolute()))
    with replacing(folder / PROJECT_INDEX) as temporary:
        temporary.write_text(_as_json(index), encoding="utf-8")
    for file in folder.glob("*.nc"):
        if file.name not in index["files"]:
            remove(file)


def load_project(path: str | Path, result_type: ResultTypes, progress: Progress | None = None) -> Project:
    """Open a project or an autosave. A result that will not open is left out, and named in `damaged`."""
    path, progress = Path(path).expanduser().absolute(), progress or Progress()
    try:
        if path.is_dir():
            index = json.loads((path / PROJECT_INDEX).read_bytes())
            return _load(path, index, lambda at: _autosaved_result(path, index, at, result_type, progress), progress)
        held = HeldFile.open(path)
        with zipfile.ZipFile(held.file) as archive:
            index = json.loads(archive.read(PROJECT_INDEX))
            project = _load(
                path, index, lambda at: _zipped_result(archive, held, _member(at), result_type, progress), progress
            )
            return replace(project, revision=_revision(archive))
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be opened: {error.strerror or error}.") from None
    except _DAMAGE:
        raise ClimguiError(f"{path.name} is damaged, or is not a climgui project. It was left as it is.") from None


def _load(path: Path, index: dict[str, Any], result_at: Callable[[int], Result], progress: Progress) -> Project:
    if index["format"] > PROJECT_FORMAT:
        raise ClimguiError(f"{path.name} was saved by a newer climgui. Upgrade climgui to open it.")
    project, find = Project([], [], index["state"]), _input_finder(index, folder_of(path))
    for position in range(index["results"]):
        progress.report(position / index["results"], "Opening the project")
        try:
            result = result_at(position)
        except ClimguiError as error:
            project.damaged[position] = f"{_result_name(index, position)} of {path.name} is left out. {error}"
            continue
        made = Provenance.from_json(index["provenance"][position]) if "provenance" in index else result.provenance
        project.results.append(replace(result, provenance=made.with_paths(find)))
    for source in index["sources"]:
        paths, files = (tuple(Path(find(name)) for name in source[part]) for part in ("paths", "files"))
        project.sources.append(ProjectSource(paths, ReadOptions(**source["reading"]), files, source.get("result")))
    for entry in index["fingerprints"]:
        if (file := Path(find(entry["path"]))).exists() and file_fingerprint(file).digest != entry["digest"]:
            project.changed.append(file)
    return relocate(project, {})


def _input_finder(index: dict[str, Any], folder: Path) -> Callable[[str], str]:
    """From an input's name in the project to its path."""
    if "folder" in index:  # format 1 holds full paths
        return lambda name: locate(name, folder, [InputLocations(index["folder"], {name: name})])
    known = remembered(index.get("inputs", ""))
    return lambda name: locate(name, folder, known)


def _result_name(index: dict[str, Any], position: int) -> str:
    """As its tab had it."""
    with suppress(LookupError, TypeError):
        tab = index["state"]["results"][position]
        return f"Result {tab['number']}, {tab['title']},"
    return f"Result {position + 1}"


def _zipped_result(
    archive: zipfile.ZipFile, held: HeldFile, member: str, result_type: ResultTypes, progress: Progress
) -> Result:
    if not _is_intact(archive, member, progress):
        raise ClimguiError("It is damaged.")
    entry = archive.getinfo(member)
    if entry.compress_type != zipfile.ZIP_STORED:  # another program has packed the project again
        with archive.open(member) as stored:
            unpacked = HeldFile.of_blocks(_blocks(stored, progress), held.name)
        return read_result(unpacked, 0, entry.file_size, result_type)
    # A member's header has 30 bytes. The last four give the lengths of the two fields that follow it.
    held.file.seek(entry.header_offset + 26)
    start = entry.header_offset + 30 + int(np.frombuffer(held.file.read(4), "<u2").sum())
    return read_result(held, start, entry.file_size, result_type)


def _autosaved_result(
    folder: Path, index: dict[str, Any], position: int, result_type: ResultTypes, progress: Progress
) -> Result:
    file, key = folder / index["files"][position], index["keys"][position]
    if member := _stored_members(file).get(key):
        held = HeldFile.open(file)
        with zipfile.ZipFile(held.file) as archive:
            return _zipped_result(archive, held, member, result_type, progress)
    result = load_result(file, result_type) if file.suffix.lower() == ".nc" else None
    if not result or result_key(result) != key:
        raise ClimguiError(f"It was kept in {file.name}, which no longer holds it.")
    return replace(result, path=None) if file.parent == folder else result


def relocate(project: Project, moves: Mapping[Path, Path]) -> Project:
    """The project with files, or whole folders of them, at new places."""

    def moved(path: str | Path) -> Path:
        old = next((place for place in (Path(path), *Path(path).parents) if place in moves), None)
        return moves[old] / Path(path).relative_to(old) if old else Path(path)

    sources = [replace(s, paths=(*map(moved, s.paths),), files=(*map(moved, s.files),)) for s in project.sources]
    results = [replace(r, provenance=r.provenance.with_paths(lambda path: str(moved(path)))) for r in project.results]
    missing = [path for source in sources for path in source.paths if not path.exists()]
    return replace(project, sources=sources, results=results, missing=missing)
