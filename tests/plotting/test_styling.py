import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import COLOUR_MAPS, FigureStyle, style_key, style_under, with_style
from climgui.core.views import Arrows, Axis, Chart, Colours, Grid, Lines, Map
from climgui.plotting.colours import ColourScale, round_steps
from climgui.plotting.page import Sheet, Subplot, page_of
from climgui.plotting.paper import Paper, render_view
from climgui.plotting.saving import save_view
from climgui.plotting.styling import finished, unused_options
from climgui.plotting.surface import LABEL, Look, wrap_text
from tests.plotting.samples import FIELD, LAT, LON, VIEWS, field_map

LINE = Chart("hs in time", Axis("x"), Axis("hs", "m"), [Lines(np.arange(3), np.arange(3))])


def texts(view, **style):
    return [element.text for element in ElementTree.fromstring(render_view(view, "svg", **style)).iter()]


def scale_of(colours, values=FIELD, **style):
    return page_of(field_map(values, colours, style=FigureStyle(**style))).plots[0].scale


def test_the_users_text_replaces_the_views():
    grid = Grid("Made", [LINE, field_map(), field_map()], 3)
    found = texts(grid, title="Mine", letters="y", panel_title=["First"], y_label="H & <m>", colour_label="Heat")
    assert {"Mine", "(y) First", "(z) A map", "(aa) A map", "H & <m>", "Heat"} <= set(found)
    assert not {"Made", "hs (m)", "t (K)"} & set(found)
    assert "(B)" in texts(LINE, hide_title=True, letters="B")


def test_long_names_are_drawn_and_columns_keep_the_short_ones(tmp_path):
    view = replace(LINE, long_names={"hs": "Wave height", "h": "Hour"})
    assert {"Wave height in time", "Wave height (m)"} <= set(texts(view))
    save_view(view, tmp_path / "a.csv")
    assert "hs (m)" in pd.read_csv(tmp_path / "a.csv")


def test_an_axis_takes_a_range_but_not_a_time_axis():
    assert page_of(replace(LINE, style=FigureStyle(x_range=(1, 5), y_range=(-2, 2)))).plots[0].home == (1, 5, -2, 2)
    dated = replace(LINE, x=Axis(calendar="noleap"))
    assert {"x_range", "projection", "colour_map"} <= unused_options(dated)
    assert finished(replace(dated, style=FigureStyle(x_range=(1, 5)))).x.limits is None


@pytest.mark.parametrize(
    ("colours", "value", "units", "shown"),
    [
        (Colours("t", "K", quantity="temperature"), 283.15, "°C", 10),
        (Colours("t", "K", "diverging", quantity="temperature"), 2, "°C", 2),
        (Colours("t", "K", quantity="temperature", keeps_units=True), 283, "K", 283),
        (Colours("t", "degF", quantity="temperature"), 50, "degF", 50),
        (Colours("p", "Pa", quantity="sea_level_pressure"), 101300, "hPa", 1013),
        (Colours("pr", "kg m-2 s-1", quantity="precipitation"), 1 / 86400, "mm/d", 1),
        (Colours("z", "m2 s-2", quantity="geopotential"), 9806.65, "m", 1000),
        (Colours("t", "K"), 283, "K", 283),
    ],
)
def test_a_map_is_in_its_fields_usual_units(colours, value, units, shown):
    view = finished(field_map(np.full(FIELD.shape, value), replace(colours, limits=(value, 2 * value))))
    assert view.colours.units == units
    assert [view.values[0, 0], view.colours.limits[0]] == pytest.approx([shown, shown], rel=1e-5)


def test_wet_is_blue_and_warm_is_red():
    for scale in ("sequential", "diverging"):
        for quantity, channel in (("precipitation", 2), ("temperature", 0)):
            bar = scale_of(Colours("a", "", scale, (-1, 1), quantity=quantity))
            assert bar.pixels(np.array([0.8]))[0, :3].argmax() == channel


def test_steps_are_so_many_colours_between_round_edges():
    bar = scale_of(Colours(), colour_steps=6, colour_range=(0, 3), colour_map="greys", reverse_colours=True)
    greys = bar.pixels(np.arange(0.01, 3, 0.1))[:, 0].astype(int)
    assert (np.flatnonzero(np.diff(greys)) + 1).tolist() == [5, 10, 15, 20, 25] and (np.diff(greys) >= 0).all()
    assert round_steps(3.3, 97, 10, False) == (0, 100)
    assert round_steps(-7.3, 7.3, 8, True) == (-8, 8)


def test_zero_stays_white_in_a_lopsided_range():
    bar = scale_of(Colours(scale="diverging"), colour_range=(-1, 9))
    assert bar.pixels(np.array([0.0]))[0, :3].min() > 235


def test_every_colour_map_that_is_offered_can_be_drawn():
    bars = [ColourScale.fitted(Colours(colour_map=name), [FIELD]) for name in COLOUR_MAPS]
    assert len({bar.pixels(FIELD).tobytes() for bar in bars}) == len(COLOUR_MAPS)


def test_contours_come_at_the_interval_in_the_units_shown():
    pressure = field_map(1e5 + 100 * (FIELD - 50), Colours("p", "Pa", quantity="sea_level_pressure"))
    found = texts(pressure, contour_interval=7, colour_range=(0, 1))
    assert "Contours every 7 hPa" in found
    assert {int(text) % 7 for text in found if text and text.isdigit() and int(text) > 900} == {0}
    with pytest.raises(ClimguiError, match="over 200 contours"):
        texts(pressure, contour_interval=0.001)


@pytest.mark.parametrize("projection", ["polar", "lambert", "orthographic"])
@pytest.mark.parametrize("name", ["globe", "turned", "sites", "one cell", "nowhere"])
def test_each_projection_draws_any_grid(name, projection):
    assert render_view(VIEWS[name], "png", projection=projection, dpi=30, contour_interval=5, colour_steps=5)


def test_a_zoomed_map_is_saved_as_the_part_in_sight():
    plot = page_of(field_map()).plots[0]
    left, right, bottom, top = plot.home
    zoom = (left - 50, (left + right) / 2, bottom + 5, top - 5)  # a panel also shows the land beside the data
    assert page_of(field_map(zooms=[zoom])).plots[0].home == (left, *zoom[1:])


class Tracing(Paper):
    def lines(self, x, y, *rest, **more):
        self.last = (x, y) if len(x) else getattr(self, "last", None)


@pytest.mark.parametrize("projection", ["cylindrical", "polar", "lambert"])
def test_a_south_wind_points_along_the_meridian(projection):
    arrows = Arrows(0 * FIELD, 0 * FIELD + 5, "Wind", "m/s", 5)
    page, paper = (
        page_of(field_map(0 * FIELD, Colours(limits=(-9, 0)), arrows=arrows, projection=projection)),
        Tracing(72),
    )
    subplot = Subplot(paper, page.plots[0], Sheet(paper, page, Look(), 600, 400).slots[0], None, Look())
    page.plots[0].draw(paper, subplot.frame, Look())
    x, y = (np.reshape(each, (-1, 7))[:, :2] for each in paper.last)
    lat, lon = page.plots[0].projection.to_sphere(*subplot.frame.at(x, y))
    assert len(x) > 20 and (np.diff(lat) > 0).all()
    np.testing.assert_allclose(np.diff(lon), 0, atol=0.01)
    np.testing.assert_allclose(np.hypot(np.diff(x), np.diff(y)), 16)


@pytest.mark.parametrize("colour_map", ["greys", "viridis"])
@pytest.mark.parametrize("value", [0, 0.5, 1])
def test_the_coast_shows_on_any_colour(colour_map, value):
    colours = Colours(limits=(0, 1), colour_map=colour_map)
    view = Map("", LAT, LON, np.full(FIELD.shape, value), colours, contours=0 * FIELD)
    grey = np.asarray(Image.open(io.BytesIO(render_view(view, "png", dpi=150, width=12))).convert("L")).astype(int)
    rows, columns = grey.shape
    inner = grey[rows // 5 : -rows // 5, columns // 5 : -columns // 3]
    assert (np.abs(inner - np.median(inner)) > 50).mean() > 0.002


def test_a_title_stays_with_its_subject_and_a_projection_with_the_view():
    styles = with_style({}, style_key("map", {"variable": "hs"}), FigureStyle(title="Waves", projection="polar"))
    styles = json.loads(json.dumps(styles))
    assert style_under(styles, style_key("map", {"variable": "hs"})).title == "Waves"
    assert style_under(styles, style_key("map", {"variable": "tp"})) == FigureStyle(projection="polar")
    assert style_under(styles, "mapped") == FigureStyle()


def test_chinese_breaks_between_letters_and_persian_keeps_its_joiners():
    paper = Paper(72)
    paper.text_width = lambda text, font: len(text)
    assert wrap_text(paper, "海面气压的平均值 (hPa)", LABEL, 5, 3) == ["海面气压的", "平均值", "(hPa)"]
    assert wrap_text(paper, "داده\u200cها\x07", LABEL, 50, 3) == ["داده\u200cها"]


DRAW_A_LETTER = """
import sys
from climgui.core.views import Table
from climgui.plotting.paper import render_view
sys.stdout.buffer.write(render_view(Table("\\U00013000", {}), "pdf"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes its fonts' folder from the environment")
def test_a_letter_that_the_own_font_lacks_comes_from_the_system(tmp_path):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((0, 900))
    pen.lineTo((900, 0))
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "wedge"])
    builder.setupCharacterMap({0x13000: "wedge"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "wedge": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "wedge": (1000, 0)})
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "AAA Sans", "styleName": "Regular", "psName": "AAASans"})
    builder.setupOS2()
    builder.setupPost()
    (tmp_path / "fonts").mkdir()
    builder.save(tmp_path / "fonts/wedge.ttf")
    own = {"XDG_DATA_HOME": str(tmp_path), "MPLCONFIGDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", DRAW_A_LETTER], capture_output=True, env=os.environ | own, check=True)
    assert b"AAASans" in done.stdout and b"findfont" not in done.stderr
