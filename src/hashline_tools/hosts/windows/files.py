"""What the standard library cannot do to a file: set its attributes and access list, and ask who has it open."""

import ctypes
import errno
import stat
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE
_security = ctypes.WinDLL("advapi32", use_last_error=True)

READ, WRITE, DELETE = 0x1, 0x2, 0x10000
_SHARE_ALL, _OPEN_EXISTING, _OPEN_REPARSE_POINT = 0x7, 3, 0x200000
_NO_HANDLE, _SHARING_VIOLATION = wintypes.HANDLE(-1).value, 32
_DACL = 0x4
# Not Archive, which tells backup programs of the change.
_KEPT = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED


def give_attributes(path: str, attributes: int) -> None:
    if attributes & _KEPT and not _kernel.SetFileAttributesW(path, attributes & _KEPT | stat.FILE_ATTRIBUTE_ARCHIVE):
        raise ctypes.WinError(ctypes.get_last_error())


def copy_access_list(source: str, destination: str) -> None:
    """Most files inherit theirs, and then the new file has the same already."""
    wanted = _access_list(source)
    if wanted and wanted != _access_list(destination) and not _security.SetFileSecurityW(destination, _DACL, wanted):
        raise PermissionError(errno.EACCES, ctypes.FormatError(ctypes.get_last_error()))


def require_unused(path: str, access: int) -> None:
    """Raises if a program has it open and does not share this kind of access."""
    handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, _OPEN_REPARSE_POINT, None)
    if handle != _NO_HANDLE:
        _kernel.CloseHandle(wintypes.HANDLE(handle))
    elif ctypes.get_last_error() == _SHARING_VIOLATION:
        raise ctypes.WinError(_SHARING_VIOLATION) from None


def _access_list(path: str) -> bytes | None:
    """None where the filesystem has none."""
    size = wintypes.DWORD()
    _security.GetFileSecurityW(path, _DACL, None, 0, ctypes.byref(size))
    descriptor = ctypes.create_string_buffer(size.value)
    return descriptor.raw if _security.GetFileSecurityW(path, _DACL, descriptor, size, ctypes.byref(size)) else None
