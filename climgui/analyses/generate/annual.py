"""The annual model, and the wavelet spectrum that it rests on.

Stretches from many years average out, so a resampled year varies too little. Part of each source year's level is
therefore taken out, and a level from autoregressions on the driver's significant wavelet components is put in, sized
so that annual means vary as observed. A skewed series is scaled above its anchor; any other is shifted.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pywt

from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import GeneratedSeason
from climgui.stats.climatology import group_sums
from climgui.stats.decomposition import leading_signs, unit_variance
from climgui.stats.runs import true_runs

FEWEST_WAVELET_YEARS = 20
_MORLET = "cmor2.0-1.0"  # its scale equals its period
_SURROGATES = 300
_LEVEL = 0.95

_MEMORY = 200  # years over which a response is followed
_MOST_PERSISTENT = 0.9

FEWEST_MODEL_YEARS = 3
_COVERED = 0.75  # of a year's days, for its mean to count
_WATER_YEAR = 92  # days by which it starts before the calendar year
_PILOT_VALUES, _PILOT_YEARS = 4_000_000, (200, 1500)
_LOWEST_FACTOR = 0.2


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

    def simulate(self, years: int, random: np.random.Generator) -> np.ndarray:
        """(year, column), each of unit variance."""
        shocks = random.normal(size=(len(self.responses), years + _MEMORY - 1))
        factors = [np.convolve(*pair, "valid") for pair in zip(shocks, self.responses, strict=True)]
        return np.transpose(factors) @ self.loadings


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


class SlowComponents:
    """Each column's seasonal cycle, as (day of the season, column), and its daily and annual anomalies from that."""

    def __init__(self, record: GeneratorRecord, season: GeneratedSeason) -> None:
        self.record, self.season = record, season
        year, day = season.locate(record.days)
        self.day = np.minimum(day, season.length - 1)
        # An empty year keeps ensemble members apart.
        self.year = year - year.min() + record.member[:: record.steps_per_day] * (np.ptp(year) + 2)
        drawn = record.complete if record.cluster is not None else record.usable
        self.known = record.by_day(drawn).all(axis=1) & (day < season.length)
        self.skewed = np.array([column.skewed for column in record.columns])
        self.has_level = np.array([column.has_level for column in record.columns])
        self.anchor = np.array([column.floor if column.skewed else 0.0 for column in record.columns])
        if record.driver.kind == "precipitation" and record.steps_per_day == 1:
            self.anchor[record.drivers] = record.state_threshold[0]  # so that no day changes state
        daily = record.by_day(record.values).mean(axis=1)
        self.seasonal_cycle = season.seasonal_means(self.day[self.known], daily[self.known])
        self.anomalies = np.where(self.known[:, None], daily - self.seasonal_cycle[self.day], 0)
        above = np.maximum(record.values[drawn] - self.anchor, 0).mean(axis=0)
        self.size = np.where(self.skewed, np.maximum(above, 1e-300), 1)

    def as_change(self, level: np.ndarray) -> np.ndarray:
        """Anomalies of the mean, (day, column), as factors for skewed columns and shifts for the rest."""
        return np.where(self.skewed, np.maximum(1 + level / self.size, _LOWEST_FACTOR), level)

    def apply(self, values: np.ndarray, column: int, change: np.ndarray) -> np.ndarray:
        if not self.skewed[column]:
            return values + change
        return values + np.maximum(values - self.anchor[column], 0) * (change - 1)

    def curve(self, knots: np.ndarray, year: np.ndarray, day: np.ndarray) -> np.ndarray:
        """Annual values on days."""
        if not self.season.is_whole_year:
            return knots[year]
        days = between_years(knots, range(year.min(), year.max() + 1), self.season.length)
        return days.reshape(-1, knots.shape[1]).take((year - year.min()) * self.season.length + day, axis=0)

    def annual_means(self, offset: int = 0) -> np.ndarray:
        """(year, column) anomalies, NaN for a year with too few days. Years start `offset` days early."""
        year = self.year + (self.day + offset >= self.season.length)
        sums, counts = group_sums(year[self.known], self.anomalies[self.known], self.year.max() + 2)
        return sums / np.where(counts >= _COVERED * self.season.length, counts, np.nan)

    def annual_variance(self) -> np.ndarray:
        """Over calendar years and water years alike, since users count either."""
        means = [self.annual_means(offset) for offset in ((0, _WATER_YEAR) if self.season.is_whole_year else (0,))]
        enough = [each for each in means if np.isfinite(each[:, 0]).sum() >= FEWEST_MODEL_YEARS]
        return np.mean([np.nanvar(each, axis=0, ddof=1) for each in enough], axis=0)

    def without_levels(self) -> np.ndarray:
        """The record's values less the part of each year's level that the weather within it does not explain."""
        record, annual = self.record, np.nan_to_num(self.annual_means())
        level = self.curve(annual, self.year, self.day)
        months = max(round(self.season.length / 30), 2)
        month = self.year * months + self.day * months // self.season.length
        sums, counts = group_sums(month[self.known], (self.anomalies - level)[self.known], month.max() + 1)
        weather = (sums**2 / np.maximum(counts, 1)).sum(axis=0) / counts.sum() / (months - 1)
        # Taking out this share, and adding the missing variance later, leaves the variance of the steps unchanged.
        share = 1 - np.sqrt(np.minimum(weather / np.maximum(self.annual_variance(), 1e-300), 1))
        change = self.as_change(share * level)
        values = record.values.copy()
        for column in np.flatnonzero(self.has_level).tolist():
            days = record.by_day(values[:, column])
            if self.skewed[column]:
                above = np.maximum(days - self.anchor[column], 0).sum(axis=1)[self.known]
                undo = 1 / change[:, column]
                undo *= above.sum() / max(above @ undo[self.known], 1e-300)
            else:
                undo = change[self.known, column].mean() - change[:, column]
            values[:, column] = self.apply(days, column, undo[:, None]).ravel()
        return values


@dataclass(frozen=True, eq=False)
class AnnualLevels:
    """The annual model, scaled to give the variance between years that resampling lacks."""

    model: AnnualModel
    gain: np.ndarray  # (column,) the standard deviation of the annual values that are put in
    damping: np.ndarray  # (column,) the share of a resampled year's own anomaly taken out, where those vary too much
    anomalies: np.ndarray  # (column, day) of the record, from the seasonal cycle

    @classmethod
    def fit(cls, slow: SlowComponents, values: np.ndarray, draw_years: Callable[[int], np.ndarray]) -> AnnualLevels:
        """A pilot run shows how much the years vary by resampling alone. `draw_years` gives its (year, day) sources."""
        record, length = slow.record, slow.season.length
        annual = slow.annual_means()
        counted = np.flatnonzero(np.isfinite(annual[:, 0]))
        model = AnnualModel.fit(annual[counted[0] : counted[-1] + 1], record.drivers)
        years = int(np.clip(_PILOT_VALUES // (length * len(record.columns)), *_PILOT_YEARS))
        anomalies = (record.by_day(values).mean(axis=1) - slow.seasonal_cycle[slow.day]).T.copy()
        sources = draw_years(years)
        resampled = np.array([series[sources].mean(axis=1).var() for series in anomalies])
        # The curve between the years smooths them a little.
        knots = model.simulate(years, np.random.default_rng(0))
        curve = between_years(knots, range(years), 8).reshape(8 * years, -1)
        means = curve[1:-7].reshape(years - 1, 8, -1).mean(axis=1)  # years half-way between the two kinds
        kept = means.var(axis=0) / np.maximum(knots.var(axis=0), 1e-300) if slow.season.is_whole_year else 1
        observed, kept = slow.annual_variance(), np.maximum(kept, 0.1)
        gain = np.sqrt(np.maximum(observed - resampled, 0) / kept)
        damping = np.clip((1 - np.sqrt(observed / np.maximum(resampled, 1e-300))) / kept, 0, 1)
        return cls(model, gain * slow.has_level, damping * slow.has_level, anomalies)

    def simulate(self, sources: np.ndarray, year_starts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """(year, column) for a series drawn from these days of the record."""
        levels = self.model.simulate(len(year_starts) - 1, random) * self.gain
        for column in np.flatnonzero(self.damping):
            own = np.add.reduceat(self.anomalies[column, sources], year_starts[:-1]) / np.diff(year_starts)
            levels[:, column] -= self.damping[column] * own
        return levels
