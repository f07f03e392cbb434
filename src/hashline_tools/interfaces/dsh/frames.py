"""The wire between plugin and worker: two big-endian u32 lengths, a JSON object, then raw bytes."""

import json
import struct
from collections.abc import Sequence
from typing import IO, Any

from ...text.lines import Block

Message = dict[str, Any]

_LENGTHS = struct.Struct(">II")
_MOST_JSON = 256 << 20
_PIECE = 1 << 20


class BadFrame(Exception):
    pass


def read_frame(stream: IO[bytes]) -> tuple[Message, bytes] | None:
    """None at the end of the stream."""
    if not (head := stream.read(_LENGTHS.size)):
        return None
    if len(head) < _LENGTHS.size:
        raise BadFrame("a frame is cut short")
    json_size, blob_size = _LENGTHS.unpack(head)
    if json_size > _MOST_JSON:
        raise BadFrame(f"a frame claims {json_size} bytes of JSON")
    try:
        message = json.loads(_read(stream, json_size))
    except (ValueError, RecursionError) as error:
        raise BadFrame(f"a frame is not JSON: {error}") from None
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise BadFrame("a frame has no type")
    return message, _read(stream, blob_size)


def _read(stream: IO[bytes], size: int) -> bytes:
    """In pieces, since a stream allocates what it is asked for, and `size` is only a claim."""
    pieces = []
    while size:
        if not (piece := stream.read(min(size, _PIECE))):
            raise BadFrame("a frame is cut short")
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def write_frame(stream: IO[bytes], message: Message, blob: Sequence[Block] = ()) -> None:
    encoded = json.dumps(message).encode()
    stream.writelines([_LENGTHS.pack(len(encoded), sum(map(len, blob))), encoded, *blob])
    stream.flush()
