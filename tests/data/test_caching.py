import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import climgui
from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.progress import Progress
from climgui.data import caching
from climgui.data.selection import Selection
from climgui.io.formats import netcdf
from tests.io.grid_files import field, noise, read, save

VALUES = noise(250, 8, 9)
BY_STEP = {"zlib": True, "chunksizes": (1, 8, 9)}


@pytest.fixture(autouse=True)
def entries(tmp_path_factory, monkeypatch):
    """Lists the cache, in which small files count as large."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CLIMGUI_CACHE", str(folder))
    monkeypatch.setattr(caching, "LEAST_COST", 1000)
    monkeypatch.setattr(caching, "_SLAB_VALUES", 5000)
    return lambda: sorted((folder / "series").glob("*"))


@pytest.fixture
def path(tmp_path):
    return save(field(VALUES), tmp_path / "a.nc", encoding={"tas": BY_STEP})


@pytest.fixture
def fetched(monkeypatch):
    """The size of each read from a file, for sources opened after this."""
    sizes, fetch = [], netcdf._fetch

    def counting(*arguments):
        parts = fetch(*arguments)
        sizes.append(sum(part.size for part in parts))
        return parts

    monkeypatch.setattr(netcdf, "_fetch", counting)
    return sizes


def cached(path):
    source = climgui.open(path)
    source.cache_series("tas", Progress())
    return source


def test_a_point_comes_from_the_cache_in_a_later_run(path, fetched):
    cached(path)
    fetched.clear()
    source = climgui.open(path)
    assert_array_equal(read(source, point=(53, 8)).tas, VALUES[:, 3, 8])
    assert_array_equal(read(source, box=(51, 52, 2, 4), period="2000-03").tas, VALUES[60:91, 1:3, 2:5])
    assert sum(fetched) <= 1


def test_a_file_replaced_with_the_same_size_and_time_is_not_served_from_the_cache(tmp_path, entries):
    by_step = {"tas": {"chunksizes": (1, 8, 9)}}
    path = save(field(VALUES), tmp_path / "a.nc", encoding=by_step)
    cached(path)
    before, changed = path.stat(), VALUES.copy()
    changed[100, 3, 8] += 1
    path.write_bytes(save(field(changed), tmp_path / "b.nc", encoding=by_step).read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert entries() and path.stat().st_size == before.st_size
    assert_array_equal(read(path, point=(53, 8)).tas, changed[:, 3, 8])


def test_members_levels_and_wind_come_from_the_cache(tmp_path, fetched):
    values = noise(3, 2, 100, 8, 9).astype(float)
    data = field(VALUES[:100]).drop_vars("tas").assign_coords(level=[850, 500])
    dims = ("member", "level", "time", "lat", "lon")
    source = climgui.open(
        save(
            data.assign(u=(dims, values), v=(dims, -values)),
            tmp_path / "a.nc",
            encoding={"u": {"chunksizes": (1, 1, 1, 8, 9)}, "v": {"chunksizes": (1, 1, 1, 8, 9)}},
        )
    )
    source.cache_series("wind_speed", Progress(), level=500)
    fetched.clear()
    found = read(source, var="wind_speed", point=(57, 1), level=500, member=["2", "0"])
    assert_array_equal(found.wind_speed, np.hypot(values, values)[[2, 0], 1, :, 7, 1])
    assert sum(fetched) <= 2


def test_a_file_already_ordered_by_series_is_not_cached(tmp_path, entries):
    cached(save(field(VALUES), tmp_path / "a.nc", encoding={"tas": {"chunksizes": (250, 2, 2)}}))
    assert not entries()


def test_a_changed_file_is_never_served_from_the_cache(path):
    source = cached(path)
    read(source, point=(50, 0))
    save(field(VALUES + 1), path, encoding={"tas": BY_STEP})
    with pytest.raises(ClimguiError, match="has changed"):
        read(source, point=(50, 0))
    assert_array_equal(read(path, point=(50, 0)).tas, VALUES[:, 0, 0] + 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-100],
        lambda content: bytes(len(content)),
        lambda content: content[:8] + b"\x07" + content[9:],
        lambda content: content[len(content) // 2 :] + content[: len(content) // 2],
    ],
)
def test_a_damaged_cache_is_passed_over_and_built_again(path, entries, damage):
    source = cached(path)
    (entry,) = entries()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert_array_equal(read(source, point=(50, 0)).tas, VALUES[:, 0, 0])
    source.cache_series("tas", Progress())
    assert entry.read_bytes() == whole


def test_cancelling_or_a_full_disk_leaves_nothing(path, entries, monkeypatch):
    progress = Progress(lambda fraction, text: fraction > 0.4 and progress.cancel())
    with pytest.raises(Cancelled):
        climgui.open(path).cache_series("tas", progress)

    def fill_the_disk(field, entry, temporary, progress):
        temporary.write_bytes(b"part")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching, "_write", fill_the_disk)
    assert_array_equal(read(cached(path), point=(50, 0)).tas, VALUES[:, 0, 0])
    assert not entries()


def test_the_cap_drops_what_was_used_longest_ago(tmp_path, entries, monkeypatch):
    monkeypatch.setenv("CLIMGUI_CACHE_GB", str(200e3 / 1e9))  # room for two
    first, second, third = (save(field(VALUES), tmp_path / f"{n}.nc", encoding={"tas": BY_STEP}) for n in range(3))
    used = cached(first)
    (kept,) = entries()
    cached(second)
    abandoned = kept.with_name("killed.part")
    abandoned.touch()
    for entry in entries():
        os.utime(entry, (1, 1))
    read(used, point=(50, 0))
    cached(third)
    assert len(entries()) == 2 and kept in entries() and abandoned not in entries()


def test_two_copies_build_the_same_entry_at_once(path, entries):
    script = (
        "import sys, climgui; from climgui.data import caching as s; s.LEAST_COST, s._SLAB_VALUES = 1000, 5000;"
        "source = climgui.open(sys.argv[1]); print(flush=True); input(); source.cache_series('tas', climgui.Progress())"
    )
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()

        def let_the_other_finish(fraction, text):
            if other.returncode is None:
                other.communicate(b"\n")

        source = climgui.open(path)
        source.cache_series("tas", Progress(let_the_other_finish))
    assert other.returncode == 0
    assert_array_equal(read(source, point=(57, 8)).tas, VALUES[:, 7, 8])
    assert len(entries()) == 1


def test_the_map_steps_while_jobs_read_and_cache_the_same_file(path):
    source = climgui.open(path)
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(source.cache_series, "tas", Progress())]
        jobs += [pool.submit(read, source, point=(50 + row, 0)) for row in range(8)]
        for step in range(0, 250, 5):
            assert_array_equal(source.frame("tas", source.times[step], Selection()), VALUES[step])
        jobs.pop(0).result()
    assert_array_equal(xr.concat([job.result().tas for job in jobs], "lat").T, VALUES[:, :, 0])
