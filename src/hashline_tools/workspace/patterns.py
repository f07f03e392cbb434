"""Globs on paths, read as a .gitignore's are, with braces too. Case never matters, since some disks ignore it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePath
from unicodedata import normalize

from wcmatch import glob as wildcards

from .long_paths import plain

_FLAGS = wildcards.GLOBSTAR | wildcards.DOTGLOB | wildcards.BRACE | wildcards.IGNORECASE | wildcards.FORCEUNIX


class Patterns:
    """The last glob that matches a path, or a directory above it, decides. One that starts with `!` excepts it."""

    def __init__(self, globs: Sequence[str], directory: str) -> None:
        self._directory = _as_prefix(directory)
        self._rules = [
            (glob.startswith("!"), prefix, _compiled(rest))
            for glob in reversed(globs)
            for prefix, rest in _places(glob.removeprefix("!"), directory)
        ]

    def covers(self, path: str) -> bool:
        return self._verdict(path) is True

    def excepts(self, path: str) -> bool:
        return self._verdict(path) is False

    def _verdict(self, path: str) -> bool | None:
        path = _as_prefix(path)
        # A bare name counts anywhere, but not in the directories above the project.
        anywhere = self._directory if path.startswith(self._directory) else path[: path.index("/") + 1]
        for is_exception, prefix, pattern in self._rules:
            start = prefix or anywhere
            if path.startswith(start) and (not pattern or pattern.match(path[len(start) : -1])):
                return not is_exception
        return None


def _places(glob: str, directory: str) -> Iterator[tuple[str, str]]:
    """Where a glob starts ("" is anywhere), and the rest of it."""
    if "/" not in (glob := glob.rstrip("/") or "**") or glob.startswith("**/"):
        yield "", f"**/{glob}"
        return
    parts = glob.split("/")
    literal = list(takewhile(lambda part: not wildcards.is_magic(part, flags=_FLAGS), parts))
    start, rest = "/".join([*literal, ""]), "/".join(parts[len(literal) :])
    # A leading slash is the project in a .gitignore, and the top of the disk anywhere else.
    for place in {os.path.expanduser(start), start.lstrip("/")}:
        place = os.path.normpath(os.path.join(directory, place))
        for spelling in {place, os.path.realpath(place)}:
            yield _as_prefix(spelling), rest


def _as_prefix(path: str) -> str:
    return normalize("NFC", PurePath(plain(path)).as_posix()).lower().rstrip("/") + "/"


@lru_cache(1024)
def _compiled(glob: str) -> re.Pattern[str] | None:
    if not glob:
        return None
    glob = normalize("NFC", glob)
    return re.compile("|".join(wildcards.translate([glob, f"{glob}/**"], flags=_FLAGS, limit=0)[0]))
