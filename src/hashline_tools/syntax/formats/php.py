"""The code in a PHP file. The grammar reads no HTML."""

import re
from collections.abc import Iterator

from ..positions import code_only

_OPENER = re.compile(rb"<\?(?:php\b|=|(?=\s))", re.I)
# Runs to a `?>` that is in no string or block comment, or to the line comment that holds one.
_CODE = re.compile(
    rb"""(?: [^'"/\#<?]++
        | '(?:[^'\\]|\\.)*+'? | "(?:[^"\\]|\\.)*+"? | /\*.*?(?:\*/|\Z)
        | <<<[ ]*+['"]?(\w++)['"]?\n.*?(?:(?<=\n)[ \t]*+\1\b|\Z)
        | (?://|\#(?!\[))(?:[^\n?]|\?(?!>))*+(?!\?>)
        | /(?!/) | \#\[ | < | \?(?!>)
    )*+""",
    re.X | re.S,
)


def code(source: bytes) -> bytes:
    return source if source.startswith(b"<?php") and b"?>" not in source else code_only(source, _spans(source))


def _spans(source: bytes) -> Iterator[tuple[int, int]]:
    offset = 0
    while (opener := _OPENER.search(source, offset)) and (found := _CODE.match(source, opener.end())):
        yield found.span()
        offset = found.end()
