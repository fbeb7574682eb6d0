"""One mark of a chart, in the plot's coordinates."""

from collections.abc import Sequence

import numpy as np

from climgui.core.views import Mark
from climgui.plotting.palette import Colour
from climgui.plotting.scene.plot import Entry, Hit, Ruler, Swatch, sentence
from climgui.plotting.scene.surface import Frame, Look, Surface

REACH = 8  # how close the pointer must come to a mark


class Layer:
    xs: Sequence[np.ndarray] = ()  # what the axes must span
    ys: Sequence[np.ndarray] = ()

    def __init__(self, mark: Mark, x: Ruler, y: Ruler, swatch: Swatch, opacity: float = 1.0) -> None:
        self.x, self.y, self.tone = x, y, mark.tone
        self.cluster = None if mark.cluster is None else int(mark.cluster)
        self.entry = Entry(mark.label, swatch, self.cluster, mark.tone, opacity)

    def colour(self, look: Look, opacity: float = 1.0) -> Colour:
        return look.colour(self.cluster, self.tone, opacity)

    def groups(
        self, look: Look, clusters: np.ndarray | None, opacity: float = 1.0
    ) -> list[tuple[np.ndarray | slice, Colour]]:
        """Which items take which colour."""
        if clusters is None:
            return [(slice(None), self.colour(look, opacity))]
        return [(clusters == cluster, look.colour(cluster, opacity=opacity)) for cluster in look.in_order(clusters)]

    def describe(self, x: float, *ys: float) -> str:
        values = [self.y.describe(y) for y in ys]
        values[1:] = [text.removeprefix(self.y.axis.label).strip() for text in values[1:]]
        return sentence(self.entry.label, self.x.describe(x), " to ".join(values))

    def draw(self, surface: Surface, frame: Frame, look: Look) -> None:
        raise NotImplementedError

    def pick(self, frame: Frame, x: float, y: float) -> Hit | None:
        return None


def whole_numbers(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else np.asarray(values).astype(np.int32)
