"""Bringing another grid's days onto the cells of saved types."""

import numpy as np
import xarray as xr

from climgui.analyses.circulation.field import row_blocks
from climgui.cf.grids import space_dims, unit_vectors
from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.core.progress import Progress

_NEIGHBOURS = 12
_SAME_PLACE = 1e-6  # on a sphere of radius 1, about 6 m


def positions_of(data: xr.Dataset | xr.DataArray) -> np.ndarray:
    """Every cell as a point on the unit sphere, in storage order."""
    lat, lon = (axis.transpose(*space_dims(data)).to_numpy() for axis in xr.broadcast(data["lat"], data["lon"]))
    return unit_vectors(lat.ravel(), lon.ravel())


def regrid(matrix: np.ndarray, source: np.ndarray, target: np.ndarray, progress: Progress) -> np.ndarray:
    """At each target, a plane fitted through the nearest cells. That serves any grid, masks and edges included."""
    if source.shape == target.shape and np.abs(source - target).max() < _SAME_PLACE:
        return matrix
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    require_memory(matrix.nbytes + 4 * len(matrix) * len(target), "Regridding these days", "Choose a shorter period.")
    tree = KDTree(source)
    spacing = np.median(tree.query(source, min(5, len(source)))[0][:, -1])
    distance, nearest = tree.query(target, min(_NEIGHBOURS, len(source)))
    if beyond := (distance[:, 0] > spacing).sum():
        raise ClimguiError(
            f"{beyond:,} of the saved types' {len(target):,} cells lie more than one cell away from these data. "
            "Give data that cover the types' region."
        )
    weights = _plane_weights((source[nearest] - target[:, None]) / spacing, target)
    coincide = distance[:, 0] < _SAME_PLACE
    weights[coincide] = np.eye(1, nearest.shape[1])
    if not coincide.all():
        progress.note(f"The field was interpolated from {len(source):,} cells to the types' {len(target):,}.")
    starts = np.arange(len(target) + 1) * nearest.shape[1]
    operator = csr_array((weights.ravel(), nearest.ravel(), starts), (len(target), len(source)))
    moved = np.empty((len(matrix), len(target)), np.float32)

    def move(rows: slice) -> None:
        moved[rows] = (operator @ matrix[rows].T).T

    progress.map(move, row_blocks(matrix, 1_000_000))
    return moved


def _plane_weights(offsets: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The share of each neighbour in a weighted least-squares plane's value at the target."""
    closeness = 1 / ((offsets**2).sum(axis=2) + 1e-4) ** 2
    along_surface = offsets - np.vecdot(offsets, target[:, None])[..., None] * target[:, None]
    design = np.concatenate([np.ones((*closeness.shape, 1)), along_surface], axis=2)
    weighted = (design * closeness[..., None]).swapaxes(1, 2)
    # The ridge leaves a slope at zero in a direction that the neighbours do not span.
    return np.linalg.solve(weighted @ design + np.diag([0, 1e-6, 1e-6, 1e-6]), weighted)[:, 0]
