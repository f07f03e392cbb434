"""The files that an installer reads and writes: all of one command's change together, or none."""

from pathlib import Path

from ..errors import Code, HashlineError
from ..hosts.local import LocalHost
from ..hosts.paths import refusal_for
from ..workspace import signals
from ..workspace.host import Conflict
from ..workspace.transaction import FileChange, Opaque, Transaction


def read(path: str, errors: str = "strict") -> str | None:
    try:
        return Path(path).read_bytes().decode(errors=errors)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise refusal_for(error, path) from None
    except UnicodeDecodeError:
        raise HashlineError(Code.NOT_TEXT, f"{path} is not UTF-8.") from None


def write(directory: str, changes: dict[str, tuple[str | None, str | None]]) -> None:
    """By path, the old text and the new; None is no file. Messages name files relative to `directory`."""
    host, made = LocalHost(directory, None), []
    for path, texts in changes.items():
        if texts[0] != texts[1]:
            before, after = (None if text is None else Opaque.of(text.encode()) for text in texts)
            host.recover(target := host.resolve(path))
            host.check_writable(target, after)
            made.append(FileChange(target, before, after))
    try:
        with signals.put_off():
            if made:
                host.commit(Transaction(tuple(made)))
    except Conflict:
        raise HashlineError(
            Code.STALE_VERSION, f"{', '.join(changes)} changed meanwhile. Run the command again."
        ) from None
