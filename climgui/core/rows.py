"""A value such as tmax:JJA=3 or hs<1.5 as a row of cells, which is how the window edits it."""

import re
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from climgui.core.durations import MONTH_NAMES

# In a row that has "months", a "number" cell may hold twelve, with commas between them.
CellKind = Literal["text", "number", "variable", "site", "months", "choice", "duration", "formula", "cluster"]


@dataclass(frozen=True)
class Cell:
    label: str
    kind: CellKind = "text"
    before: str = ""  # parts it from the cell before
    after: str = ""
    empty: str = ""  # what leaving it empty means, such as "all year"; without this it must be filled in
    choices: Mapping[str, str] = field(default_factory=dict, hash=False)  # as written, and as shown
    in_units: bool = False  # a number in the units of the row's variable
    word: str = ""  # shown before it, on a line of its own, such as "from"
    start: str = ""  # what a new row holds in it
    named_first: bool = False  # though this variable may be left empty, a new row offers one
    pattern: str = ""  # a regular expression for its text, where that tells one form of row from another


Row = tuple[Cell, ...]


VARIABLE = Cell("Variable", "variable")
COMPARISON = Cell("Comparison", "choice", choices={"<": "below", "<=": "at most", ">": "above", ">=": "at least"})
LIMIT = (VARIABLE, COMPARISON, Cell("Limit", "number", in_units=True))
WEIGHT = (VARIABLE, Cell("Weight", "number", "="))
FORMULA = (Cell("Formula", "formula"),)
_MONTHS = {f"{number:02}": name for number, name in enumerate(MONTH_NAMES, 1)}
_DAYS = {f"{day:02}": str(day) for day in range(1, 32)}
DATE_RANGE = (
    Cell("First month", "choice", choices=_MONTHS, word="from", start="01"),
    Cell("First day", "choice", "-", choices=_DAYS, start="01"),
    Cell("Last month", "choice", "/", choices=_MONTHS, word="to", start="12"),
    Cell("Last day", "choice", "-", choices=_DAYS, start="31"),
)


def plain_limit(text: str, names: Container[Hashable] = ()) -> tuple[str, str, str] | None:
    """The cells of `LIMIT`, if a condition only compares one variable with a number.

    A name of several words needs backquotes, unless it is one of `names`.
    """
    match = re.fullmatch(r"\s*(.+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*", text)
    if match and (match[1] in names or re.fullmatch(r"\w+|`[^`]+`", match[1])):
        return match[1], match[2], match[3]
    return None


def join_cells(row: Sequence[Cell], texts: Sequence[str]) -> str:
    """The value as the command line takes it. An optional cell that is empty takes its punctuation with it."""
    if not any(texts):
        return ""
    kept = [(cell, text) for cell, text in zip(row, texts, strict=True) if text or not cell.empty]
    return "".join(f"{cell.before if at else ''}{text}{cell.after}" for at, (cell, text) in enumerate(kept))


def cells_in_words(row: Sequence[Cell], texts: Sequence[str]) -> str:
    """The row as the form shows it, such as "hs below 1.5"."""
    filled = ((cell, text) for cell, text in zip(row, texts, strict=True) if text)
    return " ".join(f"{cell.word} {cell.choices.get(text, text).strip('`')}".strip() for cell, text in filled)


def split_cells(row: Sequence[Cell], value: str) -> tuple[str, ...]:
    """The text of each cell. A value of another form is put whole in the first, so that none of it is lost."""
    if match := match_cells(row, value):
        return tuple((text or "").strip() for text in match.groups())
    return (value, *("" for _ in row[1:]))


def match_cells(row: Sequence[Cell], value: str) -> re.Match[str] | None:
    """With a group for each cell, if the value has this row's form."""
    pattern = "".join(_pattern(cell, all(other.empty for other in row[:at])) for at, cell in enumerate(row))
    return re.fullmatch(pattern, value.strip(), re.DOTALL)


def _pattern(cell: Cell, may_lead: bool) -> str:
    if cell.pattern:
        text = cell.pattern
    elif cell.kind == "choice":
        text = "|".join(map(re.escape, sorted(cell.choices, key=len, reverse=True)))
    elif cell.kind in ("text", "formula") and not cell.after:
        text = ".*?"
    else:
        text = "[^=]*?"
    before = rf"\s*{re.escape(cell.before.strip())}"
    if may_lead and cell.before.strip():  # with nothing before it, its punctuation is left out too
        before = f"(?:{before}|^(?!.*{before}))"
    pattern = rf"{before}\s*({text})\s*{re.escape(cell.after.strip())}"
    return f"(?:{pattern})?" if cell.empty else pattern
