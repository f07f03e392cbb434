import random
import time
import warnings

import pytest

from hashline_tools.syntax.check import new_error
from hashline_tools.syntax.difference import Difference
from hashline_tools.syntax.languages import language_of

# Each valid file is a head, a unit that repeats with a new number for `%`, and a tail.
FILES = {
    "a.py": (
        "class A:\n",
        '    @cache\n    def f%(\n        self,\n    ):\n        """Doc.\n\n        More.\n        """\n'
        "        if a:\n            b = [\n                1,\n                2,\n            ]\n"
        "        else:\n            try:\n                c(1)\n            finally:\n                d()\n\n",
        "",
    ),
    "a.js": (
        "",
        "function f%(a) {\n  if (a) {\n    b(1);\n    c();\n  } else {\n    d([\n      1,\n      2,\n    ]);\n  }\n}\n",
        "",
    ),
    "a.ts": ("class A {\n", "  f%(a: number): void {\n    let b = 2;\n    c(1);\n  }\n", "}\n"),
    "a.tsx": ("", "const F% = () => (\n  <a>\n    <b c={d(1)} />\n    <e />\n  </a>\n);\n", ""),
    "a.go": ("package a\n", "func f%() {\n\tswitch a {\n\tcase 2:\n\t\tb(1)\n\t\tc()\n\t}\n}\n", ""),
    "a.rs": ("impl A {\n", "    #[inline]\n    fn f%() {\n        let a = b(1);\n        c();\n    }\n", "}\n"),
    "A.java": ("class A {\n", "  void f%() {\n    int a = b(1);\n    c();\n  }\n", "}\n"),
    "a.c": ("", "int f%(void)\n{\n  int a = b(1);\n#if A\n  c();\n#endif\n  return a;\n}\n", ""),
    "a.cpp": ("namespace n {\n", "class A% {\n  void f() {\n    b(1);\n    c();\n  }\n};\n", "}\n"),
    "a.cs": ("class A\n{\n", "    void F%()\n    {\n        var a = B(1);\n        C();\n    }\n", "}\n"),
    "a.rb": ("class A\n", "  def f%\n    a = b(1)\n    c\n  rescue E\n    d\n  end\n", "end\n"),
    "a.php": ("<?php\n", "function f%() {\n  $a = b(1);\n  c();\n}\n", ""),
    "a.sh": ("", "f%() {\n  if a; then\n    b=(1)\n    c\n  else\n    d\n  fi\n}\n", ""),
    "a.kt": ("class A {\n", "  fun f%() {\n    val a = b(1)\n    c()\n  }\n", "}\n"),
    "a.swift": ("class A {\n", "  func f%() {\n    let a = b(1)\n    c()\n  }\n", "}\n"),
    "a.scala": ("class A {\n", "  def f%() = {\n    val a = b(1)\n    c()\n  }\n", "}\n"),
    "a.dart": ("class A {\n", "  void f%() {\n    var a = b(1);\n    c();\n  }\n", "}\n"),
    "a.lua": ("", "function f%()\n  repeat\n    a = b(1)\n  until c()\nend\n", ""),
    "a.css": ("", ".a% {\n  b: c(1);\n  d: e;\n}\n", ""),
    "a.toml": ("", '[t%]\na = "(1)"\nb = [\n  2,\n  3,\n]\n', ""),
    "a.yaml": ("jobs:\n", '  j%:\n    a: "(1)"\n    b:\n      - c: 2\n        d: 3\n    e: |\n      text\n', ""),
    "a.json": ("{\n", '  "k%": ["(1)"],\n', '  "z": 0\n}\n'),
}


def sample(path, units=24):
    head, unit, tail = FILES[path]
    return head + "".join(unit.replace("%", str(n)) for n in range(units)) + tail


def check(path, before, after):
    return new_error(language_of(path, b""), before.encode(), after.encode())


def edited(text, new):
    """Replaces a `(1)` in the middle; also gives its line."""
    at = text.index("(1)", len(text) // 2)
    return text[:at] + new + text[at + 3 :], text.count("\n", 0, at)


@pytest.mark.parametrize("path", FILES)
def test_valid_edit_is_silent_and_takes_the_fast_path(path):
    before = sample(path)
    after, _ = edited(before, "(7)")
    assert check(path, before, after) is None
    assert check(path, "", after) is None
    change = Difference.between(before.encode(), after.encode())
    language = language_of(path, b"")
    assert bool(language.shortcut and language.shortcut(language, change)) == (path != "a.json")


@pytest.mark.parametrize("path", FILES)
def test_planted_error_is_reported_at_its_line(path):
    before = sample(path)
    after, line = edited(before, '(1)"]' if path.endswith(("toml", "yaml", "json")) else "(1))")
    assert check(path, before, after)[0] == line


@pytest.mark.parametrize("path", FILES)
def test_old_error_is_not_reported_again(path):
    before, _ = edited(sample(path), '(1)"]' if path.endswith(("toml", "yaml", "json")) else "(1))")
    assert check(path, before, before.replace("(1)", "(7)", 1)) is None
    assert check(path, before, before.replace("\n", "\n\n", 1)) is None


@pytest.mark.parametrize("path", [path for path in FILES if path != "a.json"])
def test_fast_path_hides_nothing_that_the_plain_path_finds(path):
    rng = random.Random(path)
    language, before = language_of(path, b""), sample(path, units=16)
    fast = 0
    for _ in range(250):
        lines = before.splitlines(keepends=True)
        at = rng.randrange(len(lines))
        line, cut = lines[at], rng.randrange(len(lines[at]))
        choices = [[], [line, line], [rng.choice(lines)], [rng.choice(lines), line], [" " + line], [line[1:]]]
        lines[at : at + rng.choice((1, 1, 2))] = rng.choice([*choices, [line[:cut] + line[cut + 1 :]]])
        change = Difference.between(before.encode(), "".join(lines).encode())
        if language.shortcut(language, change):
            fast += 1
            assert language.checker(language, change) is None, (change.old, change.new)
    assert fast >= 10


@pytest.mark.parametrize("key", ["b", '"b"', "'b'", r'"\u0062"', "b.y", "c"])
def test_toml_fast_path_sees_a_clash_further_down(key):
    before = "[a]\nx = 1\n" + sample("a.toml") + "[a.b]\ny = 2\n"
    after, language = before.replace("x = 1\n", f"x = 1\n{key} = 3\n"), language_of("a.toml", b"")
    assert language.shortcut(language, Difference.between(before.encode(), after.encode())) == (key == "c")
    assert (check("a.toml", before, after) is None) == (key == "c")


def test_code_between_two_long_strings_is_not_taken_for_text():
    before = "class A:\n" + "".join(f'    a{n}: B[1]\n    """\n    It is so.\n    """\n' for n in range(40))
    assert check("a.py", before, before.replace("a20: B[1]", "a20: B[1"))[0] == 81


def test_change_is_the_smallest_run_of_whole_lines():
    rng = random.Random(0)
    for _ in range(2000):
        before, after = (bytes(rng.choices(b"a\n", k=rng.randrange(9))) for _ in "ab")
        _, _, start, old_end, new_end = change = Difference.between(before, after)
        assert before[:start] + change.new + before[old_end:] == after
        assert start <= min(old_end, new_end) and before[:start][-1:] in (b"", b"\n")
    long = b"line\n" * 5000
    assert Difference.between(long + b"a b\n" + long, long + b"a c\n" + long)[2:] == (25000, 25004, 25004)


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a.py", "if a:\n  b\n", "if a:\nb\n", (1, "expected an indented block after 'if' statement on line 1")),
        ("a.py", "a\nb\nc d\n", "a\n b\nc d\n", (1, "unexpected indent")),
        ("a.py", "def f[T](): pass\n", "def f[T](): pass\n  a\n", (1, "unexpected indent")),
        ("a.go", "func f() {\n}\n", "func f() {\n", (0, 'missing "}"')),
        ("a.c", "int a;\nint b;\n", "int a;\nint b = MAX\n", (1, 'missing ";"')),
        ("a.c", "#if A\nint a;\n#endif\n", "#if A\nint a;\n", (1, 'missing "#endif"')),
        ("a.c", 'char *a = "}";\n', 'char *a = "};\n', (0, "unterminated string")),
        ("a.h", "API(int) f(A a) B;\n", "API(int) f(A a)) B;\n", (0, 'unmatched ")"')),
        ("a.sh", "if a; then\n  b\nfi\n", "b\nfi\n", (1, 'unexpected "fi"')),
        ("a.rb", "def f\nend\n", "def f\nend\nend\n", (2, 'unexpected "end"')),
        ("a.json", "[1,\n2]", "[1\n2]", (1, "expecting ',' delimiter")),
        ("a.json", "// c\n[1,\n2]", "// c\n[1\n2]", (2, "expecting ',' delimiter")),
        ("tsconfig.json", "[1]", "/* a\n*/ [1 2]", (1, "expecting ',' delimiter")),
        ("a.toml", "a = 1\n", "a = 1\na = 2\n", (1, "cannot overwrite a value")),
        ("a.yaml", "a: 1\nb: 2\n", "a: 1\n b: 2\n", (1, "mapping values are not allowed in this context")),
        (
            "a.yaml",
            "a: |\n  {{ b }}\nc: 1\n",
            "a: |\n  {{ b }}\nc: 1: 2\n",
            (2, "mapping values are not allowed in this context"),
        ),
        ("x.ipynb", '[\n "a"\n]\n', '[\n "a"\n "b"\n]\n', (2, "expecting ',' delimiter")),
        ("a.xml", "", "<a>\n<b>\n</a>\n", (2, "mismatched tag")),
        ("a.php", "", "<p>\n<?php if ($a): ?>\n<?= f($b)) ?>\n<?php endif ?>", (2, 'unexpected ")"')),
        ("a.vue", "", "<p>(</p>\n<script>\nf(a));\n</script>\n", (2, 'unexpected ")"')),
        # One tag of a pair.
        ("a.tsx", "a = (\n<div>\n</div>);\n", "a = (\n<section>\n</div>);\n", (1, "the closing tag does not match")),
        ("a.jsx", "", "a = <>b</i>;\n", (0, "the closing tag does not match")),
        ("a.html", "<div>\n<p>a\n</div>\n", "<main>\n<p>a\n</div>\n", (0, 'unexpected "</div>"')),
        ("a.svelte", "<A>\n<b>c</b>\n</A>\n", "<A>\n<b>c\n</A>\n", (1, 'missing "</b>"')),
        # A method outside its class.
        ("A.java", "class A {\n}\n", "class A {\n}\n    public void f() {\n    }\n", (2, "a method outside any class")),
        ("a.cs", "", "namespace N {\nclass A {}\npublic void F() {}\n}\n", (2, "a method outside any class")),
        ("a.cs", "", "namespace N;\nclass A {}\npublic void F() {}\n", (2, "a method outside any class")),
        ("a.rs", "", "impl A {}\nfn f(&self) {}\n", (1, "a method outside any impl")),
        ("a.kt", "", "class A\noverride fun f() {}\n", (1, "a method outside any class")),
        ("a.ts", "", "class A {}\nf(a) {\n}\n", (1, 'missing ";"')),
    ],
)
def test_messages(path, before, after, expected):
    assert check(path, before, after) == expected


@pytest.mark.parametrize(
    ("path", "after"),
    [
        ("a.py", "type A[T] = list[T]\nclass B[\n  T: (int, str) = int,\n]: pass\n"),
        ("a.py", 'a = f"{b["c"]} {\n  d\n}", t"{e}"\n'),
        ("a.py", "try: a\nexcept A, b.C: pass\n"),
        ("a.ts", "interface A<in out T> {}\nexport type * from 'b'\n"),
        ("a.sh", "if a; then\n  IFS=, b+=(c)\nelse\n  d\nfi\ne \\\n"),
        ("a.sh", 'a="${b:$i:1}"\n[[ ! "$c" == *d ]]\n'),
        ("a.c", "API_CALL int f(void) {\n  BEGIN_THREADS\n  g(1'000, '}'); // don't\n  END_THREADS\n}\n"),
        ("a.c", "#if A\nvoid f(int a) {\n#else\nvoid f(void) {\n#endif\n}\n#if 0\nit's (\n#endif\n#define B {\n"),
        ("a.cpp", 'void f(A a = {});\nauto b = R"x(")x";\nC c{.d = {}, .e = 1};\n'),
        ("a.h", "@interface A : B\n- (void)c:(int)d;\n@end\n"),
        ("tsconfig.json", '{"a": "//", /* b */ "c": [1,], // d\n}'),
        ("a.json", "9" * 5000),
        ("a.yaml", "a: !Ref b\n---\nc: !!js d\n"),
        ("a.md", "```\n("),
        ("a.tsx", 'const T = () => <a href="/s?q=1&page=2">Terms & Conditions，&c</a>;\n'),
        ("a.jsx", "a = <b.C>R&D {d && e}</b.C>;\n"),
        ("a.ts", "r = sql<{id: number}>`select 1`;\nm = await load<typeof import('./m')>();\n"),
        ("a.tsx", "A = styled.div<{ a: B<C>; f: () => void }>`\n  b: ${(p) => p.a};\n`;\nc = <b>`</b>;\n"),
        ("a.tsx", "type A = <\n  const T,\n>(a: T) => T;\n"),
        ("application.yml", "a: 1\nversion: @project.version@\n"),
        ("a.yaml", '{{- if .A }}\nb: {{ include "c" . }}-d\ne:\n  {{- toYaml .F | nindent 2 }}\n{{- end }}\n'),
        ("a.yaml", "a:\n{% if b %}\n  - c\n{% else %}\n  d: e\n{% endif %}\n"),
        ("a.toml", 'a = {\n  b = "\\e",\n  c = 07:32,\n}\n'),
        ("a.xml", '<?xml version="1.0" encoding="GBK"?>\n<a b:c="中">&nbsp;</a>\n'),
        ("A.java", "int f() { return 1; }\nvoid main() {}\n"),
        ("a.js", 'a = <label class="b" for={c} />;\n'),
        ("a.c", '#define A "\\\n  https://b \\\n"\nint c;\n'),
        ("a.cs", "F();\nvoid F() {}\n"),
        ("a.cs", "class A { unsafe void F(int v) { byte* p = (byte*)&v; } }\n"),
        ("a.hpp", 'const char* f(const char *, const char* = "");\n'),
        ("a.hpp", "template <typename T, typename L = void*>\nclass A {};\n"),
        ("a.cpp", "System::Object^ A::F(System::Object^ b) { return b; }\n"),
        ("a.sh", "for file do\n  echo $file\ndone\n"),
        ("a.kt", "interface A { fun f() }\nfun `甲，乙`() {}\n"),
        ("a.swift", "func f(@Builder<A> b: () -> C) {}\n"),
        ("a.php", "<h1>It's <?= $a // b ?></h1>\n<?php foreach ($a as $b): echo '?>'; endforeach ?>\n"),
        ("a.sh", "echo 你好，世界\n"),
        ("a.js", "// 甲，乙\na = '甲，乙' + `（${b}）` + /，/;\n"),
        ("header.html", "<body>\n<div>\n"),
    ],
)
def test_valid_code_that_a_parser_dislikes(path, after):
    assert check(path, "", after) is None


@pytest.mark.parametrize("path", [path for path in FILES if not path.endswith(("sh", "toml", "yaml", "json", "css"))])
@pytest.mark.parametrize("typed", ["(a，b)", "（1）", "(“a”)"])
def test_full_width_punctuation(path, typed):
    before = sample(path)
    after, line = edited(before, typed)
    found, message = check(path, before, after)
    assert found == line and any(mark in message for mark in "，（）“”")


def test_only_the_brackets_of_a_long_change_to_c_are_checked():
    short, long = "int a = = 1;\n", "int a = = 1;\n" + "int b;\n" * 40
    assert check("a.c", "", short)[0] == 0
    assert check("a.c", "", long) is None
    assert check("a.c", "", long + "}\n") == (41, 'unmatched "}"')


def test_no_python_warning_escapes():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert check("a.py", "", 'a = "\\d"\nb = 1if a else 2\n') is None
        warnings.warn("the caller's own", stacklevel=1)
    assert [str(warning.message) for warning in caught] == ["the caller's own"]
    with warnings.catch_warnings(action="error"):
        assert check("a.py", "", 'a = "\\d"\n') is None


@pytest.mark.parametrize("path", [*FILES, "a.jsonc"])
def test_garbage_neither_raises_nor_stalls(path):
    started = time.thread_time()
    for garbage in (b"[" * 5000, b"-" * 5000 + b"1", b"\0\xff\xfe\r", b'"${' * 500, b" " * 50_000):
        error = new_error(language_of(path, b""), b"", garbage)
        assert error is None or error[0] == 0
    assert time.thread_time() - started < 5
