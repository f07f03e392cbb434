"""The definitions that a grammar's rules find."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from ..isolation import safely
from ..positions import Lines
from ..records import Definition, Language, Unparsable
from .extent import Extents
from .flaws import parse_errors
from .names import Names
from .paths import follow, holds
from .tree import Tree, bridged_tree, grammar_of

_MAX_DEPTH = 64  # finding a node's parent costs its depth


class _Match(NamedTuple):
    node: SgNode
    start: int
    end: int
    role: str
    name: str
    name_offset: int


def definitions(language: Language, source: bytes) -> list[Definition]:
    return safely((source,), _definitions, language, source)


def _definitions(language: Language, source: bytes) -> list[Definition]:
    tree, lines = bridged_tree(grammar_of(language), source), Lines(source)
    matches = list(_matches(tree, source))
    errors = [tree.span(node)[0] for node in parse_errors(tree.root)]
    if errors and not matches:
        raise Unparsable(f"its parser failed at line {lines.at(errors[0]) + 1}")
    extents = Extents(language, tree, source, lines, errors)
    with_body = {match.name for match in matches if match.role == "function"}
    found: list[Definition] = []
    scopes: list[_Match] = []
    for index, match in enumerate(matches):
        while scopes and scopes[-1].end <= match.start:
            scopes.pop()
        local = scopes and scopes[-1].role not in ("type", "holder")
        if (
            len(scopes) > _MAX_DEPTH
            or (local and match.role not in ("function", "type"))
            or (match.role == "prototype" and not scopes and match.name in with_body)
            or (match.role == "holder" and all(inner.start >= match.end for inner in matches[index + 1 : index + 2]))
        ):
            continue
        first, last, whole_lines = extents.of(match.node)
        found.append(Definition(match.name, len(scopes), first, last, lines.at(match.name_offset), whole_lines))
        scopes.append(match)
    return found


def _matches(tree: Tree, source: bytes) -> Iterator[_Match]:
    """Each node with the first rule that fits it, outer nodes first."""
    names, rules = Names(tree, source), defaultdict(list)
    for rule in tree.grammar.rules:
        for kind in rule.kinds.split():
            rules[kind].append(rule)
    for node in tree.find(" ".join(rules)):
        for rule in rules[node.kind()]:
            if not all(holds(node, condition) for condition in rule.when) or not (named := follow(node, rule.name)):
                continue
            name, offset = names.head_of(node) if rule.name == "." else names.of(named)
            if name and (rule.role != "prototype" or names.declares_function(named)):
                if rule.owner and (owner := follow(node, rule.owner)):
                    name = f"{names.of(owner)[0]}.{name}"
                yield _Match(node, *tree.span(node), rule.role, name, offset)
                break
