"""Blocks, streaming, alignment and interval sets, replayed against plain versions."""

import random

import pytest

from hashline_tools.ledger import sketch, survivors
from hashline_tools.text import affixes, stream
from hashline_tools.text import lines as text
from hashline_tools.text.intervals import Marks
from hashline_tools.workspace import open_file as view

from ..support import plain


@pytest.mark.parametrize("size", [4, 8, 28, 65536])
@pytest.mark.parametrize("streamed", [False, True])
def test_lines_ignore_how_the_file_is_cut(open_with, monkeypatch, size, streamed):
    monkeypatch.setattr(text, "BLOCK_BYTES", size // 4)
    monkeypatch.setattr(stream, "CHUNK_BYTES", size)
    rng = random.Random(size)
    for _ in range(250):
        pieces = rng.sample(["a", "bc", "\n", "\r", "\r\n", "中", "😀", "\f", "\u2028", "\u010a"], 5)
        content = "".join(rng.choices(pieces, k=rng.randrange(30)))
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
        file = open_with(content.encode(encoding), read_stream_min_size=1 if streamed else 1 << 20)
        lines = [line for line, _ in plain.split(content)]
        expected = [
            (n, f"{n}#{h}", line) for n, (h, line) in enumerate(zip(plain.hashes(lines, 2), lines, strict=True), 1)
        ]
        start = rng.randrange(max(len(lines), 1))
        page = file.session.read("f.txt", start + 1, 5)
        assert (page.total_lines, page.lines) == (len(lines), expected[start : start + 5]), (content, encoding)
        if expected:
            assert not file.edit({"op": "replace", "pos": page.lines[0].anchor, "lines": []}, dry_run=True).is_error


def test_a_huge_line_has_one_anchor_whether_streamed_or_held(open_with, monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 16)
    for module in stream, view:
        monkeypatch.setattr(module, "LINE_BYTES", 64)
    data = "a\n" + "".join(map(str, range(300))) + "\nb\n"
    held, streamed = (open_with(data, read_stream_min_size=size, read_max_line_length=9) for size in (9999, 1))
    assert held.read().text == streamed.read().text


@pytest.mark.parametrize("margin", [0, 3, 1000])
def test_alignment_follows_the_rule(monkeypatch, margin):
    monkeypatch.setattr(survivors, "MARGIN_LINES", margin)
    monkeypatch.setattr(survivors, "WINDOW_LINES", margin + 12)
    rng = random.Random(margin)
    for _ in range(4000):
        words = [str(number or "").encode() for number in range(rng.choice([3, 8, 40, 200]))]
        if rng.random() < 0.5:
            words = [rng.choice([b"%s", b"%s", b" %s", b"  %s", b"[%s]"]) % word for word in words]
        old = rng.choices(words, k=rng.randrange(40))
        new = list(old)
        for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
            at, source = rng.randint(0, len(new)), rng.choice([old, words])
            start = rng.randint(0, len(source))
            new[at : at + rng.randrange(4)] = source[start : start + rng.randrange(6)]
        texts = [text.text_of(text.terminated(lines, rng.choice([b"\n", b"\r\n"]))) for lines in (old, new)]
        runs = survivors.surviving(*texts, is_config=True)
        stand_in = sketch.stand_in(sketch.sketch_of(texts[0], []), texts[1])
        assert survivors.surviving(stand_in, texts[1], is_config=True) == runs, (old, new)
        found = {here + step: there + step for there, here, length in runs for step in range(length)}
        assert found == plain.survivors(old, new), (old, new)


def test_marks_behave_as_a_list():
    rng, marks, values = random.Random(2), Marks(), [0] * 40
    for _ in range(3000):
        start, stop = sorted(rng.choices(range(40), k=2))
        within = [(number, value) for *span, value in marks.within(start, stop) for number in range(*span)]
        assert within == [(number, values[number]) for number in range(start, stop) if values[number]]
        assert (marks[start], bool(marks)) == (values[start], any(values))
        marks.set([(start, stop)], value := rng.choice([0, 0, 1, 2]))
        values[start:stop] = [value] * (stop - start)


@pytest.mark.parametrize("step", [1, 3, 4096])
def test_affixes_match_a_walk_item_by_item(monkeypatch, step):
    monkeypatch.setattr(affixes, "_STEP", step)
    rng = random.Random(step)
    for _ in range(2000):
        a, b = ("".join(rng.choices("ab", [12, 1], k=rng.randrange(25))) for _ in range(2))
        most = min(len(a), len(b))
        after = rng.randint(0, most)
        assert affixes.common_prefix(a, b) == max(n for n in range(most + 1) if a[:n] == b[:n])
        assert affixes.common_suffix(a, b, after) == max(
            n for n in range(most - after + 1) if a.endswith(b[len(b) - n :])
        )
