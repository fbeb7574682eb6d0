"""The annual model: autoregressions on the driver's significant wavelet components and on what remains."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate import wavelets
from climgui.stats.decomposition import unit_variance

_MEMORY = 200  # years over which a response is followed
_MOST_PERSISTENT = 0.9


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
        responses = [*map(_response, parts, orders), *(_response(score, 1) for score in scores.T)]
        shares /= max(float(np.linalg.norm(shares)), 1e-300)
        loadings = np.vstack([np.outer(shares, on_driver), sizes[:, None] * axes / np.sqrt(len(driver))])
        return cls(np.array(responses), loadings, tuple(periods))

    def simulate(self, years: int, random: np.random.Generator) -> np.ndarray:
        """(year, column), each of unit variance."""
        shocks = random.normal(size=(len(self.responses), years + _MEMORY - 1))
        factors = [np.convolve(*pair, "valid") for pair in zip(shocks, self.responses, strict=True)]
        return np.transpose(factors) @ self.loadings


def _significant_components(series: np.ndarray) -> tuple[list[np.ndarray], list[float]]:
    if len(series) < wavelets.FEWEST_YEARS or not series.any():
        return [], []
    spectrum, rest = wavelets.spectrum(series), series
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
    first = wavelets.lag_correlation(series)
    if order == 1:
        # With few years the estimate is mostly noise, and negative by construction.
        response = np.clip(first, 0, _MOST_PERSISTENT) ** np.arange(_MEMORY)
    else:
        two_back = (wavelets.lag_correlation(series, 2) - first**2) / (1 - first**2)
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
