import datetime

import openpyxl
import pytest

from climgui.core.errors import ClimguiError

HEADER = "date,temp (°C),wind speed (m/s)\n"
ROWS = "2020-01-13,-1.5,3.25\n2020-01-14,2.0,4.5\n2020-01-15,0.5,12.0\n"
CLEAN = HEADER + ROWS
VALUES = {"temp": [-1.5, 2.0, 0.5], "wind speed": [3.25, 4.5, 12.0]}


def assert_clean(table):
    assert table.times == ["2020-01-13", "2020-01-14", "2020-01-15"]
    assert table.values == VALUES
    assert table.units == {"temp": "°C", "wind speed": "m/s"}


SAVED = {
    "commas": CLEAN,
    "semicolons with decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": HEADER + '2020-01-13,"-1,5","3,25"\n2020-01-14,2,"4,5"\n2020-01-15,"0,5",12\n',
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "runs of spaces": CLEAN.replace(",", "   "),
    "spaces with decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Latin-1": CLEAN.encode("latin-1"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "title": "Weather at the mast, 2020\n\n" + CLEAN,
    "padded title": "Weather,,\n,,\n" + CLEAN,
    "comment block": "# made 2021-03-04, by hand\n# height: 10, 20, 30\n" + CLEAN,
    "header as a comment": "# a title\n# " + CLEAN,
    "units row": "date,temp,wind speed\n,°C,m/s\n" + ROWS,
    "units row in brackets": "date,temp,wind speed\nyyyy-mm-dd,[°C],[m/s]\n" + ROWS,
    "group row": "when,air,air\n" + CLEAN,
    "rule under the header": HEADER + "------,-----,-----\n" + ROWS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in data only": HEADER + ROWS.replace("\n", ",\n"),
    "totals and a footer": CLEAN + "Total,1.0,19.75\n\nDownloaded on 2021-01-01\n",
    "repeated header": CLEAN.replace("2020-01-14", HEADER + "2020-01-14"),
    "comment among the data": CLEAN.replace("2020-01-14", "# sensor changed, twice, here\n2020-01-14"),
    "row numbers": "," + HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.split())),
    "R's write.table": '"date" "temp (°C)" "wind speed (m/s)"\n'
    + "".join(f'"{n}" {row.replace(",", " ")}\n' for n, row in enumerate(ROWS.split(), 1)),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_another_way_gives_the_same(read, way):
    assert_clean(read(SAVED[way]))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["Mast 3"], [], [None, "date", "temp (°C)", "wind speed (m/s)"]):
        sheet.append(row)
    for day, *values in zip((13, 14, 15), *VALUES.values(), strict=True):
        sheet.append([None, datetime.datetime(2020, 1, day) - datetime.timedelta(milliseconds=5), *values])
    other = book.create_sheet("Other")
    for row in (["date", "time", "x"], [datetime.date(2001, 1, 1), datetime.time(6, 30), 1.234]):
        other.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_workbook_gives_its_first_sheet_with_data(read, workbook):
    assert_clean(table := read(workbook))
    assert "Data is read" in table.notes


@pytest.mark.parametrize("sheet", ["Other", "3"])
def test_another_sheet(read, workbook, sheet):
    table = read(workbook, sheet=sheet)
    assert (table.times, table.values) == (["2001-01-01 06:30"], {"x": [1.234]})


@pytest.mark.parametrize("years", [(1880, 1881, 1882), (1899, 1901, 1902)])
def test_a_workbook_with_dates_before_1900(read, tmp_path, years):
    book = openpyxl.Workbook()
    for row in ([], [None, "date", "x"], *([None, datetime.datetime(year, 3, 4, 6), 1.5] for year in years)):
        book.active.append(row)
    book.save(tmp_path / "early.xlsx")
    assert read(tmp_path / "early.xlsx").times == [f"{year}-03-04 06:00" for year in years]


def test_a_truncated_workbook(read, workbook):
    with pytest.raises(ClimguiError, match=r"cut\.xlsx: it is damaged"):
        read(workbook.read_bytes()[:2000], "cut.xlsx")


@pytest.mark.parametrize(
    "preamble",
    [
        "latitude,longitude,elevation\n-33.5,-70.25,113.0\n\n",
        "# LONGITUDE:-70.25, LATITUDE:-33.5\n",
        '"Latitude","-33.50"\n"Longitude","-70.25"\n',
        "Lat: 33°30'S  Lon: 70°15'W\n",
        "# STN  LON(east)  LAT(north)  NAME\n# 260  -70.25  -33.5  Los Andes\n",
    ],
)
def test_the_position_above_the_header_is_kept(read, preamble):
    assert_clean(table := read(preamble + CLEAN))
    assert table.position == (-33.5, -70.25)
    assert read(preamble + CLEAN, position="1,2").position == (1, 2)


def test_a_table_without_a_header(read):
    assert read(ROWS).values == {"column 2": VALUES["temp"], "column 3": VALUES["wind speed"]}


def test_a_column_for_each_scenario_may_be_named_by_a_number(read):
    table = read("time,1980,1981,1982\n2030-01-01 00:00,1,2,3\n2030-01-01 01:00,4,5,6\n")
    assert table.values == {"1980": [1, 4], "1981": [2, 5], "1982": [3, 6]}


def test_a_blank_in_an_aligned_table_stays_in_its_column(read):
    table = read("date          a     b\n2020-01-01  1.0   2.0\n2020-01-02        3.0\n2020-01-03  4.0   5.0\n")
    assert table.values == {"a": [1, None, 4], "b": [2, 3, 5]}


def test_a_space_parts_the_clock_from_its_date(read):
    table = read("time a\n2020-01-01 00:00 1.5\n2020-01-01 06:00 2.5\n")
    assert (table.times[1], table.values) == ("2020-01-01 06:00", {"a": [1.5, 2.5]})


def test_short_rows_are_filled_and_told(read):
    table = read("date,a,b\n2020-01-01,1,2\n2020-01-02,3\n2020-01-03,5,6\n")
    assert table.values["b"] == [2, None, 6]
    assert "line 3" in table.notes


def test_corrections(read):
    text = "x~y\ndate~Осадки\nskip~this\n2020-01-01~1.500\n2020-01-02~2.250\n".encode("cp1251")
    table = read(text, separator="~", header_row=2, encoding="cp1251", decimal="comma")
    assert table.values == {"Осадки": [1500, 2250]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (bytes(range(256)) * 9, "binary"),
        (bytes(500), "binary"),
        ("Dear reader,\nthis is a letter.\n", "no rows"),
        (HEADER, "no rows"),
        (CLEAN + "2020-01-16,3", "cut short in line 5"),
        (CLEAN + '"2020-01-16","3","4', "cut short"),
        (CLEAN + "2020-01-16,3,5,4,5\n", "line 5 has 5 values"),
        (HEADER + ROWS.replace(".", ","), "decimal commas"),
        (CLEAN + "date,wind speed (m/s),temp (°C)\n2020-01-16,3,5\n", "second header"),
        ("date a b\n2020-01-01 1 2\n2020-01-02 3\n2020-01-03 4 5\n", "line 3 has 2 values"),
        ("date,remark\n2020-01-01,fine\n", "holds numbers"),
    ],
)
def test_bad_files_get_their_name_and_the_cause(read, content, cause):
    with pytest.raises(ClimguiError, match=rf"^bad\.csv: .*{cause}"):
        read(content, "bad.csv")


@pytest.mark.parametrize(
    "wrong",
    [
        {"encoding": "martian"},
        {"separator": "commas"},
        {"header_row": 99},
        {"time_column": "when"},
        {"site_column": "where"},
        {"keep_column": "9"},
    ],
)
def test_a_wrong_correction_gets_a_message(read, wrong):
    with pytest.raises(ClimguiError, match=r"^table\.csv: "):
        read(CLEAN, **wrong)


def test_a_table_too_large_for_memory_is_refused(read, monkeypatch):
    monkeypatch.setenv("CLIMGUI_MEMORY_GB", "1e-7")
    with pytest.raises(ClimguiError, match="would need"):
        read(CLEAN)


def test_time_along_the_first_line(read):
    table = read("scenario,2020-01-01,2020-01-02,2020-01-03\na,1,2,3\nb,4,5,6\n")
    assert (table.times[2], table.values) == ("2020-01-03", {"a": [1, 2, 3], "b": [4, 5, 6]})


def test_rows_far_down_may_be_unlike_the_first(read):
    days = [datetime.date(1900, 1, 1) + datetime.timedelta(day) for day in range(12_000)]
    text = "date,x\r\n" + "".join(f"{day},1.5\r\n" for day in days) + "1999-01-01,défaut\r\nTotal,9\r\n"
    table = read(text.encode("latin-1"))
    assert (table.times[-1], table.values["x"][-2:]) == ("1999-01-01", [1.5, None])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Łódź", "utf-8"),
        ("Łódź", "utf-8-sig"),
        ("Осадки", "utf-8"),
        ("気温", "utf-16"),
        ("Åre", "cp1252"),
        ("Åre", "utf-8"),
    ],
)
def test_a_few_accents_are_enough(read, name, encoding):
    table = read(f"date,{name} (°C)\n2020-01-01,1.5\n2020-01-02,2.5\n".encode(encoding))
    assert table.data[name].attrs["units"] == "°C"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_far_down_are_read(read, encoding):
    days = [datetime.date(1900, 1, 1) + datetime.timedelta(day) for day in range(12_000)]
    text = "date,x,sky\n" + "".join(f"{day},1.5,sun\n" for day in days) + "1999-01-01,2.5,tåke\n"
    assert read(text.encode(encoding)).data.sky.attrs["flag_meanings"] == "sun tåke"
