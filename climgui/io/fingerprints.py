"""Knowing inputs by their content."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.result import InputFile, Result

_WHOLE_FILE_BYTES = 32 << 20
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16


def plain(values: dict[str, Any]) -> dict[str, Any]:
    """Options as JSON values."""

    def convert(value: Any) -> Any:
        if isinstance(value, Result):
            return {"path": value.path and str(value.path), "provenance": asdict(value.provenance)}
        return list(value) if isinstance(value, tuple) else value

    return {name: convert(value) for name, value in values.items()}


def fingerprint(path: Path) -> InputFile:
    """A small file is hashed whole, a large one at even intervals, and a Zarr store by its listing."""
    digest = hashlib.sha256()
    try:
        if path.is_dir():
            sizes = {
                part.relative_to(path).as_posix(): part.stat().st_size for part in path.rglob("*") if part.is_file()
            }
            digest.update(repr(sorted(sizes.items())).encode())
            return InputFile(str(path), sum(sizes.values()), digest.hexdigest()[:32])
        size = path.stat().st_size
        with path.open("rb") as file:
            if size <= _WHOLE_FILE_BYTES:
                digest = hashlib.file_digest(file, "sha256")
            else:
                for sample in range(_SAMPLES):
                    file.seek(sample * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
                    digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise ClimguiError(f"{path.name} cannot be read: {error.strerror}. Restore it and open it again.") from None
    return InputFile(str(path), size, digest.hexdigest()[:32])
