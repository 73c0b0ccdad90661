"""The blocking client: `Client` on a thread of its own, over gRPC's blocking API."""

from collections.abc import Callable, Coroutine, Mapping
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from turnwire._bodies import Body
from turnwire._client.client import Client
from turnwire._deliveries import Deliveries, Delivery
from turnwire._feed import Feed
from turnwire._history_records import Entry
from turnwire._loop_thread import LoopThread
from turnwire._message import Message
from turnwire._options import Addresses, Options
from turnwire._records import Event
from turnwire._threads import call_handler
from turnwire._timers import Timer
from turnwire._times import Seconds
from turnwire._wire.blocking_channel import BlockingChannel

P = ParamSpec("P")
T = TypeVar("T")


class SyncDelivery(Message):
    """A `Delivery` whose methods block."""

    __slots__ = ("_delivery", "_thread")

    def __init__(self, delivery: Delivery, thread: LoopThread) -> None:
        super().__init__(delivery._proto)
        self._delivery = delivery
        self._thread = thread

    def ack(self) -> None:
        self._thread.run(self._delivery.ack())

    def reply(self, body: Body | None = None) -> Message:
        return self._thread.run(self._delivery.reply(body))

    def fail(self, error: str) -> Message:
        return self._thread.run(self._delivery.fail(error))

    def nack(self) -> None:
        self._thread.run(self._delivery.nack())


class SyncDeliveries(list[SyncDelivery]):
    """`Deliveries` whose methods block."""

    def __init__(self, batch: Deliveries, thread: LoopThread) -> None:
        super().__init__(SyncDelivery(message, thread) for message in batch)
        self._batch = batch
        self._thread = thread

    def ack(self) -> None:
        self._batch[:] = [message._delivery for message in self]
        self._thread.run(self._batch.ack())


class SyncFeed(Generic[T]):
    """An iterator that closes when it is dropped, as by `break`, or by `close()`."""

    def __init__(self, feed: Feed[Any], thread: LoopThread, wrap: Callable[[Any], T]) -> None:
        self._feed = feed
        self._thread = thread
        self._wrap = wrap

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if self._thread.stopped:
            raise StopIteration
        try:
            return self._wrap(self._thread.run(self._feed.__anext__()))
        except StopAsyncIteration:
            raise StopIteration from None

    def close(self) -> None:
        if not (self._thread.stopped or self._thread.process.is_another):
            self._thread.run(self._feed.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _BlockingClient(Client):
    _channel_type = BlockingChannel


def _blocking(
    method: Callable[Concatenate[Client, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["SyncClient", P], T]:
    @wraps(method)
    def call(self: "SyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._thread.run(method(self._client, *args, **kwargs))

    return call


class SyncClient:
    """`Client` with blocking methods. Threads may share one, and their calls share frames."""

    def __init__(
        self,
        address: Addresses | None = None,
        *,
        token: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._client = _BlockingClient(address, token=token, **options)
        self._thread = LoopThread()

    @property
    def address(self) -> str:
        return self._client.address

    tell = _blocking(Client.tell)
    finish = _blocking(Client.finish)
    request = _blocking(Client.request)
    ask = _blocking(Client.ask)
    wait = _blocking(Client.wait)
    wait_for = _blocking(Client.wait_for)
    withdraw = _blocking(Client.withdraw)
    cancel = _blocking(Client.cancel)
    cancel_request = _blocking(Client.cancel_request)
    delegate = _blocking(Client.delegate)
    inbox = _blocking(Client.inbox)
    complete = _blocking(Client.complete)
    message = _blocking(Client.message)
    trail = _blocking(Client.trail)
    peek = _blocking(Client.peek)
    consume_inbox = _blocking(Client.consume_inbox)
    dead_letters = _blocking(Client.dead_letters)
    resend = _blocking(Client.resend)
    confirmations = _blocking(Client.confirmations)
    confirmation = _blocking(Client.confirmation)
    answer = _blocking(Client.answer)
    questions = _blocking(Client.questions)
    question = _blocking(Client.question)
    respond = _blocking(Client.respond)
    create_session = _blocking(Client.create_session)
    session = _blocking(Client.session)
    sessions = _blocking(Client.sessions)
    update_session = _blocking(Client.update_session)
    delete_session = _blocking(Client.delete_session)
    transcript = _blocking(Client.transcript)
    usage = _blocking(Client.usage)
    state = _blocking(Client.state)
    requests = _blocking(Client.requests)
    archive = _blocking(Client.archive)
    rollback = _blocking(Client.rollback)
    explain = _blocking(Client.explain)
    wait_until_settled = _blocking(Client.wait_until_settled)
    turn = _blocking(Client.turn)
    supervise = _blocking(Client.supervise)
    set_timer = _blocking(Client.set_timer)
    update_room = _blocking(Client.update_room)
    room = _blocking(Client.room)
    recovery = _blocking(Client.recovery)
    hold = _blocking(Client.hold)
    hold_status = _blocking(Client.hold_status)
    release = _blocking(Client.release)
    discard = _blocking(Client.discard)
    set_policy = _blocking(Client.set_policy)
    policies = _blocking(Client.policies)
    set_subscription = _blocking(Client.set_subscription)
    subscriptions = _blocking(Client.subscriptions)
    set_continuation = _blocking(Client.set_continuation)
    continuation = _blocking(Client.continuation)
    server_info = _blocking(Client.server_info)
    create_token = _blocking(Client.create_token)
    tokens = _blocking(Client.tokens)
    revoke_token = _blocking(Client.revoke_token)
    backup = _blocking(Client.backup)
    links = _blocking(Client.links)
    progress = _blocking(Client.progress)
    cluster = _blocking(Client.cluster)

    def receive(
        self, *sessions: str, window: int | None = None, renew: bool = False
    ) -> SyncFeed[SyncDelivery]:
        """As `Client.receive`."""
        feed = self._client.receive(*sessions, window=window, renew=renew)
        return SyncFeed(feed, self._thread, partial(SyncDelivery, thread=self._thread))

    def receive_batches(
        self, *sessions: str, window: int | None = None, renew: bool = False
    ) -> SyncFeed[SyncDeliveries]:
        """As `Client.receive_batches`."""
        feed = self._client.receive_batches(*sessions, window=window, renew=renew)
        return SyncFeed(feed, self._thread, partial(SyncDeliveries, thread=self._thread))

    def watch(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        after: int | Mapping[str, int] | None = None,
        all: bool = False,
    ) -> SyncFeed[Event]:
        """As `Client.watch`."""
        feed = self._client.watch(session, project=project, after=after, all=all)
        return SyncFeed(feed, self._thread, lambda event: event)

    def follow(
        self, session: str, *, tree: bool = False, after: str | None = None
    ) -> SyncFeed[Entry]:
        """As `Client.follow`."""
        feed = self._client.follow(session, tree=tree, after=after)
        return SyncFeed(feed, self._thread, lambda entry: entry)

    def stream(
        self, message_id: str | Message, *, after: str | None = None, tree: bool = False
    ) -> SyncFeed[Entry]:
        """As `Client.stream`."""
        feed = self._client.stream(message_id, after=after, tree=tree)
        return SyncFeed(feed, self._thread, lambda entry: entry)

    def every(self, session: str, seconds: Seconds, callback: Callable[[], object]) -> Timer:
        """As `Client.every`. The callback runs on another thread."""
        work = self._client.every(session, seconds, partial(call_handler, callback))
        return self._thread.run(work)

    def tail(self, session: str, callback: Callable[[Event], object]) -> Timer:
        """As `Client.tail`. The callback runs on another thread."""
        return self._thread.run(self._client.tail(session, partial(call_handler, callback)))

    def close(self) -> None:
        """As `Client.close`."""
        if not (self._thread.stopped or self._thread.process.is_another):
            try:
                self._thread.run(self._client.close())
            finally:
                self._thread.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
