"""Z-scores, principal components of matrices that are small on one side, and their rotations."""

import numpy as np


def z_scores(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """(x - mean) / standard deviation along `axis`. A constant series becomes exactly 0."""
    centred = values - values.take([0], axis)  # or the rounding in a constant's mean would be scaled up
    centred -= centred.mean(axis, keepdims=True)
    return unit_variance(centred, axis)


def unit_variance(centred: np.ndarray, axis: int = -1) -> np.ndarray:
    """Values with mean 0, divided by their standard deviation along `axis` where that is not 0."""
    spread = centred.std(axis, keepdims=True)
    return centred / np.where(spread > 0, spread, 1)


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (row, column) values with column means of 0: the sum of squares along each axis, and the axes.

    They are (axis,) and (column, axis), the largest first. The axes are orthonormal, and their signs arbitrary.
    """
    squares, axes = np.linalg.eigh(centred.T @ centred)
    return np.maximum(squares[::-1], 0), axes[:, ::-1]


def principal_components(centred: np.ndarray, percent: float) -> np.ndarray:
    """(row, component) scores on the fewest principal axes that hold `percent` of the variance."""
    wide = centred.shape[1] > len(centred)  # then the rows' products make the smaller matrix
    squares, axes = principal_axes(centred.T if wide else centred)
    kept = fewest_holding(squares, percent)
    axes = np.ascontiguousarray(axes[:, :kept])
    return axes * np.sqrt(squares[:kept]) if wide else centred @ axes


def principal_plane(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """(row, 2) scores of `points` on the first two principal axes of `basis`, for drawing. Both are (row, column).

    The largest entry of each axis is positive, so that the picture does not flip.
    """
    centre = basis.mean(axis=0)
    axes = principal_axes(basis - centre)[1][:, :2]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad((points - centre) @ axes, ((0, 0), (0, 2 - axes.shape[1])))


def fewest_holding(variances: np.ndarray, percent: float) -> int:
    """How many of the first `variances` it takes to hold `percent` of their sum."""
    held = np.cumsum(variances)
    return len(held) if percent == 100 else int(np.searchsorted(held, held[-1] * percent / 100)) + 1


def varimax(loadings: np.ndarray) -> np.ndarray:
    """The orthogonal matrix that rotates (row, component) `loadings` by varimax, with Kaiser normalisation."""
    rows = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-30)
    rotation, criterion = np.eye(loadings.shape[1]), 0.0
    for _ in range(1000):
        rotated = rows @ rotation
        squares = rotated * rotated
        left, singular, right = np.linalg.svd(rows.T @ (rotated * (squares - squares.mean(axis=0))))
        rotation, before, criterion = left @ right, criterion, singular.sum()
        if criterion < before * (1 + 1e-5):  # where R stops too
            break
    return rotation


def promax(loadings: np.ndarray, power: int) -> np.ndarray:
    """The matrix that turns (row, component) `loadings` into oblique pattern loadings, as R's `promax` does.

    They come in order of variance, each with its `leading_signs`.
    """
    rotation = varimax(loadings)
    orthogonal = loadings @ rotation
    oblique = np.linalg.lstsq(orthogonal, orthogonal * np.abs(orthogonal) ** (power - 1))[0]
    rotation = rotation @ (oblique * np.linalg.norm(np.linalg.inv(oblique), axis=1))
    rotated = loadings @ rotation
    return (rotation * leading_signs(rotated))[:, np.argsort(-(rotated**2).sum(axis=0), kind="stable")]


def leading_signs(loadings: np.ndarray) -> np.ndarray:
    """(component,) the sign that makes the stronger phase of each column of `loadings` the positive one."""
    return np.where((loadings * np.abs(loadings)).sum(axis=0) < 0, -1.0, 1.0)
