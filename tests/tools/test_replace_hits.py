"""Search, then replace."""

import random
import re
import subprocess

import pytest

from hashline_tools.hosts.packaged_ripgrep import executable
from hashline_tools.tools.grep import finding

from ..support.workspace import anchor_of, confirm, numbered, op, replace, rows

ARGS, STALE = "INVALID_ARGS", "HASHLINE_STALE_ANCHOR"
ALPHABETS = {"utf-8": "é中😀，", "utf-16": "é中😀，", "gbk": "中表說，", "cp932": "表ソあ、", "cp1252": "éüÉ€"}


def hits(search, new_text, **fields):
    return op("replace_hits", id=search.value.id, new_text=new_text, **fields)


@pytest.mark.parametrize("encoding", ALPHABETS)
def test_grep_and_replace_hits_agree_with_ripgrep_on_the_decoded_text(open_with, encoding):
    rng, letters = random.Random(encoding), ALPHABETS[encoding]
    atoms = [
        *letters,
        *"aAb .",
        r"\w",
        r"\W",
        r"\b",
        "[^a]",
        r"\p{Han}",
        r"\p{Lu}",
        ".+",
        "b?",
        "(a|.)",
        "^",
        "$",
        r"\\",
    ]
    for _ in range(40):
        # The first line keeps a legacy file from being valid UTF-8 by chance.
        lines = [letters, *("".join(rng.choices(letters + "aAb \\", k=rng.randrange(7))) for _ in range(8))]
        pattern = rng.choice(["".join(rng.choices(atoms, k=rng.randint(1, 3)))] * 3 + [r"\ba\b", "A", r"b\b"])
        ending, ignore_case = rng.choice(["\n", "\r\n"]), rng.random() < 0.3
        setting = None if encoding.startswith("utf") else encoding
        file = open_with("".join(line + ending for line in lines).encode(encoding), "d/f.txt", encoding=setting)

        def ripgrep(*flags, pattern=pattern, lines=lines, ignore_case=ignore_case):
            command = [executable(), "--no-config", *flags, *["-i"] * ignore_case, "-e", pattern]
            output = subprocess.run(command, input="\n".join([*lines, ""]).encode(), capture_output=True).stdout
            return re.sub(rb"<>(?=[\x80-\xbf])", b"", output).decode()  # it also replaces inside a character

        found = file.grep(pattern, ignore_case=ignore_case, path=rng.choice([None, "d/f.txt"]))
        listed = "".join(f"{anchor.partition('#')[0]}:{text}\n" for anchor, text in rows(found.text))
        assert listed == ripgrep("-n"), (pattern, lines)
        if listed:
            file.applies(hits(found, "<>"))
            assert file.data().decode(encoding) == ripgrep("--passthru", "-r", "<>").replace("\n", ending), (
                pattern,
                lines,
            )


@pytest.mark.parametrize(
    ("pattern", "new_text", "after"),
    [
        (r"(\w)=(\w)", "$2=${1}_$x $", "b=a_$x $\n"),
        (r"(?P<key>\w)=(?:\w)", "$key$$key$1_", "a$aa_\n"),
        (r"[(]|a", "$1", "$1=b\n"),
        (r"(x)?a", "<$1>", "<>=b\n"),
        ("=", "\n", "a\nb\n"),
    ],
)
def test_groups(open_with, pattern, new_text, after):
    file = open_with("a=b\n")
    file.applies(hits(file.grep(pattern), new_text))
    assert file.data().decode() == after


def test_a_group_that_the_pattern_lacks_is_refused(open_with):
    file = open_with("a\n")
    assert "are $1" in file.refuses(ARGS, hits(file.grep("(a)"), "$2"))
    assert "no search" in file.refuses(ARGS, op("replace_hits", id="s1ABCD", new_text="x"))


def test_hits_follow_their_lines_and_skip_leaves_one_even_among_twins(open_with):
    file = open_with("old\nx\nold\ny\nold\n")
    file.write("old\n", "g.txt")
    found = file.grep("old")
    _, second, third, other = (anchor for anchor, _ in rows(found.text))
    file.applies(op("prepend", lines="import old"), replace(third, "by hand"))
    assert "has changed" in file.refuses(STALE, hits(found, "new"))
    file.refuses(ARGS, hits(found, "new", skip=["f.txt:2#ZZZ"]))
    text = file.applies(hits(found, "new", skip=[f"f.txt:{second}", f"./f.txt:{third}"]))
    assert text == "Replaced 2 matches in 2 files: f.txt (1), g.txt (1)."
    assert (file.data(), file.data("g.txt")) == (b"import old\nnew\nx\nold\ny\nby hand\n", b"new\n")
    file.applies(op("undo"))
    file.applies(replace(other, "back"), file_path="g.txt")


def test_unlisted_hits_need_confirm_and_must_be_unchanged(open_with):
    file = open_with(numbered(60, "old {}"))
    file.write("old\n", "g.txt")
    found = file.grep("old")
    refusal = file.refuses("FS_NOT_OBSERVED", hits(found, "new"))
    assert "f.txt (60), g.txt (1)" in refusal
    file.write("old HUMAN\n", "g.txt")
    assert "confirm" not in file.refuses(STALE, confirm(refusal))
    file.write("old\nold, but not found then\n", "g.txt")
    file.applies(confirm(refusal))
    assert (file.data().count(b"new"), file.data("g.txt")) == (60, b"new\nold, but not found then\n")


def test_a_change_far_along_a_long_line_is_noticed(open_with):
    file = open_with("old " + "x" * 1500 + "\n", recover=True)
    found = file.grep("old")
    file.write("old " + "x" * 1500 + " old\n")
    file.refuses(STALE, hits(found, "new"))


def test_a_search_past_the_limit_has_no_id(open_with, monkeypatch):
    monkeypatch.setattr(finding, "MOST_HITS", 100)
    found = open_with(numbered(101)).grep("line")
    assert "too many for replace_hits" in found.text and not found.value.id and len(rows(found.text)) == 50


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_structural_hits_span_lines_nest_and_can_be_skipped(open_with, ending):
    file = open_with("f(f(1), 'é')\nf(\n  2,\n  3,\n)\nf(4)  # f(5)\n".replace("\n", ending), "m.py")
    file.write("f(x)\n", "notes.txt")
    found = file.grep("f($$$ARGS)", structural=True)
    assert len(rows(found.text)) == 6 and found.text.endswith("3 matches in 1 file.")
    file.applies(hits(found, "g(0, $$$ARGS)", skip=[anchor_of(found.text, "f(4)  # f(5)")]))
    assert file.data().decode() == "g(0, g(0, 1), 'é')\ng(0, 2,\n  3,)\nf(4)  # f(5)\n".replace("\n", ending)


def test_a_structural_pattern_that_is_not_code_is_refused(open_with):
    file = open_with("f(1)\n", "m.py")
    assert file.grep("f($A", structural=True).code == file.grep("f", structural=True, literal=True).code == ARGS


def test_secrets_are_searched_only_by_name(open_with):
    file = open_with("", ".git/HEAD")
    for name in ".env", ".env.local", "id_rsa", "tls/server.key", ".env.example", ".git/config":
        file.write("TOKEN\n", name)
    for glob in None, ".env*", "**/*":
        assert [found.path for found in file.grep("TOKEN", glob=glob).value.files] == [".env.example"]
    assert rows(file.grep("TOKEN", path=".env").text)
    (file.root / ".env.example").unlink()
    assert file.grep("TOKEN").text == "No matches found for TOKEN."


def test_no_matches_says_what_was_passed_over(open_with):
    file = open_with("dist/\n", ".gitignore")
    for name, data in {"dist/a.js": "word", ".hidden": "word", "a.bin": "\0word", "b.txt": "other"}.items():
        file.write(data, name)
    assert re.search(r"may match: \.hidden, a\.bin, dist/a\.js\.", file.grep("word").text)
    file.write("word\n".encode("utf-32"), "wide.txt")
    assert [found.path for found in file.grep("word").value.files] == ["wide.txt"]
    assert "no outline" in file.grep("other", block=True).text


def test_a_match_never_splits_a_character(open_with):
    file = open_with("é1\n")
    assert "part of a character" in file.refuses(ARGS, hits(file.grep(r"(?-u:\xA9)"), "N"))
    file.applies(hits(file.grep(r"\d*"), "N"))
    assert file.data().decode() == "NéN\n"


@pytest.mark.parametrize("pattern", ["$", r"\s*$", ";?$"])
def test_a_match_at_the_very_end_of_a_file_without_a_final_newline(open_with, pattern):
    file = open_with("a\n12:b")
    file.applies(hits(file.grep(pattern), ";"))
    assert file.data() == b"a;\n12:b;"


def test_hits_after_a_late_nul_are_found_too(open_with):
    file = open_with("old\n" + "x\n" * 100_000 + "\0\nold\n")
    file.applies(hits(file.grep("old"), "new"))
    assert file.data().count(b"new") == 2


def test_a_listed_hit_is_known_by_its_line_and_not_by_its_text(open_with):
    file = open_with("[a]\nport=80\nx=1\n[b]\ny=2\n", "f.ini", recover=True)
    found = file.grep("port=80")
    file.write("[a]\nx=1\n[b]\nport=80\ny=2\n")
    file.refuses(STALE, hits(found, "port=81"))


@pytest.mark.parametrize(
    ("name", "code", "pattern", "new_text", "dropped"),
    [
        ("m.js", "if (x) { a(); } else { b(); }", "if ($C) { $$$B }", "if (ok($C)) { $$$B }", "else b"),
        ("m.py", "from m import a, b", "from m import $A", "from n import $A", "b"),
        ("m.js", "var a = 1, b = 2;", "var $A = $B", "let $A = $B", "b 2"),
        ("m.py", "f(a,  # why\n  b)", "f($A, $B)", "f($B, $A)", "why"),
    ],
)
def test_code_that_a_structural_pattern_does_not_name_is_not_dropped_unasked(
    open_with, name, code, pattern, new_text, dropped
):
    file = open_with(code + "\n", name)
    refusal = file.refuses("HASHLINE_INVALID_PATCH", hits(file.grep(pattern, structural=True), new_text))
    assert f'also holds "{dropped}"' in refusal
    file.applies(confirm(refusal))


@pytest.mark.parametrize(
    ("name", "before", "pattern", "new_text", "after"),
    [
        ("m.js", "var a = {};\n", "var $A = $B", "let $A = $B", "let a = {};\n"),
        ("m.js", "var a = 1;\n", "var $A = $B", "let $A = $B;", "let a = 1;\n"),
        ("m.py", "f(a, a, g(1), 2)\n", "f($A, $A, $_, $$$)", "f($A)", "f(a)\n"),
        ("m.py", "if x:\n    f(1)\n", "f($A)", "with y:\n    f($A)", "if x:\n    with y:\n        f(1)\n"),
        ("run", "#!/usr/bin/env python3\nf(1)\n", "f($A)", "g($A)", "#!/usr/bin/env python3\ng(1)\n"),
        ("x.d/run", "#!/usr/bin/env python3\nf(1)\n", "f($A)", "g($A)", "#!/usr/bin/env python3\ng(1)\n"),
    ],
)
def test_a_structural_rewrite_keeps_what_stands_around_it(open_with, name, before, pattern, new_text, after):
    file = open_with(before, name)
    file.applies(hits(file.grep(pattern, structural=True), new_text))
    assert file.data().decode() == after


def test_hits_follow_a_file_that_the_session_renames(open_with):
    file = open_with("old\n")
    found = file.grep("old")
    file.applies({"op": "rename_file", "to_file": "sub/g.txt"})
    assert "sub/g.txt (1)" in file.applies(hits(found, "new"), dry_run=True)
    file.applies({"op": "undo"})
    assert "f.txt (1)" in file.applies(hits(found, "new"), dry_run=True)
    (file.root / "f.txt").unlink()
    assert file.refuses("FS_NOT_FOUND", hits(found, "new")).endswith("f.txt does not exist. Run grep again.")


def renamed(open_with):
    file = open_with("a\nold(1)\nb\nold(2)\nc\n")
    at = file.anchors()
    file.applies({"op": "replace_hits", "id": file.grep("old").value.id, "new_text": "new"})
    return file, at


def test_replaced_lines_keep_their_anchors(open_with):
    file, at = renamed(open_with)
    file.applies(op("append", at[2], lines="x"), op("replace_text", at[4], old_text="2", new_text="3"))
    file.applies(op("move", at[2]))
    assert file.data() == b"a\nx\nb\nnew(3)\nc\nnew(1)\n"


@pytest.mark.parametrize("end", [None, 2, 3])
def test_an_old_anchor_does_not_discard_a_replacement_unseen(open_with, end):
    file, at = renamed(open_with)
    refusal = file.refuses("HASHLINE_STALE_ANCHOR", op("replace", at[2], end=at.get(end), lines="old(5)"))
    assert ":new(1)" in refusal
    file.applies(confirm(refusal))
    assert file.data().startswith(b"a\nold(5)\n")


def test_undo_of_a_replacement_is_news_only_to_anchors_from_after_it(open_with):
    file, at = renamed(open_with)
    later = file.anchors(offset=4)
    file.applies(op("undo"))
    file.applies(op("replace", at[2], lines="x"))
    assert ":old(2)" in file.refuses("HASHLINE_STALE_ANCHOR", op("replace", later[4], lines="y"))


@pytest.mark.parametrize(
    ("new", "typed", "applies"),
    [
        ("new", "new(5)", True),
        ("new", "new(old)", False),
        ("new", "new(bold)", True),
        ("new", "x", False),
        ("older", "older()", True),
        ("o", "old", False),
        ("", "x", False),
        ("f", "if x", False),
        ("5", "8050", False),
    ],
)
def test_new_text_that_has_the_replacement_needs_no_confirm(open_with, new, typed, applies):
    file = open_with("a\nold(1)\nb\n")
    file.stored()
    at = file.anchors()
    file.applies({"op": "replace_hits", "id": file.grep("old").value.id, "new_text": new})
    assert file.edit(replace(at[1], typed, end=at[2])).is_error != applies


def test_the_result_counts_lines_as_grep_did_and_a_dry_run_claims_nothing(open_with):
    file = open_with("old(old)\nold\n")
    edit = {"op": "replace_hits", "id": file.grep("old").value.id, "new_text": "new"}
    assert "Would replace 3 matches in 1 file, on 2 lines:" in file.applies(edit, dry_run=True)
    assert file.applies(edit) == "Replaced 3 matches in 1 file, on 2 lines: f.txt (3)."


def test_another_op_of_the_call_can_show_that_the_replacement_is_kept(open_with):
    file, at = renamed(open_with)
    file.applies(replace(at[1], "helper()", end=at[3]), op("append", lines="def helper(): new(1)"))


@pytest.mark.parametrize(("typed", "applies"), [("preload(load)", True), ("prefetch(load)", False), ("load()", False)])
def test_a_replacement_inside_a_word_counts_by_that_word(open_with, typed, applies):
    file = open_with("a\nprefetch()\n")
    at = file.anchors()
    file.applies(hits(file.grep("fetch"), "load"))
    assert file.edit(op("replace", at[2], lines=typed)).is_error != applies


@pytest.mark.parametrize(("typed", "applies"), [("load(json.load(x))", True), ("fetch(json.load(x))", False)])
def test_a_line_that_is_moved_by_retyping_it_must_keep_the_replacement(open_with, typed, applies):
    file = open_with("fetch(json.load(x))\nlast\n")
    at = file.anchors()
    file.applies(hits(file.grep("fetch"), "load"))
    assert file.edit(op("replace", at[1], lines=[]), op("append", at[2], lines=typed)).is_error != applies


@pytest.mark.parametrize(
    ("line", "pattern", "new", "stale", "aware"),
    [
        ("self._cache.clear()", r"self\._", "self.", "self._cache.pop(1)", "self.cache.pop(1)"),
        ("get(u, verify=False)", r", verify=False\)", ")", "get(u, verify=False, n=5)", "get(u, n=5)"),
        ("f(unicode(name))", r"unicode\((\w+)\)", "$1", "f(unicode(name.strip()))", "f(name.strip())"),
        ("get(t=30)", r"t=(\d+)", "ms=${1}000", "get(t=45), get(ms=30000)", "get(1, ms=30000)"),
    ],
)
def test_text_that_has_a_word_which_the_replacement_dropped_is_stale(open_with, line, pattern, new, stale, aware):
    file = open_with(f"a\n{line}\n")
    at = file.anchors()
    file.applies(hits(file.grep(pattern), new))
    file.refuses("HASHLINE_STALE_ANCHOR", op("replace", at[2], lines=stale), dry_run=True)
    file.applies(op("undo"))
    file.applies(hits(file.grep(pattern), new))
    file.applies(op("replace", at[2], lines=aware))


def test_no_text_can_show_that_it_has_a_replacement_which_only_dropped_marks(open_with):
    file = open_with("a\nif (!ready) go()\n")
    at = file.anchors()
    file.applies(hits(file.grep("!ready"), "ready"))
    file.refuses("HASHLINE_STALE_ANCHOR", op("replace", at[2], lines="if (!(ready || forced)) go()"))


def test_a_refusal_names_the_hit_that_changed_and_not_its_twin(open_with):
    file = open_with("old\na\nold\n")
    at, found = file.anchors(), file.grep("old")
    file.applies(op("replace", at[1], lines="x"))
    assert "(line 1 then)" in file.refuses("HASHLINE_STALE_ANCHOR", hits(found, "new"))


def test_the_confirm_that_a_dry_run_offers_is_a_dry_run(open_with):
    file = open_with("old\n" * 60)
    refusal = file.refuses("FS_NOT_OBSERVED", hits(file.grep("old"), "new"), dry_run=True)
    assert "Would replace 60" in file.session.call("edit", refusal[refusal.rindex('{"file_path"') :]).text
    assert file.data() == b"old\n" * 60
