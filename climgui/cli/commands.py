"""The commands that read data: info, extract, the analyses and rerun."""

import json
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from climgui.analyses import analysis_named, result_type
from climgui.analyses.analysis import Analysis
from climgui.analyses.run import load, open_source, run
from climgui.api import outputs
from climgui.api.repeat import rerun
from climgui.cli.parser import given_options
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, as_paths
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.examples import example_path
from climgui.io.projects import PROJECT_SUFFIX, load_project
from climgui.io.read_options import ReadOptions
from climgui.io.results import check_data_target
from climgui.io.saving import check_target


def info(arguments: Namespace) -> None:
    from climgui.data.describe import describe, describe_in_words

    with progress_bar() as progress:
        description = describe(_open(arguments, progress), progress)
    print(json.dumps(description, indent=1) if arguments.json else describe_in_words(description))


def analyse(name: str, arguments: Namespace) -> None:
    with progress_bar(arguments.workers, arguments.quiet) as progress:
        source = _open(arguments, progress)
        analysis, files = analysis_named(name), list(map(str, source.files)) or arguments.files
        options = given_options(arguments, Selection, analysis.params)
        if arguments.example == analysis.example:
            options = _with_example_options(dict(analysis.example_options), options)
        _check_targets(arguments, [*files, *_files_under_roles(analysis, options)])
        result = run(name, source, options, progress)
        saved = _save(result, arguments, progress)
    _tell(result, saved, arguments)


def _files_under_roles(analysis: Analysis[Any], options: dict[str, Any]) -> Iterator[str]:
    for role in (role for role in analysis.roles if role.name in options):
        for given in options[role.name] if role.many else [options[role.name]]:
            yield from as_paths(given.data if isinstance(given, Input) else given)


def repeat(arguments: Namespace) -> None:
    is_project = Path(arguments.saved).suffix.lower() == PROJECT_SUFFIX
    results = load_project(arguments.saved, result_type).results if is_project else [load(arguments.saved)]
    if not results:
        raise ClimguiError(f"{arguments.saved} holds no results to repeat.")
    targets = [_numbered(arguments, n) for n in range(1, len(results) + 1)] if len(results) > 1 else [arguments]
    inputs = [arguments.saved, *(name for result in results for name in result.provenance.paths())]
    for target in targets:
        _check_targets(target, inputs)
    for earlier, target in zip(results, targets, strict=True):
        with progress_bar(arguments.workers, arguments.quiet) as progress:
            result = rerun(earlier, progress)
            saved = _save(result, target, progress)
        _tell(result, saved, target)
        if not arguments.quiet:
            added = set(result.data.variables) - set(earlier.data.variables)  # by a later release
            verdict = "are identical to" if result.data.drop_vars(added).equals(earlier.data) else "differ from"
            print(f"The numbers {verdict} the saved ones.")


def _numbered(arguments: Namespace, number: int) -> Namespace:
    """The outputs for one of a project's results: out.nc becomes out-1.nc, out-2.nc and so on."""

    def renamed(name: str | None) -> str | None:
        return name and str(Path(name).with_stem(f"{Path(name).stem}-{number}"))

    changes = {
        "output": [renamed(name) for name in arguments.output],
        "export": [(export, renamed(name)) for export, name in arguments.export],
        "figures": arguments.figures and str(Path(arguments.figures, str(number))),
        "report": renamed(arguments.report),
    }
    return Namespace(**vars(arguments) | changes)


def _open(arguments: Namespace, progress: Progress) -> Source:
    if bool(arguments.files) == bool(arguments.example):
        raise ClimguiError("Give either data files or --example NAME.")
    paths = arguments.files or [example_path(arguments.example)]
    return open_source(paths, ReadOptions(**given_options(arguments, ReadOptions)), progress)


def _with_example_options(suggested: dict[str, object], typed: dict[str, object]) -> dict[str, object]:
    """What was typed wins, and any place typed replaces the example's place."""
    places = {"point", "box", "site"}
    dropped = places if places & typed.keys() else set()
    return {name: value for name, value in suggested.items() if name not in dropped} | typed


def _check_targets(arguments: Namespace, inputs: list[str]) -> None:
    """Refuse a bad output now, not after the work."""
    for path in (*arguments.output, *(path for _, path in arguments.export)):
        check_data_target(Path(path), inputs)
    if arguments.report:
        check_target(Path(arguments.report), inputs)


def _save(result: Result, arguments: Namespace, progress: Progress) -> list[str]:
    saved = []
    for export, path in (*((None, path) for path in arguments.output), *arguments.export):
        outputs.save(result, path, export, progress.part(0, 1, "Saving"))
        saved.append(path)
    if arguments.figures:
        style = (arguments.figure_format, arguments.figure_width, arguments.figure_dpi)
        figures = outputs.save_figures(result, arguments.figures, *style, progress)
        saved.append(f"{len(figures)} figures in {arguments.figures}")
    if arguments.report:
        outputs.save_report(result, arguments.report, progress)
        saved.append(arguments.report)
    return saved


def _tell(result: Result, saved: list[str], arguments: Namespace) -> None:
    if arguments.quiet:
        return
    print(result.summary())
    for note in result.notes:
        print("Note:", note)
    print(f"Saved {', '.join(saved)}" if saved else "Nothing was saved: add -o OUT.nc or -o OUT.csv.")


_BAR_WIDTH = 24


@contextmanager
def progress_bar(workers: int | None = None, quiet: bool = False) -> Iterator[Progress]:
    """A bar on standard error, drawn only where someone is watching and wiped at the end."""
    if quiet or not sys.stderr.isatty():
        yield Progress(workers=workers)
        return
    last_drawn = 0.0

    def draw(fraction: float, text: str) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn > 0.1:
            last_drawn = time.monotonic()
            line = f"[{'#' * int(fraction * _BAR_WIDTH):.<{_BAR_WIDTH}}] {fraction:4.0%} {text}"
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{line:<{width}.{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield Progress(draw, workers=workers)
    finally:
        print("\r" + " " * (shutil.get_terminal_size().columns - 1) + "\r", end="", file=sys.stderr, flush=True)
