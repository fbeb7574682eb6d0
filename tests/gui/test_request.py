"""The request is checked before Run, and new variables are previewed."""

import numpy as np
import pytest
import xarray as xr
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

import climgui
from climgui.gui.request.inputs import InputDialog
from tests.gui.driver import wait_until
from tests.records import sample_field


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("years", "0", "Years is '0', but it must be at least 1."),
        ("years", "x", "a whole number"),
        ("shift", ["temperature=warm"], "“warm” is not a number"),
        ("shift", ["temperature:JJA="], "Fill in “add”"),
        ("period", "2001/20x2", "20x2"),
        ("season", "DJX", "DJX"),
        ("fill_gaps", "3", "such as 30min"),
        ("derive", ["x = wnid * 2"], "Did you mean wind?"),
    ],
)
def test_a_wrong_value_is_marked_at_its_field_before_run(user, series_file, name, value, advice):
    user.open(series_file)
    user.menu("Analysis", "Generate")
    form = next(page.form for page in user.request.pages.values() if name in page.form.fields)
    user.fill(form, **{name: value})
    user.menu("View", "Go to Data" if form is not user.request.data.form else "Go to Analyse")
    assert advice in user.problem(name) and not user.workspace.results and not user.workspace.pending
    assert form.fields[name].option.label in user.request.message_link.text()
    user.click(user.request.message_link)
    assert form.rows[name].problem.isVisible() and form.fields[name].isAncestorOf(user.window.focusWidget())
    user.workspace.fill_forms("generate", {}, {})
    assert not user.problem(name) and user.request.message_link.isHidden()


def test_run_goes_to_a_wrong_value_and_starts_nothing(user, series_file):
    user.open(series_file)
    user.menu("Analysis", "Generate")
    user.fill(user.request.analysis.form, start_year="soon")
    user.menu("View", "Go to Data")
    user.menu("Analysis", "Run")
    assert not user.workspace.pending and user.request.analysis.form.rows["start_year"].problem.isVisible()


def test_a_formula_is_completed_pointed_at_previewed_and_kept_in_a_project(user, field_file, new_user, tmp_path):
    user.open(field_file)
    user.select(point=(51, 2))
    rows = user.request.preparation.form.fields["derive"]
    user.click(rows.add_button)
    name, units, box = rows.rows[0].cells
    user.type(name, "chill", enter=False)
    user.type(units, "degC", enter=False)
    user.type(box, "temp", enter=False)
    assert box.names.isVisible() and box.names.currentIndex().data().startswith("temperature")
    QTest.keyClick(box.names, Qt.Key.Key_Tab)
    QTest.keyClicks(box, " - 2 * gale ")
    assert box.value() == "temperature - 2 * gale"
    wait_until(lambda: user.problem("derive"), 20)  # a pause is enough
    assert [place.cursor.selectedText() for place in box.extraSelections()] == ["gale"]

    user.type(box, "temperature - 2 * temperature")
    cell = sample_field()["temperature"].sel(lat=51, lon=2)
    assert not user.problem("derive") and not box.extraSelections()
    np.testing.assert_allclose(user.view("series").marks[0].y, -cell, rtol=1e-5)
    np.testing.assert_allclose(user.view("map").values, -sample_field()["temperature"][0], rtol=1e-5)
    user.tick(user.request.data.variables, "chill")
    found = user.run("scenarios", clusters=2)

    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "derived.climgui")
    later = new_user()
    later.open(project)
    assert later.workspace.source.shown == "chill" and later.run().data.equals(found.data)
    later.select(derive=[])
    later.settle()
    assert later.workspace.source.shown == "temperature" and "chill" in later.request.message.text()


def test_clusters_from_offers_only_what_is_accepted(with_result, tmp_path):
    user = with_result
    user.run("generate", years=2)
    box = user.request.analysis.form.fields["regimes"].box
    assert [box.itemText(row) for row in range(1, box.count())] == [user.workspace.results[0].name]
    user.pick(box, "1:")
    user.fill(user.request.analysis.form, regime=user.workspace.results[0].clusters[2][0])
    assert user.run().provenance.params["regime"] == 2

    (tmp_path / "1950.csv").write_text(
        "time,x\n" + "".join(f"{day},{n % 7}\n" for n, day in enumerate(np.arange("1950", "1955", dtype="M8[D]")))
    )
    user.open(tmp_path / "1950.csv")
    user.settle()
    assert box.count() == 1


def test_a_file_is_added_to_open_data_with_its_own_options_and_goes_with_every_run(
    user, series_file, new_user, tmp_path
):
    days = np.arange("2001", "2013", dtype="M8[D]")
    table = tmp_path / "load.csv"
    table.write_text("time,load,other\n" + "".join(f"{day},{n % 11},1\n" for n, day in enumerate(days)))
    user.open(series_file)
    added = user.request.data.form.fields["with_"]
    user.choose(added.add_button, "Files")
    user.give_path(table)
    assert user.workspace.source.shown == "load"
    user.click(added.rows[0].options_button)
    dialog = user.dialog(InputDialog)
    user.fill(dialog.selection, var=["load"])
    user.fill(dialog.reading, factor=["load=10"])
    user.click(dialog.done_button)
    user.select(derive=["net = load - wind"])
    expected = 10 * (np.arange(4382) % 11) - sample_field()["wind"][:, 0, 0]
    np.testing.assert_allclose(user.view("series").marks[0].y, expected, atol=1e-4)
    assert list(user.workspace.source.variables) == ["temperature", "wind", "load", "net"]
    user.tick(user.request.data.variables, "temperature", "net")
    found = user.run("regimes", target="net", clusters=2)
    given = {"with_": [climgui.Input(table, var="load", factor="load=10")], "derive": "net = load - wind"}
    xr.testing.assert_allclose(
        found.data, climgui.regimes(series_file, var=["temperature", "net"], target="net", clusters=2, **given).data
    )

    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "joined.climgui")
    later = new_user()
    later.open(project)
    assert later.workspace.source.shown == "net"
    assert later.run().provenance.fingerprint == found.provenance.fingerprint
    xr.testing.assert_allclose(later.result().data, found.data)
    later.click(later.request.data.form.fields["with_"].rows[0].findChildren(QToolButton)[-1])
    assert "load" in later.problem("derive")
    assert "net" in later.take_step("Generate weather from all", years=2).data


def test_an_added_file_that_shares_no_time_is_refused_at_its_field(user, series_file, tmp_path):
    (tmp_path / "old.csv").write_text("time,x\n1950-01-01,1\n1950-01-02,2\n1950-01-03,3\n")
    user.open(series_file)
    user.choose(user.request.data.form.fields["with_"].add_button, "Files")
    user.give_path(tmp_path / "old.csv")
    assert "1950" in user.problem("with_") and user.view("series")


def test_a_date_is_taken_from_the_cursor(user, series_file):
    user.open(series_file)
    user.type(user.window.plots.time_bar.date, "2005-03-04")
    user.menu("Analysis", "Analogue")
    user.click(user.request.analysis.form.fields["at"].cursor_button)
    assert user.request.analysis.form.values() == {"at": "2005-03-04"}


def test_a_limit_is_a_row_and_can_be_a_formula(user, series_file):
    user.open(series_file)
    user.menu("Analysis", "Site statistics")
    form = user.request.analysis.form
    limits = form.fields["window_limit"]
    user.fill(form, window_limit=["wind<=6"], window_length="2d")
    user.click(limits.buttons["Formula"])
    user.type(limits.rows[1].cells[0], "temperature > 2 * wind")
    assert user.run().provenance.params["window_limit"] == ["wind<=6", "temperature > 2 * wind"]
    user.menu("Analysis", "Reset the form")
    user.menu("Result", "Put its settings")
    assert [row.texts for row in limits.rows] == [("wind", "<=", "6"), ("temperature > 2 * wind",)]


def test_pins_and_a_season_between_dates_are_picked_and_come_back_as_rows(user, series_file):
    pins = ["lowest-week:wind", "2003/04", "temperature > 2 and wind > 1"]
    user.open(series_file)
    user.select(season="11-15/03-15")
    made = user.run("scenarios", clusters=4, pin=pins).provenance
    assert (made.params["pin"], made.selection["season"]) == (pins, "11-15/03-15")
    assert "from Nov 15 to Mar 15" in user.request.data.summary()
    user.workspace.fill_forms("scenarios", {}, {"season": "DJF"})
    season, field = user.request.data.form.fields["season"], user.request.analysis.form.fields["pin"]
    assert season.cells.isHidden() and not field.rows
    user.menu("Result", "Put its settings")
    assert [row.texts for row in field.rows] == [("lowest", "week", "wind"), (pins[1],), (pins[2],)]
    assert season.cells.texts == ("11", "15", "03", "15") and not season.cells.isHidden()


def test_limits_and_events_are_entered_once(user, series_file):
    user.open(series_file)
    user.start_on("statistics")
    user.fill(user.request.analysis.form, window_limit=["wind<6"], window_length="2d", event="wind > 6")
    user.fill(user.request.analysis.form, campaign=["1d=temperature>0"])
    user.tick(user.request.data.variables, "wind")
    params = user.run("generate", years=2, window_length="3d").provenance.params
    assert (params["window_limit"], params["window_length"]) == (["wind<6"], "3d")
    assert user.workspace.source.params["statistics"]["window_length"] == "3d"
    params = user.take_step("Statistics of these series").provenance.params
    assert (params["window_limit"], params["window_length"], params["event"]) == (["wind<6"], "3d", "wind > 6")
    assert not params["campaign"]  # the series have no temperature
    user.fill(user.request.analysis.form, window_limit=[])
    user.start_on("generate")
    assert user.request.analysis.form.values() == {"window_length": "3d"}
