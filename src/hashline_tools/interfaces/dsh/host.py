"""DSH as a host. Every write goes back through the plugin, so that DSH's sandbox sees it."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from ...errors import Code, HashlineError, invalid
from ...hosts import paths
from ...hosts.local import LocalHost
from ...text.lines import Block, Text
from ...workspace.host import Cancel, Conflict, Search, Target
from .frames import Message

Ask = Callable[[Message, Sequence[Block]], tuple[Message, bytes]]

# DSH takes the new contents as one JavaScript string.
WRITE_BYTES = 500 << 20
_HIT_PATH = re.compile(rb"^(?:\.[/\\])?([^\0\n]+)\0\d+:", re.MULTILINE)


class DshHost:
    def __init__(self, ask: Ask, cancel: Cancel, directory: str | None, local: bool, found: dict[str, Message]) -> None:
        """`local`: DSH's files are on our disk, and are read there. `found`: paths that DSH has looked up already."""
        self.cancel = cancel
        self.observations: list[Message] = []
        self._ask = ask
        self._directory = directory
        self._disk = LocalHost(directory or os.sep, None, cancel) if local else None
        self._found = found
        self._stats: dict[Target, Message] = {}
        self._denials: dict[Target, Message | None] = {}
        self._plain: dict[Target, tuple[str, tuple[int, int]]] = {}
        self._raced = False

    def resolve(self, path: str) -> Target:
        reply = self._found.pop(path, None) or self._ask({"op": "find", "path": path}, ())[0]
        _check(path, reply.get("failure"))
        target = Target(reply["key"], self._shortened(reply["name"]))
        self._denials[target] = reply.get("denial")
        # This stat is from before the lock. A retry takes one under it, or it could lose every race.
        if not self._raced:
            self._stats[target] = reply["stat"]
        return target

    def resolve_plain(self, path: str) -> Target:
        if not self._directory:
            raise invalid('This host has no agent, so the plugin needs its "root" setting.')
        inode = self._plain_inode(path)
        target = self.resolve(path)
        self._plain[target] = path, inode
        return target

    def is_directory(self, target: Target) -> bool:
        return bool(self._stat(target, ("file", "directory"))["kind"] == "directory")

    def search_path(self, target: Target) -> str:
        return paths.search_path(target.key, self._directory or os.sep)

    def in_repository(self, target: Target) -> bool:
        return self._disk is not None and self._disk.in_repository(target)

    def load(self, target: Target, below: int) -> bytes | int:
        # The version is taken before the bytes, so that a race can only make it look stale.
        stat = self._stat(target, ("file",))
        target.version = stat["version"]
        if self._disk:
            return self._disk.load(target, below)
        size: int = stat["size"]
        return size if size >= below else self._call(target.name, {"op": "read", "key": target.key})[1]

    def read_range(self, target: Target, offset: int, length: int) -> bytes:
        if self._disk:
            return self._disk.read_range(target, offset, length)
        return self._call(target.name, {"op": "range", "key": target.key, "offset": offset, "length": length})[1]

    def lock(self, targets: Sequence[Target]) -> AbstractContextManager[object]:
        # DSH only serializes its own writes, so other processes are kept out here.
        return self._disk.lock(targets) if self._disk else nullcontext()

    def check_writable(self, target: Target, text: Text) -> None:
        _check(target.name, self._denials[target])
        if not text.is_utf8():
            raise HashlineError(Code.NOT_TEXT, f"{target.name} is not UTF-8, and DSH can write only UTF-8.")
        if text.size > WRITE_BYTES:
            raise HashlineError(Code.TOO_LARGE, f"{target.name} is over the 500 MiB that DSH can write.")

    def write(self, target: Target, before: Text, after: Text) -> None:
        if target in self._plain:
            path, inode = self._plain[target]
            if self._plain_inode(path) != inode:
                raise Conflict
        try:
            request = {"op": "write", "key": target.key, "version": target.version}
            target.version = self._call(target.name, request, list(after.chunks()))[0]["version"]
        except HashlineError as error:
            if error.code is Code.STALE_VERSION:
                self._raced = True
                raise Conflict from None
            raise

    def ripgrep(self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None) -> Search:
        request = {"op": "ripgrep", "arguments": arguments, "mostLines": most_lines, "stdin": stdin is not None}
        reply, output = self._call("ripgrep", request, [stdin or b""])
        self.cancel.check()
        # The files with hits are about to be loaded: one round trip for all, not one each.
        if stdin is None and (hit := dict.fromkeys(map(os.fsdecode, _HIT_PATH.findall(output)))):
            names = [name for name in hit if name not in self._found][:most_lines]
            found = self._call("ripgrep", {"op": "findAll", "paths": names})[0]["found"]
            self._found.update(zip(names, found, strict=True))
        return Search(output, reply["errors"], reply["status"])

    def observed(self, target: Target) -> None:
        self.observations.append({"key": target.key, "version": target.version})

    def _stat(self, target: Target, kinds: tuple[str, ...]) -> Message:
        reply = self._stats.pop(target, None) or self._call(target.name, {"op": "stat", "key": target.key})[0]
        if reply["kind"] is None:
            raise HashlineError(Code.NOT_FOUND, f"{target.name} does not exist.")
        if reply["kind"] not in kinds:
            kind = "a directory" if reply["kind"] == "directory" else "a FIFO, socket or device"
            raise HashlineError(Code.NOT_REGULAR_FILE, f"{target.name} is {kind}, not a regular file.")
        return reply

    def _plain_inode(self, path: str) -> tuple[int, int]:
        if not self._disk:
            raise HashlineError(Code.SANDBOX_DENIED, "These tools need files on the host's own disk, not a remote one.")
        try:
            status = os.lstat(self._disk.resolve_plain(path).key)
        except OSError as error:
            raise paths.refusal_for(error, path) from None
        return status.st_dev, status.st_ino

    def _shortened(self, path: str) -> str:
        """Relative to the working directory, which saves tokens on every result."""
        return path.removeprefix(os.path.join(self._directory, "")) if self._directory else path

    def _call(self, subject: str, request: Message, blob: Sequence[Block] = ()) -> tuple[Message, bytes]:
        reply, data = self._ask(request, blob)
        _check(subject, reply.get("failure"))
        return reply, data


def _check(subject: str, failure: Message | None) -> None:
    if failure:
        code = Code(failure["code"]) if failure["code"] in list(Code) else Code.IO_ERROR
        raise HashlineError(code, f"{subject}: {failure['message']}")
