"""Durable steps: a function runs, and its result is stored with the turn's request.

Nothing is replayed. A later turn runs its handler from the first line, and each step that has
finished gives its stored result in place of running. A context variable holds the running step, so
that the output, confirmations and questions made inside it can name it, from any task or thread.
"""

import asyncio
import dataclasses
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from turnwire._bodies import Dataclass, Model
from turnwire._errors import TurnwireError, invalid, too_old
from turnwire._records import Answer, Confirmation
from turnwire._requests import build
from turnwire._threads import call_handler
from turnwire._typed import Codec, annotation, codec_for
from turnwire._worker.run import Run
from turnwire_api import v1 as pb


@dataclass(frozen=True, slots=True)
class Step:
    """A step that is running. `idempotency_key` is the same in all its runs, and in no other's."""

    key: str
    attempt: int
    idempotency_key: str

    @property
    def may_have_run(self) -> bool:
        """Whether an earlier run was cut off or raised, and so may have had its effect."""
        return self.attempt > 1


@dataclass(slots=True)
class _Running:
    run: Run
    step: Step
    outer: "_Running | None"
    has_ended: bool = False
    asked: Iterator[int] = field(default_factory=itertools.count)


_running: ContextVar[_Running | None] = ContextVar("turnwire_step", default=None)


def _innermost(run: Run | None = None) -> _Running | None:
    """A task that a step started may outlive it, and then belongs to the step around it."""
    running = _running.get()
    while running and (running.has_ended or run not in (None, running.run)):
        running = running.outer
    return running


def current_step() -> Step:
    """The step that the caller is running in. Outside one, it raises `RuntimeError`."""
    if running := _innermost():
        return running.step
    raise RuntimeError("current_step() is for a function that turn.step() is running")


def step_key(run: Run) -> str | None:
    return running.step.key if (running := _innermost(run)) else None


def asking_fields(run: Run, key: str | None) -> dict[str, Any]:
    """Inside a step, what is asked always has a key, so that a step that runs again finds it."""
    if running := _innermost(run):
        key = key or f"{running.step.idempotency_key}.{next(running.asked)}"
        return {"key": key, "step": running.step.key}
    return {"key": key}


def require_steps(run: Run, what: str) -> None:
    if not run.grant.next_piece:
        raise too_old(what)


def key_reused(what: str, key: str) -> TurnwireError:
    text = f"this turn has already used the {what} key {key!r}: in a loop, add the index to it"
    return TurnwireError("REQUEST_ID_REUSED", text, {"field": "key"})


async def run_step(
    run: Run, key: str, function: Callable[..., Any], arguments: tuple[Any, ...], returns: Any
) -> Any:
    if not callable(function):
        if inspect.iscoroutine(function):
            function.close()
        raise TypeError("a step takes a function and its arguments, as in step(key, charge, order)")
    codec = codec_for(annotation(function, of_result=True) if returns is None else returns)
    begun = await _begin(run, key)
    if begun.finished:
        return _restore(key, codec, begun.result)

    running = _Running(run, Step(key, begun.attempt, begun.idempotency_key), _running.get())
    returned: list[Any] = []

    def in_thread() -> Any:
        returned.append(function(*arguments))
        return returned[0]

    token = _running.set(running)
    try:
        is_async = inspect.iscoroutinefunction(function)
        value = await (function(*arguments) if is_async else call_handler(in_thread))
    except asyncio.CancelledError:
        if returned and inspect.iscoroutine(returned[0]):
            returned[0].close()
        elif returned and not inspect.isawaitable(returned[0]):
            with suppress(Exception):  # A thread runs to its end, and its work should count.
                await _finish(run, key, _encode(run, key, codec, returned[0]))
        raise
    finally:
        running.has_ended = True
        _running.reset(token)
    result = _encode(run, key, codec, value)
    await _finish(run, key, result)
    return _restore(key, codec, result)  # The first turn sees just what a later one would.


async def _begin(run: Run, key: str) -> pb.BeginStepResponse:
    require_steps(run, "steps")
    request = build(
        pb.BeginStepRequest,
        turn_token=run.grant.turn_token,
        key=key,
        parent=step_key(run),
        request_id=run.wire.new_id(),
    )
    if not key:
        raise invalid("key", "a step needs a key")
    if key in run.step_keys:
        raise key_reused("step", key)
    run.step_keys.add(key)
    return (await run.wire.response.call(begin_step=request)).begin_step


async def _finish(run: Run, key: str, result: pb.Body) -> None:
    """The work is done, so a cancel, as at a drain's limit, waits until it is stored."""
    request = pb.FinishStepRequest(turn_token=run.grant.turn_token, key=key, result=result)
    storing = asyncio.create_task(run.call_until_stored("finish_step", request))
    try:
        await asyncio.shield(storing)
    except asyncio.CancelledError:
        await asyncio.gather(storing, return_exceptions=True)
        raise


def _encode(run: Run, key: str, codec: Codec, value: Any) -> pb.Body:
    try:
        _refuse_approvals(value, run.grant.turn.session)
        return codec.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise TypeError(f"the result of step {key!r} cannot be stored: {error}") from None


def _refuse_approvals(value: Any, session: str) -> None:
    """Stored, an approval would approve in every later turn. So would a wait for its answer."""
    if isinstance(value, str | bytes | int | float | type | None):
        return
    if isinstance(value, Answer) or (isinstance(value, Confirmation) and value.session == session):
        what = "an Answer" if isinstance(value, Answer) else "a Confirmation"
        raise TypeError(f"it holds {what}. Ask and act in one step, and return what was done")
    for part in _parts(value):
        _refuse_approvals(part, session)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, Mapping):
        return value.values()
    if isinstance(value, list | tuple | set | frozenset):
        return value
    if isinstance(value, Dataclass):
        return (getattr(value, each.name) for each in dataclasses.fields(value))
    return vars(value).values() if isinstance(value, Model) else ()


def _restore(key: str, codec: Codec, result: pb.Body) -> Any:
    if not result.WhichOneof("content"):  # Another language's step, which returned nothing.
        return None
    try:
        return codec.decode(result)
    except ValueError as error:
        raise TypeError(f"the result of step {key!r} is not a {codec.name}: {error}") from None
