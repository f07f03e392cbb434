"""A path that is not a file, with the names that may have been meant."""

import os
import re
from contextlib import suppress

from ..errors import Code, HashlineError, first_few
from ..workspace.host import Host, Target

_NAMES_LISTED = 3
_ENTRIES_LISTED = 50


def with_directions(error: HashlineError, host: Host, target: Target) -> HashlineError:
    directions = ""
    if error.code is Code.NOT_FOUND and (names := near_names(host, target.name, 0.75)):
        directions = f" Did you mean {' or '.join(names)}?"
    elif error.code is Code.NOT_REGULAR_FILE and (entries := host.entries(target)):
        directions = f" It holds: {first_few(entries, _ENTRIES_LISTED, width=2000)}."
    return HashlineError(error.code, error.message + directions)


def near_names(host: Host, path: str, likeness: float, most_typos: int | None = None) -> list[str]:
    """Paths that exist and differ little from `path`, in any of its parts."""
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    def near(path: str, mark: str, depth: int) -> list[str]:
        parent, name = os.path.split(path)
        if not name or depth > 8:
            return []
        if not (entries := _entries(host, parent)) and parent:
            parent = next(iter(near(parent, "/", depth + 1)), parent)
            entries = _entries(host, parent)
        choices = [entry.removesuffix("/") for entry in entries if entry.endswith("/") == bool(mark)]
        found = process.extract(
            name, choices, scorer=fuzz.ratio, processor=_plain, limit=_NAMES_LISTED, score_cutoff=100 * likeness
        )
        return [os.path.join(parent, entry) for entry, score, _ in found if score > found[0][1] - 5]

    names = [name.replace(os.sep, "/") for name in near(path, "", 0)]
    return [name for name in names if not most_typos or OSA.distance(name, path, processor=_plain) <= most_typos]


def _entries(host: Host, directory: str) -> list[str]:
    with suppress(HashlineError):
        return host.entries(host.resolve(directory or os.curdir))
    return []


def _plain(name: str) -> str:
    """Without what a model is apt to get wrong: case, width, spaces and separators."""
    from unicodedata import normalize

    return re.sub(r"[\s_/\\-]", "", normalize("NFKC", name).casefold())
