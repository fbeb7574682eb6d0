import pytest

from climgui.core.errors import ClimguiError
from climgui.io.layout.fields import meanings_of


def column(title, *cells, above="", separator=";"):
    rows = (f"2020-01-{day:02}{separator}{cell}\n" for day, cell in enumerate(cells, 1))
    return f"{above}date{separator}{title}\n" + "".join(rows)


@pytest.mark.parametrize(
    "code", ["-9999", "-999", "-999.0", "-99.9", "9999", "1e20", "MM", "NA", "", " ", "#N/A", "--"]
)
def test_codes_are_missing(read, code):
    assert read(column("x", 1.5, code, 3)).values == {"x": [1.5, None, 3]}


def test_a_buoy_height_of_99_is_missing_and_a_direction_of_99_stays(read):
    table = read("date,hs,dir\n2020-01-01,1.5,99\n2020-01-02,99.0,999\n2020-01-03,2,99\n2020-01-04,2,10\n")
    assert table.values == {"hs": [1.5, None, 2, 2], "dir": [99, None, 99, 10]}


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("p", [1003, 999, 999.9]),
        ("pressure", [999, 999]),
        ("rain", [0, 99, 3, 99]),
        ("rh", [40, 99, 99]),
        ("load", [8000, 9999]),
        ("net flow", [-999, -1200, 300]),
        ("tp (mm)", [0, 99, 3]),
    ],
)
def test_nines_among_like_values_are_data(read, title, cells):
    assert list(read(column(title, *cells)).values.values()) == [cells]


def test_codes_can_be_given_declared_or_turned_off(read):
    assert read(column("x", 1, -7, "oops"), missing=["-7", "x=oops"]).values["x"] == [1, None, None]
    assert read(column("x", 1, -7), missing="y=-7").values["x"] == [1, -7]
    assert read(column("x", 1, -888, above="Missing values are -888.\n")).values["x"] == [1, None]
    assert read(column("x", 1, -999), guess_missing=False).values["x"] == [1, -999]


def test_text_among_numbers_is_missing_and_told(read):
    table = read(column("x", 1, "about 2", 3))
    assert table.values["x"] == [1, None, 3]
    assert "'about 2'" in table.notes


@pytest.mark.parametrize(
    ("title", "above"),
    [
        ("TG (0.1 °C)", ""),
        ("TG [tenths of degrees C]", ""),
        ("TG", "17-21 TG   : mean temperature in 0.1 &#176;C\n"),
        ("TG", "# TG = Daily mean temperature (in 0.1 degrees Celsius);\n"),
    ],
)
def test_declared_tenths_get_true_units(read, title, above):
    table = read(column(title, 123, -99, -9999, above=above))
    assert (table.values, table.units) == ({"TG": [12.3, -9.9, None]}, {"TG": "°C"})


def test_a_factor_can_be_corrected(read):
    assert read(column("TG (0.1 °C)", 123, 5), factor="TG=1").values["TG"] == [123, 5]
    assert read(column("TG", 123, 5), factor="TG=0.1").values["TG"] == [12.3, 0.5]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "999.5"], [1234.5, 999.5]),
        (["1.234,5", "999,5", "2.000"], [1234.5, 999.5, 2000]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "2"], [1234.5, 2]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234", "2,345"], [1.234, 2.345]),
        (["(1.5)", "2.5-", "3.5*", "1.5D2"], [-1.5, -2.5, 3.5, 150]),
        (["1.5 m", "2 m"], [1.5, 2]),
    ],
)
def test_spellings_of_numbers(read, cells, values):
    assert read(column("x", *cells)).values["x"] == values


def test_a_comma_that_may_mark_thousands_asks(read):
    text = column("x", "1,234", "2,345", separator="\t")
    with pytest.raises(ClimguiError, match=r"1,234.*--decimal"):
        read(text)
    assert read(text, decimal="point").values["x"] == [1234, 2345]
    assert read(text, decimal="comma").values["x"] == [1.234, 2.345]


def test_a_trace_is_no_rain(read):
    assert read(column("precip", "T", 2)).values["precip"] == [0, 2]


def test_names_are_distinct(read):
    table = read("date,HS,HS,HS,T (max),T (min),site (m),WS50m_m/s\n2020-01-01,1,2,3,4,5,6.5,7\n")
    assert list(table.values) == ["HS", "HS_2", "HS_3", "T (max)", "T (min)", "site_2", "WS50m_m/s"]
    assert table.units["WS50m_m/s"] == "m/s"


@pytest.mark.parametrize(
    ("above", "long_names"),
    [
        ("             WIND SEA     SWELL", [None, "wave period, wind sea", None, "wave period, swell"]),
        ("A hindcast of the northern seas", [None] * 4),
    ],
)
def test_headings_tell_repeated_names_apart(read, above, long_names):
    rows = "2020-01-01   1.5  6.5   2.5  9.5\n2020-01-02   1.0  6.0   2.0  9.0\n"
    table = read(f"{above}\ndate          HS   TP    TM   TP\n{rows}")
    assert list(table.values) == ["HS", "TP", "TM", "TP_2"]
    assert [variable.attrs.get("long_name") for variable in table.data.values()] == long_names


def test_bookkeeping_is_left_out_and_can_be_kept(read):
    text = "SOUID,date,Year,TG,Q_TG,TG Flag,none,eor\n7,2020-01-01,2020,1.5,0,E,,eor\n8,2020-01-02,2020,2.5,1,,,eor\n"
    table = read(text)
    assert list(table.values) == ["TG"]
    assert all(name in table.notes for name in ("SOUID", "Year", "Q_TG", "TG Flag", "none", "eor"))
    assert read(text, keep_column="Q_TG").values["Q_TG"] == [0, 1]


def test_words_become_labels(read):
    table = read(column("weather", "sun", "light rain", "", "SUN"))
    assert table.values["weather"] == [1, 0, None, 1]
    assert meanings_of(table.data.weather.attrs) == {0: "light_rain", 1: "sun"}
    assert table.data.weather.quantity == "label"


def test_compass_points_become_degrees(read):
    assert read(column("gust", "N", "WSW", "Calm", "E")).values["gust"] == [0, 247.5, None, 90]


def test_directions_that_share_a_time_are_averaged_on_the_circle(read):
    table = read("time,wdir\n2020-01-01,350\n2020-01-01,10\n2020-01-02,90\n")
    assert table.values["wdir"] == [0, 90]


def test_a_column_of_nothing_but_99_is_empty(read):
    table = read("date,x,GSP\n" + "".join(f"2020-01-{day},1,99.0\n" for day in range(10, 30)))
    assert list(table.values) == ["x"]


def test_directions_with_wordy_units_or_a_height_in_brackets(read):
    table = read("date,Wind Direction [10 m],Wave Direction (deg from N)\n2020-01-01,350,200\n")
    assert {name: column.quantity for name, column in table.data.items()} == {
        "Wind Direction [10 m]": "direction",
        "Wave Direction": "direction",
    }


def test_a_stated_quantity_decides_which_codes_are_missing(read):
    text = "date,x\n2020-01-01,1.5\n2020-01-02,99\n2020-01-03,2.5\n"
    assert read(text).values == {"x": [1.5, 99, 2.5]}
    table = read(text, quantity="x=wave_height")
    assert (table.values, table.data.x.attrs["quantity"]) == ({"x": [1.5, None, 2.5]}, "wave_height")
    assert read(text.replace(",x", ",hs"), quantity="hs=other").values == {"hs": [1.5, 99, 2.5]}


@pytest.mark.parametrize(("pair", "mean"), [((90, 270), None), ((350, 10), 0), ((10, 30), 20)])
def test_repeated_directions_are_averaged_as_vectors_and_opposite_ones_have_no_mean(read, pair, mean):
    rows = [(1, pair[0]), (1, pair[1]), *((day, 100) for day in range(2, 20))]
    text = "time,wind direction (degrees)\n" + "".join(f"2001-01-{day:02},{value}\n" for day, value in rows)
    assert read(text).values["wind direction"][:2] == [mean, 100]
