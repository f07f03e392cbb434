"""Write several files as one: destinations before sources, and put back what was written if one fails."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ..errors import Code, HashlineError
from ..text.splice import Change
from .host import Conflict, Damaged, Host, Target
from .open_file import View

T = TypeVar("T")


class Write(NamedTuple):
    target: Target
    view: View
    change: Change


def write_order(files: Iterable[T], moves: Collection[tuple[T, T]]) -> list[T] | None:
    """Each move's destination first, so a crash can duplicate text but not lose it. None for a cycle."""
    if not moves:
        return list(files)
    from graphlib import CycleError, TopologicalSorter

    sorter = TopologicalSorter[T]({file: [] for file in files})
    for source, destination in moves:
        sorter.add(source, destination)
    try:
        return list(sorter.static_order())
    except CycleError:
        return None


def write_all(host: Host, writes: Sequence[Write], moves: Collection[tuple[View, View]]) -> None:
    """Raises `Conflict` only if every file is as it was."""
    host.cancel.check()
    for done, (target, view, change) in enumerate(writes):
        try:
            host.write(target, change.before, change.after)
        except BaseException as error:
            # An interrupt can come just after the rename, so only a plain refusal means that nothing happened.
            untouched = isinstance(error, Conflict | HashlineError) and not isinstance(error, Damaged)
            kept = _restore(host, writes[:done], moves, [] if untouched else [view])
            if isinstance(error, HashlineError):
                code, cause = error.code, error.message
            elif isinstance(error, Conflict) and kept:
                code, cause = Code.STALE_VERSION, f"{target.name} changed during the call."
            else:
                raise
            outcome = (
                f"Already written, and not put back: {', '.join(kept)[:4000]}. Read them before you go on."
                if kept
                else "Nothing was written."
            )
            raise HashlineError(code, f"{cause} {outcome}") from None


def _restore(host: Host, written: Sequence[Write], moves: Collection[tuple[View, View]], kept: list[View]) -> list[str]:
    """The names of the files that stay changed."""
    for target, view, change in reversed(written):
        try:
            # While a source stays cut, its destination holds the only copy.
            if any((source, view) in moves for source in kept):
                raise Conflict
            host.write(target, change.after, change.before)
        except (Conflict, HashlineError):
            kept.append(view)
    return [view.name for view in reversed(kept)]
