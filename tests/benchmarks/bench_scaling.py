"""Each analysis with its defaults on made data: through the three front ends, and at ten times the size.

A size is length × sites or cells × variables × members. The API's time includes opening the file, the command's also
starting and saving, and the window's runs from Run to the panels drawn. Compiling is left out.
`ANALYSES=regimes,adjust` runs only those.
"""

import os
import shutil
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

from numba.core import event

import climgui
from climgui.core.machine import cache_folder
from tests.benchmarks.bench_window import delays_until, fill_in
from tests.benchmarks.harness import best_time, command_cost, table_row
from tests.benchmarks.workloads import DIMENSIONS, WORKLOADS

COLUMNS = ("Analysis", "Ten times the", "Size", "API", "Growth", "Command", "Its peak memory", "Window")


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    warnings.simplefilter("ignore", climgui.DataWarning)
    with tempfile.TemporaryDirectory() as settings:
        os.environ["CLIMGUI_SETTINGS"] = settings
        from PySide6.QtWidgets import QApplication

        from climgui.gui.app import open_window

        application = QApplication([])
        window = open_window()
        window.resize(1366, 768)
        for analysis in os.environ.get("ANALYSES", ",".join(WORKLOADS)).split(","):
            yield from growth(analysis, window)
        window.close_unasked()
        application.processEvents()


def growth(analysis, window):
    """The command and the window add to the API's time only what is saved or drawn, so they take two of the sizes."""
    workload = WORKLOADS[analysis]
    for dimension in ("", *(each for each in DIMENSIONS if each in workload.dimensions)):
        size = workload.size.tenfold(dimension) if dimension else workload.size
        with tempfile.TemporaryDirectory() as folder:
            path, options = workload.write(Path(folder), size)
            seconds = once_compiled(partial(by_api, analysis, path, options), 1 if dimension else 3)
            if not dimension:
                usual = seconds
            cells = [
                analysis,
                dimension,
                str(size),
                f"{seconds:.2f} s",
                f"× {seconds / usual:.1f}" if dimension else "",
            ]
            if dimension in ("", "length"):
                command, peak = by_command(analysis, path, options)
                cells += [f"{command:.1f} s", f"{peak:.2f} GB", f"{by_window(window, analysis, path, options):.1f} s"]
            yield table_row(*cells, *[""] * (len(COLUMNS) - len(cells)))


def once_compiled(work, repeats):
    """The best time. A larger size may need another kernel, and is then run again."""
    with event.install_recorder("numba:compile") as compilations:
        seconds = best_time(work, repeats)
    return min(seconds, best_time(work, 1)) if compilations.buffer else seconds


def forget_checkpoints():
    """So that the next run does all the work."""
    shutil.rmtree(cache_folder() / "checkpoints", ignore_errors=True)


def by_api(analysis, path, options):
    forget_checkpoints()
    getattr(climgui, analysis)(path, **options)


def by_command(analysis, path, options):
    forget_checkpoints()
    flags = [
        f"--{option.replace('_', '-')}={value}"
        for option, values in options.items()
        for value in (values if isinstance(values, tuple) else [values])
    ]
    return command_cost(analysis, path, *flags, "-o", path.with_name("out.nc"))


def by_window(window, analysis, path, options):
    forget_checkpoints()
    fill_in(window, analysis, path, options)
    started = time.perf_counter()
    window.runner.run()
    delays_until(lambda: window.workspace.jobs.idle)
    seconds = time.perf_counter() - started
    assert window.workspace.result, window.workspace.problem
    window.workspace.clear()
    return seconds
