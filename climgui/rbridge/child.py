"""The program that runs R. It answers one JSON request a line, and ends when its input closes.

R lives in a process of its own because it only works on the thread that started it, its `quit()` or a crash
takes the whole process along, and killing that process is the only sure way to cancel it.
"""

import json
import os
import sys
from typing import Any


def to_r(value: Any) -> Any:
    """Values cross as data and never as code, so users' text stays text."""
    from rpy2 import rinterface, robjects

    if value is None:
        return robjects.NULL
    if isinstance(value, dict):
        return robjects.ListVector({name: to_r(item) for name, item in value.items()})
    items = value if isinstance(value, list) else [value]
    for kind, vector in ((bool, rinterface.BoolSexpVector), (str, rinterface.StrSexpVector)):
        if items and isinstance(items[0], kind):
            return vector(items)
    return rinterface.FloatSexpVector(items)


def from_r(value: Any) -> Any:
    """A named list becomes a dict, and a vector a list."""
    from rpy2 import rinterface

    if isinstance(value, rinterface.NULLType):
        return None
    if isinstance(value, rinterface.ListSexpVector):
        return {name: from_r(item) for name, item in zip(value.do_slot("names"), value, strict=True)}
    missing = (rinterface.NA_Integer, rinterface.NA_Logical, rinterface.NA_Character)
    return [None if any(item is na for na in missing) else item for item in value]


def answer(request: dict[str, Any]) -> dict[str, Any]:
    from rpy2 import robjects
    from rpy2.rinterface_lib.embedded import RRuntimeError

    try:
        function = robjects.r["get"](request["function"], mode="function")
        value = function(**{name: to_r(item) for name, item in request["arguments"].items()})
        return {"value": from_r(value) if request["wanted"] else None}
    except RRuntimeError as error:
        return {"error": " ".join(str(error).split())}


def main() -> None:
    # What R prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
