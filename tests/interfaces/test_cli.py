"""The `hashline` command, one process a call."""

import json
import os
import re
import shutil
import subprocess
from importlib.metadata import version

import pytest

from ..support.workspace import HASHLINE, anchor_of, numbered, replace, rows, run_command


@pytest.fixture
def run(tmp_path):
    (tmp_path / "f.txt").write_text("a\nb\nc\n")

    def run(*arguments, status=0, **options):
        code, output, errors = run_command(tmp_path, *arguments, **options)
        assert code == status and "Traceback" not in errors, output + errors
        return errors if status == 2 else output

    return run


def test_each_form_of_edit_with_the_ledger_kept_between_runs(run, tmp_path):
    page = run("read", "f.txt")
    page = run("edit", "f.txt", "replace", f"{anchor_of(page, 'a')}..{anchor_of(page, 'b')}", stdin="x1\r\n中 x\n")
    page = run(
        "edit", "f.txt", "replace_text", *(at for at, _ in rows(page)[:2]), "--old-text", "x", "--new-text", "-y"
    )
    page = run("edit", "f.txt", "wrap", "--indent", "2", anchor_of(page, "c"), "--before", "(", "--after", ")")
    page = run("edit", "f.txt", "move", anchor_of(page, ")"), "--to", "start")
    run("edit", "f.txt", "delete", anchor_of(page, ")"))
    run("edit", "f.txt", "append", stdin="gone\n")
    page = run("edit", "f.txt", "undo")
    run("edit", "f.txt", stdin=json.dumps([replace(anchor_of(page, "  c"), "C")]))
    assert (tmp_path / "f.txt").read_text(encoding="utf-8") == "-y1\n中 -y\n(\nC\n"


def test_outside_changes_are_followed_between_runs(run, tmp_path):
    edits = json.dumps({"edits": [replace(anchor_of(run("grep", "b", "-i", "."), "b"), "B")]})
    (tmp_path / "f.txt").write_text("new\na\nb\nc\n")
    assert " is now 3#" in run("edit", "f.txt", stdin=edits, status=1)
    assert "+B" in run("edit", "f.txt", "--dry-run", "--recover", stdin=edits)
    run("edit", "f.txt", stdin=edits, env={**os.environ, "HASHLINE_RECOVER": "1"})
    assert (tmp_path / "f.txt").read_text() == "new\na\nB\nc\n"


def test_sessions_are_apart_and_a_lost_ledger_only_forces_a_read(run):
    edit = "edit", "f.txt", "prepend", anchor_of(run("--session", "one", "read", "f.txt"), "a"), "--session"
    assert run(*edit, "two", stdin="x", status=1).startswith("[FS_NOT_OBSERVED]")
    run(*edit, "one", stdin="x")
    shutil.rmtree(os.environ["HASHLINE_STATE_DIR"])
    assert run(*edit, "one", stdin="x", status=1).startswith("[FS_NOT_OBSERVED]")


def test_the_no_op_guard_counts_across_runs(run):
    anchor = anchor_of(run("read", "f.txt"), "a")
    outputs = [run("edit", "f.txt", "replace", anchor, stdin="a\n", status=status) for status in (0, 0, 1)]
    assert outputs[2].startswith("[HASHLINE_NOOP_LOOP]")


def test_forgetting_the_lines_deletes_nothing(run, tmp_path):
    assert "OP delete" in run("edit", "f.txt", "replace", anchor_of(run("read", "f.txt"), "a"), status=1)
    assert "not UTF-8" in run("edit", "f.txt", "append", stdin=b"\xe9\n", status=1)
    assert "not valid JSON" in run("edit", "f.txt", stdin="[{", status=1)
    assert (tmp_path / "f.txt").read_text() == "a\nb\nc\n"


def test_json_and_call(run):
    assert [line["text"] for line in json.loads(run("read", "f.txt", "--json"))["lines"]] == ["a", "b", "c"]
    assert json.loads(run("--json", "read", "nope", status=1))["error"]["code"] == "FS_NOT_FOUND"
    page = json.loads(run("call", "hashline_read", '{"path": "f.txt"}'))
    call = {"path": "f.txt", "revision": page["revision"], "operation": "replace", "start": page["lines"][0]}
    assert json.loads(run("call", "hashline_edit", stdin=json.dumps({**call, "text": "A"})))["changed"]


def test_it_is_confined_only_with_a_root_but_the_pair_always_is(run, tmp_path):
    (inner := tmp_path / "inner").mkdir()
    assert run_command(inner, "read", "../f.txt")[0] == 0
    assert "[FS_SANDBOX_DENIED]" in run_command(inner, "read", "../f.txt", "--root", ".")[1]
    assert "[FS_SANDBOX_DENIED]" in run_command(inner, "call", "hashline_read", '{"path": "../f.txt"}')[1]


def test_wrong_usage_names_its_cause(run):
    assert "--hash-length must be" in run("read", "f.txt", "--hash-length", "9", status=2)
    assert "HASHLINE_RECOVER must be" in run("read", "f.txt", env={**os.environ, "HASHLINE_RECOVER": "x"}, status=2)
    assert "OP must be" in run("edit", "f.txt", "rewrite", status=2)
    assert "FILE" in run("read", status=2)
    assert "examples:" in run("--help") and "examples:" in run("edit", "--help")
    assert run("--version") == f"hashline {version('hashline-tools')}{os.linesep}"


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "f.txt").write_text(numbered(2000))
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([HASHLINE, "read", "f.txt"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_diff_and_none_of_the_files_controls(run, tmp_path, no_color):
    pty = pytest.importorskip("pty")
    hostile = "\x1b]0;title\x07\x9b2J\u202e"
    (tmp_path / "f.txt").write_text(f"{hostile}\nb\n", encoding="utf-8")
    page = run("read", "f.txt")
    assert hostile in page
    ours, theirs = pty.openpty()
    command = [HASHLINE, "edit", "f.txt", "replace", anchor_of(page, "b")]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(command, cwd=tmp_path, input=b"B\n", stdout=theirs, env=environment, check=True)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    for descriptor in ours, theirs:
        os.close(descriptor)
    assert b"@@ -1,2 +1,2 @@" in shown and rb"\u001b]0;title\u0007\u009b2J\u202e" in shown
    assert (b"\x1b[32m+B\x1b[0m" in shown) == (b"\x1b" in shown) == (not no_color)


@pytest.mark.parametrize(
    "variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "QWEN_CODE_AGENT_ID", "OPENCODE_PID"]
)
def test_each_agent_has_its_own_session_even_under_another(run, variable):
    one, two = ({**os.environ, "DSH_SESSION_ID": "outer", variable: name} for name in ("1", "2"))
    run("edit", "f.txt", "append", stdin="x", env=one)
    assert "no edit of f.txt to undo" in run("edit", "f.txt", "undo", env=two, status=1)
    run("edit", "f.txt", "undo", env=one)


def test_a_refusal_ends_with_a_command_that_answers_it(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")  # on Windows it is pasted into cmd, which sets this
    name, flags = "-it's $here.txt", ["--session", "my own", "--no-syntax-check"]
    (tmp_path / name).write_text("a\nb\n")
    anchor = anchor_of(run("read", f"./{name}", *flags), "b")
    (tmp_path / name).write_text("top\na\nb\n")
    command = run("edit", f"./{name}", "replace", anchor, *flags, stdin='["x", "y"]', status=1).rpartition(": ")[2]
    environment = {**os.environ, "PATH": f"{os.path.dirname(HASHLINE)}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(command.strip(), shell=True, cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert (tmp_path / name).read_text() == 'top\na\n["x", "y"]\n'


def test_a_bad_anchor_is_refused_before_any_text_is_typed(run, tmp_path):
    pty = pytest.importorskip("pty")
    run("read", "f.txt")
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [HASHLINE, "edit", "f.txt", "replace", "2#ZZZ"], cwd=tmp_path, stdin=theirs, capture_output=True, timeout=30
    )
    for descriptor in ours, theirs:
        os.close(descriptor)
    assert (done.returncode, done.stderr) == (1, b"") and b"never issued" in done.stdout


@pytest.mark.parametrize("flags", ["-B2 -A1", "-A1 -B2", "-C2 -A0"])
def test_grep_shows_the_widest_context_that_was_asked_for(run, flags):
    assert [text for _, text in rows(run("grep", *flags.split(), "c"))] == ["a", "b", "c"]


def test_a_file_may_have_the_name_of_a_command(run, tmp_path):
    (tmp_path / "grep").write_text("-x\n")
    assert ":-x" in run("read", "--", "grep") and ":-x" in run("--json", "grep", "--", "-x", "grep")


def test_grep_as_fingers_type_it_then_the_file_ops(run, tmp_path):
    run("edit", "d/g.txt", "create_file", stdin="a.b ab\n")
    found = run("grep", "-rnw", "a", "f.txt", "d")
    assert found.endswith("2 matches in 2 files.\n")
    assert run("grep", "-Fe", "a.b", "-e", "c", "--include", "*.txt").endswith("2 matches in 2 files.\n")
    run("edit", ".", "replace_hits", re.search(r"id: (\w+)", found)[1], "--new-text", "-")
    run("edit", "d/g.txt", "rename_file", "h.txt")
    run("read", "f.txt")
    run("edit", "f.txt", "delete_file")
    assert (tmp_path / "h.txt").read_text() == "-.b ab\n" and not (tmp_path / "f.txt").exists()
    assert (
        run("grep", "a", "--colour", status=2) == "hashline: grep does not take --colour. See: hashline grep --help\n"
    )


def test_other_characters_work_in_an_ascii_locale(run, tmp_path):
    (tmp_path / "第一.txt").write_text("中文\n", encoding="utf-8")
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    call = json.dumps({"pattern": "中", "glob": "第*"})
    for arguments in ["grep", "中"], ["grep", "中", "第一.txt"], ["call", "grep", call]:
        assert run(*arguments, env=ascii_locale).startswith("第一.txt:\n1#")
    run("edit", "第一.txt", "rename_file", "第二.txt", env=ascii_locale)
    assert (tmp_path / "第二.txt").exists()


def test_two_dashes_can_be_text(tmp_path):
    (tmp_path / "f.txt").write_text("a -- b\n")
    anchor = run_command(tmp_path, "grep", "-e", "--")[1].splitlines()[1].partition(":")[0]
    assert run_command(tmp_path, "edit", "f.txt", "replace_text", anchor, "--old-text=--", "--new-text", "---")[0] == 0
    assert (tmp_path / "f.txt").read_text() == "a --- b\n"


def test_no_matches_tells_of_linked_files(tmp_path, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "f.txt").write_text("word\n")
    (tmp_path / "link").symlink_to(elsewhere)
    assert "may match: link/f.txt." in run_command(tmp_path, "grep", "word")[1]
