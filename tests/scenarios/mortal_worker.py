"""A worker to kill or freeze: AGENT BEHAVIOUR. It prints the id and token of each turn."""

import asyncio
import os
import signal
import sys

from turnwire import Worker

agent, behaviour = sys.argv[1:]
worker = Worker(agent)


@worker.on_turn
async def behave(turn):
    print(turn.id, turn.token, flush=True)
    match behaviour:
        case "hang":
            await asyncio.Event().wait()
        case "block":
            return sys.stdin.readline().strip()  # Stops the whole event loop.
        case "confirm":
            await turn.confirm("Go on?")
        case "job":
            await turn.job("build")
        case "choke" if turn.text == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
    return "done"


worker.run()
