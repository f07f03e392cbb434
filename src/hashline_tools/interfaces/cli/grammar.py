"""The grammar of the `hashline` command, and its help."""

import argparse
from collections.abc import Container, Mapping
from operator import methodcaller
from typing import Any, NoReturn

from ... import __version__
from ...config import Config
from ...tools.arguments import Field
from ...tools.tool import OFFERED, Offer, tool_named
from .. import settings

FIELD_PREFIX = "field_"  # of where a tool's argument is kept, apart from the setting of the same name

_EXAMPLES = """\
examples:
  hashline read app.py --offset 40 --limit 20
  hashline grep 'def load' src --glob '*.py'
  hashline edit app.py replace 12#PK..14#QX <<'EOF'
  def load(path):
  EOF
  hashline install claude
  hashline dsh install --grep

Exit status: 0 done, 1 refused, 2 wrong usage."""

_EDIT_EXAMPLES = """\
With OP, the new lines come on standard input. Without it, the ops do, as JSON.
Anchors come from read, grep or an earlier edit. They stay good through your own edits.

examples:
  hashline edit app.py replace 12#PK..14#QX <<'EOF'
  def load(path):
  EOF
  hashline edit app.py delete 20#ZM
  hashline edit app.py replace_text 7#VR 31#TB --old-text load --new-text fetch
  hashline edit . replace_hits s4XTQB --new-text fetch --skip app.py:9#WX
  hashline edit app.py wrap 3#YB..9#WX --indent 4 --before 'try:' --after 'finally:' --after '    stop()'
  hashline edit app.py move 3#YB..9#WX --to-file util.py --to 12#KR
  hashline edit app.py rename_file main.py
  hashline edit app.py undo
  hashline edit app.py <<'EOF'
  [{"op": "append", "pos": "3#YB", "lines": ["import os"]},
   {"op": "replace", "file_path": "util.py", "pos": "8#KR", "lines": []}]
  EOF"""

_TEXT_FLAGS = ("--old-text", "--new-text", "--before", "--after", "--regexp", "-e")
_SHORT_FLAGS = {"ignore_case": ["-i"], "literal": ["-F"], "context": ["-C"]}
_text = methodcaller("removeprefix", "\0")  # see `_with_text_attached`
_BY_TYPE: dict[str, dict[str, Any]] = {
    "boolean": {"action": "store_true", "default": None},
    "integer": {"type": int, "metavar": "N"},
    "string": {"metavar": "TEXT", "type": _text},
    "array": {"action": "append", "metavar": "TEXT", "type": _text},
}


class UsageError(Exception):
    pass


def parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="hashline", epilog=_EXAMPLES)
    parser.description = "Read, search and edit files by anchor (12#PK): right line or no write."
    parser.add_argument("--version", action="version", version=f"hashline {__version__}")
    # Building what this call does not use would cost more than a small read does.
    starts_with_command = bool(argv) and argv[0] in _COMMANDS
    if not starts_with_command:
        _add_common(parser)
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, parser_class=_Parser, prog="hashline"
    )
    for name in argv[:1] if starts_with_command else _COMMANDS:
        description, add_arguments = _COMMANDS[name]
        command = commands.add_parser(name, help=description, description=description, prog=f"hashline {name}")
        if name in argv:
            add_arguments(command)
            _add_common(command, ["encoding"] if name == "read" else ())
    argv = _with_text_attached(argv)
    is_grep = next((word for word in argv if word in _COMMANDS), None) == "grep"
    end = argv.index("--") if is_grep and "--" in argv else len(argv)
    arguments, extra = parser.parse_known_args(argv[:end])
    # argparse drops a positional that comes after a flag, as in `grep load -i src`.
    if unknown := [word for word in extra if word.startswith("-") or not hasattr(arguments, "words")]:
        raise UsageError(f"{arguments.command} does not take {unknown[0]}. See: hashline {arguments.command} --help")
    if hasattr(arguments, "words"):
        arguments.words += extra + argv[end + 1 :]
    return arguments


def _with_text_attached(argv: list[str]) -> list[str]:
    """File content may look like a flag, or be the `--` that argparse drops. So it follows `=` and a NUL."""
    words, attached = iter(argv), list[str]()
    for word in words:
        flag, equals, text = word.partition("=") if word.startswith("--") else (word, "", "")
        if word == "--":
            return [*attached, word, *words]
        if flag in _TEXT_FLAGS and (value := text if equals else next(words, None)) is not None:
            word = f"{'--regexp' if flag == '-e' else flag}=\0{value}"
        attached.append(word)
    return attached


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False, formatter_class=_formatter)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width spares importing shutil to measure the terminal.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=34, width=100)


def _add_common(parser: argparse.ArgumentParser, taken: Container[str] = ()) -> None:
    unset = argparse.SUPPRESS
    parser.add_argument("--json", action="store_true", default=unset, help="print the result as JSON")
    parser.add_argument("--session", metavar="NAME", default=unset, help="whose anchors to use (or HASHLINE_SESSION)")
    settings.add_flags(parser, taken)


def _add_field_flags(
    parser: argparse.ArgumentParser, fields: Mapping[str, Field], *others: str, short: bool = False
) -> None:
    for name, field in fields.items():
        if name not in others:
            flags = [*(_SHORT_FLAGS.get(name, ()) if short else ()), "--" + name.replace("_", "-")]
            options = _BY_TYPE[field.kind.schema["type"]]
            parser.add_argument(*flags, dest=FIELD_PREFIX + name, help=field.description or None, **options)


def _read(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hashline read FILE [options]"
    parser.epilog = "examples:\n  hashline read app.py --outline\n  hashline read app.py --symbol Parser.load"
    parser.add_argument(FIELD_PREFIX + "file_path", metavar="FILE")
    _add_field_flags(parser, tool_named("read").arguments.fields, "file_path")


def _grep(parser: argparse.ArgumentParser) -> None:
    parser.usage = "hashline grep PATTERN [PATH...] [options]"
    parser.epilog = (
        "examples:\n  hashline grep -w load src tests -g '*.py'\n  hashline grep -F -- '--force'\n"
        "  hashline grep --structural 'connect($HOST, $PORT)'"
    )
    parser.add_argument("words", metavar="PATTERN PATH", nargs="*")
    parser.add_argument(
        "-e", "--regexp", metavar="PATTERN", action="append", type=_text, help="repeat for any of several"
    )
    parser.add_argument("-w", "--word-regexp", dest="word", action="store_true", help="only whole words")
    parser.add_argument("-g", "--glob", "--include", dest="globs", metavar="GLOB", action="append", help="e.g. *.py")
    _add_field_flags(parser, tool_named("grep").arguments.fields, "pattern", "path", "glob", short=True)
    parser.add_argument(
        "-A", "-B", dest="margins", metavar="N", type=int, action="append", help="as -C; the largest counts"
    )
    parser.add_argument(
        "-n", "-r", "-R", "-H", "-E", "-I", action="store_true", help="always so; accepted out of habit"
    )


def _edit(parser: argparse.ArgumentParser) -> None:
    from ...tools.edit.tool import op_fields, usages

    ops = "\n".join(f"  {line}" for line in usages(Offer(Config())))
    parser.usage = "hashline edit FILE [OP [POS[..END] | ID]] [options]"
    parser.epilog = f"ops (delete is a replace with no lines):\n{ops}\n\n{_EDIT_EXAMPLES}"
    parser.add_argument(FIELD_PREFIX + "file_path", metavar="FILE")
    parser.add_argument("words", metavar="OP POS", nargs="*")
    fields = {**tool_named("edit").arguments.fields, **op_fields(Offer(Config()))}
    _add_field_flags(parser, fields, "file_path", "edits", "pos", "end", "at", "id", "lines")


def _call(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """example:\n  hashline call hashline_read '{"path": "app.py"}'"""
    parser.add_argument("tool", metavar="TOOL", choices=OFFERED["both"], help=", ".join(OFFERED["both"]))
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
    description = "the legacy encoding of the sessions that work in DIR; may be repeated"
    parser.add_argument(
        "--encoding-in", nargs=2, metavar=("DIR", "NAME"), action="append", default=[], help=description
    )
    parser.add_argument("--preset", action="store_true", help='only for sessions on a new "Hashline" preset')


def _mcp(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`hashline install CLIENT` sets this up, with the two flags above. --deny defaults to secrets."
    parser.add_argument("--client", metavar="NAME", help="whose hooks and approvals were installed")
    parser.add_argument("--replace", action="store_true", help="the client's editors are off in favour of ours")


def _uninstall(parser: argparse.ArgumentParser) -> None:
    from ..clients.known import CLIENTS

    description = f"{', '.join(CLIENTS)}; without one, list those that are found"
    parser.add_argument("client", metavar="CLIENT", nargs="?", choices=CLIENTS, help=description)
    parser.add_argument("--user", action="store_true", help="for all projects, not just this directory")


def _install(parser: argparse.ArgumentParser) -> None:
    _uninstall(parser)
    parser.epilog = "Settings that are given as flags go to the server. For DeepSeek Harness: hashline dsh install"
    parser.add_argument("--replace", action="store_true", help="turn the client's own editors off")


def _hook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["diff", "plan", "replace"])


def _nothing(parser: argparse.ArgumentParser) -> None:
    pass


_COMMANDS = {
    "read": ("print a file as anchored rows", _read),
    "grep": ("search files; hits are anchored rows", _grep),
    "edit": ("change lines by anchor", _edit),
    "call": ("run any tool on JSON arguments", _call),
    "mcp": ("serve the tools over MCP on standard input and output", _mcp),
    "install": ("add the tools to an agent, such as claude or codex", _install),
    "uninstall": ("take them out again", _uninstall),
    "hook": ("answer an agent's hook, as `install` sets it up to", _hook),
    "dsh": ("set up the DeepSeek Harness plugin", _dsh),
    "doctor": ("check the installation", _nothing),
}
