"""The commands that a client is told to run."""

import filecmp
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from typing import NamedTuple

from ....errors import invalid
from ..record import SERVER_NAME, Client, Entry, Hook

# Clients put variables and files in the place of these, and have no common way to quote them.
_EXPANDED = r"\$[\w{]|\{(?:env|file):"


class Launch(NamedTuple):
    program: Sequence[str]
    flags: Sequence[str]  # of `hashline mcp`

    @classmethod
    def of(cls, client: Client, user: bool, replace: bool, settings: Sequence[str]) -> "Launch":
        program = this_program(shared=not user)
        if word := next((word for word in [*program, *settings] if re.search(_EXPANDED, word)), None):
            raise invalid(f"Nothing was written: a client would take part of {word} for a variable.")
        extra = client.server.flags if isinstance(client.server, Entry) else ()
        return cls(program, ["--client", client.name, *["--replace"] * replace, *extra, *settings])

    @classmethod
    def in_command(cls, words: object) -> "Launch | None":
        """None unless `hashline install` wrote it."""
        if not isinstance(words, list) or "--client" not in words or "mcp" not in words[1:]:
            return None
        at = words.index("mcp", 1)
        return cls(list(map(str, words[:at])), list(map(str, words[at + 1 :])))

    @property
    def command(self) -> list[str]:
        return [*self.program, "mcp", *self.flags]

    @property
    def replaces(self) -> bool:
        return "--replace" in self.flags

    def hook(self, hook: Hook) -> dict[str, object]:
        if hook.form == "tool":
            return {"hooks": [{"type": "mcp_tool", "server": SERVER_NAME, "tool": hook.action}]}
        first, *rest = words = [*self.program, "hook", hook.action]
        run = {"command": first, "args": rest} if hook.form == "arguments" else {"command": _for_the_shell(words)}
        return {"matcher": f"^{hook.matcher}$", "hooks": [{"type": "command", **run}]}


def this_program(shared: bool) -> list[str]:
    """A project's files are shared with other machines, so they get the bare name wherever that will be found."""
    scripts = sysconfig.get_path("scripts")
    if not os.path.isfile(script := os.path.join(scripts, "hashline" + ".exe" * (os.name == "nt"))):
        return [sys.executable, "-P", "-m", "hashline_tools"]
    if not shared or not (found := shutil.which("hashline")) or not is_this(found):
        return [script]
    only_while_activated = sys.prefix != sys.base_prefix and os.path.samefile(os.path.dirname(found), scripts)
    return [script if only_while_activated else "hashline"]


def is_this(program: str) -> bool:
    """Installers link the script into the PATH, or copy it there."""
    return filecmp.cmp(program, this_program(shared=False)[0], shallow=False)


def _for_the_shell(words: Sequence[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    program = words[0].replace(os.sep, "/")
    quoted = program if re.fullmatch(r"[\w:./-]+", program) else "& '" + re.sub("['‘-‛]", r"\g<0>\g<0>", program) + "'"
    return " ".join([quoted, *words[1:]])
