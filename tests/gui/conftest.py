import threading

import pytest
from PySide6.QtWidgets import QApplication

from climgui.gui.main_window import MainWindow
from climgui.io.netcdf_writer import write_netcdf
from tests.gui.driver import Driver, wait_until
from tests.records import sample_field, write_series


@pytest.fixture
def new_user(qtbot):
    """Opens windows. At the end none may have left a thread, or a refusal that the test did not expect.

    pytest-qt fails the test on an exception in any slot.
    """
    drivers = []

    def open_window():
        window = MainWindow()
        window.resize(1366, 700)
        window.show()
        window.activateWindow()
        QApplication.processEvents()
        drivers.append(Driver(window))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.window.close_unasked()
        wait_until(driver.window.isHidden)
        driver.window.deleteLater()
    wait_until(lambda: True)
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("climgui")]
    assert not [message for driver in drivers for message in driver.refusals]


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def field_file(tmp_path):
    write_netcdf(sample_field(), tmp_path / "field.nc")
    return tmp_path / "field.nc"


@pytest.fixture
def series_file(tmp_path):
    (tmp_path / "data").mkdir()
    cell = sample_field().isel(lat=0, lon=0)
    return write_series(tmp_path / "data/series.nc", temperature=cell["temperature"], wind=cell["wind"])


@pytest.fixture
def with_result(user, series_file):
    """A user who has one quick result."""
    user.open(series_file)
    user.run("regimes", target="wind", clusters=3)
    return user
