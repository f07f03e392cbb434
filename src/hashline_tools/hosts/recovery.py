"""Finish a call that a kill cut short, or say why that cannot be done."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from ..errors import HashlineError, first_few
from ..workspace import signals
from ..workspace.host import Conflict, Host, Recovery, Target
from ..workspace.transaction import FileChange, Opaque
from . import journal, writes
from .journal import Journal, Step
from .stage import BEGUN, Stage

_NAMES_LISTED = 10


def recover(target: Target, stage: Stage, host: Host) -> Recovery | None:
    """`host` decides which files may be written."""
    try:
        with ExitStack() as held:
            if not (release := stage.try_lock()):
                return None
            held.callback(release)
            if not (leader := journal.leader_of(stage)):
                stage.remove()
                return None
            if leader is not stage:
                held.close()
                if not os.path.isdir(os.path.dirname(leader.directory)):
                    journal.remove_followers([target.key], leader)
                    return None
                if not (release := leader.try_lock()):
                    return None
                held.callback(release)
            with signals.put_off():
                return _finish(target, leader, host)
    except journal.UnknownVersion:
        cause = "a later version of Hashline must finish it"
    except (OSError, HashlineError, Conflict) as error:
        cause = f"it cannot be finished from here ({str(error) or 'a file is changing'})"
    if not os.path.isdir(stage.path_of("")):
        return None
    return Recovery(f"An edit of {target.name} and other files was interrupted, and {cause}. Tell the user.", False)


def _finish(target: Target, leader: Stage, host: Host) -> Recovery | None:
    record = journal.load(leader)
    is_ours = record and target.key in record.files
    recovery = _complete(record, leader, host) if record and is_ours and leader.has(BEGUN) else None
    if is_ours or not record:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(leader.path_of(BEGUN))
    journal.remove_followers(record.files if record and is_ours else [target.key], leader)
    if is_ours or not (record or journal.leader_of(leader)):
        leader.remove()
    return recovery


def _complete(record: Journal, leader: Stage, host: Host) -> Recovery | None:
    if sys.platform != "win32" and os.lstat(leader.directory).st_uid != os.geteuid():
        raise PermissionError("it was another user's")
    done, untouched, pending, changed = list[str](), list[str](), list[tuple[Step, Stage]](), list[str]()
    for step in record.steps:
        now, stage = writes.holding(step.path), _stage_of(step, leader)
        if now == step.after:
            done.append(step.path)
            continue
        untouched += [step.path] * (now == step.before)
        is_torn = stage and step.before and step.after and writes.is_torn(step.path, stage, step.before, step.after)
        if stage and (now == step.before or is_torn):
            pending.append((step, stage))
        else:
            changed.append(step.path)
    if len(untouched) == len(record.files) or (not pending and not changed):
        return None
    if changed:
        state = f"Written: {_names(host, done)}. Not written: {_names(host, [step.path for step, _ in pending])}."
        message = f"An edit was interrupted, and is left unfinished because {_names(host, changed)} changed since."
        return Recovery(f"{message} {state} Read them before you go on.", False)
    changes = [_change_for(step, stage, host) for step, stage in pending]
    for change, (step, stage) in zip(changes, pending, strict=True):
        if step.path not in untouched:
            writes.overwrite(step.path, stage.copy(step.after or b""))
        else:
            writes.swap_in(change, stage)
    for directory in {os.path.dirname(step.path) for step, _ in pending}:
        writes.sync_directory(directory)
    outcome = "taken back" if record.is_reversal else "completed"
    message = f"An edit of {_names(host, record.files)} was interrupted, and has now been {outcome}."
    return Recovery(message, True, record.call)


def _stage_of(step: Step, leader: Stage) -> Stage | None:
    """Only a stage that lies beside the file and points to this journal counts, so a journal reaches no further."""
    if not (stage := Stage.existing(step.path)):
        return None
    stage.look()
    belongs = (found := journal.leader_of(stage)) and found.directory == leader.directory
    return stage if belongs and (not step.after or writes.holding(stage.copy(step.after)) == step.after) else None


def _change_for(step: Step, stage: Stage, host: Host) -> FileChange:
    def contents(digest: bytes | None, path: str) -> Opaque | None:
        return Opaque(digest, os.lstat(path).st_size, partial(writes.chunks_in, path)) if digest else None

    target = host.resolve(step.path, follow=False)
    if target.key != step.path:
        raise Conflict
    change = FileChange(target, contents(step.before, step.path), contents(step.after, stage.copy(step.after or b"")))
    host.check_writable(target, change.after)
    host.admit_write(change)
    return change


def _names(host: Host, files: Sequence[str]) -> str:
    here = os.path.join(host.directory, "")
    return first_few(files, _NAMES_LISTED, lambda file: file.removeprefix(here).replace(os.sep, "/")) or "none"
