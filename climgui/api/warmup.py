"""Compiling the kernels before the user needs them.

It happens in a child process, because compiling holds the GIL and would make the window stutter.
"""

import contextlib
import multiprocessing
from multiprocessing.process import BaseProcess
from pathlib import Path

from climgui import __version__
from climgui.core.machine import cache_folder


class Warmup:
    def __init__(self, process: BaseProcess | None) -> None:
        self.process = process

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()


def start_warmup() -> Warmup:
    if _done_marker().exists():
        return Warmup(None)
    process = multiprocessing.get_context("spawn").Process(target=_warm_up, daemon=True)
    process.start()
    return Warmup(process)


def _done_marker() -> Path:
    return cache_folder() / "kernels" / f"warm-{__version__}"


def _warm_up() -> None:
    """Running each example compiles just what a default run needs, and leaves the examples ready too."""
    import psutil

    from climgui.analyses import all_analyses
    from climgui.analyses.run import run
    from climgui.api import example
    from climgui.core.errors import ClimguiError
    from climgui.core.progress import Progress

    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    # Without a cache to write to there is nothing to gain, and a real run will say why.
    with contextlib.suppress(OSError, ClimguiError):
        for name, analysis in all_analyses().items():
            run(name, example(analysis.example), dict(analysis.example_options), Progress(workers=1))
        _done_marker().parent.mkdir(parents=True, exist_ok=True)
        _done_marker().touch()
