"""Move three functions to a new module."""

from ..players import Hashline, OldNew, Row, find, text_of
from .checks import PYCPARSER, unit_tests

OLD, NEW = "pycparser/plyparser.py", "pycparser/templates.py"
LABEL = "split 64 lines into a new module"
TASK = f"Move parameterized, template and _create_param_rules, the end of {OLD}, to {NEW}, and fix the imports."
PACKAGE, check = PYCPARSER, unit_tests
PATTERN = "^def (parameterized|_create_param_rules)|^import warnings|plyparser import PLY"
NAMES, IMPORT = ", parameterized", "\nfrom .templates import parameterized"


def hashline(player: Hashline) -> None:
    rows = player.call("grep", pattern=PATTERN, path="pycparser", block=True)
    ours, user = [row for row in rows if row.path == OLD], find(rows, "plyparser import")
    edits = [
        {"op": "move", "pos": ours[0].anchor, "to_file": NEW},
        {"op": "append", "file_path": NEW, "lines": ["", ""]},
        {"op": "move", "pos": ours[1].anchor, "end": ours[-1].anchor, "to_file": NEW},
        {"op": "replace_text", "file_path": user.path, "pos": user.anchor, "old_text": NAMES, "new_text": IMPORT},
    ]
    player.call("edit", file_path=OLD, edits=edits)


def old_new(player: OldNew) -> None:
    hits = player.call("grep", pattern=PATTERN, path="pycparser")
    needed: list[Row] = [row for row in hits if row.path == OLD][:1]
    rows = player.call("read", file_path=OLD, offset=find(hits, "def parameterized").number)
    player.call("write", file_path=NEW, content=f"{text_of(needed)}\n\n{text_of(rows)}")
    player.change(OLD, text_of(rows), "")
    player.change(OLD, text_of(needed), "")
    player.unlock((user := find(hits, "plyparser import")).path)
    player.change(user.path, user.text, user.text.replace(NAMES, IMPORT))
