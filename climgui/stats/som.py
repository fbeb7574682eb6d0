"""Kohonen's self-organising map, trained by the batch algorithm."""

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.decomposition import principal_axes

_LAST_WIDTH = 0.3  # of the Gaussian neighbourhood, in nodes
_SHRINKING_ROUNDS, _LAST_ROUNDS = 30, 30


def lattice_shape(nodes: int) -> tuple[int, int]:
    """The rows and columns of the squarest lattice with so many nodes. A prime number gives one row."""
    rows = max(count for count in range(1, int(nodes**0.5) + 1) if nodes % count == 0)
    return rows, nodes // rows


def batch_som(points: np.ndarray, rows: int, columns: int, progress: Progress) -> np.ndarray:
    """The (node, column) patterns, row by row, of a map of (point, column) `points`.

    The nodes start on the plane of the first two principal axes, along them and turned by 45°, and the map that lies
    closer to the points is kept.
    """
    mean = points.mean(axis=0)
    centred = (points - mean).astype(np.float32)
    places = np.column_stack(np.divmod(np.arange(rows * columns), columns))
    squares, axes = principal_axes(centred)
    axes = axes[:, :2] * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])[:2]  # so the map never flips
    across = ((places - places.mean(axis=0)) / np.maximum(places.std(axis=0), 1e-9))[:, ::-1]
    plane = (axes * np.sqrt(squares[:2] / len(points))).T
    starts = [across @ turn[:, : len(plane)] @ plane for turn in (np.eye(2), np.array([[1, 1], [-1, 1]]) / np.sqrt(2))]
    maps = [_trained(centred, start, places, progress) for start in starts]
    return mean + max(maps, key=lambda nodes: _fits(centred.T, nodes.astype(np.float32)).max(axis=0).sum())


def _trained(points: np.ndarray, nodes: np.ndarray, places: np.ndarray, progress: Progress) -> np.ndarray:
    """In each round every node becomes the mean of all points, weighted by exp(-d² / 2 width²), where d is the
    distance on the lattice to the point's nearest node.
    """
    apart, across = ((places[:, None] - places) ** 2).sum(axis=2), np.ascontiguousarray(points.T)
    widths = np.geomspace((places.max() + 1) / 3, _LAST_WIDTH, _SHRINKING_ROUNDS)
    for width in [*widths, *[_LAST_WIDTH] * _LAST_ROUNDS]:
        progress.check()
        fits = _fits(across, nodes.astype(np.float32))
        members = (fits == fits.max(axis=0)).astype(np.float32)
        neighbourhood = np.exp(-apart / (2 * width**2)) + 1e-12
        nodes = neighbourhood @ (members @ points) / (neighbourhood @ members.sum(axis=1))[:, None]
    return nodes


def topographic_error(points: np.ndarray, nodes: np.ndarray, columns: int) -> float:
    """The share of points whose two nearest nodes touch neither by a side nor by a corner."""
    row, column = np.divmod(np.argsort(_fits(points.T, nodes), axis=0)[-2:], columns)
    return float((np.maximum(np.abs(row[0] - row[1]), np.abs(column[0] - column[1])) > 1).mean())


def _fits(points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """(node, point) largest for the nearest node, from (column, point) `points`."""
    fits = nodes @ points
    fits -= (nodes**2).sum(axis=1, keepdims=True) / 2
    return fits
