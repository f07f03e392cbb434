"""The long-lived process behind the plugin. Each call has a thread, so no session waits on another."""

import os
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from queue import SimpleQueue
from typing import IO

from ...config import Config
from ...errors import Code, HashlineError, invalid
from ...hosts.paths import and_parents
from ...hosts.store import DiskStore
from ...session import Session
from ...text.lines import Block
from ...workspace import signals
from ...workspace.host import Cancel
from ..settings import from_row
from ..terminal import complain
from . import describe
from .frames import BadFrame, Message, read_frame, write_frame
from .host import Ask, DshHost
from .preview import preview

# A bundle holds a copy of plugin.mjs, which must speak the same frames.
PROTOCOL = 2
IDLE_SESSIONS = 8


class Sessions:
    """Few stay in memory; the rest come back from the store when they next call."""

    def __init__(self, config: Config, encodings: dict[str, str]) -> None:
        self._config = config
        self._encodings = encodings
        self._lock = threading.Lock()
        self._sessions: dict[str, Session] = {}
        self._calls = Counter[str]()

    def config_in(self, directory: str | None) -> Config:
        """The nearest directory that has an encoding of its own decides."""
        places = and_parents(os.path.normcase(os.path.realpath(directory))) if self._encodings and directory else ()
        encoding = next(filter(None, map(self._encodings.get, places)), None)
        return self._config._replace(encoding=encoding) if encoding else self._config

    @contextmanager
    def use(self, name: str, config: Config, host: DshHost) -> Iterator[Session]:
        with self._lock:
            session = self._sessions.pop(name, None)
            self._sessions[name] = session = session or Session(
                os.sep, config, host=host, store=DiskStore(name, complain, sketches_later=True)
            )
            session.config = config
            self._calls[name] += 1
        try:
            yield session
        finally:
            with self._lock:
                self._calls -= Counter([name])
                for idle in [held for held in self._sessions if held not in self._calls][:-IDLE_SESSIONS]:
                    del self._sessions[idle]


class Worker:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()
        self._threads = ThreadPoolExecutor(sys.maxsize)  # it adds a thread only when none is idle
        self._calls: dict[int, tuple[Cancel, SimpleQueue[tuple[Message, bytes]]]] = {}

    def run(self) -> None:
        """Until the plugin closes the pipe."""
        if not (first := read_frame(self._incoming)):
            return
        try:
            sessions = self._start(first[0])
        except HashlineError as error:
            self._send({"type": "failed", "message": error.message})
            return
        while frame := read_frame(self._incoming):
            message = frame[0]
            if not isinstance(number := message.get("id"), int):
                raise BadFrame("a frame has no id")
            if message["type"] == "call":
                self._calls[number] = Cancel(), SimpleQueue()
                self._threads.submit(self._serve, sessions, message)
            elif (call := self._calls.get(number)) and message["type"] == "cancel":
                call[0].request()
            elif call:
                call[1].put(frame)

    def _start(self, message: Message) -> Sessions:
        if message.get("protocol") != PROTOCOL or not isinstance(message.get("settings"), dict):
            raise invalid("the plugin file and the Python package are of different versions.")
        encodings = _by_real_path(message["settings"].pop("encodings", {}))
        config = from_row(message["settings"])
        if config.root and not os.path.isabs(config.root):
            raise invalid(f"root must be an absolute path, not {config.root!r}.")
        self._send({"type": "ready", "tools": describe.tools(config)})
        # Now, while the model is still thinking, and not in its first call.
        for module in "tools.edit.refusal", "ledger.sketch", "ledger.survivors", "syntax.check":
            import_module(f"...{module}", __package__)
        return Sessions(config, encodings)

    def _serve(self, sessions: Sessions, call: Message) -> None:
        number = call["id"]
        cancel, replies = self._calls[number]

        def ask(request: Message, blob: Sequence[Block]) -> tuple[Message, bytes]:
            self._send({"type": "host", "id": number, **request}, blob)
            return replies.get()

        outcome: Message
        session = None
        try:
            outcome, session = _outcome(sessions, ask, cancel, call)
        except Exception as error:  # a fault of ours must not leave DSH waiting
            traceback.print_exc()
            message = f"[{Code.IO_ERROR}] Hashline failed ({error!r}). Read the file before you edit it again."
            outcome = {"refusal": {"code": Code.IO_ERROR, "message": message}}
        del self._calls[number]
        self._send({"type": "done", "id": number, **outcome})
        if session:
            session.rest()

    def _send(self, message: Message, blob: Sequence[Block] = ()) -> None:
        with self._sending:
            write_frame(self._outgoing, message, blob)


def _outcome(sessions: Sessions, ask: Ask, cancel: Cancel, call: Message) -> tuple[Message, Session | None]:
    name, config = f"dsh:{call['session']}", sessions.config_in(call.get("directory"))
    if call.get("isPreview"):
        return {"value": {"text": preview(config, name, ask, cancel, call)}}, None
    host = DshHost(ask, cancel, call)
    with sessions.use(name, config, host) as session:
        result = session.call(call["tool"], call["arguments"], host=host)
    return describe.outcome(result, call, host), session


def _by_real_path(encodings: object) -> dict[str, str]:
    if not isinstance(encodings, dict) or not all(map(os.path.isabs, encodings)):
        raise invalid("encodings must map absolute directories to encodings, as in {/srv/old: gbk}.")
    for name in encodings.values():
        from_row({"encoding": name})
    return {os.path.normcase(os.path.realpath(directory)): name for directory, name in encodings.items()}


def main() -> None:
    outgoing = open(os.dup(sys.stdout.fileno()), "wb", buffering=1 << 20)  # noqa: SIM115
    # A stray print must not land between frames.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    status = 0
    try:
        with signals.watching():
            Worker(sys.stdin.buffer, outgoing).run()
    except BadFrame as error:
        complain(f"the worker stops: {error}.")
        status = 1
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    # Calls still waiting on the plugin will never be answered.
    os._exit(status)


if __name__ == "__main__":
    main()
