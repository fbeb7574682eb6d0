"""A text file as UTF-8, each line ending in LF or CRLF."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.io.read_options import ReadOptions
from climgui.io.tables.findings import Findings

_BLOCK = 1 << 17
_MEMORY_PER_BYTE = 6
# A few signs among digits are too little to tell one code page from another, so the choice is kept small.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FOREIGN = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    rb"(?i)\s*<(!doctype|html)": "a web page, perhaps from a failed download",
    rb"\s*<\?xml": "XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to the data",
}


def require_room(size: int) -> None:
    require_memory(size * _MEMORY_PER_BYTE, "reading the table", "Split it, or convert it to NetCDF.")


def load_text(path: Path, reading: ReadOptions, findings: Findings, limit: int | None) -> bytes:
    """The whole text, or with `limit` the whole lines in about that many bytes."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    if limit is None:
        require_room(path.stat().st_size)
    try:
        with opener(path, "rb") as file:
            start = b"".join(file.readlines(_BLOCK))
            encoding = reading.encoding or _encoding_of(start + file.read(len(start) % 2))
            findings.assumed["encoding"] = encoding
            is_usual = encoding == "utf_8" and start.count(b"\r") == start.count(b"\r\n")
            if is_usual and opener is open and limit is None and (text := _as_stored(path, start)):
                return text
            file.seek(0)
            text = _decoded(file, encoding, findings, limit)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ClimguiError("the compressed file is damaged or cut short. Download it again.") from None
    except (LookupError, UnicodeError):
        raise ClimguiError(f"it cannot be read as {reading.encoding!r}. Give an --encoding such as cp1252.") from None
    if encoding == "cp1252" and not reading.encoding:
        findings.notes.append("The text is read as Western European. If names look wrong, give --encoding.")
    return text


def _encoding_of(start: bytes) -> str:
    for signature, kind in _FOREIGN.items():
        if re.match(signature, start):
            raise ClimguiError(f"it is {kind}, not a table. Give CSV, text, .xlsx, NetCDF, GRIB or Zarr.")
    # Tables are not prose, so any reading that decodes is allowed, and the list's order decides.
    possible = charset_normalizer.from_bytes(
        start, cp_isolation=_ENCODINGS, steps=1, chunk_size=64, threshold=100, preemptive_behaviour=False
    )
    match = min(possible, key=lambda found: _ENCODINGS.index(found.encoding), default=None)
    if match is None or len(re.findall("[\0-\x08\x0e-\x19]", str(match))) > 2 + len(start) / 100:
        raise ClimguiError(
            "it holds binary data, not a table. Give CSV, text, .xlsx, NetCDF, GRIB or Zarr; "
            "if it is text, give its --encoding."
        )
    return match.encoding


def _as_stored(path: Path, start: bytes) -> bytes | None:
    """Valid UTF-8 needs no converting, which would take a quarter of the time of reading."""
    with path.open("rb", buffering=0) as file:
        file.seek(len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8))
        text = file.readall()
    ends = pa.array([0, len(text)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(text)).validate(full=True)
    except pa.ArrowInvalid:
        return None
    return text


def _decoded(file: IO[bytes], encoding: str, findings: Findings, limit: int | None) -> bytes:
    """In blocks, so that other threads can run."""
    text = io.BytesIO()
    with io.TextIOWrapper(file, encoding, errors="replace") as stream:
        for number, block in enumerate(iter(lambda: stream.read(_BLOCK), ""), 1):
            if limit is not None and text.tell() >= limit:
                findings.partial = True
                return text.getvalue().rpartition(b"\n")[0] + b"\n"
            text.write(block.replace("\ufeff", "").replace("\x1a", "").encode())
            if number % 256 == 0:  # a compressed file shows its size only now
                require_room(text.tell())
    return text.getvalue()
