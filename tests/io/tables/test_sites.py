import pytest

from climgui.core.errors import ClimguiError

ROWS = "{0},2020-01-01,1\n{1},2020-01-01,10\n{0},2020-01-02,2\n{1},2020-01-02,20\n"


@pytest.mark.parametrize(
    ("title", "sites"), [("station", "AB"), ("STN", ["260", "280"]), ("id", "12"), ("Ort", ["Köln", "Bonn"])]
)
def test_repeated_stamps_with_a_station_column_are_sites(read, title, sites):
    table = read(f"{title},date,x\n" + ROWS.format(*sites))
    assert list(table.data.site.values) == list(sites)
    assert table.data.x.dims == ("time", "site")
    assert table.values == {"x": [[1, 10], [2, 20]]}


def test_repeats_that_nothing_explains_ask(read):
    text = "k,date,x\n" + ROWS.format(3, 4)
    with pytest.raises(ClimguiError, match="--site-column"):
        read(text)
    assert read(text, site_column="k").values == {"x": [[1, 10], [2, 20]]}
    assert read(text, site_column="none").values["x"] == [5.5, 11]


def test_stations_that_never_overlap_are_still_sites(read):
    assert read("station,date,x\nA,2020-01-01,1\nB,2020-01-02,2\n").values == {"x": [[1, None], [None, 2]]}


def test_a_measurement_at_the_station_is_no_site(read):
    table = read("date,pressure_station\n2020-01-01,1001\n2020-01-02,1002\n")
    assert table.values == {"pressure_station": [1001, 1002]}


def test_sites_keep_their_positions(read):
    table = read("station,lat,lon,date,x\n" + ROWS.format("A,50,4", "B,60,5"))
    assert (list(table.data.lat.values), list(table.data.lon.values), list(table.values)) == ([50, 60], [4, 5], ["x"])


def test_positions_alone_tell_sites_apart(read):
    assert list(read("lat,lon,date,x\n" + ROWS.format("50,4", "60,5")).data.site.values) == ["50 4", "60 5"]


def test_a_moving_position_stays_data(read):
    table = read("date,latitude,longitude,x\n2020-01-01,50,4,1\n2020-01-02,51,5,2\n")
    assert table.values["latitude"] == [50, 51]


def test_a_column_that_names_the_variable(read):
    table = read("element,date,value\n" + ROWS.format("TMIN", "TMAX"))
    assert table.values == {"TMIN": [1, 2], "TMAX": [10, 20]}


def test_copies_of_rows_are_merged(read):
    table = read("date,x\n" + "2020-01-01,1\n2020-01-02,2\n" * 2)
    assert table.values == {"x": [1, 2]}
    assert "2 repeated rows" in table.notes


def test_several_columns_name_the_members_together(read):
    rows = [
        f"{ssp},{year},{model},{ssp[-1]}.{year % 10}"
        for ssp in ("ssp1", "ssp5")
        for model in "AB"
        for year in (2015, 2016)
    ]
    data = read("ssp,year,model,tas\n" + "\n".join(rows)).data
    assert data.member.values.tolist() == ["ssp1 A", "ssp1 B", "ssp5 A", "ssp5 B"]
    assert data.tas.sel(member="ssp5 A").values.tolist() == [5.5, 5.6]
