"""Kill or signal a call at a chosen point, in a child process.

Windows cannot fork, so there the child gets its work pickled. It starts often, which is why this imports no pytest.
"""

import os
import pickle
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hashline_tools import Session
from hashline_tools.hosts.store import DiskStore

KILL = getattr(signal, "SIGKILL", None)
_FINISHED, _FAILED = 0, 70
_CHANGES = ("mkdir", "rmdir", "rename", "replace", "link", "unlink", "fsync")


@dataclass
class Call:
    root: Path
    tool: str
    arguments: dict
    reads: tuple[str, ...] = ()  # the files that it reads first
    store: str | None = None
    failing: str | None = None  # a file that the child cannot replace

    def __call__(self):
        if self.failing:
            os.replace = self._failing(os.replace)
        session = Session(self.root, store=self.store and DiskStore(self.store, sys.exit))
        for name in self.reads:
            session.read(name)
        return session.call(self.tool, self.arguments)

    def _failing(self, real):
        def replace(source, destination):
            if destination.endswith(self.failing):
                raise OSError(5, "Input/output error")
            real(source, destination)

        return replace


@dataclass
class AtChange:
    """Before the nth call that changes the disk."""

    nth: int

    def __call__(self, name):
        self.nth -= name in _CHANGES
        return self.nth < 0


@dataclass
class OnceChanged:
    """Before the first `os.replace` after the file has gone, or has another size."""

    path: Path

    def __post_init__(self):
        self.size = self.path.stat().st_size

    def __call__(self, name):
        return name == "replace" and (not self.path.exists() or self.path.stat().st_size != self.size)


def stopped(call, should_stop=None, number=KILL):
    """Whether the child ended before its call did. `should_stop` is asked before each of its system calls."""
    if hasattr(os, "fork"):
        if not (child := os.fork()):
            _run(call, should_stop, number)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    else:
        job = pickle.dumps((call, should_stop, number))
        status = subprocess.run([sys.executable, "-m", __name__], input=job, cwd=Path(__file__).parents[2]).returncode
    assert status != _FAILED
    return status != _FINISHED


def _run(call, should_stop, number):
    status = _FAILED

    def watch(frame, event, function):
        if event == "c_call" and function.__module__ in ("posix", "nt") and should_stop(function.__name__):
            sys.setprofile(None)
            # On Windows `os.kill` ends a process at once, whatever the signal.
            os.kill(os.getpid(), 9) if number == KILL else signal.raise_signal(number)

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.setprofile(watch if should_stop else None)
        call()
        status = _FINISHED
    except KeyboardInterrupt:
        status = 130
    finally:
        os._exit(status)


if __name__ == "__main__":
    _run(*pickle.load(sys.stdin.buffer))
