import pytest

from hashline_tools.syntax.languages import LANGUAGES, language_of
from hashline_tools.syntax.structural import BadPattern, find, required_word

# A file with a place for statements.
BODIES = {
    "a.py": "%s\n",
    "a.js": "%s;\n",
    "a.ts": "%s;\n",
    "a.tsx": "%s;\n",
    "a.vue": "<p>connect(a, b)</p><script>%s</script>\n",
    "a.svelte": "<script>%s</script>\n",
    "a.go": "package a\nfunc f() {\n%s\n}\n",
    "a.rs": "fn f() { %s; }\n",
    "A.java": "class A { void f() { %s; } }\n",
    "a.c": "void f() { %s; }\n",
    "a.cpp": "void f() { %s; }\n",
    "a.cs": "class A { void F() { %s; } }\n",
    "a.rb": "%s\n",
    "a.php": "<p>é</p><?php %s;\n",
    "a.kt": "fun f() {\n%s\n}\n",
    "a.swift": "func f() {\n%s\n}\n",
    "a.scala": "def f() = {\n%s\n}\n",
    "a.dart": "void f() { %s; }\n",
    "a.lua": "%s\n",
}


def hits(path, pattern, source):
    """The text of each match, and of its groups."""
    data = source.encode()
    found = find(language_of(path, b""), pattern, data)
    assert not found or (required_word(pattern) or "") in source
    return [
        (
            data[start:end].decode(),
            {name: data[a:b].decode() for name, (a, _, b, _) in groups.items() if "UNNAMED" not in name},
        )
        for start, end, groups in found
    ]


def test_every_programming_language_has_a_body():
    names = {language_of(path, b"").name for path in BODIES}
    assert names == {language.name for language in LANGUAGES if language.is_code} - {"Bash"}


@pytest.mark.parametrize("path", BODIES)
def test_a_bare_call_with_nested_matches_and_byte_offsets(path):
    call = 'connect("中😀",\n  connect(h, p + 1))'
    assert hits(path, "connect($H, $P)", BODIES[path] % call) == [
        (call, {"H": '"中😀"', "P": "connect(h, p + 1)"}),
        ("connect(h, p + 1)", {"H": "h", "P": "p + 1"}),
    ]


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("arguments", ["", "a", "a, g(b), 3"])
def test_any_number_of_arguments(path, arguments):
    call = f"connect({arguments})"
    assert hits(path, "connect($$$ALL)", BODIES[path] % call) == [(call, {"ALL": arguments})]
    assert hits(path, "connect($$$)", BODIES[path] % call) == [(call, {})]


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize(
    ("pattern", "code"),
    [("$A.close($B)", "a.close(b)"), ("log($A)", "log(a)"), ("$A == $B", "g(a == b)"), ("total", "g(total)")],
)
def test_everyday_expressions(path, pattern, code):
    if path == "a.php":
        pattern, code = pattern.replace(".", "->"), code.replace("a.", "$a->")
    ((_, groups),) = hits(path, pattern, BODIES[path] % code)
    assert all(text.lstrip("$") == name.lower() for name, text in groups.items())


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("pattern", ["connect($H", "", "$$$A", "a)("])
def test_bad_patterns(path, pattern):
    with pytest.raises(BadPattern, match=r"\$NAME"):
        hits(path, pattern, BODIES[path] % "a()")


@pytest.mark.parametrize(
    ("path", "pattern", "source", "groups"),
    [
        ("a.py", "def $F($$$A): $$$B", "def f(a, b):\n    c\n    d\n", {"F": "f", "A": "a, b", "B": "c\n    d"}),
        ("a.py", "timeout=$T", "f(timeout=3)", {"T": "3"}),
        ("a.py", "f($A, $B)", "f(\n  a,  # why\n  b,\n)\n# f(c, d)\n'f(e, g)'", {"A": "a", "B": "b"}),
        ("a.py", "f($A, $A, $_)", "f(a, b, c)\nf(d, d, e)", {"A": "d"}),
        ("a.py", "from $M import $N", "from a.b import c", {"M": "a.b", "N": "c"}),
        ("a.js", "load($$$A) { $$$B }", "class A { load(a) { b(); } }", {"A": "a", "B": "b();"}),
        ("a.js", "retries: $N", "f({retries: 3})", {"N": "3"}),
        ("a.ts", "import { $$$N } from 'a'", "import { b, c } from 'a';", {"N": "b, c"}),
        ("a.ts", "Promise<$T>", "let a: Promise<B>;", {"T": "B"}),
        ("a.tsx", "<Button $$$P />", "a = <Button b={c && d} e />", {"P": "b={c && d} e"}),
        ("a.go", "fmt.Println($A)", "func f() { fmt.Println(a) }", {"A": "a"}),
        (
            "a.go",
            "if err != nil { $$$B }",
            "func f() {\n\tif err != nil {\n\t\ta()\n\t\treturn\n\t}\n}",
            {"B": "a()\n\t\treturn"},
        ),
        (
            "a.go",
            "func $F($$$A) error { $$$ }",
            "func f(a int, b C) error { return nil }",
            {"F": "f", "A": "a int, b C"},
        ),
        ("a.rs", "$A.unwrap()", "fn f() { a.b().unwrap(); }", {"A": "a.b()"}),
        ("a.rs", "println!($$$A)", 'fn f() { println!("a", b); }', {"A": '"a", b'}),
        ("a.rs", "let $A = $B;", "fn f() { let a = b; }", {"A": "a", "B": "b"}),
        ("A.java", "new Foo($$$A)", "class A { B b = new Foo(c); }", {"A": "c"}),
        ("A.java", "if ($C) { $$$B }", "class A { void f() { if (a) { b(); c(); } } }", {"C": "a", "B": "b(); c();"}),
        (
            "A.java",
            "public void $F($$$A) { $$$ }",
            "class A { public void f(int a) { b(); } }",
            {"F": "f", "A": "int a"},
        ),
        ("A.java", "return $A", "class A { int f() { return a; } }", {"A": "a"}),
        ("a.c", "if ($C) { $$$B }", "void f() { if (a) { b(); c(); } }", {"C": "a", "B": "b(); c();"}),
        ("a.c", "free($P);", "void f() { free(a->b); }", {"P": "a->b"}),
        ("a.cpp", "std::move($A)", "void f() { g(std::move(a)); }", {"A": "a"}),
        ("a.cs", "await $A", "class A { async void F() { var a = await B(); } }", {"A": "B()"}),
        ("a.cs", "if ($C) { return $B; }", "class A { int F() { if (a) { return b; } } }", {"C": "a", "B": "b"}),
        ("a.php", "$this->load($A)", "<?php $this->load($a); $that->load($b);", {"A": "$a"}),
        ("a.php", "$A = load($B)", "<?php $a = load($b);", {"A": "$a", "B": "$b"}),
        ("a.php", "if ($C) { $$$B }", "<?php if ($a) { b(); }", {"C": "$a", "B": "b();"}),
        ("a.rb", "puts $A", "puts a\n", {"A": "a"}),
        ("a.sh", "rm -rf $A", "rm -rf build\nrm a\n", {"A": "build"}),
        ("a.css", "color: $C", "a { color: red; b: c }", {"C": "red"}),
        ("a.html", "<b>$$$A</b>", "<p><b>é</b></p>", {"A": "é"}),
    ],
)
def test_other_patterns(path, pattern, source, groups):
    assert [found for _, found in hits(path, pattern, source)] == [groups]


def test_a_large_file_gives_the_same_matches_and_refusals():
    assert hits("a.py", "f($A)", "é = 1\n" * 9000 + "f(é)") == [("f(é)", {"A": "é"})]
    with pytest.raises(BadPattern):
        hits("a.py", "f(", "é = 1\n" * 9000)


def test_a_bare_name_matches_every_kind_of_name_but_no_text():
    assert len(hits("a.ts", "id", "let id: id = a.id + 'id' + ids; // id")) == 3


def test_a_pattern_that_the_grammar_misreads_is_refused_and_not_left_to_match_nothing():
    with pytest.raises(BadPattern):
        hits("a.cs", "if ($C) { $$$B }", "class A { void F() { if (a) { B(); } } }")


def test_a_language_without_a_grammar():
    with pytest.raises(BadPattern, match="TOML has no structural search"):
        hits("a.toml", "a = $B", "a = 1")


@pytest.mark.parametrize(
    ("pattern", "word"),
    [
        ("connect($HOSTNAME_AND_MORE, $$$REST)", "connect"),
        ("$A + $_B", None),
        ("$this->go()", "this"),
        ("go(/* a lengthy note */ $A)", "go"),
    ],
)
def test_required_word(pattern, word):
    assert required_word(pattern) == word
