"""Confinement, and operating system errors as refusals."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from ..errors import Code, HashlineError, invalid
from ..workspace.long_paths import plain

T = TypeVar("T")

# On Windows a file that is open cannot be replaced or removed, and virus scanners open every new file for a moment.
_PAUSES = (0.002, 0.01, 0.03, 0.06, 0.2) if sys.platform == "win32" else ()
_IN_USE = (32, 33)  # Windows' sharing and lock violations
_CODES = {
    errno.ENOENT: Code.NOT_FOUND,
    errno.ENOTDIR: Code.NOT_FOUND,
    errno.EISDIR: Code.NOT_REGULAR_FILE,
    errno.ELOOP: Code.NOT_REGULAR_FILE,
    errno.EACCES: Code.PERMISSION_DENIED,
    errno.EPERM: Code.PERMISSION_DENIED,
    errno.EROFS: Code.PERMISSION_DENIED,
}
_KINDS = {
    stat.S_IFDIR: "a directory",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
    stat.S_IFLNK: "a symlink",
}
# Never wait for a FIFO, and never follow a symlink.
OPEN_FLAGS: int = getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


def native(path: str) -> str:
    """In an ASCII locale Python can name other characters only as stray bytes. Those of UTF-8 are meant."""
    if sys.getfilesystemencoding() == "ascii":
        return os.fsdecode(path.encode("utf-8", "surrogateescape"))
    try:
        os.fsencode(path)
    except UnicodeError:
        raise invalid(f"{path} holds a character that no file name here can.") from None
    if sys.platform == "win32":
        from .windows.names import checked

        return checked(path)
    return path


def readable(text: str) -> str:
    """The reverse of `native`."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def real_path(path: str, name: str) -> str:
    """Unless strict, `realpath` gives up at a symlink loop or an overlong path, and leaves later links as they are."""
    with suppress(OSError):
        return plain(os.path.realpath(path, strict=True))
    with as_refusal(name):
        real = plain(os.path.realpath(path))
    if any(map(os.path.islink, and_parents(real))):
        raise HashlineError(Code.SANDBOX_DENIED, f"{name} goes through a symlink that cannot be resolved.")
    return real


def and_parents(path: str) -> Iterator[str]:
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def persistently(act: Callable[[], T]) -> T:
    for pause in _PAUSES:
        try:
            return act()
        except PermissionError:
            time.sleep(pause)
    return act()


def open_real(path: str, flags: int, mode: int = 0o600) -> int:
    """Open a real path, and fail if any part of it has since become a symlink. Windows cannot tell."""
    flags |= OPEN_FLAGS
    if sys.platform == "darwin":
        flags = flags & ~os.O_NOFOLLOW | getattr(os, "O_NOFOLLOW_ANY", os.O_NOFOLLOW)
    try:
        return _in_real_parent(path, lambda name, parent: os.open(name, flags, mode, dir_fd=parent))
    except PermissionError:
        if sys.platform == "win32":
            from .windows import files

            # `os.open` does not tell a file in use from one that is forbidden.
            files.require_unused(path, files.WRITE if flags & os.O_WRONLY else files.READ)
        raise


def make_directory(path: str) -> None:
    _in_real_parent(path, lambda name, parent: os.mkdir(name, dir_fd=parent))


def _in_real_parent(path: str, act: Callable[[str, int | None], T]) -> T:
    if sys.platform != "linux":
        return persistently(lambda: act(path, None))
    *parents, name = path[1:].split("/")
    directory = os.open("/", os.O_PATH)
    try:
        for part in parents:
            directory, outer = os.open(part, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=directory), directory
            os.close(outer)
        return act(name, directory)
    finally:
        os.close(directory)


@contextmanager
def as_refusal(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refusal_for(error, name) from None


def refusal_for(error: OSError, name: str) -> HashlineError:
    code = _CODES.get(error.errno or 0, Code.IO_ERROR)
    if getattr(error, "winerror", None) in _IN_USE:
        return HashlineError(code, f"{name} is in use by another program. Call again once that has closed it.")
    cause = str(error.strerror or error).removesuffix(".")
    return HashlineError(code, f"{name} does not exist." if code is Code.NOT_FOUND else f"{name}: {cause}.")


def mode_of(status: os.stat_result) -> int:
    """On Windows, the file's attributes."""
    if sys.platform == "win32":
        return status.st_file_attributes
    return stat.S_IMODE(status.st_mode)


def is_read_only(path: str) -> bool:
    mode = os.lstat(path).st_mode
    # On a directory, Windows' read-only attribute only tells Explorer to look for a custom icon.
    if stat.S_ISLNK(mode) or (sys.platform == "win32" and stat.S_ISDIR(mode)):
        return False
    # The mode too, since the superuser has access to anything.
    return not (mode & 0o222 and os.access(path, os.W_OK))


def require_regular(status: os.stat_result, name: str) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = _KINDS.get(stat.S_IFMT(status.st_mode), "a device")
        raise HashlineError(Code.NOT_REGULAR_FILE, f"{name} is {kind}, not a regular file.")


def is_inside(path: str, directory: str) -> bool:
    path, directory = os.path.normcase(plain(path)), os.path.normcase(plain(directory))
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def require_inside(path: str, root: str, name: str) -> None:
    if not is_inside(path, root):
        raise HashlineError(Code.SANDBOX_DENIED, f"{name} is outside the root, {root}.")


def require_outside_git(path: str, name: str) -> None:
    # macOS and Windows ignore case.
    if ".git" in path.lower().split(os.sep):
        raise HashlineError(Code.SANDBOX_DENIED, f"{name} is under .git, which is off limits.")


def plain_file(root: str, directory: str, path: str) -> str:
    """The real path of a regular file inside `root`, with one name and no symlink on the way to it."""
    real_root = plain(os.path.realpath(root))
    full = os.path.join(directory, path).replace(os.altsep or os.sep, os.sep)
    # The root itself may be reached through a link, as /tmp is on macOS.
    prefix = root if is_inside(full, root) else real_root
    require_inside(full, prefix, path)
    current = real_root
    try:
        for part in full[len(prefix) :].split(os.sep):
            current = os.path.normpath(os.path.join(current, part))
            require_inside(current, real_root, path)
            require_outside_git(current, path)
            if os.path.normcase(os.path.realpath(current)) != os.path.normcase(current) or os.path.islink(current):
                raise HashlineError(Code.SANDBOX_DENIED, f"{path} goes through a symlink, {part}.")
        status = os.lstat(current)
    except OSError as error:
        raise refusal_for(error, path) from None
    require_regular(status, path)
    if status.st_nlink > 1:
        raise HashlineError(Code.NOT_REGULAR_FILE, f"{path} has {status.st_nlink} hard links.")
    return current
