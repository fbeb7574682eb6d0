import pytest

import climgui
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.core.views import Map
from climgui.io.netcdf_writer import write_netcdf
from climgui.plotting.styling import finished
from tests.records import sample_field


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    cell = sample_field(years=6).isel(lat=0, lon=0)
    file = tmp_path_factory.mktemp("in") / "a.nc"
    write_netcdf(cell[["temperature"]].rename(temperature="tas"), file)
    return climgui.scenarios(file, clusters=2, pipeline="l2")


def test_a_style_survives_saving_and_a_rerun_and_flags_go_over_it(result, tmp_path):
    first, second, *_ = climgui.views(result)
    saved = climgui.save(result.restyled(first, title="Kept").restyled(first, format="svg"), tmp_path / "r.nc")
    assert climgui.views(climgui.load(saved))[first].style == climgui.FigureStyle(title="Kept", format="svg")
    flags = ["--figure-format", "csv", "--figure-letters", "a", "--figure", first, "--figure-format", "svg"]
    assert main(["rerun", str(saved), "--quiet", "--figures", str(tmp_path), *flags]) == 0
    text = (tmp_path / f"scenarios-{first}.svg").read_text(encoding="utf-8")
    assert "Kept<" in text and ">(a) " in text
    assert (tmp_path / f"scenarios-{second}.csv").exists()


def test_misspelt_names_are_refused_with_the_nearest(result, tmp_path):
    name = next(iter(climgui.views(result)))
    with pytest.raises(ClimguiError, match=f"Did you mean {name}"):
        result.restyled(name + "x", title="a")
    with pytest.raises(ClimguiError, match="Did you mean colour_map"):
        climgui.save_figures(result, tmp_path, color_map="greys")
    assert not list(tmp_path.iterdir())


def test_figures_use_long_names(result, tmp_path):
    texts = [path.read_text(encoding="utf-8") for path in climgui.save_figures(result, tmp_path, "svg")]
    assert any(">Air temperature (°C)<" in text for text in texts) and not any(">tas (" in text for text in texts)


@pytest.mark.parametrize(
    ("anomaly", "label", "mean"), [(False, "Air temperature", 10), (True, "Air temperature, anomaly", 0)]
)
def test_a_results_map_is_in_celsius_and_anomalies_are_not_shifted(anomaly, label, mean):
    field = sample_field(years=3)[["temperature"]].rename(temperature="tas")
    field["tas"] = (field["tas"] + 273.15).assign_attrs(units="K")
    views = climgui.views(climgui.statistics(field, map="mean", anomaly=anomaly)).values()
    view = finished(next(view for view in views if isinstance(view, Map)))
    assert (view.colours.label, view.colours.units) == (label, "°C")
    assert view.values.mean() == pytest.approx(mean, abs=0.5)
