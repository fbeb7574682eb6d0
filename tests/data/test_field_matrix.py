import numpy as np

from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix, side_by_side

RANDOM = np.random.default_rng(0)
VALUES, AREA = 101_000 + RANDOM.normal(0, 500, (40, 9)).astype(np.float32), RANDOM.uniform(0.2, 1, 9)


def test_distances_between_centred_days_are_their_area_weighted_rmse():
    field = FieldMatrix.centred(VALUES.copy(), AREA)
    rmse = np.sqrt(np.average((VALUES[0] - VALUES[1]) ** 2, weights=AREA))
    np.testing.assert_allclose(np.linalg.norm(field.z[0] - field.z[1]) * field.spread[0] / 3, rmse, rtol=1e-4)


def test_fields_side_by_side_count_equally_and_keep_their_units():
    first = FieldMatrix.standardised(VALUES.copy(), AREA, Progress())
    joint, parts = side_by_side([first, FieldMatrix.centred(VALUES[:, :4] / 100, AREA[:4])])
    np.testing.assert_allclose([(part.z**2).sum() for part in parts], joint.z.size / 2, rtol=1e-5)
    for part, values in zip(parts, [VALUES, VALUES[:, :4] / 100], strict=True):
        np.testing.assert_allclose(part.weighted_means(np.eye(40, 2), Progress()), values[:2], rtol=1e-6)
