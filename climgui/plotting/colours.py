"""Colours: one for each cluster everywhere, the light and dark themes, and scales from values to colours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from climgui.core.figure_style import DIVERGING
from climgui.core.formatting import quantity_title, with_units
from climgui.core.views import Colours

Colour = tuple[float, float, float, float]  # red, green, blue and opacity, from 0 to 1

# Okabe and Ito's six, then each the farthest from all before it under normal and three deficient colour visions.
CLUSTER_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#85592c", "#bcb159", "#9090ff"),
    *("#a6167a", "#e94364", "#376443", "#90bc9b", "#434ebc", "#6f9b2c", "#dea67a", "#f47ade", "#9b430b"),
)
NO_CLUSTER = "#9a9fa6"
_ANCHORS = {
    "viridis": "440154 481f70 443983 3b528b 31688e 287c8e 21918c 20a486 35b779 5ec962 90d743 c8e020 fde725",
    "magma": "000004 100b2d 2c115f 51127c 721f81 932b80 b73779 d8456c f1605d fc8961 feb078 fed799 fcfdbf",
    "cividis": "00224e 1a386f 434e6c 61656f 7d7c78 9b9476 bcae6c dec958 fee838",
    "yellow-blue": "ffffd9 edf8b1 c6e9b4 7ecdbb 40b5c4 1d90c0 225da8 243392 081d58",
    "yellow-red": "ffffcc ffeda0 fed976 feb24c fd8c3c fc4d2a e2191c bb0026 800026",
    "yellow-purple": "fffde8 fcf0b2 fed799 feb078 fb8761 f1605d d8456c b5367a 932b80 721f81 4f127b",
    "ice": "14407a 2070b4 4191c6 6aaed6 9dcae1 c6dbef deebf7 ffffff",
    "blues": "f7fbff deebf7 c6dbef 9dcae1 6aaed6 4191c6 2070b4 08509b 08306b",
    "greys": "ffffff f0f0f0 d9d9d9 bdbdbd 959595 727272 515151 242424 000000",
    "blue-red": "053061 2065ab 4393c3 90c4dd d1e5f0 f7f6f6 fddbc7 f3a481 d6604d b1182b 67001f",
    "blue-yellow-red": "313695 4574b3 74add1 aad8e9 e0f3f8 fffebe fee090 fdad60 f46d43 d62f27 a50026",
    "brown-blue": "543005 8b500a bf812d dec17b f6e8c3 f6f6f5 d1e5f0 90c4dd 4393c3 2065ab 053061",
    "brown-green": "543005 8b500a bf812d dec17b f6e8c3 f4f5f5 c7eae5 7fccc0 35978f 01655d 003c30",
    "purple-orange": "2d004b 532687 8073ac b1aad1 d8daeb f7f7f6 fee0b6 fcb761 e08214 b25706 7f3b08",
    "twilight": "e2d9e2 b3c6ce 7ba1c2 6276ba 5e43a5 4e186f 2f1436 581647 8e2c50 b25652 c6896c d4bcac e2d9e2",
}
_USUAL = {"diverging": "blue-red", "cyclic": "twilight"}
_SHADES = 255  # odd, so that the middle of a diverging scale is one shade
FADED = 0.22  # the opacity left to a cluster while another is highlighted


def cluster_colour(cluster: int, chosen: Mapping[int, str] | None = None) -> str:
    if chosen and cluster in chosen:
        return chosen[cluster]
    return NO_CLUSTER if cluster < 0 else CLUSTER_COLOURS[cluster % len(CLUSTER_COLOURS)]


def rgba(code: str, opacity: float = 1.0) -> Colour:
    red, green, blue = bytes.fromhex(code.removeprefix("#"))
    return red / 255, green / 255, blue / 255, opacity


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    muted: str
    accent: str
    good: str
    bad: str
    label: str
    frame: str
    grid: str
    land: str
    cursor: str

    def tone(self, tone: str | int) -> str:
        """A role by its name, or a position in the palette."""
        return str(getattr(self, tone)) if isinstance(tone, str) else cluster_colour(tone)


LIGHT = Theme(
    paper="#ffffff",
    ink="#1c2128",
    muted="#858c96",
    accent="#24598f",
    good="#0b7d5c",
    bad="#c4401a",
    label="#444c56",
    frame="#9aa1aa",
    grid="#e9ecef",
    land="#edebe5",
    cursor="#d6246e",
)

DARK = Theme(
    paper="#1e2126",
    ink="#e8eaed",
    muted="#8d949e",
    accent="#7db7f0",
    good="#4cc9a0",
    bad="#ff8a65",
    label="#b9bfc7",
    frame="#626973",
    grid="#2e333a",
    land="#353a41",
    cursor="#ff6fa5",
)


def finite_range(arrays: Iterable[np.ndarray]) -> tuple[float, float] | None:
    """The least and greatest finite value, or None if there is none."""
    ends: list[float] = []
    for array in arrays:
        values = np.ravel(array)
        if values.size:
            pair = [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
            ends += pair if np.isfinite(pair).all() else finite_range([values[np.isfinite(values)]]) or ()
    return (min(ends), max(ends)) if ends else None


def widened(low: float, high: float) -> tuple[float, float]:
    """A range with some width, even for constant data."""
    if high - low > 1e-12 * max(abs(low), abs(high)):
        return low, high
    margin = min(1.0, abs(low) / 10) if 0 < abs(low) < 1e6 else abs(low) / 10 or 1.0
    return low - margin, high + margin


def is_light(pixels: np.ndarray) -> np.ndarray:
    """Whether dark ink shows better than light on these colours."""
    return (pixels[..., :3] @ [0.3, 0.59, 0.11] > 115) | (pixels[..., 3] < 128)


def round_steps(
    low: float, high: float, steps: int, centred: bool, interval: float | None = None
) -> tuple[float, float]:
    """The narrowest range that holds this one in so many steps of a round size, between round ends.

    With the `interval` of contours, the size is a multiple or a whole fraction of that, so that the two share edges.
    """
    sizes = 10.0 ** np.floor(np.log10((high - low) / steps)) * np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20])
    if interval:
        fractions = sizes[np.isclose(interval / sizes, np.maximum(np.round(interval / sizes), 1))]
        sizes = np.union1d(fractions, interval * np.ceil(sizes / interval - 1e-9))
    for size in sizes:
        start = -size * steps / 2 if centred else np.floor(low / size + 1e-9) * size
        if start + size * steps >= high - 1e-9 * size:
            break
    return float(start), float(start + size * steps)


@lru_cache(maxsize=64)
def _shades(name: str, count: int, start: float, end: float) -> np.ndarray:
    anchors = np.array([rgba(code) for code in _ANCHORS[name].split()])
    at, known = start + (end - start) * (np.arange(count) + 0.5) / count, np.linspace(0, 1, len(anchors))
    return np.transpose([np.interp(at, known, channel) for channel in anchors.T])


@dataclass(frozen=True)
class ColourScale:
    label: str
    units: str
    kind: str
    colour_map: str
    low: float
    high: float
    names: tuple[str, ...] = ()
    reach: tuple[float, float] | None = None  # of the data, which may pass the ends
    steps: int | None = None
    reverse: bool = False
    written: str = ""

    @classmethod
    def fitted(
        cls, colours: Colours, fields: Sequence[np.ndarray], sequential: str = "viridis", interval: float | None = None
    ) -> ColourScale:
        """`interval` is that of the fields' own contours, if they have any."""
        names = tuple(map(str, colours.names))
        reach = finite_range(fields)
        low, high = colours.limits or reach or (0.0, 1.0)
        if not np.isfinite([low, high]).all():
            low, high = 0.0, 1.0
        if colours.scale in ("clusters", "categories", "classes"):
            count = len(names) or max(1, int(high) + 1)
            low, high, names = -0.5, count - 0.5, names or tuple(map(str, range(count)))
        elif colours.scale == "diverging" and not colours.limits:
            low, high = -max(-low, high), max(-low, high)
        elif colours.scale == "cyclic" and not colours.limits and high - low > 2 * np.pi:
            low, high = (0.0, 360.0) if low >= 0 else (-180.0, 180.0)
        colour_map = colours.colour_map or _USUAL.get(colours.scale, sequential)
        low, high = widened(*sorted((low, high)))
        if colours.steps and not colours.exact and colours.scale != "cyclic":
            low, high = round_steps(low, high, colours.steps, low == -high, interval)
        styled = colours.steps, colours.reverse, colours.written
        return cls(colours.label, colours.units, colours.scale, colour_map, low, high, names, reach, *styled)

    @property
    def discrete(self) -> bool:
        return self.kind in ("clusters", "categories", "classes")

    @property
    def title(self) -> str:
        return self.written or quantity_title(self.label, self.units)

    def pixels(
        self, values: np.ndarray, highlighted: int | None = None, chosen: Mapping[int, str] | None = None
    ) -> np.ndarray:
        """Red, green, blue and opacity as bytes, along a new last axis. NaN is transparent.

        `highlighted` is a cluster, and `chosen` holds the clusters' colours where they are not the usual ones.
        """
        if self.kind in ("clusters", "categories"):
            codes = {
                k: cluster_colour(k, chosen if self.kind == "clusters" else None) for k in range(-1, len(self.names))
            }
            fades = self.kind == "clusters" and highlighted is not None
            table = np.array([rgba(code, FADED if fades and k != highlighted else 1) for k, code in codes.items()])
            position = values + 1.5
        else:
            table = _shades(self.colour_map, self.steps or _SHADES, *self._part_of_map())
            position = (values - self.low) * (len(table) / (self.high - self.low))
        # fmin turns NaN into the place after the last colour.
        index = np.fmin(np.clip(position, 0, len(table) - 1), len(table)).astype(np.intp)
        packed = np.round(255 * np.vstack([table, np.zeros(4)])).astype(np.uint8, order="C").view(np.uint32).ravel()
        return packed.take(index)[..., None].view(np.uint8)

    def _part_of_map(self) -> tuple[float, float]:
        """The shares of the colour map at the two ends. A diverging one keeps its middle at zero in any range."""
        start, end = 0.0, 1.0
        if self.kind == "diverging" and self.colour_map in DIVERGING:
            start, end = (0.5 + limit / max(abs(self.low), abs(self.high)) / 2 for limit in (self.low, self.high))
        return (1 - start, 1 - end) if self.reverse else (start, end)

    def describe(self, value: float) -> str:
        if self.discrete and np.isfinite(value):
            return self.names[int(value)] if 0 <= value < len(self.names) else "none"
        return f"{self.label} {with_units(value, self.units)}".strip()

    def cluster_at(self, value: float) -> int | None:
        return int(value) if self.kind == "clusters" and value >= 0 else None
