"""Where climgui keeps its own files."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return Path(os.environ.get("CLIMGUI_CACHE") or platformdirs.user_cache_dir("climgui", appauthor=False))


def settings_folder() -> Path:
    return Path(os.environ.get("CLIMGUI_SETTINGS") or platformdirs.user_config_dir("climgui", appauthor=False))


def resource(name: str) -> Path:
    """A shipped file: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources") / name
