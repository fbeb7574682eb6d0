import pytest

from climgui.core.provenance import InputRecord
from climgui.plotting.captions import data_in_words


@pytest.mark.parametrize(("period", "words"), [("2015/", "from 2015 on"), ("/2015", "up to 2015")])
def test_an_open_period_is_said_in_words(period, words):
    assert data_in_words(InputRecord("data", "a.nc", "", selection={"period": period})) == f"a.nc; {words}"
