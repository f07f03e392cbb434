"""A task's directory: laying it out, and grading it."""

from pathlib import Path

from .corpus import Files


def lay_out(root: Path, files: Files) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def differing(root: Path, files: Files) -> list[str]:
    """Each path that is missing, extra, or different by a byte."""
    found = {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()}
    wanted = {path: text.encode() for path, text in files.items()}
    return sorted(path for path in found.keys() | wanted.keys() if found.get(path) != wanted.get(path))
