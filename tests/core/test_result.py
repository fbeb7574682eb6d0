import pytest
import xarray as xr

from climgui.core.result import Result
from tests.records import time_axis


@pytest.mark.parametrize("name", ["mean", "wind", "time", "time.year"])
def test_indexing_a_result_equals_indexing_its_dataset(name):
    data = xr.Dataset({"wind": ("time", [1.0, 3.0]), "mean": 2.0}, {"time": time_axis(2)})
    result = Result(data, provenance=None)
    xr.testing.assert_identical(result[name], result.dataset[name])
