import gc
import weakref
from contextlib import nullcontext
from itertools import combinations

import numpy as np
import pytest

from climgui.core.views import Axis, Bars, Colours, Lines, Map
from climgui.plotting.contours import Contours
from climgui.plotting.map_grid import grid_of
from climgui.plotting.page import Sheet, Subplot, page_of
from climgui.plotting.surface import Look, Rect
from climgui.plotting.table import FormattedColumn
from tests.plotting.samples import DAY, FIELD, LAT, LON, VIEWS, chart, field_map, time_chart, type_maps


class Recorder:
    """A surface that notes the boxes of level text, and the lines and boxes drawn."""

    density = patience = 1

    def __init__(self):
        self.texts, self.drawn_lines, self.drawn_boxes = [], [], []

    def text_width(self, text, font):
        return 0.6 * font.size * len(text)

    def text(self, text, x, y, font, colour, align=0, angle=0):
        if not angle:
            left = x - align * self.text_width(text, font)
            self.texts.append((text, Rect(left, y - 5, left + self.text_width(text, font), y + 5)))

    def lines(self, x, y, *style, **more):
        self.drawn_lines.append((x, y))

    def boxes(self, boxes, colour):
        self.drawn_boxes.append(np.reshape(boxes, (-1, 4)))

    def clipped(self, rect):
        return nullcontext()

    def fill(self, *_):
        pass

    dots = image = reuse = fill


def draw(view, width=700, height=280):
    surface, page = Recorder(), page_of(view)
    sheet = Sheet(surface, page, Look(), width, height, may_grow=True)
    panels = [Subplot(surface, plot, slot, None, Look()) for plot, slot in zip(page.plots, sheet.slots, strict=True)]
    for panel in panels:
        panel.draw()
    sheet.draw_shared()
    return surface, panels


def overlap(a, b):
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


@pytest.mark.parametrize("width", [360, 700])
@pytest.mark.parametrize("name", ["marks", "long names", "large heat", "directions", "globe"])
def test_labels_and_legends_cover_neither_the_data_nor_each_other(name, width):
    surface, (panel,) = draw(VIEWS[name], width)
    boxes = [box for _, box in surface.texts]
    assert len(boxes) > 4
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    for box in boxes:
        if panel.plot.frames_itself(panel.frame, Look()):  # its labels follow the data's curved edge
            x, y = panel.frame.at(np.linspace(box.left, box.right, 9), np.linspace(box.top, box.bottom, 5))
            assert (panel.plot.grid.cells.cells_at(panel.plot.projection, x, y) < 0).all()
        else:
            assert not overlap(box, panel.frame.rect)
    assert min(panel.frame.rect.width, panel.frame.rect.height) > 50


def test_a_curve_breaks_where_time_jumps():
    winters = DAY * (np.arange(90) + 365 * np.arange(3)[:, None]).ravel()
    ((x, y),) = draw(time_chart(Lines(winters, np.ones(270))))[0].drawn_lines
    assert np.nanmax(np.diff(x + y)) < 2


def test_stacked_bars_pile_up_on_both_sides_of_zero():
    heights = [[1, -1], [2, 3], [-1, -2]]
    _, (panel,) = draw(chart(*(Bars(np.array(row)) for row in heights), stacked=True))
    assert panel.frame.extent[2:] == pytest.approx((-3.3, 3.3))


def test_limits_may_turn_an_axis_over():
    ((_, y),) = draw(chart(Lines(np.arange(2), np.array([1000, 200])), y=Axis(limits=(1000, 100))))[0].drawn_lines
    assert y[0] > y[1]


def test_maps_of_a_grid_share_one_scale_centred_on_zero_and_one_size():
    surface, panels = draw(type_maps(12), 900, 600)
    assert {(panel.plot.scale.low, panel.plot.scale.high) for panel in panels} == {(-288, 288)}
    assert len({(panel.frame.rect.width, panel.frame.rect.height) for panel in panels}) == 1
    assert not any(panel.slot.colour_bar for panel in panels)
    assert "Type 11" in dict(surface.texts)


def test_a_degree_of_longitude_is_shortened_by_the_cosine_of_latitude():
    rect = draw(field_map())[1][0].frame.rect
    assert rect.width / rect.height == pytest.approx(72.5 * np.cos(np.radians(50)) / 42.5, rel=0.01)


def test_contours_lie_on_their_level():
    ((_, lat, lon),) = Contours(grid_of(LAT, LON, FIELD.shape), FIELD, np.array([50.0])).lines
    np.testing.assert_allclose(lat + 0.1 * lon, 50, atol=0.02)


def test_contours_close_round_the_globe():
    lat, lon = np.linspace(80, -80, 17), np.arange(0.0, 360, 10)
    field = np.repeat(lat[:, None], 36, axis=1)
    ((_, _, traced),) = Contours(grid_of(lat, lon, field.shape), field, np.array([45.0])).lines
    assert np.ptp(np.unwrap(traced, period=360)) == pytest.approx(360)


def test_a_new_field_reuses_its_grid_and_a_dropped_view_is_freed():
    first, second = (Map("", LAT.copy(), LON.copy(), FIELD + step, Colours()) for step in range(2))
    assert page_of(first).plots[0].grid is page_of(second).plots[0].grid
    page = weakref.ref(page_of(first))
    del first
    gc.collect()
    assert page() is None


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1994, 2], ["1994", "2"]),
        ([1.23456, -0.5, np.nan], ["1.235", "−0.500", "–"]),
        ([0.5, 0.25, 1e-6], ["0.500", "0.250", "10⁻⁶"]),
        ([1013.26, 0.4321, 0.812], ["1013", "0.432", "0.812"]),
        ([50.12, 30.44, 0.4321], ["50.12", "30.44", "0.43"]),
        (["a\nb", None, True], ["a b", "", "yes"]),
    ],
)
def test_table_cells_are_rounded_for_reading(values, texts):
    assert [FormattedColumn("", values).text(row) for row in range(len(values))] == texts
