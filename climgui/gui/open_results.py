"""A result as the window holds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from climgui.core.figure_style import Styles
from climgui.core.result import Export, Result
from climgui.core.views import Offer


@dataclass(eq=False)
class OpenResult:
    """A result with all that the window shows of it, worked out beforehand on a worker."""

    result: Result
    shown: Result  # as the controls of its views make it: what is worded, and what is saved
    title: str
    summary: str
    offers: Sequence[Offer]
    exports: Sequence[Export]
    clusters: Sequence[tuple[str, float]]  # the name of each, and its share
    has_series: bool
    fingerprint: str
    settings: dict[str, str] = field(default_factory=dict)  # in words, by option
    verdict: str = ""  # of a rerun: whether its numbers are those of the result that it repeats
    number: int = 0
    seen: bool = False

    @property
    def name(self) -> str:
        return f"{self.number}: {self.title}"

    @property
    def styles(self) -> Styles:
        return self.result.provenance.figure_styles

    @property
    def control_defaults(self) -> dict[str, Any]:
        return {control.name: control.default for offer in self.offers for control in offer.controls}

    def take_words(self, other: OpenResult) -> None:
        self.shown, self.summary, self.exports, self.clusters = (
            other.result,
            other.summary,
            other.exports,
            other.clusters,
        )


def open_result(result: Result, title: str = "") -> OpenResult:
    """Without a title, it gets one when it joins the workspace."""
    return OpenResult(
        result,
        result,
        title,
        result.summary(),
        result.coloured_offers(),
        result.exports(),
        _clusters(result),
        has_series=result.series() is not None,
        fingerprint=result.provenance.fingerprint,
    )


def _clusters(result: Result) -> list[tuple[str, float]]:
    from climgui.data.episodes import Episodes

    if "episode_label" not in result.data:
        return []
    episodes = Episodes.of(result.data)
    labelled = episodes.label >= 0
    time = np.bincount(episodes.label[labelled], (episodes.end - episodes.start)[labelled], len(episodes.names))
    return list(zip(episodes.names, time / max((episodes.end - episodes.start).sum(), 1), strict=True))
