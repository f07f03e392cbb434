"""A formatter's pass over the session's own edits."""

import ast
import random
import subprocess
import sys
import warnings
from contextlib import suppress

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


def test_its_lines_are_moved_freely_but_stay_newer_than_the_anchors_around_them(file):
    file.applies(replace(file.at[2], UNTIDY))
    formatted(file)
    file.applies(op("move", file.at[1], end=file.at[5], to=file.at[10]))
    assert '"two",' in file.refuses(STALE, replace(file.at[1], "pass", end=file.at[3]))


def test_an_insert_that_it_rewrote_still_grows_the_edge(file):
    file.applies(op("append", file.at[2], lines=UNTIDY))
    second = op("append", file.at[2], lines="    b = 1")
    earlier = file.refuses(STALE, second)
    formatted(file)
    assert "since inserted" in file.refuses(STALE, second)
    file.applies(confirm(earlier))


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


@pytest.mark.parametrize(("first", "last"), ["cc", "bd"])
def test_lines_with_the_same_tokens_are_discarded_freely(file, typed, first, last):
    file.applies(replace(typed[first], "    x = 1", end=typed[last] * (first != last)))
    above, below = ('b = "q"', "d = (") if first == last else ("a = 0", "e = f(1, 2)")
    assert f"{above}\n    x = 1\n    {below}" in file.data().decode().replace("\r", "")


@pytest.mark.parametrize(
    ("name", "typed", "now"),
    [
        ("a.py", "x = a + b * c", "x = (a + b) * c"),
        ("a.py", "x = a * b + c", "x = a * (\n    b + c\n)"),
        ("a.py", "x = f", "x = f()"),
        ("a.py", "x = (a)", "x = (a,)"),
        ("a.py", "x = ['a' 'b']", "x = ['a', 'b']"),
        ("a.py", "x = 'ab'", "x = 'a b'"),
        ("a.py", "x = 'a,b'", "x = 'a;b'"),
        ("a.py", "x = a", "x = 'a'"),
        ("a.py", "x = 'an'", "x = 'a\\n'"),
        ("a.js", "if (a); b()", "if (a) b()"),
        ("a.c", 'x = "a";', "x = 'a';"),
        ("a.rs", "f(a);", "f(a)"),
        ("a.sh", "x = 1", "x=1"),
        ("a.yaml", "x:1", "x: 1"),
    ],
)
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_fix_that_looks_like_layout_is_not_discarded_unseen(open_with, name, typed, now, is_stored):
    file = open_with("first\nlast\n", name)
    file.stored() if is_stored else None
    anchor = anchor_of(file.applies(op("append", file.anchors()[1], lines=[typed])), typed)
    file.write(f"first\n{now}\nlast\n")
    refusal = file.refuses(STALE, replace(anchor, "new"))
    assert "reformatted" in refusal and now.split("\n")[0] in refusal
    file.applies(confirm(refusal))
    assert file.data() == b"first\nnew\nlast\n"


def test_a_line_is_discarded_unseen_only_if_it_still_means_the_same(open_with):
    lines = ["x = f(a, 'b c', [d, e]) * (g + h)", "assert a == (b, c), 'no, not \\'d\\''", "y = {'k': (1,), 'l': .5}"]
    discarded = refused = 0
    for seed in range(400):
        rng, file = random.Random(seed), open_with("first\nlast\n", "m.py")
        now = typed = rng.choice(lines)
        for _ in range(rng.randint(1, 3)):
            at, mark = rng.randrange(1, len(now)), rng.choice(" ,()'\";\n")
            now = now[:at] + mark + now[at:] if now[at] not in " ,()'" else now[:at] + mark.strip("(") + now[at + 1 :]
        with warnings.catch_warnings(action="ignore"), suppress(SyntaxError):
            if len((tree := ast.parse(now)).body) > 1 and "\n" in now:
                continue  # a line break alone is always taken for layout
            means_the_same = ast.dump(tree) == ast.dump(ast.parse(typed))
            anchor = anchor_of(file.applies(op("append", file.anchors()[1], lines=[typed])), typed)
            file.write(f"first\n{now}\nlast\n")
            is_refused = file.edit(replace(anchor, "new")).is_error
            assert is_refused or means_the_same, now
            discarded, refused = discarded + (not is_refused), refused + is_refused
    assert min(discarded, refused) > 15


def test_it_does_not_make_a_replacement_old_news(file):
    file.applies({"op": "replace_hits", "id": file.grep("a = 0").value.id, "new_text": "a=7"})
    formatted(file)
    assert "a = 7" in file.refuses(STALE, replace(file.at[2], "    a = 0 + 1"))


@pytest.mark.parametrize(
    "line", ["a = .5 + 10.5", "a = 1; b = 2;", "if a: b = 'x'; c()", f"assert a == ({'1, ' * 20}1), '{'why ' * 9}'"]
)
def test_what_ruff_does_to_a_line_does_not_stop_its_replacement(file, line):
    anchor = anchor_of(file.applies(replace(file.at[2], "    " + line)), "    " + line)
    formatted(file)
    file.applies(replace(anchor, "    a = 1"))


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
    file.applies(replace(file.at[22], "    a = 44"))
    file.applies(replace(file.at[2], UNTIDY))
    file.applies(replace(file.at[23], "    return 9"))
    file.write(file.data().replace(b"a = 4", b"a=4").replace(b"'two',", b'"two",'))
    file.applies(op("undo"))
    assert b'"two",' in file.data()
    file.applies(op("undo"))
    assert file.data() == file.original.replace(b"a = 4", b"a=44")


@pytest.mark.parametrize(
    ("before", "line", "new"),
    [
        ("xs = [\n    1,\n] + more\n", 3, ["] + more + others"]),
        ("def f():\n    '''Old.\n    More.\n    '''\n", 2, ["    '''New."]),
        ("from m import a, \\\n    b\n", 2, ["    " + ", ".join(["long_name"] * 9)]),
        ("if x:\n  a()\n  b()\n", 3, ["  c()"]),
        ("if x:\n  a()\n  b()\n", 3, []),
    ],
    ids=["brackets", "long quotes", "a backslash", "indentation", "indentation at a deletion"],
)
def test_undo_does_not_take_back_half_of_a_joint_change(open_with, before, line, new):
    file = open_with(before, "m.py")
    file.applies(replace(file.anchors()[line], *new))
    formatted(file)
    file.refuses(VERSION, op("undo"))


def test_undo_gets_past_it_when_the_last_call_only_copied_from_the_file(file):
    file.applies(replace(file.at[2], UNTIDY))
    file.applies(op("copy", file.at[26], to_file="other.py"))
    formatted(file)
    file.read()
    for _ in range(2):
        file.applies(op("undo"))
    assert file.data() == file.original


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
        head, mark, tail = line.replace("'", '"').partition("(x")
        return [head + "(", "    x" + tail.removesuffix(")"), ")"] if mark else [head]

    undone = 0
    for seed in range(60):
        rng, name = random.Random(seed), f"{seed}.txt"
        file = open_with("".join(f"old{n}\n" for n in range(25)), name)
        file.stored() if stored else None
        states = []
        for step in range(6):
            at, lines = file.anchors(), file.data().decode().split("\n")[:-1]
            whole = [n for n in at if lines[n - 1].startswith("old") or lines[n - 1].endswith('"')]
            new = [rng.choice(["n{}", "n{} 'q'", "n{}(x{})"]).replace("{}", f"{step}.{n}") for n in range(3)]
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


def test_undo_of_a_move_that_it_touched_keeps_the_blocks_anchors_and_history(file):
    file.applies(replace(file.at[7], "    a = 4096"))
    file.applies(op("move", file.at[6], end=file.at[8], to=file.at[13]))
    formatted(file)
    file.applies(op("undo"))
    assert "4096" in file.refuses(STALE, replace(file.at[1], "pass", end=file.at[13]))
    file.applies(op("append", file.at[6], lines="    pass"))


def test_a_deletion_still_counts_when_it_removes_the_lines_on_both_sides(open_with):
    file = open_with("if x:\n\n    gone()\n\n    b()\n", "m.py")
    at = file.anchors()
    file.applies(replace(at[3]))
    file.write("if x:\n    b()\n")
    assert "newer edit" in file.refuses(STALE, replace(at[1], "if y:", "    gone()", "    b()", end=at[5]))


def test_a_line_that_was_shown_truncated_is_not_discarded_in_its_new_layout(open_with):
    file = open_with(f"a = 1\nb = [{'1234, ' * 50}0]\n", "m.py", read_max_line_length=100)
    at = file.anchors()
    file.applies(replace(at[1], "a = 2"))
    formatted(file)
    assert "reformatted" in file.refuses(STALE, replace(at[2], "b = []"))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("lines", [["\tLonger bool"], []], ids=["an insert", "a deletion"])
def test_undo_gets_past_the_alignment_of_its_neighbours(open_with, stored, lines):
    file = open_with("type C struct {\n\tA  int\n\tBB int\n\tC  int\n}\n", "m.go")
    file.stored() if stored else None
    file.applies(op("append" if lines else "replace", file.anchors()[3], lines=lines))
    file.write(file.data().replace(b"  int", b"      int" if lines else b" int"))
    file.applies(op("undo"))
    assert file.data().split() == b"type C struct { A int BB int C int }".split()
