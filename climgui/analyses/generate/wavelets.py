"""Slow oscillations in an annual series: Morlet wavelet power, tested against red noise."""

from dataclasses import dataclass

import numpy as np
import pywt

from climgui.stats.decomposition import unit_variance
from climgui.stats.runs import true_runs

FEWEST_YEARS = 20
_MORLET = "cmor2.0-1.0"  # its scale equals its period
_SURROGATES = 300
_LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Spectrum:
    periods: np.ndarray  # years
    power: np.ndarray  # the mean over time, for a series of unit variance
    red_noise: np.ndarray  # the power that an AR(1) series passes once in twenty
    coefficients: np.ndarray  # (period, year)

    def bands(self) -> list[np.ndarray]:
        """The runs of neighbouring periods whose power is significant."""
        return list(map(np.arange, *true_runs(self.power > self.red_noise)))


def lag_correlation(series: np.ndarray, lag: int = 1) -> float:
    """Of a series with mean 0."""
    return float(series[lag:] @ series[:-lag] / max(series @ series, 1e-300))


def transform(series: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """(period, ..., year) for the standardised series along the last axis."""
    standard = unit_variance(series - series.mean(axis=-1, keepdims=True))
    return pywt.cwt(standard, periods, _MORLET, method="fft")[0]


def mean_power(coefficients: np.ndarray) -> np.ndarray:
    return (np.abs(coefficients) ** 2).mean(axis=-1)


def spectrum(series: np.ndarray) -> Spectrum:
    """Periods from 2.4 years to a third of the series, four to an octave."""
    periods = 2 ** np.arange(1.25, np.log2(len(series) / 3) + 0.01, 0.25)
    memory = max(lag_correlation(series - series.mean()), 0)
    noise = np.random.default_rng(0).normal(size=(_SURROGATES, len(series)))
    for year in range(1, len(series)):
        noise[:, year] = memory * noise[:, year - 1] + np.sqrt(1 - memory**2) * noise[:, year]
    coefficients = transform(series, periods)
    red_noise = np.quantile(mean_power(transform(noise, periods)), _LEVEL, axis=1)
    return Spectrum(periods, mean_power(coefficients), red_noise, coefficients)
