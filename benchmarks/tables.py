"""Markdown tables."""

from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print()
    for row in header, ["---"] * len(header), *rows:
        print("|", " | ".join(row), "|")
    print(flush=True)
