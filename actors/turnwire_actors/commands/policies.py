"""PolicyService: one project's share. The server keeps the policies for every project."""

from collections.abc import Iterator, Mapping

from google.protobuf.duration_pb2 import Duration

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.times import duration
from turnwire_actors.session.queries import check_founding
from turnwire_actors.supervisor import policies
from turnwire_actors.supervisor.state import UNSET, Policy
from turnwire_api import v1 as pb

MAX_ATTEMPTS = 1000
_COUNTS = ("attempts", "concurrency", "cause_turns")
_PAUSES = ("backoff", "max_backoff")


def set_policy(
    context: Context, caller: Caller, request: pb.SetPolicyRequest
) -> pb.SetPolicyResponse:
    arguments.label(context.limits, context.name, "project")
    policy = checked(context.limits, request.policy)
    check_founding(context)
    policies.set_policy(context, request.policy.agent, policy)
    return pb.SetPolicyResponse()


def list_policies(
    context: Context, caller: Caller, request: pb.ListPoliciesRequest
) -> pb.ListPoliciesResponse:
    return pb.ListPoliciesResponse(policies=views(context.name, context.supervisor.policies))


def checked(limits: Limits, given: pb.Policy) -> Policy:
    arguments.name(limits, arguments.required(given.agent, "agent"), "agent")
    policy = Policy(given.attempts, given.concurrency, given.cause_turns)
    for field in _COUNTS:
        if given.HasField(field) and not getattr(given, field):
            raise invalid(field, "must be at least 1, or left out")
    if given.attempts > MAX_ATTEMPTS:
        raise invalid("attempts", f"must be at most {MAX_ATTEMPTS}, not {given.attempts}")
    for field in filter(given.HasField, _PAUSES):
        pause = getattr(given, field)
        setattr(policy, field, 0.0 if pause == Duration() else arguments.seconds(pause, field))
    if UNSET < policy.max_backoff < policy.backoff:
        raise invalid("max_backoff", f"is less than the backoff, which is {policy.backoff:g} s")
    return policy


def views(project: str, by_agent: Mapping[str, Policy]) -> Iterator[pb.Policy]:
    for agent, policy in sorted(by_agent.items()):
        view = pb.Policy(agent=agent, project=project)
        for field in _COUNTS:
            if count := getattr(policy, field):
                setattr(view, field, count)
        for field in _PAUSES:
            if (pause := getattr(policy, field)) != UNSET:
                getattr(view, field).SetInParent()
                getattr(view, field).MergeFrom(duration(pause))
        yield view
