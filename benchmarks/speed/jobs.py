"""The work that is timed. A job sets up, then yields the milliseconds of one checked call after another."""

import itertools
import json
import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .channels import Reply
from .document import Document
from .editors import Editor, Hashline, WrongError
from .inputs import Source, write_durably

Times = Iterator[float]
Job = Callable[[Editor, Source], Times]


def read(editor: Editor, source: Source, *, last: bool = False, fresh: bool = True) -> Times:
    name = Document(editor, source).name
    start = max(len(source.lines) - source.page, 0) if last else 0
    page = source.lines[start : start + source.page]
    while True:
        if fresh:
            editor.channel.reset()
        yield showing(editor.read(name, start + 1, source.page), *page)


def edit(editor: Editor, source: Source, *, ops: int = 1, files: int = 1) -> Times:
    documents = [Document(editor, source, ops, f"file{index}") for index in range(files)]
    for reply in _edits(editor, documents):
        yield reply.ms


def reply_to_two_edits(editor: Editor, source: Source) -> str:
    return next(_edits(editor, [Document(editor, source, 2)])).text


def refusal(editor: Editor, source: Source) -> Times:
    """Someone else rewrites the line between the read and the edit."""
    document = Document(editor, source, 1)
    # A peer's short hash can match the new line by chance. That should not drop the peer from the row.
    attempts = 1 if isinstance(editor, Hashline) else 3
    while True:
        for _ in range(attempts):
            (change,) = document.changes()
            document.lines[change.line - 1] = document.rewritten(change.line)
            document.save()
            if (reply := editor.edit([change])).failed:
                break
            document.save()
        document.verify(reply)
        yield reply.ms


def recovery(editor: Editor, source: Source) -> Times:
    """Someone else adds a first line between the read and the edit, which must still land."""
    document = Document(editor, source, 1)
    for count in itertools.count():
        changes = document.changes()
        document.lines.insert(0, f"# outside {count}")
        document.targets[0] += 1
        document.save()
        document.verify(reply := editor.edit(changes), changes, shift=1)
        yield reply.ms


def mapping(editor: Editor, source: Source, *, shuffle: bool = False) -> Times:
    """Refusing an edit after 100 scattered outside insertions, or a shuffle, means mapping the whole file."""
    chance = random.Random(0)
    while True:
        editor.channel.reset()
        document = Document(editor, source, 1)
        changes = document.changes()
        for count in range(100):
            document.lines.insert(chance.randrange(len(document.lines)), f"# outside {count}")
        if shuffle:
            chance.shuffle(document.lines)
        document.save()
        document.verify(reply := editor.edit(changes))
        yield reply.ms


def session(editor: Editor, source: Source) -> Times:
    """Each edit rewrites a random line and adds one, which shifts every line below."""
    chance, document = random.Random(0), Document(editor, source)
    while True:
        document.targets = [chance.randrange(len(document.lines)) + 1]
        changes = [change._replace(new=f"{change.new}\npass") for change in document.changes()]
        document.verify(reply := editor.edit(changes), changes)
        yield reply.ms


def outline(editor: Editor, source: Source, *, fresh: bool = True) -> Times:
    """A fresh one is of a file that no contender can have parsed before."""
    document = Document(editor, source)
    first = next(line for line in source.lines if line.startswith("def ")).partition("(")[0]
    for count in itertools.count():
        if fresh:
            document.lines[len(source.lines) :] = [f"# version {count}"]
            document.save()
            editor.channel.reset()
        yield showing(editor.outline(document.name), first)


def grep(editor: Editor, word: str, tree: str) -> Times:
    while True:
        yield showing(editor.grep(word, tree), word)


def durable_write(directory: Path, source: Source, files: int = 1) -> Times:
    """The least that a safe edit can cost: a temp file, an fsync and a rename."""
    data = source.encode()
    while True:
        start = time.perf_counter()
        for index in range(files):
            write_durably(directory / "floor.new", data)
            os.replace(directory / "floor.new", directory / f"floor{index}")
        yield (time.perf_counter() - start) * 1000


def showing(reply: Reply, *texts: str) -> float:
    """The reply's time, provided that it shows each text, plainly or inside JSON."""
    if reply.failed:
        raise WrongError(f"refused: {reply.text[:200]!r}")
    for text in texts:
        if text not in reply.text and json.dumps(text, ensure_ascii=False)[1:-1] not in reply.text:
            raise WrongError(f"did not show {text[:60]!r}")
    return reply.ms


def _edits(editor: Editor, documents: list[Document]) -> Iterator[Reply]:
    while True:
        changes = [document.changes() for document in documents]
        reply = editor.edit(list(itertools.chain(*changes)))
        for document, applied in zip(documents, changes, strict=True):
            document.verify(reply, applied)
        yield reply
