"""Timing beside a peer. A benchmark is a module `bench_*.py` here whose `rows()` yields `Row`s."""

import os
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Row:
    name: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: str = ""
    unit: str = "s"

    def __str__(self):
        against = (
            f"{self.peer} {self.theirs:.3g} {self.unit} | {self.theirs / self.ours:.3g}x" if self.theirs else " | "
        )
        return f"| {self.name} | {self.ours:.3g} {self.unit} | {against} | {self.target} |"


def best_time(work, repeats=3):
    """The fastest of several runs, which leaves out compiling and imports."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def real_data():
    return Path(os.environ["CLIMGUI_TEST_DATA"]).resolve()
