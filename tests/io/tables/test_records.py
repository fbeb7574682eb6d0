"""Tables through the API, as an analysis meets them."""

import numpy as np
import pytest

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
from climgui.data.selection import Selection
from climgui.data.source import Source


def selected(folder, files, **selection):
    for name, text in files.items():
        (folder / name).write_text(text)
    return Source.from_files([folder]).read(Selection(**selection), Progress())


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


def words_of(variable):
    return [variable.attrs["flag_meanings"].split()[int(code)] for code in variable.values.ravel()]


def test_each_files_words_keep_their_meaning_when_joined(tmp_path):
    years = {2000: ["rain", "sun"], 2001: ["Sun", "light fog", "drizzle"], 2002: ["snow", "snow"]}
    files = {
        f"{year}.csv": "date,x,sky,name\n" + "".join(f"{year}-01-1{n},1,{word},Oslo\n" for n, word in enumerate(words))
        for year, words in years.items()
    }
    sky = selected(tmp_path, files, var="sky").sky
    assert words_of(sky) == ["rain", "sun", "sun", "light_fog", "drizzle", "snow", "snow"]
    assert sky.attrs["flag_values"].tolist() == [0, 1, 2, 3, 4]
    source = Source.from_files([tmp_path])
    assert list(source.variables) == ["x", "sky"] and "never changes: name" in source.notes[0]
    assert "0 = drizzle, 1 = light_fog" in describe_in_words(describe(source, Progress()))


def test_words_in_one_file_and_numbers_in_another_ask(tmp_path):
    files = {"a.csv": "date,x,y\n2000-01-01,1,5\n", "b.csv": "date,x,y\n2000-01-02,2,off\n2000-01-03,3,fault\n"}
    with pytest.raises(ClimguiError, match=r"y holds words in b\.csv, such as 'fault', but numbers in a\.csv"):
        selected(tmp_path, files)
    source = climgui.open(tmp_path, missing=["off", "fault"])
    np.testing.assert_array_equal(source.read(Selection(), Progress()).y, [5, np.nan, np.nan])


def test_labels_are_resampled_to_the_commonest_and_never_averaged(tmp_path):
    words = ["fog", "sun", "fog", "rain", "sun", "rain"]
    rows = "".join(f"2000-01-0{day},{site},1,{word}\n" for day, word in enumerate(words, 1) for site in "ab")
    files = {"a.csv": "date,station,x,sky\n" + rows}
    assert words_of(selected(tmp_path, files, var="sky", site="a", resample="3d").sky) == ["fog", "rain"]
    with pytest.raises(ClimguiError, match="sky holds labels"):
        selected(tmp_path, files, var="sky", box_mean=True)
