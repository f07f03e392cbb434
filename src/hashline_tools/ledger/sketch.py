"""Enough of a file to follow its lines through an outside change, and nothing that can be read back.

For each line: a digest, a digest of the name that it may define, its indentation, and its first character if that
bears on nesting. It is made a block at a time, and an edit leaves most blocks as they were.
"""

import re
from collections.abc import Mapping
from functools import cache

from xxhash import xxh3_64_digest, xxh32_digest

from ..text.lines import Text, text_from
from .blocks import COMMENT_STARTS, CONTINUATIONS, HEADER, LIST_ITEM

# A block's digest, then those of its lines and of their names, and how each line starts.
BlockSketch = tuple[bytes, bytes, bytes, bytes]
Sketch = list[BlockSketch]


def sketch_of(text: Text, earlier: Sketch) -> Sketch:
    known: Mapping[bytes, BlockSketch] = {block[0]: block for block in earlier}
    sketch = []
    for index, block in enumerate(text.blocks):
        digest = xxh3_64_digest(block)
        sketch.append(known.get(digest) or _sketched(digest, text.joined(*text.starts[index : index + 2])))
    return sketch


def stand_in(sketch: Sketch, new: Text) -> Text:
    """The old version, with a line that nests alike in place of each one that `new` no longer has."""
    contents = new.contents(0, new.count)
    known = dict(zip(map(xxh3_64_digest, contents), contents, strict=True))
    names = {xxh32_digest(name): name for name in set(_names(new.joined(0, new.count))) if name}
    lines = []
    for _, digests, name_digests, starts in sketch:
        for at, start in enumerate(starts.split(b"\n")[1:-1]):
            if (line := known.get(digest := digests[8 * at : 8 * at + 8])) is None:
                name = names.get(name_digests[4 * at : 4 * at + 4])
                line = (
                    start + (b" %s(" % name if name else b"") + digest.hex().encode() + b"]" if start.strip() else start
                )
            lines.append(line + b"\r")
    return text_from(lines, new.form._replace(newline=b"\n", absent_ending=b""))


def _sketched(digest: bytes, data: bytes) -> BlockSketch:
    # The first pattern leaves `[` to mean a header, and the second keeps how each line starts.
    marked = re.sub(rb"(?m)\n(?=\[)(?!%s)\[" % HEADER, b"\nx", b"\n" + data)
    starts = b"".join(re.findall(rb"\n[ \t]*+[^\n]?", marked)).translate(_masking())
    lines = b"".join(map(xxh3_64_digest, data.split(b"\n")[:-1]))
    return digest, lines, b"".join(map(xxh32_digest, _names(data))), starts


def _names(data: bytes) -> list[bytes]:
    """For each line, the word before its first parenthesis, if any: `blocks.NAME`, roughly, and far faster."""
    lines = re.sub(rb"func \([^()\n]*+\) ", b"", data).split(b"\n")[:-1]
    return [line[:at].rstrip(b" =:").rpartition(b" ")[2] if (at := line.find(40)) > 0 else b"" for line in lines]


@cache
def _masking() -> bytes:
    kept = b"\n \t[" + COMMENT_STARTS + CONTINUATIONS + LIST_ITEM
    return bytes(byte if byte in kept else ord("x") for byte in range(256))
