"""Columns of quality flags, and the values that they mark as failed."""

import re
from dataclasses import replace

import numpy as np

from climgui.cf.quality import means_failure
from climgui.io.tables.cells import TableColumn, distinct, plain_name
from climgui.io.tables.descriptions import Descriptions

_FLAG = r"(?:q|qc|qa|qf|flag|quality|qualit[eé]|kvalitet)(?:[ _.-]?(?:flag|code))?"
_FLAG_TITLE = re.compile(rf"(?i){_FLAG}|{_FLAG}[ _.-](?P<after>.+)|(?P<before>.+?)[ _.-]{_FLAG}")
_CODE_MEANING = re.compile(
    r"(?<![\w.])(\w{1,2})['\"]? ?[=:] ?['\"]?([^\W\d][^;,=:)'\"]*?)(?=['\"]|[;,)]|$| \w{1,2} ?[=:])"
)
# Publishers whose files need not explain their flags: a title that tells them, and the flags that fail a value.
_FAILING_FLAGS = {
    "souid": "1",  # ECA&D
    "bureauofmeteorologystationnumber": "[WS]",
    "kvalitet": "R",  # SMHI
    "qcflag": r"[^.]\.\.",  # NOAA's Global Monitoring Laboratory
}


def with_failures_marked(columns: list[TableColumn], described: Descriptions) -> list[TableColumn]:
    """The same columns, with `failed` set where a column of flags says so, in words or in codes that are explained."""
    flags = {column: match for column in columns if (match := _FLAG_TITLE.fullmatch(column.title))}
    if not flags:
        return columns
    by_name = {plain_name(column.title): column for column in reversed(columns)}
    known = "|".join(codes for title, codes in _FAILING_FLAGS.items() if title in by_name)
    failed = {}
    for flag, match in flags.items():
        name = match["after"] or match["before"]
        flagged = by_name.get(plain_name(name)) if name else _sole_value(columns, flag, by_name)
        if flagged and flagged.failed is None:
            failed[flagged] = _failed_rows(flag, described.of(flag.title), known)
    return [replace(column, failed=failed[column]) if column in failed else column for column in columns]


def _sole_value(columns: list[TableColumn], flag: TableColumn, by_name: dict[str, TableColumn]) -> TableColumn | None:
    """A flag that names no column is about the one called `value`, or else the nearest before it that is no count."""
    before = (column for column in reversed(columns[: columns.index(flag)]) if "(days)" not in column.title.lower())
    return by_name.get("value") or next(before, None)


def _failed_rows(flag: TableColumn, description: str, known: str) -> np.ndarray:
    meanings = dict(_CODE_MEANING.findall(description))
    spellings, which = distinct(flag.text)

    def fails(code: str) -> bool:
        return means_failure(meanings.get(code, code)) or bool(known and not meanings and re.fullmatch(known, code))

    return np.array([fails(code) for code in spellings.to_pylist()], bool)[which]
