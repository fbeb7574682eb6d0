"""A text file as UTF-8 text, with each line ending in LF."""

import codecs
import io
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.io.read_options import ReadOptions
from climgui.io.tables.cells import Findings

_BLOCK = 1 << 17
_MEMORY_PER_BYTE = 6
_WESTERN = "cp1252"


def require_room(size: int) -> None:
    """Refuse a table of so many bytes of text if reading it would not fit in memory."""
    require_memory(size * _MEMORY_PER_BYTE, "reading the table", "Split it, or convert it to NetCDF.")


def load_text(path: Path, reading: ReadOptions, findings: Findings, limit: int | None) -> bytes:
    """The whole text, or with `limit` the whole lines in about that many bytes."""
    stored = _stored_bytes(path, findings, limit)
    encoding = findings.assumed["encoding"] = reading.encoding or _encoding_of(stored, findings)
    try:
        "".encode(encoding)  # some codecs are not for text
        text = stored if _needs_no_change(stored, encoding) else _recoded(stored, encoding)
    except (LookupError, UnicodeError):
        raise ClimguiError(
            f"it cannot be read as {encoding!r}. Give an --encoding such as cp1252.", "encoding"
        ) from None
    return text.rpartition(b"\n")[0] + b"\n" if findings.partial else text


def _stored_bytes(path: Path, findings: Findings, limit: int | None) -> bytes:
    if limit is None:
        require_room(path.stat().st_size)
        return path.read_bytes()
    with path.open("rb") as file:
        blocks = list(itertools.islice(_blocks(file), math.ceil(limit / _BLOCK)))
        findings.partial = bool(file.read(1))
    return b"".join(blocks)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Each ends with a line, and so with a whole character. Other threads can run between them."""
    while block := file.read(_BLOCK) + file.readline(_BLOCK):
        yield block + file.read(len(block) % 2 if b"\0" in block else 0)  # UTF-16 has two bytes for LF


def _needs_no_change(stored: bytes, encoding: str) -> bool:
    """Most files need none, which saves copying them."""
    if codecs.lookup(encoding).name not in ("ascii", "utf-8") or b"\r" in stored or b"\x1a" in stored:
        return False
    return all(block.isascii() or _recoded(block, encoding) == block for block in _blocks(io.BytesIO(stored)))


def _recoded(stored: bytes, encoding: str) -> bytes:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    text = io.BytesIO()
    for block in itertools.chain(_blocks(io.BytesIO(stored)), [b""]):
        piece = decoder.decode(block, final=not block)
        text.write(piece.replace("\ufeff", "").replace("\x1a", "").encode())
    return text.getvalue()


def _encoding_of(stored: bytes, findings: Findings) -> str:
    start = next(_blocks(io.BytesIO(stored)), b"")
    sample = next((block for block in _blocks(io.BytesIO(stored)) if not block.isascii()), start)
    # A table is no prose, so how well it reads says little: by that alone, °C is a Chinese character. The library
    # does not even try the others unless such bytes are rare, hence the spaces.
    thinned = sample.ljust(50 * (len(sample) - len(sample.decode("ascii", "ignore"))))
    match = min(
        charset_normalizer.from_bytes(thinned, threshold=100),
        key=lambda found: (
            len(found.output()) > len(thinned),
            _WESTERN not in found.could_be_from_charset,
            found.chaos,
        ),
        default=None,
    )
    if match is None or len(re.findall("[\0-\x08\x0e-\x19]", str(match))) > 2 + len(sample) / 100:
        raise ClimguiError(
            "it holds binary data, not a table. Give CSV, text, .xlsx, NetCDF, GRIB or Zarr; "
            "if it is text, give its --encoding.",
            "encoding",
        )
    encoding = _WESTERN if _WESTERN in match.could_be_from_charset else match.encoding
    if not encoding.startswith(("ascii", "utf")):
        findings.notes.append(f"The text is read as {encoding}. If names look wrong, state its encoding.")
    return encoding
