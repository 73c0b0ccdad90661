"""A worker process. Each turn leaves marks, from which the ledger tells who owned its session."""

import asyncio
import json
import uuid

from turnwire import TurnwireError, Worker


async def serve(turn):
    number, run, approval = int(turn.text), uuid.uuid4().hex, ""
    await turn.tell("marks", json.dumps([turn.id, run, ""]))
    await turn.say("one")
    part = await turn.request("service", f"part {number}", key="part")
    if number % 2 and part.outcome is None:
        await turn.yield_()
    assert (await turn.wait(part)).text == f"PART {number}"
    await asyncio.sleep(number % 5 * 0.04)  # Its work, so that most faults land in mid-turn.
    await turn.say("two")
    if number % 3 == 0:
        question = await turn.request_confirmation(f"May I do {number}?", key="may")
        if await turn.wait_for_answer(question):
            approval = question.id
    await turn.tell("marks", json.dumps([turn.id, run, approval]))
    await turn.say("three")
    turn.state = count = (turn.state or 0) + 1
    return json.dumps([turn.session, turn.id, count])


def main():
    while True:
        worker = Worker("clerk", capacity=3)
        worker.on_turn(serve)
        try:
            return worker.run()
        except TurnwireError as error:
            if error.reason != "UNAVAILABLE":  # A worker that never reached its server gives up.
                raise


if __name__ == "__main__":
    main()
