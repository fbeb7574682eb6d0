"""Saving results with their provenance, and opening them again."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import Provenance, digest_of
from climgui.core.result import Result
from climgui.io.cf_form import from_cf_form, in_cf_form
from climgui.io.format_1 import from_format_1
from climgui.io.formats.netcdf import climgui_record
from climgui.io.locations import folder_of, inputs_key, located, portable, portable_names, remember
from climgui.io.netcdf_writer import TRUE_NAME, write_netcdf
from climgui.io.saving import replacing
from climgui.io.targets import check_targets

if TYPE_CHECKING:
    import xarray as xr

    from climgui.io.disk_array import HeldFile

RESULT_FORMAT = 2

ResultTypes = Callable[[str], type[Result]]  # from the name of an analysis to the class of its results


def save_whole(result: Result, path: Path, progress: Progress | None = None, overwrite: bool = False) -> None:
    """As NetCDF, to be opened again."""
    made, folder = result.provenance, folder_of(path)
    check_targets([path], made.paths(), overwrite)
    with replacing(path) as temporary:
        write_result(result, None, temporary, progress, folder)
    remember(inputs_key(made), portable_names(made.paths(), folder), folder)
    result.path = path.absolute()


def write_result(
    result: Result,
    part: xr.Dataset | None,
    path: Path,
    progress: Progress | None,
    folder: Path | None = None,
    **more: Any,
) -> None:
    """Inputs in or below `folder` are stored with their path from there, and others by name."""
    made = result.provenance
    is_plain = part is not None or result.is_plain_data
    data = result.data if part is None else part
    data = (in_cf_form(data) if is_plain else data).assign_attrs(
        history=f"{made.created} climgui {made.version} {made.analysis} {made.data.name}",
        climgui=json.dumps(new_record(result, folder, whole=part is None, **more)),
    )
    write_netcdf(data, path, progress)


def new_record(result: Result, folder: Path | None, **more: Any) -> dict[str, Any]:
    made = asdict(portable(result.provenance, folder))
    return {"format": RESULT_FORMAT, "provenance": made, "notes": result.notes, **more}


def load_result(path: str | Path, result_type: ResultTypes) -> Result:
    from climgui.io.disk_array import HeldFile

    path = Path(path).expanduser().absolute()
    try:
        held = HeldFile.open(path)
    except OSError as error:
        raise _unreadable(path.name, error) from None
    result = read_result(held, 0, held.state[0], result_type)
    return replace(result, provenance=located(result.provenance, folder_of(path)), path=path)


def read_result(held: HeldFile, start: int, size: int, result_type: ResultTypes) -> Result:
    """The result in `size` bytes of a file, from `start` on. Its inputs have the names that are stored."""
    from climgui.io.netcdf_reader import read_netcdf

    try:
        data = read_netcdf(held, start, size)
        record = _saved_record(held.name, data.attrs)
        provenance = provenance_in(record)
    except (OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise _unreadable(held.name, error) from None
    data = data.rename({name: v.attrs.pop(TRUE_NAME) for name, v in data.variables.items() if TRUE_NAME in v.attrs})
    data.attrs = {
        key: value.item() if isinstance(value, np.generic) else value  # as they were before they were saved
        for key, value in data.attrs.items()
        if key not in ("climgui", "history", "Conventions")
    }
    kind = result_type(provenance.analysis)
    return kind(from_cf_form(data) if kind.is_plain_data else data, provenance, tuple(record["notes"]))


def _unreadable(name: str, error: Exception) -> ClimguiError:
    reason = getattr(error, "strerror", None) or "it is damaged"
    return ClimguiError(f"{name} cannot be opened as a result: {reason}. Give a saved .nc result.")


def provenance_in(record: dict[str, Any]) -> Provenance:
    """Of a saved file's record, in any format."""
    return (from_format_1 if record["format"] == 1 else Provenance.from_json)(record["provenance"])


def saved_analysis(path: Path) -> str | None:
    """The analysis whose whole result a file holds; `None` for any other file."""
    record = climgui_record(path) if path.suffix.lower() == ".nc" else None
    with suppress(KeyError, TypeError):
        return record["provenance"]["analysis"] if record and record["whole"] else None
    return None


def holds_result(path: Path, fingerprint: str) -> bool:
    """Whether the file now holds a whole result with this fingerprint."""
    saved = _saved_whole(path)
    return saved is not None and saved[0].fingerprint == fingerprint


def is_saved(result: Result) -> bool:
    """Whether `result.path` still holds this very result. This reads the file."""
    saved = _saved_whole(result.path) if result.path else None
    return saved is not None and _key(*saved) == result_key(result)


def result_key(result: Result) -> str:
    """The same for a result and its saved copies, wherever they and its inputs lie."""
    return _key(result.provenance, result.notes)


def _key(made: Provenance, notes: Sequence[str]) -> str:
    return digest_of([asdict(made.with_paths(lambda _: "-")), notes])


def _saved_whole(path: Path) -> tuple[Provenance, list[str]] | None:
    with suppress(KeyError, TypeError):
        if (record := climgui_record(path)) and record["whole"]:
            return provenance_in(record), record["notes"]
    return None


def _saved_record(name: str, attrs: dict[Any, Any]) -> dict[str, Any]:
    if "climgui" not in attrs:
        raise ClimguiError(f"{name} is not a climgui result. Give a result saved as .nc.")
    record = json.loads(attrs["climgui"])
    if record["format"] > RESULT_FORMAT:
        raise ClimguiError(f"{name} was saved by a newer climgui. Upgrade climgui to open it.")
    if not record["whole"]:
        raise ClimguiError(f"{name} holds only a part of a result. Give the whole result, saved as .nc.")
    return record
