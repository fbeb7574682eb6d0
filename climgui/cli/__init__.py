"""The entry point: no arguments, or only files, open the window; a subcommand loads no Qt at all."""

import atexit
import difflib
import gc
import io
import multiprocessing
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from climgui.cli.parser import command_names, command_parser, window_parser
from climgui.core.errors import Cancelled, ClimguiError, explain_failure
from climgui.core.machine import stated_bytes


def main(argv: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal or pipe may lack signs such as the degree
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        for variable in ("CLIMGUI_MEMORY_GB", "CLIMGUI_CACHE_GB"):
            stated_bytes(variable)  # refused now, and not in the middle of the work
        with _tidying_when_stopped():
            if words and words[0] in command_names():
                if argv is None:  # the process is ours
                    _collect_less_garbage()
                _run_command(words[0], command_parser(words[0]).parse_intermixed_args(words[1:]))
                return 0
            return _open_window(words)
    except (Cancelled, KeyboardInterrupt):
        print("climgui: cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `climgui info FILE | head`
        return 1
    except Exception as error:
        if os.environ.get("CLIMGUI_DEBUG"):
            raise
        print(f"climgui: {explain_failure(error)}", file=sys.stderr)
        return 1


def _collect_less_garbage() -> None:
    """Importing makes many lasting objects, which Python would search over and over, and again on exit."""
    gc.set_threshold(100_000, 2, 2)
    atexit.register(gc.freeze)


@contextmanager
def _tidying_when_stopped() -> Iterator[None]:
    """A kill or a closed terminal ends the process as it would anyway, but without leaving half-written files."""

    def stop(number: int, _: object) -> None:
        from climgui.io.saving import remove_unfinished

        remove_unfinished()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    stopping = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    # Under nohup a signal is ignored, and stays so. Only the main thread may handle any.
    is_main = threading.current_thread() is threading.main_thread()
    handled = [number for number in stopping if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _run_command(name: str, arguments: Namespace) -> None:
    if name in ("doctor", "cache"):
        from climgui.cli import doctor

        return doctor.doctor() if name == "doctor" else doctor.cache(arguments.clear)
    if name == "report":
        from climgui.cli.study import report

        return report(arguments)
    from climgui.cli import commands

    if name == "info":
        return commands.info(arguments)
    return commands.repeat(arguments) if name == "rerun" else commands.analyse(name, arguments)


def _open_window(words: list[str]) -> int:
    if words and not Path(words[0]).exists() and (near := difflib.get_close_matches(words[0], command_names(), 1)):
        raise ClimguiError(f"{words[0]!r} is neither a file nor a command. Did you mean `climgui {near[0]}`?")
    arguments = window_parser().parse_args(words)
    from climgui.gui.app import start

    return start(arguments.files, arguments.example)
