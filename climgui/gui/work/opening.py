"""Turning files into sources and results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.gui.items import Entry, OpenSource
from climgui.io.read_options import ReadOptions

if TYPE_CHECKING:
    from climgui.io.tables import Preview


def open_source(paths: Sequence[Path], reading: ReadOptions, progress: Progress) -> OpenSource:
    from climgui.data.source import Source

    source = Source.from_files(paths, reading, progress)
    return OpenSource(source, source.default_variables[0])


def open_example(name: str, progress: Progress) -> OpenSource:
    from climgui.io.examples import example_path

    return open_source([example_path(name)], ReadOptions(), progress)


def open_files(paths: Sequence[Path], reading: ReadOptions, progress: Progress) -> list[OpenSource | Entry]:
    """Saved results of an analysis open as such, and all other files as one source."""
    from climgui.io.results import load_result, saved_analysis

    results = [path for path in paths if saved_analysis(path) in all_analyses()]
    data = [path for path in paths if path not in results]
    entries = [entry_for(load_result(path), path.stem) for path in results]
    return [*([open_source(data, reading, progress)] if data else []), *entries]


def can_be_corrected(paths: Sequence[Path]) -> bool:
    """Whether settings might help with files that would not open. None helps a missing, empty or foreign one."""
    from climgui.io.formats.finding import data_files, format_of
    from climgui.io.results import saved_analysis

    try:
        return all(format_of(file) and not saved_analysis(file) for file in data_files(paths))
    except ClimguiError:
        return False


def preview(paths: Sequence[Path], corrections: dict[str, Any], progress: Progress) -> Preview:
    """Of the first table; for other files, what opening them assumes."""
    from climgui.io.formats.finding import data_files, format_of
    from climgui.io.tables import Preview, preview_table

    reading, first = ReadOptions(**corrections), data_files(paths)[0]
    if format_of(first) == "table":
        return preview_table(first, reading)
    source = open_source(paths, reading, progress).source
    source.close()
    return Preview((), {}, {"calendar": source.calendar}, source.notes, None)


def entry_for(result: Result, title: str = "") -> Entry:
    from climgui.api import outputs
    from climgui.io.results import inputs_of

    return Entry(
        result,
        title or all_analyses()[result.analysis].title,
        outputs.summary(result),
        outputs.offers(result),
        outputs.exports(result),
        _clusters(result),
        list(inputs_of(result.provenance)),
    )


def _clusters(result: Result) -> list[tuple[str, float]]:
    from climgui.data.episodes import Episodes

    if "episode_label" not in result.data:
        return []
    episodes = Episodes.of(result.data)
    labelled = episodes.label >= 0
    time = np.bincount(episodes.label[labelled], (episodes.end - episodes.start)[labelled], len(episodes.names))
    return list(zip(episodes.names, time / max(time.sum(), 1), strict=True))
