"""The whole program, in its own process, where the machine lets it down."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from tests.records import write_series

ROOT = Path(__file__).parents[1]
# Needs an example from the cache and one small kernel.
JOB = ["scenarios", "--example", "polar-sea", "--var", "hs", "--site", "0", "--pipeline", "l2", "--clusters", "2"]


def start(words, folder, cache, program=ROOT / "main.py", **options):
    environment = os.environ | {"CLIMGUI_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, program, *words, "--quiet"]
    return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True, **options)


def outcome(process):
    message = process.communicate(timeout=300)[1]
    return process.returncode, message


def same_numbers(first, second):
    xr.testing.assert_equal(climgui.load(first).data, climgui.load(second).data)


def test_two_copies_share_a_new_cache_and_outlive_its_damage(tmp_path):
    cache = tmp_path / "cache"
    copies = [start([*JOB, "-o", name], tmp_path, cache) for name in ("a.nc", "b.nc")]
    assert [outcome(copy) for copy in copies] == [(0, "")] * 2
    same_numbers(tmp_path / "a.nc", tmp_path / "b.nc")

    for suffixes in ({".nbc", ".nc"}, {".nbi"}):
        damaged = [path for path in cache.rglob("*") if path.suffix in suffixes]
        assert {path.suffix for path in damaged} == suffixes
        for path in damaged:
            os.truncate(path, 30)
        assert outcome(start([*JOB, "-o", "c.nc"], tmp_path, cache)) == (0, "")
        same_numbers(tmp_path / "a.nc", tmp_path / "c.nc")
        assert min(path.stat().st_size for path in damaged) > 30


def test_nothing_is_written_into_the_install(tmp_path):
    install = tmp_path / "install"
    for part in ("climgui", "resources"):
        shutil.copytree(ROOT / part, install / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "main.py", install)
    before = sorted(install.rglob("*"))
    assert outcome(start([*JOB, "-o", "a.nc"], tmp_path, tmp_path / "cache", install / "main.py")) == (0, "")
    assert sorted(install.rglob("*")) == before
    assert any(tmp_path.glob("cache/kernels/*/*.nbc"))


def test_a_cache_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    status, message = outcome(start(JOB, tmp_path, tmp_path / "file/cache"))
    assert status == 1 and "Set CLIMGUI_CACHE" in message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's memory")
def test_under_a_memory_cap_small_work_runs_and_large_work_is_refused(tmp_path):
    import resource

    def capped(*words):
        cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))}
        return outcome(start(["analogues", "x.nc", *words], tmp_path, os.environ["CLIMGUI_CACHE"], **cap))

    write_series(tmp_path / "x.nc", x=np.random.default_rng(0).normal(size=100_000))
    assert capped("--method", "tree", "--every", "100d") == (0, "")
    status, message = capped("--horizon", "2000d", "--every", "1d", "-o", "out.nc")
    assert status == 1 and "GB of memory, and the limit is" in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.nc"]
