"""The distances of every pipeline: Euclidean on a representation, dynamic time warping, and lagged correlation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from numbers import Real
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from climgui.analyses.scenarios.params import Pipeline
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.stats.decomposition import fewest_holding, principal_components, z_scores

_BLOCK_PRODUCTS = 1e9
_ALWAYS_FITS = 1e6  # bytes: asking the system would take longer than the work
_QUICK_VALUES = 1_000_000
_BLOCK_VALUES = 2e7
_CACHED_VALUES = 80_000
_TILE = 32  # series on either side of a block of pairs, which then stays in the processor's cache
_MOST_NARROW_LAGS = 128
_CLOSE = 0.98  # above this, 1 - c needs double precision

Outcome = TypeVar("Outcome")


class Distances(NamedTuple):
    matrix: np.ndarray
    coefficients: int  # how many numbers stand for one series


def pairwise_distances(series: ArrayLike, metric: str, window: int | None, progress: Progress) -> np.ndarray:
    """The (n, n) distances between the rows of a user's (n, length) array, which is checked first."""
    pipeline = Pipeline.parse({"euclidean": "l2", "sbd": "kshape"}.get(metric, str(metric).lower()))
    if window is not None and not (isinstance(window, Real) and float(window).is_integer() and window >= 0):
        raise ClimguiError(f"window is {window!r}. Give a whole number of steps, 0 or more, or None for no limit.")
    try:
        values: np.ma.MaskedArray = np.ma.asarray(series)
        if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
            raise ValueError(f"it holds {values.dtype.name} in the shape {values.shape}")
    except ValueError as error:
        raise ClimguiError(f"series must be an (n, length) array of real numbers, but {error}.") from None
    if (size := 32 * len(values) ** 2 + 48 * values.size) > _ALWAYS_FITS:
        require_memory(size, f"The distances between {len(values):,} series", "Give fewer series.")
    rows = np.where(np.ma.getmask(values), np.nan, values.data).astype(float, order="C")
    if not np.isfinite(rows).all():
        faulty = np.argwhere(~np.isfinite(rows))
        raise ClimguiError(
            f"series has {len(faulty):,} missing or infinite values, the first in row {faulty[0, 0]} at step "
            f"{faulty[0, 1]}. Fill them, or leave those rows out."
        )
    return measure(rows[:, None], pipeline, None if window is None else int(window), progress).matrix


def measure(
    series: np.ndarray, pipeline: Pipeline, window: int | None, progress: Progress, rows: int | None = None
) -> Distances:
    """The (row, series) distances within (series, channel, step) values: from all, or from the first `rows`.

    `window` is the largest shift in steps. mlcc and kshape have no units, and the others have those of the values.
    """
    rows, coefficients = rows or len(series), series[0].size
    if pipeline.family == "dtw":
        upper = np.sqrt(_summed_dtw(series, window, rows, progress))
    elif pipeline.family in ("mlcc", "kshape"):
        shapes = z_scores(series)
        if series.shape[1] > 1:  # channels keep their weights
            shapes *= series.std(axis=(0, 2))[:, None]
        gap = _correlation_gap(shapes, window if pipeline.family == "mlcc" else None, rows, progress)
        upper = np.sqrt(2 * gap) if pipeline.family == "mlcc" else gap
    else:
        reduce = partial(_represent, series, pipeline)
        points = cancellably(reduce, progress.part(0, 0)) if series.size > _QUICK_VALUES else reduce()
        upper, coefficients = _euclidean(points, rows, progress), points.shape[1]
    upper[:, :rows] += upper[:, :rows].T.copy()
    return Distances(upper, coefficients)


def seconds_needed(shape: tuple[int, ...], pipeline: Pipeline, window: int | None) -> float:
    """A rough time on one core for `measure` on series of this shape."""
    count, channels, length = shape
    band = min(2 * window + 1, length) if window is not None else length
    per_step = {"dtw": (band + 20) * 6e-11, "mlcc": 2.5e-9, "kshape": 4e-9}.get(pipeline.family, 6e-11)
    return channels * length * (count**2 / 2 * per_step + count * 2e-8)


def cancellably(work: Callable[[], Outcome], progress: Progress) -> Outcome:
    """Make a long library call. On cancelling, the job ends at once and the call runs out on its own thread."""
    pool = ThreadPoolExecutor(1, "climgui-call")
    try:
        (outcome,) = progress.stream(lambda _: work(), [None], pool)
    finally:
        pool.shutdown(wait=False)
    return outcome


def _summed_dtw(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """The sum of `squared_dtw` over the channels, each warped on its own."""
    from climgui.analyses.scenarios.dtw import squared_dtw

    count, channels, _ = series.shape
    total = np.zeros((rows, count))
    for channel in range(channels):
        part = progress.part(channel / channels, (channel + 1) / channels)
        total += squared_dtw(series[:, channel], window, rows, part)
    return total


def _correlation_gap(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """1 - c from each of the first `rows` series to those after it, and 0 elsewhere, by fast Fourier transforms.

    c is the largest correlation over lags, which all channels share. `series` is (series, channel, step), centred.
    """
    from scipy import fft

    count, channels, length = series.shape
    lags = length - 1 if window is None else min(window, length - 1)
    size = fft.next_fast_len(length + lags, real=True)
    norms = np.sqrt(np.einsum("ncs,ncs->n", series, series))
    shapes = series / np.where(norms > 0, norms, 1)[:, None, None]
    double = fft.rfft(shapes, size, norm="ortho")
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

    is_narrow = rows >= _TILE and 0 < 8 * lags <= min(length, 8 * _MOST_NARROW_LAGS)
    if is_narrow:
        found = _largest_within(shapes, lags, rows, progress.part(0, 0.9))

    def work(block: range) -> None:
        for row in block:
            progress.check()
            one = single[row].conj()
            for start in () if is_narrow else range(row + 1, count, batch):
                found[row, start : start + batch] = largest(one, single[start : start + batch])
            close = row + 1 + np.flatnonzero(found[row, row + 1 :] > _CLOSE)
            for start in range(0, len(close), batch):
                again = close[start : start + batch]
                found[row, again] = largest(double[row].conj(), double[again])

    step = int(np.clip(_BLOCK_VALUES / (count * size * channels), 1, count // 8 + 1))
    part = progress.part(0.9 if is_narrow else 0, 1)
    part.map(work, [range(start, min(start + step, rows)) for start in range(0, rows, step)])
    gaps = 1 - found
    # Flat series have no shape: they are like each other, and uncorrelated with the rest.
    gaps[(gaps < 1e-14) | np.outer(norms[:rows] == 0, norms == 0)] = 0
    return gaps


def _largest_within(series: np.ndarray, lags: int, rows: int, progress: Progress) -> np.ndarray:
    """(rows, series) the largest sum of products within `lags` steps above the diagonal, and 1 elsewhere.

    `series` is (series, channel, step). A few lags need only short transforms: each piece of one series meets the same
    piece of the other, widened by the lags. The sum over pieces and the inverse transform are then matrix products.
    The lags +l and -l share a cosine sum C and a sine sum S, and the larger of the two is C + |S|.
    """
    from scipy import fft

    count, _, length = series.shape
    size = fft.next_fast_len(2 * lags + max(4 * lags // 3, 16), real=True)
    piece, frequencies = size - 2 * lags, size // 2 + 1
    starts = range(0, count, _TILE)

    def spectra(start: int) -> tuple[np.ndarray, np.ndarray]:
        """(frequency, series, piece) of the pieces, and (frequency, 2 piece, series) of the widened, as reals."""
        tile = series[start : start + _TILE].astype(np.float32)
        padded = np.pad(tile, ((0, 0), (0, 0), (lags, lags + -length % piece)))
        widened = sliding_window_view(padded, size, axis=2)[:, :, ::piece]
        alone = widened.copy()
        alone[..., :lags] = alone[..., lags + piece :] = 0
        own, other = (fft.rfft(pieces).reshape(len(tile), -1, frequencies) for pieces in (alone, widened))
        return own.transpose(2, 0, 1), np.concatenate([other.real, other.imag], axis=1).T.copy()

    tiles = progress.part(0, 0.1).map(spectra, starts)
    cosines, sines = (
        fft.irfft(unit * np.eye(frequencies), size)[:, : lags + 1].T.astype(np.float32, order="C") for unit in (1, 1j)
    )
    found = np.ones((rows, count))

    def work(start: int) -> None:
        own = tiles[start // _TILE][0][:, : rows - start]
        real, imaginary = np.block([own.real, own.imag]).copy(), np.block([-own.imag, own.real]).copy()
        for column, (_, other) in zip(starts[start // _TILE :], tiles[start // _TILE :], strict=True):
            progress.check()
            by_lag = sines @ (imaginary @ other).reshape(frequencies, -1)
            np.abs(by_lag, out=by_lag)
            by_lag += cosines @ (real @ other).reshape(frequencies, -1)
            found[start : start + _TILE, column : column + _TILE] = by_lag.max(axis=0).reshape(own.shape[1], -1)

    progress.part(0.1, 1).map(work, range(0, rows, _TILE))
    found[np.tri(rows, count, dtype=bool)] = 1
    return found


def _euclidean(points: np.ndarray, rows: int, progress: Progress) -> np.ndarray:
    """(rows, point) distances between (point, coefficient) values above the diagonal, and 0 elsewhere."""
    points = points - points.mean(axis=0)
    norms = np.einsum("np,np->n", points, points)
    upper = np.zeros((rows, len(points)))
    step = int(np.clip(_BLOCK_PRODUCTS / points.size, 16, 256))

    def work(start: int) -> None:
        block = slice(start, min(start + step, rows))
        sizes = norms[block, None] + norms[start:]
        squares = sizes - 2 * (points[block] @ points[start:].T)
        # Where the subtraction cancels, take the differences themselves.
        close = np.triu(squares < 1e-6 * sizes, 1)
        for row in np.flatnonzero(close.any(axis=1)):
            squares[row, close[row]] = np.square(points[start:][close[row]] - points[start + row]).sum(axis=1)
        upper[block, start:] = np.sqrt(np.triu(squares, 1))

    progress.map(work, range(0, rows, step))
    return upper


def _represent(series: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """(series, channel, step) values as (series, coefficient).

    Every transform is orthonormal, so keeping all its coefficients keeps every distance.
    """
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
