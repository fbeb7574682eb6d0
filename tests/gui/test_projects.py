import json
import re
import shutil
import threading
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

import climgui
from climgui.analyses import all_analyses, result_type
from climgui.core.machine import settings_folder
from climgui.data.inputs import Input
from climgui.gui.open_results import open_result
from climgui.io.projects import load_project
from tests.gui.driver import wait_until
from tests.records import write_series


def autosave_of(user):
    user.window.projects.recovery.keep()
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


def save(user, path=None):
    user.menu("File", "Save project as" if path else "Save project")
    if path:
        user.give_path(path)
    user.settle()


def question(user):
    return user.dialog(QMessageBox).text()


def count_in(path):
    return len(load_project(path, result_type).results)


def stored_state(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))["state"]


@pytest.fixture
def held_runs(monkeypatch):
    """Runs end only once this event is set."""
    release = threading.Event()

    def held(*arguments):
        assert release.wait(120)
        return open_result(*arguments)

    monkeypatch.setattr("climgui.gui.running.open_result", held)
    yield release
    release.set()


@pytest.mark.parametrize("analysis", all_analyses())
def test_a_saved_result_goes_through_two_projects_and_an_autosave(user, field_file, tmp_path, analysis):
    options = import_module(f"tests.analyses.{analysis}.contract_cases").OPTIONS
    made = climgui.load(climgui.save(getattr(climgui, analysis)(field_file, **options), tmp_path / "result.nc"))
    user.open(made.path)
    for name in ("first.climgui", "second.climgui"):
        save(user, tmp_path / name)
        user.menu("File", "New project")
        user.settle()
        assert not user.workspace.results
        user.open(tmp_path / name)
        assert user.result().data.identical(made.data) and user.result().summary() == made.summary()
    user.workspace.rename_result(user.workspace.result, "Kept")
    assert load_project(autosave_of(user), result_type).results[0].data.identical(made.data)


def test_autosave_writes_a_result_once_and_goes_on_after_a_failure(with_result, monkeypatch, tmp_path):
    user, folder = with_result, autosave_of(with_result)
    (file,) = folder.glob("*.nc")
    written = file.stat().st_ino, file.stat().st_mtime_ns
    (folder / "project.json").unlink()
    (folder / "project.json").mkdir()
    monkeypatch.setattr("climgui.gui.recovery._RETRY_MS", 50)
    user.workspace.rename_result(user.workspace.result, "Storms")
    wait_until(lambda: user.refusals)
    assert "not being kept" in user.take_refusal()
    (folder / "project.json").rmdir()
    wait_until((folder / "project.json").exists)  # with no further change
    assert load_project(folder, result_type).state["results"][0]["title"] == "Storms"
    assert list(folder.glob("*.nc")) == [file] and (file.stat().st_ino, file.stat().st_mtime_ns) == written
    save(user, tmp_path / "study.climgui")
    user.workspace.rename_result(user.workspace.result, "Gales")
    assert not list(autosave_of(user).glob("*.nc"))  # the project holds it


def test_the_recovery_file_of_the_first_release_is_offered(user):
    fixtures, recovery = Path(__file__).parents[1] / "fixtures", settings_folder() / "recovery"
    recovery.mkdir()
    shutil.copy(fixtures / "input.nc", recovery)
    left = Path(shutil.copy(fixtures / "project-1.climgui", recovery / "0123456789ab.climgui"))
    user.window.projects.offer_recovery()
    user.answer("Recover")
    assert count_in(autosave_of(user)) == 5 and not left.exists()


def test_a_name_with_a_dot_is_asked_about_with_its_suffix(with_result, tmp_path):
    earlier = tmp_path / "run 1.5C.climgui"
    earlier.write_text("earlier work")
    save(with_result, tmp_path / "run 1.5C")
    assert "run 1.5C.climgui exists" in question(with_result)
    with_result.answer("Cancel")
    assert earlier.read_text() == "earlier work"
    save(with_result, tmp_path / "run 1.5C")
    with_result.answer("Replace")
    assert count_in(earlier) == 1


def test_two_windows_on_one_project_lose_nothing(with_result, project, new_user, tmp_path):
    first, second = with_result, new_user()
    second.open(project)
    first.run(clusters=2)
    for _ in range(2):  # its own save under way is no other window
        first.menu("File", "Save project")
    first.settle()
    assert not first.window.findChildren(QMessageBox) and not first.window.isWindowModified()
    save(second)
    assert "another window" in question(second)
    second.answer("Save under another name")
    assert count_in(second.give_path(tmp_path / "other.climgui")) == 1 and count_in(project) == 2

    save(second, project)
    second.answer("Replace")
    first.menu("File", "Quit")
    assert "Save the changes" in question(first)
    first.answer("Cancel")
    assert count_in(autosave_of(first)) == 2
    save(first)
    first.answer("Replace it")
    assert count_in(project) == 2


def test_a_run_that_ends_while_a_project_opens_is_asked_about(with_result, project, held_runs):
    user = with_result
    user.start(clusters=2)
    user.window.opener.open([project])
    assert "Still running" in question(user)
    held_runs.set()
    user.settle()
    user.answer("Stop")  # too late
    user.answer("Save")
    assert count_in(project) == 2 and len(user.workspace.results) == 2


@pytest.mark.parametrize("answer", ["Wait", "Stop"])
def test_quitting_during_a_run_asks(user, series_file, held_runs, answer):
    user.open(series_file)
    user.start("regimes", target="wind", clusters=2)
    user.menu("File", "Quit")
    user.press(user.dialog(QMessageBox), answer)
    held_runs.set()
    if answer == "Wait":
        wait_until(lambda: user.workspace.results)
        assert "Save the results" in question(user)
    else:
        wait_until(user.window.isHidden)


def test_a_result_whose_file_was_replaced_is_unsaved(with_result, tmp_path):
    user = with_result
    path = user.export("The whole result", tmp_path / "best.nc")
    assert not user.window.isWindowModified()
    climgui.save(user.result().renamed({0: "Another"}), path)
    user.menu("File", "Quit")
    assert "Save the results" in question(user)
    user.answer("Cancel")
    assert len(list(autosave_of(user).glob("*.nc"))) == 1


def test_a_damaged_result_is_named_and_never_dropped_unasked(with_result, project, new_user):
    second = with_result.run(clusters=2)
    save(with_result)
    with zipfile.ZipFile(project) as archive:
        at = archive.getinfo("results/0.nc").header_offset + 2000
    damaged = project.read_bytes()[:at] + b"?" * 9 + project.read_bytes()[at + 9 :]
    project.write_bytes(damaged)
    user = new_user()
    user.open(project)
    assert "Result 1, " in user.take_refusal()
    assert user.result().data.equals(second.data) and user.workspace.result.number == 2
    save(user)
    assert "Result 1, " in question(user)
    user.answer("Cancel")
    assert project.read_bytes() == damaged
    save(user)
    user.answer("Save without it")
    assert not load_project(project, result_type).damaged and count_in(project) == 1


def test_a_project_keeps_all_that_was_set_and_no_full_path(with_result, new_user, tmp_path):
    user, workspace, private = with_result, with_result.workspace, tmp_path / "client-acme"
    private.mkdir()
    tide, buoy = (write_series(private / f"{name}.nc", **{name: np.arange(4382) % 7}) for name in ("tide", "buoy"))
    earlier = climgui.save(user.result(), private / "earlier.nc")
    user.restyle("index", title="My figure")
    workspace.relabel(workspace.result, lambda result: result.renamed({0: "Calm"}).recoloured({0: "#123456"}))
    selection = {"derive": ("total (m) = wind + level",), "rename": ("tide=level",)}
    workspace.select(selection | {"with_": (Input(tide, period="2001/2011"),)})
    workspace.set_params("statistics", {"compare": (Input(buoy, var="buoy"),)})
    workspace.set_params("generate", {"regimes": str(earlier)})
    workspace.plan_report({"title": "Shelf study"})
    control = next(control for offer in workspace.result.offers for control in offer.controls if control.values[1:])
    value = next(value for value in control.values if value != control.default)
    workspace.set_control(control.name, value)
    user.settle()
    workspace.show_variable("total")
    (tmp_path / "sent").mkdir()
    project = tmp_path / "sent/study.climgui"
    save(user, project)
    save(user)  # by now the window knows the project's own path
    assert tmp_path.name.encode() not in project.read_bytes() and b"client-acme" not in project.read_bytes()

    later = new_user()
    later.open(project)
    opened, result = later.workspace.source, later.result()
    assert opened.selection == selection and opened.shown == "total" and "level" in opened.variables
    assert repr(opened.added) == repr(workspace.source.added)
    assert repr(opened.params["statistics"]) == repr(workspace.source.params["statistics"])
    assert opened.params["generate"] == {"regimes": str(earlier)}
    assert (result.cluster_names[0], result.cluster_colours[0]) == ("Calm", "#123456")
    assert later.view("index").style.title == "My figure" and later.workspace.focus.value(control) == value
    assert later.workspace.report == {"title": "Shelf study"} and not later.window.isWindowModified()


def test_a_project_of_the_first_release_loses_its_full_paths_on_saving(user, tmp_path):
    saved = shutil.copytree(Path(__file__).parents[1] / "fixtures", tmp_path / "saved")
    user.open(saved / "project-1.climgui")
    save(user)
    assert not re.search(r'"(/|[A-Z]:)', json.dumps(stored_state(saved / "project-1.climgui")))
    assert count_in(saved / "project-1.climgui") == 5
