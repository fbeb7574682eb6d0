"""Many small tables under one header, such as a logger's daily files, parsed in one go.

One of them is read by every rule, and serves as the model. Another file is taken from the batch only if it leaves the
rules nothing to decide: times in order, written as the model's are, and then numbers of which none could be a code for
missing. Every other file is left to `read_table`, so a file reads the same alone as among others.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from climgui.cf.quantities import identify
from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions
from climgui.io.sidecars import sidecar_path
from climgui.io.tables import read_table
from climgui.io.tables.cells import ISO_TIME, plain_name
from climgui.io.tables.dimensions import may_tell_rows_apart
from climgui.io.tables.lines import split_line
from climgui.io.tables.rows import parse_rows
from climgui.io.tables.table_data import TableData, TableFile, TableVariable
from climgui.io.tables.times import about_order
from climgui.io.tables.variables import may_be_bookkeeping, may_hold_codes

_MOST_BYTES = 100_000  # of a file, and less than a typical year of hours, which has a rule of its own
_LEAST_FILES = 8
_MOST_MODELS_TRIED = 3
_PLAIN_BYTES = b"0123456789.,-+:T eENAa\n"  # with those of NA and NaN
_YEAR_LAST = re.compile(r"\d\d([-./])\d\d\1\d{4}( \d\d:\d\d(:\d\d)?)?")
_AS_ZEROS = str.maketrans("123456789", "000000000")
_ALL_ROUND = np.array([0.0, 360.0])


@dataclass(frozen=True)
class _Style:
    """How the model's rows are written."""

    separator: bytes
    stamp: str  # its first
    order: str  # of a date that ends with its year; empty for ISO's

    @classmethod
    def of(cls, separator: bytes, body: bytes, reading: ReadOptions) -> "_Style | None":
        """`None` where each file's own dates must tell how they are read."""
        stamp = _first_cell(body, separator)
        if ISO_TIME.fullmatch(stamp):
            return cls(separator, stamp, "")
        order = reading.date_order or ("dmy" if "." in stamp else "")
        return cls(separator, stamp, order) if _YEAR_LAST.fullmatch(stamp) and order in ("dmy", "mdy") else None

    def notes(self, body: bytes) -> tuple[str, ...]:
        return (about_order(_first_cell(body, self.separator), self.order),) if self.order else ()

    def plain_rows(self, body: bytes, columns: int) -> bytes | None:
        """With ISO dates, decimal points and commas between the cells; `None` if the rows are in another style."""
        if _first_cell(body, self.separator).translate(_AS_ZEROS) != self.stamp.translate(_AS_ZEROS):
            return None
        if self.order:
            mark = re.escape(self.stamp[2]).encode()
            iso = rb"\3-\2-\1" if self.order == "dmy" else rb"\3-\1-\2"
            body = re.sub(rb"(?m)^(\d\d)%b(\d\d)%b(\d{4})" % (mark, mark), iso, body)
        if self.separator == b";" and b"." not in body:
            body = body.replace(b",", b".")
        is_even = body.count(self.separator) == body.count(b"\n") * (columns - 1)
        if not is_even or (self.separator != b"," and b"," in body):
            return None
        body = body.replace(self.separator, b",")
        return None if body.translate(None, _PLAIN_BYTES) else body


def read_batch(paths: Sequence[Path], reading: ReadOptions) -> dict[Path, TableFile]:
    """What `read_table` would give, for those of the files that can be read together."""
    if not reading.changed().keys() <= {"files_are", "date_order"}:
        return {}
    by_header: dict[bytes, dict[Path, bytes]] = defaultdict(dict)
    for path in paths:
        header, _, body = _small_text(path).partition(b"\n")
        if body:
            by_header[header][path] = body
    tables: dict[Path, TableFile] = {}
    for header, bodies in by_header.items():
        if len(bodies) >= _LEAST_FILES:
            with suppress(ClimguiError, pa.ArrowInvalid):
                tables |= _read_alike(header, bodies, reading)
    return tables


def _first_cell(body: bytes, separator: bytes) -> str:
    return body[:30].partition(separator)[0].decode(errors="replace")


def _small_text(path: Path) -> bytes:
    """With each line ending in LF. It is empty for a file that is large, unreadable or has a sidecar."""
    with suppress(OSError), path.open("rb", buffering=0) as file:
        if len(text := file.read(_MOST_BYTES)) < _MOST_BYTES and not file.read(1) and not sidecar_path(path).exists():
            return text.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
    return b""


def _read_alike(header: bytes, bodies: dict[Path, bytes], reading: ReadOptions) -> dict[Path, TableFile]:
    separator = next((mark for mark in (b"\t", b";") if mark in header), b",")
    titles = split_line(header.decode(errors="replace"), separator.decode())
    names = set(map(plain_name, titles))
    if len(titles) < 2 or any(may_tell_rows_apart(title) or may_be_bookkeeping(title, names) for title in titles[1:]):
        return {}
    for path, body in list(bodies.items())[:_MOST_MODELS_TRIED]:
        if not (style := _Style.of(separator, body, reading)) or not style.plain_rows(body, len(titles)):
            continue
        model = read_table(path, reading)
        if model.notes == style.notes(body) and _is_plain(model, len(titles), body.count(b"\n")):
            plain = {each: rows for each, own in bodies.items() if (rows := style.plain_rows(own, len(titles)))}
            return {
                each: TableFile(data, style.notes(bodies[each])) for each, data in _split(model.data, plain).items()
            }
    return {}


def _is_plain(table: TableFile, columns: int, rows: int) -> bool:
    """Whether each row is a time and each further column a variable."""
    data = table.data
    is_whole = (len(data.times), len(data.variables), data.dims) == (rows, columns - 1, ("time",))
    is_bare = all(variable.attrs.keys() <= {"units", "quantity"} for variable in data.variables.values())
    return is_whole and is_bare and not (table.unchanging or data.positions)


def _split(model: TableData, bodies: dict[Path, bytes]) -> dict[Path, TableData]:
    """Each file's plain rows as the model's variables, unless their order or their values call for a rule."""
    types = [pa.timestamp("s"), *[pa.float64()] * len(model.variables)]
    stamps, *numbers = parse_rows(pa.py_buffer(b"".join(bodies.values())), types, ",", []).columns
    edges = np.cumsum([0, *(body.count(b"\n") for body in bodies.values())])
    if len(stamps) != edges[-1] or stamps.null_count:
        return {}
    times, starts = stamps.to_numpy().view(np.int64), edges[:-1]
    columns = dict(zip(model.variables, (column.to_numpy() for column in numbers), strict=True))
    rising = np.append(True, np.diff(times) > 0)
    rising[starts] = True
    is_plain = np.logical_and.reduceat(rising, starts)
    for values in columns.values():
        extremes = zip(
            np.fmin.reduceat(values, starts).tolist(), np.fmax.reduceat(values, starts).tolist(), strict=True
        )
        is_plain &= [low <= high and not may_hold_codes(low, high) for low, high in extremes]  # not if all are missing
    # Of all quantities, only a direction is told by its values.
    doubtful = {name for name, each in model.variables.items() if identify(name, each.attrs, _ALL_ROUND).is_direction}

    def variable(name: str, rows: slice) -> TableVariable:
        values, attrs = columns[name][rows], model.variables[name].attrs
        return TableVariable(
            values, attrs | {"quantity": identify(name, attrs, values).key} if name in doubtful else attrs
        )

    return {
        path: replace(model, times=times[rows], variables={name: variable(name, rows) for name in columns})
        for path, rows, is_taken in zip(bodies, map(slice, starts.tolist(), edges[1:].tolist()), is_plain, strict=True)
        if is_taken
    }
