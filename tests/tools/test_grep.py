"""grep, on the packaged ripgrep."""

import re

import pytest

from hashline_tools.hosts.local import LocalHost
from hashline_tools.tools.grep import ripgrep

from ..support.systems import WINDOWS
from ..support.workspace import anchor_of, numbered, op, replace, rows, run_command


def paths(result):
    return [file.path for file in result.value.files]


def test_the_format_and_a_hit_is_editable_unread(open_with):
    files = open_with(numbered(9), "b.txt")
    files.write("line 8\n", "a/c.txt")
    result = files.grep("line [28]", context=1)
    first, second = open_with(files.data(), "b.txt").anchors(), files.anchors("a/c.txt")
    shown = ["\n".join(f"{first[n]}:line {n}" for n in region) for region in ((1, 2, 3), (7, 8, 9))]
    assert (
        result.text == f"a/c.txt:\n{second[1]}:line 8\n---\nb.txt:\n{shown[0]}\n...\n{shown[1]}\n\n"
        f"Search id: {result.value.id}.\n3 matches in 2 files."
    )
    files.applies(replace(first[2], "two"))
    assert files.grep("nope").text == "No matches found for nope."


def test_a_common_word_stops_at_the_first_hits_in_path_order(open_with):
    files = open_with("")
    names = [f"{folder}/{number:02}.txt" for folder in ("a", "a-b", "a.b", "b") for number in range(40)]
    for name in names:
        files.write("the\n", name)
    result = files.grep("the")
    assert paths(result) == names[:50]
    assert result.text.endswith(
        "\n160 matches in 160 files; the first 50 are shown."
        " To see more, raise limit (most 200) or narrow path or glob."
    )
    assert files.grep("the", limit=1000).text.endswith("\n160 matches in 160 files.")
    assert files.grep("the", path="a", limit=40).text.endswith("\n40 matches in 40 files.")


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        (None, ["a.py", "b.txt", "src/c.py"]),
        ("*", ["a.py", "b.txt", "src/c.py"]),
        ("*.py", ["a.py", "src/c.py"]),
        ("**/*.{txt,py}", ["a.py", "b.txt", "src/c.py"]),
        ("src/**", ["src/c.py"]),
        ("!*.py", ["b.txt"]),
        (".hidden*", [".hidden.py"]),
    ],
)
def test_no_glob_lets_ignored_files_in(open_with, glob, found):
    files = open_with("secret*\nbuild/\n", ".gitignore")
    for name in "a.py", "b.txt", "src/c.py", "secret.py", "src/secret.py", "build/d.py", ".hidden.py":
        files.write("x\n" * (100 if "secret" in name else 1), name)
    assert paths(files.grep("x", glob=glob)) == found


def test_flags(open_with, monkeypatch):
    files = open_with("A.b\naxb\n--pre=x\n", "-")
    files.write("--ignore-case\n", ".rgrc")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(files.root / ".rgrc"))
    assert [text for _, text in rows(files.grep("a.b").text)] == ["axb"]
    assert [text for _, text in rows(files.grep("a.b", literal=True, ignore_case=True).text)] == ["A.b"]
    assert [text for _, text in rows(files.grep("--pre", path="-").text)] == ["--pre=x"]


def test_bad_arguments_name_their_cause(open_with):
    files = open_with("a\n")
    for arguments, cause in [
        ({"pattern": "a("}, "unclosed group"),
        ({"pattern": "é("}, "unclosed group"),
        ({"pattern": "a\nb"}, "one line"),
        ({"pattern": "a", "glob": "a/["}, "glob"),
        ({"pattern": "a", "context": -1}, "at least 0"),
        ({"pattern": ""}, "pattern"),
    ]:
        result = files.session.call("grep", arguments)
        assert result.code == "INVALID_ARGS" and cause in result.text and "xC1" not in result.text
    assert files.grep("a", path="nope").code == "FS_NOT_FOUND"


@pytest.mark.parametrize("path", [None, "f.txt"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_grep_agrees_with_read_however_the_file_is_saved(open_with, encoding, ending, path):
    file = open_with(ending.join(["第一行是中文的说明", "a\fb", "这是我们的配置文件", "end"]).encode(encoding))
    page = rows(file.read().text)
    for pattern, line in ("^第一", 0), ("^a.b$", 1), ("配置文件$", 2), ("^end$", 3):
        assert rows(file.grep(pattern, path=path).text) == [page[line]]
    assert not rows(file.grep("没有", path=path).text)


def test_binary_files_and_odd_names(open_with):
    files = open_with(b"x\0\n", "a.bin")
    files.write(b"x\n" + b"y\n" * 100_000 + b"\0\xff\n", "b.bin")
    files.write("x\n", odd := "c d;1#2.txt" if WINDOWS else "c\nd:1:2.txt")
    assert paths(files.grep("x")) == [odd]
    assert files.grep("x", path="a.bin").code == "FS_NOT_TEXT"


def test_long_lines_are_clipped_around_the_match_and_the_whole_is_capped(open_with):
    file = open_with("中" * 9000 + "needle" + "x" * 9000 + "\n" + ("needle" + "y" * 1500 + "\n") * 100)
    result = file.grep("needle", limit=200)
    anchor, text = rows(result.text)[0]
    assert "中needlex" in text and len(text) < 300
    assert len(result.text) < 48_000 and f"the first {len(rows(result.text))} are shown" in result.text
    file.refuses("HASHLINE_INVALID_PATCH", replace(anchor, text))
    file.applies(op("replace_text", f"{anchor}:{text}", old_text="needle", new_text="pin"))


def test_rows_come_from_the_recorded_bytes_if_the_file_changes_meanwhile(open_with, monkeypatch):
    file, real = open_with("needle\nhay\n"), LocalHost.ripgrep

    def search_then_change(*arguments):
        found = real(*arguments)
        file.write("hay\nhay\nneedle\n")
        return found

    monkeypatch.setattr(LocalHost, "ripgrep", search_then_change)
    assert anchor_of(file.grep("needle").text, "needle").startswith("3#")


def test_block_shows_the_enclosing_definition(open_with):
    files = open_with(
        "class A:\n    def f(self):\n        a = 1\n        hit()\n\n    def g(self):\n        pass\nhit()\n", "m.py"
    )
    files.write("hit\nmiss\n", "n.txt")
    result = files.grep("hit", block=True)
    assert [[line.number for line in file.lines] for file in result.value.files] == [[2, 3, 4, 8], [1]]
    assert result.text.endswith("3 matches in 2 files.")


def test_a_block_too_large_to_show_still_shows_its_match(open_with):
    file = open_with("def f():\n" + f"    x = '{'x' * 400}'\n" * 150 + "    needle = 1\n", "m.py")
    assert [line.number for line in file.grep("needle", block=True).value.files[0].lines] == [1, *range(147, 153)]


def test_globs_from_the_path_and_into_hidden_directories(open_with):
    files = open_with("x\n", "src/sub/b.py")
    files.write("x\n", ".github/w/ci.yml")
    assert paths(files.grep("x", path="src", glob="sub/*.py")) == ["src/sub/b.py"]
    assert paths(files.grep("x", path="src", glob="src/sub/*.py")) == ["src/sub/b.py"]
    assert paths(files.grep("x", glob=".github/**")) == [".github/w/ci.yml"]
    assert files.grep("x", glob=f"{files.root}/*.py").code == "INVALID_ARGS"


@pytest.mark.parametrize("piece", [1, 1 << 20])
def test_a_wildcard_passes_over_legacy_characters(open_with, monkeypatch, piece):
    monkeypatch.setattr(ripgrep, "PIECE_BYTES", piece)
    file = open_with(("-\n" * 20_000 + 'name = "中文的名字"\na.*b\n').encode("gbk"))
    assert [anchor[:6] for anchor, _ in rows(file.grep('name = ".*"').text)] == ["20001#"]
    assert [text for _, text in rows(file.grep(r"a[.*]+b|\.+x").text)] == ["a.*b"]


def test_a_repository_does_not_inherit_an_outer_gitignore(open_with):
    files = open_with("*\n", ".gitignore")
    for name, data in {"a.py": "x\n", "b.log": "x\n", ".gitignore": "*.log\n", ".git/HEAD": ""}.items():
        files.write(data, f"project/{name}")
    assert paths(files.grep("x", path="project")) == ["project/a.py"]


@pytest.mark.parametrize(("glob", "found"), [("src/**/*.py", "ab"), ("!src/lib/**", "ac")])
def test_a_glob_means_the_same_from_a_subdirectory(tmp_path, glob, found):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("/app/src/made\n")
    for name in "src/a.py", "src/lib/b.py", "tests/c.py", "src/made/d.py":
        (path := tmp_path / "app" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("needle\n")
    for directory in ".", "app", "app/src", "app/src/lib":
        output = run_command(tmp_path / directory, "grep", "needle", str(tmp_path / "app"), "-g", glob)[1]
        assert "".join(sorted(re.findall(r"(\w)\.py:", output))) == found, directory


@pytest.mark.parametrize(("glob", "is_told"), [("*.py *.ts", True), ("*.py", False)])
def test_a_glob_that_fits_no_file_is_named_as_the_cause(open_with, glob, is_told):
    assert ("No searched file fits the glob" in open_with("a\n", "m.py").grep("b", glob=glob).text) == is_told
