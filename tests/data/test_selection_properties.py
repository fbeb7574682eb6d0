"""Random selections from randomly stored files, against the same steps in xarray."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui.data import blocks
from tests.io.grid_files import read, save

DAYS = pd.date_range("2003-01-01", "2005-12-31")


def random_record(random):
    lat, lon = np.arange(-30.0, 70, 15), np.arange(-180.0, 180, 40)
    values = random.normal(size=(3, len(DAYS), len(lat), len(lon))).astype(random.choice(["f4", "f8"]))
    values[:, :, 2, 3] = np.nan
    coords = {"member": list("abc"), "time": DAYS, "lat": lat, "lon": lon}
    return xr.DataArray(values, coords, name="x")


def store(record, folder, random):
    """In one to three files, each with its own order of dimensions, axes and chunks."""
    cuts = [0, *sorted(random.choice(np.arange(2, len(DAYS) - 2, 2), random.integers(3), replace=False)), len(DAYS)]
    for number in range(len(cuts) - 1):
        part = record.isel(time=slice(*cuts[number : number + 2]), lat=slice(None, None, random.choice([1, -1])))
        if random.random() < 0.5:
            part = part.assign_coords(lon=part.lon % 360).sortby("lon")
        part = part.transpose(*random.permutation(part.dims).tolist())
        chunks = [int(random.integers(max(size // 4, 1), size + 1)) for size in part.shape]
        encoding = {"x": {"chunksizes": chunks}} if random.random() < 0.7 else {}
        save(part, folder / f"{random.integers(10**6)}.nc", encoding=encoding)


def random_place(data, random):
    if random.random() < 0.25:
        lat, lon = random.choice(data.lat[3:]), random.choice(data.lon)
        return {"point": (lat + random.uniform(-3, 3), lon + random.uniform(-9, 9))}, data.sel(lat=lat, lon=lon)
    south, west, width = random.uniform(-40, 20), random.uniform(-180, 179), random.uniform(90, 350)
    selection = {"box": (south, south + 50, west, (west + width + 180) % 360 - 180)}
    data = data.assign_coords(lon=(data.lon - west) % 360 + west).sortby("lon")
    data = data.sel(lat=slice(south, south + 50), lon=slice(west, west + width))
    weights = np.cos(np.radians(data.lat))
    if (kind := random.integers(3)) == 1:
        return selection | {"box_mean": True}, data.weighted(weights).mean(("lat", "lon"))
    if kind == 2:
        total, area = (
            part.coarsen(lat=2, lon=2, boundary="trim").sum() for part in (data * weights, data.notnull() * weights)
        )
        return selection | {"coarsen": 2}, total / area
    return selection, data


def random_times(data, random):
    selection = {}
    if random.random() < 0.5:
        selection["period"] = f"2003-{random.integers(1, 7):02}/2005-{random.integers(9, 13):02}"
        data = data.sel(time=slice(*selection["period"].split("/")))
    if random.random() < 0.4:
        selection["season"] = "JJA"
        data = data.isel(time=data.time.dt.season == "JJA")
    if random.random() < 0.5:
        selection |= {"resample": "month", "resample_by": str(random.choice(["mean", "max"]))}
        months = data.time.values.astype("datetime64[M]").astype("datetime64[s]")
        data = getattr(data.assign_coords(time=months).groupby("time"), selection["resample_by"])()
        if random.random() < 0.5:
            selection["anomaly"] = True
            data = data.groupby("time.month") - data.groupby("time.month").mean()
    return selection, data


@pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")
@pytest.mark.parametrize("seed", range(12))
def test_a_selection_does_not_depend_on_how_the_files_are_stored_or_cut(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", int(random.choice([30_000, 100_000, 10**6])))
    monkeypatch.setattr(blocks, "MOST_VALUES", int(random.choice([40_000, 10**6])))
    record = random_record(random)
    store(record, tmp_path, random)
    kept = climgui.open(tmp_path)  # serves later reads from memory
    for _ in range(4):
        members = random.permutation(list("abc"))[: random.integers(1, 4)].tolist()
        place, expected = random_place(record.sel(member=members if len(members) > 1 else members[0]), random)
        times, expected = random_times(expected, random)
        for source in (tmp_path, kept):
            found = read(source, member=members, **place, **times).x
            assert found.dtype == record.dtype
            assert_allclose(found, expected.transpose(*found.dims), atol=1e-5, err_msg=str(place | times))
            assert_array_equal(found.time, expected.time.values.astype("datetime64[s]").astype(np.int64))
            for axis in {"lat", "lon"} & set(found.coords):
                assert_allclose(found[axis], expected[axis], atol=1e-6)
