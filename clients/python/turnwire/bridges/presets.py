"""How the known agents are started and installed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Protocol = Literal["acp", "pi"]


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
    # Lines that `turnwire init` adds to the agent's table.
    advice: str = ""

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"


PRESETS = {
    "opencode": Preset(
        "opencode",
        ("opencode", "acp"),
        "opencode-ai",
        "opencode auth login",
        advice=(
            "# opencode asks for nothing by default. This overrides its rules for these tools.\n"
            """env.OPENCODE_PERMISSION = '{"bash": "ask", "edit": "ask"}'\n"""
        ),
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
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(Path(__file__).with_name("qwen_defaults.json")),
        },
    ),
    "claude": Preset(
        "Claude Code",
        ("claude-agent-acp",),
        "@agentclientprotocol/claude-agent-acp",
        "claude",
        adapts="claude",
    ),
    "codex": Preset(
        "Codex", ("codex-acp",), "@agentclientprotocol/codex-acp", "codex login", adapts="codex"
    ),
    "gemini": Preset("Gemini CLI", ("gemini", "--acp"), "@google/gemini-cli", "gemini"),
}
