"""Each change as hunks, all from one read: in one call, and one a call in three orders."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from hashline_tools import Config, Session, ToolResult

from .releases import FileChange

Op = dict[str, Any]
Send = Callable[[Sequence[Op]], ToolResult]
_THREADS = ThreadPoolExecutor(8)

ORDERS: dict[str, Callable[[Send, list[Op]], list[ToolResult]]] = {
    "one call": lambda send, ops: [send(ops)],
    "in order": lambda send, ops: [send([op]) for op in ops],
    "in reverse": lambda send, ops: [send([op]) for op in reversed(ops)],
    "parallel": lambda send, ops: list(_THREADS.map(send, [[op] for op in ops])),
}


def measure(change: FileChange, verbose: bool) -> Counter[str]:
    count = Counter[str](files=1)
    old, new = (data.decode().split("\n")[:-1] for data in change[1:])
    hunks = [hunk[1:] for hunk in SequenceMatcher(None, old, new).get_opcodes() if hunk[0] != "equal"]
    for order, send_all in ORDERS.items():
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as root:
            (path := Path(root, change.path)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(change.before)
            # Between two hunks the syntax is often broken, and a warning would be true.
            session, anchors = Session(root, Config(syntax_check=order == "one call")), list[str]()
            while len(anchors) < len(old):
                anchors += [line.anchor for line in session.read(path, len(anchors) + 1).lines]

            def send(ops: Sequence[Op], session: Session = session) -> ToolResult:
                return session.call("edit", {"file_path": change.path, "edits": ops})

            for result in send_all(send, [op_for(anchors, i, j, new[k:m]) for i, j, k, m in hunks]):
                is_warned = not result.is_error and bool(result.value.warnings)
                count.update(
                    {f"{order}: calls": 1, f"{order}: refused": result.is_error, f"{order}: warned": is_warned}
                )
                count["refused as stale"] += "STALE" in (result.code or "")
                if verbose and (result.is_error or (is_warned and order == "one call")):
                    print(change.path, result.text[:400] if result.is_error else result.value.warnings)
                if '"confirm"' in result.text[-60:]:
                    send([{"op": "confirm", "id": result.text.split('"')[-2]}])
            count["not exact"] += path.read_bytes() != change.after
    return count


def op_for(anchors: Sequence[str] | Mapping[int, str], start: int, stop: int, lines: list[str]) -> Op:
    if start < stop:
        end = {"end": anchors[stop - 1]} if stop - start > 1 else {}
        return {"op": "replace", "pos": anchors[start], **end, "lines": lines}
    return {"op": "append", "pos": anchors[start - 1], "lines": lines} if start else {"op": "prepend", "lines": lines}
