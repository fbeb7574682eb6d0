"""The provenance of results saved in format 1, with the options under which a rerun keeps their method."""

from pathlib import PureWindowsPath
from typing import Any

from climgui.core.provenance import DATA, InputFile, InputRecord, Provenance


def from_format_1(made: dict[str, Any]) -> Provenance:
    """It listed only the data's files. Other inputs stood among the parameters, a file with no fingerprint."""
    files = tuple(InputFile(**entry | {"path": _readable_anywhere(entry["path"])}) for entry in made["inputs"])
    params = dict(made["params"])
    if params.get("engine") == "weathergen":  # it had neither
        params |= {"tails": False, "smooth": False}
    if made["analysis"] == "circulation":
        params = {"search": "quick", "numbering": "separate"} | params
    selection = ({"anomaly_smoothing": "0d"} if made["selection"].get("anomaly") else {}) | made["selection"]
    reading = made["reading"] | {"keep_flagged": True}
    if made["analysis"] == "analogues":
        params |= {"baseline": "ridge", "every": params.get("every") or "0min"}
    inputs = [InputRecord.of_files(DATA, files, reading=reading, selection=selection)]
    for role in ("regimes", "saved_types"):
        if earlier := params.pop(role, None):
            inputs.append(InputRecord.of_result(role, from_format_1(earlier["provenance"]), earlier["path"]))
    if composite := params.pop("composite_file", None):
        inputs.append(InputRecord.of_files("composite_file", (InputFile(_readable_anywhere(composite), 0, ""),)))
    return Provenance(made["analysis"], tuple(inputs), params, made["version"], made["created"])


def _readable_anywhere(path: str) -> str:
    """A full path of Windows, with the slashes by which other systems too can tell its name from its folders."""
    return PureWindowsPath(path).as_posix() if PureWindowsPath(path).drive else path
