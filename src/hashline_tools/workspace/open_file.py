"""A file as a session sees it during one call."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from ..config import Config
from ..ledger import anchors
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
        self._take_in = take_in
        self._ledger: Ledger | None = None
        self._codes: dict[int, int] = {}  # many ops can name one line, and its neighbour can be huge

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

    @property
    def is_code(self) -> bool:
        return bool(self.language and self.language.is_code)

    def context(self, start: int, stop: int) -> list[bytes]:
        """Lines `start..stop` between their two neighbours, as they are hashed."""
        lines = self.text.utf8(start - 1, stop + 1)
        return [line[:LINE_BYTES] for line in lines] if self.text.size > LINE_BYTES else lines

    def codes(self, start: int, context: list[bytes]) -> list[int]:
        """The anchors that a read would print now. Nothing is recorded."""
        return self._settled(count(start), zip(context, context[1:], context[2:], strict=False))

    def codes_at(self, lines: Sequence[int]) -> list[int]:
        """The same for lines that lie apart."""
        if new := sorted({line for line in lines if line not in self._codes}):
            self._codes.update(zip(new, self._settled(new, (self.context(at, at + 1) for at in new)), strict=True))
        return [self._codes[line] for line in lines]

    def anchor(self, line: int) -> str:
        return anchors.name_of(self.codes_at([line])[0], self.row_form.mark)

    def bar(self, anchor: anchors.Anchor) -> None:
        self.ledger.issued.bar(anchor, self.ledger.clock)
        self._codes.pop(anchor.line, None)

    def _settled(self, lines: Iterable[int], contexts: Iterable[Sequence[bytes]]) -> list[int]:
        codes, ledger = anchors.codes(lines, contexts, self.hash_length), self.ledger
        ledger.issued.settle_clashes(codes, ledger.identity)
        return codes
