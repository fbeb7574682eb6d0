"""Views on screen. What they look like is decided in `climgui.figures.scene`, for the window and files alike."""

from climgui.core.colour_scales import COLOUR_MAPS
from climgui.gui.canvas.view_widget import ViewWidget, prepare

__all__ = ["COLOUR_MAPS", "ViewWidget", "prepare"]
