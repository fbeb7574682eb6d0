"""What the bundle does without: the parts of its libraries that climgui never loads, and their symbol tables."""

import re
import subprocess
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # as PyInstaller lists a file: its place in the bundle, its source, and its kind

UNUSED_MODULES = [
    *("tkinter", "readline", "sqlite3", "curses", "rpy2", "dask", "distributed", "mypy", "pytest", "hypothesis"),
    *("pygments", "pyqtgraph.opengl", "pyqtgraph.examples", "PIL._avif", "PIL._webp", "PIL._imagingft"),
    *("PIL._imagingcms", "PIL._imagingtk", "PySide6.QtNetwork", "PySide6.QtDBus", "PySide6.QtTest"),
    *(f"pyarrow.{part}" for part in ("flight", "_flight", "_s3fs", "_gcsfs", "_azurefs", "_hdfs", "tests", "cuda")),
    *(f"pyarrow.{part}" for part in ("dataset", "parquet", "orc", "substrait", "_substrait", "_orc", "_parquet")),
]
_UNUSED_FILES = re.compile(
    r"\.(hpp|cc|pxd|pxi|pyx|pyi|a|lib|cmake|pc)$|^pyarrow/(include|src|tests)/|^pyarrow/_(dataset|parquet)"
    r"|^(eccodeslib|eckitlib)/bin/|^sklearn/datasets/(data|images|descr)/|^matplotlib/mpl-data/sample_data/"
    r"|^tslearn/.*\.npz$|Qt/translations/|PySide6/translations/"
    r"|plugins/(egldeviceintegrations|generic|tls|networkinformation)/|plugins/.*(gtk3|eglfs|vnc|linuxfb|minimalegl)"
    r"|plugins/.*(vkkhr|virtualkeyboard|qpdf|qtiff|qwebp)"
)
# Python modules, Qt's plugins, and the libraries that are opened by name.
_LOADED_BY_NAME = re.compile(r"\.(cpython-[\w-]+|abi3)\.so$|/plugins/|^(eccodeslib|eckitlib|llvmlite)/|^libpython")
_LEAST_STRIPPED_BYTES = 500_000


def slimmed(binaries: list[Entry], datas: list[Entry], work: Path) -> tuple[list[Entry], list[Entry]]:
    """PyInstaller's two lists without what is unused. Stripped copies of libraries are made in `work`."""
    files = [entry for entry in binaries + datas if not _UNUSED_FILES.search(Path(entry[0]).as_posix())]
    if sys.platform == "linux":
        files = [_stripped(entry, work) for entry in _without_unlinked(files)]
    places = {Path(place) for place, _, _ in files}
    files = [entry for entry in files if entry[2] != "SYMLINK" or Path(entry[0]).parent / entry[1] in places]
    return [entry for entry in files if entry[2] != "DATA"], [entry for entry in files if entry[2] == "DATA"]


def _without_unlinked(files: list[Entry]) -> list[Entry]:
    """Without the shared libraries that nothing in the bundle links to."""
    needed = set()
    for place, source, kind in files:
        if kind == "EXTENSION" or (kind == "BINARY" and _LOADED_BY_NAME.search(place)):
            needed |= {Path(place).name, *(Path(name).name for name, _ in get_imports(source))}
    return [entry for entry in files if entry[2] != "BINARY" or Path(entry[0]).name in needed]


def _stripped(entry: Entry, work: Path) -> Entry:
    """strip breaks some libraries that a wheel's maker has patched, so the copy is used only if it loads as before."""
    place, source, kind = entry
    if kind not in ("BINARY", "EXTENSION") or Path(source).stat().st_size < _LEAST_STRIPPED_BYTES:
        return entry
    copy = work / "stripped" / place
    copy.parent.mkdir(parents=True, exist_ok=True)
    complaints = subprocess.run(["strip", "-o", copy, source], capture_output=True).stderr
    is_sound = not complaints and subprocess.run(["ldd", copy], capture_output=True).returncode == 0
    return (place, str(copy), kind) if is_sound and copy.stat().st_size < Path(source).stat().st_size else entry
