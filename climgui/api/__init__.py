"""The Python API's calls that open files and run analyses."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from climgui.analyses import analysis_named
from climgui.analyses import run as runner
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.examples import example_path
from climgui.io.read_options import ReadOptions

Files = str | Path | Sequence[str | Path]


def open(*files: Files, **reading: Any) -> Source:
    """Open files or folders as one source. `reading` corrects what is assumed, as in `time_zone="Europe/Oslo"`."""
    paths = [path for given in files for path in ([given] if isinstance(given, str | Path) else given)]
    return Source.from_files(paths, ReadOptions(**reading))


def example(name: str) -> Source:
    """Open one of the examples."""
    return open(example_path(name))


def extract(source: Source | Files, *, progress: Progress | None = None, **selection: Any) -> Result:
    """The selected and prepared data."""
    return runner.extract(_opened(source), selection, progress)


def pairwise_distances(series: np.ndarray, metric: str = "dtw", window: int | None = None) -> np.ndarray:
    """Distances between the rows of an (n, length) array. `window` is in steps; `None` sets no limit."""
    from climgui.analyses.scenarios.distances import pairwise_distances as distances

    return distances(series, metric, window, Progress())


def analysis_function(name: str) -> Callable[..., Result]:
    """The API's call for one analysis, with a signature and help made from its options."""
    analysis = analysis_named(name)

    def call(source: Source | Files, *, progress: Progress | None = None, **options: Any) -> Result:
        return runner.run(name, _opened(source), options, progress)

    declared = (*options_of(analysis.params), *options_of(Selection))
    keywords = [inspect.Parameter(o.name, inspect.Parameter.KEYWORD_ONLY, default=o.default) for o in declared]
    fixed = list(inspect.signature(call).parameters.values())[:-1]
    call.__signature__ = inspect.Signature([*fixed, *keywords])  # type: ignore[attr-defined]
    call.__name__ = call.__qualname__ = name
    call.__doc__ = "\n".join([analysis.help, "", *(f"{o.name}: {o.help}" for o in declared)])
    return call


def _opened(source: Source | Files) -> Source:
    return source if isinstance(source, Source) else open(source)
