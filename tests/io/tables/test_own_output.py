import json

import numpy as np
import pytest
import xarray as xr

from climgui.cf.calendars import to_time
from climgui.core.timestamps import GREGORIAN, time_attrs
from climgui.io.csv_writer import write_csv

SPACES = [
    {},
    {"site": ["=A1", "Köln, Dom", "7"]},
    {"member": ["r1", "r2"]},
    {"member": ["0", "1"], "lat": [-10.5, 0.0], "lon": [-5.0, 0.0, 5.0]},
]


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        write_csv(data, tmp_path / "out.csv")
        record = {"format": 1, "provenance": {}, "calendar": data.time.calendar}
        (tmp_path / "out.csv.json").write_text(json.dumps(record))
        return tmp_path / "out.csv"

    return saved


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("calendar", [GREGORIAN, "noleap", "360_day"])
def test_our_own_csv_reads_back(read, saved, calendar, space):
    times = to_time([1, 1, 2001, 10_000], [1, 2, 2, 12], [1, 28, 30, 30], [0, 0, 3600, 0], calendar)
    coords = {"time": ("time", times, time_attrs(calendar)), **space}
    dims = [dim for dim in ("member", "time", "site", "lat", "lon") if dim in coords]
    values = np.random.default_rng(0).normal(size=[len(space.get(dim, times)) for dim in dims])
    values.flat[:2] = np.nan, -999
    variables = {"=1+1": (dims, values, {"units": "°C"}), "<b>x</b>": (dims, values * 1e-9, {"units": "kg m-2 s-1"})}
    data = xr.Dataset(variables, coords)
    back = read(saved(data))
    xr.testing.assert_equal(back.data, data)
    assert back.data.time.calendar == calendar
    assert back.units == {"=1+1": "°C", "<b>x</b>": "kg m-2 s-1"}


def test_generated_weather_reads_back_as_members(read, saved):
    times, dims = np.arange(3) * 86400, ("realisation", "time")
    data = xr.Dataset(
        {"rain": (dims, [[1.0, 2, 3], [4, 5, 6]]), "source_time": (dims, [times[::-1]] * 2, time_attrs(GREGORIAN))},
        {"realisation": [0, 1], "time": ("time", times, time_attrs(GREGORIAN))},
    )
    back = read(saved(data))
    assert back.data.rain.dims == ("member", "time")
    assert back.values == {"rain": [[1, 2, 3], [4, 5, 6]]}
