"""Whether an expression needs parentheses in its new place. It goes by the text, and errs towards yes."""

import re

# Loosest first. The ranks between comparisons and sums differ by language, so those count as the worst of both.
_LEVELS = (
    "lambda => yield ? if else",
    "or || ??",
    "and &&",
    "not",
    "== != === !== < > <= >= is in instanceof",
    "| ^ & << >> .. ..= as",
    "+ -",
    "* / // % @",
    "! ~ await typeof",
    "** . ?. ( [",
)
_RANKS = {operator: rank for rank, level in enumerate(_LEVELS) for operator in level.split()}
_COMPARISON, _UNCERTAIN, _PREFIX = _RANKS["=="], _RANKS["|"], _RANKS["!"]
_FROM_THE_LEFT = _RANKS["+"], _RANKS["*"]
_ASSOCIATIVE = ("or", "||", "and", "&&", "|")
_ALSO_PREFIXES = ("-", "+", "*", "&")
_OPEN_ON_THE_RIGHT = ("(", "[", "=>", "if", "else", "yield")  # any expression may follow
_STATEMENTS = ("return", "assert", "for", "while", "elif", "case", "throw", "raise")
_TOKEN = r"\w+|[=!]==?|[<>]=|=>|->|\.\.=?|\?[.?]|\*\*|//|<<|>>|&&|\|\||[-+*/%&|^:]=|\S"
_STRING = r'(?s)""".*?"""' + r"""|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\\n])*+'|`[^`]*+`"""
_TYPE_ARGUMENTS = r"(?<=\w)<[^<>&]*+>"


def needs_parentheses(lead: str, code: str, rest: str) -> bool:
    """`lead` and `rest` are what stands before and after the code on its lines."""
    left = [
        token for token in re.findall(_TOKEN, lead[-20:])[-1:] if token in _RANKS and token not in _OPEN_ON_THE_RIGHT
    ]
    right = [
        token for token in re.findall(_TOKEN, rest[:20])[:1] if token in _RANKS and token not in ("=>", "!", "else")
    ]
    is_in_string = (left or right) and re.search("[\"'`]", re.sub(_STRING, "", lead))
    if not (left or right) or is_in_string or (loosest := _loosest(code)) is None:
        return False
    ranks = [(token, _PREFIX if _is_prefix(lead, token) else _RANKS[token]) for token in left]
    own = _RANKS[loosest]
    ranks += [(token, _RANKS[token]) for token in right if not (own == _RANKS[token] and own in _FROM_THE_LEFT)]
    return any(
        own <= rank or (own, rank) == (_UNCERTAIN, _COMPARISON)
        for token, rank in ranks
        if not (token == loosest and token in _ASSOCIATIVE)
    )


def breaks_outside_brackets(code: str) -> bool:
    depth = 0
    for mark in re.findall(r"[][(){}\n]", re.sub(_STRING, "_", code.strip())) if "\n" in code else ():
        if mark == "\n" and not depth:
            return True
        depth += (mark in "([{") - (mark in ")]}")
    return False


def _is_prefix(lead: str, operator: str) -> bool:
    before = re.findall(_TOKEN, lead[-40:])[-2:-1]
    has_operand = any(re.match(r"[\w)\]\"']", token) and token not in (*_RANKS, *_STATEMENTS) for token in before)
    return operator in _ALSO_PREFIXES and not has_operand


def _loosest(code: str) -> str | None:
    """Its outermost operator, with `!` for any prefix. None if it has none, or is not one expression."""
    tokens = re.findall(_TOKEN, re.sub(_TYPE_ARGUMENTS, "", re.sub(_STRING, "_", code)))
    if not tokens or tokens[0] in (*_STATEMENTS, "if", "<") or tokens[-1] in _RANKS:
        return None
    found, depth = list[str](), 0
    for previous, token in zip(["", *tokens], tokens, strict=False):
        is_operand_next = not previous or previous in _RANKS
        if depth or previous == "." or token in (".", "?.", "(", "["):
            pass
        elif token in (*_ALSO_PREFIXES, "!") and is_operand_next:
            found.append("!")
        elif token in _RANKS and token != "!":
            found.append(token)
        elif (token in (",", ";") or token.endswith("=")) and "lambda" not in found:
            return None
        depth += (token in "([{") - (token in ")]}")
    return min(found, key=_RANKS.__getitem__, default=None)
