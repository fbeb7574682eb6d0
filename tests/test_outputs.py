"""What commands and `climgui.save` may replace, and what they refuse before the work starts."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import climgui
from climgui.cli import main
from tests.records import write_series

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes or signals")
windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks files and forbids names")
SCENARIOS = ["scenarios", "years.nc", "--pipeline", "l2", "--clusters", "2", "--figure-format", "csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_series(tmp_path / "in.nc", x=[1, 2, 3])
    return tmp_path


@pytest.fixture
def years(folder):
    write_series(folder / "years.nc", x=np.random.default_rng(0).normal(size=365 * 8))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(capsys, *words):
    """The message, once it is sure that no file was touched."""
    before = contents()
    assert main(words) == 1
    assert contents() == before
    message = capsys.readouterr().err
    assert "internal error" not in message
    return message


@pytest.mark.parametrize(("theirs", "output"), [("a.csv", "a.csv"), ("a.csv.json", "a.csv"), ("a.nc", "a.nc")])
def test_only_what_climgui_wrote_is_replaced(capsys, theirs, output):
    write_series(Path(theirs), y=[1]) if theirs == "a.nc" else Path(theirs).write_text("{}")
    assert "--overwrite" in refusal(capsys, "extract", "-o", output, "in.nc")
    with pytest.raises(climgui.ClimguiError, match="did not write it"):
        climgui.save(climgui.extract("in.nc"), output)
    assert main(["extract", "-o", output, "in.nc", "--overwrite"]) == 0
    assert main(["extract", "-o", output, "in.nc"]) == 0
    assert "never overwritten" in refusal(capsys, "extract", output, "-o", output, "--overwrite")


def test_a_table_that_was_edited_is_the_users(capsys):
    assert main(["extract", "in.nc", "-o", "a.csv"]) == 0
    Path("a.csv").write_text(Path("a.csv").read_text() + "2001-01-04,4\n")
    assert "changed since" in refusal(capsys, "extract", "in.nc", "-o", "a.csv")


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("-o a.nc -o ./a.nc", "two outputs"),
        ("-o a.csv --export weights a.csv", "two outputs"),
        ("-o a.nc --figures a.nc", "two outputs"),
        (f"-o {'long' * 99}.csv", "long"),
        ("--export wieghts a.csv", "no export"),
        ("--figures in.nc/plots", "is a file"),
        ("--figures plots --figure-width 0", "width"),
        ("--figures plots --figure-dpi 99999", "at most 2,400"),
        ("--report absent/a.html", "does not exist"),
        ("--report a.nc", ".html"),
        ("--report mine.html", "did not write"),
        ("--workers -2", "-1 for all"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(capsys, outputs, cause):
    Path("mine.html").write_text("<p>mine</p>")
    # Three days hold no scenarios, so the work itself would be refused in other words.
    assert cause in refusal(capsys, "scenarios", "in.nc", *outputs.split())


def test_a_name_with_a_dot_gets_its_suffix():
    assert main(["extract", "in.nc", "-o", "hs_1.5m"]) == 0
    assert list(climgui.load("hs_1.5m.nc")["x"]) == [1, 2, 3]


@posix
@pytest.mark.parametrize("name", ["a.nc", "a.csv"])
def test_a_link_is_written_through_and_the_mode_is_kept(capsys, name):
    Path("real").mkdir()
    real = Path("real", name)
    assert main(["extract", "in.nc", "-o", str(real), "--period", "2001-01-01/2001-01-02"]) == 0
    real.chmod(0o640)
    Path(name).symlink_to(real)
    assert main(["extract", "in.nc", "-o", name]) == 0
    assert Path(name).is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert list(climgui.extract(real)["x"]) == [1, 2, 3]
    real.chmod(0o440)
    assert "read-only" in refusal(capsys, "extract", "in.nc", "-o", str(real))


def test_a_figure_folder_keeps_only_the_latest_run_and_the_users_files(years, capsys):
    assert main([*SCENARIOS, "--figures", "plots", "--pipeline", "dtw"]) == 0
    earlier = sorted(Path("plots").glob("*.csv"))
    earlier[0].write_text("edited")
    Path("plots/notes.txt").write_text("mine")
    assert earlier[0].name in refusal(capsys, *SCENARIOS, "--figures", "plots")

    result = climgui.scenarios("years.nc", pipeline="l2", clusters=3)
    drawn = climgui.save_figures(result, "plots", "svg")
    assert set(Path("plots").glob("[!.]*")) == {*drawn, earlier[0], Path("plots/notes.txt")}
    numbers = climgui.save_figures(result, "plots", "csv", overwrite=True)
    assert all(path.exists() for path in drawn + numbers)


STALLED_SAVE = """
import sys, time
import climgui.io.csv_writer
from climgui.cli import main

def stall(data, path, progress, digits):
    path.write_text("half")
    print(flush=True)
    time.sleep(100)

climgui.io.csv_writer.write_csv = stall
main(["extract", "in.nc", "-o", "a.csv"])
"""


@pytest.mark.parametrize("name", [name for name in ("SIGTERM", "SIGHUP", "SIGKILL") if hasattr(signal, name)])
def test_a_stopped_save_leaves_nothing_for_good(name):
    with subprocess.Popen([sys.executable, "-c", STALLED_SAVE], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            assert main(["extract", "in.nc", "-o", "b.nc"]) == 0
            assert list(Path().glob(".*.part"))  # a save that is still running is left alone
        finally:
            process.send_signal(getattr(signal, name))
    assert process.returncode
    if name == "SIGKILL" or sys.platform == "win32":  # no process can handle these
        del process  # Windows keeps its number for as long as its handle is open
        assert main(["extract", "in.nc", "-o", "b.nc"]) == 0
    assert sorted(os.listdir()) == ["b.nc", "in.nc"]  # noqa: PTH208


@pytest.mark.parametrize("variable", ["CLIMGUI_MEMORY_GB", "CLIMGUI_CACHE_GB"])
@pytest.mark.parametrize("value", ["8GB", "-1", "nan"])
def test_a_bad_environment_variable_is_named(capsys, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert f"{variable} is {value!r}" in refusal(capsys, "extract", "in.nc", "-o", "a.nc")


def test_minus_one_worker_means_all_cores():
    assert climgui.Progress(workers=-1).workers == climgui.Progress().workers


@windows
@pytest.mark.parametrize("name", ["a.csv", "a.nc"])
def test_a_file_that_excel_holds_is_said_to_be_open(capsys, name):
    assert main(["extract", "in.nc", "-o", name]) == 0
    with Path(name).open("rb"):  # as with Excel, others may not delete it
        assert "open in another program" in refusal(capsys, "extract", "in.nc", "-o", name)


@windows
@pytest.mark.parametrize("name", ["*.csv", "wind<5.nc", "con.csv"])
def test_a_name_that_windows_forbids_is_refused(capsys, name):
    assert "Windows does not allow" in refusal(capsys, "extract", "in.nc", "-o", name)
