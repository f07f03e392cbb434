"""The lines that start inside a grammar's strings."""

from ..isolation import safely
from ..positions import Lines, before_space
from ..records import Grammar, Language
from .paths import holds
from .tree import bridged_tree, grammar_of


def continued_lines(language: Language, source: bytes, unless: str = "") -> set[int]:
    """`unless` is a condition for the strings to leave out."""
    return safely((source,), _continued_lines, grammar_of(language), source, unless)


def _continued_lines(grammar: Grammar, source: bytes, unless: str) -> set[int]:
    tree, lines, found = bridged_tree(grammar, source), Lines(source), set[int]()
    for node in tree.find(f"{grammar.strings} {grammar.interpolations}"):
        start, end = tree.span(node)
        if node.kind() in grammar.interpolations.split():
            found.difference_update(lines.inside(start, end))
        elif (terminator := node.next()) and terminator.kind() == "heredoc_end":
            # Such a body starts after the opener's line and any blank ones, and stops short of its terminator.
            found.update(range(lines.at(before_space(source, start)) + 1, lines.at(tree.span(terminator)[0]) + 1))
        elif not (unless and holds(node, unless)):
            found.update(lines.inside(start, end))
    return found
