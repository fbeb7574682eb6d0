"""Writes docs/reference.md from the declared options: `uv run python docs/make_reference.py`."""

from pathlib import Path

from climgui.analyses import all_analyses
from climgui.cli.parser import OTHER_COMMANDS, command_parser, explain, metavar
from climgui.core.options import options_of
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions

ENVIRONMENT = {
    "CLIMGUI_CACHE": "The cache folder, in place of the system's usual one.",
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
        flag = declared.flag.replace("--", "--no-") if declared.default is True else declared.flag
        yield f"{flag} {metavar(declared)}".strip(), explain(declared) + limits


def output_rows():
    group = next(group for group in command_parser("rerun")._action_groups if group.title == "output")
    for action in group._group_actions:
        value = action.metavar or "|".join(action.choices or ())
        yield " ".join([action.option_strings[0], *([value] if isinstance(value, str) else value)]).strip(), action.help


def reference():
    lines = [
        "# Reference",
        "",
        "Made by `docs/make_reference.py`. Each flag is also a form field and a Python keyword. Durations carry a",
        "unit, as in `30min`, `72h` or `3d`. The word `none` empties an option that has a default.",
        "",
    ]
    for name, analysis in all_analyses().items():
        lines += [f"## climgui {name}", "", analysis.help, "", *table("Option", option_rows(analysis.params))]
    sections = {
        "Other commands": table("Command", ((f"climgui {name}", text) for name, text in OTHER_COMMANDS.items())),
        "Selection and preparation": table("Option", option_rows(Selection)),
        "Corrections to how files are read": table("Option", option_rows(ReadOptions)),
        "Output": table("Option", output_rows()),
        "Environment": table("Variable", ENVIRONMENT.items()),
    }
    return "\n".join([*lines, *(line for title, body in sections.items() for line in (f"## {title}", "", *body))])


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
