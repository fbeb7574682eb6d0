"""Quoting a command for the shell that it will be pasted into."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

_PLAIN = re.compile(r"[\w./\\:+-]+")  # means nothing to cmd or PowerShell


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
    """As for cmd where that is right too, so that most commands work in both."""
    if not re.search(r'[$`"“”„%]|\\$', word):
        return _for_cmd(word)
    return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"


SHELLS: dict[str, Callable[[str], str]] = {"posix": shlex.quote, "cmd": _for_cmd, "powershell": _for_powershell}


def users_shell() -> str:
    """On Windows, the shell that started climgui, by what it leaves in the environment; cmd if none did."""
    if sys.platform != "win32" or "MSYSTEM" in os.environ:  # Git Bash
        return "posix"
    has_own_modules = str(Path.home()).casefold() in os.environ.get("PSMODULEPATH", "").casefold()
    return "powershell" if has_own_modules and "PROMPT" not in os.environ else "cmd"


def command_line(words: Iterable[str], shell: str) -> str:
    return " ".join(map(SHELLS[shell], words))
