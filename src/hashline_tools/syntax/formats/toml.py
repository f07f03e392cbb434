"""TOML 1.1."""

import re
from collections.abc import Iterator

import tomli

from .. import excerpts
from ..difference import Difference
from ..positions import Lines
from ..records import Definition, Error, Language, Layout, Unparsable
from . import exact

_LAYOUT = Layout((b'"""', b"'''"))
_PART = rb"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rb"(?:\.[ \t]*+%s[ \t]*+){64}" % _PART)  # the parser's cost is the square of a key's parts
_HEADER = re.compile(rb"\n[ \t]*+\[.*")
_LONG_STRING = rb'''"""(?:[^"\\]|\\(?s:.)|"(?!""))*+"{3,5}''' + rb"""|'''(?:[^']|'(?!''))*+'{3,5}"""
_TOKEN = rb"#.*|%s|%s|\S|\n" % (_LONG_STRING, _PART)


def new_error(_: Language, difference: Difference) -> Error | None:
    return exact.new_error(_first_error, difference)


def valid_nearby(_: Language, difference: Difference) -> bool:
    """Whether the table parses on its own, and no header anywhere can clash with what changed in it."""
    text, start, end = difference.before, difference.start, difference.old_end
    if _HEADER.search(b"\n".join((b"", difference.old, difference.new))):
        return False
    headers = b"".join(_HEADER.findall(b"\n" + text))
    keys = re.findall(rb"(?m)^[ \t]*+(%s)[ \t]*+[.=]" % _PART, difference.new)
    if len(keys) > 50 or b"\\" in headers or any(b"\\" in key or key.strip(b"\"'") in headers for key in keys):
        return False
    first = text.rfind(b"\n[", 0, start) + 1
    last = text.find(b"\n[", max(end - 1, 0)) + 1 or len(text)
    table = text[first:start], text[end:last]
    return excerpts.any_valid(_LAYOUT, difference, [table], lambda excerpt: _first_error(excerpt) is None)


def _first_error(source: bytes) -> Error | None:
    if _LONG_KEY.search(source):
        raise Unparsable("it is nested too deeply")
    try:
        tomli.loads(source.decode(errors="replace"), parse_float=str)
    except tomli.TOMLDecodeError as error:
        return error.lineno - 1, error.msg
    return None


def continued_lines(_: Language, source: bytes) -> set[int]:
    if _first_error(source):
        return set()
    lines = Lines(source)
    return {line for token in re.finditer(_TOKEN, source) for line in lines.inside(*token.span())}


def definitions(_: Language, source: bytes) -> list[Definition]:
    """Keys and tables. A table takes in the tables under it that follow directly."""
    if error := _first_error(source):
        raise exact.unparsable(error)
    lines = Lines(source)
    found: list[Definition] = []
    tables: list[tuple[list[str], int]] = []  # the path of each open table, and its index in `found`
    floor = 0
    for is_header, path, start, end in _statements(source):
        line, last = lines.at(start), lines.at(end)
        while is_header and tables and path[:-1][: len(tables[-1][0])] != tables[-1][0]:
            tables.pop()
        for _path, index in tables:
            found[index] = found[index]._replace(last=last)
        name = ".".join(path[len(tables[-1][0]) :] if is_header and tables else path)
        found.append(Definition(name, len(tables), lines.with_comments(line, floor, b"#"), last, line, True))
        if is_header:
            tables.append((path, len(found) - 1))
        floor = last + 1
    return found


def _statements(source: bytes) -> Iterator[tuple[bool, list[str], int, int]]:
    """Of valid TOML: whether each is a header, its key, and where it starts and ends."""
    start, end, depth, in_key, path = None, 0, 0, True, list[str]()
    for token in re.finditer(_TOKEN, source + b"\n"):
        text = token[0]
        if text == b"\n" and start is not None and not depth:
            yield source.startswith(b"[", start), path, start, end
            start, in_key, path = None, True, []
        elif not text.startswith((b"#", b"\n")):
            start, end = token.start() if start is None else start, token.end()
            depth += (text in b"[{") - (text in b"]}")
            in_key &= text != b"="
            if in_key and text not in b"[].":
                path.append((text[1:-1] if text[0] in b"\"'" else text).decode(errors="replace"))
