"""The example agent, against a scripted model on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from ..support.workspace import op, rows


def calling(name, arguments):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def renaming(anchors):
    edit = op("replace_text", at=anchors, old_text="load", new_text="fetch")
    return calling("edit", {"file_path": "m.py", "edits": [edit]})


def next_message(request):
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read", "edit", "grep"]
    last = request["messages"][-1]
    if last["role"] == "user":
        return calling("grep", {"pattern": "load"})
    if last["tool_call_id"] == "grep":
        return renaming([rows(last["content"])[0][0], "5"])
    if last["content"].startswith("[INVALID_ARGS]"):
        return renaming([anchor for anchor, _ in rows(request["messages"][3]["content"])])
    return {"role": "assistant", "content": "Renamed."}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200 if self.path == "/v1/chat/completions" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": next_message(request)}]}).encode())


def test_the_example_renames_a_function_and_survives_a_refusal(tmp_path):
    (tmp_path / "m.py").write_text("def load():\n    pass\n\n\nload()\n")
    example = Path(__file__).parents[2] / "examples" / "agent_loop.py"
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        command = [sys.executable, example, "Rename", "--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
        environment = {**os.environ, "no_proxy": "127.0.0.1", "OPENAI_API_KEY": "scripted"}
        output = subprocess.check_output([*command, "--model", "m"], cwd=tmp_path, env=environment, timeout=60)
        server.shutdown()
    assert output.strip() == b"Renamed."
    assert (tmp_path / "m.py").read_text() == "def fetch():\n    pass\n\n\nfetch()\n"
