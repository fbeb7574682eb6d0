import itertools

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from tests.io.grid_files import dates, field, noise, read, save


def test_files_packed_to_their_own_ranges_survive_joining_and_saving(tmp_path):
    for start, low in ((0, 270), (2, 290)):
        packing = {"dtype": "int16", "scale_factor": 10 / 65532, "add_offset": low + 5, "_FillValue": -32767}
        save(field([low, low + 10], time=[start, start + 1]), tmp_path / "in" / f"{low}.nc", encoding={"tas": packing})
    climgui.save(climgui.extract(tmp_path / "in"), tmp_path / "out.nc")
    assert_allclose(xr.load_dataset(tmp_path / "out.nc").tas, [270, 280, 290, 300], atol=1e-4)


def test_files_in_any_order_with_a_step_repeated_at_a_join(tmp_path):
    values = noise(9, 2, 2)
    parts = {"c": field(values[:4]), "a": field(values[3:6] + np.float32([1, 0, 0])[:, None, None], time=[3, 4, 5])}
    parts["b"] = field(values[6:], time=[0, 24, 48], since="hours since 2000-01-07")
    paths = [save(part, tmp_path / f"{name}.nc") for name, part in parts.items()]
    for order in itertools.permutations(paths):
        found = read(list(order))
        assert_array_equal(found.tas, values)
        assert "Repeated time steps: 1, the first on 2000-01-04" in found.notes


def test_downloads_that_overlap_and_agree_are_one_record(tmp_path):
    values = noise(12, 2, 2)
    save(field(values[:10]), tmp_path / "old.nc")
    save(field(values[2:], time=range(2, 12)), tmp_path / "new.nc")
    assert_array_equal(read(tmp_path).tas, values)


def test_forecasts_of_successive_days_are_one_record(tmp_path):
    for day in range(3):
        save(field(noise(8, 2, 2, seed=day), time=day + np.arange(8)), tmp_path / f"run_2000010{day + 1}.nc")
    assert dict(read(tmp_path).sizes) == {"time": 10, "lat": 2, "lon": 2}
    assert len(climgui.open(tmp_path, files_are="members").members) == 3


def test_members_in_differing_calendars_and_hours(tmp_path):
    save(field(noise(366, 2, 2), calendar="standard").assign_coords(height=2.0), tmp_path / "tas_day_A_2000.nc")
    noon = field(noise(365, 2, 2, seed=1), time=np.arange(365) + 0.5, calendar="365_day").assign_coords(height=1.5)
    save(noon, tmp_path / "tas_day_B_2000.nc")
    found = read(tmp_path)
    assert (found.member.values.tolist(), found.time.calendar, len(found.time)) == (["A", "B"], "noleap", 365)
    assert_array_equal(found.tas, [np.delete(noise(366, 2, 2), 59, 0), noon.tas])
    save(field(noise(360, 2, 2, seed=2), calendar="360_day"), tmp_path / "tas_day_C_2000.nc")
    found = read(tmp_path)
    assert (found.tas.shape, int(found.tas.isnull().sum())) == ((3, 360, 2, 2), 0)


def test_monthly_members_stamped_on_different_days(tmp_path):
    save(field([1, 2, 3], time=[0, 31, 60]), tmp_path / "A.nc")
    save(field([4, 5, 6], time=[15, 45, 75], calendar="360_day"), tmp_path / "B.nc")
    found = read(tmp_path)
    assert dates(found) == ["2000-01-01", "2000-02-01", "2000-03-01"]
    assert found.tas.values.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_members_split_by_period_and_variable_with_a_shared_history(tmp_path):
    runs = {"historical": (0, "2000"), "ssp126": (3, "2001"), "ssp585": (3, "2001")}
    for seed, (name, model, run) in enumerate(itertools.product(("tas", "pr"), "AB", runs)):
        start, year = runs[run]
        data = field(np.full((3, 2, 2), float(seed)), name=name, units="1", time=start + np.arange(3))
        save(data, tmp_path / model / name / f"{name}_day_{model}_{run}_r1_{year}0101-{year}1231.nc")
    found = read(tmp_path, point=(50, 0))
    assert [label[0] + label[-6:] for label in found.member.values] == ["Assp126", "Assp585", "Bssp126", "Bssp585"]
    assert found.tas.values[:, [0, -1]].tolist() == [[0, 1], [0, 2], [3, 4], [3, 5]]
    assert found.pr.notnull().all()


def test_members_whose_names_are_only_numbers(tmp_path):
    for number in (2001, 2002):
        save(field(noise(3, 2, 2, seed=number)), tmp_path / f"member_{number}.nc")
    assert climgui.open(tmp_path).members == ("2001", "2002")


def test_one_file_a_level_and_one_a_step(tmp_path):
    for level, step in itertools.product((500, 850), range(2)):
        data = field(np.full((1, 2, 2), level + step), time=[step]).isel(time=0).assign_coords(level=level)
        save(data, tmp_path / f"{level}_{step}.nc")
    assert read(tmp_path, level=850, point=(50, 0)).tas.values.tolist() == [850, 851]


def test_files_that_differ_in_units_or_in_the_order_of_their_axes(tmp_path):
    values = noise(4, 3, 2)
    save(field(values[:2]), tmp_path / "a.nc")
    later = field(values[2:] - 273.15, units="degC", time=[2, 3])
    save(later.isel(lat=slice(None, None, -1)).transpose("lon", "time", "lat"), tmp_path / "b.nc")
    assert_allclose(read(tmp_path).tas, values, rtol=1e-6)
    save(field(values[:1], units="Pa", time=[4]), tmp_path / "c.nc")
    with pytest.raises(ClimguiError, match=r"tas is in Pa in c\.nc, but in K in a\.nc"):
        climgui.open(tmp_path)


@pytest.mark.parametrize("other", [{"time": [2, 3]}, {}, {"name": "pr"}])
def test_files_on_different_grids_are_refused_by_name(tmp_path, other):
    save(field(noise(2, 2, 2)), tmp_path / "a.nc")
    save(field(noise(2, 2, 2), lat=[10.0, 11], **other), tmp_path / "b.nc")
    with pytest.raises(ClimguiError, match=r"b\.nc \(.*10°N.*\) and a\.nc \(.*\) are on different grids"):
        climgui.open(tmp_path)


def test_one_file_a_place_gives_sites(tmp_path):
    save(field([1, 2], lat=[60.0], lon=[5.0]), tmp_path / "era5_Bergen.nc")
    save(field([3, 4], lat=[48.0], lon=[2.0], time=[1, 2]), tmp_path / "era5_Paris.nc")
    found = read(tmp_path)
    assert (found.site.values.tolist(), found.lat.values.tolist()) == (["Bergen", "Paris"], [60, 48])
    assert_array_equal(found.tas, [[1, np.nan], [2, 3], [np.nan, 4]])


def table(path, year, **columns):
    rows = [
        ",".join(map(str, [f"{year}-01-{day + 13}", *row]))
        for day, row in enumerate(zip(*columns.values(), strict=True))
    ]
    path.write_text("\n".join([",".join(["date", *columns]), *rows]) + "\n")


def test_tables_one_a_year_and_one_a_variable_are_one_record(tmp_path):
    for year in (2002, 2001):
        table(tmp_path / f"temp_{year}.csv", year, temp=[year - 2000, 5])
        table(tmp_path / f"rain_{year}.csv", year, rain=[0, year - 1990])
    (tmp_path / "README.txt").write_text("Made for a test.")
    found = read(tmp_path)
    assert dates(found) == ["2001-01-13", "2001-01-14", "2002-01-13", "2002-01-14"]
    assert (found.temp.values.tolist(), found.rain.values.tolist()) == ([1, 5, 2, 5], [0, 11, 0, 12])


def test_tables_one_a_station_are_sites_and_never_averaged(tmp_path):
    for name, (station, value) in itertools.product(("TG", "RR"), (("STAID000162", 1), ("STAID000200", 7))):
        table(tmp_path / f"{name}_{station}.csv", 2001, **{name: [value, value + 1]})
    found = read(tmp_path)
    assert found.site.values.tolist() == ["STAID000162", "STAID000200"]
    assert found.TG.values.tolist() == found.RR.values.tolist() == [[1, 7], [2, 8]]
    assert climgui.open(tmp_path, files_are="members").members == ("STAID000162", "STAID000200")


def test_yearly_tables_with_different_stations(tmp_path):
    header = "date,station,temp\n"
    (tmp_path / "2001.csv").write_text(header + "2001-01-13,A,1\n2001-01-13,B,2\n2001-01-14,A,3\n2001-01-14,B,4\n")
    (tmp_path / "2002.csv").write_text(header + "2002-01-13,C,5\n2002-01-13,B,6\n2002-01-14,C,7\n2002-01-14,B,8\n")
    found = read(tmp_path)
    assert_array_equal(
        found.temp.sel(site=["A", "B", "C"]).T, [[1, 3, np.nan, np.nan], [2, 4, 6, 8], [np.nan, np.nan, 5, 7]]
    )


def test_daily_forecasts_keep_their_leads_within_the_day(tmp_path):
    axes = {"time": ("time", [0, 1], {"units": "days since 2000-01-01"}), "step": ("step", [6, 18], {"units": "hours"})}
    found = read(save(xr.Dataset({"t2m": (("time", "step"), [[1.0, 2], [3, 4]])}, axes), tmp_path / "a.nc"))
    assert found.t2m.values.tolist() == [1, 2, 3, 4] and dates(found)[-1] == "2000-01-02 18:00:00"


def test_one_file_an_hour_of_the_day_can_be_one_record(tmp_path):
    paths = [save(field([280 + at, 281 + at], time=[at, 1 + at]), tmp_path / f"{at}.nc") for at in (0, 0.5)]
    assert read(climgui.open(paths, files_are="record")).tas.values.tolist() == [280, 280.5, 281, 281.5]


@pytest.mark.parametrize(
    ("title", "other", "joined"),
    [
        ("temperature anomaly", "K", [1, 2, 9, 18]),
        ("temperature anomaly", "degF", [1, 2, 5, 10]),
        ("temperature", "degF", [1, 2, -115 / 9, -70 / 9]),
    ],
)
def test_only_a_difference_is_joined_without_the_offset_of_its_units(tmp_path, title, other, joined):
    (tmp_path / "a.csv").write_text(f"time,{title} (degC)\n2001-01-01,1\n2001-01-02,2\n")
    (tmp_path / "b.csv").write_text(f"time,{title} ({other})\n2001-01-03,9\n2001-01-04,18\n")
    assert_allclose(read(tmp_path)[title], joined)


@pytest.mark.parametrize("long_names", [("temperature anomaly", ""), ("", "temperature anomaly")])
def test_one_file_that_calls_its_values_anomalies_is_enough(tmp_path, long_names):
    save(field([1, 2], units="degC", long_name=long_names[0]), tmp_path / "a.nc")
    save(field([3, 4], time=[2, 3], long_name=long_names[1]), tmp_path / "b.nc")
    assert_allclose(read(tmp_path).tas, [1, 2, 3, 4])
