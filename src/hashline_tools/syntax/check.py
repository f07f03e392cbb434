"""Whether an edit broke a file's syntax."""

from .difference import Difference
from .records import Error, Language, Unparsable


def new_error(language: Language, before: bytes, after: bytes) -> Error | None:
    """A syntax error that `after` has and `before` did not: its line in `after`, and a message."""
    if language.checker is None or before == after:
        return None
    difference = Difference.between(before, after)
    try:
        if language.shortcut and language.shortcut(language, difference):
            return None
        error = language.checker(language, difference)
    except (Unparsable, RecursionError, MemoryError, ValueError):
        return None  # a parser gave up, which says nothing about the edit
    if error is None:
        return None
    line, message = error
    if not message[:2].isupper():
        message = message[:1].lower() + message[1:]
    return min(line, after.count(b"\n", 0, -1)), message
