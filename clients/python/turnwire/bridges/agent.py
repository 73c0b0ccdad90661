"""What a hosted session and the driver of its agent's protocol ask of each other."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Protocol

from turnwire.bridges.process import Process


class AgentRefused(Exception):
    """The agent is alive and said no. Another attempt would get the same answer."""


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    action: str = ""
    # The kind of tool, if it asks to use one.
    permission: str = ""
    options: tuple[str, ...] = ()
    deadline: float | None = None
    # The text that a shell would run, if the tool is a shell, and the folder if the call names one.
    command: str = ""
    cwd: str = ""


@dataclass(frozen=True, slots=True)
class Decision:
    approved: bool
    option: str = ""
    text: str = ""
    # The standing rule that decided, such as "allow: git status", if no approver was asked.
    rule: str = ""


@dataclass(frozen=True, slots=True)
class Launch:
    """Where an agent works, and how it starts its mail tools."""

    worktree: Path
    tools_command: tuple[str, ...]
    tools_env: dict[str, str]
    start_seconds: float
    # What a user does about missing credentials.
    sign_in: str


class Host(Protocol):
    def output(self, text: str) -> None:
        """Stream text to watchers."""

    def tool_started(self, headline: str) -> None:
        """Tell watchers of a tool call."""

    async def decide(self, question: Question) -> Decision | None:
        """Put a question to an approver. None means that no turn is there to ask it."""

    async def boundary(self) -> tuple[list[str], str]:
        """Mark a safe point. Return the steering prompts and the notice."""

    def wants_turn(self) -> None:
        """The agent has work of its own, held at the gate."""

    def acted_unowned(self, activity: str) -> None:
        """The agent acted without an admitted turn."""


class Agent(ABC):
    """One conversation, in one process. Its methods raise AgentRefused or ProcessLost."""

    # What `restore` needs to find this conversation again.
    conversation = ""
    # As the agent reports it.
    model = ""
    # What the agent has begun by itself and waits to be admitted for.
    own_work: str | None = None

    def __init__(self, process: Process, launch: Launch, host: Host) -> None:
        self.process = process
        self.launch = launch
        self.host = host

    @abstractmethod
    async def restore(self, conversation: str) -> bool:
        """Open a conversation, a new one if need be. Return whether it is the one named."""

    @abstractmethod
    async def configure(self, model: str, mode: str) -> None:
        """Switch to a model and a mode. An empty one stays as it is."""

    @abstractmethod
    async def run(self, prompt: str | None, notice: str) -> str:
        """Run a prompt, or with None the agent's own work, and return the final answer."""

    @abstractmethod
    async def cancel(self) -> None:
        """Stop the run, or refuse the agent's own work, and return once the agent is idle."""

    def _check_offered(self, setting: str, value: str, offered: list[str]) -> None:
        if value not in offered:
            nearest = ", ".join(get_close_matches(value, offered, n=8, cutoff=0)) or "none"
            raise AgentRefused(
                f"{self.process.name} has no {setting} {value!r}. The nearest it offers: {nearest}"
            )
