"""How well the default choice of scenarios keeps real records: beside random subsets, and for days beside tsam."""

import time
import warnings

import numpy as np
import pandas as pd

import climgui
from tests.analyses.scenarios.files import plain_errors
from tests.benchmarks.harness import Row, real_data

MERRA, PJME = "series/merra2_NE_hourly_2000-2017.csv", "series/PJME_hourly.csv"
CANESM, BOSTON = "series/canesm2_daily_3sites_1950-2100.nc", "stations/boston_daily_1949-2010.csv"
PARIS, NORA10 = "series/open-meteo_paris_hourly_2014-2023.csv", "metocean/nora10_3h_1958-1979.txt"
RESOURCECODE = "metocean/resourcecode_hourly_1994-1999.csv"
RESIDUAL = "residual (MW) = 900 + 35 * max(15 - T2M_degC, 0) - 800 * power_curve(`WS50m_m/s`)"

# The importance of each group of figures was set on these.
DEVELOPMENT = [
    (MERRA, {"var": "T2M_degC", "season": "DJF"}),
    (MERRA, {"var": ["WS50m_m/s", "T2M_degC"]}),
    (CANESM, {"var": "tasmax", "site": "1", "season": "DJF"}),
    (CANESM, {"site": "0", "season": "JJA"}),
    (BOSTON, {"season": "NDJFM"}),
    (BOSTON, {"var": "TMIN", "season": "DJF"}),
    (NORA10, {"var": "W10", "season": "DJF"}),
    (PARIS, {}),
]
UNSEEN = [
    (PJME, {"season": "DJF"}),
    (PJME, {"season": "JJA"}),
    (PJME, {}),
    (MERRA, {"derive": RESIDUAL, "var": "residual", "season": "NDJFM"}),
    (CANESM, {"var": "pr", "site": "2"}),
    (BOSTON, {"var": ["TMAX", "PRCP"], "season": "JJA"}),
    (NORA10, {"var": "HS"}),
    (NORA10, {"var": ["HS", "W100", "T2m"], "season": "ONDJFM"}),
    (RESOURCECODE, {"var": "hs"}),
    ("series/cesm_lens_TS_40members_6h_1990-1995.nc", {"season": "DJF"}),
    ("stations/ecad_debilt/TG_STAID000162.txt", {"season": "DJF"}),
    ("stations/ecad_debilt/RR_STAID000162.txt", {}),
    ("stations/ecad_debilt/TX_STAID000162.txt", {"season": "JJA"}),
    ("fields/eobs_tg_iberia_djf_1983-2002.nc", {"point": (40.4, -3.7)}),
    ("fields/ncep_slp_natlantic_2001-2010.nc", {"point": (60, -20), "season": "DJF"}),
    ("formats/ncep_z500_alps_1962-2001.nc", {"season": "DJF", "time_units": "hours since 1-1-1"}),
]
DAYS = [  # the first two helped to set the importance among days
    (PJME, {"period": "2010/2010"}),
    (MERRA, {"var": ["WS50m_m/s", "T2M_degC"], "period": "2010/2010"}),
    (PJME, {"period": "2015/2015"}),
    (PARIS, {"period": "2019/2019"}),
]


def shares_of_random(file, options):
    """By figure, the signed error of each variable over the mean size of that error in 100 random subsets."""
    result = climgui.scenarios(real_data() / file, pipeline="mean", anomaly_map="none", **options)
    fortnight = 14 * 86_400 // int(np.diff(result.data["source_time"].values[0, :2])[0])
    random, count = np.random.default_rng(1), len(result.labels)
    for values in result.variables.values():
        values = values.to_numpy().astype(float)
        draws = [random.choice(count, result.clusters, replace=False) for _ in range(100)]
        by_chance = pd.DataFrame([plain_errors(values, rows, fortnight) for rows in draws]).abs().mean()
        ours = pd.Series(plain_errors(values, result.typical[result.membership], fortnight))
        yield ours / by_chance.where(by_chance > 1e-6 * values.std())


def season_rows(name, cases):
    found = [pd.DataFrame(shares_of_random(*case)) for case in cases]
    sizes, signed = (pd.DataFrame([each.mean() for each in frames]) for frames in (map(abs, found), found))
    for figure in sizes:
        mild = signed[figure] * (1 if figure.startswith("low") and "time" not in figure else -1)
        bias = "" if figure == "duration curve" else f"; too mild by {mild.mean():+.2f} ± {mild.sem():.2f}"
        title = f"{figure}, {len(cases)} {name} cases (worst {sizes[figure].max():.2f}{bias})"
        yield Row(title, sizes[figure].mean() or 1e-9, "random subsets", 1, "2x", "")


def cpu_time(work):
    start = time.process_time()
    return work(), time.process_time() - start


def day_rows(file, options):
    """tsam's settings that return real days: medoids, not rescaled, with or without the peak days."""
    import tsam

    days = climgui.scenarios(real_data() / file, scenario_length="1d", clusters=12, **options)
    times = days["source_time"].values.ravel()
    table = pd.DataFrame({name: values.values.ravel() for name, values in days.variables.items()}, times).astype(float)

    def error(rebuilt):
        misses = np.sort(rebuilt, axis=0) - np.sort(table.values, axis=0)
        return float(np.mean(np.sqrt(np.mean(misses**2, axis=0)) / table.values.std(axis=0)))

    result, seconds = cpu_time(lambda: climgui.scenarios(table, scenario_length="1d", clusters=12))
    ours, tried = error(np.transpose([result.series()[name].values[0] for name in table])), []
    for method in ("hierarchical", "kmeans", "kmaxoids", "kmedoids"):
        for peaks in (None, tsam.ExtremeConfig(method="new_cluster", max_value=list(table))):
            settings = {"cluster": tsam.ClusterConfig(method=method, representation="medoid"), "extremes": peaks}
            count = 12 - (table.shape[1] if peaks else 0)
            theirs, taken = cpu_time(lambda: tsam.aggregate(table, count, preserve_column_means=False, **settings))  # noqa: B023
            tried.append(
                (error(theirs.reconstructed[table.columns].values), taken, f"{method} with peaks" if peaks else method)
            )
    best, taken, name = min(tried)
    title = f"12 days of {times[0].astype('M8[Y]')}, {', '.join(table)}"
    yield Row(f"{title}: duration-curve error", ours, f"tsam {name}", best, "2x", "sd")
    yield Row(f"{title}: CPU time", seconds, f"tsam {name}", taken, "2x")


def rows():
    warnings.simplefilter("ignore")
    yield from season_rows("development", DEVELOPMENT)
    yield from season_rows("unseen", UNSEEN)
    for case in DAYS:
        yield from day_rows(*case)
