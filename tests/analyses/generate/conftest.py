import pytest

from tests.analyses.generate.made_records import saved, sea, station


@pytest.fixture(scope="session")
def station_file(tmp_path_factory):
    return saved(station(), tmp_path_factory.mktemp("station"))


@pytest.fixture(scope="session")
def sea_file(tmp_path_factory):
    return saved(sea(), tmp_path_factory.mktemp("sea"))
