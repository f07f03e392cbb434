"""`benchmarks.models`, with scripted models on loopback and tasks from the standard library."""

import difflib
import email
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.models import corpus
from benchmarks.models.__main__ import main
from benchmarks.models.attempt import SYSTEM
from benchmarks.models.chance import sign_test, wilson
from benchmarks.models.editors import EDITORS
from benchmarks.models.kinds import KINDS
from benchmarks.models.old_string import OldString
from benchmarks.models.scratch import differing, lay_out
from benchmarks.models.tasks import SIZES, tasks

from .support.dsh import Dsh
from .support.scripted_model import Raw, ScriptedModel, completion, tool_use

SOURCE = Path(email.__file__).parent
KEY = "sk-scripted-0123456789"
DONE = [{"type": "text", "text": "done"}]
ROW = re.compile(r"^ *(\d+#?[A-Z]*)(?:(?<=\d): |:| |$)(.*)", re.MULTILINE)


def understood(request, files):
    """The files as the request's words would have them. It shares no code with the tasks."""
    if found := re.match(r"Rename `(\w+)`.* to `(\w+)`", request):
        return {path: [re.sub(rf"\b{found[1]}\b", found[2], line) for line in lines] for path, lines in files.items()}
    if request.startswith("Apply"):
        return patched(request.split("\n")[3:-1], files)
    ((path, lines),) = ((path, list(lines)) for path, lines in files.items())
    if found := re.search(r"holds this code:\n\n(.*)\n\nChange its `(.+)` to `(.+)`", request):
        (index,) = (index for index, line in enumerate(lines) if found[1] in line)
        lines[index] = lines[index].replace(found[2], found[3])
    elif found := re.match(r"In \S+ change `(.+)` to `(.+)` on line (\d+)", request):
        lines[int(found[3]) - 1] = lines[int(found[3]) - 1].replace(found[1], found[2])
    elif found := re.match(r"In \S+ insert .* line (\d+) \(`(.*)`\). Put (\d+) empty", request):
        at = int(found[1]) - 1
        assert lines[at].strip() == found[2]
        lines[at:at] = request.split("\n")[3:-1] + [""] * int(found[3])
    else:
        first, last = map(int, re.search(r"lines (\d+) to (\d+)", request).groups())
        block, lines[first - 1 : last] = lines[first - 1 : last], [None] * (last - first + 1)
        if found := re.search(r"now line (\d+)", request):
            lines[int(found[1]) - 1 : int(found[1]) - 1] = block
    return {path: [line for line in lines if line is not None]}


def patched(rows, files):
    result = {path: list(lines) for path, lines in files.items()}
    for row in rows:
        if row[:4] in ("--- ", "+++ ") and row[4:] in result:
            lines = result[row[4:]]
        elif found := re.match(r"@@ \S+ \+(\d+)", row):
            at = int(found[1]) - 1
        else:
            assert row[0] == "+" or lines.pop(at) == row[1:]
            if row[0] != "-":
                lines.insert(at, row[1:])
                at += 1
    return result


def solve(request, is_anchored):
    """Yields each turn's calls and is sent their results: it knows only what a model would."""
    paths = re.findall(r"^(?:In|---) ([\w/.-]+\.\w+)", request, re.MULTILINE)
    if found := re.match(r"Rename `(\w+)`", request):
        (hits,) = yield [tool_use("grep", {"pattern": rf"\b{found[1]}\b"})]
        paths = re.findall(r"^([\w/.-]+\.\w+):?$", hits, re.MULTILINE)
    rows, unread = {path: [] for path in paths}, paths
    while unread:
        pages = yield [tool_use("read", {"file_path": path, "offset": len(rows[path]) + 1}) for path in unread]
        for path, page in zip(unread, pages, strict=True):
            rows[path] += ROW.findall(page)
        unread = [path for path, page in zip(unread, pages, strict=True) if re.search(r"offset=\d+ to continue", page)]
    before, calls = {path: [text for _, text in rows[path]] for path in paths}, []
    for path, new in understood(request, before).items():
        old = before[path]
        # Enough context to be unique, in hunks that do not overlap.
        for hunk in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(12):
            start, stop, lines = hunk[0][1], hunk[-1][2], new[hunk[0][3] : hunk[-1][4]]
            op = {"op": "replace", "pos": rows[path][start][0], "end": rows[path][stop - 1][0], "lines": lines}
            pair = {"old_string": "\n".join(old[start:stop]), "new_string": "\n".join(lines)}
            calls.append(tool_use("edit", {"file_path": path, **({"edits": [op]} if is_anchored else pair)}))
    yield calls
    yield DONE


def solver(only_anchored=False):
    plays = []

    def answer(request):
        messages, is_anchored = request.body["messages"], "write" not in request.tools
        if only_anchored and not is_anchored:
            return DONE
        if len(messages) == 2:
            plays.append(solve(messages[1]["content"], is_anchored))
            return next(plays[-1])
        asked = next(message for message in reversed(messages) if message["role"] == "assistant")
        return plays[-1].send([request.results[call["id"]]["content"] for call in asked["tool_calls"]])

    return [answer] * 1000


def cells(output, label):
    return next(line for line in output.split("\n") if line.startswith(f"| {label} |")).strip("| ").split(" | ")[1:]


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("MODEL_KEY", KEY)
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def run(model, capsys, tmp_path):
    """The exit status, everything printed, and the log's records."""

    def ran(script, *options):
        model.strangers.extend(script)
        log = tmp_path / "log.jsonl"
        fixed = ["--base-url", model.url, "--model", "scripted", "--key-env", "MODEL_KEY", "--source", str(SOURCE)]
        status = main([*fixed, "--log", str(log), "--tasks", "1", "--retries", "0", *options])
        return status, "".join(capsys.readouterr()), [json.loads(line) for line in log.read_text().splitlines()]

    return ran


@pytest.fixture(scope="module")
def package():
    return {"email": corpus.under(SOURCE)}


def test_tasks_are_seeded_and_cover_every_kind_and_size(package):
    chosen = tasks(package, 24, seed=1)
    assert Counter((task.kind, task.size) for task in chosen) == {(kind, size): 1 for kind in KINDS for size in SIZES}
    assert tasks(package, 3, seed=1) == chosen[:3] != tasks(package, 3, seed=2)


def test_the_request_alone_gives_the_result(package):
    for task in tasks(package, 48, seed=2):
        named = [path for path in task.before if task.kind == "rename" or f" {path}" in task.request]
        result = understood(task.request, {path: corpus.lines_of(task.before[path]) for path in named})
        assert task.before | {path: "\n".join([*lines, ""]) for path, lines in result.items()} == task.after
        assert task.before != task.after


def test_every_kind_can_be_done_with_every_editor_on_equal_terms(run, model):
    status, output, records = run(solver(), "--tasks", "8", "--rows", "standard", "compact")
    assert Counter((each["editor"], each["outcome"]) for each in records) == {(name, "exact"): 8 for name in EDITORS}
    assert status == 0
    assert cells(output, "Exact (95% interval)") == ["8 of 8, 100% (68% to 100%)"] * 3
    assert cells(output, "Prompt tokens a task") == ["not reported"] * 3
    assert all(each["messages"][0]["content"].startswith(SYSTEM) for each in records)
    assert len({(each["task"], each["messages"][1]["content"]) for each in records}) == 8
    assert {each["editor"] for each in records[::3]} == set(EDITORS)
    assert all(request.body["parallel_tool_calls"] for request in model.requests)


def test_editors_are_compared_task_by_task(run):
    _, output, _ = run(solver(only_anchored=True), "--tasks", "2")
    assert cells(output, "No change") == ["0", "2"]
    assert cells(output, "twin") == ["1 of 1", "0 of 1"]
    assert "standard only: 2. With old-string only: 0. p = 0.5" in output


@pytest.mark.parametrize("data", [b"x\r\n", b"x", b"x \n", b"x\n\n", b"\xef\xbb\xbfx\n", None])
def test_the_grader_sees_one_byte(tmp_path, data):
    files = {"a/b.py": "x\n", "c.py": "y\n"}
    lay_out(tmp_path, files)
    assert differing(tmp_path, files) == []
    (tmp_path / "a/b.py").write_bytes(data) if data else (tmp_path / "a/b.py").unlink()
    assert differing(tmp_path, files) == ["a/b.py"]


def test_a_right_edit_with_a_stray_file_fails(run):
    answer, *_ = solver(only_anchored=True)
    stray = tool_use("edit", {"file_path": "notes.txt", "edits": [{"op": "create_file", "lines": ["x"]}]})

    def untidy(request):
        return [stray] if (blocks := answer(request)) is DONE else blocks

    status, output, (ours, _) = run([untidy] * 3)
    assert (status, ours["outcome"], ours["detail"]) == (0, "wrong bytes", "notes.txt")
    assert cells(output, "Exact") == ["0", "0"]


def test_refusals_turns_and_the_endpoints_own_tokens(run):
    usage = {"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 300}}
    calls = [tool_use("read", {"file_path": "absent.py"}), tool_use("bash", {}), tool_use("grep", {"pattern": "^$x"})]
    _, output, _ = run([completion(calls, usage=usage)] * 4, "--turns", "2")
    assert cells(output, "Out of turns") == ["1", "1"]
    assert cells(output, "Calls refused") == ["4 of 6"] * 2
    assert [cells(output, cause) for cause in ("FS_NOT_FOUND", "UNKNOWN_TOOL")] == [["2", "2"], ["0", "2"]]
    labels = "Turns a task", "Prompt tokens a task", "Of those, cached", "Completion tokens a task"
    assert [cells(output, label)[0] for label in labels] == ["2.0", "2,000", "600", "14"]


def said(finish, **message):
    return Raw(200, json.dumps({"choices": [{"message": message, "finish_reason": finish}]}))


def called(arguments):
    return said("tool_calls", tool_calls=[{"id": "1", "function": {"name": "read", "arguments": arguments}}])


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (Raw(429, json.dumps({"error": {"message": f"Too fast, {KEY}"}})), "rate limit"),
        (Raw(401, json.dumps({"error": {"message": f"Wrong key {KEY}"}})), "endpoint error"),
        (Raw(500, ""), "endpoint error"),
        (Raw(200, f"<html>{KEY}</html>"), "endpoint error"),
        (Raw(200, '{"choices": []}'), "endpoint error"),
        (said("length", content="I will"), "reply cut off"),
        (called('{"file_path": '), "malformed call"),
        (called("[]"), "malformed call"),
        (said("tool_calls"), "malformed call"),
        (said("stop", content="<tool_call>{"), "malformed call"),
    ],
)
def test_a_fault_is_neither_success_nor_failure(run, response, fault):
    # The files are already right when the fault comes.
    status, output, records = run([*solver()[:2], response], "--tasks", "2")
    assert (status, records[0]["outcome"]) == (1, fault)
    assert cells(output, f"Not scored: {fault}") == ["1", "0"]
    assert cells(output, "Exact") == ["0", "0"]
    assert cells(output, "Exact (95% interval)") == ["0 of 1, 0% (0% to 79%)"] * 2
    assert KEY not in output + json.dumps(records)


def test_a_rate_limit_is_waited_out(run):
    status, output, _ = run([Raw(429, "{}"), *solver()], "--retries", "1")
    assert (status, cells(output, "Exact"), cells(output, "Retries that got through")) == (0, ["1", "1"], ["1", "0"])


def test_a_dead_endpoint_stops_the_run_with_no_result(run):
    status, output, records = run([Raw(503, "")] * 20, "--tasks", "8")
    assert (status, len(records)) == (1, 5)
    assert "Stopped early" in output and "there is no result" in output and "%" not in output


def test_reasoning_and_extra_fields_reach_the_endpoint(run, model):
    body = json.loads(completion([tool_use("grep", {"pattern": "^$x"})]).body)
    body["choices"][0]["message"]["reasoning_content"] = "hm"
    run([Raw(200, json.dumps(body))], "--extra", '{"temperature": 0, "parallel_tool_calls": null}')
    sent = model.requests[1].body
    assert (sent["messages"][2]["reasoning_content"], sent["temperature"]) == ("hm", 0)
    assert "parallel_tool_calls" not in sent


def test_a_key_given_as_the_name_is_not_printed(model):
    command = [sys.executable, "-m", "benchmarks.models", "--base-url", model.url, "--model", "m", "--key-env", KEY]
    ran = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert ran.returncode == 2 and "must name" in ran.stderr and KEY not in ran.stdout + ran.stderr


@pytest.mark.parametrize("name", EDITORS)
def test_no_editor_leaves_its_directory(tmp_path, name):
    lay_out(tmp_path, files := {"outside.txt": "private\n", "root/a.py": "x\n"})
    editor = EDITORS[name](tmp_path / "root")
    for folder in "..", str(tmp_path):
        create = {"file_path": f"{folder}/new.txt", "edits": [{"op": "create_file", "lines": ["x"]}]}
        calls = [
            ("read", {"file_path": f"{folder}/outside.txt"}),
            ("grep", {"pattern": "private", "path": folder}),
            ("write", {"file_path": f"{folder}/new.txt", "content": "x"}) if name == "old-string" else ("edit", create),
        ]
        assert [editor.call(*call)[1] for call in calls] == ["FS_SANDBOX_DENIED"] * 3
    assert differing(tmp_path, files) == []


def test_the_rival_answers_as_the_real_dsh_does(tmp_path):
    def edit(old, new, path="a.py", **more):
        return "edit", {"file_path": path, "old_string": old, "new_string": new, **more}

    def read(path="a.py", **more):
        return "read", {"file_path": path, **more}

    def write(path):
        return "write", {"file_path": path, "content": "new\n"}

    def grep(pattern, **more):
        return "grep", {"pattern": pattern, **more}

    files = {"a.py": "one\ntwo\ntwo\n", "s/b.js": "two\n", "empty": "", "long": "y" * 2500 + "\n"}
    files |= {"wide": "".join(f"{n} {'x' * 60}\n" for n in range(900)), "tall": "z\n" * 2100}
    calls = [
        *(grep("one"), grep("two", include="*.js"), grep("two", path="s"), grep("yy"), grep("qq"), grep("(")),
        *(edit("one", "1"), write("a.py"), read("absent"), edit("a", "b", "absent"), read("s"), read("empty")),
        *(read(offset=0), read(limit=3000), read(limit="2"), read(""), ("read", {}), ("nothing", {})),
        *(read("wide"), read("wide", offset=800), read("tall"), read("long"), read(limit=1, unknown=1), read(offset=9)),
        *(edit("two", "2"), edit("zz", "y"), edit("", "y"), edit("one", "one"), edit("one", "1")),
        *(edit("two", "2", replace_all=True), write("n/n.txt"), edit("new", "", "n/n.txt"), write("n/n.txt"), read()),
    ]
    real, modelled = tmp_path / "real", tmp_path / "modelled"
    for root in real, modelled:
        lay_out(root, files)
    rival = OldString(modelled)
    with Dsh(real) as dsh:
        offered, results = dsh.request().tools, dsh.batch(calls)
    for call, result in zip(calls, results, strict=True):
        cause = result.code or ("INVALID_ARGS" if result.is_error else None)
        assert rival.call(*call) == (result.text.replace(f"{real.resolve()}/", ""), cause), call
    assert differing(modelled, {path: (real / path).read_text() for path in [*files, "n/n.txt"]}) == []
    for tool in rival.tools():
        ours, theirs = tool["input_schema"], offered[tool["name"]]["input_schema"]
        assert ours["required"] == theirs["required"]
        assert theirs["properties"].keys() ^ ours["properties"].keys() <= {"sandbox_permissions", "justification"}


def test_the_statistics_match_worked_examples():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert (sign_test(9, 1), sign_test(0, 0)) == (22 / 1024, 1)
