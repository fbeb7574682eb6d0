"""Two windows used at random. They meet no internal error, and lose no result that the user did not discard."""

import gc
import os
import shutil
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox

import climgui
from climgui.analyses import all_analyses, result_type
from climgui.core.machine import settings_folder
from climgui.gui.open_results import open_result
from climgui.io.netcdf_writer import write_netcdf
from climgui.io.projects import load_project
from tests.gui.driver import LEFT, wait_until
from tests.records import sample_field

STEPS = 2000
QUICK = {
    "scenarios": {"runs": 1, "pipeline": ("l2", "dtw")},
    "generate": {"years": 3},
    "circulation": {"types": 4, "trainings": 1, "epochs": 3},
    "analogues": {"target": "wind", "method": "tree", "every": "30d"},
}


def tags_of(entries):
    return {entry.result.provenance.created for entry in entries}


class Ledger:
    """What the user may expect to find again. Each run gets a time of its own as a tag, which every copy keeps."""

    def __init__(self, folder):
        self.folder, self.runs, self.made, self.discarded = folder, {}, {}, set()

    def follow(self, workspace):
        start_run = workspace.start_run

        def start_tagged(title, analysis, work, *more):
            tag = (datetime(2030, 1, 1) + timedelta(seconds=len(self.runs))).isoformat() + "Z"

            def tagged(progress):
                result = work(progress).result
                self.made[tag] = replace(result, provenance=replace(result.provenance, created=tag))
                return open_result(self.made[tag])

            start_run(title, analysis, tagged, *more)
            self.runs[tag] = workspace.pending[-1]

        workspace.start_run = start_tagged

    def stop_runs(self, workspace):
        self.discarded |= {tag for tag, run in self.runs.items() if run in workspace.pending}

    @property
    def owed(self):
        """A run that was stopped counts too, unless the user stopped it."""
        return (self.made.keys() | {tag for tag, run in self.runs.items() if run.job.cancelled}) - self.discarded

    def in_file(self, path):
        results = [climgui.load(path)] if path.suffix == ".nc" else load_project(path, result_type).results
        return {result.provenance.created: result for result in results}

    def files(self):
        return sorted(path for path in self.folder.iterdir() if path.suffix in (".nc", ".climgui"))

    def give_up(self, place, users):
        """The user agrees to lose what only this window or file holds."""
        held = {path: set(self.in_file(path)) for path in self.files()}
        held |= {user: tags_of(user.workspace.results) for user in users}
        self.discarded |= held.pop(place, set()).difference(*held.values())


class Walk:
    def __init__(self, new_user, folder, seed):
        self.random, self.new_user, self.counts = Random(seed), new_user, Counter()
        self.field, self.table, self.ledger = folder / "field.nc", folder / "table.csv", Ledger(folder / "saved")
        self.ledger.folder.mkdir()
        self.everyone, self.shown, self.targets = [], [], {}
        self.write_field()
        self.write_table()
        self.user = self.open_window()

    def any_of(self, items):
        return self.random.choice([*items])

    @property
    def users(self):
        return [user for user in self.everyone if user.window.isVisible()]

    @property
    def window(self):
        return self.user.window

    @property
    def workspace(self):
        return self.user.workspace

    def open_window(self):
        user = self.new_user()
        self.everyone.append(user)
        self.ledger.follow(user.workspace)
        for pane in (panel.pane for panel in user.panels.values()):
            pane.drawn.connect(lambda pane=pane: self.shown.append(pane.message.text()))
        user.workspace.told.connect(lambda text: self.counts.update(["saves"] if text.startswith("Saved") else []))
        return user

    def settle(self):
        for _ in range(2):
            wait_until(lambda: all(user.workspace.jobs.idle for user in self.users))

    def step(self):
        if self.user not in self.users:
            self.user = self.any_of(self.users or [self.open_window()])
        if dialog := self.dialog():
            self.answer(dialog)
        else:
            self.any_of(self.looking() if self.random.random() < 0.9 else self.working() + self.keeping())()
        if self.random.random() < 0.2:
            QApplication.processEvents()

    # Dialogs

    def dialog(self):
        return next((each for each in reversed(self.window.findChildren(QDialog)) if each.isVisible()), None)

    def answer(self, dialog):
        if isinstance(dialog, QFileDialog):
            suffix = ".climgui" if "project" in dialog.windowTitle() else ".nc"
            self.give_name(dialog, self.any_of(["a", "b", "run 1.5C"]), suffix)
        elif isinstance(dialog, QMessageBox):
            self.press(dialog, self.any_of(button.text().replace("&", "") for button in dialog.buttons()))
        else:
            dialog.reject()

    def give_name(self, dialog, name, suffix):
        self.targets[self.user] = self.ledger.folder / (name + suffix)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.ledger.folder / name))
        dialog.accept()
        self.settle()

    def press(self, box, text):
        self.counts[text] += 1
        places = {"Discard": self.user, "Replace": self.targets.get(self.user), "Replace it": self.window.projects.path}
        if text in places:
            self.settle()
            self.ledger.give_up(places[text], self.users)
        elif text == "Stop":
            self.ledger.stop_runs(self.workspace)
        next(button for button in box.buttons() if button.text().replace("&", "") == text).click()
        if text in places:
            self.settle()

    # What the user does most

    def looking(self):
        workspace, plots, random = self.workspace, self.window.plots, self.random
        pane = self.any_of(self.user.panels.values()).pane

        def click_a_plot():
            plot = pane.canvas.plots.viewport()
            QTest.mouseClick(plot, LEFT, pos=QPoint(random.randint(1, plot.width()), random.randint(1, plot.height())))

        def set_a_control():
            if pane.current and pane.current.controls:
                control = self.any_of(pane.current.controls)
                workspace.set_control(control.name, self.any_of(control.values))

        return [
            click_a_plot,
            set_a_control,
            lambda: pane.chooser.count() and pane.chooser.activated.emit(random.randrange(pane.chooser.count())),
            lambda: workspace.source and plots.time_bar.step(random.randint(-500, 500)),
            lambda: workspace.toggle_cluster(random.randrange(-1, 3)) if workspace.result else None,
            lambda: workspace.choose_result(self.any_of([None, *workspace.results])),
            lambda: workspace.select({"point": (random.uniform(49, 54), 2)}),
            lambda: workspace.select({"season": self.any_of(["DJF", "XYZ", None])}),
            lambda: workspace.show_variable(self.any_of(["wind", "temperature"])),
            lambda: plots.toggle_maximised(self.any_of(self.user.panels.values())),
        ]

    # Making results

    def working(self):
        window, workspace = self.window, self.workspace
        return [
            *[self.run] * 8,
            *[self.settle] * 2,
            self.cancel,
            self.undo_removal,
            lambda: window.answer.steps.buttons and self.any_of(window.answer.steps.buttons.values()).click(),
            lambda: window.opener.open([self.any_of([self.field, self.table])]),
            lambda: window.opener.open([self.field]),
            workspace.close_current_source,
            workspace.on_result(window.runner.rerun),
            workspace.on_result(lambda entry: entry.has_series and window.opener.open_series(entry)),
            workspace.on_result(self.remove),
            lambda: workspace.pending and workspace.await_run(self.any_of(workspace.pending)),
            workspace.on_result(lambda entry: workspace.relabel(entry, lambda result: result.renamed({0: "A"}))),
            lambda: workspace.select({"derive": self.any_of([(), ("x = wind * 2",), ("x = wnid",)])}),
            window.columns.reset,
        ]

    def run(self):
        workspace = self.workspace
        if not workspace.source:
            self.window.opener.open([self.field])
            self.settle()
        if self.user in self.users and not self.dialog():
            self.read_again()  # meanwhile a project may open in the data's place
        if not workspace.source or self.dialog() or self.user not in self.users:
            return
        name = self.any_of(all_analyses())
        place = {"box": (50, 53, 0, 4), "var": ("wind",)} if name == "circulation" else {"point": (51, 2), "var": ()}
        if not workspace.source.on_grid:
            workspace.select({"point": None, "season": None})
        elif self.random.random() < 0.8:
            workspace.select({**place, "season": None, **({"var": ("wind",)} if name == "scenarios" else {})})
        workspace.set_params(name, dict(QUICK.get(name, {})))
        workspace.choose_analysis(name)
        self.window.runner.run()
        if self.random.random() < 0.6:
            self.settle()

    def cancel(self):
        self.ledger.stop_runs(self.workspace)
        self.workspace.jobs.cancel_all()

    def remove(self, entry):
        self.ledger.discarded |= tags_of([entry])
        self.workspace.remove_result(entry)

    def undo_removal(self):
        self.ledger.discarded -= tags_of(entry for entry, _ in self.workspace.removals[-1:])
        self.workspace.undo_removal()

    # Saving, reopening, the second window, and the inputs

    def keeping(self):
        window = self.window
        return [
            *[window.projects.save] * 3,
            window.projects.save_as,
            *[self.workspace.on_result(window.saver.save_whole)] * 2,
            *[self.reopen] * 3,
            *[self.change_window] * 2,
            self.any_of([window.projects.new, window.close, self.crash]),
            self.edit_an_input,
            self.read_again,
        ]

    def reopen(self):
        if files := self.ledger.files():
            self.counts["reopenings"] += 1
            self.window.opener.open([self.any_of(files)])
            self.any_of([self.run, self.settle, self.settle])()

    def change_window(self):
        path = self.window.projects.path
        self.user = next((user for user in self.users if user is not self.user), None) or self.open_window()
        self.counts["changes of window"] += 1
        if path and not self.dialog() and self.random.random() < 0.5:
            self.window.opener.open([path])
            self.settle()

    def crash(self):
        """Some seconds after the last change. Only the autosave is left, which the next window recovers."""
        self.settle()
        if self.dialog() or self.user not in self.users:
            return
        for act in (self.window.projects.look_at_files, self.window.projects.recovery.keep):
            act()
            self.settle()
        recovery, copies = settings_folder() / "recovery", self.ledger.folder.with_name("copies")
        recovery.mkdir(exist_ok=True)
        shutil.copytree(recovery, copies, ignore=shutil.ignore_patterns("*.lock"))
        self.window.close_unasked()
        wait_until(self.window.isHidden)
        for left in (path for path in copies.iterdir() if not (recovery / path.name).with_suffix(".lock").exists()):
            left.rename(recovery / left.name)
        shutil.rmtree(copies)
        self.user = self.open_window()
        self.window.projects.offer_recovery()
        if box := self.dialog():
            self.press(box, "Recover")
            self.settle()

    def edit_an_input(self):
        self.counts["edits"] += 1
        self.any_of([self.write_field, self.write_table])()
        for user in self.users:
            user.window.changed_files.look()

    def read_again(self):
        if self.window.changed_files.isVisible():
            self.counts["readings again"] += 1
            self.window.changed_files.read_button.click()
            self.settle()

    def write_field(self):
        field = sample_field()
        field["wind"].values *= self.random.uniform(0.9, 1.1)
        write_netcdf(field, self.field.with_name("next.nc"))
        self.field.with_name("next.nc").replace(self.field)

    def write_table(self):
        cell = sample_field(years=6).isel(lat=self.random.randrange(4), lon=0)
        columns = {"temperature (degC)": cell["temperature"].values, "wind (m/s)": cell["wind"].values}
        pd.DataFrame(columns, pd.date_range("2001", periods=cell.sizes["time"], name="time")).to_csv(self.table)

    def go_home(self):
        """Quit every window, and save under a new name whatever it asks about."""
        for number, self.user in enumerate(self.users):  # noqa: B020
            self.settle()
            while dialog := self.dialog():
                dialog.reject()
                self.settle()
            self.window.close()
            self.settle()
            while dialog := self.dialog():
                if isinstance(dialog, QFileDialog):
                    self.give_name(dialog, f"last {number}", ".climgui")
                else:
                    dialog.defaultButton().click()
                self.settle()
            wait_until(self.window.isHidden, 30)


@pytest.fixture
def no_collection_on_workers():
    """A window turns it on again as it closes, being the only one of its process outside the tests."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("seed", [int(seed) for seed in os.environ.get("WALKS", "0").split()])
def test_a_random_walk_meets_no_internal_error_and_loses_no_result(no_collection_on_workers, new_user, tmp_path, seed):
    walk = Walk(new_user, tmp_path, seed)
    for _ in range(STEPS):
        walk.step()
    walk.go_home()
    ledger, refusals = walk.ledger, [message for user in walk.everyone for message in user.refusals]
    for user in walk.everyone:
        user.refusals.clear()
    print(f"{len(ledger.made)} results made, {len(ledger.owed)} kept; {dict(walk.counts)}")
    assert not [text for text in (*refusals, *walk.shown) if "internal error" in text or "against a crash" in text]
    found = [pair for path in ledger.files() for pair in ledger.in_file(path).items()]
    assert not ledger.owed - dict(found).keys()
    for tag, result in found:
        made = ledger.made[tag]
        if result.provenance.fingerprint == made.provenance.fingerprint:  # else a control has changed its numbers
            numbers = [name for name, values in made.data.items() if values.dtype.kind == "f"]
            assert result.data[numbers].equals(made.data[numbers])
    assert ledger.owed and len({result.analysis for result in ledger.made.values()}) >= 3
    assert all(walk.counts[done] for done in ("saves", "reopenings", "changes of window", "edits"))
