"""Makes the manual's screenshots by clicking through the examples. It needs a display:

xvfb-run -a -s "-screen 0 1366x768x24" uv run python -m docs.make_screenshots [FOLDER [light|dark]]
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from climgui.analyses import all_analyses
from climgui.gui.app import open_window
from tests.gui.driver import Driver


def take_screenshots(folder, theme):
    window = open_window()
    window.setGeometry(0, 0, 1366, 768)
    window.theme.choose(theme)
    user = Driver(window)

    def save(name):
        user.settle()
        window.grab().save(str(folder / f"{name}.png"))

    for name in all_analyses():
        if name != "generate":
            window.workspace.clear()
            user.open_example(name)
            user.run()
            save(name)
        if name == "regimes":
            user.highlight(1)
            user.take_step("Generate weather from", years=10)
            save("generate")
    window.close_unasked()
    QApplication.processEvents()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as settings:
        os.environ["CLIMGUI_SETTINGS"] = settings
        folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("images")
        take_screenshots(folder, sys.argv[2] if sys.argv[2:] else "light")
