"""A model of DSH's stock tools: one old_string/new_string pair a call, after a read of that file.

As in DSH, a read of one line is enough and a grep is not, and grep has no context lines.
In its favour: it always knows the smallest unique string, even in a file that it has not read whole.
"""

import re
from itertools import product
from typing import Any

from hashline_tools.text.affixes import common_prefix, common_suffix

from .base import Foul
from .model import Model, clipped

REACH = 30  # the most words and marks that a string may grow by, on each side


class OldNew(Model):
    name = "old/new"

    def unlock(self, path: str) -> None:
        """The cheapest read that allows an edit."""
        self.call("read", file_path=path, limit=1)

    def change(self, path: str, old: str, new: str) -> None:
        """Turn the passage `old` into `new`, quoting the shortest run of whole words and marks that is unique."""
        before, after = (re.findall(r"\w+|\W", passage) for passage in (old, new))
        head = common_prefix(before, after)
        tail = common_suffix(before, after, head)
        text, pairs = self._text(path), []
        for left, right in product(range(max(head - REACH, 0), head + 1), range(max(tail - REACH, 0), tail + 1)):
            quoted, wanted = ("".join(words[left : len(words) - right]) for words in (before, after))
            if quoted and text.count(quoted) == 1:
                pairs.append((quoted, wanted))
        quoted, wanted = min(pairs, key=lambda pair: len(pair[0]))
        self.call("edit", file_path=path, old_string=quoted, new_string=wanted)

    def _prefix(self, lines: list[str], index: int) -> str:
        return f"{index + 1}: "

    def _grep(self, pattern: str, path: str = "") -> str:
        found = list(self._search(pattern, path))
        files = (
            "\n".join([name, *(f"Line {i + 1}: {clipped(lines[i], ' (line truncated)')}" for i in hits)])
            for name, lines, hits in found
        )
        return "\n\n".join([f"Found {sum(len(hits) for *_, hits in found)} matches", *files])

    def _write_new(self, file_path: str, content: str) -> str:
        (self.root / file_path).write_bytes(content.encode())
        return f"The file {file_path} has been created."

    def _run(self, tool: str, arguments: dict[str, Any]) -> str:
        return super()._run("write_new" if tool == "write" else tool, arguments)

    def _edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> str:
        text = self._text(file_path)
        count = text.count(old_string)
        if count == 0 or (count > 1 and not replace_all):
            raise Foul(f"{old_string!r} matched {count} times")
        self._write(file_path, text.replace(old_string, new_string))
        ending = ". All occurrences were successfully replaced." if replace_all else " successfully."
        return f"The file {file_path} has been updated{ending}"
