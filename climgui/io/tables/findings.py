"""What the steps of reading a table tell the user."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, object] = field(default_factory=dict)  # by field of `Reading`
    lines: list[str] = field(default_factory=list)  # the file's first lines
    partial: bool = False  # only the start of the file was read


def listed(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
