"""Structural search: ast-grep's matches as hits."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from ...errors import invalid
from ...syntax import structural
from ...syntax.languages import Language, Unparsable, language_of
from ...text.substring import places_of
from ...workspace.open_file import OpenFile
from .finding import head_of
from .ripgrep import Hit

MOST_BYTES = 4 << 20


def searchable(names: Sequence[str], opened: Callable[[str], OpenFile | None]) -> list[str]:
    def language(name: str) -> Language | None:
        """A script without an extension tells it in its first line."""
        file = None if os.path.splitext(name)[1] else opened(name)
        return file.language if file else language_of(name, b"")

    return [name for name in names if (found := language(name)) and found.structural]


def in_files(
    pattern: str, files: Iterable[tuple[str, OpenFile]], most: int, skipped: list[str]
) -> Iterator[tuple[str, Hit]]:
    """`skipped` gains the reason for each file that could not be searched."""
    objections, was_valid = dict[str, str](), False
    for name, file in files:
        if most <= 0:
            return
        if not file.language:
            raise invalid(f"{file.name} is in no language with structural search. Use a regex.")
        if file.language.name in objections:
            continue
        try:
            hits, was_valid = hits_of(file, find(pattern, file)), True
            most -= len(hits)
            yield from ((name, hit) for hit, _ in hits)
        except structural.BadPattern as error:
            objections[file.language.name] = str(error)
        except Unparsable as error:
            skipped.append(f"{file.name}: {error}.")
    if objections and not was_valid:
        raise invalid(next(iter(objections.values())))
    skipped += [f"{language} files, in which the pattern is not valid." for language in objections]


def find(pattern: str, file: OpenFile) -> list[structural.Match]:
    if file.text.size > MOST_BYTES:
        raise Unparsable("it is over the limit of 4 MiB for structural search")
    return structural.find(file.language, pattern, file.text.plain()) if file.language else []


def hits_of(file: OpenFile, matches: Sequence[structural.Match]) -> list[tuple[Hit, list[structural.Match]]]:
    """Each with the matches that start on its first line."""
    source, hits = file.text.plain(), []
    places = places_of(source, 0, (match.start for match in matches))
    for line, group in groupby(zip(places, matches, strict=True), lambda pair: pair[0][0]):
        found = list(group)
        stop = line + 1 + max(source.count(b"\n", match.start, match.end - 1) for _, match in found)
        hits.append((Hit(line, stop, found[0][0][1], head_of(file.text, line, stop)), [match for _, match in found]))
    return hits
