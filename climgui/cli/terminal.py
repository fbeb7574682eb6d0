"""Progress on a terminal."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from climgui.core.progress import Progress

_BAR_WIDTH = 24


@contextmanager
def progress_bar(workers: int | None = None, quiet: bool = False) -> Iterator[Progress]:
    """A bar on standard error, drawn only where someone is watching and wiped at the end."""
    if quiet or not sys.stderr.isatty():
        yield Progress(workers=workers)
        return
    last_drawn = 0.0

    def draw(fraction: float, text: str) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn > 0.1:
            last_drawn = time.monotonic()
            line = f"[{'#' * int(fraction * _BAR_WIDTH):.<{_BAR_WIDTH}}] {fraction:4.0%} {text}"
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{line:<{width}.{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield Progress(draw, workers=workers)
    finally:
        print("\r" + " " * (shutil.get_terminal_size().columns - 1) + "\r", end="", file=sys.stderr, flush=True)
