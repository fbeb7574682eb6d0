"""Drawing a coarse field finer than its grid."""

from dataclasses import replace

import numpy as np

from climgui.core.views import Map

_SIDE = 120  # points along a map's longer side


def smoothed(view: Map) -> Map:
    """Only a regular grid without masked cells, whose edges must stay where they are."""
    times = _SIDE // max(view.values.shape)
    if view.values.ndim != 2 or view.lat.ndim != 1 or times < 2 or not np.isfinite(view.values).all():
        return view
    return replace(
        view,
        lat=_refined(view.lat, times, 1),
        lon=_refined(np.unwrap(view.lon, period=360), times, 1),
        values=_refined(view.values, times, 3),
        contours=None if view.contours is None else _refined(view.contours, times, 3),
    )


def _refined(values: np.ndarray, times: int, degree: int) -> np.ndarray:
    """A spline through the values, with `times` steps in place of each one."""
    from scipy.interpolate import make_interp_spline

    for axis, size in enumerate(values.shape):
        if size > 1:
            spline = make_interp_spline(np.arange(size), values, min(degree, size - 1), axis=axis)
            values = spline(np.linspace(0, size - 1, (size - 1) * times + 1))
    return values
