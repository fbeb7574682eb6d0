"""What a journal asks of a map, read from the saved picture or from what is drawn."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from climgui.core.figure_style import FigureStyle
from climgui.core.views import Axis, Colours, Grid, Map
from climgui.plotting.page import Sheet, Subplot, page_of
from climgui.plotting.paper import Paper, render_view
from climgui.plotting.surface import Look

LAT, LON = np.arange(70.0, 29, -5), np.arange(-70.0, 11, 5)
NORTH, EAST = np.meshgrid(LAT, LON, indexing="ij")
DIPOLE = 15 * np.sin((NORTH - 48) / 9) * np.cos((EAST + 25) / 25)
SIGNED = Colours("Anomaly", "hPa", "diverging")
STEPS = {"colour_range": (-16, 16), "colour_steps": 8, "contour_interval": 4}


class Noting(Paper):
    def __init__(self):
        super().__init__(300)
        self.texts, self.images, self.contours = [], [], []

    def text(self, text, x, y, *style):
        self.texts.append((text, x, y))

    def image(self, pixels, rect):
        self.images.append((pixels, rect))

    def lines(self, x, y, colour, width=1, dashed=None):
        if dashed is not None and len(x) > 2:
            self.contours.append((x, y))


def drawn(view, width=700, **style):
    paper, page = Noting(), page_of(replace(view, style=FigureStyle(**style)))
    sheet = Sheet(paper, page, Look(), width, None)
    panels = [Subplot(paper, plot, slot, None, Look()) for plot, slot in zip(page.plots, sheet.slots, strict=True)]
    for panel in panels:
        panel.draw()
    return paper, panels


def band_edges(pixels, rect):
    """Where two neighbouring pixels of the field differ, as x + iy on the page."""
    colours, inside = pixels.view(np.uint32)[..., 0], pixels[..., 3] > 0
    rows, columns = np.nonzero((colours[1:] != colours[:-1]) & inside[1:] & inside[:-1])
    level = columns + 0.5 + 1j * (rows + 1)
    rows, columns = np.nonzero((colours[:, 1:] != colours[:, :-1]) & inside[:, 1:] & inside[:, :-1])
    return complex(rect.left, rect.top) + np.r_[level, columns + 1 + 1j * (rows + 0.5)] * rect.width / colours.shape[1]


GRIDS = {
    "regular": Map("", LAT, LON, DIPOLE, SIGNED),
    "masked": Map("", LAT, LON, np.where(abs(EAST + 30) + abs(NORTH - 50) < 8, np.nan, DIPOLE), SIGNED),
    "curvilinear": Map("", NORTH + 0.05 * EAST, EAST, DIPOLE, SIGNED),
}


@pytest.mark.parametrize(("grid", "projection"), [*((name, "lambert") for name in GRIDS), ("regular", "cylindrical")])
def test_contours_run_along_the_edges_of_the_colours(grid, projection):
    from scipy.spatial import KDTree

    def distances(**style):
        paper, _ = drawn(GRIDS[grid], projection=projection, **STEPS, **style)
        edges, points = band_edges(*paper.images[0]), np.hstack(paper.contours).T
        return KDTree(np.c_[edges.real, edges.imag]).query(points[np.isfinite(points[:, 0])])[0]

    assert np.quantile(distances(), 0.95) < 0.45  # half a line's width
    assert np.quantile(distances(smooth=False), 0.95) > 5


def test_filled_contours_lie_at_their_values_and_leave_missing_cells_whole():
    values = np.where((NORTH == 50) & (EAST == -30), np.nan, NORTH - 51.0)
    paper, (panel,) = drawn(Map("", LAT, LON, values, SIGNED), colour_range=(-12, 12), colour_steps=2)
    pixels, rect = paper.images[0]
    edges = band_edges(pixels, rect)
    assert np.median(panel.frame.at(edges.real, edges.imag)[1]) == pytest.approx(51, abs=0.03)
    cell = 5 * 5 / (np.ptp(panel.frame.extent[2:]) * np.ptp(panel.frame.extent[:2]) / panel.plot.projection.squeeze)
    assert (pixels[..., 3] == 0).mean() == pytest.approx(cell, rel=0.03)


def test_steps_share_their_edges_with_the_contours():
    _, (panel,) = drawn(GRIDS["regular"], colour_steps=10, contour_interval=4)
    assert (panel.plot.scale.low, panel.plot.scale.high) == (-20, 20)
    _, (panel,) = drawn(replace(GRIDS["regular"], contours=DIPOLE), colour_steps=10)
    assert (panel.plot.scale.high, panel.plot.contour_interval) == (15, 3)


def test_land_has_the_colour_of_the_bar_under_contours_too():
    lat, lon = np.arange(20.0, 28), np.arange(0.0, 9)  # in the Sahara
    view = Map("", lat, lon, np.full((8, 9), 1.0), SIGNED, contours=np.add.outer(lat, 0 * lon))
    picture = np.asarray(Image.open(io.BytesIO(render_view(view, "png", dpi=60, **STEPS))))
    colours, counts = np.unique(picture.reshape(-1, 4), axis=0, return_counts=True)
    scale = page_of(replace(view, style=FigureStyle(**STEPS))).plots[0].scale
    assert colours[counts.argmax()].tolist() == scale.pixels(np.array([1.0]))[0].tolist()


def test_no_line_runs_into_its_label():
    paper, _ = drawn(GRIDS["regular"], **STEPS)
    points = np.concatenate([x + 1j * y for x, y in paper.contours])
    labels = [(text, x + 1j * y) for text, x, y in paper.texts if text in ("−4", "−8", "−12")]
    assert len(labels) >= 3
    assert all(np.nanmin(np.abs(points - middle)) > 7.5 for _, middle in labels)


@pytest.mark.parametrize("projection", ["cylindrical", "lambert"])
def test_four_maps_in_a_column_keep_their_size_labels_and_key(projection):
    lat, lon = np.linspace(35.5, 44, 9), np.linspace(-9.5, 4, 17)
    maps = [
        Map(f"Type {k}", lat, lon, DIPOLE, SIGNED, DIPOLE, cluster=k, contour_axis=Axis("", "hPa")) for k in range(4)
    ]
    paper, panels = drawn(Grid("", maps, 2), width=361, projection=projection, title="Mine")
    texts = {text for text, _, _ in paper.texts}
    assert panels[0].frame.rect.width > 0.39 * 361
    assert sum(text.endswith("°N") for text in texts) >= 2
    assert sum(text.endswith(("°W", "°E", "°")) for text in texts) >= 2
    assert b"Contours every 5 hPa" in render_view(Grid("", maps, 2), "svg", title="Mine", dpi=20)


def test_nothing_is_drawn_round_a_regional_map_and_every_parallel_is_named():
    paper, (panel,) = drawn(GRIDS["regular"], projection="lambert")
    assert {"30°N", "40°N", "50°N", "60°N", "70°N"} <= {text for text, _, _ in paper.texts}
    picture = Image.open(
        io.BytesIO(render_view(GRIDS["regular"], "png", projection="lambert", dpi=108, width=700 / 108 * 2.54))
    )
    x, y = panel.plot.projection.to_plane(60.0, 30.0)  # Russia
    assert panel.frame.rect.holds(place := panel.frame.x(x), panel.frame.y(y))
    assert picture.getpixel((int(place), int(panel.frame.y(y))))[:3] == (255, 255, 255)
