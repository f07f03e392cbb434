"""Random sessions against an oracle that follows every line as an object."""

import random
import re
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

import pytest

from hashline_tools import Config, Session
from hashline_tools.hosts.store import DiskStore
from hashline_tools.text import lines as text

from ..support import plain
from ..support.workspace import confirm

NAMES = "f.txt", "g.txt"


@dataclass(eq=False)
class Line:
    content: str
    ending: str
    unseen: bool = False  # an outside change brought it, and no row has shown it since
    written: int = 0  # the date of the own edit that brought it, until a read, grep or refusal shows it


class File:
    def __init__(self, path, rng, words):
        self.path, self.bom, self.final = path, rng.choice(["", "\ufeff"]), rng.random() < 0.7
        self.endings = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]] if self.final else [["\n"], ["\r\n"]])
        self.lines = [Line(rng.choice(words), rng.choice(self.endings)) for _ in range(rng.randrange(8, 30))]
        self.known = None  # the lines when the session last loaded the file
        self.issued = {}
        self.dates = {}  # when each anchor was first shown
        self.retired = set()
        path.write_bytes(self.data())

    def data(self, lines=None):
        lines = self.lines if lines is None else lines
        whole = "".join(line.content + line.ending for line in lines)
        return (self.bom + (whole if self.final else whole.removesuffix(lines[-1].ending))).encode()

    def become(self, lines_and_endings, contents, date=0):
        for line, ending in lines_and_endings:
            is_old = line in self.lines and contents.get(line, line.content).strip() == line.content.strip()
            line.ending, line.written = ending, line.written if is_old else date
            line.content = contents.get(line, line.content)
        self.lines = [line for line, _ in lines_and_endings]
        self.known = list(self.lines)

    def loaded(self):
        """Identity through outside changes is settled when the session next loads the file."""
        if self.known is not None and self.data(self.known) != self.data():
            kept = plain.survivors(*([line.content for line in lines] for lines in (self.known, self.lines)))
            for number, line in enumerate(self.lines):
                self.lines[number] = self.known[kept[number]] if number in kept else Line(line.content, "", True)
                self.lines[number].ending = line.ending
        elif self.known is not None:
            self.lines = list(self.known)
        self.known = list(self.lines)


class Trial:
    def __init__(self, root, seed, recover, stored):
        self.rng = rng = random.Random(seed)
        self.words = [f"w{number}" for number in range(rng.choice([2, 6, 500]))] + [" x", "  中"]
        self.files = {name: File(root / name, rng, self.words) for name in NAMES}
        self.root, self.recover, self.stored = root, recover, stored
        self.session = None
        self.replaced = {}  # each file's lines and endings before its latest edit
        self.applied = self.refused = self.confirmed = self.clock = self.life = 0

    def call(self, tool, **arguments):
        if self.stored or not self.session:
            store = DiskStore(f"{self.root} {self.life}", pytest.fail) if self.stored else None
            self.session = Session(self.root, Config(recover=self.recover), store=store)
        self.clock += 1
        return self.session.call(tool, arguments)

    def learn(self, result, name, retiring=False):
        """Check each printed row, and note which line its anchor names."""
        shown = []
        for row in result.text.split("\n"):
            if heading := re.fullmatch(r"(\w\.txt):|The file (\w\.txt) .*", row):
                name = heading[1] or heading[2]
            elif found := re.fullmatch(r"((\d+)#[A-Z]+):(.*)", row):
                file = self.files[name]
                line = file.lines[int(found[2]) - 1]
                assert line.content == found[3]
                assert file.issued.setdefault(found[1], line) is line, "an anchor named two lines"
                line.unseen, line.written = False, line.written * (not retiring and not result.is_error)
                file.dates.setdefault(found[1], self.clock)
                file.retired |= {anchor for anchor, other in file.issued.items() if retiring and other is line}
                file.retired.discard(found[1])
                shown.append(found[1])
        return shown

    def read(self, name):
        file = self.files[name]
        file.loaded()
        offset = self.rng.randint(1, len(file.lines))
        return self.learn(self.call("read", file_path=name, offset=offset, limit=self.rng.randint(1, 12)), name, True)

    def grep(self, name):
        self.files[name].loaded()
        pattern = self.rng.choice(self.files[name].lines).content
        self.learn(self.call("grep", pattern=pattern, path=name, context=self.rng.randrange(2), limit=3), name, True)

    def change_outside(self, name):
        file, rng = self.files[name], self.rng
        lines = [Line(line.content, line.ending) for line in file.lines]
        a, b, c = sorted(rng.choices(range(len(lines) + 1), k=3))
        fresh = [Line(word, rng.choice(file.endings)) for word in rng.choices(self.words, k=rng.randrange(3))]
        copied = [Line(line.content, line.ending) for line in lines[a:b][:5]]
        file.lines = (
            rng.choice(
                [
                    lines[:a] + fresh + lines[min(a + rng.randrange(3), b) :],
                    lines[:a] + lines[b:c] + lines[a:b] + lines[c:],
                    lines[:c] + copied + lines[c:],
                ]
            )
            or lines
        )
        file.path.write_bytes(file.data())

    def edit_fresh(self, name):
        shown = self.read(name)
        assert self.edit(name, shown, 1, [name]), "a just-issued anchor was refused"

    def edit_any(self, name):
        if all(file.issued for file in self.files.values()):
            self.edit(name, list(self.files[name].issued)[-self.rng.choice([15, 60, 999]) :], 3, NAMES)

    def follow_own_edits(self, name):
        """The anchor of a line that own edits left alone still applies."""
        shown, file = self.read(name), self.files[name]
        lines = {anchor: (file.issued[anchor], file.issued[anchor].content) for anchor in shown}
        for _ in range(3):
            self.edit(name, shown, 1, [name], may_confirm=False)
        if alive := [anchor for anchor, (line, was) in lines.items() if line in file.lines and line.content == was]:
            op = {"op": "replace", "pos": self.rng.choice(alive), "lines": [f"n{self.clock}"]}
            assert self.send(name, [op], may_confirm=False), "an own edit cost an untouched line its anchor"

    def undo(self, name):
        """Straight after an edit, undo restores the bytes of every file, and the identity of every line."""
        shown = self.read(name)
        self.replaced.clear()
        if all(file.issued for file in self.files.values()):
            self.edit(name, shown, 3, NAMES, may_confirm=False)
        if self.replaced:
            result = self.call("edit", file_path=min(self.replaced), edits=[{"op": "undo"}])
            for each, before in self.replaced.items():
                file = self.files[each]
                file.become(*before)
                assert file.path.read_bytes() == file.data(), result.text
            self.learn(result, name)
            op = {"op": "replace", "pos": shown[0], "end": shown[-1], "lines": [f"n{self.clock}", "x", "y"]}
            assert self.send(name, [op], may_confirm=False), "undo did not restore the anchors"

    def restart(self, name):
        """An edit with anchors from before is refused, and stays so whatever is shown afterwards."""
        shown = self.read(name)
        edits = [{"op": "replace", "pos": shown[0], "end": shown[-1], "lines": ["blind"]}]
        self.session, self.life = None, self.life + 1
        for file in self.files.values():
            file.known, file.issued, file.dates, file.retired = None, {}, {}, set()
            file.lines = [Line(line.content, line.ending) for line in file.lines]
        for _ in range(2):
            self.files[name].loaded()
            result = self.call("edit", file_path=name, edits=edits)
            assert result.is_error and "confirm" not in result.text
            self.learn(result, name)
            self.read(name)

    def replace_hits(self, name):
        file = self.files[name]
        file.loaded()
        word = self.rng.choice(file.lines).content.strip()
        found = self.call("grep", pattern=rf"\b({word})$", path=name, limit=200)
        self.learn(found, name, True)
        assert not self.call("edit", edits=[{"op": "replace_hits", "id": found.value.id, "new_text": "h$1"}]).is_error
        for line in file.lines:
            if line.content.strip() == word:
                line.content, line.written = line.content.replace(word, "h" + word), self.clock
        assert file.path.read_bytes() == file.data()

    def away_and_back(self, name):
        """Anchors, which later steps use, last through a rename or a deletion and its reverse."""
        file, rng = self.files[name], self.rng
        file.loaded()
        self.learn(self.call("read", file_path=name), name, True)
        op = rng.choice([{"op": "delete_file"}, {"op": "rename_file", "to_file": "new/h.txt"}])
        assert not self.call("edit", file_path=name, edits=[op]).is_error and not file.path.exists()
        back = (
            rng.choice([{"op": "undo"}, {"op": "rename_file", "to_file": name}]) if "to_file" in op else {"op": "undo"}
        )
        self.learn(result := self.call("edit", file_path=op.get("to_file", name), edits=[back]), name)
        assert file.path.read_bytes() == file.data() and not (self.root / "new/h.txt").exists(), result.text

    def random_op(self, name, pool, destinations):
        rng, file = self.rng, self.files[name]
        start = rng.randrange(len(pool))
        pos, end = sorted([pool[start], rng.choice(pool[start : start + 4])], key=lambda a: int(a.split("#")[0]))
        kind = rng.choice(["replace", "replace", "append", "prepend", "replace_text", "move", "copy", "wrap"])
        new = rng.choices(self.words, k=rng.randint(1, 3))
        if kind in ("append", "prepend"):
            return {"op": kind, "pos": rng.choice([pos, pos, None]), "lines": new}
        if kind == "replace_text":
            return {"op": kind, "at": [pos], "old_text": file.issued[pos].content, "new_text": new[0]}
        op = {"op": kind, "pos": pos, "end": end}
        if kind == "replace":
            return {**op, "lines": new[len(file.lines) > 15 :]}
        if kind == "wrap":
            return {**op, "indent": rng.choice([0, 2]), "before": new[:1], "after": new[1:]}
        other = rng.choice(destinations)
        anchors = list(self.files[other].issued)[-10:] if len(destinations) > 1 else []
        return {**op, "to_file": other, "to": rng.choice(["start", None, *anchors]), "indent": rng.choice([0, 0, 1])}

    def edit(self, name, pool, most, destinations, may_confirm=True):
        ops = [self.random_op(name, pool, destinations) for _ in range(self.rng.randint(1, most))]
        return self.send(name, ops, may_confirm)

    def send(self, name, ops, may_confirm):
        touched = {name, *(op["to_file"] for op in ops if "to_file" in op)}
        for each in touched:
            self.files[each].loaded()
        result = self.call("edit", file_path=name, edits=ops)
        if confirming := may_confirm and '"confirm"' in result.text and self.rng.random() < 0.5:
            self.learn(result, name)
            for each in touched if self.rng.random() < 0.3 else ():
                self.read(each)
            result = self.call("edit", edits=[confirm(result.text)])
            assert result.code in (None, "HASHLINE_NOOP_LOOP"), result.text
            self.confirmed += 1
        if result.is_error:
            self.refused += 1
        else:
            self.applied += 1
            shifted = {}
            expected = self.expected(name, ops, self.recover or confirming, shifted)
            for each in touched:
                file = self.files[each]
                if not expected[each]:
                    assert file.path.read_bytes() == file.bom.encode()
                    raise Emptied
                lines = [Line(shifted.get(line, line.content), ending) for line, ending in expected[each]]
                if file.data(lines) != file.data():
                    contents = {line: line.content for line in file.lines}
                    self.replaced[each] = [(line, line.ending) for line in file.lines], contents
                    file.become(expected[each], shifted, self.clock)
        if any(len(file.lines) == 1 and not file.final for file in self.files.values()):
            raise Emptied  # it no longer records its line ending
        for file in self.files.values():
            assert file.path.read_bytes() == file.data(), (ops, result.text)
        self.learn(result, name)
        if not result.is_error and result.value.changed and self.rng.random() < 0.3:
            again = self.call("edit", file_path=name, edits=ops)
            assert again.is_error and "already applied" in again.text, again.text
            self.learn(again, name)
        return not result.is_error

    def expected(self, name, ops, waived, shifted):
        """Each file's lines and their endings after `ops`, aimed by identity alone. It fills in `shifted`."""
        file = self.files[name]
        gaps = {each: [[] for _ in range(len(f.lines) + 1)] for each, f in self.files.items()}
        slots = {each: [[(line, line.ending)] for line in f.lines] for each, f in self.files.items()}

        def number(anchor, within=file):
            assert within.issued[anchor] in within.lines, "an edit applied on a line that is gone"
            found = within.lines.index(within.issued[anchor])
            is_current = anchor.startswith(f"{found + 1}#")
            assert waived or is_current or anchor not in within.retired, "a retired anchor applied"
            return found

        def fresh(contents, ending):
            return [(Line(content, ending), ending) for content in contents]

        # A replace_text goes along with the lines that the call moves or wraps.
        patched = {number(op["at"][0]): op["new_text"] for op in ops if "at" in op and op["new_text"] != op["old_text"]}
        for op in sorted(ops, key=lambda op: "at" not in op):
            kind, pos = op["op"], op.get("pos") or op.get("at", [None])[0]
            if kind in ("append", "prepend"):
                beside = number(pos) if pos else (len(file.lines) - 1 if kind == "append" else 0)
                new = fresh(op["lines"], file.lines[beside].ending)
                gaps[name][beside + (kind == "append")].append(((kind == "prepend") == bool(pos), new))
                continue
            start, stop = number(pos), number(op.get("end", pos)) + 1
            old = file.lines[start:stop]
            assert old and not any(line.unseen for line in old), "an unseen change was overwritten"
            date = max(file.dates[pos], file.dates[op.get("end", pos)])
            assert kind != "replace" or all(line.written <= date for line in old), "a newer line was discarded unseen"
            shift = " " * op.get("indent", 0)
            texts = [
                shift + (line.content if kind == "copy" else patched.get(at, line.content))
                for at, line in enumerate(old, start)
            ]
            if kind == "wrap" or (kind == "move" and op["to_file"] == name):
                shifted |= dict(zip(old, texts, strict=True))
            if kind == "replace_text" and op["new_text"] == op["old_text"]:
                new = [(old[0], old[0].ending)]
            elif kind in ("replace", "replace_text"):
                contents = op["lines"] if kind == "replace" else [op["new_text"]]
                new = [fresh([content], old[min(at, len(old) - 1)].ending)[0] for at, content in enumerate(contents)]
            elif kind == "wrap":
                body = [(line, line.ending) for line in old]
                new = fresh(op["before"], old[0].ending) + body + fresh(op["after"], old[-1].ending)
            else:
                other, new = self.files[op["to_file"]], []
                gap = 0 if op["to"] == "start" else number(op["to"], other) + 1 if op["to"] else len(other.lines)
                same, ending = kind == "move" and other is file, other.lines[max(gap - 1, 0)].ending
                moved = [(line if same else Line(text, ""), ending) for line, text in zip(old, texts, strict=True)]
                gaps[op["to_file"]][gap].append((op["to"] is None, moved))
            if kind != "copy":
                slots[name][start:stop] = [new] + [[]] * (len(old) - 1)
        return {
            each: [
                line
                for entries, slot in zip(gaps[each], [*slots[each], []], strict=True)
                for line in [*(line for _, lines in sorted(entries, key=itemgetter(0)) for line in lines), *slot]
            ]
            for each in NAMES
        }


class Emptied(Exception):
    """A file has no lines left, which ends its trial."""


@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "stored"])
@pytest.mark.parametrize("recover", [False, True], ids=["strict", "recover"])
def test_no_wrong_line_and_no_other_byte(tmp_path, monkeypatch, recover, stored):
    applied = refused = confirmed = 0
    for seed in range(30):
        monkeypatch.setattr(text, "BLOCK_BYTES", [1, 20, 16384][seed % 3])
        (root := tmp_path / str(seed)).mkdir()
        trial = Trial(root, seed + 100 * stored, recover, stored)
        steps = [trial.read, trial.change_outside, trial.edit_fresh, trial.follow_own_edits, trial.undo]
        steps = [trial.grep, trial.replace_hits, trial.away_and_back, *steps * 2, *[trial.edit_any] * 8] * 2
        steps.append(trial.restart)
        with suppress(Emptied):
            for _ in range(80):
                trial.rng.choice(steps)(trial.rng.choice(NAMES))
        applied, refused = applied + trial.applied, refused + trial.refused
        confirmed += trial.confirmed
    assert min(applied, refused) > 200 and confirmed > 10
