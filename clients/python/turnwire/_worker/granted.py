"""What a turn has from the moment that it is granted."""

import asyncio
import concurrent.futures
from collections.abc import Callable, Coroutine, Iterable
from functools import cached_property
from typing import Any, Generic, NoReturn

from typing_extensions import TypeVar

from turnwire._enums import Trigger, members
from turnwire._errors import describe, invalid
from turnwire._message import Message
from turnwire._reading import read
from turnwire._records import Answer, Confirmation
from turnwire._requests import build, well_formed
from turnwire._sender import names
from turnwire._times import Seconds, to_duration, to_seconds
from turnwire._worker.run import Run
from turnwire._worker.steps import asking_fields, require_steps
from turnwire_api import v1 as pb

T = TypeVar("T")
State = TypeVar("State", default=Any)


def from_grant(read: Callable[[pb.Grant], T]) -> cached_property[T]:
    """An attribute that is read when it is first asked for. Most handlers use few of them."""
    return cached_property(lambda granted: read(granted._run.grant))


def _first_trigger(grant: pb.Grant) -> Trigger:
    trigger: Trigger = members(Trigger)[grant.turn.first_trigger or grant.turn.trigger]
    if trigger is not Trigger.CONTINUATION:
        return trigger
    # A 0.1.0 server does not say, but a continuation has the input of the turn that it continues.
    if grant.results:
        return Trigger.RESULT
    if grant.reports:
        return Trigger.SUPERVISION
    return Trigger.REQUEST if grant.HasField("message") else Trigger.SELF


class Granted(Generic[State]):
    id = from_grant(lambda grant: grant.turn.id)
    session = from_grant(lambda grant: grant.turn.session)
    trigger: cached_property[Trigger] = from_grant(
        lambda grant: members(Trigger)[grant.turn.trigger]
    )
    first_trigger = from_grant(_first_trigger)
    """Why its work began, whatever has interrupted it since. It is never `continuation`."""
    attempt = from_grant(lambda grant: grant.turn.attempt)
    generation = from_grant(lambda grant: grant.turn.generation)
    model = from_grant(lambda grant: grant.model or None)
    permissions = from_grant(lambda grant: list(grant.permissions))
    worktree = from_grant(lambda grant: grant.worktree or None)
    labels = from_grant(lambda grant: dict(grant.labels))
    note = from_grant(lambda grant: grant.note or None)
    token = from_grant(lambda grant: grant.turn_token)
    session_token = from_grant(lambda grant: grant.session_token)

    def __init__(self, run: Run) -> None:
        self._run = run
        self._wire = run.wire
        self._turn_token = run.grant.turn_token

    @property
    def state(self) -> State:
        """The session's saved state. It is saved when the turn completes or yields.

        In a `Worker[State]` it starts as `State()`. Otherwise it starts as `b""`, and may be text,
        bytes, a protobuf or a JSON value.
        """
        state: State = self._run.state
        return state

    @state.setter
    def state(self, value: State) -> None:
        self._run.state = value

    @property
    def cancelled(self) -> bool:
        """Whether the handler should stop. One that runs in a thread has to check this."""
        return self._run.interruption is not None

    async def confirm(
        self,
        prompt: str,
        *,
        action: str | None = None,
        options: Iterable[str] = (),
        key: str | None = None,
        deadline: Seconds | None = None,
    ) -> Answer:
        """Asks an approver and waits. The answer is true only if approved."""
        confirmation = await self.request_confirmation(
            prompt, action=action, options=options, key=key, deadline=deadline
        )
        return await self.wait_for_answer(confirmation)

    async def request_confirmation(
        self,
        prompt: str,
        *,
        action: str | None = None,
        options: Iterable[str] = (),
        key: str | None = None,
        deadline: Seconds | None = None,
    ) -> Confirmation:
        """Asks an approver without waiting. With a `key`, the turn can yield until the answer."""
        request = build(
            pb.RequestConfirmationRequest,
            turn_token=self._turn_token,
            prompt=prompt,
            action=action,
            options=names("options", options),
            deadline=to_duration("deadline", deadline),
            request_id=self._wire.new_id(),
            **asking_fields(self._run, key),
        )
        result = await self._run.call_with_output("request_confirmation", request)
        return read(Confirmation, result.request_confirmation.confirmation)

    async def wait_for_answer(self, confirmation: Confirmation) -> Answer:
        """Waits for the answer to what `request_confirmation` returned."""
        if not isinstance(confirmation, Confirmation):
            raise TypeError(f"expected a Confirmation, not {type(confirmation).__name__}")
        reply = await self._reply_to(confirmation.id)
        return Answer(reply.outcome, reply.text, reply.option, confirmation.may_have_run)

    async def _reply_to(self, id: str) -> Message:
        request = build(pb.WaitRequest, message_ids=[id], turn_token=self._turn_token)
        return Message((await self._wire.response.wait(wait=request)).wait.replies[0])

    async def retry(
        self,
        error: str | BaseException,
        *,
        after: Seconds | None = None,
        keep_attempt: bool = False,
    ) -> NoReturn:
        """Ends the turn, and has its work run again `after` a time, or after the usual back-off.

        It saves no state, and the session's later requests wait behind it. It spends an attempt,
        unless it has `keep_attempt`, which needs `after`.
        """
        require_steps(self._run, "retry")
        if after is not None and to_seconds("after", after) < 0:
            raise invalid("after", "after must not be negative")
        await self._run.end(
            state=pb.TURN_STATE_LOST,
            error=describe(error) if isinstance(error, BaseException) else well_formed(error),
            retry=pb.Retry(after=to_duration("after", after), keep_attempt=keep_attempt),
        )
        raise self._run.unwind()

    async def give_up(self, error: str) -> NoReturn:
        """Ends the turn as lost, as if its worker had died, so that it is retried."""
        await self._run.end(state=pb.TURN_STATE_LOST, error=well_formed(error))
        raise self._run.unwind()

    def blocking(self, call: Coroutine[Any, Any, T]) -> T:
        """Makes a call from a handler that is not async: `turn.blocking(turn.ask(...))`."""
        if self._wire.connection.process.is_another:
            call.close()
            self._wire.connection.process.claim()
        try:
            on_loop = asyncio.get_running_loop() is self._run.loop
        except RuntimeError:
            on_loop = False
        if on_loop:
            call.close()
            raise RuntimeError("blocking() would deadlock an async handler: use await")
        work = self._run.call_for_thread(call)
        try:
            return asyncio.run_coroutine_threadsafe(work, self._run.loop).result()
        except concurrent.futures.CancelledError:
            raise asyncio.CancelledError from None  # This one passes `except Exception`.


class Starting(Granted[State]):
    """A turn whose agent is being restored. It may ask for confirmations, and may not act."""

    async def admit(
        self, model: str | None, permissions: Iterable[str], *, state: State | None = None
    ) -> None:
        """Reports what the agent really has. Anything but the profile's is `NOT_ADMITTED`.

        A `state` is saved at once, so it survives whatever becomes of the turn.
        """
        try:
            saved_state = None if state is None else self._run.encode_state(state)
        except ValueError as error:
            raise invalid("state", f"the state cannot be JSON: {error}") from None
        request = build(
            pb.AdmitRequest,
            turn_token=self._turn_token,
            model=model,
            permissions=names("permissions", permissions),
            saved_state=saved_state,
        )
        self._run.reported = (request.model, request.permissions)
        await self._wire.response.call(admit=request)
        self._run.admitted = True
        if state is not None:
            self._run.note_saved(state, request.saved_state)
