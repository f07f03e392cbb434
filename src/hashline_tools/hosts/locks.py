"""Locks between processes. They end with their process, and none ever waits."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from ..text.lines import digest_of
from .state import state_directory

Release = Callable[[], object]


def _number_for(name: str) -> int:
    return int.from_bytes(digest_of([name.encode("utf-8", "surrogatepass")])[:7])


if sys.platform == "win32":
    import _winapi
    import msvcrt

    _LOCAL_CLIENTS_ONLY = 0x8

    def try_lock_directory(path: str) -> Release | None:
        """The lock is the one instance of a named pipe, so processes agree whatever their user or environment."""
        try:
            return _try_pipe(_number_for(os.path.normcase(path)))
        except PermissionError:  # the pipe is another user's, or a sandbox allows none
            return None if _may_make_pipes() else _try_stand_in(path)

    def _try_pipe(number: int) -> Release | None:
        name = rf"\\.\pipe\hashline-lock-{number:x}"
        try:
            pipe = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_INBOUND, _LOCAL_CLIENTS_ONLY, 1, 0, 0, 0, 0)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            return None
        return lambda: _winapi.CloseHandle(pipe)

    def _may_make_pipes() -> bool:
        with suppress(PermissionError):
            if release := _try_pipe(int.from_bytes(os.urandom(8))):
                release()
            return True
        return False

    def _set_byte(descriptor: int, offset: int, locked: bool) -> None:
        os.lseek(descriptor, offset, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def try_lock_directory(path: str) -> Release | None:
        """The lock is on the directory itself, so processes agree whatever their user or environment."""
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)

        def release() -> None:
            # Closing is not enough: a child forked meanwhile would keep the lock.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have removed it.
            if os.path.samestat(os.fstat(descriptor), os.lstat(path)):
                return release
        except (BlockingIOError, FileNotFoundError):
            pass
        except OSError:  # a network filesystem that cannot lock a directory
            release()
            return _try_stand_in(path)
        except BaseException:
            release()
            raise
        release()
        return None

    def _set_byte(descriptor: int, offset: int, locked: bool) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, offset)


def _try_stand_in(path: str) -> Release | None:
    return try_lock_name(os.path.join(state_directory(), "hashline.lock"), os.path.normcase(path))


_mutex = threading.Lock()
# By lock file: its descriptor, and the bytes that this process holds. POSIX would drop them all at any close.
_open: dict[str, tuple[int, set[int]]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)


def try_lock_name(lock_file: str, name: str) -> Release | None:
    """Each name is one byte of `lock_file`, so any number of them take one descriptor."""
    offset = _number_for(name)

    def release() -> None:
        with _mutex:
            held.discard(offset)
            with suppress(OSError):
                _set_byte(descriptor, offset, False)
            if not held and lock_file in _open:
                del _open[lock_file]
                os.close(descriptor)

    with _mutex:
        if lock_file not in _open:
            _open[lock_file] = os.open(lock_file, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600), set()
        descriptor, held = _open[lock_file]
        if offset in held:
            return None
        held.add(offset)
        try:
            _set_byte(descriptor, offset, True)
            return release
        except (BlockingIOError, PermissionError):
            pass
        except OSError:
            return release  # this filesystem has no locks, and the check before each rename remains
    release()
    return None
