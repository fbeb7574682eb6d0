"""Series as fewer numbers. Every transform is orthonormal, so keeping everything keeps every distance."""

import numpy as np

from climgui.analyses.scenarios.pipelines import Pipeline
from climgui.stats.decomposition import fewest_holding, principal_components


def represent(series: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """(series, channel, step) as (series, coefficient)."""
    count, _, length = series.shape
    if pipeline.family == "mean":
        means = series.mean(axis=2)
        # After z-normalising, all that is left of the means is rounding.
        return means * (np.ptp(means, axis=0) > 1e-13 * np.ptp(series[0], axis=1))
    centred = series - series.mean(axis=0)
    if pipeline.family == "l2":
        return centred.reshape(count, -1)
    if pipeline.family == "haar-level":
        return block_sums(centred, min(2 ** int(pipeline.amount), length)).reshape(count, -1)
    if pipeline.family == "pca":
        return principal_components(centred.reshape(count, -1), pipeline.amount)
    coefficients = _fourier(centred) if pipeline.family == "fourier" else _haar(centred)
    variance = np.einsum("ncs,ncs->cs", coefficients, coefficients)
    priority = variance.copy()
    priority[:, 0] = np.inf  # the mean
    order = np.argsort(-priority, axis=None, kind="stable")
    return coefficients.reshape(count, -1)[:, order[: fewest_holding(variance.ravel()[order], pipeline.amount)]]


def block_sums(series: np.ndarray, blocks: int) -> np.ndarray:
    """The Haar approximation: sums over nearly equal blocks, each divided by the root of its length."""
    edges = np.arange(blocks + 1) * series.shape[-1] // blocks
    return np.add.reduceat(series, edges[:-1], axis=-1) / np.sqrt(np.diff(edges))


def _fourier(series: np.ndarray) -> np.ndarray:
    """The mean, then cosine and sine terms as separate real numbers."""
    length = series.shape[-1]
    spectrum = np.fft.rfft(series, norm="ortho")
    paired = slice(1, (length + 1) // 2)
    spectrum[..., paired] *= np.sqrt(2)
    return np.concatenate([spectrum.real, spectrum.imag[..., paired]], axis=-1)


def _haar(series: np.ndarray) -> np.ndarray:
    """The mean, then the details.

    Padding an odd length would count some values twice. So PyWavelets halves the series while its length is even,
    and what remains is split into unequal halves, with weights that keep the basis orthonormal.
    """
    import pywt

    details = []
    while series.shape[-1] % 2 == 0:
        series, detail = pywt.dwt(series, "haar")
        details.append(detail)
    length = series.shape[-1]
    sums = np.concatenate([np.zeros_like(series[..., :1]), series.cumsum(axis=-1)], axis=-1)
    start, end = np.array([0]), np.array([length])
    while (divisible := end - start > 1).any():
        start, end = start[divisible], end[divisible]
        middle = (start + end) // 2
        left, right = middle - start, end - middle
        step = (sums[..., middle] - sums[..., start]) / left - (sums[..., end] - sums[..., middle]) / right
        details.append(step * np.sqrt(left * right / (left + right)))
        start, end = np.concatenate([start, middle]), np.concatenate([middle, end])
    return np.concatenate([sums[..., -1:] / np.sqrt(length), *details], axis=-1)
