"""A structural group in its new place, where its last comma, its comments or its being empty could change the code."""

import re
from typing import NamedTuple

from ...syntax.languages import Language

_BREAKS_LINE = "has a comment, which would break the line outside brackets"


class Piece(NamedTuple):
    lead: str  # what stands before it on its line
    body: str
    tail: str  # a last comma, comments, and the line break that ends those
    rest: str  # what follows the text after it
    is_generator: bool  # it has lost the parentheses of its call


def fitted(before: str, piece: Piece, after: str, language: Language | None) -> tuple[str, str]:
    """The piece between two texts, and any doubt about it."""
    lead, body, tail, rest, is_generator = piece
    if not (body or tail):
        return _without_item(before, after, language)
    has_comment = tail.rstrip(" \t").endswith("\n")
    if tail.startswith(",") and not re.match(r"\s*[)\]}]", after):
        if has_comment and after.startswith(","):
            after = after[1:].lstrip(" ")
        else:
            tail = tail[1:]
    if has_comment and not (after + rest).partition("\n")[0].strip():
        tail, has_comment = tail.rstrip(), False
    markers = (*(language.line_comments if language else ()), b"/*")
    opens_with_comment = bool(lead.strip()) and "\n" in body and body[:10].encode().startswith(markers)
    breaks_line = (has_comment or opens_with_comment) and not _may_break(before)
    if is_generator and not (before.rstrip().endswith(("(", "[", "{")) and after.lstrip().startswith((")", "]", "}"))):
        body = f"({body})"
    return before + body + tail + after, _BREAKS_LINE * breaks_line


def with_semicolon(text: str, language: Language | None) -> str:
    """It goes before a comment."""
    markers = "|".join(re.escape(marker.decode()) for marker in language.line_comments) if language else ""
    comment = markers and re.search(rf"[ \t]+(?:{markers})[^\n\"'`]*\Z", text)
    return f"{text[: comment.start()]};{comment[0]}" if comment else text + ";"


def _may_break(before: str) -> bool:
    """Braces may hold statements, so there only at the start of an item."""
    start = open_bracket(before)
    return start is not None and (before[start] != "{" or before.rstrip().endswith(("{", ",", ";", ":")))


def _without_item(before: str, after: str, language: Language | None) -> tuple[str, str]:
    """One comma goes with it."""
    if following := re.match(r"\s*,\s*", after):
        text = before + after[following.end() :]
    elif before.rstrip().endswith(","):
        text = before.rstrip()[:-1] + after
    else:
        return before + after, ""
    start = open_bracket(before)
    is_tuple = start is not None and before[start] == "(" and not re.search(r"[\w)\]>!]\Z", before[:start])
    may_lose_tuple = is_tuple and language is not None and language.name in ("Python", "Rust")
    return text, "is empty, which may leave no tuple" * may_lose_tuple


def open_bracket(text: str) -> int | None:
    """Where the innermost bracket is that is still open at the text's end."""
    opened: list[int] = []
    for bracket in re.finditer(r"[][(){}]", text):
        opened = [*opened, bracket.start()] if bracket[0] in "([{" else opened[:-1]
    return opened[-1] if opened else None
