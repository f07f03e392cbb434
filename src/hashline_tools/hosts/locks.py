"""Locks between processes. They end with their process, and leave nothing in the workspace.

POSIX locks the file's directory itself, so that processes agree whatever their user or environment.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..errors import Code, HashlineError
from ..text.lines import digest_of
from ..workspace.host import Cancel
from .state import state_directory

PATIENCE_SECONDS = 30.0


@contextmanager
def locked(paths: Iterable[str], cancel: Cancel | None = None) -> Iterator[None]:
    """Hold every path that exists. All callers take them in one order, so none can deadlock."""
    by_inode = {}
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        by_inode[status.st_dev, status.st_ino] = path
    deadline = time.monotonic() + PATIENCE_SECONDS
    with ExitStack() as held:
        for inode, path in sorted(by_inode.items()):
            pause = 0.0002
            while not _try_lock(path, inode, held):
                if cancel:
                    cancel.check()
                if time.monotonic() > deadline:
                    raise HashlineError(
                        Code.IO_ERROR, f"Nothing was written: another process holds {path}. Call again."
                    )
                time.sleep(pause)
                pause = min(2 * pause, 0.004)
        yield


def _stand_in(inode: tuple[int, int]) -> str:
    """The name of a lock file, for a path that cannot be locked itself."""
    return f"hashline-{digest_of([repr(inode).encode()]).hex()[:16]}.lock"


if sys.platform == "win32":

    def _try_lock(path: str, inode: tuple[int, int], held: ExitStack) -> bool:
        import tempfile

        from filelock import FileLock, Timeout

        try:
            held.enter_context(FileLock(os.path.join(tempfile.gettempdir(), _stand_in(inode))).acquire(blocking=False))
        except Timeout:
            return False
        except OSError:
            pass  # the check before the rename remains
        return True

else:
    import fcntl

    def _try_lock(path: str, inode: tuple[int, int], held: ExitStack) -> bool:
        with suppress(OSError):
            return _flock(path, os.O_RDONLY, held)
        # A directory that we may not read, or a network filesystem that cannot lock it.
        with suppress(OSError):
            return _flock(os.path.join(state_directory("locks"), _stand_in(inode)), os.O_RDWR | os.O_CREAT, held)
        return True  # the check before the rename remains

    def _flock(path: str, flags: int, held: ExitStack) -> bool:
        with ExitStack() as attempt:
            descriptor = os.open(path, flags | os.O_NONBLOCK, 0o600)
            attempt.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            # Closing is not enough: a child forked meanwhile would keep the lock.
            attempt.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
            held.push(attempt.pop_all())
        return True
