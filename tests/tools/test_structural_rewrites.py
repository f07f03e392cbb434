"""What `replace_hits` makes of a structural search's groups."""

import argparse
import ast
import inspect
import re

import pytest

from ..support.workspace import op


def rewrite(file, pattern, new):
    found = file.grep(pattern, structural=True, path=file.name, limit=200)
    assert found.value and found.value.id, found.text
    return op("replace_hits", id=found.value.id, new_text=new)


CASES = {
    "a comment keeps its line break": (
        "m.py",
        "f(\n    a,  # noqa\n) + 1\n",
        "f($$$A)",
        "g($$$A)",
        "g(a,  # noqa\n) + 1\n",
    ),
    "but gets no second": ("m.py", "f(\n    a,  # noqa\n)\n", "f($$$A)", "g(\n    $$$A\n)", "g(\n    a,  # noqa\n)\n"),
    "nor one at a line's end": ("m.py", "n = f(\n    a,  # noqa\n)\n", "f($$$A)", "$$$A", "n = a  # noqa\n"),
    "a comment after a statement": (
        "m.js",
        "if (a) {\n  b() // why\n}\n",
        "if (a) { $$$B }",
        "while (a) { $$$B }",
        "while (a) { b() // why\n }\n",
    ),
    "a block comment": ("m.js", "f(\n  a /* why */\n)\n", "f($$$A)", "g($$$A)", "g(a /* why */)\n"),
    "a last comma makes no tuple": ("m.py", "x = f(\n    a,\n)\n", "f($$$A)", "$$$A", "x = a\n"),
    "nor a hole": ("m.ts", "f(\n  1,\n);\nf();\n", "f($$$A)", "[$$$A, 3]", "[1, 3];\n[3];\n"),
    "a last comma and a comment": ("m.py", "f(\n    a,  # noqa\n)\n", "f($$$A)", "f($$$A, b)", "f(a,  # noqa\nb)\n"),
    "an empty last group": (
        "A.java",
        "class A { int a = f(); }\n",
        "f($$$A)",
        "f(0, $$$A)",
        "class A { int a = f(0); }\n",
    ),
    "a string's last space": ("m.py", 'input("Name: ")\n', 'input("$A")', 'ask("$A")', 'ask("Name: ")\n'),
    "spaces in JSX": ("m.tsx", "x = <b> a {n} </b>;\n", "<b>$$$C</b>", "<i>$$$C</i>", "x = <i> a {n} </i>;\n"),
    "line breaks in JSX": ("m.tsx", "x = <b>\n  a\n</b>;\n", "<b>$$$C</b>", "<i>$$$C</i>", "x = <i>a</i>;\n"),
    "a block goes in whole, but not its strings": (
        "m.py",
        'def f():\n    a()\n\n    s = """\n    t"""\n',
        "def f():\n    $$$B",
        "def f():\n    with lock:\n        $$$B",
        'def f():\n    with lock:\n        a()\n\n        s = """\n    t"""\n',
    ),
    "nested blocks come out whole": (
        "m.py",
        "with k:\n    a()\n    with k:\n        b()\n        c()\n",
        "with k:\n    $$$B",
        "$$$B",
        "a()\nb()\nc()\n",
    ),
    "a semicolon after an object": (
        "m.ts",
        "let a = mk(1);\n",
        "let $X = mk($Y)",
        "let $X = { $Y: 1 }",
        "let a = { 1: 1 };\n",
    ),
    "none after a block": ("m.ts", "let a = mk(1);\n", "let $X = mk($Y)", "if ($Y) { $X() }", "if (1) { a() }\n"),
    "a pattern without its semicolon": (
        "m.c",
        "int f() { return g(1); }\n",
        "return g($A)",
        "return $A",
        "int f() { return 1; }\n",
    ),
    "Python's annotations": (
        "m.py",
        "def f(a: Opt[int]) -> Opt[str]: ...\n",
        "Opt[$T]",
        "$T",
        "def f(a: int) -> str: ...\n",
    ),
    "a generator": ("m.py", "sum(x for x in y)\n", "sum($$$A)", "add($$$A, 0)", "add((x for x in y), 0)\n"),
    "Go's types": ("m.go", "package a\nfunc f(c x.T) {}\n", "x.T", "U", "package a\nfunc f(c U) {}\n"),
    "Java's types": ("A.java", "class A { Map.Entry e; }\n", "Map.Entry", "Entry", "class A { Entry e; }\n"),
    "C#'s types": ("a.cs", "class A { List<int> e; }\n", "List<$T>", "$T[]", "class A { int[] e; }\n"),
    "C++'s types": ("a.cpp", "void f(vec<int> a);\n", "vec<$T>", "span<$T>", "void f(span<int> a);\n"),
    "Kotlin's types": ("a.kt", "fun f(a: List<Int>) {}\n", "List<$T>", "Set<$T>", "fun f(a: Set<Int>) {}\n"),
    "Swift's types": ("a.swift", "func f(a: Array<Int>) {}\n", "Array<$T>", "[$T]", "func f(a: [Int]) {}\n"),
    "Rust's patterns": (
        "m.rs",
        "fn f() { match a { Some(x) => x } }\n",
        "Some($A)",
        "Ok($A)",
        "fn f() { match a { Ok(x) => x } }\n",
    ),
}


@pytest.mark.parametrize(("name", "source", "pattern", "new", "expected"), CASES.values(), ids=CASES)
def test_a_group_fits_its_new_place(open_with, name, source, pattern, new, expected):
    file = open_with(source, name)
    assert "Warning" not in file.applies(rewrite(file, pattern, new))
    assert file.data().decode() == expected


@pytest.mark.parametrize(
    ("name", "source", "new", "cause"),
    [
        ("m.py", "n = f(\n    a  # noqa\n) + 1\n", "$$$A", "has a comment"),
        ("m.js", "function g() { return f(\n  // why\n  a\n); }\n", "$$$A", "has a comment"),
        ("m.py", "t = f()\n", "($$$A, 1)", "is empty"),
    ],
)
def test_one_that_could_change_the_meaning_needs_confirm(open_with, name, source, new, cause):
    file = open_with(source, name)
    assert f"$A {cause}" in file.refuses("HASHLINE_INVALID_PATCH", rewrite(file, "f($$$A)", new))


def test_a_pattern_that_would_miss_most_calls_is_refused(open_with):
    assert "each length" in open_with("f(1, 2)\n", "m.py").grep("f($$$A, $B)", structural=True).text


@pytest.mark.parametrize("new", ["self.$M($$$A, extra=1)", "self.$M(\n    $$$A,\n    extra=1,\n)"])
def test_an_argument_is_added_to_every_call_of_a_real_module(open_with, new):
    file = open_with(source := inspect.getsource(argparse), "m.py")
    file.applies(rewrite(file, "self.$M($$$A)", new))
    expected = ast.parse(source)
    for call in ast.walk(expected):
        if isinstance(call, ast.Call) and re.fullmatch(r"self\.\w+", ast.unparse(call.func)):
            call.keywords.append(ast.keyword("extra", ast.Constant(1)))
    assert ast.unparse(ast.parse(file.data())) == ast.unparse(expected)
