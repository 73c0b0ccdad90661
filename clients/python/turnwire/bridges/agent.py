"""What a hosted session and the driver of its agent's protocol ask of each other."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Protocol

from turnwire import Artifact
from turnwire._pieces import Recordable
from turnwire.bridges.answer import Answer
from turnwire.bridges.attachments import Image
from turnwire.bridges.presets import Preset
from turnwire.bridges.process import Process


class AgentRefused(Exception):
    """The agent is alive and said no. `cause` is its own error, without its logs."""

    def __init__(self, message: str, *, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message


class Unfinished(AgentRefused):
    """This request cannot be answered, though the agent is fit for the next one."""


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
    env: Mapping[str, str]
    preset: Preset | None
    # The mode in which it asks before it acts, unless the user has chosen otherwise.
    asking_mode: str
    # The program is the preset's own, so it must offer that mode.
    is_stock: bool
    # The commands that a `deny` rule may cover, as Claude Code and Qwen Code write such patterns.
    must_ask: tuple[str, ...]


class Host(Protocol):
    # What the agent has said so far in this turn.
    answer: Answer

    def output(self, text: str) -> None:
        """Add text to the answer and the transcript."""

    def think(self, text: str) -> None:
        """Add reasoning to the transcript."""

    def record(self, item: Recordable) -> None:
        """Add a tool call, a result, a plan, usage or an artifact to the transcript."""

    def attach(self, artifact: Artifact) -> None:
        """Record what is not text in an answer, and name it there."""

    def notice(self, text: str) -> None:
        """Add a line to the transcript that is no part of any answer."""

    async def decide(self, question: Question) -> Decision | None:
        """Put a question to an approver. None means that no turn is there to ask it."""

    async def ask(
        self, prompt: str, options: Sequence[str], deadline: float | None = None
    ) -> str | None:
        """Ask the user for text, or for one of the options. It permits nothing."""

    async def wait_for_steering(self) -> None:
        """Return once `boundary` has steering to give."""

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
    # As the agent reports them.
    model = ""
    mode = ""
    # What the conversation has cost in all, if that is how the agent counts.
    dollars = 0.0
    # Why `restore` had to begin a new conversation.
    why_forgotten = "it was not found"
    # What the agent has begun by itself and waits to be admitted for.
    own_work: str | None = None

    def __init__(self, process: Process, launch: Launch, host: Host) -> None:
        self.process = process
        self.launch = launch
        self.host = host
        # Why calls were denied, where the agent has yet to hear of it.
        self.untold: list[str] = []
        # What `doctor` should say of its settings.
        self.warnings: list[str] = []

    @abstractmethod
    async def restore(self, conversation: str) -> bool:
        """Open a conversation, a new one if need be. Return whether it is the one named."""

    @abstractmethod
    async def configure(self, model: str, mode: str) -> None:
        """Switch to a model and a mode. With no mode, the preset's applies."""

    @abstractmethod
    async def run(self, prompt: str | None, notice: str, image: Image | None = None) -> None:
        """Run a prompt, or with None the agent's own work, until the host has the answer."""

    @abstractmethod
    async def cancel(self) -> bool:
        """Stop the run, or refuse the agent's own work. Return whether all of it has stopped."""

    async def check_sign_in(self) -> None:  # noqa: B027 - most agents refuse to start instead.
        """Raise AgentRefused if the agent says that it is signed out."""


def check_offered(agent: str, setting: str, value: str, offered: list[str]) -> None:
    if value not in offered:
        nearest = ", ".join(get_close_matches(value, offered, n=8, cutoff=0)) or "none"
        raise AgentRefused(f"{agent} has no {setting} {value!r}. The nearest it offers: {nearest}")
