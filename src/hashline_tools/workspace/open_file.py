"""A file as a session sees it during one call. Every row and anchor that is printed comes from here."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..config import Config
from ..ledger import anchors
from ..ledger.ledger import Ledger
from ..text.intervals import Span
from ..text.lines import LINE_BYTES, Text, spans_of

GLIMPSE = 240  # characters shown of a long line outside `read`
TRUNCATION_NOTE = r" \(line truncated to \d+ chars\)"  # matches what `truncate` puts after its dots
_MARKS_LENGTH = 48  # the most that `truncate` adds


class Line(NamedTuple):
    number: int  # from 1, as printed
    anchor: str  # empty in a raw read
    text: str


class Rows:
    """Consecutive rows from line `start`."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.anchors: list[str] = []
        self.texts: list[str] = []

    @property
    def stop(self) -> int:
        return self.start + len(self.texts)

    def __str__(self) -> str:
        return "\n".join(map(":".join, zip(self.anchors, self.texts, strict=True)) if self.anchors else self.texts)

    def lines(self) -> list[Line]:
        numbers = range(self.start + 1, self.stop + 1)
        return list(map(Line, numbers, self.anchors or [""] * len(numbers), self.texts))


class Fit(NamedTuple):
    """How rows are cut to size."""

    width: int  # a line with more characters is truncated
    shown: int  # to this many
    measure: Callable[[str], int] = len
    focus: Mapping[int, int] = {}  # line: the column that its excerpt should hold


class View:
    def __init__(self, name: str, text: Text, ledger: Ledger, config: Config) -> None:
        self.name = name
        self.text = text
        self.ledger = ledger
        self.config = config
        self._digests: dict[int, int] = {}  # many ops can name one line, and its neighbour can be huge

    def excerpts(self, focus: Mapping[int, int] | None = None) -> Fit:
        """The fit for grep hits, edit results and refusals."""
        width = self.config.read_max_line_length
        return Fit(width, min(width, GLIMPSE), len, focus or {})

    def show(self, start: int, stop: int, room: int, fit: Fit, *, raw: bool = False, least: int = 0) -> Rows:
        """The rows of `start..stop` that fit in `room`, but at least `least`. The caller must print them."""
        rows = Rows(start)
        prefix = 1 if raw else len(str(stop)) + self.config.hash_length + 4
        for first, end in spans_of(self.text, start, stop):
            lines = self._hashed(first, end)
            body = lines[1:-1]
            size = sum(map(len, body)) + prefix * len(body)
            if size <= room and max(map(len, body)) <= min(fit.width, self.config.read_max_line_length):
                texts = b"\n".join(body).decode(errors="replace").split("\n")
                room -= size
            else:
                texts, room = self._fitted(first, body, room, prefix, fit, least - len(rows.texts))
                del lines[len(texts) + 2 :]
            rows.texts += texts
            if not raw:
                rows.anchors += self.ledger.issue(first, anchors.digests(lines), self.config.hash_length)
            if len(texts) < end - first:
                break
        self.ledger.unseen.clear(self.ledger.identity, start, rows.stop)
        self.ledger.looked()
        return rows

    def cost(self, spans: Sequence[Span], fit: Fit, room: int) -> int:
        """About how many characters the rows take, and never fewer. Counting stops once past `room`."""
        prefix = len(str(self.text.count)) + self.config.hash_length + 4
        cost = sum(prefix * (stop - start) + len("...\n") for start, stop in spans)
        for start, stop in spans:
            for line in self.text.utf8(start, stop) if cost <= room else ():
                length = len(line[: 4 * fit.width + 4].decode(errors="replace"))
                cost += length if length <= fit.width else fit.shown + _MARKS_LENGTH
        return cost

    def issue(self, line: int) -> str:
        """An anchor to print without its line."""
        return self.ledger.issue(line, [self._digest(line)], self.config.hash_length)[0]

    def current(self, line: int) -> str:
        """The anchor that a read would print now. It is not issued."""
        return self.ledger.name_for(line, self._digest(line), self.config.hash_length)

    def truncated_in(self, start: int, stop: int) -> int | None:
        """A line of `start..stop` that was shown, but never whole."""
        if long_lines := self.ledger.long_lines:
            for line, line_id in enumerate(self.ledger.identity.ids(start, stop), start):
                if long_lines.get(line_id) is False:
                    return line
        return None

    def mark_labelled(self, line: int, length: int, whole: bool) -> None:
        """An outline row showed this line of `length` bytes, whole or in part."""
        ledger = self.ledger
        if whole:
            ledger.unseen.clear(ledger.identity, line, line + 1)
        elif length > self.config.read_max_line_length:
            ledger.long_lines.setdefault(ledger.identity.id_at(line), False)

    def mark_known(self, start: int, lines: Sequence[bytes]) -> None:
        """The model wrote these lines itself, so showing them truncated hides nothing."""
        for line, content in enumerate(lines, start):
            if len(content) > self.config.read_max_line_length:
                self.ledger.long_lines[self.ledger.identity.id_at(line)] = True

    def _digest(self, line: int) -> int:
        if (digest := self._digests.get(line)) is None:
            digest = self._digests[line] = anchors.digest(self._hashed(line, line + 1))
        return digest

    def _hashed(self, start: int, stop: int) -> list[bytes]:
        lines = self.text.utf8(start - 1, stop + 1)
        return [line[:LINE_BYTES] for line in lines] if self.text.size > LINE_BYTES else lines

    def _fitted(
        self, start: int, lines: list[bytes], room: int, prefix: int, fit: Fit, least: int
    ) -> tuple[list[str], int]:
        texts: list[str] = []
        for line, content in enumerate(lines, start):
            column = fit.focus.get(line, 0)
            # Four bytes hold any character, so a huge line is never decoded whole.
            text = content[: 4 * (column + fit.width + 1)].decode(errors="replace")
            whole = len(text) <= fit.width
            if not whole:
                text = truncate(text, fit.shown, column)
            cost = fit.measure(text) + prefix
            if cost > room and len(texts) >= least:
                break
            room -= cost
            texts.append(text)
            if not whole or len(text) > self.config.read_max_line_length:
                line_id = self.ledger.identity.id_at(line)
                self.ledger.long_lines[line_id] = whole or self.ledger.long_lines.get(line_id, False)
        return texts, room


def truncate(text: str, shown: int, column: int = 0) -> str:
    start = max(min(column - shown // 3, len(text) - shown), 0)
    return f"{'...' if start else ''}{text[start : start + shown]}... (line truncated to {shown} chars)"
