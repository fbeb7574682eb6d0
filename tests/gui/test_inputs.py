"""Data that are not the open file: a result's series, and inputs under a role."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import climgui
from climgui.gui.importing import ImportDialog
from climgui.gui.request.inputs import InputDialog
from climgui.io.netcdf_writer import write_netcdf
from tests.records import sample_field

TYPES = {"method": ["pca"], "types": 3}


def save_project(user, path):
    user.menu("File", "Save project")
    return user.give_path(path)


def input_editor(user, role="composite_file"):
    user.pick(user.window.request.analysis.chooser, "Circulation")
    return user.window.request.analysis.form.fields[role]


@pytest.fixture
def with_series(user, series_file):
    """A user who has generated weather, and opened it as data."""
    user.open(series_file)
    user.run("generate", years=6)
    user.click(user.window.answer.open_series)
    user.settle()
    return user


@pytest.fixture
def with_field(user, field_file):
    user.open(field_file)
    user.tick(user.window.request.data.variables, "temperature")
    return user


@pytest.fixture
def other_file(tmp_path):
    write_netcdf(sample_field().rename(temperature="heat", wind="gust"), tmp_path / "other.nc")
    return tmp_path / "other.nc"


def test_generated_series_are_analysed_kept_in_a_project_and_rerun(with_series, new_user, tmp_path):
    user, generated = with_series, with_series.workspace.results[0].result
    assert user.window.request.data.sources.currentText() == "Series of 1: Weather, 6 years"
    np.testing.assert_allclose(user.view("series").marks[0].y, generated.data["temperature"].values.ravel())
    user.select(season="JJA")
    found = user.run("regimes", target="wind", clusters=3)
    assert found.data.equals(climgui.regimes(generated, season="JJA", target="wind", clusters=3).data)
    assert user.window.answer.open_series.isHidden()

    later = new_user()
    later.open(save_project(user, tmp_path / "chain.climgui"))
    assert [opened.name for opened in later.workspace.sources] == ["series.nc", "Series of 1: Weather, 6 years"]
    assert later.workspace.source is later.workspace.sources[1]
    assert later.run().data.equals(found.data)
    later.menu("Result", "Rerun")
    assert later.result().data.equals(found.data) and "identical" in later.news


def test_closed_series_open_again_for_their_result_until_their_own_is_removed(with_series):
    user = with_series
    found = user.run("regimes", target="wind", clusters=3)
    user.menu("File", "Close data")
    user.workspace.choose_result(user.workspace.results[1])
    user.menu("Result", "Put its settings")
    user.settle()
    assert user.workspace.source.name == "Series of 1: Weather, 6 years"

    user.workspace.remove_result(user.workspace.results[0])
    assert [opened.name for opened in user.workspace.sources] == ["series.nc"]
    user.workspace.choose_result(user.workspace.results[0])
    user.menu("Result", "Put its settings")
    assert "gone" in user.take_refusal()
    user.menu("Result", "Rerun")
    assert user.result().data.equals(found.data)


@pytest.mark.parametrize("data", ["file", "series"])
def test_a_quantity_is_shown_and_corrected(with_series, data):
    user, dock = with_series, with_series.window.request.data
    user.pick(dock.sources, "series.nc" if data == "file" else "Series of")
    user.click_item(dock.variables, 1)
    assert user.facts()["Quantity"] == "other"  # its units are metres
    user.press(dock, "How it is read")
    dialog = user.dialog(ImportDialog)
    assert (dialog.quantities.variable.currentText(), dialog.quantities.quantity.currentText()) == (
        "wind",
        "other",
    )
    user.pick(dialog.quantities.quantity, "snow depth")
    user.pick(dialog.quantities.quantity, "water level")
    user.click(dialog.open_button)
    assert user.facts()["Quantity"] == "water level"
    assert user.workspace.source.source.read_options.quantity == ("wind=water_level",)
    assert len(user.workspace.sources) == 2


def test_an_input_has_its_own_options_and_moves_with_its_project(
    with_field, field_file, other_file, new_user, tmp_path
):
    user, editor = with_field, input_editor(with_field)
    assert input_editor(user, "index_file").options_button.isHidden()
    editor.ask_for_files()
    user.give_path(other_file)
    user.click(editor.rows[0].options_button)
    dialog = user.dialog(InputDialog)
    user.settle()
    user.fill(dialog.selection, var=["gust"], box=(50, 51, 0, 2))
    user.fill(dialog.reading, header_row="x")
    user.click(dialog.done_button)
    assert dialog.isVisible() and "'x'" in dialog.reading.rows["header_row"].problem.text()
    user.fill(dialog.reading, header_row="", units=["gust=knots"])
    user.click(dialog.done_button)
    found = user.run(**TYPES)
    given = climgui.Input(other_file, var="gust", box=(50, 51, 0, 2), units="gust=knots")
    assert found.data.equals(climgui.circulation(field_file, var="temperature", composite_file=given, **TYPES).data)

    user.menu("Analysis", "Reset the form")
    user.menu("Result", "Put its settings")
    assert editor.value()[0].options == given.options
    project, moved = save_project(user, tmp_path / "study.climgui"), tmp_path / "moved"
    moved.mkdir()
    for path in (project, field_file, other_file):
        shutil.move(path, moved)
    later = new_user()
    later.open(moved / project.name)
    assert len(later.workspace.sources) == 1 and input_editor(later).rows[0].box.currentText() == "other.nc"
    assert later.run().data.equals(found.data)


def test_open_data_and_series_are_offered_as_an_input(with_series, field_file, series_file, new_user, tmp_path):
    user = with_series
    user.open(field_file)
    editor = input_editor(user, "index_file")
    names = [editor.box.itemText(row) for row in range(1, editor.box.count())]
    assert names == ["Series of 1: Weather, 6 years", "series.nc", "field.nc"]
    user.pick(editor.box, "series.nc")
    assert editor.value().data == (str(series_file),)
    user.pick(editor.box, "Series of")
    user.click(editor.options_button)
    dialog = user.dialog(InputDialog)
    user.settle()
    user.fill(dialog.selection, var=["wind"])
    user.click(dialog.done_button)
    assert editor.box.count() == 4

    later = new_user()
    later.open(save_project(user, tmp_path / "study.climgui"))
    kept = input_editor(later, "index_file").value()
    assert kept.data is later.workspace.results[0].result and kept.options == {"var": ("wind",)}


def test_a_form_of_format_1_holds_its_input_as_a_path(user, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures", tmp_path / "saved")
    with zipfile.ZipFile(folder / "project-1.climgui") as old, zipfile.ZipFile(folder / "with.climgui", "w") as new:
        index = json.loads(old.read("project.json"))
        form = index["state"]["sources"][0]["params"]["circulation"]
        form |= {"composite_file": str(folder / "input.nc"), "composite_var": "wind"}
        index["state"]["sources"][0]["selection"] = {"var": ["slp"]}
        for name in old.namelist():
            new.writestr(name, json.dumps(index) if name == "project.json" else old.read(name))
    user.open(folder / "with.climgui")
    assert len(user.workspace.results) == 5 and input_editor(user).rows[0].box.currentText() == "input.nc"
    assert user.run().provenance.under("composite_file")[0].name == "input.nc"
