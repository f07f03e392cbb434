"""Anchors of lines that move to another file."""

import random

import pytest

from ..support.workspace import Workspace, anchor_of, confirm, numbered, op, replace

STALE = "HASHLINE_STALE_ANCHOR"


@pytest.fixture(params=[False, True], ids=["in memory", "stored"])
def file(open_with, request):
    file = open_with(numbered(30))
    file.stored() if request.param else None
    file.at = file.anchors()
    return file


def move(file, first, last, **fields):
    return op("move", file.at[first], end=file.at[last], to_file="g.txt", **fields)


def test_they_follow_to_a_new_file_and_on_to_a_third(file):
    file.applies(op("create_file", file_path="g.txt", lines=["head"]), move(file, 11, 16))
    file.applies(replace(file.at[11], "A", end=file.at[12]), op("append", file.at[16], lines=["Z"]), file_path="g.txt")
    file.applies(op("move", file.at[13], end=file.at[15], to_file="h.txt"), file_path="g.txt")
    file.applies(replace(file.at[14], "B"), file_path="h.txt")
    assert (file.data("g.txt"), file.data("h.txt")) == (b"head\nA\nline 16\nZ\n", b"line 13\nB\nline 15\n")


def test_a_copy_leaves_them_where_they_were(file):
    file.applies(op("copy", file.at[11], end=file.at[16], to_file="g.txt"))
    assert "never issued" in file.refuses(STALE, replace(file.at[12], "A"), file_path="g.txt")
    file.applies(replace(file.at[12], "A"))


def test_the_old_file_says_where_they_went_until_undo_brings_them_back(file):
    file.applies(move(file, 11, 16))
    assert f"moved the line of {file.at[12]} to g.txt" in file.refuses(STALE, replace(file.at[12], "A"))
    file.applies(op("undo"))
    file.applies(replace(file.at[12], "A"))
    assert "g.txt" not in file.refuses(STALE, replace(file.at[12], "B"))


def test_a_range_still_does_not_discard_a_newer_edit_or_an_indent(file):
    file.applies(replace(file.at[13], "FIX"))
    file.applies(move(file, 11, 16, indent=2))
    assert "FIX" in file.refuses(STALE, replace(file.at[12], "  x", end=file.at[14]), file_path="g.txt")
    assert "indentation" in file.refuses(STALE, replace(file.at[16], "x"), file_path="g.txt")


def test_they_are_newer_than_the_receivers_anchors_and_make_no_range_with_them(file):
    file.write(numbered(30, "other {}"), "g.txt")
    there = file.anchors("g.txt")
    for _ in range(5):
        file.read(limit=1)  # the source's clock runs ahead
    file.applies(move(file, 11, 16, to=there[10]))
    assert "moved apart" in file.refuses(STALE, replace(file.at[12], end=there[20]), file_path="g.txt")
    assert "line 13" in file.refuses(STALE, replace(there[9], end=there[12]), file_path="g.txt")


def test_an_anchor_that_the_receiver_has_too_needs_confirm(file):
    file.write(numbered(30), "g.txt")
    assert file.anchors("g.txt") == file.at
    file.applies(move(file, 11, 16))
    refusal = file.refuses(STALE, replace(file.at[12], "A"), file_path="g.txt")
    assert f"{file.at[12]} is line 12. The line that you moved here with it is 32#" in refusal
    file.applies(confirm(refusal))
    assert file.data("g.txt").split(b"\n")[11::20] == [b"A", b"line 12"]


@pytest.mark.parametrize("case", ["patched", "no final newline", "moved on", "reformatted"])
def test_and_so_it_does_whatever_else_befalls_the_lines(open_with, case):
    file = open_with("a\nb\nc( 1)\nd\ne\n\n")
    file.write("a\nb\nc( 1)\nd\nz" + "\n" * (case != "no final newline"), "g.txt")
    file.at, _ = file.anchors(), file.anchors("g.txt")
    patch = [op("replace_text", file.at[2], old_text="b", new_text="B\nB")] * (case == "patched")
    moved = file.applies(move(file, 2, 6), *patch)
    name = "h.txt" if case == "moved on" else "g.txt"
    if case == "moved on":
        file.applies(op("move", file.at[1], end=anchor_of(moved, "e"), to_file=name), file_path="g.txt")
    elif case == "reformatted":
        file.write("c(1)".join(file.data(name).decode().rsplit("c( 1)", 1)), name)
    assert "that you moved here" in file.refuses(STALE, replace(file.at[3], "X"), file_path=name)


def test_lines_beside_a_patch_and_those_that_were_reformatted_take_theirs_along(file):
    typed = anchor_of(file.applies(replace(file.at[15], "f( 1)")), "f( 1)")
    file.write(file.data().replace(b"f( 1)", b"f(\n  1\n)"))
    file.applies(move(file, 11, 16), op("replace_text", file.at[12], old_text="12", new_text="A\nB"))
    assert "line A" in file.refuses(STALE, replace(file.at[11], end=file.at[13]), file_path="g.txt")
    file.applies(replace(file.at[13], "X"), op("append", typed, lines=["Y"]), file_path="g.txt")
    assert file.data("g.txt") == b"line 11\nline A\nB\nX\nline 14\nf(\n  1\n)\nY\nline 16\n"


def test_after_a_second_move_of_the_same_lines_the_refusal_gives_the_new_anchor(file):
    for edit in move(file, 11, 16), op("undo"), move(file, 10, 16):
        file.applies(edit)
    refusal = file.refuses(STALE, replace(file.at[12], "A"), file_path="g.txt")
    file.applies(replace(anchor_of(refusal, "line 12"), "A"), file_path="g.txt")


def test_a_line_that_was_only_shown_truncated_stays_protected(open_with):
    file = open_with(f"a\n{'x' * 3000}\nb\n")
    file.at = file.anchors()
    file.applies(move(file, 1, 3))
    file.refuses("HASHLINE_INVALID_PATCH", replace(file.at[2], "y"), file_path="g.txt")


def test_a_move_to_another_file_is_judged_like_one_within_the_file(tmp_path):
    def outcomes(root, seed, name):
        root.mkdir()
        rng, file = random.Random(seed), Workspace(root, "f.txt", numbered(40), hash_length=4)
        at, sent, codes = file.anchors(), [], []

        def edit(path, number):
            left = [line for line in range(12, 29) if b"line %d\n" % line in file.data(path)]
            first = rng.randrange(len(left))
            pos, end, new = at[left[first]], at[rng.choice(left[first:][:3])], [f"new {number}"]
            edits = [replace(pos, *new, end=end), replace(pos, end=end), op("wrap", pos, end=end, indent=1)]
            edits += [op(kind, pos, lines=new) for kind in ("append", "prepend")]
            # With another path, a repeat would be another call.
            if (chosen := rng.choice([*edits, op("move", pos, end=end, to=at[11])])) not in sent:
                sent.append(chosen)
                codes.append(file.edit(chosen, file_path=path).code)

        for number in range(rng.randrange(5)):
            edit("f.txt", number)
        file.applies(op("move", at[10], end=at[30], to_file=name, indent=rng.choice([0, 0, 2])))
        for number in range(5, 9):
            edit(name, number)
        return codes, file.data() + (file.data(name) if name == "g.txt" else b"")

    every_code = []
    for seed in range(100):
        (codes, data), across = (outcomes(tmp_path / f"{seed} {name}", seed, name) for name in ("f.txt", "g.txt"))
        assert (codes, data) == across, seed
        every_code += codes
    assert min(every_code.count(None), every_code.count(STALE)) > 100
