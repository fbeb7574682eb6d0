"""The user's corrections to what the readers assume about their files."""

import re
from dataclasses import dataclass

from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option
from climgui.core.rows import VARIABLE, Cell

_TIME_UNITS = ("seconds", "minutes", "hours", "days", "YYDDD", "YYYYDDD")
_ANY_VARIABLE = Cell("Variable", "variable", empty="all")
_USUAL_INTERVALS = ("instant", "mean start", "mean middle", "mean end", "amount start", "amount end", "running")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    time_units: str | None = option(
        None,
        "The units of a time axis that states none, such as 'hours since 1989-01-01', or YYDDD.",
        row=(
            Cell("Counted in", choices={unit: unit for unit in _TIME_UNITS}),
            Cell("Origin", before=" since ", empty="YYYY-MM-DD", word="since"),
        ),
    )
    calendar: str | None = option(
        None,
        "The calendar, where the file does not state it.",
        choices=("standard", "proleptic_gregorian", "noleap", "all_leap", "360_day", "julian"),
    )
    units: tuple[str, ...] = option(
        (),
        "The true units of a variable, as NAME=UNITS. No value is changed.",
        kind="entries",
        parts=("NAME", "UNITS"),
        row=(Cell("Variable", "variable", empty="all", named_first=True), Cell("Units", before="=")),
        name_optional=True,
    )
    quantity: tuple[str, ...] = option(
        (),
        "What a variable is, as NAME=KIND, such as tp=wave_period, where its name and units mislead.",
        kind="entries",
        parts=("NAME", "KIND"),
        row=(VARIABLE, Cell("Quantity", before="=")),
    )
    interval: tuple[str, ...] = option(
        (),
        "What each value covers, as NAME=WORDS or as WORDS for all: instant, mean, amount or running; a length such "
        "as 1h; and whether its time is the start, middle or end.",
        kind="entries",
        parts=("NAME", "WORDS"),
        row=(_ANY_VARIABLE, Cell("Covers", before="=", choices={words: words for words in _USUAL_INTERVALS})),
        name_optional=True,
    )
    direction: tuple[str, ...] = option((), "Variables that are directions in degrees.", kind="variable")
    time_column: tuple[str, ...] = option(
        (), "A table's time, by name or number from 1: one column, date and clock, or year, month, day, hour, minute."
    )
    date_order: str | None = option(
        None, "The order of day, month and year in a table's dates.", choices=("dmy", "mdy", "ymd")
    )
    century: int | None = option(
        None, "The century in which a table's two-digit years start, such as 1900.", low=0, high=9900
    )
    time_zone: str | None = option(
        None, "The zone of a table's clock times, such as America/New_York or +01:00. They become UTC."
    )
    site_column: str | None = option(None, "The column that tells a table's sites apart, or 'none'.")
    position: tuple[float, float] | None = option(
        None, "Where a table was measured.", kind="numbers", parts=("LAT", "LON"), unit="°"
    )
    missing: tuple[str, ...] = option(
        (),
        "A code for a missing value, as CODE or NAME=CODE.",
        kind="entries",
        parts=("NAME", "CODE"),
        row=(_ANY_VARIABLE, Cell("Code", before="=")),
        name_optional=True,
    )
    guess_missing: bool = option(
        True,
        "Take codes such as -999 as missing where they cannot be data.",
        off="Read codes such as -999 as data, unless they are declared or given as missing.",
    )
    keep_flagged: bool = option(
        False, "Keep the values that their publisher marks as failed, and those outside the file's valid limits."
    )
    factor: tuple[str, ...] = option(
        (),
        "Multiply a table's column, as NAME=0.1, in place of any declared factor.",
        kind="entries",
        parts=("NAME", "FACTOR"),
        row=(VARIABLE, Cell("Factor", "number", "=")),
    )
    keep_column: tuple[str, ...] = option((), "A column to keep that was left out as a flag or an identifier.")
    header_row: int | None = option(None, "The line that names a table's columns, from 1; 0 if none does.", low=0)
    separator: str | None = option(
        None,
        "What parts a table's columns: a name from the list, or one character.",
        choices=("comma", "semicolon", "tab", "space"),
        open_ended=True,
    )
    decimal: str | None = option(None, "A table's decimal mark.", label="Decimal mark", choices=("point", "comma"))
    encoding: str | None = option(None, "A table's text encoding, such as utf-8 or cp1251.")
    sheet: str | None = option(None, "A workbook's sheet, by name or number from 1.")
    files_are: str = option(
        "auto",
        "What several files are. auto: one record, unless they hold different values for the same times.",
        label="The files are",
        choices=("auto", "record", "members", "sites"),
    )
    wind_components: str | None = option(
        None,
        "The wind's u and v, as U,V, where their names do not tell.",
        row=(Cell("Eastward", "variable"), Cell("Northward", "variable", ",")),
    )

    def check(self) -> None:
        if self.century and self.century % 100:
            raise ClimguiError(f"The century is {self.century}. Give its first year, such as 1900.", "century")
        self.numbers_by_name("factor")
        self.stated_quantities()
        if self.interval:
            from climgui.cf.intervals import Interval  # it loads numpy, which the help does not need

            for _, words in self.entries("interval"):
                Interval().with_words(words)

    def stated_quantities(self) -> dict[str, str]:
        """By variable, the key of the quantity that `quantity` or `direction` states."""
        stated = dict.fromkeys(self.direction, "direction")
        if self.quantity:
            from climgui.cf.quantities import quantity_named  # it loads numpy, which the help does not need

            stated |= {name: quantity_named(kind).key for name, kind in self.entries("quantity")}
        return stated

    def missing_codes(self, *names: str) -> tuple[str, ...]:
        """Those for a variable that goes by any of these names."""
        if not self.missing:
            return ()
        return tuple(code for name, code in self.entries("missing") if name in ("", *names))

    def missing_numbers(self, *names: str) -> list[float]:
        codes = (code.replace(",", ".") for code in self.missing_codes(*names))
        return [float(code) for code in codes if re.fullmatch(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?", code)]
