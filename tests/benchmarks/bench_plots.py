"""Frames in a 900 x 500 panel beside pyqtgraph's own items, and saved figures beside plain matplotlib."""

import io
import os
import time

import numpy as np

from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Arrows, Axis, Chart, Colours, Grid, Lines, Map, Points
from tests.benchmarks.harness import Row, best_time
from tests.gui.canvas.pointer import turn_wheel

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
SIZE = 900, 500
random = np.random.default_rng(0)


def frame_time(step, frames=12):
    """The median milliseconds of `step(number)` and the paint that follows it."""
    import pyqtgraph as pg

    times = []
    for number in range(frames):
        start = time.perf_counter()
        step(number)
        pg.mkQApp().processEvents()
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def shown(widget):
    widget.resize(*SIZE)
    widget.show()
    frame_time(lambda _: None, 2)
    return widget


def stepping(views):
    """Showing each view in turn, with its preparation, as when the time slider plays."""
    from climgui.gui.canvas import ViewWidget

    widget = shown(ViewWidget())
    return frame_time(lambda number: widget.show_view(views(number), keep_range=True))


def zooming(view):
    """Turning the wheel a little each frame, so that no window comes twice."""

    from climgui.gui.canvas import ViewWidget

    widget = ViewWidget()
    widget.show_view(view)
    shown(widget)
    return frame_time(lambda _: turn_wheel(widget, widget.rect().center(), 20))


def peer_zooming(items, low, high, frames):
    import pyqtgraph as pg

    plot = pg.PlotWidget()
    for item in items:
        plot.addItem(item)
        item.setDownsampling(auto=True, method="peak")
        item.setClipToView(True)
    shown(plot)
    margin = 0.025 * (high - low)
    return frame_time(lambda n: plot.setXRange(low + margin * n, high - margin * n), frames)


def rotated_grid(rows, columns):
    y, x = np.mgrid[-23 : 22 : rows * 1j, -28 : 18 : columns * 1j]
    return 50 + y - 0.008 * x**2, 15 + x / np.cos(np.radians(50 + y))


def waves(rows, columns, phase):
    y, x = np.ogrid[:rows, :columns]
    return (np.sin(9 * x / columns + phase) * np.cos(7 * y / rows + phase)).astype(np.float32)


def maps():
    import pyqtgraph as pg

    lat, lon = rotated_grid(412, 424)
    fields, colours = [waves(412, 424, phase) for phase in range(4)], Colours("t", "K", limits=(-1, 1))
    ours = stepping(lambda n: Map(f"step {n}", lat, lon, fields[n % 4], colours))
    plot, mesh = pg.PlotWidget(), pg.PColorMeshItem()
    plot.addItem(mesh)
    shown(plot)
    theirs = frame_time(lambda n: mesh.setData(lon, lat, fields[n][1:, 1:]), 3)
    yield Row("step a 412 x 424 curvilinear map", ours, "PColorMeshItem", theirs, "under 33 ms", "ms")
    yield Row("zoom that map", zooming(Map("", lat, lon, fields[0], colours)), target="under 50 ms", unit="ms")

    lat, lon = np.linspace(90, -90, 721), np.arange(1440) / 4
    fields = [waves(721, 1440, phase) for phase in range(4)]
    ours = stepping(lambda n: Map(f"step {n}", lat, lon, fields[n % 4], colours))
    yield Row("step a 721 x 1440 map", ours, target="under 33 ms", unit="ms")
    yield Row("zoom that map", zooming(Map("", lat, lon, fields[0], colours)), target="under 50 ms", unit="ms")
    arrows = Arrows(fields[0], fields[1], "Wind", "m/s", 1)
    ours = stepping(lambda n: Map(f"step {n}", lat, lon, fields[n % 4], colours, fields[n % 4], arrows=arrows))
    yield Row("step that map with contours and arrows", ours, target="under 50 ms", unit="ms")


def charts():
    import pyqtgraph as pg

    from climgui.gui.canvas import prepare

    def chart(*marks):
        return Chart("", Axis(calendar=GREGORIAN), Axis("y"), marks)

    x, y = 600.0 * np.arange(10_000_000), random.normal(size=10_000_000)
    theirs = peer_zooming([pg.PlotDataItem(x, y)], 0, x[-1], 4)
    yield Row(
        "zoom 10 million points of a curve", zooming(chart(Lines(x, y))), "PlotDataItem", theirs, "under 50 ms", "ms"
    )
    yield Row("prepare that curve, on a worker", best_time(lambda: prepare(chart(Lines(x, y)))))
    cloud = Chart("", Axis("x"), Axis("y"), [Points(random.normal(size=len(y)), y)])
    yield Row("zoom 10 million scattered points", zooming(cloud), target="under 50 ms", unit="ms")

    x, y = 3600.0 * np.arange(2160), np.cumsum(random.normal(size=(2000, 2160)), axis=1)
    theirs = peer_zooming([pg.PlotDataItem(x, curve) for curve in y], 0, x[-1], 2)
    bundle = chart(*(Lines(x, y[k::5], "faint", cluster=k) for k in range(5)))
    yield Row("zoom 2,000 curves of 2,160 points", zooming(bundle), "PlotDataItem", theirs, "under 50 ms", "ms")


def figures():
    from matplotlib.figure import Figure

    from climgui.plotting.paper import render_view

    lat, lon, fields = np.linspace(30, 70, 17), np.linspace(-70, 10, 33), [waves(17, 33, k) for k in range(12)]

    def ours():
        types = [Map(f"Type {k}", lat, lon, z, Colours("p", "hPa", "diverging"), z) for k, z in enumerate(fields)]
        render_view(Grid("Types", types), "png")

    def theirs():
        figure = Figure((6.7, 6.7), dpi=200, layout="constrained")
        for k, axes in enumerate(figure.subplots(4, 3, sharex=True, sharey=True).flat):
            mesh = axes.pcolormesh(lon, lat, fields[k], cmap="RdBu_r")
            axes.clabel(axes.contour(lon, lat, fields[k], 10, colors="k"))
            axes.set_title(f"Type {k}")
        figure.colorbar(mesh, ax=figure.axes)
        figure.savefig(io.BytesIO(), format="png")

    yield Row("save 12 maps with isobars as PNG", best_time(ours), "matplotlib, no coast", best_time(theirs))


def rows():
    import pyqtgraph as pg

    pg.mkQApp()
    yield from maps()
    yield from charts()
    yield from figures()
