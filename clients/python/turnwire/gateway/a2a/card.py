"""An exposed agent's card. It needs no token, and holds only what its table says."""

import hashlib
import json
from email.utils import formatdate

from a2a.types import a2a_pb2 as a2a
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, TransportProtocol
from google.protobuf.json_format import MessageToDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from turnwire.gateway.a2a.caller import Exposed
from turnwire.gateway.a2a.handler import VERSION

CACHE_SECONDS = 60


def card_of(exposed: Exposed, url: str, grpc_url: str | None) -> a2a.AgentCard:
    name, table = exposed.name, exposed.table
    description = table.description or f"The agent {name}."
    urls = {
        TransportProtocol.JSONRPC: url,
        TransportProtocol.HTTP_JSON: url,
        TransportProtocol.GRPC: grpc_url,
    }
    bearer = a2a.HTTPAuthSecurityScheme(scheme="Bearer", description="A Turnwire token.")
    return a2a.AgentCard(
        name=name,
        description=description,
        version=table.version,
        supported_interfaces=[
            a2a.AgentInterface(url=at, protocol_binding=binding.value, protocol_version=VERSION)
            for binding, at in urls.items()
            if at
        ],
        capabilities=a2a.AgentCapabilities(
            streaming=True, push_notifications=False, extended_agent_card=False
        ),
        security_schemes={"bearer": a2a.SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[a2a.SecurityRequirement(schemes={"bearer": a2a.StringList()})],
        default_input_modes=table.input_modes,
        default_output_modes=["text/plain", "application/json", "application/octet-stream"],
        skills=[a2a.AgentSkill(id=name, name=name, description=description, tags=[name])],
    )


def card_route(path: str, card: a2a.AgentCard) -> Route:
    body = json.dumps(MessageToDict(card), sort_keys=True).encode()
    headers = {
        "cache-control": f"public, max-age={CACHE_SECONDS}",
        "etag": f'"{hashlib.sha256(body).hexdigest()[:32]}"',
        "last-modified": formatdate(usegmt=True),
    }

    async def get(request: Request) -> Response:
        if (known := request.headers.get("if-none-match")) is not None:
            is_fresh = known == "*" or headers["etag"] in known
        else:
            is_fresh = request.headers.get("if-modified-since") == headers["last-modified"]
        if is_fresh:
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type="application/json")

    return Route(path + AGENT_CARD_WELL_KNOWN_PATH, get)
