"""The read tool: a page of rows, an outline, or one definition."""

from functools import cached_property
from typing import Any

from ...errors import HashlineError, invalid, printable
from ...text import encoding as encodings
from ...workspace.host import Target
from ...workspace.open_file import Fit, Line, Rows, View
from ...workspace.workspace import Context, about, view_of
from ..arguments import checked, within
from ..schemas import INPUTS


class Page:
    """`text` is what a model sees."""

    def __init__(self, view: View, body: str | None, footer: str, rows: Rows | list[Line], offset: int) -> None:
        encoding = view.text.form.encoding
        self.path = printable(view.name)
        self.offset = offset
        self.total_lines = view.text.count
        self.encoding = encoding.name
        self.encoding_guessed = encoding.guessed
        if encoding.guessed:
            footer += f'\n(Not UTF-8; shown as {encoding.name}, a guess. Read with "encoding" to confirm or change it.)'
        content = footer if body is None else f"{body}\n\n{footer}"
        self.text = f"<path>{self.path}</path>\n<type>file</type>\n<content>\n{content}\n</content>"
        self._rows = rows

    @cached_property
    def lines(self) -> list[Line]:
        return self._rows.lines() if isinstance(self._rows, Rows) else self._rows

    def data(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "path": self.path,
            "offset": self.offset,
            "totalLines": self.total_lines,
            "lines": [{"number": number, "anchor": anchor, "text": text} for number, anchor, text in self.lines],
        }


def read(context: Context, arguments: object) -> Page:
    fields, config = checked(arguments, INPUTS["read"]), context.config
    offset = within("offset", fields.get("offset", 1), 1)
    limit = min(within("limit", fields.get("limit", config.read_limit), 1), config.read_limit)
    if fields.get("outline") and fields.get("raw"):
        raise invalid('An outline is made of anchors, so it cannot be "raw".')
    encoding = encodings.named(fields["encoding"]) if fields.get("encoding") else None
    target = context.host.resolve(fields["file_path"])
    with context.ledgers:
        view = view_of(context, target, encoding=encoding)
        try:
            if encoding and not view.text.form.bom:
                _require_fit(target, view)
            page = _answer(view, fields, offset, limit)
        except HashlineError:
            # A name counts only once the file has been shown in it.
            if encoding:
                view.ledger.forget_encoding()
            raise
        view.ledger.moved_on()
        context.host.observed(target)
    return page


def _require_fit(target: Target, view: View) -> None:
    try:
        encodings.require_fit(view.text.form.encoding, view.text.blocks)
    except HashlineError as error:
        raise about(target, error) from None


def _answer(view: View, fields: dict[str, Any], offset: int, limit: int) -> Page:
    start, stop, symbol = offset - 1, view.text.count, fields.get("symbol")
    if offset > max(stop, 1):
        raise invalid(f"offset {offset} is past the end of {view.name}, which has {stop} lines.")
    if symbol or fields.get("outline"):
        from . import outline

        found = outline.named(view, symbol) if symbol else outline.definitions_in(view)
        # An offset picks among matches. Past them all it is a plain read, as a footer promises.
        ahead = [definition for definition in found if definition.last >= start]
        picked = "offset" in fields and ahead and ahead[0].first <= start
        if fields.get("outline") or (len(ahead) > 1 and not picked):
            return Page(view, *outline.listing(view, found, start, limit, symbol), offset)
        if ahead:
            start, stop = max(start, ahead[0].first), ahead[0].last + 1
    return _page(view, start, min(start + limit, stop), fields.get("raw", False), fields.get("limit") == 1)


def _page(view: View, start: int, stop: int, raw: bool, one_line: bool) -> Page:
    config, total = view.config, view.text.count
    width = config.read_max_line_length
    if one_line or 4 * width > config.read_max_bytes:
        fitting = _characters_within(view, start, config.read_max_bytes)
        width = fitting if one_line else min(width, fitting)
    rows = view.show(start, stop, config.read_max_bytes, Fit(width, width, _utf8_length), raw=raw, least=1)
    showing, onward = f"Showing lines {start + 1}-{rows.stop}", f"Use offset={rows.stop + 1} to continue."
    if rows.stop < stop:
        footer = f"(Output capped. {showing}. {onward})"
    elif rows.stop < total:
        footer = f"({showing} of {total}. {onward})"
    else:
        footer = f"(End of file - total {total} lines)"
    return Page(view, str(rows) if rows.texts else None, footer, rows, start + 1)


def _characters_within(view: View, line: int, size: int) -> int:
    """How many characters of the line fit in `size` bytes; `size` itself if they all do."""
    content = view.text.utf8(line, line + 1)[0]
    return size if len(content) <= size else max(len(content[:size].decode(errors="ignore")), 1)


def _utf8_length(text: str) -> int:
    return len(text.encode())
