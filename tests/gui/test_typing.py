"""No typed text is ever lost: every kind of field, left in every way, reaches the run."""

from dataclasses import dataclass, replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from climgui.analyses import all_analyses
from climgui.analyses.analysis import SharedParams
from climgui.analyses.extract import EXTRACT
from climgui.core.options import option, options_of
from climgui.core.rows import DATE_RANGE, LIMIT, VARIABLE, Cell
from climgui.data.selection import Selection
from climgui.gui.editors import editor_for
from climgui.gui.editors.lists import ListEditor
from climgui.gui.editors.rows import ChoiceOrRowEditor, RowsEditor
from climgui.io.read_options import ReadOptions
from tests.gui.driver import LEFT
from tests.records import write_series


@dataclass(frozen=True, kw_only=True)
class EveryKind(SharedParams):
    count: int = option(0, "", main=True)
    text: str | None = option(None, "")
    sizes: tuple[float, ...] = option((), "")
    day: str | None = option(None, "", kind="date")
    length: str | None = option(None, "", kind="duration", choices=("auto",))
    place: tuple[float, float] | None = option(None, "", kind="numbers", parts=("LAT", "LON"))
    years: str | None = option(None, "", kind="period")
    pins: tuple[str, ...] = option((), "", choices=("a",), open_ended=True)
    names: tuple[str, ...] = option((), "")
    limits: tuple[str, ...] = option((), "", row=LIMIT, section="Limits")
    shift: tuple[str, ...] = option(
        (), "", row=(VARIABLE, Cell("Months", "months", ":", empty="all"), Cell("Add", "number", "="))
    )
    part: str | None = option(None, "", choices=("DJF",), open_ended=True, rows={"dates": DATE_RANGE})
    event: str | None = option(None, "", kind="formula")


# For each field, the text for each of its boxes (None leaves one alone), and what the run is to record.
TYPED = {
    "count": (["7"], 7),
    "text": (["a b"], "a b"),
    "sizes": (["1.5, 2"], [1.5, 2]),
    "day": (["2001-02-03"], "2001-02-03"),
    "length": (["3d"], "3d"),
    "place": (["51", "-2"], [51, -2]),
    "years": (["2001", "2003"], "2001/2003"),
    "pins": (["mine"], ["mine"]),
    "names": (["x y"], ["x y"]),
    "limits": ([None, None, "1.5"], ["temperature<1.5"]),
    "shift": (["wind", "JJA", "2"], ["wind:JJA=2"]),
    "part": (["JFM"], "JFM"),
    "event": (["wind > 3"], "wind > 3"),
    "period": (["2002", "2004"], "2002/2004"),
    "derive": (["gust", "m", "wind * 2"], ["gust (m) = wind * 2"]),
}


def key(name):
    return lambda user, box: QTest.keyClick(box, name)


def click_elsewhere(user, box):
    if popup := QApplication.activePopupWidget():
        popup.close()  # as a click outside it does
    QTest.mouseClick(user.window.plots.time_bar.date, LEFT, pos=QPoint(5, 5))


def close_its_place(user, box):
    if popup := QApplication.activePopupWidget():
        user.press(popup, "Done")
    for fold in user.request.analysis.form.folds.values():
        fold.set_open(False)
    user.menu("View", "Go to Data")


def visit_another_analysis(user, box):
    user.menu("Analysis", "Regimes")
    user.menu("Analysis", "Every kind")


def visit_other_data(user, box):
    own, other = user.workspace.source, user.workspace.sources[0]
    user.workspace.choose_source(other)
    user.request.open_step("Data")
    assert not other.selection and not other.params.get("every")
    user.workspace.choose_source(own)


def let_a_run_end(user, box):
    user.workspace.add_result(replace(user.first_result, number=0))


WAYS = {
    "not at all": lambda user, box: None,
    "Enter": key(Qt.Key.Key_Return),
    "Tab": key(Qt.Key.Key_Tab),
    "Shift+Tab": key(Qt.Key.Key_Backtab),
    "Esc": key(Qt.Key.Key_Escape),
    "a click elsewhere": click_elsewhere,
    "Done, or another step": close_its_place,
    "another analysis": visit_another_analysis,
    "other data": visit_other_data,
    "a run that ends": let_a_run_end,
}


@pytest.fixture
def typist(new_user, series_file, tmp_path, monkeypatch):
    """A user of an analysis that has every kind of field, and that only records what it is given."""
    monkeypatch.setitem(all_analyses(), "every", replace(EXTRACT, name="every", title="Every kind", params=EveryKind))
    user = new_user()
    user.open(write_series(tmp_path / "other.nc", x=range(9)))
    user.open(series_file)
    user.run("every")
    user.first_result = user.workspace.result
    return user


def type_into(user, field, texts):
    """Gives the box that has the last of the text, with no key or click after it."""
    user.window.activateWindow()
    if isinstance(field, ListEditor):
        user.click(field.box)
        boxes = [field.box.entry]
    elif isinstance(field, ChoiceOrRowEditor):
        boxes = [field.line]
    else:
        if isinstance(field, RowsEditor) and field.option.many:
            user.click(field.add_button)
        cells = field.rows[-1].cells if isinstance(field, RowsEditor) else field.findChildren(QLineEdit)
        boxes = [getattr(cell, "line", cell) for cell in cells]
    for box, text in zip(boxes, texts, strict=True):
        if text is not None:
            user.type(box, text, enter=False)
    assert isinstance(box, QLineEdit | QPlainTextEdit)
    return box


@pytest.mark.parametrize("way", WAYS)
def test_typed_text_reaches_the_run(typist, way):
    user, workspace = typist, typist.workspace
    for name, (texts, expected) in TYPED.items():
        workspace.fill_forms("every", {}, {})
        field = next(page.form.fields[name] for page in user.request.pages.values() if name in page.form.fields)
        WAYS[way](user, type_into(user, field, texts))
        user.menu("Analysis", "Run")
        made = user.result().provenance
        assert (made.params | made.selection).get(name) == expected, name
        if popup := QApplication.activePopupWidget():
            popup.close()
        workspace.remove_result(workspace.result)


def test_the_typing_covers_every_editor_of_text_that_the_forms_have(qtbot):
    def sort_of(option):
        editor = editor_for(option, from_data=False)
        qtbot.addWidget(editor)
        return type(editor).__name__

    owners = (Selection, ReadOptions, *(analysis.params for analysis in all_analyses().values()))
    in_use = {sort_of(option) for owner in owners for option in options_of(owner)}
    clicked_only = {"SwitchEditor", "ChoiceEditor", "ResultEditor", "InputEditor", "InputsEditor"}
    assert in_use - clicked_only <= set(map(sort_of, options_of(EveryKind)))


def test_a_shift_that_is_typed_and_left_warms_the_series_and_is_stated(user, series_file):
    user.open(series_file)
    plain = user.run("generate", years=2)
    type_into(user, user.request.analysis.form.fields["shift"], [None, None, None, "2"])
    user.click(user.request.run_button)
    warmed = user.result()
    assert float((warmed["temperature"] - plain["temperature"]).mean()) == pytest.approx(2, abs=0.05)
    assert user.answer_column.changes.text() == "With shift temperature 2."
    assert "shift temperature 2" in user.window.result_tabs.tabText(2)
