"""DSH as a host. Every write goes back through the plugin, so that DSH's sandbox sees it."""

import os
import re
from collections.abc import Callable, Sequence

from ...errors import Code, HashlineError, invalid
from ...hosts import commit, paths, recovery
from ...hosts.local import LocalHost
from ...hosts.stage import Stage
from ...text.lines import Block, Text, first_foreign
from ...workspace.host import Cancel, Conflict, Entry, Recovery, Search, Target
from ...workspace.transaction import Contents, FileChange, Transaction, write_in_turn
from .frames import Message

Ask = Callable[[Message, Sequence[Block]], tuple[Message, bytes]]

# DSH takes the new contents as one JavaScript string.
WRITE_BYTES = 500 << 20
_FILES_FETCHED = 50
_HIT_PATH = re.compile(rb"^(?:\.[/\\])?([^\0\n]+)\0\d+\x1f", re.MULTILINE)


class DshHost:
    is_confined = False
    manages_files = False

    def __init__(self, ask: Ask, cancel: Cancel, directory: str | None, local: bool, found: dict[str, Message]) -> None:
        """`local`: DSH's files are on our disk, and are read there. `found`: paths that DSH has looked up already."""
        self.cancel = cancel
        self.directory = directory or os.sep
        self.observations: list[Message] = []
        self._ask = ask
        self._has_directory = bool(directory)
        self._disk = LocalHost(self.directory, None, cancel) if local else None
        self._found = found
        self._stats: dict[Target, Message] = {}
        self._denials: dict[Target, Message | None] = {}
        self._plain: dict[Target, tuple[str, tuple[int, int]]] = {}

    def resolve(self, path: str, follow: bool = True) -> Target:
        reply = self._found.pop(path, None) or self._ask({"op": "find", "path": path}, ())[0]
        _check(path, reply.get("failure"))
        target = Target(reply["key"], self._shortened(reply["name"]))
        self._stats[target] = reply["stat"]
        if "denial" in reply:
            self._denials[target] = reply["denial"]
        return target

    def resolve_plain(self, path: str) -> Target:
        if not self._has_directory:
            raise invalid('This host has no agent, so the plugin needs its "root" setting.')
        inode = self._plain_inode(path)
        target = self.resolve(path)
        self._plain[target] = path, inode
        return target

    def stat(self, target: Target) -> Entry:
        reply = self._stats.pop(target, None) or self._call(target.name, {"op": "stat", "key": target.key})[0]
        if reply["kind"] is None:
            raise HashlineError(Code.NOT_FOUND, f"{target.name} does not exist.")
        if reply["kind"] not in ("file", "directory"):
            raise HashlineError(
                Code.NOT_REGULAR_FILE, f"{target.name} is a FIFO, socket or device, not a regular file."
            )
        # The version is taken before the bytes, so that a race can only make it look stale.
        target.version = reply["version"]
        return self._disk.stat(target) if self._disk else Entry(reply["kind"], reply["size"])

    def read(self, target: Target, offset: int = 0, length: int | None = None) -> bytes:
        if self._disk:
            return self._disk.read(target, offset, length)
        request = {"op": "read"} if length is None else {"op": "range", "offset": offset, "length": length}
        return self._call(target.name, {**request, "key": target.key})[1]

    def read_link(self, target: Target) -> bytes:
        raise HashlineError(Code.NOT_REGULAR_FILE, f"{target.name} is a symlink, not a regular file.")

    def entries(self, target: Target) -> list[str]:
        return self._disk.entries(target) if self._disk else []

    def in_repository(self, target: Target) -> bool:
        return self._disk is not None and self._disk.in_repository(target)

    def ripgrep(
        self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None, seconds: float | None = None
    ) -> Search:
        request = {"arguments": arguments, "mostLines": most_lines, "stdin": stdin is not None, "seconds": seconds}
        reply, output = self._call("ripgrep", {"op": "ripgrep", **request}, [stdin or b""])
        self.cancel.check()
        # The first files with hits are about to be loaded: one round trip for all, not one each.
        if stdin is None and reply["status"] is not None and (hit := set(map(os.fsdecode, _HIT_PATH.findall(output)))):
            names = sorted(hit - self._found.keys())[:_FILES_FETCHED]
            found = self._call("ripgrep", {"op": "findAll", "paths": names})[0]["found"]
            self._found.update(zip(names, found, strict=True))
        return Search(output, reply["errors"], reply["status"])

    def recover(self, target: Target) -> Recovery | None:
        if not self._disk or not (stage := Stage.existing(target.key)):
            return None
        self._stats.clear()
        self._found.clear()
        return recovery.recover(target, stage, self, self._write)

    def check_writable(self, target: Target, contents: Contents | None, is_seen: bool = True) -> None:
        if target not in self._denials:
            self._denials[target] = self._ask({"op": "mayWrite", "key": target.key}, ())[0].get("failure")
        _check(target.name, self._denials[target])
        if not contents:
            raise invalid(f"DSH cannot delete {target.name}.")
        if not _is_utf8(contents):
            raise HashlineError(Code.NOT_TEXT, f"{target.name} is not UTF-8, and DSH can write only UTF-8.")
        if contents.size > WRITE_BYTES:
            raise HashlineError(Code.TOO_LARGE, f"{target.name} is over the 500 MiB that DSH can write.")
        if not is_seen:
            gate = self._ask({"op": "editIntent", "key": target.key}, ())[0]
            if gate.get("failure", {}).get("code") == Code.NOT_OBSERVED:
                raise HashlineError(
                    Code.NOT_OBSERVED, f"{target.name} has not been read in this session. Read it first."
                )
            _check(target.name, gate.get("failure"))
            if gate.get("version", target.version) != target.version:
                raise HashlineError(Code.STALE_VERSION, f"{target.name} has changed since you saw it. Read it first.")

    def commit(self, transaction: Transaction) -> None:
        if self._disk:
            # DSH only serializes its own writes, so other processes are kept out here.
            commit.commit(transaction, self.cancel, self._write)
        else:
            write_in_turn(transaction.writes(), self._write)

    def observed(self, target: Target) -> None:
        self.observations.append({"key": target.key, "version": target.version})

    def _write(self, change: FileChange) -> None:
        target, after = change.target, change.after
        if not after or not change.before:
            raise invalid(f"DSH cannot create or delete {target.name}.")
        if target in self._plain:
            path, inode = self._plain[target]
            if self._plain_inode(path) != inode:
                raise Conflict
        if target.version is None:
            self.stat(target)
        try:
            request = {"op": "write", "key": target.key, "version": target.version}
            target.version = self._call(target.name, request, list(after.chunks()))[0]["version"]
        except HashlineError as error:
            raise Conflict if error.code is Code.STALE_VERSION else error from None

    def _plain_inode(self, path: str) -> tuple[int, int]:
        if not self._disk:
            raise HashlineError(Code.SANDBOX_DENIED, "These tools need files on the host's own disk, not a remote one.")
        with paths.as_refusal(path):
            status = os.lstat(self._disk.resolve_plain(path).key)
        return status.st_dev, status.st_ino

    def _shortened(self, path: str) -> str:
        """Relative to the working directory, which saves tokens on every result."""
        return path.removeprefix(os.path.join(self.directory, "")) if self._has_directory else path

    def _call(self, subject: str, request: Message, blob: Sequence[Block] = ()) -> tuple[Message, bytes]:
        reply, data = self._ask(request, blob)
        _check(subject, reply.get("failure"))
        return reply, data


def _is_utf8(contents: Contents) -> bool:
    if not isinstance(contents, Text):
        return first_foreign([b"".join(contents.chunks())]) is None
    encoding = contents.form.encoding
    return encoding.basis == "assumed" or (encoding.name == "utf-8" and first_foreign(contents.blocks) is None)


def _check(subject: str, failure: Message | None) -> None:
    if failure:
        code = Code(failure["code"]) if failure["code"] in list(Code) else Code.IO_ERROR
        raise HashlineError(code, f"{subject}: {failure['message']}")
