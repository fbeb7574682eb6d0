"""Bias adjustment beside xsdba, and formulas beside xarray."""

import tempfile
import warnings
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
import xsdba

import climgui
from tests.benchmarks.harness import Row, best_time, command_cost


def sites(count, seed, bias=0.0, spread=3.0):
    times = xr.date_range("1981", periods=30 * 365, calendar="noleap", use_cftime=True)
    noise = np.random.default_rng(seed).normal(size=(count, len(times)))
    values = 283 + bias - 8 * np.cos(2 * np.pi * np.arange(len(times)) / 365) + spread * noise
    coords = {"site": [f"s{k}" for k in range(count)], "time": times}
    return xr.DataArray(values.astype(np.float32), coords, name="tas", attrs={"units": "K"})


def theirs(reference, historical, future, group, **options):
    with warnings.catch_warnings(action="ignore"):
        mapping = xsdba.QuantileDeltaMapping.train(reference, historical, nquantiles=50, group=group, kind="+")
        return mapping.adjust(future, **options).load()


def disagreement(window, group):
    """The root mean square difference, in % of the reference's standard deviation, and of that of its anomalies."""
    reference, historical, future = sites(3, 0), sites(3, 1, -2, 4), sites(3, 2, 1, 4.5)
    ours = climgui.adjust(future, reference=reference, historical=historical, window=window)["tas"]
    peer = theirs(reference, historical, future, group, interp="linear", rank_window=True)
    difference = 100 * float(np.sqrt(((ours.to_numpy() - peer.transpose("time", "site").to_numpy()) ** 2).mean()))
    return difference / float(reference.std()), difference / 3


def large_field(path, steps=6000):
    """Two variables of 6.2 GB each once they are read, which compress to little."""
    with netCDF4.Dataset(path, "w") as file:
        for name, values in (
            ("time", np.arange(steps)),
            ("lat", np.arange(-90, 90, 0.5)),
            ("lon", np.arange(0, 360, 0.5)),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, float, (name,))[:] = values
        file["time"].units = "hours since 2000-01-01"
        for name, units, level in (("wind", "m/s", 8), ("t2m", "K", 280)):
            variable = file.createVariable(name, "f4", ("time", "lat", "lon"), "zlib", 1, chunksizes=(1, 360, 720))
            variable.units = units
            for step in range(steps):
                variable[step] = np.full((360, 720), level + step % 5, np.float32)


def rows():
    for window, group in (("year", "time"), ("31d", xsdba.Grouper("time.dayofyear", window=31))):
        of_all, of_anomalies = disagreement(window, group)
        yield Row(f"Difference from xsdba with a window of {window}", of_all, target="2", unit="%")
        yield Row("The same, against the anomalies' deviation", of_anomalies, unit="%")
    for count, target in ((400, "5x"), (4000, "")):
        reference, historical, future = sites(count, 0), sites(count, 1, -2, 4), sites(count, 2, 1, 4.5)
        ours = best_time(lambda: climgui.adjust(future, reference=reference, historical=historical))  # noqa: B023
        peer = best_time(lambda: theirs(reference, historical, future, "time.month"), 2)  # noqa: B023
        yield Row(f"Adjust {count:,} sites, 30 daily years", ours, "xsdba, by month", peer, target)
    with tempfile.TemporaryDirectory() as folder:
        large_field(path := Path(folder, "field.nc"))
        formula = "net = running_mean(max(288 - t2m, 0), 6h) - 10 * power_curve(wind_at(wind, 10, 100))"
        seconds, peak = command_cost(
            "extract", path, "--derive", formula, "--var", "net", "--box-mean", "-o", f"{folder}/out.nc"
        )
        yield Row("A formula over 12 GB of fields, peak memory", peak, target="1", unit="GB")
        yield Row("The same, time", seconds)
