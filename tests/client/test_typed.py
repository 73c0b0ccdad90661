"""JSON bodies, typed state, and what a type checker makes of the SDK."""

import re
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import date
from typing import TypedDict, get_args

import pytest
from pydantic import BaseModel, Field

import turnwire
from turnwire import Turn, Worker, _enums


class Order(BaseModel):
    number: int = Field(alias="orderNumber")
    due: date


class Cart(BaseModel):
    items: dict[int, date] = {}
    total: int = Field(0, ge=0)


@dataclass
class Basket:
    items: dict[int, date] = field(default_factory=dict)


class Tally(TypedDict, total=False):
    count: int


ORDER, AS_JSON = Order(orderNumber=7, due="2030-01-02"), {"orderNumber": 7, "due": "2030-01-02"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [({}, {}), ([1, "é"], [1, "é"]), (ORDER, AS_JSON), ({"all": [ORDER]}, {"all": [AS_JSON]}),
     (Basket(), {"items": {}})],
)  # fmt: skip
async def test_a_body_travels_as_json_each_way(client, serving, body, expected):
    async with serving(lambda turn: {"got": turn.message.body, "own": body}):
        request = await client.request("bot", body)
        reply = await client.wait(request)
    assert (request.body, reply.body) == (expected, {"got": expected, "own": expected})
    assert (await client.tell("box", body)).body == (await client.peek("box"))[0].body == expected


async def test_a_receipt_keeps_what_was_sent(client):
    receipt = await client.tell("box", body := {"n": 1})
    body["n"] = 2
    assert receipt.text == '{"n": 1}'


def typed(server, state, handler):
    worker = Worker[state]("agent", server.address, token=server.token)
    worker.on_turn(handler)
    return worker


@pytest.mark.parametrize("state", [Cart, Basket])
async def test_typed_state_starts_empty_and_comes_back_as_its_type(server, client, state):
    seen = []

    async def handler(turn):
        seen.append((type(turn.state), dict(turn.state.items)))
        turn.state.items[len(seen)] = ORDER.due

    async with typed(server, state, handler):
        for _ in range(2):
            await client.ask("bot", "x")
    assert seen == [(state, {}), (state, {1: ORDER.due})]


@pytest.mark.parametrize(
    ("state", "first"), [(int, 0), (str, ""), (list[str], []), (Tally, {}), (Order | None, None)]
)
async def test_each_type_has_a_first_state(server, client, state, first):
    async with typed(server, state, lambda turn: repr(turn.state)):
        assert (await client.ask("bot", "x")).text == repr(first)


async def test_a_handlers_annotation_types_the_state_too(client, serving):
    async def handler(turn: "Turn[Cart]"):
        return type(turn.state).__name__

    async with serving(handler):
        assert (await client.ask("bot", "x")).text == "Cart"


async def test_a_subclass_keeps_its_state_type(server, client):
    class Shop(Worker[Cart]):
        pass

    worker = Shop("agent", server.address, token=server.token)
    worker.on_turn(lambda turn: type(turn.state).__name__)
    async with worker:
        assert (await client.ask("bot", "x")).text == "Cart"


async def test_a_type_with_no_first_state_says_what_to_do(server, client):
    async with typed(server, Order, lambda turn: turn.state):
        assert "Worker[Order | None]" in (await client.ask("bot", "x")).error


async def test_state_that_could_not_be_read_again_is_not_saved(server, client):
    async def handler(turn):
        turn.state.total += int(turn.text)
        return str(turn.state.total)

    async with typed(server, Cart, handler):
        replies = [await client.ask("bot", text) for text in ("2", "-5", "1")]
    assert "greater than or equal to 0" in replies[1].error and replies[2].text == "3"


@pytest.mark.parametrize("name", [name for name in vars(_enums) if name.endswith("Word")])
def test_an_argument_takes_just_the_words_of_its_enum(name):
    enum, words = get_args(getattr(_enums, name))
    assert set(get_args(words)) == set(enum)


def test_the_sdk_loads_without_pydantic():
    script = "import sys, turnwire; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


PROGRAM = """
from typing import TypedDict, assert_type
from pydantic import BaseModel
from turnwire import Client, Mode, SyncClient, Turn, Worker

class Cart(BaseModel):
    total: int = 0

class Line(TypedDict):
    sku: str

async def price(sku: str) -> int:
    return 1

def tax(amount: int) -> float:
    return 0.2

worker, plain = Worker[Cart]("shop"), Worker("plain")

@plain.on_turn
def untyped(turn: Turn) -> str:
    return str(turn.state.anything)

@worker.on_turn
async def serve(turn: Turn[Cart]) -> Cart:
    assert_type(turn.state.total, int)
    assert_type(await turn.step("price", price, "apple"), int)
    assert_type(await turn.step("tax", tax, 3), float)
    turn.state.totl = 1  # wrong
    await turn.step("again", tax, "3")  # wrong
    return turn.state

@worker.on_turn  # wrong
async def mismatched(turn: Turn[int]) -> None: ...

async def main(client: Client, blocking: SyncClient, line: Line) -> None:
    await client.ask("a", Cart(), mode="steer")
    await client.ask("a", line, mode=Mode.INTERRUPT)
    await client.ask("a", {"n": 1}, mode="stear")  # wrong
    blocking.request("a", [1], mode="interupt")  # wrong
    await client.tell("a", 3)  # wrong
    await client.sessions(status="runing")  # wrong
"""


@pytest.mark.programs
def test_a_type_checker_finds_the_mistakes_and_nothing_else(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "program.py"]
    roots = [turnwire.__path__[0] + "/..", turnwire.__path__[0] + "/../../../protos"]
    ran = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env={"MYPYPATH": ":".join(roots)}
    )
    found = {int(line) for line in re.findall(r"program.py:(\d+): error", ran.stdout)}
    wrong = {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
    assert found == wrong, ran.stdout + ran.stderr
