"""grep's hits as rows, within the size of a result."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import HashlineError, printable
from ...text.intervals import Span, merged
from ...workspace.open_file import OpenFile
from ..reply import GAP, Clip, Line, Reply, Rows
from .ripgrep import Hit

BLOCK_LINES = 200
BLOCK_MARGIN = 5


class FileMatches(NamedTuple):
    path: str
    matches: list[Line]
    lines: list[Line]  # the matches with their context


class GrepResult(NamedTuple):
    text: str
    files: Sequence[FileMatches] = ()
    truncated: bool = False
    id: str = ""  # for replace_hits
    every_hit: Sequence[tuple[str, int, str]] = ()  # path, number and whole text, where the host wants them

    def data(self) -> dict[str, Any]:
        files = [
            {"path": path, "matches": [row._asdict() for row in matches], "lines": [row._asdict() for row in lines]}
            for path, matches, lines in self.files
        ]
        return {"text": self.text, "files": files, "truncated": self.truncated, "id": self.id}


class Listing:
    """Adds one file's hits after another to a reply."""

    def __init__(self, reply: Reply, margin: int, block: bool) -> None:
        self.files: list[FileMatches] = []
        self.notes: list[str] = []
        self._reply, self._margin, self._block = reply, margin, block
        self._has_context = bool(margin or block)

    def add(self, file: OpenFile, hits: Sequence[Hit]) -> list[Line]:
        """The first row of each hit that fitted."""
        reply, name, count = self._reply, printable(file.name), file.text.count
        clip = reply.excerpts({hit.line: hit.column for hit in hits if hit.column})
        spans = [(hit.line - self._margin, min(hit.stop, hit.line + BLOCK_LINES) + self._margin) for hit in hits]
        spans += self._enclosing(file, hits, clip) if self._block else []
        lead = ("\n---\n" if self._has_context else "\n") * bool(self.files) + f"{name}:\n"
        shown, lines = list[Rows](), [hit.line for hit in hits]
        for start, stop in merged((max(start, 0), min(stop, count)) for start, stop in spans):
            reached = lines[min(bisect_right(lines, start - 1), len(lines) - 1)]
            reached = reached if reached >= start else start
            if reply.cost(file, [(start, min(reached + 1, stop))], clip) + len(lead) > reply.room:
                # Context is of no use without its match. The very first is shown anyway, or no call could reach it.
                if not shown and not self.files:
                    shown.append(reply.add_rows(file, (reached, reached + 1), clip, lead, least=1))
                break
            shown.append(reply.add_rows(file, (start, stop), clip, lead))
            lead = GAP if self._has_context else "\n"
            if shown[-1].stop < stop:
                break
        rows, numbers = [line for rows in shown for line in rows.lines()], {line + 1 for line in lines}
        matches = [row for row in rows if row.number in numbers]
        self.files += [FileMatches(name, matches, rows)] if rows else []
        return matches

    def _enclosing(self, file: OpenFile, hits: Sequence[Hit], clip: Clip) -> list[Span]:
        """The innermost definition around each hit. Of a very long one, its head and the hit's surroundings."""
        from ..read.outline import definitions_in

        try:
            found = definitions_in(file)
        except HashlineError:
            self.notes = self.notes or [
                printable(f"block shows only the hits of {file.name[:200]}, which has no outline.")
            ]
            return []
        spans: list[Span] = []
        for line, *_ in hits:
            earlier = found[: bisect_right(found, line, key=lambda definition: definition.first)]
            if around := next((d for d in reversed(earlier) if line <= d.last), None):
                first, stop = around.first, around.last + 1
                if (
                    stop - first <= BLOCK_LINES
                    and self._reply.cost(file, [(first, stop)], clip) <= self._reply.room // 2
                ):
                    spans.append((first, stop))
                else:
                    nearby = max(line - BLOCK_MARGIN, first), min(line + BLOCK_MARGIN + 1, stop)
                    spans += [(around.label, around.label + 1), nearby]
        return spans
