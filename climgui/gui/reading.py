"""The form of how files are read, for the open data and for an input alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from climgui.cf.quantities import Quantity
from climgui.cf.units import measures, parse_units
from climgui.core.options import options_of
from climgui.gui.forms import Form
from climgui.gui.jobs import Failure
from climgui.gui.problems import caution
from climgui.io.read_options import ReadOptions

_SECTIONS = {
    "Units and meaning": ("units", "factor", "quantity", "direction", "interval", "wind_components"),
    "Dates and times": ("time_zone", "date_order", "time_column", "century", "time_units", "calendar"),
    "Missing values": ("missing", "guess_missing", "keep_flagged"),
}
_LAYOUT = "Layout of the files"  # all the rest


class ReadingForm(Form):
    def __init__(self) -> None:
        section_of = {name: title for title, names in _SECTIONS.items() for name in names}
        options = [
            replace(
                option,
                section=section_of.get(option.name, _LAYOUT),
                open_ended=option.open_ended or option.name == "time_zone",
            )
            for option in options_of(ReadOptions)
        ]
        options.sort(key=lambda option: [*section_of, option.name].index(option.name))
        super().__init__(options, fold=None, from_data=("time_zone",))

    def offer_zones(self, zones: Sequence[str]) -> None:
        self.set_choices("time_zone", {zone: zone for zone in zones})

    def take_failure(self, failure: Failure) -> bool:
        """Show it at its field, if it is about one of these."""
        is_own = bool(failure.options) and failure.options[0] in self.fields
        self.show_problem(failure if is_own else None)
        if is_own:
            self.bring_into_sight(failure.options[0])
        return is_own


@cache
def time_zones() -> list[str]:
    """For workers, since it lists a folder."""
    from zoneinfo import available_timezones

    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))]


def doubtful_units(reading: ReadOptions, quantities: Mapping[str, Quantity]) -> list[Failure]:
    """Stated units that are unknown, or that do not measure what their variable is taken for. For workers."""
    doubts, stated = [], dict(reading.entries("units"))
    for name, quantity in quantities.items():
        units = stated.get(name, stated.get("", ""))
        usual = (quantity.units, *quantity.other_units)
        if units and parse_units(units) is None:
            doubts.append(f"“{units}” is not a known unit, so it cannot be converted.")
        elif units and quantity.units and not any(measures(units, like) for like in usual):
            doubts.append(
                f"{name} is taken for {quantity.label}, which is in {quantity.units} or the like, not {units}. "
                "Correct its units or what it is."
            )
    return [caution(text, "units") for text in list(dict.fromkeys(doubts))[:3]]
