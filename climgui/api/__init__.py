"""The Python API's calls that open data and run analyses."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from climgui.analyses import analysis_named
from climgui.analyses.run import open_source, run
from climgui.core.options import options_of, share_out
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Data, Input, as_paths
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.examples import example_path
from climgui.io.read_options import ReadOptions


def open(*files: Data, **corrections: Any) -> Source:
    """Open data as one source, which any analysis takes.

    Args:
        *files: Files or folders; or one xarray or pandas object, or one result that has series.
        **corrections: Read options, which correct what is assumed, as in `time_zone="Europe/Oslo"`.
    """
    read_options = ReadOptions(**share_out(corrections, "open", ReadOptions)[0])
    if all(map(as_paths, files)):
        return open_source([path for given in files for path in as_paths(given)], read_options, Progress())
    return open_source(files[0] if len(files) == 1 else files, read_options, Progress())


def example(name: str) -> Source:
    """Open one of the examples: `winters`, `polar-sea`, `pressure`, `model-run` or `merra2`."""
    return open(example_path(name))


def pairwise_distances(series: np.ndarray, metric: str = "dtw", window: int | None = None) -> np.ndarray:
    """The (n, n) distances between the rows of an (n, length) array.

    Args:
        series: One series a row, without missing values.
        metric: `l2` or `dtw`, in the series' units; `mlcc` or `kshape`, which have none.
        window: The largest shift in time, in steps. `None` sets no limit.
    """
    from climgui.analyses.scenarios.distances import pairwise_distances as distances

    return distances(series, metric, window, Progress())


def analysis_function(name: str) -> Callable[..., Result]:
    """The API's call for one analysis, with a signature and help made from its options."""

    def call(source: Data | Input, *, progress: Progress | None = None, **options: Any) -> Result:
        return run(name, source, options, progress)

    declared = [
        option for owner in (analysis_named(name).params, Selection, ReadOptions) for option in options_of(owner)
    ]
    keywords = [inspect.Parameter(o.name, inspect.Parameter.KEYWORD_ONLY, default=o.default) for o in declared]
    fixed = list(inspect.signature(call).parameters.values())[:-1]
    call.__signature__ = inspect.Signature([*fixed, *keywords])  # type: ignore[attr-defined]
    call.__name__ = call.__qualname__ = name
    call.__doc__ = docstring_of(name)
    return call


def docstring_of(name: str) -> str:
    analysis = analysis_named(name)
    own = options_of(analysis.params) or options_of(Selection)
    arguments = {
        "source": "Files or folders, an open source, an xarray or pandas object, or a result that has series.",
        "progress": "To follow or cancel the run, or to limit its cores.",
        **{o.name: f"{o.help} In {o.unit}." if o.unit else o.help for o in own},
        "**options": "The selection and the read options, which all analyses share.",
    }
    wrapper = textwrap.TextWrapper(112, " " * 4, " " * 8, break_on_hyphens=False)
    lines = [wrapper.fill(f"{argument}: {text}") for argument, text in arguments.items()]
    returned = textwrap.indent(inspect.getdoc(analysis.result_type()) or "", " " * 4)
    return "\n".join([analysis.help, "", "Args:", *lines, "", "Returns:", returned])
