"""One client's set-up files, changed in memory."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ....errors import HashlineError, invalid
from ....tools.tool import OFFERED, tool_named
from ... import setup_files
from ..record import SERVER_NAME, Client, Entry, File, Hook, Items, Part, Policy, Script, Value
from . import receipts, toml_file
from .json_file import Document, Keys
from .launch import Launch

_COMMAND_IN_SCRIPT = r"(?<=^const command = )\[.*?\](?=;?\r?$)"


class SetUp:
    def __init__(self, client: Client, project: str | None) -> None:
        """With no project, it is the user's for all of them."""
        self.before: dict[str, str | None] = {}
        self.after: dict[str, str | None] = {}
        self.receipts: dict[str, receipts.Receipt] = {}
        self._client, self._project = client, project
        self.server_file = client.server.file.path(project)
        with self._editing(client.server.file):
            self._entry = self._server_entry()
        words = self._entry.get("args") if isinstance(self._entry, dict) else None
        self.launch = Launch.in_command([self._entry.get("command"), *words] if isinstance(words, list) else None)

    @property
    def is_foreign(self) -> bool:
        """Someone else's server has our name."""
        return self._entry is not None and not self.launch

    @property
    def changes(self) -> dict[str, tuple[str | None, str | None]]:
        return {path: (text, self.after[path]) for path, text in self.before.items() if text != self.after[path]}

    def make(self, launch: Launch | None) -> None:
        """Bring every file to what `launch` needs; with None, to what it was."""
        with self._editing(self._client.server.file):
            self._set_server(launch)
        earlier = self.launch or self._by_receipt()
        for part in self._client.parts:
            self._set(part, launch, earlier is not None)
        for part in self._client.replacing or ():
            self._set(part, launch if launch and launch.replaces else None, bool(earlier and earlier.replaces))

    def _by_receipt(self) -> Launch | None:
        """The install whose entry has been removed, as by the client's own command."""
        for part in self._client.parts:
            with self._editing(part.file):
                if flags := self.receipts[self._current].flags:
                    return Launch((), flags)
        return None

    def _set(self, part: Part, launch: Launch | None, was_added: bool) -> None:
        with self._editing(part.file):
            if isinstance(part, Hook):
                self._set_hook(part, launch)
            elif isinstance(part, Value):
                self._set_value(part, bool(launch), was_added)
            elif isinstance(part, Policy):
                self._set_policy(part, launch)
            elif self._project or not part.only_in_project:
                self._set_items(part, launch, was_added)

    @contextmanager
    def _editing(self, file: File) -> Iterator[None]:
        path = self._current = file.path(self._project)
        if path not in self.before:
            self.before[path] = self.after[path] = text = setup_files.read(path)
            self.receipts[path] = receipts.load(path) if SERVER_NAME in (text or "") else receipts.begin(path)
        try:
            yield
        except HashlineError as error:
            raise invalid(f"{path} {error.message}") from None

    @property
    def _text(self) -> str:
        return self.after[self._current] or ""

    @property
    def _earlier(self) -> dict[str, str]:
        return self.receipts[self._current].earlier

    def _server_entry(self) -> Any:
        if isinstance(server := self._client.server, Script):
            found = re.search(_COMMAND_IN_SCRIPT, self._text, re.MULTILINE | re.DOTALL)
            first, *rest = (Document(f'{{"": {found[0]}}}').get([""]) if found else None) or [None]
            return {"command": first, "args": rest} if self._text else None
        if self._current.endswith(".toml"):
            return toml_file.get(self._text, server.table, SERVER_NAME)
        return Document(self._text).get([server.table, SERVER_NAME])

    def _set_server(self, launch: Launch | None) -> None:
        server = self._client.server
        if not launch and not self.launch:
            return
        if isinstance(server, Script):
            self._write_whole(launch and _script(server, launch))
            return
        values = _entry(server, launch, self._entry or {}) if launch else None
        if values and values.items() <= (self._entry or {}).items():
            return
        if self._current.endswith(".toml"):
            self._set_table(server.table, values)
        elif values:
            with self._adding_to([server.table]) as document:
                document.put([server.table, SERVER_NAME], {**(self._entry or {}), **values})
        else:
            self._remove([server.table], SERVER_NAME)

    def _set_table(self, table: str, values: dict[str, object] | None) -> None:
        if values:
            self._earlier.update({"": ""} if self.after[self._current] == "" else {})
            self.after[self._current] = toml_file.with_values(self._text, table, SERVER_NAME, values)
        else:
            text = toml_file.without(self._text, table, SERVER_NAME)
            self.after[self._current] = text if text or "" in self._earlier or os.path.islink(self._current) else None

    def _set_items(self, part: Items, launch: Launch | None, was_added: bool) -> None:
        """The user may have the same ones. So ours are added even then, and only as many are taken away."""
        wanted = _values(part, _protocol(launch)) if launch else []
        for value in _values(part, "both"):
            if value not in wanted and was_added:
                self._remove_last(part.keys, value)
            elif value in wanted and not (was_added and value in _list(Document(self._text), part.keys)):
                self._append(part.keys, value)

    def _set_value(self, part: Value, is_wanted: bool, was_added: bool) -> None:
        document, name = Document(self._text), ".".join(part.keys)
        if is_wanted and not document.source(part.keys):
            with self._adding_to(part.keys[:-1]) as document:
                document.put(part.keys, part.value)
        elif is_wanted and not was_added:
            self._earlier[name] = document.source(part.keys) or ""
        elif not is_wanted and was_added and document.get(part.keys) == part.value and name not in self._earlier:
            self._remove(part.keys[:-1], part.keys[-1])

    def _set_policy(self, part: Policy, launch: Launch | None) -> None:
        heading = f"# Written by `hashline install {self._client.name}`, which replaces any change."
        if not self._text or self._text.startswith(heading):
            self._write_whole(launch and f"{heading}\n{part.text}{part.replacing * launch.replaces}")
        elif launch:
            raise invalid("is not from this command. Rename it first.")

    def _write_whole(self, text: str | None) -> None:
        # git may have changed the line endings.
        if self._text.replace("\r\n", "\n") != text:
            self.after[self._current] = text

    def _set_hook(self, part: Hook, launch: Launch | None) -> None:
        """A group holds a matcher and its hooks. The user may have put others beside ours."""
        keys, wanted = ("hooks", part.event), launch and launch.hook(part)
        groups = _list(Document(self._text), keys) if launch or SERVER_NAME in self._text else []
        for index, group in reversed(list(enumerate(groups))):
            hooks = _list(Document(self._text), (*keys, index, "hooks"))
            for hook in (hook for hook in hooks if _is_ours(hook, part.action)):
                if wanted and {**group, "hooks": [hook]} == wanted:
                    wanted = None
                elif len(hooks) > 1:
                    self._remove_last((*keys, index, "hooks"), hook)
                else:
                    self._remove(keys, index)
        if wanted:
            self._append(keys, wanted)

    def _append(self, keys: Sequence[str], value: object) -> None:
        with self._adding_to(keys) as document:
            document.append(keys, value)

    @contextmanager
    def _adding_to(self, keys: Sequence[str]) -> Iterator[Document]:
        document, is_new = Document(self._text), self.after[self._current] is None
        for depth in range(is_new, len(keys) + 1):
            if not document.get(keys[:depth]) and ((source := document.source(keys[:depth])) or not depth):
                self._earlier[".".join(keys[:depth])] = source or ""
        yield document
        self.after[self._current] = document.text + "\n" * is_new

    def _remove_last(self, keys: Keys, value: object) -> None:
        if value in (items := _list(Document(self._text), keys)):
            self._remove(keys, len(items) - 1 - items[::-1].index(value))

    def _remove(self, keys: Keys, member: str | int) -> None:
        """And then whatever held only that, unless it was there before or has a comment in it."""
        document, earlier = Document(self._text), self._earlier.get(".".join(map(str, keys)))
        document.remove([*keys, member])
        left = _without_spaces(document.source(keys) or "")
        if earlier is not None and left == _without_spaces(earlier or "{}"):
            document.set_source(keys, earlier)
        self.after[self._current] = document.text
        if earlier is None and keys and left in ("[]", "{}"):
            self._remove(keys[:-1], keys[-1])
        elif earlier is None and _without_spaces(document.text) == "{}" and not os.path.islink(self._current):
            self.after[self._current] = None


def _without_spaces(source: str) -> str:
    return "".join(source.split())


def _entry(server: Entry, launch: Launch, current: dict[str, object]) -> dict[str, object]:
    """An extra that the user has changed stays so."""
    extras = {key: current.get(key, value) for key, value in server.extras.items()}
    return {"command": launch.command[0], "args": launch.command[1:], **extras}


def _is_ours(hook: object, action: str) -> bool:
    if not isinstance(hook, dict):
        return False
    if hook.get("type") == "mcp_tool":
        return (hook.get("server"), hook.get("tool")) == (SERVER_NAME, action)
    words = " ".join(map(str, [hook.get("command"), *(hook.get("args") or ())]))
    return bool(re.search(rf"{SERVER_NAME}(?:_tools|\.exe)?['\"]? hook {action}$", words))


def _script(server: Script, launch: Launch) -> str:
    source = Path(__file__).with_name(server.source).read_text(encoding="utf-8")
    return re.sub(_COMMAND_IN_SCRIPT, lambda _: json.dumps(launch.command), source, flags=re.MULTILINE)


def _list(document: Document, keys: Keys) -> list[Any]:
    return found if isinstance(found := document.get(keys), list) else []


def _protocol(launch: Launch) -> str:
    given = [flag.partition("=")[2] for flag in launch.flags if flag.startswith("--protocol=")]
    return given[-1] if given else "anchored"


def _values(part: Items, protocol: str) -> list[str]:
    readers = [name for name in OFFERED.get(protocol, ()) if not tool_named(name).writes]
    return list(dict.fromkeys(value.format(reader=reader) for value in part.values for reader in readers))
