"""What a model is shown. A reply owns the budget, and records what it printed once, when it is final.

Until `finish`, working out rows and anchors changes nothing, so what is recorded is exactly what went out.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..config import Config
from ..ledger import anchors
from ..ledger.freshness import Event
from ..ledger.ledger import Showing
from ..text.intervals import Span
from ..text.lines import spans_of
from ..workspace.open_file import OpenFile
from .arguments import INTEGER, STRING, list_of, record_of

EXCERPT_WIDTH = 240  # characters shown of a long line outside `read`
GAP = "\n...\n"
TRUNCATION_NOTE = r" \(line truncated to \d+ chars\)"  # matches what `truncate` puts after its dots
LINES_SCHEMA = list_of(record_of(number=INTEGER.schema, anchor=STRING.schema, text=STRING.schema))
_NOTE_LENGTH = 48  # the most that `truncate` adds


class Line(NamedTuple):
    number: int  # from 1, as printed
    anchor: str  # empty in a raw read
    text: str


class Clip(NamedTuple):
    """How long lines are cut."""

    width: int  # a line with more characters is truncated
    shown: int  # to this many
    focus: Mapping[int, int] = {}  # line: the byte of its UTF-8 that its excerpt should hold


class Rows:
    """Consecutive rows from line `start`."""

    def __init__(self, file: OpenFile, start: int) -> None:
        self.file = file
        self.start = start
        self.codes: list[int] = []  # none in a raw read
        self.texts: list[str] = []
        self.long: dict[int, bool] = {}  # line: whether it is shown whole
        self.size = 0  # what they take of the budget

    def __bool__(self) -> bool:
        return bool(self.texts)

    @property
    def stop(self) -> int:
        return self.start + len(self.texts)

    def __str__(self) -> str:
        return "\n".join(anchors.rows(self.codes, self.texts, self.file.row_form) if self.codes else self.texts)

    def lines(self) -> list[Line]:
        blank, form = [""] * len(self.texts), self.file.row_form._replace(gap="")
        names = anchors.rows(self.codes, blank, form) if self.codes else blank
        return list(map(Line, range(self.start + 1, self.stop + 1), names, self.texts))


class Mention(NamedTuple):
    """The text beside it gives these lines' anchors, without their rows."""

    file: OpenFile
    lines: Sequence[int]


class Labels(NamedTuple):
    """The text beside it quotes these lines, whole or in part."""

    file: OpenFile
    whole: Sequence[int]
    cut: Sequence[int]


Part = str | Rows | Mention | Labels


class Reply:
    def __init__(self, config: Config, room: int, showing: Showing, measure: Callable[[str], int] = len) -> None:
        self.room = room
        self._longest = config.read_max_line_length
        self._showing = showing
        self._measure = measure
        self._parts: list[Part] = []
        self._counts_anchors = True

    def count_text_only(self) -> None:
        """Rows then fill the room as they would in a plain page, whose last line has no newline."""
        self._counts_anchors, self.room = False, self.room + 1

    def excerpts(self, focus: Mapping[int, int] | None = None) -> Clip:
        """For grep hits, edit results and refusals."""
        return Clip(self._longest, min(self._longest, EXCERPT_WIDTH), focus or {})

    def size_of(self, *parts: Part) -> int:
        size = 0
        for part in parts:
            size += self._measure(part) if isinstance(part, str) else part.size if isinstance(part, Rows) else 0
        return size

    def add(self, *parts: Part) -> None:
        self.room -= self.size_of(*parts)
        self._parts += parts

    def add_if_room(self, *parts: Part, keep: int = 0) -> bool:
        if fits := self.size_of(*parts) + keep <= self.room:
            self.add(*parts)
        return fits

    def frame(self, text: str) -> None:
        """Text that the budget leaves out, or that `room` was cut for beforehand."""
        self._parts.append(text)

    def add_rows(
        self,
        file: OpenFile,
        span: Span,
        clip: Clip,
        lead: str = "",
        *,
        keep: int = 0,
        least: int = 0,
        raw: bool = False,
    ) -> Rows:
        """`lead`, then the rows that fit with `keep` to spare, but at least `least`. Nothing, if there are none."""
        (start, stop), room = span, self.room - keep - self._measure(lead)
        rows, prefix = Rows(file, start), _prefix_length(file, stop) if self._counts_anchors and not raw else 1
        for first, end in spans_of(file.text, start, stop):
            context = file.context(first, end)
            body = context[1:-1]
            size = sum(map(len, body)) + prefix * len(body)
            if rows.size + size <= room and max(map(len, body)) <= min(clip.width, self._longest):
                rows.texts += b"\n".join(body).decode(errors="replace").split("\n")
                rows.size += size
            else:
                self._fit(rows, body, room, prefix, clip, least)
                del context[rows.stop - first + 2 :]
            if not raw:
                rows.codes += file.codes(first, context)
            if rows.stop < end:
                break
        if rows:
            self.room = room + keep - rows.size
            self._parts += lead, rows
        return rows

    def cost(self, file: OpenFile, spans: Sequence[Span], clip: Clip) -> int:
        """About what the rows would take, and never less. Counting stops once past the room."""
        cost = sum(_prefix_length(file, file.text.count) * (stop - start) + len(GAP) for start, stop in spans)
        for start, stop in spans:
            for line in file.text.utf8(start, stop) if cost <= self.room else ():
                length = len(line[: 4 * clip.width + 4].decode(errors="replace"))
                cost += max(length, min(len(line), clip.width)) if length <= clip.width else clip.shown + _NOTE_LENGTH
        return cost

    def finish(self, *files: OpenFile) -> str:
        """`files` count as looked at even with no row, as an empty one has."""
        by_file: dict[OpenFile, list[Rows | Mention | Labels]] = {file: [] for file in files}
        for part in self._parts:
            if not isinstance(part, str):
                by_file.setdefault(part.file, []).append(part)
        for file, parts in by_file.items():
            if self._showing is not Showing.RESULT:
                file.ledger.tick()
            if self._showing is Showing.LOOK or not file.ledger.is_seen:
                file.ledger.happened(Event.READ)
            self._record(file, parts)
        return "".join([str(part) for part in self._parts if isinstance(part, (str, Rows))])

    def _record(self, file: OpenFile, parts: Sequence[Rows | Mention | Labels]) -> None:
        ledger, codes, anchored, shown = file.ledger, list[int](), list[Span](), list[Span]()
        long = list[tuple[int, bool]]()
        for part in parts:
            if isinstance(part, Rows):
                codes += part.codes
                anchored.append((part.start, part.start + len(part.codes)))
                shown.append((part.start, part.stop))
                long += part.long.items()
            elif isinstance(part, Mention):
                codes += file.codes_at(part.lines)
                anchored += [(line, line + 1) for line in part.lines]
            else:
                shown += [(line, line + 1) for line in part.whole]
                long += [(at, False) for at in part.cut if len(file.text.head(at, self._longest + 1)) > self._longest]
        ledger.printed(anchored, codes, self._showing)
        ledger.shown(shown, self._showing)
        for line, is_whole in long:
            line_id = ledger.identity.id_at(line)
            ledger.long_lines[line_id] = is_whole or ledger.long_lines.get(line_id, False)

    def _fit(self, rows: Rows, contents: list[bytes], room: int, prefix: int, clip: Clip, least: int) -> None:
        for line, content in enumerate(contents, rows.stop):
            # Four bytes hold any character, so a huge line is never decoded whole.
            text = content[: 4 * (clip.width + 1)].decode(errors="replace")
            if not (is_whole := len(text) <= clip.width):
                text = _excerpt(rows.file.text.utf8(line, line + 1)[0], clip.shown, clip.focus.get(line, 0))
            size = rows.size + self._measure(text) + prefix
            if size > room and len(rows.texts) >= least:
                return
            rows.texts.append(text)
            rows.size = size
            if not is_whole or len(text) > self._longest:
                rows.long[line] = is_whole


def truncate(text: str, shown: int, column: int = 0) -> str:
    start = max(min(column - shown // 3, len(text) - shown), 0)
    return f"{'...' if start else ''}{text[start : start + shown]}... (line truncated to {shown} chars)"


def is_truncated_row(line: str) -> bool:
    return line.endswith("chars)") and bool(re.fullmatch(rf"\.\.\.{TRUNCATION_NOTE}", line[line.rfind("... (") :]))


def _excerpt(content: bytes, shown: int, column: int) -> str:
    reach = 4 * shown + 4
    lead = content[max(column - reach, 0) : column].decode(errors="replace")
    return truncate(lead + content[column : column + reach].decode(errors="replace"), shown, len(lead))


def _prefix_length(file: OpenFile, highest_number: int) -> int:
    """With the newline, and room for a hash that has had to grow."""
    return len(str(highest_number)) + file.hash_length + 4
