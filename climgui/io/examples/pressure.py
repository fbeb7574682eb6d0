"""Synthetic daily sea-level pressure over the North Atlantic and Europe, with eight planted patterns."""

import numpy as np
import xarray as xr

from climgui.cf.calendars import parse_time, year_fraction
from climgui.cf.grids import great_circle_km
from climgui.core.durations import DAY
from climgui.core.timestamps import GREGORIAN, time_attrs

LAT, LON = np.arange(30, 72.6, 2.5), np.arange(-50, 30.1, 2.5)
_DAYS = 7305  # 1991 to 2010
_MEAN_SPELL_DAYS = 5
_EDDIES = 40
# Each pattern's highs and lows: latitude, longitude and hPa.
_CENTRES = (
    ((64, -22, -22), (38, -22, 12)),  # westerly
    ((66, -35, 18), (42, -25, -14)),  # Greenland high
    ((62, 16, 22), (52, -38, -12)),  # Scandinavian block
    ((52, -30, 20), (60, 16, -16)),  # Atlantic ridge
    ((54, -4, -24), (38, -44, 8)),  # low over Britain
    ((52, 0, 20), (68, -42, -10)),  # high over Britain
    ((40, 12, -18), (64, -8, 12)),  # Mediterranean low
    ((46, -44, -18), (68, 22, -16), (38, 8, 10)),  # two storms
)


def _bump(lat: float, lon: float, radius_km: float) -> np.ndarray:
    return np.exp(-0.5 * (great_circle_km(LAT[:, None], LON, (lat, lon)) / radius_km) ** 2)


def planted_patterns() -> np.ndarray:
    """In hPa, as (pattern, lat, lon)."""
    return np.array([sum(size * _bump(lat, lon, 1000) for lat, lon, size in centres) for centres in _CENTRES])


def build() -> xr.Dataset:
    random = np.random.default_rng(4)
    times = parse_time("1991-01-01", GREGORIAN) + DAY * np.arange(_DAYS)
    winter = np.cos(2 * np.pi * year_fraction(times, GREGORIAN))
    patterns = planted_patterns()
    spell = np.cumsum(random.random(_DAYS) < 1 / _MEAN_SPELL_DAYS)
    # Each pattern has its season, so that frequencies by month have something to show.
    liking = random.gumbel(size=(spell[-1] + 1, len(patterns)))[spell]
    liking += np.outer(winter[np.searchsorted(spell, spell)], np.linspace(0.6, -0.6, len(patterns)))
    strength = (1 + 0.25 * winter) * random.uniform(0.6, 1.2, _DAYS)
    places = zip(random.uniform(28, 75, _EDDIES), random.uniform(-55, 35, _EDDIES), strict=True)
    eddies = np.array([_bump(lat, lon, 650) for lat, lon in places])
    shocks = random.normal(0, 1.7, (_DAYS + 2, _EDDIES))
    weather = np.tensordot(shocks[2:] + 0.8 * shocks[1:-1] + 0.5 * shocks[:-2], eddies, 1)
    climate = 1013 + 4 * _bump(35, -28, 1300) - 4 * _bump(63, -28, 1100)
    pressure = climate + strength[:, None, None] * patterns[liking.argmax(axis=1)] + weather
    attrs = {"units": "hPa", "long_name": "Synthetic sea-level pressure"}
    return xr.Dataset(
        {"slp": (("time", "lat", "lon"), pressure.astype(np.float32), attrs)},
        {"time": ("time", times, time_attrs(GREGORIAN)), "lat": LAT, "lon": LON},
        {"comment": "Synthetic: eight planted patterns and random eddies. Not an observation or a model run."},
    )
