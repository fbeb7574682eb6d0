"""Calling R functions in a child process that can be cancelled and may crash. Only `child` imports rpy2."""

import contextlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Self

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

R_LIBRARIES = ("dplyr", "tidyr", "plyr", "lubridate", "zoo", "forecast", "MASS")  # that weathergen.R loads


def search_path() -> str:
    """A conda environment keeps R beside Python, and is not on PATH when started from a desktop entry."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def missing_for_r() -> list[str]:
    """What keeps R from starting, each with its remedy."""
    if getattr(sys, "frozen", False):
        return ["The desktop bundle cannot call R. Use the conda environment of packaging/environment.yml."]
    missing = []
    if not (os.environ.get("R_HOME") or shutil.which("R", path=search_path())):
        missing.append("R is not on PATH. Install R, or use the conda environment of packaging/environment.yml.")
    if not importlib.util.find_spec("rpy2"):
        missing.append('rpy2 is not installed. With R in place, run `pip install ".[r]"` in the climgui folder.')
    return missing


class RProcess:
    """One R process, for one thread at a time. `library` is a further folder of R packages."""

    def __init__(self, progress: Progress, library: str | None = None) -> None:
        if missing := missing_for_r():
            raise ClimguiError(" ".join(missing))
        self._progress = progress
        self._scratch = tempfile.TemporaryDirectory(prefix="climgui-r-")  # a killed R cannot tidy up itself
        self._log = Path(self._scratch.name, "log.txt")
        libraries = os.pathsep.join(filter(None, [library, os.environ.get("R_LIBS")]))
        settings = {"PATH": search_path(), "R_LIBS": libraries, "TMPDIR": self._scratch.name, "TZ": "UTC"}
        with self._log.open("wb") as log:
            self.child = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | settings,
            )
        self._talker = ThreadPoolExecutor(1, "climgui-r")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self._talker.shutdown()
        with contextlib.suppress(OSError):  # a request that R never read is still in the pipe
            self.child.__exit__(None, None, None)
        self.child.wait()
        self._scratch.cleanup()

    def source(self, script: Path) -> None:
        """Define the functions of an R script."""
        self._ask("source", {"file": str(script)}, wanted=False)

    def call(self, function: str, /, **arguments: Any) -> Any:
        """Numbers, text, arrays and dicts of them go in. A vector comes back as a list, a named list as a dict."""
        return self._ask(function, arguments, wanted=True)

    def _ask(self, function: str, arguments: dict[str, Any], wanted: bool) -> Any:
        request = {"function": function, "arguments": arguments, "wanted": wanted}
        exchange = self._talker.submit(self._exchange, json.dumps(request, default=lambda array: array.tolist()))
        while not wait([exchange], timeout=0.05).done:
            self._progress.check()
        if not exchange.result().endswith(b"\n"):
            last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:]
            raise ClimguiError(
                f"R stopped unexpectedly (exit status {self.child.wait()}). {' '.join(last_words)} "
                "Run `climgui doctor` to check R, and try again."
            )
        reply = json.loads(exchange.result())
        if "error" in reply:
            raise ClimguiError(f"R reported: {reply['error']}")
        return reply["value"]

    def _exchange(self, request: str) -> bytes:
        assert self.child.stdin and self.child.stdout
        try:
            self.child.stdin.write(request.encode() + b"\n")
            self.child.stdin.flush()
        except OSError:
            return b""
        return self.child.stdout.readline()


def missing_packages(r: RProcess) -> list[str]:
    """The R packages that the weathergen engine lacks, with the remedies."""
    absent = [name for name in (*R_LIBRARIES, "weathergen") if r.call("system.file", package=name) == [""]]
    missing = []
    if libraries := [name for name in absent if name != "weathergen"]:
        missing.append(f"R lacks the libraries {', '.join(libraries)}. Install them from CRAN or conda-forge.")
    if "weathergen" in absent:
        missing.append(
            f"The R package weathergen is in none of R's libraries ({', '.join(r.call('.libPaths'))}). Install it as "
            "https://github.com/walkerjeffd/weathergen says, or name its folder in the preferences or in R_LIBS."
        )
    return missing


def load_weathergen(r: RProcess) -> None:
    """Define the functions of weathergen.R in this process, or refuse with what is missing."""
    if missing := missing_packages(r):
        raise ClimguiError("The weathergen engine cannot run. " + " ".join(missing))
    r.source(Path(__file__).with_name("weathergen.R"))


def missing_for_weathergen(library: str | None) -> list[str]:
    """Empty when all is there. This starts R, which takes about a second."""
    if missing := missing_for_r():
        return missing
    try:
        with RProcess(Progress(), library) as r:
            return missing_packages(r)
    except ClimguiError as error:
        return [str(error)]
