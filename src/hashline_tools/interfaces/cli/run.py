"""The `hashline` command. It starts anew for every call, so it imports only what that call needs."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from ...config import MAX_ARGUMENT_BYTES, Config
from ...errors import HashlineError, invalid
from ...hosts.local import LocalHost
from ...hosts.paths import is_inside
from ...hosts.store import DiskStore
from ...session import Session, ToolResult
from ...tools.arguments import from_json
from ...tools.schemas import INPUTS, OP_KINDS
from .. import settings
from ..terminal import complain, show
from . import grammar as command_line

DONE, REFUSED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130
_OP_FLAGS = ("old_text", "new_text", "to", "to_file", "indent", "before", "after", "literal")


class UsageError(Exception):
    pass


def main(argv: list[str] | None = None) -> int:
    try:
        return _main(command_line.parse(sys.argv[1:] if argv is None else argv))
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
    try:
        chosen = settings.chosen(arguments)
    except HashlineError as error:
        raise UsageError(error.message) from None
    config = Config(**chosen)
    if config.root and not os.path.isdir(config.root):
        raise UsageError(f"--root must be a directory, and {config.root} is not.")
    if arguments.command == "mcp":
        return _serve(config)
    if arguments.command == "dsh":
        return _set_up_dsh(arguments, chosen)
    if arguments.command == "doctor":
        from .doctor import examine

        report, healthy = examine()
        show(report)
        return DONE if healthy else REFUSED
    try:
        result = _session(arguments, config).call(*_tool_call(arguments))
    except HashlineError as error:
        result = ToolResult.refused(error)
    _print(result, as_json=hasattr(arguments, "json"))
    return REFUSED if result.is_error else DONE


def _session(arguments: argparse.Namespace, config: Config) -> Session:
    directory, root = os.path.realpath(os.curdir), config.root and os.path.realpath(config.root)
    host = LocalHost(root if root and not is_inside(directory, root) else directory, root or None)
    name = getattr(arguments, "session", None) or os.environ.get("HASHLINE_SESSION") or "default"
    return Session(config=config, host=host, store=DiskStore(f"command:{name}", complain))


def _tool_call(arguments: argparse.Namespace) -> tuple[str, object]:
    if arguments.command == "call":
        written = _standard_input("the arguments as JSON") if arguments.arguments == "-" else arguments.arguments
        return arguments.tool, from_json(written, "The call")
    fields = {name: getattr(arguments, name, None) for name in INPUTS[arguments.command]["properties"]}
    if arguments.command != "edit":
        return arguments.command, fields
    flags = {name: value for name in _OP_FLAGS if (value := getattr(arguments, name)) is not None}
    if arguments.words:
        return "edit", {**fields, "edits": [{**_plain_op(*arguments.words), **flags}]}
    if flags:
        raise UsageError(f"--{next(iter(flags)).replace('_', '-')} needs an OP. In JSON, put it in the op itself.")
    edits = from_json(_standard_input("the ops as JSON"), "Standard input")
    if not (isinstance(edits, dict) and "op" not in edits):
        return "edit", {**fields, "edits": edits}
    # A whole call was sent. The command's own FILE and --dry-run still hold.
    named = edits.pop("path", None) or edits.get("file_path") or fields["file_path"]
    if os.path.abspath(str(named)) != os.path.abspath(arguments.file_path):
        raise UsageError("the JSON names another file than FILE.")
    return "edit", {**edits, **{name: value for name, value in fields.items() if value}}


def _plain_op(kind: str, *anchors: str) -> dict[str, Any]:
    if kind not in (*OP_KINDS, "delete"):
        raise UsageError(f"OP must be one of {', '.join(OP_KINDS)}, delete; not {kind!r}.")
    if not anchors and kind == "delete":
        raise UsageError("delete needs a POS.")
    if anchors[1:] and kind != "replace_text":
        raise UsageError(f"{kind} takes one POS, or a range written POS..END.")
    op: dict[str, Any] = {"op": kind, **({"at": anchors} if anchors[1:] else {"pos": next(iter(anchors), None)})}
    if kind == "delete":
        op |= {"op": "replace", "lines": []}
    elif kind in ("replace", "append", "prepend"):
        op["lines"] = _standard_input("the new lines")
        if not op["lines"]:
            raise invalid("Nothing was written: standard input has no lines. To delete, use the OP delete.")
    return op


def _standard_input(what: str) -> str:
    if sys.stdin is None:
        raise UsageError(f"{what} must come on standard input.")
    if sys.stdin.isatty():
        complain(f"type {what}, then end the input (Ctrl-D; on Windows, Ctrl-Z).")
    data = sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1)
    if len(data) > MAX_ARGUMENT_BYTES:
        raise invalid("Standard input is over the limit of 16 MiB of arguments.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise invalid(f"Standard input is not UTF-8 (at byte {error.start}).") from None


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


def _serve(config: Config) -> int:
    directory = os.path.realpath(os.curdir)
    if not config.root and directory in (os.path.realpath(os.path.expanduser("~")), os.path.dirname(directory)):
        raise UsageError(f"will not take {directory} as the root by default. Pass --root with the project's directory.")
    from ..mcp.server import serve

    serve(Session(config=config))
    return DONE


def _set_up_dsh(arguments: argparse.Namespace, chosen: dict[str, Any]) -> int:
    from ..dsh import setup

    if (arguments.action == "bundle") != (arguments.directory is not None):
        raise UsageError("`dsh bundle` needs a DIR, and the other actions take none.")
    row = setup.plugin_row(chosen, arguments.preset)
    actions: dict[str, Callable[[], str]] = {
        "install": lambda: setup.install(row),
        "uninstall": setup.uninstall,
        "patch": lambda: setup.overlay(row),
        "bundle": lambda: setup.bundle(row, arguments.directory),
    }
    show(actions[arguments.action](), plain=True)
    return DONE
