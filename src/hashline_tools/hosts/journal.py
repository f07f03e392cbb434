"""The record that makes a call on several files whole even after a kill.

The first file's stage holds the journal and the one lock that is kept; every other stage points to it. So a call
takes one descriptor however many files it has, and a stage that points to a free lock belongs to a dead call.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ..errors import HashlineError
from ..workspace.host import patiently
from ..workspace.long_paths import plain
from ..workspace.transaction import FileChange
from . import paths
from .locks import Release
from .stage import JOURNAL, LEADER, NEXT_JOURNAL, Stage

VERSION = 1


class Step(NamedTuple):
    path: str
    before: bytes | None  # digests, or None for no file
    after: bytes | None


class Journal(NamedTuple):
    files: Sequence[str]  # each has a stage
    steps: Sequence[Step]  # to be made, in order
    is_reversal: bool = False
    call: bytes = b""


class UnknownVersion(Exception):
    pass


def steps_of(writes: Iterable[FileChange]) -> list[Step]:
    return [
        Step(w.target.key, w.before.digest if w.before else None, w.after.digest if w.after else None) for w in writes
    ]


def save(journal: Journal, leader: Stage) -> None:
    """Paths are relative, so that the project can be moved or mounted elsewhere."""
    import json

    relative = {path: _relative(path, leader) for path in journal.files}
    steps = [
        {"file": relative[path], "before": before and before.hex(), "after": after and after.hex()}
        for path, before, after in journal.steps
    ]
    record = {"version": VERSION, "files": [*relative.values()], "steps": steps, "reversal": journal.is_reversal}
    leader.note(NEXT_JOURNAL, json.dumps({**record, "call": journal.call.hex()}).encode())
    paths.persistently(lambda: os.replace(leader.path_of(NEXT_JOURNAL), leader.path_of(JOURNAL)))


def load(leader: Stage) -> Journal | None:
    import json

    def absolute(path: str) -> str:
        return _absolute(path, leader)

    try:
        record = json.loads(leader.noted(JOURNAL) or b"")
        if record["version"] != VERSION:
            raise UnknownVersion
        steps = [
            Step(absolute(step["file"]), *(step[side] and bytes.fromhex(step[side]) for side in ("before", "after")))
            for step in record["steps"]
        ]
        return Journal(
            list(map(absolute, record["files"])), steps, bool(record["reversal"]), bytes.fromhex(record["call"])
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def point(stage: Stage, leader: Stage) -> None:
    stage.note(LEADER, os.fsencode(_relative(leader.directory, stage)) + b"\0")


def leader_of(stage: Stage) -> Stage | None:
    """The stage, which may be this one, that has its call's journal. The caller holds this one's lock."""
    if stage.has(JOURNAL):
        return stage
    pointer, is_whole, _ = (stage.noted(LEADER) or b"").partition(b"\0")
    if not is_whole:
        return None
    leader = Stage(_absolute(os.fsdecode(pointer), stage))
    return leader if Stage.could_be(leader.directory) and leader.directory != stage.directory else None


def remove_followers(files: Iterable[str], leader: Stage) -> None:
    """The caller holds the leader's lock. A stage that another call has taken meanwhile stays.

    This never fails, since the files are settled by now. What it cannot remove, the next call on that file does.
    """
    for file in files:
        for _ in range(2):
            with suppress(OSError, HashlineError), ExitStack() as held:
                stage = Stage.existing(file)
                if stage and stage.directory != leader.directory and (release := _lock_unless_taken(stage)):
                    held.callback(release)
                    if (leader_of(stage) or leader).directory == leader.directory:
                        stage.remove()
                break


def _lock_unless_taken(stage: Stage) -> Release | None:
    """Calls that only look at a follower hold its lock for an instant."""
    for _ in patiently(stage.directory):
        if (release := stage.try_lock()) or not os.path.lexists(stage.path_of(LEADER)):
            return release
    return None


def _relative(path: str, stage: Stage) -> str:
    path, start = plain(path), plain(stage.directory)
    return os.path.relpath(path, start) if os.path.splitdrive(path)[0] == os.path.splitdrive(start)[0] else path


def _absolute(path: str, stage: Stage) -> str:
    return os.path.normpath(os.path.join(plain(stage.directory), path))
