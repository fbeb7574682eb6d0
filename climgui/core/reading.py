"""The user's corrections to what the readers assume about their files."""

from dataclasses import dataclass

from climgui.core.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    time_units: str | None = option(
        None, "The units of a time axis that states none, such as 'hours since 1989-01-01'."
    )
    calendar: str | None = option(
        None,
        "The calendar, where the file does not state it.",
        choices=("standard", "proleptic_gregorian", "noleap", "all_leap", "360_day", "julian"),
    )
    units: tuple[str, ...] = option((), "The true units of a variable, as NAME=UNITS. No value is changed.")
    direction: tuple[str, ...] = option((), "Variables that are directions in degrees.", kind="variable")
