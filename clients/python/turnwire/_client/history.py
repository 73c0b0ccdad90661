"""Transcripts, usage, saved state and past requests."""

from dataclasses import asdict
from typing import Any, Literal

from turnwire._bodies import decode_body
from turnwire._client.base import Base
from turnwire._entries import read_entry
from turnwire._enums import Outcome, OutcomeWord, wire_name
from turnwire._errors import invalid
from turnwire._feed import Feed
from turnwire._history_records import Entry, Transcript, UsageTotal
from turnwire._message import Message, id_of
from turnwire._paging import next_page_size
from turnwire._pieces import Usage
from turnwire._reading import read
from turnwire._records import Listing
from turnwire._requests import build
from turnwire._times import Instant, to_timestamp
from turnwire._watcher import EntryWatcher
from turnwire_api import v1 as pb


class History(Base):
    async def transcript(
        self,
        session: str,
        *,
        tree: bool = False,
        after: str | None = None,
        before: str | None = None,
        last: int | None = None,
        limit: int | None = None,
    ) -> Transcript:
        """A page of a session's or a tree's entries, oldest first. A pure read.

        It is the first page, or the one next to `after` or else `before`. With `last=N`, it is the
        latest N between those. With neither `last` nor `limit`, it has at most 1,000 entries.
        """
        if last is not None and last < 0:
            raise invalid("last", "last must be at least 0")
        request = build(
            pb.GetTranscriptRequest,
            session=self._qualify(session),
            tree=tree,
            after=after,
            before=before,
            from_end=last is not None or bool(before and not after),
        )
        wanted = min((count for count in (last, limit) if count is not None), default=None)
        entries = Transcript()
        while size := next_page_size(wanted, len(entries)):
            request.page_size = size
            page = await self._wire.unary(request, pb.GetTranscriptResponse)
            at = 0 if request.from_end else len(entries)
            entries[at:at] = map(read_entry, page.entries)
            entries.more, entries.errors = page.more, list(page.errors)
            if wanted is None or not page.more:
                break
            if request.from_end:
                request.before = entries[0].position
            else:
                request.after = entries[-1].position
        return entries

    def follow(self, session: str, *, tree: bool = False, after: str | None = None) -> Feed[Entry]:
        """Iterates over the stored entries and then the new ones, each once, across restarts."""
        request = build(
            pb.FollowTranscriptRequest, session=self._qualify(session), tree=tree, after=after
        )
        return self._feed(EntryWatcher(self._wire, request))

    def stream(
        self, message_id: str | Message, *, after: str | None = None, tree: bool = False
    ) -> Feed[Entry]:
        """As `follow`, for one request. Its `reply` is the last entry.

        With `tree`, it adds the entries of the requests that were delegated for this one.
        """
        request = build(pb.StreamReplyRequest, message_id=id_of(message_id), after=after, tree=tree)
        return self._feed(EntryWatcher(self._wire, request))

    async def usage(self, session: str, *, tree: bool = False) -> UsageTotal:
        """The tokens and cost that a session or a tree has recorded, summed. A pure read."""
        request = build(pb.GetUsageRequest, session=self._qualify(session), tree=tree)
        response = await self._wire.unary(request, pb.GetUsageResponse)
        shares = response.by_session
        return UsageTotal(
            **asdict(read(Usage, response.total)),
            by_session={name: read(Usage, shares[name]) for name in sorted(shares)},
            errors=list(response.errors),
        )

    async def state(self, session: str) -> Any:
        """The saved state, as the next turn would find it: `b""` at first. A pure read."""
        request = build(pb.GetStateRequest, session=self._qualify(session))
        return decode_body((await self._wire.unary(request, pb.GetStateResponse)).state, unset=b"")

    async def requests(
        self,
        *,
        session: str | None = None,
        sender: str | None = None,
        outcome: OutcomeWord | Literal["open"] | None = None,
        since: Instant | None = None,
        project: str | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        page_token: str | None = None,
    ) -> Listing[Message]:
        """Open and ended requests, oldest first. `outcome` may also be `"open"`. A pure read."""
        request = build(
            pb.ListRequestsRequest,
            project=project,
            session=self._qualify(session),
            sender=sender if sender and sender.startswith("@") else self._qualify(sender),
            outcome=None if outcome is None or outcome == "open" else wire_name(Outcome, outcome),
            open_only=outcome == "open",
            since=to_timestamp("since", since),
            newest_first=newest_first,
            page_token=page_token,
        )
        return await self._list(request, pb.ListRequestsResponse, "requests", Message, limit)
