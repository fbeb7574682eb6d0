"""Small line icons on a 16 by 16 grid, in one grey that reads on both themes."""

from functools import cache

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QIcon, QPixmap

_PATHS = {
    "back": "M10 4 6 8l4 4",
    "box": "M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3M8 6v4M6 8h4",
    "close": "M4.5 4.5l7 7M11.5 4.5l-7 7",
    "colours": "M8 2C6 5 3.8 7 3.8 9.8a4.2 4.2 0 0 0 8.4 0C12.2 7 10 5 8 2z",
    "down": "M4 6l4 4 4-4",
    "forward": "M6 4l4 4-4 4",
    "grip": "M6 4v.1M10 4v.1M6 8v.1M10 8v.1M6 12v.1M10 12v.1",
    "home": "M2 8l6-5.5L14 8M4 7v6.5h8V7",
    "maximise": "M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
    "more": "M3 8h.5M7.75 8h.5M12.5 8h.5",
    "open": "M2 12.5v-9h4L7.5 5H14v7.5z",
    "pause": "M5.5 3.5v9M10.5 3.5v9",
    "play": "M5 3l8 5-8 5z",
    "save": "M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11",
}


@cache
def icon(name: str) -> QIcon:
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="48" height="48" viewBox="0 0 16 16">'
        f'<path d="{_PATHS[name]}" fill="none" stroke="#7d8997" stroke-width="1.5" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    picture = QPixmap()
    picture.loadFromData(QByteArray(drawing.encode()))
    return QIcon(picture)
