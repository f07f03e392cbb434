"""grep's hits as rows, within the size of a result."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import HashlineError, printable
from ...text.intervals import Span, merged
from ...workspace.host import Target
from ...workspace.open_file import Fit, Line, Rows, View
from .ripgrep import Hit

OUTPUT_CHARACTERS = 48_000
BLOCK_LINES = 200
BLOCK_MARGIN = 5
_SUMMARY_ROOM = 200


class Hits(NamedTuple):
    target: Target
    view: View
    hits: list[Hit]


class FileMatches(NamedTuple):
    path: str
    matches: list[Line]
    lines: list[Line]  # the matches with their context


class GrepResult(NamedTuple):
    text: str
    files: Sequence[FileMatches] = ()
    truncated: bool = False

    def data(self) -> dict[str, Any]:
        files = [
            {"path": path, "matches": [row._asdict() for row in matches], "lines": [row._asdict() for row in lines]}
            for path, matches, lines in self.files
        ]
        return {"text": self.text, "files": files, "truncated": self.truncated}


def render(files: Sequence[Hits], limit: int, margin: int, block: bool, notes: Sequence[str]) -> GrepResult:
    """The result's files are the first of `files`."""
    room = min(OUTPUT_CHARACTERS, files[0].view.config.read_max_bytes) - _SUMMARY_ROOM - sum(map(len, notes))
    parts, results, count = list[str](), list[FileMatches](), 0
    for _, view, hits in files:
        hits, name = hits[: limit - count], printable(view.name)
        room -= len(name) + len(":\n---\n")
        if not (shown := _show(view, hits, margin, block, room, first=not count)):
            break
        lines, numbers = [line for rows in shown for line in rows.lines()], {hit.line + 1 for hit in hits}
        results.append(FileMatches(name, [line for line in lines if line.number in numbers], lines))
        parts.append(f"{name}:\n" + "\n...\n".join(map(str, shown)))
        room -= len(parts[-1]) - len(name)
        count += len(results[-1].matches)
        if len(results[-1].matches) < len(hits):
            break
    truncated = count < sum(len(file.hits) for file in files)
    summary = f"{count} match{'es' * (count != 1)} in {len(results)} file{'s' * (len(results) != 1)}."
    summary += f" (truncated at {count})" if truncated else ""
    return GrepResult("\n".join(["\n---\n".join(parts), "", summary, *notes]), results, truncated)


def _show(view: View, hits: list[Hit], margin: int, block: bool, room: int, first: bool) -> list[Rows]:
    text = view.text
    fit = view.excerpts(
        {
            line: len(text.utf8(line, line + 1)[0][:column].decode(errors="replace"))
            for line, column, _ in hits
            if column
        }
    )
    spans = [(max(hit.line - margin, 0), min(hit.line + margin + 1, text.count)) for hit in hits]
    spans += _enclosing(view, hits, fit, room // 2) if block else []
    shown: list[Rows] = []
    for start, stop in merged(spans):
        reached = next((hit.line for hit in hits if hit.line >= start), start)
        if view.cost([(start, min(reached + 1, stop))], fit, room) > room:
            # Context is of no use without its match. The very first is shown anyway, or no call could reach it.
            return shown or ([view.show(reached, reached + 1, room, fit, least=1)] if first else [])
        shown.append(view.show(start, stop, room, fit))
        room -= len(str(shown[-1])) + len("\n...\n")
        if shown[-1].stop < stop:
            break
    return shown


def _enclosing(view: View, hits: list[Hit], fit: Fit, room: int) -> list[Span]:
    """The innermost definition around each hit. Of a very long one, its head and the hit's surroundings."""
    from ..read.outline import definitions_in

    try:
        found = definitions_in(view)
    except HashlineError:
        return []
    spans: list[Span] = []
    for line, _, _ in hits:
        earlier = found[: bisect_right(found, line, key=lambda definition: definition.first)]
        if around := next((d for d in reversed(earlier) if line <= d.last), None):
            first, stop = around.first, around.last + 1
            if stop - first <= BLOCK_LINES and view.cost([(first, stop)], fit, room) <= room:
                spans.append((first, stop))
            else:
                nearby = max(line - BLOCK_MARGIN, first), min(line + BLOCK_MARGIN + 1, stop)
                spans += [(around.label, around.label + 1), nearby]
    return spans
