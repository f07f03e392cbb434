"""Right line or no write: stale anchors, outside changes, recovery and bounds."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hashline_tools.workspace import memory

from ..support.workspace import anchor_of, numbered, op, replace, rows

STALE, VERSION = "HASHLINE_STALE_ANCHOR", "FS_STALE_VERSION"
either_mode = pytest.mark.parametrize("recover", [False, True])


def test_a_retired_anchor_is_refused_with_its_successor(open_with):
    file = open_with("a\nb\nc\n")
    at = file.anchors()
    file.applies(op("prepend", lines=["x"]))
    file.read()
    text = file.refuses(STALE, replace(at[2], "B"))
    assert f"{at[2]} is now {anchor_of(text, 'b')}." in text
    file.applies(replace(anchor_of(text, "b"), "B"))
    assert file.data() == b"x\na\nB\nc\n"


def test_recover_follows_a_retired_anchor_and_says_so(open_with):
    file = open_with("a\nb\nc\n", recover=True)
    at = file.anchors()
    file.applies(op("prepend", lines=["x"]))
    file.read()
    assert f"Recovered: found the line of {at[2]} at line 3." in file.applies(replace(at[2], "B"))
    assert file.data() == b"x\na\nB\nc\n"


def test_an_anchor_is_stale_once_its_neighbour_changes_outside(open_with):
    file = open_with("a\nb\nc\nd\n")
    at = file.anchors()
    file.write("a\nb\nC\nd\n")
    file.read(offset=4)
    file.refuses(STALE, replace(at[2], "B"))
    file.applies(replace(at[1], "A"))


@either_mode
def test_equal_context_never_aims_at_the_line_now_there(open_with, recover):
    file = open_with("x\ny\nz\n" * 10, recover=recover)
    first = file.anchors()
    file.applies(op("prepend", lines=["x", "y", "z"]))
    second = file.anchors()
    assert second[5] != first[5]
    assert file.anchors() == second
    if recover:
        file.applies(replace(first[5], "Y"))
        assert file.data().split().index(b"Y") == 7
    else:
        assert f"is now {second[8]}" in file.refuses(STALE, replace(first[5], "Y"))


@either_mode
def test_a_line_put_back_is_another_line(open_with, recover):
    file = open_with("p\nend\nq\n", recover=recover)
    at = file.anchors()
    file.applies(op("append", anchor_of(file.applies(replace(at[2])), "p"), lines=["end"]))
    assert "is now" not in file.refuses(STALE, replace(at[2], "x"))


def test_hashes_grow_when_a_line_number_has_used_them_all(open_with):
    file = open_with("0\n")
    seen = [file.anchors()[1]]
    for turn in range(1, 300):
        seen.append(anchor_of(file.applies(replace(seen[-1], str(turn))), str(turn)))
    assert len(set(seen)) == 300
    assert [len(anchor) for anchor in seen] == [4] * 256 + [5] * 44


@either_mode
def test_a_changed_interior_is_refused_until_shown(open_with, recover):
    file = open_with(numbered(7, "{}"), recover=recover)
    at = file.anchors()
    file.write("1\n2\n3\nfour\n5\n6\n7\n")
    file.grep("1")
    edit = replace(at[1], "all", end=at[7])
    assert anchor_of(file.refuses(STALE, edit), "four")
    file.applies(edit)
    assert file.data() == b"all\n"


def test_a_removal_needs_both_lines_beside_it_shown(open_with):
    file = open_with(numbered(30))
    at = file.anchors()
    file.write(numbered(30).replace("line 15\n", ""))
    file.read(offset=14, limit=1)
    end = file.anchors(offset=25, limit=1)[25]
    assert anchor_of(file.refuses(STALE, replace(at[5], end=end)), "line 16")
    file.applies(replace(at[5], end=end))


def test_a_refusal_shows_only_its_own_targets(open_with):
    file = open_with(numbered(60))
    at = file.anchors()
    file.write(numbered(60).replace("line 10\n", "ten\n").replace("line 50\n", "fifty\n"))
    assert "fifty" not in file.refuses(VERSION, replace(at[5], end=at[15]))
    assert "fifty" in file.refuses(STALE, replace(at[45], end=at[55]))


def test_an_interior_that_was_never_shown_and_never_changed_is_fine(open_with):
    file = open_with(numbered(100))
    start, end = file.anchors(limit=1)[1], file.anchors(offset=99, limit=1)[99]
    file.applies(replace(start, end=end))
    assert file.data() == b"line 100\n"


def test_a_block_moved_into_a_range_must_be_shown_whole(open_with):
    first, second, third = (numbered(20, name + " {}") for name in "abc")
    file = open_with(first + second + third, recover=True)
    at = file.anchors()
    file.write(first + third + second)
    file.read(offset=19, limit=4)
    file.read(offset=39, limit=4)
    assert anchor_of(file.refuses(STALE, replace(at[10], end=at[30])), "c 10")


def test_recover_refuses_a_range_whose_end_we_moved_away(open_with):
    file = open_with(numbered(40), recover=True)
    at = file.anchors()
    file.applies(op("move", at[6], to=at[35]))
    assert "moved apart" in file.refuses(STALE, replace(at[3], end=at[6]))
    file.applies(replace(at[6], "six"))
    assert file.data().split(b"\n")[34] == b"six"


@either_mode
def test_swapped_sections_keep_their_own_lines(open_with, recover):
    dev, prod = "[dev]\nx=1\ny=2\nz=3\n", "[prod]\nx=1\ny=2\nz=3\n"
    file = open_with(dev + prod, recover=recover)
    at = file.anchors()
    file.write(prod + dev)
    if not recover:
        at[3] = anchor_of(file.refuses(VERSION, replace(at[3], "y=9")), "y=2")
    file.applies(replace(at[3], "y=9"))
    assert file.data().decode() == prod + dev.replace("y=2", "y=9")


@either_mode
def test_a_line_that_two_runs_claim_has_no_successor(open_with, recover):
    dev, prod = "[dev]\nx=1\ny=2\nz=3\n", "[prod]\nx=1\ny=2\nz=3\n"
    file = open_with(dev + prod + "end\n", recover=recover)
    at = file.anchors()
    file.write(prod + dev + "end\n")
    assert "is now" not in file.refuses(STALE if recover else VERSION, replace(at[3], "y=9"))


def test_a_lost_line_is_shown_where_it_now_stands(open_with):
    file = open_with(numbered(50))
    at = file.anchors()
    file.write(numbered(100, "new {}") + numbered(50).replace("line 25\n", "changed\n"))
    assert anchor_of(file.refuses(VERSION, replace(at[25], "x")), "changed").startswith("125#")


def test_an_invented_anchor_is_refused(open_with):
    file = open_with(numbered(40))
    at = file.anchors()
    file.refuses(STALE, replace("10#" + at[25].partition("#")[2], "x"))
    assert anchor_of(file.refuses("HASHLINE_AMBIGUOUS", replace("10#" + at[12][3:], "x")), "line 12")


def test_a_guess_is_refused_even_if_it_matches(open_with):
    right = open_with(numbered(40)).anchors()[30]
    file = open_with(numbered(40))
    file.read(limit=5)
    file.read(raw=True)
    assert "never issued" in file.refuses(STALE, replace(right, "x"))


def test_every_line_of_a_long_file_can_be_edited(open_with):
    file = open_with(numbered(300, "row {}"))
    for anchor in file.anchors().values():
        assert "+x\n" in file.applies(replace(anchor, "x"), dry_run=True)


def test_an_unread_file_is_refused_once(open_with):
    file = open_with("a\nb\n")
    guess = open_with("a\nb\n").anchors()[2]
    assert not rows(file.refuses("FS_NOT_OBSERVED", op("append", guess, lines=["c"])))
    file.applies(op("append", file.anchors()[2], lines=["c"]))


def test_a_raw_read_observes_the_file(open_with):
    file = open_with("a\n")
    file.read(raw=True)
    file.applies(op("append", lines=["b"]))


@either_mode
def test_a_formatter_costs_at_most_one_refusal(open_with, recover):
    file = open_with("x=2\n\n\ny = 2\n", recover=recover)
    at = file.anchors()
    file.write("x = 2\n\n\ny = 2\n")
    if not recover:
        file.refuses(VERSION, replace(at[4], "y = 3"))
    assert ("Recovered" in file.applies(replace(at[4], "y = 3"))) == recover
    assert file.data() == b"x = 2\n\n\ny = 3\n"


def test_a_file_that_keeps_changing_elsewhere_can_be_edited(open_with):
    file = open_with(numbered(10))
    at = file.anchors()
    file.write(numbered(11))
    file.refuses(VERSION, replace(at[2], "two"))
    file.write(numbered(12))
    file.applies(replace(at[2], "two"))
    file.write(file.data() + b"more\n")
    file.refuses(VERSION, replace(at[6], "six"))


def test_only_bytes_count_as_a_change(open_with):
    file = open_with("aaa\nb\nc\nd\ne\n")
    at, path = file.anchors(), file.root / file.name
    file.write(file.data())
    file.applies(replace(at[5], "E"))
    status = path.stat()
    file.write(file.data().replace(b"aaa", b"bbb"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    file.refuses(VERSION, replace(at[3], "C"))


@pytest.mark.parametrize("path", ["link", "./d/f.txt"])
def test_paths_to_one_file_share_a_ledger(open_with, path):
    file = open_with("a\n", "d/f.txt")
    if path == "link":
        (file.root / path).symlink_to("d/f.txt")
    file.applies(replace(file.anchors(path)[1], "b", file_path="d/../d/f.txt"))


def test_anchors_outlive_the_file(open_with):
    file = open_with("a\nb\na\nb\n")
    old = file.anchors()
    (file.root / file.name).unlink()
    file.refuses("FS_NOT_FOUND", replace(old[2], "x"))
    file.write("a\nb\na\nb\na\n")
    assert file.anchors()[2] != old[2]


@pytest.mark.parametrize("streamed", [False, True])
def test_without_its_old_contents_a_changed_file_is_all_new(open_with, monkeypatch, streamed):
    if not streamed:
        monkeypatch.setattr(memory, "CONTENT_BYTES", 0)
    file = open_with(numbered(9), recover=True, read_stream_min_size=1 if streamed else 1000)
    at = file.anchors()
    file.write(numbered(8) + "other\nlines\n")
    file.applies(replace(anchor_of(file.refuses(STALE, replace(at[2], "two")), "line 2"), "two"))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("cut", [0, 1], ids=["ended", "unended"])
def test_without_its_old_contents_a_file_that_only_grew_keeps_its_lines(open_with, monkeypatch, streamed, cut):
    monkeypatch.setattr(memory, "CONTENT_BYTES", 0)
    file = open_with(numbered(9)[: -cut or None], recover=True, read_stream_min_size=1 if streamed else 1000)
    at = file.anchors()
    file.write(file.data() + b"0\nmore\n")
    file.read(offset=10)
    file.applies(replace(at[2], "two"))
    assert file.edit(replace(at[9], "nine")).is_error == bool(cut)


def test_anchors_go_last_and_oldest_file_first(open_with, monkeypatch):
    monkeypatch.setattr(memory, "ANCHORS", 300)
    file = open_with(numbered(100))
    old = file.anchors()
    for name in "gh":
        file.write(numbered(100), name)
        new = file.anchors(name)
    file.applies(replace(new[1], "x"), file_path="h")
    file.refuses("FS_NOT_OBSERVED", replace(old[1], "x"))


def test_a_refusal_too_long_for_its_rows_names_the_read(open_with):
    file = open_with("top\n.\n" + numbered(1000) + "..\nbottom\n")
    at = file.anchors()
    file.write("top\n.\n" + numbered(1000, "other {}") + "..\nbottom\n")
    edit = replace(at[1], end=at[1004])
    text = file.refuses(VERSION, edit)
    offset, limit = map(int, re.findall(r"offset=(\d+) limit=(\d+)", text)[0])
    assert anchor_of(text, f"other {offset - 3}") and f"other {offset - 2}\n" not in text
    file.read(offset=offset, limit=limit)
    file.applies(edit)


def test_parallel_calls_lose_nothing(open_with):
    for _ in range(20):
        file = open_with("a\nb\nc\n")
        at = file.anchors()
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(file.edit, [op("append", at[1], lines=["x"]), replace(at[3], "C")]))
        assert not results[0].is_error
        assert file.data() == (b"a\nx\nb\nc\n" if results[1].is_error else b"a\nx\nb\nC\n")


def test_a_read_ends_the_retry_until_the_file_proves_restless(open_with):
    file = open_with("a\n")
    for turn in range(3):
        file.read()
        file.write(f"{turn}\n")
        assert file.edit(op("append", lines="x")).code == (VERSION if turn < 2 else None)


def test_one_refusal_re_anchors_a_whole_rename(open_with):
    file = open_with(numbered(200, "old {}" + "\nfiller" * 99))
    anchors = [anchor for anchor, _ in rows(file.grep("old", limit=200).text)]
    file.applies(op("prepend", lines="x"))
    file.grep("old", limit=200)
    text = file.refuses(STALE, op("replace_text", at=anchors, old_text="old", new_text="new"))
    file.applies(op("replace_text", at=re.findall(r"is now (\S+)\.", text), old_text="old", new_text="new"))
    assert file.data().count(b"new") == 200


def test_a_long_line_that_changed_is_shown_whole_for_the_retry(open_with):
    file = open_with(numbered(7))
    at = file.anchors()
    file.write(numbered(7).replace("line 4", "x" * 3000))
    assert anchor_of(file.refuses(VERSION, replace(at[1], "new", end=at[7])), "x" * 3000)
    file.applies(replace(at[1], "new", end=at[7]))


def test_anchors_that_were_printed_again_are_the_last_to_go(open_with, monkeypatch):
    monkeypatch.setattr(memory, "ANCHORS", 100)
    file = open_with(numbered(200))
    old = file.anchors(limit=80)
    file.read(limit=5)
    file.read(offset=101, limit=5)
    file.refuses(STALE, replace(old[20]))
    file.applies(replace(old[2]))


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("u\na\nb\n", "u\na\nb\na\nb\n", 2),
        ("a\na\nu\n", "a\nu\n", 2),
        ("x y top { x } { y } end".replace(" ", "\n"), "x y top { y } { x } end".replace(" ", "\n"), 4),
    ],
)
def test_a_twin_with_as_good_a_claim_leaves_no_successor(open_with, before, after, line):
    file = open_with(before, recover=True)
    at = file.anchors()
    file.write(after)
    assert "is now" not in file.refuses(STALE, replace(at[line], "x"))
