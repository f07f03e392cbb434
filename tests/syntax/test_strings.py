import pytest

from hashline_tools.syntax.languages import language_of
from hashline_tools.syntax.strings import continued_lines


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.py", 'def f():\n  """Doc é.\n  """\n  a = """\n  b\n"""\n  c("d"\n    "e")\n', {4, 5}),
        ("a.py", 'a = """\n' + "# b\n" * 40 + '"""\nc\n', set(range(1, 42))),
        ("a.js", "a = `\nb ${f(\n  c, `\nd`\n)}\ne`;\ng();\n", {1, 3, 5}),
        ("a.tsx", "a = css<B>`\nc`;\nd();\n", {1}),
        ("a.vue", "<p>\n</p>\n<script>\na = `\n`\n</script>\n", {4}),
        ("a.go", "var a = `\nb`\nvar c = 1\n", {1}),
        ("a.rs", 'const A: &str = "\nb";\nconst C: &str = r#"\n"#;\n', {1, 3}),
        ("A.java", 'class A { String b = """\n c""";\n}\n', {1}),
        ("a.cs", 'var a = @"\nb";\nvar c = """\n d\n """;\n', {1, 3, 4}),
        ("a.c", 'char *a = "b\\\nc"\n  "d";\n', {1}),
        ("a.cpp", 'auto a = R"(\n)";\nint b;\n', {1}),
        ("a.rb", "a = <<~B\n  c\nB\nd\n", {1, 2}),
        ("a.php", "<?php\n$a = <<<B\n  c\n  B;\nd();\n", {2, 3}),
        ("a.sh", "cat <<A | b\n  c $d\n\nA\ne 'f\ng'\nh\n", {1, 2, 3, 5}),
        ("a.sh", "cat <<'A'\n\nb\nA\ncat <<C\nC\n", {1, 2, 3, 5}),
        ("a.kt", 'val a = """\nb"""\nval c = 1\n', {1}),
        ("a.swift", 'let a = """\n  b\n  """\nlet c = 1\n', {1, 2}),
        ("a.scala", 'val a = s"""\nb"""\nval c = """\n"""\n', {1, 3}),
        ("a.dart", "var a = '''\nb''';\nvar c = r\"\"\"\n\"\"\";\n", {1, 3}),
        ("a.lua", "a = [[\nb]]\n--[[\n]]\n", {1}),
        ("a.toml", "a = '''\nb'''\n# '''\nc = [\n]\n", {1}),
        ("a.md", "`a\nb`\n", set()),
    ],
)
def test_continued_lines(path, source, expected):
    assert continued_lines(language_of(path, b""), source.encode()) == expected
