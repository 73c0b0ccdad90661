"""Gives each argument of each public method a value that the wire cannot carry."""

import asyncio
import inspect
import math

import pytest

from turnwire import Client, Feed, Turn, TurnwireError, Worker

BROKEN = "half \ud83d"
HUGE = [-(2**70), 2**70, 10**400]

# These run the caller's code, write a file or end the turn, and take nothing that others do not.
LEFT_OUT = {"every", "tail", "backup", "blocking", "complete", "give_up", "wait_for_answer"}
LEFT_OUT |= {"step", "retry", "wait_for_response"}
USUAL = {"approve": True, "enabled": True, "ids": ["default:1"], "id": "default:1"}
USUAL |= {"duration": 0, "events": ["question"]}


def bad_values(annotation):
    text = str(annotation)
    if "Mapping" in text:
        return [{BROKEN: "x"}, {"x": BROKEN}]
    if "Iterable" in text:
        return [[BROKEN]]
    if "float" in text:
        return [10**400, math.nan]
    if "int" in text:
        return HUGE
    return [BROKEN] if "str" in text else []


def bad_calls(cls, left_out=LEFT_OUT):
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if name[0] == "_" or name in left_out:
            continue
        _, *parameters = inspect.signature(method).parameters.values()
        named = [p for p in parameters if p.kind is not p.VAR_POSITIONAL]
        usual = {p.name: USUAL.get(p.name, "box") for p in named if p.default is p.empty}
        if "all" in [p.name for p in named]:
            usual["session"] = "box"
        for parameter in named:
            for value in bad_values(parameter.annotation):
                yield name, ["box"] * (len(parameters) - len(named)), usual, parameter.name, value


async def bare_errors(target, calls):
    found = []
    for name, positional, usual, parameter, value in calls:
        try:
            async with asyncio.timeout(1):  # A wait that is accepted would never end.
                result = getattr(target, name)(*positional, **{**usual, parameter: value})
                await (anext(result) if isinstance(result, Feed) else result)
        except (TurnwireError, TimeoutError):
            pass
        except Exception as error:
            found.append(f"{name}({parameter}): {type(error).__name__}")
    return found


async def test_no_argument_of_a_client_raises_a_bare_error(client):
    calls = list(bad_calls(Client))
    assert len(calls) > 150
    assert await bare_errors(client, calls) == []


async def test_no_argument_of_a_turn_or_a_worker_raises_a_bare_error(client, serving):
    async def handler(turn):
        return repr(await bare_errors(turn, bad_calls(Turn)))

    async with serving(handler) as worker:
        assert (await client.ask("bot", "x")).text == "[]"
        assert await bare_errors(worker, bad_calls(Worker, {"on_turn", "on_start"})) == []


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda client: client.tell(BROKEN, "x"), "to"),
        (lambda client: client.tell("box", "x", supersede=BROKEN), "supersede"),
        (lambda client: client.create_session("a", labels={"x": BROKEN}), "labels"),
        (lambda client: client.receive("box", window=2**32), "window"),
        (lambda client: client.watch(after=-1), "after"),
        (lambda client: client.wait("default:1", timeout=math.nan), "timeout"),
        (lambda client: Client(f"{BROKEN}:1"), "address"),
        (lambda client: Client(client.address, retry_seconds=math.nan), "retry_seconds"),
        (lambda client: Worker(BROKEN), "agent"),
        (lambda client: Worker("agent", capacity=2**32), "capacity"),
    ],
)
async def test_the_refusal_names_the_argument(client, call, field):
    with pytest.raises(TurnwireError, match="INVALID_ARGUMENT") as refusal:
        await call(client)
    assert refusal.value.metadata == {"field": field}


async def test_prose_with_a_lone_surrogate_is_still_delivered(client, serving):
    async def handler(turn):
        if turn.attempt == 1:
            await turn.give_up(BROKEN)
        return "retried"

    async with serving(handler):
        assert (await client.ask("bot", "x")).text == "retried"
    request = await client.request("box", "x")
    async with client.receive("box") as mail:
        await (await anext(mail)).fail(BROKEN)
    assert (await client.wait(request)).error == "half \ufffd"


async def test_what_is_not_an_id_is_a_type_error(client):
    with pytest.raises(TypeError, match="expected an id, a message or a confirmation, not int"):
        await client.wait_for([7])
