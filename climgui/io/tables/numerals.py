"""Columns of text to numbers, however they are spelled."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from climgui.core.errors import ClimguiError
from climgui.io.tables.cells import Column
from climgui.io.tables.vocabulary import is_units

_BLANK = (
    r"(?i)^(|[-–—*./?_]+|na|n/a|n\.a\.?|nan|null|none|nil|nd|m|mm|missing|n/e|nat|<na>|no ?data|[-+]?inf(inity)?|#.+)$"
)
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EITHER = r"^[-+]?[1-9]\d?\d?[{mark}]\d\d\d$"  # 1,234 is a thousand or a little over one
_DECIMAL = r"^[-+]?(\d*|\d\d?\d?([{other}' ]\d\d\d)+)[{mark}]\d+([eE][-+]?\d+)?$"
_GROUPED = r"^[-+]?[1-9]\d?\d?([{other}' ]\d\d\d)+([{mark}]\d*)?$"
_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class DecimalMark:
    mark: str | None  # None where nothing in the table tells
    stated: bool = False


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    unread: tuple[str, ...] = ()  # the distinct cells that are neither numbers nor blank
    unread_count: int = 0
    units: str = ""  # typed beside the numbers

    @property
    def is_text(self) -> bool:
        return self.unread_count > np.isfinite(self.values).sum()


def matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Each spelling once, in order of appearance, and which of them each cell has."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def decimal_mark(columns: list[Column], separator: str, stated: str | None) -> DecimalMark:
    if stated:
        return DecimalMark("," if stated == "comma" else ".", stated=True)
    cells = pa.chunked_array([c for column in columns[:60] for c in column.head(500).chunks], pa.string())
    cells = pc.utf8_trim_whitespace(pc.unique(cells))
    is_european = separator == ";" and matches(cells, _EITHER.format(mark=",")).any()
    return DecimalMark(_evident_mark(cells) or ("," if is_european else None))


def _evident_mark(cells: pa.Array) -> str | None:
    votes = {}
    for mark, other in _OTHER.items():
        decimal = matches(cells, _DECIMAL.format(mark=mark, other=other)) & ~matches(cells, _EITHER.format(mark=mark))
        votes[mark] = decimal.sum() + matches(cells, rf"^[-+]?\d\d?\d?([{other}]\d\d\d){{2,}}$").sum()
    return max(votes, key=lambda mark: votes[mark]) if any(votes.values()) else None


def read_numbers(column: Column, decimal: DecimalMark, blanks: tuple[str, ...] = (), trace: bool = False) -> Numbers:
    """`blanks` are further words for a missing value. With `trace`, T is a trace of precipitation."""
    if (decimal.mark != "," or column.parsed.type == pa.float64()) and (values := _plain_numbers(column)) is not None:
        return Numbers(values)
    spellings, which = distinct(column.cells)
    spellings = pc.utf8_trim(spellings, ' \t\xa0\0"')
    cleaned = _with_points(
        pc.replace_substring_regex(pc.utf8_normalize(spellings, "NFKC"), "^[−–]", "-"), column, decimal
    )
    is_plain = matches(cleaned, _PLAIN)
    values = pc.cast(pc.if_else(is_plain, cleaned, "nan"), pa.float64()).to_numpy().copy()
    is_blank = matches(spellings, _BLANK) | pc.is_in(spellings, pa.array(blanks, pa.string())).to_numpy(False)
    odd = np.flatnonzero(~is_plain & ~is_blank)
    with_digits = odd if trace else odd[matches(cleaned.take(odd), r"^[-+(]?\.?\d")]
    words = cleaned.take(with_digits).to_pylist()
    units = _typed_units(words) if len(words) > is_plain.sum() else ""
    values[with_digits] = [_odd_number(word.removesuffix(units).strip(), trace) for word in words]
    unread = odd[np.isnan(values[odd])]
    values[np.isinf(values)] = np.nan
    count = int(np.bincount(which, minlength=len(values))[unread].sum()) if unread.size else 0
    return Numbers(values[which], tuple(spellings.take(unread).to_pylist()), count, units)


def _plain_numbers(column: Column) -> np.ndarray | None:
    """The quick way, for cells that are all plain numbers or empty."""

    def blanked() -> pa.ChunkedArray:
        return pc.if_else(pc.equal(column.text, ""), None, column.text)

    for cells in (lambda: column.parsed, blanked):
        try:
            pc.cast(cells()[:100], pa.float64())  # a failing cast is slow, so fail on a few
            values = pc.cast(cells(), pa.float64()).to_numpy()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else np.require(values, None, "W")
    return None


def _with_points(cells: pa.Array, column: Column, decimal: DecimalMark) -> pa.Array:
    """Without thousands separators, and with a point as the decimal mark."""
    mark = decimal.mark if decimal.stated else _evident_mark(cells) or _likely_mark(cells, column, decimal.mark)
    assert mark
    other = _OTHER[mark]
    grouped = matches(cells, _GROUPED.format(mark=mark, other=other))
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, f"[{other}' ]", ""), cells)
    return pc.replace_substring(cells, ",", ".")


def _likely_mark(cells: pa.Array, column: Column, table_mark: str | None) -> str:
    """For a column whose own cells do not tell."""
    has_commas, has_points = (matches(cells, _EITHER.format(mark=mark)) for mark in ",.")
    has_hundreds = matches(cells, r"^[-+]?[1-9]\d\d$").any()
    if table_mark is None and has_commas.any() and not has_hundreds:
        doubtful = has_commas
    elif table_mark == "," and has_points.any() and not has_hundreds:
        doubtful = has_points
    else:
        return table_mark or "."
    raise ClimguiError(
        f"in {column.label}, {cells.filter(doubtful)[0].as_py()} may have a decimal mark or a thousands separator. "
        "Give --decimal point or --decimal comma."
    )


def _typed_units(words: list[str]) -> str:
    endings = {match[1] if (match := re.fullmatch(r"[-+]?[\d.]+ ?([^\d.-].*)", word)) else "" for word in words} - {""}
    return ending if len(endings) == 1 and is_units(ending := endings.pop()) else ""


def _odd_number(word: str, trace: bool) -> float:
    """(1.5) and 1.5- are negative, 1.5* is estimated, and 1.5D3 comes from Fortran."""
    if trace and word.lower() in ("t", "tr", "trace", "ip"):
        return 0.0
    word = word.rstrip("*#")
    word = re.sub(r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2", re.sub(r"(?<=\d)[dD](?=[-+]?\d)", "e", word))
    return float(word) if re.match(_PLAIN, word) else np.nan
