import shutil
import subprocess

import numpy as np
import pytest

from climgui.core.progress import Progress
from climgui.data.field_components import leading_components
from climgui.data.field_matrix import FieldMatrix
from climgui.stats.decomposition import promax
from tests.analyses.circulation.planted import standardised


def components_of(cells):
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 40)) * 0.85 ** np.arange(40) @ random.normal(size=(40, cells))
    field = FieldMatrix.standardised(values.astype(np.float32), np.ones(cells), Progress())
    return values, leading_components(field, 6, Progress())


@pytest.mark.parametrize("cells", [9, 30, 500])
def test_loadings_are_those_of_the_correlations_between_days(cells):
    values, components = components_of(cells)
    left, singular, _ = np.linalg.svd(standardised(values), full_matrices=False)
    expected = left[:, :6] * singular[:6] / np.sqrt(cells)
    np.testing.assert_allclose(np.abs(components.loadings[:, :6]), np.abs(expected), atol=2e-4)
    np.testing.assert_allclose(components.variance[:6], singular[:6] ** 2 / values.size, rtol=1e-4)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("power", [2, 4])
def test_promax_equals_r(power, tmp_path):
    loadings = components_of(60)[1].loadings[:, :6]
    np.savetxt(tmp_path / "in.txt", loadings)
    script = f"write(t(unclass(stats::promax(as.matrix(read.table('in.txt')), m={power})$loadings)), 'out.txt', 6)"
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    theirs, ours = np.loadtxt(tmp_path / "out.txt"), loadings @ promax(loadings, power)
    theirs = theirs[:, np.argsort(-(theirs**2).sum(axis=0))]
    np.testing.assert_allclose(ours, theirs * np.sign((ours * theirs).sum(axis=0)), atol=1e-6)
