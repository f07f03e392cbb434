"""The grammar of the `hashline` command, and its help."""

import argparse
from typing import Any

from ... import __version__
from ...tools.schemas import INPUTS, OP_KINDS
from .. import settings

_EXAMPLES = """\
examples:
  hashline read app.py --offset 40 --limit 20
  hashline grep 'def load' src --glob '*.py'
  hashline edit app.py replace 12#PK..14#QX <<'EOF'
  def load(path):
  EOF
  hashline dsh install --grep

Exit status: 0 done, 1 refused, 2 wrong usage."""

_EDIT_EXAMPLES = """\
With OP, the new lines come on standard input. Without it, the ops do, as JSON.
Anchors come from read, grep or an earlier edit, and all mean the file before the call.

examples:
  hashline edit app.py replace 12#PK..14#QX <<'EOF'
  def load(path):
  EOF
  hashline edit app.py delete 20#ZM
  hashline edit app.py replace_text 7#VR 31#TB --old-text load --new-text fetch
  hashline edit app.py wrap 3#YB..9#WX --indent 4 --before 'try:' --after 'finally:' --after '    stop()'
  hashline edit app.py move 3#YB..9#WX --to-file util.py --to 12#KR
  hashline edit app.py undo
  hashline edit app.py <<'EOF'
  [{"op": "append", "pos": "3#YB", "lines": ["import os"]},
   {"op": "replace", "file_path": "util.py", "pos": "8#KR", "lines": []}]
  EOF"""

_TEXT_FLAGS = ("--old-text", "--new-text", "--before", "--after")
_SHORT_FLAGS = {"ignore_case": "-i", "literal": "-F", "context": "-C", "glob": "-g"}


def parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="hashline", epilog=_EXAMPLES)
    parser.description = "Read, search and edit files by anchor (12#PK): right line or no write."
    parser.add_argument("--version", action="version", version=f"hashline {__version__}")
    _add_common(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True, parser_class=_Parser)
    for name, (about, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        # Building every command's flags would cost more than a small read does.
        if name in argv:
            add_arguments(command)
            _add_common(command)
    arguments, extra = parser.parse_known_args(_with_text_attached(argv))
    # argparse drops a positional that comes after a flag, as in `grep load -i src`.
    if extra and not any(word.startswith("-") for word in extra):
        if arguments.command == "edit":
            arguments.words += extra
            extra = []
        elif arguments.command == "grep" and arguments.path is None:
            arguments.path = extra.pop(0)
    if extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    return arguments


def _with_text_attached(argv: list[str]) -> list[str]:
    """`--new-text -x` as `--new-text=-x`: file content may look like a flag."""
    words = iter(argv)
    return [
        f"{word}={text}" if word in _TEXT_FLAGS and (text := next(words, None)) is not None else word for word in words
    ]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False, formatter_class=_formatter)


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width spares importing shutil to measure the terminal.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=34, width=100)


def _add_common(parser: argparse.ArgumentParser) -> None:
    unset = argparse.SUPPRESS
    parser.add_argument("--json", action="store_true", default=unset, help="print the result as JSON")
    parser.add_argument("--session", metavar="NAME", default=unset, help="whose anchors to use (or HASHLINE_SESSION)")
    settings.add_flags(parser)


def _add_tool_flags(parser: argparse.ArgumentParser, tool: str, *positional: str) -> None:
    for name, schema in INPUTS[tool]["properties"].items():
        if name not in positional:
            flags = [*filter(None, [_SHORT_FLAGS.get(name)]), "--" + name.replace("_", "-")]
            by_type: dict[str, dict[str, Any]] = {
                "boolean": {"action": "store_true"},
                "integer": {"type": int, "metavar": "N"},
                "string": {},
            }
            parser.add_argument(*flags, help=schema.get("description"), **by_type[schema["type"]])


def _read(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hashline read FILE [options]"
    parser.epilog = "examples:\n  hashline read app.py --outline\n  hashline read app.py --symbol Parser.load"
    parser.add_argument("file_path", metavar="FILE")
    _add_tool_flags(parser, "read", "file_path")


def _grep(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hashline grep PATTERN [PATH] [options]"
    parser.epilog = "examples:\n  hashline grep '\\bload\\b' src -g '*.py'\n  hashline grep -F -- '--force'"
    parser.add_argument("pattern", metavar="PATTERN")
    parser.add_argument("path", metavar="PATH", nargs="?")
    _add_tool_flags(parser, "grep", "pattern", "path")


def _edit(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.epilog = "hashline edit FILE [OP [POS[..END]]] [options]", _EDIT_EXAMPLES
    parser.add_argument("file_path", metavar="FILE")
    parser.add_argument("words", metavar="OP POS", nargs="*", help=f"OP is one of {', '.join(OP_KINDS)}, delete")
    _add_tool_flags(parser, "edit", "file_path", "edits")
    parser.add_argument("--old-text", metavar="TEXT", help="replace_text: must occur once at each POS")
    parser.add_argument("--new-text", metavar="TEXT")
    parser.add_argument("--to", metavar="ANCHOR", help="move, copy: goes after it; start means the top")
    parser.add_argument("--to-file", metavar="FILE")
    parser.add_argument("--indent", metavar="N", type=int, help="wrap, move, copy: spaces (or tabs) to add")
    parser.add_argument("--before", metavar="LINE", action="append", help="wrap: repeat for more lines")
    parser.add_argument("--after", metavar="LINE", action="append")
    parser.add_argument("--literal", action="store_true", default=None, help="allow text that looks like output")


def _call(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """example:\n  hashline call hashline_read '{"path": "app.py"}'"""
    parser.add_argument("tool", metavar="TOOL", choices=list(INPUTS), help=", ".join(INPUTS))
    parser.add_argument("arguments", metavar="JSON", nargs="?", default="-", help="default: standard input")


def _dsh(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hashline dsh install|uninstall|patch|bundle DIR [options]"
    parser.epilog = (
        "actions:\n"
        "  install     add the plugin to $DSH_HOME/cordis.patch.yml, for every profile\n"
        "  uninstall   take it out again\n"
        "  patch       print an overlay for `dsh --patch FILE`\n"
        "  bundle DIR  write a folder for `dsh plugin --profile NAME add file:DIR`"
    )
    parser.add_argument("action", choices=["install", "uninstall", "patch", "bundle"], metavar="ACTION")
    parser.add_argument("directory", metavar="DIR", nargs="?")
    parser.add_argument("--preset", action="store_true", help='only for sessions on a new "Hashline" preset')


def _nothing(parser: argparse.ArgumentParser) -> None:
    pass


_COMMANDS = {
    "read": ("print a file as anchored rows", _read),
    "grep": ("search files; hits are anchored rows", _grep),
    "edit": ("change lines by anchor", _edit),
    "call": ("run any tool on JSON arguments", _call),
    "mcp": ("serve the tools over MCP on standard input and output", _nothing),
    "dsh": ("set up the DeepSeek Harness plugin", _dsh),
    "doctor": ("check the installation", _nothing),
}
