"""Rename a class that is used everywhere. The search lists only some hits, so the edit takes a `confirm`."""

from ..players import Hashline, OldNew
from .checks import PYCPARSER, unit_tests

OLD, NEW = "TypeDecl", "TypeDeclarator"
LABEL = "rename: 243 places, 10 files"
TASK = f"Rename {OLD} to {NEW}."
PACKAGE, check = PYCPARSER, unit_tests


def hashline(player: Hashline) -> None:
    player.call("grep", pattern=OLD)
    player.confirmed(edits=[{"op": "replace_hits", "id": player.last_id, "new_text": NEW}])


def old_new(player: OldNew) -> None:
    for path in dict.fromkeys(row.path for row in player.call("grep", pattern=OLD)):
        player.unlock(path)
        player.call("edit", file_path=path, old_string=OLD, new_string=NEW, replace_all=True)
