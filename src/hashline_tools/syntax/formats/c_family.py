"""C and C++, as far as they can be known without expanding macros: conditionals, brackets and literals."""

import re
from collections.abc import Iterator

from ..difference import Difference
from ..grammars import definitions as by_rules
from ..grammars import flaws
from ..grammars.gaps import Gap, bridged
from ..isolation import safely
from ..positions import Lines, blank, word
from ..records import Definition, Error, Language

_REST_OF_DIRECTIVE = rb'(?:"(?:[^"\\\n]|\\(?s:.))*+"?|[^\n\\/"]++|\\\n?|//.*|/\*(?s:.*?)(?:\*/|\Z)|/)*+'
_CONDITIONAL = re.compile(rb"\n[ \t]*+#[ \t]*+(if|el|endif)(%s)" % _REST_OF_DIRECTIVE)
_TOKEN = re.compile(
    rb"""(?=[][(){}/"'\#]) (?:
        [][(){}] | //.* | /\*(?s:.*?)\*/ | \# %s
        | (?<=R)"([^()\\\s]{0,16})\( (?s:.*?) (?:\)\1"|\Z)
        | "(?:[^"\\\n]|\\(?s:.))*+"
        | (?<=[0-9a-fA-F])(?<!u8)(?<!case)'[0-9a-fA-F]  # a digit separator
        | '(?:[^'\\\n]|\\.)++'
        | /\* | ["']  # never closed
    )"""
    % _REST_OF_DIRECTIVE,
    re.X,
)
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
_UNCLOSED = {b"/*": "unterminated comment", b'"': "unterminated string", b"'": "unterminated character"}

_MACRO = rb"_*+[A-Z]\w{0,40}?[A-Z_][A-Z0-9_]++\b(?:\((?:[^()\n]|\([^()\n]*+\))*+\))?"
_UPPER_MACRO = rb"(?=[A-Z0-9_]++\b)" + _MACRO
_LONE_MACRO = rb"[ \t]*+" + _UPPER_MACRO + rb"(?<=\))[^{}]*+\Z"
_GAPS: tuple[Gap, ...] = (
    # A macro alone on its line, such as `Q_OBJECT`, unless it is a return type, a block's head or an operand.
    (
        rb"\n[ \t]*+((?=\w*_)" + _MACRO + rb")[ \t]*+(?=(?://.*)?\n(?!\w+ ?\(|\s*+(?!/[/*])[-+*/|&?:.,;<>=(){\"]))",
        blank,
    ),
    # `class EXPORT Name {`
    (rb"(?:class|struct) ++(" + _UPPER_MACRO + rb")(?= ++(?!final\b)\w++\s*+(?:[{:]|final\b))", blank),
    # `EXPORT int name(`
    (
        rb"\n[ \t]*+(?:(?:static|extern|inline|virtual) )*+(" + _UPPER_MACRO + rb")"
        rb"(?= ++(?!const\b|operator\b|[A-Z_]++ ++\w++\()\w[\w:<>]*+[\s*&]++\w)",
        blank,
    ),
    # A default argument in braces.
    (rb"= (\{[\w ,.=:]*+\})(?=[,)])", word),
    # A pointer type with a default but no name, or as a default.
    (rb"[(,<][^;(){}\n]*?\w ?(\*) ?=(?=[^;\n]*[,)])", blank),
    (rb"\b(?:typename|class) \w++ = [\w:]++ ?(\*++)(?=[,>])", blank),
)
# `(byte*)&value`
_C_SHARP_GAPS: tuple[Gap, ...] = ((rb"\(\w++(\*++)\)", blank), (rb"\(\w++ ++\) ?([&*])", blank))
# Whatever stands near a macro or a compiler extension may be valid once that is expanded.
_EXTENSION = re.compile(
    rb"\b_*[A-Z][A-Z0-9_]{2,}\b(?<!NULL)|[A-Z]_[A-Z]{2}|\b_[_A-Z]|\b(?:va_arg|asm|requires|gcnew)\b|\w\^[ >]"
)
_STATEMENT_BREAK = re.compile(rb"(?:[;{}\n]|\*/|//.*)\n")
_OBJECTIVE_C = re.compile(rb"\n(?:#import|@interface|@protocol|@class)\b")


def bridge(source: bytes) -> bytes:
    return bridged(without_conditionals(source), _GAPS)


def bridge_c_sharp(source: bytes) -> bytes:
    return bridged(without_conditionals(source), _C_SHARP_GAPS)


def without_conditionals(source: bytes) -> bytes:
    text = bytearray(source)
    for start, end in _conditional_spans(source):
        text[start:end] = blank(source[start:end])
    return bytes(text)


def definitions(language: Language, source: bytes) -> Iterator[Definition]:
    starts = Lines(source).starts
    for found in by_rules.definitions(language, source):
        text = source[starts[found.first] : starts[found.last + 1]] if found.whole_lines else b""
        # It may begin or end inside one branch of an `#if`.
        cut = _conditional_error(text)
        # A macro with no semicolon after it is taken for the start of whatever follows.
        runs_on = found.last > found.first and re.match(_LONE_MACRO, text)
        yield found._replace(whole_lines=False) if cut or runs_on else found


def valid_nearby(language: Language, difference: Difference) -> bool:
    # An `#endif` may be gone, which an excerpt does not show.
    return not _touches_conditional(difference) and flaws.valid_nearby(language, difference)


def _touches_conditional(difference: Difference) -> bool:
    return _CONDITIONAL.search(b"\n".join((b"", difference.old, difference.new))) is not None


def new_error(language: Language, difference: Difference) -> Error | None:
    return safely((difference.before, difference.after), _new_error, language, difference)


def _new_error(language: Language, difference: Difference) -> Error | None:
    before, after = difference.before, difference.after
    for imbalance in _conditional_error, _bracket_error:
        if (error := imbalance(after)) and not imbalance(before):
            # The file was balanced, so the fault is in the changed lines, wherever the count first goes wrong.
            return difference.line_nearest(error[0]), error[1]
    if _OBJECTIVE_C.search(b"\n" + after):
        return None
    # Branches that are alternatives need not parse one after the other.
    return flaws.new_error(
        language, difference, (lambda *_: True) if _touches_conditional(difference) else _may_be_macro
    )


def _may_be_macro(flaw: flaws.Flaw, source: bytes) -> bool:
    statement = _STATEMENT_BREAK.split(source[max(flaw.line_start - 1000, 0) : flaw.line_start])[-1] + flaw.line
    if flaw.message == 'missing ";"' and source[flaw.line_start : flaw.start].lstrip() == flaw.line:
        # Only a macro can stand for a statement with no semicolon at the end of its line.
        return b"=" not in flaw.line and _EXTENSION.match(statement.lstrip()) is not None
    return _EXTENSION.search(statement) is not None


def _conditional_spans(source: bytes) -> Iterator[tuple[int, int]]:
    """What to hide so that the branches of each `#if` read as plain code, one after the other.

    That is the directives, `#if 0` branches, and each later branch that is not complete in itself.
    """
    branches: list[tuple[int, bool]] = []  # where each open branch starts, and whether it is `#if 0`
    later: set[int] = set()
    for match in _CONDITIONAL.finditer(b"\n" + source):
        start, end = match.start(), match.end() - 1
        yield start, end
        dead = False
        if match[1] != b"if" and branches:
            body, dead = branches.pop()
            if dead or (body in later and not _is_complete(source[body:start])):
                yield body, start
        if match[1] != b"endif" and len(branches) < 32:
            branches.append((end, match[2].split()[:1] == [b"0"]))
            if match[1] == b"el" and not dead:
                later.add(end)


def _is_complete(code: bytes) -> bool:
    return all(code.count(opener) == code.count(closer) for opener, closer in _CLOSERS.items()) and (
        b";" in code or b"#" in code or code.rstrip().endswith((b",", b"}"))
    )


def _conditional_error(source: bytes) -> tuple[int, str] | None:
    """The offset of an `#if` without its `#endif`, or the reverse, and a message."""
    opened = []
    for match in _CONDITIONAL.finditer(b"\n" + source):
        if match[1] == b"if":
            opened.append(match.start())
        elif not opened:
            return match.start(), 'missing "#if"'
        elif match[1] == b"endif":
            opened.pop()
    return (opened[-1], 'missing "#endif"') if opened else None


def _bracket_error(source: bytes) -> tuple[int, str] | None:
    """The offset of an unmatched bracket, quote or comment, and a message."""
    opened: list[re.Match[bytes]] = []
    for match in _TOKEN.finditer(bridge(source)):
        token = match[0]
        if token in _CLOSERS:
            opened.append(match)
        elif token in _UNCLOSED:
            return match.start(), _UNCLOSED[token]
        elif token in b")]}":
            if not opened or (opened[-1][0] == b"{" and token != b"}"):
                return match.start(), f'unmatched "{token.decode()}"'
            if _CLOSERS[opened[-1][0]] != token:
                break
            opened.pop()
    return (opened[-1].start(), f'missing "{_CLOSERS[opened[-1][0]].decode()}"') if opened else None
