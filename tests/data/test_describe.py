import json

import numpy as np

import climgui
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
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
