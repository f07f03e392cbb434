"""How each contender is asked for the same page and the same edit. Line numbers start at 1."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .channels import Channel, Reply

SCRIPTS = Path(sys.executable).parent


class WrongError(Exception):
    """A contender did not do the job, so its time does not count."""


class Change(NamedTuple):
    path: str
    line: int
    anchor: str
    old: str
    new: str


class Editor:
    def __init__(self, name: str, channel: Channel, directory: Path) -> None:
        self.name, self.channel, self.directory = name, channel, directory

    def read(self, path: str, offset: int, limit: int) -> Reply:
        raise NotImplementedError

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        """Whatever an edit of these lines must quote. Never timed."""
        raise NotImplementedError

    def edit(self, changes: Sequence[Change]) -> Reply:
        raise NotImplementedError

    def outline(self, path: str) -> Reply:
        raise NotImplementedError

    def grep(self, pattern: str, path: str) -> Reply:
        return self.channel.call("grep", pattern=pattern, path=path)


class Stock(Editor):
    """DSH's own tools, which have no anchors."""

    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call("read", file_path=path, offset=offset, limit=limit)

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        return [self.read(path, line, 1).text for line in lines]

    def edit(self, changes: Sequence[Change]) -> Reply:
        (change,) = changes
        return self.channel.call("edit", file_path=change.path, old_string=change.old, new_string=change.new)


class Hashline(Stock):
    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        return [_found(r"^(\d+#[A-Z]+):", page)[0] for page in super().anchors(path, lines)]

    def edit(self, changes: Sequence[Change]) -> Reply:
        return self.channel.call("edit", file_path=changes[0].path, edits=self._ops(changes))

    def outline(self, path: str) -> Reply:
        return self.channel.call("read", file_path=path, outline=True)

    def _ops(self, changes: Sequence[Change]) -> list[dict[str, object]]:
        return [
            {"op": "replace", "pos": change.anchor, "lines": change.new.split("\n")}
            | ({} if change.path == changes[0].path else {"file_path": change.path})
            for change in changes
        ]


class HashlineCommand(Hashline):
    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call(str(SCRIPTS / "hashline"), argv=["read", path, "--offset", offset, "--limit", limit])

    def edit(self, changes: Sequence[Change]) -> Reply:
        argv = ["edit", changes[0].path]
        return self.channel.call(str(SCRIPTS / "hashline"), argv=argv, stdin=json.dumps(self._ops(changes)))


class HashlinePair(Editor):
    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call("hashline_read", path=path, offset=offset, limit=limit)

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        pages = [json.loads(self.read(path, line, 1).text) for line in lines]
        return [f"{page['revision']} {_found(r'([0-9]+:[0-9a-f]{16})[|]', str(page['lines']))[0]}" for page in pages]

    def edit(self, changes: Sequence[Change]) -> Reply:
        (change,) = changes
        revision, start = change.anchor.split()
        return self.channel.call(
            "hashline_edit", path=change.path, revision=revision, operation="replace", start=start, text=change.new
        )


class _Stateless(Editor):
    """Its hash depends on the line alone, so one read of a small file gives the anchors for a large one."""

    separator: str
    row: str

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        (self.directory / "lines.txt").write_bytes("\n".join(lines.values()).encode())
        hashes = _found(self.row, self.read("lines.txt", 1, len(lines)).text)
        return [f"{line}{self.separator}{digest}" for line, digest in zip(lines, hashes, strict=True)]


class Exhash(_Stateless):
    separator, row = "|", r"^ *\d+\|(..\|)"

    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call("view", path=path, start=offset, end=offset + limit - 1)

    def edit(self, changes: Sequence[Change]) -> Reply:
        first = changes[0].path
        commands = [(c.anchor if c.path == first else f"{c.path}:{c.anchor}", "c", c.new) for c in reversed(changes)]
        return self.channel.call("edit", path=first, commands=commands)

    def outline(self, path: str) -> Reply:
        return self.channel.call("outline", path=path)


class ExhashCommand(Exhash):
    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call(str(SCRIPTS / "lnhashview"), argv=[path, offset, offset + limit - 1])

    def edit(self, changes: Sequence[Change]) -> Reply:
        (change,) = changes
        return self.channel.call(str(SCRIPTS / "exhash"), argv=[change.path, f"{change.anchor}c"], stdin=change.new)


class EditServer(_Stateless):
    separator, row = ":", r"^\d+:(\w+)\|"

    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call("read_file", path=path, offset=offset, limit=limit)

    def edit(self, changes: Sequence[Change]) -> Reply:
        """One call a file."""
        replies = []
        for path, group in _by_file(changes).items():
            edits = [{"set_line": {"anchor": change.anchor, "new_text": change.new}} for change in group]
            replies.append(self.channel.call("edit_file", path=path, edits=edits))
        texts, failures, times = zip(*replies, strict=True)
        return Reply("\n".join(texts), any(failures), sum(times))


class OhMyPi(Editor):
    def read(self, path: str, offset: int, limit: int) -> Reply:
        return self.channel.call("read", path=path, offset=offset, limit=limit)

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        page = self.channel.call("read", path=path, offset=1, limit=1, seen=list(lines))
        return _found(r"\A(\[.*\])$", page.text) * len(lines)

    def edit(self, changes: Sequence[Change]) -> Reply:
        patch = []
        for group in _by_file(changes).values():
            patch += [group[0].anchor, *(f"PUT {change.line}.={change.line}:\n+{change.new}" for change in group)]
        return self.channel.call("edit", patch="\n".join(patch))


class Filesystem(Editor):
    """The reference MCP server. It has no anchors, and reads only a file's head or tail."""

    def read(self, path: str, offset: int, limit: int) -> Reply:
        window = {"head": limit} if offset == 1 else {"tail": limit + 1}
        return self.channel.call("read_text_file", path=str(self.directory / path), **window)

    def anchors(self, path: str, lines: Mapping[int, str]) -> list[str]:
        return [""] * len(lines)

    def edit(self, changes: Sequence[Change]) -> Reply:
        edits = [{"oldText": change.old, "newText": change.new} for change in changes]
        return self.channel.call("edit_file", path=str(self.directory / changes[0].path), edits=edits)


class Ripgrep(Editor):
    def grep(self, pattern: str, path: str) -> Reply:
        from hashline_tools.hosts.packaged_ripgrep import executable

        return self.channel.call(executable(), argv=["--no-config", "--line-number", pattern, path])


def _found(pattern: str, text: str) -> list[str]:
    if found := re.findall(pattern, text, re.MULTILINE):
        return found
    raise WrongError(f"showed no anchor: {text[:200]!r}")


def _by_file(changes: Sequence[Change]) -> dict[str, list[Change]]:
    files: dict[str, list[Change]] = {}
    for change in changes:
        files.setdefault(change.path, []).append(change)
    return files
