"""The line that names a table's columns, and the one that gives their units."""

import re
from dataclasses import dataclass

from climgui.core.errors import ClimguiError
from climgui.io.tables.lines import is_comment, split_line
from climgui.io.tables.vocabulary import is_clock, is_date, is_number, is_units, month_number, names_part, names_time

SAMPLE_CELLS = 60  # of a row; a table of scenarios has thousands


def names_a_time(cells: list[str]) -> bool:
    return any(len(cell) < 60 and (names_time(cell) or names_part(cell, "year")) for cell in cells[:SAMPLE_CELLS])


@dataclass(frozen=True)
class Header:
    """The lines above the data."""

    lines: list[str]
    separator: str
    sample: list[str]  # the first row of data
    first: int
    width: int

    def find(self) -> int:
        """The nearest line as wide as the data, or one just above it that names a time. -1 if there is none."""
        above = [n for n in range(self.first - 1, -1, -1) if re.search(r"[^\W_]", self.lines[n])]
        fitting = [n for n in above if self._fits(self._cells(n))]
        timed = [n for n in fitting[:3] if names_a_time(self._cells(n))]
        if candidates := timed or fitting[:2]:
            return next((n for n in candidates if not self._holds_units(n)), candidates[-1])
        for n in above[:2]:
            if len(cells := self._cells(n)) > 1 and names_a_time(cells) and not is_comment(self.lines[n]):
                raise self._mismatch(n)
        return -1

    def titles(self, row: int) -> list[str]:
        cells = self._cells(row)
        if len(cells) < len(_without_blank_end(self.sample)) and not self._fits(cells):
            raise self._mismatch(row)
        return cells + [""] * (self.width - len(cells))

    def units(self, header: int, width: int) -> list[str]:
        units = [""] * width
        row = next((n for n in range(header + 1, self.first) if self._holds_units(n)), None)
        if row is None:
            return units
        cells = self._cells(row)
        if self.separator != " " or len(cells) == width:
            return [cell.strip("[]()") for cell in cells + units][:width]
        # Aligned units stand under their names, and some columns have none.
        ends = [word.end() for word in re.finditer(r"\S+", self.lines[header].replace("#", " "))][:width]
        for word in re.finditer(r"[^\s#]+", self.lines[row]):
            units[min(range(len(ends)), key=lambda i: abs(ends[i] - word.end()))] = word[0].strip("[]()")
        return units

    def holds_numbers(self, row: int) -> bool:
        cells = split_line(self.lines[row], self.separator)
        under = [is_number(cell) for cell, value in zip(cells, self.sample, strict=False) if is_number(value)]
        return len(cells) == self.width and 2 * sum(under) > len(under) and not self._holds_units(row)

    def _cells(self, row: int) -> list[str]:
        line = re.sub(r"^\s*(#+|%(?![,;\t])|!|//) *", "", self.lines[row])
        cells = split_line(line, self.separator)
        if self.separator == " " and len(cells) > self.width:
            spellings = (re.split(r"\s{2,}|\t", line.strip()), re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line))
            cells = next((c for c in spellings if len(self._completed(c)) == self.width), cells)
        return self._completed(cells)

    def _completed(self, cells: list[str]) -> list[str]:
        """Name what a header may leave unnamed: years, a clock that a space parts from its date, R's row names."""
        if self.separator == "\t" and len(cells) > self.width == sum(map(bool, cells)) and all(self.sample):
            return [cell for cell in cells if cell]  # tabs doubled to line the names up
        if len(cells) == 12 and self.width == 13 and all(map(month_number, cells)):
            return ["year", *cells]
        if len(cells) != self.width - 1 or not self.sample[-1]:
            return cells
        clock = next((i for i, cell in enumerate(self.sample) if is_clock(cell)), 0)
        if clock and self.separator == " " and is_date(self.sample[clock - 1]):
            return [*cells[:clock], "clock", *cells[clock:]]
        is_numbered = self.sample[0] == "1" and self.lines[self.first].startswith('"')
        is_dated = is_date(self.sample[0]) and not names_a_time(cells) and self.lines[self.first].startswith('"')
        return ["", *cells] if is_numbered or is_dated else cells

    def _fits(self, cells: list[str]) -> bool:
        needed = len(_without_blank_end(self.sample))
        if self.separator == " ":
            return len(cells) == self.width or (len(cells) > self.width and self._has_blanks(cells))
        return len(cells) >= min(needed, self.width) and 2 * sum(map(bool, cells)) >= sum(map(bool, self.sample))

    def _has_blanks(self, cells: list[str]) -> bool:
        """An aligned table whose rows mostly leave a column blank."""
        below = self.lines[self.first :]
        return any(len(split_line(line, " ")) == len(cells) and not is_comment(line) for line in below)

    def _holds_units(self, row: int) -> bool:
        cells = self._cells(row)
        pairs = zip(cells, self.sample, strict=False) if len(cells) >= self.width else ((c, "0") for c in cells)
        under = [cell for cell, value in pairs if cell and is_number(value)]
        votes = [is_units(c) or c[0] + c[-1] in ("[]", "()") or c in ("yr", "mo", "dy", "mn") for c in under]
        return bool(votes) and 2 * sum(votes) >= len(votes)

    def _mismatch(self, row: int) -> ClimguiError:
        return ClimguiError(
            f"line {row + 1} names {len(self._cells(row))} columns, but line {self.first + 1} has {self.width} values. "
            "Check for decimal commas between commas, or spaces in names, or give --separator and --header-row."
        )


def _without_blank_end(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]
