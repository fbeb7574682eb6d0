import json

import numpy as np
import pandas as pd
import xarray as xr

import climgui
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
from climgui.data.source import Source
from climgui.io.layout.fields import Field
from tests.io.grid_files import field, save


def test_a_description_holds_the_facts_as_json_and_in_words(tmp_path):
    values = np.arange(20.0).reshape(5, 2, 2)
    values[0, 0, 0] = np.nan
    data = field(values, time=[0, 1, 2, 5, 6], calendar="noleap", long_name="Air", extra=np.float32([1, np.nan]))
    description = json.loads(
        json.dumps(describe(climgui.open(save(data, tmp_path / "a.nc")), Progress()), allow_nan=False)
    )
    assert description["period"] == {"start": "2000-01-01", "end": "2000-01-07"}
    assert (description["calendar"], description["step"], description["grid"]["lat"]) == ("noleap", "1d", [50, 51])
    assert description["gaps"]["first"] == [{"after": "2000-01-03", "before": "2000-01-06", "missing_steps": 2}]
    tas = description["variables"]["tas"]
    assert [tas[key] for key in ("units", "minimum", "maximum", "missing", "count", "sampled")] == [
        "K",
        1,
        19,
        1,
        20,
        False,
    ]
    assert tas["attributes"]["extra"] == [1, None]
    words = describe_in_words(description)
    for text in ("5 steps of 1d", "lacking 2 steps", "tas (K): Air", "1 to 19, 1 of 20 missing", "--units 'tas=degC'"):
        assert text in words


def test_a_very_large_variable_is_sampled_all_over_and_says_so(tmp_path):
    source = climgui.open(save(field(np.arange(5000.0)[:, None, None] * np.ones((2, 2))), tmp_path / "a.nc"))
    found = source.summarise("tas", Progress(), most_values=400)
    assert found.sampled and found.count <= 400
    assert found.minimum < 200 and found.maximum > 4800


def test_each_variable_shows_its_quantity(tmp_path):
    parts = [field([1.0, 2], name=name, units=units) for name, units in (("swh", "m"), ("x7", "m"), ("wdir", "deg"))]
    source = climgui.open(save(xr.merge(parts), tmp_path / "a.nc"))
    description = describe(source, Progress())
    assert [each["quantity"] for each in description["variables"].values()] == ["wave_height", "other", "direction"]
    assert source.variables["wdir"].quantity.is_direction
    for text in ("significant wave height; 1 to 2", "quantity not known; 1 to 2", "direction; 1 to 2"):
        assert text in describe_in_words(description)


def test_a_source_in_memory_is_described_by_its_name():
    series = xr.DataArray([1.0, 2, 3], {"time": pd.date_range("2000", periods=3, freq="MS")}, name="hs")
    source = Source.from_memory(series, name="buoy")
    assert source.held is series and not source.files
    assert describe_in_words(describe(source, Progress())).startswith("Source:  buoy\nPeriod:  2000-01-01 to")


def test_a_source_shows_itself_without_reading_and_escapes_text(tmp_path, monkeypatch):
    source = climgui.open(save(field(np.ones((3, 2, 2)), long_name="<script>"), tmp_path / "a&b.nc"))
    monkeypatch.delattr(Field, "read")
    for text in ("2000-01-01 to 2000-01-03", "1d, 3 steps", "2 × 2 cells", "tas", "air temperature"):
        assert text in repr(source) and text in source._repr_html_()
    assert "a&amp;b.nc" in source._repr_html_() and "<script>" not in source._repr_html_()
