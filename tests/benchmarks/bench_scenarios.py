"""Distances, the whole comparison and the choice of typical winters, beside aeon, dtaidistance and tsam."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import climgui
from climgui.cf.calendars import to_time
from climgui.core.progress import usable_cores
from climgui.core.timestamps import time_attrs
from climgui.io.netcdf_writer import write_netcdf
from tests.benchmarks.harness import Row, best_time, real_data

PEER_CELLS = 3e8  # a slow peer is timed on this much of the work, and scaled by the number of pairs


def weather(count, length):
    noise = np.random.default_rng(0).normal(size=(count, length))
    return 278 + lfilter([0.5], [1, -0.99], noise) + 2 * np.sin(2 * np.pi * np.arange(length) / 24)


def scaled_time(work, series, cells_a_pair):
    """The time, and a remark if it was scaled. 16 series or more keep every core busy."""
    count = len(series)
    part = min(max(int(np.sqrt(2 * PEER_CELLS / cells_a_pair)), 16), count)
    work(series[:2, :50].copy())
    seconds = best_time(lambda: work(series[:part]), 5 if part == count else 1)
    return seconds * count * (count - 1) / (part * (part - 1)), f" (scaled from {part} series)" * (part < count)


def aeon_dtw(series, band):
    from aeon.distances import dtw_pairwise_distance

    length = series.shape[1]
    window = None if band is None else (band + 0.01) / length
    cells = length * (length if band is None else 2 * band + 1)
    return scaled_time(lambda x: dtw_pairwise_distance(x, window=window, n_jobs=usable_cores()), series, cells)


def dtaidistance_dtw(series, band):
    from dtaidistance import dtw

    length = series.shape[1]
    window = None if band is None else band + 1
    cells = length * (length if band is None else 2 * band + 1)
    return scaled_time(lambda x: dtw.distance_matrix_fast(x, window=window, parallel=usable_cores() > 1), series, cells)


def our_time(series, metric, window):
    climgui.pairwise_distances(series[:3], metric, window)
    repeats = 20 if series.size < 10_000 else 1 if (metric, window) == ("dtw", None) else 3
    return best_time(lambda: climgui.pairwise_distances(series, metric, window), repeats)


def distance_rows(count, length, band, targets):
    from aeon.distances import sbd_pairwise_distance

    series, size = weather(count, length), f"{count:,} x {length:,}"
    for window in (band, None):
        peers = {"aeon": aeon_dtw(series, window), "dtaidistance": dtaidistance_dtw(series, window)}
        peer, (theirs, remark) = min(peers.items(), key=lambda item: item[1])
        name = f"DTW, {size}, {f'band {window}' if window else 'no band'}"
        yield Row(name, our_time(series, "dtw", window), peer + remark, theirs, targets[0])
    theirs, remark = scaled_time(lambda x: sbd_pairwise_distance(x, n_jobs=usable_cores()), series, 15 * length + 5000)
    yield Row(f"All-lag correlation, {size}", our_time(series, "kshape", None), "aeon" + remark, theirs, targets[1])


def whole_comparison():
    """From the file to the result, with nothing cached."""
    series = weather(200, 2160)
    times = (to_time(np.arange(1801, 2001), 12, 1, 0, "noleap")[:, None] + 3600 * np.arange(2160)).ravel()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "winters.nc"
        write_netcdf(xr.Dataset({"t": ("time", series.ravel())}, {"time": ("time", times, time_attrs("noleap"))}), path)

        def run():
            with mock.patch.dict(os.environ, CLIMGUI_CACHE=tempfile.mkdtemp(dir=folder)):
                assert climgui.scenarios(path, clusters=15)["index_by_reference"].shape == (3, 7)

        ours = best_time(run)
    theirs, remark = aeon_dtw(series, 72)
    return Row("7 pipelines, 3 references, 5 runs, 200 x 2,160", ours, "aeon's one DTW matrix" + remark, theirs, "10x")


def duration_curve_rows():
    import tsam

    options = {"var": "tasmax", "site": "1", "season": "DJF", "clusters": 15, "choose_by": "duration-curve"}
    result = climgui.scenarios(real_data() / "series/canesm2_daily_3sites_1950-2100.nc", **options)
    winters = result["tasmax"].values.astype(float)

    def error(rebuilt):
        return float(np.sqrt(np.mean((np.sort(rebuilt, axis=None) - np.sort(winters, axis=None)) ** 2)))

    ours = error(winters[result["typical"].values[result["membership"].values]])
    table = pd.DataFrame({"tasmax": winters.ravel()}, pd.date_range("2000-01-01", periods=winters.size))
    for rescaled in (True, False):
        theirs = tsam.aggregate(
            table,
            15,
            period_duration=90 * 24,
            cluster=tsam.ClusterConfig(method="kmedoids"),
            preserve_column_means=rescaled,
        )
        peer = "tsam k-medoids" + ", rescaled" * rescaled
        yield Row("Duration-curve error, 15 of 150 winters", ours, peer, error(theirs.reconstructed.values), "2x", "K")


def rows():
    yield from distance_rows(200, 2160, 72, ("30x", "10x"))
    for count, length, band in ((30, 90, 3), (2000, 360, 12), (50, 8760, 72)):
        yield from distance_rows(count, length, band, ("1x", "1x"))
    yield whole_comparison()
    yield from duration_curve_rows()
