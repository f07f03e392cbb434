"""A running client: without a terminal, or in one that tmux provides."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile


class _Running:
    def shows(self, *texts):
        deadline = time.monotonic() + 30
        while not (found := all(text in self.text() for text in texts)) and time.monotonic() < deadline:
            time.sleep(0.2)
        return found


class Headless(_Running):
    def __init__(self, command, **place):
        self._log = TemporaryFile()  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        self._process = subprocess.Popen(command, start_new_session=True, **streams, **place)

    def is_running(self):
        return self._process.poll() is None

    def text(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode(errors="replace")

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._log.close()


class Screen(_Running):
    def __init__(self, command, **place):
        self._place = place
        self._tmux("new-session", "-d", "-x", "160", "-y", "100", *command, ";", "set", "remain-on-exit", "on")

    def is_running(self):
        return self._tmux("display", "-p", "#{pane_dead}").strip() == "0"

    def text(self):
        return "\n".join(filter(str.strip, self._tmux("capture-pane", "-p").split("\n")))

    def answer(self, text, keys):
        assert self.shows(text)
        time.sleep(1.5)  # or the keys count as pasted
        self._tmux("send-keys", keys)

    def close(self):
        self._tmux("kill-server")

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "../tmux", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=30, **self._place).stdout
