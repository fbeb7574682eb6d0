"""Many small tables under one header, such as a logger's daily files, parsed in one go.

One of them is read by every rule, and serves as the model. Another file is taken from the batch only if it leaves the
rules nothing to decide: ISO times in order, and then numbers of which none could be a code for missing. Every other
file is left to `read_table`, so a file reads the same alone as among others.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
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
from climgui.io.tables.layout import parse_rows, split_line
from climgui.io.tables.table_data import TableData, TableFile, TableVariable
from climgui.io.tables.variables import may_be_bookkeeping, may_hold_codes

_MOST_BYTES = 250_000  # of a file; beside a larger one's numbers, the rules cost little
_LEAST_FILES = 8
_MOST_MODELS_TRIED = 3
_PLAIN_BYTES = b"0123456789.,-+:T eENAa\n"  # with those of NA and NaN
_ALL_ROUND = np.array([0.0, 360.0])


def read_batch(paths: Sequence[Path], reading: ReadOptions) -> dict[Path, TableFile]:
    """What `read_table` would give, for those of the files that can be read together."""
    if not reading.changed().keys() <= {"files_are"}:
        return {}
    by_header: dict[bytes, dict[Path, bytes]] = defaultdict(dict)
    for path in paths:
        header, _, body = _small_text(path).partition(b"\n")
        if (
            body
            and not body.translate(None, _PLAIN_BYTES)
            and body.count(b",") == body.count(b"\n") * header.count(b",")
        ):
            by_header[header][path] = body
    tables = {}
    for header, bodies in by_header.items():
        if len(bodies) >= _LEAST_FILES:
            tables |= _read_alike(split_line(header.decode(errors="replace"), ","), bodies, reading)
    return tables


def _small_text(path: Path) -> bytes:
    """With each line ending in LF. It is empty for a file that is large, unreadable or has a sidecar."""
    with suppress(OSError), path.open("rb", buffering=0) as file:
        if len(text := file.read(_MOST_BYTES)) < _MOST_BYTES and not file.read(1) and not sidecar_path(path).exists():
            return text.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
    return b""


def _read_alike(titles: list[str], bodies: dict[Path, bytes], reading: ReadOptions) -> dict[Path, TableFile]:
    names = set(map(plain_name, titles))
    if len(titles) < 2 or any(may_tell_rows_apart(title) or may_be_bookkeeping(title, names) for title in titles[1:]):
        return {}
    for path in list(bodies)[:_MOST_MODELS_TRIED]:
        with suppress(ClimguiError, pa.ArrowInvalid):
            model, stamp = read_table(path, reading), bodies[path].partition(b",")[0].decode()
            if ISO_TIME.fullmatch(stamp) and _is_plain(model, len(titles), bodies[path].count(b"\n")):
                stamped_alike = re.compile(re.sub(r"\d", r"\\d", f"{stamp},").encode()).match
                return _split(model.data, {each: body for each, body in bodies.items() if stamped_alike(body)})
    return {}


def _is_plain(table: TableFile, columns: int, rows: int) -> bool:
    """Whether each row is a time and each further column a variable, with nothing assumed."""
    data = table.data
    is_whole = (len(data.times), len(data.variables), data.dims) == (rows, columns - 1, ("time",))
    is_bare = all(variable.attrs.keys() <= {"units", "quantity"} for variable in data.variables.values())
    return is_whole and is_bare and not (table.notes or table.unchanging or data.positions)


def _split(model: TableData, bodies: dict[Path, bytes]) -> dict[Path, TableFile]:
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
        path: TableFile(replace(model, times=times[rows], variables={name: variable(name, rows) for name in columns}))
        for path, rows, is_taken in zip(bodies, map(slice, starts.tolist(), edges[1:].tolist()), is_plain, strict=True)
        if is_taken
    }
