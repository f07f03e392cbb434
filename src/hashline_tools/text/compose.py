"""New lines as bytes: in the file's encoding, with the endings of the lines that they replace or adjoin."""

from collections.abc import Sequence

from .lines import Text


def split_lines(text: str) -> list[str]:
    """One final newline adds no line."""
    if "\n" not in text:
        return [text]
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def encoded(text: Text, lines: Sequence[str]) -> list[bytes]:
    if text.form.newline == b"\r":
        lines = [part for line in lines for part in line.split("\r")]
    return [text.form.encoding.encode(line) for line in lines]


def with_endings(text: Text, contents: Sequence[bytes], start: int, stop: int = 0) -> list[bytes]:
    """`contents` in place of `start..stop`, each with the ending of its counterpart, or beside `start`."""
    if not (text.may_have_cr or text.first_ending):
        return list(contents)
    replaced = text.raw(start, min(stop, start + len(contents))) if stop > start + 1 else []
    endings = [b"\r" if line.endswith(b"\r") else b"" for line in replaced] or [text.carriage_return(start)]
    endings += endings[-1:] * (len(contents) - len(endings))
    return [content + ending for content, ending in zip(contents, endings, strict=False)]


def transferred(source: Text, contents: list[bytes], destination: Text) -> list[bytes]:
    """Lines of one file, ready for another."""
    ours, theirs = source.form, destination.form
    if ours.encoding.name == theirs.encoding.name and ours.newline == theirs.newline:
        return contents
    return encoded(destination, [content.decode(ours.encoding.codec) for content in contents])


def indent_unit(lines: Sequence[bytes]) -> bytes:
    # One tab inside a string does not make a range of spaces tabbed, nor " * " in a comment the reverse.
    leads = [line[:2] for line in lines if line.strip()]
    return b"\t" if sum(lead.startswith(b"\t") for lead in leads) > leads.count(b"  ") else b" "


def indented(lines: list[bytes], indent: int) -> list[bytes]:
    """Non-blank lines shifted by `indent` spaces, or tabs if the lines use tabs."""
    if not indent:
        return lines
    unit = indent_unit(lines)
    if indent > 0:
        return [unit * indent + line if line.strip() else line for line in lines]
    return [line[:-indent].lstrip(unit) + line[-indent:] if line.strip() else line for line in lines]
