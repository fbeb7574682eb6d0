"""A result's summary, which is written for a terminal, taken apart for the window and for reports."""

import re


def parts_of(summary: str) -> tuple[str, list[str], list[str]]:
    """The answer, the points of trust, and the lines of detail. Aligned tables count as detail wherever they stand."""
    paragraphs = [paragraph.splitlines() for paragraph in re.split(r"\n\s*\n", summary.strip("\n"))]
    if len(paragraphs) == 1:
        return "".join(paragraphs[0][:1]), [], paragraphs[0][1:]
    answer, trust, *rest = paragraphs
    details = [line for paragraph in rest for line in (*paragraph, "")]
    if any(re.search(r"\S {2,}\S", line) for line in trust):
        trust, details = [], [*trust, "", *details]
    return "\n".join(answer), [line.strip().removeprefix("- ") for line in trust], details


def table_cells(lines: list[str]) -> list[list[str]]:
    """The cells of lines that are aligned by two or more spaces. The heading, which is first, may lack its corner."""
    cells = [re.split(" {2,}", line.strip()) for line in lines]
    cells[0] = [""] * (max(map(len, cells)) - len(cells[0])) + cells[0]
    return cells
