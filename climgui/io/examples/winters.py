"""A synthetic ensemble of hourly winters over France: plausible to look at, and no forecast of anything."""

import numpy as np
import xarray as xr

from climgui.cf.calendars import to_time
from climgui.core.durations import HOUR
from climgui.core.timestamps import time_attrs

_MEMBERS, _YEARS, _HOURS = 4, range(1981, 1996), 2160


def build() -> xr.Dataset:
    random = np.random.default_rng(2012)
    lat, lon = np.arange(43.0, 52), np.arange(-4, 8.1, 1.5)
    north, east = np.meshgrid((lat - 47) / 4, (lon - 2) / 6, indexing="ij")

    def hill(at_lat: float, at_lon: float, width: float) -> np.ndarray:
        return np.exp(-((lat[:, None] - at_lat) ** 2 + (0.7 * (lon - at_lon)) ** 2) / (2 * width**2))

    climate = 5.8 - 1.8 * north - 2.8 * east - 6 * hill(45.7, 7.2, 0.9) - 2.5 * hill(45.2, 3, 0.9)
    inland = 1 + 0.25 * east
    winters = _MEMBERS * len(_YEARS)
    hours = np.arange(_HOURS)
    # Each pattern in space has its own series: the seasonal dip, the day, shared weather and regional weather.
    patterns = [inland, inland, inland, north, east, north * east, hill(45.7, 7.2, 1.5)]
    shared = 2.6 * _red_noise(random, winters, 30) + 0.8 * random.normal(size=(winters, 1))
    series = [
        np.broadcast_to(0.9 - 1.5 * np.sin(np.pi * hours / _HOURS), (winters, _HOURS)),
        np.cos(2 * np.pi * (hours - 14) / 24) * 2 * np.exp(0.25 * _red_noise(random, winters, 30)),
        shared - 0.05 * np.minimum(shared, 0) ** 2,  # cold spells go further than mild ones
        *(
            size * (_red_noise(random, winters, 36) + 0.4 * random.normal(size=(winters, 1)))
            for size in (1.1, 1.0, 0.6, 0.9)
        ),
    ]
    weather = np.stack(series, axis=-1).astype(np.float32).reshape(_MEMBERS, -1, len(series))
    field = weather @ np.reshape(patterns, (len(patterns), -1)).astype(np.float32) + climate.astype(np.float32).ravel()
    times = (to_time(np.array(_YEARS), 12, 1, 0, "noleap")[:, None] + HOUR * hours).ravel()
    attrs = {"units": "degC", "standard_name": "air_temperature", "long_name": "Synthetic air temperature at 2 m"}
    return xr.Dataset(
        {"temperature": (("member", "time", "lat", "lon"), field.reshape(_MEMBERS, -1, len(lat), len(lon)), attrs)},
        {
            "member": ("member", np.arange(1, _MEMBERS + 1), {"standard_name": "realization"}),
            "time": ("time", times, time_attrs("noleap")),
            "lat": lat,
            "lon": lon,
        },
        {"source": "Seeded random numbers. Not observations, and not the output of a climate model."},
    )


def _red_noise(random: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Rows of unit variance that forget their past in about `memory` hours, and are smooth from hour to hour."""
    frequency = 2 * np.pi * np.fft.rfftfreq(4 * _HOURS)
    gain = ((1 + (frequency * memory) ** 2) * (1 + (frequency * 3) ** 2)) ** -0.5
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=(count, 4 * _HOURS))) * gain)[:, :_HOURS]
    return noise / noise.std()
