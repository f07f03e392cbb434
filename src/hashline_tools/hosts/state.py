"""Where Hashline keeps its own files."""

import errno
import os
import sys


def preferred_directory() -> str:
    if chosen := os.environ.get("HASHLINE_STATE_DIR"):
        return os.path.abspath(chosen)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~")
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(base, "hashline")


def state_directory(*parts: str) -> str:
    """A private, writable directory. Sandboxes often make the home read-only, so the temp one stands in."""
    try:
        return _private(preferred_directory(), parts)
    except OSError:
        import tempfile

        user = 0
        if sys.platform != "win32":
            user = os.getuid()
        base = os.path.join(tempfile.gettempdir(), f"hashline-{user}")
        os.makedirs(base, 0o700, exist_ok=True)
        status = os.lstat(base)
        if sys.platform != "win32" and (status.st_uid != user or status.st_mode & 0o077):
            raise
        return _private(base, parts)


def _private(directory: str, parts: tuple[str, ...]) -> str:
    path = os.path.join(directory, *parts)
    if not os.path.isdir(path):
        os.makedirs(directory, 0o700, exist_ok=True)
        for part in parts:
            directory = os.path.join(directory, part)
            os.makedirs(directory, 0o700, exist_ok=True)
    if not os.access(path, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, "Permission denied", path)
    return path
