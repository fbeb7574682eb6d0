import json
import zipfile

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import result_type
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.io.projects import Project, ProjectSource, load_project, relocate, save_project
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
