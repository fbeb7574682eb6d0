"""Saving data from the window, copying commands, and files that change while they are open."""

import shlex
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import climgui
from climgui.data.inputs import Input
from climgui.gui.export_dialog import ExportDialog
from tests.gui.driver import wait_until
from tests.gui.flaws import flaws_in
from tests.records import write_series


def write_table(path, **columns):
    times = pd.date_range("2001", periods=len(next(iter(columns.values()))), name="time")
    pd.DataFrame(columns, times).to_csv(path)
    return path


def save_selection(user, path, **layout):
    user.menu("File", "Save the selected data")
    user.lay_out(**layout)
    return user.give_path(path)


def test_a_name_with_a_dot_gets_its_suffix_before_the_question(with_result, tmp_path):
    with_result.export("The whole result", tmp_path / "hs_1.5m")
    assert climgui.load(tmp_path / "hs_1.5m.nc").data.equals(with_result.result().data)
    with_result.export("The whole result", tmp_path / "hs_1.5m")
    assert "hs_1.5m.nc exists" in with_result.dialog(QMessageBox).text()


def test_a_foreign_sidecar_is_asked_about(with_result, tmp_path):
    foreign = tmp_path / "table.csv.json"
    foreign.write_text('{"mine": 1}')
    path = with_result.export("", tmp_path / "table.csv")
    assert "table.csv.json exists" in with_result.dialog(QMessageBox).text()
    with_result.answer("Cancel")
    assert foreign.read_text() == '{"mine": 1}' and not path.exists()


def test_series_are_laid_out_in_a_form_and_all_tables_make_a_workbook(user, series_file, tmp_path):
    user.open(series_file)
    result = user.run("generate", years=2, realisations=2)
    (tmp_path / "weather-1.csv").write_text("mine")
    user.choose(user.answer_column.save_button, "")
    dialog = user.dialog(ExportDialog)
    user.fill(dialog.form, split_by=["realisation"], column=["time=datetime", "wnid=windspeed"], digits=3)
    user.click(dialog.save_button)
    user.settle()
    assert "Did you mean wind" in dialog.form.rows["column"].problem.text() and not flaws_in(dialog)
    user.lay_out(column=["time=datetime", "wind=windspeed"])
    user.give_path(tmp_path / "weather")
    assert user.dialog(QMessageBox).text().startswith("weather-1.csv exists")
    user.answer("Replace")
    table = pd.read_csv(tmp_path / "weather-1.csv")
    assert list(table) == ["datetime", "windspeed"] and "and 1 more" in user.news
    expected = result.data["wind"].isel(realisation=1).values.ravel()
    np.testing.assert_allclose(table["windspeed"], [float(f"{value:.3g}") for value in expected], rtol=1e-6)

    user.choose(user.answer_column.save_button, "")
    user.lay_out()  # as it was left
    kinds = user.dialog(QFileDialog)
    kinds.selectNameFilter(next(kind for kind in kinds.nameFilters() if "Excel" in kind))
    user.give_path(tmp_path / "weather")
    assert list(pd.read_excel(tmp_path / "weather-1.xlsx", engine="openpyxl")) == ["datetime", "windspeed"]
    book = openpyxl.load_workbook(user.export("All tables", tmp_path / "tables.xlsx"))
    assert book.sheetnames == [*(export.name for export in result.exports()), "About"]


def test_the_export_dialog_shows_what_will_be_saved(user, tmp_path):
    user.open(write_table(tmp_path / "a.csv", load=[1.25, np.nan, *range(38)], wind=np.arange(40.0)))
    user.workspace.select({"var": ("load", "wind")})
    user.menu("File", "Save the selected data")
    dialog = user.dialog(ExportDialog)
    user.settle()
    assert "40 rows and 3 columns" in dialog.contents.text() and "1 of load" in dialog.gaps.text()
    user.fill(dialog.form, column=["time=day", "wind=W"])
    user.settle()
    table = dialog.preview
    assert not dialog.gaps.isVisible() and not flaws_in(dialog)
    shown = [[table.item(at, row).text() for at in range(table.rowCount())] for row in range(4)]
    user.lay_out()
    assert user.give_path(tmp_path / "b.csv").read_text().splitlines()[:4] == [*map(",".join, shown)]


def test_the_selected_data_hold_added_and_derived_variables(user, tmp_path):
    user.open(write_table(tmp_path / "load.csv", load=np.arange(40.0)))
    added = Input(write_table(tmp_path / "sun.csv", solar=np.arange(40.0) % 3))
    user.workspace.select({"with_": (added,), "derive": ("residual = load - solar",), "var": ("solar", "residual")})
    table = pd.read_csv(save_selection(user, tmp_path / "out.csv", column=["residual=net", "solar=pv"]))
    np.testing.assert_array_equal(table[["net", "pv"]].T, [np.arange(40) - np.arange(40) % 3, np.arange(40) % 3])
    save_selection(user, tmp_path / "sun.csv")
    assert "never overwritten" in user.take_refusal()


def test_data_are_not_saved_into_an_open_folder(user, series_file):
    user.window.opener.open([series_file.parent])
    user.settle()
    user.run("generate", years=2)
    user.export("", series_file.with_name("synthetic.csv"))
    assert "inside the input data" in user.take_refusal()
    assert list(series_file.parent.iterdir()) == [series_file]


def test_patterns_are_expanded_before_results_are_told_from_data(with_result, series_file, new_user):
    climgui.save(with_result.result(), series_file.with_name("regimes.nc"))
    user = new_user()
    user.window.opener.open_patterns([str(series_file.with_name("*.nc"))])
    user.settle()
    assert user.workspace.source.paths == (series_file,) and len(user.workspace.results) == 1


@pytest.mark.parametrize(("shell", "quoted"), [("posix", shlex.quote), ("cmd", '"{}"'.format)])
def test_a_command_is_copied_for_the_users_shell(user, series_file, monkeypatch, shell, quoted):
    monkeypatch.setattr("climgui.api.shells.users_shell", lambda: shell)
    path = shutil.move(series_file, series_file.with_name("wind & waves.nc"))
    user.open(path)
    user.run("regimes", target="wind", clusters=2)
    user.menu("Result", "Copy as command")
    user.settle()
    assert quoted(str(path)) in QApplication.clipboard().text() and ("for cmd" in user.news) == (shell == "cmd")


def test_an_edited_table_is_noticed_and_read_again(user, tmp_path):
    path, bar = write_table(tmp_path / "load.csv", load=np.arange(40.0)), user.window.changed_files
    user.open(path)
    user.workspace.select({"period": "2001-01-01/2001-01-10", "derive": ("double = 2 * load",)})
    user.settle()
    assert bar.isHidden()
    write_table(path, load=100 + np.arange(40.0), price=np.ones(40))
    wait_until(bar.isVisible, 30)
    assert "load.csv changed" in bar.text.text()
    user.click(bar.read_button)
    user.settle()
    np.testing.assert_array_equal(user.view("series").marks[0].y, 2 * (100 + np.arange(10)))
    assert bar.isHidden() and len(user.workspace.sources) == 1 and "price" in user.workspace.source.variables


def test_an_edited_added_file_is_noticed_and_read_again(user, series_file, tmp_path):
    path, bar = write_series(tmp_path / "tide.nc", tide=np.ones(4382)), user.window.changed_files
    user.open(series_file)
    user.workspace.select({"with_": (Input(path),)})
    assert set(user.view("series").marks[0].y) == {1}
    write_series(tmp_path / "next.nc", tide=np.full(4382, 2)).replace(path)
    wait_until(bar.isVisible, 30)
    user.click(bar.read_button)
    assert set(user.view("series").marks[0].y) == {2}
