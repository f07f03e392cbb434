"""Whatever the arguments, anchors or frames, the answer is a result or a coded error, and comes quickly."""

import io
import json
import re
import shutil
import signal
import struct
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

from hashline_tools import Config, Session
from hashline_tools.interfaces.dsh.frames import BadFrame, read_frame, write_frame
from hashline_tools.ledger import anchors

from .children import cap_memory, in_children
from .trial import Trial

_PATIENCE_SECONDS = 10
_FILES = {
    "a.py": b"class A:\n    def f(self):\n        return 1\n\n\ndef g():\n\tpass\n",
    "b.md": b"\xef\xbb\xbf# One\r\ntext\r\n## Two\r\n" + b"long " * 900,
    "c.json": b'{"a": [1,\n2]}\n',
    "empty": b"",
    "gbk.txt": "第一行，中文内容。\nplain\n第三行，更多的中文。\n".encode("gbk"),
    "wide.txt": "one\ntwo".encode("utf-16"),
}
_PIECES = (
    *"#:.|-+*?\\()[]{}^$ \t\n\r\0\"'0179aPKé中😀\ud800\udc80\ufeff\u2028\x0c٣²İ",
    *("..", "\r\n", "12#PK", "start", "@@ -1 +1 @@", "9" * 30, "9" * 5000, "(?i)", "{9999}", "\\p{", "def", "A.f"),
    *("$1", "$A", "$$$B", "f($A)", "# ... rest unchanged", "</parameter>", '["a","b"]'),
)
_SCALARS = (None, True, False, 0, -1, 1, 2, 257, 1 << 63, 10**5000, 0.5, 1e300, float("nan"), float("inf"), "", b"x")
_ENCODINGS = (
    *("utf-8", "gbk", "utf-16", "utf-16-le", "utf-32-be", "latin-1", "utf-7", "hex", "rot13", "idna", "cp037"),
    *("punycode", "unicode_escape", "raw_unicode_escape", "undefined", "iso2022_jp", "hz", "mbcs", "charmap"),
)
_OPS = {
    "replace": ("pos", "end?", "lines"),
    "append": ("pos?", "lines"),
    "prepend": ("pos?", "lines"),
    "replace_text": ("old_text", "new_text", "pos?", "end?", "at?", "all?"),
    "replace_hits": ("id", "new_text", "skip?"),
    "create_file": ("lines",),
    "rename_file": ("to_file",),
    "delete_file": (),
    "delete": ("pos", "end?"),
    "confirm": ("id",),
    "": ("old_string", "new_string", "replace_all?"),
    "move": ("pos", "end?", "to?", "to_file?", "indent?"),
    "copy": ("pos", "end?", "to?", "to_file?", "indent?"),
    "wrap": ("pos", "end?", "indent?", "before?", "after?"),
    "undo": (),
}
_TOOLS = {
    "read": ("file_path", "offset?", "limit?", "raw?", "encoding?", "outline?", "symbol?"),
    "edit": ("file_path", "edits", "dry_run?"),
    "grep": ("pattern", "path?", "glob?", "ignore_case?", "literal?", "context?", "limit?", "block?", "structural?"),
    "hashline_read": ("path", "offset?", "limit?"),
    "hashline_edit": ("path", "revision", "operation", "start", "text"),
}


def run(trial: Trial) -> None:
    for work in _anchors, _arguments, _frames:
        in_children(trial, work)


@contextmanager
def survives(trial: Trial, what: str, given: object) -> Iterator[None]:
    """Count one input, and record any exception or hang."""

    def give_up(*_: object) -> None:
        raise KeyboardInterrupt("no answer in time")

    trial.counts[what] += 1
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_PATIENCE_SECONDS)
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        trial.require(False, f"{what}: {type(error).__name__} in {place.name}", f"{error}: {_shown(given)}")
    finally:
        signal.alarm(0)


def _shown(given: object) -> str:
    try:
        return ascii(given)
    except ValueError:
        return "(holds a number too long to print)"


def _text(random: Random) -> str:
    return "".join(random.choices(_PIECES, k=random.choice((1, 1, 2, 3, 8))))


def _mutated(random: Random, text: str) -> str:
    at = random.randint(0, len(text))
    return text[:at] + random.choice(("", _text(random))) + text[at + random.randint(0, 2) :]


def _junk(random: Random, depth: int = 0) -> Any:
    kind = random.randrange(6 if depth < 3 else 4)
    if kind < 4:
        return random.choice(_SCALARS) if kind < 2 else _text(random)
    items = [_junk(random, depth + 1) for _ in range(random.randrange(3))]
    return items if kind == 4 else {random.choice(("op", "pos", "path", 1, _text(random))): item for item in items}


def _anchors(trial: Trial) -> None:
    random = trial.random
    for _ in range(trial.size(10_000, 300_000)):
        written = _mutated(random, random.choice(("12#PK", " 3#zp..40#QX ", "7#PKYB:text", "")))
        with survives(trial, "anchors", written):
            if parsed := anchors.parse(written):
                trial.counts["anchors: accepted"] += 1
                again = anchors.parse(parsed[0].name)
                trial.require(again and again[0][:2] == parsed[0][:2], "an anchor does not parse to itself", written)


class _Calls:
    """Calls that are nearly right, so that they get past the first checks."""

    def __init__(self, random: Random, session: Session) -> None:
        self.random = random
        self.rows = {name: session.read(name).lines for name in _FILES}
        self.pair = session.call("hashline_read", {"path": "a.py"}).data()
        self.file = "a.py"
        self.ids = [session.grep("(e)").id]

    def arguments(self, tool: str) -> Any:
        self.file = "a.py" if tool == "hashline_edit" else self.random.choice(list(_FILES))
        return self._fields(_TOOLS[tool])

    def _fields(self, names: tuple[str, ...], **fields: Any) -> Any:
        random = self.random
        fields |= {name.rstrip("?"): None for name in names if "?" not in name or random.random() < 0.3}
        for name in fields:
            fields[name] = value = fields[name] or self._value(name)
            if random.random() < 0.1:
                fields[name] = (
                    _mutated(random, value) if isinstance(value, str) and random.random() < 0.5 else _junk(random)
                )
        if random.random() < 0.03:
            fields[random.choice(("old_string", "replace_all", "path", "end", "literal", "\0"))] = _junk(random)
        return _junk(random) if random.random() < 0.01 else fields

    def _value(self, name: str) -> Any:
        random = self.random
        if name == "edits":
            kinds = random.choices(list(_OPS), k=random.choice((1, 1, 1, 2, 4)))
            return [self._fields((*_OPS[kind], "file_path?"), op=kind) for kind in kinds]
        row = random.choice(self.rows[self.file] or self.rows["a.py"])
        anchor = random.choice((row.anchor, row.anchor, row.anchor.lower(), f"{row.anchor}:{row.text}"))
        values: dict[tuple[str, ...], Any] = {
            ("file_path", "path"): self.file,
            ("to_file",): random.choice([*_FILES, "new/file.py", "a.py/x", "new/"]),
            ("id",): random.choice(self.ids[-3:]),
            ("skip",): [f"{self.file}:{anchor}"],
            ("pos", "end", "to"): anchor,
            ("at",): [anchor],
            ("lines", "before", "after"): [_text(random) for _ in range(random.randrange(3))],
            ("offset", "limit", "context", "indent"): random.randint(-1, 5),
            (
                "raw",
                "outline",
                "dry_run",
                "ignore_case",
                "literal",
                "block",
                "structural",
                "all",
                "replace_all",
            ): random.random() < 0.7,
            ("old_text", "old_string", "pattern", "symbol"): random.choice((row.text[:5], _text(random))),
            ("encoding",): random.choice(_ENCODINGS),
            ("revision",): self.pair["revision"],
            ("operation",): random.choice(("replace", "insert_after")),
            ("start",): random.choice(self.pair["lines"]),
        }
        return next((value for names, value in values.items() if name in names), _text(random))


def _arguments(trial: Trial) -> None:
    cap_memory(1 << 30)
    random, root = trial.random, trial.folder()
    for _ in range(trial.size(150, 5000)):
        shutil.rmtree(root)
        root.mkdir()
        for name, data in _FILES.items():
            (root / name).write_bytes(data)
        session = Session(root, Config(recover=random.random() < 0.5, replace_text=random.random() < 0.5))
        calls = _Calls(random, session)
        for tool in random.choices(list(_TOOLS), (4, 12, 1, 1, 2), k=20):
            arguments, before = calls.arguments(tool), _tree(root)
            if random.random() < 0.05 and "too long" not in _shown(arguments):
                arguments = _mutated(random, json.dumps(arguments, default=str))
            with survives(trial, f"arguments of {tool}", arguments):
                result = session.call(tool, arguments)
                json.dumps(result.data(), ensure_ascii=False).encode()
                trial.counts["arguments: accepted"] += not result.is_error
                calls.ids += re.findall(r'(?:"id":"|Search id: )(\w+)', result.text)
                if result.is_error:
                    same = before == _tree(root)
                    trial.require(same, "a refused call changed a file", _shown(arguments))
                    trial.require(result.text.startswith(f"[{result.code}] "), "a refusal has no code", result.text)


def _tree(root: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in root.rglob("*")}


def _frames(trial: Trial) -> None:
    cap_memory(128 << 20)
    random = trial.random
    for _ in range(trial.size(3000, 100_000)):
        sent = io.BytesIO()
        message, blob = {"type": "call", "id": 1, "text": ascii(_text(random))}, random.randbytes(random.randrange(9))
        write_frame(sent, message, [blob])
        data = whole = sent.getvalue()
        if (choice := random.random()) < 0.7:
            at = random.randrange(random.choice((8, len(data))))
            data = data[:at] + random.choice((b"", random.randbytes(1) + data[at + 1 :]))
        elif choice < 0.9:
            body = random.choice((b"[" * 5000, b"9" * 5000, b"null", b'{"type":1}', b"\xff\xfe{", random.randbytes(9)))
            data = struct.pack(">II", len(body), random.choice((0, 0xFFFFFFFF))) + body
        with survives(trial, "frames", data):
            try:
                frame = read_frame(io.BufferedReader(io.BytesIO(data)))
            except BadFrame:
                frame = None
            trial.require(data != whole or frame == (message, blob), "a good frame was misread", data)
