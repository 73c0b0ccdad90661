"""How the known agents are started and installed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Protocol = Literal["acp", "pi", "a2a"]


@dataclass(frozen=True, slots=True)
class Preset:
    title: str
    command: tuple[str, ...]
    package: str
    sign_in: str
    protocol: Protocol = "acp"
    env: dict[str, str] = field(default_factory=dict)
    # The agent's own program, where `command` is an adapter that is installed apart from it.
    adapts: str = ""
    # The mode in which it asks before it acts.
    mode: str = ""
    # The flags and variables with which a user chooses a mode, other than by `mode`.
    mode_choices: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    # The `_meta` of the calls that open a conversation.
    meta: dict[str, Any] = field(default_factory=dict)
    # The variables that may hold an API key, if the agent has to be told to use one.
    key_variables: tuple[str, ...] = ()
    # What a user does if the agent starts without the mail tools.
    tools_fix: str = "check that its own settings allow an MCP server named turnwire"

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"


_HERE = Path(__file__).parent
_TOOLS_WAIT_MS = 30_000

PRESETS = {
    "opencode": Preset(
        "opencode",
        ("opencode", "acp"),
        "opencode-ai",
        "opencode auth login",
        env={"OPENCODE_PERMISSION": '{"bash": "ask", "edit": "ask", "webfetch": "ask"}'},
    ),
    "pi": Preset(
        "Pi",
        ("pi", "--mode", "rpc"),
        "@earendil-works/pi-coding-agent",
        "pi auth login PROVIDER",
        protocol="pi",
    ),
    "qwen": Preset(
        "Qwen Code",
        ("qwen", "--acp"),
        "@qwen-code/qwen-code",
        "qwen",
        env={
            # Otherwise the first prompt may go out before the mail tools have connected.
            "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",
            # Shows the mail tools, and stops the model calls that it makes after a turn's end.
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(_HERE / "qwen_defaults.json"),
            "QWEN_CODE_DISABLE_CRON": "1",
        },
        mode="default",
        mode_choices=("--approval-mode", "--yolo", "-y"),
    ),
    "claude": Preset(
        "Claude Code",
        ("claude-agent-acp",),
        "@agentclientprotocol/claude-agent-acp",
        "claude",
        env={
            "MCP_CONNECT_TIMEOUT_MS": str(_TOOLS_WAIT_MS),
            # Each of these calls the model between turns. The longest delay is 24 days.
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            "CLAUDE_AGENT_ACP_IDLE_COMPACT_DELAY_MS": str(2**31 - 1),
        },
        adapts="claude",
        mode="default",
        meta={"claudeCode": {"options": {"allowedTools": ["mcp__turnwire"]}}},
    ),
    "codex": Preset(
        "Codex",
        ("codex-acp",),
        "@agentclientprotocol/codex-acp",
        "codex login",
        # A goal starts turn after turn by itself.
        env={"CODEX_CONFIG": '{"features.goals": false}'},
        adapts="codex",
        mode="read-only",
        mode_choices=("INITIAL_AGENT_MODE",),
        meta={"mcpStartupAwaitTimeoutMs": _TOOLS_WAIT_MS},
        key_variables=("CODEX_API_KEY", "OPENAI_API_KEY"),
    ),
    "gemini": Preset(
        "Gemini CLI",
        ("gemini", "--acp"),
        "@google/gemini-cli",
        "gemini",
        mode="default",
        mode_choices=("--approval-mode", "--yolo", "-y"),
        # The flag replaces the user's own folder of policies, unless that is named too.
        args=("--policy", str(_HERE / "gemini_policy.toml"), "--policy", "~/.gemini/policies"),
        key_variables=("GEMINI_API_KEY",),
        tools_fix="it starts them only in a trusted folder: run `gemini` there, and trust it",
    ),
}
