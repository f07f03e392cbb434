"""The read tool: a page of rows, an outline, or one definition."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ...config import Config
from ...errors import HashlineError, invalid, naming, printable, quoted
from ...ledger.ledger import Showing
from ...text import encoding as encodings
from ...workspace.open_file import OpenFile
from ...workspace.workspace import Workspace
from ..arguments import BOOLEAN, INTEGER, PATH, STRING, Arguments, defaulting, integer, optional, record_of, required
from ..reply import LINES_SCHEMA, Clip, Line, Reply
from ..slips import parsed
from ..tool import Tool
from ..wording import Wording

Lines = Callable[[], list[Line]]  # made only when asked for
_END = "(End of file"


class ReadCall(Arguments):
    file_path = required(PATH)
    offset = optional(integer(0), "First line, from 1")
    limit = optional(integer(0), "Lines; 1 shows a long line whole")
    outline = defaulting(BOOLEAN, False, "List definitions as POS..END ranges, editable unread")
    symbol = optional(STRING, "Read one definition, e.g. Parser.load")
    raw = defaulting(BOOLEAN, False, "No anchors")
    encoding = optional(STRING)


class Page:
    """`text` is what a model sees."""

    def __init__(self, file: OpenFile, text: str, lines: Lines, offset: int) -> None:
        self.text = text
        self.path = printable(file.name)
        self.real_path = file.target.key
        self.offset = offset
        self.total_lines = file.text.count
        self.encoding = file.text.form.encoding.name
        self.encoding_guessed = file.text.form.encoding.guessed
        self._lines = lines

    @cached_property
    def lines(self) -> list[Line]:
        return self._lines()

    def data(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "path": self.path,
            "offset": self.offset,
            "totalLines": self.total_lines,
            "lines": [{"number": number, "anchor": anchor, "text": text} for number, anchor, text in self.lines],
        }


def read(workspace: Workspace, arguments: object, wording: Wording) -> Page:
    call, config = parsed(ReadCall, arguments), workspace.config
    if call.outline and call.raw:
        raise invalid('An outline is made of anchors, so it cannot be "raw".')
    file = _open(workspace, call)
    earlier = workspace.ledger(file.target.key).encoding
    reply = Reply(config, config.read_max_bytes, Showing.LOOK, _utf8_length)
    if workspace.host.serves_program:
        reply.count_text_only()
    reply.frame(f"<path>{printable(file.name)}</path>\n<type>file</type>\n<content>\n")
    lines, footer, offset = _body(reply, file, call, config)
    notes = [*_notes_on_form(file, footer), *(f"({recovery.message})" for recovery in workspace.recoveries)]
    reply.frame("\n".join([footer, *notes, "</content>"]))
    page = Page(file, reply.finish(file), lines, offset)
    file.ledger.was_read()
    if call.encoding and earlier and earlier.guessed and earlier.name == page.encoding:
        workspace.confirm_guess(page.encoding)
    workspace.host.observed(file.target, file.text)
    return page


def _open(workspace: Workspace, call: ReadCall) -> OpenFile:
    encoding = encodings.named(call.encoding) if call.encoding else None
    target = workspace.host.resolve(call.file_path)
    workspace.host.admit_read(target)
    try:
        file = workspace.open(target, encoding=encoding)
    except HashlineError as error:
        from ..missing import with_directions

        raise with_directions(error, workspace.host, target) from None
    try:
        if encoding and not file.text.form.bom:
            encodings.require_fit(encoding, file.text.blocks)
    except HashlineError as error:
        raise naming(target.name, error) from None
    return file


def _body(reply: Reply, file: OpenFile, call: ReadCall, config: Config) -> tuple[Lines, str, int]:
    """The rows, the footer, and the number of the first line."""
    start, stop = (call.offset or 1) - 1, file.text.count
    limit = min(call.limit or config.read_limit, config.read_limit)
    if start >= max(stop, 1):
        raise invalid(f"offset {start + 1} is past the end of {file.name}, which has {stop} lines.")
    if call.symbol or call.outline:
        from . import outline

        found = outline.named(file, call.symbol) if call.symbol else outline.definitions_in(file)
        # An offset picks among matches. Past them all it is a plain read, as a footer promises.
        ahead = [definition for definition in found if definition.last >= start]
        picked = call.offset and ahead and ahead[0].first <= start
        if call.outline or (len(ahead) > 1 and not picked):
            rows, footer = outline.listing(reply, file, [d for d in found if d.first >= start], limit, call.symbol)
            return lambda: rows, footer, start + 1
        if ahead:
            start, stop = max(start, ahead[0].first), ahead[0].last + 1
    lines, last, footer = _page(reply, file, start, min(start + limit, stop), call, config)
    if call.symbol and last == stop < file.text.count:
        footer = f"(End of {quoted(call.symbol)} - lines {start + 1}-{stop} of {file.text.count})"
    return lines, footer, start + 1


def _page(
    reply: Reply, file: OpenFile, start: int, stop: int, call: ReadCall, config: Config
) -> tuple[Lines, int, str]:
    """The rows, where they stop, and the footer."""
    width, total = config.read_max_line_length, file.text.count
    if call.limit == 1 or 4 * width > reply.room:
        fitting = _characters_within(file, start, reply.room)
        width = fitting if call.limit == 1 else min(width, fitting)
    if rows := reply.add_rows(file, (start, stop), Clip(width, width), raw=call.raw, least=1):
        reply.frame("\n\n")
    showing, onward = f"Showing lines {start + 1}-{rows.stop}", f"Use offset={rows.stop + 1} to continue."
    if rows.stop < stop:
        footer = f"(Output capped. {showing}. {onward})"
    elif rows.stop < total and rows.stop - start == call.limit:
        footer = f"({showing} of {total})"
    elif rows.stop < total:
        footer = f"({showing} of {total}. {onward})"
    else:
        footer = f"{_END} - total {total} lines)"
    return rows.lines, rows.stop, footer


def _notes_on_form(file: OpenFile, footer: str) -> Iterator[str]:
    text, form = file.text, file.text.form
    facts = []
    if form.newline == b"\r":
        facts.append("CR line endings")
    elif text.crlf_count > (form.absent_ending == b"\r\n"):
        facts.append("CRLF line endings" if text.crlf_count == text.count else "mixed LF and CRLF line endings")
    if form.absent_ending and footer.startswith(_END):
        facts.append("no final newline")
    if facts:
        yield f"(The file has {' and '.join(facts)}; edits keep that.)"
    if form.encoding.guessed:
        what = "Some bytes are not UTF-8" if form.encoding.name == "utf-8" else "Not UTF-8"
        yield f'({what}; shown as {form.encoding.name}, a guess. Read with "encoding" to confirm or change it.)'


def _characters_within(file: OpenFile, line: int, size: int) -> int:
    """How many characters of the line fit in `size` bytes; `size` itself if they all do."""
    content = file.text.head(line, size + 1)
    return size if len(content) <= size else max(len(content[:size].decode(errors="ignore")), 1)


def _utf8_length(text: str) -> int:
    return len(text.encode())


READ = Tool(
    "read",
    ReadCall,
    read,
    lambda _: "Read a text file as rows LINE#HASH:text, such as 12#PK:x = 1. 12#PK is the line's anchor for edit.",
    lambda _: (
        "Use read, not shell commands, to look at files. Each row starts with its anchor (12#PK), which is not part"
        " of the file. In a large source file, start with outline or symbol."
    ),
    record_of(
        text=STRING.schema, path=STRING.schema, offset=INTEGER.schema, totalLines=INTEGER.schema, lines=LINES_SCHEMA
    ),
)
