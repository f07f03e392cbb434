"""A finished edit as a value and as text: fresh rows for each changed region, then warnings."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...errors import first_few, printable
from ...ledger.ledger import Showing
from ...text.affixes import common_prefix
from ...text.intervals import Span, merged
from ...text.splice import Change
from ...workspace.open_file import OpenFile
from ...workspace.transaction import FileChange
from ...workspace.workspace import Workspace
from ..reply import EXCERPT_WIDTH, GAP, Line, Reply, Rows, truncate

REPLY_CHARACTERS = 8000
SMALL_ROWS = 8  # the most that a result shows with neighbours and headings
BLOCK_ROWS, EDGE_ROWS = 12, 4  # of lines that the model did not type
DIFF_WIDTH = 2000
_NOTES_ROOM = 1500
_CLOSING_ROOM = 200


class ChangedFile(NamedTuple):
    path: str
    change: FileChange
    rows: Sequence[Rows] = ()

    @property
    def lines(self) -> list[Line]:
        """The fresh rows that the text shows."""
        return [line for rows in self.rows for line in rows.lines()]


class EditResult(NamedTuple):
    text: str
    files: Sequence[ChangedFile] = ()  # empty if nothing changed
    warnings: Sequence[str] = ()
    dry_run: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.files) and not self.dry_run

    @property
    def diff(self) -> str:
        return "".join(diff_lines([file.change for file in self.files]))

    def data(self) -> dict[str, Any]:
        files = [{"path": file.path, "lines": [line._asdict() for line in file.lines]} for file in self.files]
        return {"text": self.text, "changed": self.changed, "files": files, "warnings": list(self.warnings)}


class FileOutcome(NamedTuple):
    change: FileChange
    summary: str
    shows_rows: bool
    is_undo: bool = False


class Group(NamedTuple):
    """The rows of one change."""

    lead: str
    spans: Sequence[Span]


def applied(workspace: Workspace, outcomes: Sequence[FileOutcome], notes: list[str], warnings: list[str]) -> EditResult:
    closing = _closing(workspace, [*notes, *_split_links(outcomes), *warnings])
    reply = Reply(workspace.config, REPLY_CHARACTERS - _CLOSING_ROOM - len(closing), Showing.RESULT)
    regions = [_regions(outcome.change.lines) if outcome.shows_rows else [] for outcome in outcomes]
    is_small = sum(stop - start for spans in regions for start, stop in spans) <= SMALL_ROWS
    # Every file is named before any gets rows.
    headings = list(map(_heading, outcomes)) if is_small else _brief_headings(outcomes)
    reserved = sum(len(heading) + 2 for heading in headings if heading)
    files, unnamed, unshown, gap = list[ChangedFile](), 0, 0, ""
    for (change, _, shows_rows, _), heading, spans in zip(outcomes, headings, regions, strict=True):
        shown = list[Rows]()
        if heading:
            reserved -= len(heading) + 2
            unnamed += not reply.add_if_room(gap + heading)
            gap = "\n\n" if is_small else "\n"
        if shows_rows:
            file, lines = workspace.holding(change.target, change.after), change.lines
            _mark_typed(file, lines, workspace.config.read_max_line_length)
            groups = _with_neighbours(spans) if is_small else _ends(lines)
            unshown += len(groups) if unshown or unnamed else _show(reply, file, lines, groups, shown, reserved)
        files.append(ChangedFile(printable(change.target.name), change, shown))
    ends = [f"({unnamed} more files have been updated.)"] * bool(unnamed)
    ends += [f"({unshown} changed region(s) not shown in full. Your other anchors are still good.)"] * bool(unshown)
    for end in filter(None, [*ends, closing]):
        reply.frame(gap + end)
        gap = "\n\n"
    return EditResult(reply.finish(), files, warnings)


def previewed(workspace: Workspace, changes: Sequence[FileChange], notes: list[str], warnings: list[str]) -> EditResult:
    closing = _closing(workspace, [*notes, *warnings])
    reply = Reply(workspace.config, REPLY_CHARACTERS - _CLOSING_ROOM - len(closing), Showing.RESULT)
    reply.add("Dry run: nothing was written.\n")
    for line in diff_lines(changes, 4 * DIFF_WIDTH + 4):
        if not reply.add_if_room(line if len(line) <= DIFF_WIDTH else truncate(line, EXCERPT_WIDTH) + "\n"):
            reply.frame("(The rest of the diff does not fit.)\n")
            break
    reply.frame(closing)
    files = [ChangedFile(printable(change.target.name), change) for change in changes]
    return EditResult(reply.finish(), files, warnings, dry_run=True)


def _heading(outcome: FileOutcome) -> str:
    change, summary, shows_rows, is_undo = outcome
    if not change.after:
        what = "deleted"
    elif not change.before:
        what = "restored" if is_undo else "created"
    elif change.renamed_from:
        what = f"renamed to {change.target.name}" + f": {summary}" * bool(summary)
    elif shows_rows:
        what = f"updated: {summary}"
    else:
        return ""
    return printable(f"The file {change.source.name} has been {what}.")


def _brief_headings(outcomes: Sequence[FileOutcome]) -> list[str]:
    """Files that were only updated share one sentence."""
    headings = list(map(_heading, outcomes))
    updated = [index for index, (change, _, shows_rows, _) in enumerate(outcomes) if shows_rows and _is_update(change)]
    for index in updated if updated[1:] else ():
        change = outcomes[index].change
        only_cut = not any(splice.lines for splice, _ in change.placed)
        headings[index] = printable(f"{change.target.name}:" + " lines removed." * only_cut)
    if updated[1:]:
        headings[updated[0]] = f"{len(updated)} files have been updated.\n{headings[updated[0]]}"
    return headings


def _is_update(change: FileChange) -> bool:
    return bool(change.before and change.after and not change.renamed_from)


def _with_neighbours(regions: Sequence[Span]) -> list[Group]:
    return [Group(f"\n\n--- Anchors {start + 1}-{stop} ---\n", [(start, stop)]) for start, stop in regions]


def _ends(change: Change) -> list[Group]:
    """Each new block by its first and last rows. The anchors around it are still good, and the model knows the rest."""
    groups, done, is_worded = [], 0, re.compile(rb"[\w\x80-\xff]").search

    def worded(start: int, lines: Sequence[bytes]) -> int | None:
        """A blank line or a bracket does not tell which line it is."""
        for line, content in enumerate(lines[:EDGE_ROWS], start):
            if is_worded(content, 0, 200):
                return line
        return None

    for splice, start in change.placed:
        if not splice.lines:
            continue
        stop = start + len(splice.lines)
        if not splice.author:
            edge = EDGE_ROWS if stop - start > BLOCK_ROWS else BLOCK_ROWS
            spans = [(start, min(start + edge, stop)), (max(stop - edge, start), stop)]
        elif (first := worded(start, splice.lines)) is None:
            spans = [(max(start - 1, 0), start + 1), (stop - 1, stop)]
        else:
            spans = [(start, first + 1), (stop - 1, stop)]
        if spans := merged([(max(top, done), end) for top, end in spans]):
            groups.append(Group("\n", spans))
            done = stop
    return groups


def _show(reply: Reply, file: OpenFile, change: Change, groups: Sequence[Group], shown: list[Rows], keep: int) -> int:
    """Returns how many did not fit."""
    clip = reply.excerpts(_first_differences(change, reply.excerpts().width))
    for done, (lead, spans) in enumerate(groups):
        for span in spans:
            rows, lead = reply.add_rows(file, span, clip, lead, keep=keep), GAP
            shown += [rows] if rows else []
            if rows.stop < span[1]:
                return len(groups) - done
    return 0


def _mark_typed(file: OpenFile, change: Change, longest: int) -> None:
    """The model wrote these lines itself, so showing them truncated hides nothing."""
    for splice, at in change.placed:
        for line, content in enumerate(splice.lines if splice.author == "typed" else (), at):
            if len(content) > longest:
                file.ledger.long_lines[file.ledger.identity.id_at(line)] = True


def _split_links(outcomes: Sequence[FileOutcome]) -> list[str]:
    linked = [c.target.name for c, *_ in outcomes if c.before and c.after and c.placed and c.source.links > 1]
    return [f"Split from its other hard links, which keep the old text: {first_few(linked, 5)}."] * bool(linked)


def diff_lines(changes: Sequence[FileChange], width: int | None = None) -> Iterator[str]:
    from ...text.diff import unified

    for change in changes:
        old, new = (
            change.source.name if change.before else "/dev/null",
            change.target.name if change.after else "/dev/null",
        )
        yield from unified(printable(old), printable(new), change.lines, width)


def _regions(change: Change) -> list[Span]:
    count = change.after.count
    changed = [(splice, at) for splice, at in change.placed if splice.lines or splice.start < splice.stop]
    return merged((max(at - 1, 0), min(at + len(splice.lines) + 1, count)) for splice, at in changed)


def _first_differences(change: Change, width: int) -> dict[int, int]:
    """Where each rewritten long line starts to differ, so that its excerpt shows the change."""
    return {
        line: common_prefix(change.before.utf8(start, start + 1)[0], change.after.utf8(line, line + 1)[0])
        for (start, stop, lines, *_), line in change.placed
        if lines and len(lines[0]) > width and stop > start
    }


def _closing(workspace: Workspace, lines: list[str]) -> str:
    lines = [*(recovery.message for recovery in workspace.recoveries), *lines]
    kept, room = list[str](), _NOTES_ROOM
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            kept.append(f"Warning: {len(lines) - len(kept)} more warning(s) are not listed.")
            break
        kept.append(line)
    return printable("\n".join(kept))
