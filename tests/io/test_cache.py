import os

import numpy as np
import pytest

from climgui.io import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIMGUI_CACHE", str(tmp_path))
    return tmp_path / "checkpoints"


def test_keys_tell_values_shapes_and_settings_apart():
    zeros = np.zeros(6)
    parts = [(zeros,), (zeros + 1,), (zeros.reshape(2, 3),), (zeros.astype(np.int64),), (zeros, 1, 23), (zeros, 12, 3)]
    assert len({cache.key_of(*part) for part in parts}) == len(parts)
    assert cache.key_of(np.zeros(12)[::2]) == cache.key_of(zeros)


def test_only_slow_work_is_kept(monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SECONDS", 60)
    cache.memoised("key", lambda: {"x": np.ones(2)})
    assert cache.load_checkpoint("key") is None
    monkeypatch.setattr(cache, "WORTH_SECONDS", -1)
    cache.memoised("key", lambda: {"x": np.ones(2)})
    assert cache.memoised("key", pytest.fail)["x"].tolist() == [1, 1]


def test_a_damaged_checkpoint_is_never_used(folder):
    cache.save_checkpoint("key", {"x": np.arange(40.0)})
    whole = (folder / "key.npz").read_bytes()
    for position in range(0, len(whole), 3):
        flipped = whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            (folder / "key.npz").write_bytes(damaged)
            found = cache.load_checkpoint("key")
            assert found is None or found["x"].tolist() == list(range(40))


def test_a_cache_that_cannot_be_written_is_no_error(folder):
    folder.write_text("a file in the folder's place")
    cache.save_checkpoint("key", {"x": np.ones(2)})
    assert cache.load_checkpoint("key") is None


def test_the_checkpoints_used_longest_ago_go_first(folder, monkeypatch):
    for age, key in enumerate("abc"):
        cache.save_checkpoint(key, {"x": np.ones(1000)})
        os.utime(folder / f"{key}.npz", (age, age))
    cache.load_checkpoint("a")
    monkeypatch.setenv("CLIMGUI_CACHE_GB", "0.00002")
    cache.prune_checkpoints()
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c"]


def test_a_damaged_checkpoint_is_replaced(folder):
    folder.mkdir()
    (folder / "key.npz").write_bytes(b"half")
    cache.save_checkpoint("key", {"x": np.ones(2)})
    assert cache.load_checkpoint("key")["x"].tolist() == [1, 1]


def test_of_two_copies_that_build_one_entry_the_first_to_finish_counts(folder):
    with cache.building(folder / "entry") as slow:
        slow.write_text("slow")
        with cache.building(folder / "entry") as quick:
            quick.write_text("quick")
    assert [path.read_text() for path in folder.iterdir()] == ["quick"]
