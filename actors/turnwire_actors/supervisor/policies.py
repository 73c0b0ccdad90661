"""A project's own policies. Those for every project come with the `Globals`."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.supervisor.state import Policy


def put_policy(limits: Limits, policies: dict[str, Policy], agent: str, policy: Policy) -> None:
    """One that sets nothing is removed."""
    if policy == Policy():
        policies.pop(agent, None)
    else:
        limits.check("list_items", len({*policies, agent}), "the agents with a policy")
        policies[agent] = policy


def set_policy(context: Context, agent: str, policy: Policy) -> None:
    supervisor = context.supervisor
    if policy != supervisor.policies.get(agent, Policy()):
        put_policy(context.limits, supervisor.policies, agent, policy)
        context.records.put(supervisor)
