"""YAML, from its parser's events alone: nothing is constructed, so any tag will do and aliases cannot blow up."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from .. import excerpts
from ..difference import Difference
from ..positions import Lines, blank, indent_of, word
from ..records import Definition, Error, Language, Unparsable
from . import exact

_MAX_DEPTH = 200  # the scanner pays for the depth at every token
# What Helm, Jinja, ERB or Maven (`@name@`, as in Spring) fills in before the file is read.
_PLACEHOLDER = rb"\{\{(?:[^{}]|\}(?!\}))*+\}\}|\{%[^{}\n]*%\}|<%[^<>\n]*%>|@[\w.-]++@"
# One that starts a line may stand for any lines at all.
_DIRECTIVE = rb"(?m)^[ \t]*+(?:- )?(?:\{[{%#]|<%)|\{\{-"
# The parser counts these as line breaks.
_OTHER_BREAKS = "[\r\x85\u2028\u2029]"


def valid_nearby(language: Language, difference: Difference) -> bool:
    return excerpts.valid_nearby(language.layout, difference, lambda excerpt: _strict_error(excerpt) is None)


def new_error(_: Language, difference: Difference) -> Error | None:
    error = exact.new_error(_first_error, difference)
    if error and re.search(_DIRECTIVE, difference.after):
        # The directive may be text in a scalar, if the file was plain YAML and gains no placeholder.
        return None if re.search(_PLACEHOLDER, difference.new) or _strict_error(difference.before) else error
    return error


def _first_error(source: bytes) -> Error | None:
    error = _strict_error(source)
    return error if error is None or (filled := _filled(source)) == source else _strict_error(filled)


def _strict_error(source: bytes) -> Error | None:
    try:
        for _ in _events(source):
            pass
    except yaml.MarkedYAMLError as error:
        return error.problem_mark.line if error.problem_mark else 0, error.problem or "invalid syntax"
    except yaml.reader.ReaderError as error:
        return source.count(b"\n", 0, error.position), error.reason
    return None


def _events(source: bytes) -> Iterator[Any]:
    depth, text = 0, re.sub(_OTHER_BREAKS, " ", source.decode(errors="replace"))
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise Unparsable("it is nested too deeply")
        yield event


def _filled(source: bytes) -> bytes:
    """Placeholders that have their lines to themselves are blanked, and the others become words."""
    source = re.sub(rb"(?m)^(?:[ \t]*+(?:%s))++[ \t]*+$" % _PLACEHOLDER, lambda match: blank(match[0]), source)
    return re.sub(_PLACEHOLDER, lambda match: word(match[0]) + b"\n" * match[0].count(b"\n"), source)


def definitions(_: Language, source: bytes) -> list[Definition]:
    """The keys of block mappings, and the mappings in block lists, by their index. What those hold is left out."""
    try:
        return _Outline(source).found
    except yaml.YAMLError:
        if error := _first_error(source):
            raise exact.unparsable(error) from None
    # A template's `if` and `end` need not nest as its keys do.
    return [definition._replace(whole_lines=False) for definition in _Outline(_filled(source)).found]


class _Outline:
    def __init__(self, source: bytes) -> None:
        self.found: list[Definition] = []
        self._lines, self._events = Lines(source), _events(source)
        self._last = -1  # the last line with content so far
        self._anchors = 0
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._node(event, 0, listed=True)

    def _node(self, event: Any, depth: int, listed: bool) -> None:
        """Takes the events of the node that this one starts."""
        self._anchors += bool(event.anchor) and not isinstance(event, yaml.AliasEvent)
        if isinstance(event, yaml.CollectionStartEvent):
            listed &= not (event.flow_style and depth)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            for index, child in enumerate(self._events):
                if isinstance(child, yaml.CollectionEndEvent):
                    return self._reach(child) if event.flow_style else None
                if listed and isinstance(child, yaml.ScalarEvent if is_mapping else yaml.MappingStartEvent):
                    self._member(child, None if is_mapping else index, depth, in_flow=bool(event.flow_style))
                else:
                    self._node(child, depth, listed=False)
                    if listed and is_mapping:
                        self._node(next(self._events), depth, listed=False)
        return self._reach(event)

    def _member(self, event: Any, index: int | None, depth: int, in_flow: bool) -> None:
        """A key and its value, or a list's item."""
        line, place, anchors = event.start_mark.line, len(self.found), self._anchors
        first = self._lines.with_comments(line, self._last + 1, b"#")
        name = event.value if index is None else str(index)
        self.found.append(Definition(name, depth, first, line, line, whole_lines=False))
        self._node(event, depth, listed=False)
        if index is None:
            self._node(next(self._events), depth + 1, listed=True)
        lead = self._lines.texts[line][: min(event.start_mark.column, 1000)].strip()
        # An alias may need an anchor that it holds.
        whole = lead == (b"" if index is None else b"-") and not in_flow and anchors == self._anchors
        self.found[place] = Definition(name, depth, first, max(self._last, line), line, whole)

    def _reach(self, event: Any) -> None:
        """A block scalar ends on the line after its trailing blank ones."""
        line, texts = event.end_mark.line, self._lines.texts
        if getattr(event, "style", None) in ("|", ">"):
            line -= line >= len(texts) or event.end_mark.column <= indent_of(texts[line])
            while not texts[line].strip():
                line -= 1
        self._last = min(line, len(texts) - 1)
