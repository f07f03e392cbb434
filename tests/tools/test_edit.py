"""The ops, their arguments, and the text of results."""

import json
import subprocess

import pytest

from hashline_tools import HashlineError

from ..support.workspace import anchor_of, confirm, numbered, op, replace, rows

ARGS, PATCH, STALE = "INVALID_ARGS", "HASHLINE_INVALID_PATCH", "HASHLINE_STALE_ANCHOR"


def edited(open_with, data, edits, **settings):
    """The file after `edits`, in which @n stands for line n's anchor. Undo must then restore it."""
    file = open_with(data, **settings)
    original, text = file.data(), json.dumps(edits)
    for number, anchor in reversed(file.anchors().items()):
        text = text.replace(f"@{number}", anchor)
    file.applies(*json.loads(text))
    after = file.data()
    file.applies(op("undo"))
    assert file.data() == original
    return after


def swap(pos, old, new, **fields):
    return op("replace_text", pos, old_text=old, new_text=new, **fields)


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        (b"a\r\nb\r\n", [replace("@1", "x", "y")], b"x\r\ny\r\nb\r\n"),
        (b"p\nq\r\nr\n", [replace("@1", "x")], b"x\nq\r\nr\n"),
        (b"p\nq\r\nr\n", [replace("@1..@3", "x", "y", "z")], b"x\ny\r\nz\n"),
        (b"p\nq\r\nr\n", [op("append", "@2", lines="x"), op("prepend", "@3", lines="y")], b"p\nq\r\nx\r\ny\nr\n"),
        (b"a\nb", [replace("@1", "x")], b"x\nb"),
        (b"a\r\nb", [op("append", lines=["c"])], b"a\r\nb\r\nc"),
        (b"a\nb\r\nc", [replace("@3")], b"a\nb"),
        (b"a\nb", [replace("@2", "")], b"a\n"),
        (b"a\n\nb", [replace("@3")], b"a\n"),
        (b"a\rb\r", [replace("@1", "x\ny")], b"x\ry\rb\r"),
        (b"a\rb\nc", [replace("@2")], b"a\rb"),
        (b"a\nb\r", [replace("@1", "x")], b"x\nb\r"),
        (b"", [op("append", lines=["a"])], b"a\n"),
        (b"a\nb", [replace("@1..@2")], b""),
        (b"\xef\xbb\xbfv=1\n", [replace("@1", "v=2")], b"\xef\xbb\xbfv=2\n"),
        (b"\xef\xbb\xbfv=1\n", [op("prepend", lines=["#"])], b"\xef\xbb\xbf#\nv=1\n"),
        (b"a\n\xef\xbb\xbfb\n", [replace("@1")], b"\xef\xbb\xbfb\n"),
        (b"\xff\xfea\x00\n\x00", [replace("@1", "b")], b"\xff\xfeb\x00\n\x00"),
        (b"\xfe\xff\x01\n\xd8\x00\x00\n\x00a", [replace("@2", "b")], b"\xfe\xff\x01\n\xd8\x00\x00\n\x00b"),
        (b"\xd6\xd0\nv=1\n", [replace("@2", "v=2")], b"\xd6\xd0\nv=2\n"),
        (b"# se\xf1or\nv=1\n", [replace("@2", "v=2")], b"# se\xf1or\nv=2\n"),
        (b"a\x0cb\nc\xe2\x80\xa8d\ne\n", [replace("@3")], b"a\x0cb\nc\xe2\x80\xa8d\n"),
    ],
)
def test_every_other_byte_stays(open_with, before, edits, after):
    assert edited(open_with, before, edits) == after


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("if k:\n  a()\n  b()\n", [replace("@3", "b()")], "if k:\n  a()\nb()\n"),
        ("{\nx\n}\n", [replace("@2", "if (k) {", "x", "}")], "{\nif (k) {\nx\n}\n}\n"),
        ("a\nb\n", [op("prepend", "@2", lines="y"), op("append", "@1", lines="x")], "a\nx\ny\nb\n"),
        ("a\n", [op("append", lines="y"), op("append", lines="z"), op("append", "@1", lines="x")], "a\nx\ny\nz\n"),
        ("a b\nb c\n", [swap("@2", "b", "x")], "a b\nx c\n"),
        ("a b\r\nc d\r\n", [swap("@1..@2", "b\nc", "-\r\n+\n*")], "a -\r\n+\r\n* d\r\n"),
        ("a\r\nb\nc\r\nd\n", [swap("@1..@4", "a\nb\nc\nd", "a\nX\nb\nc\nd")], "a\r\nX\nb\nc\r\nd\n"),
        ("a\nb\nc\n", [swap("@1..@3", "a\nb\nc", "a\nc")], "a\nc\n"),
        ("  s = '\n\tx'\n  y\n", [op("wrap", "@1..@3", indent=2)], "    s = '\n  \tx'\n    y\n"),
        ("a\nb\n", [op("move", "@1", to="end")], "b\na\n"),
        ("a\nb\nc\n", [swap("@1..@3", "b\n", "")], "a\nc\n"),
        ("a\nb\nc\n", [swap("@1..@3", "a\n", "a ")], "a b\nc\n"),
        ("a\nb\n", [swap("@1", "a\n", "x\ny\n")], "x\ny\nb\n"),
        ("f(1)\ng()\nf(2)\n", [swap(None, "f", "h", at=["@3", "@1"])], "h(1)\ng()\nh(2)\n"),
        ("a\nb\nc\nd\n", [op("move", "@1..@2", to="@3")], "c\na\nb\nd\n"),
        ("a\nb\nc", [op("move", "@3", to="start")], "c\na\nb"),
        ("a\r\nb\n", [op("move", "@1")], "b\na\n"),
        ("a\n\nb\n", [op("copy", "@1..@3", to="@1", indent=2), replace("@3", "B")], "a\n  a\n\n  b\n\nB\n"),
        ("a\nb\nc\n", [op("copy", "@3", to="@1"), replace("@1", "A")], "A\nc\nb\nc\n"),
        ("a\n\nb\n", [op("wrap", "@1..@3", indent=2, before="try:", after=["x"])], "try:\n  a\n\n  b\nx\n"),
        ("f {\n\ta\n}\n", [op("wrap", "@1..@3", indent=1)], "\tf {\n\t\ta\n\t}\n"),
        ("    a\n  b\nc\n", [op("wrap", "@1..@3", indent=-4)], "a\nb\nc\n"),
        ("a\nb\n", [op("wrap", "@2", before="("), op("append", "@1", lines="x")], "a\nx\n(\nb\n"),
        ("a\nb\n", [op("prepend", "@2", lines="x"), op("wrap", "@1", after=")")], "a\n)\nx\nb\n"),
    ],
)
def test_ops(open_with, before, edits, after):
    assert edited(open_with, before, edits).decode() == after


def test_markup_is_ordinary_content(open_with):
    lines = ["- milk", "# NB: slow", "@@count = 0", "--- note", "+++", "12#AB", "12#AB:x", "@@ x @@"]
    assert edited(open_with, "a\n", [replace("@1", *lines)]).decode().splitlines() == lines


@pytest.mark.parametrize("lines", [["12#PK:x"], ["3#PK..9#QX:def f():"], ["@@ -1 +1,2 @@"], ["--- a/f", "+++ b/f"]])
def test_output_and_diffs_need_literal(open_with, lines):
    file = open_with("a\n")
    at = file.anchors()
    file.refuses(PATCH, replace(at[1], *lines))
    file.refuses(PATCH, swap(at[1], "a", "\n".join(lines)))
    file.applies(replace(at[1], *lines, literal=True))
    assert file.data().decode().splitlines() == lines


@pytest.mark.parametrize(
    "arguments",
    [
        {"edits": '[{"op": "replace", "pos": "1#NN", "lines": ["b"]}]'},
        {"edits": replace("1#NN", "b")},
        {"edits": [op("replace", "1#NN", lines="b\n")]},
        {"edits": [replace("1#NN", "b\r\n")]},
        {"edits": [replace("1#NN", "b", end=None, old_text=None)], "dry_run": None},
        {"edits": [replace("1#NN", "b")], "dry_run": "false"},
        {"edits": [replace("1#NN", "b")], "file_path": None, "path": "f.txt"},
        {"edits": [replace("1#nn", "b")]},
        {"edits": [replace("   01#NN ", "b")]},
        {"edits": [replace("1#NN:a", "b")]},
        {"edits": [replace("1#NN..1#NN", "b")]},
        {"edits": [swap(None, "a", "b", at="1#NN")]},
        {"old_string": "a", "new_string": "b", "replace_all": False},
    ],
)
def test_slips_with_one_meaning(open_with, arguments):
    file = open_with("a\n", replace_text=True)
    letters = file.anchors(offset="1", limit=5.0)[1][2:]
    text = json.dumps({"file_path": "f.txt", **arguments}).replace("NN", letters).replace("nn", letters.lower())
    assert not file.session.call("edit", json.loads(text)).is_error
    assert file.data() == b"b\n"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (op("replace", "@", new_text="x"), 'needs "lines" and does not take "new_text"'),
        (op("replace", "@", lines=None), 'needs "lines"'),
        (op("replace", "@", lines=""), "ambiguous"),
        (op("replace", "@", lines=[1]), "must be a string"),
        (op("replace", "@", lines=["\ud800"]), "U+D800"),
        (op("replace", "@", lines=["a\0"]), "NUL"),
        (op("append", "@", end="@", lines=["x"]), 'does not take "end"'),
        (op("append", "@..@", lines=["x"]), "not a range"),
        (op("remove", "@"), '"lines":[]'),
        (op("delete", "@", lines=["x"]), "Use replace"),
        (swap("@", "", "x"), "empty"),
        (swap("@", "keep\n", "x"), "join lines"),
        (swap("@", "k", "x", at=["@"]), "either"),
        (op("wrap", "@"), "wrap needs"),
        (op("wrap", "@", indent=10**6), "from -256 to 256"),
        ("replace", "expected an object"),
    ],
)
def test_bad_ops_name_their_cause(open_with, edit, cause):
    file = open_with("keep\nthis\n")
    assert cause in file.refuses(ARGS, json.loads(json.dumps(edit).replace("@", file.anchors()[1])))


def test_a_placeholder_gets_a_real_anchor_as_its_example(open_with):
    file = open_with("a\nb\nc\n")
    at = file.anchors()
    assert f"such as {at[2]}" in file.refuses(ARGS, replace("LINE#" + at[2][2:], "x"))
    assert f"such as {at[3]}" in file.refuses(ARGS, replace(3, "x"))


def test_attached_text_must_agree(open_with):
    file = open_with("abc\n")
    file.refuses(STALE, replace(file.anchors()[1] + ":ab", "x"))


def test_one_refusal_reports_every_bad_op_under_the_first_code(open_with):
    file = open_with(numbered(30))
    at = file.anchors()
    edits = [replace("20#ZZZ", "x"), replace(at[1], "x"), replace(at[1], "y"), op("nope")]
    text = file.refuses(ARGS, *edits)
    assert all(f"edits[{number}]" in text for number in (0, 2, 3))
    file.refuses(PATCH, *edits[:3])


def test_a_destination_inside_a_range_is_refused(open_with):
    file = open_with(numbered(5))
    at = file.anchors()
    file.refuses(PATCH, op("move", at[1], end=at[3], to=at[2]))
    file.refuses(PATCH, op("copy", at[5], to=at[1]), replace(at[1], end=at[2]))


def test_old_text_must_occur_exactly_once(open_with):
    file = open_with("aaa\nb\n")
    at = file.anchors()
    assert rows(file.refuses("HASHLINE_AMBIGUOUS", swap(at[1], "aa", "x")))
    assert rows(file.refuses(STALE, swap(None, "b", "x", at=[at[2], at[1]])))


def test_unanchored_text_is_refused_with_the_call_to_send(open_with):
    file = open_with(numbered(9))
    result = file.edit(swap(None, "3\nline 4", "x"))
    assert result.code == ARGS
    file.applies(json.loads(result.text[result.text.index("{") : result.text.index("}") + 1]))
    assert file.data().split(b"\n")[2:4] == [b"line x", b"line 5"]


def test_a_truncated_line_cannot_be_written_back(open_with):
    file = open_with("x" * 5000 + "END\n")
    ((anchor, shown),) = rows(file.read().text)
    assert shown == "x" * 2000 + "... (line truncated to 2000 chars)"
    file.refuses(PATCH, replace(anchor, shown))
    file.refuses(PATCH, replace(anchor), op("append", lines=[shown]))
    ((anchor, shown),) = rows(file.applies(swap(f"{anchor}:{shown}", "END", "FIN")))
    assert "xFIN" in shown and len(shown) < 300
    file.refuses(PATCH, replace(anchor, "y"))
    assert rows(file.read(limit=1).text)[0][1] == "x" * 5000 + "FIN"
    ((anchor, _),) = rows(file.applies(replace(anchor, "y" * 5000)))
    file.applies(replace(anchor, "z"))


def test_the_third_identical_no_op_in_a_row_is_a_loop(open_with):
    file = open_with("a\nb\nc\n")
    at = file.anchors()
    same = replace(at[1], "a")
    assert [file.applies(same), file.applies(same)] == ["No changes were made to f.txt."] * 2
    file.applies(replace(at[3], "C"))
    file.applies(same)
    file.applies(same)
    file.refuses("HASHLINE_NOOP_LOOP", same)


def test_far_apart_ops_get_two_short_blocks(open_with):
    file = open_with(numbered(5000))
    at = file.anchors(limit=10) | file.anchors(offset=4990)
    text = file.applies(replace(at[5], "x"), replace(at[4994], "y"))
    assert [line for line in text.split("\n") if line.startswith("---")] == [
        "--- Anchors 4-6 ---",
        "--- Anchors 4993-4995 ---",
    ]
    assert len(rows(text)) == 6


def test_a_long_region_shows_its_ends_and_issues_no_more(open_with):
    file = open_with("a\n")
    text = file.applies(op("replace", file.anchors()[1], lines=numbered(13)))
    assert [shown[5:] for _, shown in rows(text)] == ["1", "13"]
    file.refuses(STALE, replace(open_with(file.data()).anchors()[7]))


def test_results_and_refusals_stay_short_whatever_the_call(open_with):
    file = open_with(numbered(2000, "{} " + "x" * 10))
    at = file.anchors()
    edits = [replace(at[number], "y" * 50, "z") for number in range(1, 2000, 5)]
    assert "does not fit" in file.applies(*edits, dry_run=True)
    assert "not shown" in file.applies(*edits)
    assert "already applied" in file.refuses(STALE, *edits)
    file.read(limit=1)
    assert "more problems" in file.refuses(STALE, *edits)


@pytest.mark.parametrize("data", [numbered(30), numbered(30)[:-1], numbered(30).replace("\n", "\r\n")])
def test_a_dry_run_gives_a_diff_that_git_applies(open_with, data):
    file = open_with(data)
    at = file.anchors()
    edits = [replace(at[1]), replace(at[8], "x", "line 8"), op("move", at[20], to=at[22]), op("append", lines="z")]
    result = file.session.edit("f.txt", edits, dry_run=True)
    assert result.diff in result.text and not result.changed
    assert file.data().decode() == data
    subprocess.run(["git", "apply", "-p0"], input=result.diff.encode(), cwd=file.root, check=True, capture_output=True)
    patched = file.data()
    file.write(data)
    file.applies(*edits)
    assert file.data() == patched


def test_undo_goes_further_back_and_stops_at_an_outside_change(open_with):
    file = open_with("a\n")
    file.read()
    file.refuses(ARGS, op("undo"))
    for line in "bc":
        file.applies(op("append", lines=line))
    file.refuses(ARGS, op("undo"), op("append", lines="d"))
    assert "-c\n" in file.applies(op("undo"), dry_run=True)
    file.applies(op("undo"))
    file.write("a\nB\n")
    file.refuses("FS_STALE_VERSION", op("undo"))
    file.write("a\nb\n")
    file.applies(op("undo"))
    assert file.data() == b"a\n"


def test_a_doubled_closer_is_written_with_a_warning(open_with):
    file = open_with("f() {\n  a\n}\n")
    text = file.applies(replace(file.anchors()[2], "  b", "}"))
    assert file.data() == b"f() {\n  b\n}\n}\n"
    assert "Warning: new line 3 of f.txt repeats line 4" in text
    assert "Warning" not in file.applies(replace(anchor_of(text, "  b"), "  c", "}", end=rows(text)[2][0]))


@pytest.mark.parametrize("syntax_check", [True, False])
def test_only_a_new_syntax_error_draws_a_warning(open_with, syntax_check):
    file = open_with("def f():\r\n    return 1\r\n\r\nx = 1\r\n", "m.py", syntax_check=syntax_check)
    at = file.anchors()
    text = file.applies(replace(at[2], "return 1"))
    assert ("Warning: new syntax error at line 2 of m.py" in text) == syntax_check
    assert "Warning" not in file.applies(replace(at[4], "x = 2"))


def test_limits_are_refused_by_name(open_with):
    file = open_with("a\n")
    assert "10,000 ops" in file.refuses(ARGS, *[op("append", lines="x")] * 10_001)
    assert "16 MiB" in file.edit(op("append", lines="x" * (17 << 20))).text


def test_the_library_raises_and_call_does_not(open_with):
    session = open_with("a\n").session
    with pytest.raises(HashlineError) as raised:
        session.edit("missing", [op("append", lines="x")])
    assert (raised.value.name, raised.value.code) == ("HashlineError", "FS_NOT_FOUND")
    for name, arguments in [("edit", None), ("edit", "{"), ("nope", {}), (None, {}), ("read", {1: 2})]:
        assert session.call(name, arguments).code == ARGS


def test_a_small_call_cannot_multiply_its_text_without_bound(open_with):
    file = open_with(numbered(2000, "{} " + "x" * 500))
    whole = f"{file.anchors(limit=1)[1]}..{file.anchors(offset=2000)[2000]}"
    file.refuses("FS_TOO_LARGE", *[op("copy", whole)] * 10_000)


def test_a_stale_anchor_does_not_hide_the_ops_other_fault(open_with):
    file = open_with("a\nfoo foo\nc\n")
    at = file.anchors()
    file.applies(op("prepend", lines="x"))
    file.read()
    assert "occurs 2 times" in file.refuses(STALE, swap(at[2], "foo", "bar"))


def test_long_lines_do_not_hide_what_a_reply_is_about(open_with):
    file = open_with("a\n" + "x" * 9000 + " foo(1) foo(2)\nb\n")
    at = file.anchors()
    assert "foo(1) foo(2)" in file.refuses("HASHLINE_AMBIGUOUS", swap(at[2], "foo", "bar"))
    assert "-b\n+B\n" in file.applies(replace(at[3], "B"), dry_run=True)


def test_replace_text_also_warns_of_a_doubled_line(open_with):
    file = open_with("f() {\n  a\n}\n")
    assert "repeats line 4" in file.applies(swap(file.anchors()[2], "a", "b\n}"))


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (lambda at: [op("prepend", at[2], lines="@"), op("move", at[3], to=at[1])], "a c @ b"),
        (lambda at: [op("move", at[1]), op("append", at[3], lines="+")], "b c + a"),
        (lambda at: [op("prepend", at[1], lines="@"), op("prepend", lines="top")], "top @ a b c"),
        (lambda at: [op("prepend", at[1], lines="@"), op("copy", at[3], to="start")], "c @ a b c"),
        (
            lambda at: [{"old_string": "b", "new_string": "1\nb"}, {"old_string": "a", "new_string": "a\n0"}],
            "a 0 1 b c",
        ),
    ],
)
def test_an_insert_stays_beside_its_anchor_whatever_else_comes_to_that_gap(open_with, edits, expected, step):
    file = open_with("a\nb\nc\n")
    file.applies(*edits(file.anchors())[::step])
    assert file.data().decode().split() == expected.split()


def test_a_destination_that_the_call_itself_moves_needs_confirm(open_with):
    file = open_with("a\nb\nc\nd\n")
    at = file.anchors()
    refusal = file.refuses("HASHLINE_INVALID_PATCH", op("move", at[1], to=at[4]), op("move", at[3], to=at[1]))
    file.applies(confirm(refusal))
    assert file.data() == b"c\nb\nd\na\n"


@pytest.mark.parametrize(
    ("new", "kind", "expected"), [("new\nb", "prepend", "a + new b c"), ("b\nnew", "append", "a b new + c")]
)
def test_so_does_an_insert_at_an_edge_where_a_text_edit_adds_lines(open_with, new, kind, expected):
    file = open_with("a\nb\nc\n")
    edits = {"old_string": "b", "new_string": new}, op(kind, file.anchors()[2], lines="+")
    file.applies(confirm(file.refuses("HASHLINE_INVALID_PATCH", *edits)))
    assert file.data().decode().split() == expected.split()
