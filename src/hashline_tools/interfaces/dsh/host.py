"""DSH as a host. Every file passes its gates, and DSH makes each write that it can."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ...errors import Code, HashlineError, invalid
from ...hosts import commit, paths, recovery
from ...hosts.local import LocalHost
from ...hosts.stage import Stage
from ...text.lines import Block, Text, first_foreign
from ...workspace.host import Cancel, Conflict, Entry, Recovery, RipgrepRun, Target
from ...workspace.transaction import Contents, FileChange, Transaction, write_in_turn
from . import stand_ins
from .frames import Message

Ask = Callable[[Message, Sequence[Block]], tuple[Message, bytes]]

# DSH takes the new contents as one JavaScript string.
WRITE_BYTES = 500 << 20
_FILES_FETCHED = 50
_HIT_PATH = re.compile(rb"^(?:\.[/\\])?([^\0\n]+)\0\d+\x1f", re.MULTILINE)


class DshHost:
    is_confined = False

    def __init__(self, ask: Ask, cancel: Cancel, call: Message) -> None:
        self.cancel = cancel
        self.directory = call.get("directory") or os.sep
        self.call_id = call["callId"]
        self.serves_program = call["isProgram"]
        # DSH's files are on our disk. They are read there, and written there where DSH has no way to.
        self.manages_files = call["local"]
        self.observations: dict[str, Message] = {}  # by key: what DSH is to take the model to know
        self.withholds_rows = False  # a hook on `read` would not have shown them
        self._ask = ask
        self._sent = call
        self._has_directory = bool(call.get("directory"))
        self._disk = LocalHost(self.directory, None, cancel) if call["local"] else None
        self._found: dict[str, Message] = call["found"]  # paths that DSH has looked up already
        self._spelled: dict[Target, str] = {}
        self._stats: dict[Target, Message] = {}
        self._denials: dict[Target, Message | None] = {}
        self._links: dict[Target, Target] = {}  # each with what DSH, which follows every link, takes it for
        self._sandboxed_as: dict[Target, str] = {}  # a link, by its directory
        self._last_stats: dict[Target, Message] = {}
        self._admitted: dict[object, Message] = {}
        self._plain: dict[Target, tuple[str, tuple[int, int]]] = {}

    def resolve(self, path: str, follow: bool = True) -> Target:
        reply = self._found.pop(path, None) or self._ask({"op": "find", "path": path}, ())[0]
        link = None if follow or not self._disk or "\0" in path else self._disk.resolve(path, follow=False)
        _check(path, reply.get("failure"))
        target = Target(reply["key"], self._shortened(reply["name"]))
        self._stats[target] = reply["stat"]
        if link and os.path.islink(link.key):
            self._links[link], link.name, target = target, target.name, link
            self._sandboxed_as[link] = self.resolve(os.path.dirname(link.key)).key
        elif "denial" in reply:
            self._denials[target] = reply["denial"]
        self._spelled[target] = path
        return target

    def resolve_plain(self, path: str) -> Target:
        if not self._has_directory:
            raise invalid('This host has no agent, so the plugin needs its "root" setting.')
        inode = self._plain_inode(path)
        target = self.resolve(path)
        self._plain[target] = path, inode
        return target

    def stat(self, target: Target) -> Entry:
        if self._disk and target in self._links:
            return self._disk.stat(target)
        reply = self._stats.pop(target, None) or self._call(target.name, {"op": "stat", "key": target.key})[0]
        if reply["kind"] is None:
            raise HashlineError(Code.NOT_FOUND, f"{target.name} does not exist.")
        if reply["kind"] not in ("file", "directory"):
            raise HashlineError(
                Code.NOT_REGULAR_FILE, f"{target.name} is a FIFO, socket or device, not a regular file."
            )
        # The version is taken before the bytes, so that a race can only make it look stale.
        target.version = reply["version"]
        self._last_stats[target] = reply
        return self._disk.stat(target) if self._disk else Entry(reply["kind"], reply["size"])

    def read(self, target: Target, offset: int = 0, length: int | None = None) -> bytes:
        if self._disk:
            return self._disk.read(target, offset, length)
        request = {"op": "read"} if length is None else {"op": "range", "offset": offset, "length": length}
        return self._call(target.name, {**request, "key": target.key})[1]

    def read_link(self, target: Target) -> bytes:
        if not self._disk:
            raise HashlineError(Code.NOT_REGULAR_FILE, f"{target.name} is a symlink, not a regular file.")
        return self._disk.read_link(target)

    def entries(self, target: Target) -> list[str]:
        return self._disk.entries(target) if self._disk else []

    def in_repository(self, target: Target) -> bool:
        return self._disk is not None and self._disk.in_repository(target)

    def ripgrep(
        self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None, seconds: float | None = None
    ) -> RipgrepRun:
        request = {"arguments": arguments, "mostLines": most_lines, "stdin": stdin is not None, "seconds": seconds}
        reply, output = self._call("ripgrep", {"op": "ripgrep", **request}, [stdin or b""])
        self.cancel.check()
        # The first files with hits are about to be loaded: one round trip for all, not one each.
        if stdin is None and reply["status"] is not None and (hit := set(map(os.fsdecode, _HIT_PATH.findall(output)))):
            names = sorted(hit - self._found.keys())[:_FILES_FETCHED]
            found = self._call("ripgrep", {"op": "findAll", "paths": names})[0]["found"]
            self._found.update(zip(names, found, strict=True))
        return RipgrepRun(output, reply["errors"], reply["status"])

    def recover(self, target: Target) -> Recovery | None:
        if not self._disk or not (stage := Stage.existing(target.key)):
            return None
        self._stats.clear()
        self._found.clear()
        return recovery.recover(target, stage, self)

    def admit_read(self, target: Target) -> None:
        if not self._was_sent(file_path=self._spelled[target]):
            self._admit(target, partial(stand_ins.reading, self._spelled[target]))

    def admit_search(self, target: Target, pattern: str) -> None:
        if not self._was_sent(pattern=pattern, path=self._spelled[target]):
            self._admit(target, partial(stand_ins.searching, self._spelled[target], pattern))

    def admit_rows(self, target: Target, contents: Contents, is_news: bool) -> None:
        if self._last_stats.get(target, {}).get("cleared") and not is_news:
            return
        probe = partial(stand_ins.probing, self._spelled[target], target.key, contents)
        if "remark" in self._admit(target, probe, contents.digest):
            self.withholds_rows = True
            if not stand_ins.is_stock_edit(self._sent):
                message = f"A guard keeps part of {target.name} from you. Use read, and edit with only file_path,"
                raise HashlineError(Code.PERMISSION_DENIED, f"{message} old_string and new_string.")

    def admit_write(self, change: FileChange) -> Message:
        target, path = change.target, self._spelled[change.target]
        self._check_sandbox(target)
        # A deletion loses as much as an overwrite does.
        intents = ["write"] * (not change.before or not change.after) + ["edit"] * bool(change.before)
        is_sent = stand_ins.is_stock_edit(self._sent) and self._was_sent(file_path=path)
        digests = [side and side.digest for side in (change.before, change.after)]
        stand_in = None if is_sent else partial(stand_ins.writing, path, change)
        return self._admit(target, stand_in, *digests, intents=intents)

    def check_writable(self, target: Target, contents: Contents | None, is_seen: bool = True) -> None:
        self._check_sandbox(target)
        if not self._disk and not (contents and _is_utf8(contents)):
            message = f"{target.name} is not UTF-8, and on a remote filesystem DSH can write only UTF-8."
            raise HashlineError(Code.NOT_TEXT, message)
        if not self._disk and contents and contents.size > WRITE_BYTES:
            raise HashlineError(Code.TOO_LARGE, f"{target.name} is over the 500 MiB that DSH can write.")
        if not is_seen:
            observed = self._call(target.name, {"op": "admit", "key": target.key, "intents": ["edit"]})[0]
            if observed.get("unread"):
                raise HashlineError(
                    Code.NOT_OBSERVED, f"{target.name} has not been read in this session. Read it first."
                )
            if observed.get("version", target.version) != target.version:
                raise HashlineError(Code.STALE_VERSION, f"{target.name} has changed since you saw it. Read it first.")

    def commit(self, transaction: Transaction) -> None:
        writes = transaction.writes()
        beyond_dsh = [change for change in writes if not _suits_dsh(change)]
        for change in beyond_dsh:
            if not self._disk:
                raise invalid(f"{change.target.name} cannot be created or deleted on a remote filesystem.")
            self._disk.check_writable(change.target, change.after)
        observed = {change.target: self.admit_write(change).get("version") for change in writes}
        was_current = {target for target, version in observed.items() if version and version == target.version}
        keys = [self._sandboxed_as.get(target, target.key) for target in observed]
        self._call(writes[0].target.name, {"op": "begin", "keys": keys})
        if not self._disk:
            write_in_turn(writes, self._write)
        elif beyond_dsh:
            commit.commit(transaction, self.cancel)
            self._take_versions([target for target in observed if target not in self._links])
        else:
            # DSH only serializes its own writes, so other processes are kept out here.
            commit.commit(transaction, self.cancel, self._write)
        # Stock `write` stays as locked as it was: an edit shows a file no more than a grep hit does.
        for change in transaction.changes:
            if (target := change.target) not in self._links:
                is_known = not change.before or change.source in was_current
                self._observe(target, change.after, target.version if is_known else observed[change.source])

    def observed(self, target: Target, contents: Contents) -> None:
        self._observe(target, contents, target.version)

    def is_own_write(self, target: Target) -> bool:
        return bool(self._last_stats.get(target, {}).get("own"))

    def compacted(self, call_ids: Collection[str]) -> list[str]:
        if not (call_ids and self._sent["hasCompacted"]):
            return []
        return list(self._call("The session", {"op": "compacted", "calls": list(call_ids)})[0]["calls"])

    def _observe(self, target: Target, contents: Contents | None, version: object) -> None:
        """Stock `write` would turn a legacy file into UTF-8, so to DSH such a file stays unread."""
        encoding = contents.form.encoding if isinstance(contents, Text) else None
        if encoding and encoding.basis != "assumed" and (encoding.name != "utf-8" or encoding.guessed):
            self.observations[target.key] = {
                "legacy": "a mix of encodings" if encoding.name == "utf-8" else encoding.name
            }
        else:
            self.observations[target.key] = {"version": version}

    def _check_sandbox(self, target: Target) -> None:
        if target not in self._denials:
            request = {"op": "mayWrite", "key": self._sandboxed_as.get(target, target.key)}
            self._denials[target] = self._ask(request, ())[0].get("failure")
        _check(target.name, self._denials[target])

    def _was_sent(self, **fields: str) -> bool:
        """Whether the guards have seen this much in the call itself."""
        given = {"path": ".", **sent} if isinstance(sent := self._sent["arguments"], dict) else {}
        return all(given.get(name) == value for name, value in fields.items())

    def _admit(
        self, target: Target, stand_in: Callable[[], Message] | None, *digests: object, intents: Sequence[str] = ()
    ) -> Message:
        """Once for these contents, even if the call starts over: a gate may ask the user."""
        if (asked := (target.key, *digests)) not in self._admitted:
            key = self._links.get(target, target).key
            request = {"op": "admit", "key": key, "intents": intents, "standIn": stand_in and stand_in()}
            self._admitted[asked] = self._call(target.name, request)[0]
        return self._admitted[asked]

    def _take_versions(self, targets: Sequence[Target]) -> None:
        found = self._ask({"op": "findAll", "paths": [target.key for target in targets]}, ())[0]["found"]
        for target, reply in zip(targets, found, strict=True):
            is_itself = reply.get("key") == target.key  # and not a link that has just been put there
            target.version = reply["stat"].get("version") if is_itself else None

    def _write(self, change: FileChange) -> None:
        target, after = change.target, change.after
        assert after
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


def _suits_dsh(change: FileChange) -> bool:
    after = change.after
    return bool(change.before and after and after.size <= WRITE_BYTES and _is_utf8(after))


def _is_utf8(contents: Contents) -> bool:
    if not isinstance(contents, Text):
        return first_foreign([b"".join(contents.chunks())]) is None
    encoding = contents.form.encoding
    return encoding.basis == "assumed" or (encoding.name == "utf-8" and first_foreign(contents.blocks) is None)


def _check(subject: str, failure: Message | None) -> None:
    if failure:
        code = Code(failure["code"]) if failure["code"] in list(Code) else Code.IO_ERROR
        raise HashlineError(code, f"{subject}: {failure['message']}")
