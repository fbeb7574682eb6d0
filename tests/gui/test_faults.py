"""The window under rough use."""

import gc
import os

import pytest

from climgui.core.result import Result
from climgui.data.source import Source


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 2000)], ids=["deleted", "truncated"])
def test_an_input_is_lost_while_it_is_open(user, field_file, tmp_path, harm):
    user.open(field_file)
    user.select(point=(51, 2))
    result = user.run("regimes", target="wind", clusters=3)
    harm(field_file)
    user.window.plots.time_bar.step(40)
    user.select(point=(52, 3))
    user.start()
    message = user.take_refusal()
    assert "field.nc" in message and "internal error" not in message
    assert user.workspace.result.result is result
    assert user.export("", tmp_path / "catalogue.csv").stat().st_size


def test_what_is_closed_is_freed(user, field_file):
    def alive():
        gc.collect()
        return {id(each) for each in gc.get_objects() if issubclass(type(each), Source | Result)}

    before = alive()
    for _ in range(3):
        user.open(field_file)
        user.select(point=(51, 2))
        user.run("regimes", target="wind", clusters=3)
        assert len(alive() - before) == 2
        user.workspace.remove_result(user.workspace.result)
        user.workspace.close_current_source()
        user.workspace.removals.clear()
        user.settle()
    assert not alive() - before
