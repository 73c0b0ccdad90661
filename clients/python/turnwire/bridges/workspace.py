"""Where a session's agent works, and what it and its requester are told of that."""

from dataclasses import dataclass
from pathlib import Path

from turnwire import Client, Starting
from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.branches import Branch, changes_of, open_branch
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.git import GitFailed, git_or_none
from turnwire.cli.diff import summary
from turnwire.cli.text import visible

# Tells the mail tools where the session works, so that its children begin there.
VARIABLE = "TURNWIRE_WORKTREE"


@dataclass(frozen=True, slots=True)
class Workspace:
    folder: Path
    branch: Branch | None = None
    parent_folder: Path = Path()

    def with_briefing(self, notice: str) -> str:
        if not self.branch:
            return notice
        briefing = (
            f"[Turnwire] You work in a git worktree of your own, on the branch {self.branch.name}. "
            "Stay on it, and commit your changes there: only commits can be merged."
        )
        return f"{briefing}\n{notice}".strip()

    async def with_changes(self, answer: str) -> str:
        if not self.branch:
            return answer
        try:
            report = "\n".join(summary(await changes_of(self.branch, self.parent_folder)))
        except (GitFailed, OSError) as error:
            report = visible(f"Branch {self.branch.name}: its changes cannot be read: {error}")
        return f"{answer}\n\n[Turnwire] {report}".lstrip()


async def open_workspace(config: AgentConfig, client: Client, starting: Starting) -> Workspace:
    inherited = config.worktree / (starting.worktree or "")
    if (
        config.workspace == "parent"
        or not (session := await client.session(starting.session)).parent
    ):
        return Workspace(inherited)
    if config.workspace == "own":
        return Workspace(config.worktree)
    try:
        branch = await open_branch(session, inherited)
        # A parent that works in a part of the repository gives its child the same part.
        folder = branch.worktree / (
            await git_or_none(inherited, "rev-parse", "--show-prefix") or ""
        )
        folder.mkdir(parents=True, exist_ok=True)
    except (GitFailed, OSError) as error:
        raise AgentRefused(
            f"{session.name} cannot have a branch of {inherited}: {error}. "
            f'To do without, set agents.{session.agent}.workspace to "parent"'
        ) from None
    return Workspace(folder, branch, inherited)
