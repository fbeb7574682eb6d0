"""Filling in the selection, and refusing what cannot be classified before anything is read."""

import numpy as np

from climgui.analyses.circulation.missing import FEWEST_CELLS
from climgui.analyses.circulation.params import CirculationParams
from climgui.cf.time_axis import step_of
from climgui.cf.units import conversion, parse_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.result import Result
from climgui.data.selection import Selection
from climgui.data.source import Source

_USUAL_NAMES = ("msl", "slp", "psl", "mslp", "prmsl", "zg", "z", "hgt", "gh")
_DAYS_A_TYPE, _FEWEST_DAYS = 5, 30
_YEAR = 366 * DAY


def select(source: Source, selection: Selection, params: CirculationParams) -> Selection:
    saved = params.saved_types
    if saved is not None and saved.analysis != "circulation":
        raise ClimguiError(f"saved_types is a result of {saved.analysis}. Give a result of circulation.")
    selection = selection.replace(var=(_variable(source, selection, saved),))
    name = selection.var[0]
    source.variables_of(selection)
    lat = source.grid_of(name)[0]
    if lat is None or lat.size < 2:
        raise ClimguiError(
            f"Circulation types need a field, and {name} is one series or has no positions. Give a grid."
        )
    if selection.point or selection.box_mean:
        chosen = "point" if selection.point else "box mean"
        raise ClimguiError(f"Circulation types need a field, and a {chosen} is selected. Clear the {chosen}.")
    if (source.variables | source.derived)[name].attrs.get("quantity") in ("direction", "label"):
        raise ClimguiError(f"{name} holds directions or labels, which cannot be averaged. Choose another variable.")
    if selection.resample is None and 0 < step_of(source.times_of(name)) < DAY:
        selection = selection.replace(resample="1d")
    if saved is not None:
        selection = _prepared_like(saved, source, selection)
    sizes = source.size_of(selection)
    if sizes.get("member", 1) > 1:
        raise ClimguiError(f"{name} has {sizes['member']} members, and a catalogue is for one. Choose a member.")
    if (cells := int(np.prod([size for dim, size in sizes.items() if dim != "time"]))) < FEWEST_CELLS:
        raise ClimguiError(f"The selection has {cells} cells, and a pattern needs {FEWEST_CELLS}. Choose a larger box.")
    require_days(sizes["time"], params)
    return selection


def require_days(days: int, params: CirculationParams) -> None:
    needed = max(_DAYS_A_TYPE * params.types, _FEWEST_DAYS)
    if params.saved_types is None and days < needed:
        raise ClimguiError(
            f"The selection has {counted(days, 'usable time step')}, and {params.types} types need at least {needed}. "
            "Choose a longer period or fewer types."
        )


def _variable(source: Source, selection: Selection, saved: Result | None) -> str:
    names = selection.var or source.default_variables
    if len(names) == 1:
        return names[0]
    usual = (str(saved.data.attrs["variable"]).lower(),) if saved else ()
    for wanted in () if selection.var else (*usual, *_USUAL_NAMES):
        for name in names:
            if name.lower() == wanted:
                return name
    raise ClimguiError(f"Circulation types use one variable, and there are {', '.join(names)}. Choose one.")


def _prepared_like(saved: Result, source: Source, selection: Selection) -> Selection:
    """New days must be prepared as the types' own were, or their scores would mean something else."""
    earlier, name = Selection(**saved.provenance.selection), selection.var[0]
    if selection.anomaly and not earlier.anomaly:
        raise ClimguiError("The saved types were found in whole fields, not anomalies. Turn anomalies off.")
    info = (source.variables | source.derived)[name]
    step = max(step_of(source.times_of(name)), DAY)
    selection = selection.replace(
        anomaly=earlier.anomaly,
        anomaly_smoothing=selection.anomaly_smoothing or earlier.anomaly_smoothing,
        detrend=selection.detrend or earlier.detrend,
        level=earlier.level if selection.level is None and info.levels else selection.level,
    )
    # A record of under a year is taken whole, since a season keeps only whole seasons.
    if earlier.season and not selection.season and source.size_of(selection)["time"] * step > _YEAR:
        selection = selection.replace(season=earlier.season)
    units, wanted = source.units_of(name, selection), str(saved.data["mean_field"].attrs["units"])
    if units != wanted and parse_units(units) and parse_units(wanted):
        if conversion(units, wanted) is None:
            raise ClimguiError(
                f"{name} is in {units}, and the saved types are of {saved.data.attrs['variable']} in {wanted}. "
                "Choose the same quantity."
            )
        selection = selection.replace(convert=(f"{name}={wanted}",))
    if earlier.box and not selection.box:
        selection = selection.replace(box=_widened(earlier.box))
    return selection


def _widened(box: tuple[float, float, float, float], margin: float = 5) -> tuple[float, float, float, float]:
    """With room to interpolate at the edges."""
    south, north, west, east = box
    sides = 0 if east - west >= 360 or (east - west) % 360 >= 360 - 2 * margin else margin
    return max(south - margin, -90), min(north + margin, 90), west - sides, east + sides
