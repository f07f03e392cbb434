"""Structural search: the matches of an ast-grep pattern, such as `connect($HOST, $PORT)`."""

import re
from typing import NamedTuple

from .records import Language

# `$NAME` is one node and `$$$NAME` any number. A name that starts with `_` captures nothing.
VARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*+)?|\$\$?[A-Z_][A-Z0-9_]*+(?![a-z])"


class BadPattern(Exception):
    """The pattern is not valid in the language."""


class Match(NamedTuple):
    start: int
    end: int
    groups: dict[str, tuple[int, int]]
    """The span of each variable, by its name without dollars. One that took nothing has an empty span."""


def find(language: Language, pattern: str, source: bytes) -> list[Match]:
    """In file order, outer matches first. Raises `BadPattern`, or `Unparsable`."""
    if language.grammar is None:
        raise BadPattern(f"{language.name} has no structural search. Use a regex.")
    from .grammars import patterns

    return patterns.find(language, pattern.encode(errors="replace").decode().strip(), source)


def required_word(pattern: str) -> str | None:
    """A word that every file with a match contains."""
    code = re.split(r"//|/\*|#|--", pattern, maxsplit=1)[0]  # a comment need not be matched
    return max(re.findall(r"\w+", re.sub(VARIABLE, " ", code), re.ASCII), key=len, default=None)
