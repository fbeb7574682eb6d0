"""The built-in generator: time for each simulated year beside the R package weathergen, and a long run's memory."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import climgui
from tests.benchmarks.harness import Row, best_time, command_cost, real_data

BOSTON = "stations/boston_daily_1949-2010.csv"
WAVES = "metocean/resourcecode_hourly_1994-1999.csv"
R_YEARS = 5

# Without these attached, wgen_daily fails or takes the wrong `lag`. Loading and a first year are left out of its time.
WGEN_DAILY = f"""
if (!nzchar(system.file(package = "weathergen"))) quit()
suppressPackageStartupMessages({{library(zoo); library(lubridate); library(dplyr); library(weathergen)}})
days <- read.csv(commandArgs(TRUE)[1])
days$TEMP <- (days$TMAX + days$TMIN) / 2
observed <- zoo(days[c("PRCP", "TEMP", "TMIN", "TMAX", "WIND")], as.Date(days$time))
set.seed(1)
first <- wgen_daily(observed, n_year = 1)
cat(system.time(wgen_daily(observed, n_year = {R_YEARS}))[["elapsed"]])
"""


def rows():
    boston = climgui.open(real_data() / BOSTON)
    theirs = wgen_daily_year(boston)
    for years in (100, 1000, 10_000):
        ours = 1000 * best_time(lambda years=years: climgui.generate(boston, years=years)) / years
        name = f"Generate Boston, a year of {years:,}, with fit and validation"
        if years != 1000:
            yield Row(name, ours, unit="ms")
        elif theirs is None:
            yield Row(name, ours, target="2,000x wgen_daily: not measured, as R or weathergen is absent", unit="ms")
        else:
            yield Row(name, ours, f"wgen_daily, a year of {R_YEARS},", 1000 * theirs, "2,000x", "ms")

    waves = climgui.open(real_data() / WAVES)
    regimes = climgui.regimes(waves, target="hs")
    seconds = best_time(lambda: climgui.generate(waves, years=10, regimes=regimes, regime=0))
    yield Row("Generate 10 hourly years of one regime, 6 variables", seconds)

    for realisations in (1, 4):
        seconds, peak = written(realisations)
        name = f"Write {realisations} x 1,000 hourly years of 5 variables, by the command line"
        yield Row(name, seconds)
        yield Row(f"{name}: peak memory", peak, target="under 1 GB", unit="GB")


def wgen_daily_year(boston):
    """Seconds for each simulated year, from the water years 1950 to 2010. None without R or the package."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        script, days = Path(folder, "wgen.R"), Path(folder, "boston.csv")
        script.write_text(WGEN_DAILY)
        table = climgui.extract(boston, period="1949-10-01/2010-09-30").data.to_dataframe()
        table.set_axis(table.index.to_numpy().astype("datetime64[s]")).to_csv(days, index_label="time")
        printed = subprocess.run(["Rscript", script, days], stdout=subprocess.PIPE, text=True, check=True).stdout
    return float(printed.split()[-1]) / R_YEARS if printed else None


def written(realisations):
    variables = [word for name in ("hs", "tp", "dp", "uwnd", "vwnd") for word in ("--var", name)]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--years", 1000, "--realisations", realisations, "-o", Path(folder) / "out.nc"]
        return command_cost("generate", real_data() / WAVES, *variables, *options)
