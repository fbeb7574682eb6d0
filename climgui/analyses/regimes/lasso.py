"""LASSO in many chunks at once, for many alphas, with scikit-learn's scaling: |y - Xb - c|² / 2n + alpha |b|.

The solution is piecewise linear in alpha, and is followed exactly from the largest alpha down (the homotopy
method). There is no tolerance to choose, and only predictors that enter cost a row of the Gram matrix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

FOLDS = 4
_BLOCK_VALUES = 4_000_000
_TIE = 1e-9  # of two predictors this alike, the earlier enters, whatever the rounding


class Batch(NamedTuple):
    """The chunks of one series. `values` is (term, row) with the target last; a chunk is rows `first:stop`."""

    values: np.ndarray
    first: np.ndarray
    stop: np.ndarray


class Fits(NamedTuple):
    coefficient: np.ndarray  # (chunk, alpha, predictor), for values divided by their scale
    error: np.ndarray  # (chunk, alpha): mean squared, in the same scale
    mean: np.ndarray  # (chunk, term), as the values were given
    variance: np.ndarray  # (chunk,), of the scaled target; exactly 0 where it is constant


def fit_chunks(
    batches: Sequence[Batch],
    scale: np.ndarray,
    alphas: Sequence[float] | np.ndarray,
    progress: Progress,
    fold: int = -1,
) -> Fits:
    """`alphas` descend. With a `fold`, that part of each chunk is held out, and `error` is measured on it."""
    penalties, terms = np.array(alphas, float), len(scale)
    total = sum(len(batch.first) for batch in batches)
    shape = (total, len(penalties))
    fits = Fits(np.zeros((*shape, terms - 1)), np.empty(shape), np.empty((total, terms)), np.empty(total))
    blocks, done = [], 0
    for values, first, stop in batches:
        longest = int((stop - first).max(initial=1))
        size = max(_BLOCK_VALUES // (longest * terms * (1 + len(penalties) // 2)), 1)
        for at in range(0, len(first), size):
            blocks.append((Batch(values, first[at : at + size], stop[at : at + size]), done + at, longest))
        done += len(first)

    def fit(block: tuple[Batch, int, int]) -> None:
        batch, at, longest = block
        work = (np.empty((terms, longest)), np.empty((terms, terms)), np.empty((terms, terms)), np.empty((6, terms)))
        outputs = (part[at : at + len(batch.first)] for part in fits)
        _fit_block(*batch, 1 / scale, penalties, fold, *outputs, *work, np.empty(terms, np.int64), np.empty(longest))

    progress.map(fit, blocks)
    return fits


def fit_covariance(covariance: np.ndarray, alpha: float) -> np.ndarray:
    """The coefficients for data known only by their covariance matrix, the target last."""
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.maximum(variances, 0) * len(covariance))
    # These rows have mean 0 and exactly that covariance.
    rows = Batch(np.ascontiguousarray(np.hstack([root, -root])), np.array([0]), np.array([2 * len(root)]))
    return fit_chunks([rows], np.ones(len(root)), [alpha], Progress(workers=1)).coefficient[0, 0]


@kernel(fastmath=True)
def _fit_block(
    values: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    gain: np.ndarray,
    alphas: np.ndarray,
    fold: int,
    coefficient: np.ndarray,
    error: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    centred: np.ndarray,
    gram: np.ndarray,
    factor: np.ndarray,
    vectors: np.ndarray,
    active: np.ndarray,
    residual: np.ndarray,
) -> None:
    target = len(values) - 1
    for chunk in range(len(first)):
        rows = stop[chunk] - first[chunk]
        held_from, held_to = (fold * rows // FOLDS, (fold + 1) * rows // FOLDS) if fold >= 0 else (rows, rows)
        training = rows - (held_to - held_from)
        for term in range(target + 1):
            given, column = values[term, first[chunk] : stop[chunk]], centred[term]
            # Taking off one of its own values first leaves a constant column exactly 0.
            origin, total = given[0], 0.0
            for row in range(rows):
                column[row] = given[row] - origin
            for row in range(held_from, rows if fold >= 0 else 0):  # the held-out rows go last
                column[row] = given[held_from + (row + held_to - 2 * held_from) % (rows - held_from)] - origin
            for row in range(training):
                total += column[row]
            centre, scaling = total / training, gain[term]
            for row in range(rows):
                column[row] = (column[row] - centre) * scaling
            mean[chunk, term] = origin + centre
        variance[chunk] = _covariance(centred, target, target, training)
        _follow_path(centred, training, alphas, coefficient[chunk], gram, factor, vectors, active)
        scored = training if fold >= 0 else 0
        for step in range(len(alphas)):
            for row in range(rows):
                residual[row] = centred[target, row]
            for term in range(target):
                weight = coefficient[chunk, step, term]
                if weight != 0:
                    for row in range(rows):
                        residual[row] -= weight * centred[term, row]
            total, tested = 0.0, residual[scored:rows]
            for row in range(len(tested)):
                total += tested[row] * tested[row]
            error[chunk, step] = total / max(len(tested), 1)


@kernel(fastmath=True)
def _covariance(centred: np.ndarray, one: int, other: int, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += centred[one, row] * centred[other, row]
    return total / rows


@kernel
def _follow_path(
    centred: np.ndarray,
    rows: int,
    alphas: np.ndarray,
    path: np.ndarray,
    gram: np.ndarray,
    factor: np.ndarray,
    vectors: np.ndarray,
    active: np.ndarray,
) -> None:
    """Lower the penalty until a predictor enters, one leaves or the next alpha is reached, and so on."""
    predictors = len(centred) - 1
    # `pull` is each predictor's covariance with the residual. `sign` is 0 for those that are out.
    pull, sign, known, beta, direction, drift = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]
    penalty = alphas[0]
    for j in range(predictors):
        pull[j] = _covariance(centred, j, predictors, rows)
        sign[j] = known[j] = beta[j] = 0
        penalty = max(penalty, abs(pull[j]))
    size = factored = reached = 0
    for _ in range(50 * predictors + len(alphas)):
        _solve_direction(gram, factor, active, factored, size, sign, direction, drift)
        step, change, new_sign = penalty - alphas[reached], -1, 0.0
        for j in range(predictors):
            if sign[j] == 0:
                for side in (1.0, -1.0):
                    closing = 1 - side * drift[j]
                    room = max(penalty - side * pull[j], 0.0)
                    if closing > _TIE and room < (step - _TIE * penalty) * closing:
                        step, change, new_sign = room / closing, j, side
        for a in range(size):
            j = active[a]
            if direction[a] * sign[j] < 0 and abs(beta[j] / direction[a]) < step:
                step, change, new_sign = abs(beta[j] / direction[a]), j, 0.0
        penalty -= step
        for j in range(predictors):
            pull[j] -= step * drift[j]
        for a in range(size):
            beta[active[a]] += step * direction[a]
        factored = size
        if change < 0:
            for j in range(predictors):
                path[reached, j] = beta[j]
            reached += 1
            if reached == len(alphas):
                return
            continue
        sign[change] = new_sign
        if new_sign == 0:
            beta[change] = factored = 0
            while active[factored] != change:
                factored += 1
            size -= 1
            for a in range(factored, size):
                active[a] = active[a + 1]
        else:
            active[size] = change
            size += 1
            if not known[change]:
                known[change] = 1
                for j in range(predictors):
                    gram[change, j] = _covariance(centred, change, j, rows)
    for rest in range(reached, len(alphas)):  # only ties that cycle end here
        for j in range(predictors):
            path[rest, j] = beta[j]


@kernel
def _solve_direction(
    gram: np.ndarray,
    factor: np.ndarray,
    active: np.ndarray,
    factored: int,
    size: int,
    sign: np.ndarray,
    direction: np.ndarray,
    drift: np.ndarray,
) -> None:
    """How the coefficients and pulls change as the penalty falls. The first `factored` Cholesky rows still hold."""
    for a in range(factored, size):
        for b in range(a + 1):
            rest = gram[active[a], active[b]]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            factor[a, b] = rest / factor[b, b] if b < a else np.sqrt(max(rest, 1e-14 * gram[active[a], active[a]]))
    for a in range(size):
        rest = sign[active[a]]
        for b in range(a):
            rest -= factor[a, b] * direction[b]
        direction[a] = rest / factor[a, a]
    for j in range(len(drift) - 1):
        drift[j] = 0
    for a in range(size - 1, -1, -1):
        rest = direction[a]
        for b in range(a + 1, size):
            rest -= factor[b, a] * direction[b]
        direction[a] = rest = rest / factor[a, a]
        row = active[a]
        for j in range(len(drift) - 1):
            drift[j] += rest * gram[row, j]
