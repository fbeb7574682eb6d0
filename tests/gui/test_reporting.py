"""Planning a report, and comparing two results."""

import pandas as pd
import pytest
from PySide6.QtTest import QTest

from climgui.cli import main
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.report_dialog import ReportDialog
from climgui.gui.results.compare import CompareDialog
from tests.gui.flaws import flaws_in
from tests.test_reports import text_of


def open_dialog(user):
    user.press(user.window.answer, "Report")
    return user.dialog(ReportDialog)


def test_a_report_is_planned_in_a_dialog_and_kept_in_the_project(with_result, new_user, tmp_path):
    user = with_result
    user.run(clusters=4)
    dialog = open_dialog(user)
    assert not flaws_in(dialog)
    user.type(dialog.title, "Berth 7", enter=False)
    QTest.keyClicks(dialog.comment, "Four is enough.")
    user.tick(dialog.figures, "durations")
    user.click_item(dialog.results, 1, on_tick=True)
    user.click_item(dialog.results, 0, on_tick=True)
    user.press(dialog, "PDF")
    assert "Tick at least one" in dialog.problem.text()
    user.click_item(dialog.results, 1, on_tick=True)
    user.press(dialog, "Close")
    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "study.climgui")

    user = new_user()
    user.open(project)
    user.press(open_dialog(user), "PDF")
    user.give_path(tmp_path / "window.pdf")
    assert main(["report", str(project), "-o", str(tmp_path / "command.html")]) == 0
    for text in map(text_of, (tmp_path / "window.pdf", tmp_path / "command.html")):
        assert all(expected in text for expected in ("Berth 7", "Four is enough.", "Length of a spell", "4 regimes"))
        assert "3 regimes" not in text


def test_a_difference_is_shown_and_saved(with_result, tmp_path):
    user = with_result
    user.run(clusters=4)
    for entry in user.workspace.results:
        user.workspace.relabel(entry, lambda result: result.renamed(dict(enumerate("abc"))))
    user.workspace.relabel(user.workspace.result, lambda result: result.renamed({3: "d"}))
    user.settle()
    user.menu("Result", "Compare")
    dialog = user.dialog(CompareDialog)
    user.pick(dialog.pane.chooser, "Durations")
    user.settle()
    assert [mark.label[0] for mark in dialog.pane.canvas.view.marks] == ["A", "B"]
    heights = [mark.heights for mark in dialog.pane.canvas.view.marks]
    assert not flaws_in(dialog)
    user.pick(dialog.way, "Difference")
    user.settle()
    user.click(dialog.save_button)
    finishing = user.dialog(FigureDialog)
    user.fill(finishing.form, format="csv")
    user.settle()
    user.click(finishing.save_button)
    saved = pd.read_csv(user.give_path(tmp_path / "difference.csv"))
    change = heights[1] - heights[0]
    column = saved[saved["series"].str.startswith("bars")].filter(like="Difference").iloc[:, 0]
    assert column.tolist() == pytest.approx(change.tolist(), nan_ok=True)
