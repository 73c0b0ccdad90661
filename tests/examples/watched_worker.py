"""The chat example's worker, with its model calls and payments logged, and a place to die.

FAULT is `after N` (SIGKILL once N steps have been stored), `in model`, `after paying`, or `rate
limit`, which fails the second model call once.
"""

import asyncio
import os
import signal
from pathlib import Path

import scripted
import shop
import worker as example
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.function import FunctionModel

from turnwire import Turn

FAULT = os.environ.get("FAULT")
step, refund, turns, steps = Turn.step, shop.refund, [], []


def log(name, line):
    with open(name, "a") as file:
        print(line, file=file)


def die_at(fault):
    if fault == FAULT:
        os.kill(os.getpid(), signal.SIGKILL)


async def watched_step(turn, *arguments, **options):
    turns.append(turn)
    steps.append(await step(turn, *arguments, **options))
    die_at(f"after {len(steps)}")
    return steps[-1]


async def watched_model(messages, info):
    call = scripted.next_move(messages)[1] or "reply"
    log("model.log", call)
    is_first_try = Path("model.log").read_text().count("refund") == 1
    if FAULT == "rate limit" and call == "refund" and is_first_try:
        raise ModelHTTPError(429, "scripted")
    words = 0
    async for piece in scripted.respond(messages, info):
        yield piece
        if call == "refund" and (words := words + 1) == 3:
            await turns[-1].flush()
            die_at("in model")
            while Path("hold").exists():
                await asyncio.sleep(0.02)


async def watched_refund(*arguments, **options):
    log("payments.log", options["idempotency_key"])
    paid = await refund(*arguments, **options)
    die_at("after paying")
    return paid


Turn.step, shop.refund = watched_step, watched_refund
example.MODEL = FunctionModel(stream_function=watched_model)
example.worker.run()
