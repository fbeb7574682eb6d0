"""Planning a report, and comparing two results."""

import threading
from pathlib import Path

import pandas as pd
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import climgui
from climgui.cli import main
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.report_dialog import ReportDialog
from climgui.gui.results.compare import CompareDialog
from tests.gui.driver import wait_until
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
    user.click(dialog.save_button)
    assert "Tick at least one" in dialog.status.message.text()
    user.click_item(dialog.results, 1, on_tick=True)
    user.press(dialog, "Close")
    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "study.climgui")

    user = new_user()
    user.open(project)
    open_dialog(user)
    user.save_report(tmp_path / "window.pdf")
    assert main(["report", str(project), "-o", str(tmp_path / "command.html")]) == 0
    for text in map(text_of, (tmp_path / "window.pdf", tmp_path / "command.html")):
        assert all(expected in text for expected in ("Berth 7", "Four is enough.", "Length of a spell", "4 regimes"))
        assert "3 regimes" not in text


def test_one_save_writes_every_ticked_format_and_says_so(with_result, tmp_path):
    user, dialog = with_result, open_dialog(with_result)
    user.type(dialog.reference, "Document 12, revision B", enter=False)
    dialog.summary.setPlainText("Three regimes will do.")
    for box in dialog.formats.values():
        box.setChecked(False)
    user.click(dialog.save_button)
    assert "kind of file" in dialog.status.message.text()
    for box in dialog.formats.values():
        box.setChecked(True)
    (tmp_path / "v1.5.xlsx").write_text("mine")
    user.click(dialog.save_button)
    user.give_path(tmp_path / "v1.5.html")
    assert "v1.5.xlsx exists" in user.dialog(QMessageBox).text()
    user.answer("Replace")
    assert "Saved v1.5.pdf, v1.5.html, v1.5.xlsx" in dialog.status.message.text()
    assert dialog.isVisible() and dialog.status.open_button.isVisible() and not flaws_in(dialog)
    for name in ("v1.5.pdf", "v1.5.html"):
        text = text_of(tmp_path / name)
        assert text.index("revision B") < text.index("Three regimes will do.") < text.index("3 regimes of")
    assert pd.read_excel(tmp_path / "v1.5.xlsx", sheet_name=None, engine="openpyxl")


@pytest.mark.parametrize("ending", ["Stop", "failure", "Close"])
def test_a_save_shows_that_it_is_working_and_how_it_ended(with_result, tmp_path, monkeypatch, ending):
    user, go_on = with_result, threading.Event()

    def slow(study, path, progress, overwrite):
        progress.report(0.5, "Laying out pages")
        go_on.wait(30)
        progress.check()
        raise climgui.ClimguiError("The disk is full.")

    monkeypatch.setattr(climgui, "save_report", slow)
    dialog = open_dialog(user)
    user.click(dialog.save_button)
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(user, "settle", lambda: None)
        user.give_path(tmp_path / "a.pdf")
        wait_until(lambda: "laying out pages" in dialog.status.message.text(), 30)
        assert dialog.status.bar.value() == 500 and not dialog.save_button.isEnabled() and not flaws_in(dialog)
        if ending != "failure":
            user.press(dialog, ending)
            QTest.qWait(20)
    go_on.set()
    user.settle()
    if ending == "Close":
        assert user.refusals.pop() == "The disk is full."
    else:
        assert ("Stopped" if ending == "Stop" else "disk is full") in dialog.status.message.text()
        assert dialog.save_button.isEnabled()


def test_headings_are_whole_and_a_result_made_after_the_report_stays_out(with_result, tmp_path):
    user = with_result
    user.run(clusters=4)
    first, second = user.workspace.results
    first.title = "Regimes, weather window limits HS be…"  # as the window shortens a tab's
    user.workspace.rename_result(second, "Four seas")
    for each in open_dialog(user).study().results:
        assert "…" not in each.title
    text = text_of(user.save_report(tmp_path / "a.html"))
    assert "Part 1: Regimes " in text and "Part 2: Four seas" in text
    user.run(clusters=2)
    dialog = open_dialog(user)
    assert len(dialog.study().results) == 2
    user.click_item(dialog.results, 2, on_tick=True)
    assert len(dialog.study().results) == 3


def test_saving_starts_in_a_folder_that_can_be_written(user, series_file, tmp_path):
    data, results = tmp_path / "archive", tmp_path / "results"
    data.mkdir()
    results.mkdir()
    (data / "a.nc").write_bytes(series_file.read_bytes())
    data.chmod(0o555)
    user.open(series_file)
    user.menu("File", "Save project")
    user.give_path(results / "a.climgui")
    user.open(data / "a.nc")
    user.menu("File", "Save the selected data")
    user.lay_out()
    assert Path(user.dialog(QFileDialog).directory().path()) == results
    data.chmod(0o755)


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
