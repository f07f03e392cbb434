"""How good the syntax warning and the outline are on real code: `python -m benchmarks.syntax_quality`.

Needs `pip`, `npm` and Debian 12's `apt` with its `deb-src` lists. docs/languages.md explains the columns.
"""

import argparse
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from hashline_tools.syntax.check import new_error
from hashline_tools.syntax.languages import Language, Unparsable
from hashline_tools.syntax.outline import definitions

from .packages import DEVELOPMENT, HELD_OUT, fetch, skipped, sources
from .planted import planted
from .ranges import errors, orphan

COLUMNS = (
    "Language",
    "Edits warned",
    "New files warned",
    "Errors caught",
    "Ranges that break",
    "Orphans",
    "No range",
    "No outline",
    "Check, ms",
    "Outline, ms",
)
DELETIONS = 3


class File(NamedTuple):
    path: str
    language: Language
    text: bytes
    earlier: bytes | None
    """Its text in the release before, if that differs."""


def files_by_language(releases: dict[tuple[str, str], str]) -> dict[str, list[File]]:
    """Each distinct text once."""
    found: dict[str, dict[bytes, File]] = defaultdict(dict)
    for (client, package), versions in releases.items():
        *older, newest = (sources(fetch(client, package, version)) for version in versions.split())
        for old, new in zip(older or [{}], [*older[1:], newest], strict=True):
            for path, (language, text) in sorted(new.items()):
                earlier = old[path][1] if path in old and old[path][1] != text else None
                if text.strip() and not skipped(text):
                    found[language.name].setdefault(text, File(f"{package}/{path}", language, text, earlier))
    return {name: list(files.values()) for name, files in sorted(found.items())}


class Tally:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self.tried: Counter[str] = Counter()
        self.failed: Counter[str] = Counter()
        self.check_ms: list[float] = []
        self.outline_ms: list[float] = []

    def note(self, column: str, file: File, failure: object, detail: object = "") -> None:
        self.tried[column] += 1
        self.failed[column] += bool(failure)
        if failure and self._verbose and column != "no range":
            print(f"  {column}: {file.language.name}: {file.path}: {failure} {detail}"[:260])

    def warning(self, column: str, file: File, before: bytes) -> None:
        error = new_error(file.language, before, file.text)
        self.note(column, file, error, error and file.text.split(b"\n")[error[0]].strip())

    def row(self) -> list[str]:
        def share(column: str) -> str:
            failed, tried = self.failed[column], self.tried[column]
            return f"{tried - failed if column == 'missed' else failed:,} / {tried:,}" if tried else "-"

        return [
            *map(share, ("edit", "new file", "missed", "breaks", "orphan")),
            f"{self.failed['no range'] / self.tried['no range']:.1%}" if self.tried["no range"] else "-",
            share("no outline"),
            *(
                f"{statistics.median(ms):.{digits}f}" if ms else "-"
                for ms, digits in ((self.check_ms, 2), (self.outline_ms, 0))
            ),
        ]


def try_check(file: File, rng: random.Random, tally: Tally) -> None:
    _, language, text, earlier = file
    tally.warning("new file", file, b"")
    if earlier is not None:
        tally.warning("edit", file, earlier)
    for damage, broken in planted(language, text, rng):
        tally.note("missed", file, new_error(language, text, broken) is None and damage)
    words = list(re.finditer(rb"(?m)^[ \t]*[\w\"].*?[a-z]{3}[A-Z_-][a-z]", text)) if text.count(b"\n") >= 300 else []
    for word in rng.sample(words, min(3, len(words))):
        edited = text[: word.end()] + b"x" + text[word.end() :]
        started = time.perf_counter()
        if new_error(language, text, edited) is None:
            tally.check_ms.append((time.perf_counter() - started) * 1000)


def try_outline(file: File, rng: random.Random, tally: Tally) -> None:
    _, language, text, _ = file
    lines, started = text.split(b"\n"), time.perf_counter()
    try:
        found = definitions(language, text)
    except Unparsable as reason:
        return tally.note("no outline", file, str(reason))
    if len(lines) >= 100:
        tally.outline_ms.append((time.perf_counter() - started) * 1000 * 2000 / len(lines))
    tally.note("no outline", file, None)
    for definition in found:
        tally.note("no range", file, not definition.whole_lines)
    whole = [definition for definition in found if definition.whole_lines]
    for definition in whole:
        tally.note("orphan", file, orphan(language, lines, definition), definition)
    known = errors(language, text) if whole else 0
    for definition in rng.sample(whole, min(DELETIONS, len(whole))):
        without = b"\n".join(lines[: definition.first] + lines[definition.last + 1 :])
        tally.note("breaks", file, errors(language, without) > known and definition)
        if language.checker:
            tally.warning("edit", file, without)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("languages", nargs="*", help="display names; all by default")
    parser.add_argument("--development", action="store_true", help="the packages that the rules were written against")
    parser.add_argument("--files", type=int, default=500, help="the most files to try per language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list every failure")
    options = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n|" + "---|" * len(COLUMNS))
    total = Tally(verbose=False)
    for name, files in files_by_language(DEVELOPMENT if options.development else HELD_OUT).items():
        if options.languages and name not in options.languages:
            continue
        rng, tally = random.Random(options.seed), Tally(options.verbose)
        for file in rng.sample(files, min(options.files, len(files))):
            if file.language.checker:
                try_check(file, rng, tally)
            if file.language.outlines:
                try_outline(file, rng, tally)
        print("|", " | ".join((name, *tally.row())), "|", flush=True)
        total.tried += tally.tried
        total.failed += tally.failed
    print("|", " | ".join(("All", *total.row())), "|")


if __name__ == "__main__":
    main()
