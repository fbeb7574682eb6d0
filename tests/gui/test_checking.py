"""Every wrong field is marked before Run, and what is doubtful in the reading is said where it can be mended."""

import numpy as np
import pandas as pd
import pytest

from climgui.core.errors import ClimguiError
from climgui.core.options import options_of
from climgui.data.inputs import Input
from climgui.data.selection import Selection
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.importing import ImportDialog
from climgui.gui.jobs import failure_of
from climgui.gui.problems import problems_in
from climgui.gui.request.inputs import InputDialog
from climgui.gui.wording import options_in_words
from tests.gui.flaws import flaws_in
from tests.gui.test_layout import lay_out
from tests.records import sample_field


def write_table(path, times, **columns):
    pd.DataFrame({"time": times, **columns}).to_csv(path, index=False)
    return path


@pytest.fixture
def buoy_file(tmp_path):
    """Two years of hours with no units, and more columns than a small screen shows."""
    times = pd.date_range("2001", "2003", freq="h", inclusive="left")
    others = {f"x{number}": times.day + number for number in range(30)}
    return write_table(tmp_path / "buoy.csv", times, hs=times.month / 2, wave_period=5 + times.hour / 4, **others)


def test_every_wrong_field_is_marked_and_run_goes_to_the_first(user, field_file):
    user.open(field_file)
    user.select(period="2050/", box=(70, 30, 0, 2), derive=["a = wnid", "b = 2 * a", "c = 1 +"])
    assert "latitude" in user.problem("box") and "2050" in user.problem("period")
    rows = user.request.preparation.form.fields["derive"].rows
    assert [bool(row.cells[2].property("wrong")) for row in rows] == [True, False, True]
    assert "and 2 more" in user.request.message_link.text()
    user.select(derive=[], box=(50, 52, 0, 2))
    user.start("statistics", event="gale > 1")
    assert "2050" in user.problem("period") and "gale" in user.problem("event") and not user.problem("box")
    assert user.request.step == "Data" and not user.workspace.results


def test_every_wrong_field_of_a_figure_is_marked(user, field_file):
    user.open(field_file)
    user.view("map")
    user.click(user.panels["map"].style_button)
    dialog = user.dialog(FigureDialog)
    user.fill(dialog.form, contour_interval="0,5", colour_range=(20, -20))
    assert "Write 0.5" in dialog.form.rows["contour_interval"].problem.text()
    assert dialog.form.rows["colour_range"].problem.text()
    dialog.reject()


def test_a_refusal_that_comes_of_setting_a_value_aside_is_left_out():
    def attempt(values):
        Selection(**values)
        if not values["point"]:
            raise ClimguiError("Choose a point.", "point")

    problems, left = problems_in(attempt, {"point": (99, 0), "season": "winter"}, options_of(Selection))
    assert [problem.options[0] for problem in problems] == ["point", "season"] and not any(left.values())
    assert "JJA south" in problems[1]


def test_of_several_files_only_the_one_that_shares_no_dates_is_marked(user, field_file, tmp_path):
    days = sample_field()["time"].size
    good = write_table(tmp_path / "good.csv", pd.date_range("2001", periods=days), rain=np.arange(days) % 5)
    old = write_table(tmp_path / "old.csv", pd.date_range("1950", periods=400), snow=np.arange(400) % 5)
    user.open(field_file)
    user.tick(user.request.data.variables, "temperature")
    user.start_on("circulation")
    field = user.request.analysis.form.fields["composite_file"]
    for path in (old, good):
        field.add(Input(path))
    assert "1950" in user.problem("composite_file")
    assert [bool(row.box.property("wrong")) for row in field.rows] == [True, False]


def test_saved_types_hide_what_they_settle_and_the_form_keeps_its_files(user, field_file, series_file):
    user.open(field_file)
    user.tick(user.request.data.variables, "temperature")
    user.start_on("circulation")
    form = user.request.analysis.form
    form.fields["composite_file"].add(Input(series_file, var="wind"))
    user.run(method=["pca"], types=3)
    again = user.take_step("Classify other")
    assert form.rows["types"].isHidden() and len(form.values()["composite_file"]) == 1
    assert user.run().cluster_names == again.cluster_names


def test_what_an_empty_field_in_another_step_waits_for_is_said_above_run(user, field_file):
    user.open(field_file)
    user.tick(user.request.data.variables, "temperature")
    user.start_on("analogues")
    assert "Set “Point”" in user.request.message_link.text() and "single series" in user.request.message.text()
    user.click(user.request.run_button)
    assert user.request.step == "Data" and user.request.message.isHidden() and "single series" in user.problem("point")


def test_a_refusal_calls_its_option_by_its_label():
    error = ClimguiError("clusters is 50, but there are 17.", "clusters")
    assert failure_of(error, "scenarios").startswith("Number to choose is 50")
    assert options_in_words({"period": "1985/"}) == {"period": "from 1985 on"}


def test_an_added_table_is_asked_for_its_time_zone_which_is_checked_at_its_field(user, buoy_file, tmp_path):
    times = pd.date_range("2001-01-05", periods=200, freq="h")
    load = write_table(tmp_path / "load.csv", times[::-1], load=times.hour)
    user.open(buoy_file)
    user.settle()
    field, form_row = user.request.data.form.fields["with_"], user.request.data.form.rows["with_"]
    field.menu.aboutToShow.emit()
    assert "buoy.csv" not in [action.text() for action in field.menu.actions()]
    field.add(Input(load))
    user.settle()
    assert "time zone" in form_row.caution.text() and "load.csv: The rows are sorted" in user.request.data.notes.text()
    user.click(field.rows[0].options_button)
    dialog = user.dialog(InputDialog)
    user.fill(dialog.selection, period="1990/1991")
    user.fill(dialog.reading, time_zone="Eastern")
    user.settle()
    user.click(dialog.done_button)
    zone = dialog.reading.fields["time_zone"]
    assert (
        dialog.isVisible() and zone.box.property("wrong") and "1990" in dialog.selection.rows["period"].problem.text()
    )
    assert "US/Eastern" in dialog.reading.rows["time_zone"].problem.text()
    user.pick(zone.box, "America/New_York")
    user.fill(dialog.selection, period="/")
    user.settle()
    user.click(dialog.done_button)
    user.settle()
    assert field.value()[0].options == {"time_zone": "America/New_York"} and form_row.caution.isHidden()


def test_facts_stay_in_sight_beside_a_long_list_and_give_the_selections_range(user, buoy_file):
    user.window.resize(1280, 720)
    user.open(buoy_file)
    assert user.facts()["Range"] == "0.5 to 6 (no units)"
    user.select(season="JJA")
    assert user.facts()["Range"] == "3 to 4, as selected\n0.5 to 6 (no units), in the whole record"
    lay_out()
    facts = user.request.data.facts.parentWidget()
    assert facts.visibleRegion().boundingRect() == facts.rect() and not flaws_in(user.request)


def test_units_are_stated_beside_the_quantity_and_doubted_if_they_do_not_suit(user, buoy_file):
    user.open(buoy_file)
    user.click_item(user.request.data.variables, 1)
    user.press(user.request.data, "32 variables without units")
    dialog = user.dialog(ImportDialog)
    doubt = dialog.form.rows["units"].caution
    user.type(dialog.quantities.units, "m")
    user.settle()
    assert "wave_period is taken for" in doubt.text()
    user.type(dialog.quantities.units, "s")
    user.click(dialog.form.fields["units"].add_button)
    user.settle()
    assert doubt.isHidden() and [row.texts for row in dialog.form.fields["units"].rows] == [
        ("wave_period", "s"),
        ("hs", ""),
    ]
    user.pick(dialog.quantities.variable, "hs")
    user.type(dialog.quantities.units, "m", enter=False)
    user.click(dialog.open_button)
    user.settle()
    assert user.workspace.source.source.read_options.units == ("wave_period=s", "hs=m")
