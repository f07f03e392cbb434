"""JSON, with or without comments and trailing commas."""

import json
import re
from typing import NamedTuple

from ..difference import Difference
from ..positions import Lines, indent_of
from ..records import Definition, Error, Language
from . import exact

_STRING = rb'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = rb"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_TOKEN = rb"%s|%s|[][{},]|[^][{},:\s/]++" % (_STRING, _COMMENT)
_NO_MORE_CODE = rb"[ \t\r]*+(?:/\*(?>.*?\*/)[ \t]*+)*+(?://|\n|\Z)"


def new_error(_: Language, difference: Difference) -> Error | None:
    if (error := _strict_error(difference.after)) is None or _strict_error(difference.before) is None:
        return error
    return exact.new_error(_lenient_error, difference)  # many a `.json` file has comments


def new_error_with_comments(_: Language, difference: Difference) -> Error | None:
    return exact.new_error(_lenient_error, difference)


def _strict_error(source: bytes) -> Error | None:
    try:
        # Numbers stay text, since Python refuses to convert very long ones.
        json.loads(source.decode(errors="replace"), parse_int=str)
    except json.JSONDecodeError as error:
        return error.lineno - 1, error.msg.removesuffix(" at").removesuffix(" starting")
    return None


def _lenient_error(source: bytes) -> Error | None:
    if _strict_error(source) is None:
        return None
    return _strict_error(text) if (text := blanked(source)).strip() else None


def blanked(source: bytes) -> bytes:
    """With a space for each character of a comment or a trailing comma, so that the others keep their places."""

    def blank(found: re.Match[bytes]) -> bytes:
        return found[1] or re.sub(r"[^\n]", " ", found[0].decode(errors="replace")).encode()

    text = re.sub(rb"(%s)|%s" % (_STRING, _COMMENT), blank, source)
    return re.sub(rb"(%s)|,(?=\s*+[]}])" % _STRING, blank, text)


class _Member(NamedTuple):
    """One whose end has not been reached."""

    place: int
    """In the list of definitions."""
    starts_line: bool
    is_first: bool


def definitions(_: Language, source: bytes) -> list[Definition]:
    """The members of objects, and the objects in arrays, by their index. What those hold is left out."""
    if error := _lenient_error(source):
        raise exact.unparsable(error)
    lines, no_more_code = Lines(source), re.compile(_NO_MORE_CODE)
    found: list[Definition] = []
    openers: list[bytes] = []
    counts: list[int] = []  # the members so far of each open bracket
    members: list[_Member] = []
    previous, end, comment, arrays = b"", 0, None, 0
    for token in re.finditer(_TOKEN, source):
        text, start = token[0], token.start()
        if text.startswith(b"/"):
            line = lines.at(start)
            if start - lines.starts[line] == indent_of(lines.texts[line]):
                comment = comment[0] if comment and comment[1] == line - 1 else line, lines.at(token.end())
            continue
        if text in b",]}":
            if len(members) == len(openers):
                member, comma = members.pop(), text == b","
                last = lines.at(end)
                # Without its comma, the last of several would leave one dangling above.
                ends_line = (lines.at(start) == last if comma else member.is_first) and no_more_code.match(
                    source, token.end() if comma else end
                )
                whole = member.starts_line and bool(ends_line)
                found[member.place] = found[member.place]._replace(last=last, whole_lines=whole)
            if text != b",":
                counts.pop()
                arrays -= openers.pop() == b"["
        elif previous in (b"{", b"[", b","):
            in_array = openers[-1] == b"["
            if (text == b"{" and arrays == 1) if in_array else not arrays:
                line = lines.at(start)
                first = comment[0] if comment and comment[1] == line - 1 else line
                name = str(counts[-1]) if in_array else text[1:-1].decode(errors="replace")
                starts_line = start - lines.starts[line] == indent_of(lines.texts[line])
                members.append(_Member(len(found), starts_line, counts[-1] == 0))
                found.append(Definition(name, len(openers) - 1, first, line, line, whole_lines=False))
            counts[-1] += 1
        if text in b"[{":
            openers.append(text)
            counts.append(0)
            arrays += text == b"["
        previous, end, comment = text, token.end(), None
    return found
