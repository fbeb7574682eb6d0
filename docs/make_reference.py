"""Writes docs/reference.md and the API's stub from the declared options: `uv run python docs/make_reference.py`."""

import inspect
import subprocess
import sys
import textwrap
from pathlib import Path

import climgui
from climgui.analyses import all_analyses, analysis_named
from climgui.api import docstring_of
from climgui.cli.parser import OTHER_COMMANDS, command_parser, explain, metavar
from climgui.core.options import options_of
from climgui.data.formulas import vocabulary
from climgui.data.selection import Selection
from climgui.io.export_options import ExportOptions
from climgui.io.read_options import ReadOptions

ENVIRONMENT = {
    "CLIMGUI_CACHE": "The cache folder, in place of the system's usual one.",
    "CLIMGUI_CACHE_GB": "The most that each part of the cache may keep. Default: 20.",
    "CLIMGUI_SETTINGS": "The settings folder, in place of the system's usual one.",
    "CLIMGUI_MEMORY_GB": "The memory that one job may use. Default: three quarters of the computer's.",
    "CLIMGUI_DEBUG": "If set, a failure shows its traceback.",
}


def table(heading, rows):
    def cell(text):
        return text.replace("|", "\\|")

    return [f"| {heading} | Meaning |", "|---|---|", *(f"| `{cell(a)}` | {cell(b)} |" for a, b in rows), ""]


def option_rows(owner):
    for declared in sorted(options_of(owner), key=lambda o: not o.main):
        bounds = [
            f"{word} {b:,}" for word, b in (("at least", declared.low), ("at most", declared.high)) if b is not None
        ]
        limits = f" {' and '.join(bounds).capitalize()}." if bounds and declared.kind != "numbers" else ""
        field = f"**{declared.label}.** " if declared.in_form else ""
        yield f"{declared.typed_flag} {metavar(declared)}".strip(), field + explain(declared) + limits


def output_rows(title="output", command="rerun"):
    group = next(group for group in command_parser(command)._action_groups if group.title == title)
    for action in group._group_actions:
        value = action.metavar or "|".join(action.choices or ())
        yield " ".join([action.option_strings[0], *([value] if isinstance(value, str) else value)]).strip(), action.help


def reference():
    lines = [
        "<!-- Made by docs/make_reference.py. -->",
        "# Reference",
        "",
        "Each flag is also a Python keyword, and the field of the window that is named in bold. Durations carry a",
        "unit, as in `30min`, `72h` or `3d`. The word `none` empties an option that has a default.",
        "",
    ]
    for name, analysis in all_analyses().items():
        lines += [f"## climgui {name}", "", analysis.help, "", *table("Option", option_rows(analysis.params))]
    sections = {
        "Other commands": table("Command", ((f"climgui {name}", text) for name, text in OTHER_COMMANDS.items())),
        "climgui report": table("Option", output_rows("report", "report")),
        "Selection and preparation": table("Option", option_rows(Selection)),
        "Formulas": table("Name or function", vocabulary().items()),
        "Corrections to how files are read": table("Option", option_rows(ReadOptions)),
        "Output": table("Option", [*output_rows(), *option_rows(ExportOptions)]),
        "Style of figures": table("Option", output_rows("style of figures")),
        "Environment": table("Variable", ENVIRONMENT.items()),
    }
    return "\n".join([*lines, *(line for title, body in sections.items() for line in (f"## {title}", "", *body))])


STUB = Path(climgui.__file__).with_suffix(".pyi")
STUB_HEAD = '''"""Made by docs/make_reference.py from the declared options."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from cftime import datetime as CalendarDate

from climgui.data.inputs import Data, FilePath
{imports}

__version__: str

Duration: TypeAlias = str | timedelta | np.timedelta64
Date: TypeAlias = str | int | date | np.datetime64 | CalendarDate
Period: TypeAlias = Date | Sequence[Date | None] | slice
'''
MAY_BE_NUMBERS = ("site", "member", "time_column", "sheet", "missing", "dry_spell_factor", "wet_spell_factor")
PYTHON_FORMS = {"duration": "Duration", "date": "Date", "period": "Period", "input": "Data | Input"}


def annotation(declared):
    """All that the option accepts."""
    one = PYTHON_FORMS.get(declared.kind, declared.type.__name__)
    if declared.kind == "result":
        one = "Result | FilePath"
    elif declared.kind == "numbers":
        one = "str | Sequence[float]"
    elif declared.choices and not declared.open_ended:
        one = f"Literal{list(declared.choices)}"
    elif declared.name in MAY_BE_NUMBERS:
        one = "str | float"
    forms = [one, f"Sequence[{one}]"] if declared.many else [one]
    if declared.kind == "entries":
        forms.append("Mapping[Any, Any]")
    return " | ".join([*forms, "None"] if declared.optional else forms)


def function(name, arguments, returned, docstring):
    body = textwrap.indent(f'"""{docstring}\n"""', " " * 4)
    return f"def {name}({', '.join(arguments)}) -> {returned}:\n{body}"


def stub():
    imports = [f"from climgui.{path.rpartition('.')[0]} import {name} as {name}" for name, path in climgui._API.items()]
    parts = [
        f"class {title}:\n" + "".join(f"    {o.name}: {annotation(o)}\n" for o in options_of(owner))
        for title, owner in (
            ("ReadKeywords(TypedDict, total=False)", ReadOptions),
            ("DataKeywords(ReadKeywords, total=False)", Selection),
        )
    ]
    parts.append(
        function(
            "open", ["*files: Data", "**corrections: Unpack[ReadKeywords]"], "Source", inspect.getdoc(climgui.open)
        )
    )
    for name in ("extract", *all_analyses()):
        analysis = analysis_named(name)
        result = analysis.result_type()
        imports.append(f"from {result.__module__} import {result.__name__}")
        own = [f"{o.name}: {annotation(o)} = {o.default!r}" for o in options_of(analysis.params)]
        arguments = ["source: Data | Input", "*", "progress: Progress | None = None", *own]
        parts.append(
            function(name, [*arguments, "**options: Unpack[DataKeywords]"], result.__name__, docstring_of(name))
        )
    imports = [line for line in imports if not line.endswith(" open")]
    text = "\n".join([STUB_HEAD.format(imports="\n".join(imports)), *parts])
    for tidy in (["check", "--quiet", "--select", "I", "--fix"], ["format"]):
        words = [sys.executable, "-m", "ruff", *tidy, "--stdin-filename", STUB]
        text = subprocess.run(words, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return text


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
    STUB.write_text(stub(), encoding="utf-8")
