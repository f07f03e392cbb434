"""Whether lines that the session has put beside an anchor's line can belong with it. If not, they raise no doubt."""

from ...syntax.positions import indent_of
from ...workspace.open_file import OpenFile

_HEAD_BYTES = 200
_BLANK_LINES = 4
_STATEMENT_LINES = 500
_CLAUSES = (b"else", b"elif", b"elsif", b"except", b"catch", b"finally", b"rescue", b"ensure")
# A comment, decorator, attribute or template head.
_ABOUT_THE_NEXT_LINE = (b"#", b"//", b"/*", b"*", b"--", b"@", b"[", b"template")


def leads_into(file: OpenFile, line: int, for_insert: bool) -> bool:
    """The line above. An insert that follows a whole statement is in call order, and where it was aimed."""
    above, own = (file.text.head(at, _HEAD_BYTES).rstrip() for at in (line - 1, line))
    if not for_insert:
        return bool(above and own)
    if not (above and file.is_code):
        return bool(above)
    return above.endswith((b"\\", b":", b"=")) or indent_of(above) < indent_of(own) or is_about(file, line)


def is_about(file: OpenFile, line: int) -> bool:
    """Whether what ends just above the line is its comment or decorator."""
    above, own = (file.text.head(at, _HEAD_BYTES).rstrip() for at in (line - 1, line))
    if not (above and own and file.is_code):
        return False
    head = _head_of(file, line - 1, indent_of(own))
    starts = (each.lstrip().startswith(_ABOUT_THE_NEXT_LINE) for each in (above, head or b""))
    return head is None or above.endswith(b"*/") or any(starts)


def is_emptied(file: OpenFile, line: int) -> bool:
    """Whether the lines that came with this one have been taken away again, but for blank ones."""
    identity = file.ledger.identity
    stop = identity.piece_around(line)[1]
    is_blank = stop - line <= _BLANK_LINES and not any(map(bytes.strip, file.text.raw(line, stop)))
    return is_blank and bool(file.ledger.own.above_cut[identity.id_at(stop - 1)])


def carries_on(file: OpenFile, start: int, stop: int) -> bool:
    """The lines below a range. In code, what follows a blank line and is no further in is something else."""
    first, below = (file.text.head(at, _HEAD_BYTES).strip() for at in (start, stop))
    return bool(below) or not (file.is_code and first) or continuation(file, start, stop) is not None


def continuation(file: OpenFile, start: int, stop: int) -> int | None:
    """The next line of code below a range, if it goes on with a block whose head and body the range holds."""
    first = file.text.head(start, _HEAD_BYTES).rstrip()
    for line in range(stop, stop + _BLANK_LINES + 1) if file.is_code and first else ():
        if below := file.text.head(line, _HEAD_BYTES).rstrip():
            last = file.text.head(stop - 1, _HEAD_BYTES).rstrip()
            is_clause = indent_of(below) == indent_of(first) and below.split()[0].rstrip(b":{(") in _CLAUSES
            starts_body = last.endswith((b":", b"{"))
            return line if is_clause or (indent_of(below) > indent_of(first) and not starts_body) else None
    return None


def _head_of(file: OpenFile, last: int, indent: int) -> bytes | None:
    """The first line of the statement that ends there. None if that is too far up."""
    for line in range(last, max(last - _STATEMENT_LINES, -1), -1):
        text = file.text.head(line, _HEAD_BYTES)
        if (code := text.strip()) and indent_of(text) <= indent and code[0] not in b")]}>":
            return code
    return None
