import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import result_type
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.io import projects
from climgui.io.projects import (
    Project,
    ProjectChanged,
    ProjectSource,
    autosave_project,
    load_project,
    relocate,
    save_project,
)
from climgui.io.results import is_saved
from tests.records import write_series


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "study/data").mkdir(parents=True)
    file = write_series(tmp_path / "study/data/a.nc", x=np.random.default_rng(0).normal(size=400))
    source = climgui.open(file, units="x=cm")
    results = [climgui.extract(source, period="2001-03/2001-04"), climgui.analogues(source, method="tree")]
    project = Project([ProjectSource(source.paths, source.read_options, source.files)], results, {"layout": "é"})
    save_project(project, tmp_path / "study/p.climgui")
    source.close()
    return project, tmp_path / "study/p.climgui"


def test_a_moved_project_reopens_and_reruns_with_identical_numbers(saved, tmp_path, capsys):
    project, path = saved
    moved = path.parent.rename(tmp_path / "elsewhere") / path.name
    opened = load_project(moved, result_type)
    assert (opened.state, opened.missing, opened.changed) == (project.state, [], [])
    assert opened.sources[0].reading == project.sources[0].reading
    for before, after in zip(project.results, opened.results, strict=True):
        xr.testing.assert_equal(before.data, after.data)
    assert main(["rerun", str(moved), "-o", str(tmp_path / "again.nc")]) == 0
    assert capsys.readouterr().out.count("are identical") == 2
    xr.testing.assert_equal(climgui.load(tmp_path / "again-2.nc").data, project.results[1].data)


def test_missing_and_changed_inputs_are_listed(saved, tmp_path):
    project, path = saved
    file = project.sources[0].files[0]
    moved = file.rename(tmp_path / "b.nc")
    opened = load_project(path, result_type)
    assert opened.missing == [file]
    found = relocate(opened, {file: moved})
    assert found.missing == []
    xr.testing.assert_equal(climgui.rerun(found.results[0]).data, project.results[0].data)
    write_series(file, x=[1, 2, 3])
    assert load_project(path, result_type).changed == [file]


@pytest.mark.parametrize("damage", ["empty", "truncated", "flipped", "newer"])
def test_a_damaged_or_newer_project_is_refused_and_left_alone(saved, damage):
    path = saved[1]
    whole = path.read_bytes()
    path.write_bytes({"truncated": whole[:-500], "flipped": whole[:90] + b"?" * 9 + whole[99:]}.get(damage, b""))
    if damage == "newer":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("project.json", json.dumps({"format": 99}))
    before = path.read_bytes()
    with pytest.raises(ClimguiError, match="newer" if damage == "newer" else "damaged"):
        load_project(path, result_type)
    assert path.read_bytes() == before


def test_one_damaged_result_is_named_and_the_rest_open(saved, tmp_path, capsys):
    project, path = saved
    with zipfile.ZipFile(path) as archive:
        at = archive.getinfo("results/0.nc").header_offset + 2000
    whole = path.read_bytes()
    path.write_bytes(whole[:at] + b"?" * 9 + whole[at + 9 :])
    opened = load_project(path, result_type)
    assert opened.damaged == {0: "Result 1 of p.climgui is left out. It is damaged."}
    xr.testing.assert_equal(opened.by_position()[1].data, project.results[1].data)
    assert main(["rerun", str(path), "-o", str(tmp_path / "again.nc")]) == 1
    assert "Result 1" in capsys.readouterr().err and (tmp_path / "again-2.nc").exists()
    save_project(project, path)  # a window that still has the result does not copy the damage
    assert load_project(path, result_type).damaged == {}


def test_a_project_that_was_packed_again_opens(saved, tmp_path):
    with zipfile.ZipFile(saved[1]) as old, zipfile.ZipFile(tmp_path / "p.climgui", "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    xr.testing.assert_equal(load_project(tmp_path / "p.climgui", result_type).results[1].data, saved[0].results[1].data)


def test_a_save_notices_that_another_window_has_saved(saved):
    path = saved[1]
    ours, theirs = (load_project(path, result_type) for _ in range(2))
    theirs.results.pop()
    revision = save_project(theirs, path, expected=theirs.revision)
    with pytest.raises(ProjectChanged):
        save_project(ours, path, expected=ours.revision)
    assert load_project(path, result_type).revision == revision
    save_project(theirs, path, expected=revision)


def test_a_project_names_no_folder_outside_its_own(saved, tmp_path):
    (tmp_path / "work/out").mkdir(parents=True)
    (tmp_path / "study").rename(tmp_path / "work/Acme")
    project = load_project(tmp_path / "work/Acme/p.climgui", result_type)
    save_project(project, tmp_path / "work/out/p.climgui")
    assert b"Acme" not in (tmp_path / "work/out/p.climgui").read_bytes()
    (tmp_path / "work").rename(tmp_path / "moved")
    assert load_project(tmp_path / "moved/out/p.climgui", result_type).paths() == [
        str(tmp_path / "moved/Acme/data/a.nc")
    ]


def test_each_result_is_written_once(saved, tmp_path, monkeypatch):
    written, write = [], projects.write_result
    monkeypatch.setattr(projects, "write_result", lambda result, *rest: written.append(result) or write(result, *rest))
    path, folder = saved[1], tmp_path / "autosave"
    project = load_project(path, result_type)
    new, filed = (climgui.extract(project.sources[0].paths, period=f"2001-0{month}") for month in (5, 6))
    climgui.save(filed, tmp_path / "filed.nc")
    project.results += [new, filed]
    for title in ("one", "another"):
        autosave_project(replace(project, state={"title": title}), folder, saved_as=path)
    assert written == [new]
    recovered = load_project(folder, result_type)
    assert recovered.state == {"title": "another"}
    for before, after in zip(project.results, recovered.results, strict=True):
        xr.testing.assert_equal(before.data, after.data)
        assert before.provenance == after.provenance
    save_project(replace(project, results=project.results[2::-1]), path, autosave=folder)
    assert written == [new]
    xr.testing.assert_equal(load_project(path, result_type).results[0].data, new.data)

    climgui.save(new, tmp_path / "filed.nc")
    assert not is_saved(filed) and is_saved(new)
    assert list(load_project(folder, result_type).damaged) == [3]
    autosave_project(replace(project, results=[filed]), folder, saved_as=path)
    assert written == [new, filed] and len(list(folder.glob("*.nc"))) == 1
