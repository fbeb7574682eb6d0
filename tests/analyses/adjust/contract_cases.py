"""The reference is the sample itself, warmer and with wider swings, so that the right answer is known."""

import atexit
import shutil
import tempfile
from pathlib import Path

import numpy as np

from climgui.io.netcdf_writer import write_netcdf
from tests.records import sample_field

_FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, _FOLDER, ignore_errors=True)


def _saved(name, factor, shift):
    data = sample_field()
    for variable in data.values():
        variable.values = variable.values * factor + shift
    write_netcdf(data, _FOLDER / name)
    return str(_FOLDER / name)


OPTIONS = {
    "point": (51, 2),
    "var": ("temperature", "wind"),
    "reference": _saved("observed.nc", 1.1, 1),
    "window": "year",
}

CHANGES = {
    "reference": ({}, _saved("other.nc", 1.3, 0)),
    "observed": ({"reference": None, "derive": ["a = temperature + 1", "b = temperature + 2"], "observed": "a"}, "b"),
    "historical": ({}, _saved("historical.nc", 0.9, 0)),
    "method": ({"period": "2008/2012"}, "delta"),
    "correction": ({}, "difference"),
    "window": ({}, "91d"),
    "quantiles": ({}, 10),
}
ELSEWHERE = {"seed": "analyses/adjust/test_adjust.py::test_a_model_with_too_many_dry_days_has_some_made_wet"}


def check_values(result, data):
    raw = data["temperature"].sel(lat=51, lon=2).dropna("time")
    adjusted = result.data["temperature"].dropna("time")
    assert len(adjusted) == len(raw)
    # In another calendar other days meet the reference, so the two distributions are alike and not equal.
    limit = 0.4 if data["time"].attrs["calendar"] == "360_day" else 0.02
    assert np.median(np.abs(adjusted.values - (1.1 * raw.values + 1))) < limit or np.ptp(raw.values) == 0
