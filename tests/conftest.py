import os
import tempfile
from pathlib import Path

import pytest

# Set before climgui or Qt is imported. Compiled kernels and examples are kept between runs.
os.environ.pop("CLIMGUI_DEBUG", None)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("CLIMGUI_CACHE", str(Path(tempfile.gettempdir()) / "climgui-test-cache"))


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CLIMGUI_SETTINGS", str(tmp_path_factory.mktemp("settings")))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("CLIMGUI_TEST_DATA")
    if not folder:
        pytest.skip("CLIMGUI_TEST_DATA does not name the folder of real data")
    return Path(folder).resolve(strict=True)
