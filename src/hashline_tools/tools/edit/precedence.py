"""Whether an operator beside some code would take only part of it. It goes by the text, so it only raises doubts."""

import re

# Loosest first. The rank between comparisons and sums differs by language, so it counts as the worst of both.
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
    "** . ?. ?[ ( [",
)
_RANKS = {operator: rank for rank, level in enumerate(_LEVELS) for operator in level.split()}
_COMPARISON, _UNCERTAIN, _PREFIX = _RANKS["=="], _RANKS["|"], _RANKS["!"]
_FROM_THE_LEFT = _RANKS["+"], _RANKS["*"]
_ASSOCIATIVE = ("or", "||", "and", "&&", "|")
_ALSO_PREFIXES = ("-", "+", "*", "&", "!")
_OPEN_ON_THE_RIGHT = ("(", "[", "?[", "=>", "if", "else", "yield")  # any expression may follow
_STATEMENTS = ("return", "assert", "for", "while", "elif", "case", "throw", "raise")
_TOKEN = r"\w+|[=!]==?|[<>]=|=>|->|<-|/>|&\.|\.\.=?|\?[.?[]|\*\*|//|<<|>>|&&|\|\||[-+*/%&|^:]=|\S"
_STRING = r'(?s)""".*?"""' + r"""|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\\n])*+'|`[^`]*+`"""
_TYPE_ARGUMENTS = r"(?<=\w)<(?:[^<>]|<[^<>]*+>)*+>"

Sides = tuple[str, str]  # the operators on the left and on the right, with `!` for any prefix; or nothing


class Operators:
    def __init__(self, line_comments: tuple[bytes, ...]) -> None:
        self._comment = "|".join(re.escape(marker.decode()) + "[^\n]*" for marker in line_comments) or "(?!)"

    def beside(self, lead: str, rest: str) -> Sides:
        """`lead` and `rest` are what stands before and after the code on its lines."""
        if re.search("[\"'`]", re.sub(_STRING, "", lead)):
            return "", ""
        *_, operand, left = "", "", *re.findall(_TOKEN, lead[-40:])
        right, *_ = *re.findall(_TOKEN, re.sub(self._comment, "", rest[:20])), ""
        if left in _ALSO_PREFIXES and (not re.match(r"[\w)\]\"']", operand) or operand in (*_RANKS, *_STATEMENTS)):
            left = "!"
        binds_left = left in _RANKS and left not in _OPEN_ON_THE_RIGHT and not re.search(r"\w<\Z", lead)
        binds_right = right in _RANKS and right not in ("=>", "!", "else") and not rest.startswith(">")
        return left * binds_left, right * binds_right

    def would_split(self, code: str, sides: Sides) -> bool:
        if not any(sides) or not (loosest := self.loosest(code)):
            return False
        own, (left, right) = _RANKS[loosest], sides
        if own in _FROM_THE_LEFT and _RANKS.get(right) == own:
            right = ""
        return any(
            own <= _RANKS[side] or (own, _RANKS[side]) == (_UNCERTAIN, _COMPARISON)
            for side in (left, right)
            if side and not (side == loosest and side in _ASSOCIATIVE)
        )

    def loosest(self, code: str) -> str:
        """Its outermost operator. Empty if it has none, or is not one expression."""
        tokens = re.findall(_TOKEN, re.sub(_TYPE_ARGUMENTS, "", self._bare(code)))
        if not tokens or tokens[0] in (*_STATEMENTS, "if", "<") or tokens[-1] in _RANKS:
            return ""
        found, depth = list[str](), 0
        for previous, token in zip(["", *tokens], tokens, strict=False):
            if depth or previous in (".", "?.") or token in (".", "?.", "?[", "(", "["):
                pass
            elif token in _ALSO_PREFIXES and (not previous or previous in _RANKS):
                found.append("!")
            elif token in _RANKS and token != "!":
                found.append(token)
            elif (token in (",", ";") or token.endswith("=")) and "lambda" not in found:
                return ""
            depth += (token[-1] in "([{") - (token in ")]}")
        return min(found, key=_RANKS.__getitem__, default="")

    def breaks_outside_brackets(self, code: str) -> bool:
        depth = 0
        for mark in re.findall(r"[][(){}\n]", self._bare(code).strip()) if "\n" in code else ():
            if mark == "\n" and not depth:
                return True
            depth += (mark in "([{") - (mark in ")]}")
        return False

    def _bare(self, code: str) -> str:
        return re.sub(self._comment, "", re.sub(_STRING, "_", code))
