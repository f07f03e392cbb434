"""The next call, as a command that can be pasted."""

from collections.abc import Mapping, Sequence

from ...tools.wording import Wording
from ..terminal import shell_word


class CommandWording(Wording):
    def __init__(self, flags: Sequence[str], offers_confirm: bool = True) -> None:
        """`flags` chose this run's session and settings."""
        self._flags = flags
        self.offers_confirm = offers_confirm

    def edit(self, path: str, op: Mapping[str, object]) -> str:
        fields = dict(op)
        path, name = str(fields.pop("file_path", path)), str(fields.pop("op"))
        place = "..".join(str(fields.pop(key)) for key in ("id", "pos", "end") if key in fields)
        return self._command("edit", path, [name, place], fields)

    def whole_call(self, path: str, op: Mapping[str, object], dry_run: bool) -> str:
        return self.edit(path, {**op, "dry_run": True} if dry_run else op)

    def read(self, path: str, **options: object) -> str:
        return f"with `{self._command('read', path, [], options)}`"

    def switch(self, name: str) -> str:
        return "--" + name.replace("_", "-")

    def _command(self, tool: str, path: str, words: list[str], options: Mapping[str, object]) -> str:
        flags = [self.switch(name) + ("" if value is True else f"={value}") for name, value in options.items()]
        quoted = [shell_word("./" * path.startswith("-") + path), *words, *map(shell_word, [*flags, *self._flags])]
        return " ".join(["hashline", tool, *quoted])
