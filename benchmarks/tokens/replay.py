"""One changed file as each player would do it: read around the hunks, then edit. Both must leave the exact file."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from hashline_tools import Config, Session
from hashline_tools.text.intervals import Span, merged

from ..changes.hunks import op_for
from ..changes.releases import FileChange
from ..jobs.replay import tokens
from . import stock

AROUND = 25  # lines read on each side of a hunk
PAGE = 600  # lines, so that no page is capped

Hunk = tuple[int, int, list[str]]


class Replay:
    def __init__(self, change: FileChange) -> None:
        self._change, self._path = change, change.path
        self._old, new = (data.decode().split("\n")[:-1] for data in change[1:])
        opcodes = SequenceMatcher(None, self._old, new).get_opcodes()
        self.hunks: list[Hunk] = [(i, j, new[k:m]) for tag, i, j, k, m in opcodes if tag != "equal"]
        windows = merged((max(start - AROUND, 0), min(stop + AROUND, len(self._old))) for start, stop, _ in self.hunks)
        self._pages: list[Span] = [
            (at, min(at + PAGE, stop)) for start, stop in windows for at in range(start, stop, PAGE)
        ]

    @property
    def size(self) -> int:
        """Lines removed and added."""
        return sum(stop - start + len(lines) for start, stop, lines in self.hunks)

    def by_strings(self, unit: str) -> Counter[str]:
        """All the reads in one turn, and all the edits in the next."""
        cost, text, shift = Counter[str](turns=2), self._change.before.decode(), 0
        for start, stop in self._pages:
            _add(cost, "read", self._read(start, stop), stock.page(self._path, self._old, start, stop))
        for start, stop, lines in self.hunks:
            head, old = len(_joined(self._old[:start])) + shift, _joined(self._old[start:stop])
            quoted, wanted = stock.smallest_unique(text[:head], old, _joined(lines), text[head + len(old) :], unit)
            cost["whole file quoted"] += len(quoted) == len(text) > 2 * stock.REACH
            call = {"file_path": self._path, "old_string": quoted, "new_string": wanted}
            _add(cost, "edit", call, stock.updated(self._path))
            text, shift = text.replace(quoted, wanted), shift + len(wanted) - len(quoted)
        self._check(text.encode())
        return cost

    def by_anchors(self, rows: str) -> Counter[str]:
        cost, anchors = Counter[str](turns=2), dict[int, str]()
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as root:
            (path := Path(root, self._path)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._change.before)
            session = Session(root, Config(rows=rows))
            for start, stop in self._pages:
                while start < stop:
                    page = session.call("read", call := self._read(start, stop))
                    _add(cost, "read", call, page.text)
                    anchors |= {line.number - 1: line.anchor for line in page.value.lines}
                    start += len(page.value.lines)
            call = {"file_path": self._path, "edits": [self._cheaper_op(anchors, *hunk) for hunk in self.hunks]}
            _add(cost, "edit", call, (result := session.call("edit", call)).text)
            if result.is_error:
                call = {"edits": [{"op": "confirm", "id": result.text.split('"')[-2]}]}
                _add(cost, "edit", call, session.call("edit", call).text)
                cost["turns"] += 1
            self._check(path.read_bytes())
        return cost

    def _cheaper_op(self, anchors: dict[int, str], start: int, stop: int, lines: list[str]) -> dict[str, Any]:
        ops = [op_for(anchors, start, stop, lines)]
        if start < stop and lines:
            old, new = stock.smallest_unique("", "\n".join(self._old[start:stop]), "\n".join(lines), "\n", stock.WORDS)
            place = {name: ops[0][name] for name in ("pos", "end") if name in ops[0]}
            ops += [{"op": "replace_text", **place, "old_text": old, "new_text": new}] * (not old.endswith("\n"))
        return min(ops, key=lambda op: len(json.dumps(op)))

    def _read(self, start: int, stop: int) -> dict[str, Any]:
        return {"file_path": self._path, "offset": start + 1, "limit": stop - start}

    def _check(self, data: bytes) -> None:
        if data != self._change.after:
            raise SystemExit(f"{self._path} was not left as the release has it.")


def _add(cost: Counter[str], tool: str, arguments: dict[str, Any], result: str) -> None:
    typed = tool + json.dumps(arguments, separators=(",", ":"), ensure_ascii=False)
    cost.update({"calls": 1, "typed": tokens(typed), tool: tokens(result)})


def _joined(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
