"""The new text of `replace_hits`, in which `$1` and `$NAME` stand for the pattern's groups."""

import re
from collections.abc import Sequence

from ...errors import invalid
from ...syntax.structural import VARIABLE
from ..grep.ripgrep import Query

# The first two branches pass over escapes and classes.
_GROUP = r"\\.|\[\^?\]?(?:\\.|\[[^][]*+\]|[^]])*+\]?|(\()(?:\?P?<([^>]+)>|(?!\?))"
_REFERENCE = r"\$(?:\{(\w+)\}|([0-9]{1,9})|(?:\$\$)?(%s))"


class Template:
    def __init__(self, text: str, query: Query) -> None:
        names, count = _groups_of(query)
        self.text, self.pattern = text, query.pattern
        self.groups: list[str] = []  # those that it uses, in order
        self._texts: list[str] = []
        done = 0
        name_pattern = "[A-Z_][A-Z0-9_]*" if query.structural else r"[A-Za-z_]\w*"
        for found in re.finditer(_REFERENCE % name_pattern, text, re.ASCII):
            name = found[1] or found[2] or found[3]
            if name.isdigit() and (names or count) and (len(name) > 9 or int(name) > count or query.structural):
                has = ", ".join([*(f"${number}" for number in range(1, count + 1)), *(f"${each}" for each in names)])
                raise invalid(f'"new_text" has {found[0]}, but the groups of the pattern are {has[:200]}.')
            if name in names or (name.isdigit() and count):
                self.groups.append(name)
                self._texts.append(text[done : found.start()])
                done = found.end()
        self._texts.append(text[done:])

    def texts(self, indent: str) -> list[str]:
        """Its own text, before each of `groups` and after the last. `indent` starts each later line."""
        return [re.sub("\n(?!\n)", "\n" + indent, text) for text in self._texts] if indent else [*self._texts]

    def filled(self, values: Sequence[str]) -> str:
        """`values` go with `groups`."""
        if not values:
            return self._texts[0]
        return "".join(part for pair in zip(self._texts, [*values, ""], strict=True) for part in pair)


def _groups_of(query: Query) -> tuple[list[str], int]:
    """Their names, and how many have numbers."""
    if query.structural:
        names = [variable.lstrip("$") for variable in re.findall(VARIABLE, query.pattern)]
        return [name for name in dict.fromkeys(names) if name and not name.startswith("_")], 0
    groups = [] if query.literal else [found[2] for found in re.finditer(_GROUP, query.pattern) if found[1]]
    return list(filter(None, groups)), len(groups)
