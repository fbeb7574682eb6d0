import xarray as xr

from climgui.io.examples import synthetic


def test_the_winters_are_seeded_labelled_and_plausible():
    data = synthetic.winters()
    xr.testing.assert_identical(data, synthetic.winters())
    temperature = data["temperature"]
    assert "Synthetic" in temperature.attrs["long_name"]
    assert temperature.size * 4 < 50e6
    assert -35 < temperature.min() < temperature.max() < 30
    assert temperature.sel(lat=46, lon=6.5).mean() < temperature.sel(lat=48, lon=-4).mean() - 5
