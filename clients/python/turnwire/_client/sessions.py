"""Sessions, rooms, supervision and the records of turns."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial

from turnwire._client.base import Base
from turnwire._enums import SessionStatus, SessionStatusWord, wire_name
from turnwire._reading import read
from turnwire._records import Deletion, Explanation, Listing, Room, Session, TurnRecord
from turnwire._requests import build
from turnwire._sender import names, permission_set, time_limit
from turnwire._times import Seconds, to_duration
from turnwire._wakes import set_timer
from turnwire_api import v1 as pb


class Sessions(Base):
    async def create_session(
        self,
        name: str,
        *,
        agent: str | None = None,
        model: str | None = None,
        permissions: Iterable[str] = (),
        parent: str | None = None,
        worktree: str | None = None,
        labels: Mapping[str, str] | None = None,
        ceiling: Iterable[str] | None = None,
    ) -> Session:
        """Creates a session, or with no `agent` a plain mailbox. Repeating it is harmless."""
        request = build(
            pb.CreateSessionRequest,
            name=self._qualify(name),
            agent=agent,
            model=model,
            permissions=names("permissions", permissions),
            parent=self._qualify(parent),
            worktree=worktree,
            labels=labels,
            ceiling=permission_set(ceiling),
        )
        return read(
            Session, (await self._wire.work.call(create_session=request)).create_session.session
        )

    async def session(self, name: str) -> Session:
        """A session's present state. A pure read, of no messages."""
        request = build(pb.GetSessionRequest, name=self._qualify(name))
        return read(Session, (await self._wire.unary(request, pb.GetSessionResponse)).session)

    async def sessions(
        self,
        project: str | None = None,
        *,
        roots_only: bool = False,
        agent: str | None = None,
        labels: Mapping[str, str] | None = None,
        status: SessionStatusWord | None = None,
        limit: int | None = None,
        page_token: str | None = None,
    ) -> Listing[Session]:
        """The sessions of one project, or of all that the token covers. A pure read.

        A session must match every filter, and have each of `labels`.
        """
        request = build(
            pb.ListSessionsRequest,
            project=project,
            roots_only=roots_only,
            agent=agent,
            labels=labels,
            status=None if status is None else wire_name(SessionStatus, status),
            page_token=page_token,
        )
        if agent or labels or status:
            await self._require("history", "filters on sessions")
        return await self._list(
            request, pb.ListSessionsResponse, "sessions", partial(read, Session), limit
        )

    async def update_session(
        self,
        name: str,
        *,
        labels: Mapping[str, str] | None = None,
        model: str | None = None,
        permissions: Iterable[str] | None = None,
        ceiling: Iterable[str] | None = None,
    ) -> Session:
        """Replaces whatever is given, from the next turn on. `model=""` admits any model."""
        request = build(
            pb.UpdateSessionRequest,
            name=self._qualify(name),
            labels=None if labels is None else build(pb.Labels, values=labels),
            model=model,
            permissions=permission_set(permissions),
            ceiling=permission_set(ceiling),
            request_id=self._wire.new_id(),
        )
        return read(Session, (await self._wire.unary(request, pb.UpdateSessionResponse)).session)

    async def delete_session(self, name: str, *, tree: bool = False) -> Deletion:
        """Cancels a session's work, and erases its mail, state, transcript, labels and name."""
        request = build(
            pb.DeleteSessionRequest,
            name=self._qualify(name),
            tree=tree,
            request_id=self._wire.new_id(),
        )
        return read(Deletion, await self._wire.unary(request, pb.DeleteSessionResponse))

    async def archive(self, session: str) -> Session:
        """Ends a session: fences its turn, cancels its requests and discards its mail."""
        request = build(pb.ArchiveSessionRequest, name=self._qualify(session))
        return read(Session, (await self._wire.unary(request, pb.ArchiveSessionResponse)).session)

    async def rollback(self, session: str, *, turn: str | None = None) -> Session:
        """Fences the live turn, and restores the state that `turn` (or the latest) saved."""
        request = build(
            pb.RollbackRequest,
            name=self._qualify(session),
            turn_id=turn,
            request_id=self._wire.new_id(),
        )
        return read(Session, (await self._wire.unary(request, pb.RollbackResponse)).session)

    async def explain(self, session: str) -> Explanation:
        """What a session is doing or waiting for. A pure read."""
        request = build(pb.ExplainRequest, name=self._qualify(session))
        return read(Explanation, await self._wire.unary(request, pb.ExplainResponse))

    async def wait_until_settled(self, session: str, *, timeout: Seconds | None = None) -> Session:
        """Waits until none of a session's delegations and jobs is open. A pure read."""
        request = build(pb.WaitUntilSettledRequest, name=self._qualify(session))
        async with time_limit(timeout):
            response = await self._wire.unary(request, pb.WaitUntilSettledResponse, patient=True)
        return read(Session, response.session)

    async def turn(self, id: str) -> TurnRecord:
        """A turn's record. A pure read."""
        response = await self._wire.unary(build(pb.GetTurnRequest, turn_id=id), pb.GetTurnResponse)
        return read(TurnRecord, response.turn)

    async def supervise(
        self,
        session: str,
        *,
        supervisor: str | None = None,
        cancel_on_failure: bool = False,
        heartbeat: Seconds | None = None,
        generation: int | None = None,
    ) -> Session:
        """Has a session woken with reports on its children, or `supervisor` take that over."""
        request = build(
            pb.SuperviseRequest,
            session=self._qualify(session),
            supervisor=self._qualify(supervisor),
            cancel_on_failure=cancel_on_failure,
            heartbeat=to_duration("heartbeat", heartbeat),
            generation=generation,
        )
        return read(Session, (await self._wire.unary(request, pb.SuperviseResponse)).session)

    async def set_timer(
        self,
        session: str,
        name: str,
        *,
        delay: Seconds | None = None,
        interval: Seconds | None = None,
        cron: str | None = None,
        timezone: str | None = None,
        text: str | None = None,
        generation: int | None = None,
    ) -> datetime | None:
        """Sets a durable timer that wakes the session, and returns the time of its first tick.

        `cron` repeats by the calendar, in `timezone` or else UTC. Given no time, it removes it.
        """
        request = build(
            pb.SetTimerRequest,
            session=self._qualify(session),
            name=name,
            delay=to_duration("delay", delay),
            interval=to_duration("interval", interval),
            text=text,
            generation=generation,
        )
        return await set_timer(self._wire, request, cron, timezone)

    async def update_room(
        self, name: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> Room:
        """Creates a room, or changes its members."""
        request = build(
            pb.UpdateRoomRequest,
            name=self._qualify(name),
            add=names("add", add),
            remove=names("remove", remove),
        )
        return read(Room, (await self._wire.unary(request, pb.UpdateRoomResponse)).room)

    async def room(self, name: str) -> Room:
        """A room and its members. A pure read."""
        request = build(pb.GetRoomRequest, name=self._qualify(name))
        return read(Room, (await self._wire.unary(request, pb.GetRoomResponse)).room)
