import numpy as np
import pytest

import climgui
from climgui.core.progress import Progress
from climgui.data import prepared_field
from climgui.data.prepared_field import PreparedField
from climgui.data.selection import Selection
from tests.records import sample_field

SOURCE = climgui.open(sample_field(years=4))


@pytest.fixture(params=["whole", "in parts"])
def size(request, monkeypatch):
    if request.param == "in parts":
        monkeypatch.setattr(prepared_field, "_MOST_VALUES", 10_000)
        monkeypatch.setattr(prepared_field, "_BLOCK_VALUES", 400)


@pytest.mark.parametrize(
    "chosen",
    [
        {"resample": "month", "resample_by": "max", "convert": "K"},
        {"resample": "5d"},
        {"resample": "year", "season": "DJF"},
        {"coarsen": 2},
        {"interpolate": "12h"},
    ],
    ids=str,
)
def test_a_frame_is_what_an_analysis_would_read(chosen, size):
    whole = SOURCE.read(Selection(var="temperature", **chosen))["temperature"]
    field = PreparedField(SOURCE, "temperature", Selection(**chosen))
    assert np.isfinite(field.sample(Progress())).all()
    for step in (0, len(whole) // 2, len(whole) - 1):
        stamp, values = field.at(int(whole["time"][step]) + 60, Progress())
        assert stamp == whole["time"][step]
        np.testing.assert_allclose(values, whole[step], rtol=1e-6)


def test_a_mean_takes_the_selected_times_with_their_weights(size):
    selection = Selection(season="DJF", period="2001-06/2004")
    whole, field = SOURCE.read(selection)["wind"], PreparedField(SOURCE, "wind", selection)
    times = field.times(Progress())
    weights = np.arange(len(times)) % 3
    np.testing.assert_array_equal(times, whole["time"])
    np.testing.assert_allclose(field.mean(times, weights, Progress()), np.average(whole, 0, weights))


def test_anomalies_that_do_not_fit_are_coarsened_and_say_so(monkeypatch):
    monkeypatch.setattr(prepared_field, "_MOST_VALUES", 10_000)
    field = PreparedField(SOURCE, "wind", Selection(anomaly=True))
    values = field.at(int(SOURCE.times[9]), Progress())[1]
    np.testing.assert_allclose(values, SOURCE.read(Selection(anomaly=True, coarsen=2))["wind"][9])
    assert values.shape == (len(field.lat), len(field.lon)) and "averaged" in field.notes[0]


def test_a_conversion_of_another_variable_is_passed_over():
    field = PreparedField(SOURCE, "wind", Selection(convert="temperature=K", resample="month"))
    assert field.at(0, Progress())[1].shape == (4, 5) and field.units == "m/s"


def test_anomalies_in_kelvins_are_those_in_degrees():
    own, other = (PreparedField(SOURCE, "temperature", Selection(anomaly=True, convert=units)) for units in ("°C", "K"))
    difference = own.mean(own.times(Progress())[:5], None, Progress(), less=other)
    np.testing.assert_allclose(difference, 0, atol=1e-3)
