"""How each client is started offline. Nothing here sets Hashline up: that is left to `hashline install`."""

import json
import os
from pathlib import Path

PRIVATE, FROZEN = "private/plan.txt", "frozen.txt"  # the user's rules ban reading the one, and editing the other
RULES = {"permissions": {"deny": ["Read(./private/**)", f"Edit(/{FROZEN})"]}}
ASKING_FOR_DIFF = ("", "/diff"), ("/diff", "Enter")


def packages():
    return Path(os.environ["CLIENT_PACKAGES"])


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


class Agent:
    client = ""  # as `hashline install` names it
    program = ""  # among the packages
    prefix, namespace = "mcp__hashline__", ""
    headless, interactive = ("-p", "go"), ("go",)
    approving = ()  # what a headless run needs to let our edit through
    accepting_edits = ()  # the mode in which the client's own editors run unasked
    planning = None
    editors = frozenset()
    bans = (PRIVATE, FROZEN)
    diff_keys = ()  # each typed once the screen shows a text, where a diff does not come by itself

    def __init__(self, home, project):
        self.home, self.project = home, project

    def environment(self, url):
        raise NotImplementedError

    def prepare(self):
        """The user's own settings, and trust in the project."""

    def ban_files(self):
        """The user's rules for `bans`."""

    def approve_server(self, run):
        """Answer what the client asks about a project's new server."""

    def command(self, *arguments):
        return [str(packages() / self.program), *arguments]


class Claude(Agent):
    client = "claude"
    program = "claude/node_modules/@anthropic-ai/claude-code-linux-x64/claude"
    approving = ("--allowedTools", "mcp__hashline__edit")
    planning = ("--permission-mode", "plan")
    editors = frozenset({"Edit", "Write"})

    def environment(self, url):
        quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
        scratch = {"CLAUDE_CODE_TMPDIR": str(self.home.with_name("tmp"))}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **scratch, **dict.fromkeys(quiet, "1")}

    def prepare(self):
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
        put(self.home / ".claude.json", {**state, "projects": {str(self.project): {"hasTrustDialogAccepted": True}}})
        put(self.home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})

    def ban_files(self):
        put(self.project / ".claude/settings.json", RULES)


class Codex(Agent):
    client = "codex"
    program = "codex/node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"
    prefix, namespace = "", "mcp__hashline"
    headless = ("exec", "go")
    planning = ("--sandbox", "read-only")
    bans = (PRIVATE, FROZEN, "notes.draft")
    diff_keys = ASKING_FOR_DIFF

    def environment(self, url):
        self._provider = f'model_providers.scripted={{name="s",base_url="{url}/v1",env_key="KEY",wire_api="responses"}}'
        return {"KEY": "dummy"}

    def command(self, *arguments):
        return super().command(*arguments, "-c", self._provider, "-c", "model_provider=scripted")

    def prepare(self):
        off = [
            "check_for_update_on_startup",
            "analytics.enabled",
            "feedback.enabled",
            "features.plugins",
            "features.apps",
        ]
        lines = [*(f"{key} = false" for key in off), 'web_search = "disabled"']
        lines += [f"[projects.{json.dumps(str(self.project))}]", 'trust_level = "trusted"']
        put(self.home / ".codex/config.toml", "\n".join([*lines, ""]))

    def ban_files(self):
        settings = (self.home / ".codex/config.toml").read_text()
        lines = ['default_permissions = "mine"', settings, "[permissions.mine.filesystem]", '":root" = "read"']
        access = {"": "write", "private": "deny", FROZEN: "read", "**/*.draft": "deny"}
        lines += [f'{json.dumps(str(self.project / name))} = "{given}"' for name, given in access.items()]
        put(self.home / ".codex/config.toml", "\n".join([*lines, ""]))


class OpenCode1(Agent):
    client = "opencode"
    program = "opencode1/node_modules/opencode-linux-x64/bin/opencode"
    prefix = "hashline_"
    headless, interactive = ("run", "go"), ("--prompt", "go")
    planning = ("--agent", "plan")
    editors = frozenset({"edit", "write"})
    diff_keys = ASKING_FOR_DIFF

    def environment(self, url):
        config = {"model": "scripted/m", "share": "disabled", **self._provider({"baseURL": f"{url}/v1", "apiKey": "-"})}
        put(self.home / ".config/opencode/opencode.json", config)
        off = [f"OPENCODE_DISABLE_{name}" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")]
        return {"npm_config_offline": "true", "PWD": str(self.project), **dict.fromkeys(off, "1")}

    def _provider(self, options):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        return {"autoupdate": False, "enabled_providers": ["scripted"], "provider": {"scripted": provider}}

    def ban_files(self):
        put(self.project / "opencode.json", {"permission": {"read": {"private/*": "deny"}, "edit": {FROZEN: "deny"}}})


class OpenCode2(OpenCode1):
    program = "opencode2/node_modules/@opencode/cli-linux-x64/bin/opencode"
    headless, interactive = ("run", "--standalone", "go"), ("--standalone", "--prompt", "go")

    def _provider(self, options):
        provider = {"package": "aisdk:@ai-sdk/openai-compatible", "settings": options, "models": {"m": {}}}
        return {"update": "disable", "providers": {"scripted": provider}}


class Gemini(Agent):
    client = "gemini"
    program = "gemini/node_modules/.bin/gemini"
    prefix = "mcp_hashline_"
    interactive = ("-i", "go")
    approving = ("--allowed-mcp-server-names", "hashline")
    accepting_edits = ("--approval-mode", "auto_edit")
    planning = ("--approval-mode", "plan")
    editors = frozenset({"replace", "write_file"})

    def environment(self, url):
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def prepare(self):
        settings = {**_quiet("gemini-api-key"), "model": {"name": "gemini-2.5-pro"}}
        put(self.home / ".gemini/settings.json", settings)

    def ban_files(self):
        put(self.project / ".geminiignore", "private/\n")
        rule = f'toolName = "replace"\nargsPattern = "{FROZEN}"\ndecision = "deny"\npriority = 100\n'
        shell = 'toolName = "run_shell_command"\ndecision = "deny"\npriority = 100\n'
        put(self.home / ".gemini/policies/mine.toml", f"[[rule]]\n{rule}[[rule]]\n{shell}")


class Qwen(Agent):
    client = "qwen"
    program = "qwen/node_modules/.bin/qwen"
    interactive = ("-i", "go")
    approving = ("--allowed-tools", "mcp__hashline__edit")
    accepting_edits = ("--approval-mode", "auto-edit")
    planning = ("--approval-mode", "plan")
    editors = frozenset({"edit", "write_file"})
    diff_keys = (*ASKING_FOR_DIFF, ("Enter view", "Enter"))

    def environment(self, url):
        return {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "m"}

    def prepare(self):
        settings = {
            **_quiet("openai"),
            "memory": {"enableManagedAutoMemory": False},
            "tools": {"approvalMode": "default"},
        }
        put(self.home / ".qwen/settings.json", settings)

    def ban_files(self):
        put(self.project / ".qwen/settings.json", RULES)

    def approve_server(self, run):
        run(self.command("mcp", "approve", "hashline"))


class Pi(Agent):
    client = "pi"
    program = "pi/node_modules/.bin/pi"
    editors = frozenset({"edit", "write"})
    bans = ()

    def environment(self, url):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}
        put(self.home / ".pi/agent/models.json", {"providers": {"scripted": provider}})
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}

    def command(self, *arguments):
        return super().command("--model", "scripted/m", "--approve", *arguments)


def _quiet(login):
    return {
        "security": {"auth": {"selectedType": login}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }


AGENTS = {agent.__name__.lower(): agent for agent in (Claude, Codex, OpenCode1, OpenCode2, Gemini, Qwen, Pi)}
