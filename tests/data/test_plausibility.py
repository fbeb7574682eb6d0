import warnings

import numpy as np
import pandas as pd
import pytest

import climgui
from climgui.cli import main
from climgui.core.errors import DataWarning
from climgui.core.progress import Progress
from climgui.data.describe import describe, describe_in_words
from tests.io.grid_files import field, noise

DAYS = pd.date_range("2001-01-01", periods=730)
RANDOM = np.random.default_rng(0)
MILD = (10 - 8 * np.cos(np.arange(730) / 58.1) + RANDOM.normal(0, 2, 730)).round(1)
WIND = RANDOM.weibull(2, 730) * 6


def checks(data):
    source = climgui.open(pd.DataFrame(data, DAYS) if isinstance(data, dict) else data)
    return describe_in_words(describe(source, Progress())).partition("\nCheck\n")[2].splitlines()


def one_day(values, value):
    return np.where(np.arange(730) == 100, value, values)


@pytest.mark.parametrize(
    ("columns", "finding"),
    [
        ({"temperature (°C)": MILD + 283}, "as K would"),
        ({"temperature (°C)": one_day(MILD, 297)}, "and 297 °C"),
        ({"temperature (°C)": MILD * 10}, "--factor 'temperature=0.1'"),
        ({"temperature (°C)": MILD / 4 * 10 + 25}, "in tenths"),
        ({"pressure at sea level": 10130 + MILD}, "in tenths"),
        ({"rain (mm)": one_day(WIND, -7)}, "--missing 'rain=-7'"),
        ({"relative humidity (%)": WIND * 20}, "no relative humidity does"),
        ({"TA (°C)": MILD * 3, "TH (°C)": MILD * 0.3 + 0.4}, "TA follows TH, but is about ten times"),
        ({"ws10 (m/s)": WIND / 2, "ws20 (m/s)": WIND * 5}, "ws20 follows ws10"),
        ({"tmean (°C)": MILD, "tmax (°C)": one_day(MILD + 4, -20)}, "tmean exceeds tmax in 1 of 730"),
        ({"tmin": MILD + 4, "tmax": MILD - 4}, "tmin exceeds tmax in 730 of 730"),
        ({"wind speed (m/s)": WIND, "gust (km/h)": WIND * 1.5}, "wind speed exceeds gust"),
    ],
)
def test_what_cannot_be_is_listed_once(columns, finding):
    (line,) = checks(columns)
    assert finding in line


@pytest.mark.parametrize(
    "columns",
    [
        {"tmin (°F)": MILD * 1.8 + 25, "tmean (°C)": MILD, "tmax (K)": MILD + 277},
        {"temperature": MILD + 273, "ice cover": WIND * 4, "temperature anomaly (K)": MILD - 10},
        {"air temperature (°C)": MILD * 2 - 50, "sea temperature (°C)": MILD / 5 - 5 + 3.5},
        {"ws100 (m/s)": WIND * 1.7, "gust10 (m/s)": WIND * 1.4},
        {"global radiation (W/m2)": WIND * 40 - 6, "load (MW)": MILD * 1e4, "rain (mm)": WIND - 1e-6},
    ],
)
def test_sound_data_raise_no_doubt(columns):
    assert checks(columns) == []


def test_a_large_field_is_judged_by_a_sample():
    source = climgui.open(field(noise(400, 40, 40) * 10, units="K"))
    assert "no air temperature does" in source.doubts(["tas"], Progress())[0].finding


def test_an_analysis_warns_before_it_reads_and_keeps_the_doubt():
    frame = pd.DataFrame({"temperature (°C)": one_day(MILD, 297), "wind (m/s)": WIND}, DAYS)
    events = []
    progress = Progress(lambda _, text: events.append(text), on_warning=lambda _: events.append("warned"))
    climgui.extract(frame, progress=progress)
    assert max(at for at, text in enumerate(events) if text == "Reading") > events.index("warned")
    with pytest.warns(DataWarning, match="297"):
        assert "297" in " ".join(climgui.extract(frame).notes)
    with warnings.catch_warnings(action="error", category=DataWarning):
        climgui.extract(frame, var="wind")


def test_the_command_line_shows_the_list_even_where_the_analysis_refuses(tmp_path, capsys):
    pd.DataFrame({"tmean": MILD * 10, "tmax": MILD + 3}, DAYS).to_csv(tmp_path / "a.csv", index_label="date")
    assert main(["extract", str(tmp_path / "a.csv"), "--resample", "1h", "-o", str(tmp_path / "b.csv")])
    errors = capsys.readouterr().err
    assert errors.startswith("Check: tmean") and "--resample" in errors
