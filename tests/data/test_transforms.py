"""Transforms on datasets in memory, and their agreement with the streamed read."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui import ClimguiError
from climgui.core.progress import Progress
from climgui.data import blocks, transforms
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.transforms import Anomaly, Coarsen, Convert, FillGaps, Resample, Transform
from tests.io.grid_files import field, noise, read, save

TIMES = pd.date_range("2002-11-01", "2005-03-31 18:00", freq="6h")
PLACES = [{}, {"point": (45, 10)}, {"box": (35, 70, 5, 40)}, {"member": "b"}]
SHORTHAND = [
    [{}, {"wind": True}],
    [{}, {"deaccumulate": True}],
    [{}, {"box_mean": True}, {"coarsen": 2}],
    [{}, {"fill_gaps": "12h"}, {"fill_gaps": "2d"}],
    [{}, {"resample": "1d"}, {"resample": "5d", "resample_coverage": 50}, {"resample": "month"}],
    [{}, {}, {"resample_by": "max"}, {"resample_by": "sum"}],
    [{}, {"convert": ["degC", "pr=mm"]}],
    [{}, {"anomaly": True}, {"anomaly": True, "anomaly_smoothing": "0d"}],
    [{}, {"detrend": True}],
]


def random_record(random):
    """Members on a grid, with a masked cell, missing values, absent rows and a running total."""
    shape, dtype = (2, len(TIMES), 4, 5), random.choice(["f4", "f8"])
    rain = random.exponential(size=shape)
    day = np.asarray((TIMES - pd.Timedelta("1s")).floor("D"))
    since_midnight = np.concatenate([rain[:, day == each].cumsum(axis=1) for each in np.unique(day)], axis=1)
    variables = {
        "t2m": (280 + 5 * random.normal(size=shape), "K"),
        "u10": (random.normal(size=shape), "m/s"),
        "v10": (random.normal(size=shape), "m/s"),
        "pr": (1e-4 * random.exponential(size=shape), "kg m-2 s-1"),
        "tp": (since_midnight, "mm"),
    }
    record = xr.Dataset(
        coords={"member": ["a", "b"], "time": TIMES, "lat": [30.0, 45, 60, 75], "lon": np.arange(5.0) * 10}
    )
    for name, (values, units) in variables.items():
        values[random.random(shape) < 0.002] = values[:, :, 3, 4] = np.nan
        record[name] = ("member", "time", "lat", "lon"), values.astype(dtype), {"units": units}
    return record.drop_isel(time=random.choice(np.arange(1, len(TIMES) - 1), 20, replace=False))


def applied(selection, data):
    for transform in selection.transforms():
        before = data.copy(deep=True)
        given, data = data, transform.apply(data)
        xr.testing.assert_identical(given, before)
        assert not any(np.shares_memory(data[name], given[name]) for name in set(data) & set(given))
    return data


@pytest.mark.parametrize("seed", range(8))
def test_a_read_equals_a_plain_read_and_its_transforms_in_turn(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", int(random.choice([20_000, 10**6])))
    record = random_record(random)
    chunks = [int(random.integers(max(size // 4, 1), size + 1)) for size in record.t2m.shape]
    source = climgui.open(save(record, tmp_path / "a.nc", encoding={name: {"chunksizes": chunks} for name in record}))
    for _ in range(4):
        plain = random.choice(PLACES) | random.choice([{}, {"skip_leap_day": True}])
        shorthand = {name: value for choices in SHORTHAND for name, value in random.choice(choices).items()}
        if random.random() < 0.4:
            # A read takes a total's first amount from before the season, which a dataset no longer holds.
            plain |= {"season": "DJF", "var": ("t2m", "u10", "v10", "pr")}
            shorthand |= {"deaccumulate": False} | random.choice([{}, {"resample": "year"}])
        elif shorthand.get("anomaly"):
            shorthand |= random.choice([{}, {"base_period": "2003/2004"}])
        if "skip_leap_day" in plain or "base_period" in shorthand:
            plain["var"], shorthand["deaccumulate"] = ("t2m", "u10", "v10", "pr"), False
        if "base_period" in shorthand:
            # A read takes the base period by itself: no gap at its ends is filled, and its steps of 5d start with it.
            shorthand |= {"fill_gaps": None} | ({"resample": "1d"} if shorthand.get("resample") == "5d" else {})
        selection = Selection(**plain, **shorthand)
        streamed, in_memory = source.read(selection), applied(selection, source.read(Selection(**plain)))
        assert list(streamed) == list(in_memory)
        # A read keeps each direction's own speed from one step to the next, and a dataset only the mean speed.
        twice = selection.resample and (selection.box_mean or selection.coarsen or selection.fill_gaps)
        for name, expected in streamed.drop_vars("wind_direction" if twice else [], errors="ignore").items():
            found, message = in_memory[name], f"{name} of {selection.changed()}"
            assert (found.dims, found.dtype, found.attrs) == (expected.dims, expected.dtype, expected.attrs), message
            assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=message)
        xr.testing.assert_identical(in_memory.coords.to_dataset(), streamed.coords.to_dataset())


def test_the_flags_stand_for_transforms_in_a_fixed_order():
    flags = {name: value for choices in SHORTHAND for name, value in choices[1].items()} | {"coarsen": 2}
    names = [type(each).__name__ for each in Selection(**flags).transforms()]
    assert names == [
        *("Wind", "Deaccumulate", "BoxMean", "Coarsen", "FillGaps", "Resample", "Convert", "Anomaly", "Detrend")
    ]
    assert {*names, "Transform", "Derive", "Rename", "Interpolate"} == set(transforms.__all__)
    assert Selection(period="2000", point=(1, 2)).transforms() == []


def test_a_selection_is_declared_without_numpy():
    script = "import sys; from climgui.data.selection import Selection; Selection(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_selection_takes_pythons_own_forms():
    given = Selection(period=(pd.Timestamp("2000-01-01"), None), base_period=(1991, 2020), convert={"tas": "degC"})
    assert given == Selection(period="2000-01-01/", base_period="1991/2020", convert="tas=degC")


def held(values, freq="h", name="x", **attrs):
    times = pd.date_range("2000-01-01 01:00" if freq == "h" else "2000", periods=len(values), freq=freq)
    return Source.from_memory(xr.DataArray(np.array(values, float), {"time": times}, name=name, attrs=attrs)).read()


def test_resampling_in_memory_never_adds_up_a_running_total():
    progress = Progress()
    days = Resample(step="1d").apply(held(np.arange(48) % 24 + 1, name="tp", units="mm"), progress)
    assert days.tp.values.tolist() == [24, 24]
    assert "tp holds running totals, which are turned into amounts per step." in progress.notes


def test_a_winter_mean_becomes_an_amount_over_the_winter_and_not_the_year(tmp_path):
    source = climgui.open(save(field(np.ones(900), name="pr", units="mm/h"), tmp_path / "a.nc"))
    winters = source.read(Selection(season="DJF", resample="year"))
    assert_allclose(Convert(units="mm").apply(winters.isel(time=[1])).pr, [90 * 24])


def test_transforms_apply_in_another_order_and_to_transposed_data(tmp_path):
    values = noise(730, 4, 4).astype(float)
    data = climgui.open(save(field(values, calendar="noleap"), tmp_path / "a.nc")).read().assign_attrs(title="Mine")
    found = Convert(units="degC").apply(Anomaly(smoothing="0d").apply(data.transpose("lon", "time", "lat")))
    assert_allclose(found.tas, values - np.tile(values.reshape(2, 365, 4, 4).mean(axis=0), (2, 1, 1)), atol=1e-9)
    assert (found.tas.units, found.title) == ("degC", "Mine")
    assert Coarsen(cells=2).apply(found).lat.values.tolist() == [50.5, 52.5]


def test_a_day_left_out_on_purpose_is_not_filled(tmp_path):
    data = climgui.open(save(field(np.ones(70)), tmp_path / "a.nc")).read(Selection(skip_leap_day=True))
    assert [len(FillGaps(longest="2d", skip_leap_day=skip).apply(data).time) for skip in (True, False)] == [69, 70]


def test_monthly_amounts_are_summed_and_converted_by_the_length_of_each_month():
    data = held([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], "MS", "precip", units="mm/month")
    year = Resample(step="year").apply(data).precip
    assert (year.item(), year.units) == (366, "mm")
    assert_allclose(Convert(units="mm/d").apply(data).precip, 1)


def test_a_new_transform_is_one_class():
    @dataclass(frozen=True, kw_only=True)
    class Negate(Transform):
        def plan(self, data, progress):
            return data.map(lambda each: each.computed_by(lambda axis, progress: -each.load(axis, progress)))

    assert_array_equal(Negate().apply(held([1, 2])).x, [-1, -2])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data.isel(time=0),
        lambda data: data.isel(time=[1, 0]),
        lambda data: data.assign_coords(time=pd.date_range("2000", periods=2)),
        lambda data: data.expand_dims(level=2),
        lambda data: data.x,
    ],
)
def test_data_in_another_layout_are_refused(spoil):
    with pytest.raises(ClimguiError, match=r"Open other data with climgui\.open"):
        Anomaly().apply(spoil(held([1, 2])))


@pytest.mark.parametrize(
    ("units", "selection", "message", "option"),
    [
        ("zorks", {"convert": "m"}, "zorks is no known unit.*--units 'tas=m'", "units"),
        ("", {"convert": "m"}, "tas states no units.*--units 'tas=m'", "units"),
        ("m", {"convert": "zorks"}, "to zorks, which is no known unit", "convert"),
        ("m", {"convert": "hPa"}, r"tas \(m\) cannot be converted to hPa", "convert"),
        ("K", {"convert": "degC"}, "--units 'tas=degC'", "units"),
        ("m", {"anomaly": True, "base_period": "1990"}, "no data in 1990", "base_period"),
        ("m", {"period": "soon"}, "soon", "period"),
        ("m", {"resample": "1h"}, "the data have a step of 1d", "resample"),
        ("m", {"deaccumulate": True}, "no running total", "deaccumulate"),
        ("m", {"var": "tos"}, "no variable tos", "var"),
    ],
)
def test_a_refusal_names_the_option_to_change(tmp_path, units, selection, message, option):
    with pytest.raises(ClimguiError, match=message) as refusal:
        read(save(field([9, 1, 8, 2], units=units), tmp_path / "a.nc"), **selection)
    assert refusal.value.options[0] == option


def test_doubtful_units_are_noted_without_a_flag_even_under_anomalies(tmp_path):
    notes = read(save(field([9, 1, 8, 2]), tmp_path / "a.nc"), anomaly=True).notes
    assert "tas is labelled K, but its values lie between 1 and 9, as degC would" in notes
    assert "--" not in notes
