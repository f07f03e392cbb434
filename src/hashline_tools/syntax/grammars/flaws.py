"""New errors according to a grammar, which recovers from each error and also flags some valid code."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ast_grep_py import SgNode

from .. import excerpts
from ..difference import Difference
from ..isolation import is_tame, safely
from ..records import Error, Grammar, Language
from .paths import holds
from .tree import Tree, bridged_tree, grammar_of

_MAX_FLAWS = 1000
_BRACKETS = ((b"{", b"}"), (b"(", b")"), (b"[", b"]"))
# A token that the parser had to make up is an empty leaf. So are these, in valid code.
_MAY_BE_EMPTY = re.compile(r"content|body|block|text|fragment|chars")
# Several grammars take any character beyond ASCII for a letter.
_FULL_WIDTH = "，；：（）［］｛｝＝“”‘’"
_NAME_KINDS = ("identifier", "name", "constant", "ERROR")


class Flaw(NamedTuple):
    start: int
    end: int
    message: str
    line_start: int
    line: bytes
    """The text of its first line, by which it is known again after an edit elsewhere."""
    certain: bool
    """It does not rest on the grammar's failing to parse."""


Excuse = Callable[[Flaw, bytes], bool]


def valid_nearby(language: Language, difference: Difference) -> bool:
    grammar = grammar_of(language)
    return excerpts.valid_nearby(language.layout, difference, lambda text: is_tame(text) and _is_clean(grammar, text))


def new_error(language: Language, difference: Difference, excuse: Excuse | None = None) -> Error | None:
    """`excuse` tells the flaws that valid code may have."""
    grammar = grammar_of(language)
    if grammar.most_new_lines and difference.novel_lines() > grammar.most_new_lines:
        return None
    return safely((difference.before, difference.after), _new_error, grammar, difference, excuse)


def parse_errors(root: SgNode) -> list[SgNode]:
    """What the parser skipped or made up, in file order."""
    nodes = root.find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}])
    return [node for node in nodes if (node.text() or node != root) and not _MAY_BE_EMPTY.search(node.kind())]


def _is_clean(grammar: Grammar, source: bytes) -> bool:
    return next(_suspects(bridged_tree(grammar, source)), None) is None


def _new_error(grammar: Grammar, difference: Difference, excuse: Excuse | None) -> Error | None:
    before, after, start, old_end, new_end = difference
    flaws = _flaws(grammar, after, excuse)
    odd = any(difference.balance(*pair) for pair in _BRACKETS) or (after.count(b'"') - before.count(b'"')) % 2
    fresh = [flaw for flaw in flaws if flaw.certain or grammar.trusted or odd]
    if not fresh:
        return None
    old = _flaws(grammar, before, excuse)
    known = {flaw.line for flaw in old}
    # A file that the grammar already misreads is no more to be trusted.
    fresh = [flaw for flaw in fresh if flaw.line not in known and (flaw.certain or odd or not old)]
    # Recovery from an old error shifts with any edit, so a new one must stand at the change itself.
    if old and len(flaws) <= len(old):
        if any(flaw.start <= old_end and flaw.end >= start for flaw in old):
            return None
        fresh = [flaw for flaw in fresh if flaw.end >= start]
    if not fresh:
        return None
    # The narrowest flaw at the change says most. One that swallowed the change is reported there.
    if here := [flaw for flaw in fresh if flaw.start <= new_end and flaw.end >= start]:
        flaw = min(here, key=lambda flaw: flaw.end - flaw.start)
        offset = max(flaw.start, start)
    else:
        flaw = min(fresh, key=lambda flaw: abs(flaw.start - start))
        offset = flaw.start
    message = flaw.message
    if not message.startswith(("missing", "full-width")):
        # A grammar seldom names the bracket that was left open.
        message = next(
            (f'missing "{pair[1].decode()}"' for pair in _BRACKETS if difference.balance(*pair) > 0), message
        )
    return after.count(b"\n", 0, offset), message


def _flaws(grammar: Grammar, source: bytes, excuse: Excuse | None) -> list[Flaw]:
    tree, found = bridged_tree(grammar, source), []
    for node, message in islice(_suspects(tree), _MAX_FLAWS):
        start, end = tree.span(node)
        line_start = tree.source.rfind(b"\n", 0, start) + 1
        line = tree.source[line_start : line_start + 300].partition(b"\n")[0]
        flaw = Flaw(start, end, message or _message(node), line_start, line.strip(), certain=bool(message))
        if flaw.certain or not (excuse and excuse(flaw, tree.source)):
            found.append(flaw)
    return found


def _suspects(tree: Tree) -> Iterator[tuple[SgNode, str]]:
    """Each node that is wrong, with a message if more is known than that the parser failed."""
    if not tree.source.isascii() and re.search(f"[{_FULL_WIDTH}]", tree.root.text()):
        for node in tree.root.find_all(regex=rf"\A[^\s`\x22']*[{_FULL_WIDTH}]"):
            if node.is_leaf() and node.kind().endswith(_NAME_KINDS):
                yield node, f'full-width "{next(mark for mark in node.text() if mark in _FULL_WIDTH)}"'
    for node in parse_errors(tree.root):
        yield node, ""
    for selector, when, text, message in tree.grammar.strays:
        for node in tree.root.find_all(kind=selector, regex=text) if text else tree.root.find_all(kind=selector):
            if all(holds(node, condition) for condition in when):
                yield node, message


def _message(node: SgNode) -> str:
    text = node.text()
    if not text:
        return f"missing {node.kind().replace('_', ' ')}" if node.is_named() else f'missing "{node.kind()}"'
    return f'unexpected "{text.strip()}"' if len(text) <= 20 and text.strip().isprintable() else "invalid syntax"
