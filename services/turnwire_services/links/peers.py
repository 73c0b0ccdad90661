"""Calls another project, whether it is on this server or behind a link."""

import asyncio
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from turnwire_actors import SERVER, Caller, Refusal, denied, resolve
from turnwire_api import v1 as pb
from turnwire_api.v1.links_pb2_grpc import LinkServiceStub
from turnwire_services.rpc.router import Router
from turnwire_services.rpc.transport import open_channel
from turnwire_services.settings import Link

CALL_SECONDS = 10.0
_CHECK_SECONDS = 2.0


class Peers:
    def __init__(self, router: Router, links: dict[str, Link]) -> None:
        self._router = router
        self.links = links
        self._channels = {
            name: open_channel(link.address, link.secure, link.tls_ca, link.tls_cert, link.tls_key)
            for name, link in links.items()
        }
        self._stubs = {name: LinkServiceStub(channel) for name, channel in self._channels.items()}

    async def call(
        self, place: str, method: str, request: Any, seconds: float = CALL_SECONDS
    ) -> Any:
        """`place` is `project` or `project@link`. Raises a Refusal."""
        project, _, link = place.partition("@")
        if not link:
            return await self._router.call(method, SERVER, request, project)
        if link not in self.links:
            raise Refusal(pb.REASON_UNAVAILABLE, f"the link {link} is not in this server's config")
        metadata = (("authorization", f"Bearer {self.links[link].token}"),)
        try:
            response = await getattr(self._stubs[link], method)(
                request, metadata=metadata, timeout=seconds
            )
        except grpc.aio.AioRpcError as error:
            # A wrong token is a fault of the config, so mail waits for it to be mended.
            if "project" in _metadata_of(error):
                raise denied(f"the link {link} does not cover the project {project}") from None
            text = f"the link {link} ({self.links[link].address}) is down: {error.details()}"
            raise Refusal(pb.REASON_UNAVAILABLE, text) from None
        return response

    async def inspect(self, caller: Caller, to: str, message_id: str, sender: str) -> pb.Inspection:
        """What has become of a forwarded request. Names come back as this server spells them."""
        address = resolve(to, "")
        if caller.is_turn or not caller.covers(address.place):
            raise denied(f"this token does not cover {address.place}")
        asked = pb.Forwarded(message_id=message_id, sender=sender)
        request = pb.InspectRequest(project=address.project, requests=[asked])
        found: pb.Inspection = (
            await self.call(address.place, "Inspect", request, _CHECK_SECONDS)
        ).inspections[0]
        if address.link:
            _respell(found, address.link, sender)
        return found

    async def check_links(self) -> list[pb.Link]:
        return await asyncio.gather(*map(self._check, self.links))

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    async def _check(self, name: str) -> pb.Link:
        link = pb.Link(name=name, address=self.links[name].address, up=True)
        try:
            await self.call(f"@{name}", "Probe", pb.ProbeRequest(), _CHECK_SECONDS)
        except Refusal as refusal:
            if refusal.reason == pb.REASON_UNAVAILABLE:
                link.up, link.error = False, refusal.message
        return link


def _respell(found: pb.Inspection, link: str, parent: str) -> None:
    for finding in found.findings:
        finding.session += f"@{link}"
        if finding.remedy:
            finding.remedy += f"  # on the server {link}"
    # How that server spells this one: what it added to the parent's name.
    here = found.message.sender.removeprefix(parent)
    both: list[pb.Confirmation | pb.Question] = [*found.confirmations, *found.questions]
    for asked in both:
        # An id of that server may also be one here, and an answer must never go to the wrong one.
        asked.id += f"@{link}"
        asked.turn_id += f"@{link}"
        asked.session += f"@{link}"
        asked.message_id += f"@{link}" if asked.message_id else ""
        asked.path[:] = [
            name.removesuffix(here) if "@" in name else f"{name}@{link}" for name in asked.path
        ]
    for question in found.questions:
        question.requester = question.first_message_id = ""  # They name nothing of this server.


def _metadata_of(error: grpc.aio.AioRpcError) -> dict[str, str]:
    info = error_details_pb2.ErrorInfo()
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin" and isinstance(value, bytes):
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    return dict(info.metadata)
