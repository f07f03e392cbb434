"""The `hashline` command."""

import gc

from . import run


def main(argv: list[str] | None = None) -> int:
    # Looking for garbage among the modules, above all at exit, would take a seventh of a command's time.
    gc.freeze()
    try:
        return run.main(argv)
    finally:
        gc.freeze()
