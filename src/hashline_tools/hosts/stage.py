"""A directory beside a file, for as long as a call is writing that file: its lock, and where the new bytes wait.

All that it holds lies under the name `.git`, which git never adds, so even a kill leaves nothing to be committed.
That is the one new file; or, in a journalled call, a directory of copies, each named by its digest.
"""

import errno
import os
import re
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache, partial

from ..text.lines import digest_of
from ..workspace.long_paths import extended
from . import paths
from .locks import Release, try_lock_directory
from .state import state_directory

JOURNAL, NEXT_JOURNAL, BEGUN, LEADER, IN_PLACE = "journal", "next-journal", "begun", "leader", "in-place"
_NAME = r"\..*\.[0-9a-f]{8}\.hashline-tmp"
_OURS = f"[0-9a-f]{{32}}|{JOURNAL}|{NEXT_JOURNAL}|{BEGUN}|{LEADER}|{IN_PLACE}"


class Stage:
    def __init__(self, directory: str) -> None:
        self.directory = extended(directory)
        self._inner = self.directory + os.sep + ".git"
        self.is_journalled = False
        self.notes: dict[bytes, tuple[os.stat_result, os.stat_result | None]] = {}  # by digest: its copy, and the file

    @classmethod
    def for_writing(cls, file: str) -> "Stage":
        """For a file in a directory that we may not write, it is in the state directory."""
        if os.access(os.path.dirname(file), os.W_OK | os.X_OK) or not os.access(file, os.W_OK):
            return cls(_beside(file))
        elsewhere = os.path.realpath(state_directory("recovery"))
        return cls(_beside(os.path.join(elsewhere, digest_of([os.fsencode(file)]).hex())))

    @classmethod
    def existing(cls, file: str) -> "Stage | None":
        if os.path.lexists(directory := _beside(file)):
            return cls(directory)
        with suppress(OSError):
            if (stage := cls.for_writing(file)).directory != directory and os.path.lexists(stage.directory):
                return stage
        return None

    @staticmethod
    def could_be(directory: str) -> bool:
        return bool(re.fullmatch(_NAME, os.path.basename(directory), re.DOTALL))

    def try_lock(self) -> Release | None:
        """It is made if need be."""
        if sys.platform == "win32":
            # There the lock is on the name, so only its holder makes or removes the directory.
            if release := try_lock_directory(self.directory):
                with ExitStack() as failing:
                    failing.callback(release)
                    if not self._make() and not _is_directory(self.directory):
                        return None
                    self.look()
                    failing.pop_all()
            return release
        is_new = self._make()
        try:
            release = try_lock_directory(self.directory)
        except FileNotFoundError:
            return None
        except OSError:
            with suppress(OSError):
                if is_new:
                    os.rmdir(self.directory)
            raise
        self.look()
        return release

    def _make(self) -> bool:
        """Whether it is new. Anything else in its place is removed."""
        try:
            paths.make_directory(self.directory)
        except FileExistsError:
            with suppress(FileNotFoundError):
                if not stat.S_ISDIR(os.lstat(self.directory).st_mode):
                    os.unlink(self.directory)
            return False
        return True

    def look(self) -> None:
        self.is_journalled = _is_directory(self._inner) and _is_directory(self.directory)

    def is_abandoned(self) -> bool:
        try:
            if release := try_lock_directory(self.directory):
                release()
        except (FileNotFoundError, NotADirectoryError):
            return True
        return bool(release)

    def start_journalling(self) -> None:
        os.mkdir(self._inner)
        self.is_journalled = True

    def copy(self, digest: bytes) -> str:
        return self.path_of(digest.hex()) if self.is_journalled else self._inner

    def path_of(self, name: str) -> str:
        return self._inner + os.sep + name

    def has(self, name: str) -> bool:
        return self.is_journalled and os.path.lexists(self.path_of(name))

    def note(self, name: str, data: bytes = b"") -> None:
        with open(self.path_of(name), "wb", 4096, opener=partial(paths.open_real, mode=0o666)) as file:
            file.write(data)

    def noted(self, name: str) -> bytes | None:
        if not self.has(name):
            return None
        with open(self.path_of(name), "rb", opener=paths.open_real) as file:
            return file.read()

    def empty(self) -> None:
        if not self.is_journalled:
            with suppress(FileNotFoundError):
                _remove(os.unlink, self._inner)
            return
        # The mark goes first and the journal last, so that a kill in between leaves nothing to complete.
        for name in sorted(os.listdir(self._inner), key=lambda name: (name != BEGUN, name in (JOURNAL, LEADER))):
            if re.fullmatch(_OURS, name):
                _remove(os.unlink, self.path_of(name))
        _remove(os.rmdir, self._inner)
        self.is_journalled = False

    def remove(self) -> None:
        with suppress(OSError):
            self.empty()
            _remove(os.rmdir, self.directory)


def _remove(remove: Callable[[str], None], path: str) -> None:
    def require_gone() -> None:
        if os.path.lexists(path):
            raise PermissionError(errno.EACCES, "another program is using its temporary files")

    paths.persistently(lambda: remove(path))
    if sys.platform == "win32":
        # The name can last until every program has closed it, and would then vanish under the stage's next holder.
        paths.persistently(require_gone)


@lru_cache(4096)
def _beside(file: str) -> str:
    """The name does not depend on where the file's directory is moved or mounted."""
    parent, name = os.path.split(file)
    return extended(os.path.join(parent, f".{name[:32]}.{digest_of([os.fsencode(name)]).hex()[:8]}.hashline-tmp"))


def _is_directory(path: str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False
