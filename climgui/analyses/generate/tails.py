"""Extremes beyond the record, under a generalised Pareto law."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.record import RecordColumn

TAIL_SHARE = 0.01
CORRELATION = 0.95  # between the normal scores of an extreme before and after
_FEWEST_EXCESSES = 30
_LIGHTEST, HEAVIEST = -0.4, 0.25  # shapes
# No heavier than exponential, however much one storm stands out in a short record.
LIGHT_TAILED = ("wind_speed", "wave_height", "temperature", "pressure")
_SCORES = np.linspace(-5, 7, 241)
_LOG_SURVIVAL = np.log([math.erfc(score / math.sqrt(2)) / 2 for score in _SCORES])


@dataclass(frozen=True, eq=False)
class ParetoTail:
    """Extremes beyond the record: each is moved a little in probability under a fitted generalised Pareto law."""

    sign: int  # -1 for the lower tail
    threshold: float  # times the sign
    excesses: np.ndarray  # at _SCORES

    @classmethod
    def fit(cls, values: np.ndarray, sign: int, heaviest: float = HEAVIEST) -> ParetoTail | None:
        count = max(int(TAIL_SHARE * len(values)), _FEWEST_EXCESSES)
        if count > len(values) / 10:
            return None
        top = np.sort(np.partition(sign * values, -count - 1)[-count - 1 :])
        excess = top[top > top[0]] - top[0]
        if len(np.unique(excess)) < 5:
            return None
        shape, scale = fit_pareto(excess, heaviest)
        return cls(sign, float(top[0]), scale * np.expm1(-shape * _LOG_SURVIVAL) / shape)

    def perturb(self, values: np.ndarray, shocks: np.ndarray) -> None:
        """Change `values`, (block, step), in place. One shock a block keeps a storm's shape."""
        extreme = np.flatnonzero(values > self.threshold if self.sign > 0 else values < -self.threshold)
        score = np.interp(self.sign * values.flat[extreme] - self.threshold, self.excesses, _SCORES)
        score = CORRELATION * score + math.sqrt(1 - CORRELATION**2) * shocks[extreme // values.shape[1]]
        values.flat[extreme] = self.sign * (self.threshold + np.interp(score, _SCORES, self.excesses))


def fit_pareto(excess: np.ndarray, heaviest: float = HEAVIEST) -> tuple[float, float]:
    """Shape and scale from ascending excesses by L-moments, which keeps their mean."""
    mean = excess.mean()
    spread = np.mean(excess * np.linspace(-1, 1, len(excess)))
    # A bounded tail must end well beyond the largest value seen.
    reaching = -mean / max(1.3 * excess[-1] - mean, 1e-300)
    shape = float(np.clip(max(2 - mean / spread, reaching), _LIGHTEST, heaviest)) or 1e-9
    return shape, float(mean * (1 - shape))


def tails_of(column: RecordColumn, values: np.ndarray) -> list[ParetoTail]:
    """A tail at each end that has no physical bound near it."""
    # A wave's period is bounded by the sea that makes it, and its largest values are a spectrum's last bands.
    if not column.has_level or column.saturates or column.family == "wave_period":
        return []
    bounded = {1: np.isfinite(column.ceiling), -1: column.skewed or values.min() - column.floor < values.std()}
    heaviest = 0.0 if column.family in LIGHT_TAILED else HEAVIEST
    return [tail for sign in bounded if not bounded[sign] and (tail := ParetoTail.fit(values, sign, heaviest))]
