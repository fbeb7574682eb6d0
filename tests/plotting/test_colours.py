import numpy as np
import pytest

from climgui.core.views import Colours
from climgui.plotting.colours import CLUSTER_COLOURS, NO_CLUSTER, ColourScale, cluster_colour, rgba

# Machado, Oliveira and Fernandes's matrices at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


@pytest.mark.parametrize("vision", VISIONS)
def test_cluster_colours_stay_apart_for_every_eye(vision):
    linear = ((np.array([rgba(code)[:3] for code in CLUSTER_COLOURS]) + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt(TO_XYZ @ np.clip(VISIONS[vision] @ linear.T, 0, 1) / TO_XYZ.sum(axis=1, keepdims=True))
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert np.linalg.norm(lab[:, None] - lab, axis=-1)[np.triu_indices(len(lab), 1)].min() > 9


def test_the_palette_cycles_and_no_cluster_is_grey():
    assert len(CLUSTER_COLOURS) >= 15
    assert (cluster_colour(len(CLUSTER_COLOURS) + 2), cluster_colour(-1)) == (cluster_colour(2), NO_CLUSTER)


def test_a_diverging_scale_is_white_at_zero_and_clear_where_missing():
    values = np.array([-1, 0, 4, np.inf, np.nan])
    scale = ColourScale.fitted(Colours(scale="diverging"), [values])
    low, zero, high, beyond, missing = scale.pixels(values).astype(int)
    assert (scale.low, scale.high) == (-4, 4)
    assert low[2] > low[0] and high[0] > high[2] and zero.min() > 240
    assert (beyond == high).all() and missing[3] == 0
