"""`hashline doctor` on each client."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from ...errors import HashlineError
from ..findings import FAIL, NOTE, OK, Finding
from ..terminal import shell_word
from .known import CLIENTS
from .record import SERVER_NAME, Client, Entry
from .setup.commands import is_present, scopes
from .setup.files import SetUp
from .setup.launch import Launch, is_this


def findings() -> Iterator[Finding]:
    for client in CLIENTS.values():
        for scope, project in scopes().items():
            if finding := _in_scope(client, scope, project):
                yield finding[0], f"{client.title}: {finding[1]}"


def suggestions() -> Iterator[Finding]:
    for client in filter(is_present, CLIENTS.values()):
        yield NOTE, f"{client.title}: Hashline is not set up. Run: hashline install {client.name}"


def _in_scope(client: Client, scope: str, project: str | None) -> Finding | None:
    try:
        set_up = SetUp(client, project)
    except HashlineError as error:
        with suppress(OSError), open(client.server.file.path(project), "rb") as file:
            return (FAIL if SERVER_NAME.encode() in file.read() else NOTE), error.message
        return NOTE, error.message
    where = client.name + " --user" * (not project)
    if set_up.is_foreign:
        return NOTE, f"the server in {set_up.server_file} was set up by hand, and is unchecked"
    if not (launch := set_up.launch):
        with suppress(HashlineError):
            set_up.make(None)
        left = " and ".join(set_up.changes)
        return (
            (FAIL, f"the server is gone, but {left} is still set up. Run: hashline uninstall {where}") if left else None
        )
    own = {"--client", client.name, *(client.server.flags if isinstance(client.server, Entry) else ())}
    again = " ".join(
        [f"Run: hashline install {where}", *(shell_word(flag) for flag in launch.flags if flag not in own)]
    )
    try:
        set_up.make(launch)
    except HashlineError as error:
        return FAIL, error.message
    if not (program := shutil.which(launch.program[0])):
        return FAIL, f"{set_up.server_file} starts {launch.program[0]}, which is not there. {again}"
    if set_up.changes:
        return FAIL, f"the set-up in {' and '.join(set_up.changes)} is incomplete or out of date. {again}"
    # A project's files could name any program, so none but our own is run.
    if not is_this(program):
        return NOTE, f"{set_up.server_file} starts {program}, which is not this Hashline and is unchecked"
    if fault := _fault_at_start(launch):
        return FAIL, f"the server in {set_up.server_file} does not start ({fault}). {again}"
    return OK, f"set up for {scope}, in {set_up.server_file}"


def _fault_at_start(launch: Launch) -> str:
    flags = [flag.replace("${workspaceFolder}", ".") for flag in launch.flags]
    try:
        command = [sys.executable, "-P", "-m", "hashline_tools", "mcp", *flags]
        run = subprocess.run(command, input=b"", capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return "it hangs"
    errors = run.stderr.decode(errors="replace").strip()
    return (errors.rpartition("\n")[2] or f"status {run.returncode}") if run.returncode else ""
