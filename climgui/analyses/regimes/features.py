"""The space in which chunks are clustered. It has no units, so no label depends on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.regressions import Regressions, Scaling

Space = Callable[[Regressions], np.ndarray]


class Weights(NamedTuple):
    """The standard deviation that each part of a chunk's description is given."""

    coefficients: float
    level: float
    excess: float  # at most
    predictor_levels: float  # at most
    spread: float
    fit: float
    # The share of the variance that separate groups must hold. Led by coefficients it is more, since LASSO's exact
    # zeros part any record in two.
    explained: float = 0.4
    without_closest: bool = False  # the level of the predictor that follows the target's most closely is ignored


# The second serves where a predictor is an effect of the target, as wave period is, and so hides its excess.
# The third serves where regimes differ in how the target responds, and not in how high it is.
WEIGHTS = {
    "full": Weights(0.4, 1, 0.9, 1.2, 0.2, 0.15),
    "full, without the closest predictor": Weights(0.4, 1, 0.9, 1.2, 0.2, 0.15, without_closest=True),
    "full, led by coefficients": Weights(1.5, 0.4, 0.3, 0.3, 0.2, 0.15, explained=0.65),
}
_CONSTANT = 1.5  # the distance between a constant chunk and one that is otherwise the same
_EXCESS_GAIN = 2.5
_STILL = 0.08  # the excess fades out in chunks whose target varies by fewer standard deviations than this


def feature_space(basis: Regressions, scaling: Scaling, features: str) -> Space:
    """A function from chunks to points, scaled on the chunks of `basis`."""
    if features == "coefficients":
        return lambda chunks: chunks.coefficient
    weights, scale = WEIGHTS[features], scaling.scale

    def describe(chunks: Regressions) -> np.ndarray:
        level = chunks.target_mean / scale[-1]
        if np.isfinite(scaling.floor):  # the root keeps storms from stretching the scale, and parts calm from ice
            level = np.sqrt(np.maximum(level - scaling.floor / scale[-1], 0) + 0.01)
        levels = (chunks.predictor_mean / scale[:-1])[:, scaling.plain]
        return np.column_stack([np.sqrt(chunks.target_std / scale[-1]), chunks.r2, level, levels])

    columns = describe(basis)
    centre, deviation = columns.mean(axis=0), np.where(columns.std(axis=0) > 1e-9, columns.std(axis=0), np.inf)
    if weights.without_closest and scaling.plain.sum() > 1:
        scores = (columns - centre) / deviation
        deviation[3 + np.abs(scores[:, 2] @ scores[:, 3:]).argmax()] = np.inf
    resting = basis.target_mean[basis.target_std == 0]
    rest = np.median(resting) if len(resting) else np.nan

    def constant(chunks: Regressions) -> np.ndarray:
        """A few flickers of the last digit do not part a chunk from the constant ones."""
        flickers = (np.abs(chunks.target_mean - rest) < chunks.target_std) & (chunks.target_std < _STILL * scale[-1])
        return flickers | (chunks.target_std == 0)

    def standardise(chunks: Regressions) -> tuple[np.ndarray, ...]:
        scores = (describe(chunks) - centre) / deviation
        inputs = np.column_stack([np.ones(len(scores)), scores[:, 3:]])
        return scores[:, :3], scores[:, 3:], inputs, np.minimum(chunks.target_std / (_STILL * scale[-1]), 1) ** 2

    own, levels, inputs, moving = standardise(basis)
    # A predictor's level counts as far as it goes with the target's, so that a tide or a stray column splits nothing.
    relevance = np.abs((levels * own[:, 2:]).mean(axis=0))
    relevance *= weights.predictor_levels / max(float(np.linalg.norm(relevance)), 1)
    # The excess is the part of the level that the predictors' levels leave unexplained: damping by ice, or swell.
    usual = np.linalg.lstsq(inputs * moving[:, None], own[:, 2] * moving, rcond=1e-6)[0]
    excess_gain = weights.excess / max(
        ((own[:, 2] - inputs @ usual) * moving).std(), WEIGHTS["full"].excess / _EXCESS_GAIN
    )
    coefficient_gain = weights.coefficients / max(float(np.linalg.norm(basis.coefficient.std(axis=0))), 0.05)

    def place(chunks: Regressions) -> np.ndarray:
        own, levels, inputs, moving = standardise(chunks)
        return np.column_stack(
            [
                own * (weights.spread, weights.fit, weights.level),
                levels * relevance,
                (own[:, 2] - inputs @ usual) * moving * excess_gain,
                chunks.coefficient * coefficient_gain,
                constant(chunks) * _CONSTANT,
            ]
        )

    return place
