"""What each series is, from its metadata and from what its values show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climgui.cf.quantities import is_direction, is_precipitation, units_of
from climgui.core.durations import DAY

# Tried in order on the name, the standard name and the long name, in lower case with spaces between words.
_KINDS = {
    "precipitation": r"precip|rainfall|^(prcp|prec|pr|rr|rain|ppt)\b",
    "wave period": r"^(tp|tm|tz|te|t0 ?m?\d|tm ?\d+|mwp|pp1d|dpd|apd|vtpk|vtm\d+)\b|(wave|peak|swell).*period",
    "wave height": r"^(hs|swh|hm0|vhm0|wvht|hsig|hmax|shww|shts)\b|(wave|swell).*height|significant height",
    "ice": r"^(ice|sic|siconc|aice|ci|icec)$|\bice (area )?(conc|frac|cover)",
    "eastward wind": r"^(u ?wnd|u ?wind|u ?\d*m?|uas|wind u)$|eastward wind",
    "northward wind": r"^(v ?wnd|v ?wind|v ?\d*m?|vas|wind v)$|northward wind",
    "wind speed": r"^(wind|ws ?\d*m?|wspd|w\d+|ff|fg|sfcwind|si10)\b|wind ?speed",
    "temperature": r"temp|^(t|tas|t2m|sst|tg|tx|tn|t ?(as)?(min|max|mean|avg))\b",
    "percentage": r"relative humidity|^(rh|hurs)|cloud (cover|area)",
}
_PART = r"rain|snow|convective|swell|wind.?(sea|wave)|shww|shts|max"
_MILLIMETRES = {"m": 1000.0, "cm": 10.0, "in": 25.4, "inch": 25.4, "inches": 25.4}
_DRY_DAY = 0.3  # mm
_PILE = 0.005  # a share of equal values at one end that marks a physical bound
_OFTEN = 0.1
_NEARLY = 0.95
_FEW_VALUES = 12
_SAMPLE = 20_000


@dataclass(frozen=True)
class Column:
    """One variable at one site."""

    variable: str
    site: int
    units: str
    kind: str  # "direction", a key of _KINDS, or ""
    floor: float  # bounds that no value may pass; infinite where there is none
    ceiling: float
    coded: bool  # takes only a few values, like a flag or a constant, and is only ever copied
    skewed: bool  # lies near its floor, so it changes by factors and not by shifts
    saturates: bool  # often sits at its ceiling
    decimals: int | None  # the record's precision
    intermittent: bool = False  # often sits at its floor, like rain or snow depth

    @property
    def is_direction(self) -> bool:
        return self.kind == "direction"

    @property
    def has_level(self) -> bool:
        """Whether shifting or scaling it makes sense."""
        return not (self.coded or self.is_direction or self.saturates or self.kind == "ice")


def kind_of(variable: xr.DataArray) -> str:
    if is_direction(variable):
        return "direction"
    if is_precipitation(variable):
        return "precipitation"
    names = (variable.name, variable.attrs.get("standard_name", ""), variable.attrs.get("long_name", ""))
    for name in names:
        words = re.sub(r"[\W_]+", " ", str(name).lower()).strip()
        for kind, pattern in _KINDS.items():
            if re.search(pattern, words):
                return kind
    return "temperature" if units_of(variable) in ("K", "degC", "°C", "degF", "°F") else ""


def describe_column(variable: xr.DataArray, site: int, values: np.ndarray) -> Column:
    """`values` are the finite ones of this site."""
    kind, units = kind_of(variable), units_of(variable)
    low, high = float(values.min()), float(values.max())

    def piled_at(end: float) -> bool:
        return bool(np.count_nonzero(values == end) > max(_PILE * len(values), 5))

    sample = values[:: len(values) // _SAMPLE | 1]
    coded = low == high or (len(np.unique(sample)) <= _FEW_VALUES and kind != "precipitation")
    floor = low if piled_at(low) and not coded else -np.inf
    if low >= 0 and kind != "temperature":
        floor = 0.0
    ceiling = high if piled_at(high) and not coded else np.inf
    if (kind in ("ice", "percentage") or units == "%") and low >= 0 and high <= 110:
        ceiling = max(1.0 if high <= 1.1 else 100.0, high)  # models overshoot a little
    for whole in (1.0, 100.0):
        # A share under any name: its values crowd up to the whole and stop there.
        if not kind and low >= 0 and high <= whole and np.quantile(sample, 0.99) >= _NEARLY * whole:
            ceiling = min(ceiling, whole)
    if kind == "direction":
        floor, ceiling = (-180.0, 180.0) if low < 0 else (0.0, 360.0)
    skewed = bool(values.mean() - floor < 4 * values.std()) and not np.isfinite(ceiling)
    intermittent = kind == "precipitation" or bool(skewed and np.mean(sample == floor) > _OFTEN)
    traits = coded, skewed, piled_at(high), _decimals(values), intermittent
    return Column(str(variable.name), site, units, kind, floor, ceiling, *traits)


def _decimals(values: np.ndarray) -> int | None:
    for decimals in range(5):
        # The first few values turn most guesses down cheaply.
        if all(np.allclose(part, part.round(decimals), rtol=1e-7, atol=0) for part in (values[:200], values)):
            return decimals
    return None


def default_driver(columns: Sequence[Column]) -> str:
    """Waves come first where there are any: a hindcast's rain is a side product."""
    varying = [column for column in columns if not column.coded and not column.is_direction]
    # The whole before a part of it, such as all precipitation before rain.
    wholes_first = sorted(varying, key=lambda column: bool(re.search(_PART, column.variable.lower())))
    for kind in ("wave height", "precipitation", "wind speed"):
        for column in wholes_first:
            if column.kind == kind:
                return column.variable
    return (varying or columns)[0].variable


def dry_threshold(column: Column, step: int) -> float:
    """0.3 mm a day as a daily mean in the column's units. Unknown units are taken as millimetres a step."""
    units = column.units.lower().replace("**", "").replace("^", "")
    depth = _MILLIMETRES.get(re.split(r"[ /]", units)[0], 1.0)
    periods = {r"s": 1, r"(h|hr|hour)": 3600, r"(d|day)": DAY}
    period = next((length for unit, length in periods.items() if re.search(rf"/ ?{unit}\b|\b{unit}-1", units)), step)
    return _DRY_DAY / depth * (period / DAY)
