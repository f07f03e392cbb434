"""The grep tool. Ripgrep only says where to look: every row comes from the bytes that the ledger records."""

import os
from typing import Any

from ...errors import Code, HashlineError, invalid
from ...text.encoding import foreign_part
from ...text.lines import Text, spans_of
from ...workspace.host import Target
from ...workspace.workspace import Context, require_size, view_of
from ..arguments import checked, within
from ..schemas import INPUTS
from . import ripgrep
from .result import GrepResult, Hits, render
from .ripgrep import Hit, Query

DEFAULT_LIMIT, MOST_LIMIT, MOST_CONTEXT = 50, 200, 5
MAX_PATTERN = 8000
PIECE_BYTES = 4 << 20
# A file that a directory search comes upon may be binary, or gone by now.
_PASSED_OVER = (Code.NOT_FOUND, Code.NOT_REGULAR_FILE, Code.NOT_TEXT, Code.PERMISSION_DENIED, Code.SANDBOX_DENIED)


def grep(context: Context, arguments: object) -> GrepResult:
    if isinstance(arguments, dict) and arguments.get("path") == "":
        arguments = {**arguments, "path": None}
    fields, host = checked(arguments, INPUTS["grep"]), context.host
    query = _query(fields)
    limit = min(within("limit", fields.get("limit", DEFAULT_LIMIT), 1), MOST_LIMIT)
    margin = within("context", fields.get("context", 0), 0, MOST_CONTEXT)
    where = host.resolve(fields.get("path", "."))
    single = None if host.is_directory(where) else where
    if single:
        require_size(single, host.load(single, 0))
    # One hit past the limit shows that there are more.
    for found, complete in ripgrep.searches(host, query, where, limit + 1, is_file=bool(single)):
        with context.ledgers:
            files, notes = _confirmed_files(context, query, found, single, limit + 1)
            if not complete and sum(len(file.hits) for file in files) <= limit:
                continue
            if not files:
                return GrepResult("\n".join([f"No matches found for {query.pattern}.", *notes]))
            result = render(files, limit, margin, fields.get("block", False), notes)
            for target, view, _ in files[: len(result.files)]:
                if view.ledger.fully_shown():
                    host.observed(target)
                view.ledger.moved_on()
            return result
    raise AssertionError("the last search is complete")


def _query(fields: dict[str, Any]) -> Query:
    query = Query(fields["pattern"], fields.get("literal", False), fields.get("ignore_case", False), fields.get("glob"))
    if not 0 < len(query.pattern) <= MAX_PATTERN or len(query.glob or "") > MAX_PATTERN:
        raise invalid(f'"pattern" must have 1 to {MAX_PATTERN} characters, and "glob" no more.')
    if "\n" in query.pattern or "\r" in query.pattern:
        raise invalid('"pattern" holds a line break, but matches lie within one line. Search for one, with "context".')
    if query.glob and (os.path.isabs(query.glob) or query.glob.startswith("..")):
        raise invalid('"glob" cannot say where to start. Put the directory in "path".')
    return query


def _confirmed_files(
    context: Context, query: Query, found: dict[str, list[Hit]], single: Target | None, most: int
) -> tuple[list[Hits], list[str]]:
    files, notes = list[Hits](), list[str]()
    # A file that was asked for by name is loaded even without a hit: ripgrep may have misread its encoding.
    for name, hits in found.items() if found or not single else [("", [])]:
        try:
            target = single or context.host.resolve(name.removeprefix("." + os.sep))
            view = view_of(context, target)
            hits = _confirmed(context, query, view.text, hits[:most], most)
        except HashlineError as error:
            if single or error.code not in (*_PASSED_OVER, Code.TOO_LARGE):
                raise
            notes += [f"Not searched: {error.message}"[:300]] if error.code is Code.TOO_LARGE else []
            continue
        files += [Hits(target, view, hits)] if hits else []
        if not (most := most - len(hits)):
            break
    return files, notes[:3]


def _confirmed(context: Context, query: Query, text: Text, hits: list[Hit], most: int) -> list[Hit]:
    """Ripgrep's hits if it saw the lines that we hold; otherwise those of a search of our own bytes."""
    encoding, bom, newline, _ = text.form
    readable = bom and encoding.name.startswith("utf-16") if encoding.wide else encoding == ("utf-8", False)
    if readable and newline == b"\n" and all(_holds(text, hit) for hit in hits):
        return hits
    # A guess can be wrong, as for UTF-8 with one stray byte. What matched as UTF-8 is a match all the same.
    as_utf8 = [hit for hit in hits if encoding.guessed and newline == b"\n" and _holds(text, hit)]
    by_line = {hit.line: hit for hit in [*as_utf8, *_search_decoded(context, query, text, most)]}
    return sorted(by_line.values())[:most]


def _search_decoded(context: Context, query: Query, text: Text, most: int) -> list[Hit]:
    hits, piece, first = list[Hit](), bytearray(), 0
    for start, stop in spans_of(text, 0, text.count):
        piece += b"\n".join(text.utf8(start, stop)) + b"\n"
        if len(piece) >= PIECE_BYTES or stop == text.count:
            found = ripgrep.search_bytes(context.host, query, bytes(piece), most - len(hits))
            hits += [hit._replace(line=first + hit.line) for hit in found]
            piece, first = bytearray(), stop
        if len(hits) >= most:
            break
    return hits


def _holds(text: Text, hit: Hit) -> bool:
    if hit.line >= text.count or foreign_part(content := text.contents(hit.line, hit.line + 1)[0]):
        return False
    return content == hit.start or (len(content) > ripgrep.PREVIEW_BYTES // 2 and content.startswith(hit.start))
