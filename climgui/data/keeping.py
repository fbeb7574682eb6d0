"""Small variables stay in memory once they are read again, as clicks on the map and some analyses do."""

import math

from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.data.series_cache import LEAST_COST
from climgui.io.layout.fields import Field

_MOST_BYTES = 200e6


class Keeping:
    def __init__(self) -> None:
        self._seen: set[tuple[str, int]] = set()
        self._kept: dict[tuple[str, int], Field] = {}
        self._bytes = 0

    def serving(self, field: Field, level: int, progress: Progress) -> Field:
        key, whole = (field.name, level), field.whole(level)
        count, is_table = math.prod(whole.shape), math.prod(field.chunks) == 1
        if key in self._kept:
            for origin in field.origins:
                origin.check()
        elif key in self._seen and not is_table and count < LEAST_COST and self._bytes < _MOST_BYTES:
            self._kept[key] = field.served_from(read_whole(field, whole, progress), whole)
            self._bytes += count * field.dtype.itemsize
        self._seen.add(key)
        return self._kept.get(key, field)
