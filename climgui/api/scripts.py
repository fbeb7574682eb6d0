"""A result as the command, or the Python, that makes it. A result that it builds on, if never saved, is made first."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from climgui.analyses import analysis_named
from climgui.api.shells import command_line, users_shell
from climgui.core.errors import flag_of
from climgui.core.figure_style import FigureStyle, style_under
from climgui.core.options import Option, Options, options_of
from climgui.core.provenance import InputRecord, Provenance
from climgui.core.result import Result
from climgui.data.selection import Selection
from climgui.io.locations import portable
from climgui.io.read_options import ReadOptions
from climgui.io.results import holds_result


def as_command(result: Result, shell: str | None = None, folder: Path | None = None) -> str:
    """One line a run. Data that were in memory stand as FILE. If figures have styles, it saves the figures too.

    Args:
        result: Of any analysis.
        shell: `posix`, `cmd` or `powershell`. Left out: the user's own.
        folder: For a command that others will read: inputs are named as a file saved in this folder names them.
    """
    made, shell = _without_overwritten(result.provenance), shell or users_shell()
    taken = {Path(path).name for path in made.paths()}
    names = (f"{result.analysis}{ending}.nc" for ending in chain([""], map("-{}".format, count(2))))
    output = next(name for name in names if name not in taken)
    commands = _commands(portable(made, folder) if folder else made, output)
    commands[-1] += _figure_words(result)
    return "\n".join(command_line(words, shell) for words in commands)


def as_python(result: Result) -> str:
    """Data that were in memory stand as a variable named after their role."""
    return "\n".join(["import climgui", "", *_statements(_without_overwritten(result.provenance), "result")])


def _without_overwritten(made: Provenance) -> Provenance:
    """An earlier result whose file no longer holds it counts as never saved."""

    def checked(entry: InputRecord) -> InputRecord:
        if not entry.result:
            return entry
        is_there = entry.saved_at and holds_result(Path(entry.saved_at), entry.fingerprint)
        return replace(entry, result=_without_overwritten(entry.result), saved_at=entry.saved_at if is_there else None)

    return replace(made, inputs=tuple(map(checked, made.inputs)))


def _changed(owner: type[Options], values: Mapping[str, Any]) -> list[tuple[Option, Any]]:
    given = [(o, values[o.name]) for o in options_of(owner) if o.name in values]
    return [(o, value) for o, value in given if (tuple(value) if isinstance(value, list) else value) != o.default]


def _options_of_input(entry: InputRecord) -> list[tuple[Option, Any]]:
    return _changed(ReadOptions, entry.reading) + _changed(Selection, entry.selection)


def _commands(made: Provenance, output: str) -> list[list[str]]:
    analysis, before = analysis_named(made.analysis), list[list[str]]()

    def files_of(entry: InputRecord) -> list[str]:
        if entry.result and not entry.saved_at:
            file = f"{entry.role}-{len(before) + 1}-for-{output}"
            before.extend(_commands(entry.result, file))
            return [file]
        return [file.path for file in entry.files] or [entry.saved_at or "FILE"]

    words = ["climgui", made.analysis, *files_of(made.data)]
    for declared, value in _options_of_input(made.data) + _changed(analysis.params, made.params):
        words += _words(declared, declared.flag, value)
    for role in analysis.roles:
        for entry in made.under(role.name):
            first, *others = files_of(entry)
            words += [role.flag, first, *(word for file in others for word in (role.flag_for("and"), file))]
            for declared, value in _options_of_input(entry):
                words += _words(declared, role.flag_for(declared.name), value)
    return [*before, [*words, "-o", output]]


def _figure_words(result: Result) -> list[str]:
    styles, words = result.provenance.figure_styles, list[str]()
    for offer in result.offers() if styles else ():
        if changed := _changed(FigureStyle, style_under(styles, offer.name).to_json()):
            words += ["--figure", offer.name]
        for declared, value in changed:
            words += _words(declared, flag_of(f"figure_{declared.name}"), value)
    return ["--figures", "figures", *words] if words else []


def _words(declared: Option, flag: str, value: Any) -> list[str]:
    if declared.type is bool:
        return [flag if value else flag.replace("--", "--no-")]
    if value in (None, []):
        return [flag, "none"]
    if declared.kind == "numbers":
        value = ",".join(map(str, value))
    texts = map(str, value if declared.many else [value])
    return [word for text in texts for word in ([f"{flag}={text}"] if text.startswith("-") else [flag, text])]


def _statements(made: Provenance, name: str) -> list[str]:
    analysis, before = analysis_named(made.analysis), list[str]()

    def expression(entry: InputRecord) -> str:
        if entry.result and not entry.saved_at:
            variable = f"{entry.role}_{len(before) + 1}_for_{name}"
            before.extend(_statements(entry.result, variable))
            return variable
        paths = [entry.saved_at] if entry.saved_at else [file.path for file in entry.files]
        return repr(paths if paths[1:] else paths[0]) if paths else entry.role

    def keywords(options: list[tuple[Option, Any]]) -> list[str]:
        return [f"{declared.name}={value!r}" for declared, value in options]

    def as_input(entry: InputRecord) -> str:
        own = keywords(_options_of_input(entry))
        return f"climgui.Input({', '.join([expression(entry), *own])})" if own else expression(entry)

    arguments = [
        expression(made.data),
        *keywords(_options_of_input(made.data) + _changed(analysis.params, made.params)),
    ]
    for role in analysis.roles:
        if given := list(map(as_input, made.under(role.name))):
            arguments.append(f"{role.name}=[{', '.join(given)}]" if role.many else f"{role.name}={given[0]}")
    call = f"climgui.{made.analysis}({', '.join(arguments)})"
    for method, given_to in (("renamed", made.cluster_names), ("recoloured", made.cluster_colours)):
        if given_to:
            call += f".{method}({ {int(cluster): value for cluster, value in given_to.items()} })"
    if made.figure_styles:
        call += f".with_styles({made.figure_styles!r})"
    return [*before, f"{name} = {call}"]
