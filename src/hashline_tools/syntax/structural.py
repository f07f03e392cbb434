"""Structural search: the matches of an ast-grep pattern, such as `connect($HOST, $PORT)`."""

import re
from collections import Counter
from itertools import count
from typing import Literal, NamedTuple

from .records import Language

# `$NAME` is one node and `$$$NAME` any number. A name that starts with `_` captures nothing.
VARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*+)?|\$\$?[A-Z_][A-Z0-9_]*+(?![a-z])"
_PART = r"\w+|[*?&]"


class BadPattern(Exception):
    """The pattern is not valid in the language."""


class Group(NamedTuple):
    """What a variable took. One that took nothing is empty."""

    start: int
    stop: int
    end: int  # after any last comma and comments, and the line break that ends those
    # Text is the inside of a string or of a JSX element. A generator has lost the call's parentheses.
    kind: Literal["code", "text", "generator"] = "code"


class Match(NamedTuple):
    start: int
    end: int
    groups: dict[str, Group]  # by name, without dollars. Those that capture nothing are UNNAMED_0 and so on


def find(language: Language, pattern: str, source: bytes) -> list[Match]:
    """In file order, outer matches first. Raises `BadPattern`, or `Unparsable`."""
    if language.grammar is None:
        raise BadPattern(f"{language.name} has no structural search. Use a regex.")
    if found := re.search(r"(\$\$\$\w*)\s*,\s*\$[A-Z_]\w*\s*[,)\]}]", pattern):
        # ast-grep would give it nothing, and the first item to the variable after it.
        raise BadPattern(
            f"{found[1]} cannot come before another variable. Search for each length, as in f($A, $B, $C)."
        )
    from .grammars import patterns

    return patterns.find(language, _capturing_all(pattern).encode(errors="replace").decode().strip(), source)


def unnamed_parts(pattern: str, match: Match, source: bytes) -> list[str]:
    """What a match holds besides its pattern and groups. ast-grep passes over an `else`, an `async` or a comment."""

    def text_of(variable: re.Match[str]) -> str:
        start, _, end, _ = match.groups.get(variable[0].lstrip("$"), Group(0, 0, 0))
        return f" {source[start:end].decode(errors='replace')} "

    named = Counter(re.findall(_PART, re.sub(VARIABLE, text_of, _capturing_all(pattern))))
    return list(Counter(re.findall(_PART, source[match.start : match.end].decode(errors="replace"))) - named)


def _capturing_all(pattern: str) -> str:
    numbers = count()

    def with_name(variable: re.Match[str]) -> str:
        name = variable[0].lstrip("$")
        return variable[0] if name[:1] not in ("", "_") else f"{variable[0].removesuffix(name)}UNNAMED_{next(numbers)}"

    return re.sub(VARIABLE, with_name, pattern)


def required_word(pattern: str) -> str | None:
    """A word that every file with a match contains."""
    code = re.split(r"//|/\*|#|--", pattern, maxsplit=1)[0]  # a comment need not be matched
    return max(re.findall(r"\w+", re.sub(VARIABLE, " ", code), re.ASCII), key=len, default=None)
