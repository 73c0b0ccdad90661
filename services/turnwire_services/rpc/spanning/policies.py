"""Policies, whose scope is one project or every project."""

from itertools import repeat
from typing import Any

from turnwire_actors import Caller, Globals, policy_service, put_policy
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers_all
from turnwire_services.rpc.spanning.holds import change_globals
from turnwire_services.rpc.spanning.listings import projects_in
from turnwire_services.rpc.spanning.shares import shares


async def set_policy(node: Node, caller: Caller, request: pb.SetPolicyRequest) -> Any:
    if request.policy.project:
        (project,) = await projects_in(node, caller, request.policy.project)
        return await node.router.call("SetPolicy", caller, request, project)
    check_covers_all(caller, "a policy that names no project")
    limits = node.router.engine.limits
    policy = policy_service.checked(limits, request.policy)

    def change(settings: Globals) -> None:
        put_policy(limits, settings.policies, request.policy.agent, policy)

    await change_globals(node, caller, change)
    return pb.SetPolicyResponse()


async def list_policies(
    node: Node, caller: Caller, request: pb.ListPoliciesRequest
) -> pb.ListPoliciesResponse:
    everywhere = policy_service.views("", node.router.engine.globals.policies)
    response = pb.ListPoliciesResponse(policies=everywhere)
    asked = zip(await projects_in(node, caller, request.project), repeat(request))
    async for share in shares(node, caller, "ListPolicies", asked):
        response.MergeFrom(share)
    return response
