"""The source files that tasks are made from."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..syntax_quality import fetch, sources
from ..syntax_quality.packages import MAX_BYTES

Files = dict[str, str]  # text by relative path

# Python, TypeScript and Rust. No rule or reply of the tools was tuned on them.
RELEASES = [("pip", "networkx", "3.4.2"), ("npm", "ra-core", "5.4.0"), ("npm", "@temporalio/core-bridge", "1.11.0")]
_CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".rs", ".go", ".java", ".kt", ".cs", ".c", ".h", ".cpp", ".rb", ".php")
_WIDEST = 500  # so that no editor shows a line cut short


def released() -> dict[str, Files]:
    return {
        f"{name} {version}": _usable((path, data) for path, (_, data) in sources(fetch(client, name, version)).items())
        for client, name, version in RELEASES
    }


def under(folder: Path) -> Files:
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return _usable(
        (file.relative_to(folder).as_posix(), file.read_bytes()) for file in files if file.stat().st_size <= MAX_BYTES
    )


def lines_of(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _usable(files: Iterable[tuple[str, bytes]]) -> Files:
    """Code in which both editors show every byte: UTF-8, with LF after each line and no control characters."""
    found = {}
    for path, data in sorted(files):
        is_hidden = any(part.startswith(".") or part == "node_modules" for part in path.split("/"))
        if not is_hidden and path.endswith(_CODE) and data.endswith(b"\n"):
            with suppress(UnicodeDecodeError):
                text = data.decode()
                if all(len(line) <= _WIDEST and line.replace("\t", "").isprintable() for line in lines_of(text)):
                    found[path] = text
    return found
