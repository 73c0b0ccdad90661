"""Subscriptions, which are settings of the whole server."""

from turnwire_actors import Caller, Globals, Refusal, Subscription, arguments, invalid, resolve
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers_all
from turnwire_services.rpc.spanning.holds import change_globals


async def set_subscription(
    node: Node, caller: Caller, request: pb.SetSubscriptionRequest
) -> pb.SetSubscriptionResponse:
    check_covers_all(caller, "a subscription")
    given, limits = request.subscription, node.router.engine.limits
    address = resolve(given.mailbox, caller.home, "mailbox")
    if address.link:
        raise invalid("mailbox", "must be on this server")
    arguments.check_items(limits, given.projects, "projects")
    projects = sorted({arguments.name(limits, name, "projects") for name in given.projects})
    if not all(topic and topic in pb.Topic.values() for topic in set(given.events)):
        raise invalid("events", "must be among confirmation, question, settled and dead_letter")
    wanted = Subscription(tuple(sorted(set(given.events))), tuple(projects))
    if wanted.events:
        await _check_mailbox(node, caller, address.full)

    def change(settings: Globals) -> None:
        subscriptions = settings.subscriptions
        is_new = subscriptions.pop(address.full, None) is None
        if wanted.events:
            if is_new:
                limits.check("subscriptions", len(subscriptions) + 1, "the subscriptions")
            subscriptions[address.full] = wanted

    await change_globals(node, caller, change)
    return pb.SetSubscriptionResponse()


async def _check_mailbox(node: Node, caller: Caller, name: str) -> None:
    found = await node.router.call("GetSession", caller, pb.GetSessionRequest(name=name))
    if found.session.status == pb.SESSION_STATUS_ARCHIVED:
        raise Refusal(pb.REASON_SESSION_ARCHIVED, f"{name} is archived, and takes no mail")
    if found.session.agent:
        raise invalid("mailbox", f"must be a plain mailbox, and {name} has an agent")


async def list_subscriptions(
    node: Node, caller: Caller, request: pb.ListSubscriptionsRequest
) -> pb.ListSubscriptionsResponse:
    check_covers_all(caller, "listing the subscriptions")
    response = pb.ListSubscriptionsResponse()
    for mailbox, one in sorted(node.router.engine.globals.subscriptions.items()):
        response.subscriptions.add(mailbox=mailbox, events=one.events, projects=one.projects)
    return response
