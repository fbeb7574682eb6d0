"""Opening files, and the links between the selection, the map and the series."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from climgui.gui.dialogs import TextDialog
from climgui.gui.importing import ImportDialog
from tests.gui.canvas.pointer import position_of
from tests.gui.driver import LEFT, wait_until
from tests.records import sample_field, write_series


def test_a_click_on_the_map_draws_that_cell(user, field_file):
    user.open(field_file)
    assert "mean over the grid" in user.view("series").title
    user.click_plot("map", 3, 51)
    lat, lon = user.window.request.data.form.values()["point"]
    assert (round(lat), round(lon)) == (51, 3)
    expected = sample_field()["temperature"].sel(lat=51, lon=3)
    np.testing.assert_allclose(user.view("series").marks[0].y, expected, rtol=1e-6)

    user.click(user.panels["map"].map_tools.draw_button)
    canvas = user.panels["map"].canvas
    QTest.mousePress(canvas.plots.viewport(), LEFT, pos=position_of(canvas, 0.5, 50.5))
    QTest.mouseMove(canvas.plots.viewport(), position_of(canvas, 2.5, 52.5))
    QTest.mouseRelease(canvas.plots.viewport(), LEFT, pos=position_of(canvas, 2.5, 52.5))
    assert user.window.request.data.form.values()["box"] == pytest.approx((50.5, 52.5, 0.5, 2.5), abs=0.05)
    assert "point" not in user.window.request.data.form.values()
    assert "mean over the box" in user.view("series").title


def test_the_time_cursor_moves_the_map(user, field_file):
    user.open(field_file)
    bar, field = user.window.plots.time_bar, sample_field()["temperature"].values
    user.type(bar.date, "2001-02-01")
    np.testing.assert_allclose(user.view("map").values, field[31], rtol=1e-6)
    user.click_plot("series", user.workspace.source.source.times[3000], 10)
    assert bar.slider.value() == pytest.approx(3000, abs=10)
    np.testing.assert_allclose(user.view("map").values, field[bar.slider.value()], rtol=1e-6)

    bar.slider.setValue(len(field) - 4)
    user.click(bar.play)
    wait_until(lambda: not bar.play.isChecked())
    np.testing.assert_allclose(user.view("map").values, field[-1], rtol=1e-6)


def test_each_variable_has_a_summary(user, field_file):
    user.open(field_file)
    dock = user.window.request.data
    user.click_item(dock.variables, 1)
    assert user.view("map").colours.units == "m/s"
    texts = [label.text() for label in dock.findChildren(QLabel) if label.isVisible()]
    assert "4,382 of 1d, no gaps" in texts
    assert any(text.endswith(f"to {sample_field()['wind'].values.max():.4g} m/s") for text in texts)
    user.press(dock, "Details")
    user.settle()
    assert "Attributes of wind" in user.dialog(TextDialog).text.toPlainText()


def test_a_table_gives_the_map_s_room_away_and_breaks_at_gaps(user, tmp_path):
    path = tmp_path / "Données é.csv"
    path.write_text("time,<b>x</b>\n2020-01-01,1\n2020-01-02,2\n2020-01-03,3\n2020-03-01,4\n2020-03-02,5\n")
    user.open(path)
    np.testing.assert_array_equal(user.view("series").marks[0].y, [1, 2, 3, np.nan, 4, 5])
    assert not user.panels["map"].isVisible()
    assert not user.window.request.data.form.fields["point"].isVisible()
    assert user.window.request.data.variables.item(0).text() == "<b>x</b>"


def test_an_ambiguous_table_is_corrected_in_its_preview(user, new_user, tmp_path):
    path = tmp_path / "dates.csv"
    path.write_text("date;rain\n01/02/2020;1,5\n03/05/2020;2,5\n07/08/2020;0,5\n")
    user.open(path)
    assert "dates.csv" in user.take_refusal()
    dialog = user.dialog(ImportDialog)
    assert dialog.lines.toPlainText().startswith("date;rain")
    user.fill(dialog.form, date_order="dmy")
    user.settle()
    assert [dialog.table.item(0, column).text() for column in (0, 1)] == ["2020-02-01", "1.5"]
    assert dialog.form.fields["separator"].line.placeholderText() == "semicolon"
    user.click(dialog.open_button)
    np.testing.assert_array_equal(wait_until(lambda: user.workspace.source).source.read_options.date_order, "dmy")

    later = new_user()
    later.press(later.window.welcome, "dates.csv")
    later.settle()
    assert later.workspace.source.source.read_options.date_order == "dmy"


def test_a_foreign_file_is_refused_and_results_stay(with_result, tmp_path):
    (tmp_path / "paper.nc").write_bytes(b"%PDF-1.4")
    with_result.open(tmp_path / "paper.nc")
    assert "paper.nc" in with_result.take_refusal()
    assert with_result.workspace.result
    assert not [dialog for dialog in with_result.window.findChildren(QDialog) if dialog.isVisible()]


@pytest.mark.parametrize(
    ("selection", "params", "cause"),
    [
        ({"point": (0, 100)}, {}, "outside"),
        ({"point": (51, 1)}, {"clusters": 99}, "99"),
    ],
)
def test_bad_input_names_its_cause(user, field_file, selection, params, cause):
    user.open(field_file)
    user.select(**selection)
    user.start("scenarios", **params)
    assert cause in user.problem([*selection, *params][-1]) + "".join(user.refusals)
    assert not user.workspace.results
    user.refusals.clear()


def test_text_still_being_typed_counts(user, series_file):
    user.open(series_file)
    user.fill(user.window.request.analysis.form, clusters=2, pipeline=["l2"])
    user.type(user.window.request.data.form.fields["period"].lines[1], "2006", enter=False)
    user.menu("Analysis", "Run")
    assert user.result().data.sizes["scenario"] == 6


def test_dropped_files_open_and_keep_their_own_selections(user, series_file, tmp_path):
    user.open(series_file)
    user.select(season="JJA")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(write_series(tmp_path / "other.nc", x=np.arange(9)))])
    user.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    assert user.view("series").y.label == "x"
    assert user.window.request.data.form.values() == {}
    user.menu("File", "Close data")
    assert user.window.request.data.form.values() == {"season": "JJA"}
    user.menu("File", "Close data")
    assert user.window.welcome.isVisible()


def test_the_selection_is_saved_but_never_over_an_input(user, series_file, tmp_path):
    user.open(series_file)
    user.select(period="2003/2003")
    user.menu("File", "Save the selected data")
    user.lay_out()
    assert len(pd.read_csv(user.give_path(tmp_path / "2003.csv"))) == 365
    before = series_file.read_bytes()
    user.menu("File", "Save the selected data")
    user.lay_out()
    user.give_path(series_file)
    assert "never overwritten" in user.take_refusal()
    assert series_file.read_bytes() == before


def test_the_time_slider_runs_over_the_selection(user, field_file):
    user.open(field_file)
    bar, steps = user.window.plots.time_bar, sample_field().sizes["time"]
    user.select(season="JJA")
    user.settle()
    assert bar.date.text() in user.view("map").title and "-06-01" in bar.date.text()
    bar.slider.setValue(bar.slider.maximum())
    assert "-08-31" in bar.date.text() and bar.date.text() in user.view("map").title
    user.select(season="")
    user.settle()
    assert bar.slider.maximum() == steps - 1 and "-08-31" in bar.date.text()
