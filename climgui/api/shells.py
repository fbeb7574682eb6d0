"""Quoting a command for the shell that it will be pasted into."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

_PLAIN = re.compile(r"[\w./\\:+-]+")  # means nothing to cmd or PowerShell
_WINDOWS_SHELLS = {"cmd.exe": "cmd", "powershell.exe": "powershell", "pwsh.exe": "powershell", "bash.exe": "posix"}


def _for_cmd(word: str) -> str:
    """In double quotes, which PowerShell reads alike unless they hold `$` or a backquote."""
    if _PLAIN.fullmatch(word):
        return word
    # Quotes do not stop %NAME% from being replaced, so such signs stand outside them, escaped.
    parts = word.split("%") if word.count("%") > 1 else [word]
    # The program's own parser halves backslashes that come before a quote.
    escaped = (re.sub(r'(\\+)(?="|$)', r"\1\1", part).replace('"', '""') for part in parts)
    return "^%".join(f'"{part}"' for part in escaped)


def _for_powershell(word: str) -> str:
    if _PLAIN.fullmatch(word) and not re.match(r"[\d+]|[-.]\d|-\w.*[.:]", word):  # 1d and 007 are numbers to it
        return word
    return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"


SHELLS: dict[str, Callable[[str], str]] = {"posix": shlex.quote, "cmd": _for_cmd, "powershell": _for_powershell}


def users_shell() -> str:
    """On Windows, the shell that started climgui, or else cmd."""
    if sys.platform != "win32":
        return "posix"
    import psutil

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if shell := _WINDOWS_SHELLS.get(parent.name().lower()):
                return shell
    return "cmd"


def command_line(words: Iterable[str], shell: str) -> str:
    return " ".join(map(SHELLS[shell], words))
