"""Which files a search covers."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from ...errors import invalid
from ...text.globs import split_globs
from ...workspace.host import Target
from ...workspace.secrets import is_secret
from ...workspace.workspace import Workspace
from . import ripgrep

_HIDDEN = ("--hidden", "--glob=!.git")


class Scope:
    """One file, or the files under one directory that pass the globs and are not ignored, hidden, secret or denied."""

    def __init__(self, workspace: Workspace, target: Target, is_file: bool, globs: list[str]) -> None:
        self._host = host = workspace.host
        self._hides = workspace.hides
        self.target = target
        self.file = target if is_file else None
        self.path = _as_argument(target.key, host.directory)
        if any("/" in glob for glob in globs) and _lies_above(self.path, host.directory):
            # Or ripgrep would match the files under the working directory by their paths from there.
            self.path = os.path.relpath(self.path, host.directory)
        self.glob_flags = [] if is_file else _glob_flags(globs, self.path)
        in_repository = not is_file and host.in_repository(target)
        asks_for_hidden = any(re.search(r"(?:^|/)\.", glob) for glob in globs if not glob.startswith("!"))
        self._walk = [*_HIDDEN] if in_repository or asks_for_hidden else ["--glob=!.?*"]
        # Outside a repository .gitignore needs this flag; inside one it would bring in those of outer directories.
        self._walk += [] if in_repository else ["--no-require-git"]

    @property
    def flags(self) -> list[str]:
        return ["--text"] if self.file else [*self.glob_flags, *self._walk]

    @property
    def flags_with_ignored(self) -> list[str]:
        """They add what is ignored, hidden or binary, and what is linked unless a link could lead out of bounds."""
        return [*self.glob_flags, "--no-ignore", "--binary", *_HIDDEN, *["--follow"] * (not self._host.is_confined)]

    def covered(self, names: Iterable[str]) -> list[str]:
        """Of what ripgrep has reported."""
        if self.file:
            return list(names)
        return [
            name for name in names if self.may_name(name) and (self._not_ignored is None or name in self._not_ignored)
        ]

    def has_files(self) -> bool:
        return bool(self.covered(ripgrep.names(self._host, [*self.flags, "--files"], self.path)[0]))

    def may_name(self, name: str) -> bool:
        """Even to say that a file matches tells of its contents."""
        return not is_secret(name) and not self._hides(name)

    @cached_property
    def _not_ignored(self) -> set[str] | None:
        """`--glob` overrides ignore files, so what it lets in must be checked against this. None if not needed."""
        if not any(flag.startswith("--glob=") and not flag.startswith("--glob=!") for flag in self.glob_flags):
            return None
        return set(ripgrep.names(self._host, [*self._walk, "--files"], self.path)[0])


def relative_globs(written: str) -> list[str]:
    globs = split_globs(written)
    if any(os.path.isabs(glob) or glob.startswith("..") for glob in globs):
        raise invalid('"glob" cannot say where to start. Put the directory in "path".')
    return [re.sub(r"^(!?)\./", r"\1", glob) for glob in globs]


def _glob_flags(globs: list[str], path: str) -> list[str]:
    def anchored(glob: str) -> str:
        # Ripgrep matches from the working directory, but a caller may well mean from `path`.
        return glob if path == "." else "**/" + glob.removeprefix("**/")

    wanted = [glob for glob in globs if not glob.startswith("!")]
    names = [glob.removeprefix("**/") for glob in wanted]
    if not wanted or {"", "*", "**"}.intersection(names):
        flags = []
    elif not any("/" in name or ":" in name for name in names):
        # A type matches by name as a glob does, but yields to ignore files.
        flags = [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"]
    else:
        flags = [f"--glob={anchored(glob)}" for glob in wanted]
    return flags + [f"--glob=!{anchored(glob[1:])}" for glob in globs if glob.startswith("!") and glob[1:]]


def _lies_above(path: str, directory: str) -> bool:
    """So that `..` leads there."""
    return directory.startswith(os.path.join(path, "")) and os.path.realpath(directory) == directory


def _as_argument(path: str, directory: str) -> str:
    """Never `-`, which ripgrep takes for standard input."""
    if path == directory:
        return os.curdir
    inside = os.path.join(directory, "")
    return os.path.join(os.curdir, path[len(inside) :]) if path.startswith(inside) else path
