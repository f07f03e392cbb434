"""What all players share: the record of their calls, and the rule that a call uses only what was shown."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

_ROW = re.compile(r" *(?:(?P<anchor>\d+#[A-Z]+)(?::|$)|(?:Line )?(?P<number>\d+): )(?P<text>.*)")
_FILE = re.compile(r"(?:<path>|The file )?([\w/-]+\.(?:py|cfg|tsx))(?::?$|</path>| has been)")


class Row(NamedTuple):
    path: str
    number: int
    anchor: str  # empty for a player that has none
    text: str


class Call(NamedTuple):
    typed: str
    read: str


class Foul(Exception):
    """A script broke a rule of the benchmark or of its tools."""


class Player(ABC):
    name: str

    def __init__(self, root: Path, task: str) -> None:
        self.root = root
        self.calls: list[Call] = []
        self._anchors: set[str] = set()
        self._texts = [task]

    def call(self, tool: str, **arguments: Any) -> list[Row]:
        """Run a tool, and return the rows in the text of its result."""
        for op in arguments.get("edits", [arguments]):
            self._check_shown(op)
        result = self._run(tool, arguments)
        self.calls.append(Call(tool + json.dumps(arguments, separators=(",", ":")), result))
        rows = _rows(result)
        self._anchors.update(row.anchor for row in rows)
        self._texts += text_of(rows), arguments.get("new_string", "")
        return rows

    @abstractmethod
    def _run(self, tool: str, arguments: dict[str, Any]) -> str: ...

    def _check_shown(self, op: dict[str, Any]) -> None:
        for anchor in op.get("pos"), op.get("end"), op.get("to"), *op.get("at", ()):
            if anchor and anchor not in self._anchors:
                raise Foul(f"{self.name} was never shown {anchor}")
        quoted = op.get("old_text") or op.get("old_string")
        if quoted and not any(quoted in shown for shown in self._texts):
            raise Foul(f"{self.name} was never shown {quoted!r}")


def find(rows: Iterable[Row], text: str) -> Row:
    """The first row that holds `text`."""
    return next(row for row in rows if text in row.text)


def text_of(rows: Iterable[Row]) -> str:
    return "".join(f"{row.text}\n" for row in rows)


def _rows(result: str) -> list[Row]:
    rows, path = [], ""
    for line in result.split("\n"):
        if row := _ROW.fullmatch(line):
            anchor = row["anchor"] or ""
            rows.append(Row(path, int(row["number"] or anchor.partition("#")[0]), anchor, row["text"]))
        elif heading := _FILE.match(line):
            path = heading[1]
    return rows
