import os

import numpy as np
import pytest

from climgui.io import checkpoints


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLIMGUI_CACHE", str(tmp_path))
    return tmp_path / "checkpoints"


def test_keys_tell_values_shapes_and_settings_apart():
    zeros = np.zeros(6)
    parts = [(zeros,), (zeros + 1,), (zeros.reshape(2, 3),), (zeros.astype(np.int64),), (zeros, 1, 23), (zeros, 12, 3)]
    assert len({checkpoints.key_of(*part) for part in parts}) == len(parts)
    assert checkpoints.key_of(np.zeros(12)[::2]) == checkpoints.key_of(zeros)


def test_only_slow_work_is_kept(monkeypatch):
    monkeypatch.setattr(checkpoints, "WORTH_SECONDS", 60)
    checkpoints.remembered("key", lambda: {"x": np.ones(2)})
    assert checkpoints.load("key") is None
    monkeypatch.setattr(checkpoints, "WORTH_SECONDS", -1)
    checkpoints.remembered("key", lambda: {"x": np.ones(2)})
    assert checkpoints.remembered("key", pytest.fail)["x"].tolist() == [1, 1]


def test_a_damaged_piece_is_never_used(folder):
    checkpoints.save("key", {"x": np.arange(40.0)})
    whole = (folder / "key.npz").read_bytes()
    for position in range(0, len(whole), 3):
        flipped = whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            (folder / "key.npz").write_bytes(damaged)
            found = checkpoints.load("key")
            assert found is None or found["x"].tolist() == list(range(40))


def test_a_cache_that_cannot_be_written_is_no_error(folder):
    folder.write_text("a file in the folder's place")
    checkpoints.save("key", {"x": np.ones(2)})
    assert checkpoints.load("key") is None


def test_the_pieces_used_longest_ago_go_first(folder, monkeypatch):
    for age, key in enumerate("abc"):
        checkpoints.save(key, {"x": np.ones(1000)})
        os.utime(folder / f"{key}.npz", (age, age))
    checkpoints.load("a")
    monkeypatch.setenv("CLIMGUI_CACHE_GB", "0.00002")
    checkpoints.prune()
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c"]
