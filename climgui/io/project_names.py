"""What the window must know of a project's file before the libraries that read one are loaded."""

from pathlib import Path

PROJECT_SUFFIX = ".climgui"
PROJECT_INDEX = "project.json"


def changed_elsewhere(path: Path) -> str:
    return f"{path.name} was changed by another window or program since it was opened here."
