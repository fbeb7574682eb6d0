"""A customary threshold, such as 12 m/s or 1 mm a day, in a variable's own units."""

from climgui.cf.units import amount_span, amount_units, conversion, convert
from climgui.core.durations import DAY
from climgui.core.progress import Progress


def units_or_usual(name: str, units: str, usual: str, purpose: str, progress: Progress) -> str:
    """The variable's `units` or, with a note, the `usual` ones where the data state none at all."""
    if not units:
        progress.note(f"{name} has no units, and is taken to be in {usual} for {purpose}.")
    return units or usual


def daily_depth(millimetres: float, name: str, units: str, step: int) -> float:
    """So much water a day in `units`, which are a rate or else an amount in each `step` of seconds."""
    if span := amount_span(units):
        units, step = amount_units(units), span
    change = conversion("mm/d", units)
    if change is not None and change.step_power == 1:
        return convert(millimetres, "mm", units, name) * (step / DAY)
    return convert(millimetres, "mm/d", units, name)
