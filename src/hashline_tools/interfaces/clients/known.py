"""The clients. `.ci/clients` runs what is said here in each, but for Cursor."""

import re
from collections.abc import Mapping
from typing import Any

from .bans import codex_sandbox, gemini_policies, opencode_rules
from .bans.files import Permissions, ignore_files, set_up_in
from .record import READY, SERVER_NAME, Client, Entry, File, Hook, Items, Policy, Script, Value, at_home

_WRITERS = "(hashline_)?edit"
_MCP = f"mcp__{SERVER_NAME}__"
_ASK_AGENT = "ask the agent for Hashline's undo, or use git."

_claude_servers = File(".mcp.json", at_home(".claude.json", "~", "CLAUDE_CONFIG_DIR"))
_claude = File(".claude/settings.json", at_home("settings.json", "~/.claude", "CLAUDE_CONFIG_DIR"))
_claude_permissions = Permissions(
    "claude",
    _claude,
    _claude_servers,
    local=".claude/settings.local.json",
    managed=[
        f"{directory}/{name}"
        for directory in ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
        for name in ("managed-settings.json", "managed-settings.d/*.json")
    ],
    editors={"Edit", "Write"},
)
CLAUDE = Client(
    "claude",
    "Claude Code",
    announces="claude-code",
    programs=["claude"],
    sign=at_home("", "~/.claude", "CLAUDE_CONFIG_DIR"),
    server=Entry(_claude_servers, "mcpServers", {"alwaysLoad": True}),
    parts=[
        Items(_claude, ("enabledMcpjsonServers",), [SERVER_NAME], only_in_project=True),
        Items(_claude, ("permissions", "allow"), [_MCP + "{reader}"]),
        # Its read-only subagents lose its own editors, but keep every MCP tool.
        Hook(_claude, "PreToolUse", _MCP + _WRITERS, "plan", "arguments"),
        Hook(_claude, "PostToolUse", _MCP + _WRITERS, "diff", "arguments"),
        # At a terminal, it would send the first prompt while the server is still starting.
        Hook(_claude, "UserPromptSubmit", "", READY, "tool"),
    ],
    replacing=[Items(_claude, ("permissions", "deny"), ["Edit", "Write"])],
    bans=lambda call: [*_claude_permissions.bans(call), *set_up_in(call, ".claude/settings*.json", ".mcp.json")],
    page=lambda meta: {"read_max_bytes": 48_000},
    next_step="Restart it. It asks before an edit, until you allow the tool.",
    undo=f"Each edit shows its diff. /rewind does not restore these edits: {_ASK_AGENT}",
)


def _codex_page(meta: Mapping[str, Any]) -> dict[str, int]:
    """A model that is not in Codex's catalog gets a quarter of the room."""
    turn = meta.get("x-codex-turn-metadata")
    model = turn.get("model") if isinstance(turn, dict) else None
    is_known = not model or re.match(r"gpt-(?:5\.[5-9]|[6-9]|daybreak)", str(model))
    return {"read_max_bytes": 36_000 if is_known else 10_000}


CODEX = Client(
    "codex",
    "Codex",
    announces="codex",
    programs=["codex"],
    sign=at_home("", "~/.codex", "CODEX_HOME"),
    server=Entry(
        File(".codex/config.toml", at_home("config.toml", "~/.codex", "CODEX_HOME")),
        "mcp_servers",
        # Approval is safe, since the server keeps to the sandbox that Codex sends with each call.
        {"required": True, "omit_tools_from": ["deferred", "code_mode"], "default_tools_approval_mode": "approve"},
    ),
    replacing=[
        Hook(
            File(".codex/hooks.json", at_home("hooks.json", "~/.codex", "CODEX_HOME")),
            "PreToolUse",
            "apply_patch",
            "replace",
        )
    ],
    bans=codex_sandbox.bans,
    page=_codex_page,
    next_step="Restart it, and trust the project and any new hook when it asks.",
    undo=f"/diff shows the edits. To take one back, {_ASK_AGENT}",
)

OPENCODE = Client(
    "opencode",
    "OpenCode",
    announces="opencode",
    programs=["opencode"],
    sign=at_home("opencode", "~/.config", "XDG_CONFIG_HOME"),
    server=Script(
        File(".opencode/plugins/hashline.js", at_home("opencode/plugins/hashline.js", "~/.config", "XDG_CONFIG_HOME")),
        "opencode.js",
    ),
    bans=opencode_rules.bans,
    page=lambda meta: {"read_max_bytes": 48_000, "read_limit": 1900},
    next_step="Restart it.",
    undo="/diff shows the edits. /undo restores only files that git does not ignore.",
)

_gemini = File(".gemini/settings.json", at_home(".gemini/settings.json", "~", "GEMINI_CLI_HOME"))
_gemini_policy = File(".gemini/hashline.toml", at_home(".gemini/policies/hashline.toml", "~", "GEMINI_CLI_HOME"))
_GEMINI_POLICY = f"""
[[rule]]
mcpName = "{SERVER_NAME}"
toolName = ["read", "grep", "hashline_read"]
decision = "allow"
priority = 0

[[rule]]
mcpName = "{SERVER_NAME}"
toolName = ["edit", "hashline_edit"]
decision = "deny"
priority = 999
modes = ["plan"]
"""
_GEMINI_REPLACING = """
[[rule]]
toolName = ["replace", "write_file"]
decision = "deny"
priority = 999
modes = ["default", "autoEdit", "yolo"]
"""
GEMINI = Client(
    "gemini",
    "Gemini CLI",
    announces="gemini-cli",
    programs=["gemini"],
    sign=_gemini.user,
    server=Entry(_gemini, "mcpServers"),
    parts=[
        Policy(_gemini_policy, _GEMINI_POLICY, _GEMINI_REPLACING),
        # It does not look for a project's policies; and once it is given any, it stops looking for the user's.
        Items(_gemini, ("policyPaths",), ["~/.gemini/policies", _gemini_policy.project], only_in_project=True),
        Hook(_gemini, "AfterTool", f"mcp_{SERVER_NAME}_{_WRITERS}", "diff"),
    ],
    bans=lambda call: [
        *gemini_policies.bans(call, _gemini),
        *ignore_files(call, ".geminiignore"),
        *set_up_in(call, _gemini.project, _gemini_policy.project),
    ],
    page=lambda meta: {"read_max_bytes": 36_000},
    next_step="Restart it, and trust the folder. It asks before an edit, until you allow the tool.",
    undo=f"Each edit shows its diff. /rewind and /restore keep no record of these edits: {_ASK_AGENT}",
)

_qwen = File(".qwen/settings.json", at_home("settings.json", "~/.qwen", "QWEN_HOME"))
_qwen_permissions = Permissions(
    "qwen",
    _qwen,
    _qwen,
    managed=[
        f"{directory}/settings.json"
        for directory in ("/etc/qwen-code", "/Library/Application Support/QwenCode", "C:/ProgramData/qwen-code")
    ],
    editors={"Edit"},
)
QWEN = Client(
    "qwen",
    "Qwen Code",
    announces="qwen",
    programs=["qwen"],
    sign=_qwen.user,
    server=Entry(_qwen, "mcpServers", {"alwaysLoadTools": True}),
    parts=[
        Items(_qwen, ("permissions", "allow"), [_MCP + "{reader}"]),
        # Or, at a terminal, it sends its first request while servers are still starting.
        Value(_qwen, ("env", "QWEN_CODE_LEGACY_MCP_BLOCKING"), "1"),
        # Its plan mode lets through a tool that the user has allowed.
        Hook(_qwen, "PreToolUse", _MCP + _WRITERS, "plan"),
    ],
    replacing=[Items(_qwen, ("permissions", "deny"), ["Edit", "Write"])],
    bans=lambda call: [
        *_qwen_permissions.bans(call),
        *ignore_files(call, ".qwenignore", ".agentignore", ".aiignore"),
        *set_up_in(call, ".qwen/settings.json"),
    ],
    page=lambda meta: {"read_max_bytes": 24_000},
    next_step="Restart it, and approve the server if it asks. It asks before an edit, until you allow the tool.",
    undo=f"/diff shows the edits. /rewind and /restore keep no record of them: {_ASK_AGENT}",
)

PI = Client(
    "pi",
    "pi",
    announces="pi$",
    programs=["pi"],
    sign=at_home("", "~/.pi/agent", "PI_CODING_AGENT_DIR"),
    server=Script(
        File(".pi/extensions/hashline.js", at_home("extensions/hashline.js", "~/.pi/agent", "PI_CODING_AGENT_DIR")),
        "pi.js",
    ),
    page=lambda meta: {"read_max_bytes": 20_000},
    drops_instructions=True,
    takes_diff_as_data=True,
    next_step="Restart it, and trust the project if it asks.",
    undo=f"Each edit shows its diff. To take one back, {_ASK_AGENT}",
)

CURSOR = Client(
    "cursor",
    "Cursor",
    announces="cursor",
    programs=["cursor", "cursor-agent"],
    sign=at_home("", "~/.cursor"),
    server=Entry(
        File(".cursor/mcp.json", at_home("mcp.json", "~/.cursor")),
        "mcpServers",
        {"type": "stdio"},
        flags=["--root", "${workspaceFolder}"],
    ),
    replacing=None,
    bans=lambda call: [*ignore_files(call, ".cursorignore"), *set_up_in(call, ".cursor/*.json")],
    next_step="Enable the server in its MCP settings, and leave the approval of edit on. This set-up has not been run.",
    undo=f"Do not count on its review and checkpoints for these edits: {_ASK_AGENT}",
)

CLIENTS = {client.name: client for client in (CLAUDE, CODEX, OPENCODE, GEMINI, QWEN, PI, CURSOR)}


def announced_as(name: str) -> Client | None:
    return next((client for client in CLIENTS.values() if re.match(client.announces, name.lower())), None)
