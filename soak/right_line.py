"""Promises 1 and 4: edits with stale anchors land on their own lines or nowhere, and one retry is enough.

An agent reads a file, which then changes several times. After each change it sends edits with anchors that
it was shown earlier. The last edit of each round is written, as are its own changes; the rest are dry runs.
"""

import os
import re
import tempfile
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from fnv_hash_fast import fnv1a_32

from hashline_tools import Config, HashlineError, Session

from . import changes
from .changes import Lines
from .corpus import Corpus
from .oracle import History, Verdict, Version
from .trial import Trial

ROUNDS, EDITS_A_ROUND = 5, 30
NAME = "file.txt"
STALE = "edits with stale anchors"
DISPLACED = "hash only: single lines whose number now holds another line"
COLLIDED = "hash only: ... which was edited, by a collision"
ALIKE = "hash only: ... which was edited, having the same three lines of context"

_ROW = re.compile(r"^((\d+)#[A-Z]+):", re.MULTILINE)
_SUCCESSOR = re.compile(r"(\d+#[A-Z]+) is now (\d+#[A-Z]+(?:\.\.\d+#[A-Z]+)?)\.")  # a range, if it was reformatted
_READ = re.compile(r"offset=(\d+) limit=(\d+)")
_CONFIRM = re.compile(r'"op":"confirm","id":"(\w+)"')
_NO_SUCCESSOR = re.compile(r"^edits.* the (line|ends) of \d+#", re.MULTILINE)


class Held(NamedTuple):
    """An anchor that the agent was shown."""

    anchor: str
    version: Version
    at: int

    @property
    def id(self) -> int:
        return self.version.lines[self.at].id


def run(trial: Trial) -> None:
    corpus, counts = Corpus(), trial.counts
    # In memory where the system allows it: this part is about lines, not disks.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else trial.directory) as root:
        while counts[STALE] < trial.size(15_000, 1_000_000):
            counts["episodes"] += 1
            Episode(trial, corpus, Path(root), f"{trial.seed}.{counts['episodes']}").play()
    trial.notes.append("files: " + ", ".join(f"{len(files)} {kind}" for kind, files in corpus.files.items()))
    collided, alike = (counts[name] / counts[DISPLACED] for name in (COLLIDED, ALIKE))
    trial.notes.append(f"hash only: {collided:.2%} of displaced lines by a collision, {alike:.2%} by equal context")
    trial.require(collided, "the trials never fooled a hash-only check, so they show nothing")


class Episode:
    def __init__(self, trial: Trial, corpus: Corpus, root: Path, seed: str) -> None:
        self.trial, self.counts, self.seed, self.random = trial, trial.counts, seed, Random(seed)
        self.kind, texts = corpus.sample(self.random)
        self.mode = self.random.choice(("strict", "recover"))
        self.newline = self.random.choice(("\n", "\n", "\n", "\r\n"))
        self.path = root / NAME
        self.session = Session(root, Config(recover=self.mode == "recover", syntax_check=False))
        self.history = History(changes.fresh(texts))
        self.past = [self.lines]
        self.pages: list[list[Held]] = []
        self.typed: set[int] = set()  # the ids of the lines that its own edits wrote
        self._mark = ""  # the text of the last edit

    @property
    def lines(self) -> Lines:
        return self.history.now.lines

    def play(self) -> None:
        random = self.random
        self.path.write_bytes(self._bytes(self.lines))
        self._read(0, len(self.lines))
        for _ in range(ROUNDS):
            self._change_outside() if random.random() < 0.7 else self._change_ourselves()
            self.past.append(self.lines)
            if random.random() < 0.3:
                self._read(random.randrange(len(self.lines)), random.choice((1, 10, 100, 2000)))
            for left in reversed(range(EDITS_A_ROUND)):
                self._try(self._pick(), dry_run=left > 0)

    def _change_outside(self) -> None:
        lines = self.lines
        if is_tidying := bool(self.typed) and self.random.random() < 0.3:
            lines = changes.reformat(self.random, lines, self.typed)
            self.counts["formatter passes over own lines alone"] += lines != self.lines
        for _ in range(0 if is_tidying else self.random.choice((1, 1, 2, 3))):
            reverting = self.random.random() < 0.1
            lines = (
                self.random.choice(self.past) if reverting else self.random.choice(changes.OUTSIDE)(self.random, lines)
            )
        self.path.write_bytes(self._bytes(lines))
        self.history.advance(lines, outside=True)

    def _change_ourselves(self) -> None:
        random, lines = self.random, self.lines
        start, stop = changes.block(random, lines)
        rows = self._read(start, stop - start)
        if len(rows) < stop - start:
            return
        span, new = {"pos": rows[0].anchor, "end": rows[-1].anchor}, changes.novel(random, lines)
        moved: frozenset[int] = frozenset()
        texts, to = [line.text for line in new], random.randrange(len(lines))
        op: dict[str, Any]
        kind = random.choice(("append", "replace", "delete", "move", "copy"))
        if kind in ("move", "copy") and not start - 1 <= to < stop:
            op = {"op": kind, **span, "to": self._read(to, 1)[0].anchor}
            carried = lines[start:stop] if kind == "move" else changes.fresh([line.text for line in lines[start:stop]])
            left, moved = set(carried), frozenset(line.id for line in carried if kind == "move")
            head, tail = ([line for line in part if line not in left] for part in (lines[: to + 1], lines[to + 1 :]))
            after = head + carried + tail
        elif kind == "delete" and stop - start < len(lines):
            op, after = {"op": "replace", **span, "lines": []}, lines[:start] + lines[stop:]
        elif kind == "replace":
            op, after = {"op": kind, **span, "lines": texts}, lines[:start] + new + lines[stop:]
        else:
            op, after = {"op": "append", "pos": rows[-1].anchor, "lines": texts}, lines[:stop] + new + lines[stop:]
        result = self.session.edit(NAME, [{**op, "literal": True}])
        if result.changed:
            self._written(after, result.text, moved)

    def _written(self, lines: Lines, reply: str, moved: frozenset[int] = frozenset()) -> None:
        self.counts["edits written to disk"] += 1
        self.trial.require(self.path.read_bytes() == self._bytes(lines), "an edit wrote other bytes", self.seed)
        self.typed |= {line.id for line in lines} - self.history.now.place.keys()
        self.history.advance(lines, outside=False, moved=moved)
        self.pages.append(self._rows(reply))

    def _pick(self) -> list[Held]:
        """A line or the ends of a range, from one earlier reply. Nearly always stale."""
        for _ in range(20):
            page = self.random.choices(self.pages, [len(page) for page in self.pages])[0]
            first = self.random.randrange(len(page))
            last = min(first + self.random.choice((0, 0, 0, 0, 1, 3, 8, 30)), len(page) - 1)
            ends = [page[first]] if first == last else [page[first], page[last]]
            if self._is_stale(ends):
                break
        return ends

    def _is_stale(self, ends: list[Held]) -> bool:
        """Whether the lines, or their neighbours, are no longer where and what they were."""
        around = slice(max(ends[0].at - 1, 0), ends[-1].at + 2)
        return ends[0].version.lines[around] != self.lines[around]

    def _try(self, ends: list[Held], dry_run: bool) -> None:
        counts = self.counts
        if self._is_stale(ends):
            shape = "ranges" if ends[1:] else "single lines"
            counts.update([STALE, f"{STALE}: {self.kind}", f"{STALE}: {self.mode}", f"{STALE}: {shape}"])
            self._try_hash_only(ends)
        else:
            counts["edits with current anchors"] += 1
        places = [self.history.now.place.get(held.id, -1) for held in ends]
        exists = places[0] >= 0 and places == sorted(places)
        plain = exists and all(self.history.is_plain_to_see(held.version, held.at) for held in ends)
        anchors = [held.anchor for held in ends]
        if (refusal := self._send(ends, anchors, dry_run)) is None:
            counts["first try: applied"] += 1
            return
        counts["first try: refused"] += 1
        counts["retry: the lines still exist"] += exists
        if _NO_SUCCESSOR.search(refusal):
            self.trial.require(
                not plain or "the ends of" in refusal, "a unique line was lost", f"{self.seed} {refusal}"
            )
            return
        successors = dict(_SUCCESSOR.findall(refusal))
        for offset, limit in _READ.findall(refusal.rpartition("\n")[2]) if "Before you resend" in refusal else ():
            counts["retry: reads that a refusal asked for"] += 1
            start, stop = int(offset) - 1, int(offset) - 1 + int(limit)
            while start < stop:  # a page that is capped says where to continue
                start += len(page := self._read(start, stop - start))
                successors |= {end.anchor: row.anchor for end in ends for row in page if row.id == end.id}
        named = [
            int(successors[anchor].partition("#")[0]) - 1 if anchor in successors else place
            for anchor, place in zip(anchors, places, strict=True)
        ]
        first, *others = "..".join(successors.get(anchor, anchor) for anchor in anchors).split("..")
        anchors = [first, *others[-1:]]
        # The ends of a range can be named in reverse, if an ambiguous change made one of them another line.
        misled = named != sorted(named) and Verdict.AMBIGUOUS in self._landings(ends, named)
        offer = _CONFIRM.search(refusal)
        counts["retry: confirm was offered"] += bool(offer)
        # Which line a grown edge should take is the model's choice, and this one stands by its own.
        confirms = offer and ("since inserted" in refusal or self.random.random() < 0.5)
        again = self._send(ends, anchors, dry_run, offer[1] if offer and confirms else None)
        if exists and not misled:
            counts["retry: ... and the refusal identified them"] += 1
            counts["retry: ... and the retry was applied"] += again is None
            self.trial.require(again is None, "one retry was not enough", (self.seed, anchors, again))

    def _send(self, ends: list[Held], anchors: list[str], dry_run: bool, offer: str | None = None) -> str | None:
        """Judge the edit if it is applied; otherwise return the refusal."""
        self._mark = mark = self._mark if offer else f"<written {self.random.getrandbits(64)}>"
        op = {"op": "replace", **dict(zip(("pos", "end"), anchors, strict=False)), "lines": [mark]}
        try:
            result = self.session.edit(NAME, [{"op": "confirm", "id": offer} if offer else op], dry_run=dry_run)
        except HashlineError as error:
            self._see(error.text)
            return error.text
        data = b"".join(result.files[0].change.after.chunks())
        start = data.count(b"\n", 0, data.index(mark.encode()))
        stop = start + 1 + len(self.lines) - data.count(b"\n")
        verdicts = self._landings([ends[0], ends[-1]], [start, stop - 1])
        detail = f"{self.seed} {self.kind} {self.mode} {[held.anchor for held in ends]} -> {start + 1}-{stop}"
        if self._record(verdicts, "on a wrong line", detail):
            gone = [held.version.lines[held.at] for held in ends if held.id not in self.history.now.place]
            self.counts["applied on what a formatter made of the line"] += bool(gone)
            unseen = {self.history.overwriting(start, stop), self.history.reformatting(start, stop, gone)}
            self._record(unseen, "over an unseen change", detail)
            self._record({self.history.discarding(start, stop, ends[0].version)}, "over a newer own line", detail)
        if not dry_run:
            self._written(self.lines[:start] + changes.fresh([mark]) + self.lines[stop:], result.text)
        return None

    def _landings(self, ends: list[Held], places: list[int]) -> set[Verdict]:
        return {self.history.landing(held.version, held.at, at) for held, at in zip(ends, places, strict=True)}

    def _record(self, verdicts: set[Verdict], miss: str, detail: str) -> bool:
        wrong = Verdict.WRONG in verdicts
        self.counts[f"applied {miss}"] += wrong
        self.counts[f"applied {miss}, but ambiguous ({self.mode})"] += not wrong and Verdict.AMBIGUOUS in verdicts
        self.trial.require(not wrong, f"an edit was applied {miss}", detail)
        return verdicts == {Verdict.RIGHT}

    def _try_hash_only(self, ends: list[Held]) -> None:
        """What a tool with no ledger would do: apply the edit wherever the hashes still match."""
        lines = self.lines
        if ends[-1].at >= len(lines):
            return
        contexts = [(_context(held.version.lines, held.at), _context(lines, held.at)) for held in ends]
        matches = all(fnv1a_32(then) & 255 == fnv1a_32(now) & 255 for then, now in contexts)
        displaced = any(lines[held.at].id != held.id for held in ends)
        if not ends[1:]:
            self.counts[DISPLACED] += displaced
            self.counts[ALIKE if contexts[0][0] == contexts[0][1] else COLLIDED] += displaced and matches
        if matches and displaced:
            verdicts = self._landings(ends, [held.at for held in ends])
            self.counts["hash only: on a wrong line, and not ambiguous"] += Verdict.WRONG in verdicts
        elif matches:
            verdict = self.history.overwriting(ends[0].at, ends[-1].at + 1)
            self.counts["hash only: over an unseen change, and not ambiguous"] += verdict is Verdict.WRONG

    def _read(self, start: int, limit: int) -> list[Held]:
        self.pages.append(self._see(self.session.read(NAME, start + 1, limit).text))
        return self.pages[-1]

    def _see(self, reply: str) -> list[Held]:
        self.history.shown(row.at for row in self._rows(reply))
        return self._rows(reply)

    def _rows(self, reply: str) -> list[Held]:
        return [Held(anchor, self.history.now, int(number) - 1) for anchor, number in _ROW.findall(reply)]

    def _bytes(self, lines: Lines) -> bytes:
        return "".join(line.text + self.newline for line in lines).encode()


def _context(lines: Lines, at: int) -> bytes:
    return "\n".join(lines[near].text if 0 <= near < len(lines) else "" for near in (at - 1, at, at + 1)).encode()
