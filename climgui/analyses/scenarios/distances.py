"""Distances between series, for every pipeline."""

from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from climgui.analyses.scenarios.pipelines import Pipeline
from climgui.analyses.scenarios.representations import represent
from climgui.analyses.scenarios.waiting import cancellably
from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.core.progress import Progress
from climgui.stats.decomposition import z_scores

_BLOCK_PRODUCTS = 1e9
_ALWAYS_FITS = 1e6  # bytes: asking the system would take longer than the work
_QUICK_VALUES = 1_000_000


class Distances(NamedTuple):
    matrix: np.ndarray
    coefficients: int  # how many numbers stand for one series


def pairwise_distances(series: ArrayLike, metric: str, window: int | None, progress: Progress) -> np.ndarray:
    """The distances between the rows of a user's array."""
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
    """Distances within (series, channel, step): from all to all, or from only the first `rows`."""
    rows, coefficients = rows or len(series), series[0].size
    if pipeline.family == "dtw":
        upper = np.sqrt(_summed_dtw(series, window, rows, progress))
    elif pipeline.family in ("mlcc", "kshape"):
        from climgui.analyses.scenarios.correlation import correlation_gap

        shapes = z_scores(series)
        if series.shape[1] > 1:  # channels keep their weights
            shapes *= series.std(axis=(0, 2))[:, None]
        gap = correlation_gap(shapes, window if pipeline.family == "mlcc" else None, rows, progress)
        upper = np.sqrt(2 * gap) if pipeline.family == "mlcc" else gap
    else:
        reduce = partial(represent, series, pipeline)
        points = cancellably(reduce, progress.part(0, 0)) if series.size > _QUICK_VALUES else reduce()
        upper, coefficients = _euclidean(points, rows, progress), points.shape[1]
    upper[:, :rows] += upper[:, :rows].T.copy()
    return Distances(upper, coefficients)


def seconds_needed(shape: tuple[int, ...], pipeline: Pipeline, window: int | None) -> float:
    """A rough time on one core for `measure` on series of this shape."""
    count, channels, length = shape
    band = min(2 * window + 1, length) if window is not None else length
    per_step = {"dtw": (band + 20) * 1e-10, "mlcc": 2.5e-9, "kshape": 4e-9}.get(pipeline.family, 6e-11)
    return channels * length * (count**2 / 2 * per_step + count * 2e-8)


def _summed_dtw(series: np.ndarray, window: int | None, rows: int, progress: Progress) -> np.ndarray:
    """Each channel is warped on its own."""
    from climgui.analyses.scenarios.dtw import squared_dtw

    count, channels, _ = series.shape
    total = np.zeros((rows, count))
    for channel in range(channels):
        part = progress.part(channel / channels, (channel + 1) / channels)
        total += squared_dtw(series[:, channel], window, rows, part)
    return total


def _euclidean(points: np.ndarray, rows: int, progress: Progress) -> np.ndarray:
    """The upper triangle."""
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
