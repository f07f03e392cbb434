"""Calls with one meaning, content that was not meant, and refusals that point the right way."""

import json
import random

import pytest

from hashline_tools.text.splice import Splice
from hashline_tools.tools.arguments import required
from hashline_tools.tools.edit.op import ANCHOR, OPS, Op

from ..support.workspace import anchor_of, confirm, numbered, op, replace, rows

ARGS, PATCH, STALE = "INVALID_ARGS", "HASHLINE_INVALID_PATCH", "HASHLINE_STALE_ANCHOR"
EMPTY = {"pos": "", "end": "", "lines": [], "old_text": "", "new_text": "", "at": [], "all": False, "indent": 0}


@pytest.mark.parametrize(
    "arguments",
    [
        {"input": {"filePath": "f.txt", "oldString": "a", "newString": "b", "replaceAll": True}},
        {"name": "edit", "arguments": '{"path": "f.txt", "old_text": "a", "new_text": "b"}'},
        {"file_path": "f.txt", "edits": [], "old_string": "a", "new_string": "b", "description": "why"},
        {"edits": [{"filePath": "f.txt", "oldText": "a", "newText": "b"}]},
        {
            "file_path": "f.txt",
            "edits": [{**EMPTY, "op": "replace_text", "pos": "@", "old_text": "a", "new_text": "b"}],
        },
        {"file_path": "f.txt", "edits": [{**EMPTY, "op": "replace", "start": "@", "text": "b"}]},
        {"file_path": "f.txt", "edits": [{"op": "replace", "pos": "@", "lines": {"item": "b"}}]},
        {"file_path": "f.txt", "edits": [{**EMPTY, "op": "delete", "pos": "@"}, op("insert_after", "@", lines="b")]},
        {"file_path": "f.txt", "edits": [op("insert_before", "@", content="b"), op("delete", "@")]},
    ],
)
def test_each_shape_has_the_same_effect(open_with, arguments):
    file = open_with("a\n")
    result = file.session.call("edit", json.dumps(arguments).replace("@", file.anchors()[1]))
    assert file.data() == b"b\n", result.text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_the_stock_call_is_str_replace(open_with, ending, encoding):
    rng = random.Random(ending + encoding)
    for _ in range(150):
        text, old, new = (
            "".join(rng.choices("aab中\n\n", k=rng.randint(*sizes))) for sizes in ((4, 14), (1, 3), (0, 3))
        )
        text = f"top\n{text}"
        file = open_with(text.replace("\n", ending).encode(encoding), encoding="gbk" if encoding == "gbk" else None)
        file.read(encoding="gbk" if encoding == "gbk" else None)
        every, before = rng.random() < 0.6, file.data()
        result = file.edit({"old_string": old, "new_string": new, "replace_all": every})
        assert result.is_error != (text.count(old) == 1 or (every and old in text)), (text, old, new, result.text)
        expected = text if result.is_error else text.replace(old, new)
        assert file.data() == expected.replace("\n", ending).encode(encoding), (text, old, new)
        if file.data() != before:
            file.applies(op("undo"))
            assert file.data() == before, (text, old, new)


def test_two_changes_share_a_line_unless_they_overlap(open_with):
    file = open_with("one two\n")
    file.read()
    file.refuses(PATCH, {"old_string": "one t", "new_string": "x"}, {"old_string": "two", "new_string": "y"})
    file.applies({"old_string": "two", "new_string": "2"}, {"old_string": "one", "new_string": "1"})
    assert file.data() == b"1 2\n"


@pytest.mark.parametrize(("name", "lines"), [("f.txt", '["x"]'), ("f.txt", "[]"), ("f.json", '["x", "y"]')])
def test_a_string_that_may_be_an_array_or_a_line_is_refused(open_with, name, lines):
    file = open_with("1\n", name)
    assert "ambiguous" in file.refuses(ARGS, op("replace", file.anchors()[1], lines=lines))
    file.applies(op("replace", file.anchors()[1], lines=f"  {lines}"))


def test_an_unknown_key_can_be_confirmed_away_unless_it_holds_an_anchor(open_with):
    file = open_with("a\nb\n")
    at = file.anchors()
    assert "confirm" not in file.refuses(ARGS, op("append", anchor=at[1], lines="x"))
    assert "confirm" not in file.refuses(ARGS, op("append", pos=None, lines="x") | {"pos": 0})
    file.applies(confirm(file.refuses(ARGS, replace(at[1], "x", regex=True))))
    assert file.data() == b"x\nb\n"


def test_an_insert_beside_lines_that_move_away_is_refused(open_with):
    file = open_with(numbered(5))
    at = file.anchors()
    file.refuses(PATCH, op("move", at[1], end=at[2]), op("append", at[2], lines="x"))


def test_an_unanchored_text_can_be_confirmed(open_with):
    file = open_with("a\nb\n")
    file.read()
    file.applies(confirm(file.refuses(ARGS, op("replace_text", old_text="b", new_text="B"))))
    assert file.data() == b"a\nB\n"


@pytest.mark.parametrize(
    "comment",
    [
        "// ... existing code ...",
        "# rest of the code remains the same",
        "/* ... */",
        "{/* ... other fields unchanged ... */}",
        "<!-- rest of file -->",
        "// 其余代码不变",
    ],
)
@pytest.mark.parametrize("stock", [False, True])
def test_a_comment_for_omitted_code_needs_confirm(open_with, comment, stock):
    file = open_with(numbered(8))
    at = file.anchors()
    edit = replace(at[1], "first", comment, end=at[8])
    refusal = file.refuses(PATCH, {"old_string": numbered(8), "new_string": f"first\n{comment}\n"} if stock else edit)
    file.applies(confirm(refusal))
    assert file.data().decode() == f"first\n{comment}\n"


@pytest.mark.parametrize(
    "lines",
    [
        ["# The rest of the list is sorted by the caller."],
        ["# existing users keep their ids"],
        ["    ..."],
        ["<parameter>", "</parameter>"],
        ["1: one", "NB: two", "three"],
        ["-1,", "+2,"],
    ],
)
def test_what_only_looks_suspect_is_content(open_with, lines):
    file = open_with(numbered(8))
    at = file.anchors()
    assert "Warning" not in file.applies(replace(at[1], *lines, end=at[8]))


def test_a_number_column_is_a_pasted_row(open_with):
    file = open_with("a\nb\nc\n")
    at = file.anchors()
    file.refuses(PATCH, replace(at[2], "2: B", "3: c", end=at[3]))


@pytest.mark.parametrize(
    ("name", "text", "edit", "warning"),
    [
        ("Makefile", "all:\n\tcc a.c\n", lambda at: op("append", at[2], lines="    strip a"), "needs a tab"),
        (
            "a.c",
            "int f() {\n  a();\n\n  b();\n}\n",
            lambda at: replace(at[2], "  c();", "", "  b();"),
            "repeats line 6",
        ),
        ("a.txt", "x = 5\u00a0kg; y = 1\n", lambda at: replace(at[1], "x = 5 kg; y = 2"), "U+00A0"),
        (
            "a.py",
            's = """a\nb"""\nt = 1\n',
            lambda at: op("wrap", at[1], end=at[2], indent=4, before="if 1:"),
            "string",
        ),
        ("a.sh", "cat <<E\nb\nE\n", lambda at: op("wrap", at[1], end=at[3], indent=2), "heredoc"),
        (
            "a.go",
            "package a\n\n// F does.\nfunc F() {\n}\n\nvar x int\n",
            lambda at: replace(at[4], end=at[5]),
            "comment",
        ),
    ],
)
def test_what_may_be_meant_is_written_with_a_warning(open_with, name, text, edit, warning):
    file = open_with(text, name)
    assert warning in file.applies(edit(file.anchors())).partition("Warning:")[2]


def test_a_rewritten_line_is_shown_as_its_whole_statement(open_with):
    arguments = [f"argument_{number}," for number in range(9)]
    file = open_with(f"start()\ncall({' '.join(arguments)})\nend()\n", "m.py")
    at = file.anchors()
    file.write("start()\ncall(\n" + "".join(f"    {each}\n" for each in arguments) + ")\nend()\n")
    assert anchor_of(file.refuses("FS_STALE_VERSION", replace(at[2], "x")), ")")


@pytest.mark.parametrize(
    ("line", "old", "named"),
    [
        ("\tif x:", "    if x:", "a tab"),
        ("a\u200bb", "ab", "U+200B"),
        ("it’s", "it's", "U+2019"),
        ("e\u0301", "é", "NFD"),
    ],
)
def test_a_character_that_cannot_be_seen_is_named(open_with, line, old, named):
    file = open_with(f"top\n{line}\n")
    file.read()
    refusal = file.refuses(STALE, {"old_string": old, "new_string": "x"})
    assert named in refusal and anchor_of(refusal, line)


def test_a_missing_path_gets_its_near_names_in_any_part(open_with):
    file = open_with("a\n", "src/My_Utils/reader.py")
    assert "Did you mean src/My_Utils/reader.py?" in file.read("src/my-utils/raeder.py").text
    assert "src/My_Utils/reader.py" in file.edit(op("append", lines="x"), file_path="src/My_Utils/reader.ts").text
    assert "mean" not in file.read("nothing/like.it").text


@pytest.mark.parametrize("streamed", [1, 1 << 20])
@pytest.mark.parametrize(
    ("data", "told"),
    [
        ("a\r\nb\r\n", "has CRLF line endings;"),
        ("a\r\nb\n", "mixed"),
        ("a\r\nb", "CRLF line endings and no final"),
        ("a\n", ""),
    ],
)
def test_the_footer_tells_how_lines_end(open_with, data, told, streamed):
    after_footer = open_with(data, read_stream_min_size=streamed).read().text.partition("lines)")[2]
    assert told in after_footer and bool(told) == ("The file has" in after_footer)


def test_a_diff_keeps_the_unchanged_inside_of_a_range(open_with):
    file = open_with(numbered(30))
    at = file.anchors()
    diff = file.session.edit(
        "f.txt", [replace(at[1], "first", *numbered(29).split("\n")[1:-1], "last", end=at[30])]
    ).diff
    assert [line for line in diff.split("\n")[2:] if line[:1] in ("-", "+")] == [
        "-line 1",
        "+first",
        "-line 30",
        "+last",
    ]


def test_a_new_op_takes_one_class(open_with, monkeypatch):
    monkeypatch.setitem(OPS, "shout", None)

    class Shout(Op):
        name = "shout"
        usage = "Upper-cases a line."
        pos = required(ANCHOR)

        def lower(self, plan):
            draft = plan.draft(self.file_path)
            if (line := draft.find.line(self.pos)) is not None:
                plan.splice(draft, line, line + 1, Splice(line, line + 1, [draft.text.raw(line, line + 1)[0].upper()]))

    file = open_with("a\nb\n")
    assert "- shout: pos. Upper-cases a line." in file.session.tools()[1]["description"]
    assert 'needs "pos"' in file.refuses(ARGS, op("shout"))
    assert rows(file.applies(op("shout", file.anchors()[2])))[1][1] == "B"
    file.applies(op("undo"))
    assert file.data() == b"a\nb\n"


@pytest.mark.parametrize("key", ["line", "insert_line"])
def test_line_zero_under_an_unknown_key_is_not_taken_for_no_address(open_with, key):
    file = open_with("a\n")
    assert key in file.refuses("INVALID_ARGS", {"op": "insert_after", key: 0, "lines": ["top"]})


@pytest.mark.parametrize(("old", "new"), [("it’s", "it's"), ("it's", "it’s")])
def test_a_look_alike_is_noticed_either_way(open_with, old, new):
    file = open_with(f'say("{old} here", 1)\n', "m.py")
    assert "where it had" in file.applies(replace(file.anchors()[1], f'say("{new} here", 2)'))
