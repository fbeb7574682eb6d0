"""Fitting text into the room there is."""

import re
from bisect import bisect_right

from climgui.plotting.scene.surface import Font, Surface


def printable(text: object) -> str:
    """One line. Control characters would also make an SVG file invalid."""
    text = str(text)
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def elided(surface: Surface, text: str, font: Font, width: float) -> str:
    """Shortened in the middle, since names often differ only at their ends."""
    text = printable(text)
    if surface.text_width(text, font) <= width:
        return text

    def keeping(letters: int) -> str:
        return text[: letters - letters // 3].rstrip() + "…" + text[len(text) - letters // 3 :].lstrip()

    fitting = bisect_right(range(min(len(text), 400)), width, key=lambda n: surface.text_width(keeping(n), font))
    return keeping(max(fitting - 1, 0))


def wrapped(surface: Surface, text: str, font: Font, width: float, most: int) -> list[str]:
    """At most `most` lines, broken between words."""
    text = printable(text).strip()
    if surface.text_width(text, font) <= width:
        return [text] if text else []
    lines: list[str] = []
    for word in re.findall(r"\([^()]{1,14}\)\S*|\S+", text):  # units stay together
        if lines and (len(lines) == most or surface.text_width(f"{lines[-1]} {word}", font) <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [elided(surface, line, font, width) for line in lines]


def widest(surface: Surface, texts: list[str], font: Font) -> float:
    return max((surface.text_width(text, font) for text in texts), default=0)
