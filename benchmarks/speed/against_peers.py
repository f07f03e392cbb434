"""The groups that compare Hashline with a peer, and their targets."""

import itertools
import statistics
from collections.abc import Iterator
from functools import partial

from . import editors, inputs, jobs
from .comparison import Comparison, Targets
from .document import Document
from .lab import US, Lab
from .race import race
from .report import Table, figure, verdict

SIZES = (100, 2_000, 20_000, 200_000, 1_000_000)
READ: Targets = {2_000: 1, 20_000: 2, 200_000: 4}
REPEATED: Targets = {2_000: 4, 200_000: 0}
ONE_OP: Targets = {2_000: 1, 20_000: 5, 200_000: 10}
MANY_OPS: Targets = {2_000: 0.7, 20_000: 2, 200_000: 6}
DSH_READ: Targets = {2_000: 1, 20_000: 1.2, 200_000: 2}
DSH_EDIT: Targets = {2_000: 0.8, 20_000: 1.5, 200_000: 2}
NEAR_RIPGREP, MCP_EXTRA_MS = 1 / 1.2, 0.5
RARE, COMMON = "_tuplegetter", "self"

_last_page = partial(jobs.read, last=True)
_reread = partial(jobs.read, fresh=False)
_many_ops = partial(jobs.edit, ops=100)


def read(lab: Lab) -> Iterator[Table]:
    against = Comparison(lab, "Library: a 200-line page", lab.library(), lab.library_peers())
    against.run("first read, first page", jobs.read, SIZES, READ)
    against.run("first read, last page", _last_page, SIZES[1:], READ)
    against.run("repeated read, first page", _reread, SIZES, REPEATED)
    against.run("repeated read, last page", partial(_last_page, fresh=False), SIZES[1:])
    yield against.table


def edit(lab: Lab) -> Iterator[Table]:
    against = Comparison(lab, "Library: edits", lab.library(), lab.library_peers())
    against.run("one op", jobs.edit, SIZES, ONE_OP, writes=1)
    against.run("100 ops", _many_ops, SIZES[1:], MANY_OPS, writes=1)
    against.run("one op in each of 5 files", partial(jobs.edit, files=5), SIZES[1:3], writes=5)
    against.run("refusal", jobs.refusal, SIZES[1:4])

    edits = 100 if lab.quick else 1_000
    against.run(f"one op after {edits:,} edits", partial(_late, against.us, edits), SIZES[1:3], ONE_OP, writes=1)
    against.us, against.peers = lab.library(recover=True), [peer for peer in against.peers if peer.name == "oh-my-pi"]
    against.run("recovery after an outside change", jobs.recovery, SIZES[1:4], writes=1)
    against.table.notes.append("No peer calls fsync. Of the peers, only oh-my-pi follows a line that has moved.")
    yield against.table


def syntax(lab: Lab) -> Iterator[Table]:
    exhash = lab.exhash()
    against = Comparison(lab, "Library: a .py file, which is parsed", lab.library(), lab.oh_my_pi())
    # 10,000 lines, because Hashline does not check a file over 512 KiB.
    against.run("one op, peer parses", jobs.edit, (100, 2_000, 10_000), {2_000: 10}, make=inputs.python, writes=1)
    against.run("100 ops, peer parses", _many_ops, (2_000, 10_000), {2_000: 2}, make=inputs.python, writes=1)
    against.peers = [exhash, *lab.edit_server()]
    against.run("one op, peer does not parse", jobs.edit, (2_000,), make=inputs.python, writes=1)
    against.peers = [exhash]
    against.run("outline", jobs.outline, SIZES[1:3], make=inputs.python)
    against.run("repeated outline", partial(jobs.outline, fresh=False), SIZES[1:3], REPEATED, make=inputs.python)
    against.table.notes.append("Hashline parses the whole file for an outline, but shows at most 50 KiB of it.")
    yield against.table


def files(lab: Lab) -> Iterator[Table]:
    against = Comparison(lab, "Library: other kinds of file", lab.library(), lab.library_peers())
    for kind, make in ("CRLF", inputs.crlf), ("CJK", inputs.cjk), ("repetitive", inputs.repetitive):
        against.run(f"{kind}, first read", jobs.read, SIZES[2:4], READ, make=make)
        against.run(f"{kind}, one op", jobs.edit, SIZES[2:4], ONE_OP, make=make, writes=1)
    against.run("minified, first read", jobs.read, SIZES[2:4], make=inputs.minified)
    against.run("minified, one op", jobs.edit, SIZES[2:4], make=inputs.minified, writes=1)
    against.table.notes.append("A minified file joins every 1,000 lines into one, and its page is one such line.")
    yield against.table


def pair(lab: Lab) -> Iterator[Table]:
    us = lab.library(editors.HashlinePair, protocol="revision")
    against = Comparison(lab, "Library: hashline_read and hashline_edit", us, lab.library_peers())
    against.run("hashline_read", jobs.read, SIZES[:3])
    against.run("hashline_edit", jobs.edit, SIZES[:3], writes=1)
    yield against.table


def grep(lab: Lab) -> Iterator[Table]:
    against = Comparison(lab, "Library: grep", lab.library(), [lab.command("ripgrep", editors.Ripgrep)])
    _greps(against, NEAR_RIPGREP)
    against.table.notes.append("Bare ripgrep prints every match; Hashline stops at 50.")
    yield against.table


def command(lab: Lab) -> Iterator[Table]:
    us, exhash = lab.command(US, editors.HashlineCommand), lab.command("exhash", editors.ExhashCommand)
    against = Comparison(lab, "Command, whole process", us, [exhash])
    against.run("command read", jobs.read, SIZES, {0: 2})
    against.run("command edit", jobs.edit, SIZES, {0: 2}, writes=1)
    edits = 10 if lab.quick else 300
    against.run(f"command edit after {edits} edits", partial(_late, us, edits), SIZES[1:2], {0: 2}, writes=1)
    yield against.table


def mcp(lab: Lab) -> Iterator[Table]:
    us, empty = lab.mcp(), lab.mcp_empty()
    against = Comparison(lab, "MCP, round trip", us, lab.mcp_peers(), lab.mcp_reference())
    against.run("MCP read", _reread, SIZES)
    against.run("MCP edit", jobs.edit, SIZES, {20_000: 2}, writes=1)
    yield against.table

    name = Document(us, inputs.code(10)).name

    def small_calls(editor: editors.Editor) -> jobs.Times:
        while True:
            yield jobs.showing(editor.read(name, 1, 10))

    ms = race({editor.name: small_calls(editor) for editor in (us, empty)}, lab.seconds).ms
    extra = ms[US] - ms[empty.name]
    table = Table("MCP, a small call", ["Work", US, "Empty server, same SDK", "Extra", "Target"])
    judged = verdict(f"at most {MCP_EXTRA_MS}", extra <= MCP_EXTRA_MS)
    table.add("read a 10-line file", figure(ms[US]), figure(ms[empty.name]), figure(extra), judged)
    yield table


def dsh(lab: Lab) -> Iterator[Table]:
    lab.seconds *= 3  # each call takes a whole turn
    against = Comparison(lab, "Inside DSH", lab.dsh(), [lab.dsh_stock()], median=statistics.median_grouped)
    against.run("DSH read", _reread, SIZES, DSH_READ)
    against.run("DSH edit", jobs.edit, SIZES, DSH_EDIT, writes=1)
    _greps(against, None)
    against.table.notes.append("DSH's clock counts whole milliseconds, so these medians are interpolated.")
    yield against.table


def _late(us: editors.Editor, edits: int, editor: editors.Editor, source: inputs.Source) -> jobs.Times:
    if editor is us:  # the peers keep no history, or four versions
        return itertools.islice(jobs.session(editor, source), edits, None)
    return jobs.edit(editor, source)


def _greps(against: Comparison, rare_target: float | None) -> None:
    contenders, times = [against.us, *against.peers], []
    for editor in contenders:
        # An empty .git makes the copy a repository, so the checkout's ignore rules do not hide it.
        (editor.directory / ".git").mkdir()
        count = inputs.copy_tree(editor.directory / "tree")
    for kind, word, target in ("rare", RARE, rare_target), ("common", COMMON, None):
        entries = {editor.name: jobs.grep(editor, word, "tree") for editor in contenders}
        times.append(against.row(f"grep, {kind} word", None, entries, target).ms.get(US))
    against.table.notes.append(f"grep looks for `{RARE}` and `{COMMON}` in the standard library's {count:,} files.")
    rare, common = times
    if rare and common:
        against.table.rows[-1][against.table.columns.index("Target")] = verdict("under the rare word", common < rare)
