import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

from climgui.core.errors import ClimguiError
from climgui.core.views import Axis, Band, Chart, Colours, HeatMap, Lines, Table
from climgui.plotting.colours import cluster_colour
from climgui.plotting.paper import render_view
from climgui.plotting.saving import save_view
from tests.plotting.samples import FIELD, LAT, LON, TIMES, VIEWS, chart, field_map, time_chart

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def picture(view, **options):
    return np.asarray(Image.open(io.BytesIO(render_view(view, "png", **options))).convert("RGB")).astype(int)


def where(pixels, code):
    """The rows and columns of the pixels of this colour."""
    return np.nonzero(np.abs(pixels - list(bytes.fromhex(code[1:]))).sum(axis=-1) < 10)


@pytest.mark.parametrize("name", VIEWS)
def test_every_view_draws_within_its_page_and_gives_its_numbers(name, tmp_path):
    pixels = picture(VIEWS[name], dpi=60, width=8.5 if len(name) % 2 else 17, cluster=1)
    assert pixels.min() < 200
    assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) > 245
    save_view(VIEWS[name], tmp_path / "numbers.csv")
    assert len(pd.read_csv(tmp_path / "numbers.csv", low_memory=False).columns)


def test_sizes_are_in_centimetres():
    assert picture(VIEWS["marks"], width=12.7, height=5.08, dpi=100).shape[:2] == (200, 500)
    page = PdfReader(io.BytesIO(render_view(VIEWS["types"], "pdf", width=12.7, height=10.16))).pages[0]
    assert (page.mediabox.width, page.mediabox.height) == pytest.approx((360, 288))


def test_north_and_the_first_row_are_on_top():
    north_east = ((LAT[:, None] > 50) & (LON > 0)).astype(int)
    for view in (
        field_map(north_east, Colours(scale="clusters")),
        HeatMap("", Axis(), Axis(), north_east[::-1], Colours(scale="clusters")),
    ):
        pixels = picture(view, dpi=50)
        rows, columns = where(pixels, cluster_colour(1))
        assert np.median(rows) < 0.4 * pixels.shape[0]
        assert np.median(columns) > 0.55 * pixels.shape[1]


def test_one_spike_in_a_million_points_is_kept_in_a_small_file():
    y = np.zeros(1_000_000)
    y[123_457] = 1
    view = chart(Lines(np.arange(len(y)), y, "bold", cluster=0))
    pixels = picture(view, dpi=150)
    assert where(pixels, cluster_colour(0))[0].min() < 0.15 * len(pixels)
    assert len(render_view(view, "svg")) < 200_000


@pytest.mark.parametrize("points", [40, 3000, 60_001])
@pytest.mark.parametrize("width", [9, 14.3])
def test_a_drawn_extreme_has_the_colour_of_its_own_cluster(points, width):
    y = np.random.default_rng(0).random(points)
    clusters = np.arange(points) // 7 % 2 * 3
    y[[points // 3, points // 2]], clusters[[points // 3, points // 2]] = (6, -5), (1, 2)
    pixels = picture(chart(Lines(np.arange(points), y, clusters=clusters)), width=width, dpi=300)
    rows = {cluster: where(pixels, cluster_colour(cluster))[0] for cluster in range(4)}
    others = np.concatenate([rows[0], rows[3]])
    assert rows[1].min() < others.min() - 30
    assert rows[2].max() > others.max() + 30


def test_dense_marks_keep_vector_files_small():
    assert max(len(render_view(VIEWS[name], "pdf")) for name in ("bundle", "cloud", "dense")) < 1_500_000


def test_text_stays_editable_and_is_never_markup():
    text = r"cost $\frac{a$ <b>& $x^2$"
    view = Chart(text, Axis("bell\x07"), Axis(text), [Lines(TIMES, TIMES, label="_hidden")])
    written = [element.text for element in ElementTree.fromstring(render_view(view, "svg")).iter()]
    assert written.count(text) == 2
    assert "_hidden" in written
    assert text in PdfReader(io.BytesIO(render_view(view, "pdf"))).pages[0].extract_text()


def test_threads_and_repeats_give_the_same_bytes():
    jobs = [(VIEWS[name], format) for name in ("marks", "map") for format in ("png", "svg", "pdf")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: render_view(*job, dpi=40), jobs))
    assert together == [render_view(*job, dpi=40) for job in jobs]


def test_neither_pyplot_nor_qt_is_loaded_and_the_users_settings_are_left_alone():
    code = """
import sys, matplotlib
from climgui.plotting.paper import render_view
from climgui.core.views import Table
matplotlib.rcParams["text.usetex"] = True
render_view(Table("a", {"b": [1]}), "pdf")
assert matplotlib.rcParams["text.usetex"] and not {"matplotlib.pyplot", "PySide6"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, r"\.png, \.svg"),
        ("a.png", {"width": 0}, "width is 0"),
        ("a.png", {"height": float("nan")}, "height"),
        ("a.png", {"dpi": 2400, "width": 200}, "pixels"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(name, options, message, tmp_path):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ClimguiError, match=message):
        save_view(VIEWS["marks"], tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def numbers(view, tmp_path):
    save_view(view, tmp_path / "numbers.csv")
    return pd.read_csv(tmp_path / "numbers.csv")


def test_a_charts_numbers_have_dates_units_and_guarded_text(tmp_path):
    y = np.array([-1.5, 2])
    table = numbers(time_chart(Lines(TIMES[:2], y, label="=cmd()"), Band(TIMES[:2], y - 1, y + 1)), tmp_path)
    assert table["series"].tolist() == ["'=cmd()"] * 2 + ["band 2"] * 2
    assert table["time"].tolist() == ["1970-01-01", "1970-01-02"] * 2
    np.testing.assert_array_equal(table["y (m)"], [-1.5, 2, np.nan, np.nan])
    np.testing.assert_array_equal(table["high y (m)"][2:], y + 1)


def test_a_maps_numbers_keep_their_places(tmp_path):
    table = numbers(field_map(), tmp_path)
    assert len(table) == FIELD.size
    np.testing.assert_allclose(table["t (K)"], table["lat (degrees_north)"] + 0.1 * table["lon (degrees_east)"])


def test_a_tables_numbers_are_not_rounded(tmp_path):
    assert numbers(Table("", {"a": [np.pi, -1]}), tmp_path)["a"].tolist() == [np.pi, -1]
