"""Starting the window. Only Qt, numpy and pyqtgraph load before its first paint."""

import gc
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from climgui.core.errors import explain_failure
from climgui.gui.display import check_display

if TYPE_CHECKING:
    from climgui.gui.window import Window

# Qt's calls give up the GIL, and beside a busy worker each would wait this long to get it back.
_SWITCH_SECONDS = 0.0002


def start(files: list[str], example: str | None) -> int:
    check_display()
    from PySide6.QtWidgets import QApplication

    application = QApplication.instance() or QApplication(["climgui"])
    window = open_window()
    warmups: list[Any] = []

    def begin() -> None:
        window.workspace.jobs.start("", lambda _: warmups.append(_start_warmup()), lambda _: gc.freeze())
        window.projects.offer_recovery()
        if example:
            window.opener.open_example(example)
        if files:
            window.opener.open([Path(file) for file in files])

    window.painted.connect(begin)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        return application.exec()
    finally:
        for warmup in warmups:
            warmup.stop()


def open_window() -> "Window":
    """The window on the screen, with this process set up for it."""
    from PySide6.QtWidgets import QApplication

    from climgui.gui.window import Window

    QApplication.setApplicationName("climgui")
    QApplication.setDesktopFileName("climgui")
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = Window()

    def show_failure(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.workspace.refused.emit(explain_failure(error))

    sys.excepthook = show_failure
    window.show()
    return window


def _start_warmup() -> Any:
    from climgui.api.warmup import start_warmup

    return start_warmup()
