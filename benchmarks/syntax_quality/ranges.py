"""Judges a definition's range by what is left when its lines are deleted."""

import ast
import json
import re
import warnings
from collections import Counter
from html.parser import HTMLParser

import tomli
import yaml
from markdown_it import MarkdownIt

from hashline_tools.syntax.grammars.flaws import parse_errors
from hashline_tools.syntax.grammars.tree import bridged_tree
from hashline_tools.syntax.languages import Language
from hashline_tools.syntax.outline import Definition


class TagCounter(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.open: Counter[str] = Counter()
        self.feed(text)

    def handle_starttag(self, tag: str, _: object) -> None:
        self.open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self.open[tag] -= 1


PARSERS = {
    "Python": ast.parse,
    "JSON": json.loads,
    "TOML": tomli.loads,
    "YAML": lambda text: list(yaml.compose_all(text, yaml.CBaseLoader)),
}


def errors(language: Language, text: bytes) -> int:
    """By the format's own parser if Python has one, and else by the grammar."""
    if language.name == "HTML":
        counts = TagCounter(text.decode(errors="replace")).open
        return sum(abs(counts[tag]) for tag in ("a", "div", "form", "script", "section", "span", "table", "ul"))
    if language.name == "Markdown":  # an open fence or comment would swallow this
        return "<h1>End</h1>" not in MarkdownIt().render(text.decode(errors="replace") + "\n\n# End")
    if language.name == "JSONC":
        text = re.sub(rb"(?m),(?=\s*[]}])", b"", re.sub(rb"(?m)^\s*//.*|\s/\*(?s:.*?)\*/| // .*", b"", text))
    if (parse := PARSERS.get(language.name.replace("JSONC", "JSON"))) is None:
        return len(parse_errors(bridged_tree(language.grammar, text).root))
    try:
        with warnings.catch_warnings(action="ignore"):
            parse(text.decode(errors="replace"))
    except (SyntaxError, ValueError, yaml.YAMLError):
        return 1
    return 0


def orphan(language: Language, lines: list[bytes], found: Definition) -> bytes | None:
    """A comment or attribute that stands directly above the range, in its column. By the text alone."""
    if not found.first or language.name == "Markdown":
        return None
    line, above = lines[found.first], lines[found.first - 1]
    indent = re.escape(line[: len(line) - len(line.lstrip())])
    starts = [re.escape(marker) for marker in language.line_comments]
    if language.is_code or language.name == "CSS":
        starts += [rb" ?\*/\s*$", rb"/\*.*\*/\s*$"]
    if language.is_code and language.name not in ("Ruby", "Bash"):
        starts += [rb"#\[", rb"@[\w.]+(\(.*\))?$"]
    if not re.match(rb"%s(?:%s)" % (indent, b"|".join([rb"<!--.*-->\s*$", *starts])), above):
        return None
    # What is about the file or a whole section is meant to stay.
    head = b"\n".join(lines[: found.first])
    is_first_comment = head.startswith(b"/*") and head.count(b"*/") == 1
    is_header = (is_first_comment or not re.search(rb"\n\s*\n", head)) and re.search(
        rb"(?i)copyright|licen[cs]e|generated", head
    )
    return None if is_header or re.match(rb"\s*(#!|//!|/// <|// MARK:|# frozen_|#.*coding[:=])", above) else above
