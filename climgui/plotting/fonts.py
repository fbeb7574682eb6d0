"""Which of the system's fonts draw the letters that the figures' own font lacks. The window leaves that to Qt."""

from __future__ import annotations

import logging
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font

OWN_FAMILY = "DejaVu Sans"  # comes with matplotlib
_found: list[tuple[str, FT2Font]] = []
# Many scripts have no bold, which is nothing to warn of.
logging.getLogger("matplotlib.font_manager").addFilter(lambda record: "font weight" not in record.getMessage())


def families_for(text: str) -> tuple[str, ...]:
    """The figures' own family, and after it those that hold the text's other letters."""
    if text.isascii():
        return (OWN_FAMILY,)
    return tuple(dict.fromkeys([OWN_FAMILY, *filter(None, map(_family_with, text))]))


def letters_without_font(text: str) -> list[str]:
    """Of its letters and digits. Signs and marks are left out, as text can be read without them."""
    return [letter for letter in dict.fromkeys(text) if letter.isalnum() and not _family_with(letter)]


def font_files(text: str, *more: str) -> dict[tuple[str, bool], tuple[str, int]]:
    """By family and boldness, the file and the position in it of each font that `text` needs, and of `more`."""
    wanted = [(OWN_FAMILY, True), *((family, False) for family in (*families_for(text), *more))]
    found = {
        (family, bold): fontManager.findfont(FontProperties(family=[family], weight="bold" if bold else "normal"))
        for family, bold in wanted
    }
    return {key: (file.path, file.face_index) for key, file in found.items()}


@cache
def has_postscript_outlines(family: str) -> bool:
    """Such a font cannot be embedded in a PDF as TrueType."""
    from fontTools.ttLib import TTFont

    with TTFont(str(_file_of(family)), fontNumber=0, lazy=True) as font:
        return "glyf" not in font


def _file_of(family: str) -> str:
    return fontManager.findfont(FontProperties(family=[family]))


@cache
def _family_with(letter: str) -> str | None:
    """A font that served before comes first, so that one script keeps to one font."""
    known = [(OWN_FAMILY, font_manager.get_font(_file_of(OWN_FAMILY))), *_found]
    if family := next((family for family, font in known if font.get_char_index(ord(letter))), None):
        return family
    for entry in _system_fonts():
        with suppress(OSError, RuntimeError):  # a font that was removed, or is damaged
            if (font := FT2Font(entry.fname, face_index=entry.index)).get_char_index(ord(letter)):
                _found.append((entry.name, font))
                return entry.name
    return None


@cache
def _system_fonts() -> list[FontEntry]:
    """Plain sans serifs first. matplotlib's own list lacks the fonts that were installed after it was made."""
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):  # such as a font of bitmaps
            fontManager.addfont(path)

    def unlikeness(entry: FontEntry) -> tuple[bool, bool, bool, bool, str]:
        name = entry.name
        return entry.style != "normal", entry.weight != 400, "Sans" not in name, "Mono" in name, name

    # Last Resort fonts have a box for every letter.
    return sorted(
        (e for e in fontManager.ttflist if "lastresort" not in e.name.lower().replace(" ", "")), key=unlikeness
    )
