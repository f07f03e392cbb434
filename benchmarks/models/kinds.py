"""The kinds of task. Each gives a request that has exactly one right result, and the files before and after."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from hashline_tools.errors import counted
from hashline_tools.syntax.languages import language_of
from hashline_tools.syntax.outline import Definition, definitions
from hashline_tools.syntax.records import Unparsable

from .corpus import Files, lines_of

T = TypeVar("T")

_PAIRS = [("==", "!="), ("<=", ">="), ("+=", "-="), ("&&", "||"), ("True", "False"), ("true", "false"), ("===", "!==")]
_OPPOSITE = dict(_PAIRS) | {right: left for left, right in _PAIRS}
_FLIPPABLE = re.compile(r"(?<= )(?:[=!]==?|[<>+-]=|&&|\|\|)(?= )|\b(?:[Tt]rue|[Ff]alse)\b")
_COMMENT = ("#", "//", "/*", "*", ">>>")
_BLOCK_LINES = range(4, 61)
_RENAMED_PLACES = range(3, 31)
_RENAMED_FILES = range(2, 6)


class Change(NamedTuple):
    request: str
    before: Files
    after: Files


class Unfit(Exception):
    """This file has no place for this kind of task."""


def fix(random: Random, package: Files, path: str) -> Change:
    """A unique line, given by its text alone."""
    lines = lines_of(package[path])
    index = _pick(random, _flippable(lines))
    broken, wrong, right = _flipped(lines, index)
    if _text(broken).count(broken[index].strip()) > 1:
        raise Unfit
    request = f"In {path}, one line holds this code:\n\n{broken[index].strip()}\n\nChange its `{wrong}` to `{right}`."
    return Change(request, {path: _text(broken)}, {path: package[path]})


def twin(random: Random, package: Files, path: str) -> Change:
    """One of several equal lines, given by its number."""
    lines = lines_of(package[path])
    index = _pick(random, [index for index in _flippable(lines) if lines.count(lines[index]) > 1])
    changed, new, old = _flipped(lines, index)
    request = f"In {path}, change `{old}` to `{new}` on line {index + 1}. Leave the lines like it as they are."
    return Change(request, {path: package[path]}, {path: _text(changed)})


def insert(random: Random, package: Files, path: str) -> Change:
    lines = lines_of(package[path])
    definition, start, stop = _pick(random, _blocks(path, lines))
    end = definition.last + 1
    request = (
        f"In {path}, insert this code, indented exactly as it is here, directly before line {start + 1} "
        f"(`{lines[stop].strip()}`). Put {counted(stop - end, 'empty line')} between the code and that line.\n\n"
        + _fenced(lines[start:end])
    )
    return Change(request, {path: _text(lines[:start] + lines[stop:])}, {path: package[path]})


def delete(random: Random, package: Files, path: str) -> Change:
    lines = lines_of(package[path])
    block = _pick(random, _blocks(path, lines))
    request = f"In {path}, delete {block}."
    return Change(request, {path: package[path]}, {path: _text(lines[: block.start] + lines[block.stop :])})


def move(random: Random, package: Files, path: str) -> Change:
    lines = lines_of(package[path])
    blocks = _blocks(path, lines)
    moved, start, stop = block = _pick(random, blocks)
    siblings = [each for each in blocks if _parent(each.definition) == _parent(moved)]
    to = _pick(random, [each.start for each in siblings if not start <= each.start <= stop])
    rest = lines[:start] + lines[stop:]
    at = to if to < start else to - (stop - start)
    request = (
        f"In {path}, move {block}, unchanged, to directly before what is now line {to + 1} (`{lines[to].strip()}`)."
    )
    return Change(request, {path: package[path]}, {path: _text(rest[:at] + lines[start:stop] + rest[at:])})


def diff(random: Random, package: Files, path: str) -> Change:
    return _patch(package, {path: _damaged(random, package[path], random.randint(3, 6))})


def files(random: Random, package: Files, path: str) -> Change:
    others = [other for other in package if other != path and other.rpartition("/")[0] == path.rpartition("/")[0]]
    if len(others) < 2:
        raise Unfit
    return _patch(package, {each: _damaged(random, package[each], 2) for each in (path, *random.sample(others, 2))})


def rename(random: Random, package: Files, path: str) -> Change:
    names = sorted({each.name.rpartition(".")[2] for each in _definitions(path, package[path])})
    old = _pick(random, [name for name in names if re.fullmatch(r"\w{6,}(?<!_)", name, re.ASCII)])
    new, word = old + ("_v2" if "_" in old else "V2"), re.compile(rf"\b{old}\b")
    before = {each: text for each, text in package.items() if old in text and word.search(text)}
    places = sum(len(word.findall(text)) for text in before.values())
    if len(before) not in _RENAMED_FILES or places not in _RENAMED_PLACES or any(new in t for t in package.values()):
        raise Unfit
    request = (
        f"Rename `{old}`, which {path} defines, to `{new}`. Change it in every file, wherever it stands as a whole "
        "word, in comments, strings and import paths too. Leave longer names that contain it, and rename no file."
    )
    return Change(request, before, {each: word.sub(new, text) for each, text in before.items()})


KINDS: dict[str, Callable[[Random, Files, str], Change]] = {
    kind.__name__: kind for kind in (fix, twin, insert, delete, move, diff, files, rename)
}


class _Block(NamedTuple):
    """A definition with the empty lines after it, as a slice of the file's lines."""

    definition: Definition
    start: int
    stop: int

    def __str__(self) -> str:
        return f"lines {self.start + 1} to {self.stop} (`{self.definition.name}` and any empty lines after it)"


def _blocks(path: str, lines: Sequence[str]) -> list[_Block]:
    found = []
    for each in _definitions(path, _text(lines)):
        start, end = each.first, each.last + 1
        stop = next((index for index in range(end, len(lines)) if lines[index]), end)
        stands_apart = start > 0 and not lines[start - 1] and stop > end and lines[stop].strip()
        if each.whole_lines and stands_apart and end - start in _BLOCK_LINES:
            found.append(_Block(each, start, stop))
    return found


def _definitions(path: str, text: str) -> list[Definition]:
    language = language_of(path, b"")
    try:
        return definitions(language, text.encode()) if language else []
    except Unparsable:
        return []


def _parent(definition: Definition) -> tuple[int, str]:
    return definition.depth, definition.name.rpartition(".")[0]


def _flippable(lines: Sequence[str]) -> list[int]:
    """Lines of code with one operator or constant to flip, where neither it nor its opposite stands twice."""
    return [
        index
        for index, line in enumerate(lines)
        if (found := _FLIPPABLE.search(line))
        and line.count(found[0]) == 1
        and _OPPOSITE[found[0]] not in line
        and not line.lstrip().startswith(_COMMENT)
    ]


def _flipped(lines: Sequence[str], index: int) -> tuple[list[str], str, str]:
    """The lines with one flipped, what that line holds now, and what it held."""
    old = _FLIPPABLE.findall(lines[index])[0]
    return [*lines[:index], lines[index].replace(old, _OPPOSITE[old]), *lines[index + 1 :]], _OPPOSITE[old], old


def _damaged(random: Random, text: str, places: int) -> str:
    lines = lines_of(text)
    # Far enough apart to be separate hunks.
    spots = [index for index in range(random.randrange(10), len(lines) - 3, 10) if lines[index].strip()]
    if len(spots) < places:
        raise Unfit
    for index in sorted(random.sample(spots, places), reverse=True):
        line, harm = lines[index], random.choice(["drop", "repeat", "indent", "swap"])
        if _flippable([line]):
            lines = _flipped(lines, index)[0]
        elif harm == "drop":
            del lines[index : index + random.randint(1, 3)]
        elif harm == "repeat":
            lines.insert(index, line)
        elif harm == "indent" or line == lines[index + 1]:
            lines[index] = "  " + line
        else:
            lines[index : index + 2] = lines[index + 1], line
    return _text(lines)


def _patch(package: Files, damaged: Files) -> Change:
    rows = [
        row
        for path, text in damaged.items()
        for row in difflib.unified_diff(lines_of(text), lines_of(package[path]), path, path, lineterm="")
    ]
    return Change("Apply this diff.\n\n" + _fenced(rows), damaged, {path: package[path] for path in damaged})


def _pick(random: Random, choices: Sequence[T]) -> T:
    if not choices:
        raise Unfit
    return random.choice(choices)


def _fenced(lines: Sequence[str]) -> str:
    text = _text(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}{fence}"


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
