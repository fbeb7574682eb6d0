"""Telling generated weather from observations, so that the two are never read as one record."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.io.formats.netcdf import record_in
from climgui.io.formats.stored import StoredFile
from climgui.io.results import provenance_in
from climgui.io.sidecars import record_of_table

_SOURCE_TIME = "source_time"  # the generator's own column, which marks a file that has lost its provenance
_HEADER_BYTES = 100_000


def is_synthetic_table(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(_HEADER_BYTES)
    return (b"realisation" in header and _SOURCE_TIME.encode() in header) or _says_synthetic(record_of_table(path))


def is_synthetic_file(file: StoredFile) -> bool:
    return {"realisation", _SOURCE_TIME} <= file.variables.keys() or _says_synthetic(record_in(file.attrs))


def _says_synthetic(record: dict[str, Any] | None) -> bool:
    with suppress(KeyError, TypeError, IndexError):
        return bool(record and provenance_in(record).is_synthetic)
    return False


def check_unmixed(synthetic: Mapping[Path, bool]) -> None:
    """`synthetic` says of each file of a record whether it is."""
    names = {kind: path.name for path, kind in reversed(list(synthetic.items()))}
    if len(names) == 2:
        raise ClimguiError(
            f"{names[True]} holds synthetic weather and {names[False]} does not, so they are not joined into one "
            "record. Open them apart, or move the synthetic files to another folder."
        )
