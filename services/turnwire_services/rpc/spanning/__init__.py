"""Calls that concern several projects, or none. Each takes the node, the caller and the request."""

from collections.abc import Callable
from typing import Any

from turnwire_services.fibers import without_blocking
from turnwire_services.rpc.spanning import following, holds, listings, operations, recovery, tokens
from turnwire_services.rpc.spanning.deleting import delete_session
from turnwire_services.rpc.spanning.policies import list_policies, set_policy
from turnwire_services.rpc.spanning.sessions import (
    create_session,
    explain,
    renew_leases,
    update_session,
)
from turnwire_services.rpc.spanning.subscriptions import list_subscriptions, set_subscription
from turnwire_services.rpc.spanning.watching import watch
from turnwire_services.shielding import shielded


def _to_the_end(write: Callable[..., Any]) -> Callable[..., Any]:
    """A caller that leaves must not stop a write between its commit and its taking effect."""
    return lambda *arguments: shielded(without_blocking(write(*arguments)))


SPANNING: dict[str, Callable[..., Any]] = {
    "RenewLeases": renew_leases,
    "CreateSession": create_session,
    "UpdateSession": update_session,
    "DeleteSession": _to_the_end(delete_session),
    "Explain": explain,
    "Watch": watch,
    "SetSubscription": _to_the_end(set_subscription),
    "ListSubscriptions": list_subscriptions,
    "ListSessions": listings.list_sessions,
    "ListConfirmations": listings.list_confirmations,
    "ListQuestions": listings.list_questions,
    "ListRequests": listings.list_requests,
    "FollowTranscript": following.follow_transcript,
    "StreamReply": following.stream_reply,
    "GetSession": recovery.get_session,
    "PreviewRecovery": recovery.preview_recovery,
    "PlaceHold": _to_the_end(holds.place_hold),
    "GetHoldStatus": holds.get_hold_status,
    "Release": _to_the_end(holds.release),
    "Discard": _to_the_end(holds.discard),
    "SetContinuation": _to_the_end(holds.set_continuation),
    "ListContinuation": holds.list_continuation,
    "SetPolicy": _to_the_end(set_policy),
    "ListPolicies": list_policies,
    "CreateToken": _to_the_end(tokens.create_token),
    "ListTokens": tokens.list_tokens,
    "RevokeToken": _to_the_end(tokens.revoke_token),
    "GetServer": operations.get_server,
    "Backup": operations.backup,
    "ListLinks": operations.list_links,
    "ListProgress": operations.list_progress,
    "Probe": lambda node, caller, request: node.prober.probe(caller, request),
    "GetCluster": operations.get_cluster,
}
