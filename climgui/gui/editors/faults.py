"""What is wrong with a row, cell by cell, in words that hold none of the syntax which the row hides."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from climgui.core.errors import did_you_mean
from climgui.core.formatting import listed
from climgui.core.rows import Cell, cells_in_words, join_cells
from climgui.gui.editors.base import Known

Faults = dict[int, str]  # by the position of the cell
Limit = tuple[str, str, float]  # a variable, a comparison and a number
_SYNTAX = re.compile(r"\b[A-Z]{3,}[=@:]|\w=[\w-]")


def number_fault(text: str) -> str:
    """Empty for a number."""
    if _is_number(text):
        return ""
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", text):
        return f"Write {text.replace(',', '')}, with no comma. Decimals take a point."
    if re.fullmatch(r"[-+]?\d*,\d+", text):
        return f"Write {text.replace(',', '.')}, with a point."
    if match := re.fullmatch(r"([-+]?\d*\.?\d+)\s*[^\d\s.,].*", text):
        return f"“{text}” is not a number. Give {match[1]} alone, with no units."
    return f"“{text}” is not a number. Give one such as 1.5."


def plain_faults(cells: Sequence[Cell], texts: Sequence[str]) -> Faults:
    """Those that can be told without the data."""
    faults, by_month = {}, any(cell.kind == "months" for cell in cells)
    for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        numbers = text.split(",")
        if not (text or cell.empty):
            faults[at] = f"Fill in “{cell.label.lower()}”, or remove the row."
        elif not text or cell.kind != "number":
            continue
        elif by_month and len(numbers) > 2 and all(map(_is_number, numbers)):
            if len(numbers) != 12:
                faults[at] = f"These are {len(numbers)} numbers. Give one, or twelve for the months."
        elif fault := number_fault(text):
            faults[at] = fault
    return faults


def refused_cells(cells: Sequence[Cell], texts: Sequence[str], refusal: str, known: Known) -> Faults:
    """The cells that a refusal of this row is about: all that are filled in, where that cannot be told."""
    for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        name = text.strip("`")
        is_known = name in (*known.variables, *known.functions, *cell.choices)
        if cell.kind == "variable" and name and known.variables and not is_known:
            advice = did_you_mean(name, known.variables) or f" Choose from {listed(known.variables, 8)}."
            return {at: f"There is no variable {name}.{advice}"}
    value = join_cells(cells, texts)
    reason = without_formula(refusal).replace(repr(value), "\0")
    sentences = [each for each in re.split(r"(?<=\.) ", reason) if not _SYNTAX.search(each)] or [reason]
    filled = [at for at, text in enumerate(texts) if text]
    named = [at for at in filled if re.search(rf"(?<![\w.]){re.escape(texts[at].strip('`'))}(?!\w)", sentences[0])]
    # A refusal often names the variable that the wrong cell belongs to.
    at_fault = [at for at in named if cells[at].kind != "variable"] or named or filled
    return dict.fromkeys(at_fault, " ".join(sentences).replace("\0", f"“{cells_in_words(cells, texts)}”"))


def without_formula(refusal: str) -> str:
    """The reason alone, for where the formula itself is in sight."""
    match = re.fullmatch(r"In “.*?▸.*?”: (.*)", refusal, re.DOTALL)
    if not match:
        return refusal
    return re.sub(r"^(there|this|the|a|an|it) ", lambda word: word[0].capitalize(), match[1])


def contradiction(limit: Limit, earlier: Sequence[Limit]) -> str:
    """Empty unless it leaves no value that keeps an earlier limit too."""
    for other in (each for each in earlier if each[0] == limit[0] and each[1][0] != limit[1][0]):
        upper, lower = sorted((limit, other), key=lambda each: each[1])
        if lower[2] > upper[2] or (lower[2] == upper[2] and (upper[1], lower[1]) != ("<=", ">=")):
            return f"{limit[0]} cannot be both under {upper[2]:g} and over {lower[2]:g}. Change one of the two."
    return ""


def repetition(limit: Limit, earlier: Sequence[Limit]) -> str:
    """Empty unless an earlier limit bounds the same variable on the same side."""
    name, side = limit[0], limit[1][0]
    numbers = [each[2] for each in (*earlier, limit) if (each[0], each[1][0]) == (name, side)]
    if len(numbers) < 2:
        return ""
    word, strictest = ("upper", min(numbers)) if side == "<" else ("lower", max(numbers))
    return f"{name} has two {word} limits, and only {strictest:g} counts. Is one meant for another variable?"


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
