"""What is shared by the formats that have an exact parser, which stops at the first error."""

from collections.abc import Callable

from ..difference import Difference
from ..records import Error, Unparsable

FirstError = Callable[[bytes], Error | None]


def new_error(first_error: FirstError, difference: Difference) -> Error | None:
    if (error := first_error(difference.after)) is None or (old := first_error(difference.before)) is None:
        return error
    # An old error hides all below it. One above it is new if the edit left the old one alone.
    old_end = difference.before.count(b"\n", 0, difference.old_end)
    new_end = difference.after.count(b"\n", 0, difference.new_end)
    return error if old[0] >= old_end and error[0] - new_end < old[0] - old_end and error != old else None


def unparsable(error: Error) -> Unparsable:
    return Unparsable(f"it has a syntax error at line {error[0] + 1} ({error[1]})")
