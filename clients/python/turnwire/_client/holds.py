"""Holds and the recovery preview. Each call names one scope: a session, a project or all."""

from collections.abc import Iterable

from turnwire._client.base import Base
from turnwire._errors import invalid
from turnwire._reading import read
from turnwire._recovery_records import (
    ContinuationSettings,
    HoldRecord,
    HoldStatus,
    Recovery,
    Release,
)
from turnwire._requests import build
from turnwire._sender import names
from turnwire_api import v1 as pb


class Holds(Base):
    async def recovery(
        self, session: str | None = None, *, project: str | None = None, all: bool = False
    ) -> Recovery:
        """What a restart would start. A pure read."""
        request = build(pb.PreviewRecoveryRequest, scope=self._scope(session, project, all))
        response = await self._wire.unary(request, pb.PreviewRecoveryResponse)
        return read(Recovery, response.recovery)

    async def hold(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        all: bool = False,
        reason: str | None = None,
    ) -> HoldRecord:
        """Stops turns from starting, across restarts, until a release."""
        request = build(
            pb.PlaceHoldRequest, scope=self._scope(session, project, all), reason=reason
        )
        return read(HoldRecord, (await self._wire.unary(request, pb.PlaceHoldResponse)).hold)

    async def hold_status(
        self, session: str | None = None, *, project: str | None = None, all: bool = False
    ) -> HoldStatus:
        """Holds, what they hold, and deferred work. A pure read."""
        request = build(pb.GetHoldStatusRequest, scope=self._scope(session, project, all))
        return read(HoldStatus, await self._wire.unary(request, pb.GetHoldStatusResponse))

    async def release(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        all: bool = False,
        items: Iterable[str] | None = None,
        reason: str | None = None,
    ) -> Release:
        """Lifts a scope's hold and releases its deferred work, or releases only `items`."""
        scope = self._scope(session, project, all)
        request = build(pb.ReleaseRequest, scope=scope, item_ids=_item_ids(items), reason=reason)
        return read(Release, await self._wire.unary(request, pb.ReleaseResponse))

    async def discard(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        all: bool = False,
        items: Iterable[str] | None = None,
        reason: str | None = None,
    ) -> HoldRecord:
        """Drops what is held, or only `items`, and tells each requester. Holds stay."""
        scope = self._scope(session, project, all)
        request = build(pb.DiscardRequest, scope=scope, item_ids=_item_ids(items), reason=reason)
        return read(HoldRecord, (await self._wire.once(request, pb.DiscardResponse)).record)

    async def set_continuation(
        self, enabled: bool | None, *, project: str | None = None, agent: str | None = None
    ) -> None:
        """Sets whether interrupted work resumes. `None` removes the setting."""
        setting = build(pb.ContinuationSetting, project=project, agent=agent)
        if enabled is not None:
            setting.enabled = enabled
        request = build(pb.SetContinuationRequest, setting=setting)
        await self._wire.unary(request, pb.SetContinuationResponse)

    async def continuation(self, project: str | None = None) -> ContinuationSettings:
        """The settings that say whether interrupted work resumes. A pure read."""
        request = build(pb.ListContinuationRequest, project=project)
        response = await self._wire.unary(request, pb.ListContinuationResponse)
        return read(ContinuationSettings, response)

    def _scope(self, session: str | None, project: str | None, all: bool) -> pb.Scope:
        if bool(session) + bool(project) + bool(all) != 1:
            raise invalid("scope", "name exactly one of a session, a project and all")
        if session:
            return build(pb.Scope, session=self._qualify(session))
        return build(pb.Scope, project=project) if project else build(pb.Scope, all=True)


def _item_ids(items: Iterable[str] | None) -> list[str]:
    if items is None:
        return []
    if ids := names("items", items):
        return ids
    # On the wire no ids means every item, which a filter that matched nothing cannot intend.
    raise invalid("items", "items is empty: leave it out to mean every item")
