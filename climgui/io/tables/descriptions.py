"""What the lines above and below a table say about its columns: their long names, units and missing codes."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from climgui.cf.units import looks_like_units, measures, units_in_name

_FACTOR = re.compile(r"(?i)(0[.,]0*1|1/10+|tenths?\b|hundredths?\b|10'?s)(?: of)?(?: an?)?\s*([^\d\s].*)")
_FACTOR_WORDS = {"ten": 0.1, "hun": 0.01, "10s": 10.0, "10'": 10.0}
_LEAD = re.compile(r"(?i)^[#%!*/\s\"-]*(?:(?:col(?:umn)?\.? ?)?\d+(?: ?- ?\d+)?[.:)]?\s+)?")
_UNITS_LINE = re.compile(r"(?i)(?:units?|einheit(?:en)?)\s*[:=,;\t]\s*(.+)")
_UNITS_OF_ALL = re.compile(r"(?i)(?:units?\s*[:=]\s*|(?:all )?(?:values|data) (?:are )?(?:given )?in )(.+)")
_LONGEST_TITLE = 60


class Descriptions:
    """The text about each of a table's columns. `titles` are those of all its columns, in order."""

    def __init__(self, lines: list[str], titles: Sequence[str]) -> None:
        self._lines = lines
        titles = [title.lower() for title in titles]
        self._found = _legend(lines)
        for title, text in _mentions(lines, titles):
            if split_description(text)[1] and not split_description(self._found.get(title, ""))[1]:
                self._found[title] = text
        if units := _units_of_all(lines):
            for title in titles:
                if not (_states_units(title) or split_description(self.of(title))[1]):
                    self._found[title] = f"{self.of(title)} ({units})".strip()

    def of(self, title: str) -> str:
        return self._found.get(title.lower(), "")

    def missing_codes(self) -> list[float]:
        """Numbers that the text calls missing. Only runs of nines and negative numbers are believed."""
        words = r"(?i)missing|(fill|nil).?value|no.?data|fehlwert|fehlkenn"
        about = (line for line in self._lines if re.search(words, line))
        pattern = r"(?<![\w.'-])(-\d{2,}(?:\.\d+)?|-9\.9+|9{2,}(?:\.\d+)?)(?![\w%-])"
        return sorted({float(code) for line in about for code in re.findall(pattern, line)})


def without_factor(units: str) -> tuple[str, float]:
    """`0.1 mm` or `tenths of mm` as `mm` and 0.1."""
    if (match := re.fullmatch(r"(.+?) ?[x×*] ?(100?)", units)) and measures(match[1], "K"):
        return match[1], 1 / int(match[2])  # of other units, this may mean either
    if not (match := _FACTOR.fullmatch(units.removeprefix("in "))):
        return units, 1.0
    size = match[1].lower().replace(",", ".")
    return match[2], _FACTOR_WORDS.get(size[:3]) or (1 / float(size[2:]) if "/" in size else float(size))


def are_units(text: str) -> bool:
    return looks_like_units(without_factor(text)[0])


def split_description(text: str) -> tuple[str, str]:
    """The words before the units, and the units."""
    if not text:
        return "", ""
    text = text.split(" / ")[-1]  # the English half of a bilingual line
    for match in re.finditer(r"(?:\bin )?[(\[](?:in )?([^()\[\]]+)[)\]]|\bin (\S+(?: [^\s(;]+){0,3})", text):
        units = (match[1] or match[2]).strip(" .,;")
        if scaled := _FACTOR.fullmatch(units):
            first = scaled[2].split()[0]  # of `0.1 mm over the day`
            units = f"{scaled[1]} {first}" if looks_like_units(first) and not looks_like_units(scaled[2]) else units
        if scaled or are_units(units) or " since " in units:
            return text[: match.start()].strip(" ,"), units
    before, rest = re.fullmatch(r"(?s)(?:(.*)(?:[;:=\t]|, )|)\s*(.*)", text).groups("")  # type: ignore[union-attr]
    is_stated = are_units(rest) or re.fullmatch(r"[a-z]+ since \d.*", rest)
    return (re.sub(r"(?i)[ ,;]*\bunits?$", "", before.strip()), rest) if is_stated else (text, "")


def _legend(lines: list[str]) -> dict[str, str]:
    """By name in lower case, from lines such as `17-21 RR : amount in 0.1 mm` or `T2M  Temperature (C)`."""
    found = {}
    for line in re.sub(r"/\s*\n[#%]?\s+", " / ", "\n".join(lines)).split("\n"):  # a translation may run on
        if match := re.match(r"[#%\s]*(?:\d+ ?- ?\d+\s+)?([^\s:=,;]+)(?:\s*[:=]\s+|\s{2,})(?:- +)?(\S.*)", line):
            found[match[1].lower()] = html.unescape(match[2]).strip(' ,;"\t')
    for names, values in pairwise(line.split(",") for line in lines):  # a small table with a column `GHI Units`
        stated = ((name.lower(), value) for name, value in zip(names, values, strict=False) if name.endswith(" Units"))
        found |= {name.removesuffix(" units"): f"({value})" for name, value in stated}
    return found


def _mentions(lines: list[str], titles: list[str]) -> Iterator[tuple[str, str]]:
    """Each title that starts a line or an item of a list, with what follows it; and the items of a line of units."""
    known = set(titles) - {""}
    for line in lines:
        line = _LEAD.sub("", line).strip(' ,;"\t')
        if units_line := _UNITS_LINE.fullmatch(line):
            line = units_line[1]
        else:
            line = re.sub(r"(?i)^(columns?|variables?|fields?)\s*:\s*", "", line)
        items = [item.strip() for item in re.split(r"[,;\t]", line)]
        named = [found for item in items if (found := _after_title(item, known))]
        if len(named) > 1:
            yield from named
        elif whole := _after_title(line, known):
            yield whole
        elif named and not units_line:
            yield from named
        elif units_line and len(titles) - len(items) in (0, 1):  # the time may have none
            pairs = zip(titles[::-1], items[::-1], strict=False)
            yield from ((title, f"({units})") for title, units in pairs if not _states_units(title))


def _states_units(title: str) -> bool:
    return bool(re.search(r"[(\[]", title) or units_in_name(title))


def _units_of_all(lines: list[str]) -> str:
    """From a sole line such as `Unit: MW` or `Values are in tenths of a degree Celsius`."""
    found = (_UNITS_OF_ALL.fullmatch(_LEAD.sub("", line).strip(' .,;"\t')) for line in lines)
    stated = [match[1] for match in found if match]
    return stated[0] if len(stated) == 1 and are_units(stated[0]) else ""


def _after_title(text: str, titles: set[str]) -> tuple[str, str] | None:
    for end in reversed([match.start() for match in re.finditer(r"[^\w]|$", text[:_LONGEST_TITLE])]):
        if (title := text[:end].lower()) in titles:
            return title, re.sub(r"(?i)^[\s:=.,;-]*(?:(?:is given|is|are|units?)\b[\s:=]*)?", "", text[end:])
    return None


def numbered_titles(lines: list[str], width: int) -> list[str] | None:
    """For a table without a header, the titles from a list that numbers all its columns."""
    entries = (re.fullmatch(r"(?i)[#%!*\s]*(?:col(?:umn)?\.? ?)?(\d+)[.:)]?\s+([^\W\d].*)", line) for line in lines)
    titles = {int(entry[1]): " ".join(entry[2].split()) for entry in entries if entry}
    numbers = range(1, width + 1)
    return [titles[number] for number in numbers] if titles.keys() == set(numbers) else None
