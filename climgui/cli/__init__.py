"""The entry point: no arguments, or only files, open the window; a subcommand loads no Qt at all."""

import difflib
import io
import multiprocessing
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from climgui.cli.parser import command_names, command_parser, window_parser
from climgui.core.errors import Cancelled, ClimguiError, explain_failure


def main(argv: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal or pipe may lack signs such as the degree
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in command_names():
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


def _run_command(name: str, arguments: Namespace) -> None:
    if name in ("doctor", "cache"):
        from climgui.cli import doctor

        return doctor.doctor() if name == "doctor" else doctor.cache(arguments.clear)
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
