"""What an install found that it would otherwise have made, such as an empty list. An uninstall must leave it."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ....hosts.state import state_directory


class Receipt(NamedTuple):
    """Without one, as in a teammate's clone, whatever an uninstall leaves empty goes."""

    earlier: dict[str, str]  # the source of each value, by its dotted keys; "" is the whole file
    had_directory: bool = False


def load(path: str) -> Receipt:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(*json.loads(_place(path).read_bytes()))
    return Receipt({})


def save(path: str, receipt: Receipt) -> None:
    with suppress(OSError):
        _place(path).write_text(json.dumps(receipt)) if any(receipt) else discard(path)


def discard(path: str) -> None:
    with suppress(OSError):
        (place := _place(path)).unlink(missing_ok=True)
        place.parent.rmdir()


def _place(path: str) -> Path:
    return Path(state_directory("installs"), sha256(os.fsencode(path)).hexdigest())
