"""Whose session a run of the command belongs to."""

import os

# What each agent puts in its shell's environment. An agent that another started inherits that one's too.
_AGENT_VARIABLES = (
    *("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "DSH_SESSION_ID", "PI_SESSION_ID"),
    *("QWEN_CODE_SESSION_ID", "QWEN_CODE_AGENT_ID"),
    *("OPENCODE_SESSION_ID", "OPENCODE_PID"),  # OpenCode 1 gives only its process
)


def session_name(chosen: str | None) -> str:
    agents = [f"{name}={value}" for name in _AGENT_VARIABLES if (value := os.environ.get(name))]
    return chosen or os.environ.get("HASHLINE_SESSION") or " ".join(agents) or "default"
