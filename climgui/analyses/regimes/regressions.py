"""The regression in every chunk, on variables standardised over the whole record."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.regimes.design import Chunks, Design
from climgui.analyses.regimes.lasso import FOLDS, fit_chunks, fit_covariance
from climgui.analyses.regimes.record import RegimeRecord
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.core.result import described

_ALPHAS = np.geomspace(1, 0.001, 19)
_VALIDATED_CHUNKS = 2000
_BLOCK_ROWS = 16384
_COLLINEAR = 0.999


class Moments(NamedTuple):
    """Of the terms and the target, in their own units."""

    size: int
    mean: np.ndarray
    covariance: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        """The standard deviation, or 1 for a constant."""
        deviation = np.sqrt(np.diag(self.covariance))
        return np.where(deviation > 0, deviation, 1)

    @property
    def correlation(self) -> np.ndarray:
        return self.covariance / np.outer(self.scale, self.scale)


class Scaling(NamedTuple):
    scale: np.ndarray  # of the terms and the target
    plain: np.ndarray  # marks the terms that are a variable itself, and no lag, neighbour or product


@dataclass(frozen=True, eq=False)
class Regressions:
    """One row a chunk. These are also the names in a result."""

    coefficient: np.ndarray  # standardised
    predictor_mean: np.ndarray
    target_mean: np.ndarray
    target_std: np.ndarray
    r2: np.ndarray  # 0 for a constant chunk

    def __getitem__(self, chunks: np.ndarray) -> "Regressions":
        return Regressions(*(getattr(self, field.name)[chunks] for field in fields(self)))

    @classmethod
    def of(cls, data: xr.Dataset) -> "Regressions":
        return cls(*(data[field.name].to_numpy() for field in fields(cls)))


def moments_by_label(design: Design, labels: list[np.ndarray], count: int, progress: Progress) -> list[Moments]:
    """`labels` holds, for each track, a label below `count` for each row, or -1."""
    width = len(design.terms) + 1
    sizes, origins = np.zeros(count, int), np.zeros((count, width))
    sums, products = np.zeros((count, width)), np.zeros((count, width, width))
    for values, of_rows in zip(design.values, labels, strict=True):
        for at in range(0, len(of_rows), _BLOCK_ROWS):
            progress.check()
            block, of_block = values[:, at : at + _BLOCK_ROWS], of_rows[at : at + _BLOCK_ROWS]
            for label in np.flatnonzero(np.bincount(of_block + 1)[1:]):
                chosen = of_block == label
                own = block if chosen.all() else block.compress(chosen, axis=1)
                if not sizes[label]:  # departures from a value of its own keep a constant's variance exactly 0
                    origins[label] = own[:, 0]
                own = own - origins[label, :, None]
                sizes[label] += own.shape[1]
                sums[label] += own.sum(axis=1)
                products[label] += own @ own.T
    shifts = sums / np.maximum(sizes, 1)[:, None]
    return [
        Moments(int(size), origin + shift, product / max(size, 1) - np.outer(shift, shift))
        for size, origin, shift, product in zip(sizes, origins, shifts, products, strict=True)
    ]


def record_moments(design: Design, progress: Progress) -> Moments:
    return moments_by_label(design, [np.zeros(len(rows), int) for rows in design.rows], 1, progress)[0]


def scaling_of(record: RegimeRecord, design: Design, moments: Moments) -> Scaling:
    if not moments.covariance[-1, -1] > 0:
        raise ClimguiError(
            f"{record.target} is {moments.mean[-1]:g} throughout, so it has no regimes. Choose another target.",
            "target",
        )
    return Scaling(moments.scale, np.array([term.plain for term in design.terms]))


def regress(design: Design, chunks: Chunks, scale: np.ndarray, alpha: float, progress: Progress) -> Regressions:
    """LASSO in each chunk, on the terms and the target divided by `scale`."""
    require_memory(len(chunks) * len(scale) * 8 * 10, f"{len(chunks):,} chunks", "Choose a longer stride.")
    fits = fit_chunks(chunks.batches(design), scale, [alpha], progress)
    explained = (fits.variance - fits.error[:, 0]) / np.where(fits.variance > 0, fits.variance, 1)
    r2 = np.where(fits.coefficient[:, 0].any(axis=1), explained, 0)
    return Regressions(
        fits.coefficient[:, 0], fits.mean[:, :-1], fits.mean[:, -1], np.sqrt(fits.variance) * scale[-1], r2
    )


def cross_validate(
    design: Design, chunks: Chunks, scale: np.ndarray, progress: Progress
) -> tuple[float, dict[str, Any]]:
    """One alpha for all chunks, so that their coefficients stay comparable. Each fold is a stretch of time."""
    if (shortest := (chunks.stop - chunks.first).min()) < 2 * FOLDS:
        raise ClimguiError(
            f"A chunk has {shortest} steps, and cross-validation needs {2 * FOLDS}. Choose a longer chunk.",
            "chunk",
            "cross_validate",
        )
    batches = chunks.batches(design, every=len(chunks) // _VALIDATED_CHUNKS + 1)
    parts = (progress.part(fold / FOLDS, (fold + 1) / FOLDS) for fold in range(FOLDS))
    error = np.mean(
        [fit_chunks(batches, scale, _ALPHAS, part, fold).error for fold, part in enumerate(parts)], axis=(0, 1)
    )
    curve = {
        "tried_alpha": ("tried_alpha", _ALPHAS, described("LASSO penalty")),
        "validation_error": ("tried_alpha", error, described("mean squared error on held-out steps, standardised")),
    }
    return float(_ALPHAS[error.argmin()]), curve


def screening(design: Design, regressions: Regressions, moments: Moments, alpha: float) -> dict[str, Any]:
    """How LASSO treats each candidate: in the chunks, and in one regression over the whole record."""
    varying = regressions.coefficient[regressions.target_std > 0]
    count = max(len(varying), 1)
    kept, size = 100 * np.count_nonzero(varying, axis=0) / count, np.abs(varying).sum(axis=0) / count
    overall = fit_covariance(moments.correlation, alpha)
    return {
        "candidate": ("candidate", np.array([term.name for term in design.terms], str)),
        "kept_share": ("candidate", kept, described("share of the varying chunks that keep it", "%")),
        "mean_magnitude": ("candidate", size, described("mean absolute standardised coefficient")),
        "record_coefficient": ("candidate", overall, described("standardised coefficient over the whole record")),
    }


def note_degenerate_terms(design: Design, moments: Moments, progress: Progress) -> None:
    names = [term.name for term in design.terms]
    if constant := [name for name, variance in zip(names, np.diag(moments.covariance), strict=False) if not variance]:
        progress.note(
            f"{len(constant)} of the predictors never change, and have no coefficient: {', '.join(constant)}."
        )
    pairs = np.argwhere(np.triu(np.abs(moments.correlation[:-1, :-1]) > _COLLINEAR, 1))
    if len(pairs):
        shown = listed((f"{names[one]} and {names[other]}" for one, other in pairs), 5)
        counted = "1 pair of predictors is" if len(pairs) == 1 else f"{len(pairs)} pairs of predictors are"
        progress.note(f"{counted} collinear ({shown}). In each chunk LASSO gives the weight to one of the two.")
