"""Python's syntax errors, from its own parser: the grammar lets bad indentation through."""

import re
import symtable
import sys
import threading
import warnings
from functools import partial

from .. import excerpts
from ..difference import Difference
from ..records import Error, Language, Unparsable
from . import exact

_FILE_NAME = "<hashline syntax check>"
_MUTE = ("ignore", None, Warning, re.compile(_FILE_NAME), 0)
# Also keeps threads out of the parser together, which can raise SystemError before Python 3.13.
_LOCK = threading.Lock()

_PARAMETERS = rb"\[(?:[^][]|\[(?:[^][]|\[[^][]*+\])*+\])++\]"
# Newer syntax: the version that brought it, and a rewrite to older syntax that keeps every line in place.
_NEWER = (
    ((3, 13), rb"\b((?:def|class) +\w++ *)(%s)" % _PARAMETERS, lambda m: m[1] + b"\\\n" * m[2].count(b"\n")),
    ((3, 13), rb"\btype +(\w++ *)(%s)?(?= *=)" % _PARAMETERS, lambda m: m[1] + b"\\\n" * m[0].count(b"\n")),
    ((3, 14), rb"(?m)^([ \t]*except\*? +)([\w.]++(?:, *[\w.]++)++):", rb"\1(\2):"),
    ((3, 15), rb"(?m)^([ \t]*)lazy +(?=import |from )", rb"\1"),
)
# The grammar's scanner overruns its buffer at some 400 levels of indentation.
_DEEP_INDENT = rb"\n[ \t]{32,}"
_MAX_DEEP_INDENTS = 100
# At each comment it also looks ahead over all that follow, which is quadratic.
_MANY_COMMENTS = rb"\n[ \t]*+#.*+(?:\n\s*+#.*+){20,}+"


def for_grammar(source: bytes) -> bytes:
    """With each long run of comments joined into one."""
    if len(set(re.findall(_DEEP_INDENT, source))) > _MAX_DEEP_INDENTS:
        raise Unparsable("it is nested too deeply")
    return re.sub(_MANY_COMMENTS, _joined, source)


def _joined(run: re.Match[bytes]) -> bytes:
    """Its last paragraph stays apart, since that may be about the definition below."""
    above, gap, last = run[0][1:].rpartition(b"\n\n")
    return b"\n" + above.replace(b"\n", b" ") + gap + last.replace(b"\n", b" ")


def continued_lines(language: Language, source: bytes) -> set[int]:
    from ..grammars import literals

    return literals.continued_lines(language, source, unless="..:expression_statement")  # a docstring


def valid_nearby(language: Language, difference: Difference) -> bool:
    return excerpts.valid_nearby(language.layout, difference, lambda excerpt: _strict_error(excerpt) is None)


def new_error(language: Language, difference: Difference) -> Error | None:
    return exact.new_error(partial(_first_error, language), difference)


def _first_error(language: Language, source: bytes) -> Error | None:
    """The first error that is not just syntax from a newer Python."""
    error = _strict_error(source)
    if error is None or (older := _in_older_syntax(language, source)) == source:
        return error
    return _strict_error(older)


def _strict_error(source: bytes) -> Error | None:
    """The first error according to the running Python."""
    text = source.decode(errors="replace")
    with _LOCK:
        # `catch_warnings` is not thread-safe, so keep a filter in front that matches only our file name.
        if warnings.filters[:1] != [_MUTE]:
            warnings.filterwarnings("ignore", module=_FILE_NAME)
        try:
            symtable.symtable(text, _FILE_NAME, "exec")  # unlike `ast.parse`, it builds no Python object for each node
        except SyntaxError as error:
            return (error.lineno or 1) - 1, error.msg
    return None


def _in_older_syntax(language: Language, source: bytes) -> bytes:
    if sys.version_info < (3, 14) and re.search(rb"(?i)\br?[ft]r?[\"']", source):
        from ..isolation import safely

        source = safely((source,), _without_interpolation, language, source)
    for version, pattern, rewrite in _NEWER:
        if sys.version_info < version:
            source = re.sub(pattern, rewrite, source)
    return source


def _without_interpolation(language: Language, source: bytes) -> bytes:
    """Empties t-strings (3.14) and f-strings, whose fields may hold any expression since 3.12."""
    from ..grammars.flaws import parse_errors
    from ..grammars.tree import exact_tree, grammar_of

    tree = exact_tree(grammar_of(language), source)
    parts: list[bytes] = []
    done = 0
    for string in tree.find("string"):
        start, end = tree.span(string)
        if start >= done and re.match(rb"(?i)r?[ft]", source[start : start + 2]) and not parse_errors(string):
            parts += source[done:start], b'"""', b"\n" * source.count(b"\n", start, end), b'""" '
            done = end
    return b"".join((*parts, source[done:]))
