"""Past results, the highlight, and the window's own habits."""

import shlex

from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

import climgui
from climgui.cli import main
from climgui.core.machine import settings_folder
from climgui.gui.results.compare import CompareDialog
from climgui.gui.saving import FigureDialog
from climgui.io.settings import read_setting


def test_a_cluster_clicked_in_a_panel_is_highlighted_in_the_list(with_result):
    user = with_result
    user.show("index", "Durations")
    user.click_plot("index", 1, user.view("index").marks[0].heights[1] / 4)
    assert user.workspace.focus.cluster == 1
    assert [bool(row.property("chosen")) for row in user.window.answer.clusters.rows] == [False, True, False]
    user.menu("View", "Clear the highlight")
    assert not any(row.property("chosen") for row in user.window.answer.clusters.rows)


def test_copied_scripts_give_the_same_numbers(with_result, tmp_path, monkeypatch):
    user, result = with_result, with_result.result()
    monkeypatch.chdir(tmp_path)
    user.menu("Result", "Copy as command")
    user.settle()
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    assert climgui.load("regimes.nc").data.equals(result.data)
    user.menu("Result", "Copy as Python")
    user.settle()
    names = {}
    exec(QApplication.clipboard().text(), names)
    assert names["result"].data.equals(result.data)


def test_results_are_compared_reselected_renamed_and_removed(with_result):
    user, first = with_result, with_result.result()
    user.run(clusters=4)
    user.menu("Result", "Compare")
    dialog = user.dialog(CompareDialog)
    assert dialog.differences.text() == "They differ in clusters: 3 | 4"
    user.pick(dialog.left.pane.chooser, "Durations")
    user.settle()
    assert [len(side.pane.canvas.view.marks[0].heights) for side in (dialog.left, dialog.right)] == [3, 4]
    user.press(dialog, "Close")

    user.click(user.window.result_tabs, user.window.result_tabs.tabRect(1).center())
    assert user.result() is first
    user.menu("Result", "Put its settings")
    assert user.window.request.analysis.form.values()["clusters"] == 3
    user.menu("Result", "Rename")
    user.type(user.window.answer.heading.line, "R&D")
    assert user.window.result_tabs.tabText(1) == "1. R&&D"
    user.menu("Result", "Remove")
    assert user.result().provenance.params["clusters"] == 4 and len(user.workspace.results) == 1
    user.click(user.window.status.undo_button)
    assert user.result() is first and [entry.number for entry in user.workspace.results] == [1, 2]


def test_a_saved_result_opens_alone_and_leads_on(with_result, new_user, tmp_path):
    path = with_result.export("The whole result", tmp_path / "chosen.nc")
    user = new_user()
    user.open(path)
    assert not user.workspace.sources
    user.look_at_everything()
    user.highlight(0)
    assert user.take_step("Generate weather from", years=2).provenance.params["regime"] == 0


def test_all_figures_go_to_a_new_folder(with_result, tmp_path):
    user = with_result
    (tmp_path / "regimes-figures").mkdir()
    user.press(user.window.answer, "Figures")
    dialog = user.dialog(FigureDialog)
    user.fill(dialog.form, format="csv")
    user.click(dialog.save_button)
    user.give_path(tmp_path)
    assert len(list(tmp_path.glob("regimes-figures-2/*.csv"))) == len(user.workspace.result.offers)


def test_a_maximised_panel_has_all_the_room(with_result):
    user, index = with_result, with_result.panels["index"]
    height = index.height()
    user.click(index.maximise_button)
    user.settle()
    assert index.height() == user.window.plots.height() and not user.panels["series"].isVisible()
    user.click(index.maximise_button)
    user.settle()
    assert index.height() == height and user.panels["series"].isVisible()


def test_the_window_fits_a_small_laptop(user, field_file):
    user.open(field_file)
    user.select(point=(51, 2))
    user.run("scenarios", clusters=3, pipeline=["l2"])
    assert all(panel.isVisible() for panel in user.panels.values())
    assert user.window.size().toTuple() == (1366, 700)


def test_theme_and_preferences_are_remembered(user, new_user, tmp_path):
    user.menu("View", "Theme", "Dark")
    user.menu("File", "Preferences")
    user.type(user.dialog(QDialog).findChild(QLineEdit), str(tmp_path))
    user.settle()
    assert read_setting("r_library") == str(tmp_path)
    later = new_user()
    assert later.window.palette().window().color().lightness() < 80


def test_the_settings_of_the_first_release_are_carried_over(new_user):
    earlier = QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat)
    earlier.setValue("theme", '"dark"')
    earlier.setValue("recent", '[{"paths": ["/data/a.csv"], "reading": {"date_order": "dmy"}}]')
    earlier.sync()
    user = new_user()
    assert user.window.theme.dark and user.window.opener.recent.entries[0]["reading"] == {"date_order": "dmy"}
    user.menu("View", "Theme", "Light")
    assert not new_user().window.theme.dark


def test_the_window_works_where_settings_cannot_be_written(new_user, series_file, monkeypatch):
    monkeypatch.setenv("CLIMGUI_SETTINGS", str(series_file / "not a folder"))
    user = new_user()
    user.open(series_file)
    user.menu("View", "Theme", "Dark")
    assert user.view("series") and user.window.theme.dark


def test_clearing_the_cache(user, tmp_path, monkeypatch):
    monkeypatch.setenv("CLIMGUI_CACHE", str(tmp_path))
    (tmp_path / "series").mkdir()
    (tmp_path / "series/old").write_bytes(b"x")
    user.menu("File", "Clear the cache")
    user.answer("Clear")
    assert not (tmp_path / "series").exists()


def test_tab_leads_from_the_analysis_through_its_form_to_run(user, series_file):
    user.open(series_file)
    request = user.window.request
    user.menu("Analysis", "Regimes")
    request.analysis.chooser.setFocus()
    visited = []
    while request.run_button not in visited:
        QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(user.window.focusWidget())
        assert request.isAncestorOf(visited[-1]) and len(visited) < 20
    assert request.analysis.form.folds["Advanced"].button in visited
    for _ in range(60):
        QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(user.window.focusWidget())
    assert {*request.headings.values(), user.window.plots.time_bar.slider, request.analysis.chooser} <= set(visited)
