"""What a table states about the time that its values cover: a logger's processing row, and hours that count to 24."""

import re
from dataclasses import replace

from climgui.io.tables.cells import TableColumn
from climgui.io.tables.lines import split_line
from climgui.io.tables.time_columns import TimeColumns

# Campbell's words, as CF's cell methods.
_PROCESSING = {"smp": "point", "avg": "mean", "wvc": "mean", "tot": "sum", "max": "maximum", "min": "minimum"}
_PROCESSING |= {"std": "standard_deviation", "tmx": "", "tmn": "", "smm": "", "eto": "sum", "med": "median", "": ""}
_ENDING = re.compile(r"(?i)^he$|hour.?ending|(?<![a-z])end(ing)?(?![a-z])")
_HOUR_24 = {"hour": r"24(00|\.0+)?", "clock": r"24:00.*", "stamp": r".*[ T]24:00.*|\d{8}24(00)?|.*\d-\d+-\d+-24"}
_ROWS_A_DAY = 1500  # at most, down to a step of one minute


def with_stated_intervals(
    columns: list[TableColumn], time: TimeColumns, preamble: list[str], separator: str
) -> list[TableColumn]:
    """The columns, each with the attributes from which `io.layout.intervals` will decide what it covers."""
    methods = _processing_row(preamble, separator)
    # A logger stamps the end, under this very title. Programs that write its layout anew stamp the start.
    is_loggers_own = bool(methods) and any(column.title == "TIMESTAMP" for column in time.roles.values())
    at_end = is_loggers_own or any(_marks_ends(role, column) for role, column in time.roles.items())
    if not (methods or at_end):
        return columns

    def stated(column: TableColumn) -> TableColumn:
        attrs = {"stamped_at": "end"} if at_end else {}
        if method := methods.get(column.number):
            attrs["cell_methods"] = f"time: {method}"
        if method == "sum":
            attrs["interval"] = "amount"
        return replace(column, attrs=attrs)

    return list(map(stated, columns))


def _processing_row(lines: list[str], separator: str) -> dict[int, str]:
    """The cell methods by column number, from a line such as `,,Smp,Avg,Tot`."""
    for line in reversed(lines[-3:]):
        words = [cell.strip().lower() for cell in split_line(line, separator)]
        known = [word for word in words if word and word in _PROCESSING]
        if len(words) > 1 and not words[0] and 2 * len(known) > sum(map(bool, words)):
            return {number: _PROCESSING.get(word, "") for number, word in enumerate(words, 1)}
    return {}


def _marks_ends(role: str, column: TableColumn) -> bool:
    if role not in _HOUR_24:
        return False
    cells = [cell.strip(' "') for cell in column.head(_ROWS_A_DAY).to_pylist()]
    is_24 = re.compile(_HOUR_24[role]).fullmatch
    has_clock = role != "stamp" or any(":" in cell for cell in cells[:3])
    return any(map(is_24, cells)) or (has_clock and bool(_ENDING.search(column.title)))
