"""`turnwire policy`: stored settings for the turns of an agent."""

from typing import Annotated, Any

import typer

from turnwire import Client, Policy
from turnwire.cli.arguments import duration_option, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, table
from turnwire.cli.text import visible

Agent = Annotated[str, typer.Argument(metavar="AGENT", help="The agent's name.")]
Project = Annotated[str | None, name_option("NAME", "For this project. Default: every project.")]
_HEADINGS = ["agent", "project", "attempts", "backoff", "max backoff", "concurrency", "cause turns"]


def _count(description: str) -> Any:
    return typer.Option(min=1, metavar="N", help=description)


@connected
async def set_(
    client: Client,
    agent: Agent,
    project: Project = None,
    attempts: Annotated[int | None, _count("How many turns may try one request.")] = None,
    backoff: Annotated[
        float | None, duration_option("The pause before the second attempt. It doubles.")
    ] = None,
    max_backoff: Annotated[float | None, duration_option("The longest such pause.")] = None,
    concurrency: Annotated[int | None, _count("The most turns that run at once.")] = None,
    cause_turns: Annotated[int | None, _count("How many turns one cause may start.")] = None,
) -> Result:
    """Set an agent's policy. It replaces the whole of the one before."""
    policy = Policy(agent, project, attempts, backoff, max_backoff, concurrency, cause_turns)
    if policy == Policy(agent, project, None, None, None, None, None):
        raise typer.BadParameter("give a value to set, or use `turnwire policy remove`")
    await client.set_policy(
        agent,
        project=project,
        attempts=attempts,
        backoff=backoff,
        max_backoff=max_backoff,
        concurrency=concurrency,
        cause_turns=cause_turns,
    )
    return Result(policy, _table([policy]))


@connected
async def remove(client: Client, agent: Agent, project: Project = None) -> Result:
    """Remove an agent's policy, if it is there."""
    await client.set_policy(agent, project=project)
    line = f"{agent} now has no policy for {project or 'every project'}"
    return Result({"agent": agent, "project": project}, [visible(line)])


@connected
async def list_(
    client: Client,
    project: Annotated[str | None, name_option("NAME", "Only those that apply here.")] = None,
) -> Result:
    """List the policies."""
    policies = await client.policies(project)
    return Result({"policies": policies}, _table(policies))


def _table(policies: list[Policy]) -> list[str]:
    rows = (
        [
            one.agent,
            one.project or "(all)",
            one.attempts,
            *(None if s is None else f"{s:g}s" for s in (one.backoff, one.max_backoff)),
            one.concurrency,
            one.cause_turns,
        ]
        for one in policies
    )
    return list(table(_HEADINGS, rows, empty="no policies"))
