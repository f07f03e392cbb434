"""The grep tool: hits as anchored rows, with the true total and an id for `replace_hits`."""

from collections.abc import Mapping, Sequence

from ...errors import HashlineError, counted, invalid, printable
from ...ledger.anchors import key_of
from ...ledger.ledger import Showing
from ...workspace.host import Conflict
from ...workspace.loading import file_size
from ...workspace.open_file import OpenFile
from ...workspace.workspace import Workspace
from ..arguments import (
    BOOLEAN,
    PATH,
    STRING,
    Arguments,
    Kind,
    defaulting,
    integer,
    items_of,
    list_of,
    record_of,
    required,
)
from ..reply import LINES_SCHEMA, Line, Reply
from ..slips import parsed
from ..tool import Tool
from ..wording import Wording
from . import searches
from .finding import MOST_HITS, Finder, shown
from .result import GrepResult, Listing
from .ripgrep import Query
from .scope import Scope, relative_globs

DEFAULT_LIMIT, MOST_LIMIT, MOST_CONTEXT = 50, 200, 5
MAX_PATTERN = 8000
MAX_PATHS = 1000
OUTPUT_CHARACTERS = 48_000
_FOOTER_ROOM = 500

_PATHS = Kind(PATH.schema, lambda name, value: [PATH.parse(name, item) for item in items_of(name, value)])


class GrepCall(Arguments):
    pattern = required(STRING, "Ripgrep regex, matched within one line", keeps_empty=True)
    path = defaulting(_PATHS, list[str](), "File or directory")
    glob = defaulting(STRING, "", "e.g. *.py,*.ts")
    ignore_case = defaulting(BOOLEAN, False)
    literal = defaulting(BOOLEAN, False, "pattern is plain text")
    structural = defaulting(BOOLEAN, False, "pattern is code, for ast-grep: f($A, $B) or f($$$ALL)")
    context = defaulting(integer(0), 0, "0-5 lines")
    block = defaulting(BOOLEAN, False, "Show each match's enclosing definition")
    limit = defaulting(integer(0), 0, "Default 50, most 200")


def grep(workspace: Workspace, arguments: object, wording: Wording) -> GrepResult:
    call, recoveries = parsed(GrepCall, arguments), len(workspace.recoveries)
    query, limit = _query(call), min(call.limit or DEFAULT_LIMIT, MOST_LIMIT)
    scopes = [_scope(workspace, path, relative_globs(call.glob)) for path in dict.fromkeys(call.path or ["."])]
    for scope in scopes:
        workspace.host.admit_search(scope.target, query.pattern)
    finder = Finder(workspace, query, limit)
    finder.search(scopes)
    config, listed, left = workspace.config, dict[str, tuple[OpenFile, list[Line]]](), limit
    reply = Reply(config, min(OUTPUT_CHARACTERS, config.read_max_bytes) - _FOOTER_ROOM, Showing.LOOK)
    listing = Listing(reply, min(call.context, MOST_CONTEXT), call.block)
    for name, file in finder.opened():
        if rows := listing.add(file, hits := finder.hits[name][:left]):
            listed[name] = file, rows
        if len(rows) < len(hits) or not (left := left - len(rows)):
            break
    if len(workspace.recoveries) > recoveries:
        raise Conflict  # files have been written since ripgrep read them
    notes = [*(recovery.message for recovery in workspace.recoveries), *finder.notes(scopes), *listing.notes]
    if not listed:
        return GrepResult(printable("\n".join([f"No matches found for {query.pattern}.", *notes])))
    search_id = searches.remember(workspace, _record(query, finder, listed)) if finder.is_complete else ""
    count, total = sum(len(rows) for _, rows in listed.values()), sum(map(len, finder.hits.values()))
    footer = _footer(finder, search_id, count, total, can_raise=not left and limit < MOST_LIMIT)
    reply.frame(printable("\n".join(["\n", *notes, footer])))
    is_cut = count < total or not finder.is_complete
    every_hit = _every_hit(finder) if workspace.host.serves_program and not call.limit else []
    return GrepResult(reply.finish(), listing.files, is_cut, search_id, every_hit)


def _every_hit(finder: Finder) -> list[tuple[str, int, str]]:
    if not finder.is_complete:
        raise invalid(f'There are over {MOST_HITS:,} matches. Narrow path or glob, or set "limit" to get the first.')
    return [(printable(name), line + 1, text.decode(errors="replace")) for name, line, text in finder.lines()]


def _query(call: GrepCall) -> Query:
    if not call.pattern:
        raise invalid('"pattern" is empty. To match every line, send "^".')
    if max(len(call.pattern), len(call.glob)) > MAX_PATTERN or len(call.path) > MAX_PATHS:
        raise invalid(f'"pattern" and "glob" may have {MAX_PATTERN} characters each, and "path" {MAX_PATHS} paths.')
    if call.structural and (call.literal or call.ignore_case):
        raise invalid('"structural" does not go with "literal" or "ignore_case".')
    if not call.structural and ("\n" in call.pattern or "\r" in call.pattern):
        raise invalid('"pattern" holds a line break, but matches lie within one line. Search for one, with "context".')
    return Query(call.pattern, call.literal, call.ignore_case, call.structural)


def _scope(workspace: Workspace, path: str, globs: list[str]) -> Scope:
    host = workspace.host
    target = host.resolve(path)
    try:
        if is_file := host.stat(target).kind != "directory":
            file_size(host, target)
    except HashlineError as error:
        from ..missing import with_directions

        raise with_directions(error, host, target) from None
    return Scope(workspace, target, is_file, globs)


def _record(query: Query, finder: Finder, listed: Mapping[str, tuple[OpenFile, Sequence[Line]]]) -> searches.Search:
    files = {}
    for name, hits in finder.hits.items():
        anchors = {}
        if name in listed:
            file, rows = listed[name]
            for index, row in enumerate(rows):
                anchors[key_of(row.anchor)] = index, searches.digest(file.text.utf8(row.number - 1, row.number)[0])
        starts = [searches.digest(hit.head) for hit in hits]
        files[shown(name)] = searches.FileHits([hit.line for hit in hits], starts, anchors)
    return searches.Search(query, files)


def _footer(finder: Finder, search_id: str, count: int, total: int, can_raise: bool) -> str:
    more = f"To see more, {f'raise limit (most {MOST_LIMIT}) or ' * can_raise}narrow path or glob."
    if not finder.is_complete:
        return f"Over {MOST_HITS:,} matches, too many for replace_hits; the first {count} are shown. {more}"
    found = f"Search id: {search_id}.\n{counted(total, 'match', 'es')} in {counted(len(finder.hits), 'file')}"
    return f"{found}." if count == total else f"{found}; the first {count} are shown. {more}"


GREP = Tool(
    "grep",
    GrepCall,
    grep,
    lambda _: "Search files, skipping git-ignored ones. Hits are anchored rows: edit them with no read.",
    lambda _: (
        "Use grep to search file contents. Its rows can be edited with no read. To rename or rewrite at many places,"
        " grep, then send one replace_hits with the search id."
    ),
    record_of(
        text=STRING.schema,
        files=list_of(record_of(path=STRING.schema, matches=LINES_SCHEMA, lines=LINES_SCHEMA)),
        truncated=BOOLEAN.schema,
        id=STRING.schema,
    ),
)
