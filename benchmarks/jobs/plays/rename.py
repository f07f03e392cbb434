"""Rename a function across files."""

from itertools import groupby

from ..players import FourOps, Hashline, OldNew, Player, Row

OLD, NEW = "cpp_supported", "has_native_cpp"
LABEL = "(a) rename: 10 places, 4 files"
TASK = f"Rename {OLD} to {NEW}."


def uses(player: Player) -> dict[str, list[Row]]:
    return {path: list(rows) for path, rows in groupby(player.call("grep", pattern=OLD), lambda row: row.path)}


def hashline(player: Hashline) -> None:
    uses(player)
    player.call("edit", edits=[{"op": "replace_hits", "id": player.last_id, "new_text": NEW}])


def four_ops(player: FourOps) -> None:
    for path, rows in uses(player).items():
        edits = [{"op": "replace", "pos": row.anchor, "lines": [row.text.replace(OLD, NEW)]} for row in rows]
        player.call("edit", file_path=path, edits=edits)


def old_new(player: OldNew) -> None:
    for path, rows in uses(player).items():
        player.unlock(path)
        everywhere = {"replace_all": True} if len(rows) > 1 else {}
        player.call("edit", file_path=path, old_string=OLD, new_string=NEW, **everywhere)
