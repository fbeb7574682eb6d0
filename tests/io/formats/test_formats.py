import gzip
import os
import shutil
import zipfile

import eccodes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.io.formats import finding
from tests.io.grid_files import dates, field, noise, read, save

VALUES = noise(40, 6, 8)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CLIMGUI_CACHE", str(folder))
    return folder


def write_grib(path, sample, messages):
    """Each message is its keys, and a function of latitude and longitude."""
    with path.open("wb") as file:
        for keys, formula in messages:
            message = eccodes.codes_grib_new_from_samples(sample)
            for key, value in {"dataDate": 20200101, "dataTime": 0, "bitsPerValue": 24, **keys}.items():
                eccodes.codes_set(message, key, value)
            lat, lon = (eccodes.codes_get_array(message, key) for key in ("latitudes", "longitudes"))
            eccodes.codes_set_values(message, formula(lat, lon))
            eccodes.codes_write(message, file)
            eccodes.codes_release(message)
    return path


def write(kind, folder):
    path = folder / "data.nc"
    if kind == "zarr":
        field(VALUES).to_zarr(folder / "data.zarr", consolidated=False, encoding={"tas": {"chunks": (7, 4, 4)}})
        return folder / "data.zarr"
    if kind == "grib":
        steps = [({"step": step}, lambda lat, lon: lat + lon) for step in range(3)]
        return write_grib(folder / "data.grib", "regular_ll_sfc_grib2", steps)
    save(field(VALUES), path, format="NETCDF3_64BIT" if kind == "netcdf3" else "NETCDF4")
    content = path.read_bytes()
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("inner.nc", content)
    if kind == "gzip":
        path.write_bytes(gzip.compress(content))
    return path


@pytest.mark.parametrize("kind", ["netcdf3", "netcdf4", "zarr", "zip", "gzip"])
def test_each_format_gives_the_same_values_and_leaves_the_folder_alone(tmp_path, kind):
    path = write(kind, tmp_path)
    before = {entry: entry.stat().st_mtime_ns for entry in tmp_path.rglob("*")}
    assert_array_equal(read(path).tas, VALUES)
    assert_array_equal(read(tmp_path, point=(52, 5), period="2000-02").tas, VALUES[31:, 2, 5])
    assert {entry: entry.stat().st_mtime_ns for entry in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("edition", [1, 2])
def test_grib_with_levels_steps_and_two_kinds_of_level(tmp_path, edition):
    messages = [
        ({"shortName": "t", "level": level, "step": step}, lambda lat, lon, add=level + step: lat + lon / 100 + add)
        for step in (0, 6)
        for level in (500, 850)
    ]
    messages.append(({"shortName": "t", "typeOfLevel": "hybrid", "level": 1}, lambda lat, lon: lat))
    source = climgui.open(write_grib(tmp_path / "download", f"regular_ll_pl_grib{edition}", messages))
    assert set(source.variables) == {"t_isobaricInhPa", "t_hybrid"}
    found = read(source, var="t_isobaricInhPa", level=500)
    assert dates(found) == ["2020-01-01 00:00:00", "2020-01-01 06:00:00"]
    assert_allclose(found.t_isobaricInhPa[1], found.lat + found.lon % 360 / 100 + 506, atol=1e-3)
    assert [entry.name for entry in tmp_path.iterdir()] == ["download"]


def test_a_reduced_gaussian_grid(tmp_path):
    formula = ({"shortName": "t"}, lambda lat, lon: np.sin(np.radians(lat)) ** 2)
    source = climgui.open(write_grib(tmp_path / "a.grib", "reduced_gg_pl_32_grib2", [formula]))
    assert source.sites == () and source.lat.shape == source.lon.shape
    found = read(source, point=(45, -100))
    assert abs(found.lat - 45) < 1.5 and abs(found.lon + 100) < 2
    assert_allclose(found.t, np.sin(np.radians(found.lat.item())) ** 2, atol=1e-5)
    assert_allclose(read(source, box_mean=True).t, 1 / 3, atol=1e-3)  # the mean of sin² over a sphere


def download(folder):
    """As the Climate Data Store sends it: a zip under a NetCDF name, here with waves on a grid of their own."""
    parts = {
        "instant": field(VALUES),
        "accum": field(VALUES + 1, name="ssr"),
        "../wave": field(VALUES[:, :3], name="swh"),
    }
    with zipfile.ZipFile(folder / "download.nc", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(f"{name}.nc", save(part, folder / "part").read_bytes())
    return folder / "download.nc"


def test_a_zip_named_nc_opens_with_the_variables_of_all_its_files(tmp_path, cache):
    source = climgui.open(download(tmp_path))
    assert set(source.variables) == {"tas", "ssr", "swh"}
    assert_array_equal(read(source).ssr, VALUES + 1)
    assert [path.name for path in source.files] == ["download.nc"]
    assert len({path.parent for path in cache.rglob("*.nc")}) == 1


@pytest.mark.parametrize("damage", [os.remove, lambda path: path.write_bytes(b"\0" * path.stat().st_size)])
def test_a_damaged_unpacked_copy_is_unpacked_again(tmp_path, cache, damage):
    path = download(tmp_path)
    climgui.open(path)
    damage(next(cache.rglob("instant.nc")))
    assert_array_equal(read(path).tas, VALUES)


def test_a_zip_that_unpacks_past_the_limit_is_refused_and_leaves_nothing(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(finding, "MOST_UNPACKED_BYTES", 10_000)
    for path in (download(tmp_path), write("gzip", tmp_path)):
        with pytest.raises(ClimguiError, match="unpacks to at least"):
            climgui.open(path)
    assert not list((cache / "unpacked").iterdir())


@pytest.mark.parametrize("kind", ["netcdf3", "netcdf4", "grib", "zip", "gzip"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_truncated_file_is_named(tmp_path, kind, share):
    path = write(kind, tmp_path)
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(ClimguiError, match=rf"{path.name} is truncated or damaged"):
        climgui.open(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><html>", "is a web page"),
        (b"%PDF-1.7", "is a PDF"),
        (bytes(range(256)), "is neither"),
    ],
)
def test_an_empty_or_foreign_file_is_named(tmp_path, content, message):
    (tmp_path / "era5.nc").write_bytes(content)
    with pytest.raises(ClimguiError, match=rf"era5\.nc {message}"):
        climgui.open(tmp_path / "era5.nc")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"GIF89a", "an image"),
        (b"\n <!DOCTYPE html><html>404</html>", "a web page"),
        (b'[ {"time": [1, 2]}]', "JSON"),
        (b'<?xml version="1.0"?>', "XML"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "an old or password-protected Office file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (b"a.csv\n".ljust(257, b"\0") + b"ustar", "a tar archive"),
    ],
)
def test_a_foreign_file_under_a_tables_name_is_named(tmp_path, content, kind):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(ClimguiError, match=rf"^bad\.csv is {kind}"):
        climgui.open(tmp_path / "bad.csv")


def test_json_beside_grids_is_a_note_and_a_failed_download_is_not(tmp_path):
    save(field([280, 281]), tmp_path / "2000.nc")
    (tmp_path / "request.txt").write_text('{"year": 2000}')
    assert_array_equal(read(tmp_path).tas, [280, 281])
    (tmp_path / "2001.nc").write_text('{"error": "not found"}')
    with pytest.raises(ClimguiError, match=r"2001\.nc is JSON"):
        climgui.open(tmp_path)


TABLE = b"time,x\n2001-01-01,1\n2001-01-02,2\n"


@pytest.mark.parametrize("name", ["table.csv.gz", "table.gz", "table.csv"])
@pytest.mark.parametrize("content", [TABLE, gzip.compress(TABLE, mtime=0)], ids=["plain", "packed"])
def test_a_table_is_packed_or_not_whatever_its_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_array_equal(read(tmp_path / name)["x"], [1, 2])


def test_a_packed_table_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(TABLE)[:-9])
    with pytest.raises(ClimguiError, match="truncated"):
        climgui.open(tmp_path / "table.csv.gz")


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(ClimguiError, match=r"absent\.nc does not exist"):
        climgui.open(tmp_path / "absent.nc")
    with pytest.raises(ClimguiError, match="holds no NetCDF"):
        climgui.open(tmp_path)


def test_a_damaged_chunk_is_named_when_it_is_read(tmp_path):
    path = save(field(noise(400, 6, 8)), tmp_path / "a.nc", encoding={"tas": {"zlib": True}})
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 500] = bytes(500)
    path.write_bytes(content)
    with pytest.raises(ClimguiError, match=r"a\.nc is truncated or damaged"):
        read(path)


@pytest.mark.parametrize("kind", ["netcdf3", "netcdf4", "grib", "zarr"])
@pytest.mark.parametrize("earlier_reads", [0, 2])
def test_an_input_truncated_or_deleted_while_open(tmp_path, kind, earlier_reads):
    path = write(kind, tmp_path)
    source = climgui.open(path)
    for _ in range(earlier_reads):
        read(source)
    if path.is_file():
        os.truncate(path, path.stat().st_size // 2)
        with pytest.raises(ClimguiError, match="has changed since it was opened"):
            read(source)
    (shutil.rmtree if path.is_dir() else os.remove)(path)
    with pytest.raises(ClimguiError, match=f"{path.name} is gone"):
        read(source)
    source.close()


def test_an_open_file_can_be_written_again(tmp_path):
    source = climgui.open(write("netcdf4", tmp_path))
    read(source)
    assert_array_equal(read(save(field(VALUES + 1), tmp_path / "data.nc")).tas, VALUES + 1)


def test_overlapping_grib_forecasts_give_the_shortest_lead(tmp_path):
    runs = [(1200, 0), (1200, 12), (0, 0), (0, 12)]
    messages = [({"dataTime": start, "step": step}, lambda lat, lon, step=step: 0 * lat + step) for start, step in runs]
    found = read(write_grib(tmp_path / "a.grib", "regular_ll_sfc_grib2", messages), box_mean=True)
    assert next(iter(found.values())).values.tolist() == [0, 0, 12]
    assert "shortest lead" in found.notes


def test_zipped_members_are_named_after_their_zips(tmp_path):
    for seed, name in enumerate(("wet", "dry")):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("data.nc", save(field(noise(3, 2, 2, seed=seed)), tmp_path / ".part").read_bytes())
    assert climgui.open(tmp_path).members == ("dry", "wet")
