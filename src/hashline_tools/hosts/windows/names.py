"""Names that look like a file's, but on Windows are not."""

import ntpath
import re

from ...errors import Code, HashlineError, quoted
from ...workspace.long_paths import plain


def checked(path: str) -> str:
    """The plain form. Windows would take some names for another file, a stream inside one, or a device."""
    drive, rest = ntpath.splitdrive(result := plain(path))
    if re.match(r"[\\/]{2}[?.][\\/]", drive):
        raise HashlineError(Code.NOT_REGULAR_FILE, f"{path} is a device, not a regular file.")
    for part in re.split(r"[\\/]", rest):
        if part not in ("", ".", "..") and (fault := _fault_in(part)):
            raise HashlineError(Code.NOT_REGULAR_FILE, f"{path} cannot be a file on Windows: {fault}.")
    return result


def is_on_another_share(path: str, root: str) -> bool:
    drive = ntpath.normcase(ntpath.splitdrive(path)[0])
    return drive.startswith("\\\\") and drive != ntpath.normcase(ntpath.splitdrive(root)[0])


def _fault_in(name: str) -> str | None:
    if found := re.search(r'[\x00-\x1f"*:<>?|]', name):
        return f"no name may hold {quoted(found[0]) if found[0] >= ' ' else 'a control character'}"
    if name.endswith((".", " ")):
        return "no name may end in a dot or a space"
    # Which names are devices depends on the version of Windows.
    if ntpath.abspath(name).startswith("\\\\.\\"):
        return f"{name} names a device"
    return None
