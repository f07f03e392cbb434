"""A file as a session sees it during one call."""

from collections.abc import Callable, Iterable
from itertools import groupby

from ..config import Config
from ..ledger import anchors
from ..ledger.issued import SHELF_LINES
from ..ledger.ledger import Ledger
from ..syntax.languages import Language
from ..text.lines import EMPTY, LINE_BYTES, Text
from .host import Target
from .transaction import Contents


class OpenFile:
    def __init__(
        self,
        target: Target,
        contents: Contents | None,
        language: Language | None,
        config: Config,
        take_in: Callable[["OpenFile"], Ledger],
    ) -> None:
        self.target = target
        self.name = target.name
        self.contents = contents
        self.text = contents if isinstance(contents, Text) else EMPTY
        self.language = language
        self.hash_length = config.hash_length
        self.row_form = anchors.ROW_FORMS[config.rows]
        self.is_tidied = False  # this call found that a formatter had been at the session's edits
        self._take_in = take_in
        self._ledger: Ledger | None = None
        self._hashes: dict[int, str] = {}  # many ops can name one line, and its neighbour can be huge

    def catch_up(self) -> Ledger:
        """The ledger takes in the file only when first used, so a call that is refused before that changes nothing."""
        if not self._ledger:
            self._ledger = self._take_in(self)
        return self._ledger

    @property
    def ledger(self) -> Ledger:
        return self._ledger or self.catch_up()

    @property
    def is_config(self) -> bool:
        """Whether it may have `[sections]`."""
        return not self.language or self.language.is_data

    def context(self, start: int, stop: int) -> list[bytes]:
        """Lines `start..stop` between their two neighbours, as they are hashed."""
        lines = self.text.utf8(start - 1, stop + 1)
        return [line[:LINE_BYTES] for line in lines] if self.text.size > LINE_BYTES else lines

    def hashes(self, start: int, context: list[bytes]) -> str:
        """What a read would print now, packed. Nothing is recorded."""
        formula = anchors.packed(anchors.digests(context), self.hash_length)
        return self.ledger.issued.free_of_clashes(start, formula, self.ledger.identity)

    def hashes_at(self, lines: Iterable[int]) -> dict[int, str]:
        """The same for lines that lie apart."""
        wanted = sorted({*lines})
        for _, near in groupby((line for line in wanted if line not in self._hashes), lambda line: line // SHELF_LINES):
            digests = {line: anchors.digests(self.context(line, line + 1))[0] for line in near}
            start, formula = anchors.spread(
                dict(zip(digests, anchors.packed([*digests.values()], self.hash_length), strict=True))
            )
            settled = self.ledger.issued.free_of_clashes(start, formula, self.ledger.identity)
            self._hashes |= {line: settled[line - start] for line in digests}
        return {line: self._hashes[line] for line in wanted}

    def anchor(self, line: int) -> str:
        hash_ = self._hashes.get(line) or self.hashes_at([line])[line]
        return f"{line + 1}{self.row_form.mark}{anchors.letters_of(hash_)}"

    def bar(self, anchor: anchors.Anchor) -> None:
        self.ledger.issued.bar(anchor, self.ledger.clock)
        self._hashes.pop(anchor.line, None)
