"""The direct reading of chunks against the NetCDF library's own."""

import netCDF4
import numpy as np
import pytest

from climgui.core.errors import ClimguiError
from climgui.io.formats import netcdf_chunks
from climgui.io.formats.netcdf import open_netcdf
from climgui.io.formats.stored import Origin

SHAPE = (23, 3, 11, 14)
WHOLE = tuple(slice(0, size) for size in SHAPE)


@pytest.fixture(autouse=True)
def direct_reads(monkeypatch):
    """Whether each read was direct. Small reads count too, and are cut into several batches."""
    monkeypatch.setattr(netcdf_chunks, "LEAST_BYTES", 0)
    monkeypatch.setattr(netcdf_chunks, "_BATCH_BYTES", 3000)
    outcomes, read = [], netcdf_chunks.DeflatedVariable.read

    def noting(variable, slabs):
        parts = read(variable, slabs)
        outcomes.append(parts is not None)
        return parts

    monkeypatch.setattr(netcdf_chunks.DeflatedVariable, "read", noting)
    return outcomes


def write(path, dtype="f4", steps=SHAPE[0], **storage):
    """The stored variable, and its values as the library reads them."""
    with netCDF4.Dataset(path, "w") as file:
        group = file.createGroup("inner")
        dims = [group.createDimension(name, size) for name, size in zip("tzyx", SHAPE, strict=True)]
        storage = {"compression": "zlib", "chunksizes": (5, 2, 4, 6)} | storage
        variable = group.createVariable("v", dtype, dims, **storage)
        variable[:steps] = np.random.default_rng(0).uniform(0, 120, SHAPE)[:steps].astype(dtype)
        variable.set_auto_maskandscale(False)
        values = variable[...]
    return open_netcdf(Origin.of(path))[-1].variables["v"], values


@pytest.mark.parametrize("chunks", [(1, 1, 11, 14), (5, 2, 4, 6), (23, 1, 1, 1), SHAPE])
@pytest.mark.parametrize(("dtype", "shuffle"), [("i1", True), ("i2", True), ("f4", False), ("f4", True), ("f8", True)])
def test_any_slabs_are_as_the_library_reads_them(tmp_path, direct_reads, chunks, dtype, shuffle):
    variable, values = write(tmp_path / "a.nc", dtype, chunksizes=chunks, shuffle=shuffle)
    random = np.random.default_rng(1)
    slabs = [tuple(slice(*sorted(random.choice(n + 1, 2, replace=False).tolist())) for n in SHAPE) for _ in range(20)]
    for slab, part in zip([WHOLE, *slabs], variable.fetch([WHOLE, *slabs]), strict=True):
        np.testing.assert_array_equal(part, values[slab], strict=True)
    assert direct_reads == [True]


@pytest.mark.parametrize(
    "unusual", [{"fletcher32": True}, {"compression": None}, {"steps": 7}, {"dtype": ">f4", "endian": "big"}], ids=str
)
def test_what_is_unusual_is_left_to_the_library(tmp_path, direct_reads, unusual):
    variable, values = write(tmp_path / "a.nc", **unusual)
    np.testing.assert_array_equal(variable.raw(), values)
    assert not any(direct_reads)


def test_a_damaged_chunk_is_refused(tmp_path):
    write(path := tmp_path / "a.nc", chunksizes=SHAPE)
    content = bytearray(path.read_bytes())
    content[-9000] ^= 1
    path.write_bytes(content)
    with pytest.raises(ClimguiError, match=r"a\.nc is truncated or damaged"):
        open_netcdf(Origin.of(path))[-1].variables["v"].raw()


def test_large_chunks_are_inflated_once_for_successive_reads_of_the_same_variable(tmp_path, monkeypatch):
    values = np.random.default_rng(0).integers(0, 9, (2, 8, 300, 500)).astype("f4")
    with netCDF4.Dataset(tmp_path / "large.nc", "w") as file:
        for dim, size in zip("tyx", values.shape[1:], strict=True):
            file.createDimension(dim, size)
        for name, own in zip("ab", values, strict=True):
            file.createVariable(name, "f4", tuple("tyx"), "zlib", 1, chunksizes=(4, 300, 500))[:] = own
    variables, inflations = open_netcdf(Origin.of(tmp_path / "large.nc"))[0].variables, []
    inflate = netcdf_chunks.deflate.zlib_decompress
    monkeypatch.setattr(netcdf_chunks.deflate, "zlib_decompress", lambda *args: inflations.append(1) or inflate(*args))

    for name, own in zip("ab", values, strict=True):
        for step in (0, 1, 2, 3, 4, 5, 0):
            frame = variables[name].raw(t=step)
            np.testing.assert_array_equal(frame, own[step])
            frame[:] = -1
    assert len(inflations) == 6
