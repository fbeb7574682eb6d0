import tracemalloc

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.core.errors import Cancelled
from climgui.core.progress import Progress
from climgui.data import blocks
from climgui.data.selection import Selection
from tests.io.grid_files import field, noise, read, save
from tests.io.layout.test_space import POLAR, plane


def test_a_box_mean_is_weighted_by_area(tmp_path):
    path = save(field(np.array([[[1.0, 1], [4, 4]]]), units="1", lat=[0.0, 60], lon=[0.0, 1]), tmp_path / "a.nc")
    assert_allclose(read(path, box_mean=True).tas, 2)  # the cells at 60 degrees are half as large


def test_a_cell_always_missing_is_masked_and_one_missing_once_is_counted(tmp_path):
    values = np.ones((3, 1, 3)) * [1, 2, 6]
    values[:, 0, 0] = values[1, 0, 1] = np.nan
    source = climgui.open(save(field(values, units="m"), tmp_path / "a.nc"))
    mean = read(source, box_mean=True)
    assert_allclose(mean.tas, [4, 6, 4])
    assert "1 of 3 cells never have a value and are masked; 1 of 6 values are missing" in mean.notes
    assert "averages use the other cells" in mean.notes
    filled = read(source, fill_gaps="1d")
    assert_array_equal(filled.tas[1, 0], [np.nan, 2, 6])
    assert "1 value interpolated" in filled.notes


@pytest.mark.parametrize(
    ("name", "units", "value", "new", "expected"),
    [
        ("psl", "Pa", 101325, "hPa", 1013.25),
        ("tas", "K", 300, "°C", 26.85),
        ("tas", "degrees Fahrenheit", 212, "deg_C", 100),
        ("pr", "kg m-2 s-1", 1e-4, "mm/d", 8.64),
        ("pr", "kg/m^2/s", 1e-4, "mm", 8.64),
        ("z", "m**2 s**-2", 9806.65, "m", 1000),
        ("tp", "m", 0.002, "mm/h", 2 / 24),
        ("wind", "knots", 10, "m s-1", 5.14444),
        ("hs", "m", 2, "cm", 200),
        ("ssrd", "J m**-2", 86400, "ssrd=W m-2", 1),
        ("ice", "(0 - 1)", 0.5, "%", 50),
    ],
)
def test_units_convert_in_reads_and_frames(tmp_path, name, units, value, new, expected):
    source = climgui.open(save(field(np.full((2, 2, 2), value, np.float32), name=name, units=units), tmp_path / "a.nc"))
    found = read(source, convert=new)[name]
    assert_allclose(found, expected, rtol=1e-5)
    assert (found.dtype, found.units) == (np.float32, new.split("=")[-1])
    assert_allclose(source.frame(name, 0, Selection(convert=new)), expected, rtol=1e-5)


def test_bare_units_go_only_to_the_variables_they_are_meant_for(tmp_path):
    units = {"tp": "m", "swh": "m", "wind": "m/s", "t2m": "K"}
    path = save(xr.merge([field([280, 281], name=name, units=unit) for name, unit in units.items()]), tmp_path / "a.nc")
    found = read(path, convert=["mm/d", "degC", "km/h"])
    assert [variable.units for variable in found.values()] == ["mm/d", "m", "km/h", "degC"]


def test_directions_350_missing_10_give_0_and_never_180(tmp_path):
    path = tmp_path / "buoy.csv"
    path.write_text("time,wind direction (deg)\n2000-01-01 00:00,350\n2000-01-01 01:00,\n2000-01-01 02:00,10\n")
    assert read(path, fill_gaps="1h")["wind direction"].values.tolist() == [350, 0, 10]
    assert read(path, resample="3h", resample_coverage=50)["wind direction"].values.tolist() == [0]
    assert_array_equal(read(path, anomaly=True, detrend=True)["wind direction"], [350, np.nan, 10])


def test_directions_are_averaged_over_cells_as_vectors(tmp_path):
    path = save(field(np.float32([[[350, np.nan, 10]], [[90, 270, np.nan]]]), name="a", units=""), tmp_path / "a.nc")
    source = climgui.open(path, direction="a")
    assert_array_equal(read(source, box_mean=True).a, [0, np.nan])
    assert_array_equal(read(source, coarsen=3).a[:, 0, 0], [0, np.nan])


@pytest.mark.parametrize(
    ("u", "v"), [("u", "v"), ("u10", "v10"), ("uwnd", "vwnd"), ("x_wind", "y_wind"), ("east", "north")]
)
def test_wind_comes_from_where_its_components_say(tmp_path, u, v):
    path = tmp_path / "wind.csv"
    path.write_text(f"time,{u} (m/s),{v} (m/s)\n2000-01-13,0,-5\n2000-01-14,-5,0\n2000-01-15,3,4\n2000-01-16,0,0\n")
    source = climgui.open(path, wind_components="east,north" if u == "east" else None)
    found = read(source, wind=True)
    assert list(found) == list(source.derived) == ["wind_speed", "wind_direction"]
    assert_allclose(found.wind_speed, [5, 5, 5, 0])
    assert_allclose(found.wind_direction, [0, 90, 216.8699, np.nan], atol=1e-4)
    assert_allclose(read(source, var="wind_speed", resample="2d").wind_speed, [5, 2.5])


def test_wind_along_a_projected_grid_is_turned_to_true_north(tmp_path):
    data = plane(POLAR, [999e3, 1000e3, 1001e3], [-1e3, 0, 1e3], units="m")
    data = data.assign(x_wind=xr.full_like(data.tas, 5), y_wind=xr.full_like(data.tas, 0))
    found = read(save(data, tmp_path / "a.nc"), var="wind_direction")
    assert_allclose(np.cos(np.radians(found.wind_direction[0, 1, 1])), 1, atol=1e-6)  # it blows away from the pole
    data.x_wind.attrs["GRIB_uvRelativeToGrid"] = 0
    assert_allclose(read(save(data, tmp_path / "b.nc"), var="wind_direction").wind_direction, 270)


def test_currents_are_not_wind(tmp_path):
    parts = [
        field([1.0], name=name, units="m/s", standard_name=f"{axis}_sea_water_velocity") for name, axis in ("ux", "vy")
    ]
    assert not climgui.open(save(xr.merge(parts), tmp_path / "a.nc")).derived


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """38 MB of values."""
    data = field(np.broadcast_to(noise(1, 40, 50), (4800, 40, 50)), since="hours since 2000-01-01")
    path = tmp_path_factory.mktemp("large") / "a.nc"
    return save(data, path, encoding={"tas": {"zlib": True, "complevel": 1, "chunksizes": (4, 40, 50)}})


@pytest.mark.parametrize("selection", [{"point": (60, 5)}, {"box_mean": True}, {"coarsen": 10}, {"resample": "month"}])
def test_reductions_hold_only_a_block_at_a_time(large, monkeypatch, selection):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 200_000)
    monkeypatch.setenv("CLIMGUI_MEMORY_GB", "0.005")
    read(large, period="2000-01-01", box_mean=True)  # leaves imports out of the count
    tracemalloc.start()
    try:
        read(large, **selection)
        assert tracemalloc.get_traced_memory()[1] < 6e6
    finally:
        tracemalloc.stop()


def test_a_selection_that_will_not_fit_is_refused_before_anything_is_read(large, monkeypatch):
    monkeypatch.setenv("CLIMGUI_MEMORY_GB", "0.005")
    reports = []
    with pytest.raises(ClimguiError, match=r"4,800 time × 40 lat × 50 lon.* 38\.4 MB .*Choose a point"):
        climgui.open(large).read(Selection(), Progress(lambda *report: reports.append(report)))
    assert not reports


def test_a_read_reports_progress_and_can_be_cancelled_between_blocks(large, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 200_000)
    fractions = []

    def cancel_early(fraction, text):
        fractions.append(fraction)
        if fraction > 0.2:
            progress.cancel()

    progress = Progress(cancel_early)
    with pytest.raises(Cancelled):
        climgui.open(large).read(Selection(box_mean=True), progress)
    assert fractions == sorted(fractions) and 0.2 < fractions[-1] < 0.25


def test_a_note_about_several_variables_is_given_once(tmp_path):
    path = save(xr.merge([field([280, 281], name=name) for name in "ab"]), tmp_path / "a.nc")
    assert read(path, resample="2d").notes == "a, b: means over steps of 2d, stamped at their start."
