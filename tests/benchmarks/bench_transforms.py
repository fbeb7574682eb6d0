"""Each transform from a file to its values, beside the quickest of its peers, and at ten times the size.

The file is NetCDF of 6-hourly fields, uncompressed but for one column. Both sides open and read it, and their values
must agree. xarray has bottleneck and flox, which it uses by itself.
"""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numexpr
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, signal

import climgui
from tests.benchmarks.harness import best_time, table_row
from tests.benchmarks.workloads import DIMENSIONS, Size

SIZE = Size(8 * 1460, sites=800)
COLUMNS = (f"Transform of {SIZE.length:,} steps × {SIZE.sites} cells", "climgui", "Best peer", "Ratio")
COLUMNS += ("Ratio, compressed", *(f"10 × {dimension}" for dimension in DIMENSIONS))


def write_fields(path, size, kind, compressed):
    """`size.variables` of one kind. The kinds `added` and `coarse` are for second files, and are smooth in space."""
    rows = 2 * round(np.sqrt(size.sites / 8))
    rows, columns = (count // (2 if kind == "coarse" else 1) for count in (rows, size.sites // rows))
    axes = {"member": np.arange(size.members), "time": pd.date_range("2001", periods=size.length, freq="6h")}
    axes |= {"lat": np.linspace(40, 60, rows), "lon": np.linspace(0, 30, columns)}
    shape, random = tuple(map(len, axes.values())), np.random.default_rng(0)
    noise = random.random(shape, np.float32)
    if kind == "wind":
        fields = {"u": (20 * noise - 10, "m/s"), "v": (20 * noise[..., ::-1] - 10, "m/s")}
    elif kind == "totals":
        fields = {"tp": (noise.reshape(size.members, -1, 4, rows, columns).cumsum(axis=2).reshape(shape), "mm")}
    elif kind in ("coarse", "added"):
        slope = np.float32(axes["lat"][:, None] + axes["lon"]) / 10
        fields = {"d": (270 + 10 * noise[..., :1, :1] + slope, "K")}
    else:
        fields = {"t": (270 + 20 * noise, "K")}
    if kind == "gaps":
        fields["t"][0][:, 1:-1:2][noise[:, 1:-1:2] < 0.1] = np.nan
    storage = {"zlib": True, "complevel": 1, "chunksizes": (124, rows, columns)} if compressed else {}
    variables = {
        f"{name}{10 * (k + 1)}": (tuple(axes), values, {"units": units})
        for name, (values, units) in fields.items()
        for k in range(size.variables)
    }
    xr.Dataset(variables, axes).squeeze(drop=True).to_netcdf(path, encoding=dict.fromkeys(variables, storage))
    return path


def by_numpy(function):
    return lambda data: function(data["t10"].to_numpy())


def by_pandas(function):
    """With a column for each cell."""
    return lambda data: function(
        pd.DataFrame(data["t10"].to_numpy().reshape(data.sizes["time"], -1), data["time"].to_index())
    )


def wind(data):
    u, v = data["u10"].to_numpy(), data["v10"].to_numpy()
    return np.sqrt(u * u + v * v), np.degrees(np.arctan2(-u, -v)) % 360


def amounts(data):
    totals = data["tp10"].to_numpy()
    steps = np.diff(totals, axis=0, prepend=np.float32(0))
    steps[::4] = totals[::4]  # each day's first
    return steps


def areas(data):
    return np.cos(np.radians(data["lat"]))


def block_means(data):
    weights = areas(data).astype("float32") * xr.ones_like(data["lon"], "float32")
    return (data["t10"] * weights).coarsen(lat=2, lon=2).sum() / weights.coarsen(lat=2, lon=2).sum()


def anomalies(data):
    field = data["t10"].load()
    place = (1460 * field["time"].dt.month + 4 * field["time"].dt.day + field["time"].dt.hour // 6).rename("place")
    return field.groupby(place) - field.groupby(place).mean()


def anomalies_by_pandas(frame):
    return frame - frame.groupby([frame.index.month, frame.index.day, frame.index.hour]).transform("mean")


def detrended(data):
    line = xr.polyval(data["time"], data["t10"].polyfit("time", 1)["polyfit_coefficients"])
    return data["t10"] - line + line.mean("time")


def two_hourly(data):
    return pd.date_range(*data["time"].to_index()[[0, -1]], freq="2h")


def bilinear(data, added):
    scale = [1, *(data.sizes[name] / added.sizes[name] for name in ("lat", "lon"))]
    return ndimage.zoom(added["d10"].to_numpy(), scale, order=1), data.load()


def formulas(template):
    """The options that derive one variable from each stored one, which is `x`."""
    return lambda names: {
        "derive": [f"new_{name} = {template.format(x=name)}" for name in names],
        "var": [f"new_{name}" for name in names],
    }


@dataclass(frozen=True)
class Case:
    options: dict | Callable  # or a function of the variables' names
    peers: dict[str, Callable]  # of the open dataset, and of the added one
    kind: str = "plain"
    added: str | None = None  # the kind of a second file


LOAD = "600 + 25 * where({x} < 288, 288 - {x}, 0) + 0.1 * ({x} - 280) ** 2"
CASES = {
    "`--wind`": Case({"wind": True}, {"numpy": wind}, "wind"),
    "`--deaccumulate`": Case({"deaccumulate": True}, {"numpy": amounts}, "totals"),
    "`--box-mean`": Case({"box_mean": True}, {"xarray": lambda d: d["t10"].weighted(areas(d)).mean(("lat", "lon"))}),
    "`--coarsen 2`": Case({"coarsen": 2}, {"xarray": block_means}),
    "`--fill-gaps 6h`": Case(
        {"fill_gaps": "6h"},
        {
            "xarray": lambda data: data["t10"].interpolate_na("time", max_gap="12h"),
            "pandas": by_pandas(lambda frame: frame.interpolate("time", limit=1)),
        },
        "gaps",
    ),
    "`--resample 1d`": Case(
        {"resample": "1d"},
        {
            "xarray": lambda data: data["t10"].load().resample(time="1D").mean(),
            "pandas": by_pandas(lambda frame: frame.resample("1D").mean()),
        },
    ),
    "`--interpolate 2h`": Case(
        {"interpolate": "2h"},
        {
            "xarray": lambda data: data["t10"].load().interp(time=two_hourly(data)),
            "pandas": by_pandas(lambda frame: frame.resample("2h").interpolate()),
        },
    ),
    "`--convert degC`": Case({"convert": "degC"}, {"numpy": by_numpy(lambda values: values - 273.15)}),
    "`--anomaly`, unsmoothed": Case(
        {"anomaly": True, "anomaly_smoothing": "0d"}, {"xarray": anomalies, "pandas": by_pandas(anomalies_by_pandas)}
    ),
    "`--detrend`": Case(
        {"detrend": True},
        {"xarray": detrended, "scipy": by_numpy(lambda values: signal.detrend(values, 0) + values.mean(0, float))},
    ),
    "`--rename`": Case(
        lambda names: {"rename": {name: f"new_{name}" for name in names}},
        {"xarray": lambda data: data.rename(t10="new")["new"].load()},
    ),
    "`--derive`, arithmetic": Case(
        formulas(LOAD),
        {
            "numpy": by_numpy(lambda x: 600 + 25 * np.where(x < 288, 288 - x, 0) + 0.1 * (x - 280) ** 2),
            "numexpr": by_numpy(lambda x: numexpr.evaluate(LOAD.format(x="x"), {"x": x})),
        },
    ),
    "`--derive`, a running mean": Case(
        formulas("running_mean({x}, 7d)"),
        {
            "xarray": lambda data: data["t10"].load().rolling(time=28).mean(),
            "pandas": by_pandas(lambda frame: frame.rolling(28).mean()),
        },
    ),
    "`--with`, the same grid": Case(
        {}, {"xarray": lambda data, added: xr.merge([data, added], join="left").load()["d10"]}, added="added"
    ),
    "`--with`, regridded": Case(
        {},
        {
            "xarray": lambda data, added: (added["d10"].load().interp(lat=data["lat"], lon=data["lon"]), data.load()),
            "scipy": bilinear,
        },
        added="coarse",
    ),
}


def prepared(case, folder, size, compressed=False):
    """Our run of a case, and its files. Those that the folder already has are used again."""
    paths = [folder / f"{kind}.nc" for kind in (case.kind, case.added) if kind]
    for path in paths:
        if not path.exists():
            write_fields(path, size, path.stem, compressed)
    names = list(climgui.open(paths[0]).variables)
    options = case.options(names) if callable(case.options) else case.options
    return partial(climgui.extract, paths[0], with_=paths[1:], **options), paths


def peer_values(peer, paths):
    opened = [xr.open_dataset(path) for path in paths]
    values = peer(*opened)
    values = np.asarray(values[0] if isinstance(values, tuple) else values)
    for data in opened:
        data.close()
    return values


def best_peer(case, ours, paths):
    """Its seconds and name."""
    data = ours().data
    expected = data["d10"] if case.added else next(iter(data.values()))
    for name, peer in case.peers.items():
        values = peer_values(peer, paths).ravel()  # ours may go on to the end of the last step
        np.testing.assert_allclose(expected.to_numpy().ravel()[: len(values)], values, atol=0.05, err_msg=name)
    return min((best_time(partial(peer_values, peer, paths)), name) for name, peer in case.peers.items())


def rows():
    warnings.simplefilter("ignore", climgui.DataWarning)
    cells, usual = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, case in CASES.items():
            ours, paths = prepared(case, Path(folder), SIZE)
            (theirs, peer), usual[name] = best_peer(case, ours, paths), best_time(ours)
            cells[name] = [f"{usual[name]:.2g} s", f"{peer} {theirs:.2g} s", f"{theirs / usual[name]:.1f}"]
    with tempfile.TemporaryDirectory() as folder:
        for name, case in CASES.items():
            ours, paths = prepared(case, Path(folder), SIZE, compressed=True)
            cells[name].append(f"{best_peer(case, ours, paths)[0] / best_time(ours):.1f}")
    for dimension in DIMENSIONS:
        with tempfile.TemporaryDirectory() as folder:
            for name, case in CASES.items():
                ours, _ = prepared(case, Path(folder), SIZE.tenfold(dimension))
                cells[name].append(f"× {best_time(ours, 2) / usual[name]:.1f}")
    for name, own in cells.items():
        yield table_row(name, *own)
