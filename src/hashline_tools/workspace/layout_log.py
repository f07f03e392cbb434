"""The changes of layout that a file has had since a call in the undo log, for that call's undo to get past."""

from ..text.relaid import Relaid
from .memory import Memory


def since(memory: Memory, entry: str, key: str, left: bytes, now: bytes) -> list[list[Relaid]] | None:
    """The passes that lead from what the call left to `now`, if that is all there was."""
    first, last, passes = memory.recall(f"relaid {entry} {key}") or (None, None, None)
    return passes if (first, last) == (left, now) else None


def note(memory: Memory, entry: str, key: str, old: bytes, new: bytes, passes: list[list[Relaid]]) -> None:
    first, last, earlier = memory.recall(name := f"relaid {entry} {key}") or (None, None, [])
    memory.remember(name, (first, new, earlier + passes) if last == old else (old, new, passes))


def pass_on(memory: Memory, entry: str, key: str, earlier_entry: str) -> None:
    """For a file that the call only read."""
    if record := memory.recall(f"relaid {entry} {key}"):
        note(memory, earlier_entry, key, *record)


def forget(memory: Memory, entry: str, key: str) -> None:
    memory.remember(f"relaid {entry} {key}", None)
