"""The model of annual means, and the wavelet spectrum that it rests on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pywt

from climgui.stats.decomposition import leading_signs, unit_variance
from climgui.stats.runs import true_runs

FEWEST_WAVELET_YEARS = 20
_MORLET = "cmor2.0-1.0"  # its scale equals its period
_SURROGATES = 300
_LEVEL = 0.95

_MEMORY = 200  # years over which a response is followed
_MOST_PERSISTENT = 0.9


@dataclass(frozen=True, eq=False)
class WaveletSpectrum:
    """The Morlet wavelet power of an annual series, with its test against red noise."""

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


def wavelet_transform(series: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """(period, ..., year) for the standardised series along the last axis."""
    standard = unit_variance(series - series.mean(axis=-1, keepdims=True))
    return pywt.cwt(standard, periods, _MORLET, method="fft")[0]


def mean_power(coefficients: np.ndarray) -> np.ndarray:
    return (np.abs(coefficients) ** 2).mean(axis=-1)


def wavelet_spectrum(series: np.ndarray) -> WaveletSpectrum:
    """Periods from 2.4 years to a third of the series, four to an octave."""
    periods = 2 ** np.arange(1.25, np.log2(len(series) / 3) + 0.01, 0.25)
    memory = max(lag_correlation(series - series.mean()), 0)
    noise = np.random.default_rng(0).normal(size=(_SURROGATES, len(series)))
    for year in range(1, len(series)):
        noise[:, year] = memory * noise[:, year - 1] + np.sqrt(1 - memory**2) * noise[:, year]
    coefficients = wavelet_transform(series, periods)
    red_noise = np.quantile(mean_power(wavelet_transform(noise, periods)), _LEVEL, axis=1)
    return WaveletSpectrum(periods, mean_power(coefficients), red_noise, coefficients)


@dataclass(frozen=True, eq=False)
class AnnualModel:
    """Independent factors of unit variance, and how each column's standardised annual mean depends on them."""

    responses: np.ndarray  # (factor, lag) to one year's innovation
    loadings: np.ndarray  # (factor, column)
    periods: tuple[float, ...]  # of the significant components, in years

    @classmethod
    def fit(cls, annual: np.ndarray, drivers: np.ndarray) -> AnnualModel:
        """`annual` is (year, column), with NaN for a year that is missing: it counts as an average one."""
        standard = unit_variance(np.nan_to_num(annual - np.nanmean(annual, axis=0)), axis=0)
        driver = unit_variance(standard[:, drivers].mean(axis=1))
        components, periods = _significant_components(driver)
        parts = [*components, driver - sum(components)]
        orders = [2] * len(components) + [1]
        shares = np.array([part.std() for part in parts])
        on_driver = driver @ standard / len(driver)
        scores, sizes, axes = np.linalg.svd(standard - np.outer(driver, on_driver), full_matrices=False)
        # The driver's own column is left as rounding noise, which would decide the signs, and with them the series.
        axes *= leading_signs(axes.T)[:, None]
        responses = [*map(_response, parts, orders), *(_response(score, 1) for score in scores.T)]
        shares /= max(float(np.linalg.norm(shares)), 1e-300)
        loadings = np.vstack([np.outer(shares, on_driver), sizes[:, None] * axes / np.sqrt(len(driver))])
        return cls(np.array(responses), loadings, tuple(periods))

    def factors(self, years: int, random: np.random.Generator) -> np.ndarray:
        """(year, factor). Times the loadings, they give each column with unit variance."""
        shocks = random.normal(size=(len(self.responses), years + _MEMORY - 1))
        return np.transpose([np.convolve(*pair, "valid") for pair in zip(shocks, self.responses, strict=True)])


def _significant_components(series: np.ndarray) -> tuple[list[np.ndarray], list[float]]:
    if len(series) < FEWEST_WAVELET_YEARS or not series.any():
        return [], []
    spectrum, rest = wavelet_spectrum(series), series
    components, periods = [], []
    for band in spectrum.bands():
        wave = (spectrum.coefficients[band] / np.sqrt(spectrum.periods[band, None])).sum(axis=0)
        # Least squares sets the amplitude and the phase of the band's part in the series.
        basis = np.column_stack([wave.real - wave.real.mean(), wave.imag - wave.imag.mean()])
        components.append(basis @ np.linalg.lstsq(basis, rest)[0])
        periods.append(float(spectrum.periods[band[spectrum.power[band].argmax()]]))
        rest = rest - components[-1]
    return components, periods


def _response(series: np.ndarray, order: int) -> np.ndarray:
    """The impulse response, of unit variance, of an AR(1) or AR(2) model fitted by Yule-Walker."""
    first = lag_correlation(series)
    if order == 1:
        # With few years the estimate is mostly noise, and negative by construction.
        response = np.clip(first, 0, _MOST_PERSISTENT) ** np.arange(_MEMORY)
    else:
        two_back = (lag_correlation(series, 2) - first**2) / (1 - first**2)
        response = np.zeros(_MEMORY)
        response[:2] = 1, first * (1 - two_back)
        for lag in range(2, _MEMORY):
            response[lag] = response[1] * response[lag - 1] + two_back * response[lag - 2]
    return response / np.linalg.norm(response)


def between_years(knots: np.ndarray, years: range, points: int) -> np.ndarray:
    """(year, point, column) on a smooth curve (Catmull-Rom) through annual values set at mid-year.

    With a step at each new year, water years would vary less than calendar years.
    """
    nearby = np.arange(-2, 3)
    apart = np.abs(((np.arange(points) + 0.5) / points - 0.5)[:, None] - nearby)
    weights = np.where(apart < 1, 1 + apart**2 * (1.5 * apart - 2.5), 0.5 * (1 - apart) * np.maximum(2 - apart, 0) ** 2)
    return weights @ knots[np.clip(np.array(years)[:, None] + nearby, 0, len(knots) - 1)]
