"""The command line's half of signing in: it makes a token, and has a gateway make the link."""

import getpass
import re
import secrets
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import httpx2

from turnwire import Client, IssuedToken, Role, TurnwireError
from turnwire._errors import too_old
from turnwire.gateway.registry import Location

CONSOLE_ROLES = (Role.READ, Role.SEND, Role.APPROVE, Role.OPERATE)
TOKEN_SECONDS = 12 * 3600.0
_REQUEST_SECONDS = 10.0


@asynccontextmanager
async def console_token(
    client: Client,
    *,
    name: str | None = None,
    roles: Sequence[Role] = (),
    projects: Sequence[str] = (),
    expires: float | None = None,
) -> AsyncIterator[IssuedToken]:
    """By default it has what the client's own token has. It is revoked if the block fails."""
    own = (await client.server_info()).token
    if own is None:
        raise too_old("the console")
    if Role.OPERATE not in own.roles:
        raise TurnwireError(
            "PERMISSION_DENIED",
            "signing in makes a token, which needs the role operate: an operator can make a link "
            "for you, with `turnwire console --no-open --name NAME --role ROLE`",
        )
    issued = await client.create_token(
        name or _fresh_name(),
        roles=roles or [role for role in CONSOLE_ROLES if role in own.roles],
        projects=projects or own.projects,
        origin=own.origin,
        expires=TOKEN_SECONDS if expires is None else expires,
    )
    try:
        yield issued
    except Exception:
        with suppress(TurnwireError):
            await client.revoke_token(issued.token.name)
        raise


async def request_link(location: Location, secret: str) -> str:
    url = f"{'https' if location.tls_cert else 'http'}://{location.address}/v1/sign-in-links"
    try:
        async with httpx2.AsyncClient(
            verify=_trusting(location.tls_cert), trust_env=False, timeout=_REQUEST_SECONDS
        ) as http:
            response = await http.post(url, headers={"authorization": f"Bearer {secret}"})
        answer = response.json()
        if response.is_success:
            return str(answer["url"])
        cause = answer["message"]
        if response.status_code == 401:
            cause = "it is the gateway of another server"
    except httpx2.HTTPError as error:
        cause = str(error) or type(error).__name__
    except (ValueError, KeyError, TypeError):
        cause = "it is not a Turnwire gateway"
    raise TurnwireError("UNAVAILABLE", f"{location.address} gave no sign-in link: {cause}")


def _trusting(certificate: str | None) -> ssl.SSLContext:
    """The gateway's own certificate alone, since it is reached by address and not by its name."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificate:
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(certificate)
    return context


def _fresh_name() -> str:
    try:
        user = re.sub(r"[^A-Za-z0-9._-]", "", getpass.getuser())[:32]
    except (KeyError, OSError):
        user = ""
    return "-".join(filter(None, ("console", user, secrets.token_hex(3))))
