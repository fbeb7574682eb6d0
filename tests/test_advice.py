"""Wherever reading or selecting names a flag in a message, following that advice works."""

import ast
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.cf.units import convert
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.data.transforms import Convert, Deaccumulate
from tests.io.grid_files import field as grid


@dataclass
class Case:
    """`advised` takes the place of `given`, and then the first variable has these `values`."""

    files: list
    advised: str
    values: list[float]
    given: str = ""
    command: str = "extract"
    patched: dict = field(default_factory=dict)


def table(title, *rows):
    return "\n".join([title, *rows, ""])


def days(title, *values):
    return table(f"date,{title}", *(f"2020-01-{day:02},{value}" for day, value in enumerate(values, 1)))


def hours(title, values):
    stamps = np.datetime64("2020-01-01T01:00") + np.arange(len(values)) * 60
    return table(f"time,{title}", *(f"{stamp},{value}" for stamp, value in zip(stamps, values, strict=True)))


def with_other_time(title, *stamps):
    """A table whose likely time is broken, beside a column that is sound."""
    return table(f"{title},x,when", *(f"{stamp},{n},{1577836800 + n * 60}" for n, stamp in enumerate(stamps, 1)))


def two_sites(*names):
    return table(
        "date,nr,x", *(f"2020-01-0{day},{name},{day + at}" for day in (1, 2, 3) for at, name in enumerate(names))
    )


def no_room(size, subject, remedy, *options):
    if "site" in subject:
        raise ClimguiError(remedy, *options)


NAN = np.nan
UNDATED = grid([1, 2], time=[876576, 876600], since="")
RAIN = [0.5 * (hour % 24 + 1) for hour in range(72)]
CASES = {
    "words and numbers": Case(
        [days("x,y", "gap,1", "off,1"), days("x,y", "1,1", "2,1").replace("-01-", "-02-")],
        "--missing gap --missing off --var x",
        [1, 2],
        "--var x",
    ),
    "units of files": Case([grid([1]), grid([2], time=[1], units="m")], "--units 'tas=K'", [1, 2]),
    "no time units": Case([UNDATED], "--time-units 'hours since 1900-01-01'", [1, 2]),
    "bad time units": Case([UNDATED], "--time-units 'hours since 1900-01-01'", [1, 2], "--time-units hours"),
    "whose units": Case([days("a,b", "1,2")], "--units 'a=m'", [1], "--units m"),
    "decimal mark": Case([days("x", '"1,234"', '"2,345"')], "--decimal comma", [1.234, 2.345]),
    "thousands": Case([days("x", '"1,234"', '"2,345"')], "--decimal point", [1234, 2345]),
    "too many sites": Case(
        [days("station,x", "a,1", "b,2")],
        "--site-column none",
        [1, 2],
        patched={"climgui.io.tables.assembly.require_memory": no_room},
    ),
    "swapped position": Case(["Lat: 151.2, Lon: -33.9\n" + days("x", 1, 2)], "--position -33.9,151.2", [1, 2]),
    "unnamed sites": Case([two_sites(7, 8)], "--site-column nr", [1, 2, 2, 3, 3, 4]),
    "averaged sites": Case([two_sites(7, 8)], "--site-column none", [7.5] * 3),
    "other origin": Case([table("date,year,x", "40500,2014,1")], "--time-units 'days since 1904-01-01'", [1]),
    "other order": Case([table("date,month,x", "01.02.2020,1,1", "01.03.2020,1,2")], "--date-order mdy", [1, 2]),
    "other century": Case(["Of 1931\n" + table("date,x", "30.01.31,1", "31.01.31,2")], "--century 1900", [1, 2]),
    "odd separator": Case([days("x", 1, 2).replace(",", "~")], "--separator '~'", [1, 2]),
    "header too far down": Case([days("x", 1, 2)], "--header-row 1", [1, 2], "--header-row 9"),
    "only clock times": Case(
        [table("date;x;note,at", "2020-01-01;1;a,12:00", "2020-01-02;2;b,13:00")],
        "--separator semicolon --header-row 1",
        [1, 2],
        "--separator comma",
    ),
    "spaces in names": Case([table("date  x", "2020-01-01 1 2", "2020-01-02 3 4")], "--header-row 0", [1, 3]),
    "long line": Case(
        [days("x,note", "1,a", "2,a", "3,after 2").replace(",", "\t")],
        "--separator tab",
        [1, 2, 3],
        "--separator space",
    ),
    "binary": Case([days("x" + "\x01" * 9, 1, 2)], "--encoding utf-8", [1, 2]),
    "bad encoding": Case([days("x", 1, 2)], "--encoding cp1252", [1, 2], "--encoding klingon"),
    "count": Case([table("n,x", "0,1", "1,2")], "--time-units 'hours since 1989-01-01'", [1, 2]),
    "spreadsheet": Case([table("time,x", "43831,1", "43832,2")], "--time-units 'days since 1899-12-30'", [1, 2]),
    "unnamed time": Case([table("x,when", "1,1577836800", "2,1577836860")], "--time-column when", [1, 2]),
    "year and day": Case([table("date,x", "55001,1", "55002,2")], "--time-units YYDDD", [1, 2]),
    "text in a part": Case([with_other_time("year,month", "2020,1", "2020,x")], "--time-column when", [1, 2]),
    "no hours": Case([with_other_time("date,hour", "2020-01-01,1", "2020-01-01,30")], "--time-column when", [1, 2]),
    "no date": Case(
        [with_other_time("date", "2020-01-01", "2020-01-02", "2020-01-xx")], "--time-column when", [1, 2, 3]
    ),
    "no clock": Case([with_other_time("date", "2020-01-01 01:00", "2020-01-01 31:00")], "--time-column when", [1, 2]),
    "far future": Case(
        [table("n,x", "1577836800,1", "1577836860,2")],
        "--time-units 'seconds since 1970-01-01'",
        [1, 2],
        "--time-units 'days since 1970-01-01'",
    ),
    "leap day": Case([table("date,x", "2021-02-28,1", "2021-02-29,2")], "--calendar all_leap", [1, 2]),
    "day 366": Case([table("year,doy,x", "2021,365,1", "2021,366,2")], "--calendar all_leap", [1, 2]),
    "day or month": Case([table("date,x", "01/02/2020,1", "03/01/2020,2")], "--date-order dmy", [2, 1]),
    "no numbers": Case(
        [table("the time,x", "2020-01-01 00:00,5", "2020-01-02 00:00,5")],
        "--separator comma",
        [5, 5],
        "--separator space",
    ),
    "zone of a model": Case(
        [hours("x", [1, 2])],
        "--calendar noleap --time-zone +01:00",
        [1, 2],
        "--calendar noleap --time-zone Europe/Oslo",
    ),
    "no summer time": Case(
        [table("time,x", *(f"2021-03-14 0{hour}:00,{hour}" for hour in (1, 2, 3)))],
        "--time-zone -05:00",
        [1, 2, 3],
        "--time-zone America/New_York",
    ),
    "running totals": Case([hours("tp (mm)", RAIN)], "--deaccumulate", [0.5] * 72, command="info"),
    "stray code": Case([days("rain (mm)", 1, -7, 2)], "--missing 'rain=-7'", [1, NAN, 2], command="info"),
    "tenths": Case([days("tmax (°C)", 152, 81)], "--factor 'tmax=0.1'", [15.2, 8.1], command="info"),
    "no totals": Case([days("t (°C)", 3, 2, 1, 5)], "", [3, 2, 1, 5], "--deaccumulate"),
    "other dimension": Case([days("x (K)", 1, 2)], "--units x=m --convert cm", [100, 200], "--convert cm"),
    "wrong label": Case([days("t (K)", 1, 2)], "--units 't=degC' --convert K", [274.15, 275.15], "--convert degF"),
    "no units": Case([days("x", 1, 2)], "--units 'x=cm' --convert cm", [1, 2], "--convert cm"),
    "finer step": Case([days("x", 1, 3, 5, 7)], "--resample 1d", [1, 3, 5, 7], "--resample 1h"),
    "coverage": Case([days("x", 1, 3)], "--resample month --resample-coverage 5", [2], "--resample month"),
    "unnoticed totals": Case(
        [days("x (mm)", 3, 2, 1, 5)], "--deaccumulate --interval 'x=running'", [NAN, 2, 1, 4], "--deaccumulate"
    ),
    "single time": Case([days("rain (mm)", 2)], "--convert mm/d --interval 'rain=1h'", [48], "--convert mm/d"),
    "odd step": Case([days("x", 1, 3)], "--interpolate 12h", [1, 2, 3], "--interpolate 7h"),
    "two steps": Case([days("x", 1, 3)], "--interpolate 12h", [1, 2, 3], "--interpolate 12h --resample 2d"),
    "no grid": Case([two_sites("a", "b")], "", [1, 2, 2, 3, 3, 4], "--coarsen 2"),
    "no wind": Case([days("a,b", "3,4")], "--wind --wind-components a,b", [5], "--wind"),
    "half a wind": Case([days("a,b", "3,4")], "--wind --wind-components a,b", [5], "--wind-components a"),
}
# No command that only reads gives these, so each has a test of its own.
ONLY_IN_PYTHON = (
    " cannot be compared with it. State its true units, as in --units '",
    " holds running totals, which have no rate. Give --deaccumulate first.",
)
READING_AND_SELECTION = ("cf", "data", "io/formats", "io/layout", "io/tables", "io/opening.py", "io/read_options.py")


def saved(case, folder):
    paths = []
    for number, content in enumerate(case.files):
        if isinstance(content, xr.Dataset):
            paths.append(folder / f"{number}.nc")
            content.to_netcdf(paths[-1])
        else:
            paths.append(folder / f"{number}.csv")
            paths[-1].write_text(content, encoding="utf-8")
    return list(map(str, paths))


def message_of(case, files, folder, capsys):
    output = ["-o", str(folder / "refused.nc")] if case.command == "extract" else []
    status = main([case.command, *files, *shlex.split(case.given), *output])
    assert bool(status) == bool(output)
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("name", CASES)
def test_following_the_advice_works(name, tmp_path, capsys, monkeypatch):
    case = CASES[name]
    for target, stand_in in case.patched.items():
        monkeypatch.setattr(target, stand_in)
    files = saved(case, tmp_path)
    message = message_of(case, files, tmp_path, capsys)
    new_flags = set(re.findall(r"--[a-z-]+", case.advised)) - set(case.given.split())
    assert all(flag in message for flag in new_flags), message
    assert not main(["extract", *files, *shlex.split(case.advised), "-o", str(tmp_path / "out.nc")]), (
        capsys.readouterr()
    )
    first = next(iter(climgui.open(tmp_path / "out.nc").read().values()))
    np.testing.assert_allclose(first.values.ravel(), case.values, 1e-6)


def test_a_limit_can_be_compared_once_the_units_are_stated():
    with pytest.raises(ClimguiError, match="--units 'hs=m'"):
        convert(2, "m", "", "hs")
    assert (
        convert(2, "m", climgui.open(grid([1, 2], name="hs", units=""), units="hs=m").variables["hs"].units, "hs") == 2
    )


def test_totals_that_are_already_read_get_a_rate_once_deaccumulated(tmp_path):
    (tmp_path / "a.csv").write_text(hours("tp (mm)", RAIN))
    totals = climgui.open(tmp_path / "a.csv").read()
    with pytest.raises(ClimguiError, match=re.escape(ONLY_IN_PYTHON[1])):
        Convert(units="mm/h").apply(totals)
    np.testing.assert_allclose(Convert(units="mm/h").apply(Deaccumulate().apply(totals)).tp, 0.5)


def test_every_message_that_names_a_flag_has_a_case(tmp_path, capsys, monkeypatch):
    messages = list(ONLY_IN_PYTHON)
    for number, case in enumerate(CASES.values()):
        (folder := tmp_path / str(number)).mkdir()
        with monkeypatch.context() as patching:
            for target, stand_in in case.patched.items():
                patching.setattr(target, stand_in)
            messages.append(message_of(case, saved(case, folder), folder, capsys))
    said = "\n".join(messages)
    assert [text for text in texts_with_flags() if text not in said] == []


def texts_with_flags():
    for part in READING_AND_SELECTION:
        root = Path(climgui.__file__).parent / part
        for path in root.rglob("*.py") if root.is_dir() else [root]:
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
            yield from (
                text for text in texts if isinstance(text, str) and re.search(r"(^|\s)--[a-z-]*[a-z](?![a-z-])", text)
            )
