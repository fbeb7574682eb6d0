"""Timing beside a peer. A benchmark is a module `bench_*.py` here whose `rows()` yields `Row`s.

One whose table has other columns names them in `COLUMNS`, and yields `table_row`s.
"""

import os
import subprocess
import sys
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


def table_row(*cells):
    return f"| {' | '.join(cells)} |"


def best_time(work, repeats=3):
    """The fastest of several runs, which leaves out compiling and imports."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compared(name, ours, peer, theirs, target="", repeats=3):
    """A row of the time waited, and one of the CPU time of all threads and children, which a busy machine keeps."""

    def costs(work):
        start, used = time.perf_counter(), _cpu_time()
        work()
        return time.perf_counter() - start, _cpu_time() - used

    runs = [(*costs(ours), *costs(theirs)) for _ in range(repeats)]
    wall, cpu, their_wall, their_cpu = map(min, zip(*runs, strict=True))
    yield Row(name, wall, peer, their_wall, target)
    yield Row("The same in CPU time", cpu, peer, their_cpu)


def _cpu_time():
    return time.process_time() + os.times().children_user + os.times().children_system


def command_cost(*words):
    """The seconds and peak gigabytes of one climgui command.

    A small process starts it, because a child's peak memory would begin at the size of this one.
    """
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, Path(__file__).parents[2] / "main.py", *map(str, words), "--quiet"]
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", watcher, *command]))
    return time.perf_counter() - start, gigabytes(peak)


def gigabytes(max_rss):
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e9


def real_data():
    return Path(os.environ["CLIMGUI_TEST_DATA"]).resolve()
