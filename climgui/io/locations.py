"""Where inputs lie. A saved file only names them, since a full path gives away the names of users and clients.

An input in or below the saved file's folder is written as `./data/a.nc`, and any other as `a.nc`. The full paths stay
in this user's settings, in one small file for each set of inputs.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from climgui.core.machine import settings_folder
from climgui.core.provenance import Provenance, digest_of
from climgui.io.saving import atomic_write, real_path

_MOST_REMEMBERED = 8  # saves of one set of inputs
_FULL_PATH = re.compile(r"[/\\]|[A-Za-z]:[/\\]")  # of either system, as format 1 holds them


@dataclass(frozen=True)
class InputLocations:
    """Where the inputs lay at one save."""

    folder: str  # of the saved file
    paths: dict[str, str]  # by the name that it holds


def folder_of(path: Path) -> Path:
    """The folder that a saved file's relative paths start from."""
    return (real_path(path) if path.is_symlink() else Path(os.path.normpath(path.absolute()))).parent


def portable_names(paths: Iterable[str], folder: Path | None, roots: Sequence[Path] = ()) -> dict[str, str]:
    """For each full path, a name that no other has. Files under one of the folders `roots` keep their place in it."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        name = _portable_name(Path(path), folder, roots)
        names[path] = f"{len(names) + 1}/{name}" if name in taken else name
        taken.add(names[path])
    return names


def _portable_name(path: Path, folder: Path | None, roots: Sequence[Path]) -> str:
    if folder and path.is_absolute():  # one of another system is not
        for own, base in ((Path(os.path.normpath(path)), folder), (real_path(path), real_path(folder))):
            if own.is_relative_to(base):
                return f"./{own.relative_to(base).as_posix()}"
    root = next((root for root in roots if path.is_relative_to(root)), path)
    return path.relative_to(root.parent).as_posix().rpartition("\\")[2]  # a path of Windows, read elsewhere


def remember(key: str, names: Mapping[str, str], folder: Path) -> None:
    """Keep what `portable_names` left out. Where settings cannot be written, the user is asked for the inputs later."""
    latest = InputLocations(str(folder), {name: path for path, name in names.items()})
    earlier = remembered(key)
    if not any(Path(path).exists() for path in names) or earlier[:1] == [latest]:
        return
    kept = [latest, *(each for each in earlier if each != latest)][:_MOST_REMEMBERED]
    with suppress(OSError):
        _file_for(key).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(_file_for(key)) as temporary:
            temporary.write_text(json.dumps([asdict(each) for each in kept]), encoding="utf-8")


def remembered(key: str) -> list[InputLocations]:
    """The latest first."""
    try:
        stored = json.loads(_file_for(key).read_bytes())
        return [InputLocations(str(each["folder"]), dict(each["paths"])) for each in stored]
    except (OSError, ValueError, TypeError, KeyError):
        return []


def _file_for(key: str) -> Path:
    return settings_folder() / "inputs" / f"{digest_of(key)}.json"


def locate(name: str, folder: Path, known: Sequence[InputLocations]) -> str:
    """The full path for a name in a file saved in `folder`: the first place that exists, or else the likeliest."""
    places = list(_places(name, folder, sorted(known, key=lambda each: each.folder != str(folder))))
    return str(next((place for place in places if os.path.exists(place)), places[0]))  # noqa: PTH110  never raises


def _places(name: str, folder: Path, known: Sequence[InputLocations]) -> Iterator[Path]:
    if name.startswith("./"):
        yield folder / name
    for each in known:
        if path := each.paths.get(name):
            yield Path(path)
            with suppress(ValueError):  # on another drive
                yield Path(os.path.normpath(folder / os.path.relpath(path, each.folder)))  # moved along with the file
    yield Path(name) if _FULL_PATH.match(name) else folder / name
    yield folder / Path(name).name


def inputs_key(made: Provenance) -> str:
    """The same for all runs on these inputs."""
    return digest_of([[entry.fingerprint for entry in made.inputs], [Path(path).name for path in made.paths()]])


def portable(made: Provenance, folder: Path | None) -> Provenance:
    """The provenance as a file in `folder` holds it."""
    return made.with_paths(portable_names(made.paths(), folder).__getitem__)


def located(made: Provenance, folder: Path) -> Provenance:
    """The provenance of a file in `folder`, with full paths again."""
    known = remembered(inputs_key(made))
    return made.with_paths(lambda name: locate(name, folder, known))
