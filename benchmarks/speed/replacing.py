"""One search and one `replace_hits` over many files, against the least that the job can cost."""

import itertools
import re
from collections.abc import Iterator

from . import editors, inputs, jobs
from .editors import Editor, WrongError
from .lab import US, Lab
from .race import race
from .report import Table, figure, verdict

WORDS, HITS_A_FILE, LINES, MOST = ("first_word", "other_word"), 10, 200, 3


def replace(lab: Lab) -> Iterator[Table]:
    columns = ["Files", "Others", US, "ripgrep", "Bare writes", "Over their sum", "Target", "Peak MB"]
    table = Table(f"Replacing {HITS_A_FILE} hits in each file", columns)
    files, source = 100 if lab.quick else 1000, inputs.python(LINES)
    for suffix, others in (".txt", 0), (".txt", 10 * files), (".py", 0):
        us, ripgrep = lab.library(), lab.command("ripgrep", editors.Ripgrep)
        hit = source._replace(lines=source.lines + [f"{WORDS[0]}({n})" for n in range(HITS_A_FILE)], suffix=suffix)
        for editor, index in itertools.product((us, ripgrep), range(files + others)):
            path = editor.directory / f"tree/{index % 50}/{index}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((hit if index < files else source).encode())
        floor = jobs.durable_write(ripgrep.directory, hit, files)
        ms, wrong = race(
            {US: _replacing(us, files), "search": jobs.grep(ripgrep, WORDS[0], "tree"), "writes": floor}, 0
        )
        if wrong:
            raise RuntimeError(f"{US} did not do the job: {wrong}")
        ratio = ms[US] / (ms["search"] + ms["writes"])
        times = map(figure, ms.values())
        judged = f"{figure(ratio)}x", verdict(f"at most {MOST}x", ratio <= MOST)
        table.add(f"{files:,} {suffix}", f"{others:,}", *times, *judged, figure(us.channel.peak_mb()))
    table.notes.append(
        f"Files have {LINES + HITS_A_FILE} lines, and the others hold no hit. The time covers the search, the refusal"
        " for unlisted hits and its `confirm`. The syntax check is on, so it parses each .py file."
    )
    yield table


def _replacing(us: Editor, files: int) -> jobs.Times:
    for old, new in itertools.cycle([WORDS, WORDS[::-1]]):
        us.channel.reset()
        replies = [us.grep(old, "tree")]
        for op in {"op": "replace_hits", "new_text": new}, {"op": "confirm"}:
            name = re.findall(r'(?:Search id: |"id":")(\w+)', replies[-1].text)[-1]
            replies.append(us.channel.call("edit", edits=[{**op, "id": name}]))
        written = sum(path.read_text().count(new) for path in us.directory.glob("tree/*/*"))
        if written != files * HITS_A_FILE:
            raise WrongError(f"replaced {written} hits")
        yield sum(reply.ms for reply in replies)
