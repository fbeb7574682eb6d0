"""The licences of everything that goes into a bundle."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

Entry = tuple[str, str]  # a heading, and the licence's text


def licences(bundled_files: Iterable[str]) -> str:
    files = {Path(file).resolve() for file in bundled_files}
    credits = Path(__file__).parents[1] / "resources/CREDITS.md"
    entries = [
        (f"Python {sys.version.split()[0]}: PSF-2.0", _read(Path(sysconfig.get_path("stdlib"), "LICENSE.txt"))),
        ("Coastlines, example data and colours", _read(credits)),
        *sorted(_python_packages(files), key=lambda entry: entry[0].lower()),
        *_system_packages(files),
    ]
    index = "\n".join(heading for heading, _ in entries)
    return "\n\n".join([f"This bundle contains:\n\n{index}", *(f"{'=' * 80}\n{h}\n\n{text}" for h, text in entries)])


def _python_packages(files: set[Path]) -> Iterator[Entry]:
    for package in metadata.distributions():
        own = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if package.name != "climgui" and own & files:
            texts = sorted(file for file in own if re.match(r"licen[cs]e|copying|notice", file.name, re.IGNORECASE))
            text = "\n\n".join(_read(file) for file in texts if file.suffix not in (".py", ".pyc"))
            yield f"{package.name} {package.version}: {_licence_name(package)}", text


def _licence_name(package: metadata.Distribution) -> str:
    facts = package.metadata
    classes = [line.rpartition(":: ")[2] for line in facts.get_all("Classifier", []) if line.startswith("License ::")]
    stated = facts.get("License", "").strip().partition("\n")[0]
    return facts.get("License-Expression") or ", ".join(classes) or stated or "see its text"


def _system_packages(files: set[Path]) -> Iterator[Entry]:
    """The libraries that are copied from a Debian or Ubuntu system."""
    patterns = [f"*/{file.name}" for file in files if file.is_relative_to("/usr/lib") and ".so" in file.name]
    if patterns and shutil.which("dpkg-query"):
        owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
        for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            yield f"{name} (system library): see its text", _read(Path("/usr/share/doc", name, "copyright"))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
