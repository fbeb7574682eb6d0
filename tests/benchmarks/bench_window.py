"""The window: its start, and how promptly it answers while work is under way. Offscreen by default."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

from tests.benchmarks.harness import Row, best_time

BARE = """
import os, pyqtgraph
application = pyqtgraph.mkQApp()
window = pyqtgraph.PlotWidget()
window.plot([1, 3, 2])
window.resize(1366, 768)
window.show()
application.processEvents()
os._exit(0)
"""
OURS = """
import os
from climgui.cli import main
from climgui.gui import app

def watched(open_window=app.open_window):
    window = open_window()
    window.painted.connect(lambda: os._exit(0))
    return window

app.open_window = watched
main([])
"""


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLIMGUI_SETTINGS"] = os.environ["CLIMGUI_CACHE"] = folder
        ours, bare = (
            best_time(lambda s=s: subprocess.run([sys.executable, "-c", s], check=True), 5) for s in (OURS, BARE)
        )
        yield Row("From launch to the first paint", ours, "a bare pyqtgraph window", bare, "at most 3 times as long")

        from PySide6.QtWidgets import QApplication

        from climgui.gui.app import open_window

        application = QApplication([])
        window = open_window()
        window.resize(1366, 768)
        window.workspace.refused.connect(print)
        yield from rounds_of_work(window, Path(folder))
        yield from while_jobs_run(window, Path(folder))
        yield stepping_the_map(window, Path(folder))
        window.close_unasked()
        application.processEvents()


def delays_until(condition):
    """Runs the event loop, and gives by how many ms a 5 ms timer was late each time."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer, ticks = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return np.maximum(1000 * np.diff(ticks) - 5, 0)


def fill_in(window, analysis, path, options):
    from climgui.gui.open_sources import split_options

    window.opener.open([path])
    delays_until(lambda: window.workspace.jobs.idle)
    window.workspace.fill_forms(analysis, *split_options(options))


def while_jobs_run(window, folder):
    from tests.benchmarks.workloads import WORKLOADS

    workspace, jobs, cancels = window.workspace, window.workspace.jobs, []
    for (analysis, workload), is_long in itertools.product(WORKLOADS.items(), (False, True)):
        size = workload.size.tenfold("length") if is_long else workload.size
        path, options = workload.write(Path(tempfile.mkdtemp(dir=folder)), size)
        fill_in(window, analysis, path, options)
        started = time.perf_counter()
        window.runner.run()
        delays, drawing = delays_until(lambda: not jobs.visible), delays_until(lambda: jobs.idle)
        took = time.perf_counter() - started
        yield Row(f"{analysis}, {size}: from Run to the panels drawn", took)
        yield Row(
            "Event-loop delay while it runs, 99th percentile", np.percentile(delays, 99), target="under 50", unit="ms"
        )
        yield Row("The longest, drawing the result included", max(*delays, *drawing), target="under 250", unit="ms")

        for share in (0.05, 0.2, 0.5):
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
            until = time.perf_counter() + share * took
            window.runner.run()
            delays_until(lambda until=until: time.perf_counter() > until)
            for job in jobs.visible:
                jobs.cancel(job)
                cancelled = time.perf_counter()
                delays_until(lambda: not jobs.visible)
                cancels.append((time.perf_counter() - cancelled, f"{analysis}, {size}"))
        workspace.clear()
    yield Row(f"Cancel, the slowest of {len(cancels)} ({max(cancels)[1]})", max(cancels)[0], target="under 1")


def rounds_of_work(window, folder, rounds=200):
    from climgui.io.netcdf_writer import write_netcdf
    from tests.records import sample_field

    write_netcdf(sample_field(), folder / "field.nc")
    workspace, sizes = window.workspace, []
    analyses = itertools.cycle(["scenarios", "regimes", "generate", "circulation", "analogues"])
    for _, analysis in zip(range(rounds), analyses, strict=False):
        window.opener.open([folder / "field.nc"])
        delays_until(lambda: workspace.jobs.idle)
        place = {} if analysis == "circulation" else {"point": (51, 2)}
        workspace.fill_forms(analysis, {}, place | {"var": () if analysis == "regimes" else ("wind",)})
        window.runner.run()
        delays_until(lambda: workspace.jobs.idle)
        workspace.remove_result(workspace.result)
        window.workspace.close_current_source()
        delays_until(lambda: workspace.jobs.idle)
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    for last in (50, 100, rounds):
        yield Row(f"Memory after {last} rounds of open, run and close", np.median(sizes[last - 10 : last]), unit="MB")


def stepping_the_map(window, folder, steps=60):
    from PySide6.QtCore import QEventLoop

    from climgui.io.netcdf_writer import write_netcdf
    from tests.records import time_axis

    y, x = np.mgrid[-1:1:412j, -1:1:424j]
    grid = {"lat": (("y", "x"), 50 + 22 * y - 5 * x**2), "lon": (("y", "x"), 10 + x * (35 + 14 * y))}
    values = np.sin(6 * x + 0.1 * np.arange(steps + 1)[:, None, None]) * np.cos(5 * y)
    field = {"tas": (("time", "y", "x"), values.astype("float32"), {"units": "K"})}
    write_netcdf(xr.Dataset(field, {"time": time_axis(steps + 1), **grid}), folder / "curved.nc")
    window.opener.open([folder / "curved.nc"])
    delays_until(lambda: window.workspace.jobs.idle)

    pane, loop = window.plots.panels["map"].pane, QEventLoop()
    pane.drawn.connect(loop.quit)
    started = time.perf_counter()
    for _ in range(steps):
        window.plots.time_bar.step(1)
        loop.exec()
        pane.repaint()
    rate = steps / (time.perf_counter() - started)
    return Row("Stepping a curvilinear 412 x 424 map: read, drawn and painted", rate, target="30", unit="frames/s")
