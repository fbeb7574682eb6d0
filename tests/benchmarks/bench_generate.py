"""The built-in generator: time for each simulated year, and the memory of a long run."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import climgui
from tests.benchmarks.harness import Row, best_time, real_data

WAVES = "metocean/resourcecode_hourly_1994-1999.csv"


def rows():
    boston = climgui.open(real_data() / "stations/boston_daily_1949-2010.csv")
    for years in (100, 1000, 10_000):
        seconds = best_time(lambda years=years: climgui.generate(boston, years=years))
        yield Row(f"Generate Boston, a year of {years:,}, with fit and validation", 1000 * seconds / years, unit="ms")

    waves = climgui.open(real_data() / WAVES)
    regimes = climgui.regimes(waves, target="hs")
    seconds = best_time(lambda: climgui.generate(waves, years=10, regimes=regimes, regime=0))
    yield Row("Generate 10 hourly years of one regime, 6 variables", seconds)

    for realisations in (1, 4):
        seconds, megabytes = written(realisations)
        name = f"Write {realisations} x 1,000 hourly years of 5 variables, by the command line"
        yield Row(name, seconds)
        yield Row(f"{name}: peak memory", megabytes / 1000, target="under 1 GB", unit="GB")


def written(realisations):
    variables = [word for name in ("hs", "tp", "dp", "uwnd", "vwnd") for word in ("--var", name)]
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("climgui"), "generate", real_data() / WAVES, *variables, "--quiet"]
        command += ["--years", "1000", "--realisations", str(realisations), "-o", Path(folder) / "out.nc"]
        start = time.perf_counter()
        with subprocess.Popen(command) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
