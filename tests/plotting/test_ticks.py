import cftime
import numpy as np
import pytest

from climgui.cf.calendars import parse_time
from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import longitude_text, rounded, typeset_units
from climgui.core.timestamps import GREGORIAN, TIME_UNITS
from climgui.plotting.axes import log_ticks, number_ticks, time_ticks


def labels(ticks):
    return [text for _, text in ticks]


def test_numbers_are_round_and_written_alike():
    assert labels(number_ticks(-0.25, 0.45, 4)) == ["−0.2", "0.0", "0.2", "0.4"]
    assert labels(number_ticks(0, 2, 9, whole=True)) == ["0", "1", "2"]
    assert labels(number_ticks(0, 4.1e-5, 3)) == ["0", "2×10⁻⁵", "4×10⁻⁵"]
    assert labels(log_ticks(-1, 2, 4)) == ["0.1", "1", "10", "100"]


def test_any_range_gets_distinct_labels():
    random = np.random.default_rng(0)
    for low, share in zip(
        random.normal(size=300) * 10.0 ** random.integers(-12, 12, 300), random.random(300), strict=True
    ):
        texts = labels(number_ticks(low, low + abs(low) * 10 ** (-6 * share), 5))
        assert 2 <= len(set(texts)) == len(texts) <= 8


@pytest.mark.parametrize(
    ("start", "end", "calendar", "expected"),
    [
        ("0001-01-01", "0100-01-01", "noleap", ["20", "40", "60", "80", "100"]),
        ("2001-02-28", "2001-03-02", "360_day", ["28 Feb 2001", "29 Feb", "30 Feb", "1 Mar", "2 Mar"]),
        (
            "1999-12-31 12:00",
            "2000-01-01 12:00",
            GREGORIAN,
            ["31 Dec 1999 12:00", "18:00", "1 Jan 2000", "06:00", "12:00"],
        ),
        ("1999-10-15", "2000-08-01", GREGORIAN, ["Jan 2000", "Apr 2000", "Jul 2000"]),
    ],
)
def test_dates_follow_the_calendar(start, end, calendar, expected):
    assert labels(time_ticks(parse_time(start, calendar), parse_time(end, calendar), 4, calendar)) == expected


@pytest.mark.parametrize("calendar", [GREGORIAN, "360_day", "noleap", "julian"])
def test_date_labels_agree_with_cftime(calendar):
    for span in np.geomspace(10, 1e11, 60):
        ticks = time_ticks(-1e9, -1e9 + span, 8, calendar)
        assert 2 <= len(ticks) <= 12
        for time, text in ticks:
            date = cftime.num2date(time, TIME_UNITS, calendar)
            words = {
                str(date.year),
                str(date.day),
                MONTH_NAMES[date.month - 1],
                *map(date.strftime, ("%H:%M", "%H:%M:%S")),
            }
            assert set(text.split()) <= words


def test_numbers_units_and_degrees_in_words():
    assert list(map(rounded, (101325.4, 0.012345, -2.0, np.nan))) == ["101325", "0.01235", "−2", "missing"]
    assert list(map(typeset_units, ("kg m-2 s**-1", "degC", "ppm CO2e", "1e-3"))) == [
        "kg m⁻² s⁻¹",
        "°C",
        "ppm CO2e",
        "1e-3",
    ]
    assert list(map(longitude_text, (190, 180, 0, 12.5))) == ["170°W", "180°", "0°", "12.5°E"]
