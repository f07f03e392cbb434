"""The op that replaces what a search matched, in all its files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ....errors import Code, HashlineError, counted, invalid, quoted
from ....ledger.anchors import ANCHOR_PATTERN, Anchor
from ....text.substring import Patch
from ...arguments import STRING, listed, required, several
from ...tool import Offer
from ..draft import Draft
from ..op import ANCHOR, TEXT, Op
from ..plan import Plan
from ..suspects import check_typed

if TYPE_CHECKING:
    from ...grep.ripgrep import Query
    from ...grep.searches import FileHits, Search
    from ..template import Template

_FILES_LISTED = 100
_FILES_IN_RESULT = 12


class _Found(NamedTuple):
    """A hit as it is now."""

    line: int
    head: int  # the digest by which it is known
    matches: Sequence[Any]


class ReplaceHits(Op):
    name = "replace_hits"
    usage = "Replaces every match of a grep, by its search id. $1 or $NAME is a group; skip lists path:12#PK."
    needs_file = False
    id = required(STRING)
    new_text = required(TEXT, keeps_empty=True)
    skip = listed(several(STRING))

    @classmethod
    def is_offered(cls, offer: Offer) -> bool:
        return offer.searches

    def lower(self, plan: Plan) -> None:
        from ...grep import searches
        from .. import rewriting
        from ..template import Template

        search = searches.recall(plan.workspace, self.id)
        template, skips = Template(self.new_text, search.query), self._skips(plan)
        files = self._to_judge(plan, search, bool(skips))
        recorded = {
            draft: hits for path, hits in files.items() if (draft := plan.usable_draft(path, "Run grep again."))
        }
        if strays := skips.keys() - {draft.file.target.key for draft in recorded}:
            raise invalid(f'"skip" has {skips[min(strays)][0].name} in a file without hits. Write it as path:12#PK.')
        find, patches = (_in_structure, rewriting.patches) if search.query.structural else (_in_text, _text_patches)
        found, counts = dict(find(plan, search.query, template, list(recorded))), Counter[str]()
        lines = 0
        for draft, hits in recorded.items():
            kept = _still_there(plan, draft, hits, found.get(draft, []), skips.get(draft.file.target.key, []))
            lines += len(kept)
            for patch in patches(plan, draft, [match for hit in kept for match in hit.matches], template):
                if draft.text.form.encoding.guessed:
                    draft.encode([patch.new])
                plan.patch(draft, patch, shows_rows=False)
                counts[draft.file.name] += 1
            if kept and len(counts) == 1:
                check_typed(plan, self, draft, self.new_text.split("\n"), None, search.query.pattern.split("\n"))
        change = f"{counted(counts.total(), 'match', 'es')} in {counted(len(counts), 'file')}"
        change += f", on {counted(lines, 'line')}" * (lines < counts.total())  # which is what grep counted
        plan.summaries.append(
            f"{'Would replace' if plan.is_dry_run else 'Replaced'} {change}: {_by_file(counts, _FILES_IN_RESULT)}"
        )

    def _to_judge(self, plan: Plan, search: "Search", has_skips: bool) -> Mapping[str, "FileHits"]:
        """A call that must be confirmed anyway opens the files that were not listed only then."""
        counts = {path: len(hits.lines) for path, hits in search.files.items()}
        total, shown = sum(counts.values()), sum(len(hits.listed) for hits in search.files.values())
        if shown == total or (doubt := ("unlisted", self.id)) in plan.problems.waived:
            return search.files
        message = f"the search listed only {shown} of its {total:,} hits, which are in {counted(len(counts), 'file')}: "
        plan.problems.add(Code.NOT_OBSERVED, message + _by_file(counts, _FILES_LISTED), doubt=doubt)
        return {
            path: hits for path, hits in search.files.items() if hits.listed or has_skips or search.query.structural
        }

    def _skips(self, plan: Plan) -> dict[str, list[Anchor]]:
        skips: dict[str, list[Anchor]] = {}
        for written in self.skip:
            parts = re.fullmatch(rf"(?is)(?:(.*?):)??\s*({ANCHOR_PATTERN})(?:[: ].*)?", written[:5000].strip())
            if not parts or not (path := parts[1] or self.file_path):
                raise invalid(f'"skip" has {quoted(written)}, which is not path:12#PK.')
            skips.setdefault(plan.workspace.host.resolve(path).key, []).append(ANCHOR.parse("skip", parts[2]))
        return skips


def _still_there(plan: Plan, draft: Draft, hits: "FileHits", found: list[_Found], skips: list[Anchor]) -> list[_Found]:
    """The hits to replace. They may have moved, but each must have the text that the search found.

    One that was listed must also be the very line, since its anchor says which that is.
    """
    from ...grep.searches import digest

    ledger, wanted, by_line = draft.file.ledger, dict(enumerate(hits.starts)), {hit.line: hit for hit in found}
    for anchor in dict.fromkeys(skips):
        issue = ledger.issued.find(anchor)
        line = ledger.identity.line_of(issue.line_id) if issue else None
        now = by_line.pop(line, None) if line is not None else None
        if anchor.key in hits.listed:
            wanted.pop(hits.listed[anchor.key][0], None)
        elif now and (equal := [index for index, start in wanted.items() if start == now.head]):
            del wanted[min(equal, key=lambda index: abs(hits.lines[index] - now.line))]
        else:
            raise invalid(f'"skip" has {anchor.name}, which is no hit of this search in {draft.file.name}.')
    expected, present = Counter(wanted.values()), Counter(hit.head for hit in by_line.values())
    kept = [hit for hit in by_line.values() if hit.head in expected]
    whole_lines = {digest(draft.text.utf8(hit.line, hit.line + 1)[0]) for hit in kept if hits.listed}
    kept_ids = {ledger.identity.id_at(hit.line) for hit in kept if hits.listed}
    changed = []
    for name, (index, whole) in hits.listed.items():
        issue = ledger.issued.find(ANCHOR.parse("hit", name))
        if index in wanted and (whole not in whole_lines or (issue and issue.line_id not in kept_ids)):
            changed.append(index)
    # Of equal hits that were not listed, only their number tells.
    explained = Counter(wanted[index] for index in changed)
    changed += [
        index for index, start in wanted.items() if expected[start] - present[start] not in (0, explained[start])
    ]
    if changed:
        lines = ", ".join(str(hits.lines[index] + 1) for index in sorted(set(changed))[:10])
        message = f"a hit has changed, gone or been copied since the search (line {lines} then). Run grep again."
        plan.problems.add(Code.STALE_ANCHOR, message, draft.file)
    draft.find.aims += [(hit.line, hit.line + 1) for hit in kept[:3]]
    return kept


def _in_text(
    plan: Plan, query: "Query", template: "Template", drafts: list[Draft]
) -> Iterator[tuple[Draft, list[_Found]]]:
    from ...grep import finding, ripgrep, searches

    matches = ripgrep.matches(plan.workspace.host, query, ((draft, draft.text) for draft in drafts), template.groups)
    for draft, pairs in groupby(matches, itemgetter(0)):
        found = []
        for line, on_line in groupby((match for _, match in pairs), itemgetter(0)):
            found.append(_Found(line, searches.digest(finding.head_of(draft.text, line, line + 1)), list(on_line)))
        yield draft, found


def _text_patches(plan: Plan, draft: Draft, matches: Sequence[Any], template: "Template") -> Iterator[Patch]:
    for line, column, text, groups in matches:
        yield Patch(line, column, text, template.filled([group.decode() for group in groups]))


def _in_structure(
    plan: Plan, query: "Query", template: "Template", drafts: list[Draft]
) -> Iterator[tuple[Draft, list[_Found]]]:
    from ....syntax.languages import Unparsable
    from ...grep import searches, structure

    for draft in drafts:
        try:
            hits = structure.hits_of(draft.file, structure.find(query.pattern, draft.file))
        except Unparsable as error:
            raise HashlineError(Code.STALE_ANCHOR, f"{draft.file.name} cannot be searched now: {error}.") from None
        yield draft, [_Found(hit.line, searches.digest(hit.head), matches) for hit, matches in hits]


def _by_file(counts: Mapping[str, int], most: int) -> str:
    names = ", ".join(f"{name} ({count})" for name, count in list(counts.items())[:most])
    shown = names if len(names) <= 35 * most else names[: 35 * most].rpartition("), ")[0] + ")"
    rest = len(counts) - (shown.count("), ") + 1)
    return shown + (f" and {counted(rest, 'more file')}." if rest > 0 else ".")
