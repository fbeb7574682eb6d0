"""Saving results with their provenance, and opening them again."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import DATA, InputFile, InputRecord, Provenance
from climgui.core.result import Result
from climgui.io.formats.netcdf import OPEN_FILES
from climgui.io.formats.stored import FILE_LOCK, Origin
from climgui.io.netcdf_writer import TRUE_NAME, write_netcdf
from climgui.io.saving import check_target, replacing

RESULT_FORMAT = 2

ResultTypes = Callable[[str], type[Result]]  # from the name of an analysis to the class of its results


def check_data_target(path: Path, inputs: list[str]) -> None:
    if path.suffix.lower() not in (".nc", ".csv"):
        raise ClimguiError(f"{path.name}: data are saved as NetCDF or CSV. End the name in .nc or .csv.")
    check_target(path, inputs)


def save_data(result: Result, part: xr.Dataset | None, path: Path, progress: Progress | None = None) -> None:
    """Save a part of a result, or with `None` all of it. A CSV's provenance goes beside it, as NAME.csv.json."""
    inputs = list(result.provenance.paths())
    check_data_target(path, inputs)
    if path.suffix.lower() == ".csv":
        _save_csv(result, result.data if part is None else part, path, inputs, progress)
        return
    with replacing(path, inputs) as temporary:
        write_result(result, part, temporary, progress)
    if part is None:
        result.path = path.absolute()


def write_result(result: Result, part: xr.Dataset | None, path: Path, progress: Progress | None) -> None:
    made = result.provenance
    data = (result.data if part is None else part).assign_attrs(
        history=f"{made.created} climgui {made.version} {made.analysis} {made.data.name}",
        climgui=json.dumps(_new_record(result, whole=part is None)),
    )
    write_netcdf(data, path, progress)


def _save_csv(result: Result, data: xr.Dataset, path: Path, inputs: list[str], progress: Progress | None) -> None:
    from climgui.io.csv_writer import write_csv

    calendar = next((v.attrs["calendar"] for v in data.variables.values() if "calendar" in v.attrs), None)
    record = json.dumps(_new_record(result, calendar=calendar), indent=1, ensure_ascii=False)
    with replacing(path.with_name(path.name + ".json"), inputs) as beside, replacing(path, inputs) as table:
        beside.write_text(record, encoding="utf-8")
        write_csv(data, table, progress)


def _new_record(result: Result, **more: Any) -> dict[str, Any]:
    return {"format": RESULT_FORMAT, "provenance": asdict(result.provenance), "notes": result.notes, **more}


def load_result(path: str | Path, result_type: ResultTypes) -> Result:
    path = Path(path).absolute()
    try:
        with (
            FILE_LOCK,
            xr.open_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False) as file,
        ):
            record = _saved_record(path, file.attrs)
            data = file.load().drop_encoding()
        provenance = (_from_format_1 if record["format"] == 1 else Provenance.from_json)(record["provenance"])
    except (OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged"
        raise ClimguiError(f"{path.name} cannot be opened as a result: {reason}. Give a saved .nc result.") from None
    data = data.rename({name: v.attrs.pop(TRUE_NAME) for name, v in data.variables.items() if TRUE_NAME in v.attrs})
    data.attrs = {
        key: value.item() if isinstance(value, np.generic) else value  # as they were before they were saved
        for key, value in data.attrs.items()
        if key not in ("climgui", "history", "Conventions")
    }
    return result_type(provenance.analysis)(data, provenance, tuple(record["notes"]), path)


def _from_format_1(made: dict[str, Any]) -> Provenance:
    """It listed only the data's files. Other inputs stood among the parameters, a file with no fingerprint."""
    files, params = tuple(InputFile(**entry) for entry in made["inputs"]), dict(made["params"])
    inputs = [InputRecord.of_files(DATA, files, reading=made["reading"], selection=made["selection"])]
    for role in ("regimes", "saved_types"):
        if earlier := params.pop(role, None):
            inputs.append(InputRecord.of_result(role, _from_format_1(earlier["provenance"]), earlier["path"]))
    if composite := params.pop("composite_file", None):
        inputs.append(InputRecord.of_files("composite_file", (InputFile(composite, 0, ""),)))
    return Provenance(made["analysis"], tuple(inputs), params, made["version"], made["created"])


def saved_analysis(path: Path) -> str | None:
    """The analysis whose whole result a file holds; `None` for any other file."""
    if path.suffix.lower() != ".nc":
        return None
    try:
        with OPEN_FILES.locked(Origin.of(path)) as file:
            stated = file.__dict__.get("climgui", "{}")
        record = json.loads(stated)
        return record["provenance"]["analysis"] if record["whole"] else None
    except (ClimguiError, OSError, ValueError, KeyError, TypeError):
        return None


def _saved_record(path: Path, attrs: dict[Any, Any]) -> dict[str, Any]:
    if "climgui" not in attrs:
        raise ClimguiError(f"{path.name} is not a climgui result. Give a result saved as .nc.")
    record = json.loads(attrs["climgui"])
    if record["format"] > RESULT_FORMAT:
        raise ClimguiError(f"{path.name} was saved by a newer climgui. Upgrade climgui to open it.")
    if not record["whole"]:
        raise ClimguiError(f"{path.name} holds only a part of a result. Give the whole result, saved as .nc.")
    return record
