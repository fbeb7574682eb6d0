"""What this computer offers: memory, and folders for climgui's own files."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from climgui.core.errors import ClimguiError


def memory_limit() -> float:
    """Bytes that one job may use: `CLIMGUI_MEMORY_GB`, or three quarters of what the process may have."""
    import psutil  # which the command line's help does without

    if (stated := stated_bytes("CLIMGUI_MEMORY_GB")) is not None:
        return stated
    allowed = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            allowed = min(allowed, cap - process.memory_info().vms)
    return 0.75 * allowed


def stated_bytes(variable: str) -> float | None:
    """The size that an environment variable gives in gigabytes; `None` if it is not set."""
    if not (text := os.environ.get(variable, "").strip()):
        return None
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise ClimguiError(f"The environment variable {variable} is {text!r}. Set it to a number of gigabytes, such as 8.")


def format_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def require_memory(size: float, subject: str, remedy: str, *options: str) -> None:
    """Refuse work that cannot fit, before anything is allocated. `options` are those that the remedy names."""
    limit = memory_limit()
    if size > limit:
        raise ClimguiError(
            f"{subject} would need {format_size(size)} of memory, and the limit is {format_size(limit)}. {remedy}",
            *options,
        )


_PACKAGE = Path(__file__).resolve().parents[1]


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return _stated_folder("CLIMGUI_CACHE") or platformdirs.user_cache_path("climgui", appauthor=False)


def settings_folder() -> Path:
    return _stated_folder("CLIMGUI_SETTINGS") or platformdirs.user_config_path("climgui", appauthor=False)


def _stated_folder(variable: str) -> Path | None:
    text = os.environ.get(variable)
    return Path(text).expanduser().absolute() if text else None


def resource(name: str) -> Path:
    """A shipped file: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources") / name
