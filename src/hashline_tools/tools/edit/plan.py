"""Check a whole edit call and lower it. The outcome is a transaction or problems, never both."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ...errors import Code, HashlineError, first_few, invalid, quoted
from ...ledger.anchors import Anchor
from ...text.lines import digest_of
from ...text.splice import Splice
from ...text.substring import Patch
from ...workspace.host import Conflict, Target
from ...workspace.open_file import OpenFile
from ...workspace.transaction import Contents, FileChange, Transaction
from ...workspace.workspace import Workspace
from ..wording import Wording
from . import directions
from .call import BadOp, EditCall
from .declaration import check_declaration
from .draft import Draft, Lean, Step
from .locate import Locator
from .op import Op
from .problems import REPEAT, Problems
from .retouched import Typed

GROWTH_BYTES = 64 << 20
_LINE_BYTES = 16  # charged for a line besides its text


class _Reported(Exception):
    """The op's file cannot be used, and a problem already says why."""


class Plan:
    """What ops lower themselves onto."""

    def __init__(self, workspace: Workspace, wording: Wording, waived: Collection[Hashable]) -> None:
        self.workspace = workspace
        self.wording = wording
        self.problems = Problems(waived)
        self.drafts: dict[str, Draft] = {}  # by key, so that paths to one file share one
        self.keys: dict[str, str] = {}  # of each path that was named
        self.moves: set[tuple[Draft, Draft]] = set()  # source and destination, where they differ
        self.summaries: list[str] = []  # what the result says in place of rows
        self.warnings: list[str] = []
        self.fingerprint = b""
        self._targets: dict[tuple[str, bool], Target] = {}
        self._failed: set[str] = set()
        self._inodes: dict[object, Target] = {}
        self._later: list[tuple[int | None, Callable[[], None]]] = []
        self._room = GROWTH_BYTES
        self._typed = Typed(())
        self.is_dry_run = False

    def target(self, path: str, follow: bool = True) -> Target:
        if not (target := self._targets.get((path, follow))):
            with self._once_for(path):
                target = self._targets[path, follow] = self.workspace.host.resolve(path, follow)
            self.keys[path] = target.key
        return target

    def draft(self, path: str, *, whole_file: bool = False, if_missing: str = "") -> Draft:
        """`whole_file`: the op does not look at lines, so a binary file will do, and a symlink stands for itself."""
        target = self.target(path, follow=not whole_file)
        if not (draft := self.drafts.get(target.key)):
            with self._once_for(path, target, if_missing):
                draft = self.adopt(self.workspace.open(target, whole=True, any_kind=whole_file))
        if not whole_file and draft.file.contents not in (None, draft.text):
            raise HashlineError(Code.NOT_TEXT, f"{path} cannot be edited in the call that renames or deletes it.")
        return draft

    def usable_draft(self, path: str, if_missing: str) -> Draft | None:
        """For an op on many files, which goes on past one that cannot be opened."""
        with suppress(_Reported):
            return self.draft(path, if_missing=if_missing)
        return None

    def adopt(self, file: OpenFile) -> Draft:
        target = file.target
        if target.inode and target.links == 1 and (twin := self._inodes.setdefault(target.inode, target)) is not target:
            # Or the first was replaced just now, and its number has been given out again.
            self.workspace.host.stat(twin)
            if twin.inode != target.inode:
                raise Conflict
            raise invalid(f"{twin.name} and {target.name} are two names for one file. Use one of them.")
        host, ledger = self.workspace.host, file.catch_up()
        if file.contents:
            host.admit_rows(target, file.contents, is_news=ledger.has_changed_outside and not ledger.is_fully_shown)
        ledger.forget_shown(host.compacted(ledger.shown_by))
        self._room += 2 * (file.text.size + _LINE_BYTES * file.text.count)
        find = Locator(file, self.problems, self.workspace.config.recover, self._typed)
        draft = self.drafts[target.key] = Draft(file, self.problems, find)
        return draft

    def splice(self, draft: Draft, start: int, stop: int, *splices: Splice, lean: Lean = Lean.NEITHER) -> None:
        for splice in splices:
            self._spend(draft, sum(map(len, splice.lines), _LINE_BYTES * len(splice.lines)))
        draft.steps.append(Step(self.op, start, stop, splices, lean))
        draft.shows_rows = True

    def patch(self, draft: Draft, patch: Patch, shows_rows: bool = True) -> None:
        self._spend(draft, len(patch.new) + _LINE_BYTES * patch.new.count("\n"))
        draft.patches.append((patch, self.op))
        if shows_rows:
            draft.shows_rows = True
        else:
            draft.quiet_ops.add(self.op)
            draft.swaps.add(patch[2:])

    def later(self, action: Callable[[], None]) -> None:
        """Once every op's patches are known."""
        self._later.append((self.problems.op, action))

    @property
    def op(self) -> int:
        """The number of the one being lowered."""
        return self.problems.op or 0

    def by_lines(self, call: EditCall) -> bytes:
        """A fingerprint that a resend shares if it names the same lines in another way."""
        ops = [op.unplaced() if isinstance(op, Op) else op for op in call.ops]
        line_ids = [ids for draft in self.drafts.values() if (ids := draft.find.line_ids)]
        return self._fingerprint(ops, line_ids)

    def make(self, call: EditCall) -> Transaction | None:
        """None if there are problems."""
        problems, self.is_dry_run, self._typed = self.problems, call.dry_run, Typed(call.ops)
        for number, key, takes, holds_anchor in call.unknown:
            problems.op = number
            message = f"unknown key {quoted(key)}, which would be ignored. The fields: {takes or 'none'}."
            problems.add(Code.INVALID_ARGS, message, doubt=None if holds_anchor else "unknown key")
        for op in sorted(call.ops, key=lambda op: not getattr(op, "manages_files", False)):
            if self._room >= 0:
                self._attempt(op.number, *((op.lower, self) if isinstance(op, Op) else (self._bad, op)))
        for draft in self.drafts.values():
            self._attempt(None, draft.gather_patches)
        actions, self._later = self._later, []  # they refer to the plan, and would keep its files in memory
        for number, action in actions:
            self._attempt(number, action)
        self.workspace.require_whole_calls()
        for draft in self.drafts.values():
            draft.check_overlaps()
            self._attempt(None, self._check_file, draft)
        self.fingerprint = self._fingerprint([(op.name, op.values()) if isinstance(op, Op) else op for op in call.ops])
        problems.op = None
        self._check_new_paths()
        self._check_repeat(call)
        changes, receivers = list[FileChange](), {destination for _, destination in self.moves}

        def settle(draft: Draft) -> None:
            if change := None if problems else draft.change(draft in receivers):
                changes.append(change)
                check_declaration(self.workspace, self.problems, draft.file, change)
            self._check_writable(draft, change.after if change else draft.file.contents)

        for draft in self._in_write_order():
            self._attempt(None, settle, draft)
        return None if problems else Transaction(tuple(changes), self.fingerprint)

    def _bad(self, op: BadOp) -> None:
        self.problems.add(Code.INVALID_ARGS, op.message)
        if op.garbled is not None and op.file_path:
            draft = self.draft(op.file_path)
            draft.needs_read = True
            if draft.text.count and draft.file.ledger.is_seen:
                self.problems.pop()
                directions.garbled(self.problems, draft.file, op.message, op.garbled)

    def _check_file(self, draft: Draft) -> None:
        file, ledger, aims = draft.file, draft.file.ledger, draft.find.aims
        if draft.is_deleted and (draft.steps or draft.renamed_to):
            raise HashlineError(Code.INVALID_PATCH, f"{file.name} is both changed and deleted by this call.")
        if not file.contents:
            return
        if self.problems.waived and draft.find.matched:
            message = f"the old text now matches other lines of {file.name} than it did."
            rows = [(line, line + 1) for line in draft.find.matched]
            self.problems.add(Code.STALE_ANCHOR, message, file, rows, doubt=draft.find.binding)
        if not ledger.is_seen and (draft.needs_read or draft.find.never_issued):
            message = f"{file.name} has not been read in this session. Read it, then use the anchors shown there."
            self.problems.add(Code.NOT_OBSERVED, message)
        elif ledger.freshness.is_outdated and not self.workspace.config.recover and (aims or draft.find.used):
            where = directions.at_lines(ledger.unseen.everywhere(ledger.identity))
            message = f"{file.name} changed outside this session since you last saw it{where}."
            self.problems.add(Code.STALE_VERSION, message, file, helpful=aims, doubt=("outside", file.target.key))

    def _check_new_paths(self) -> None:
        drafts = self.drafts.values()
        targets = (draft.renamed_to if draft.file.contents else draft.file.target for draft in drafts)
        new = {target.key: target.name for target in targets if target}
        for key, name in new.items():
            while key != (key := os.path.dirname(key)):
                if key in new:
                    self.problems.add(
                        Code.INVALID_PATCH, f"{new[key]} cannot be both a file and the directory of {name}."
                    )

    def _check_repeat(self, call: EditCall) -> None:
        problems, workspace = self.problems, self.workspace
        is_hopeless = any(problem.doubt is None for problem in problems)
        # A file that the first sending created, renamed or deleted could not be opened now.
        ledgers = list(map(workspace.ledger, self.keys.values() if is_hopeless else self.drafts))
        if any(recovery.completed_call == self.fingerprint for recovery in workspace.recoveries):
            for ledger in ledgers:
                ledger.note_applied(self.fingerprint, ledger.tick())
        has_anchors = any(
            isinstance(value, Anchor) for op in call.ops if isinstance(op, Op) for value in op.values().values()
        )
        if date := max((ledger.repeats(self.fingerprint, has_anchors) for ledger in ledgers), default=0):
            if is_hopeless:
                problems.clear()
            problems.add(Code.STALE_ANCHOR, REPEAT, doubt=(doubt := None if is_hopeless else ("repeat", date)))
            files = (draft.file for draft in self.drafts.values())
            if names := [file.name for file in files if file.ledger.may_have_lost(self.fingerprint)]:
                message = f"But an outside change may have reverted its part in {first_few(names, 5)}."
                problems.add(Code.STALE_ANCHOR, f"{message} Read there, and send only what is missing.", doubt=doubt)
            problems.sort(key=lambda problem: problem.message is not REPEAT)

    def _check_writable(self, draft: Draft, contents: Contents | None) -> None:
        host, file = self.workspace.host, draft.file
        if not draft.is_written:
            return
        goes_unread = bool(draft.shows_rows and file.contents) and not (file.ledger.is_seen or self.problems)
        host.check_writable(file.target, contents, is_seen=not goes_unread)
        if draft.renamed_to:
            host.check_writable(draft.renamed_to, contents)

    def _in_write_order(self) -> Sequence[Draft]:
        if not self.moves:
            return list(self.drafts.values())
        from graphlib import CycleError, TopologicalSorter

        sorter = TopologicalSorter[Draft]({draft: [] for draft in self.drafts.values()})
        for source, destination in self.moves:
            sorter.add(source, destination)
        try:
            return list(sorter.static_order())
        except CycleError:
            message = "The moves form a cycle between files, so no order of writing is safe. Send them apart."
            self.problems.add(Code.INVALID_PATCH, message)
            return list(self.drafts.values())

    def _spend(self, draft: Draft, size: int) -> None:
        """Copies and `at` multiply their text, so a small call could otherwise fill the memory."""
        self._room -= size
        if self._room < 0:
            raise HashlineError(Code.TOO_LARGE, "the call would add over twice its files' size plus 64 MiB. Split it.")
        draft.ops.add(self.op)

    def _fingerprint(self, ops: Sequence[tuple[str, dict[str, Any]] | BadOp], more: object = ()) -> bytes:
        def plain(name: str, value: Any) -> object:
            if isinstance(value, Anchor):
                return value.key
            if name == "at":
                return [anchor.key for anchor in value]
            if name in ("file_path", "to_file") and value:
                if value in self.keys:
                    return self.keys[value]
                with suppress(HashlineError):  # an op that failed early has not resolved its other path
                    return self.workspace.host.resolve(value).key
            return value

        parts = [
            op
            if isinstance(op, BadOp)
            else (op[0], [(name, plain(name, value)) for name, value in sorted(op[1].items()) if name != "literal"])
            for op in ops
        ]
        return digest_of([ascii((parts, more)).encode()])

    def _attempt(self, op: int | None, action: Callable[..., None], *arguments: object) -> None:
        """What goes wrong becomes a problem of that op."""
        self.problems.op = op
        try:
            action(*arguments)
        except _Reported:
            pass
        except HashlineError as error:
            if error.code is Code.ABORTED:
                raise
            self.problems.add(error.code, error.message)
        except UnicodeError:
            self.problems.add(Code.NOT_TEXT, "these lines hold bytes that are not valid in the file's encoding.")

    @contextmanager
    def _once_for(self, path: str, target: Target | None = None, if_missing: str = "") -> Iterator[None]:
        """What is wrong with a file is told once, not for each op."""
        if path in self._failed:
            raise _Reported
        try:
            yield
        except HashlineError as error:
            from ..missing import with_directions

            host, op, self.problems.op = self.workspace.host, self.problems.op, None
            told = with_directions(error, host, target) if target and not self.problems.are_many else error
            maker = "create_file" if host.manages_files else "write, since these files are remote"
            advice = f" {if_missing or f'To make it, use {maker}.'}" * (error.code is Code.NOT_FOUND)
            self.problems.add(error.code, told.message + advice)
            self.problems.op = op
            self._failed.add(path)
            raise _Reported from None
