"""The space in which chunks are clustered. It has no units, so no label depends on them."""

from collections.abc import Callable

import numpy as np

from climgui.analyses.regimes.regressions import Regressions, Scaling

# The standard deviation that each part is given.
_COEFFICIENTS, _LEVEL, _SPREAD, _FIT, _PREDICTOR_LEVELS = 0.6, 1.0, 0.4, 0.3, 1.2
_CONSTANT = 1.5  # the distance between a constant chunk and one that is otherwise the same

Space = Callable[[Regressions], np.ndarray]


def feature_space(basis: Regressions, scaling: Scaling, plain: np.ndarray, features: str) -> Space:
    """A function from chunks to points, scaled on the chunks of `basis`. `plain` marks the predictors whose levels count."""
    if features == "coefficients":
        return lambda chunks: chunks.coefficient

    def describe(chunks: Regressions) -> np.ndarray:
        level = chunks.target_mean / scaling.scale[-1]
        if np.isfinite(scaling.floor):  # the root keeps storms from stretching the scale, and parts calm from ice
            level = np.sqrt(np.maximum(level - scaling.floor / scaling.scale[-1], 0) + 0.01)
        spread = np.sqrt(chunks.target_std / scaling.scale[-1])
        levels = (chunks.predictor_mean / scaling.scale[:-1])[:, plain]
        return np.column_stack([chunks.target_std == 0, level, spread, chunks.r2, levels, chunks.coefficient])

    columns, levels = describe(basis), slice(4, 4 + np.count_nonzero(plain))
    centre, deviation = columns.mean(axis=0), columns.std(axis=0)
    weight = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-9)
    # A predictor's level counts as far as it goes with the target's, so that a tide or a stray column splits nothing.
    standard = (columns[:, 1 : levels.stop] - centre[1 : levels.stop]) * weight[1 : levels.stop]
    relevance = np.abs((standard[:, 3:] * standard[:, :1]).mean(axis=0))
    weight[0] = _CONSTANT
    weight[1:4] *= _LEVEL, _SPREAD, _FIT
    weight[levels] *= _PREDICTOR_LEVELS * relevance / max(float(np.linalg.norm(relevance)), 1)
    weight[levels.stop :] = _COEFFICIENTS / max(float(np.linalg.norm(deviation[levels.stop :])), 0.05)
    return lambda chunks: (describe(chunks) - centre) * weight


def principal_plane(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """`points` along the two directions in which `basis` varies most."""
    centred = basis - basis.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad((points - basis.mean(axis=0)) @ axes, ((0, 0), (0, 2 - axes.shape[1])))
