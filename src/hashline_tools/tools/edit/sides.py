"""Whether lines that the session has put beside an anchor's line can belong with it. If not, they raise no doubt."""

from ...syntax.positions import indent_of
from ...workspace.open_file import OpenFile

_HEAD_BYTES = 200
_BLANK_LINES = 4
_STATEMENT_LINES = 500
# A comment, decorator, attribute or template head.
_ABOUT_THE_NEXT_LINE = (b"#", b"//", b"/*", b"*", b"--", b"@", b"[", b"template")


def leads_into(file: OpenFile, line: int, for_insert: bool) -> bool:
    """The line above. An insert that follows a whole statement is in call order, and where it was aimed."""
    above, own = (file.text.head(at, _HEAD_BYTES).rstrip() for at in (line - 1, line))
    if not for_insert:
        return bool(above and own)
    if not (above and file.is_code):
        return bool(above)
    is_open = above.endswith((b"\\", b":", b"=", b"*/")) or indent_of(above) < indent_of(own)
    head = _head_of(file, line - 1, indent_of(own))
    return is_open or head is None or any(each.lstrip().startswith(_ABOUT_THE_NEXT_LINE) for each in (above, head))


def carries_on(file: OpenFile, start: int, stop: int) -> bool:
    """The lines below a range. In code, what follows a blank line and is no further in is something else."""
    below = [file.text.head(at, _HEAD_BYTES).rstrip() for at in range(stop, stop + _BLANK_LINES + 1)]
    first = file.text.head(start, _HEAD_BYTES).rstrip()
    if below[0] or not (file.is_code and first):
        return True
    return indent_of(next(filter(None, below), b"")) > indent_of(first)


def _head_of(file: OpenFile, last: int, indent: int) -> bytes | None:
    """The first line of the statement that ends there. None if that is too far up."""
    for line in range(last, max(last - _STATEMENT_LINES, -1), -1):
        text = file.text.head(line, _HEAD_BYTES)
        if (code := text.strip()) and indent_of(text) <= indent and code[0] not in b")]}>":
            return code
    return None
