"""The history behind `undo`: recording a call in each file that it named, and taking it back."""

import os
from collections.abc import Iterable, Sequence

from ...errors import Code, HashlineError, invalid
from ...text.undo import Undo, undo_of
from ...workspace.host import Target
from ...workspace.transaction import Write
from ...workspace.workspace import Context, view_of


def record(context: Context, writes: Sequence[Write], named: Iterable[str]) -> None:
    """`named` are the keys of all the call's files. Undo on one that was only read must still mean this call."""
    call, files = os.urandom(8), [(target.key, target.name) for target, _, _ in writes]
    others = sorted(set(named) - {key for key, _ in files})
    for _, view, change in writes:
        view.ledger.remember(undo := undo_of(change, call, files, others))
    for key in others:
        context.ledgers.of(key).remember(undo._replace(patches=(), size=0))


def last_call(context: Context, path: str) -> tuple[Undo, list[Target]]:
    """With the files that it wrote, last first: the sources of moves are the destinations now."""
    asked = context.host.resolve(path)
    if not (history := context.ledgers.of(asked.key).undo):
        raise invalid(f"This session has no edit of {asked.name} to undo.")
    targets = []
    for key, name in reversed(history[-1].files):
        targets.append(context.host.resolve(key))
        targets[-1].name = name
    return history[-1], targets


def reversal(context: Context, target: Target, call: Undo) -> Write:
    view = view_of(context, target, whole=True)
    undo = next((undo for undo in view.ledger.undo if undo.call == call.call), None)
    if undo is None:
        raise invalid(f"That edit wrote {target.name}, whose history is no longer held. Edit it back.")
    change = undo.change(view.text) if (view.text.digest, view.text.count) == undo.left else None
    if change is None or change.after.digest != undo.found:
        advice = "Read it and edit it back." if undo is view.ledger.undo[-1] else "Undo its later edits first."
        raise HashlineError(Code.STALE_VERSION, f"{target.name} has changed since that edit. {advice}")
    context.host.check_writable(target, view.text)
    return Write(target, view, change)


def forget(context: Context, call: Undo) -> None:
    for key in [*(key for key, _ in call.files), *call.others]:
        ledger = context.ledgers.of(key)
        ledger.undo = [undo for undo in ledger.undo if undo.call != call.call]
