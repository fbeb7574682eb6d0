"""The validation's verdicts, and what they say that a series is fit for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr

HOLDS, CHANCE, DIFFERS, UNJUDGED = "holds", "within chance", "differs", "not judged"
CHANGED = "changed as asked"  # only in results of the first release
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

# The uses of a series. Each check bears on one.
ANY_USE = "any use"
AVERAGES = "averages"
CYCLES = "seasonal and daily cycles"
YEARS = "variation between years"
EXTREMES = "extremes"
SPELLS = "storms and spells"
RATES = "rates of change"
JOINT = "variables taken together"
WINDOWS = "weather windows"
NEW_WEATHER = "new sequences of weather"
CLIMATE = "the changed climate"
USES = (ANY_USE, CLIMATE, AVERAGES, CYCLES, YEARS, EXTREMES, SPELLS, RATES, JOINT, WINDOWS, NEW_WEATHER)
_FEWEST_YEARS = 2.9  # of record, for its weather windows to be more than those of one season


@dataclass(frozen=True)
class ValidationCheck:
    statistic: str
    subject: str
    observed: float
    synthetic: float
    tolerance: float
    error: float  # the standard error of the difference; NaN where the run is too short to give one
    verdict: str
    units: str
    use: str
    series: str = ""  # the name of the one that it is about, if any


class Fitness(NamedTuple):
    fit: list[str]
    unfit: dict[str, list[str]]  # with the series at fault
    undecided: list[str]  # the run is too short to tell
    unchecked: list[str]  # the record cannot tell


def fitness(data: xr.Dataset, prefix: str = "check") -> Fitness:
    """A use is unfit if a check differs, and undecided if one has an error over its tolerance, even if it holds."""
    verdict, use, series, tolerance, error = (
        data[f"{prefix}_{field}"].to_numpy() for field in ("verdict", "use", "series", "tolerance", "error")
    )
    blunt = ~(error <= tolerance)
    lacks_years = [] if "observed_annual_maximum" in data else [YEARS, EXTREMES]
    too_short = lacks_years
    if data.attrs.get("record_years", np.inf) < _FEWEST_YEARS:
        too_short = [*lacks_years, WINDOWS]
    elif data.attrs.get("annual_years", np.inf) < _FEWEST_YEARS:
        too_short = []  # it is the run that lacks them
    found = Fitness([], {}, [], [])
    for name in USES:
        own = use == name
        if (faults := own & (verdict == DIFFERS)).any():
            found.unfit[name] = [each for each in dict.fromkeys(series[faults].tolist()) if each]
        elif (own & (verdict == UNJUDGED)).any() or name in too_short:
            found.unchecked.append(name)
        elif np.any(own & blunt) or name in lacks_years:
            found.undecided.append(name)
        elif own.any() and name not in (ANY_USE, NEW_WEATHER):
            found.fit.append(name)
    return found


def state_names(has_dry_days: bool) -> tuple[str, str]:
    return ("Dry", "Wet") if has_dry_days else ("Low", "High")
