"""A client as data."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ...hosts.paths import is_inside
from ...workspace.access import Ban

SERVER_NAME = "hashline"
READY = "ready"  # an unlisted tool that does nothing, for a hook to wait on


def is_project(path: str) -> bool:
    """Any real directory but the home and those above it, where a client may start without the user meaning it."""
    home = os.path.realpath(os.path.expanduser("~"))
    return os.path.isdir(path) and not is_inside(home, path) and path != os.path.dirname(path)


class File(NamedTuple):
    """A set-up file: its path from the project, and the one that holds for all projects."""

    project: str
    user: Callable[[], str]

    def path(self, project: str | None) -> str:
        return os.path.join(project, *self.project.split("/")) if project else self.user()


def at_home(name: str, directory: str, variable: str = "") -> Callable[[], str]:
    """A file in a client's own directory, which `variable` can move."""
    return lambda: os.path.abspath(os.path.join(os.path.expanduser(os.environ.get(variable) or directory), name))


class Entry(NamedTuple):
    """The server's entry in a JSON or TOML file: its command, and `extras`."""

    file: File
    table: str
    extras: Mapping[str, object] = {}
    flags: Sequence[str] = ()


class Script(NamedTuple):
    """A plugin of ours that adds the server itself."""

    file: File
    source: str  # beside the installer


class Items(NamedTuple):
    """Additions to a list in a JSON file. In a value, `{reader}` stands for each of our tools that only read."""

    file: File
    keys: tuple[str, ...]
    values: Sequence[str]
    only_in_project: bool = False


class Value(NamedTuple):
    """A setting in a JSON file, unless the user has made it."""

    file: File
    keys: tuple[str, ...]
    value: str


class Policy(NamedTuple):
    """A file that is all ours."""

    file: File
    text: str
    replacing: str  # what `--replace` adds to it


class Hook(NamedTuple):
    """`hashline hook ACTION`, run at an event of the tools that `matcher` matches."""

    file: File
    event: str
    matcher: str
    action: str
    form: Literal["shell", "arguments", "tool"] = "shell"  # the last calls ACTION on the server instead


Part = Items | Value | Policy | Hook


class Call(NamedTuple):
    """What the server knows of one call, apart from its arguments."""

    directory: str
    meta: Mapping[str, Any]
    is_installed: bool  # `hashline install` wrote the entry, for this client
    replaces: bool  # and it turned the client's own editors off


class Client(NamedTuple):
    name: str
    title: str
    announces: str  # a regex for the start of its name in MCP's `clientInfo`
    programs: Sequence[str]
    sign: Callable[[], str]  # a path that exists once it has run
    server: Entry | Script
    next_step: str
    undo: str  # how the user sees our edits, and what the client's own undo makes of them
    bans: Callable[[Call], Iterable[Ban]] = lambda call: ()
    page: Callable[[Mapping[str, Any]], Mapping[str, int]] = lambda meta: {}  # settings with which a page arrives whole
    parts: Sequence[Part] = ()
    replacing: Sequence[Part] | None = ()  # what `--replace` adds. None where nothing can do that
    drops_instructions: bool = False
    takes_diff_as_data: bool = False
