"""The session's log of transactions: each goes on record once it is committed, and `undo` takes the last one back."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..errors import Code, HashlineError, invalid
from ..ledger.freshness import Event
from ..ledger.ledger import Trace
from ..text.encoding import Encoding
from ..text.lines import Form, Text
from ..text.relaid import Relaid, line_after, rebased
from ..text.undo import Packed, apply_packed, packed_inverse
from . import layout_log, memory
from .host import Target
from .open_file import OpenFile
from .transaction import Contents, FileChange, Opaque, Transaction
from .workspace import Workspace

DEPTH = 100


class _Reversal(NamedTuple):
    """One change's inverse, without the contents that it starts from. Plain values, to be stored."""

    source: tuple[str, str, int | None, int]  # key, name, mode and own directories
    target: tuple[str, str, int | None, int]
    left: tuple[bytes, int] | None  # the digest and number of lines that the call left
    found: bytes | None  # the digest of what it found
    form: tuple[Any, ...]
    lines: list[Packed]
    opaque: tuple[bytes, bool] | None  # the bytes, and whether a link, of what it deleted that was not text
    trace: Trace


class _Sequel(NamedTuple):
    """What the session must take in once a change is reversed."""

    trace: Trace
    found: bytes | None
    relaid: list[list[Relaid]]  # what a formatter has done elsewhere in the file since, which stays


class Undo(NamedTuple):
    id: str
    summary: str  # of the call that it reverses
    named: list[str]  # the keys of all the files that the call named
    transaction: Transaction
    sequels: Mapping[str, _Sequel]  # by the key of each change's target


def can_keep(size: int) -> bool:
    """Whether the log could hold this many deleted bytes."""
    return size <= memory.RECORD_BYTES


def commit(workspace: Workspace, transaction: Transaction, named: Iterable[str], summary: str) -> None:
    """`named` are the keys of the call's files. Undo on one that was only read must still mean this call."""
    keys = sorted(
        {*named, *(target.key for change in transaction.changes for target in (change.source, change.target))}
    )
    ledgers = list(map(workspace.ledger, keys))
    # Before the write, since a deleted file's bytes are read from the file itself.
    kept = [_opaque_bytes(change) for change in transaction.changes]
    workspace.commit(transaction)
    reversals, entry = [], os.urandom(8).hex()
    for ledger in ledgers:
        ledger.history.append(entry)
        if len(ledger.history) > DEPTH:
            _drop_if_unshared(workspace, ledger.history.pop(0))
    for change, opaque in zip(transaction.changes, kept, strict=True):
        workspace.swap_ledgers(change.source.key, change.target.key)
        ledger = workspace.ledger(change.target.key)
        keeps_name = bool(change.before and change.after and not change.renamed_from)
        trace = ledger.commit(lines := change.lines, transaction.call, keeps_name)
        inverse, form = change.inverse(), lines.before.form
        left = (change.after.digest, lines.after.count) if change.after else None
        found = change.before.digest if change.before else None
        reversal = _Reversal(
            _plain(inverse.source),
            _plain(inverse.target),
            left,
            found,
            (tuple(form.encoding), *form[1:]),
            packed_inverse(lines),
            opaque,
            trace,
        )
        reversals.append(tuple(reversal))
    workspace.memory.remember(f"undo {entry}", (summary, keys, reversals[::-1]))


def last_undo(workspace: Workspace, asked: Target) -> Undo:
    """The inverse of the session's last call on a file, if all its files still hold what it left."""
    if not (history := workspace.ledger(asked.key).history):
        raise invalid(f"This session has no edit of {asked.name} to undo.")
    entry = history[-1]
    if not (record := workspace.memory.recall(f"undo {entry}")):
        raise invalid(f"The last edit of {asked.name} is no longer held. Edit it back.")
    summary, keys, reversals = record
    for key in keys:
        workspace.ledger(key)
    undone = [_reversed(workspace, entry, _Reversal._make(reversal)) for reversal in reversals]
    sequels = {change.target.key: sequel for change, sequel in undone}
    return Undo(entry, summary, keys, Transaction(tuple(change for change, _ in undone)), sequels)


def commit_undo(workspace: Workspace, undo: Undo) -> None:
    workspace.commit(undo.transaction)
    for change in undo.transaction.changes:
        workspace.swap_ledgers(change.source.key, change.target.key)
        ledger = workspace.ledger(change.target.key)
        ledger.commit_undo(change.lines, undo.sequels[change.target.key].trace)
        ledger.happened(Event.EDITED)
    for key in undo.named:
        ledger = workspace.ledger(key)
        ledger.history = [entry for entry in ledger.history if entry != undo.id]
        if ledger.history and key not in undo.sequels:
            layout_log.pass_on(workspace.memory, undo.id, key, ledger.history[-1])
    for key, (_, found, relaid) in undo.sequels.items():
        if found and any(relaid) and (ledger := workspace.ledger(key)).history:
            layout_log.note(workspace.memory, ledger.history[-1], key, found, ledger.digest, relaid)
    _forget(workspace, undo.id, undo.named)


def _reversed(workspace: Workspace, entry: str, reversal: _Reversal) -> tuple[FileChange, _Sequel]:
    source = _target(workspace, *reversal.source)
    target = source if reversal.target == reversal.source else _target(workspace, *reversal.target)
    history = workspace.ledger(source.key).history
    if entry not in history:
        raise invalid(f"That edit wrote {source.name}, whose history is no longer held. Edit it back.")
    advice = "Read it and edit it back." if entry == history[-1] else "Undo its later edits first."
    changed = HashlineError(Code.STALE_VERSION, f"{source.name} has changed since that edit. {advice}")
    file = _as_it_is(workspace, source, edited=bool(reversal.left and reversal.left[1] and reversal.lines))
    relaid = list[list[Relaid]]()
    if (file.contents and (file.contents.digest, file.text.count)) != reversal.left:
        if not (past_formatter := _past_formatter(workspace, entry, file, reversal)):
            raise changed
        reversal, relaid = past_formatter
    if target is not source and _as_it_is(workspace, target).contents:
        raise HashlineError(Code.STALE_VERSION, f"{target.name} exists again. Rename or delete it first.")
    form, now = Form(Encoding(*reversal.form[0]), *reversal.form[1:]), file.text.form.encoding
    lines = apply_packed(
        file.text, reversal.lines, form._replace(encoding=now) if now.name == form.encoding.name else form
    )
    after: Contents | None = lines.after if reversal.found else None
    if reversal.opaque:
        after = Opaque.of(*reversal.opaque)
    elif isinstance(file.contents, Opaque) and reversal.found:
        after = file.contents
    if not relaid and (after and after.digest) != reversal.found:
        raise changed if file.contents else invalid(f"{target.name} was too large for undo to keep.")
    file.catch_up()
    placed = lines.placed if isinstance(after or file.contents, Text) else ()
    change = FileChange(target, file.contents, after, placed, source if target is not source else None)
    return change, _Sequel(reversal.trace, reversal.found, relaid)


def _past_formatter(
    workspace: Workspace, entry: str, file: OpenFile, reversal: _Reversal
) -> tuple[_Reversal, list[list[Relaid]]] | None:
    """The reversal for the file as it is, if only its layout has changed; and the changes that will stay."""
    if not reversal.left or file.contents is not file.text:
        return None
    file.catch_up()
    if not (steps := layout_log.since(workspace.memory, entry, file.target.key, reversal.left[0], file.text.digest)):
        return None
    name, date, gone, forgotten = reversal.trace
    packed, staying, newline = reversal.lines, [], file.text.form.newline
    for places in steps:
        if not (outcome := rebased(packed, places, newline, file.text.carriage_return(0) + newline)):
            return None
        packed, left = outcome
        gone = [(line_after(line, left), first, stop) for line, first, stop in gone]
        staying.append(left)
    return reversal._replace(lines=packed, trace=(name, date, gone, forgotten)), staying


def _as_it_is(workspace: Workspace, target: Target, edited: bool = False) -> OpenFile:
    try:
        return workspace.open(target, whole=True, any_kind=not edited)
    except HashlineError as error:
        if error.code is not Code.NOT_FOUND:
            raise
    return workspace.holding(target, None)


def _target(workspace: Workspace, key: str, name: str, mode: int | None, own_directories: int) -> Target:
    # As a model would spell it, for a guard that goes by the path.
    target = workspace.host.resolve(key.removeprefix(os.path.join(workspace.host.directory, "")), follow=False)
    target.name, target.mode, target.own_directories = name, mode, own_directories
    return target


def _plain(target: Target) -> tuple[str, str, int | None, int]:
    return target.key, target.name, target.mode, target.own_directories


def _opaque_bytes(change: FileChange) -> tuple[bytes, bool] | None:
    if isinstance(gone := change.before, Opaque) and not change.after and can_keep(gone.size):
        return b"".join(gone.chunks()), gone.is_link
    return None


def _drop_if_unshared(workspace: Workspace, entry: str) -> None:
    if (record := workspace.memory.recall(f"undo {entry}")) and len(record[1]) == 1:
        _forget(workspace, entry, record[1])


def _forget(workspace: Workspace, entry: str, keys: Iterable[str]) -> None:
    workspace.memory.remember(f"undo {entry}", None)
    for key in keys:
        layout_log.forget(workspace.memory, entry, key)
