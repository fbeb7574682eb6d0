"""What every analysis promises. Each gives its cases in `tests/analyses/<name>/contract_cases.py`:

OPTIONS        options that make a quick run on `tests.records.sample_field()`
CHANGES        for each parameter: (other options it needs, a value that must change the result)
ELSEWHERE      parameters that cannot be tried so, each with the test that covers it, as FILE::TEST under tests/
check_values   takes a result and the dataset that it was made from, and asserts numbers worked out from that dataset
"""

import itertools
import re
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.analyses import all_analyses, result_type
from climgui.api.scripts import as_command, as_python
from climgui.cf.units import conversion
from climgui.core.errors import Cancelled, ClimguiError
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.timestamps import GREGORIAN, holds_times
from climgui.core.views import Chart, Focus, NumberCell, Table
from climgui.io.netcdf_writer import write_netcdf
from climgui.io.projects import Project, load_project, save_project
from climgui.plotting.estimates import estimates_in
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


def is_described(variable, data):
    """Where each row has units of its own, `units_in` names the text variable that holds them."""
    units = variable.attrs.get("units", "")
    is_code = variable.dtype.kind in "iub"  # a count, a position or a label
    has_units = is_code or variable.attrs.get("units_in") in data.variables or conversion(units, units) is not None
    return has_units and bool(variable.attrs.get("long_name"))


def test_every_number_has_real_units_and_a_long_name(name, folder):
    data = usual_result(name, folder).data
    numbers = {key: variable for key, variable in data.data_vars.items() if variable.dtype.kind in "fiub"}
    assert [key for key, variable in numbers.items() if not is_described(variable, data)] == []


def test_a_file_its_dataset_and_its_dataframe_give_one_result(name, folder):
    dataset = xr.load_dataset(folder / "sample.nc")
    frame = dataset.to_dataframe()
    frame.attrs["units"] = {key: variable.attrs["units"] for key, variable in dataset.items()}
    for given in (dataset, frame):
        result = getattr(climgui, name)(given, **cases(name).OPTIONS)
        xr.testing.assert_equal(result.data, usual_result(name, folder).data)


def sea():
    """With waves too, since defaults look for them."""
    data = sample_field()
    waves = 0.2 + 0.03 * data["wind"] ** 2 * np.random.default_rng(1).lognormal(0, 0.2, data["wind"].shape)
    return data.assign(hs=waves.assign_attrs(units="m"))


def in_units(variable, units, scale=1.0, offset=0.0):
    return (variable * scale + offset).assign_attrs(units=units)


SYNONYMS = {"hs": "HTSGW", "wind": "WSPD", "temperature": "t2m"}
RESTATED = {
    "spellings": lambda d: d.assign(
        hs=in_units(d.hs, "metres"), wind=in_units(d.wind, "m s**-1"), temperature=in_units(d.temperature, "°C")
    ),
    "units": lambda d: d.assign(
        hs=in_units(d.hs, "ft", 1 / 0.3048),
        wind=in_units(d.wind, "kts", 3600 / 1852),
        temperature=in_units(d.temperature, "K", offset=273.15),
    ),
    "names": lambda d: d.rename(SYNONYMS),
}


def differs(ours, theirs):
    """Whether two variables disagree once they are in the same units, as values or as differences."""
    if ours.shape != theirs.shape:
        return True
    if ours.dtype.kind != "f" or holds_times(ours):
        return not np.array_equal(ours, theirs)
    old, new = theirs.attrs.get("units", ""), ours.attrs.get("units", "")
    scale, offset = (1, 0) if old == new else conversion(old, new)[:2]
    tolerance = 1e-3 * np.nanmax(np.abs(ours.to_numpy()), initial=1e-6)  # some kernels work in single precision
    return not any(np.allclose(theirs * scale + zero, ours, 0, tolerance, equal_nan=True) for zero in (offset, 0))


@pytest.mark.parametrize("kind", RESTATED)
def test_no_result_depends_on_units_their_spelling_or_a_synonym(name, kind):
    names = SYNONYMS if kind == "names" else {}
    options = cases(name).OPTIONS
    renamed = {key: [names.get(var, var) for var in np.atleast_1d(options[key])] for key in {"var"} & set(options)}
    renamed |= {key: names.get(options[key], options[key]) for key in {"target"} & set(options)}
    ours = getattr(climgui, name)(sea(), **options).data
    theirs = getattr(climgui, name)(RESTATED[kind](sea()), **options | renamed).data
    compared = [key for key, variable in ours.data_vars.items() if variable.dtype.kind in "fiub"]
    # Rows with units of their own are as the data state them, and can be compared only while those stay the same.
    compared = [key for key in compared if kind != "units" or "units_in" not in ours[key].attrs]
    assert len(compared) > min(10, len(ours) / 4)
    assert [key for key in compared if differs(ours[key], theirs[names.get(key, key)])] == []


def test_the_values_follow_from_the_input_and_from_no_other(name, folder):
    result, data = usual_result(name, folder), sample_field()
    cases(name).check_values(result, data)
    with pytest.raises(AssertionError):
        cases(name).check_values(result, data.roll(time=3))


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


def test_tables_keep_their_numbers_and_names_hold_no_stars(name, folder):
    """Comparisons subtract the values, and pair rows and bars by their names."""
    for view in (offer.build(Focus()) for offer in usual_result(name, folder).offers()):
        if isinstance(view, Chart):
            assert not any(str(category).endswith("*") for category in view.x.categories)
        for heading, cells in list(view.columns.items())[1:] if isinstance(view, Table) else ():
            written = [cell for cell in cells if isinstance(cell, str) and not isinstance(cell, NumberCell)]
            assert not any(estimates_in([cell]) and re.search(r"[.(]", cell) for cell in written), heading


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


def test_the_result_survives_being_saved_and_reopened_twice(name, folder, tmp_path):
    first = result = run(name, folder)
    for _ in range(2):
        result = climgui.load(climgui.save(result, tmp_path / "result.nc"))
        save_project(Project([], [result], {"attributes": result.data.attrs}), tmp_path / "project.climgui")
        (result,) = load_project(tmp_path / "project.climgui", result_type).results
    xr.testing.assert_equal(result.data, first.data)
    assert (result.summary(), result.methods(), result.provenance) == (
        first.summary(),
        first.methods(),
        first.provenance,
    )


def test_no_output_names_the_folder_of_its_input(name, folder, tmp_path):
    result = usual_result(name, folder)
    for file in ("result.nc", "table.csv"):
        climgui.save(replace(result), tmp_path / file)
    assert [file.name for file in tmp_path.iterdir() if folder.name.encode() in file.read_bytes()] == []


def test_its_exports_are_declared(name, folder):
    """As `exports` of its `Analysis`. The command line refuses any other name before the work."""
    assert {export.name for export in usual_result(name, folder).exports()} <= set(all_analyses()[name].exports)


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
    cases(name).check_values(result, AWKWARD[kind]())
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


def test_added_and_derived_variables_serve_as_stored_ones(name, folder):
    """The temperature is made of halves in two files. Doubling is exact, so the result must be the same."""
    data = sample_field()
    halves = data[["temperature"]] / 2
    halves["temperature"].attrs = data["temperature"].attrs
    own = data.assign(temperature=halves["temperature"])
    options = {"with_": halves.rename(temperature="rest"), "derive": "temperature = temperature + rest"}
    usual = {"var": ("temperature", "wind"), **cases(name).OPTIONS}
    ours = getattr(climgui, name)(own, **usual, **options).data
    theirs = getattr(climgui, name)(data.assign(rest=halves["temperature"]), **usual).data
    xr.testing.assert_allclose(
        ours[[key for key in ours if ours[key].dtype.kind in "fiub"]],
        theirs[[key for key in theirs if theirs[key].dtype.kind in "fiub"]],
    )


def test_every_parameter_changes_the_result(name, folder):
    changes, elsewhere = cases(name).CHANGES, cases(name).ELSEWHERE
    assert {*changes, *elsewhere, "with_"} == {option.name for option in options_of(all_analyses()[name].params)}
    for file, test in (covering.split("::") for covering in elsewhere.values()):
        assert re.search(
            rf"^def {test}\(", (Path(__file__).parents[1] / file).read_text(encoding="utf-8"), re.MULTILINE
        )
    idle = []
    for parameter, (needs, value) in changes.items():
        before = run(name, folder, **needs) if needs else usual_result(name, folder)
        if run(name, folder, **{**needs, parameter: value}).data.equals(before.data):
            idle.append(parameter)
    assert idle == []
