"""Rules that hold over all the source."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import climgui
from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions

PACKAGE = Path(climgui.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def texts_in(node):
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]


def test_no_class_name_has_two_meanings():
    homes = defaultdict(list)
    for path, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path))
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if paths[1:]} == {}


def test_an_error_that_names_a_flag_carries_its_option():
    owners = (ReadOptions, Selection, *(analysis.params for analysis in all_analyses().values()))
    flags = {declared.flag: declared.name for owner in owners for declared in options_of(owner)}
    flags |= {"--overwrite": "overwrite", "--inputs": "inputs"}  # keywords of saving and rerunning
    roles = [role for analysis in all_analyses().values() for role in analysis.roles]
    flags = {role.flag_for(name): role.name for role in roles for name in flags.values()} | flags
    named, bare = 0, []
    for path, tree in TREES.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
            if path.parts[0] != "cli" and ast.unparse(call.func).endswith(("Error", "note", "notes.append")):
                carried = [text for argument in call.args[1:] for text in texts_in(argument)]
                for flag in re.findall(r"(?<!\S)--[a-z][a-z-]+", " ".join(texts_in(call.args[0]))):
                    named += 1
                    if flags.get(flag) not in carried:
                        bare.append(f"{path}:{call.lineno} {flag}")
    assert named > 10
    assert bare == []
