"""What one session knows of one file. This is what keeps an edit off the wrong line.

Two rules do it: every line has an id that follows it through changes (`Identity`), and an anchor,
once issued, names that id for good (`issued`). The hash only tells whether an anchor is current.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from ..text.encoding import Encoding
from ..text.intervals import Intervals
from ..text.lines import Form, Text
from ..text.splice import Change
from ..text.stream import StreamedText
from ..text.undo import Undo
from . import anchors
from .identity import Identity
from .survivors import surviving
from .unseen import Unseen

UNDO_DEPTH = 100
# From this many anchors some may have to go, so they are kept in order of last use.
_ORDERED_FROM = 100_000


class Ledger:
    def __init__(self) -> None:
        self.text: Text | None = None  # dropped first when memory is short; the digest stays
        self.digest = b""
        self.encoding: Encoding | None = None  # holds for as long as the digest does
        self.identity = Identity()
        self.issued: dict[str, int] = {}
        self.unseen = Unseen()
        self.carried = Intervals()  # ids of lines that our own edits moved
        self.long_lines: dict[int, bool] = {}  # id: whether it was ever shown whole
        self.observed = False
        self.outdated = False  # changed outside since the session last looked
        self.retrying = False  # refused for an outside change, so the next edit is judged on its lines
        self.refusals = 0  # of that kind, since the last edit that went through
        self.undo: list[Undo] = []

    def sync(self, text: Text) -> None:
        """Take in the file as it is now, following lines through any outside change."""
        if text.digest != self.digest or text.count != self.identity.starts[-1]:
            runs = surviving(self.text, text) if self.text and not isinstance(text, StreamedText) else []
            before, self.identity = self.identity, self.identity.following(runs, text.count)
            if self.observed:
                self.unseen.record(before, runs, self.identity)
                self.outdated = True
        self._hold(text)

    def commit(self, change: Change) -> None:
        """Take in our own edit, once it is on disk."""
        if moved := [(s.origin, s.origin + len(s.lines)) for s, _ in change.placed if s.origin is not None]:
            self.carried.add(piece for span in moved for piece in self.identity.pieces(*span))
        self.identity = self.identity.following(change.runs(), change.after.count)
        self._hold(change.after)

    def looked(self) -> None:
        self.observed, self.outdated = True, False

    def refused(self, names_a_read: bool) -> None:
        """An edit was refused because the file had changed outside."""
        self.retrying, self.refusals = True, self.refusals + 1 + names_a_read

    def moved_on(self) -> None:
        """A read or grep ends the retry, unless the refusal asked for it or the file will not hold still."""
        self.retrying &= self.refusals > 1

    def went_through(self) -> None:
        self.retrying, self.refusals = False, 0

    def fully_shown(self) -> bool:
        return not self.unseen.anywhere(self.identity)

    def forget_encoding(self) -> None:
        self.text = self.encoding = None

    def remember(self, undo: Undo) -> None:
        self.undo = [*self.undo, undo][-UNDO_DEPTH:]

    def forget_older_anchors(self) -> None:
        self.issued = dict(islice(self.issued.items(), len(self.issued) // 2, None))

    def issue(self, start: int, digests: Sequence[int], length: int) -> list[str]:
        """The anchors of consecutive lines from `start`, on record from now on."""
        names = anchors.names(start, digests, length)
        ids = self.identity.ids(start, start + len(names))
        owners = list(map(self.issued.setdefault, names, ids))
        if owners != ids:
            for index, (owner, line_id) in enumerate(zip(owners, ids, strict=True)):
                if owner != line_id:
                    names[index] = self.name_for(start + index, digests[index], length)
                    self.issued[names[index]] = line_id
        if len(self.issued) > _ORDERED_FROM:
            self.issued.update([(name, self.issued.pop(name)) for name in names])
        return names

    def name_for(self, line: int, digest: int, length: int) -> str:
        """The anchor that a read would print now: the first that no other line has had."""
        line_id = self.identity.id_at(line)
        number, step = f"{line + 1}#", 0
        while self.issued.get(name := number + anchors.spell(digest + step, length), line_id) != line_id:
            step, length = (step + 1, length) if step + 1 < 16**length else (0, length + 1)
        return name

    def _hold(self, text: Text) -> None:
        self.text = None if isinstance(text, StreamedText) else text
        self.digest = text.digest
        self.encoding = text.form.encoding

    def dump(self) -> tuple[Any, ...]:
        """Everything but the contents, as plain values."""
        identity = self.identity
        return (
            self.digest,
            self.encoding and tuple(self.encoding),
            (identity.starts, identity.firsts, identity.next_id, identity.heirs),
            self.issued,
            [marks.bounds for marks in (*self.unseen.marks, self.carried)],
            self.long_lines,
            (self.observed, self.outdated, self.retrying, self.refusals),
            [(*undo[:4], (tuple(undo.form.encoding), *undo.form[1:]), *undo[5:]) for undo in self.undo],
        )

    @classmethod
    def restore(cls, dumped: tuple[Any, ...]) -> "Ledger":
        ledger = cls()
        identity = ledger.identity
        ledger.digest, encoding, pieces, ledger.issued, bounds, ledger.long_lines, flags, undos = dumped
        ledger.encoding = encoding and Encoding(*encoding)
        identity.starts, identity.firsts, identity.next_id, identity.heirs = pieces
        for marks, held in zip((*ledger.unseen.marks, ledger.carried), bounds, strict=True):
            marks.bounds = held
        ledger.observed, ledger.outdated, ledger.retrying, ledger.refusals = flags
        ledger.undo = [
            Undo(call, files, left, found, Form(Encoding(*form[0]), *form[1:]), *rest)
            for call, files, left, found, form, *rest in undos
        ]
        return ledger
