"""Bans that stand in a client's files."""

import os
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from glob import glob
from typing import NamedTuple

from ....errors import Code, HashlineError
from ....hosts.paths import and_parents
from ....workspace.access import Ban
from ... import setup_files
from ..record import SERVER_NAME, Call, File
from ..setup import json_file

STEPS = {"deny": "Ask the user.", "ask": "Use the built-in tool, which asks the user."}

_READING = {"Read", "ReadFile", "read_file"}
_WRITING = {"Edit", "EditFile", "edit", "Write", "WriteFile", "write_file"}
_RULE = r"(\w+)(?:\((.*)\))?"


class Permissions(NamedTuple):
    """Lists of rules such as `Read(./private/**)`, as Claude Code and Qwen Code have them."""

    client: str
    settings: File
    servers: File
    managed: Sequence[str]  # globs
    editors: Set[str]  # with all of these denied, the client cannot write
    local: str = ""

    def bans(self, call: Call) -> Iterator[Ban]:
        denials: dict[str, set[str]] = {}  # of whole tools, by file
        for path, project in self._files(call.directory):
            for verdict, rule in _rules_in(path):
                if not (parts := re.fullmatch(_RULE, rule.strip())) or parts[1] not in _READING | _WRITING:
                    continue
                tool, paths = parts.groups()
                if paths or tool in _READING:
                    reason = f"falls under the {verdict} rule {rule} in {path}. {STEPS[verdict]}"
                    yield _ban(_globs(paths or "**", project), call.directory, reason, tool in _WRITING)
                elif verdict == "deny":
                    denials.setdefault(path, set()).add(tool)
        scopes = {self.settings.path(project): project for project in (*_projects(call.directory), None)}
        binding = [path for path in denials if path not in scopes or not self._is_replaced(call, scopes[path])]
        if {tool for path in binding for tool in denials[path]} >= self.editors:
            command = f"hashline install {self.client} --replace" + " --user" * (self.settings.user() in binding)
            yield editing_denied(call, binding[-1], command if set(binding) <= scopes.keys() else None)

    def _is_replaced(self, call: Call, project: str | None) -> bool:
        """Whether that scope's own editors were turned off in favour of ours."""
        if call.replaces and not call.is_installed:
            return True
        with suppress(HashlineError):
            document = json_file.Document(setup_files.read(self.servers.path(project)) or "")
            words = document.get(("mcpServers", SERVER_NAME, "args"))
            return isinstance(words, list) and "--replace" in words
        return False

    def _files(self, directory: str) -> Iterator[tuple[str, str]]:
        """Each with the directory that its rules mean by `/`."""
        yield from ((path, directory) for pattern in self.managed for path in glob(pattern))
        yield from ((self.settings.user(), top) for top in (os.path.dirname(self.settings.user()), directory))
        for project in _projects(directory):
            for name in filter(None, [self.settings.project, self.local]):
                yield os.path.join(project, *name.split("/")), project


def editing_denied(call: Call, path: str, command: str | None) -> Ban:
    remedy = f"with: {command}" if call.is_installed else "by adding --replace to the server's arguments."
    advice = f", who can allow Hashline's editor alone {remedy}" if command else "."
    reason = f"cannot be written: the client's settings deny editing, in {path}. Tell the user{advice}"
    return Ban(lambda _: True, reason, only_writes=True)


def ignore_files(call: Call, *names: str) -> Iterator[Ban]:
    from ....workspace.patterns import Patterns

    for path in (os.path.join(project, name) for project in _projects(call.directory) for name in names):
        lines = (line.strip() for line in (setup_files.read(path, "replace") or "").removeprefix("\ufeff").split("\n"))
        if globs := [line for line in lines if line and not line.startswith("#")]:
            patterns = Patterns(globs, os.path.dirname(path), only_inside=True)
            yield Ban(patterns.covers, f"is listed in {path}. Ask the user.")
    yield from set_up_in(call, *names)


def set_up_in(call: Call, *globs: str) -> list[Ban]:
    """Or an agent whose edits the user has allowed could lift every other ban."""
    reason = "holds the client's permissions or servers. Use the built-in editor, or ask the user to change it."
    return [_ban([f"**/{name}" for name in globs], call.directory, reason, only_writes=True)]


def settings_in(path: str) -> json_file.Document:
    try:
        return json_file.Document(setup_files.read(path) or "")
    except HashlineError as error:
        raise unreadable(path, error) from None


def unreadable(path: str, error: HashlineError) -> HashlineError:
    cause = error.message if error.message.startswith(path) else f"{path} {error.message}"
    return HashlineError(Code.SANDBOX_DENIED, f"The client's rules cannot be read: {cause} Tell the user.")


def _ban(globs: Sequence[str], directory: str, reason: str, only_writes: bool = False) -> Ban:
    from ....workspace.patterns import Patterns

    return Ban(Patterns(globs, directory).covers, reason, only_writes)


def _projects(directory: str) -> list[str]:
    """Where the client started, and the top of its repository."""
    tops = (path for path in and_parents(directory) if os.path.lexists(os.path.join(path, ".git")))
    return list(dict.fromkeys([directory, next(tops, directory)]))


def _rules_in(path: str) -> Iterator[tuple[str, str]]:
    document = settings_in(path)
    for verdict in STEPS:
        rules = document.get(("permissions", verdict))
        yield from ((verdict, rule) for rule in (rules if isinstance(rules, list) else ()) if isinstance(rule, str))


def _globs(paths: str, project: str) -> list[str]:
    if paths.startswith("//"):
        return [re.sub(r"^/(\w)/", r"\1:/", paths[1:]) if os.name == "nt" else paths[1:]]
    if paths.startswith("/"):
        return [re.sub(r"[][*?{}]", r"\\\g<0>", project.replace(os.sep, "/")) + paths]
    # One directory's name counts at any depth.
    return [re.sub(r"^(?=[^/~]+/\*\*$)", "**/", paths.removeprefix("./"))]
