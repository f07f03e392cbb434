"""One file's change on disk: stage the new bytes, then swap them in. The caller holds the stage's lock."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import Code, HashlineError
from ..text.affixes import common_prefix
from ..text.lines import Block, digest_of
from ..text.stream import CHUNK_BYTES
from ..workspace.host import Conflict
from ..workspace.transaction import FileChange, Opaque, Torn
from .paths import as_refusal, mode_of, open_real, persistently
from .stage import IN_PLACE, Stage

if sys.platform == "win32":
    from .windows import files as windows

_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)
# A bind mount, a directory that we may not write, an owner or mode that we cannot give the new file,
# or, on Windows, another program that has the file open.
_NO_RENAME = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS, *_UNSUPPORTED)
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EISDIR)


class NeedsJournal(Exception):
    """The file can be written only in place, which a kill could tear."""


def prepare(change: FileChange, stage: Stage) -> None:
    """Put the new contents, flushed and with the file's attributes, on the stage."""
    after, like = change.after, change.source.key
    if sys.platform == "win32" and (change.renamed_from or not after):
        # Now, since a second name for a file in use could not be removed either.
        with as_refusal(change.source.name):
            persistently(lambda: windows.require_unused(like, windows.DELETE))
    if not after or stage.has(after.digest.hex()):
        return
    copy = stage.copy(after.digest)
    if isinstance(after, Opaque) and after.is_link:
        points_to = os.fsdecode(b"".join(after.chunks()))
        # Windows has one kind of link for files and another for directories.
        os.symlink(points_to, copy, os.path.isdir(os.path.join(os.path.dirname(like), points_to)))
        return
    if change.renamed_from and holding(like) == after.digest:
        with suppress(OSError):  # some filesystems have no links
            os.link(like, copy)
            return
    status = _status_of(like) if change.before or change.renamed_from else None
    if change.before and change.target.inode not in (None, status and (status.st_dev, status.st_ino)):
        raise Conflict
    descriptor = open_real(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if status or change.target.mode else 0o666)
    try:
        _write(descriptor, after.chunks())
        try:
            if status:
                _copy_attributes(like, status, copy, descriptor)
            if (mode := mode_of(status) if status else change.target.mode) is not None:
                _give_mode(copy, descriptor, mode)
        except OSError as error:
            if error.errno not in _NO_RENAME:
                raise
            if status and (change.renamed_from or status.st_nlink > 1):
                # It must become another file, and cannot keep its owner.
                with suppress(OSError):
                    os.chmod(copy, status.st_mode & 0o777)
            elif status:
                _choose_in_place(stage)
        _sync(descriptor)
        written = os.fstat(descriptor)
    finally:
        os.close(descriptor)
    # Windows may set a file's time as late as its close.
    stage.notes[after.digest] = _status_of(copy) if sys.platform == "win32" else written, status


def swap_in(change: FileChange, stage: Stage) -> None:
    """Raises `Conflict` unless the file still holds `before`."""
    path, before, after = change.target.key, change.before, change.after
    if not before:
        assert after
        _create(path, stage.copy(after.digest))
    elif not after:
        _rename(path, stage.copy(before.digest), path, before.digest, stage)
    else:
        try:
            if not stage.has(IN_PLACE):
                _rename(stage.copy(after.digest), path, path, before.digest, stage, after.digest)
        except OSError as error:
            if error.errno not in _NO_RENAME:
                raise
            _choose_in_place(stage)
        if stage.has(IN_PLACE):
            _in_place(change, stage)
    change.target.inode = None  # a write that puts the file back goes by its bytes alone


def holding(path: str) -> bytes | None:
    """The digest of what is at `path`; empty for what is no file or symlink, or changes as it is read."""
    try:
        status = persistently(lambda: os.lstat(path))
        if stat.S_ISLNK(status.st_mode):
            return Opaque.of(os.readlink(os.fsencode(path)), is_link=True).digest
        if not stat.S_ISREG(status.st_mode):
            return b""
        digest = digest_of(chunks_in(path))
        is_real = sys.platform == "linux" or os.path.realpath(path) == path
        return digest if is_real and _stamp(os.lstat(path)) == _stamp(status) else b""
    except OSError as error:
        if error.errno not in _GONE:
            raise
        return None


def chunks_in(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0, opener=open_real) as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def is_torn(path: str, stage: Stage, before: bytes, after: bytes) -> bool:
    """Whether the file is the start of one staged version and the rest of the other, as a write in place leaves it."""
    if not (stage.has(IN_PLACE) and stage.has(before.hex()) and stage.has(after.hex()) and holding(path)):
        return False
    now, old, new = (b"".join(chunks_in(each)) for each in (path, stage.copy(before), stage.copy(after)))
    written = common_prefix(now, new)
    return len(now) >= len(old) and now[written:] == old[written:]


def overwrite(path: str, source: str) -> None:
    descriptor = open_real(path, os.O_WRONLY)
    try:
        _write(descriptor, chunks_in(source))
        os.ftruncate(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR))
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _choose_in_place(stage: Stage) -> None:
    if not stage.is_journalled:
        raise NeedsJournal
    stage.note(IN_PLACE)


def _status_of(path: str) -> os.stat_result:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        raise Conflict from None
    if not stat.S_ISREG(status.st_mode):
        raise Conflict
    return status


def _create(path: str, copy: str) -> None:
    """A link, unlike a POSIX rename, fails if another program has taken the name."""
    if os.path.lexists(path):
        raise Conflict
    if sys.platform == "win32":
        try:
            return persistently(lambda: os.rename(copy, path))
        except FileExistsError:
            raise Conflict from None
    try:
        if is_linked := not os.path.islink(copy):
            os.link(copy, path)
    except FileExistsError:
        raise Conflict from None
    except OSError as error:
        if error.errno not in _NO_RENAME:
            raise
        is_linked = False
    if is_linked:
        with suppress(OSError):
            os.unlink(copy)
    else:
        os.replace(copy, path)


def _rename(source: str, destination: str, file: str, before: bytes, stage: Stage, after: bytes = b"") -> None:
    def attempt() -> None:
        if after in stage.notes:
            copy, original = stage.notes[after]
            # Where machines share a disk but not its locks, another writer can take the stage.
            if _stamp(_status_of(source)) != _stamp(copy):
                raise Conflict
            if original and _identity(_status_of(file)) != _identity(original):
                raise Conflict
        if holding(file) != before:
            raise Conflict
        os.replace(source, destination)

    persistently(attempt)


def _in_place(change: FileChange, stage: Stage) -> None:
    assert change.before and change.after
    path, name, old = change.target.key, change.target.name, stage.copy(change.before.digest)
    if _status_of(path).st_nlink > 1:
        message = f"{name} cannot be replaced, and a write in place would change its other hard links too."
        raise HashlineError(Code.PERMISSION_DENIED, message)
    os.close(open_real(path, os.O_WRONLY))  # a refusal comes now, while the file is whole
    if holding(old) != change.before.digest:
        with open(old, "wb", opener=open_real) as safety_copy:
            _write(safety_copy.fileno(), change.before.chunks())
            _sync(safety_copy.fileno())
        sync_directory(os.path.dirname(old))
    if holding(path) != change.before.digest:
        raise Conflict
    try:
        overwrite(path, stage.copy(change.after.digest))
    except BaseException:
        try:
            if holding(path) != change.before.digest:
                overwrite(path, old)
        except OSError as error:
            message = f"{name} was left half written ({error.strerror}). The next call on it tries to finish it."
            raise Torn(Code.IO_ERROR, message) from None
        raise


def _write(descriptor: int, chunks: Iterable[Block]) -> None:
    with open(descriptor, "wb", buffering=256 << 10, closefd=False) as file:
        file.writelines(chunks)


def _copy_attributes(path: str, status: os.stat_result, copy: str, descriptor: int) -> None:
    """Owner, access list and extended attributes, but not the times: build tools must see the edit."""
    if sys.platform == "win32":
        return windows.copy_access_list(path, copy)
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


def _give_mode(copy: str, descriptor: int, mode: int) -> None:
    if sys.platform == "win32":
        windows.give_attributes(copy, mode)
    else:
        os.fchmod(descriptor, mode)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_mode, status.st_uid, status.st_gid


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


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


def sync_directory(directory: str) -> None:
    """Windows and some filesystems cannot; the file is whole either way."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
