"""Enough of a file to follow its lines through an outside change, and nothing that can be read back.

For each line: a digest, its indentation, and its first character if that bears on nesting.
"""

import re
from functools import cache

from xxhash import xxh3_64_digest

from ..text.lines import Text, text_from
from .blocks import COMMENT_STARTS, CONTINUATIONS, HEADER, LIST_ITEM

Sketch = tuple[bytes, bytes]

_DIGEST_BYTES = 8


def sketch_of(text: Text) -> Sketch:
    data = text.joined(0, text.count)
    # The first pattern leaves `[` to mean a header, and the second keeps how each line starts.
    marked = re.sub(rb"\n(?!%s)\[" % HEADER, b"\nx", b"\n" + data, flags=re.MULTILINE)
    starts = b"".join(re.findall(rb"\n[ \t]*+[^\n]?", marked))
    return b"".join(map(xxh3_64_digest, data.split(b"\n")[:-1])), starts.translate(_masking())


def stand_in(sketch: Sketch, new: Text) -> Text:
    """The old version, with a line that nests alike in place of each one that `new` no longer has."""
    digests, starts = sketch
    contents = new.contents(0, new.count)
    known = dict(zip(map(xxh3_64_digest, contents), contents, strict=True))
    lines = []
    for at, start in zip(range(0, len(digests), _DIGEST_BYTES), starts.split(b"\n")[1:], strict=False):
        digest = digests[at : at + _DIGEST_BYTES]
        if (line := known.get(digest)) is None:
            line = start + digest.hex().encode() + b"]" if start.strip() else start
        lines.append(line + b"\r")
    return text_from(lines, new.form._replace(newline=b"\n", absent_ending=b""))


@cache
def _masking() -> bytes:
    kept = b"\n \t[" + COMMENT_STARTS + CONTINUATIONS + LIST_ITEM
    return bytes(byte if byte in kept else ord("x") for byte in range(256))
