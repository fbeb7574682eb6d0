"""Tests that allow for the weather's memory, and for being many."""

from collections.abc import Callable

import numpy as np

from climgui.stats.sampling import jackknife_margin

FEWEST_TREND_YEARS = 5
_DRAWS = 4999
_YEARS_TO_PERMUTE = 8  # fewer have too few orders, so their seasons are shifted as well
_HELD_VALUES = 10_000_000


def t_test_p_value(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The two-sided p-value of Student's `t` with these degrees of freedom."""
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(t))


def benjamini_hochberg(p: np.ndarray, rate: float) -> np.ndarray:
    """Which p-values are significant at this false discovery `rate`. All that are not NaN make one family."""
    ranked = np.sort(p[np.isfinite(p)])
    passing = ranked[ranked <= rate * np.arange(1, len(ranked) + 1) / max(len(ranked), 1)]
    return p <= (passing[-1] if len(passing) else -1)


class YearPermutations:
    """A test of whether two series go together, which keeps the season, persistence and skew of both.

    Under the null hypothesis any year of one series might as well have come with any year of the other, so the
    years are paired at random. With under 8 years, each season of the other is also shifted round itself by a random
    number of steps. `year` and `place` are (row,), both counted from 0, and the places make up so many `seasons`.
    A trend in both would go against the null hypothesis by itself, so each loses its linear trend first.
    """

    def __init__(self, year: np.ndarray, place: np.ndarray, seasons: int, random: np.random.Generator) -> None:
        from scipy.sparse import csr_array

        self._cells, self._shape = (year, place), (year.max() + 1, place.max() + 1)
        years, places = self._shape
        few = years < _YEARS_TO_PERMUTE
        parts = np.array_split(np.arange(places), min(seasons, places) if few else 1)
        self._pairings = [(part, np.roll(part, shift)) for part in parts for shift in range(len(part) if few else 1)]
        choices = np.array([len(part) if few else 1 for part in parts])
        # The first draw is the data as they are.
        shifts = np.vstack([0 * choices, random.integers(choices, size=(_DRAWS, len(parts)))])
        orders = np.vstack([np.arange(years), random.permuted(np.tile(np.arange(years), (_DRAWS, 1)), axis=1)])
        pairing = shifts + np.cumsum(choices) - choices
        columns = (pairing[:, :, None] * years + np.arange(years)) * years + orders[:, None]
        starts = np.arange(len(columns) + 1) * columns[0].size
        shape = (len(columns), len(self._pairings) * years**2)
        self._draws = csr_array((np.ones(columns.size, np.float32), columns.ravel(), starts), shape)

    def columns_at_once(self, weights: int) -> int:
        """How many columns of values to give `p_values` with so many columns of weights, to bound the memory."""
        return max(_HELD_VALUES // (max(self._draws.shape) * weights), 1)

    def p_values(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(weight column, value column) two-sided, for the sum over rows of `weights` times `values`.

        The values are anomalies, with NaN for missing. Each tail is counted by itself, so skew favours neither.
        The result is NaN where no pairing changes the sum.
        """
        years = self._shape[0]
        first, second = (self._by_place(self._detrended(each)) for each in (weights, values))
        pairs = np.array([first[own].T @ second[other] for own, other in self._pairings])
        pairs = pairs.reshape(-1, years, weights.shape[1], years, values.shape[1]).swapaxes(2, 3)
        sums = self._draws @ pairs.reshape(self._draws.shape[1], -1)
        reach = np.ptp(sums, axis=0)
        tie = 1e-5 * reach
        tail = np.minimum((sums >= sums[0] - tie).sum(axis=0), (sums <= sums[0] + tie).sum(axis=0))
        p = np.where(reach > 1e-5 * np.abs(sums[0]), np.minimum(2 * tail / len(sums), 1), np.nan)
        return p.reshape(weights.shape[1], values.shape[1])

    def _detrended(self, rows: np.ndarray) -> np.ndarray:
        """(row, column) with 0 for missing."""
        if self._shape[0] < FEWEST_TREND_YEARS:
            return np.nan_to_num(rows)
        known, rows = np.isfinite(rows), np.nan_to_num(rows)
        year = (self._cells[0] - self._cells[0].mean()).astype(np.float32)
        return rows - known * np.outer(year, year @ rows / np.maximum(year**2 @ known, 1))

    def _by_place(self, rows: np.ndarray) -> np.ndarray:
        """(place, year and column), with 0 where there is no row."""
        table = np.zeros((*self._shape[::-1], rows.shape[1]), np.float32)
        table[self._cells[::-1]] = rows
        return table.reshape(len(table), -1)


def jackknife(statistic: Callable[..., np.ndarray], *by_year: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A statistic of sums, and the half-width of its 95% interval from leaving out each year in turn.

    Each of `by_year` holds sums as (year, ...), and `statistic` takes their totals. Any dependence within a year is
    allowed for. The half-width is NaN with under 3 years.
    """
    years, totals = len(by_year[0]), [sums.sum(axis=0, dtype=float) for sums in by_year]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = statistic(*totals)
        without = [statistic(*(t - sums[y] for t, sums in zip(totals, by_year, strict=True))) for y in range(years)]
        return value, jackknife_margin(np.array(without), 0.95)


def phase_surrogate(spectrum: np.ndarray, rows: int, random: np.random.Generator) -> np.ndarray:
    """(row, column) Gaussian noise with the spectra and cross-spectra of the series whose `rfft` is `spectrum`."""
    from scipy.fft import irfft

    turns = np.exp(2j * np.pi * random.random((len(spectrum), 1))).astype(spectrum.dtype)
    return irfft(spectrum * turns, rows, axis=0)
