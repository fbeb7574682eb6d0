"""Past results, the highlight, and the window's own habits."""

import shlex
import threading
from dataclasses import replace

from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu

import climgui
from climgui.cli import main
from climgui.core.machine import settings_folder
from climgui.gui.figure_dialog import FiguresDialog
from climgui.gui.open_results import open_result
from climgui.gui.results.compare import CompareDialog
from climgui.io.settings import read_setting
from tests.gui.driver import LEFT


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
    assert dialog.differences.text() == "Only A has: 3 clusters. Only B has: 4 clusters."
    user.pick(dialog.way, "Side by side")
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
    assert user.window.result_tabs.tabText(1) == "1: R&&D"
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
    dialog = user.dialog(FiguresDialog)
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


def test_a_cluster_is_renamed_and_recoloured_with_no_new_run(with_result, new_user, tmp_path):
    user, row = with_result, with_result.answer_column.clusters.rows[1]
    user.show("index", "Frequency by month")
    for text, leaving in (("Lost", Qt.Key.Key_Escape), ("Ice", Qt.Key.Key_Tab)):
        user.window.activateWindow()
        QTest.mouseDClick(row.name, LEFT)
        user.type(row.name.line, text, enter=False)
        QTest.keyClick(row.name.line, leaving)
        user.settle()
        assert (row.name.text == text) == (text == "Ice")
    user.click(row.swatch)
    row.findChild(QMenu).actions()[9].trigger()
    row.findChild(QMenu).close()
    assert len(user.workspace.results) == 1 and user.view("index").marks[1].label == "Ice"
    figure = user.save_figure("index", tmp_path / "months.svg").read_text()
    assert ">Ice<" in figure and "#a6167a" in figure
    assert "Ice" in user.export("", tmp_path / "catalogue.csv").read_text()
    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "named.climgui")
    later = new_user()
    later.open(project)
    assert later.answer_column.clusters.rows[1].name.text == "Ice" and later.result().cluster_colours[1] == "#a6167a"
    later.menu("Result", "Rerun")
    assert later.result().cluster_names[1] == "Ice" and "identical" in later.news


def test_panels_keep_their_views_and_controls_and_tabs_say_what_differs(with_result):
    user, tabs = with_result, with_result.window.result_tabs
    user.show("index", "Durations")
    control = next(control for control in user.panels["series"].pane.current.controls if len(control.values) > 1)
    other = next(value for value in control.values if value != control.default)
    user.workspace.set_control(control.name, other)
    user.run(clusters=4)
    assert len(user.view("index").marks[0].heights) == 4 and user.workspace.focus.value(control) == other
    names = [tabs.tabText(tab)[3:] for tab in (1, 2)]
    assert "3" in names[0] and "4" in names[1] and all("wind" in name for name in names)


def test_a_run_that_ends_leaves_the_user_where_they_went(with_result):
    user, workspace, tabs = with_result, with_result.workspace, with_result.window.result_tabs
    first, release = workspace.result, threading.Event()
    workspace.start_run("Slow", "", lambda _: release.wait() and open_result(first.result), workspace.source)
    assert tabs.tabText(tabs.currentIndex()) == "Slow…"
    user.click(tabs, tabs.tabRect(1).center())
    workspace.set_cluster(1)
    release.set()
    user.settle()
    assert (workspace.result, workspace.focus.cluster, tabs.currentIndex()) == (first, 1, 1)
    assert tabs.count() == 3 and not tabs.tabIcon(2).isNull() and "is ready" in user.news


def test_a_figure_is_saved_with_its_zoom(with_result, tmp_path):
    user, plots = with_result, with_result.panels["series"].canvas.plots
    whole = user.save_figure("series", tmp_path / "whole.svg").read_text()
    home = plots.tiles[0].plot.home
    plots.set_zoom(plots.tiles, home._replace(right=home.left + (home.right - home.left) / 4))
    part = user.save_figure("series", tmp_path / "part.svg").read_text()
    assert "2010<" in whole and "2010<" not in part and "2002<" in part


def test_a_result_keeps_its_views_while_the_selection_changes(user, field_file, new_user, tmp_path):
    user.open(field_file)
    user.select(point=(51, 2), derive=["twice = 2 * wind"])
    user.show("series", "Calendar")
    user.run("generate", years=2)
    views, tabs = user.window.plots.chosen_views(), user.window.result_tabs
    user.tick(user.request.data.variables, "wind")
    user.select(period="2002/2005")
    assert "Data tab" in user.news and not tabs.tabIcon(0).isNull()
    user.menu("Result", "Put its settings")
    user.menu("Result", "Rerun")
    user.settle()
    assert user.window.plots.chosen_views() == views
    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "study.climgui")
    later = new_user()
    later.open(project)
    assert later.view("series") and later.window.plots.chosen_views() == views
    assert "identical to those of result 1" in later.answer_column.verdict.text()
    user.click_plot("map", 2, 52)
    assert user.panels["series"].pane.chooser.currentText().endswith("(input data)")
    user.click(tabs, tabs.tabRect(0).center())
    assert user.panels["series"].pane.chooser.currentText() == "Calendar" and tabs.tabIcon(0).isNull()


def test_a_double_click_renames_and_leaves_the_highlight(with_result):
    user = with_result
    user.highlight(0)
    name = user.answer_column.clusters.rows[1].name
    QTest.mouseDClick(user.window.windowHandle(), LEFT, pos=name.mapTo(user.window, name.rect().center()))
    assert name.line.isVisible() and user.workspace.focus.cluster == 0


def test_many_results_and_the_data_stay_in_sight(with_result):
    user, tabs = with_result, with_result.window.result_tabs
    for number in range(10):
        user.workspace.add_result(open_result(user.workspace.result.result, f"Weather, shift temperature {number}"))
    user.settle()
    assert tabs.tabRect(0).left() == 0 and tabs.tabRect(11).right() < tabs.width()
    assert [tabs.tabText(tab) for tab in (0, 4)] == ["Data", "4: Weather 2"]
    user.choose(tabs.list_button, "4: Weather, shift temperature 2")
    user.click(tabs.tabButton(4, tabs.ButtonPosition.RightSide))
    assert 4 not in [entry.number for entry in user.workspace.results]


def test_a_rerun_may_add_variables_but_may_not_change_a_number(with_result):
    user, first = with_result, with_result.workspace.result
    data = first.result.data
    name = next(name for name in data.data_vars if data[name].dtype.kind == "f" and data[name].notnull().any())
    for earlier, verdict in ((data.drop_vars(name), "are identical"), (data.assign({name: data[name] + 1}), "differ")):
        first.result = replace(first.result, data=earlier)
        user.workspace.choose_result(first)
        user.menu("Result", "Rerun")
        user.settle()
        assert verdict in user.workspace.results[-1].verdict
