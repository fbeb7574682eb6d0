"""Records of one site whose truth is known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

UNITS = {"hs": "m", "tp": "s", "wind": "m/s", "wind_direction": "degree", "ice": "1", "rain": "mm", "t2m": "degC"}


def site(times, **columns):
    frame = pd.DataFrame(columns, pd.DatetimeIndex(times, name="time"))
    frame.attrs["units"] = {name: UNITS[name] for name in columns if name in UNITS}
    return frame


def sea(years=12, step="6h", seed=0):
    """Waves that are highest in winter, their period, and a wind that blows hardest from the west."""
    times = pd.date_range("2001", str(2001 + years), freq=step, inclusive="left")
    random = np.random.default_rng(seed)
    weather = lfilter([0.44], [1, -0.9], random.normal(size=(2, len(times))))
    hs = np.exp(0.5 + 0.45 * weather[0] + 0.3 * np.cos(2 * np.pi * times.day_of_year.to_numpy() / 365.25))
    direction = random.uniform(0, 360, len(times))
    wind = (3 + 2.5 * hs) * np.exp(0.15 * weather[1] - 0.3 * np.sin(np.radians(direction)))
    return site(times, hs=hs, tp=4 + 3 * np.sqrt(hs), wind=wind, wind_direction=direction)


def with_gaps(frame, seed=0):
    """Some rows are absent, and some values are missing."""
    random = np.random.default_rng(seed)
    frame = frame.drop(frame.index[[*range(500, 620), *random.integers(0, len(frame), 15)]])
    frame.iloc[random.integers(0, len(frame), 15), 0] = np.nan
    return frame
