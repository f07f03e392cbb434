"""What an install found that it would otherwise have made, such as an empty list. An uninstall must leave it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ....hosts.paths import and_parents
from ....hosts.state import preferred_directory, state_directory

_DIRECTORY = "installs"


class Receipt(NamedTuple):
    """Without one, as in a teammate's clone, whatever an uninstall leaves empty goes."""

    earlier: dict[str, str]  # the source of each value, by its dotted keys; "" is the whole file
    directory: str = ""  # for a file that is made, the nearest one above it
    flags: Sequence[str] = ()  # of the server, in case its entry is removed by other means


def begin(path: str) -> Receipt:
    return Receipt({}, "" if os.path.lexists(path) else next(filter(os.path.isdir, and_parents(path)), ""))


def load(path: str) -> Receipt:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(*json.loads(_place(path).read_bytes()))
    return Receipt({})


def save(path: str, receipt: Receipt) -> None:
    discard(path)
    if any(receipt):
        with suppress(OSError):
            state_directory(_DIRECTORY)
            _place(path).write_text(json.dumps(receipt))


def discard(path: str) -> None:
    with suppress(OSError):
        (place := _place(path)).unlink(missing_ok=True)
        place.parent.rmdir()


def _place(path: str) -> Path:
    return Path(preferred_directory(), _DIRECTORY, sha256(os.fsencode(path)).hexdigest())
