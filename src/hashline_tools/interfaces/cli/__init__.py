"""The `hashline` command."""

import gc


def main(argv: list[str] | None = None) -> int:
    # Looking for garbage among the modules, as they load and at exit, would take a fifth of a command's time.
    gc.disable()
    try:
        from . import run

        return run.main(argv)
    finally:
        gc.freeze()
        gc.enable()
