"""The lines that a definition occupies, and whether they can be deleted without harm to other code."""

import re
from bisect import bisect_left

from ast_grep_py import SgNode

from ..positions import Lines, before_space, indent_of, is_file_header
from ..records import Language
from .tree import Tree

# What may follow a definition on its last line: a separator, closed block comments, a line comment.
_TAIL = rb"[ \t\r]*+([;,]?)[ \t]*+(?:/\*(?>.*?\*/)[ \t]*+)*+(?:\n|\Z|%s)"
# How grammars name the nodes that hold any number of members. Elsewhere, as after `if (a)`, one is needed.
_SEQUENCE = re.compile(
    r"(?:program|module|file|unit|chunk|stylesheet|block|body|declarations?|declaration_list|statement_list|spec_list"
    r"|statements|body_statement|compound_statement|object|table_constructor|interface_type|object_type|extension_definition"
    r"|_case|_default|^then|^else|^begin|^ERROR)$|^preproc_"
)
# These are documentation even across a blank line.
_DOC_COMMENT = re.compile(rb"/\*\*\s|///(?!/)")
_ATTRIBUTE_NAME = re.compile(rb"\s*+\w*?(?:EXPORT|API|DEPRECATED|ATTR|INLINE|NODISCARD|NORETURN|UNUSED|PUBLIC)")
_LONE_MACRO = re.compile(rb"\s*+(?!\w*(?:BEGIN|END|PUSH|POP|NAMESPACE))\w")
_OPENING = re.compile(rb"\s*+(?:#!.*\s*+)?(?:<\?php\s*+)?")


class Extents:
    def __init__(self, language: Language, tree: Tree, source: bytes, lines: Lines, errors: list[int]) -> None:
        """`source` is the file itself; the tree's own has parts blanked. `errors` are offsets, in order."""
        self._tree, self._source, self._lines, self._errors = tree, source, lines, errors
        grammar, marker = tree.grammar, b"|".join(map(re.escape, language.line_comments)) or b"$"
        self._wrappers, self._comment_kinds = grammar.wrappers.split(), grammar.comments.split()
        self._tail = re.compile(_TAIL % marker)
        self._no_code = re.compile(rb"\s*+(?:$|#|/?\*|%s)" % marker)
        opening = _OPENING.match(source)
        self._top = opening.end() if opening else 0
        # Where each comment and prefix starts, by where it ends.
        self._comments: dict[int, int] = {}
        self._prefixes: dict[int, int] = {}
        self._inside_comments: set[int] = set()  # lines
        for node in tree.find(f"{grammar.comments} {grammar.prefixes}"):
            start, end = tree.tight_span(node)
            (self._comments if node.kind() in self._comment_kinds else self._prefixes).setdefault(end, start)
            self._inside_comments.update(lines.inside(start, end) if errors else ())

    def of(self, node: SgNode) -> tuple[int, int, bool]:
        """First line, last line, and whether the definition has those lines to itself."""
        node, alone = self._with_wrappers(node)
        start, end = self._with_prefixes(self._tree.span(node)[0]), self._end(node)
        first, last = self._lines.at(start), self._lines.at(end)
        documented = self._with_comments(start)
        whole = (
            alone
            and self._starts_line(documented)
            and self._ends_line(node, end)
            and self._is_optional(node)
            and not self._is_hidden_macro(self._lines.at(documented) - 1)
            and (not self._errors or self._layout_agrees(start, end, first, last))
        )
        return self._lines.at(documented), last, whole

    def _with_wrappers(self, node: SgNode) -> tuple[SgNode, bool]:
        """The outermost node that is all this definition's; False if it shares a statement with others."""
        while (parent := node.parent()) and (second := parent.child(1) or node):
            only_terminated = second.kind() == ";" and not parent.child(2) and parent.parent()
            if second.kind() == "(" or not (parent.kind() in self._wrappers or only_terminated):
                break  # the members of Go's `type ( ... )` stand alone
            if any(side and side.kind() == "," for side in (node.prev(), node.next())):
                return node, False
            node = parent
        return node, True

    def _with_prefixes(self, start: int) -> int:
        offset = start
        while self._prefixes:
            end = before_space(self._source, offset)
            if end in self._prefixes:
                start = offset = self._prefixes[end]
            elif end in self._comments:
                offset = self._comments[end]
            else:
                break
        return start

    def _with_comments(self, start: int) -> int:
        """Where the comments start that are about what starts here."""
        source, lines = self._source, self._lines
        line = lines.at(start)
        width = _width(lines.texts[line])
        offset = first = lines.starts[line] if self._starts_line(start) else start
        if line and first == lines.starts[line] and self._is_hidden_attribute(line - 1):
            offset = lines.starts[line - 1]
        while (comment := self._comment_ending(end := before_space(source, offset))) is not None:
            if not self._starts_line(comment):  # it may follow another on its line
                comment = self._comments.get(before_space(source, comment), comment)
            apart = source.count(b"\n", end, offset) > 1
            if (
                comment < self._top
                or source.startswith(self._tree.grammar.inner_doc, comment)
                or (apart and (offset < first or comment == self._top or not _DOC_COMMENT.match(source, comment)))
                # One that is indented further ends the block above.
                or (_width(lines.texts[lines.at(comment)]) > width + 1 and not _DOC_COMMENT.match(source, comment))
                or not self._starts_line(comment)
            ):
                break
            offset = comment
        if offset == self._top and is_file_header(source[offset:first]):
            # The header may be directly above a real doc comment.
            own = self._comments.get(before_space(source, first), offset)
            offset = own if own > offset and source.startswith(b"/*", own) else first
        return offset if offset < first else start

    def _is_hidden_macro(self, line: int) -> bool:
        """One that the grammar was not shown, and that may be about the line below."""
        if line < 0 or not _LONE_MACRO.match(self._lines.texts[line]):
            return False
        return self._tree.source[self._lines.starts[line] : self._lines.starts[line + 1]].isspace()

    def _is_hidden_attribute(self, line: int) -> bool:
        """Such a macro that is named like an attribute, or has a comment above it."""
        return self._is_hidden_macro(line) and (
            _ATTRIBUTE_NAME.match(self._lines.texts[line]) is not None
            or before_space(self._source, self._lines.starts[line]) in self._comments
        )

    def _comment_ending(self, end: int) -> int | None:
        if end not in self._comments and self._tree.source.endswith(b"*/", 0, end):
            # A grammar's made-up semicolon can swallow one.
            opener = self._source.rfind(b"/*", 0, end)
            return opener if opener >= 0 and self._source.find(b"*/", opener) == end - 2 else None
        return self._comments.get(end)

    def _end(self, node: SgNode) -> int:
        """Where the code ends. In a language without closers, a node may run on over comments."""
        while (sibling := node.next()) and sibling.kind() in self._tree.grammar.suffixes.split():
            node = sibling
        start, end = self._tree.tight_span(node)
        while self._comments.get(end, start) > start:
            end = before_space(self._tree.source, self._comments[end])
        return end

    def _starts_line(self, offset: int) -> bool:
        line_start = self._lines.starts[self._lines.at(offset)]
        return offset - line_start < 1000 and not self._tree.source[line_start:offset].strip()

    def _ends_line(self, node: SgNode, end: int) -> bool:
        tail = self._tail.match(self._tree.source, end)
        if tail and tail[1] and (sibling := node.next()):
            # The `;` after a Java enum's last constant belongs to what follows.
            return not sibling.text().startswith(";") or sibling.text() == ";"
        return tail is not None

    def _is_optional(self, node: SgNode) -> bool:
        parent = node.parent()
        if parent is None or not _SEQUENCE.search(parent.kind()):
            return False
        if parent.kind() not in self._tree.grammar.never_empty.split():
            return True
        for step in SgNode.prev, SgNode.next:
            sibling = step(node)
            while sibling and sibling.kind() in self._comment_kinds:
                sibling = step(sibling)
            if sibling and sibling.kind() not in (":", "parameters"):
                return True
        return False

    def _layout_agrees(self, start: int, end: int, first: int, last: int) -> bool:
        """In a file with errors a stray or lost bracket can move a node's end, so ask the indentation too."""
        lines = self._lines.texts
        indent = indent_of(lines[first])
        following = (lines[n] for n in range(last + 1, len(lines)) if n not in self._inside_comments)
        if indent_of(next((line for line in following if not self._no_code.match(line)), b"")) > indent:
            return False
        closer = lines[last].lstrip()[:3]
        if closer.startswith((b"}", b"end")) and indent_of(lines[last]) != indent:
            return False
        if bisect_left(self._errors, start) == bisect_left(self._errors, end + 1):
            return True
        # Errors inside, as C macros cause, are harmless if the only brace in this column closes the node.
        brace, code = lines[first][:indent] + b"}", self._tree.source
        return (
            lines[last].startswith(brace)
            and not any(line.startswith(brace) for line in lines[first:last])
            and code.count(b"{", start, end) == code.count(b"}", start, end)
        )


def _width(line: bytes) -> int:
    return len(line[: indent_of(line)].expandtabs(4))
