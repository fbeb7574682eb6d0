"""The mouse, on a `ViewWidget`."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from climgui.plotting.map import MapPlot

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def send(widget, kind, position, button=NO_BUTTON, held=NO_BUTTON, modifier=PLAIN):
    viewport = widget.plots.viewport()
    event = QMouseEvent(kind, QPointF(position), QPointF(viewport.mapToGlobal(position)), button, held, modifier)
    QApplication.sendEvent(viewport, event)


def hover(widget, position):
    send(widget, QEvent.Type.MouseMove, position)


def drag(widget, positions, modifier=PLAIN):
    send(widget, QEvent.Type.MouseButtonPress, positions[0], LEFT, LEFT, modifier)
    for position in positions[1:]:
        QTest.qWait(12)  # pyqtgraph drops moves that come faster than 100 a second
        send(widget, QEvent.Type.MouseMove, position, NO_BUTTON, LEFT, modifier)
    send(widget, QEvent.Type.MouseButtonRelease, positions[-1], LEFT, NO_BUTTON, modifier)


def click(widget, position):
    drag(widget, [position])


def turn_wheel(widget, position, amount):
    viewport = widget.plots.viewport()
    places = QPointF(position), QPointF(viewport.mapToGlobal(position))
    event = QWheelEvent(*places, QPoint(), QPoint(0, amount), NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(viewport, event)


def position_of(widget, x, y, number=0):
    """Where values (on a map: longitude, latitude) lie in the viewport, which is the widget that takes clicks."""
    widget.plots.bring_up_to_date()
    subplot = widget.plots.tiles[number].subplot
    assert subplot, "the plot is out of sight"
    plot = subplot.plot
    across, up = plot.projection.to_plane(y, x) if isinstance(plot, MapPlot) else (plot.x.place(x), plot.y.place(y))
    return QPoint(round(float(subplot.frame.x(across))), round(float(subplot.frame.y(up))) - widget.plots.scrolled)
