"""A table's first lines, the cells of one, and which are comments."""

import csv

_COMMENT_MARKS = ("#", "%", "!", "//", "```", "* ", "*-", "**")
_HEAD_LINES, _HEAD_BYTES = 600, 400_000


def head_lines(text: bytes) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < _HEAD_LINES and (start < _HEAD_BYTES or len(lines) < 12):
        end = text.find(b"\n", start) + 1 or len(text)
        lines.append(text[start:end].decode().rstrip("\r\n").lstrip("\ufeff"))
        start = end
    return lines


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
    except csv.Error:
        return [line]


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith(_COMMENT_MARKS) and not line.startswith("#N/A")
