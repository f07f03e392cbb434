"""Matches a search pattern. A grammar reads a fragment rightly only in its place, so each likely place is tried."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import Rule, SgNode

from ..isolation import safely
from ..positions import before_space
from ..records import Grammar, Language
from ..structural import VARIABLE, BadPattern, Group, Match
from .flaws import parse_errors
from .tree import Tree, exact_tree, grammar_of

_TEXT = re.compile("content|fragment|text|comment|chars")
_LINE_BREAK = re.compile(rb"[ \t]*+\n\s*+")
_CONTROL = re.compile(r"(?:if|for|foreach|while|switch|using|lock)\b")  # no method is meant by `if (a) {}`


def find(language: Language, pattern: str, source: bytes) -> list[Match]:
    return safely((pattern.encode(), source), _find, language, pattern, source)


def _find(language: Language, pattern: str, source: bytes) -> list[Match]:
    grammar = grammar_of(language)
    if pattern.isidentifier():  # a grammar has many kinds of name, and all are meant
        tree = exact_tree(grammar, source)
        words = tree.root.find_all(regex=rf"\A{pattern}\z")
        nodes = [node for node in words if node.is_leaf() and not _TEXT.search(node.kind())]
    elif readings := _readings(grammar, pattern) or _readings(grammar, _as_statement(pattern)):
        tree = exact_tree(grammar, source)
        nodes = tree.root.find_all(any=readings)
    else:
        raise BadPattern(
            f"The pattern is not one whole expression, statement or definition in {language.name}. "
            "Close its brackets and give a definition its body. $NAME stands for one node "
            "and $$$NAME for several, as in f($A, $$$REST)."
        )
    names = {variable.lstrip("$") for variable in re.findall(VARIABLE, pattern)}
    found = {}
    for node in nodes:
        start, end = tree.tight_span(node)
        groups = {name: _group(tree, node, name) or Group(start, start, start) for name in names}
        found[start, end] = Match(start, end, groups)
    return list(found.values())


def _as_statement(pattern: str) -> str:
    """Some grammars read none without its semicolon."""
    return pattern + ";" * bool(re.sub(VARIABLE, "", pattern))


def _group(tree: Tree, match: SgNode, name: str) -> Group | None:
    if not (nodes := [single] if (single := match.get_match(name)) else match.get_multiple_matches(name)):
        return None
    parent = nodes[0].parent()
    if parent and not single and (body := parent.field("consequence") or parent.field("body")):
        # Where a block has no braces, ast-grep gives it the `else` too.
        places = [tree.span(node) for node in nodes]
        nodes = nodes[: places.index(tree.span(body)) + 1] if tree.span(body) in places else nodes
    comments, source, last = tree.grammar.comments.split(), tree.source, nodes[-1]
    start, end = tree.span(nodes[0])[0], tree.tight_span(last)[1]
    if parent and parent.kind() == "jsx_element" and not single:
        return _jsx_children(tree, nodes[0], last)
    if parent and parent.kind() == "call" and last.kind() == tree.grammar.lone_argument:
        return Group(start + 1, end - 1, end - 1, "generator")
    if last.kind() not in comments and _TEXT.search(last.kind()):
        return Group(start, stop := tree.span(last)[1], stop, "text")
    code = [node for node in nodes if node.kind() not in comments]
    stop = (tree.span(code[-1])[0] if code[-1].kind() == "," else tree.tight_span(code[-1])[1]) if code else start
    while last.kind() not in comments and (children := last.children()):
        last = children[-1]
    if last.kind() in comments and not source.endswith(b"*/", start, end):
        space = _LINE_BREAK.match(source, end, tree.tight_span(match)[1])
        end = space.end() if space else end
    return Group(start, stop, end)


def _jsx_children(tree: Tree, first: SgNode, last: SgNode) -> Group:
    """Spaces at either end are text, unless they hold a line break."""
    start = tree.span(before)[1] if (before := first.prev()) else tree.span(first)[0]
    end = tree.span(after)[0] if (after := last.next()) else tree.span(last)[1]
    start = space.end() if (space := _LINE_BREAK.match(tree.source, start, end)) else start
    tight = max(before_space(tree.source, end), start)
    end = tight if b"\n" in tree.source[tight:end] else end
    return Group(start, end, end, "text")


@lru_cache(maxsize=64)
def _readings(grammar: Grammar, pattern: str) -> list[Rule]:
    """A rule for each sort of node that the pattern can be."""
    # ast-grep too makes letters of the dollars before it parses.
    lettered = re.sub(VARIABLE, lambda variable: variable[0].replace("$", "_"), pattern)
    rules: list[Rule] = [
        {"pattern": {"context": context % pattern, "selector": kind, "strictness": "smart"}}
        for (kind, *_), context in _shapes(grammar, lettered).items()
    ]
    if not rules and _shapes(grammar, pattern):
        # As in PHP's `$A = 1`, it parses only with its dollars. ast-grep then matches it by its parts.
        rules = [{"pattern": pattern.removesuffix(";")}]
    if rules and grammar.lone_argument and (call := re.fullmatch(r"(.+)\((?:\$\$)?(\$[A-Z_]\w*)\)", pattern)):
        callee: Rule = {"has": {"field": "function", "pattern": call[1]}}
        argument: Rule = {"has": {"field": "arguments", "kind": grammar.lone_argument, "pattern": call[2]}}
        rules.append({"kind": "call", "all": [callee, argument]})
    return [rule for rule in rules if _compiles(grammar, rule)]


def _shapes(grammar: Grammar, code: str) -> dict[tuple[str, ...], str]:
    """The kinds of the nodes that the code can be, outermost first, each with a context where it is the first such."""
    found: dict[tuple[str, ...], str] = {}
    fragment = code.encode()
    for context in grammar.contexts if code else ():
        tree, start = Tree(grammar, context.encode() % fragment), context.index("%s")
        place = start, start + len(fragment)
        node = _innermost(tree, place)
        if (
            node
            and all(_is_excused(tree, error) for error in parse_errors(tree.root))
            and not (_CONTROL.match(code) and (node.child(0) or node).is_named() and node.field("name"))
            and tree.tight_span(tree.find(node.kind())[0]) == place
        ):
            found.setdefault(tuple(_kinds_in(node)), context)
    return found


def _kinds_in(node: SgNode) -> Iterator[str]:
    nodes = [node]
    for each in nodes:
        yield each.kind()
        nodes += each.named_children()


def _compiles(grammar: Grammar, rule: Rule) -> bool:
    try:
        Tree(grammar, b"").root.matches(**rule)
    except RuntimeError:
        return False
    return True


def _is_excused(tree: Tree, error: SgNode) -> bool:
    """A variable may stand where no name can, as for the statements of a block."""
    start, end = tree.span(error)
    text = tree.source[start:end] or b"".join(tree.source[:start].split()[-1:])
    return (start < end or error.kind() == ";") and re.fullmatch(rb"[{(]?_[A-Z0-9_]++", text) is not None


def _innermost(tree: Tree, place: tuple[int, int]) -> SgNode | None:
    """The innermost named node that spans just this place."""
    found, nodes = None, tree.root.named_children()
    while nodes:
        node = nodes.pop()
        start, end = tree.tight_span(node)
        if start <= place[0] and place[1] <= end:
            found, nodes = node if (start, end) == place else None, node.named_children()
    return found
