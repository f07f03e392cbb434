"""The notation in which a language's record points at nodes.

A path is steps with spaces between. A step is a field (`name`), the first child of some kinds (`:string|number`),
the last (`-:identifier`), a field that must be of such a kind (`value:lambda`), or the parent (`..`, `..:block`).
`.` stays in place.

A condition is `PATH` (it leads somewhere), `PATH ~ REGEX` (the text there starts with a match),
`PATH != PATH` (the texts differ), or `not` and one of these.
"""

import re
from functools import cache

from ast_grep_py import SgNode


def follow(start: SgNode, path: str) -> SgNode | None:
    node: SgNode | None = start
    for field, kinds in _steps(path):
        assert node
        if field in ("", "-"):
            node = next((child for child in node.children()[:: -1 if field else 1] if child.kind() in kinds), None)
        else:
            node = node.parent() if field == ".." else node.field(field)
        if node is None or (kinds and node.kind() not in kinds):
            return None
    return node


def holds(node: SgNode, condition: str) -> bool:
    negated, path, operator, operand = _parts(condition)
    found = follow(node, path)
    if operator == "!=":
        other = follow(node, operand)
        return negated != ((found and found.text()) != (other and other.text()))
    return negated != (found is not None and (not operator or re.match(operand, found.text()) is not None))


@cache
def _steps(path: str) -> list[tuple[str, set[str]]]:
    steps = (step.partition(":") for step in path.split() if step != ".")
    return [(field, set(kinds.split("|")) - {""}) for field, _, kinds in steps]


@cache
def _parts(condition: str) -> tuple[bool, str, str, str]:
    path, operator, operand, *_ = *re.split(" (~|!=) ", condition.removeprefix("not "), maxsplit=1), "", ""
    return condition.startswith("not "), path, operator, operand
