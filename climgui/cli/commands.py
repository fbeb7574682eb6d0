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
from climgui.cli.parser import given_options
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Input, as_paths
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.io.examples import example_path
from climgui.io.read_options import ReadOptions


def info(arguments: Namespace) -> None:
    from climgui.data.describe import describe, describe_in_words

    with progress_bar() as progress:
        description = describe(_open(arguments, progress), progress)
    print(json.dumps(description, indent=1) if arguments.json else describe_in_words(description))


def analyse(name: str, arguments: Namespace) -> None:
    from climgui.cli.outputs import RequestedOutputs

    analysis, requested = analysis_named(name), RequestedOutputs.of(name, arguments)
    options = given_options(arguments, Selection, analysis.params)
    if arguments.example == analysis.example:
        options = _with_example_options(dict(analysis.example_options), options)
    requested.check([*arguments.files, *_files_under_roles(analysis, options)])
    with progress_bar(arguments.workers, arguments.quiet) as progress:
        result = run(name, _open(arguments, progress), options, progress)
        saved = requested.save(result, progress)
    _tell(result, saved, arguments)


def _files_under_roles(analysis: Analysis[Any], options: dict[str, Any]) -> Iterator[str]:
    for role in (role for role in analysis.roles if role.name in options):
        for given in options[role.name] if role.many else [options[role.name]]:
            yield from as_paths(given.data if isinstance(given, Input) else given)


def repeat(arguments: Namespace) -> None:
    from climgui.api.repeat import has_numbers_of, rerun
    from climgui.cli.outputs import RequestedOutputs
    from climgui.io.project_names import PROJECT_SUFFIX
    from climgui.io.projects import load_project

    if Path(arguments.saved).suffix.lower() == PROJECT_SUFFIX:
        project = load_project(arguments.saved, result_type)
        results, damaged = project.by_position(), project.damaged
    else:
        results, damaged = {0: load(arguments.saved)}, {}
    if not results and not damaged:
        raise ClimguiError(f"{arguments.saved} holds no results to repeat.")
    inputs = [arguments.saved, *(name for result in results.values() for name in result.provenance.paths())]
    requests = {position: RequestedOutputs.of(result.analysis, arguments) for position, result in results.items()}
    if len(results) + len(damaged) > 1:
        requests = {position: requested.numbered(position + 1) for position, requested in requests.items()}
    for requested in requests.values():
        requested.check(inputs)
    for position, earlier in results.items():
        with progress_bar(arguments.workers, arguments.quiet) as progress:
            result = rerun(earlier, progress, inputs=arguments.inputs)
            saved = requests[position].save(result, progress)
        _tell(result, saved, arguments)
        if not arguments.quiet:
            verdict = "are identical to" if has_numbers_of(result, earlier) else "differ from"
            print(f"The numbers {verdict} the saved ones.")
    if damaged:
        raise ClimguiError(" ".join(damaged.values()))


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
        yield Progress(workers=workers, on_warning=_print_check)
        return
    last_drawn = 0.0

    def draw(fraction: float, text: str) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn > 0.1:
            last_drawn = time.monotonic()
            line = f"[{'#' * int(fraction * _BAR_WIDTH):.<{_BAR_WIDTH}}] {fraction:4.0%} {text}"
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{line:<{width}.{width}}", end="", file=sys.stderr, flush=True)

    def warn(text: str) -> None:
        _wipe_bar()
        _print_check(text)

    try:
        yield Progress(draw, workers=workers, on_warning=warn)
    finally:
        _wipe_bar()


def _wipe_bar() -> None:
    print("\r" + " " * (shutil.get_terminal_size().columns - 1) + "\r", end="", file=sys.stderr, flush=True)


def _print_check(text: str) -> None:
    print("Check:", text, file=sys.stderr, flush=True)
