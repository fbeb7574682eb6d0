"""Every form, fully open beside a result, at the sizes of common screens."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QScrollBar

from climgui.analyses import all_analyses
from climgui.core.views import Table
from climgui.data.inputs import Input
from climgui.gui.editors.roles import InputEditor, InputsEditor
from climgui.gui.editors.rows import ChoiceOrRowEditor, RowsEditor
from climgui.gui.widgets import Fold, ScrollArea, column, holder, label
from tests.gui.flaws import flaws_in

SCALED = os.environ.get("QT_SCALE_FACTOR") == "1.5"
# At 150%, screens of 1920 x 1080 and of 1600 x 900.
SIZES = [(1280, 720), (1067, 600)] if SCALED else [(1280, 720), (1600, 900)]


def lay_out():
    for _ in range(4):  # a change of size climbs one layout a turn
        QApplication.processEvents()


def fill_rows(form, path):
    for field in form.fields.values():
        if isinstance(field, RowsEditor) and field.option.many:
            for button in field.buttons.values():
                button.click()
        elif isinstance(field, ChoiceOrRowEditor):
            field.set_value("11-15/03-15")
        elif isinstance(field, InputEditor | InputsEditor):
            given = Input(path, var="wind", period="2001/2002")
            field.add(given) if field.option.many else field.take(given)


def open_fully(part):
    """Fields that the data or another field would hide are shown too."""
    for fold in part.findChildren(Fold):
        fold.set_open(True)
    for row in part.form.rows.values() if hasattr(part, "form") else ():
        row.show()
    for fold in part.form.folds.values() if hasattr(part, "form") else ():
        fold.show()


def test_no_form_or_answer_is_clipped_overlaps_or_scrolls_sideways(user, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures", tmp_path / "saved")
    user.open(folder / "project-2.climgui")
    window, workspace, request, flaws = user.window, user.workspace, user.request, []
    assert window.devicePixelRatioF() == (1.5 if SCALED else 1)
    results = [entry for entry in workspace.results if workspace.source_of(entry)]
    steps = [("Data", None), ("Prepare", None), *(("Analyse", name) for name in all_analyses())]
    assert len(results) >= 5
    for at, (step, analysis) in enumerate(steps):
        workspace.choose_result(results[at % len(results)])
        workspace.choose_analysis(analysis or workspace.analysis)
        request.open_step(step)
        fill_rows(request.pages[step].form, folder / "input.nc")
        user.settle()
        for theme in ("light", "dark"):
            window.theme.choose(theme)
            for size in SIZES:
                window.resize(*size)
                open_fully(request.pages[step])
                open_fully(window.answer)
                lay_out()
                flaws += [f"{analysis or step}, {size}: {flaw}" for flaw in flaws_in(window.centralWidget())]
                assert window.size().toTuple() == size and window.answer.isVisible() and request.run_button.isVisible()
                assert len([bar for bar in request.findChildren(QScrollBar) if bar.isVisible()]) <= 1
                assert request.width() == 340 and request.pages[step].parent().parent().height() > 0.5 * size[1]
    assert not flaws, "\n".join(sorted(set(flaws)))


def test_no_form_in_a_dialog_nor_table_is_clipped(user, tmp_path):
    user.open(shutil.copytree(Path(__file__).parents[1] / "fixtures", tmp_path / "saved") / "project-2.climgui")
    window, workspace, flaws = user.window, user.workspace, []
    window.resize(*min(SIZES))
    for entry in list(workspace.results):
        workspace.choose_result(entry)
        for offer in (offer for offer in entry.offers if isinstance(offer.build(workspace.focus), Table)):
            user.show(offer.panel, offer.title)
            lay_out()
            flaws += [f"{offer.title}: {flaw}" for flaw in flaws_in(user.panels[offer.panel])]
    workspace.choose_result(next(entry for entry in workspace.results if entry.result.analysis == "generate"))
    user.settle()
    workspace.add_result(replace(workspace.result, number=0))
    openers = [
        lambda: user.press(window.answer, "Report"),
        lambda: user.press(window.answer, "Figures"),
        lambda: user.menu("Result", "Compare"),
        lambda: user.choose(window.answer.save_button, "The synthetic series"),
        lambda: user.click(user.panels["series"].save_button),
        lambda: user.press(user.request.data, "How it is read"),
    ]
    for open_dialog in openers:
        user.settle()
        open_dialog()
        dialog = user.dialog()
        user.settle()
        open_fully(dialog)
        for theme in ("light", "dark"):
            window.theme.choose(theme)
            dialog.resize(dialog.size().boundedTo(window.size()))
            lay_out()
            flaws += [f"{dialog.windowTitle()}: {flaw}" for flaw in flaws_in(dialog)]
            assert dialog.width() <= window.width() and dialog.height() <= window.height(), dialog.windowTitle()
        dialog.reject()
    assert not flaws, "\n".join(sorted(set(flaws)))


@pytest.mark.skipif(SCALED, reason="this is that run")
def test_the_same_holds_at_150_per_cent():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", __file__, "-k", "no_form"]
    ended = subprocess.run(command, env=os.environ | {"QT_SCALE_FACTOR": "1.5"}, capture_output=True, text=True)
    assert "2 passed" in ended.stdout, ended.stdout


def test_planted_flaws_are_found(qtbot):
    narrow, word, low, wide = (
        QLabel("Realisations"),
        label("Realisations", wrap=True),
        label("a b " * 99, wrap=True),
        QLabel(),
    )
    narrow.setFixedWidth(30)
    word.setFixedWidth(30)
    low.setFixedHeight(14)
    wide.setFixedWidth(900)
    page = holder(column(narrow, word, low, ScrollArea(column(wide))))
    qtbot.addWidget(page)
    page.resize(300, 300)
    page.show()
    word.move(narrow.pos())
    found = " ".join(flaws_in(page))
    for flaw in ("text is cut off", "word is cut off", "lines are cut off", "contents are 900 wide", "overlaps"):
        assert flaw in found


def test_twelve_clusters_and_the_answer_are_in_sight_on_a_small_screen(user, field_file):
    user.window.resize(1280, 720)
    user.open(field_file)
    user.tick(user.request.data.variables, "temperature")
    width = user.request.width()
    user.run("circulation", method=["kmeans"], types=12)
    lay_out()
    rows = user.answer_column.clusters.rows
    assert len(rows) == 12 and user.request.width() == width
    for part in (user.answer_column.answer, *rows):
        assert part.visibleRegion().boundingRect() == part.rect()
