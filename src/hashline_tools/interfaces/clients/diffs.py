"""An edit's diff, on its way to the user. A client gives a hook only what the model saw, so it goes by a file."""

import json
import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ...hosts.state import state_directory
from ...session import ToolResult
from ..terminal import harmless

_LINES, _WIDTH, _CHARACTERS = 120, 200, 9000
_LARGEST_FILE = 16 << 20
_SECONDS_KEPT = 60


def for_the_user(result: ToolResult) -> str:
    changes = [file.change for file in getattr(result.value, "files", ())]
    if any(side and side.size > _LARGEST_FILE for change in changes for side in (change.before, change.after)):
        return "(The diff is too large to show.)"
    diff = "" if getattr(result.value, "dry_run", False) else getattr(result.value, "diff", "")
    lines = diff.replace("\r\n", "\n").split("\n")[:-1]
    short = [line[:_WIDTH] + "..." * (len(line) > _WIDTH) for line in lines[:_LINES]]
    shown = harmless("\n".join(short))[:_CHARACTERS]
    left = len(lines) - shown.count("\n") - 1
    return shown + f"\n({left:,} more lines)" * (left > 0)


def leave(arguments: object, diff: str) -> None:
    with suppress(OSError):  # the edit is done, whether or not it can be shown
        discard_old()
        _place(arguments).write_bytes(diff.encode("utf-8", "replace"))


def take(arguments: object) -> str:
    try:
        diff = (place := _place(arguments)).read_bytes().decode()
        place.unlink()
    except OSError:
        return ""
    return diff


def discard_old() -> None:
    """Those that no hook came for."""
    with suppress(OSError):
        for entry in list(os.scandir(state_directory("diffs"))):
            if entry.stat().st_mtime < time.time() - _SECONDS_KEPT:
                os.unlink(entry)


def _place(arguments: object) -> Path:
    return Path(state_directory("diffs"), sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest())
