"""A parsed source, with ast-grep's offsets in characters turned into bytes."""

from functools import cached_property
from itertools import accumulate

from ast_grep_py import SgNode, SgRoot

from ..positions import before_space
from ..records import Grammar, Language

_STRIDE = 128


class Tree:
    """Any input may stall or crash a grammar, so build one only in a function that `isolation` runs."""

    def __init__(self, grammar: Grammar, source: bytes) -> None:
        self.grammar = grammar
        self.source = source
        # A byte that is not UTF-8 becomes one "?". Some scanners never stop at an end with no newline.
        self._text = source.decode(errors="surrogateescape").encode(errors="replace").decode()
        self.root = SgRoot(self._text if source.endswith(b"\n") else self._text + "\n", grammar.name).root()

    def find(self, kinds: str) -> list[SgNode]:
        """The nodes of these kinds, in file order, outer ones first."""
        return self.root.find_all(any=[{"kind": kind} for kind in kinds.split()]) if kinds.strip() else []

    def span(self, node: SgNode) -> tuple[int, int]:
        place = node.range()
        return self._offset(place.start.index), self._offset(place.end.index)

    def tight_span(self, node: SgNode) -> tuple[int, int]:
        """Without the white space over which some nodes run on."""
        start, end = self.span(node)
        return start, max(start, before_space(self.source, end))

    def _offset(self, index: int) -> int:
        if self._text.isascii():
            return min(index, len(self._text))
        stride = min(index, len(self._text)) // _STRIDE
        return self._stride_offsets[stride] + len(self._text[stride * _STRIDE : index].encode())

    @cached_property
    def _stride_offsets(self) -> list[int]:
        sizes = (len(self._text[start : start + _STRIDE].encode()) for start in range(0, len(self._text), _STRIDE))
        return list(accumulate(sizes, initial=0))


def grammar_of(language: Language) -> Grammar:
    assert language.grammar, f"{language.name} has no grammar"
    return language.grammar


def exact_tree(grammar: Grammar, source: bytes) -> Tree:
    """The code as it is written."""
    return Tree(grammar, grammar.extract(source) if grammar.extract else source)


def bridged_tree(grammar: Grammar, source: bytes) -> Tree:
    """The code as the grammar reads it best."""
    code = grammar.extract(source) if grammar.extract else source
    return Tree(grammar, grammar.bridge(code) if grammar.bridge else code)
