"""A table's columns, and what their cells and titles are: numbers, dates, clock times or names of a time."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from climgui.cf.units import looks_like_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed

_SAMPLE = 40

_MONTH_STARTS = (
    "jan|ene|gen|jän|jaen",
    "feb|fev|fév",
    "mar|mär|mrz|mrt|maa",
    "apr|avr|abr",
    "may|mai|mei|maj|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|déc|des|dic",
)
_MONTH = rf"(?:{'|'.join(_MONTH_STARTS)})[a-zäéû]*"
# These are also run by Arrow, so they keep to the syntax that both engines know.
CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:z|\(?[a-z]{3,4}\)?)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)?"
)
STAMP = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{1,5}}|{_MONTH})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?(?P<middle>\d{{1,4}}|{_MONTH})(?:st|nd|rd|th)?"
    rf"(?:[-/., ]+(?P<last>\d{{1,5}}))?\.?(?:(?:[t_:-]|,? +(?:- )?){CLOCK})?z?(?: - .*|/\d{{4}}-.*)?$"
)
COMPACT_STAMP = r"^([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)(?:\.0$|[T :_-]?(\d.*)?$)"
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_STAMP, _COMPACT_STAMP = re.compile(STAMP), re.compile(COMPACT_STAMP)
_NUMBER = re.compile(r"[-+−(]?(\d+([.,' \xa0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eEdD][-+]?\d+)?[-)*#%]?")
_CLOCK_CELL = re.compile(
    r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|[+-]\d\d:?\d\d)?|\d\d? ?[ap]m|\d\d(:\d\d)? - \d\d(:\d\d)?"
)
TIME_PARTS = {
    "year": "year|years|yyyy|yy|yr|y|jahr|jaar|annee|an|ano|anno|ar|aar",
    "month": "month|mon|mo|mm|m|mnth|mth|monat|maand|mois|mes|mese|maned",
    "day": "day|dd|dy|d|da|dayofmonth|tag|dag|jour|dia|giorno",
    "day of year": "doy|dayofyear|yday|jday|julianday|jd|ddd",
    "hour": "hour|hours|hh|hh24|hr|h|he|hourending|hourofday|stunde|uur|heure|hora|ora|hhmm|hrmn",
    "minute": "minute|minutes|min|mn|mi|mm",
    "second": "second|seconds|sec|ss",
}
_TIME_NAME = re.compile(
    r"(?<!up)date|time(?!zone)|datum|zeit|fecha|tijd|stamp|epoch|yyyy|aaaa|^(t|dt|tid|dato|data|period|valid)$"
)

_BLANK = (
    r"(?i)^(|[-–—*./?_]+|na|n/a|n\.a\.?|nan|null|none|nil|nd|m|mm|missing|n/e|nat|<na>|no ?data|[-+]?inf(inity)?|#.+)$"
)
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EITHER = r"^[-+]?[1-9]\d?\d?[{mark}]\d\d\d$"  # 1,234 is a thousand or a little over one
_DECIMAL = r"^[-+]?(\d*|\d\d?\d?([{other}' ]\d\d\d)+)[{mark}]\d+([eE][-+]?\d+)?$"
_GROUPED = r"^[-+]?[1-9]\d?\d?([{other}' ]\d\d\d)+([{mark}]\d*)?$"
_OTHER = {".": ",", ",": "."}


@dataclass
class Findings:
    """What the steps of reading a table tell the user."""

    notes: list[str] = field(default_factory=list)
    assumed: dict[str, object] = field(default_factory=dict)  # by field of `ReadOptions`
    guessed: set[str] = field(default_factory=set)  # the fields that would settle what is only guessed of the dates
    lines: list[str] = field(default_factory=list)  # the file's first lines
    partial: bool = False  # only the start of the file was read


@dataclass(frozen=True, eq=False)
class TableColumn:
    title: str  # empty where the file gives none
    units: str  # from a row of units
    number: int  # from 1
    parsed: pa.ChunkedArray  # text, unless every cell is a plain decimal or an ISO time
    long_name: str = ""  # where the format says what the column is
    failed: np.ndarray | None = None  # the rows whose value the publisher marks as failed
    attrs: dict[str, str] | None = None  # what the table states about the time that its values cover

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        return _as_text(self.parsed)

    def head(self, rows: int) -> pa.ChunkedArray:
        return _as_text(self.parsed[:rows])

    @property
    def label(self) -> str:
        return self.title or f"column {self.number}"

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return pc.utf8_trim(self.cells, ' \t\xa0\0"')

    @cached_property
    def sample(self) -> list[str]:
        """Some filled cells from the start."""
        return [cell for cell in (c.strip(' \t\xa0"') for c in self.head(_SAMPLE).to_pylist()) if cell]

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(cell)) for cell in self.sample) > len(self.sample)

    def rows(self, kept: np.ndarray) -> "TableColumn":
        return replace(self, parsed=self.parsed.filter(kept), failed=None if self.failed is None else self.failed[kept])


def _as_text(parsed: pa.ChunkedArray) -> pa.ChunkedArray:
    return parsed if parsed.type == pa.string() else pc.fill_null(parsed.cast(pa.string()), "")


def column_named(columns: list[TableColumn], name: str, option: str) -> TableColumn:
    """The one that `option` names: by its title, with or without units, or by its number."""
    for spelling in (str, lambda title: re.sub(r"\s*[(\[].*", "", title), str.lower):
        for column in columns:
            if spelling(column.label) in (name, spelling(name)):
                return column
    for column in columns:
        if name == str(column.number):
            return column
    raise ClimguiError(f"there is no column {name!r}. Choose from {listed((c.label for c in columns), 40)}.", option)


@lru_cache(maxsize=256)
def plain_name(title: str) -> str:
    """Lower case letters and digits, without accents or anything in brackets."""
    if title.isascii() and title.isalnum():
        return title.lower()
    bare = re.sub(r"[(\[（［].*", "", title) or title
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", bare).lower())


def month_number(word: str) -> int:
    """0 for a word that is no month."""
    return next((number for number, starts in enumerate(_MONTH_STARTS, 1) if re.match(starts, word.lower())), 0)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK_CELL.fullmatch(cell))


def is_date(cell: str) -> bool:
    """A date that could not be a number."""
    if is_number(cell):
        return False
    if ISO_TIME.fullmatch(cell):
        return True
    match = _STAMP.match(cell)
    if not match:
        return bool(_COMPACT_STAMP.match(cell) and re.fullmatch(r"(?i)[\dt :_+z-]+", cell))
    if re.match(r"\d+(\.\d+)?[ ,]+\d", cell) and not re.fullmatch(r"\d{4} \d\d \d\d( \d\d:.*)?", cell):
        return False  # numbers side by side
    first, middle = match["first"], match["middle"]
    return bool(match["last"]) or max(len(first), len(middle)) == 4 or not (first + middle).isdigit()


def names_time(title: str) -> bool:
    return bool(_TIME_NAME.search(plain_name(title)))


@lru_cache(maxsize=1024)
def names_part(title: str, part: str) -> bool:
    return bool(re.fullmatch(rf"(?:local|utc|obs)?(?:{TIME_PARTS[part]})(?:utc|lst|local)?", plain_name(title)))


def distinct_labels(words: list[str]) -> tuple[list[str], list[int]]:
    """Each label as it is first spelled, and which of them each word is. Letter case and spacing do not count."""
    tidy = [unicodedata.normalize("NFKC", " ".join(unguarded(word).split())) for word in words]
    places: dict[str, int] = {}
    index = [places.setdefault(word.casefold().rstrip("."), len(places)) for word in tidy]
    spellings = dict(zip(reversed(index), reversed(tidy), strict=True))
    return [spellings[place] for place in range(len(places))], index


def unguarded(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", text)


@dataclass(frozen=True)
class DecimalMark:
    mark: str | None  # None where nothing in the table tells
    stated: bool = False


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    extremes: tuple[float, float]  # NaN if all are missing
    unread: tuple[str, ...] = ()  # the distinct cells that are neither numbers nor blank
    unread_count: int = 0
    units: str = ""  # typed beside the numbers

    @property
    def is_text(self) -> bool:
        return self.unread_count > 0 and self.unread_count > np.isfinite(self.values).sum()


def matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Each spelling once, in order of appearance, and which of them each cell has."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def decimal_mark(columns: list[TableColumn], separator: str, stated: str | None) -> DecimalMark:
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


def read_numbers(
    column: TableColumn, decimal: DecimalMark, blanks: tuple[str, ...] = (), trace: bool = False
) -> Numbers:
    """`blanks` are further words for a missing value. With `trace`, T is a trace of precipitation."""
    if (decimal.mark != "," or pa.types.is_floating(column.parsed.type)) and (numbers := _plain_numbers(column)):
        return numbers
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
    return Numbers(values[which], _extremes(values), tuple(spellings.take(unread).to_pylist()), count, units)


def _plain_numbers(column: TableColumn) -> Numbers | None:
    """The quick way, for cells that are all plain numbers or empty."""
    parsed = column.parsed if pa.types.is_floating(column.parsed.type) else _as_floats(column.parsed)
    if parsed is None and (parsed := _as_floats(pc.if_else(pc.equal(column.text, ""), None, column.text))) is None:
        return None
    values = parsed.combine_chunks().to_numpy(zero_copy_only=False)
    low, high = _extremes(values)
    if math.isinf(low) or math.isinf(high):
        values = np.where(np.isinf(values), np.nan, values)
        low, high = _extremes(values)
    return Numbers(values, (low, high))


def _extremes(values: np.ndarray) -> tuple[float, float]:
    return float(np.fmin.reduce(values, initial=np.nan)), float(np.fmax.reduce(values, initial=np.nan))


def _as_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        cells[:100].cast(pa.float64())  # a failing cast is slow, so fail on a few
        return cells.cast(pa.float64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _with_points(cells: pa.Array, column: TableColumn, decimal: DecimalMark) -> pa.Array:
    """Without thousands separators, and with a point as the decimal mark."""
    mark = decimal.mark if decimal.stated else _evident_mark(cells) or _likely_mark(cells, column, decimal.mark)
    assert mark
    other = _OTHER[mark]
    grouped = matches(cells, _GROUPED.format(mark=mark, other=other))
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, f"[{other}' ]", ""), cells)
    return pc.replace_substring(cells, ",", ".")


def _likely_mark(cells: pa.Array, column: TableColumn, table_mark: str | None) -> str:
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
        "Give --decimal point or --decimal comma.",
        "decimal",
    )


def _typed_units(words: list[str]) -> str:
    endings = {match[1] if (match := re.fullmatch(r"[-+]?[\d.]+ ?([^\d.-].*)", word)) else "" for word in words} - {""}
    return ending if len(endings) == 1 and looks_like_units(ending := endings.pop()) else ""


def _odd_number(word: str, trace: bool) -> float:
    """(1.5) and 1.5- are negative, 1.5* is estimated, and 1.5D3 comes from Fortran."""
    if trace and word.lower() in ("t", "tr", "trace", "ip"):
        return 0.0
    word = word.rstrip("*#")
    word = re.sub(r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2", re.sub(r"(?<=\d)[dD](?=[-+]?\d)", "e", word))
    return float(word) if re.match(_PLAIN, word) else np.nan
