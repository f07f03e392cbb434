"""What one call does to one file, gathered op by op and then turned into one change."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import islice, pairwise
from typing import NamedTuple

from ...config import MAX_FILE_BYTES
from ...errors import Code, HashlineError, naming
from ...text import substring
from ...text.compose import encoded
from ...text.encoding import Encoding
from ...text.splice import Splice, apply
from ...text.substring import Patch
from ...workspace.host import Target
from ...workspace.open_file import OpenFile
from ...workspace.transaction import FileChange
from .locate import Locator
from .problems import Problems

_SAMPLE_ROWS = 2


class Lean(IntEnum):
    """Which side of its gap an insert belongs to. Those that lean alike keep the call's order."""

    UP = -1
    NEITHER = 0
    DOWN = 1


class Step(NamedTuple):
    """What one op does at one place."""

    op: int
    start: int
    stop: int
    splices: Sequence[Splice]
    lean: Lean = Lean.NEITHER


class Claim(NamedTuple):
    start: int
    stop: int
    op: int
    is_carried: bool = False  # the lines go elsewhere, or into a wrapper, so "beside them" has two meanings
    beside: int | None = None  # for an insert: the line of its anchor
    to: int | None = None  # the same for lines that are moved or copied here


class Departure(NamedTuple):
    """Lines that an op moves to another file."""

    op: int
    destination: "Draft"
    kept: Sequence[tuple[int, int, int]]  # the ids of those that it does not patch, and how far into the block they go


class Draft:
    def __init__(self, file: OpenFile, problems: Problems, find: Locator) -> None:
        self.file = file
        self.text = file.text
        self.find = find
        self.steps: list[Step] = []
        self.claims: list[Claim] = []
        self.patches: list[tuple[Patch, int]] = []  # each with its op
        self.departures: list[Departure] = []
        self.ops: set[int] = set()  # those that change its lines
        self.quiet_ops: set[int] = set()  # their results give no new anchors, so a line that they patch keeps its own
        self.swaps: set[tuple[bytes, str]] = set()  # the old and new texts of those patches
        self.needs_read = False
        self.shows_rows = False
        self.is_deleted = False
        self.renamed_to: Target | None = None
        self.confirms_guess = False
        self._problems = problems
        self._rewrites: list[Step] = []
        self._drops_final_newline = False

    @property
    def is_written(self) -> bool:
        """False for a file that is only copied from."""
        return bool(self.ops or self.claims or self.is_deleted or self.renamed_to or not self.file.contents)

    def edge(self, at_end: bool) -> int:
        """The gap at the file's start or end."""
        gap = self.text.count * at_end
        self.find.aims.append((gap - 1, gap + 1))
        return gap

    def encode(self, lines: Sequence[str]) -> list[bytes]:
        contents = encoded(self.text, lines)
        if self.text.form.encoding.guessed and not all(map(str.isascii, lines)):
            self.rely_on_encoding("writing non-ASCII text")
        return contents

    def rely_on_encoding(self, action: str) -> None:
        if not (encoding := self.text.form.encoding).guessed or self.confirms_guess:
            return
        self.confirms_guess = True
        lines = (line for line in range(self.text.count) if not self.text.raw(line, line + 1)[0].isascii())
        sample = [(line, line + 1) for _, line in zip(range(_SAMPLE_ROWS), lines, strict=False)]
        message = (
            f"{action} needs the encoding, and {encoding.name} is only a guess."
            ' If it is wrong, read the file with "encoding" set.'
        )
        self._problems.add(Code.NOT_TEXT, message, self.file, sample, doubt=("encoding", encoding.name))

    def gather_patches(self) -> None:
        """Patches that share lines become one step."""
        self.patches.sort(key=lambda pair: (*pair[0][:2], len(pair[0].old)))
        for (earlier, holder), (later, op) in pairwise(self.patches):
            if later[:2] < earlier.end:
                self._overlap(later.line, holder, op)
                return
        ops = iter([op for _, op in self.patches])
        for start, stop, patches in substring.groups(self.text, [patch for patch, _ in self.patches]):
            patchers = list(islice(ops, len(patches)))
            self._problems.op = op = patchers[0]
            if self.text.form.encoding.guessed and not all(map(bytes.isascii, self.text.raw(start, stop))):
                self.rely_on_encoding("a change inside a non-ASCII line")
            splice, drops_final_newline = substring.rewritten(self.text, start, stop, patches)
            if len(splice.lines) == splice.stop - splice.start == 1 and self.quiet_ops.issuperset(patchers):
                splice = Splice(splice.start, splice.stop, splice.lines, splice.start, splice.author)
            self._rewrites.append(Step(op, start, stop, [splice]))
            self._drops_final_newline |= drops_final_newline

    def keeps_lines(self, start: int, stop: int) -> bool:
        """Whether every patch there leaves one line for one. Before `take_lines`."""
        return all(len(patch.lines) == patch.stop - patch.start == 1 for patch in self._patches_in(start, stop))

    def unpatched(self, start: int, stop: int) -> list[tuple[int, int, int]]:
        """For a `Departure`, before `take_lines`."""
        kept, offset = [], 0
        for patch in [*self._patches_in(start, stop), Splice(stop, stop, [])]:
            for first, end in self.file.ledger.identity.pieces(start, patch.start):
                kept.append((first, end, offset))
                offset += end - first
            start, offset = patch.stop, offset + len(patch.lines)
        return kept

    def take_lines(self, start: int, stop: int) -> list[bytes] | None:
        """The lines with the patches that lie inside them, which go along. None if there are no such patches."""
        if not (inside := self._patches_in(start, stop)):
            return None
        self._rewrites = [step for step in self._rewrites if not (start <= step.start and step.stop <= stop)]
        lines: list[bytes] = []
        for splice in inside:
            lines += [*self.text.raw(start, splice.start), *splice.lines]
            start = splice.stop
        return lines + self.text.raw(start, stop)

    def check_overlaps(self) -> None:
        self.steps += self._rewrites
        # A line that a patch adds others beside, and that gap.
        patched_gaps: dict[tuple[int | None, int], int] = {
            (line, splice.start): step.op
            for step in self._rewrites
            if (splice := step.splices[0]).lines and splice.start == splice.stop
            for line in (step.start, step.stop - 1)
        }
        claims = self.claims + [Claim(step.start, step.stop, step.op) for step in self._rewrites]
        ranges, carried_edges = Claim(0, 0, 0), {}
        for claim in claims:
            if claim.is_carried:
                carried_edges[claim.start] = carried_edges[claim.stop - 1] = claim.op
        for claim in sorted(claims, key=lambda claim: claim[:3]):
            if claim.start < ranges.stop:
                self._overlap(claim.start if claim.start < claim.stop else claim.beside, ranges.op, claim.op)
            elif claim.beside in carried_edges:
                self._overlap(claim.beside, carried_edges[claim.beside], claim.op)
            elif claim.to is not None and (holder := carried_edges.get(claim.to, claim.op)) != claim.op:
                self._doubt_place(claim, f'"to" is the last line of edits[{holder}]. These lines would not follow it.')
            elif (gap := (claim.to if claim.beside is None else claim.beside, claim.start)) in patched_gaps:
                self._doubt_place(claim, f"edits[{patched_gaps[gap]}] adds lines between these and their anchor.")
            ranges = max(ranges, claim, key=lambda each: each.stop)

    def change(self, receives: bool) -> FileChange | None:
        file, before = self.file, self.file.contents
        if self.is_deleted:
            return FileChange(file.target, before, None, [(Splice(0, self.text.count, []), 0)] * bool(self.text.count))
        placed: Sequence[tuple[Splice, int]] = ()
        after = before or self.text
        if self.steps:
            form = self.text.form
            if self._drops_final_newline:
                form = form._replace(absent_ending=form.newline)
            if self.confirms_guess:
                form = form._replace(encoding=Encoding(form.encoding.name))
            try:
                _, placed, after = apply(
                    self.text, [splice for step in self._ordered() for splice in step.splices], form
                )
            except HashlineError as error:
                raise naming(file.name, error) from None
            if after.size > MAX_FILE_BYTES:
                raise HashlineError(Code.TOO_LARGE, f"{file.name} would grow past the limit of 2 GiB a file.")
        if self.renamed_to:
            return FileChange(self.renamed_to, before, after, placed, file.target, receives)
        if before and after.digest == before.digest:
            return None
        return FileChange(file.target, before, after, placed, None, receives)

    def _patches_in(self, start: int, stop: int) -> list[Splice]:
        return [step.splices[0] for step in self._rewrites if start <= step.start and step.stop <= stop]

    def _ordered(self) -> list[Step]:
        return sorted(self.steps, key=lambda step: (step.start, step.stop, step.lean, step.op))

    def _doubt_place(self, claim: Claim, message: str) -> None:
        self._problems.op = claim.op
        self._problems.add(Code.INVALID_PATCH, message, self.file, doubt=("place", claim.op))

    def _overlap(self, line: int | None, holder: int, op: int) -> None:
        other = "this op itself" if holder == op else f"edits[{holder}]"
        self._problems.op = op
        message = (
            f'"to" lies inside the lines of {other}. Pick a place outside them.'
            if line is None
            else f"line {line + 1} is also taken by {other}. Give each line to one op."
        )
        self._problems.add(Code.INVALID_PATCH, message, self.file)
