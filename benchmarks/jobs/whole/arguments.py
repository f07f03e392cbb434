"""Swap a method's two arguments, in its definition and at every call. Most of the calls span lines."""

import ast
from contextlib import suppress

from ..players import Hashline, OldNew, Row, text_of
from .checks import PYCPARSER, unit_tests

BASE, OLD, NEW = "pycparser/plyparser.py", "(self, msg, coord)", "(self, coord, msg)"
LABEL = "swap two arguments: 10 calls, 6 on several lines"
TASK = f"In {BASE}, change _parse_error{OLD} to _parse_error{NEW}, and its callers."
PACKAGE, check = PYCPARSER, unit_tests
CALL = "self._parse_error("


def hashline(player: Hashline) -> None:
    player.call("grep", pattern=f"{CALL}$A, $B)", structural=True)
    edits = [
        {"op": "replace_hits", "id": player.last_id, "new_text": f"{CALL}$B, $A)"},
        {"op": "replace_text", "file_path": BASE, "old_text": OLD, "new_text": NEW},
    ]
    player.confirmed(edits=edits)


def old_new(player: OldNew) -> None:
    hits = player.call("grep", pattern=r"self\._parse_error\(")
    calls = [
        _call_in([hit]) or _call_in(player.call("read", file_path=hit.path, offset=hit.number, limit=4)) for hit in hits
    ]
    for hit, (old, new) in zip(hits, calls, strict=True):
        player.change(hit.path, old, new)
    player.unlock(BASE)
    player.change(BASE, OLD, NEW)


def _call_in(rows: list[Row]) -> tuple[str, str] | None:
    """The call that starts on the first row, as it is and as it should be. None if the rows end before it does."""
    for count in range(1, len(rows) + 1):
        with suppress(SyntaxError):
            call = ast.parse(old := text_of(rows[:count]).strip(), mode="eval").body
            assert isinstance(call, ast.Call)
            first, second = (ast.get_source_segment(old, argument) for argument in call.args)
            return old, f"{CALL}{second}, {first})"
    return None
