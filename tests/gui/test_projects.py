import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

from climgui.core.machine import settings_folder
from tests.gui.driver import wait_until
from tests.records import write_series


def autosave_of(user):
    user.window.projects.autosave()
    user.settle()
    (index,) = settings_folder().glob("recovery/*/project.json")
    return index.parent


@pytest.fixture
def project(with_result, tmp_path):
    with_result.select(period="2001/2010")
    with_result.highlight(2)
    with_result.show("index", "Durations")
    with_result.menu("File", "Save project")
    path = with_result.give_path(tmp_path / "study.climgui")
    assert not with_result.window.isWindowModified()
    return path


def test_a_project_reopens_and_reruns_to_identical_numbers(with_result, project, new_user):
    user = new_user()
    user.open(project)
    assert user.result().data.equals(with_result.result().data)
    assert user.window.request.data.form.values() == {"period": "2001/2010"}
    assert user.window.request.analysis.form.values() == {"clusters": 3, "target": "wind"}
    assert user.workspace.focus.cluster == 2
    assert user.panels["index"].pane.chooser.currentText() == "Durations"
    assert not user.window.isWindowModified()
    user.menu("Result", "Rerun")
    assert user.result().data.equals(with_result.result().data)
    assert "identical" in user.news and len(user.workspace.results) == 2


def test_a_form_keeps_the_result_it_builds_on(with_result, new_user, tmp_path):
    with_result.highlight(1)
    generated = with_result.take_step("Generate weather from", years=2)
    with_result.menu("File", "Save project")
    path = with_result.give_path(tmp_path / "chain.climgui")
    user = new_user()
    user.open(path)
    assert user.run().data.equals(generated.data)


def test_a_moved_input_is_asked_for(project, series_file, new_user, tmp_path):
    moved = shutil.move(series_file, tmp_path / "renamed.nc")
    user = new_user()
    user.open(project)
    user.answer("Locate")
    user.give_path(moved)
    assert user.workspace.source.name == "renamed.nc"
    user.menu("Result", "Rerun")
    user.settle()
    assert "identical" in user.news


def test_a_missing_input_stays_in_the_project(project, series_file, new_user, tmp_path):
    away = shutil.move(series_file, tmp_path / "away.nc")
    user = new_user()
    user.open(project)
    user.answer("Go on without")
    assert "series.nc" in user.take_refusal()
    assert user.view("index")
    user.menu("File", "Save project")
    user.settle()
    shutil.move(away, series_file)
    user.open(project)
    assert user.window.request.data.form.values() == {"period": "2001/2010"}


def test_a_changed_input_is_noticed(project, series_file, new_user):
    shutil.move(write_series(series_file.with_name("new.nc"), temperature=range(99)), series_file)
    user = new_user()
    user.open(project)
    assert "series.nc has changed" in user.take_refusal()


def test_a_damaged_project_changes_nothing(with_result, project):
    project.write_bytes(project.read_bytes()[:500])
    with_result.open(project)
    assert "damaged" in with_result.take_refusal()
    assert with_result.workspace.result and project.stat().st_size == 500


def test_quitting_asks_about_unsaved_results(with_result, tmp_path):
    user = with_result
    user.menu("File", "Quit")
    user.answer("Cancel")
    assert user.window.isVisible()
    user.menu("File", "Quit")
    user.answer("Save")
    path = user.give_path(tmp_path / "last.climgui")
    wait_until(user.window.isHidden)
    assert path.exists() and not list(settings_folder().glob("recovery/*"))


def test_unsaved_work_is_recovered_after_a_crash(with_result, new_user):
    kept = autosave_of(with_result)
    user = new_user()
    user.window.projects.offer_recovery()
    assert not user.window.findChildren(QMessageBox)  # its owner is still running

    shutil.copytree(kept, kept.with_name("crashed.climgui"))
    user.window.projects.offer_recovery()
    user.answer("Recover")
    assert user.result().data.equals(with_result.result().data)
    assert user.window.isWindowModified()
