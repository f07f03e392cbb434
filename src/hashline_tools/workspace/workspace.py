"""What every tool runs on, and how a file on the host becomes a `View`."""

from contextlib import suppress
from typing import NamedTuple

from ..config import MAX_FILE_BYTES, Config
from ..errors import Code, HashlineError
from ..ledger.ledger import Ledger
from ..text import stream
from ..text.encoding import Encoding
from ..text.lines import Text, digest_of, scan
from .host import Host, Target
from .memory import CONTENT_BYTES, Ledgers
from .open_file import View


class Context(NamedTuple):
    host: Host
    ledgers: Ledgers
    config: Config


def view_of(context: Context, target: Target, *, encoding: Encoding | None = None, whole: bool = False) -> View:
    """The file as it is now, with its ledger brought up to date. `whole` rules out streaming."""
    context.host.cancel.check()
    ledger = context.ledgers.of(target.key)
    loaded = context.host.load(target, context.config.read_stream_min_size)
    if isinstance(loaded, int):
        text = _large(context, target, ledger, loaded, encoding, whole)
    else:
        text = _held(target, ledger, loaded, encoding)
    store = context.ledgers.store
    if store and ledger.observed and not ledger.text and text.digest != ledger.digest:
        old = store.load_contents(target.key, ledger.digest)
        ledger.text = None if old is None else scan(old, ledger.encoding)
    ledger.sync(text)
    return View(target.name, text, ledger, context.config)


def _held(target: Target, ledger: Ledger, data: bytes, encoding: Encoding | None) -> Text:
    # Size and mtime can both survive a change, so only the bytes can tell.
    digest = digest_of([data])
    if digest == ledger.digest:
        if ledger.text and encoding in (None, ledger.encoding):
            return ledger.text
        encoding = encoding or ledger.encoding
    try:
        return scan(data, encoding, digest)
    except HashlineError as error:
        raise about(target, error) from None


def _large(context: Context, target: Target, ledger: Ledger, size: int, encoding: Encoding | None, whole: bool) -> Text:
    host = context.host
    require_size(target, size)

    def read(offset: int, length: int) -> bytes:
        host.cancel.check()
        return host.read_range(target, offset, length)

    # One pass in a small buffer costs less than loading the file again.
    if ledger.text and not encoding and size == ledger.text.size and stream.digest(read, size) == ledger.digest:
        return ledger.text
    if whole or (ledger.text and size <= CONTENT_BYTES):
        loaded = host.load(target, MAX_FILE_BYTES + 1)
        require_size(target, loaded)
        assert isinstance(loaded, bytes)
        return _held(target, ledger, loaded, encoding)
    if ledger.encoding and not encoding:
        # The encoding on record holds only if the file turns out to be unchanged.
        with suppress(HashlineError):
            if (text := stream.scan(read, size, ledger.encoding)).digest == ledger.digest:
                return text
    try:
        return stream.scan(read, size, encoding)
    except HashlineError as error:
        raise about(target, error) if error.code in (Code.NOT_TEXT, Code.INVALID_ARGS) else error from None


def about(target: Target, error: HashlineError) -> HashlineError:
    """Give a subject to an error from the core, which does not know file names."""
    return HashlineError(error.code, f"{target.name} {error.message}")


def require_size(target: Target, loaded: bytes | int) -> None:
    if isinstance(loaded, int) and loaded > MAX_FILE_BYTES:
        raise HashlineError(Code.TOO_LARGE, f"{target.name} is {loaded} bytes, over the limit of 2 GiB a file.")
