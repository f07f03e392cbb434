"""The examples for Python frameworks, each in the real one."""

import re
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from ..support.workspace import anchor_of, op, replace
from .desk import Conversation
from .formats import LAST_WORD, objects_in
from .model import Model
from .screen import Headless

EMPTY = {"string": "", "array": [], "integer": 0, "boolean": False}


def filled(value, schema):
    """As a strict schema makes a model send it: with every field."""
    if isinstance(value, list):
        return [filled(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema["properties"]
    blank = {name: EMPTY[fields[name]["type"]] for name in schema["required"]}
    return {name: filled(given, fields[name]) for name, given in {**blank, **value}.items()}


@pytest.mark.parametrize("framework", ["openai_agents", "pydantic_ai", "langchain"])
def test_an_agent_reads_edits_and_confirms(tmp_path, framework):
    (path := tmp_path / "m.py").write_text("def load():\n    pass\n")
    command = [sys.executable, Path(__file__).parents[2] / f"examples/with_{framework}.py", "scripted", "go"]
    with Model() as model:
        environment = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "dummy", "HOME": str(tmp_path)}
        environment |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
        with closing(Headless(command, cwd=tmp_path, env=environment)) as process:
            talk = Conversation(SimpleNamespace(prefix="", namespace=""), model, process)
            tools = {found["name"]: found for found in objects_in(talk.first["tools"]) if "parameters" in found}
            assert framework != "openai_agents" or tools["edit"]["strict"]

            def call(name, **arguments):
                return talk.call(name, **filled(arguments, tools[name]["parameters"]))

            line = anchor_of(call("read", file_path="m.py"), "    pass")
            path.write_text(path.read_text() + "\n\nload()\n")
            refusal = call("edit", file_path="m.py", edits=[replace(line, "    return 1")])
            call("edit", file_path="m.py", edits=[op("confirm", id=re.search(r'"id":"(\w+)"', refusal)[1])])
            search = re.search(r"id: (\w+)", call("grep", pattern="load"))[1]
            call("edit", file_path="m.py", edits=[op("replace_hits", id=search, new_text="fetch")])
            call("edit", file_path="n.py", edits=[op("create_file", lines=["import m"])])
            model.finish()
            assert process.shows(LAST_WORD)
    assert path.read_text() == "def fetch():\n    return 1\n\n\nfetch()\n"
    assert (tmp_path / "n.py").read_text() == "import m\n"
