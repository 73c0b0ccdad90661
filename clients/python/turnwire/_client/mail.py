"""Reading and receiving mail, and answering confirmations."""

from functools import partial

from turnwire._bodies import Body, encode_body
from turnwire._client.base import Base
from turnwire._deliveries import Deliveries, Delivery
from turnwire._errors import TurnwireError, invalid, too_old
from turnwire._feed import Feed
from turnwire._message import Message, id_of
from turnwire._paging import next_page_size
from turnwire._reading import read
from turnwire._receiver import Batcher, Receiver
from turnwire._records import Confirmation, Listing, Stage, TurnRecord
from turnwire._requests import build
from turnwire._times import Instant, to_timestamp
from turnwire_api import v1 as pb


class Mail(Base):
    _receivers: set[Receiver]

    async def message(self, id: str | Message) -> Message:
        """A message's present record. A pure read."""
        request = build(pb.GetMessageRequest, message_id=id_of(id))
        return Message((await self._wire.unary(request, pb.GetMessageResponse)).message)

    async def trail(self, id: str | Message) -> list[Stage]:
        """The delivery states that a message has been in, oldest first. A pure read."""
        request = build(pb.GetMessageRequest, message_id=id_of(id))
        if not (stages := (await self._wire.unary(request, pb.GetMessageResponse)).trail):
            raise too_old("trails")
        return [read(Stage, stage) for stage in stages]

    async def peek(self, session: str, *, limit: int | None = None) -> Listing[Message]:
        """A session's unread mail, oldest first. A pure read."""
        request = build(pb.PeekRequest, session=self._qualify(session))
        return await self._list(request, pb.PeekResponse, "messages", Message, limit)

    async def consume_inbox(self, session: str, *, limit: int | None = None) -> Listing[Message]:
        """Consumes and returns what `peek` lists, except requests.

        If it is cut off part of the way, it returns what it has consumed, with `errors`.
        """
        messages: Listing[Message] = Listing()
        while size := next_page_size(limit, len(messages)):
            request = build(pb.ConsumeInboxRequest, session=self._qualify(session), page_size=size)
            try:
                page = await self._wire.once(request, pb.ConsumeInboxResponse)
            except TurnwireError as error:
                if not messages:
                    raise
                messages.errors.append(str(error))
                break
            if not page.messages:
                break
            messages.extend(map(Message, page.messages))
        return messages

    def receive(
        self, *sessions: str, window: int | None = None, renew: bool = False
    ) -> Feed[Delivery]:
        """Iterates over the mail of plain mailboxes: replies first, then requests, then the rest.

        A message's lease is renewed until the next one is asked for, or with `renew` until it is
        settled. `window` bounds the unsettled messages in each lane.
        """
        return Feed(self._receiver(sessions, window, renew))

    def receive_batches(
        self, *sessions: str, window: int | None = None, renew: bool = False
    ) -> Feed[Deliveries]:
        """As `receive`, but each item is all that has arrived, up to 1,000, with one `ack()`."""
        return Feed(Batcher(self._receiver(sessions, window, renew)))

    def _receiver(self, sessions: tuple[str, ...], window: int | None, renew: bool) -> Receiver:
        if not sessions:
            raise invalid("sessions", "name at least one mailbox to receive from")
        if not all(isinstance(session, str) for session in sessions):
            raise TypeError("each mailbox is a separate string argument")
        mailboxes = [self._qualify(session) for session in sessions]
        return Receiver(self._wire, mailboxes, window, renew, self._receivers)

    async def complete(self, body: Body | None = None) -> TurnRecord:
        """Ends the turn whose token this client has, with this reply."""
        request = build(pb.EndTurnRequest, state=pb.TURN_STATE_COMPLETED, body=encode_body(body))
        return read(TurnRecord, (await self._wire.response.call(end_turn=request)).end_turn.turn)

    async def dead_letters(
        self, project: str | None = None, *, limit: int | None = None
    ) -> Listing[Message]:
        """Messages whose every attempt was lost. A pure read."""
        request = build(pb.ListDeadLettersRequest, project=project or self._project)
        return await self._list(request, pb.ListDeadLettersResponse, "messages", Message, limit)

    async def resend(self, id: str | Message) -> Message:
        """Sends a copy of a dead letter, once."""
        request = build(pb.ResendRequest, message_id=id_of(id))
        return Message((await self._wire.unary(request, pb.ResendResponse)).message)

    async def confirmations(
        self,
        under: str | None = None,
        *,
        project: str | None = None,
        settled: bool = False,
        since: Instant | None = None,
        limit: int | None = None,
    ) -> Listing[Confirmation]:
        """The open confirmations, or those of a session and its descendants. A pure read.

        With `settled` it lists the ended ones instead, each with its answer.
        """
        request = build(
            pb.ListConfirmationsRequest,
            under=self._qualify(under),
            project=project,
            settled=settled,
            since=to_timestamp("since", since),
        )
        if settled or since is not None:
            await self._require("history", "filters on confirmations")
        return await self._list(
            request,
            pb.ListConfirmationsResponse,
            "confirmations",
            partial(read, Confirmation),
            limit,
        )

    async def confirmation(self, id: str | Confirmation) -> Confirmation:
        """A confirmation, open or ended. A pure read."""
        request = build(pb.GetConfirmationRequest, confirmation_id=id_of(id))
        response = await self._wire.unary(request, pb.GetConfirmationResponse)
        return read(Confirmation, response.confirmation)

    async def answer(
        self,
        id: str | Confirmation,
        *,
        approve: bool,
        text: str | None = None,
        option: str | None = None,
        session: str | None = None,
        generation: int | None = None,
        on_behalf_of: str | None = None,
        request_id: str | None = None,
    ) -> Confirmation:
        """Answers a confirmation; with `session` or `generation`, only if they are its own.

        `on_behalf_of` names the person behind this token. Repeating an answer with its
        `request_id` is harmless.
        """
        if not isinstance(approve, bool):
            raise TypeError(f"approve is True or False, not {approve!r}")
        request = build(
            pb.AnswerRequest,
            confirmation_id=id_of(id),
            approve=approve,
            text=text,
            option=option,
            session=self._qualify(session),
            generation=generation,
            on_behalf_of=on_behalf_of,
            request_id=request_id or self._wire.new_id(),
        )
        if on_behalf_of:
            await self._require("history", "on_behalf_of")
        result = await self._wire.response.call(answer=request)
        return read(Confirmation, result.answer.confirmation)
