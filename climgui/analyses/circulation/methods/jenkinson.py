"""Jenkinson-Collison types: Lamb's weather types by rule, from sea-level pressure at 16 points round a centre.

The westerly flow W, the southerly flow S and the shear vorticity Z are sums over the points, in hPa per 10° of
latitude. With F = sqrt(W² + S²), a day is directional if |Z| < F, cyclonic or anticyclonic if |Z| > 2F, and a hybrid
between. It is unclassified if F and |Z| are both under 6.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.analyses.circulation.classifier import RuleClassifier
from climgui.analyses.circulation.days import Days, Layer
from climgui.analyses.circulation.training import TrainingDays
from climgui.cf.grids import (
    Regridding,
    format_position,
    positions_of,
    unit_vectors,
    within_latitudes,
    within_longitudes,
    wrap_longitudes,
)
from climgui.cf.units import convert
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.data.field_matrix import row_blocks
from climgui.stats.jit import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
FLOW_TYPES = ("A", "C", *(kind + direction for kind in ("", "A", "C") for direction in _DIRECTIONS), "U")
# Degrees north and east of the centre.
OFFSETS = np.array([(n, e) for n in (10, 5, 0, -5, -10) for e in (-15, -5, 5, 15) if abs(n) < 10 or abs(e) == 5])
_HEIGHT, _WIDTH = 19.999, 29.999  # degrees that the points span, less rounding
_WEAK = 6.0
_TAN_HALF_SECTOR = np.tan(np.pi / 8)
_NEAREST_EQUATOR = 10  # degrees of latitude of a centre
_WIDEST_CELL = 10.5  # degrees of longitude; a wider gap is the outside of the field


def fit(days: TrainingDays, progress: Progress) -> RuleClassifier:
    layer = days.whole.layers[0]
    lat, lon = _centre(layer, days.params.centre)
    operator, usable = flow_operator(layer, np.array([lat]), np.array([lon]))
    if not usable[0]:
        raise ClimguiError(
            f"Some of the 16 Jenkinson-Collison points round {format_position(lat, lon)} have no data within one cell. "
            "Give --centre further from the edge and from masked cells.",
            "centre",
        )

    def rule(others: Days, part: Progress) -> np.ndarray:
        return flow_types(others.layers[0], operator, np.array([lat]), part)[:, 0]

    names = np.array(FLOW_TYPES)
    record = {
        "jenkinson_centre": ("lat_lon", [lat, lon], {"units": "degree", "long_name": "Centre of the 16 points"}),
        **(_every_cell(days.whole, progress) if days.params.every_cell else {}),
    }
    codes = np.arange(len(names))
    return RuleClassifier(method="jenkinson", origin=names, names=names, rule=rule, codes=codes, record=record)


def describe(params: dict[str, Any], count: int) -> str:
    return (
        "Jenkinson-Collison types came from the geostrophic flow and shear vorticity at 16 points 10° by 5° apart: "
        "8 directional, 2 rotational, 16 hybrid, and unclassified where both were under 6 hPa per 10° of latitude."
    )


def require_room(lat: np.ndarray, lon: np.ndarray) -> None:
    """Refuse a grid on which no centre has room for the 16 points."""
    south, north, west, east = _extent(lat, lon)
    if north - south < _HEIGHT or east - west < _WIDTH:
        raise ClimguiError(
            f"Jenkinson-Collison types need a field of 20° by 30°, and this has {north - south:g}° by "
            f"{min(east - west, 360):g}°. Give a larger field, or choose another method.",
            "method",
        )


def _positions(layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    return layer.frame.cells.coords["lat"].to_numpy(), layer.frame.cells.coords["lon"].to_numpy()


def _extent(lat: np.ndarray, lon: np.ndarray) -> tuple[float, float, float, float]:
    """South, north, west and east, with the east up to 360 beyond the west. A field round the globe has no sides."""
    meridians = np.unique(wrap_longitudes(lon[np.isfinite(lon)]))
    gaps = np.diff(meridians, prepend=meridians[-1] - 360)
    west = meridians[gaps.argmax()]
    sides = (-np.inf, np.inf) if gaps.max() < _WIDEST_CELL else (west, west + 360 - gaps.max())
    return float(np.nanmin(lat)), float(np.nanmax(lat)), sides[0], sides[1]


def _has_room(layer: Layer, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    south, north, west, east = _extent(*_positions(layer))
    between = np.isinf(west) or within_longitudes(lon, west + 15, east - 15) & (east - west > _WIDTH)
    return within_latitudes(lat, south + 10, north - 10) & between & (np.abs(lat) >= _NEAREST_EQUATOR)


def _centre(layer: Layer, given: tuple[float, float] | None) -> tuple[float, float]:
    south, north, west, east = _extent(*_positions(layer))
    if given is None and np.isinf(west):
        raise ClimguiError("The field goes round the globe, so it has no middle. Give --centre.", "centre")
    lat, lon = given or ((south + north) / 2, float(wrap_longitudes((west + east) / 2)))
    if abs(lat) < _NEAREST_EQUATOR:
        raise ClimguiError(
            f"The centre is at {format_position(lat, lon)}, and geostrophic flow needs {_NEAREST_EQUATOR}° from the "
            "equator. Give another --centre.",
            "centre",
        )
    if not _has_room(layer, np.array([lat]), np.array([lon]))[0]:
        west, east = (-180, 180) if np.isinf(west) else (west, east)
        raise ClimguiError(
            f"The Jenkinson-Collison points round {format_position(lat, lon)} need 20° by 30°, from "
            f"{format_position(lat - 10, lon - 15)} to {format_position(lat + 10, lon + 15)}. The field has "
            f"{north - south:g}° by {east - west:g}°, from {format_position(south, west)} to "
            f"{format_position(north, east)}. Give a larger field or another --centre.",
            "centre",
            "box",
        )
    return lat, lon


def _every_cell(days: Days, progress: Progress) -> dict[str, Any]:
    layer = days.layers[0]
    require_memory(2 * layer.matrix.z.size, "The type of every cell and day", "Choose a shorter period.")
    lat, lon = positions_of(layer.frame.positions)
    lat = lat.round(9)
    operator, usable = flow_operator(layer, lat, lon)
    codes = np.full((days.matrix.days, int(np.prod(layer.frame.cells.shape))), -1, np.int8)
    codes[:, layer.frame.cells.index[usable]] = flow_types(layer, operator, lat[usable], progress)
    attrs = {
        "long_name": "Jenkinson-Collison type round the cell, or -1 where its points leave the field",
        "flag_values": np.arange(len(FLOW_TYPES), dtype=np.int8),
        "flag_meanings": " ".join(FLOW_TYPES),
    }
    return {
        "cell_type": (
            (*days.dims, *layer.frame.cells.dims),
            codes.reshape(*days.shape, *layer.frame.cells.shape),
            attrs,
        )
    }


def flow_operator(layer: Layer, lat: np.ndarray, lon: np.ndarray) -> tuple["csr_array", np.ndarray]:
    """The (3 usable centres, cell) matrix that gives each centre's W, S and Z in turn, and which centres are usable."""
    from scipy.sparse import csr_array

    points = unit_vectors(lat[:, None] + OFFSETS[:, 0], lon[:, None] + OFFSETS[:, 1]).reshape(-1, 3)
    # Neighbouring centres share most of their points, which are interpolated once.
    _, first, which = np.unique(points.round(7) @ [1, np.pi, np.pi**2], return_index=True, return_inverse=True)
    regridding, which = Regridding.between(layer.frame.positions, points[first]), which.reshape(len(lat), -1)
    usable = _has_room(layer, lat, lon) & ~regridding.outside[which].any(axis=1)
    weights = _stencils(np.radians(lat[usable]))
    columns = np.broadcast_to(which[usable, None], weights.shape)
    starts = np.arange(3 * len(weights) + 1) * len(OFFSETS)
    operator = (
        csr_array((weights.ravel(), columns.ravel(), starts), (3 * len(weights), len(first))) @ regridding.weights
    )
    operator.eliminate_zeros()
    return operator, usable


def _stencils(lat: np.ndarray) -> np.ndarray:
    """(centre, 3, point) the weights of the points in W, S and Z, for latitudes in radians."""
    north, east = OFFSETS.T
    inner, five = np.abs(east) == 5, np.radians(5)
    row = {degrees: (inner & (north == degrees)) / 2 for degrees in (-10, -5, 0, 5, 10)}
    column = {degrees: (east == degrees) * np.select([north == 0, np.abs(north) == 5], [0.5, 0.25]) for degrees in east}
    lat = lat[:, None]
    westerly = np.broadcast_to(row[-5] - row[5], (len(lat), len(north)))
    southerly = (column[5] - column[-5]) / np.cos(lat)
    shear = np.sin(lat) * ((row[-10] - row[0]) / np.sin(lat - five) - (row[0] - row[10]) / np.sin(lat + five))
    curvature = (column[15] - column[5] - column[-5] + column[-15]) / (2 * np.cos(lat) ** 2)
    return np.stack([westerly, southerly, shear + curvature], axis=1)


def flow_types(layer: Layer, operator: "csr_array", lat: np.ndarray, progress: Progress) -> np.ndarray:
    """(day, centre) positions in `FLOW_TYPES`."""
    matrix, hectopascals = layer.matrix, convert(1, layer.units, "hPa", layer.name)
    # A day's mean drops out, since the weights of each sum add up to 0.
    scaled = (operator * (hectopascals / matrix.root_area)).tocsr().astype(np.float32)
    usual = (hectopascals * (operator @ (matrix.origin - matrix.origin.mean()))).astype(np.float32)

    def classify(rows: slice) -> np.ndarray:
        flows = scaled @ np.ascontiguousarray(matrix.z[rows].T)
        return _classified(flows, matrix.spread[rows].astype(np.float32), usual, lat < 0).T

    return np.concatenate(progress.map(classify, row_blocks(matrix.z, 1_000_000)))


@kernel(fastmath=True)
def _classified(flows: np.ndarray, spread: np.ndarray, usual: np.ndarray, southern: np.ndarray) -> np.ndarray:
    """(centre, day) from (3 centres, day) sums over z. South of the equator, isobars bring the opposite wind."""
    codes = np.empty((len(southern), len(spread)), np.int8)
    for centre in range(len(southern)):
        sign, at = -1 if southern[centre] else 1, 3 * centre
        for day in range(len(spread)):
            west = sign * (flows[at, day] * spread[day] + usual[at])
            south = sign * (flows[at + 1, day] * spread[day] + usual[at + 1])
            turn = flows[at + 2, day] * spread[day] + usual[at + 2]
            flow, rotation = west * west + south * south, turn * turn
            if abs(west) <= _TAN_HALF_SECTOR * abs(south):
                sector = 4 if south > 0 else 0
            elif abs(south) <= _TAN_HALF_SECTOR * abs(west):
                sector = 6 if west > 0 else 2
            elif west > 0:
                sector = 5 if south > 0 else 7
            else:
                sector = 3 if south > 0 else 1
            if flow < _WEAK**2 and rotation < _WEAK**2:
                codes[centre, day] = 26
            elif rotation > 4 * flow:
                codes[centre, day] = 1 if turn > 0 else 0
            elif rotation < flow:
                codes[centre, day] = 2 + sector
            else:
                codes[centre, day] = (18 if turn > 0 else 10) + sector
    return codes
