"""Views on screen. What they look like is decided in `climgui.plotting.scene`, for the window and files alike."""

from climgui.gui.canvas.view_widget import ViewWidget, prepare
from climgui.plotting.colours import COLOUR_MAPS

__all__ = ["COLOUR_MAPS", "ViewWidget", "prepare"]
