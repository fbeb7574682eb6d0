"""Where the sun stands, by Spencer's (1971) series. `year_fraction` runs from 0 on 1 January; angles are in degrees."""

import numpy as np

_AT_SUNRISE = np.radians(-0.833)  # the centre's elevation, with refraction and the disc's radius


def declination(year_fraction: np.ndarray) -> np.ndarray:
    """In radians."""
    return _series(year_fraction, 0.006918, (-0.399912, 0.070257), (-0.006758, 0.000907), (-0.002697, 0.00148))


def day_length(lat: np.ndarray, year_fraction: np.ndarray) -> np.ndarray:
    """The hours from sunrise to sunset. The arguments broadcast."""
    north, tilt = np.radians(lat), declination(year_fraction)
    at_sunset = (np.sin(_AT_SUNRISE) - np.sin(north) * np.sin(tilt)) / (np.cos(north) * np.cos(tilt))
    return 24 / np.pi * np.arccos(np.clip(at_sunset, -1, 1))


def elevation(lat: np.ndarray, lon: np.ndarray, year_fraction: np.ndarray, utc_hours: np.ndarray) -> np.ndarray:
    """The sun's height above the horizon, without refraction. The arguments broadcast."""
    equation_of_time = _series(year_fraction, 0.0000075, (0.001868, -0.032077), (-0.014615, -0.040849))
    hour_angle = np.radians(15 * (utc_hours - 12) + lon) + equation_of_time
    north, tilt = np.radians(lat), declination(year_fraction)
    return np.degrees(np.arcsin(np.sin(north) * np.sin(tilt) + np.cos(north) * np.cos(tilt) * np.cos(hour_angle)))


def _series(year_fraction: np.ndarray, mean: float, *harmonics: tuple[float, float]) -> np.ndarray:
    angle = 2 * np.pi * np.asarray(year_fraction)
    return mean + np.sum([a * np.cos(n * angle) + b * np.sin(n * angle) for n, (a, b) in enumerate(harmonics, 1)], 0)
