"""Globs on paths, read as a .gitignore's are, with braces too. Case never matters, since some disks ignore it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple
from unicodedata import normalize

from wcmatch import glob as wildcards

from .long_paths import plain

_FLAGS = wildcards.GLOBSTAR | wildcards.DOTGLOB | wildcards.BRACE | wildcards.IGNORECASE | wildcards.FORCEUNIX


class _Rule(NamedTuple):
    is_exception: bool
    only_directories: bool
    prefix: str  # where it starts; "" is anywhere
    pattern: re.Pattern[str] | None  # for the rest


class Patterns:
    """The last glob that matches a path decides, and one that starts with `!` excepts it. As for git, nothing
    can be excepted in a directory that is covered."""

    def __init__(self, globs: Sequence[str], directory: str, only_inside: bool = False) -> None:
        """A leading slash means `directory`; and unless `only_inside`, also the top of the disk."""
        self._directory = _as_prefix(directory)
        self._rules = [
            _Rule(glob.startswith("!"), glob.endswith("/"), prefix, _compiled(rest))
            for glob in reversed(globs)
            for prefix, rest in _places(glob.removeprefix("!"), directory, only_inside)
        ]

    def covers(self, path: str) -> bool:
        return self._verdict(path) is True

    def excepts(self, path: str) -> bool:
        return self._verdict(path) is False

    def _verdict(self, path: str) -> bool | None:
        whole, verdict = _as_prefix(path), None
        # A bare name counts anywhere, but not in the directories above the project.
        anywhere = self._directory if whole.startswith(self._directory) else whole[: whole.index("/") + 1]
        for slash in re.finditer("/", whole):
            place, verdict = whole[: slash.end()], None
            for is_exception, only_directories, prefix, pattern in self._rules:
                start = prefix or anywhere
                is_below = len(place) > len(start) and place.startswith(start)
                matches = is_below and pattern.match(place[len(start) : -1]) if pattern else place == start
                if matches and not (only_directories and place == whole and not os.path.isdir(path)):
                    verdict = not is_exception
                    break
            if verdict:
                break
        return verdict


def _places(glob: str, directory: str, only_inside: bool) -> Iterator[tuple[str, str]]:
    """Where a glob starts, and the rest of it."""
    if "/" not in (glob := glob.rstrip("/") or "**") or glob.startswith("**/"):
        yield "", f"**/{glob}"
        return
    parts = glob.split("/")
    literal = list(takewhile(lambda part: not wildcards.is_magic(part, flags=_FLAGS), parts))
    start, rest = "/".join([*literal, ""]), "/".join(parts[len(literal) :])
    for place in {start.lstrip("/"), *([] if only_inside else [os.path.expanduser(start)])}:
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
    return re.compile("|".join(wildcards.translate([glob], flags=_FLAGS, limit=0)[0]))
