"""What stands between a call and its write."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from ...errors import Code
from ...text.intervals import Span
from ...workspace.open_file import OpenFile

# No refusal has room for more problems than this, so later ones can skip the search for rows.
_EXPLAINED = 400
# For a doubt that ends when its lines have been shown, so that a later one of its kind counts again.
UNTIL_SHOWN = "until shown"
REPEAT = "This call was already applied, so do not send it again."


class Problem(NamedTuple):
    code: Code
    message: str
    op: int | None
    file: OpenFile | None
    needed: Sequence[Span]  # the rows that the retry, or a judgement, needs
    helpful: Sequence[Span]  # rows that are only there to be checked
    named: Sequence[int]  # lines whose current anchors the message gives
    focus: Mapping[int, int]  # line: the column that matters, should it be long
    doubt: Hashable | None  # if it only asks "are you sure?": what `confirm` would waive


class Problems(list[Problem]):
    def __init__(self, waived: Collection[Hashable]) -> None:
        self.waived = waived
        self.op: int | None = None  # the one being lowered

    @property
    def are_many(self) -> bool:
        return len(self) >= _EXPLAINED

    def add(
        self,
        code: Code,
        message: str,
        file: OpenFile | None = None,
        needed: Sequence[Span] = (),
        *,
        helpful: Sequence[Span] = (),
        named: Sequence[int] = (),
        focus: Mapping[int, int] | None = None,
        doubt: Hashable | None = None,
    ) -> None:
        if doubt == UNTIL_SHOWN or doubt not in self.waived:
            self.append(Problem(code, message, self.op, file, needed, helpful, named, focus or {}, doubt))
