"""Tables through the API, as an analysis meets them."""

import numpy as np

import climgui
from climgui.core.progress import Progress
from climgui.core.selection import Selection
from climgui.io.source import Source


def selected(folder, files, **selection):
    for name, text in files.items():
        (folder / name).write_text(text)
    return Source([folder]).read(Selection(**selection), Progress())


def test_one_file_a_year(tmp_path):
    data = selected(tmp_path, {"b.csv": "date,x\n2000-12-31,1\n", "a.csv": "date;x\n01.01.2001;2,5\n"})
    assert data.x.values.tolist() == [1, 2.5]


def test_one_file_a_variable(tmp_path):
    data = selected(tmp_path, {"a.csv": "date,a\n2000-01-01,1\n2000-01-02,2\n", "b.csv": "date,b\n2000-01-02,3\n"})
    np.testing.assert_array_equal(data.to_dataarray(), [[1, 2], [np.nan, 3]])


def test_a_direction_is_filled_on_the_circle(tmp_path):
    files = {"a.csv": "date,wind_dir\n2000-01-01,350\n2000-01-02,\n2000-01-03,10\n"}
    assert selected(tmp_path, files, fill_gaps="1d").wind_dir.values.round(6).tolist() == [350, 0, 10]


def test_a_column_for_each_scenario(tmp_path):
    rows = "".join(f"2030-01-01 {hour:02}:00,{hour},{hour},{hour},{50 - hour}\n" for hour in range(24))
    (tmp_path / "a.csv").write_text("time,s1,s2,s3,s4\n" + rows)
    result = climgui.scenarios(tmp_path / "a.csv", clusters=2)
    assert sorted(result.data.weight.values[0]) == [0.25, 0.75]


def test_wind_from_its_components(tmp_path):
    data = selected(tmp_path, {"a.csv": "date,u,v\n2000-01-01,0,-5\n2000-01-02,-3,0\n"}, wind=True)
    assert (data.wind_direction.values.tolist(), data.wind_speed.values.tolist()) == ([0, 90], [5, 3])
