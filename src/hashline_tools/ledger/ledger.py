"""What one session knows of one file. This is what keeps an edit off the wrong line.

Every line has an id that follows it through changes (`Identity`), and an anchor, once issued, names that id
for good (`Issued`). The rest is dates, on the ledger's own clock: they tell whether an anchor may still be used.
"""

import os
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any

from ..text.encoding import Encoding
from ..text.intervals import Marks, Span
from ..text.lines import Text
from ..text.splice import Change, Run
from ..text.stream import StreamedText
from .freshness import Event, Freshness
from .identity import Identity
from .issued import Issued
from .own_edits import Arrival, OwnEdits, Retouch, dumped, restored
from .tidying import Gap
from .unseen import Unseen

CALLS_KEPT = 1000
REFLOWED_KEPT = 2000

# A call's fingerprint: its date, the digest that it left, and the ids that it wrote.
Applied = dict[bytes, tuple[int, bytes, int, int]]
# What undo needs of an edit: the ledger's name, the date, the old line and ids of each stretch that went,
# and the calls that it made the ledger forget.
Trace = tuple[bytes, int, list[tuple[int, int, int]], Applied]


class Showing(Enum):
    """In what kind of reply a row stands."""

    LOOK = auto()  # read or grep: it retires the line's other anchors, and settles the changes there
    REFUSAL = auto()  # it only settles the changes
    RESULT = auto()  # of an edit. It does neither, since calls that were sent beside that edit have not seen it


class Ledger:
    def __init__(self) -> None:
        self.name = os.urandom(8)
        self.clock = 0
        self.text: Text | None = None  # dropped first when memory is short; the digest stays
        self.digest = b""
        self.size = 0
        self.encoding: Encoding | None = None  # holds for as long as the digest does
        self.freshness = Freshness.UNSEEN
        self.is_read = False  # as it now is, and not only searched
        self.has_changed_outside = False  # ever
        self.identity = Identity()
        self.issued = Issued()
        self.unseen = Unseen()
        self.own = OwnEdits()
        self.retired = Marks()  # by line id: its anchors that were last printed before this date
        self.looked = Marks()  # by line id: when a read, grep or refusal last showed it
        self.call_id = ""  # of the call under way, if its result may be compacted later
        self.shown_by: dict[str, list[int]] = {}  # such a call: the dates that it gave to `looked`
        self.settled = Unseen()  # what those calls have cleared of `unseen`
        self.reflowed: dict[int, tuple[int, int]] = {}  # id: the first of what a formatter made of it, and how many
        self.departures: list[tuple[int, int, str]] = []  # ids, and the file that the session moved them to
        # An anchor that a line had before it was moved here, and that another has here: the moved line's id, and when.
        self.namesakes: dict[int, tuple[int, int]] = {}
        self.long_lines: dict[int, bool] = {}  # id: whether it was ever shown whole
        self.applied: Applied = {}  # since the last read
        self.offers: dict[str, bytes] = {}  # an id for `confirm`: the fingerprint of its call, by lines
        self.history: list[str] = []  # transactions in the session's undo log, oldest first

    @property
    def is_seen(self) -> bool:
        return self.freshness is not Freshness.UNSEEN

    @property
    def is_fully_shown(self) -> bool:
        return not self.unseen.anywhere(self.identity)

    def holds(self, text: Text) -> bool:
        return text.digest == self.digest and text.count == self.identity.count

    def happened(self, event: Event) -> None:
        self.freshness = self.freshness.after(event)

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def follow(self, text: Text, runs: Sequence[Run]) -> None:
        """Take in an outside change, which left the lines in `runs`."""
        before, after = self.identity, self.identity.following(runs, text.count)
        if self.is_seen:
            self.unseen.record(before, runs, after)
            self.retired.set(after.flagged(_disturbed(runs, before.count, after.count)), self.tick())
            self.happened(Event.CHANGED)
            self.has_changed_outside = True
            # Of a call that only took lines away, nothing tells whether the change has brought them back.
            shifts = {retouch.date for retouch in self.own.retouches}
            for call, (date, _, first, stop) in list(self.applied.items()):
                if first == stop and date not in shifts:
                    del self.applied[call]
        self.identity, self.is_read = after, False
        self.hold(text)

    def are_own_places(self, gaps: Sequence[Gap]) -> bool:
        """Whether the session has been at work near each, and has seen what is there."""
        identity, worked = self.identity, self.own.worked()
        surroundings = [gap.surroundings(identity.count) for gap in gaps]
        return all(identity.highest(worked, span) and not self.unseen.touches(identity, span) for span in surroundings)

    def follow_tidying(self, text: Text, runs: Sequence[Run], gaps: Sequence[Gap]) -> None:
        """Take in a formatter's pass over own places. Anchors last, but new tokens are not discarded unseen."""
        before, after = self.identity, self.identity.following(runs, text.count)
        truncated = {before.line_of(line_id) for line_id, is_whole in self.long_lines.items() if not is_whole}
        self.own.record_tidying(before, gaps, after)
        for (line, old_stop), (start, stop), _, is_one_line, _, is_exact in gaps:
            is_known = is_exact and truncated.isdisjoint(range(line, old_stop))
            if not is_known or self.unseen.between(before, max(line - 1, 0), min(old_stop + 1, before.count)):
                self.unseen.record_tidied(after, start, stop)
            if is_one_line:
                self.reflowed[before.id_at(line)] = after.id_at(start), stop - start
        for oldest in list(self.reflowed)[:-REFLOWED_KEPT]:
            del self.reflowed[oldest]
        held = [call for call in self.applied if self.repeats(call, has_anchors=False)]
        self.identity, self.has_changed_outside = after, True
        self.hold(text)
        self.applied |= {call: (self.applied[call][0], self.digest, *self.applied[call][2:]) for call in held}

    def reflowed_as(self, line_id: int) -> Span | None:
        """The lines that a formatter made of this one, if they still stand as it left them."""
        first, count = self.reflowed.get(line_id, (0, 0))
        if not count or (line := self.identity.line_of(first)) is None or line + count > self.identity.count:
            return None
        return (line, line + count) if self.identity.pieces(line, line + count) == [(first, first + count)] else None

    def namesake_of(self, code: int, shown: int) -> int | None:
        """The line that had this anchor in another file, if it came after `shown` and has not been read since."""
        line_id, date = self.namesakes.get(code, (0, 0))
        if date <= max(shown, self.retired[line_id]):
            return None
        return span[0] if (span := self.reflowed_as(line_id)) else self.identity.line_of(line_id)

    def hold(self, text: Text) -> None:
        self.text = None if isinstance(text, StreamedText) else text
        self.digest, self.size, self.encoding = text.digest, text.size, text.form.encoding

    def commit(self, change: Change, call: bytes, keeps_name: bool) -> Trace:
        """Take in our own edit, once it is on disk. What earlier calls left is under the file's old name."""
        self.applied, forgotten = (self.applied, {}) if keeps_name else ({}, self.applied)
        before, date = self.identity, self.tick()
        self.identity = before.following(change.runs(), change.after.count)
        self.own.record(before, change, self.identity, date)
        self.hold(change.after)
        if call:
            self.note_applied(call, date, (before.next_id, self.identity.next_id))
        gone = []
        for (line, stop, *_), _ in change.placed:
            for first, end in before.pieces(line, stop):
                gone.append((line, first, end))
                line += end - first
        return self.name, date, gone, forgotten

    def commit_undo(self, change: Change, trace: Trace) -> None:
        """The lines that the edit took away get their ids back, as do moved ones that a formatter has touched."""
        name, undone, gone, forgotten = trace
        runs, source, placed = change.runs(), self.identity.count, Marks()
        placed.set([(new, new + length) for _, new, length in runs], 1)
        gone = [lost for lost in gone if not placed[lost[0]]]
        staying = self.identity.following(runs, change.after.count)
        if name != self.name or any(staying.line_of(first) is not None for _, first, _ in gone):
            gone = []
        for line, first, stop in gone:
            runs.append((source, line, stop - first))
            source += stop - first
        runs.sort(key=lambda run: run[1])
        self.identity = self.identity.with_lines([lost[1:] for lost in gone]).following(runs, change.after.count)
        self.own.record_undo(undone, change, self.identity, self.tick())
        others = {call: effect for call, effect in self.applied.items() if effect[0] != undone}
        self.applied = forgotten | others if len(others) < len(self.applied) else others  # or it has been read since
        self.departures = [each for each in self.departures if self.identity.line_of(each[0]) is None]
        self.hold(change.after)

    def note_applied(self, call: bytes, date: int, written: Span = (0, 0)) -> None:
        self.applied[call] = date, self.digest, *written
        if len(self.applied) > CALLS_KEPT:
            del self.applied[next(iter(self.applied))]

    def repeats(self, call: bytes, has_anchors: bool) -> int:
        """When that call was applied, if the file still holds what it left and has not been read since; else 0."""
        date, digest, first, stop = self.applied.get(call, (0, b"", 0, 0))
        # A call that wrote no line left nothing to look for. Only its anchors can tell that it means the same lines.
        if not date or (first == stop and has_anchors) or digest == self.digest:
            return date
        return date * any(when == date for *_, when in self.identity.marked(self.own.written, 0, self.identity.count))

    def may_have_lost(self, call: bytes) -> bool:
        """Whether an outside change may have taken back some of what that call did here."""
        return self.has_changed_outside and (call not in self.applied or self.applied[call][1] != self.digest)

    def was_read(self) -> None:
        self.is_read, self.applied = True, {}

    def printed(self, spans: Iterable[Span], codes: Iterable[int], showing: Showing) -> None:
        """These anchors, of the lines in `spans`, have gone out at the clock's date."""
        self.issued.record(sorted(codes), self.identity, self.clock, looked=showing is not Showing.RESULT)
        if showing is Showing.LOOK:
            self.retired.set(self._ids_of(spans), self.clock)

    def shown(self, spans: Iterable[Span], showing: Showing) -> None:
        """The text of these lines has gone out."""
        if showing is not Showing.RESULT:
            ids = self._ids_of(spans)
            own = self.own
            if self.call_id and (self.has_changed_outside or any(own.marks) or own.arrivals or own.retouches):
                self._note_showing(ids)
            self.unseen.clear(ids)
            self.looked.set(ids, self.clock)

    def forget_shown(self, call_ids: Iterable[str]) -> None:
        """The model has lost these calls' results, so the changes that they were the last to show count again."""
        if dates := {date for call_id in call_ids for date in self.shown_by.pop(call_id)}:
            ids = [(first, stop) for first, stop, date in self.looked.stretches() if date in dates]
            self.looked.set(ids, 0)
            self.unseen.take(self.settled, ids)

    def was_overwritten(self) -> None:
        """The change that has just been followed was the session's own, and it typed every line."""
        date, unseen, own = self.tick(), self.unseen, self.own
        for marks, dated in zip(unseen.marks, (own.written, own.above_cut, own.below_cut, own.written), strict=True):
            dated.set([stretch[:2] for stretch in marks.stretches()], date)
        self.unseen, self.settled, self.freshness = Unseen(), Unseen(), Freshness.CURRENT
        self.was_read()

    def _ids_of(self, spans: Iterable[Span]) -> list[Span]:
        return [piece for span in spans for piece in self.identity.pieces(*span)]

    def _note_showing(self, ids: Sequence[Span]) -> None:
        self.settled.take(self.unseen, ids)
        if self.clock not in (dates := self.shown_by.setdefault(self.call_id, [])):
            dates.append(self.clock)
        if len(self.shown_by) > CALLS_KEPT:
            self.forget_shown([next(iter(self.shown_by))])

    def dump(self) -> tuple[Any, ...]:
        """Everything but the contents, as plain values."""
        identity = self.identity
        return (
            [getattr(self, name) for name in _PLAIN],
            self.encoding and tuple(self.encoding),
            self.freshness.value,
            (identity.starts, identity.firsts, identity.next_id, identity.replacements),
            self.issued.dump(),
            [(marks.bounds, marks.values) for marks in self.all_marks],
            list(map(dumped, self.own.arrivals)),
            list(map(dumped, self.own.retouches)),
        )

    @classmethod
    def restore(cls, stored: tuple[Any, ...]) -> "Ledger":
        ledger = cls()
        identity = ledger.identity
        plain, encoding, freshness, pieces, issued, all_marks, arrivals, retouches = stored
        vars(ledger).update(zip(_PLAIN, plain, strict=True))
        ledger.encoding, ledger.freshness = encoding and Encoding(*encoding), Freshness(freshness)
        identity.starts, identity.firsts, identity.next_id, identity.replacements = pieces
        ledger.issued = Issued(*issued)
        for marks, held in zip(ledger.all_marks, all_marks, strict=True):
            marks.bounds, marks.values = held
        ledger.own.arrivals = [restored(Arrival, *each) for each in arrivals]
        ledger.own.retouches = [restored(Retouch, *each) for each in retouches]
        return ledger

    @property
    def all_marks(self) -> tuple[Marks, ...]:
        return *self.unseen.marks, *self.settled.marks, *self.own.marks, self.retired, self.looked


_PLAIN = (
    *("name", "clock", "digest", "size", "is_read", "has_changed_outside"),
    *("long_lines", "reflowed", "departures", "namesakes", "applied", "offers", "history", "shown_by"),
)


def _disturbed(runs: Sequence[Run], old_count: int, new_count: int) -> bytearray:
    """A flag for each line that has moved, or may have a new neighbour."""
    flags = bytearray(b"\1") * new_count
    for old, new, length in runs:
        if old == new:
            start, stop = new + (new > 0), new + length - (not new + length == old_count == new_count)
            flags[start:stop] = bytes(max(stop - start, 0))
    return flags
