"""Whole conversations with their expected outcomes. The file states its own format."""

import json
import re
from pathlib import Path

import pytest

from hashline_tools import Config, Session
from hashline_tools.hosts.store import DiskStore

CASES = json.loads((Path(__file__).parents[1] / "vectors/cases.json").read_text(encoding="utf-8"))["cases"]


def as_bytes(content):
    return bytes.fromhex(content["hex"]) if isinstance(content, dict) else content.encode()


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))


def filled(arguments, known):
    return json.loads(re.sub(r"\{([@#]\d+|id)\}", lambda found: known[found[1]], json.dumps(arguments)))


@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "stored"])
@pytest.mark.parametrize("case", CASES, ids=[f"{case['section']} {case['name']}" for case in CASES])
def test_case(tmp_path, case, stored):
    write(tmp_path, case["files"])
    config, known, session, life = Config(**case.get("config", {})), {}, None, 0
    for step in case["steps"]:
        write(tmp_path, step.get("outside", {}))
        if "restart" in step:
            session, life = None, life + 1
        if "tool" not in step:
            continue
        if stored or not session:
            session = Session(tmp_path, config, store=DiskStore(str(life), pytest.fail) if stored else None)
        result = session.call(step["tool"], filled(step["args"], known))
        assert step.get("code") in ("?", result.code, result.code and "*"), result.text
        for anchor, number, letters in re.findall(r"^((\d+)#([A-Z]+)):", result.text, re.MULTILINE):
            known = {f"@{number}": anchor, f"#{number}": letters, **known}
        if found := re.search(r'(?:"id":"|Search id: )(\w+)', result.text):
            known["id"] = found[1]
    for name, content in case.get("after", {}).items():
        assert (
            not (tmp_path / name).exists() if content is None else (tmp_path / name).read_bytes() == as_bytes(content)
        )
    for pattern in filled(case.get("says", []), known):
        assert re.search(pattern, result.text), result.text
    for pattern in case.get("never_says", []):
        assert not re.search(pattern, result.text), result.text
    if "flagged" in case:
        assert (result.is_error or "Warning" in result.text) == case["flagged"], result.text
