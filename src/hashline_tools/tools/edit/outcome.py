"""An edit call from its ops to its reply: plan, refuse or commit, and only then tell the ledgers."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress

from ...errors import Code, HashlineError, first_few
from ...ledger.freshness import Event
from ...workspace import history
from ...workspace.transaction import FileChange
from ...workspace.workspace import Workspace
from ..wording import Wording
from . import confirmations, result
from .call import EditCall
from .draft import Draft
from .plan import Plan
from .result import EditResult, FileOutcome
from .warnings import for_change

NO_OP_LIMIT = 3
_OPS_NAMED = 4
_SWAP_CHARACTERS = 1000


def perform(workspace: Workspace, wording: Wording, call: EditCall, waived: Collection[Hashable] = ()) -> EditResult:
    plan = Plan(workspace, wording, waived)
    if (transaction := plan.make(call)) is None:
        from .refusal import refusal

        raise refusal(plan, call)
    if not transaction.changes:
        return _no_op(plan, call)
    drafts = [plan.drafts[change.source.key] for change in transaction.changes]
    notes, warnings = [*plan.summaries, *_recovery_notes(plan)], plan.warnings
    for draft, change in zip(drafts, transaction.changes, strict=True):
        warnings += for_change(draft.file, change, workspace.config, draft.shows_rows or draft is drafts[0])
    if call.dry_run:
        return result.previewed(workspace, transaction.changes, notes, warnings)
    for source, destination in plan.moves:
        destination.file.ledger.clock = max(destination.file.ledger.clock, source.file.ledger.clock)
    history.commit(workspace, transaction, [*plan.drafts, *_own_file(plan, call)], first_few(call.ops, _OPS_NAMED))
    outcomes = []
    for draft, change in zip(drafts, transaction.changes, strict=True):
        ledger = workspace.ledger(change.target.key)
        if draft.ops and (ledger.is_seen or draft.shows_rows):
            ledger.happened(Event.EDITED)
        if draft.swaps and sum(len(old) + len(new) for old, new in draft.swaps) <= _SWAP_CHARACTERS:
            ledger.own.note_swaps([(old.decode(), new) for old, new in draft.swaps], ledger.clock)
        ledger.is_read |= not change.before
        outcomes.append(FileOutcome(change, f"{len(draft.ops)} edit(s) applied" * bool(draft.ops), draft.shows_rows))
    if plan.moves:
        _hand_over_anchors(drafts, transaction.changes)
    follow_renames(workspace, transaction.changes)
    _settle(plan, call)
    _count_no_op(workspace, b"")
    return result.applied(workspace, outcomes, notes, warnings)


def follow_renames(workspace: Workspace, changes: Sequence[FileChange]) -> None:
    if new_keys := {change.source.key: change.target.key for change in changes if change.renamed_from}:
        from ..grep import searches

        searches.follow_renames(workspace, new_keys)


def _hand_over_anchors(drafts: Sequence[Draft], changes: Sequence[FileChange]) -> None:
    from ...ledger.transfer import Block, hand_over

    places = {
        splice.mover: (change.target.name, (line, line + len(splice.lines)), splice.is_indented)
        for change in changes
        for splice, line in change.placed
    }
    for source in drafts:
        if blocks := [Block(kept, to.file.ledger, *places[op]) for op, to, kept in source.departures if op in places]:
            hand_over(source.file.ledger, blocks)


def _settle(plan: Plan, call: EditCall) -> None:
    confirmations.spend(plan, call)
    for draft in plan.drafts.values():
        if draft.confirms_guess:
            plan.workspace.confirm_guess(draft.text.form.encoding.name)


def _own_file(plan: Plan, call: EditCall) -> list[str]:
    """The call's own `file_path`, in case every op had another."""
    with suppress(HashlineError):
        if call.file_path and call.file_path not in plan.keys:
            return [plan.workspace.host.resolve(call.file_path).key]
    return []


def _no_op(plan: Plan, call: EditCall) -> EditResult:
    names = ", ".join(draft.file.name for draft in plan.drafts.values())[:4000]
    if not call.dry_run:
        if _count_no_op(plan.workspace, plan.fingerprint) >= NO_OP_LIMIT:
            raise HashlineError(
                Code.NOOP_LOOP,
                f"{names} already holds this text, and this edit has changed nothing three times in a row."
                " Stop resending it; read the file if you expected a change.",
            )
        _settle(plan, call)
        for draft in plan.drafts.values():
            if draft.file.ledger.is_seen:
                draft.file.ledger.happened(Event.EDITED)
    return EditResult(f"No changes were made to {names}.", dry_run=call.dry_run)


def _count_no_op(workspace: Workspace, call: bytes) -> int:
    """How many times in a row `call` has changed nothing. An empty `call` ends the streak."""
    last, count = workspace.memory.recall("no-ops") or (b"", 0)
    count = count + 1 if call == last else 1
    if call or last:
        workspace.memory.remember("no-ops", (call, count) if call else None)
    return int(count)


def _recovery_notes(plan: Plan) -> list[str]:
    if not plan.workspace.config.recover:
        return []
    changed = [draft.file.name for draft in plan.drafts.values() if draft.file.ledger.freshness.is_outdated]
    notes = [f"Recovered: {', '.join(changed)[:300]} had changed outside this session."] if changed else []
    if recovered := [found for draft in plan.drafts.values() for found in draft.find.recovered]:
        listed = first_few([f"{anchor.name} at line {line + 1}" for anchor, line in recovered], 5)
        notes.append(f"Recovered: found the line of {listed}.")
    return notes
