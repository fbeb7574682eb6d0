"""Choosing among a network's nodes, and putting types in an order that the seed does not move."""

import numpy as np

from climgui.analyses.circulation.field import unit_rows


def rank(fit: np.ndarray, patterns: np.ndarray, count: int, max_congruence: float) -> np.ndarray:
    """The best `count` candidates, best first. `fit` is how well each serves each day, as (day, candidate).

    Each next one adds most to the days' best fit so far. A near-duplicate of an earlier one is taken only when
    nothing else is left, and then the least congruent.
    """
    congruence = unit_rows(patterns) @ unit_rows(patterns).T
    best, nearest, chosen = np.zeros((len(fit), 1), fit.dtype), np.full(len(patterns), -1.0), []
    for _ in range(min(count, len(patterns))):
        distinct = nearest <= max_congruence
        gain = np.maximum(fit - best, 0).sum(axis=0)
        pick = int(np.argmax(np.where(distinct, gain, -1)) if distinct.any() else np.argmin(nearest))
        chosen.append(pick)
        best, nearest = np.maximum(best, fit[:, [pick]]), np.maximum(nearest, congruence[pick])
        nearest[pick] = np.inf
    return np.array(chosen, int)


def closest_pair(patterns: np.ndarray) -> float:
    """The largest congruence between two patterns that are not empty."""
    units = unit_rows(patterns[patterns.any(axis=1)])
    return float((units @ units.T)[np.triu_indices(len(units), 1)].max()) if len(units) > 1 else np.nan


def match(congruence: np.ndarray) -> np.ndarray:
    """For each row its own column, so that the congruences add up to most; -1 once the columns run out."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(congruence, maximize=True)
    partner = np.full(len(congruence), -1)
    partner[rows] = columns
    return partner


def order_like(patterns: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The order that puts each pattern in the place of its match. Those without one come last."""
    partner = match(unit_rows(patterns) @ unit_rows(reference).T)
    return np.argsort(np.where(partner < 0, len(reference), partner), kind="stable")
