"""An epoch beside PyTorch and rotated PCA beside xeofs, on the paper's 40,198 cells and a share of its days; the
self-organising map beside MiniSom, and Jenkinson-Collison types beside jcclass.
"""

import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import netCDF4
import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import climgui
from climgui.analyses.circulation.methods.autoencoder import PublishedAutoencoder
from climgui.analyses.circulation.methods.jenkinson import FLOW_TYPES
from climgui.analyses.circulation.methods.network import Network
from climgui.analyses.circulation.params import CirculationParams
from climgui.core.progress import Progress, usable_cores
from climgui.data.field_components import leading_components
from climgui.data.field_matrix import FieldMatrix
from climgui.stats.decomposition import promax
from climgui.stats.som import batch_som
from tests.benchmarks.harness import Row, best_time, command_cost, real_data

PAPER_DAYS, GRID = 25_933, (202, 199)
EPOCH_DAYS, PCA_DAYS = 1_280, 2_600


def smooth_fields(days, seed=1):
    """Pressure-like fields, whose components fall off as slowly as real ones."""
    random = np.random.default_rng(0)
    modes = gaussian_filter(random.standard_normal((80, *GRID), np.float32), (0, 15, 15)).reshape(80, -1)
    amplitudes = (np.random.default_rng(seed).standard_normal((days, 80)) / np.arange(1, 81) ** 0.7).astype(np.float32)
    return 101_300 + amplitudes @ modes * np.float32(400 / modes.std())


def standardised(values):
    return FieldMatrix.standardised(values.copy(), np.ones(values.shape[1]), Progress())


def epoch_row(values):
    import torch

    given = SimpleNamespace(matrix=standardised(values), loadings=None, params=CirculationParams(), types=12)
    form = PublishedAutoencoder(given, Progress())
    network, order = Network(form.samples, form.start(64, np.random.default_rng(0)), 32), np.arange(len(values))
    with threadpool_limits(1, "blas"):
        ours = best_time(lambda: network.run(order, 1e-3, Progress()))

    torch.set_num_threads(usable_cores())
    scaled, layers = torch.from_numpy((values - values.min(axis=0)) / np.ptp(values, axis=0)), torch.nn
    cells = values.shape[1]
    model = layers.Sequential(layers.Linear(cells, 64), layers.ReLU(), layers.Linear(64, cells), layers.Sigmoid())
    adam = torch.optim.Adam(model.parameters())

    def epoch():
        for rows in torch.randperm(len(scaled)).split(32):
            batch = scaled[rows]
            adam.zero_grad()
            layers.functional.mse_loss(model(batch), batch).backward()
            adam.step()

    scale = 0.7 * PAPER_DAYS / len(values)
    name = f"An epoch at the paper's size, scaled from {len(values):,} days"
    return Row(name, scale * ours, "PyTorch", scale * best_time(epoch), "2x")


def pca_row(values):
    from xeofs.single import EOF, EOFRotator

    def ours():
        with threadpool_limits(1, "blas"):
            loadings = leading_components(standardised(values), 6, Progress()).loadings[:, :6]
            return loadings @ promax(loadings, 2)

    field = xr.DataArray(values, {"time": np.arange(len(values)), "cell": np.arange(values.shape[1])})

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            EOFRotator(n_modes=6, power=2).fit(EOF(n_modes=6, standardize=True).fit(field, "cell"))

    return Row(f"Rotated T-mode PCA, {len(values):,} x 40,198", best_time(ours), "xeofs", best_time(theirs, 2), "2x")


def som_rows(path):
    """Both start from the standardised days. MiniSom makes ten passes, the fewest that bring its error to rest."""
    from minisom import MiniSom

    values = next(iter(xr.load_dataset(path).data_vars.values())).values
    field, maps = standardised(values.reshape(len(values), -1).astype(np.float32)), {}

    def ours():
        with threadpool_limits(1, "blas"):
            components = leading_components(field, 6, Progress())
            maps["ours"] = batch_som(components.loadings, 3, 4, Progress()) @ components.patterns * field.cells**0.5

    def theirs():
        som = MiniSom(3, 4, field.cells, random_seed=0)
        som.random_weights_init(field.z)
        som.train(field.z, 10, random_order=True, use_epochs=True)
        maps["theirs"] = som.get_weights().reshape(12, -1)

    name = f"A 3 x 4 map of {field.days:,} x {field.cells}"
    yield Row(name, best_time(ours), "MiniSom", best_time(theirs, 2), "20x")
    our_error, their_error = (cdist(field.z, maps[who]).min(axis=1).mean() for who in ("ours", "theirs"))
    yield Row("Its quantisation error", our_error, "MiniSom", their_error, "1x", "")


def jenkinson_rows(path):
    """Ours is a whole run, with its composites. jcclass also gives types, which are wrong, at the field's edges."""
    from jcclass.compute import compute_cts

    field, found = xr.load_dataset(path), {}
    given = field["slp"].rename(lat="latitude", lon="longitude")

    def ours():
        found["ours"] = climgui.circulation(field, method="jenkinson", every_cell=True, resamples=0)["cell_type"]

    def theirs():
        found["theirs"] = compute_cts(given).sortby(["latitude", "longitude"]).values

    name = f"Jenkinson-Collison types of every cell, {len(given):,} x {given[0].size}"
    yield Row(name, best_time(ours), "jcclass", best_time(theirs, 2), "10x")
    compass = dict(zip(("NE", "E", "SE", "S", "SW", "W", "NW", "N"), range(1, 9), strict=True))
    codes = {"A": 0, "C": 20, "U": -1}
    codes |= {
        kind + way: tens + unit for kind, tens in (("A", 0), ("", 10), ("C", 20)) for way, unit in compass.items()
    }
    ours_coded = np.array([codes[name] for name in FLOW_TYPES])[found["ours"].values]
    agreement = 100 * (ours_coded == found["theirs"])[found["ours"].values >= 0].mean()
    yield Row("Days and cells on which they agree", agreement, target="99%", unit="%")


def paper_size_rows():
    with tempfile.TemporaryDirectory() as folder:
        with netCDF4.Dataset(path := Path(folder, "pressure.nc"), "w") as file:
            axes = {
                "time": (np.arange(PAPER_DAYS), "days since 1950-01-01"),
                "lat": (np.arange(GRID[0]) / 4 - 50, "degrees_north"),
                "lon": (np.arange(GRID[1]) / 4, "degrees_east"),
            }
            for name, (values, units) in axes.items():
                file.createDimension(name, len(values))
                file.createVariable(name, "f8", name)[:] = values
                file[name].units = units
            file.createVariable("msl", "f4", tuple(axes)).units = "Pa"
            for start in range(0, PAPER_DAYS, PCA_DAYS):
                days = min(PCA_DAYS, PAPER_DAYS - start)
                file["msl"][start : start + days] = smooth_fields(days, start).reshape(days, *GRID)
        seconds, peak = command_cost("circulation", path, "-o", Path(folder, "types.nc"))
    yield Row("All three methods at the paper's size, 25,933 x 40,198, by the command line", seconds)
    yield Row("Its peak memory", peak, target="under 6 GB", unit="GB")


def rows():
    values = smooth_fields(PCA_DAYS)
    yield epoch_row(values[:EPOCH_DAYS])
    yield pca_row(values)
    path = real_data() / "fields/ncep_slp_natlantic_2001-2010.nc"
    yield Row("All three methods, 3,652 x 561, reading included", best_time(lambda: climgui.circulation(path), 2))
    yield from som_rows(path)
    yield from jenkinson_rows(path)
    yield from paper_size_rows()
