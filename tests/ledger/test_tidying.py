"""A formatter's pass over the session's own edits."""

import random
import subprocess
import sys

import pytest

from ..support.workspace import anchor_of, confirm, op, replace

STALE, VERSION = "HASHLINE_STALE_ANCHOR", "FS_STALE_VERSION"
SOURCE = "".join(f"def f{n}():\n    a = {n}\n    return a + {n}\n\n\n" for n in range(5)) + "last = 1\n"
UNTIDY = "    a = call( 'one','two', )"


@pytest.fixture(params=[(False, "\n"), (True, "\n"), (True, "\r\n")], ids=["in memory", "stored", "stored CRLF"])
def file(open_with, request):
    stored, ending = request.param
    file = open_with(SOURCE.replace("\n", ending), "m.py")
    file.stored() if stored else None
    file.at, file.original = file.anchors(), file.data()
    return file


def formatted(file, name="m.py"):
    before = file.data(name)
    subprocess.run([sys.executable, "-m", "ruff", "format", "--isolated", "-qn", name], cwd=file.root, check=True)
    assert file.data(name) != before
    return file.data(name)


def test_anchors_last_through_it(file):
    file.applies(replace(file.at[2], UNTIDY))
    tidy = formatted(file)
    file.applies(replace(file.at[3], "    return 0"))
    file.applies(replace(file.at[26], "last = 2"))
    assert file.data() == tidy.replace(b"a + 0", b"0").replace(b"last = 1", b"last = 2")


@pytest.mark.parametrize(("first", "last"), [(6, 8), (1, 3), (26, 26)], ids=["inside", "at the start", "at the end"])
def test_so_they_do_when_it_closes_up_a_deletion(file, first, last):
    file.applies(replace(file.at[first], end=file.at[last]))
    formatted(file)
    file.applies(replace(file.at[12], "    a = 0"))


@pytest.mark.parametrize(
    ("old", "new"), [(b"'one'", b"'three'"), (b"last = 1", b"last=1"), (b"    a = call", b"    # why\n    a = call")]
)
def test_more_than_layout_or_a_change_elsewhere_is_an_outside_change(file, old, new):
    file.applies(replace(file.at[2], UNTIDY))
    file.write(file.data().replace(old, new))
    file.refuses(VERSION, replace(file.at[12], "    a = 9"))


def test_it_does_not_hide_an_unseen_change_beside_it(file):
    file.applies(replace(file.at[2], UNTIDY))
    file.write(file.data().replace(b"a + 0", b"a+7"))
    file.anchors(offset=20)
    formatted(file)
    file.refuses(VERSION, replace(file.at[12], "    a = 9"))


def test_its_lines_are_moved_freely_but_not_discarded_unseen(file):
    file.applies(replace(file.at[2], UNTIDY))
    formatted(file)
    file.applies(op("move", file.at[1], end=file.at[5], to=file.at[10]))
    assert '"two",' in file.refuses(STALE, replace(file.at[1], "pass", end=file.at[3]))


def test_an_insert_that_it_rewrote_still_grows_the_edge(file):
    file.applies(op("append", file.at[2], lines=UNTIDY))
    formatted(file)
    assert "since inserted" in file.refuses(STALE, op("append", file.at[2], lines="    b = 1"))


def test_a_resend_is_still_known(file):
    file.applies(first := op("append", lines="x=[1,]"))
    file.applies(replace(file.at[2], "    a = 9"))
    formatted(file)
    file.applies(replace(file.at[7], "    a = 8"))
    refusal = file.refuses(STALE, first)
    assert "already applied" in refusal
    file.applies(confirm(refusal))


def test_undo_goes_back_through_it(file):
    file.applies(replace(file.at[2], UNTIDY), op("append", file.at[8], lines="def g(): return 1"))
    first = formatted(file)
    file.applies(replace(file.at[26], "last=[1,]"))
    formatted(file)
    file.read()
    assert "-    1," in file.applies(op("undo"), dry_run=True)
    anchor_of(file.applies(op("undo")), "last = 1")
    assert file.data() == first
    file.applies(op("undo"))
    assert file.data() == file.original
    file.applies(replace(file.at[2], "    a = 9"))


def test_undo_removes_a_new_file_that_it_tidied_but_not_one_that_was_changed(file):
    for content, is_removed in (None, True), ("x = 2\n", False):
        file.applies(op("create_file", file_path="new.py", lines="x=1"))
        file.write(content, "new.py") if content else formatted(file, "new.py")
        assert file.edit(op("undo", file_path="new.py")).is_error != is_removed
        assert (file.root / "new.py").exists() != is_removed


@pytest.fixture
def typed(file):
    """The anchors of lines that the formatter has since requoted, split, bracketed and joined."""
    lines = ["b = 'q'", "c = f('one', g(2,),)", "d = " + " + ".join(["long_name"] * 9), "e = f(1,", "      2)"]
    file.applies(op("append", file.at[2], lines=["    " + line for line in lines]))
    at = file.anchors()
    formatted(file)
    return dict(zip("bcde", (at[line] for line in range(3, 7)), strict=True))


@pytest.mark.parametrize(("name", "last"), [("b", '"q"'), ("c", "        ),\n    )"), ("d", "+ long_name\n    )")])
def test_an_anchor_follows_a_line_into_its_new_layout(file, typed, name, last):
    file.applies(op("append", typed[name], lines="    # below"), op("prepend", typed[name], lines="    # above"))
    text = file.data().decode().replace("\r", "")
    assert f"# above\n    {name} = " in text and f"{last}\n    # below\n" in text


def test_replace_text_looks_in_all_of_its_lines_and_no_others(file, typed):
    file.refuses(STALE, op("replace_text", typed["c"], old_text="long_name", new_text="x", all=True))
    file.applies(op("replace_text", typed["c"], old_text="2", new_text="22"))
    assert b"  22," in file.data()


@pytest.mark.parametrize("is_range", [False, True])
def test_to_discard_them_takes_one_confirm(file, typed, is_range):
    ends = {"pos": typed["b"], "end": typed["c"]} if is_range else {"pos": typed["c"]}
    refusal = file.refuses(STALE, op("replace", **ends, lines="    x = 1"))
    assert "reformatted" in refusal and '"one",' in refusal
    file.applies(confirm(refusal))
    above = "a = 0" if is_range else 'b = "q"'
    assert f"{above}\n    x = 1\n    d = (" in file.data().decode().replace("\r", "")


def test_a_line_that_was_joined_to_another_or_has_changed_again_is_lost(file, typed):
    refusal = file.refuses(STALE, op("append", typed["e"], lines="x"))
    assert "a formatter has rewritten" in refusal and "confirm" not in refusal
    file.applies(op("replace_text", typed["c"], old_text="2", new_text="22"))
    assert "confirm" not in file.refuses(STALE, op("append", typed["c"], lines="x"))


def test_a_read_retires_the_anchor_of_a_reformatted_line(file, typed):
    now = file.anchors()
    refusal = file.refuses(STALE, op("append", typed["c"], lines="    x = 1"))
    assert f"is now {now[4]}..{now[9]}." in refusal
    file.applies(confirm(refusal))


def test_quotes_on_a_line_of_their_own_leave_the_line_lost(file):
    anchor = anchor_of(file.applies(op("append", file.at[1], lines='    """Doc."""')), '    """Doc."""')
    file.write(file.data().replace(b'Doc."""', b'Doc.\n    """'))
    assert "confirm" not in file.refuses(STALE, op("append", anchor, lines="    x = 1"))


def test_undo_leaves_the_layout_of_lines_that_it_does_not_replace(file):
    file.applies(replace(file.at[2], UNTIDY))
    file.applies(replace(file.at[23], "    return 9"))
    file.write(file.data().replace(b"a = 4", b"a = (4)").replace(b"'two',", b"('two',)"))
    file.applies(op("undo"))
    assert b"('two',)" in file.data()
    file.applies(op("undo"))
    assert file.data() == file.original.replace(b"a = 4", b"a = (4)")


def test_undo_refuses_where_a_line_of_its_edit_was_joined_to_another(file):
    file.applies(replace(file.at[2], "    a = 9"))
    file.write(
        file.data().replace(b"\r", b"\0").replace(b"9\0\n", b"9\n").replace(b"9\n   ", b"9;").replace(b"\0", b"\r")
    )
    file.refuses(VERSION, op("undo"))


@pytest.mark.parametrize("change", [lambda data: b"\xef\xbb\xbf" + data, lambda data: data.replace(b"\n    ", b"\n\t")])
def test_a_new_mark_or_a_change_that_reaches_far_is_an_outside_change(file, change):
    file.applies(replace(file.at[2], UNTIDY))
    file.write(change(file.data().replace(b"'", b'"')))
    file.refuses(VERSION, replace(file.at[26], "last = 2"))
    file.refuses(VERSION, op("undo"))


def test_a_line_whose_indentation_changed_is_not_followed(file):
    file.applies(replace(file.at[2], "    a = 9"))
    file.write(file.data().replace(b"    return a + 0", b"return a + 0"))
    assert "confirm" not in file.refuses(STALE, op("append", file.at[3], lines="    x"))


def test_a_resend_is_known_though_a_later_edit_lies_beside_it(file):
    file.applies(first := op("append", lines="log('x')"))
    file.applies(op("append", lines="end('x')"))
    formatted(file)
    file.applies(replace(file.at[7], "    a = 8"))
    assert "already applied" in file.refuses(STALE, first)


def test_a_resend_with_the_new_anchor_spends_confirm(file, typed):
    now = file.anchors()
    refusal = file.refuses(STALE, op("copy", typed["b"], to=now[2]))
    file.applies(op("copy", now[3], to=now[2]))
    file.refuses("INVALID_ARGS", confirm(refusal))


@pytest.mark.parametrize("stored", [False, True])
def test_undoing_every_edit_restores_the_file_whenever_the_formatter_ran(open_with, stored):
    def tidy(line):
        head, mark, tail = line.replace("'", '"').partition("(,")
        return [head + "(", "    " + tail.removesuffix(")"), ")"] if mark else [head]

    undone = 0
    for seed in range(60):
        rng, name = random.Random(seed), f"{seed}.txt"
        file = open_with("".join(f"old{n}\n" for n in range(25)), name)
        file.stored() if stored else None
        states = []
        for step in range(6):
            at, lines = file.anchors(), file.data().decode().split("\n")[:-1]
            whole = [n for n in at if lines[n - 1].startswith("old") or lines[n - 1].endswith('"')]
            new = [rng.choice(["n{}", "n{} 'q'", "n{}(,x{})"]).replace("{}", f"{step}.{n}") for n in range(3)]
            kind, (pos, to) = rng.choice(["replace", "append", "move"]), rng.sample(whole, 2)
            fields = {"to": at[to]} if kind == "move" else {"lines": new[rng.randrange(3 + (kind == "replace")) :]}
            before = "".join(f"{part}\n" for line in lines for part in tidy(line))
            if file.applies(op(kind, at[pos], **fields)).startswith("The file"):
                states.append(before)
            if rng.random() < 0.5 or step == 5:
                file.write("".join(f"{part}\n" for line in file.data().decode().splitlines() for part in tidy(line)))
        for state in reversed(states):
            file.applies(op("undo"))
            assert "".join(f"{part}\n" for line in file.data().decode().splitlines() for part in tidy(line)) == state
            undone += 1
    assert undone > 300
