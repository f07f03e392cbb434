"""Anchors through the session's own edits, the exceptions, and `confirm`."""

import pytest

from hashline_tools import Config, Session

from ..support.workspace import anchor_of, confirm, numbered, op, replace, rows

STALE, VERSION = "HASHLINE_STALE_ANCHOR", "FS_STALE_VERSION"


@pytest.fixture(params=[False, True], ids=["strict", "recover"])
def file(open_with, request):
    file = open_with(numbered(20, "{}"), recover=request.param)
    file.at = file.anchors()
    return file


def numbers(file):
    return file.data().decode().split()


@pytest.mark.parametrize(
    "insert",
    [
        lambda at: op("append", at[5], lines="new"),
        lambda at: op("prepend", at[6], lines="new"),
        lambda at: op("copy", at[18], to=at[5]),
        lambda at: op("move", at[18], to=at[5]),
        lambda at: op("wrap", at[6], before="new"),
        lambda at: {"old_string": "\n5\n", "new_string": "\n5\nnew\n"},
    ],
)
def test_an_anchor_does_not_last_on_a_side_where_lines_were_inserted(file, insert):
    at = file.at
    file.applies(insert(at))
    for edit in (
        op("append", at[5], lines="x"),
        op("prepend", at[6], lines="x"),
        op("copy", at[1], to=at[5]),
        op("move", at[3], end=at[5]),
        replace(at[6], "x", end=at[8]),
    ):
        assert "since inserted" in (refusal := file.refuses(STALE, edit))
        assert file.edit(confirm(refusal), dry_run=True).value.files
    file.applies(op("prepend", at[5], lines="x"), op("append", at[6], lines="y"))
    file.applies(replace(at[5], "five"), replace(at[6], "six"))


def test_an_inserted_line_that_is_rewritten_still_counts_and_one_that_is_gone_does_not(file):
    text = file.applies(op("append", file.at[5], lines="new"))
    text = file.applies(replace(anchor_of(text, "new"), "newer"))
    assert "newer" in file.refuses(STALE, op("move", file.at[3], end=file.at[5]))
    file.applies(replace(anchor_of(text, "newer")))
    file.applies(op("move", file.at[3], end=file.at[5]))


def test_a_rewrite_does_not_bring_back_a_deleted_line_but_a_deletion_goes_through(file):
    file.applies(replace(file.at[4]))
    file.applies(replace(file.at[12]))
    file.refuses(STALE, replace(file.at[2], "2", "3", "4", "5", "six", end=file.at[6]))
    file.applies(replace(file.at[10], end=file.at[14]))


def test_the_newer_end_dates_a_range_and_a_result_settles_nothing(file):
    text = file.applies(replace(file.at[4], "fix"))
    file.refuses(STALE, replace(file.at[1], end=file.at[7]), dry_run=True)
    file.applies(replace(file.at[12], "fix 2"))
    assert anchor_of(text, "3") != file.at[3]
    text = file.applies(replace(file.at[16], "fix 3"))
    file.applies(replace(file.at[9], end=anchor_of(text, "15")))
    assert numbers(file)[7:10] == ["8", "fix", "3"]


def test_lines_moved_into_a_range_are_newer_but_a_range_that_moved_whole_is_not(file):
    file.applies(op("move", file.at[18], to=file.at[3]))
    assert anchor_of(file.refuses(STALE, replace(file.at[2], end=file.at[5])), "18")
    file.applies(op("move", file.at[8], end=file.at[14], to="start"))
    file.applies(replace(file.at[9], "x", end=file.at[13]))
    assert numbers(file)[:4] == ["8", "x", "14", "1"]


def test_what_undo_brings_back_is_newer_only_than_the_undone_edits_anchors(file):
    text = file.applies(replace(file.at[4], end=file.at[6]))
    assert f"Reversed: replace {file.at[4]}..{file.at[6]}." in file.applies(op("undo"))
    assert anchor_of(file.refuses(STALE, replace(anchor_of(text, "3"), end=anchor_of(text, "7"))), "5")
    file.applies(replace(file.at[5], "five"))


def test_hashline_edit_is_the_sessions_own_and_can_be_undone(file):
    page = file.session.call("hashline_read", {"path": "f.txt"}).data()
    edit = {"revision": page["revision"], "operation": "insert_after", "start": page["lines"][0], "text": "new"}
    assert file.session.call("hashline_edit", {"path": "f.txt", **edit}).data()["changed"]
    assert "Recovered" not in file.applies(replace(file.at[9], "nine"))
    file.applies(op("undo"))
    file.applies(op("undo"))
    assert file.data().decode() == numbered(20, "{}")


def test_a_whole_batch_sent_again_is_not_applied_twice(file):
    batch = [op("append", lines="end"), op("copy", file.at[2], to="start"), {"old_string": "20", "new_string": "200"}]
    for edit in batch:
        file.applies(edit)
    for edit in batch:
        assert "already applied" in file.refuses(STALE, edit)
    file.read()
    file.applies(batch[0])


def test_a_call_whose_effect_is_gone_can_be_sent_again(file):
    there, back = {"old_string": "13", "new_string": "x"}, {"old_string": "x", "new_string": "13"}
    for edit in there, back, there, op("undo"), there:
        file.applies(edit)
    assert "x" in numbers(file)


def test_an_anchor_outlasts_an_outside_change_that_leaves_its_place_alone(open_with):
    file = open_with(numbered(20))
    at = file.anchors()
    file.applies(op("prepend", lines="top"))
    file.write(file.data() + b"more\n")
    file.grep("more")
    file.applies(replace(at[5], "five"))


def test_a_range_from_before_a_restart_is_shown_whole_before_fresh_ends_are(open_with):
    file = open_with(numbered(30))
    at = file.anchors()
    file.session = Session(file.root)
    file.write(numbered(30).replace("line 15", "HUMAN"))
    file.grep("line 30")
    assert "HUMAN" in file.refuses(STALE, replace(at[5], end=at[25]))
    assert "confirm" not in file.refuses(STALE, replace(at[5], end=at[25]))


def test_a_renumbered_anchor_is_told_its_own(file):
    file.applies(op("prepend", lines="top"))
    assert f"{file.at[10]} follows its line" in file.refuses(STALE, replace("11" + file.at[10][2:], "x"))


@pytest.mark.parametrize("signature", ["def a():", "def a(x):"])
@pytest.mark.parametrize("stored", [False, True])
def test_a_unique_line_is_not_followed_into_another_function(open_with, stored, signature):
    file = open_with("def a():\n    one()\n    only()\n\ndef z():\n    pass\n", "m.py", recover=True)
    file.stored() if stored else None
    at = file.anchors()
    file.write(f"{signature}\n    two()\n\ndef b():\n    only()\n\ndef z():\n    pass\n")
    assert "confirm" not in file.refuses(STALE, replace(at[3], "    x()"))
    file.applies(replace(at[6], "    return"))


def test_a_successor_comes_with_the_head_of_its_block(open_with):
    file = open_with("class A:\n    def f(self):\n" + numbered(30, "        x = {}"), "m.py")
    at = file.anchors()
    file.write(b"import os\n" + file.data())
    shown = [text for _, text in rows(file.refuses(VERSION, replace(at[20], "        y")))]
    assert "    def f(self):" in shown and "class A:" in shown


@pytest.fixture
def refused(open_with):
    """A file with an edit that an outside change has refused."""
    file = open_with(numbered(20))
    file.at = file.anchors()
    file.write("top\n" + numbered(20))
    file.refusal = file.refuses(VERSION, op("append", file.at[9], lines="new"))
    return file


def test_confirm_binds_lines_and_is_spent_once(refused):
    refused.write("higher\n" + refused.data().decode())
    refused.read()
    assert "+new" in refused.applies(confirm(refused.refusal), dry_run=True)
    refused.applies(confirm(refused.refusal))
    assert b"line 9\nnew\n" in refused.data()
    assert "already applied" in refused.refuses("INVALID_ARGS", confirm(refused.refusal))


def test_confirm_dies_with_a_resend_or_a_restart_and_is_alone(refused):
    refused.refuses("INVALID_ARGS", confirm(refused.refusal), op("append", lines="x"))
    assert Session(refused.root, Config()).call("edit", confirm(refused.refusal)).code == "INVALID_ARGS"
    refused.applies(op("append", anchor_of(refused.refusal, "line 9"), lines="new"))
    refused.read()
    refused.refuses("INVALID_ARGS", confirm(refused.refusal))


def test_confirm_waives_only_what_its_refusal_showed(file):
    file.applies(replace(file.at[4], "first"))
    refusal = file.refuses(STALE, replace(file.at[2], "x", end=file.at[12]))
    file.applies(replace(file.at[9], "second"))
    again = file.refuses(STALE, confirm(refusal))
    assert anchor_of(again, "second")
    file.applies(confirm(again))
    assert numbers(file)[:3] == ["1", "x", "13"]


def test_no_confirm_while_the_doubtful_rows_do_not_fit(open_with):
    file = open_with("top\n.\nmiddle\n..\nbottom\n")
    at = file.anchors()
    file.write("top\n.\n" + numbered(2000) + "..\nbottom\n")
    assert "confirm" not in file.refuses(VERSION, replace(at[1], end=at[5]))


@pytest.mark.parametrize("replace_all", [False, True])
def test_confirm_of_a_stock_edit_binds_the_lines_that_it_showed(open_with, replace_all):
    file = open_with("def a():\n    return 1\n", "m.py")
    file.read()
    file.write("# note\ndef a():\n    return 1\n")
    refusal = file.refuses(
        "FS_STALE_VERSION", {"old_string": "return 1", "new_string": "x", "replace_all": replace_all}
    )
    file.write(f"# note\ndef a():\n    return {2 - replace_all}\ndef b():\n    return 1\n")
    again = file.refuses("HASHLINE_STALE_ANCHOR", confirm(refusal))
    assert "def b" in again
    file.applies(confirm(again))
    assert file.data().endswith(b"def b():\n    x\n")


def test_an_insert_made_by_retyping_a_neighbour_still_grows_the_edge(open_with):
    file = open_with("def a():\n    head()\n\ndef b():\n    pass\n", "m.py")
    anchors = file.anchors()
    file.applies(replace(anchors[3], "    tail()", ""))
    assert "tail()" in file.refuses("HASHLINE_STALE_ANCHOR", op("move", anchors[1], end=anchors[2]))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "it('adds', () => {\n  only\n});\n",
            "it('adds', async () => {\n  b\n});\nit('new', async () => {\n  only\n});\n",
        ),
        ("def inner():\n    only\n", "def helper():\n    only\nif x:\n    def inner():\n        helper()\n"),
        ("interface A {\n  only\n}\n", "interface Base {\n  only\n}\ntype A =\n  | Base;\n"),
        ("const f = (a) => {\n  only\n};\n", "const f = <T = U>(a) => {\n  b\n};\ntype R = {\n  only\n};\n"),
        ("def a():  # '''\n    only\n", "def a(b):  # '''\n    b\ndef c():  # '''\n    only\n"),
    ],
)
def test_a_line_is_not_followed_out_of_a_block_whose_head_was_rewritten(open_with, stored, before, after):
    file = open_with(before, "m.ts", recover=True)
    file.stored() if stored else None
    at = file.anchors()
    file.write(after)
    file.refuses(STALE, replace(at[2], "x"))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("class A:\n  def f():\n    only\n", 'class A:\n  q = """\nselect\n"""\n  def f():\n    only\n'),
        ('class A:\n  q = """\nselect\n""" + b\n  def f():\n    only\n', "class A:\n  def f():\n    only\n"),
        ("pub trait T {\n  only\n}\n", "pub(crate) trait T {\n  only\n}\n"),
        ("fn f(\n) -> A {\n  only\n}\n", "fn f(\n) -> A<\n  B,\n> {\n  only\n}\n"),
    ],
)
def test_a_line_that_stays_in_its_block_is_followed(open_with, stored, before, after):
    file = open_with(before, "m.rs", recover=True)
    file.stored() if stored else None
    (anchor,) = [anchor for anchor, text in rows(file.read().text) if "only" in text]
    file.write(after)
    file.applies(op("replace_text", anchor, old_text="only", new_text="x"))
    assert file.data().decode() == after.replace("only", "x")


def test_a_refusal_says_where_the_change_was_and_whose(open_with):
    file = open_with(numbered(40))
    at = file.anchors()
    file.write(numbered(40).replace("line 30\n", "thirty\n"))
    assert "since you last saw it, at line 30." in file.refuses(VERSION, replace(at[3], "x"))
    assert "outside this session, at line 30." in file.refuses(STALE, op("move", at[20], end=at[35]))
    assert "You have" not in file.refuses(STALE, replace(at[30], "x"))
    file.applies(replace(at[3], "x"))
    assert "You have since written line 3." in file.refuses(STALE, replace(at[3], "y"))


@pytest.fixture(params=["wrap", "move"])
def shifted(open_with, request):
    file = open_with("if a:\n    b()\nc()\nd()\ne()\nz()\n", "m.py")
    file.stored()
    file.at = at = file.anchors()
    file.shift = op(request.param, at[3], end=at[5], indent=4, **({"to": at[1]} if request.param == "move" else {}))
    file.applies(file.shift)
    return file


def test_lines_that_were_only_indented_keep_their_anchors(shifted):
    at = shifted.at
    shifted.applies(op("replace_text", at[3], old_text="c", new_text="C"))
    shifted.applies(replace(at[4], "    D()"), op("append", at[4], lines="    x()"), replace(at[5]))
    assert b"\n    C()\n    D()\n    x()\n" in shifted.data() and b"e()" not in shifted.data()


@pytest.mark.parametrize(
    "edit",
    [
        lambda at: replace(at[4], "D()"),
        lambda at: replace(at[3], "D()", end=at[4]),
        lambda at: op("append", at[4], lines="x()"),
        lambda at: op("replace_text", at[4], old_text="d()", new_text="d()\nx()"),
        lambda at: op("wrap", at[4], indent=4, before="    if x:"),
    ],
)
def test_but_text_typed_for_their_old_indentation_needs_confirm(shifted, edit):
    refusal = shifted.refuses(STALE, edit(shifted.at))
    assert "changed the indentation" in refusal
    shifted.applies(confirm(refusal))


def test_an_indent_is_not_applied_twice_after_a_read_elsewhere(shifted):
    shifted.read(offset=6)
    shifted.refuses(STALE, shifted.shift)


def test_a_range_around_lines_that_were_indented_does_not_discard_that(shifted):
    assert "would discard" in shifted.refuses(STALE, replace(shifted.at[1], "x", end=shifted.at[6]))


@pytest.mark.parametrize(
    ("name", "first", "applies"),
    [
        *(("m.py", first, True) for first in (["    a()", ""], ["    a()"], ["    if x:", "        a()"])),
        *(("m.py", [first], False) for first in ("    @cache", "    # why z", "  if x:", "    y = \\")),
        ("m.py", ["    a(", "        1,", "    )"], True),
        ("m.py", ["    @needs(", "        1,", "    )"], False),
        ("m.py", ["    @needs(1,", "           2)"], False),
        ("m.ts", ["    @Input({", "      a: 1,", "", "    })"], False),
        ("m.rs", ["    #[cfg(any(", "        unix,", "    ))]"], False),
        ("m.c", ["    /* Why", "    z. */"], False),
        ("m.md", ["    a", ""], True),
        ("m.md", ["    a"], False),
    ],
)
def test_a_second_prepend_follows_the_first_unless_that_is_attached_to_the_line(open_with, name, first, applies):
    file = open_with("    z()\n", name)
    at = file.anchors()
    file.applies(op("prepend", at[1], lines=first))
    assert file.edit(op("prepend", at[1], lines=["    b()"])).is_error != applies
    assert file.data().decode().split("\n") == [*first, *["    b()"] * applies, "    z()", ""]


@pytest.mark.parametrize(
    ("name", "kind", "lines", "applies"),
    [
        ("m.py", "append", ["", "", "def g(): ..."], True),
        ("m.py", "append", ["", "    tail()"], False),
        ("m.py", "append", ["f.cache = {}"], False),
        ("m.md", "append", ["", "More of this section."], False),
        ("m.py", "prepend", ["def e(): ...", ""], True),
        ("m.py", "prepend", ["@cache"], False),
    ],
)
def test_a_range_leaves_out_a_new_neighbour_only_if_that_stands_apart(open_with, name, kind, lines, applies):
    file = open_with("def f():\n    a()\n", name)
    at = file.anchors()
    file.applies(op(kind, at[2 if kind == "append" else 1], lines=lines))
    assert file.edit(replace(at[1], "new", end=at[2])).is_error != applies


def test_one_refusal_is_enough_when_the_ends_have_their_first_anchors_again(open_with):
    file = open_with("".join(f"v{n}\n" for n in range(1, 21)))
    first = file.anchors()
    fixed = file.applies(replace(first[10], "FIX"), op("prepend", lines=["top"]))
    second = {**file.anchors(offset=4, limit=1), **file.anchors(offset=18, limit=1)}
    file.applies(replace(anchor_of(fixed, "top")))
    for line in 3, 17:
        assert file.anchors(offset=line, limit=1) == {line: first[line]}
    assert "FIX" in file.refuses(STALE, replace(second[4], "x", end=second[18]))
    file.applies(replace(first[3], "x", end=first[17]))


def test_a_range_that_starts_with_a_blank_line_stands_apart_itself(open_with):
    file = open_with("a()\n\nz()\n", "m.py")
    at = file.anchors()
    file.applies(op("append", at[1], lines=["b()"]))
    file.applies(replace(at[2], end=at[3]))
    assert file.data() == b"a()\nb()\n"


@pytest.mark.parametrize("carry", [{"op": "move", "indent": 2}, {"op": "move"}, {"op": "wrap", "before": ["{"]}])
def test_lines_keep_their_anchors_when_a_patch_goes_along_with_them(open_with, carry):
    file = open_with("a\nb\nc\nd\ne\n")
    at, indent = file.anchors(), " " * carry.get("indent", 0)
    file.applies({**carry, "pos": at[1], "end": at[4]}, op("replace_text", at[2], old_text="b", new_text="FIX"))
    file.applies(replace(at[4], indent + "D"))
    assert "FIX" in file.refuses(STALE, replace(at[1], indent + "x", end=at[3]))
    for _ in range(2):
        file.applies(op("undo"))
    file.applies(replace(at[1], "x", end=at[3]))
    assert file.data() == b"x\nd\ne\n"


def test_an_insert_at_the_edge_of_a_block_that_was_indented_needs_confirm(open_with):
    file = open_with("for x in xs:\n    a(x)\ndone()\n", "m.py")
    at = file.anchors()
    file.applies(op("wrap", at[1], end=at[3], indent=4, before="def f():"))
    assert "changed the indentation" in file.refuses(STALE, op("prepend", at[3], lines="    b(x)"))


def test_an_indent_is_known_as_a_repeat_after_an_outside_change(shifted):
    shifted.write(shifted.data() + b"more()\n")
    assert "already applied" in shifted.refuses(VERSION, shifted.shift)


@pytest.mark.parametrize(
    ("old", "new", "applies"),
    [
        ("1\n\ndef save", "10\n\n@admin\ndef save", False),
        ("1\n\ndef save", "10\n@admin\ndef save", False),
        ("2\n\ndef show()", "2\n    log()\n\ndef show(x)", False),
        ("    return 1\n\n", "    a = 1\n    return a\n\n", True),
        ("\ndef show():\n", "\ndef show(x):\n    log()\n", True),
    ],
)
def test_an_insert_inside_a_larger_rewrite_grows_the_edge(open_with, old, new, applies):
    file = open_with("def load():\n    return 1\n\ndef save():\n    return 2\n\ndef show():\n    return 3\n", "m.py")
    at = file.anchors()
    file.applies({"old_string": old, "new_string": new})
    assert file.edit(op("move", at[4], end=at[5], to="start")).is_error != applies


@pytest.mark.parametrize("as_stock", [False, True])
def test_confirm_dies_with_a_resend_that_finds_the_text_in_another_way(open_with, as_stock):
    file = open_with("import os\nx = 1\n")
    at, texts = file.anchors(), {"old_text": "import os", "new_text": "import os\nimport re"}
    refusal = file.refuses("INVALID_ARGS", op("replace_text", **texts))
    file.applies(texts if as_stock else op("replace_text", at[1], **texts))
    assert "already applied" in file.refuses("INVALID_ARGS", confirm(refusal))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("edit", [op("rename_file", to_file="g.txt"), op("delete_file")], ids=["rename", "delete"])
def test_a_resend_is_still_known_once_a_rename_or_deletion_is_undone(open_with, edit, stored):
    file = open_with("a\n")
    file.stored() if stored else None
    file.read()
    for each in (first := op("append", lines="b")), edit, op("undo"):
        file.applies(each)
    assert "already applied" in file.refuses(STALE, first)


@pytest.mark.parametrize(
    ("old", "new", "line", "now"),
    [
        ("port = 80\ndebug", "port = 81\ndebug\n[admin]\nport = 90\ndebug", 2, None),
        ("  return 1\n}", "  return g()\n}\ng() {\n  return 2\n}", 2, None),
        ("@skip\ndef a()", "@skip\ndef new()\n@skip\ndef a(x)", 1, None),
        ("@skip\ndef a()", "@skip\ndef new()\n@skip\ndef a()", 1, 3),
        ("@skip\ndef a()\n@skip\ndef b()", "@skip\ndef b()", 1, None),
        ("@skip\ndef a()\n@skip\ndef b()", "@skip\ndef b()", 3, 1),
        ("  return 1\n}\n\nh() {", "  return 1\n}\n\ng() {\n}\n\nh() {", 2, 2),
        ("{\n  a: 1", "{\n  new: 0\n},\n{\n  a: 2", 1, None),
        ("a\nb\nc", "a\nB\nc", 3, 3),
    ],
)
def test_an_anchor_in_the_context_of_a_stock_edit_never_passes_to_a_twin(open_with, old, new, line, now):
    file = open_with(f"{old}\nlast\n")
    at = file.anchors()
    file.applies({"old_string": old, "new_string": new})
    result = file.edit(replace(at[line], "HERE"))
    assert (None if result.is_error else file.data().decode().split("\n").index("HERE") + 1) == now


FUNCTIONS = "def a():\n    return 1\n\ndef b():\n    log()\n\ndef c():\n    return 3\n"


@pytest.mark.parametrize("recover", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "applies"),
    [
        ("log()\n", "log()\n\n    commit()\n", False),
        ("log()\n", "log()\n    commit()\n", False),
        ("log()\n", "log()\n\nelse: commit()\n", False),
        ("def b", "@public\ndef b", False),
        ("def c():", "def c(x):", True),
    ],
)
def test_a_range_does_not_leave_behind_what_someone_else_added_to_it(open_with, recover, old, new, applies):
    file = open_with(FUNCTIONS, "m.py", recover=recover)
    at = file.anchors()
    file.write(FUNCTIONS.replace(old, new))
    file.grep("return 1")
    result = file.edit(op("move", at[4], end=at[5], to="start"))
    assert ("seems to belong with" in result.text, result.is_error) == (not applies, not applies)
    if not applies:
        assert ("@public" if "@" in new else "commit()") in result.text
        file.applies(confirm(result.text))


def test_nor_what_the_session_added_to_it_beyond_a_blank_line(open_with):
    file = open_with(FUNCTIONS, "m.py")
    at = file.anchors()
    file.applies(op("append", at[6], lines=["    commit()", ""]))
    assert "since inserted lines 7-8" in file.refuses(STALE, op("move", at[4], end=at[5], to="start"))


def test_a_prepend_does_not_take_a_decorator_that_someone_else_added(open_with):
    file = open_with(FUNCTIONS, "m.py", recover=True)
    at = file.anchors()
    file.write(FUNCTIONS.replace("def b", "@public\ndef b"))
    assert "@public" in file.refuses(STALE, op("prepend", at[4], lines=["def helper(): ...", ""]))


def test_a_repeat_says_where_an_outside_change_may_have_reverted_it(open_with):
    file = open_with("x = 1\n")
    file.read()
    call = op("create_file", file_path="new.txt", lines="y"), {"old_string": "1", "new_string": "2"}
    file.applies(*call)
    assert "reverted" not in file.refuses(STALE, *call)
    file.write("x = 1\n")
    assert "reverted its part in f.txt" in file.refuses(STALE, *call)


@pytest.mark.parametrize(("kept", "applies"), [([], True), (["def g(): ..."], False)])
def test_an_insert_of_which_only_blank_lines_are_left_stops_no_append(open_with, kept, applies):
    file = open_with("import a\nlast\n", "m.py")
    at = file.anchors()
    result = file.applies(op("append", at[1], lines=["", *kept, "def f(): ..."]))
    file.applies(op("move", anchor_of(result, "def f(): ..."), to_file="other.py"))
    assert file.edit(op("append", at[1], lines="import b")).is_error != applies


def test_a_retired_anchor_needs_only_confirm_in_the_file_that_its_line_went_to(open_with):
    file = open_with("a\nb\n")
    first = file.anchors()
    file.applies(op("prepend", lines="top"))
    file.applies(op("move", file.anchors()[3], to_file="other.txt"))
    refusal = file.refuses(STALE, replace(first[2], "B", file_path="other.txt"))
    file.applies(confirm(refusal))
    assert file.data("other.txt") == b"B\n"
