"""Phrases that several messages about files share."""

from collections.abc import Iterable, Sequence

from climgui.core.errors import ClimguiError


def no_such_variable(name: str, known: Sequence[str]) -> ClimguiError:
    return ClimguiError(f"There is no variable {name}. Choose from {listed(known)}.")


def listed(items: Iterable[object], most: int = 30) -> str:
    names = list(items)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
