"""Working the real window as a user does, by clicks and keys."""

import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QScrollArea,
    QToolButton,
    QWidget,
)

from climgui.analyses import all_analyses
from climgui.core.rows import match_cells, split_cells
from climgui.gui.editors.lists import NAME
from climgui.gui.editors.plain import PeriodEditor
from climgui.gui.editors.rows import ChoiceOrRowEditor, RowsEditor
from climgui.gui.export_dialog import ExportDialog
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.plot_view import PageView
from climgui.gui.report_dialog import ReportDialog
from climgui.gui.widgets import Fold
from tests.gui.canvas.pointer import position_of

LEFT = Qt.MouseButton.LeftButton


def wait_until(condition, seconds=240):
    """Sleeps between looks, because Qt's own waiting keeps the GIL from the workers."""
    deadline = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if found := condition():
            return found
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


class Driver:
    def __init__(self, window):
        self.window, self.workspace, self.panels = window, window.workspace, window.plots.panels
        self.request, self.answer_column, self.refusals = window.request, window.answer, []
        self.workspace.refused.connect(self.refusals.append)

    def settle(self):
        for _ in range(2):  # widgets made by the last job show on the next turn
            wait_until(lambda: self.workspace.jobs.idle)

    def wait_for_paint(self):
        """A grid of plots is painted over several turns, so a picture taken sooner may lack its last rows."""
        self.settle()
        pages = [page for page in self.window.findChildren(PageView) if page.isVisible()]
        self.window.grab()
        wait_until(lambda: not any(page.tiles[number].stale for page in pages for number in page.in_sight()))

    def take_refusal(self):
        """The message in the banner. Any that a test does not take fails it."""
        self.settle()
        assert self.window.banner.isVisible() and self.window.banner.text.text() == self.refusals[-1]
        return self.refusals.pop()

    @property
    def news(self):
        return self.window.status.news.text()

    def view(self, panel):
        self.settle()
        pane = self.panels[panel].pane
        assert pane.canvas.view is not None, pane.message.text()
        return pane.canvas.view

    def facts(self):
        """Of the variable shown."""
        self.settle()
        rows = self.window.request.data.facts
        texts = [rows.itemAt(number).widget().text() for number in range(rows.count())]
        return dict(zip(texts[::2], texts[1::2], strict=True))

    # Widgets

    def click(self, widget, where=None):
        self._reach(widget)
        QTest.mouseClick(widget, LEFT, pos=where or QPoint(10, widget.height() // 2))

    def press(self, parent, text):
        self._reach(parent)
        buttons = [button for button in parent.findChildren(QAbstractButton) if button.isVisible()]
        self.click(next(button for button in buttons if button.text().replace("&", "").startswith(text)))

    def type(self, line, text, enter=True):
        self._reach(line)
        line.setFocus()
        line.selectAll()
        QTest.keyClick(line, Qt.Key.Key_Delete)
        QTest.keyClicks(line, text) if text.isascii() else line.insert(text)
        if enter:
            QTest.keyClick(line, Qt.Key.Key_Return)

    def pick(self, box, text):
        self._reach(box)
        texts = [box.itemText(row) for row in range(box.count())]
        assert any(item.startswith(text) for item in texts), texts
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(next(r for r, t in enumerate(texts) if t.startswith(text)), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def click_item(self, listing, row, on_tick=False):
        self._reach(listing)
        listing.scrollToItem(listing.item(row))
        place = listing.visualItemRect(listing.item(row))
        QTest.mouseClick(listing.viewport(), LEFT, pos=QPoint(10 if on_tick else 60, place.center().y()))

    def tick(self, listing, *names):
        rows = [listing.item(row).data(NAME) for row in range(listing.count())]
        for name in names:
            self.click_item(listing, rows.index(name), on_tick=True)

    def fill(self, form, **values):
        """Text is typed or picked, a list is ticked, a tuple is typed part by part, and True is a click.

        For rows, the list holds what the command line takes, and its parts are typed into their cells.
        """
        for name, value in values.items():
            self.settle()  # choices may come from a worker
            field = form.fields[name]
            lines, box = field.findChildren(QLineEdit), field.findChild(QComboBox)
            if value is True:
                self.click(field.box)
            elif isinstance(field, RowsEditor):
                self._fill_rows(field, value)
            elif isinstance(field, ChoiceOrRowEditor) and match_cells(field.cells.declared, value):
                self.pick(field.box, *field.option.rows)
                self._fill_cells(field.cells, value)
            elif isinstance(field, ChoiceOrRowEditor):
                self.type(field.line, value)
            elif isinstance(field, PeriodEditor):
                for line, end in zip(lines, value.split("/"), strict=True):
                    self.type(line, end)
            elif isinstance(value, list):
                self.click(box)
                self.press(box, "None")
                for item in value:
                    self.tick(box.list, item) if item in box.choices else self.type(box.entry, item)
                self.press(box, "Done")
            elif lines:
                for line, part in zip(lines, value if isinstance(value, tuple) else [value], strict=True):
                    self.type(line, str(part))
            else:
                self.pick(box, field.option.titles.get(value, str(value)))

    def _fill_rows(self, field, values):
        for row in list(field.rows) if field.option.many else ():
            self.click(row.findChild(QToolButton))
        for value in values if field.option.many else [values]:
            if field.option.many:
                self.click(field.buttons[field.form_of(value)] if field.option.rows else field.add_button)
            self._fill_cells(field.rows[-1], value)

    def _fill_cells(self, row, value):
        for cell, widget, text in zip(row.declared, row.cells, split_cells(row.declared, value), strict=True):
            if cell.kind == "choice":
                self.pick(widget, cell.choices[text])
            elif text or cell.kind != "site":  # which is hidden where the data have only one
                self.type(getattr(widget, "line", widget), text, enter=False)
                if cell.kind == "formula":
                    widget.names.hide()
        QTest.keyClick(widget, Qt.Key.Key_Return)

    def menu(self, *path):
        actions = self.window.menuBar().actions()
        for text in path:
            action = next(action for action in actions if action.text().replace("&", "").startswith(text))
            assert action.isEnabled(), text
            if action.menu():
                action.menu().aboutToShow.emit()
                actions = action.menu().actions()
        action.trigger()

    def choose(self, button, text):
        """From a button's menu."""
        self._reach(button)
        button.menu().aboutToShow.emit()
        next(action for action in button.menu().actions() if action.text().startswith(text)).trigger()

    def click_plot(self, panel, x, y):
        self.view(panel)
        canvas = self.panels[panel].canvas
        QTest.mouseClick(canvas.plots.viewport(), LEFT, pos=position_of(canvas, x, y))
        self.settle()

    def _reach(self, widget):
        """Open the step and the fold that hold it, and scroll there."""
        QApplication.processEvents()
        request = self.window.request
        for step, page in request.pages.items():
            if page.isAncestorOf(widget) and request.step != step:
                QTest.mouseClick(request.headings[step], LEFT)
        for fold in widget.window().findChildren(Fold):
            if fold.body.isAncestorOf(widget) and not fold.button.isChecked():
                self.click(fold.button)
        QApplication.processEvents()
        assert widget.isVisible() and widget.isEnabled()
        parent = widget
        while parent := parent.parentWidget():
            if isinstance(parent, QScrollArea):
                parent.ensureWidgetVisible(widget)

    # Dialogs

    def dialog(self, kind=QDialog):
        return wait_until(lambda: next((d for d in self.window.findChildren(kind) if d.isVisible()), None), 30)

    def answer(self, text):
        self.press(self.dialog(QMessageBox), text)
        self.settle()

    def give_path(self, path, overwrite=False):
        dialog = self.dialog(QFileDialog)
        self.type(line := dialog.findChild(QWidget, "fileNameEdit"), str(path), enter=False)
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.settle()
        if overwrite:
            self.answer("Replace")
        return path

    # Whole steps

    def open(self, path):
        assert path.exists()  # or Qt would wait for an answer to its own warning
        self.menu("File", "Open…")
        self.give_path(path)

    def open_example(self, analysis):
        self.click(self.window.welcome.cards[analysis])
        self.settle()

    def select(self, **values):
        for name, value in values.items():
            page = self.request.data if name in self.request.data.form.fields else self.request.preparation
            self.fill(page.form, **{name: value})

    def problem(self, name):
        """What the form says at an option's field."""
        self.settle()
        row = next(page.form.rows[name] for page in self.request.pages.values() if name in page.form.rows)
        return "" if row.problem.isHidden() else row.problem.text()

    def start_on(self, analysis):
        self.pick(self.request.analysis.chooser, all_analyses()[analysis].title)
        self.settle()

    def add_input(self, role, choice):
        self.choose(self.request.analysis.form.fields[role].add_button, choice)

    def start(self, analysis=None, **values):
        dock = self.window.request.analysis
        if analysis:
            self.pick(dock.chooser, all_analyses()[analysis].title)
        self.fill(dock.form, **values)
        self.settle()  # or whether the check has ended would be left to chance
        self.click(self.request.run_button)

    def run(self, analysis=None, **values):
        self.start(analysis, **values)
        return self.result()

    def result(self):
        self.settle()
        assert not self.refusals
        return self.workspace.result.result

    def highlight(self, cluster):
        self.click(self.answer_column.clusters.rows[cluster], QPoint(60, 8))
        self.settle()

    def rename(self, cluster, name):
        label = self.answer_column.clusters.rows[cluster].name
        self.window.activateWindow()
        QTest.mouseDClick(label, LEFT)
        self.type(label.line, name)
        self.settle()

    def take_step(self, start, **numbers):
        steps = self.window.answer.steps
        for form in steps.forms.values():
            self.fill(form, **numbers)
        self.click(next(button for text, button in steps.buttons.items() if text.startswith(start)))
        return self.result()

    def show(self, panel, title):
        self.pick(self.panels[panel].pane.chooser, title)
        return self.view(panel)

    def look_at_everything(self):
        for name, panel in self.panels.items():
            for choice in reversed(panel.pane.choices):
                self.show(name, choice.title)
                assert not panel.grab().isNull()

    def export(self, title, path, **layout):
        self.choose(self.answer_column.save_button, title)
        self.lay_out(**layout)
        return self.give_path(path)

    def lay_out(self, **layout):
        """Only series are asked for their layout."""
        self.settle()
        if isinstance(dialog := self.dialog(), ExportDialog) or layout:
            self.fill(dialog.form, **layout)
            self.click(dialog.save_button)
            self.settle()

    def save_report(self, path):
        """From the open dialog, in the one format that the name ends in."""
        dialog = self.dialog(ReportDialog)
        for format, box in dialog.formats.items():
            if box.isChecked() != (format == path.suffix[1:]):
                self.click(box, QPoint(8, box.height() // 2))
        self.click(dialog.save_button)
        self.give_path(path)
        self.press(dialog, "Close")
        return path

    def save_figure(self, panel, path, **style):
        self.view(panel)
        self.click(self.panels[panel].save_button)
        dialog = self.dialog(FigureDialog)
        self.fill(dialog.form, format=path.suffix[1:], **style)
        self.settle()
        assert not dialog.preview.pixmap().isNull(), dialog.preview.text()
        self.click(dialog.save_button)
        return self.give_path(path)

    def restyle(self, panel, **style):
        self.view(panel)
        self.click(self.panels[panel].style_button)
        dialog = self.dialog(FigureDialog)
        self.fill(dialog.form, **style)
        self.click(dialog.apply_button)
        self.settle()
