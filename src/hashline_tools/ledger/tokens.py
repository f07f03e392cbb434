"""Whether code that was laid out anew still has the same tokens, so that to discard it loses nothing.

Old lines are known only by digests. It errs towards no.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise, product

from xxhash import xxh3_64_intdigest

# A line's number of tokens and their digest: strictly, then without a last semicolon or kinds of quote.
Fingerprint = tuple[tuple[int, int], ...]
Changes = dict[int, bytes]  # what a token was before; a line break stands for nothing

_CLOSERS = (b")", b"]", b"}")
_BEFORE_EXPRESSION = frozenset(b"= , : > return yield await assert import in if elif while with".split())
_AFTER_EXPRESSION = (b"\n", b":", b",", b";")


def fingerprint(line: bytes) -> Fingerprint:
    both = ([token for token in _tokens(line, is_loose) if token != b"\n"] for is_loose in (False, True))
    return tuple((len(tokens), _digest(tokens)) for tokens in both)


def are_same(old_lines: Sequence[Fingerprint], new_lines: Sequence[bytes], is_loose: bool) -> bool:
    """A formatter that breaks a line may also add a last comma or parentheses around all, and drop semicolons."""
    counts, digests = zip(*(line[is_loose] for line in old_lines), strict=True)
    spans = list(pairwise(accumulate(counts, initial=0)))
    tokens = [token for line in new_lines for token in _tokens(line, is_loose)]
    choices = (_last_commas(tokens), _wrappers(tokens), _statement_ends(tokens) if is_loose else {})
    for commas, parentheses, semicolons in product(*(({}, choice) for choice in choices)):
        changes = {**commas, **parentheses, **semicolons}
        kept = [token for at, each in enumerate(tokens) if (token := changes.get(at, each)) != b"\n"]
        if len(kept) == sum(counts) and tuple(_digest(kept[start:stop]) for start, stop in spans) == digests:
            return True
    return False


@cache
def _token() -> re.Pattern[bytes]:
    """A quote that is left open takes the rest of its line."""
    return re.compile(rb"""["](?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`[^`]*+`?|0?\.\d++|[\w\x80-\xff]++|\S""")


def _tokens(line: bytes, is_loose: bool) -> list[bytes]:
    tokens = [token[token.startswith(b"0.") :] for token in _token().findall(line.removesuffix(b"\\"))]
    if is_loose:
        if tokens[-1:] == [b";"] and tokens[0] not in (b"if", b"for", b"while"):  # there a stray one is a bug
            tokens.pop()
        tokens = list(map(_requoted, tokens))
    return [*tokens, b"\n"]


def _requoted(token: bytes) -> bytes:
    if len(token) > 1 and token[0] == token[-1] and token[0] in b"\"'":
        return b'"' + token[1:-1].replace(b"\\'", b"'").replace(b'\\"', b'"') + b'"'
    return token


def _last_commas(tokens: Sequence[bytes]) -> Changes:
    return {at - 1: b"\n" for at, before, after in _breaks(tokens) if before == b"," and after in _CLOSERS}


def _statement_ends(tokens: Sequence[bytes]) -> Changes:
    return {at: b";" for at, before, after in _breaks(tokens) if before not in b":,([{" and after not in _CLOSERS}


def _breaks(tokens: Sequence[bytes]) -> Iterator[tuple[int, bytes, bytes]]:
    """Each with the tokens beside it."""
    return ((at, tokens[at - 1], tokens[at + 1]) for at in range(1, len(tokens) - 1) if tokens[at] == b"\n")


def _wrappers(tokens: Sequence[bytes]) -> Changes:
    opened, found = list[int](), Changes()
    for at, token in enumerate(tokens):
        if token == b"(":
            opened.append(at)
        elif token == b")" and opened:
            start = opened.pop()
            is_whole = (not start or tokens[start - 1] in _BEFORE_EXPRESSION) and tokens[at + 1] in _AFTER_EXPRESSION
            if is_whole and tokens[start + 1] == tokens[at - 1] == b"\n":
                found[start] = found[at] = b"\n"
    return found


def _digest(tokens: Sequence[bytes]) -> int:
    return xxh3_64_intdigest(b"\n".join(tokens))
