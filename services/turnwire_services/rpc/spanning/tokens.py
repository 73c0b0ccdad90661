"""Creating, listing and revoking tokens. Nobody gives out more than they have."""

import logging
import math

from turnwire_actors import (
    SERVER,
    SYSTEM,
    Caller,
    Refusal,
    arguments,
    denied,
    invalid,
    quoted,
    set_time,
    word,
)
from turnwire_api import v1 as pb
from turnwire_services.access.tokens import OPERATOR, StoredToken, digest_of, new_secret
from turnwire_services.engine.pacer import paced
from turnwire_services.node import Node

log = logging.getLogger(__name__)

MAX_TOKENS = 10_000
_LINK_ROLES = frozenset({pb.ROLE_READ, pb.ROLE_SEND})
"""What a link's token amounts to."""
_OWN_DEFAULT_ROLES = (pb.ROLE_READ, pb.ROLE_SEND)
_OWN_ROLES = frozenset({*_OWN_DEFAULT_ROLES, pb.ROLE_APPROVE})


async def create_token(
    node: Node, caller: Caller, request: pb.CreateTokenRequest
) -> pb.CreateTokenResponse:
    token, secret = _checked(node, request.token), new_secret()
    if not _is_within(token, caller):
        raise denied("a token cannot cover more projects than the token that creates it")
    if token.link and caller.projects is not None:
        raise denied("a link's token needs a creator that covers every project")
    if token.link and not caller.roles >= _LINK_ROLES:
        raise denied("a link's token needs a creator with the roles read and send")
    if not caller.roles.issuperset(token.roles):
        raise denied("a token cannot have a role that the token that creates it lacks")
    if token.origin == pb.ORIGIN_HUMAN and caller.origin != pb.ORIGIN_HUMAN:
        raise denied("only a human's token can create a human's token")
    set_time(token.created_at, node.router.engine.clock())
    tokens = node.router.authenticator.tokens
    expires_at = tokens.expiries.get(caller.token, math.inf)
    if request.HasField("expires"):
        expires_at = min(expires_at, tokens.clock() + arguments.seconds(request.expires, "expires"))
    if expires_at < math.inf:
        set_time(token.expires_at, expires_at)
    await _remove_one_expired(node)
    async with node.changing_tokens() as stored:
        is_taken = token.name in stored and not tokens.has_expired(token.name)
        if is_taken or token.name in (OPERATOR.name, SYSTEM[1:]):
            raise Refusal(pb.REASON_ALREADY_EXISTS, f"the name {token.name} is taken")
        if len(stored) >= MAX_TOKENS and token.name not in stored:
            raise Refusal(pb.REASON_LIMIT_EXCEEDED, f"a server has at most {MAX_TOKENS} tokens")
        await node.put_token(StoredToken(token.name, digest_of(secret), token.SerializeToString()))
    facts = {
        "token": token.name,
        "roles": [word(pb.Role, role) for role in token.roles],
        "projects": token.projects[:],
        "link": token.link,
        "own": token.own,
        "by": caller.name,
    }
    log.info("a token was created", extra=facts)
    return pb.CreateTokenResponse(token=token, secret=secret)


async def _remove_one_expired(node: Node) -> None:
    """Each new token clears one away, so those that have expired never use up the limit."""
    tokens = node.router.authenticator.tokens
    if min(tokens.expiries.values(), default=math.inf) <= tokens.clock():
        async with node.changing_tokens():
            if name := next(filter(tokens.has_expired, tokens.expiries), None):
                await node.remove_token(name)


async def list_tokens(
    node: Node, caller: Caller, request: pb.ListTokensRequest
) -> pb.ListTokensResponse:
    stored, response = node.router.authenticator.tokens.stored, pb.ListTokensResponse()
    listed = set()  # Every node stores an operator's token of the same name.
    async with node.one_at_a_time["ListTokens"]:
        async for key in paced(sorted(stored)):
            token = pb.Token.FromString(stored[key].token) if key in stored else None
            if token and token.name not in listed and _is_visible(node, token, caller):
                listed.add(token.name)
                response.tokens.append(token)
    return response


async def revoke_token(
    node: Node, caller: Caller, request: pb.RevokeTokenRequest
) -> pb.RevokeTokenResponse:
    name = arguments.name(node.router.engine.limits, request.name, "name")
    if name == OPERATOR.name:
        raise invalid("name", "is the operator's: delete operator.token and restart to replace it")
    async with node.changing_tokens():
        found = await node.records.read(StoredToken, name)
        if not (found and _is_visible(node, pb.Token.FromString(found.token), caller)):
            raise Refusal(pb.REASON_NOT_FOUND, f"there is no token {quoted(name)}")
        await node.remove_token(name)
    log.info("a token was revoked", extra={"token": name, "by": caller.name})
    return pb.RevokeTokenResponse()


def _checked(node: Node, token: pb.Token) -> pb.Token:
    limits = node.router.engine.limits
    arguments.name(limits, token.name, "name")
    arguments.check_items(limits, token.projects, "projects")
    for project in token.projects:
        for part in project.split("@", 1):
            arguments.name(limits, part, "projects")
    if token.origin not in (pb.ORIGIN_UNSPECIFIED, pb.ORIGIN_HUMAN, pb.ORIGIN_SERVICE):
        raise invalid("origin", "must be human or service")
    if not all(role and role in SERVER.roles for role in token.roles):
        raise invalid("roles", "must be among read, send, work, approve and operate")
    if token.link:
        arguments.name(limits, token.link, "link")
    roles = token.roles or (_OWN_DEFAULT_ROLES if token.own else ())
    if token.own and token.link:
        raise invalid("own", "cannot be set for a link's token")
    if token.own and not _OWN_ROLES.issuperset(roles):
        raise invalid("roles", "of an own token must be among read, send and approve")
    if token.HasField("expires_at"):
        raise invalid("expires_at", "is set by the server: give expires")
    if bool(token.link) == bool(roles):
        raise invalid("roles", "are required, except for a link's token, which has none")
    return pb.Token(
        name=token.name,
        origin=token.origin or pb.ORIGIN_SERVICE,
        projects=dict.fromkeys(token.projects),
        roles=dict.fromkeys(roles),
        link=token.link,
        own=token.own,
    )


def _is_visible(node: Node, token: pb.Token, caller: Caller) -> bool:
    has_expired = node.router.authenticator.tokens.has_expired(token.name)
    return not has_expired and _is_within(token, caller)


def _is_within(token: pb.Token, caller: Caller) -> bool:
    return caller.projects is None or bool(token.projects and caller.projects >= {*token.projects})
