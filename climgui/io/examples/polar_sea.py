"""A synthetic polar sea: eight years of hourly waves, wind and ice at four invented sites, with planted regimes."""

import numpy as np
import xarray as xr

from climgui.cf.calendars import parse_time
from climgui.core.durations import HOUR
from climgui.core.timestamps import GREGORIAN, time_attrs

ICE, FREEZE_MELT, OPEN_WATER = range(3)
# Name: latitude, longitude, and the usual days of open water in a year.
_SITES = {
    "Inlet": (72.9, 73.3, 150),
    "Shelf": (73.8, 70.5, 130),
    "Bank": (74.7, 74.5, 110),
    "Basin": (75.8, 71.5, 90),
}
_YEARS = 8


def build(seed: int = 0) -> xr.Dataset:
    random = np.random.default_rng(seed)
    hours = np.arange(int(_YEARS * 365.25) * 24)
    shape = (len(hours), len(_SITES))
    lat, lon, open_days = np.transpose(list(_SITES.values()))

    def weather(memory: float) -> np.ndarray:
        """Standard normal, smooth over `memory` hours, and mostly shared between the sites."""
        damping = 1 / (1 + (2 * np.pi * memory * np.fft.rfftfreq(len(hours))) ** 2)
        noise = random.normal(size=(len(hours), 1)) + 0.4 * random.normal(size=shape)
        smooth = np.fft.irfft(np.fft.rfft(noise, axis=0) * damping[:, None], len(hours), axis=0)
        return smooth / smooth.std(axis=0)

    regime = _planted_regimes(hours, open_days, random)
    east, north = 1.5 + 5 * weather(7), -1 + 5 * weather(7)
    wind = 1 + np.hypot(east, north)
    cover = np.choose(regime, [0.97 + 0.01 * weather(24), 0.5 + 0.08 * weather(24), 0]).clip(0, 1)
    open_sea = 0.3 + 0.17 * wind + 0.006 * wind**2 + 0.15 * weather(12)
    among_floes = 0.1 + 0.13 * (1 - cover) * wind
    hs = np.choose(regime, [0, among_floes, open_sea]) * (1 + 0.06 * random.normal(size=shape))
    period = np.choose(regime, [0, 7 + 0.7 * weather(6), 3 + 2.6 * np.sqrt(open_sea.clip(0)) + 0.6 * weather(6)])

    def series(values: np.ndarray, units: str, long_name: str, **attrs: object) -> xr.Variable:
        described = {"units": units, "long_name": f"{long_name} (synthetic)", **attrs}
        return xr.Variable(("time", "site"), values.round(2).astype(np.float32), described)

    classes = {"flag_values": np.arange(3, dtype=np.float32), "flag_meanings": "ice freeze-melt open-water"}
    direction = np.degrees(np.arctan2(-east, -north)).round() % 360
    return xr.Dataset(
        {
            "hs": series(hs.clip(0), "m", "Significant wave height"),
            "wind": series(wind, "m/s", "Wind speed"),
            "direction": series(direction, "degree", "Wind direction", quantity="direction"),
            "period": series(period, "s", "Peak wave period"),
            "ice": series(cover, "1", "Sea ice concentration"),
            "planted": series(regime, "1", "Planted regime", quantity="label", **classes),
        },
        {
            "time": ("time", parse_time("2001-01-01", GREGORIAN) + HOUR * hours, time_attrs(GREGORIAN)),
            "site": list(_SITES),
            "lat": ("site", lat),
            "lon": ("site", lon),
        },
        {"comment": "Synthetic data made by climgui from a fixed seed. They describe no real sea."},
    )


def _planted_regimes(hours: np.ndarray, open_days: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Open water round late August, with some weeks of melt before it and of freeze-up after it."""
    year, day = np.divmod(hours / 24, 365.25)
    from_midsummer = day[:, None] - 235

    def yearly(usual: np.ndarray | float, spread: float) -> np.ndarray:
        return (usual + spread * random.uniform(-1, 1, (_YEARS, len(open_days))))[year.astype(int)]

    opens, closes = -yearly(open_days / 2, 10), yearly(open_days / 2, 10)
    is_open = (from_midsummer >= opens) & (from_midsummer < closes)
    has_waves = (from_midsummer >= opens - yearly(38, 8)) & (from_midsummer < closes + yearly(32, 8))
    return is_open.astype(int) + has_waves
