"""The same edits from one read, with and without a formatter in between, are judged alike."""

import random
import re
from collections import Counter

import pytest

from ..support.workspace import op

LINES = 14


def tidy(text, marks):
    """It touches only lines whose number has been named, so it stays near the session's edits."""
    broken = re.sub(rf"(?m)^( *)(v+(?:{marks})) = f\((x\w+)\)$", r"\1\2 = f(\n\1    \3,\n\1)", text)
    return re.sub(rf"(?m)^( *v+(?:{marks})) = '(\w+)'$", r'\1 = "\2"', broken)


def random_op(rng, at, name):
    first = rng.randint(1, LINES)
    last = min(first + rng.choice([0, 0, 1, 3]), LINES)
    span, typed = {"pos": at[first], "end": at[last]}, [" " * rng.choice([0, 4]) + f"v{name} = '{name}'"]
    edit = rng.choice(
        [
            op("move", **span, to=at[rng.randint(1, LINES)]),
            op("move", **span, to=at[rng.randint(1, LINES)]),
            op("wrap", **span, indent=4, before=[f"if {name}:"]),
            op("replace", **span, lines=typed),
            op("replace", **span, lines=[]),
            op("append", at[first], lines=typed),
            op("prepend", at[first], lines=typed),
            op("replace_text", at[first], old_text="v", new_text="vv"),
            op("undo"),
        ]
    )
    touched = range(first, last + 1) if "end" in edit else [first] * ("pos" in edit)
    return edit, [name, *map(str, touched)]


@pytest.mark.parametrize("stored", [False, True])
def test_a_formatter_changes_no_verdict_and_no_outcome(open_with, stored):
    verdicts = Counter()
    for seed in range(60 if stored else 250):
        rng = random.Random(seed)
        source = "".join(rng.choice([f"v{n} = 'q{n}'\n", f"v{n} = f(x{n})\n"]) for n in range(1, LINES + 1))
        plain, tidied = (open_with(source, f"{side}{seed}.py") for side in "ab")
        tidied.stored() if stored else None
        at, _ = plain.anchors(), tidied.anchors()
        for step in range(5):
            edit, touched = random_op(rng, at, f"n{step}")
            is_refused, after_formatter = (file.edit(edit, dry_run=True).is_error for file in (plain, tidied))
            assert is_refused == after_formatter, (seed, step)
            verdicts[is_refused] += 1
            if is_refused:
                break
            if any("No changes" in text for text in [file.applies(edit) for file in (plain, tidied)]):
                break
            tidied.write(tidy(tidied.data().decode(), "|".join(touched)))
            assert tidy(tidied.data().decode(), r"\w+") == tidy(plain.data().decode(), r"\w+"), (seed, step)
    assert min(verdicts[True], verdicts[False]) > 30
