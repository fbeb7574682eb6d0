"""The request is checked before Run, and new variables are previewed."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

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
    user.type(units, "K", enter=False)
    user.type(box, "temp", enter=False)
    assert box.names.isVisible() and box.names.currentIndex().data().startswith("temperature")
    QTest.keyClick(box.names, Qt.Key.Key_Tab)
    QTest.keyClicks(box, " - 2 * gale ")
    assert box.value() == "temperature - 2 * gale"
    wait_until(lambda: user.problem("derive"), 20)  # a pause is enough
    assert [place.cursor.selectedText() for place in box.extraSelections()] == ["gale"]

    user.type(box, "temperature - 2 * lag(temperature, 0d)")
    cell = sample_field()["temperature"].sel(lat=51, lon=2)
    assert not user.problem("derive") and not box.extraSelections()
    np.testing.assert_allclose(user.view("series").marks[0].y, -cell, rtol=1e-5)
    np.testing.assert_allclose(user.view("map").values, -sample_field()["temperature"][0], rtol=1e-5)
    user.tick(user.request.data.variables, "chill")
    found = user.run("scenarios", clusters=2)

    user.menu("File", "Save project")
    later = new_user()
    later.open(user.give_path(tmp_path / "derived.climgui"))
    assert later.workspace.source.shown == "chill" and later.run().data.equals(found.data)
    later.select(derive=[])
    later.settle()
    assert later.workspace.source.shown == "temperature" and "chill" in later.request.message.text()


def test_clusters_from_offers_only_what_is_accepted(with_result, tmp_path):
    user = with_result
    user.run("generate", years=2)
    box = user.request.analysis.form.fields["regimes"].box
    assert [box.itemText(row) for row in range(1, box.count())] == [user.workspace.results[0].name]
    user.pick(box, "1.")
    user.fill(user.request.analysis.form, regime=user.workspace.results[0].clusters[2][0])
    assert user.run().provenance.params["regime"] == 2

    (tmp_path / "1950.csv").write_text(
        "time,x\n" + "".join(f"{day},{n % 7}\n" for n, day in enumerate(np.arange("1950", "1955", dtype="M8[D]")))
    )
    user.open(tmp_path / "1950.csv")
    user.settle()
    assert box.count() == 1
