"""Starting the real program in its own process."""

import os
import shutil
import subprocess
import sys

import pytest

from climgui.core.errors import ClimguiError
from climgui.gui import app

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="X11 is checked on Linux only")

# Runs the real entry point, reports on its first paint and first drawn series, and quits.
WATCHED = """
import sys
from climgui.cli import main
from climgui.gui import app

def watched(open_window=app.open_window):
    from PySide6.QtWidgets import QApplication
    window = open_window()
    heavy = {"xarray", "pandas", "scipy", "numba", "matplotlib", "netCDF4", "sklearn"}
    window.painted.connect(lambda: print(QApplication.platformName(), sorted(heavy & sys.modules.keys())))
    pane = window.plots.panels["series"].pane
    pane.drawn.connect(lambda: pane.canvas.view and (print(pane.canvas.view.y.label), window.close()))
    return window

app.open_window, app._start_warmup = watched, lambda: type("Idle", (), {"stop": lambda self: None})()
sys.exit(main(sys.argv[1:]))
"""


def without_display():
    return {k: v for k, v in os.environ.items() if k not in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")}


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_the_window_starts_on_x11_before_any_heavy_library(series_file):
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE) as server:
        try:
            environment = without_display() | {"DISPLAY": ":" + server.stdout.readline().decode().strip()}
            command = [sys.executable, "-c", WATCHED, series_file]
            ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        finally:
            server.terminate()
    assert (ended.returncode, ended.stdout.splitlines()) == (0, ["xcb []", "temperature"]), ended.stderr
    assert "Traceback" not in ended.stderr


@linux_only
def test_no_display_is_told_in_words():
    command = [sys.executable, "-c", "from climgui.cli import main; raise SystemExit(main([]))"]
    ended = subprocess.run(command, env=without_display(), capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and ended.stderr.startswith("climgui: There is no display")


@linux_only
def test_a_missing_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":unused")
    monkeypatch.setattr(app, "_loads", lambda library: "cursor" not in library)
    with pytest.raises(ClimguiError, match=r"apt install libxcb-cursor0$"):
        app.check_display()
