"""DSH's stock read, edit, write and grep, for a live model: the same replies, limits and refusals, in one directory.

In its favour, paths are printed relative. The tests play the same calls to it and to the real DSH.
"""

import json
import os
import subprocess
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from hashline_tools.errors import printable
from hashline_tools.hosts.packaged_ripgrep import executable

from ..jobs.players.model import LINE_CHARACTERS, PAGE_LINES, clipped
from ..tokens import stock
from .old_string_texts import INSTRUCTIONS, TOOLS

PAGE_BYTES = 50 * 1024
MOST_MATCHES = 250
_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,)}


class Refusal(Exception):
    def __init__(self, message: str, cause: str = "INVALID_ARGS") -> None:
        super().__init__(message)
        self.cause = cause


class OldString:
    instructions = INSTRUCTIONS

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._observed: set[Path] = set()  # nothing else writes here, so a file once seen is never stale

    def tools(self) -> list[dict[str, Any]]:
        return TOOLS

    def call(self, name: str, arguments: dict[str, Any]) -> tuple[str, str | None]:
        try:
            checked = _checked(name, arguments)
            return getattr(self, f"_{name}")(**checked), None
        except Refusal as refusal:
            return printable(f"Error: {refusal}"), refusal.cause
        except OSError as error:
            return f"Error: {error.strerror}", "FS_IO_ERROR"
        except ValueError as error:  # a NUL in a path, or a lone surrogate
            return printable(f"Error: invalid arguments: {error}"), "INVALID_ARGS"

    def _read(self, file_path: str, offset: float = 1, limit: float = PAGE_LINES) -> str:
        for name, number in ("offset", offset), ("limit", limit):
            if not (number >= 1 and number % 1 == 0):
                raise Refusal(f"{name} must be a positive integer")
        if limit > PAGE_LINES:
            raise Refusal(f"limit must be less than or equal to {PAGE_LINES}")
        file = self._file(file_path)
        self._observed.add(file)
        text = _text(file, f'cannot read "{file_path}"')
        cut = f"... (line truncated to {LINE_CHARACTERS} chars)"
        lines = [clipped(line, cut) for line in text.removesuffix("\n").split("\n")] if text else []
        if offset > max(len(lines), 1):
            raise Refusal(f'offset {offset} is out of range for "{file_path}" ({len(lines)} lines)', "FS_NOT_FOUND")
        start = int(offset) - 1
        wanted = lines[start : start + int(limit)]
        fit = sum(size <= PAGE_BYTES + 1 for size in accumulate(len(line.encode()) + 1 for line in wanted))
        page = stock.page(file_path, lines, start, start + fit)
        if fit < len(wanted):
            footer = (
                f"Output capped. Showing lines {start + 1}-{start + fit}. Use offset={start + fit + 1} to continue."
            )
            return page.rpartition("\n(")[0] + f"\n({footer})\n</content>"
        return page if lines else page.replace("\n\n", "\n")

    def _edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> str:
        if old_string == new_string:
            raise Refusal("old_string and new_string must differ")
        file = self._file(file_path)
        self._require_read(file, file_path)
        text = _text(file, f'cannot edit "{file_path}"')
        count = text.count(old_string)
        if not count:
            raise Refusal(f'old_string was not found in "{file_path}"', "FS_EDIT_NOT_FOUND")
        if count > 1 and not replace_all:
            advice = "provide a more specific old_string or set replace_all to true"
            raise Refusal(f'old_string matched {count} times in "{file_path}"; {advice}', "FS_AMBIGUOUS_EDIT")
        file.write_bytes(text.replace(old_string, new_string).encode())
        if replace_all:
            return f"The file {file_path} has been updated. All occurrences were successfully replaced."
        return stock.updated(file_path)

    def _write(self, file_path: str, content: str) -> str:
        file, data = self._file(file_path), content.encode()
        if existed := file.exists():
            self._require_read(file, file_path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        self._observed.add(file)
        done = "Updated" if existed else "Created"
        return f"<path>{file_path}</path>\n<type>file</type>\n<content>\n{done} file\n</content>"

    def _grep(self, pattern: str, path: str = ".", include: str = "") -> str:
        options = [
            "--no-config",
            "--json",
            "--sort=path",
            f"--regexp={pattern}",
            *[f"--glob={include}"] * bool(include),
        ]
        command = [executable(), *options, "--", str(self._file(path).relative_to(self._root))]
        run = subprocess.run(command, cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True)
        if run.returncode not in (0, 1):
            complaint = run.stderr.decode(errors="replace").strip()
            if "regex parse error" in complaint:
                raise Refusal(f"grep pattern rejected by ripgrep: {complaint}", "SEARCH_INVALID_PATTERN")
            raise Refusal(f"grep search failed (exit {run.returncode}): {complaint}", "SEARCH_FAILED")
        hits = [event["data"] for event in map(json.loads, run.stdout.splitlines()) if event["type"] == "match"]
        if not hits:
            return "No matches found"
        by_file = groupby(hits[:MOST_MATCHES], lambda hit: Path(hit["path"]["text"]).as_posix())
        listing = stock.matches([(name, [_row(hit) for hit in group]) for name, group in by_file])
        if len(hits) > MOST_MATCHES:
            return listing.replace(" matches", f" of {len(hits)} matches", 1) + "\n\n(Narrow the search for the rest.)"
        return listing

    def _file(self, path: str) -> Path:
        file = Path(os.path.realpath(self._root / path))
        if not file.is_relative_to(self._root):
            raise Refusal(f'"{path}" is outside the workspace', "FS_SANDBOX_DENIED")
        return file

    def _require_read(self, file: Path, path: str) -> None:
        if file not in self._observed:
            message = f'cannot modify "{path}": file has not been read — read the file, then retry'
            raise Refusal(message, "FS_NOT_OBSERVED")


def _checked(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the tool knows. Like DSH, it ignores the others."""
    schema = next((tool["input_schema"] for tool in TOOLS if tool["name"] == name), None)
    if not schema:
        raise Refusal(f'unknown tool "{name}"', "UNKNOWN_TOOL")
    for key in schema["required"]:
        if key not in arguments:
            raise Refusal(f'invalid arguments: missing required property "{key}"')
    known = {key: value for key, value in arguments.items() if key in schema["properties"]}
    for key, value in known.items():
        kind = schema["properties"][key]["type"]
        if type(value) not in _TYPES[kind]:
            raise Refusal(f'invalid arguments: "{key}" must be a {kind}')
        if key in ("file_path", "old_string", "pattern") and not value:
            raise Refusal(f"{key} must be a non-empty string")
    return known


def _text(file: Path, failure: str) -> str:
    if not file.exists():
        raise Refusal(f"{failure}: not found", "FS_NOT_FOUND")
    if not file.is_file():
        raise Refusal(f"{failure}: not a regular file", "FS_NOT_REGULAR_FILE")
    return file.read_bytes().decode()


def _row(hit: dict[str, Any]) -> tuple[int, str]:
    return hit["line_number"], clipped(hit["lines"]["text"].removesuffix("\n"), " (line truncated)")
