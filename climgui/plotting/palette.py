"""One colour for each cluster everywhere, and the light and dark themes."""

from dataclasses import dataclass

Colour = tuple[float, float, float, float]  # red, green, blue and opacity, from 0 to 1

# Okabe and Ito's six, then each the farthest from all before it under normal and three deficient colour visions.
CLUSTER_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#85592c", "#bcb159", "#9090ff"),
    *("#a6167a", "#e94364", "#376443", "#90bc9b", "#434ebc", "#6f9b2c", "#dea67a", "#f47ade", "#9b430b"),
)
NO_CLUSTER = "#9a9fa6"


def cluster_colour(cluster: int) -> str:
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
