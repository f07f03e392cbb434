"""Anchors last through a session's own edits. That must not let a resent call, or a made-up anchor, through."""

import os
import tempfile
from pathlib import Path
from random import Random
from typing import Any

from hashline_tools import Session
from hashline_tools.ledger.anchors import ALPHABET

from .corpus import Corpus
from .trial import Trial

NAME = "file.txt"
EDITS, GUESSES = 100, 40


def run(trial: Trial) -> None:
    corpus = Corpus()
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else trial.directory) as root:
        for _ in range(trial.size(30, 1500)):
            (Path(root) / NAME).write_text("".join(f"{line}\n" for line in corpus.sample(trial.random)[1]), "utf-8")
            _session(trial, Session(root), Path(root) / NAME)
    guesses, missed = (trial.counts[f"made-up anchors after {EDITS} edits{end}"] for end in ("", ": on another line"))
    trial.notes.append(f"made-up anchors with no read in between: {missed / guesses:.2%} on another line")
    trial.require(missed < 0.02 * guesses, "made-up anchors hit other lines 2% of the time or more")


def _session(trial: Trial, session: Session, path: Path) -> None:
    random, anchors, applied = trial.random, _read_all(session), list[tuple[dict[str, Any], str]]()
    for number in range(EDITS):
        mark = f"<edit {number}>"
        call = {"file_path": NAME, "edits": [_op(random, anchors, mark, [mark for _, mark in applied])]}
        result = session.call("edit", call)
        trial.counts["edits from one read"] += 1
        if not result.is_error and result.value.changed:
            applied.append((call, mark))
        if applied:
            call, mark = random.choice((applied[-1], random.choice(applied)))
            before = path.read_bytes()
            # Once a later edit has removed all that a call wrote, to send it again is a new edit.
            if mark.encode() in before or "to" in call["edits"][0]:
                result = session.call("edit", call)
                trial.counts["resent calls"] += 1
                trial.require(path.read_bytes() == before, "a resent call was applied twice", (call, result.text))
    _guess(trial, session, path, f"after {EDITS} edits")
    _read_all(session)
    trial.require(
        not _guess(trial, session, path, "after a full read"), "a made-up anchor hit another line after a read"
    )


def _op(random: Random, anchors: list[str], mark: str, marks: list[str]) -> dict[str, Any]:
    at = random.randrange(len(anchors))
    span = {"pos": anchors[at], "end": anchors[min(at + random.randrange(4), len(anchors) - 1)]}
    lines = [mark, *[""] * random.randrange(3)]
    earlier = random.choice(marks or [mark])
    return random.choice(
        [
            *[{"op": "replace", **span, "lines": lines}] * 2,
            {
                "op": random.choice(("append", "prepend")),
                "pos": random.choice((anchors[at], anchors[at], None)),
                "lines": lines,
            },
            {"op": "wrap", **span, "before": [mark]},
            {"op": "move", **span, "to": random.choice(("start", "end", random.choice(anchors)))},
            {"old_string": earlier, "new_string": f"{earlier}\n{mark}"},
        ]
    )


def _guess(trial: Trial, session: Session, path: Path, when: str) -> int:
    """How many landed on a line other than the one whose number they had."""
    random, count, missed = trial.random, path.read_bytes().count(b"\n"), 0
    for _ in range(GUESSES):
        line = random.randrange(count)
        op = {"op": "replace", "pos": f"{line + 1}#{''.join(random.choices(ALPHABET, k=2))}", "lines": ["<guess>"]}
        result = session.call("edit", {"file_path": NAME, "edits": [op], "dry_run": True})
        missed += not result.is_error and result.value.files[0].change.after.line(line) != "<guess>"
    trial.counts[f"made-up anchors {when}"] += GUESSES
    trial.counts[f"made-up anchors {when}: on another line"] += missed
    return missed


def _read_all(session: Session) -> list[str]:
    page = session.read(NAME)
    anchors = [line.anchor for line in page.lines]
    while len(anchors) < page.total_lines:
        anchors += [line.anchor for line in session.read(NAME, len(anchors) + 1).lines]
    return anchors
