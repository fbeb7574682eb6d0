"""`NAME.csv.json`, which holds a saved table's provenance and calendar, and the fingerprint of that table."""

import json
from pathlib import Path
from typing import Any

from climgui.io.fingerprints import file_fingerprint
from climgui.io.saving import real_path

_SLACK_SECONDS, _SLOWEST_BYTES_A_SECOND = 5, 1e6


def sidecar_path(table: Path) -> Path:
    """Beside the table itself, where `table` is a link."""
    table = real_path(table) if table.is_symlink() else table
    return table.with_name(table.name + ".json")


def write_sidecar(record: dict[str, Any], table: Path, path: Path) -> None:
    """`table` is the finished table, under whatever name it has so far."""
    text = json.dumps(record | {"table": file_fingerprint(table).digest}, indent=1, ensure_ascii=False)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def read_sidecar(path: Path) -> dict[str, Any] | None:
    """`None` unless climgui wrote it."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and {"format", "provenance"} <= record.keys() else None


def record_of_table(table: Path) -> dict[str, Any] | None:
    """The sidecar's content, if it was written for the table as that is now."""
    if not (record := read_sidecar(sidecar_path(table))):
        return None
    if "table" in record:
        return record if record["table"] == file_fingerprint(table).digest else None
    # Format 1 has no fingerprint. It was written just before its table, so a much newer table is another.
    status = table.stat()
    later = status.st_mtime - sidecar_path(table).stat().st_mtime
    return record if later < _SLACK_SECONDS + status.st_size / _SLOWEST_BYTES_A_SECOND else None
