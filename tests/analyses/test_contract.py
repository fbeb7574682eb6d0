"""What every analysis promises. Each gives its cases in `tests/analyses/<name>/contract_cases.py`:

OPTIONS     options that make a quick run on `tests.records.sample_field()`
CHANGES     for each parameter: (other options it needs, a value that must change the result)
ELSEWHERE   parameters that cannot be tried so, each with the test that covers it
"""

import itertools
from functools import cache
from importlib import import_module

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import all_analyses
from climgui.api.scripts import as_command, as_python
from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Focus
from climgui.io.netcdf_writer import write_netcdf
from tests.records import sample_field

pytestmark = pytest.mark.parametrize("name", all_analyses())


def cases(name):
    return import_module(f"tests.analyses.{name}.contract_cases")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    write_netcdf(sample_field(), folder / "sample.nc")
    return folder


@cache
def usual_result(name, folder):
    return run(name, folder)


def run(name, /, folder, file="sample.nc", **options):
    return getattr(climgui, name)(folder / file, **{**cases(name).OPTIONS, **options})


def test_defaults_run_on_its_example(name):
    analysis = all_analyses()[name]
    result = getattr(climgui, name)(climgui.example(analysis.example), **analysis.example_options)
    assert climgui.summary(result)
    assert result.methods()


def test_the_seed_alone_decides_the_result(name, folder):
    alone, together = (run(name, folder, progress=Progress(workers=workers)) for workers in (1, 2))
    xr.testing.assert_identical(alone.data, together.data)


def test_numbers_carry_units(name, folder):
    data = usual_result(name, folder).data
    assert [key for key, v in data.data_vars.items() if v.dtype.kind == "f" and "units" not in v.attrs] == []


def test_views_draw_in_both_renderers(name, folder, tmp_path, qtbot):
    from climgui.gui.canvas import ViewWidget

    result = usual_result(name, folder)
    assert {"series", "index"} <= {offer.panel for offer in result.offers()}
    paths = climgui.save_figures(result, tmp_path, dpi=40)
    assert len(set(paths)) == len(paths)
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)
    widget = ViewWidget()
    qtbot.addWidget(widget)
    for offer in result.offers():
        last = {control.name: control.values[-1] for control in offer.controls}
        for focus in (Focus(), Focus(0, int(sample_field().time[-400]), last), Focus(99, -(10**10))):
            widget.show_view(offer.build(focus))
        assert not widget.grab().isNull()


def test_the_result_survives_netcdf_and_every_export_saves(name, folder, tmp_path):
    result = run(name, folder)
    climgui.save(result, tmp_path / "result.nc")
    loaded = climgui.load(tmp_path / "result.nc")
    xr.testing.assert_equal(loaded.data, result.data)
    assert (loaded.notes, loaded.provenance) == (result.notes, result.provenance)
    assert list(climgui.views(loaded)) == list(climgui.views(result))
    assert climgui.summary(loaded) == climgui.summary(result)
    assert set(xr.load_dataset(tmp_path / "result.nc").variables) == set(result.dataset.variables)
    for export, suffix in itertools.product(loaded.exports(), ("nc", "csv")):
        climgui.save(loaded, tmp_path / f"{export.name}.{suffix}", export.name)
        assert (tmp_path / f"{export.name}.{suffix}").stat().st_size
    xr.testing.assert_equal(climgui.rerun(tmp_path / "result.nc").data, result.data)


def test_cancel_works_at_any_moment(name, folder):
    reports = []
    run(name, folder, progress=Progress(lambda *report: reports.append(report), workers=1))
    for moment in np.random.default_rng(0).integers(0, len(reports) - 1, 4):
        seen = itertools.count()
        progress = Progress(lambda *_: next(seen) == moment and progress.cancel(), workers=1)  # noqa: B023
        with pytest.raises(Cancelled):
            run(name, folder, progress=progress)


AWKWARD = {
    "gaps": lambda: sample_field().drop_isel(time=range(900, 1000)).where(lambda d: d.time != d.time[2000]),
    "constant": lambda: xr.ones_like(sample_field()),
    "short": lambda: sample_field().isel(time=slice(5)),
    "empty": lambda: xr.full_like(sample_field(), np.nan),
    "360_day": lambda: sample_field("360_day"),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_input_gives_a_result_or_our_own_error(name, kind, tmp_path):
    write_netcdf(AWKWARD[kind](), tmp_path / "sample.nc")
    try:
        result = run(name, tmp_path)
    except ClimguiError:
        assert kind in ("constant", "short", "empty")
        return
    assert kind != "empty"
    assert climgui.views(result)
    assert not any(np.isinf(v).any() for v in result.data.values() if v.dtype.kind == "f")
    calendars = {v.attrs["calendar"] for v in result.data.variables.values() if "calendar" in v.attrs}
    assert calendars <= {"360_day" if kind == "360_day" else GREGORIAN}


def test_the_copied_command_and_python_equal_the_api(name, folder, tmp_path, monkeypatch):
    import shlex

    from climgui.cli import main

    result = usual_result(name, folder)
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(as_command(result))[1:]) == 0
    xr.testing.assert_equal(climgui.load(f"{name}.nc").data, result.data)
    names = {}
    exec(as_python(result), names)
    xr.testing.assert_equal(names["result"].data, result.data)


def test_every_parameter_changes_the_result(name, folder):
    changes, elsewhere = cases(name).CHANGES, cases(name).ELSEWHERE
    assert {*changes, *elsewhere} == {option.name for option in options_of(all_analyses()[name].params)}
    idle = []
    for parameter, (needs, value) in changes.items():
        before = run(name, folder, **needs) if needs else usual_result(name, folder)
        if run(name, folder, **{**needs, parameter: value}).data.equals(before.data):
            idle.append(parameter)
    assert idle == []
