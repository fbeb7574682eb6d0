"""A Markov-switching autoregression, fitted by Viterbi training.

In each state the predictors are an autoregression of order 1, and the target is a regression on them and on the step
before. The errors follow Student's t, so that sudden jumps, as of a peak period, make no state of their own. When the
state changes, the variables either run on or jump to a fresh draw from the new state's stationary, Gaussian law.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from climgui.stats.jit import kernel

_FLOOR = 1e-3  # added to each standardised variance, so that a constant state such as ice has a finite likelihood
_HEAVY_TAILS, LIGHT_TAILS = 4.0, 100.0  # degrees of freedom of Student's t; the second is all but Gaussian
# With heavy tails a jump in level counts for little, and one step of a smooth series says little of its level. States
# are then assigned by a composite likelihood in which the stationary law has this share. Models are compared without.
_LEVEL_SHARE = 0.2
_SETTLED = 0.005  # training ends when a smaller share of the steps changes state,
_FLAT = 0.002  # and the log-likelihood of a step rises by less than this
_FAR = 1e3  # standard deviations
_TILE = 256  # steps whose likelihoods are worked out together


class Steps(NamedTuple):
    """Standardised series. The first `given` terms only explain the others, and have no law. The target is last."""

    values: np.ndarray  # (term, step), in single precision
    follows: np.ndarray  # (step,) whether it comes straight after the one before
    given: int

    def take(self, rows: np.ndarray) -> "Steps":
        follows = self.follows[rows] & (np.diff(rows, prepend=-2) == 1)
        return Steps(self.values.take(rows, axis=1), follows, self.given)


class SwitchingModel(NamedTuple):
    """The joint law, in each state, of the terms at the step before and then at the step itself."""

    mean: np.ndarray  # (state, 2 term)
    covariance: np.ndarray  # (state, 2 term, 2 term)
    penalty: float  # minus the log-probability of a change to one other state
    freedom: float  # of the errors


class StatePath(NamedTuple):
    """Each array is (step,)."""

    state: np.ndarray  # -1 for none
    weight: np.ndarray  # in the next estimate: small for an outlier
    likelihood: np.ndarray  # the step's part of the path's log-likelihood, less a constant

    @classmethod
    def first_guess(cls, state: np.ndarray) -> "StatePath":
        return cls(state, np.ones(len(state), np.float32), np.zeros(len(state)))


def estimate(steps: Steps, path: StatePath, spell: float, freedom: float = _HEAVY_TAILS) -> SwitchingModel:
    """The model of the path's states. The chance of a change is as counted, but no more than one in `spell` steps."""
    width, count = 2 * len(steps.values), int(path.state.max()) + 1
    sizes, sums, products = np.zeros(count), np.zeros((count, width)), np.zeros((count, width, width))
    changes = _add_moments(steps.values, steps.follows, path.state, path.weight, sizes, sums, products)
    sizes = np.maximum(sizes, 1e-9)
    mean = sums / sizes[:, None]
    products += np.tril(products, -1).swapaxes(1, 2)
    covariance = products / sizes[:, None, None] - mean[:, :, None] * mean[:, None]
    mean[sizes <= min(width, sizes.max() / 2)] = _FAR  # too few steps to fit: no step is to take this state
    penalty = np.log(max(sizes.sum() / (changes + 1), spell) * max(count - 1, 1))
    return SwitchingModel(mean, covariance + _FLOOR * np.eye(width), float(penalty), freedom)


def viterbi(model: SwitchingModel, steps: Steps, composite: bool = True) -> StatePath:
    """The likeliest sequence of states."""
    level_share = _LEVEL_SHARE if composite and model.freedom == _HEAVY_TAILS else 0.0
    terms, length = steps.values.shape
    running = _whitening(model.mean, model.covariance, terms + steps.given)
    fresh = _whitening(model.mean[:, terms:], model.covariance[:, terms:, terms:], steps.given)
    path = StatePath(np.empty(length, np.int64), np.empty(length, np.float32), np.empty(length))
    _viterbi(steps.values, steps.follows, *running, *fresh, model.penalty, model.freedom, level_share, *path)
    return path


def train(
    steps: Steps,
    path: StatePath,
    spell: float,
    rounds: int,
    freedom: float = _HEAVY_TAILS,
    check: Callable[[], None] = lambda: None,
) -> tuple[SwitchingModel, StatePath]:
    """Estimate the model and move each step to its likeliest state, in turn, for at most `rounds` rounds."""
    for done in range(rounds):
        check()
        model, before = estimate(steps, path, spell, freedom), path
        path = viterbi(model, steps)
        flat = path.likelihood.mean() < before.likelihood.mean() + _FLAT
        if done and flat and np.mean(path.state != before.state) < _SETTLED:
            break
    return model, path


def has_light_tails(model: SwitchingModel, steps: Steps, spell: float) -> bool:
    """Whether the states of a heavy-tailed model are likelier with Gaussian errors."""
    light = train(steps, StatePath.first_guess(viterbi(model, steps).state), spell, 1, LIGHT_TAILS)[1]
    return bool(light.likelihood.sum() > viterbi(model, steps, composite=False).likelihood.sum())


def _whitening(mean: np.ndarray, covariance: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights and offsets that give the standard residual of each term from `first` on, given all terms before it.

    Also each state's log-density where those residuals are 0.
    """
    inverse = np.linalg.inv(np.linalg.cholesky(covariance))
    peak = np.log(np.diagonal(inverse, axis1=1, axis2=2)[:, first:]).sum(axis=1)
    weights = inverse[:, first:]
    offsets = -(weights @ mean[:, :, None])[:, :, 0]
    return weights.astype(np.float32, order="C"), offsets.astype(np.float32), peak


@kernel(fastmath=True)
def _add_moments(
    values: np.ndarray,
    follows: np.ndarray,
    state: np.ndarray,
    weight: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    products: np.ndarray,
) -> int:
    """Sum the pairs of successive steps within each spell, into a lower triangle. Returns the number of changes."""
    terms, length = values.shape
    weighted, zero = np.empty(_TILE, np.float32), np.float32(0)
    first = changes = 0
    for stop in range(1, length + 1):
        if stop < length and follows[stop] and state[stop] == state[first]:
            continue
        changes += stop < length and follows[stop]
        k = state[first]
        for at in range(first, stop - 1 if k >= 0 else 0, _TILE):  # short sums keep single precision exact enough
            own = weight[at + 1 : min(at + 1 + _TILE, stop)]
            sizes[k] += own.sum()
            for i in range(2 * terms):
                one, total = values[i % terms, at + i // terms :], zero
                for t in range(len(own)):
                    weighted[t] = own[t] * one[t]
                # A loop that also writes is vectorised only if its arrays lie apart, so its sum would vary by run.
                for t in range(len(own)):
                    total += weighted[t]
                sums[k, i] += total
                for j in range(i + 1):
                    other, total = values[j % terms, at + j // terms :], zero
                    for t in range(len(own)):
                        total += weighted[t] * other[t]
                    products[k, i, j] += total
        first = stop
    return changes


@kernel(fastmath=True)
def _mahalanobis(tile: np.ndarray, weights: np.ndarray, offsets: np.ndarray, squares: np.ndarray) -> None:
    """Fill (state, step) `squares` with the summed squared residuals of the (term, step) `tile`."""
    states, rows, terms = weights.shape
    residual = np.empty(_TILE, np.float32)
    for k in range(states):
        for t in range(_TILE):
            squares[k, t] = 0
        for row in range(rows):
            offset = offsets[k, row]
            for t in range(_TILE):
                residual[t] = offset
            for term in range(terms - rows + row + 1):
                weight = weights[k, row, term]
                for t in range(_TILE):
                    residual[t] += weight * tile[term, t]
            for t in range(_TILE):
                squares[k, t] += residual[t] * residual[t]


@kernel(fastmath=True)
def _take_logarithms(values: np.ndarray) -> None:
    """In place, for positive single-precision values, to about 1e-5. Unlike `np.log`, this loop is vectorised."""
    bits, one = values.view(np.int32), np.float32(1)
    exponent = np.empty(len(values), np.float32)
    for t in range(len(bits)):
        exponent[t] = (bits[t] >> 23) - 127
        bits[t] = bits[t] & 0x007FFFFF | 0x3F800000  # the mantissa, from 1 to 2
    for t in range(len(bits)):
        z = (values[t] - one) / (values[t] + one)
        series = one + z * z * (np.float32(1 / 3) + z * z * (np.float32(1 / 5) + z * z * np.float32(1 / 7)))
        values[t] = np.float32(math.log(2)) * exponent[t] + (z + z) * series


@kernel(fastmath=True)
def _viterbi(
    values: np.ndarray,
    follows: np.ndarray,
    running_weights: np.ndarray,
    running_offsets: np.ndarray,
    running_peak: np.ndarray,
    fresh_weights: np.ndarray,
    fresh_offsets: np.ndarray,
    fresh_peak: np.ndarray,
    penalty: float,
    freedom: float,
    level_share: float,
    state: np.ndarray,
    weight: np.ndarray,
    likelihood: np.ndarray,
) -> None:
    (terms, length), (states, rows) = values.shape, running_offsets.shape
    stay = np.log1p(-(states - 1) * np.exp(-penalty))
    t_constant = math.lgamma((freedom + rows) / 2) - math.lgamma(freedom / 2) - rows / 2 * np.log(freedom / 2)
    tile, far = np.zeros((2 * terms, _TILE), np.float32), np.empty((states, _TILE), np.float32)
    surprise, tail = np.empty((length // _TILE + 1, states, _TILE), np.float32), np.empty(states * _TILE, np.float32)
    score, entered, best = np.zeros(states), np.zeros(states, np.int64), 0.0
    # Every change comes from the best state so far, so a step need keep only that state and where it was entered.
    since = np.empty(length, np.int64)
    for first in range(0, length, _TILE):
        size, squares = min(_TILE, length - first), surprise[first // _TILE]
        for term in range(terms):
            now = values[term, first : first + size]
            for t in range(size):
                tile[terms + term, t] = now[t]
            tile[term, 0] = values[term, max(first - 1, 0)]
            for t in range(size - 1):
                tile[term, t + 1] = now[t]
        _mahalanobis(tile, running_weights, running_offsets, squares)
        _mahalanobis(tile[terms:], fresh_weights, fresh_offsets, far)
        flat = squares.ravel()
        for at in range(len(tail)):
            tail[at] = np.float32(1) + flat[at] * np.float32(1 / freedom)
        _take_logarithms(tail)
        for t in range(size):
            step, top, leader = first + t, -1e300, 0
            for k in range(states):
                running = fresh = fresh_peak[k] - far[k, t] / 2
                if follows[step]:
                    student = running_peak[k] + t_constant - (freedom + rows) / 2 * tail[k * _TILE + t]
                    running = (1 - level_share) * student + level_share * fresh
                kept, changed = score[k] + stay + running, best - penalty + max(running, fresh)
                entered[k] = step if changed > kept else entered[k]
                score[k] = max(kept, changed)
                leader = k if score[k] > top else leader
                top = max(top, score[k])
            state[step], since[step], likelihood[step], best = leader, entered[leader], top - best, top
    stop = length
    while stop:
        k, start = state[stop - 1], since[stop - 1]
        for step in range(start, stop):
            state[step], weight[step] = k, (freedom + rows) / (freedom + surprise[step // _TILE, k, step % _TILE])
        stop = start
