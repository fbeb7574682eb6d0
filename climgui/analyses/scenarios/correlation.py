"""The largest correlation over lags, through fast Fourier transforms."""

import numpy as np
from scipy import fft

from climgui.core.progress import Progress

_BLOCK_VALUES = 2e7
_CACHED_VALUES = 80_000
_CLOSE = 0.98  # above this, 1 - c needs double precision


def correlation_gap(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """1 - c from each of the first `rows` series to those after it, and 0 elsewhere.

    `series` is (series, channel, step), centred, and the channels share one lag.
    """
    count, channels, length = series.shape
    lags = length - 1 if window is None else min(window, length - 1)
    size = fft.next_fast_len(length + lags, real=True)
    norms = np.sqrt(np.einsum("ncs,ncs->n", series, series))
    double = fft.rfft(series / np.where(norms > 0, norms, 1)[:, None, None], size, norm="ortho")
    single = double.astype(np.complex64)
    batch = max(_CACHED_VALUES // size // 8, 1) * 8
    found = np.ones((rows, count))

    def largest(one: np.ndarray, others: np.ndarray) -> np.ndarray:
        product = others[:, 0] * one[0]
        for channel in range(1, channels):
            product += others[:, channel] * one[channel]
        by_lag = fft.irfft(product, size, norm="forward")
        by_lag[:, lags + 1 : size - lags] = -1
        return by_lag.max(axis=1)

    def work(block: range) -> None:
        for row in block:
            progress.check()
            one = single[row].conj()
            for start in range(row + 1, count, batch):
                found[row, start : start + batch] = largest(one, single[start : start + batch])
            close = row + 1 + np.flatnonzero(found[row, row + 1 :] > _CLOSE)
            for start in range(0, len(close), batch):
                again = close[start : start + batch]
                found[row, again] = largest(double[row].conj(), double[again])

    step = int(np.clip(_BLOCK_VALUES / (count * size * channels), 1, count // 8 + 1))
    progress.map(work, [range(start, min(start + step, rows)) for start in range(0, rows, step)])
    gaps = 1 - found
    # Flat series have no shape: they are like each other, and uncorrelated with the rest.
    gaps[(gaps < 1e-14) | np.outer(norms[:rows] == 0, norms == 0)] = 0
    return gaps
