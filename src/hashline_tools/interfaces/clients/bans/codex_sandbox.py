"""Codex starts a server outside its sandbox, but sends that sandbox with each call if the server asks for it."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from ....hosts.paths import is_inside
from ....workspace.access import Ban
from ..record import Call

CAPABILITY = "codex/sandbox-state-meta"

_UNREADABLE = "is denied by Codex's sandbox. Ask the user."
_READ_ONLY = "is read-only in Codex's sandbox. Ask the user to allow writes there."
_UNKNOWN = "cannot be written: this Codex does not say what its sandbox allows. Ask the user to update it."
_STRICTNESS = {"write": 0, "read": 1}


def bans(call: Call) -> Iterator[Ban]:
    profile = call.meta.get(CAPABILITY, {}).get("permissionProfile")
    if not profile:
        # An entry that was written by hand has its approval prompt on.
        yield from [Ban(lambda path: True, _UNKNOWN, only_writes=True)] * call.is_installed
        return
    files = profile.get("file_system", {})
    if profile.get("type") in ("disabled", "external") or files.get("type") == "unrestricted":
        return
    places, globs = list[tuple[str, str]](), list[str]()
    for entry in files.get("entries", ()):
        if entry["path"]["type"] == "glob_pattern":
            globs.append(entry["path"]["pattern"].replace(os.sep, "/"))
        elif (place := _place(entry["path"], call.directory)) is not None:
            places += [(spelling, entry["access"]) for spelling in {place, place and os.path.realpath(place)}]
    # The deepest place decides, and of two the stricter.
    places.sort(key=lambda found: (len(found[0]), _STRICTNESS.get(found[1], 2)), reverse=True)

    def access(path: str) -> str:
        # Some disks ignore case.
        return next((given for place, given in places if not place or is_inside(path.lower(), place.lower())), "deny")

    yield Ban(lambda path: access(path) not in _STRICTNESS, _UNREADABLE)
    yield Ban(lambda path: access(path) != "write", _READ_ONLY, only_writes=True)
    if globs:
        from ....workspace.patterns import Patterns

        yield Ban(Patterns(globs, call.directory).covers, _UNREADABLE)


def _place(path: Mapping[str, Any], directory: str) -> str | None:
    """An empty one is everywhere."""
    if path["type"] == "path":
        return str(path["path"])
    kind, below = path["value"]["kind"], path["value"].get("subpath") or ""
    project = os.path.normpath(os.path.join(directory, below))
    return {"root": "", "project_roots": project, "slash_tmp": "/tmp", "tmpdir": tempfile.gettempdir()}.get(kind)
