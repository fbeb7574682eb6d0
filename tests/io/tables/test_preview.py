import pandas as pd

from climgui.io.read_options import ReadOptions
from climgui.io.tables import preview_table, read_table


def test_what_was_assumed_can_be_given_back(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Lat 5 Lon 6\nday;T (0.1 K);sky\n13/01/2020;15,5;sun\n14/01/2020;-999;fog\n")
    preview = preview_table(path, ReadOptions())
    assert preview.lines[0] == "Lat 5 Lon 6"
    assert preview.columns == {"time": ["2020-01-13", "2020-01-14"], "T (K)": ["1.55", ""], "sky": ["sun", "fog"]}
    assert preview.assumed == {
        "encoding": "ascii",
        "separator": "semicolon",
        "header_row": 2,
        "time_column": ("day",),
        "decimal": "comma",
        "date_order": "dmy",
        "position": (5, 6),
        "factor": ("T=0.1",),
        "missing": ("T=-999",),
    }
    stated, guessed = (read_table(path, ReadOptions(**given)).data.to_dataset() for given in (preview.assumed, {}))
    assert stated.identical(guessed)


def test_a_failure_still_shows_the_lines_and_assumptions(tmp_path):
    (tmp_path / "a.csv").write_text("n,x\n1,2\n2,3\n")
    preview = preview_table(tmp_path / "a.csv", ReadOptions())
    assert (preview.lines, preview.assumed["separator"]) == (("n,x", "1,2", "2,3"), "comma")
    assert "--time-units" in str(preview.error)
    assert "absent.csv" in str(preview_table(tmp_path / "absent.csv", ReadOptions()).error)


def test_only_the_start_of_a_large_file_is_read(tmp_path):
    seconds = pd.date_range("2020-03-01", periods=1000, freq="s").strftime("%d/%m/%Y %H:%M:%S")
    rows = "".join(f"{stamp},1.5,{'x' * 3000}\n" for stamp in seconds)
    (tmp_path / "a.csv").write_text("time,x,remark\n" + rows + "2020,1,2,3,4\n")
    preview = preview_table(tmp_path / "a.csv", ReadOptions())
    assert preview.error is None
    assert "only the start" in preview.notes[-1]
