import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication

from climgui.core.figure_style import FigureStyle
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Axis, Bars, Colours, Grid, Lines, Map, Points, Table
from climgui.gui.canvas import ViewWidget, prepare
from climgui.plotting.colours import DARK, LIGHT, cluster_colour
from tests.gui.canvas.pointer import LEFT, SHIFT, click, drag, hover, position_of, turn_wheel
from tests.gui.flaws import flaws_in
from tests.plotting.samples import DAY, FIELD, LAT, LON, TIMES, VIEWS, chart, field_map, time_chart, type_maps

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SIGNALS = "cluster_clicked", "time_clicked", "point_clicked", "box_drawn", "spans_chosen", "hovered"
RAMP = time_chart(Lines(TIMES, np.arange(100.0), clusters=np.arange(100) // 50))


@pytest.fixture
def widget(qtbot):
    widget = ViewWidget()
    qtbot.addWidget(widget)
    widget.resize(700, 280)
    widget.show()
    return widget


@pytest.fixture
def heard(widget):
    heard = {name: [] for name in SIGNALS}
    for name, calls in heard.items():
        getattr(widget, name).connect(lambda *values, calls=calls: calls.append(values if values[1:] else values[0]))
    return heard


def colour_at(widget, x, y):
    return widget.grab().toImage().pixelColor(position_of(widget, x, y)).name()


def window_of(widget, number=0):
    widget.grab()
    return widget.plots.tiles[number].subplot.frame.extent


@pytest.mark.parametrize("name", VIEWS)
def test_every_view_draws_and_answers_the_mouse_at_any_size(name, widget):
    prepare(VIEWS[name])
    widget.show_view(VIEWS[name])
    light = widget.grab().toImage()
    for position in (QPoint(350, 140), QPoint(120, 200)):
        hover(widget, position)
        click(widget, position)
        turn_wheel(widget, position, 2000)
        widget.grab()
    widget.set_dark(True)
    widget.set_cluster(1)
    style = FigureStyle(colour_map="twilight", colour_range=(0, 1), projection="orthographic", letters="a")
    widget.show_view(replace(VIEWS[name], style=style))
    widget.set_place((50, 0), (40, 60, 170, -170))
    assert widget.grab().toImage() != light
    widget.resize(30, 20)
    assert not widget.grab().isNull()


def test_importing_loads_no_heavy_library():
    heavy = {"matplotlib.figure", "scipy.spatial", "xarray", "pandas", "numba", "contourpy"}
    code = f"import sys, climgui.gui.canvas; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_series_tells_its_date_value_and_cluster(widget, heard):
    widget.show_view(RAMP)
    position = position_of(widget, 70 * DAY, 70)
    hover(widget, position)
    click(widget, position)
    assert heard["hovered"] == ["1970-03-12  ·  y 70 m"]
    assert heard["cluster_clicked"] == [1]
    assert heard["time_clicked"] == [pytest.approx(70 * DAY, abs=DAY / 5)]


def test_only_linked_time_axes_show_the_cursor_and_take_clicks(widget, heard):
    widget.set_time(20 * DAY)
    widget.set_spans(np.array([[60, 80]]) * DAY)
    widget.show_view(RAMP)
    beside = position_of(widget, 20 * DAY, 65)
    image = widget.grab().toImage()
    assert LIGHT.cursor in {image.pixelColor(beside + QPoint(step, 0)).name() for step in (-1, 0, 1)}
    assert colour_at(widget, 70 * DAY, 15) != LIGHT.paper
    widget.show_view(chart(*RAMP.marks, x=Axis(calendar=GREGORIAN, linked=False)))
    assert colour_at(widget, 70 * DAY, 15) == LIGHT.paper
    click(widget, beside)
    assert heard["time_clicked"] == []


def test_other_clusters_fade_and_the_legend_takes_clicks(widget, heard):
    widget.show_view(chart(*(Bars(np.ones(1), label=f"name {k}", cluster=k) for k in range(2)), stacked=True))
    assert colour_at(widget, 0, 0.5) == cluster_colour(0)
    widget.set_cluster(1)
    assert QColor(colour_at(widget, 0, 0.5)).lightness() > 200
    assert colour_at(widget, 0, 1.5) == cluster_colour(1)
    widget.set_cluster(7)
    assert colour_at(widget, 0, 0.5) == cluster_colour(0)
    entry = widget.plots.tiles[0].targets[0][0]
    click(widget, QPoint(int(entry.left + 9), int(entry.top + 8)))
    assert heard["cluster_clicked"] == [0]
    widget.set_dark(True)
    assert widget.grab().toImage().pixelColor(1, 1).name() == DARK.paper


def test_zooming_panning_and_keeping_the_range(widget, qtbot):
    widget.show_view(RAMP)
    home, middle = window_of(widget), position_of(widget, 50 * DAY, 50)
    turn_wheel(widget, middle, 360)
    zoomed = window_of(widget)
    assert home.left < zoomed.left < 50 * DAY < zoomed.right < home.right
    assert zoomed[2:] == home[2:]
    drag(widget, [middle, middle + QPoint(30, 0), middle + QPoint(60, 0)])
    assert position_of(widget, 50 * DAY, 50).x() == pytest.approx(middle.x() + 60, abs=2)
    panned = window_of(widget)
    widget.show_view(time_chart(Lines(TIMES, -np.arange(100.0))), keep_range=True)
    assert window_of(widget)[:2] == pytest.approx(panned[:2])
    assert window_of(widget).bottom < -99
    widget.reset_zoom()
    assert window_of(widget)[:2] == home[:2]
    qtbot.keyClick(widget.plots, Qt.Key.Key_Plus)
    assert window_of(widget).left > home.left
    widget.show_view(RAMP)
    assert window_of(widget) == home


def test_charts_of_a_grid_zoom_together_in_time(widget):
    widget.show_view(Grid("", [RAMP, time_chart(Lines(TIMES, -TIMES))], 1))
    turn_wheel(widget, position_of(widget, 50 * DAY, 50), 360)
    assert window_of(widget, 1)[:2] == window_of(widget, 0)[:2]
    assert window_of(widget, 1).left > 0


def test_points_give_their_times_to_a_click_and_a_lasso(widget, heard):
    spans = np.arange(10).reshape(5, 2)
    widget.show_view(chart(Points(np.array([0, 4, 6, 7, 10]), np.array([0, 4, 4, 7, 10]), spans=spans)))
    click(widget, position_of(widget, 7, 7))
    drag(widget, [position_of(widget, *corner) for corner in ((2, 3), (8, 3), (5, 8), (2, 3.2))], SHIFT)
    assert [chosen.tolist() for chosen in heard["spans_chosen"]] == [[[6, 7]], [[2, 3], [4, 5]]]


@pytest.mark.parametrize("projection", ["cylindrical", "polar", "lambert", "orthographic"])
def test_a_map_tells_the_place_and_value_under_the_pointer(projection, widget, heard):
    widget.show_view(field_map(projection=projection))
    hover(widget, position_of(widget, -20, 60))
    click(widget, position_of(widget, -20, 60))
    assert heard["hovered"][0].endswith("t 58 K")
    assert heard["point_clicked"] == [pytest.approx((60, -20), abs=0.4)]


def test_a_box_is_drawn_with_shift_or_in_draw_mode_also_across_the_date_line(widget, heard):
    widget.show_view(Map("", LAT, (LON + 360) % 360 - 180, FIELD, Colours()))
    corners = [position_of(widget, *corner) for corner in ((160, 60), (170, 50), (-170, 40))]
    drag(widget, corners)
    assert heard["box_drawn"] == []
    drag(widget, corners, SHIFT)
    widget.set_draw_mode(True)
    drag(widget, corners[::-1])
    assert heard["box_drawn"] == [pytest.approx((40, 60, 160, -170), abs=0.4)] * 2
    assert heard["point_clicked"] == []


def test_a_style_changes_the_colours_on_screen(widget):
    widget.show_view(field_map(style=FigureStyle(colour_map="greys", colour_range=(0, 1))))
    assert colour_at(widget, -30, 50) == "#010101"


def test_a_click_near_a_site_takes_its_position(widget, heard):
    widget.show_view(VIEWS["sites"])
    click(widget, position_of(widget, LON[2], LAT[2]) + QPoint(4, 3))
    assert heard["point_clicked"] == [(LAT[2], LON[2])]


def test_fifty_maps_scroll_and_a_click_selects_a_type(widget, heard, qtbot):
    widget.show_view(type_maps(50))
    widget.grab()
    assert widget.plots.tiles[49].subplot is None
    turn_wheel(widget, QPoint(300, 100), -100_000)
    qtbot.waitUntil(lambda: widget.plots.tiles[49].subplot is not None)
    click(widget, position_of(widget, 0, 50, 49))
    assert (heard["cluster_clicked"], heard["point_clicked"]) == ([49], [])


def test_a_table_sorts_copies_and_takes_clicks(widget, heard, qtbot):
    table = Table("<b>", {"name": ["=1+1", "b"], "value": np.array([np.pi, -1])}, np.array([4, 5]), TIMES[1:3])
    widget.show_view(table)
    cells = widget.table.cells
    cells.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    qtbot.mouseClick(cells.viewport(), LEFT, pos=cells.visualRect(cells.model().index(0, 1)).center())
    assert (heard["cluster_clicked"], heard["time_clicked"]) == ([5], [2 * DAY])
    cells.actions()[0].trigger()
    assert QGuiApplication.clipboard().text() == f"name\tvalue\nb\t-1.0\n'=1+1\t{np.pi}\n"


@pytest.mark.parametrize("rows", [3, 60])
def test_a_wide_table_goes_on_below_and_sorts_as_one(widget, qtbot, rows):
    columns = {f"Return level of {years} years (m)": np.arange(rows) * -float(years) for years in range(1, 16)}
    widget.show_view(Table("Wide", {"name": [f"site {row}" for row in range(rows)], **columns}))
    for width in (330, 900):
        widget.resize(width, 400)
        qtbot.wait(20)
        blocks = [block for block in widget.table.blocks if block.isVisible()]
        blocks[-1].sortByColumn(15, Qt.SortOrder.AscendingOrder)
        qtbot.wait(20)
        shown = [[number for number in range(16) if not block.isColumnHidden(number)] for block in blocks]
        assert len(blocks) > 1 and {each[0] for each in shown} == {0} and not flaws_in(widget)
        assert [number for each in shown for number in each[1:]] == list(range(1, 16))
        assert blocks[0].model().index(0, 0).data() == f"site {rows - 1}"


def test_text_wraps_where_that_keeps_a_table_in_one_block(widget, qtbot):
    widget.resize(400, 300)
    texts = ["Variation between the years", "Means"]
    widget.show_view(Table("Checks", {"Statistic": texts, "Worst case": texts, "Synthetic": np.array([1.0, 2.0])}))
    qtbot.wait(20)
    cells = widget.table.cells
    assert not cells.isColumnHidden(2) and cells.rowHeight(0) > cells.rowHeight(1) and not flaws_in(widget)
