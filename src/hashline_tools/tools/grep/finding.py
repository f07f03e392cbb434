"""Where a query matches. Ripgrep on the disk only says where to look: a row's match is found in the row's own bytes."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from ...errors import Code, HashlineError, counted, first_few
from ...text.encoding import foreign_part
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from ...workspace.workspace import Workspace
from . import ripgrep
from .ripgrep import GAVE_UP, HEAD_BYTES, Hit, Query
from .scope import Scope

MOST_HITS = 10_000
_NAMES_LISTED = 3
_ELSEWHERE_SECONDS = 0.5
# A file that a directory search comes upon may be binary, or gone by now.
_PASSED_OVER = (Code.NOT_FOUND, Code.NOT_REGULAR_FILE, Code.NOT_TEXT, Code.PERMISSION_DENIED, Code.SANDBOX_DENIED)
# A byte that UTF-8 cannot have there.
_NOT_UTF8 = (
    r"(?-u:(?:^|[\x00-\x7F])[\x80-\xC1]|[\xF5-\xFF]|[\xC2-\xDF](?:$|[^\x80-\xBF]|[\x80-\xBF]{2})"
    r"|\xE0[\x80-\x9F]|\xED[\xA0-\xBF]|\xF0[\x80-\x8F]|\xF4[\x90-\xBF]|[\xE0-\xEF][\x80-\xBF]{3}|[\x80-\xBF]{4}"
    r"|(?:[\xE0-\xF4][\x80-\xBF]?|[\xF0-\xF4][\x80-\xBF]{2})(?:$|[^\x80-\xBF]))"
)
_UTF32_MARK = r"(?-u:^(?:\xFF\xFE\x00\x00|\x00\x00\xFE\xFF))"
# It matches the same bytes in every encoding that ripgrep does not decode.
_PLAIN_PATTERN = r"(?:[\w |,:;=<>/@\"'!%&~#-]|\\[^\w<>])+"
_WORD_EDGE = r"\\b(?:\{[a-z-]+\})?|(\\.)"  # the group passes over other escapes


class Finder:
    def __init__(self, workspace: Workspace, query: Query, limit: int) -> None:
        self.hits: dict[str, list[Hit]] = {}  # by ripgrep's name for the file
        self.is_complete = True  # or there are over MOST_HITS, and these are the first
        self._workspace, self._host, self._query, self._limit = workspace, workspace.host, query, limit
        self._named: dict[str, Scope] = {}
        self._guessed: set[str] = set()
        self._skipped: list[str] = []

    def search(self, scopes: Sequence[Scope]) -> None:
        self._named = {scope.path: scope for scope in scopes if scope.file}
        for scope in scopes:
            self._search_structure(scope) if self._query.structural else self._search_text(scope)
        if not self.hits and not self._query.structural:
            for scope in scopes:
                self._search_decoded(self._listed(scope, "--text", f"--regexp={_UTF32_MARK}"))
        self.hits = {name: self.hits[name] for name in sorted(self.hits, key=_path_order)}
        self.is_complete &= sum(map(len, self.hits.values())) <= MOST_HITS

    def opened(self) -> Iterator[tuple[str, OpenFile]]:
        """The files with hits, in order, each with its hits made true of the bytes that were loaded."""
        for name in list(self.hits):
            if (file := self._open(name)) and not all(_holds(file.text, hit) for hit in self.hits[name]):
                self.hits[name] = [hit for _, hit in self._in_files([(name, file)])]
            if file and self.hits[name]:
                yield name, file
            else:
                del self.hits[name]

    def lines(self) -> Iterator[tuple[str, int, bytes]]:
        """The whole first line of every hit."""
        for name, hits in self.hits.items():
            file = self._open(name) if any(len(hit.head) >= HEAD_BYTES for hit in hits) else None
            for line, _, _, start in hits:
                yield shown(name), line, file.text.utf8(line, line + 1)[0] if file else start.partition(b"\n")[0]

    def notes(self, scopes: Sequence[Scope]) -> list[str]:
        """What was passed over, or may have been misread."""
        notes = [f"Not searched: {cause}"[:300] for cause in self._skipped[:_NAMES_LISTED]]
        if self._skipped[_NAMES_LISTED:]:
            notes.append(f"Not searched: {counted(len(self._skipped) - _NAMES_LISTED, 'more file')}.")
        if missed := sorted(self._guessed - self.hits.keys()) if not self.hits else []:
            notes.append(
                f"Searched in a guessed encoding: {_some(missed)}. If that is wrong, set the encoding setting."
            )
        for scope in scopes if not self.hits else ():
            if not scope.file and (prefilter := self._prefilter()):
                flags = [*prefilter, *scope.flags_with_ignored, "--files-with-matches", "--line-buffered"]
                names, is_all = ripgrep.names(self._host, flags, scope.path, _ELSEWHERE_SECONDS)
                searched = set(self._listed(scope, *prefilter, raw=False)) if names else set()
                if others := sorted(name for name in names if name not in searched and scope.may_name(name)):
                    notes.append(
                        f'Ignored, hidden, linked or binary files may match: {_some(others)}. Name one as "path".'
                    )
                elif scope.glob_flags and not scope.has_files():
                    notes.append("No searched file fits the glob. It is a comma list, such as *.py,src/**.")
                elif not is_all:
                    notes.append('Ignored, hidden, linked and binary files were not searched. Name one as "path".')
        return notes

    def _search_text(self, scope: Scope) -> None:
        output, is_complete = self._first_hits(scope, MOST_HITS + 1)
        if not is_complete:
            # In path order ripgrep has one thread. But with many, which hits came first was chance.
            output, self.is_complete = self._first_hits(scope, self._limit + 1, "--sort=path")[0], False
        found = ripgrep.hits_in(output)
        found = {name: found[name] for name in scope.covered(found)}
        self.hits |= found
        if scope.file:
            file = self._open(scope.path)
            self._search_decoded([scope.path] if file and not _ripgrep_reads(file.text) else [])
            return
        misread = {name for name, hits in found.items() if hits[-1] is GAVE_UP or _look_misread(hits)}
        if telltale := _legacy_telltale(self._query):
            misread.update(self._listed(scope, *telltale))
        self._search_decoded(sorted(misread, key=_path_order))

    def _first_hits(self, scope: Scope, wanted: int, *order: str) -> tuple[bytes, bool]:
        most = wanted
        while True:
            output, is_complete = ripgrep.on_disk(self._host, self._query, [*scope.flags, *order], scope.path, most)
            counts = {} if is_complete else ripgrep.counts_in(output)
            if is_complete or sum(counts[name] for name in scope.covered(counts)) >= wanted:
                return output, is_complete
            most *= 4

    def _listed(self, scope: Scope, *flags: str, raw: bool = True) -> list[str]:
        if scope.file:
            return []
        arguments = [*scope.flags, *flags, *["--encoding=none"] * raw, "--files-with-matches"]
        return scope.covered(ripgrep.names(self._host, arguments, scope.path)[0])

    def _search_decoded(self, names: Sequence[str]) -> None:
        for name in names:
            self.hits.pop(name, None)
        files = ((name, file) for name in names if (file := self._open(name)))
        for name, hits in groupby(self._in_files(files), itemgetter(0)):
            self.hits[name] = [hit for _, hit in hits]

    def _search_structure(self, scope: Scope) -> None:
        from . import structure

        names = self._listed(scope, *self._prefilter() or ["--regexp=."], raw=False)
        searchable = structure.searchable(sorted(names, key=_path_order), self._open)
        self._search_decoded([scope.path] if scope.file else searchable)

    def _prefilter(self) -> list[str]:
        """Ripgrep's flags for text that every file with a match holds, if there is such text."""
        if not self._query.structural:
            return self._query.flags()
        from ...syntax.structural import required_word

        return [f"--regexp={word}"] if (word := required_word(self._query.pattern)) else []

    def _in_files(self, files: Iterable[tuple[str, OpenFile]]) -> Iterator[tuple[str, Hit]]:
        if not self._query.structural:
            return ripgrep.in_texts(self._host, self._query, ((name, file.text) for name, file in files), MOST_HITS + 1)
        from . import structure

        return structure.in_files(self._query.pattern, files, MOST_HITS + 1, self._skipped)

    def _open(self, name: str) -> OpenFile | None:
        scope = self._named.get(name)
        try:
            file = self._workspace.open(scope.file if scope and scope.file else self._host.resolve(shown(name)))
        except HashlineError as error:
            if scope or error.code not in (*_PASSED_OVER, Code.TOO_LARGE):
                raise
            self._skipped += [error.message] if error.code in (Code.TOO_LARGE, Code.PERMISSION_DENIED) else []
            return None
        if file.text.form.encoding.guessed:
            self._guessed.add(name)
        return file


def shown(name: str) -> str:
    return name.removeprefix(os.curdir + os.sep).replace(os.sep, "/")


def head_of(text: Text, line: int, stop: int) -> bytes:
    return text.head(line, HEAD_BYTES) if stop == line + 1 else text.plain(line, stop)


def _holds(text: Text, hit: Hit) -> bool:
    return hit.stop <= text.count and head_of(text, hit.line, hit.stop) == hit.head


def _ripgrep_reads(text: Text) -> bool:
    """Whether it sees the lines that we do."""
    encoding, bom, newline, _ = text.form
    as_is = bool(bom) and encoding.name.startswith("utf-16") if encoding.wide else encoding.name == "utf-8"
    return newline == b"\n" and (as_is or encoding.basis == "assumed")


def _legacy_telltale(query: Query) -> list[str]:
    """Ripgrep's flags for the files in which a search of the raw bytes could miss a match, if it could."""
    words = re.sub(_WORD_EDGE, lambda found: found[1] or "", query.pattern)
    if not words.isascii() or not (
        query.literal or re.fullmatch(_PLAIN_PATTERN, words.removeprefix("(?:").removesuffix(")"))
    ):
        return [f"--regexp={_NOT_UTF8}"]
    if query.literal or words == query.pattern:
        return []
    # Only the characters beside a word can be misjudged, and this is three times as fast.
    beside = rf"(?-u:[\x80-\xFF].?)(?:{words})|(?:{words})(?-u:[\x80-\xFF])"
    return Query(beside, ignore_case=query.ignore_case).flags()


def _look_misread(hits: list[Hit]) -> bool:
    starts = b"\n".join([hit.head for hit in hits if len(hit.head) < HEAD_BYTES or b"\r" in hit.head])
    return b"\r" in starts or (not starts.isascii() and foreign_part(starts) is not None)


def _path_order(path: str) -> list[bytes]:
    return os.fsencode(path).split(os.sep.encode())


def _some(names: Sequence[str]) -> str:
    return first_few(names, _NAMES_LISTED, shown, 300)
