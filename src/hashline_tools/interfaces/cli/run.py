"""The `hashline` command. It starts anew for every call, so it imports only what that call needs."""

import argparse
import gc
import os
import sys
from collections.abc import Callable
from typing import Any

from ...config import Config
from ...errors import HashlineError
from ...hosts import paths
from ...hosts.local import LocalHost
from ...hosts.store import DiskStore
from ...session import Session, ToolResult
from .. import settings
from ..terminal import complain, show
from . import grammar
from .agents import session_name
from .calls import Call, tool_call
from .grammar import UsageError
from .wording import CommandWording

DONE, REFUSED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130


class _Refused(Exception):
    """The trial of an edit, before its text is typed."""

    def __init__(self, result: ToolResult) -> None:
        self.result = result


def main(argv: list[str] | None = None) -> int:
    try:
        return _main(grammar.parse(list(map(paths.readable, sys.argv[1:])) if argv is None else argv))
    except UsageError as error:
        complain(str(error))
        return WRONG_USAGE
    except HashlineError as error:
        complain(error.message)
    except OSError as error:
        complain(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    return REFUSED


def _main(arguments: argparse.Namespace) -> int:
    if arguments.command == "hook":  # before the settings: to a client, the status for a bad one means "block"
        from ..clients.hooks import answer

        show(answer(arguments.action, sys.stdin.buffer.read()), plain=True)
        return DONE
    try:
        chosen = settings.chosen(arguments)
    except HashlineError as error:
        raise UsageError(error.message) from None
    config = Config(**chosen)
    if config.root and not os.path.isdir(config.root):
        raise UsageError(f"--root must be a directory, and {config.root} is not.")
    if arguments.command == "mcp":
        return _serve(arguments, chosen)
    if arguments.command in ("install", "uninstall"):
        show(_set_up_client(arguments), plain=True)
        return DONE
    if arguments.command == "dsh":
        return _set_up_dsh(arguments, chosen)
    if arguments.command == "doctor":
        from .doctor import examine

        report, healthy = examine()
        show(report)
        return DONE if healthy else REFUSED
    result = _call(arguments, config)
    _print(result, as_json=hasattr(arguments, "json"))
    return REFUSED if result.is_error else DONE


def _call(arguments: argparse.Namespace, config: Config) -> ToolResult:
    def try_out(call: Call) -> None:
        if (result := _session(arguments, config, offers_confirm=False).call(*call)).is_error:
            raise _Refused(result)

    try:
        call = tool_call(arguments, try_out)
        return _session(arguments, config).call(*call)
    except _Refused as refused:
        return refused.result
    except HashlineError as error:
        return ToolResult.refused(error)


def _session(arguments: argparse.Namespace, config: Config, offers_confirm: bool = True) -> Session:
    directory, root = os.path.realpath(os.curdir), config.root and os.path.realpath(config.root)
    host = LocalHost(root if root and not paths.is_inside(directory, root) else directory, root or None)
    chosen = getattr(arguments, "session", None)
    flags = [f"--session={chosen}"] * bool(chosen) + settings.as_flags(arguments)
    store = DiskStore(f"command:{session_name(chosen)}", complain)
    return Session(config=config, host=host, store=store, wording=CommandWording(flags, offers_confirm))


def _print(result: ToolResult, as_json: bool) -> None:
    try:
        if as_json:
            import json

            show(json.dumps(result.data(), ensure_ascii=False), plain=True)
        elif sys.stdout.isatty() and (diff := getattr(result.value, "diff", "")):
            show(diff, diff=True)
            dry_run, warnings = getattr(result.value, "dry_run", False), getattr(result.value, "warnings", ())
            show("\n".join(["", result.text.partition("\n")[0], *warnings] if dry_run else ["", result.text]))
        else:
            show(result.text)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would flush, and complain, once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _serve(arguments: argparse.Namespace, chosen: dict[str, Any]) -> int:
    from ..mcp.calls import Calls
    from ..mcp.server import serve

    gc.enable()
    serve(Calls(chosen, arguments.client, arguments.replace))
    return DONE


def _set_up_client(arguments: argparse.Namespace) -> str:
    from ..clients.known import CLIENTS
    from ..clients.setup import commands

    if not arguments.client:
        return commands.listing(arguments.command)
    if arguments.command == "uninstall":
        return commands.uninstall(CLIENTS[arguments.client], arguments.user)
    if hasattr(arguments, "root"):
        arguments.root = os.path.abspath(arguments.root)
    return commands.install(CLIENTS[arguments.client], arguments.user, arguments.replace, settings.as_flags(arguments))


def _set_up_dsh(arguments: argparse.Namespace, chosen: dict[str, Any]) -> int:
    from ..dsh import setup

    if (arguments.action == "bundle") != (arguments.directory is not None):
        raise UsageError("`dsh bundle` needs a DIR, and the other actions take none.")
    row = setup.plugin_row(chosen, arguments.preset, arguments.encoding_in)
    actions: dict[str, Callable[[], str]] = {
        "install": lambda: setup.install(row),
        "uninstall": setup.uninstall,
        "patch": lambda: setup.overlay(row),
        "bundle": lambda: setup.bundle(row, arguments.directory),
    }
    show(actions[arguments.action](), plain=True)
    return DONE
