"""Single lines of a table."""

import csv

_COMMENT_MARKS = ("#", "%", "!", "//", "```")
_HEAD_LINES, _HEAD_BYTES = 600, 400_000


def head_lines(text: bytes) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < _HEAD_LINES and (start < _HEAD_BYTES or len(lines) < 12):
        end = text.find(b"\n", start) + 1 or len(text)
        lines.append(text[start:end].decode().rstrip("\r\n").lstrip("\ufeff"))
        start = end
    return lines


def line_start(text: bytes, line: int) -> int:
    """In bytes, of a line counted from 0."""
    start = 0
    for _ in range(line):
        start = text.index(b"\n", start) + 1
    return start


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith(_COMMENT_MARKS) and not line.startswith("#N/A")
