"""Windows has a second form of each path, which lifts its limit of 260 characters. Some programs always use it."""

import re
import sys

# A stage's own names take up to 38 more.
_LONG = 200


def plain(path: str) -> str:
    if sys.platform != "win32":
        return path
    prefix = re.match(r"(?i)[\\/]{2}[?.][\\/](?:(?=[a-z]:[\\/])|(UNC[\\/]))", path)
    return "\\\\" * bool(prefix[1]) + path[prefix.end() :] if prefix else path


def extended(path: str) -> str:
    """A real path, in a form that leaves room for more below it."""
    if sys.platform != "win32" or len(path := plain(path)) < _LONG:
        return path
    return "\\\\?\\" + ("UNC" + path[1:] if path.startswith("\\\\") else path)
