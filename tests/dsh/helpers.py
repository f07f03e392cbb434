"""Ways to drive dsh that the SDK lacks: the other profiles, and what a user does in the middle of a call."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import pytest

from hashline_tools import Config
from hashline_tools.interfaces.dsh.describe import tools

from ..support.dsh import DSH, OFFLINE_ENV, TIMEOUT, Dsh, patch_files
from ..support.scripted_model import ScriptedModel, text_of, tool_use

GUIDANCE = {tool["name"]: tool["guidance"] for tool in tools(Config(protocol="both", grep=True))}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="watches processes as only Linux can")


class Controls(ExitStack):
    """Runs the commands of controls.mjs: `controls("cancel", session_id)`."""

    def __init__(self):
        super().__init__()
        self._server = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._server.settimeout(TIMEOUT)
        row = {"id": "controls", "name": str(Path(__file__).with_name("controls.mjs"))}
        self.patch = [{"insert": [{**row, "config": {"port": self._server.getsockname()[1]}}]}]

    @cached_property
    def _stream(self):
        connection = self.enter_context(self._server.accept()[0])
        connection.settimeout(TIMEOUT)
        return self.enter_context(connection.makefile("rw", encoding="utf-8"))

    def __call__(self, *command):
        print(json.dumps(command), file=self._stream, flush=True)
        reply = json.loads(self._stream.readline())
        assert "error" not in reply, reply["error"]
        return reply["value"]


class ControlledDsh(Dsh):
    def __init__(self, workspace, patches, **options):
        self.controls = Controls()
        super().__init__(workspace, [*patches, self.controls.patch], **options)
        self.enter_context(self.controls)

    def set_mode(self, mode):
        self.controls("mode", self.session.id, mode)

    @contextmanager
    def held(self, step, path, call, outcome=None):
        """Send `call`, and keep it at `step` for the length of the block. Gives a future of its results."""
        self.controls("hold", step, path and str(path))
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(call)
            self.controls("reached")
            try:
                yield future
            finally:
                self.controls("release", outcome)

    @contextmanager
    def under(self, *command):
        """A command of the controls that holds for the length of the block."""
        self.controls(*command)
        try:
            yield
        finally:
            self.controls("undo")

    def other_session(self):
        session = self.harness.start_session()
        session.set_working_directory(self.session.get_working_directory())
        return session

    @property
    def process(self):
        return self.harness.client._proc

    def workers(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parent = int((process / "stat").read_text().rpartition(")")[2].split()[1])
                if parent == self.process.pid and b"dsh.worker" in (process / "cmdline").read_bytes():
                    found.append(int(process.name))
        return found

    def kill_worker(self):
        [worker] = self.workers()
        with exits(worker):
            os.kill(worker, signal.SIGKILL)


@contextmanager
def exits(pid):
    yield
    deadline = time.monotonic() + TIMEOUT
    # A zombie has exited: only its parent has yet to notice.
    with suppress(FileNotFoundError, ProcessLookupError):
        while Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z":
            assert time.monotonic() < deadline, f"process {pid} is still there"
            time.sleep(0.01)


class Profile(ExitStack):
    """The `dsh` command in the headless or web profile, with the home that DSH_HOME names."""

    def __init__(self, name, scratch, patches=(), program=DSH):
        super().__init__()
        self.model = ScriptedModel()
        self.callback(self.model.close)
        overlays = [word for path in patch_files(scratch, patches) for word in ("--patch", path)]
        self.command = [program, "--profile", name, *overlays]
        self.env = {**os.environ, **OFFLINE_ENV, "DEEPSEEK_BASE_URL": self.model.url, "DEEPSEEK_API_KEY": "scripted"}

    def script(self, calls):
        """One assistant message for each call, in whichever session asks next."""
        self.model.strangers.extend([tool_use(name, arguments)] for name, arguments in calls)


def headless(workspace, scratch, patches=(), calls=(), flags=(), program=DSH):
    """The model's last request, and dsh's stderr."""
    with Profile("headless", scratch, patches, program) as profile:
        profile.script(calls)
        options = {"cwd": workspace, "env": profile.env, "timeout": TIMEOUT, "stdin": subprocess.DEVNULL}
        run = subprocess.run([*profile.command, *flags, "go"], capture_output=True, text=True, **options)
        assert run.returncode == 0, run.stderr
        return profile.model.requests[-1], run.stderr


class Web(Profile):
    def __init__(self, scratch, patches, program=DSH):
        self.controls = Controls()
        super().__init__("web", scratch, [*patches, self.controls.patch], program)
        self.enter_context(self.controls)
        env = {**self.env, "DSH_HOME": str(scratch / "home"), "HASHLINE_STATE_DIR": str(scratch / "state")}
        env["NODE_OPTIONS"] = f"--require {json.dumps(str(Path(__file__).with_name('missing_package.cjs')))}"
        command = [*self.command, "--no-open", "--port", "0"]
        self._process = self.enter_context(subprocess.Popen(command, cwd=scratch, env=env, stdout=subprocess.PIPE))
        self.callback(self._process.kill)

    @cached_property
    def url(self):
        found = (re.search(r"http://127\.0\.0\.1:\S+", line.decode()) for line in self._process.stdout)
        return next(filter(None, found))[0]

    def turn(self, session, calls=()):
        """The session's last request to the model."""
        self.script(calls)
        self.controls("prompt", session)
        return [request for request in self.model.requests if request.session == session][-1]


def ours(request):
    """Our tools in a request. Each must come with its guidance, and in place of the stock guidance."""
    marks = {"read": "outline", "edit": "edits", "grep": "block", "hashline_read": "path", "hashline_edit": "path"}
    schemas = {name: tool["input_schema"]["properties"] for name, tool in request.tools.items()}
    offered = {name for name, mark in marks.items() if mark in schemas.get(name, ())}
    prompt = text_of(request.body["system"])
    assert {name for name in marks if GUIDANCE[name] in prompt} == offered
    stock = {"read": "Use the read tool", "edit": "Read a file before editing it", "grep": "Use the grep tool"}
    assert {name for name, text in stock.items() if text in prompt} == stock.keys() & schemas.keys() - offered
    return offered


def told(request):
    """The text of each tool result in a request."""
    return [text_of(block["content"]) for block in request.results.values()]


def anchors(text):
    """The anchor of each row, by the row's text."""
    return {line: anchor for anchor, line in re.findall(r"^(\d+#[A-Z]+):(.*)$", text, re.MULTILINE)}


def edit(file_path, *ops, **more):
    return "edit", {"file_path": str(file_path), "edits": list(ops), **more}


def offered_id(text):
    """Of a search, or of a refusal's `confirm`."""
    return re.search(r'(?:Search id: |"id":")(\w+)', text)[1]


def snapshot(directory):
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def replace(pos, *lines, **fields):
    return {"op": "replace", "pos": pos, "lines": lines, **fields}


NOTES = "alpha\nbeta\ngamma\ndelta\nepsilon\nzeta\neta\ntheta\n"
EDITED = NOTES.replace("beta", "BETA")
READ = ("read", {"file_path": "notes.txt"})
EDIT = ("edit", {"file_path": "notes.txt", "edits": [replace("2#YB", "BETA")]})
# An anchor that is refused as never issued never will be, so this one is not EDIT's.
GUESSED = ("edit", {"file_path": "notes.txt", "edits": [replace("6#BK", "ZETA")]})
ALL_FIVE = {"read", "edit", "grep", "hashline_read", "hashline_edit"}


def revision_edit(page, text="BETA"):
    """Arguments that replace line 2, from a result of hashline_read."""
    start = page["lines"][1].partition("|")[0]
    return {"path": page["path"], "revision": page["revision"], "operation": "replace", "start": start, "text": text}
