"""Files that are off limits. The ban sits above the host, so that it holds on each and for every tool."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..errors import Code, HashlineError
from .host import Host, Target
from .secrets import is_secret
from .transaction import Contents

# Windows drops a name's last dots and spaces, and takes `name::$DATA` for the file itself.
_WINDOWS_SUFFIX = r"(?<=[^.\\])[. ]+(?=\\|$)|:[^\\]*$"


class Ban(NamedTuple):
    covers: Callable[[str], bool]  # it takes an absolute path
    reason: str  # follows the file's name, and ends with the next step
    only_writes: bool = False


SECRETS = Ban(is_secret, "may hold secrets, so no tool reads or writes it. Ask the user for what you need.")


def bans_of(deny: str, directory: str) -> list[Ban]:
    """From the `deny` setting."""
    from ..text.globs import split_globs
    from .patterns import Patterns

    globs = [] if deny == "none" else split_globs(deny)
    patterns = Patterns(globs, directory)
    bans = [Ban(patterns.covers, "is off limits, by the deny setting. Ask the user for what you need.")] * bool(globs)
    if "secrets" in globs:
        bans.append(SECRETS._replace(covers=lambda path: is_secret(path) and not patterns.excepts(path)))
    return bans


class GuardedHost:
    """A host on which a banned path does not resolve, under the name that was given or under its real one."""

    def __init__(self, host: Host, bans: Sequence[Ban]) -> None:
        self._host = host
        self._bans = bans
        self.is_confined = True
        self._spellings: dict[Target, str] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._host, name)

    def hides(self, path: str) -> bool:
        return self._ban_on(path, writing=False) is not None

    def resolve(self, path: str, follow: bool = True) -> Target:
        return self._admitted(path, self._host.resolve(path, follow))

    def resolve_plain(self, path: str) -> Target:
        self._check(Target(path, path), writing=False)  # or the host would tell whether it exists
        return self._admitted(path, self._host.resolve_plain(path))

    def entries(self, target: Target) -> list[str]:
        return [name for name in self._host.entries(target) if not self.hides(os.path.join(target.key, name))]

    def check_writable(self, target: Target, contents: Contents | None, is_seen: bool = True) -> None:
        self._check(target, writing=True)
        self._host.check_writable(target, contents, is_seen)

    def _admitted(self, path: str, target: Target) -> Target:
        self._spellings[target] = path
        self._check(target, writing=False)
        return target

    def _check(self, target: Target, writing: bool) -> None:
        for path in self._spellings.get(target, target.key), target.key:
            if ban := self._ban_on(path, writing):
                raise HashlineError(Code.SANDBOX_DENIED, f"{target.name} {ban.reason}")

    def _ban_on(self, path: str, writing: bool) -> Ban | None:
        path = os.path.normpath(os.path.join(self._host.directory, path))
        path = re.sub(_WINDOWS_SUFFIX, "", path) if os.name == "nt" else path
        return next((ban for ban in self._bans if (writing or not ban.only_writes) and ban.covers(path)), None)
