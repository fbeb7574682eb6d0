"""The window under rough use."""

import gc
import os
from random import Random

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from climgui.analyses import all_analyses
from climgui.core.result import Result
from climgui.data.source import Source
from tests.gui.driver import LEFT

QUICK = {
    "scenarios": {"runs": 1, "pipeline": ("l2", "dtw")},
    "generate": {"years": 3},
    "circulation": {"types": 4, "trainings": 1, "epochs": 3},
    "analogues": {"target": "wind", "method": "tree", "every": "30d"},
}


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 2000)], ids=["deleted", "truncated"])
def test_an_input_is_lost_while_it_is_open(user, field_file, tmp_path, harm):
    user.open(field_file)
    user.select(point=(51, 2))
    result = user.run("regimes", target="wind", clusters=3)
    harm(field_file)
    user.window.plots.time_bar.step(40)
    user.select(point=(52, 3))
    user.start()
    message = user.take_refusal()
    assert "field.nc" in message and "internal error" not in message
    assert user.workspace.result.result is result
    assert user.export("", tmp_path / "catalogue.csv").stat().st_size


def test_what_is_closed_is_freed(user, field_file):
    def alive():
        gc.collect()
        return {id(each) for each in gc.get_objects() if issubclass(type(each), Source | Result)}

    before = alive()
    for _ in range(3):
        user.open(field_file)
        user.select(point=(51, 2))
        user.run("regimes", target="wind", clusters=3)
        assert len(alive() - before) == 2
        user.workspace.remove_result(user.workspace.result)
        user.workspace.close_current_source()
        user.workspace.removals.clear()
        user.settle()
    assert not alive() - before


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 1))))
def test_a_seeded_random_walk_meets_no_internal_error(with_result, field_file, series_file, seed):
    user, random = with_result, Random(seed)
    window, workspace, plots = user.window, user.workspace, user.window.plots
    panes = [panel.pane for panel in user.panels.values()]
    shown, analysed = [], set()
    for pane in panes:
        pane.drawn.connect(lambda pane=pane: shown.append(pane.message.text()))
    workspace.result_changed.connect(lambda: workspace.result and analysed.add(workspace.result.result.analysis))

    def any_of(items):
        return random.choice([*items])

    def pick_a_view():
        if (chooser := any_of(panes).chooser).count():
            chooser.activated.emit(random.randrange(chooser.count()))

    def click_a_plot():
        plot = any_of(panes).canvas.plots.viewport()
        QTest.mouseClick(plot, LEFT, pos=QPoint(random.randint(1, plot.width()), random.randint(1, plot.height())))

    def set_a_control():
        if (choice := any_of(panes).current) and choice.controls:
            control = any_of(choice.controls)
            workspace.set_control(control.name, any_of(control.values))

    def take_a_step():
        if buttons := window.answer.steps.buttons:
            any_of(buttons.values()).click()

    def run():
        if not workspace.source:
            user.settle()  # a run on closed data, ending after the opening, would show its result without any
            window.opener.open([field_file])
            user.settle()
        name = any_of(all_analyses())
        place = {"box": (50, 53, 0, 4), "var": ("wind",)} if name == "circulation" else {"point": (51, 2), "var": ()}
        if workspace.source.on_grid and random.random() < 0.8:
            workspace.select({**place, "season": None, **({"var": ("wind",)} if name == "scenarios" else {})})
        workspace.set_params(name, dict(QUICK.get(name, {})))
        workspace.choose_analysis(name)
        window.runner.run()
        if random.random() < 0.6:
            user.settle()

    often = [
        pick_a_view,
        click_a_plot,
        set_a_control,
        lambda: plots.time_bar.step(random.randint(-500, 500)),
        lambda: workspace.toggle_cluster(random.randrange(-1, 3)) if workspace.result else None,
        lambda: workspace.choose_result(any_of([None, *workspace.results])),
        lambda: workspace.select({"point": (random.uniform(49, 54), 2)}),
        lambda: workspace.select({"season": any_of(["DJF", "XYZ", None])}),
        lambda: workspace.show_variable(any_of(["wind", "temperature"])),
        lambda: plots.toggle_maximised(any_of(user.panels.values())),
    ]
    seldom = [
        *[run] * 8,
        take_a_step,
        user.settle,
        workspace.jobs.cancel_all,
        lambda: window.opener.open([any_of([field_file, series_file])]),
        lambda: window.opener.open([field_file]),
        window.workspace.close_current_source,
        workspace.on_result(window.runner.rerun),
        workspace.on_result(lambda entry: entry.has_series and window.opener.open_series(entry)),
        workspace.on_result(workspace.remove_result),
        workspace.undo_removal,
        lambda: workspace.pending and workspace.await_run(any_of(workspace.pending)),
        workspace.on_result(lambda entry: workspace.relabel(entry, lambda result: result.renamed({0: "A"}))),
        lambda: workspace.select({"derive": any_of([(), ("x = wind * 2",), ("x = wnid",)])}),
        window.columns.reset,
    ]
    for _ in range(2000):
        any_of(often if random.random() < 0.94 else seldom)()
        if random.random() < 0.2:
            QApplication.processEvents()
    user.settle()
    assert not [message for message in (*user.refusals, *shown) if "internal error" in message]
    assert len(analysed) >= 3
    user.refusals.clear()
