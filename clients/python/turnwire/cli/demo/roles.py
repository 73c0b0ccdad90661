"""What the demo's processes run: the real `turnwire serve`, or one of two workers."""

import asyncio
import os
import sys
import threading

from turnwire import Turn, Worker
from turnwire.cli import main
from turnwire.cli.output import to_json, write


async def deployer(turn: Turn) -> str:
    if turn.text == "What is live?":
        return f"{turn.state} is live"
    review = await turn.ask("reviewer", f"Safe to ship {turn.text}?", key="review")
    prompt = f"Deploy {turn.text}? The reviewer says: {review.text}"
    if not await turn.confirm(prompt, action=f"./deploy.sh {turn.text}", key="deploy"):
        return "not deployed"
    # With no key, a second run of this line would leave a second message for the demo to find.
    await turn.tell("production", turn.text)
    await turn.tell("reviewer", f"{turn.text} has shipped", key="news")
    turn.state = turn.text
    return f"deployed {turn.text}"


async def reviewer(turn: Turn) -> str:
    await turn.tell("deployer", "the changelog is thin", key="aside")
    return "safe to ship"


async def _work(agent: str) -> None:
    worker = Worker(agent)
    worker.on_turn({"deployer": deployer, "reviewer": reviewer}[agent])
    async with worker:
        write(to_json({"address": os.environ["TURNWIRE_ADDRESS"]}))
        await asyncio.Event().wait()


def _exit_with_parent() -> None:
    """The pipe closes however the demo ends, even by kill -9."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if sys.argv[1] == "serve":
        main()
    else:
        asyncio.run(_work(sys.argv[1]))
