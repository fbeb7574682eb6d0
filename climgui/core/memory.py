"""Refusing work that cannot fit, before anything is allocated."""

import os

import psutil

from climgui.core.errors import ClimguiError


def memory_limit() -> float:
    """Bytes that one job may use: `CLIMGUI_MEMORY_GB`, or three quarters of what the process may have."""
    if stated := os.environ.get("CLIMGUI_MEMORY_GB"):
        return float(stated) * 1e9
    allowed = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            allowed = min(allowed, cap - process.memory_info().vms)
    return 0.75 * allowed


def format_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def require_memory(size: float, subject: str, remedy: str) -> None:
    limit = memory_limit()
    if size > limit:
        raise ClimguiError(
            f"{subject} would need {format_size(size)} of memory, and the limit is {format_size(limit)}. {remedy}"
        )
