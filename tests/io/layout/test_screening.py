"""Valid limits, flags among values and quality flags in gridded files."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import climgui
from climgui.cf.quality import means_failure
from tests.io.grid_files import field, noise, read, save

NAN = np.nan


@pytest.mark.parametrize(
    ("stored", "attrs", "expected"),
    [
        (np.float32([0.1, -5, 254, 1]), {"valid_min": np.float32(0), "valid_max": np.float32(1)}, [0.1, NAN, NAN, 1]),
        (np.float32([0.1, -5, 254, 0]), {"valid_range": [0, 0.1]}, [0.1, NAN, NAN, 0]),
        (np.int16([-2, -1, 0, 9]), {"valid_min": np.int16(0)}, [NAN, NAN, 0, 9]),
        (np.int16([0, 100, 101, 200]), {"valid_max": np.int32(100), "scale_factor": 0.5}, [0, 50, NAN, NAN]),
        (np.int16([0, 200, 201, -1]), {"valid_range": np.float32([0, 100]), "scale_factor": 0.5}, [0, 100, NAN, NAN]),
        (np.int8([1, -56, -55, -2]), {"valid_range": np.int8([0, -56]), "_Unsigned": "true"}, [1, 200, NAN, NAN]),
    ],
)
def test_values_outside_the_valid_limits_are_missing_and_counted(tmp_path, stored, attrs, expected):
    path = save(field(stored, name="x", units="1", **attrs), tmp_path / "a.nc", encoding={"x": {"_FillValue": None}})
    with xr.open_dataset(path) as held:
        for data in (read(path), read(held)):
            assert_array_equal(data.x, np.float32(expected))
            assert "x: 2 values outside the valid limits" in data.notes
    is_packed_range = "_Unsigned" in attrs
    assert read(climgui.open(path, keep_flagged=True)).x.isnull().any() == is_packed_range


@pytest.mark.parametrize(("shift", "limits"), [(273.15, [150, 400]), (280, [0, 400])])
def test_limits_left_over_from_other_units_or_from_before_an_anomaly_blank_nothing(shift, limits):
    data = read(field(noise(200) - shift, units="degC", valid_range=np.float32(limits)))
    assert not data.tas.isnull().any() and "do not fit it" in data.notes


def test_a_large_variable_is_screened_and_its_losses_counted_as_it_is_read(tmp_path):
    values = noise(300, 20, 20)
    values[7, 3, 4] = 500
    data = read(save(field(values, valid_max=np.float32(400)), tmp_path / "a.nc"))
    assert "outside the valid limits" in data.notes and "1 of 120,000 values are missing" in data.notes


@pytest.mark.parametrize("kind", ["u1", "i1"])
@pytest.mark.parametrize("keep", [False, True])
def test_ice_with_flags_is_a_fraction_whose_land_is_missing(tmp_path, kind, keep):
    stored = np.full((31, 2, 2), 254, "u1")
    stored[:, 1] = np.where(np.arange(31) < 9, 0, 93)[:, None]
    attrs = {
        "standard_name": "sea_ice_area_fraction",
        "scale_factor": np.float32(0.01),
        "valid_range": np.array([0, 100], kind),
        "flag_values": np.uint8([251, 252, 253, 254, 255]).view(kind),
        "flag_meanings": "pole_hole lakes coastal land_mask missing_data",
        "_Unsigned": "true",
    }
    path = save(field(stored.view(kind), name="cdr_seaice_conc", units="1", **attrs), tmp_path / "ice.nc")
    with xr.open_dataset(path) as held:
        for given in (path, held):
            ice = read(climgui.open(given, keep_flagged=keep), resample="month").cdr_seaice_conc
            assert ice.quantity == "ice_cover"
            assert_allclose(ice[0], [[NAN, NAN], [0.66, 0.66]], 1e-5)


def test_classes_stay_labels():
    attrs = {"flag_values": np.int8([1, 2]), "flag_meanings": "ice water", "valid_range": np.int8([1, 2])}
    data = read(field(np.int8([1, 2]), name="kind", units="1", **attrs))
    assert data.kind.quantity == "label" and data.kind.values.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "flags", "attrs", "global_attrs"),
    [
        ("tas_QC", [1, 4, 2], {"flag_values": [1, 2, 4], "flag_meanings": "good_data probably_good bad_data"}, {}),
        ("status", [0, 3, 1], {"flag_masks": [1, 2], "flag_meanings": "interpolated range_test_failed"}, {}),
        ("qc_tas", [0, 4, 8], {}, {"qc_bit_3_assessment": "Bad", "qc_bit_4_assessment": "Indeterminate"}),
    ],
)
def test_values_that_a_quality_variable_fails_are_missing(tmp_path, name, flags, attrs, global_attrs):
    data = field([280, 281, 282], ancillary_variables="status").assign_attrs(global_attrs)
    data[name] = data.tas.dims, np.int32(flags).reshape(3, 1, 1), attrs
    path = save(data, tmp_path / "a.nc")
    screened = read(path)
    assert list(screened) == ["tas"] and "1 value marked as failed" in screened.notes
    assert_array_equal(screened.tas, [280, NAN, 282])
    assert_array_equal(read(climgui.open(path, keep_flagged=True)).tas, [280, 281, 282])


def test_only_words_of_failure_fail():
    assert all(map(means_failure, ["bad_data", "Suspect", "probably_bad", "fail"]))
    assert not any(map(means_failure, ["valid", "not_suspect", "no_qc_performed", "good", "badger"]))
