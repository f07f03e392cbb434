"""Enough of a file to follow its lines through an outside change, and nothing that can be read back.

For each line: a digest, and what bears on nesting. That is its indentation, its first character if special, its triple
quotes, and a digest of the name that it defines. It is made a block at a time, and an edit leaves most as they were.
"""

import marshal
import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice, pairwise

from xxhash import xxh3_64_digest

from ..text.intervals import merged
from ..text.lines import Text, text_from
from .blocks import COMMENT_STARTS, CONTINUATIONS, HEADER, LIST_ITEM, name_in
from .tidying import REACH, Earlier, weights_of
from .tokens import Fingerprint, fingerprint

# A block's digest. Then, of its lines: their digests, starts, quotes and #, the digests of names, and their weights.
BlockSketch = tuple[bytes, bytes, bytes, bytes, dict[int, bytes], bytes]
Sketch = list[BlockSketch]
Fingerprints = dict[bytes, Fingerprint]  # by a line's digest

FINGERPRINTS_KEPT = 500
_LONGEST_FINGERPRINTED = 1000
_NO_QUOTES = bytes(range(256)).translate(None, b"\n#\1\2")
# A line that can head a block: the next one with code is further in, or in the next block.
_HEAD = rb"\n(?=([ \t]*+)([^\n%s][^\n]*+)(?:\n[ \t]*+(?:[%s][^\n]*+)?(?=\n))*+\n(?:\1[ \t%s]|\Z))" % (
    re.escape(COMMENT_STARTS),
    re.escape(COMMENT_STARTS),
    re.escape(CONTINUATIONS.replace(b"}", b"") + LIST_ITEM),
)


def sketch_of(text: Text, previous: Sketch) -> Sketch:
    known: Mapping[bytes, BlockSketch] = {block[0]: block for block in previous}
    sketch = []
    for index, block in enumerate(text.blocks):
        digest = xxh3_64_digest(block)
        sketch.append(known.get(digest) or _sketched(digest, text.joined(*text.starts[index : index + 2])))
    return sketch


def with_new_lines(known: Fingerprints, text: Text, sketch: Sketch, previous: Sketch) -> Fingerprints:
    """A formatter is likeliest to touch the lines that came last, and those that it aligns with them."""
    now, before = ({block[0] for block in each} for each in (sketch, previous))
    old_pairs = {pair for block in previous if block[0] not in now for pair in _neighbours(block)}
    joints = (
        line
        for index, block in enumerate(sketch)
        if block[0] not in before
        for line, pair in enumerate(_neighbours(block), text.starts[index])
        if pair not in old_pairs
    )
    near = merged((max(line - REACH, 0), min(line + REACH, text.count)) for line in islice(joints, FINGERPRINTS_KEPT))
    lines = [line for span in near for line in text.contents(*span) if len(line) <= _LONGEST_FINGERPRINTED]
    known = known | {xxh3_64_digest(line): fingerprint(line) for line in lines[:FINGERPRINTS_KEPT]}
    return dict(list(known.items())[-FINGERPRINTS_KEPT:]) if len(known) > FINGERPRINTS_KEPT else known


def earlier(sketch: Sketch, substance: bytes, fingerprints: Fingerprints, new: Text) -> Earlier:
    weights = cache(lambda: [weight for block in sketch for weight in marshal.loads(block[-1])])
    digests = cache(lambda: [digest for block in sketch for digest in _line_digests(block)])
    return Earlier(
        stand_in(sketch, new),
        lambda: substance,
        lambda start, stop: weights()[start:stop],
        lambda line: fingerprints.get(digests()[line]),
    )


def stand_in(sketch: Sketch, new: Text) -> Text:
    """The old version, with a line that nests alike in place of each one that `new` no longer has."""
    contents = new.contents(0, new.count)
    known = dict(zip(map(xxh3_64_digest, contents), contents, strict=True))
    names = {xxh3_64_digest(name): name for name in _names(new.joined(0, new.count)).values()}
    lines = []
    for block in sketch:
        _, _, starts, quotes, name_digests, _ = block
        digests = _line_digests(block)
        for at, (start, quote) in enumerate(zip(starts.split(b"\n")[1:-1], quotes.split(b"\n"), strict=False)):
            if (line := known.get(digest := digests[at])) is None:
                name, mark = names.get(name_digests.get(at, b"")), digest.hex().encode()
                if name and not quote.strip(b"#"):
                    rest = b' it("%s", %s{' % (name, mark)  # the one form that can hold any name
                else:
                    rest = (b" %s(" % name if name else b"") + mark + quote + b"]"
                line = start + rest if start.strip() else start
            lines.append(line + b"\r")
    return text_from(lines, new.form._replace(newline=b"\n", absent_ending=b""))


def _line_digests(block: BlockSketch) -> list[bytes]:
    return [block[1][at : at + 8] for at in range(0, len(block[1]), 8)]


def _neighbours(block: BlockSketch) -> Iterator[tuple[bytes, bytes]]:
    """Each line after the one above it, and then the block's end."""
    return pairwise([b"", *_line_digests(block), b""])


def _sketched(digest: bytes, data: bytes) -> BlockSketch:
    # The first pattern leaves `[` to mean a header, and the second keeps how each line starts.
    marked = re.sub(rb"(?m)\n(?=\[)(?!%s)\[" % HEADER, b"\nx", b"\n" + data)
    starts = b"".join(re.findall(rb"\n[ \t]*+[^\n]?", marked)).translate(_masking())
    quotes = data.replace(b'"""', b"\1").replace(b"'''", b"\2").translate(None, _NO_QUOTES)
    quotes = quotes.replace(b"\1", b'"""').replace(b"\2", b"'''")
    lines = b"".join(map(xxh3_64_digest, data.split(b"\n")[:-1]))
    names = {at: xxh3_64_digest(name) for at, name in _names(data).items()}
    return digest, lines, starts, quotes, names, marshal.dumps(weights_of(data))


def _names(data: bytes) -> dict[int, bytes]:
    """By line. Only the name of a head matters, and most lines head nothing."""
    names, line, counted = {}, 0, 0
    for head in re.finditer(_HEAD, b"\n" + data):
        if name := name_in(head[2]):
            line, counted = line + data.count(b"\n", counted, head.start()), head.start()
            names[line] = name
    return names


@cache
def _masking() -> bytes:
    kept = b"\n \t[" + COMMENT_STARTS + CONTINUATIONS + LIST_ITEM
    return bytes(byte if byte in kept else ord("x") for byte in range(256))
