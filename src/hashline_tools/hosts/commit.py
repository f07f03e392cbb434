"""A transaction on the local disk: lock its files, stage all the new contents, and only then swap them in."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from ..workspace.host import Cancel, Conflict, Target, patiently
from ..workspace.transaction import FileChange, Torn, Transaction, write_in_turn
from . import journal, paths, writes
from .journal import Journal
from .locks import Release, try_lock_directory
from .stage import BEGUN, Stage

T = TypeVar("T")
Writer = Callable[[FileChange], None]

_THREADS, _WORTH_THREADS = 4, 32


def commit(transaction: Transaction, cancel: Cancel, writer: Writer | None = None) -> None:
    """`writer` is for a host that makes the writes itself. The stages then serve as locks, and for recovery."""
    changes = transaction.writes()
    try:
        for change in changes:
            if not change.before:
                _make_parents(change.target)
        if len(changes) > 1 or not _commit_alone(changes[0], cancel, writer):
            _commit_journalled(changes, transaction.call, cancel, writer)
    finally:
        for change in reversed(changes):
            _prune_parents(change.target)
    for directory in () if writer else {os.path.dirname(change.target.key) for change in changes}:
        writes.sync_directory(directory)


@contextmanager
def locked(target: Target, cancel: Cancel | None = None) -> Iterator[Stage]:
    """Keep other Hashline processes from writing the file."""
    stage, release = _take(target, cancel)
    try:
        yield stage
    finally:
        stage.remove()
        release()


def _commit_alone(change: FileChange, cancel: Cancel, writer: Writer | None) -> bool:
    """One rename needs no journal."""
    with locked(change.target, cancel) as stage, paths.as_refusal(change.target.name), suppress(writes.NeedsJournal):
        if writer:
            writer(change)
        else:
            writes.prepare(change, stage)
            writes.swap_in(change, stage)
        return True
    return False


def _commit_journalled(changes: Sequence[FileChange], call: bytes, cancel: Cancel, writer: Writer | None) -> None:
    # All callers lock in one order, so none can deadlock.
    first, *others = sorted((change.target for change in changes), key=lambda target: target.key)
    files = [target.key for target in (first, *others)]
    leader, release = _take(first, cancel)
    stages = {first.key: leader}

    def prepare(change: FileChange) -> None:
        with paths.as_refusal(change.target.name):
            writes.prepare(change, stages[change.target.key])

    def swap_in(change: FileChange) -> None:
        with paths.as_refusal(change.target.name):
            writes.swap_in(change, stages[change.target.key])

    def turn_back(inverse: Transaction) -> None:
        for change in inverse.changes:
            change.target.inode = None
        _for_each(prepare, inverse.changes)
        with paths.as_refusal(first.name):
            journal.save(Journal(files, journal.steps_of(inverse.changes), is_reversal=True), leader)

    with ExitStack() as finishing, ExitStack() as tidying, paths.as_refusal(first.name):
        finishing.callback(release)
        tidying.callback(leader.remove)
        tidying.callback(_remove_followers, stages, leader)
        leader.start_journalling()
        journal.save(Journal(files, journal.steps_of(changes), call=call), leader)
        for target in others:
            stages[target.key] = _join(target, leader, cancel)
        for change in changes:
            if writes.holding(change.target.key) != (change.before.digest if change.before else None):
                raise Conflict
        _for_each(prepare, changes)
        cancel.check()
        leader.note(BEGUN)
        try:
            write_in_turn(changes, writer or swap_in, turn_back)
        except BaseException as error:
            if isinstance(error.__cause__, Torn):
                tidying.pop_all()
            raise


def _for_each(action: Callable[[T], None], items: Sequence[T]) -> None:
    """Many go side by side, since a filesystem flushes them together."""

    def in_turn(some: Sequence[T]) -> None:
        for item in some:
            action(item)

    if len(items) < _WORTH_THREADS:
        return in_turn(items)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(in_turn, [items[first::_THREADS] for first in range(_THREADS)]))


def _take(target: Target, cancel: Cancel | None) -> tuple[Stage, Release]:
    with paths.as_refusal(target.name):
        stage = Stage.for_writing(target.key)
        for _ in patiently(target.name, cancel):
            if not (release := stage.try_lock()):
                continue
            with ExitStack() as failing:
                failing.callback(release)
                if not (leader := journal.leader_of(stage)):
                    stage.empty()
                    failing.pop_all()
                    break
                if leader is stage or leader.is_abandoned():
                    raise Conflict  # the next attempt recovers that call
    assert release
    return stage, release


def _join(target: Target, leader: Stage, cancel: Cancel) -> Stage:
    stage, release = _take(target, cancel)
    try:
        with paths.as_refusal(target.name):
            stage.start_journalling()
            journal.point(stage, leader)
    except BaseException:
        stage.remove()
        raise
    finally:
        release()
    return stage


def _remove_followers(stages: Mapping[str, Stage], leader: Stage) -> None:
    """No call takes a stage that points to a living leader, so these are still ours."""
    with suppress(OSError):
        os.unlink(leader.path_of(BEGUN))

    def remove(file: str) -> None:
        stage = stages[file]
        with suppress(OSError):
            if stage is not leader and (release := try_lock_directory(stage.directory)):
                stage.remove()
                release()
        if os.path.lexists(stage.directory):
            journal.remove_followers([file], leader)

    with suppress(RuntimeError):  # no thread could start. The files are settled, and the next call tidies up
        _for_each(remove, list(stages))


def _make_parents(target: Target) -> None:
    missing = [path for path in paths.and_parents(os.path.dirname(target.key)) if not os.path.lexists(path)]
    target.own_directories = max(target.own_directories, len(missing))
    with paths.as_refusal(target.name):
        for path in reversed(missing):
            with suppress(FileExistsError):
                paths.make_directory(path)


def _prune_parents(target: Target) -> None:
    """Those that were made for a file which is not there after all. One that holds anything stays."""
    with suppress(OSError):
        for _, path in zip(range(target.own_directories), paths.and_parents(os.path.dirname(target.key)), strict=False):
            os.rmdir(path)
