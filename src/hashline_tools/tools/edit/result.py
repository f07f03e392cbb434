"""A finished edit as a value and as text: fresh rows for each changed region, then warnings."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...text import diff
from ...text.affixes import common_prefix
from ...text.intervals import Span, merged
from ...text.splice import Change
from ...workspace.open_file import GLIMPSE, Line, Rows, View, truncate
from .refusal import REPLY_CHARACTERS

REGION_ROWS = 12
EDGE_ROWS = 4
DIFF_WIDTH = 2000
_NOTES_ROOM = 1500
_CLOSING_ROOM = 200


class FileChange(NamedTuple):
    path: str
    change: Change
    rows: Sequence[Rows] = ()

    @property
    def lines(self) -> list[Line]:
        """The fresh rows that the text shows."""
        return [line for rows in self.rows for line in rows.lines()]


class EditResult(NamedTuple):
    text: str
    files: Sequence[FileChange] = ()  # empty if nothing changed
    warnings: Sequence[str] = ()
    dry_run: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.files) and not self.dry_run

    @property
    def diff(self) -> str:
        return "".join(_diff_lines(self.files))

    def data(self) -> dict[str, Any]:
        files = [{"path": file.path, "lines": [line._asdict() for line in file.lines]} for file in self.files]
        return {"text": self.text, "changed": self.changed, "files": files, "warnings": list(self.warnings)}


class Edited(NamedTuple):
    view: View  # of the new text
    change: Change
    summary: str


def applied(edited: Sequence[Edited], notes: Sequence[str], warnings: Sequence[str]) -> EditResult:
    closing = _closing([*notes, *warnings])
    headings = [f"The file {view.name} has been updated: {summary}." for view, _, summary in edited]
    room = REPLY_CHARACTERS - _CLOSING_ROOM - len(closing)
    # Every file is named before any gets rows.
    named = 0
    while named < len(headings) and len(headings[named]) + 2 <= room:
        room -= len(headings[named]) + 2
        named += 1
    parts, files, unshown = list[str](), list[FileChange](), 0
    for index, (view, change, _) in enumerate(edited):
        parts += headings[index : min(index + 1, named)]
        view.ledger.looked()
        fit, shown = view.excerpts(_first_differences(change, view.config.read_max_line_length)), []
        for start, stop in _regions(change):
            heading = f"--- Anchors {start + 1}-{stop} ---\n"
            long = stop - start > REGION_ROWS
            blocks, complete = [], True
            for span in [(start, start + EDGE_ROWS), (stop - EDGE_ROWS, stop)] if long else [(start, stop)]:
                rows = view.show(*span, room - len(heading), fit) if room > len(heading) else Rows(span[0])
                complete &= rows.stop == span[1]
                if rows.texts:
                    shown.append(rows)
                    blocks.append(str(rows))
                    room -= len(blocks[-1]) + len("\n...\n")
            if blocks:
                parts.append(heading + "\n...\n".join(blocks))
                room -= len(heading)
            if not complete:
                room, unshown = 0, unshown + 1
        files.append(FileChange(view.name, change, shown))
    if named < len(headings):
        parts.append(f"({len(headings) - named} more files have been updated.)")
    if unshown:
        parts.append(f"({unshown} changed region(s) not shown in full. Read them if you need their anchors.)")
    return EditResult("\n\n".join(filter(None, [*parts, closing])), files, warnings)


def previewed(files: Sequence[FileChange], notes: Sequence[str], warnings: Sequence[str]) -> EditResult:
    closing = _closing([*notes, *warnings])
    lines, room = ["Dry run: nothing was written.\n"], REPLY_CHARACTERS - _CLOSING_ROOM - len(closing)
    for line in _diff_lines(files):
        line = line if len(line) <= DIFF_WIDTH else truncate(line, GLIMPSE) + "\n"
        if (room := room - len(line)) < 0:
            lines.append("(The rest of the diff does not fit.)\n")
            break
        lines.append(line)
    return EditResult("".join(lines) + closing, files, warnings, dry_run=True)


def _diff_lines(files: Sequence[FileChange]) -> Iterator[str]:
    for file in files:
        yield from diff.unified(file.path, file.change)


def _regions(change: Change) -> list[Span]:
    count = change.after.count
    return merged((max(at - 1, 0), min(at + len(s.lines) + 1, count)) for s, at in change.placed)


def _first_differences(change: Change, width: int) -> dict[int, int]:
    """Where each rewritten long line starts to differ, so that its excerpt shows the change."""
    return {
        line: common_prefix(change.before.line(splice.start), change.after.line(line))
        for splice, line in change.placed
        if splice.lines and len(splice.lines[0]) > width and splice.stop > splice.start
    }


def _closing(lines: Sequence[str]) -> str:
    kept, room = list[str](), _NOTES_ROOM
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            kept.append(f"Warning: {len(lines) - len(kept)} more warning(s) are not listed.")
            break
        kept.append(line)
    return "\n".join(kept)
