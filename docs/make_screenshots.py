"""Makes the manual's screenshots by clicking through the examples. It needs a display:

xvfb-run -a -s "-screen 0 1366x768x24" uv run python -m docs.make_screenshots [FOLDER [light|dark]]

Those of the studies are made where CLIMGUI_TEST_DATA names the folder of their files.
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from climgui.analyses import all_analyses
from climgui.gui.app import open_window
from tests.gui.driver import Driver
from tests.gui.test_three_jobs import LIFT, RESIDUAL_LOAD, TYPE_NAMES


def examples(user):
    """Gives each picture's name when the window is ready for it."""
    for name in all_analyses():
        if name != "generate":
            user.workspace.clear()
            user.open_example(name)
            if name == "statistics":
                user.select(site=["Shelf"])
                user.run(window_limit=["hs<2", "ice<0.15"], window_length="24h")
            else:
                user.run()
            yield name
        if name == "regimes":
            user.highlight(1)
            user.take_step("Generate weather from", years=10)
            yield "generate"


def studies(user, data):
    user.workspace.clear()
    user.open(data / "fields/ncep_slp_natlantic_2001-2010.nc")
    user.select(season="DJF", anomaly=True)
    user.start_on("circulation")
    user.add_input("composite_file", "Files")
    user.give_path(data / "stations/ecad_debilt/RR_STAID000162.txt")
    user.run(method=["kmeans"], types=4)
    for cluster, name in enumerate(TYPE_NAMES):
        user.rename(cluster, name)
    user.show("map", "The types in physical units")
    user.restyle("map", title="Winter types over the North Atlantic", letters="a", contour_interval=4)
    user.show("index", "Transitions")
    yield "study-types"

    user.workspace.clear()
    user.open(data / "series/merra2_NE_hourly_2000-2017.csv")
    user.select(season="DJF", derive=RESIDUAL_LOAD)
    user.settle()
    user.tick(user.request.data.variables, "residual", "T2M_degC", "WS50m_m/s")
    user.run("generate", years=100, shift=["T2M_degC=2"])
    user.start_on("statistics")
    user.add_input("compare", "Series of 1:")
    user.run(event="T2M_degC < 2", event_length="2d")
    user.show("series", "Events by month")
    yield "study-winters"

    user.workspace.clear()
    user.open(data / "metocean/nora10_3h_1958-1979.txt")
    user.tick(user.request.data.variables, "HS", "TP", "W10", "D10", "DIRM")
    user.select(period="1970/1979")
    user.run("regimes", target="HS")
    user.start_on("generate")
    user.pick(user.request.analysis.form.fields["regimes"].box, "1:")
    user.run(years=100, **LIFT)
    user.take_step("Statistics of these series")
    user.show("series", "Waiting times")
    user.show("index", "Roses")
    yield "study-waiting"


def take_screenshots(folder, theme):
    window = open_window()
    window.setGeometry(0, 0, 1366, 768)
    window.theme.choose(theme)
    user = Driver(window)
    tours = [examples(user)]
    if data := os.environ.get("CLIMGUI_TEST_DATA"):
        tours.append(studies(user, Path(data).resolve()))
    for name in (name for tour in tours for name in tour):
        user.wait_for_paint()
        window.grab().save(str(folder / f"{name}.png"))
    window.close_unasked()
    QApplication.processEvents()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as settings:
        os.environ["CLIMGUI_SETTINGS"] = settings
        folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("images")
        take_screenshots(folder, sys.argv[2] if sys.argv[2:] else "light")
