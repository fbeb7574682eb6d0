"""Files saved by every release open whole."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import climgui
from climgui.io.projects import PROJECT_FORMAT
from climgui.io.results import RESULT_FORMAT

# For each result of a project: its least number of variables, and one of them with its sum of absolute values.
SAVED = {
    "circulation": (40, "weight", 1618.8914),
    "regimes": (52, "coefficient", 41.875655),
    "generate": (57, "wind", 3128.8),
    "analogues": (27, "quantile_forecast", 26527.111),
    "scenarios": (35, "index", 0.53171276),
}


pytestmark = pytest.mark.parametrize("format", range(1, max(RESULT_FORMAT, PROJECT_FORMAT) + 1))


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "fixtures", tmp_path / "saved")


def assert_whole(result):
    count, name, total = SAVED[result.provenance.analysis]
    assert len(result.data.variables) >= count
    assert np.abs(result.data[name]).sum() == pytest.approx(total, rel=1e-6)


def test_a_result_opens_and_can_be_built_on(saved, format):
    regimes = climgui.load(saved / f"result-{format}.nc")
    assert_whole(regimes)
    assert "3 regimes of wind" in climgui.summary(regimes)
    assigned = climgui.regimes(saved / "input.nc", regimes=regimes, point=(55, 5))
    np.testing.assert_array_equal(assigned["label"], regimes["label"])
    np.testing.assert_allclose(climgui.rerun(regimes)["coefficient"], regimes["coefficient"], atol=1e-6)


def test_a_project_opens_with_its_forms_and_every_view_and_reruns(saved, user, format):
    user.open(saved / f"project-{format}.climgui")
    assert len(user.workspace.sources) == (1 if format == 1 else 2)
    user.pick(user.window.request.data.sources, "input.nc")
    user.settle()
    assert user.workspace.source.name == "input.nc"
    assert user.window.request.analysis.form.values()["clusters"] == 2
    assert [entry.result.provenance.analysis for entry in user.workspace.results] == list(SAVED)
    for entry in user.workspace.results:
        assert_whole(entry.result)
        user.workspace.choose_result(entry)
        user.settle()
        user.look_at_everything()
        assert set(climgui.rerun(entry.result).data) >= set(entry.result.data) - {"target_floor"}  # of a former method
