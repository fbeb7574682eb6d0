"""The command line's flags, made from the declared options. Nothing numerical is imported."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from climgui import __version__
from climgui.analyses import all_analyses, analysis_named
from climgui.analyses.extract import EXTRACT
from climgui.cli.figure_flags import FigureFlag, figure_options
from climgui.core.errors import ClimguiError
from climgui.core.options import Option, Options, options_of
from climgui.data.inputs import Input
from climgui.data.selection import Selection
from climgui.io.examples import EXAMPLES
from climgui.io.export_options import ExportOptions
from climgui.io.read_options import ReadOptions

_METAVARS = {"duration": "DURATION", "variable": "VAR", "date": "DATE", "input": "FILE", "result": "RESULT.nc"}
_TYPED_INPUTS = "typed_inputs"
OTHER_COMMANDS = {
    "info": "Show what the files hold, and what was assumed.",
    EXTRACT.name: EXTRACT.help,
    "rerun": "Repeat a saved result, or every result of a project.",
    "report": "Write one report across saved results, or those of a project.",
    "doctor": "Check the install, R included, and say what is missing.",
    "cache": "Show the cache's folder and size, or clear it.",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        # argparse would take the value of `--box -40,-10,110,155` for a flag.
        self._negative_number_matcher = re.compile(r"^-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise ClimguiError(f"{message}. See `{self.prog} --help`.")


class _InputFlag(argparse.Action):
    """Keeps the flags of inputs under roles in the order typed, as each speaks of the file before it."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None) -> None:
        value = values if self.nargs is None else not str(flag).startswith("--no-")
        vars(namespace).setdefault(_TYPED_INPUTS, []).append((*self.const, value))


def command_names() -> dict[str, str]:
    return {**{name: analysis.help for name, analysis in all_analyses().items()}, **OTHER_COMMANDS}


def window_parser() -> Parser:
    commands = "\n".join(f"  {name:<13}{text}" for name, text in command_names().items())
    parser = Parser(
        prog="climgui",
        usage="climgui [FILE...]           open the window\n       climgui COMMAND FILE...     work without it",
        description="Offline analysis of climate data.",
        epilog=f"commands:\n{commands}\n\n`climgui COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_files(parser)
    parser.add_argument("--version", action="version", version=f"climgui {__version__}")
    return parser


def command_parser(name: str) -> Parser:
    parser = Parser(prog=f"climgui {name}", description=command_names()[name])
    if name == "doctor":
        return parser
    if name == "cache":
        parser.add_argument("--clear", action="store_true", help="Delete everything in the cache.")
        return parser
    if name == "report":
        _add_report(parser)
        return parser
    if name == "rerun":
        parser.usage = "%(prog)s RESULT.nc|PROJECT [options]"
        parser.add_argument("saved", metavar="RESULT.nc|PROJECT")
        parser.add_argument("--inputs", metavar="DIR", help="Look for moved inputs in this folder and below it.")
        _add_outputs(parser, name)
        return parser
    parser.usage = "%(prog)s FILE... [options]"
    _add_files(parser)
    if name == "info":
        parser.add_argument("--json", action="store_true", help="Print JSON.")
    else:
        _add_options(parser, name, analysis_named(name).params)
        _add_outputs(parser, name)
        _add_options(parser, "selection and preparation", Selection)
    _add_options(parser, "corrections to how files are read", ReadOptions)
    return parser


def given_options(arguments: argparse.Namespace, *owners: type[Options]) -> dict[str, Any]:
    """The options of `owners` that were typed. The word `none` empties an option that has a default."""
    typed, given = vars(arguments), dict[str, Any]()
    for declared in (declared for owner in owners for declared in options_of(owner)):
        if declared.kind == "input":
            given |= _given_inputs(declared, typed.get(_TYPED_INPUTS, ()))
        elif declared.name in typed:
            can_be_empty = declared.default and (declared.optional or declared.many) and "none" not in declared.choices
            emptied = can_be_empty and typed[declared.name] in ("none", ["none"])
            given[declared.name] = None if emptied else typed[declared.name]
    return given


def _given_inputs(role: Option, typed: Sequence[tuple[str, Option | str, Any]]) -> dict[str, Any]:
    found: list[tuple[list[str], dict[str, Any]]] = []
    for part, value in ((part, value) for name, part, value in typed if name == role.name):
        if part == "file":
            found.append(([value], {}))
        elif not found:
            flag = role.flag_for(part if isinstance(part, str) else part.name)
            raise ClimguiError(f"{flag} speaks of a file that is not given before it. Put {role.flag} FILE first.")
        elif isinstance(part, str):
            found[-1][0].append(value)
        else:
            options = found[-1][1]
            options[part.name] = [*options.get(part.name, ()), value] if part.many else value
    if found[1:] and not role.many:
        raise ClimguiError(f"{role.flag} is given twice. Add more files to it with {role.flag_for('and')} FILE.")
    inputs = [Input(files, **options) for files, options in found]
    return {role.name: inputs if role.many else inputs[0]} if inputs else {}


def _add_files(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="Data files, or folders of them.")
    parser.add_argument("--example", choices=EXAMPLES, help="Use an example in place of files.")


def _add_outputs(parser: Parser, name: str) -> None:
    group = parser.add_argument_group("output")
    what = (
        "The file to write."
        if name == "extract"
        else "The whole result as .nc, its main table as .csv, or every table as .xlsx."
    )
    group.add_argument(
        "-o", "--output", action="append", default=[], required=name == "extract", metavar="OUT", help=what
    )
    group.add_argument("--overwrite", action="store_true", help="Replace files even if climgui did not write them.")
    group.add_argument("--workers", type=int, metavar="N", help="Cores to use. Default, or -1: all.")
    group.add_argument("--quiet", action="store_true", help="Print nothing but errors and doubts about the data.")
    _add_options(parser, "layout of saved series", ExportOptions)
    if name == "extract":
        parser.set_defaults(export=[], figures=None, report=None)
        return
    group.add_argument(
        "--export", nargs=2, action="append", default=[], metavar=("NAME", "OUT"), help="One part of the result."
    )
    group.add_argument("--figures", metavar="DIR", help="Save every figure in this folder.")
    group.add_argument("--report", metavar="OUT.html", help="Save a self-contained report, as .html or .pdf.")
    _add_figure_style(parser)


def _add_report(parser: Parser) -> None:
    parser.usage = "%(prog)s RESULT.nc...|PROJECT -o OUT [options]"
    parser.add_argument("saved", nargs="+", metavar="RESULT.nc|PROJECT", help="Results, in the report's order.")
    add = parser.add_argument_group("report").add_argument
    kinds = "The report as .html or .pdf, or its tables as .xlsx. Repeatable."
    add("-o", "--output", action="append", required=True, metavar="OUT", help=kinds)
    add("--title", metavar="TEXT", help="The report's title.")
    add("--author", metavar="TEXT", help="Who it is by.")
    add("--reference", metavar="TEXT", help="Such as the client, document number and revision.")
    add("--text", metavar="TEXT", help="The introduction.")
    add("--text-file", metavar="FILE", help="Take the introduction from this text file.")
    of_one: dict[str, Any] = {"nargs": 2, "action": "append", "default": []}
    add("--heading", metavar=("N", "TEXT"), help="The heading of the Nth result, from 1.", **of_one)
    add("--summary", metavar=("N", "TEXT"), help="Your wording of its answer, for the Summary.", **of_one)
    add("--comment", metavar=("N", "TEXT"), help="Your own text about the Nth result.", **of_one)
    add("--show", metavar=("N", "NAME,..."), help="Its figures and tables. Left out: the main ones.", **of_one)
    add("--all-figures", action="store_true", help="Add every other figure and table, as an appendix.")
    add("--overwrite", action="store_true", help="Replace files even if climgui did not write them.")
    add("--quiet", action="store_true", help="Print nothing but errors.")


def _add_figure_style(parser: Parser) -> None:
    group = parser.add_argument_group("style of figures")
    typed: dict[str, Any] = {"action": FigureFlag, "default": argparse.SUPPRESS}
    group.add_argument("--figure-styles", metavar="SAVED", help="Take the styles kept in this project or result.")
    scope = "The style flags after this are for that figure alone. Those before any are for all."
    group.add_argument("--figure", metavar="NAME", help=scope, **typed)
    for flag, declared in figure_options():
        value: dict[str, Any] = {"nargs": 0} if declared.type is bool else {"metavar": metavar(declared)}
        flags = [flag, flag.replace("--", "--no-")] if declared.type is bool and declared.optional else [flag]
        group.add_argument(*flags, const=declared, help=explain(declared), **typed, **value)


def _add_options(parser: Parser, title: str, owner: type[Options]) -> None:
    group = parser.add_argument_group(title)
    for declared in sorted(options_of(owner), key=lambda o: not o.main):
        settings: dict[str, Any] = {"default": argparse.SUPPRESS, "help": explain(declared).replace("%", "%%")}
        if declared.kind == "input":
            settings |= {"action": _InputFlag, "const": (declared.name, "file"), "metavar": metavar(declared)}
            _add_options_of_input(parser, declared, owner)
        elif declared.default is True:
            group.add_argument(declared.flag, action="store_true", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
            settings |= {"action": "store_false", "dest": declared.name}
        elif declared.type is bool:
            settings["action"] = "store_true"
        else:
            settings |= {"action": "append" if declared.many else "store", "metavar": metavar(declared)}
        group.add_argument(declared.typed_flag, **settings)


def _add_options_of_input(parser: Parser, role: Option, owner: type[Options]) -> None:
    """Every read option and the selection again, under the role's name. The role's own help speaks for them."""
    hidden: dict[str, Any] = {"action": _InputFlag, "default": argparse.SUPPRESS, "help": argparse.SUPPRESS}
    parser.add_argument(role.flag_for("and"), const=(role.name, "and"), **hidden)
    taken = {declared.flag for declared in options_of(owner)}
    for declared in (*options_of(ReadOptions), *options_of(Selection)):
        if (flag := role.flag_for(declared.name)) not in taken:
            flag = flag.replace("--", "--no-") if declared.default is True else flag
            parser.add_argument(flag, const=(role.name, declared), nargs=0 if declared.type is bool else None, **hidden)


def metavar(declared: Option) -> str:
    if declared.type is bool:
        return ""
    if declared.choices and not declared.open_ended and declared.kind == "plain":
        return "|".join(declared.choices)
    if declared.kind == "entries":
        return "[{}=]{}".format(*declared.parts) if declared.name_optional else "=".join(declared.parts)
    fallback = {int: "N", float: "X"}.get(declared.type, declared.name.split("_")[-1].upper())
    return ("=" if declared.kind == "entries" else ",").join(declared.parts) or _METAVARS.get(declared.kind, fallback)


def explain(declared: Option) -> str:
    """The help of an option's `typed_flag`."""
    if declared.default is True:
        return declared.off
    sentences = [declared.help]
    if declared.kind == "input":
        examples = f"{declared.flag_for('time_zone')} or {declared.flag_for('period')}"
        sentences.append(f"Its own read options and selection follow it, as in {examples}.")
    if declared.many:
        sentences.append("Repeatable.")
    default = ", ".join(map(str, declared.default)) if isinstance(declared.default, tuple) else declared.default
    if default not in (None, "") and default is not False:
        sentences.append(f"Default: {default} {declared.unit}".strip() + ".")
    return " ".join(sentences)
