from climgui.io.netcdf_writer import write_netcdf
from tests.records import sample_field


def test_like_maps_are_found_from_the_day_under_the_cursor(user, tmp_path):
    write_netcdf(sample_field()[["temperature"]], tmp_path / "field.nc")
    user.open(tmp_path / "field.nc")
    user.run("analogues", like="2004-05-06")
    for offer in user.result().offers():
        user.show(offer.panel, offer.title)
    user.window.plots.time_bar.slider.setValue(10)
    user.take_step("Maps like the one at the cursor")
    assert user.result().title() == "Maps like 2001-01-11"
