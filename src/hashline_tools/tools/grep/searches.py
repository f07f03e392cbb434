"""Searches that a session remembers by id, so that `replace_hits` can act on exactly what they found."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest as digest

from ...errors import invalid, quoted
from ...workspace.workspace import Workspace
from ..wording import new_id
from .ripgrep import Query

__all__ = ["FileHits", "Search", "digest", "follow_renames", "recall", "remember"]

SEARCHES_KEPT = 32


class FileHits(NamedTuple):
    """Digests, never text."""

    lines: Sequence[int]
    starts: Sequence[int]  # the digest of each hit's `start`
    listed: Mapping[str, tuple[int, int]]  # by anchor: the hit's index, and the digest of its whole first line


class Search(NamedTuple):
    query: Query
    files: Mapping[str, FileHits]  # by path


def remember(workspace: Workspace, search: Search) -> str:
    name, files = new_id("s"), {path: tuple(hits) for path, hits in search.files.items()}
    workspace.memory.remember(f"search {name}", (tuple(search.query), workspace.host.directory, files))
    kept = [*(workspace.memory.recall("searches") or ()), name]
    for old in kept[:-SEARCHES_KEPT]:
        workspace.memory.remember(f"search {old}", None)
    workspace.memory.remember("searches", kept[-SEARCHES_KEPT:])
    return name


def follow_renames(workspace: Workspace, new_keys: Mapping[str, str]) -> None:
    """By the old keys. Hits go with a file that the session renames, as anchors do."""
    for name in workspace.memory.recall("searches") or ():
        query, directory, files = workspace.memory.recall(f"search {name}") or (None, "", {})
        names = [new_keys.get(os.path.normpath(os.path.join(directory, path)), path) for path in files]
        if names != list(files):
            names = [path.removeprefix(os.path.join(directory, "")).replace(os.sep, "/") for path in names]
            workspace.memory.remember(
                f"search {name}", (query, directory, dict(zip(names, files.values(), strict=True)))
            )


def recall(workspace: Workspace, name: str) -> Search:
    if not (record := workspace.memory.recall(f"search {name.strip()}")):
        raise invalid(f'This session has no search {quoted(name)}. Run grep, and use the "Search id" in its footer.')
    query, directory, files = record
    start = "" if directory == workspace.host.directory else directory
    return Search(Query(*query), {os.path.join(start, path): FileHits(*hits) for path, hits in files.items()})
