"""Rows of cells, worked by keys and clicks: nothing is lost, and a mistake is told at its cell in plain words."""

import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from climgui.core.options import option_named
from climgui.core.rows import split_cells
from climgui.gui.editors.faults import contradiction, number_fault, repetition
from climgui.gui.importing import ImportDialog
from climgui.io.read_options import ReadOptions
from tests.gui.driver import wait_until

TAB = Qt.Key.Key_Tab


def keys(user, *typed):
    """To whatever has the focus, as a keyboard does."""
    if not QApplication.focusWidget():  # with no window manager, nothing does this when a dialog closes
        user.window.activateWindow()
        wait_until(QApplication.focusWidget, 10)
    for each in typed:
        for key in each if isinstance(each, str) else [each]:
            popup = QApplication.activePopupWidget()
            QTest.keyClick((popup and (popup.focusWidget() or popup)) or QApplication.focusWidget(), key)
    user.settle()


def red(field):
    return [[bool(cell.property("wrong")) for cell in row.cells] for row in field.rows]


def caution(user, name):
    user.settle()
    return user.request.analysis.form.rows[name].caution.text()


@pytest.fixture
def limits(user, series_file):
    user.open(series_file)
    user.start_on("statistics")
    return user.request.analysis.form.fields["window_limit"]


def test_tab_goes_through_a_rows_cells_and_nothing_is_red_on_the_way(user, series_file):
    user.open(series_file)
    field = user.request.preparation.form.fields["derive"]
    user.click(field.add_button)
    keys(user, "gust", TAB, "m", TAB)
    assert field.rows[0].cells[2].hasFocus() and not user.problem("derive") and red(field) == [[False] * 3]
    keys(user, "2 * wind ", TAB, " - 1", Qt.Key.Key_Return)  # the last are typed on the cross
    assert user.workspace.source.selection["derive"] == ("gust (m) = 2 * wind",)
    keys(user, Qt.Key.Key_Delete)
    assert not field.rows and not user.workspace.source.selection["derive"]
    user.click(field.undo_button)
    assert user.workspace.source.selection["derive"] == ("gust (m) = 2 * wind",) and field.undo_button.isHidden()


def test_a_row_that_is_left_half_filled_is_marked_at_its_empty_cell(user, series_file):
    user.open(series_file)
    field = user.request.preparation.form.fields["derive"]
    user.click(field.add_button)
    keys(user, "gust", TAB)
    user.click(user.window.plots.time_bar.date)
    assert "Fill in “formula”" in user.problem("derive") and red(field) == [[False, False, True]]


def test_tab_reaches_a_new_row_in_a_dialog(user, series_file):
    user.open(series_file)
    user.press(user.request.data, "How it is read")
    dialog = user.dialog(ImportDialog)
    dialog.activateWindow()
    field = dialog.form.fields["factor"]
    user.click(field.add_button)
    field.add_button.setFocus()
    keys(user, TAB)
    assert field.rows[0].cells[0].hasFocus()
    dialog.reject()


def test_a_click_lists_the_variables_and_typing_replaces_and_completes(user, limits):
    user.click(limits.add_button)
    keys(user)
    box = limits.rows[0].cells[0]
    assert box.value() == "temperature"
    user.click(box.line)
    assert box.view().isVisible()
    keys(user, "W")
    assert box.value() == "wind" and not box.view().isVisible()
    keys(user, "in", Qt.Key.Key_Backspace)
    assert box.value() == "win"
    keys(user, "d", TAB, TAB, "5", TAB)
    assert user.request.analysis.form.values() == {"window_limit": ("wind<5",)}


def test_each_new_row_offers_the_next_variable_and_a_ticked_one_first(user, limits):
    assert "waves under" in limits.hint.text() and not limits.hint.isHidden()
    user.tick(user.request.data.variables, "wind")
    user.click_item(user.request.data.variables, 0)
    for _ in range(2):
        user.click(limits.add_button)
    assert [row.variable for row in limits.rows] == ["wind", "temperature"] and limits.hint.isHidden()


@pytest.mark.parametrize(
    ("analysis", "name", "rows", "advice", "cells"),
    [
        ("statistics", "window_limit", ["wind<2,5"], "Write 2.5", [[0, 0, 1]]),
        ("statistics", "window_limit", ["wind<5", "wnid<2"], "Did you mean wind?", [[0, 0, 0], [1, 0, 0]]),
        ("statistics", "window_limit", ["gale<5", "wind<2 m"], "no variable gale", [[1, 0, 0], [0, 0, 1]]),
        ("statistics", "window_limit", ["wind<2", "wind>3"], "cannot be both", [[0, 0, 0], [0, 0, 1]]),
        ("generate", "shift", ["wind=1", "heat:JJA=2"], "no variable heat", [[0, 0, 0, 0], [1, 0, 0, 0]]),
        ("generate", "shift", ["wind=1,2,3"], "twelve", [[0, 0, 0, 1]]),
    ],
)
def test_a_mistake_is_told_at_its_cell_without_syntax(user, series_file, analysis, name, rows, advice, cells):
    user.open(series_file)
    user.start(analysis, **{name: rows})
    assert advice in user.problem(name) and not re.search("[=<>▸@]", user.problem(name))
    assert red(user.request.analysis.form.fields[name]) == cells
    assert not user.workspace.results and not user.workspace.pending


def test_limits_and_events_that_are_hardly_meant_are_pointed_out_and_can_be_run(user, limits):
    form = user.request.analysis.form
    user.fill(form, window_limit=["wind<6"], event="wind > 6")
    assert not caution(user, "window_limit") and not caution(user, "event")
    user.fill(form, window_limit=["wind<6", "wind<12"], event="wind > 6 and temperature < 2750")
    assert "only 6 counts" in caution(user, "window_limit")
    assert caution(user, "event").startswith("temperature is always below 2750")
    user.click(limits.rows[1].findChild(QToolButton))
    user.fill(form, window_limit=["wind<-200"])
    assert caution(user, "window_limit").startswith("wind is never below -200: it runs from")
    assert user.run().provenance.params["window_limit"] == ["wind<-200"]


def test_a_limit_is_in_the_units_that_its_variable_is_converted_to(user, limits):
    user.fill(user.request.analysis.form, window_limit=["wind<600"])
    assert "always" in caution(user, "window_limit")
    user.select(convert=["wind=cm"])
    assert not caution(user, "window_limit") and limits.rows[0].units.text() == "cm"


@pytest.mark.parametrize(
    ("text", "advice"),
    [("-1e3", ""), ("0,125", "Write 0.125"), ("1,000", "Write 1000"), ("12 m/s", "12 alone"), ("nan", "not a number")],
)
def test_advice_on_a_number(text, advice):
    assert advice in number_fault(text) and bool(advice) == bool(number_fault(text))


def test_a_value_whose_variable_may_be_left_out_comes_back_in_its_cells():
    row = option_named(ReadOptions, "units").row
    assert [split_cells(row, value) for value in ("hs=m", "m")] == [("hs", "m"), ("", "m")]


def test_limits_that_leave_a_band_or_one_value_are_no_fault():
    for other in (("x", ">", 1.0), ("y", ">", 3.0), ("x", ">=", 2.0)):
        assert not contradiction(("x", "<=", 2.0), [other]) and not repetition(("x", "<=", 2.0), [other])
    assert contradiction(("x", "<", 2.0), [("x", ">=", 2.0)])
