"""Starting the window. Only Qt, numpy and pyqtgraph load before its first paint."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import sys
import traceback
from types import TracebackType
from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError

if TYPE_CHECKING:
    from climgui.gui.main_window import MainWindow


# Qt's calls give up the GIL, and beside a busy worker each would wait this long to get it back.
_SWITCH_SECONDS = 0.0002

# Each library with its package on Debian and Ubuntu.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WITHOUT_WINDOW = "The commands in `climgui --help` work without a window."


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
            window.opener.open_patterns(files)

    window.painted.connect(begin)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        return application.exec()
    finally:
        for warmup in warmups:
            warmup.stop()


def open_window() -> MainWindow:
    """The window on the screen, with this process set up for it."""
    from PySide6.QtWidgets import QApplication

    from climgui.gui.jobs import failure_of
    from climgui.gui.main_window import MainWindow

    QApplication.setApplicationName("climgui")
    QApplication.setDesktopFileName("climgui")
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = MainWindow()

    def show_failure(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.workspace.refused.emit(failure_of(error))

    sys.excepthook = show_failure
    window.show()
    return window


def _start_warmup() -> Any:
    from climgui.api.warmup import start_warmup

    return start_warmup()


def check_display() -> None:
    """Qt aborts where it cannot open a window. This finds the usual causes first, and names them."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    on_x11 = platform == "xcb"
    if on_x11 and not os.environ.get("DISPLAY"):
        raise ClimguiError(f"There is no display for the window. Use a desktop, or `ssh -X`. {_WITHOUT_WINDOW}")
    needed = _ALWAYS | _FOR_X11 if on_x11 else _ALWAYS
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        raise ClimguiError(
            "The window needs system libraries that are not installed. "
            f"On Debian or Ubuntu: sudo apt install {' '.join(missing)}"
        )
    if on_x11 and not _display_answers():
        raise ClimguiError(f"The display {os.environ['DISPLAY']} does not answer. Check DISPLAY. {_WITHOUT_WINDOW}")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    """The connection stays open, since a bare X server resets when its last client leaves."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
