import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.core.errors import ClimguiError
from climgui.io.netcdf_writer import write_netcdf
from tests.analyses.circulation.planted import classify, labels, planted
from tests.records import time_axis, write_series


def test_a_planted_response_on_another_grid_and_calendar_is_found(tmp_path):
    values = np.random.default_rng(3).normal(10, 1, (1095, 2, 3))
    values[:, 0, 0] += 4 * (labels(1095) == 1)
    values[:, 1, 2] = np.nan
    coords = {"time": time_axis(1095, start="2001-01-01 12:00", calendar="noleap"), "lat": [45, 46], "lon": [0, 1, 2]}
    write_netcdf(xr.Dataset({"t": (("time", "lat", "lon"), values, {"units": "degC"})}, coords), tmp_path / "t.nc")
    result = classify(planted(1095), tmp_path, method="kmeans", composite_file=tmp_path / "t.nc")
    assert result.data["other_composite"][0, 1, 0, 0] == pytest.approx(4 * 0.7, abs=0.4)
    assert climgui.views(result)["other-composites"].views[1].stipple.tolist() == [[1, 0, 0], [0, 0, 0]]


def test_a_station_is_averaged_and_other_years_are_refused(tmp_path):
    station = write_series(tmp_path / "station.nc", "12h", rain=(labels(1095) == 2).repeat(2))
    result = classify(planted(1095), tmp_path, method="kmeans", composite_file=station)
    assert climgui.views(result)["other-composites"].marks[0].heights.argmax() == 2
    early = write_series(tmp_path / "early.nc", start="1950-01-01", rain=np.arange(100))
    with pytest.raises(ClimguiError, match="shares 0 dates"):
        classify(planted(), tmp_path, composite_file=early)
