import math
import threading

import numpy as np
import pytest

from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.progress import Progress
from climgui.rbridge import RProcess, missing_for_r, missing_for_weathergen

needs_r = pytest.mark.skipif(bool(missing_for_r()), reason=" ".join(missing_for_r()))


@needs_r
def test_data_go_both_ways_and_text_stays_text():
    names = ["=1+1", "a$b$", "Données", "'); quit('no'); ('"]
    with RProcess(Progress()) as r:
        assert r.call("cumsum", x=np.array([0.1, 1e300])) == [0.1, 0.1 + 1e300]
        assert r.call("identity", x={"names": names, "wet": [True, False]}) == {"names": names, "wet": [True, False]}
        assert r.call("nchar", x="Données") == [7]
        assert r.call("match", x=[2, 9], table=[1, 2]) == [2, None]
        assert math.isnan(r.call("identity", x=np.array([np.nan]))[0])
        assert r.call("print", x=1) == [1]


@needs_r
def test_an_r_error_becomes_a_message_and_r_carries_on():
    with RProcess(Progress()) as r:
        with pytest.raises(ClimguiError, match=r"R reported: .*non-numeric"):
            r.call("sqrt", x="four")
        assert r.call("sqrt", x=4) == [2]


@needs_r
@pytest.mark.parametrize("how", ["quits", "is killed at work", "is killed while idle"])
def test_a_dead_child_becomes_a_message(how):
    with RProcess(Progress()) as r:
        r.call("sqrt", x=4)
        if how == "is killed at work":
            threading.Timer(0.2, r.child.kill).start()
        elif how == "is killed while idle":
            r.child.kill()
            r.child.wait()
        with pytest.raises(ClimguiError, match="R stopped unexpectedly"):
            r.call("quit", save="no") if how == "quits" else r.call("Sys.sleep", time=3600)


@needs_r
def test_cancel_ends_the_child():
    progress = Progress()
    with pytest.raises(Cancelled), RProcess(progress) as r:
        threading.Timer(0.2, progress.cancel).start()
        r.call("Sys.sleep", time=3600)
    assert r.child.poll() is not None
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("climgui-r")]


@needs_r
def test_the_library_setting_comes_first(tmp_path):
    with RProcess(Progress(), str(tmp_path)) as r:
        assert r.call(".libPaths")[0] == str(tmp_path)


def test_a_missing_r_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    assert missing_for_weathergen(None)[0].startswith("R is not on PATH")
