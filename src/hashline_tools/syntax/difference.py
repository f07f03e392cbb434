"""Where two versions of a file differ."""

from typing import NamedTuple

from ..text.affixes import common_prefix, common_suffix


class Difference(NamedTuple):
    """Whole lines `before[start:old_end]` became `after[start:new_end]`."""

    before: bytes
    after: bytes
    start: int
    old_end: int
    new_end: int

    @classmethod
    def between(cls, before: bytes, after: bytes) -> "Difference":
        start = before.rfind(b"\n", 0, common_prefix(before, after)) + 1
        tail = common_suffix(before, after, start)
        old_end, new_end = len(before) - tail, len(after) - tail
        if not (_starts_line(before, old_end) and _starts_line(after, new_end)):
            rest = (before.find(b"\n", old_end) + 1 or len(before)) - old_end
            old_end, new_end = old_end + rest, new_end + rest
        return cls(before, after, start, old_end, new_end)

    @property
    def old(self) -> bytes:
        return self.before[self.start : self.old_end]

    @property
    def new(self) -> bytes:
        return self.after[self.start : self.new_end]

    def novel_lines(self) -> int:
        """How many of the new lines are not among the old ones."""
        old = set(self.old.split(b"\n"))
        return sum(line not in old for line in self.new.split(b"\n"))

    def line_nearest(self, offset: int) -> int:
        """Of the changed lines in `after`, the one that is nearest to an offset there."""
        return self.after.count(b"\n", 0, max(min(offset, self.new_end - 1), self.start))

    def balance(self, opener: bytes, closer: bytes) -> int:
        """How many more of these brackets the new lines leave open than the old ones did."""
        old, new = self.old, self.new
        return new.count(opener) - new.count(closer) - old.count(opener) + old.count(closer)


def _starts_line(text: bytes, offset: int) -> bool:
    return offset == 0 or text[offset - 1] == ord("\n")
