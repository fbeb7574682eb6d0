"""`climgui report`: one report across saved results, or those of a project."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from climgui.analyses import result_type
from climgui.analyses.run import load
from climgui.api.outputs import report_target, save_report
from climgui.cli.commands import progress_bar
from climgui.core.errors import ClimguiError
from climgui.core.study import STUDY_TEXTS, Section, Study, planned_study
from climgui.io.project_names import PROJECT_SUFFIX
from climgui.io.projects import load_project
from climgui.io.targets import check_targets, with_sidecars


def report(arguments: Namespace) -> None:
    targets = [report_target(name) for name in arguments.output]
    studies = [_study_in(name) for name in arguments.saved]
    sections = [section for study in studies for section in study.sections()]
    texts = {name: next(filter(None, (getattr(each, name) for each in studies)), "") for name in STUDY_TEXTS}
    texts |= {name: getattr(arguments, name) for name in texts if getattr(arguments, name) is not None}
    if arguments.text_file:
        texts["text"] = _text_in(Path(arguments.text_file))
    every = arguments.all_figures or any(study.all_figures for study in studies)
    study = Study(_as_typed(sections, arguments), all_figures=every, **texts)
    inputs = [*arguments.saved, *(name for section in sections for name in section.result.provenance.paths())]
    if arguments.text_file:
        inputs.append(arguments.text_file)
    check_targets(with_sidecars(targets), inputs, arguments.overwrite)
    for path in targets:
        with progress_bar(quiet=arguments.quiet) as progress:
            save_report(study, path, progress, overwrite=arguments.overwrite)
        if not arguments.quiet:
            print(f"Saved {path}")


def _study_in(name: str) -> Study:
    """Of a project, the report as it was last planned in the window."""
    if Path(name).suffix.lower() != PROJECT_SUFFIX:
        return Study([load(name)])
    project = load_project(name, result_type)
    if project.damaged:
        raise ClimguiError(" ".join(project.damaged.values()))
    tabs = dict(enumerate(project.state.get("results", ())))
    numbered = [(tabs.get(at, {}).get("number", at + 1), result) for at, result in enumerate(project.results)]
    return planned_study(project.state.get("report", {}), numbered)


def _text_in(path: Path) -> str:
    try:
        return path.expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ClimguiError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise ClimguiError(f"{path} is not plain text in UTF-8. Save it as such.") from None


def _as_typed(sections: list[Section], arguments: Namespace) -> list[Section]:
    sections = list(sections)
    for flag, field in (("heading", "title"), ("summary", "summary"), ("comment", "text"), ("show", "figures")):
        for number, text in getattr(arguments, flag):
            if number not in map(str, range(1, len(sections) + 1)):
                raise ClimguiError(
                    f"There is no result {number!r} for its {flag}. Give its position, from 1 to {len(sections)}."
                )
            value: Any = [name.strip() for name in text.split(",") if name.strip()] if field == "figures" else text
            sections[int(number) - 1] = replace(sections[int(number) - 1], **{field: value})
    return sections
