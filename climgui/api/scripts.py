"""A result as the command, or the Python, that makes it."""

import os
import shlex
import subprocess
from typing import Any

from climgui.analyses import analysis_named
from climgui.analyses.run import EXTRACT
from climgui.core.options import Option, options_of
from climgui.core.result import Provenance, Result
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions


def as_command(result: Result) -> str:
    """One line a run. A result that it builds on, and that was never saved, is made first."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "\n".join(map(join, _commands(result.provenance, f"{result.analysis}.nc")))


def as_python(result: Result) -> str:
    return "\n".join(["import climgui", "", *_statements(result.provenance, "result")])


def _chosen(made: Provenance) -> list[tuple[Option, Any]]:
    """The selection and parameters that are not defaults."""
    params = () if made.analysis == EXTRACT else options_of(analysis_named(made.analysis).params)
    values = {**made.selection, **made.params}
    given = [(o, values[o.name]) for o in (*options_of(Selection), *params) if o.name in values]
    return [(o, value) for o, value in given if (tuple(value) if isinstance(value, list) else value) != o.default]


def _commands(made: Provenance, output: str) -> list[list[str]]:
    before, words = [], ["climgui", made.analysis, *(entry.path for entry in made.inputs)]
    reading = [(o, made.reading[o.name]) for o in options_of(ReadOptions) if o.name in made.reading]
    for declared, value in (*reading, *_chosen(made)):
        if declared.kind == "result":
            earlier, value = value, value["path"] or f"{declared.name}-for-{output}"
            if not earlier["path"]:
                before += _commands(Provenance.from_json(earlier["provenance"]), value)
        words += _words(declared, value)
    return [*before, [*words, "-o", output]]


def _words(declared: Option, value: Any) -> list[str]:
    if declared.type is bool:
        return [declared.flag if value else declared.flag.replace("--", "--no-")]
    if declared.kind == "numbers":
        value = ",".join(map(str, value))
    if value in (None, []):
        value, declared = "none", Option(None, "", name=declared.name)
    texts = map(str, value if declared.many else [value])
    return [word for t in texts for word in ([f"{declared.flag}={t}"] if t.startswith("-") else [declared.flag, t])]


def _statements(made: Provenance, name: str) -> list[str]:
    before, arguments = [], ["source"]
    for declared, value in _chosen(made):
        text = repr(value)
        if declared.kind == "result" and value["path"]:
            text = repr(value["path"])
        elif declared.kind == "result":
            text = f"{declared.name}_for_{name}"
            before += _statements(Provenance.from_json(value["provenance"]), text)
        arguments.append(f"{declared.name}={text}")
    opening = [*(repr(entry.path) for entry in made.inputs), *(f"{k}={v!r}" for k, v in made.reading.items())]
    return [
        *before,
        f"source = climgui.open({', '.join(opening)})",
        f"{name} = climgui.{made.analysis}({', '.join(arguments)})",
    ]
