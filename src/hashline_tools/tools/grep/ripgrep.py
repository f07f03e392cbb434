"""Ripgrep's command line and output. A caller's text only ever follows `--flag=` or `--`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import Code, HashlineError, invalid
from ...workspace.host import Host, Search, Target

PREVIEW_BYTES = 512
ALL = 1 << 62

_COMMON = ("--no-config", "--no-messages", "--no-mmap", "--color=never", "--null")
_HITS = (
    *("--with-filename", "--no-heading", "--line-number", "--column", "--crlf"),
    *(f"--max-columns={PREVIEW_BYTES}", "--max-columns-preview"),
)
# A byte that UTF-8 cannot have there. Such a file is decoded and searched again.
_NOT_UTF8 = (
    r"(?-u:(?:^|[\x00-\x7F])[\x80-\xC1]|[\xF5-\xFF]|[\xC2-\xDF](?:$|[^\x80-\xBF]|[\x80-\xBF]{2})"
    r"|[\xE0-\xF4][\x80-\xBF]?(?:$|[^\x80-\xBF]))"
)
_HIDDEN = ("--hidden", "--glob=!.git")
# `.*` and `.+` must also pass over bytes that are not UTF-8. The first two branches skip escapes and classes.
_WILDCARD = re.compile(r"\\.|\[\^?\]?(?:\\.|\[[^][]*+\]|[^]])*+\]?|(\.)(?=[*+])")
_ANY_BYTE = "(?-u:.)"
_META = re.compile(r"[\\.+*?()|\[\]{}^$#&\-~]")
_HIT = re.compile(rb"(\d+):(\d+):(.*?)\r?", re.DOTALL)
_BINARY_NOTICE = re.compile(rb'.*\(found "\\0" byte around offset \d+\)\r?', re.DOTALL)


class Query(NamedTuple):
    pattern: str
    literal: bool
    ignore_case: bool
    glob: str | None

    def flags(self) -> list[str]:
        pattern = _META.sub(r"\\\g<0>", self.pattern) if self.literal else self.pattern
        pattern = _WILDCARD.sub(lambda match: _ANY_BYTE if match[1] else match[0], pattern)
        return [*_COMMON, *_HITS, f"--regexp={pattern}", *["--ignore-case"] * self.ignore_case]


class Hit(NamedTuple):
    line: int
    column: int  # in bytes
    start: bytes  # of the line, as ripgrep saw it


def searches(
    host: Host, query: Query, where: Target, most: int, *, is_file: bool
) -> Iterator[tuple[dict[str, list[Hit]], bool]]:
    """The first `most` hits by file in path order, and whether they are all; then ever more, while asked."""
    path, arguments = host.search_path(where), query.flags()
    if not query.pattern.isascii():
        arguments.append(f"--regexp={_NOT_UTF8}")
    filters = [] if is_file else _glob_flags(query.glob, path)
    # Outside a repository .gitignore needs this flag; inside one it would bring in those of outer directories.
    filters += [] if is_file or host.in_repository(where) else ["--no-require-git"]
    arguments += ["--line-buffered", *(["--text"] if is_file else filters)]

    def search(*order: str) -> tuple[dict[str, list[Hit]], bool]:
        outcome = _checked(host.ripgrep([*arguments, f"--max-count={most}", *order, "--", path], most))
        return _parse(outcome.output), outcome.status is not None

    # In path order ripgrep has one thread. But if many threads hit the limit, which hits came first was chance.
    files, complete = search()
    if is_file:
        yield files, True
        return
    visible = _not_ignored(host, filters, path) if files else None
    while True:
        if not complete:
            files, complete = search("--sort=path")
        names = files.keys() if visible is None else visible & files.keys()
        yield {name: files[name] for name in sorted(names, key=_path_order)}, complete
        most *= 16


def search_bytes(host: Host, query: Query, data: bytes, most: int) -> list[Hit]:
    arguments = [*query.flags(), f"--max-count={most}", "--text", "--encoding=none", "--", "-"]
    return next(iter(_parse(_checked(host.ripgrep(arguments, ALL, data)).output).values()), [])


def _path_order(path: str) -> list[bytes]:
    return os.fsencode(path).split(os.sep.encode())


def _glob_flags(glob: str | None, path: str) -> list[str]:
    negation, glob = "!" * (glob or "").startswith("!"), (glob or "").removeprefix("!").removeprefix("./")
    name = glob.removeprefix("**/")
    if name in ("", "*", "**"):
        return []
    if not negation and "/" not in name and ":" not in name:
        # A type matches by name as a glob does, but yields to ignore files. It would let hidden files in.
        return [f"--type-add=wanted:{name}", "--type=wanted", *["--glob=!.?*"] * (not name.startswith("."))]
    # Ripgrep matches from the working directory, but a caller may well mean from `path`.
    flags = [f"--glob={negation}{glob if path == '.' else '**/' + name}"]
    return [*flags, *_HIDDEN] if not negation and (name.startswith(".") or "/." in name) else flags


def _not_ignored(host: Host, filters: list[str], path: str) -> set[str] | None:
    """`--glob` overrides ignore files, so what it lets in must be checked against this. None if not needed."""
    if not any(flag.startswith("--glob=") and not flag.startswith("--glob=!") for flag in filters):
        return None
    kept = [flag for flag in filters if flag in (*_HIDDEN, "--no-require-git")]
    listed = _checked(host.ripgrep([*_COMMON, *kept, "--files", "--", path], ALL)).output
    return set(map(os.fsdecode, listed.split(b"\0")))


def _checked(search: Search) -> Search:
    """Status 1 is no match. Status 2 without a message is a file that could not be read."""
    message = search.errors.strip().removeprefix("rg: ")[:1000]
    first_line = message.partition("\n")[0]
    if search.status == 2 and message and not search.output:
        if "glob" in first_line:
            raise invalid(message)
        cause = message.partition("\n\nConsider")[0].replace(f"|(?:{_NOT_UTF8})", "").replace(_ANY_BYTE, ".")
        raise invalid(f'{cause}\nFix the pattern, which must match within one line, or set "literal":true.')
    # On Windows a killed process also ends with status 1.
    if search.status not in (None, 0, 1, 2) or (search.status == 1 and search.output):
        raise HashlineError(Code.IO_ERROR, f"ripgrep stopped with status {search.status}. Call again. {first_line}")
    return search


def _parse(output: bytes) -> dict[str, list[Hit]]:
    files: dict[str, list[Hit]] = {}
    carried = b""  # a file name can hold a newline
    for record in output.split(b"\n")[:-1]:
        name, nul, rest = record.partition(b"\0")
        if nul and (hit := _HIT.fullmatch(rest)):
            start = hit[3] if len(hit[3]) < PREVIEW_BYTES else hit[3][: PREVIEW_BYTES // 2]
            files.setdefault(os.fsdecode(carried + name), []).append(Hit(int(hit[1]) - 1, int(hit[2]) - 1, start))
        carried = b"" if nul or _BINARY_NOTICE.fullmatch(record) else carried + record + b"\n"
    return files
