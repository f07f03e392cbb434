"""Replace a file's bytes so that a full disk or a kill at any moment loses nothing.

The caller holds the directory's lock, so a temporary file found under our name is a leftover.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from ..text import stream
from ..text.lines import Block, Text, digest_of
from ..workspace.host import Conflict, Damaged
from .paths import open_real
from .state import state_directory

_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)
# A bind mount, a directory that we may not write, an owner or mode that we cannot give the new file,
# or, on Windows, another program that has the file open.
_NO_RENAME = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS, *_UNSUPPORTED)
# Virus scanners and indexers hold a new file open for a moment.
_RENAME_PAUSES = (0.01, 0.05, 0.2) if sys.platform == "win32" else ()
_COPY_SUFFIX = ".hashline-old"


def replace(path: str, inode: tuple[int, int] | None, before: Text, after: Text) -> None:
    """Raises `Conflict` unless the real path `path` still holds `before` and, if that is known, is `inode`."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        raise Conflict from None
    if not stat.S_ISREG(status.st_mode) or inode not in (None, (status.st_dev, status.st_ino)):
        raise Conflict
    if status.st_nlink <= 1:
        try:
            return _by_rename(path, status, before, after)
        except OSError as error:
            if error.errno not in _NO_RENAME:
                raise
    _in_place(path, status, before, after)


def _by_rename(path: str, status: os.stat_result, before: Text, after: Text) -> None:
    temporary = _temporary_for(path, os.path.dirname(path))
    try:
        created = _create(temporary, after.chunks(), (path, status))
        for pause in *_RENAME_PAUSES, None:
            # Where machines share a disk but not its locks, another writer can take the name.
            if not os.path.samestat(found := os.lstat(temporary), created) or found.st_size != after.size:
                raise Conflict
            _require_unchanged(path, status, before)
            try:
                os.replace(temporary, path)
                break
            except PermissionError:
                if pause is None:
                    raise
                time.sleep(pause)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    _sync_directory(os.path.dirname(path))


def _in_place(path: str, status: os.stat_result, before: Text, after: Text) -> None:
    descriptor = open_real(path, os.O_WRONLY)
    try:
        copy = _safety_copy(path, before, after)
        try:
            if not os.path.samestat(os.fstat(descriptor), status):
                raise Conflict
            _require_unchanged(path, status, before)
        except BaseException:
            os.unlink(copy)
            raise
        try:
            _overwrite(descriptor, after)
        except BaseException:
            try:
                _overwrite(descriptor, before)
            except OSError as error:
                raise Damaged(
                    f"{path} was left half written ({error.strerror}). Its old contents are in {copy}."
                ) from None
            os.unlink(copy)
            raise
        with suppress(OSError):
            os.unlink(copy)
    finally:
        os.close(descriptor)


def _safety_copy(path: str, before: Text, after: Text) -> str:
    """The old bytes, on disk beside the file or else in the state directory."""
    try:
        return _copy_into(os.path.dirname(path), path, before, after)
    except OSError as error:
        if error.errno not in _NO_RENAME:
            raise
    return _copy_into(os.path.realpath(state_directory("recovery")), path, before, after)


def _copy_into(directory: str, path: str, before: Text, after: Text) -> str:
    temporary = _temporary_for(path, directory)
    prefix, now = os.path.basename(temporary).removesuffix(".hashline-tmp") + ".", before.digest.hex()[:16]
    # A copy is named after both versions. If the file is wholly one of them, that write left no damage.
    for name in os.listdir(directory):
        if name.startswith(prefix) and name.endswith(_COPY_SUFFIX) and now in name:
            os.unlink(os.path.join(directory, name))
    copy = os.path.join(directory, f"{prefix}{now}-{after.digest.hex()[:16]}{_COPY_SUFFIX}")
    try:
        _create(temporary, before.chunks())
        os.replace(temporary, copy)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    _sync_directory(directory)
    return copy


def _temporary_for(path: str, directory: str) -> str:
    """Beside the file, the name does not depend on where its directory is moved or mounted."""
    parent, name = os.path.split(path)
    digest = digest_of([os.fsencode(name if parent == directory else path)])
    return os.path.join(directory, f".{name[:32]}.{digest.hex()[:8]}.hashline-tmp")


def _create(path: str, chunks: Iterable[Block], like: tuple[str, os.stat_result] | None = None) -> os.stat_result:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        descriptor = open_real(path, flags)
    except FileExistsError:
        os.unlink(path)
        descriptor = open_real(path, flags)
    try:
        _write(descriptor, chunks)
        if like:
            _copy_attributes(*like, descriptor)
        _sync(descriptor)
        return os.fstat(descriptor)
    finally:
        os.close(descriptor)


def _overwrite(descriptor: int, text: Text) -> None:
    os.lseek(descriptor, 0, os.SEEK_SET)
    _write(descriptor, text.chunks())
    os.ftruncate(descriptor, text.size)
    _sync(descriptor)


def _write(descriptor: int, chunks: Iterable[Block]) -> None:
    with open(descriptor, "wb", buffering=256 << 10, closefd=False) as file:
        file.writelines(chunks)


def _copy_attributes(path: str, status: os.stat_result, descriptor: int) -> None:
    """Owner, extended attributes and mode, but not the times: build tools must see the edit."""
    if sys.platform == "win32":
        return
    ours = os.fstat(descriptor)
    if (ours.st_uid, ours.st_gid) != (status.st_uid, status.st_gid):
        os.fchown(descriptor, status.st_uid, status.st_gid)
    if sys.platform == "linux":
        try:
            wanted, inherited = os.listxattr(path), os.listxattr(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            wanted = inherited = []
        for name in wanted:
            if (value := os.getxattr(path, name)) != (os.getxattr(descriptor, name) if name in inherited else None):
                os.setxattr(descriptor, name, value)
        if "system.posix_acl_access" in set(inherited) - set(wanted):
            os.removexattr(descriptor, "system.posix_acl_access")
    elif sys.platform == "darwin":
        # The standard library has no public call for this; shutil uses the same one.
        posix = sys.modules["posix"]
        with open(path, "rb", opener=open_real) as source:
            posix._fcopyfile(source.fileno(), descriptor, posix._COPYFILE_XATTR | posix._COPYFILE_ACL)
    os.fchmod(descriptor, stat.S_IMODE(status.st_mode))


def _require_unchanged(path: str, status: os.stat_result, before: Text) -> None:
    try:
        with open(path, "rb", buffering=0, opener=open_real) as file:
            same = os.path.samestat(os.fstat(file.fileno()), status)
            same = same and stream.digest(lambda _, length: file.read(length), before.size) == before.digest
        same = same and os.path.realpath(path) == path
        now = os.lstat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EISDIR):
            raise Conflict from None
        raise
    if not same or _stamp(now) != _stamp(status) or now.st_size != before.size:
        raise Conflict


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_mode, status.st_nlink, status.st_mtime_ns, status.st_ctime_ns


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync lets the drive store the rename before the bytes. Not every filesystem has this.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def _sync_directory(directory: str) -> None:
    """Windows and some filesystems cannot; the file is whole either way."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
