"""No input may stall or crash the process, or cost more than in step with its size."""

import os
import subprocess
import sys
import threading
import time

import pytest

from hashline_tools.syntax import isolation
from hashline_tools.syntax.check import new_error
from hashline_tools.syntax.languages import LANGUAGES, Unparsable, language_of
from hashline_tools.syntax.outline import definitions

LARGE = b"function f() {}\n" * 2000
SIZE = 200_000
# A head, a unit that repeats up to the size, and a tail. Most of this work is done with no time limit.
SHAPES = {
    "a.toml": [
        ("", "a.", "a = 1"),
        ("", "'a' . ", "a = 1"),
        ("[", "a.", "a]"),
        ("", "k%d." + "a." * 60 + "a = 1\n", ""),
        ("['" + "a" * 100_000 + "']\n", "k%d = 1\n", ""),
        ("a = ", "[", ""),
        ("", "# a\n", "a = 1"),
    ],
    "a.json": [
        ("", "[", ""),
        ("", '{"a":', ""),
        ('{"' + "a" * 100_000 + '": {', '"k%d":1,', '"z":1}}'),
        ("", "/*", ""),
        ("[", ", ", ""),
    ],
    "a.yaml": [
        ("", "[", ""),
        ("", "- ", ""),
        ("", "{{ ", ""),
        ("a: @", "{{ a }}", "b"),
        ("a" * 900 + ":\n", " k%d: 1\n", ""),
        ("a: @", " ", ""),
    ],
    "a.xml": [
        ("", "<a>", ""),
        ("<a ", 'k%d="" ', "/>"),
        ("<!DOCTYPE a [<!ENTITY b '" + "c" * 100_000 + "'>]><a>", "&b;", "</a>"),
    ],
    "a.html": [
        ("", "<a ", ""),
        ("", '<a b="', ""),
        ("", "<a {", ""),
        ("", "<a>", ""),
        ("", "<a></b>", ""),
        ("", "<nav></nav> ", ""),
        ("", "<!--", ""),
    ],
    "a.md": [
        ("", "> ", ""),
        ("", "- ", ""),
        ("", "[a\n", ""),
        ("", "[a]: <\n", ""),
        ("[a]: b '", "c\n", ""),
        ("# " + "a" * 100_000 + "\n", "## b\n", ""),
        ("", "\n", ""),
    ],
    "a.py": [("", "a.", "a"), ("", "(", ""), ("", "# a\n", ""), ("", "def f[", "")],
    "a.php": [("<?php ", "<<<A\n", "?>"), ("", "<?= a ?>", "")],
    "a.c": [("", "#if A\n", ""), ("", "void f() {\n", "")],
}
PROGRAM = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from hashline_tools.syntax.difference import Difference
from hashline_tools.syntax.languages import Unparsable, language_of
from hashline_tools.syntax.outline import definitions
language, source = language_of(sys.argv[1], b""), sys.stdin.buffer.read()
for job in (
    lambda: language.checker and language.checker(language, Difference.between(b"a", source)),
    lambda: definitions(language, source),
):
    try:
        job()
    except (Unparsable, RecursionError):
        pass
print(time.process_time())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize(
    ("path", "shape"), [(path, shape) for path in SHAPES for shape in SHAPES[path]], ids=lambda value: str(value)[:30]
)
def test_cost_keeps_in_step_with_size(path, shape):
    head, unit, tail = shape
    source = head + "".join(unit.replace("%d", str(n)) for n in range(SIZE // len(unit))) + tail
    run = subprocess.run([sys.executable, "-c", PROGRAM, path], input=source.encode(), capture_output=True, timeout=60)
    assert run.returncode == 0, run.stderr[-300:]
    assert float(run.stdout) < 2


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(isolation, "_BASE_SECONDS", 0.3)
    monkeypatch.setattr(isolation, "_SECONDS_PER_BYTE", 0)


def test_a_stalled_grammar_is_stopped_and_blocks_no_thread(impatient):
    gaps, done = [], threading.Event()

    def tick():
        while not done.is_set():
            started = time.monotonic()
            time.sleep(0.01)
            gaps.append(time.monotonic() - started)

    ticker = threading.Thread(target=tick)
    ticker.start()
    try:
        with pytest.raises(Unparsable, match="ran out of time"):
            definitions(language_of("a.cs", b""), b"a<" * 100_000)
        assert new_error(language_of("a.cs", b""), b"", b"a<" * 100_000) is None
    finally:
        done.set()
        ticker.join()
    assert len(gaps) > 10


@pytest.mark.parametrize(
    ("source", "tame"),
    [
        (b"if (a) { b(':)'); }", True),
        (b"".join(b"f%d(a, [b]);\n" % n for n in range(900)), True),
        (b"-," * 1000, False),
        (b"".join(b"f%d(" % n for n in range(50)) + b")" * 50, False),
        (b"".join(b"f%d(]" % n for n in range(9)), False),
    ],
    ids=range(5),
)
def test_only_orderly_sources_are_parsed_in_this_process(source, tame):
    assert (isolation.safely((source,), os.getpid) == os.getpid()) == tame


def test_a_crashing_grammar_takes_only_its_helper():
    with pytest.raises(Unparsable, match="crashed"):
        definitions(language_of("a.kt", b""), b"val a = " + b'"${' * 1500 + b'}"' * 1500)
    assert len(definitions(language_of("a.js", b""), LARGE)) == 2000


def test_the_helper_is_kept_and_replaced_when_it_has_died():
    first = isolation.safely((LARGE,), os.getpid)
    assert first == isolation.safely((LARGE,), os.getpid) != os.getpid()
    for helper in isolation._idle[os.getpid()]:
        helper.kill()
        helper.wait()
    assert isolation.safely((LARGE,), os.getpid) != first


def test_the_helper_imports_nothing_from_the_working_directory_and_leaves_quietly(tmp_path):
    (tmp_path / "faulthandler.py").write_text("raise SystemExit")
    code = (
        "from hashline_tools.syntax import languages, outline;"
        "print(len(outline.definitions(languages.language_of('a.js', b''), b'function f() {}\\n' * 2000)))"
    )
    run = subprocess.run([sys.executable, "-W", "error", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("2000\n", "")


@pytest.mark.parametrize("language", [each for each in LANGUAGES if each.outlines], ids=lambda each: each.name)
def test_garbage_gives_an_outline_or_unparsable(language):
    for garbage in (b"[" * 500, b"\0\xff\xfe\r", b"a\xff = {\n", b"/*", b"<a id=b>\r\n</a", b"- a: |", b"? [a]\n: b"):
        try:
            assert all(
                0 <= d.first <= d.label <= d.last <= garbage.count(b"\n") for d in definitions(language, garbage)
            )
        except Unparsable as reason:
            assert str(reason).startswith("it")
