"""The dotted name in a declarator or a type: `*Parser<T>::load(int)` is `Parser.load`."""

import re

from ast_grep_py import SgNode

from .tree import Tree

_SEPARATOR = re.compile(r"::|\\|\.prototype\.|(?<=\w):(?=\w)")
_MAX_BYTES = 200


class Names:
    def __init__(self, tree: Tree, source: bytes) -> None:
        self._tree = tree
        self._source = source
        self._dressing = dict(entry.split(".") for entry in tree.grammar.dressing.split())

    def of(self, node: SgNode) -> tuple[str, int]:
        """The name, and the offset of its last part."""
        *outer, core = self._undress(node)
        scopes = (scope for step in outer if (scope := step.field("scope")))
        parts = [*(self._undress(scope)[-1] for scope in scopes), core]
        return ".".join(map(self._text, parts)), self._tree.span(core)[0]

    def head_of(self, node: SgNode) -> tuple[str, int]:
        """What stands before its `{`, and the offset of that."""
        start = self._tree.span(node)[0]
        return " ".join(
            self._source[start : start + _MAX_BYTES].partition(b"{")[0].decode(errors="replace").split()
        ), start

    def declares_function(self, declarator: SgNode) -> bool:
        """True for `*f(void)`; false for `x` and for the variable `(*f)(void)`."""
        kinds = [step.kind() for step in self._undress(declarator) if step.kind().endswith("_declarator")]
        return kinds[-1:] == ["function_declarator"] or declarator.kind() == "operator_cast"

    def _undress(self, node: SgNode) -> list[SgNode]:
        path = [node]
        while (field := self._dressing.get(node.kind())) is not None:
            inner = node.field(field) if field else next(iter(node.named_children()), None)
            if inner is None:
                break
            path.append(node := inner)
        return path

    def _text(self, node: SgNode) -> str:
        start, end = self._tree.span(node)
        text = self._source[start : min(end, start + _MAX_BYTES)].decode(errors="replace")
        if text.isidentifier():
            return text
        text = " ".join(text.split())
        if text.startswith(('"', "'", "`")):
            return text[1:].removesuffix(text[0])
        if node.kind() == "operator_cast":
            text = text.partition("(")[0]
        return _SEPARATOR.sub(".", text)
