"""`python -m tests.benchmarks [NAME...]` runs the benchmarks, each in its own process, beside their peers."""

import resource
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tests.benchmarks.harness import gigabytes, table_row


def run_here(name):
    benchmark = import_module(f"tests.benchmarks.bench_{name}")
    columns = getattr(benchmark, "COLUMNS", ("Case", "climgui", "Peer", "Ratio", "Target"))
    print(f"\n## {name}\n\n{table_row(*columns)}\n{'|---' * len(columns)}|", flush=True)
    for row in benchmark.rows():
        print(row, flush=True)
    peak = gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(f"\nPeak memory, peers included: {peak:.2f} GB")


names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
if len(names) == 1:
    run_here(names[0])
else:
    sys.exit(max([subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names]))
