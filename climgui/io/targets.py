"""The checks on a command's output files, made before the work starts and again on saving.

Only what climgui wrote is replaced unasked. Each kind of file shows that in its own way: see `written_by_climgui`.
"""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from climgui.core.errors import ClimguiError
from climgui.io.formats.netcdf import climgui_record
from climgui.io.saving import check_name, check_target, explaining_failure, real_path, scratch_path, with_suffix
from climgui.io.sidecars import read_sidecar, record_of_table, sidecar_path

DATA_SUFFIXES = (".nc", ".csv", ".xlsx")
_REPORT_MARK = re.compile(rb'<meta name="generator" content="climgui|\xc2\xb7 climgui 0\.1\.0</p>')
_PDF_MARK = re.compile(rb"/Creator \(climgui( |\\040)")
_REPORT_HEAD_BYTES = 20_000


def data_target(name: str | Path) -> Path:
    """The file for data saved under this name. One that names no format, such as `hs_1.5m`, becomes NetCDF."""
    path = Path(name).expanduser()
    check_name(path)
    if path.suffix.lower() not in DATA_SUFFIXES and re.fullmatch(r"\.[A-Za-z][A-Za-z\d]{0,6}", path.suffix):
        raise ClimguiError(f"{path.name}: data are saved as NetCDF, CSV or Excel. End the name in .nc, .csv or .xlsx.")
    with explaining_failure(path):
        return path if path.is_dir() else with_suffix(path, DATA_SUFFIXES)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in DATA_SUFFIXES[1:]


def with_sidecars(targets: Iterable[Path]) -> list[Path]:
    """Every file that saving to `targets` writes."""
    return [file for path in targets for file in ([path, sidecar_path(path)] if is_table(path) else [path])]


def written_by_climgui(path: Path) -> bool:
    """Whether an existing file is one of climgui's outputs. A table that was edited since is not."""
    match path.suffix.lower():
        case ".nc":
            return climgui_record(path) is not None
        case ".csv" | ".xlsx":
            return record_of_table(path) is not None
        case ".pdf":
            content = path.read_bytes()  # comments and signatures are appended, each with an end of its own
            return bool(_PDF_MARK.search(content)) and content.count(b"\n%%EOF") == 1
        case ".json":
            return read_sidecar(path) is not None
    with path.open("rb") as file:
        return bool(_REPORT_MARK.search(file.read(_REPORT_HEAD_BYTES)))


def files_at_risk(targets: Sequence[Path]) -> list[Path]:
    """What to ask about before saving to `targets`: those that exist, and sidecars that climgui did not write."""
    existing = (path for path in with_sidecars(targets) if path.is_file())
    return [path for path in existing if path in targets or not written_by_climgui(path)]


def check_targets(
    files: Sequence[Path],
    inputs: Iterable[str | Path] = (),
    overwrite: bool = False,
    is_ours: Callable[[Path], bool] = written_by_climgui,
) -> None:
    """Refuse files that cannot or must not be written. Nothing is changed.

    Args:
        files: All that will be written, sidecars included.
        inputs: Never replaced, even with `overwrite`.
        overwrite: Allow replacing a file that is not `is_ours`, or is read-only.
    """
    inputs = list(inputs)
    check_distinct(files)
    for path in files:
        check_target(path, inputs)
        with explaining_failure(path):
            if path.exists():
                _check_replaceable(path, overwrite, is_ours)
    for folder, path in {real_path(path).parent: path for path in files}.items():
        check_writable(folder, path)


def check_distinct(paths: Iterable[Path]) -> None:
    seen = set()
    for path in paths:
        key = str(real_path(path)) if sys.platform == "linux" else str(real_path(path)).casefold()
        if key in seen:
            raise ClimguiError(f"{path.name} is named for two outputs. Give each a name of its own.")
        seen.add(key)


def check_writable(folder: Path, target: Path) -> None:
    """By trying, since permissions do not tell of a read-only disk or share."""
    with explaining_failure(target), scratch_path(folder) as probe:
        probe.touch()


def _check_replaceable(path: Path, overwrite: bool, is_ours: Callable[[Path], bool]) -> None:
    if sys.platform == "win32":
        path.open("r+b").close()  # fails while Excel has it
    status = path.stat()
    if overwrite:
        return
    if not status.st_mode & 0o222:
        raise ClimguiError(f"{path} is read-only. Choose another name, or replace it with --overwrite.", "overwrite")
    if status.st_size and not is_ours(path):
        raise ClimguiError(
            f"{path} exists, and climgui did not write it, or it was changed since. "
            "Choose another name, or replace it with --overwrite.",
            "overwrite",
        )


def check_outside_records(targets: Iterable[Path], given: Iterable[Path], files: Iterable[Path]) -> None:
    """Refuse data files that would be read as part of an input folder next time. `files` are what `given` stood for."""
    parents = {real_path(file.parent) for file in files}
    for folder in (real_path(path) for path in given if path.is_dir()):
        for path in targets:
            parent = real_path(path).parent
            # Subfolders are read only where the folder has no data files of its own.
            if parent == folder or (parent.is_relative_to(folder) and folder not in parents):
                raise ClimguiError(
                    f"{path.name} would lie inside the input {folder.name}, and be read as part of it. "
                    "Choose another folder."
                )
