"""Commands on small files, each in a new process, where starting is most of the wait."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.bench_reading import write_hours
from tests.benchmarks.bench_tables import weather
from tests.benchmarks.harness import compared

ROOT = Path(__file__).parents[2]


def python(*words):
    return partial(subprocess.run, [sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def rows():
    compileall.compile_dir(ROOT / "climgui", quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as name:
        field, table, out = (Path(name, file) for file in ("field.nc", "table.csv", "out.csv"))
        write_hours(field, np.arange(365), (10, 12))
        weather(2000).to_csv(table)
        # Naming the engine spares xarray the import of every other.
        opens_field = f"import xarray; data = xarray.open_dataset({str(field)!r}, engine='netcdf4')"
        opens_table = f"import pandas, xarray; data = pandas.read_csv({str(table)!r}, parse_dates=[0], index_col=0)"
        cases = {
            "info on a small NetCDF file": (["info", field], "xarray, imported and opening it", opens_field, "1x"),
            "info on a small CSV": (["info", table], "xarray imported, and pandas reading it", opens_table, "1x"),
            "extract of a point to CSV": (
                ["extract", field, "--point", "50,5", "-o", out],
                "xarray",
                f"{opens_field}; data.t2m[:, 5, 5].to_pandas().to_csv({str(table)!r} + '.out')",
                "",
            ),
        }
        for case, (words, peer, code, target) in cases.items():
            yield from compared(case, python(ROOT / "main.py", *words), peer, python("-c", code), target, repeats=5)
