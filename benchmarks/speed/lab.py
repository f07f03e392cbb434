"""Start contenders, each in a process and a directory of its own, and clean up after them."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from . import editors
from .channels import Channel, Command, InDsh, Mcp, Worker
from .editors import SCRIPTS, Editor
from .npm_peers import BUN, DIRECTORY, MODULES

US = "Hashline"
_HERE = Path(__file__).resolve().parent


class Lab(ExitStack):
    def __init__(self, *, quick: bool, npm: bool) -> None:
        super().__init__()
        self.quick, self.npm = quick, npm
        self.seconds = 0.05 if quick else 1.0  # a row
        # Not the system's temp directory, which may be in memory, where fsync is free.
        DIRECTORY.mkdir(parents=True, exist_ok=True)
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="run-", dir=DIRECTORY)))
        self._env = {key: value for key, value in os.environ.items() if not key.startswith(("HASHLINE_", "EXHASH_"))}
        self._env["HASHLINE_STATE_DIR"] = str(self.scratch / "state")
        # Every Python contender runs from bytecode once it has run at all, however it was installed.
        self._env["PYTHONPYCACHEPREFIX"] = str(DIRECTORY / "bytecode")
        self._env.pop("PYTHONDONTWRITEBYTECODE", None)

    def sizes(self, *sizes: int) -> list[int]:
        """A quick run keeps the smallest."""
        return list(sizes[:1] if self.quick else sizes)

    def library(self, kind: type[Editor] = editors.Hashline, **settings: object) -> Editor:
        return self._worker(US, kind, "hashline", json.dumps(settings))

    def exhash(self) -> Editor:
        return self._worker("exhash", editors.Exhash, "exhash")

    def oh_my_pi(self) -> list[Editor]:
        return self._bun_worker("oh-my-pi", editors.OhMyPi)

    def edit_server(self) -> list[Editor]:
        return self._bun_worker("edit-server", editors.EditServer)

    def library_peers(self) -> list[Editor]:
        return [self.exhash(), *self.oh_my_pi(), *self.edit_server()]

    def command(self, name: str, kind: type[Editor]) -> Editor:
        return self._start(name, kind, lambda directory: Command(directory, self._env))

    def mcp(self) -> Editor:
        return self._server(US, editors.Hashline, SCRIPTS / "hashline", "mcp")

    def mcp_empty(self) -> Editor:
        return self._server("empty server", editors.Stock, sys.executable, "-P", _HERE / "empty_server.py")

    def mcp_peers(self) -> list[Editor]:
        script = MODULES / "mcp-hashline-edit-server/src/index.ts"
        return [self._server("edit-server", editors.EditServer, BUN, script)] if self.npm else []

    def mcp_reference(self) -> list[Editor]:
        script = MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"
        return [self._server("server-filesystem", editors.Filesystem, "node", script, ".")] if self.npm else []

    def dsh(self) -> Editor:
        settings = {"grep": True}
        return self._start(US, editors.Hashline, lambda directory: InDsh(directory, settings))

    def dsh_stock(self) -> Editor:
        return self._start("stock", editors.Stock, lambda directory: InDsh(directory, None))

    def _worker(self, name: str, kind: type[Editor], *arguments: str) -> Editor:
        command = [sys.executable, "-P", str(_HERE / "worker.py"), *arguments]
        return self._start(name, kind, lambda directory: Worker(command, directory, self._env))

    def _bun_worker(self, name: str, kind: type[Editor]) -> list[Editor]:
        command = [str(BUN), str(DIRECTORY / "worker.mjs"), name]
        return [self._start(name, kind, lambda directory: Worker(command, directory, self._env))] if self.npm else []

    def _server(self, name: str, kind: type[Editor], *command: str | Path) -> Editor:
        return self._start(name, kind, lambda directory: Mcp(command, directory, self._env))

    def _start(self, name: str, kind: type[Editor], connect: Callable[[Path], Channel]) -> Editor:
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        channel = connect(directory)
        self.callback(channel.close)
        return kind(name, channel, directory)
