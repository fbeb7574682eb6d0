"""Dates that are guessed, and the hours at which clocks change."""

import pytest

from climgui.core.errors import ClimguiError


def table_of(title, *stamps, above=""):
    return f"{above}{title},x\n" + "".join(f"{stamp},{number}\n" for number, stamp in enumerate(stamps, 1))


def test_dssat_weather(read):
    table = read(
        "*WEATHER DATA : Nowhere\n\n@ INSI      LAT     LONG  ELEV\n  NOWH   12.500  -40.250   300\n"
        "@DATE  SRAD  TMAX  TMIN  RAIN\n" + "".join(f"5500{day}  10.0  20.0  10.0   0.0\n" for day in (1, 2, 3)),
        "a.WTH",
    )
    assert (table.times, table.position) == (["1955-01-01", "1955-01-02", "1955-01-03"], (12.5, -40.25))
    assert table.units["SRAD"] == "MJ m-2 d-1"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (table_of("date", 44365, 45001), "1944-12-30"),
        (table_of("date", "05032", "05033"), "2005-02-01"),
        (table_of("date", 82032, 82033), "1982-02-01"),
        (table_of("date", 44197, 44198), "2021-01-01"),
        (table_of("time", 44300.25, 44300.2916666667), "2021-04-14 06:00"),
        (table_of("MJD", 58849.25, 58849.5), "2020-01-01 06:00"),
        (table_of("time", 25567.25, 25567.5, above="# time: days since 1950-01-01\n"), "2020-01-01 06:00"),
        (table_of("date", "30.01.31", "31.01.31", above="Printed in 2019\n"), "2031-01-30"),
    ],
)
def test_what_a_number_counts(read, text, first):
    assert read(text).times[0] == first


@pytest.mark.parametrize(
    ("text", "answer", "first"),
    [
        (table_of("date", 55001, 55002), {"time_units": "YYDDD"}, "1955-01-01"),
        (table_of("date", "30.01.31", "31.01.31", above="Record of 1931\n"), {"century": 1900}, "1931-01-30"),
        (table_of("date,year", "30.01.88,1888", "31.01.88,1888"), {"century": 1800}, "1888-01-30"),
        (table_of("date,year", "40500,2014", "40501,2014"), {"time_units": "days since 1904-01-01"}, "2014-11-19"),
        (table_of("date,month", "01.02.2020,1", "01.03.2020,1"), {"date_order": "mdy"}, "2020-01-02"),
    ],
)
def test_a_guess_that_is_open_or_contradicted_is_a_question(read, text, answer, first):
    with pytest.raises(ClimguiError) as refusal:
        read(text)
    assert refusal.value.options == tuple(answer)
    assert read(text, **answer).times[0] == first


def test_an_empty_row_for_the_hour_that_clocks_skip(read):
    spans = (f"28.03.2021 0{hour}:00 - 28.03.2021 0{hour + 1}:00" for hour in range(1, 5))
    rows = "".join(f"{span},{value}\n" for span, value in zip(spans, (10, "", 12, 13), strict=True))
    table = read("Time,Demand (MW)\n" + rows, time_zone="Europe/Berlin")
    assert (table.times, table.values) == ([f"2021-03-28 0{h}:00" for h in range(3)], {"Demand": [10, 12, 13]})


@pytest.mark.parametrize("spring", [(1, 2, 4), (1, 3, 4)])
@pytest.mark.parametrize("autumn", [(1, 2, 2, 3), (1, 1, 2, 3)])
def test_the_hours_follow_on_whichever_one_is_repeated_or_skipped(read, spring, autumn):
    stamps = [f"2021-03-14 0{hour}:00" for hour in spring] + [f"2021-11-07 0{hour}:00" for hour in autumn]
    table = read(table_of("Hour Ending", *stamps), time_zone="America/New_York")
    assert table.values == {"x": [1, 2, 3, 4, 5, 6, 7]}
    assert [int(time[-5:-3]) for time in table.times] == [6, 7, 8, 5, 6, 7, 8]


def test_days_that_exist_either_way_are_taken_in_the_order_of_the_rows(read):
    stamps = [f"{month:02}/{day:02}/2020" for month in (1, 2, 3) for day in (1, 2, 3)]
    assert read(table_of("date", *stamps)).values == {"x": list(range(1, 10))}
