"""What other programs do to a file. Each change returns the new lines, with their true identities."""

from collections.abc import Callable, Container
from itertools import count
from random import Random
from typing import NamedTuple

_ids = count()


class Line(NamedTuple):
    id: int  # a rewritten line is a new line
    text: str
    made_of: tuple[int, ...] = ()  # the lines that formatters have turned into this one


Lines = list[Line]


def fresh(texts: list[str]) -> Lines:
    return [Line(next(_ids), text) for text in texts]


def block(random: Random, lines: Lines) -> tuple[int, int]:
    start = random.randrange(len(lines))
    return start, min(start + random.choice((1, 1, 2, 3, 5, 8, 13, 30)), len(lines))


def novel(random: Random, lines: Lines) -> Lines:
    """New text, mixed with lines that the file already has, as real insertions are."""
    texts = [random.choice(lines).text for _ in range(random.randint(1, 5))]
    return fresh([text if random.random() < 0.4 else f"{text} n{random.getrandbits(32)}" for text in texts])


def insert(random: Random, lines: Lines) -> Lines:
    at = random.randint(0, len(lines))
    return lines[:at] + novel(random, lines) + lines[at:]


def delete(random: Random, lines: Lines) -> Lines:
    start, stop = block(random, lines)
    return lines[:start] + lines[stop:] or lines


def rewrite(random: Random, lines: Lines) -> Lines:
    at = random.randrange(len(lines))
    return lines[:at] + fresh([f"{lines[at].text} r{random.getrandbits(32)}"]) + lines[at + 1 :]


def duplicate(random: Random, lines: Lines) -> Lines:
    start, stop = block(random, lines)
    at = random.choice((start, stop, random.randint(0, len(lines))))
    return lines[:at] + fresh([line.text for line in lines[start:stop]]) + lines[at:]


def swap(random: Random, lines: Lines) -> Lines:
    (a, b), (c, d) = sorted([block(random, lines), block(random, lines)])
    return lines[:a] + lines[c:d] + lines[b:c] + lines[a:b] + lines[d:] if b <= c else lines


def swap_sections(random: Random, lines: Lines) -> Lines:
    """Two neighbouring sections that start alike, such as two packages of a lock file."""
    head = random.choice(lines).text[:8]
    starts = [at for at, line in enumerate(lines) if line.text[:8] == head]
    if len(starts) < 3:
        return swap(random, lines)
    first = random.randrange(len(starts) - 2)
    a, b, c = starts[first : first + 3]
    return lines[:a] + lines[b:c] + lines[a:b] + lines[c:]


def _requote(text: str) -> list[str]:
    return [text.replace("'", '"') if "'" in text else text.replace('"', "'")]


def _reindent(text: str) -> list[str]:
    return [" " * (len(text) - len(text.lstrip(" "))) + text]


def _wrap(text: str) -> list[str]:
    return [text[:60], "    " + text[60:]] if len(text) > 72 else [text]


def _drop_blank(text: str) -> list[str]:
    return [text] if text.strip() else []


def _space_out(text: str) -> list[str]:
    return [text, ""] if text.endswith((":", "}", "]")) else [text]


def reformat(random: Random, lines: Lines, only: Container[int] | None = None) -> Lines:
    """One of a formatter's rules, applied to the whole file or to the lines with these ids."""
    rule = random.choice((_requote, _reindent, _wrap, _drop_blank, _space_out))
    result = []
    for line in lines:
        texts = rule(line.text) if only is None or line.id in only else [line.text]
        made_of = () if line.text in texts else (*line.made_of, line.id)
        result += [line if text == line.text else Line(next(_ids), text, made_of) for text in texts]
    return result or lines


OUTSIDE: tuple[Callable[[Random, Lines], Lines], ...] = (
    *(insert, insert, delete, delete, rewrite),
    *(duplicate, swap, swap_sections, reformat),
)
