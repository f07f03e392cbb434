"""What `replace_hits` makes of a structural search's groups."""

import argparse
import ast
import inspect
import re
from itertools import product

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
    "a generator alone in brackets": ("m.py", "list(x for x in y)\n", "list($A)", "[$A]", "[x for x in y]\n"),
    "a comment on a block's head": (
        "m.py",
        "with k:  # why\n    a()\n    b()\n",
        "with k:\n    $$$B",
        "$$$B",
        "# why\na()\nb()\n",
    ),
    "a semicolon before a comment": (
        "m.js",
        "let a = f();\n",
        "let $A = f()",
        "let $A = 1 // new",
        "let a = 1; // new\n",
    ),
    "operators that need none": ("m.py", "a: Opt[x | y]\n", "Opt[$T]", "$T | None", "a: x | y | None\n"),
    "a chain that needs none": ("m.py", "f(a - b + c)\n", "f($A)", "$A - 1", "a - b + c - 1\n"),
    "a loop is no generator": (
        "m.py",
        "with k:\n    a()\n    for b in c: d()\n...\n",
        "with k:\n    $$$B",
        "$$$B",
        "a()\nfor b in c: d()\n...\n",
    ),
    "a macro is no operator": ("m.rs", "fn f() { g(1).len(); }\n", "g($A)", "vec![$A]", "fn f() { vec![1].len(); }\n"),
    "a pointer is no product": ("a.cpp", "ptr<T> *p;\n", "ptr<$T>", "$T *", "T * *p;\n"),
    "Swift's misread sums": ("a.swift", "let n = a + b.count\n", "$A.count", "$A.size", "let n = a + b.size\n"),
    "a comment is no division": ("m.js", "f(n) // why\n", "f($A)", "on && f($A)", "on && f(n) // why\n"),
    "a wildcard is no condition": (
        "A.java",
        "class A { L<? extends B> a; }\n",
        "L<$T>",
        "S<$T>",
        "class A { S<? extends B> a; }\n",
    ),
    "an attribute is no difference": ("m.tsx", "x = <A a-b />;\n", "<A $$$P />", "<B $$$P />", "x = <B a-b />;\n"),
    "operators in a string": ("m.py", 'f("a or b")\n', 'f("$A")', 'f("not $A")', 'f("not a or b")\n'),
    "C++'s scoped types": ("a.cpp", 'n::S s = n::S("a");\n', "n::S", "T", 'T s = T("a");\n'),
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
        ("m.js", "f(\n  // why\n  a\n);\n", "run(() => { return $$$A; })", "has a comment"),
        ("m.py", "n = 1 + f(f(\n    a  # noqa\n)) + 2\n", "$$$A", "has a comment"),
        ("m.py", "f(a or b)\n", "assert not $$$A", "may be split"),
        ("m.py", "f(\n    a\n    and b\n)\n", "assert $$$A", "may be split"),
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


def test_a_block_without_braces_does_not_take_its_else_along(open_with):
    file = open_with("if old:\n    a()\nelse:\n    b()\n", "m.py")
    assert "else b" in file.refuses("HASHLINE_INVALID_PATCH", rewrite(file, "if old:\n    $$$B", ""))


def shape(code):
    """How a chain of `and` or `or` is grouped does not count."""
    for node in reversed([*ast.walk(tree := ast.parse(code))]):
        if isinstance(node, ast.BoolOp):
            parts = [part.values if getattr(part, "op", None) is node.op else [part] for part in node.values]
            node.values = [value for part in parts for value in part]
    return ast.dump(tree)


@pytest.mark.parametrize("new", ["$A", "-$A", "$A.x", "1 - $A", "$A < 3", "$A and y"])
def test_a_rewrite_needs_confirm_where_it_would_not_bind_as_in_a_tree(open_with, new):
    operands = ["a", "a or b", "a and b", "not a", "a == b", "a | b", "a - b", "a * b", "-a", "a ** b", "a if b else c"]
    operands += ["lambda a, b: a", "a[b + 1]", "'a - b'", "a is not b", "a.b(c or d)"]
    places = [
        "{}",
        "-{}",
        "not {}",
        "{}.z",
        "z - {}",
        "{} ** z",
        "z or {}",
        "g({}, z)",
        "{} if z else 0",
        "0 if z else {}",
    ]
    wrong = needless = 0
    for number, (place, operand) in enumerate(product(places, operands)):
        file = open_with(f"x = {place.format(f'f({operand})')}\n", f"{number}.py")
        meant = shape("x = " + place.format(f"({new.replace('$A', f'({operand})')})"))
        try:
            is_right = shape("x = " + place.format(new.replace("$A", operand))) == meant
        except SyntaxError:
            is_right = False
        is_refused = file.edit(rewrite(file, "f($A)", new), dry_run=True).is_error
        assert is_right or is_refused, (place, operand)
        wrong, needless = wrong + (not is_right), needless + (is_right and is_refused)
    assert needless < wrong / 3
