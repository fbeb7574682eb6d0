"""A result's summary is written for a terminal, and taken apart for the window and for reports.

Only indented lines are tables, and only `table_lines` writes those, so that users' text cannot change the structure.
"""

import re
from collections.abc import Container, Iterable, Mapping

_GAP, _BLANK = "  ", "–"


def table_lines(columns: Mapping[str, Iterable[object]], right: Container[str] = ()) -> list[str]:
    """Indented and aligned lines from the columns, by heading. Those named in `right` are flush right."""
    aligned = []
    for heading, column in columns.items():
        cells = [" ".join(heading.split()), *(" ".join(str(cell).split()) or _BLANK for cell in column)]
        width = max(map(len, cells))
        aligned.append([cell.rjust(width) if heading in right else cell.ljust(width) for cell in cells])
    return [_GAP + _GAP.join(row).rstrip() for row in zip(*aligned, strict=True)]


def table_cells(lines: list[str]) -> list[list[str]]:
    """The cells of `table_lines`. The heading, which is first, may lack its corner."""
    cells = [re.split(" {2,}", line.strip()) for line in lines]
    cells[0] = [""] * (max(map(len, cells)) - len(cells[0])) + cells[0]
    return cells


def parts_of(summary: str) -> tuple[str, list[str], list[str]]:
    """The answer, the points of trust, and the lines of detail. Tables count as detail wherever they stand."""
    paragraphs = [paragraph.splitlines() for paragraph in re.split(r"\n\s*\n", summary.strip("\n"))]
    if len(paragraphs) == 1:
        return "".join(paragraphs[0][:1]), [], paragraphs[0][1:]
    answer, trust, *rest = paragraphs
    details = [line for paragraph in rest for line in (*paragraph, "")]
    if trust[1:] and all(line.startswith(" ") for line in trust[1:]):  # a table under its title
        trust, details = [], [*trust, "", *details]
    return "\n".join(answer), [line.strip().removeprefix("- ") for line in trust], details
