"""The sections of a Markdown document. Headings inside quotes and list items start none."""

import re
from collections.abc import Iterator

from ..isolation import safely
from ..positions import Lines, before_space, blank
from ..records import Definition, Language

_FRONT_MATTER = re.compile(rb"(---|\+\+\+)[ \t]*\n(?=\S)(?:.*\n){0,500}?(?:\1|\.\.\.)[ \t]*$", re.M)


def definitions(_: Language, source: bytes) -> list[Definition]:
    return safely((source,), _sections, source)  # an unclosed link title costs the square of its length


def _sections(source: bytes) -> list[Definition]:
    lines = Lines(source)
    found: list[Definition] = []
    unclosed: list[tuple[int, int]] = []  # heading level, index in `found`
    for line, level, title in (*_headings(source), (len(lines.texts), 0, "")):
        last = lines.at(before_space(source, min(lines.starts[line], len(source))))
        while unclosed and unclosed[-1][0] >= level:
            index = unclosed.pop()[1]
            found[index] = found[index]._replace(last=last)
        found.append(Definition(title, len(unclosed), line, line, line, whole_lines=True))
        unclosed.append((level, len(found) - 1))
    return found[:-1]  # the last heading was only there to close the others


def _headings(source: bytes) -> Iterator[tuple[int, int, str]]:
    """The line, level and title of each."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["inline", "text_join"])
    if front_matter := _FRONT_MATTER.match(source):
        source = blank(front_matter[0]) + source[front_matter.end() :]
    # The parser would count a lone CR as a line.
    tokens = parser.parse(source.replace(b"\r", b" ").decode(errors="replace"))
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield token.map[0], int(token.tag[1]), " ".join(tokens[index + 1].content.split())
