"""Stored settings for the turns of an agent."""

from dataclasses import dataclass

from turnwire._client.base import Base
from turnwire._errors import invalid
from turnwire._reading import read
from turnwire._requests import build
from turnwire._times import Seconds, to_duration
from turnwire_api import v1 as pb


@dataclass(frozen=True, slots=True)
class Policy:
    """A value of None comes from the agent's policy for every project, or else from the server."""

    agent: str
    project: str | None
    """None for every project."""
    attempts: int | None
    backoff: float | None
    max_backoff: float | None
    concurrency: int | None
    cause_turns: int | None


class Policies(Base):
    async def set_policy(
        self,
        agent: str,
        *,
        project: str | None = None,
        attempts: int | None = None,
        backoff: Seconds | None = None,
        max_backoff: Seconds | None = None,
        concurrency: int | None = None,
        cause_turns: int | None = None,
    ) -> None:
        """Replaces the agent's policy for one project, or for every project.

        One that sets nothing is removed.
        """
        if project == "":
            raise invalid("project", "project is empty: leave it out to mean every project")
        policy = build(
            pb.Policy,
            agent=agent,
            project=project,
            attempts=attempts,
            backoff=to_duration("backoff", backoff),
            max_backoff=to_duration("max_backoff", max_backoff),
            concurrency=concurrency,
            cause_turns=cause_turns,
        )
        await self._wire.unary(pb.SetPolicyRequest(policy=policy), pb.SetPolicyResponse)

    async def policies(self, project: str | None = None) -> list[Policy]:
        """Those for every project, and then those of `project`, or of each. A pure read."""
        request = build(pb.ListPoliciesRequest, project=project)
        response = await self._wire.unary(request, pb.ListPoliciesResponse)
        return [read(Policy, policy) for policy in response.policies]
