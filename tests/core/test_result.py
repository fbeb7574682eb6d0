import pytest
import xarray as xr

import climgui
from climgui.api.scripts import as_python
from climgui.core.errors import ClimguiError
from climgui.core.result import Result
from climgui.plotting.colours import CLUSTER_COLOURS
from climgui.plotting.paper import render_view
from tests.records import sample_field, time_axis, write_series


@pytest.mark.parametrize("name", ["mean", "wind", "time", "time.year"])
def test_indexing_a_result_equals_indexing_its_dataset(name):
    data = xr.Dataset({"wind": ("time", [1.0, 3.0]), "mean": 2.0}, {"time": time_axis(2)})
    result = Result(data, provenance=None)
    xr.testing.assert_identical(result[name], result.dataset[name])


@pytest.fixture(scope="module")
def regimes(tmp_path_factory):
    cell = sample_field().isel(lat=0, lon=0)
    path = write_series(tmp_path_factory.mktemp("names") / "a.nc", temperature=cell["temperature"], wind=cell["wind"])
    return climgui.regimes(path, target="wind", clusters=3)


def test_names_and_colours_reach_figures_and_exports_and_survive_saving_and_a_rerun(regimes, tmp_path):
    named = regimes.renamed({1: "Föhn & <ice>"}).recoloured({1: "#123456"})
    assert "Föhn" not in regimes.summary() and named.provenance.fingerprint == regimes.provenance.fingerprint
    climgui.save(named, tmp_path / "named.nc")
    script = {}
    exec(as_python(named), script)
    for result in (climgui.load(tmp_path / "named.nc"), climgui.rerun(tmp_path / "named.nc"), script["result"]):
        assert result.data.equals(named.data) and result.cluster_colours == regimes.cluster_colours | {1: "#123456"}
        assert result.cluster_names == [regimes.cluster_names[0], "Föhn & <ice>", regimes.cluster_names[2]]
    climgui.save(named, tmp_path / "catalogue.csv")
    assert "Föhn & <ice>" in (tmp_path / "catalogue.csv").read_text(encoding="utf-8-sig")
    figure = render_view(climgui.views(named)["months"], "svg").decode()
    assert "#123456" in figure and CLUSTER_COLOURS[1] not in figure and "Föhn" in figure


def test_a_wrong_name_or_colour_is_refused(regimes):
    for names, cause in (({3: "a"}, "0 to 2"), ({0: " "}, "0 characters"), ({0: "a", 1: "a"}, "Two clusters")):
        with pytest.raises(ClimguiError, match=cause):
            regimes.renamed(names)
    with pytest.raises(ClimguiError, match="#rrggbb"):
        regimes.recoloured({0: "red"})
