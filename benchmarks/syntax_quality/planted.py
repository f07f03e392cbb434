"""Broken versions of a valid file: one token removed or doubled, so that it cannot be valid."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from hashline_tools.syntax.grammars.tree import exact_tree
from hashline_tools.syntax.languages import Language

# Tokens that a valid file cannot lose.
NEEDED = dict.fromkeys(("C", "C++", "C#", "Java", "PHP", "Dart"), "( ) ] { } ;") | {
    "Python": "( ) ] } def",
    "Ruby": "( ) ] } end",
    "Lua": "( ) ] } end",
    "Bash": "fi done esac then }",
}
# The same where no grammar finds them. Two spaces are a YAML line's indentation, which is doubled.
JSON = rb'(?<=")(,)$|^ *([]}]),?$'
PATTERNS = {
    "JSON": JSON,
    "JSONC": rb"^ *([]}]),?$",
    "TOML": rb'^[\w-]+ (=) |^[\w-]+ = "[^"\n]+(")$|^\[\w+(\])$',
    "YAML": rb"^(?:- |  )[\w-]+: \w[\w ]*\n(  )[\w-]+:|^[\w-]+(:) \w+\n\w",
    "XML": rb"^\s*(</[\w:]+>)$",
    "HTML": rb"^\s*(</(?:div|ul|table|span)>)$",
}
DOUBLED = (")", "]", "}", "end", "fi", "done", "esac")


def tokens(language: Language, text: bytes) -> dict[str, list[tuple[int, int]]]:
    """Where each kind of needed token is, outside strings and comments."""
    found = defaultdict(list)
    if pattern := PATTERNS.get(language.name):
        for match in re.finditer(pattern, text, re.M):
            found[match[match.lastindex].decode()].append(match.span(match.lastindex))
        return found
    needed, tree = NEEDED.get(language.name, "( ) ] { }").split(), exact_tree(language.grammar, text)
    stack = [tree.root]
    while stack:
        node = stack.pop()
        if not node.is_leaf() and not re.search("comment|heredoc|regex|string|preproc_params|expansion", node.kind()):
            stack += node.children()
        elif node.kind() in needed and not node.is_named() and node.text():
            start, end = tree.span(node)
            # A lone `;` may be an empty statement.
            if node.kind() != ";" or re.fullmatch(rb"[\w)\]\"];", text[start - 1 : end]):
                found[node.kind()].append((start, end))
    return found


def planted(language: Language, text: bytes, rng: random.Random) -> Iterator[tuple[str, bytes]]:
    """What was done, and the result."""
    places = tokens(language, text)
    for kind in rng.sample(sorted(places), min(2, len(places))):
        start, end = rng.choice(places[kind])
        double = kind == "  " or (kind in DOUBLED and rng.random() < 0.3)
        broken = text[:end] + b"\n" * kind.isalpha() + text[start:] if double else text[:start] + text[end:]
        line = text.count(b"\n", 0, start)
        yield f"{'doubled' if double else 'removed'} {kind!r} in line {line + 1}", broken
