"""A deployer that asks a reviewer, then a human, and only then ships.

With `turnwire serve` and this script running:

    turnwire session create deployer --agent deployer
    turnwire session create reviewer
    turnwire receive reviewer --reply "looks good" &
    turnwire ask deployer v2.4
"""

from turnwire import Turn, Worker

worker = Worker("deployer")  # The address and token come from the environment.


@worker.on_turn
async def deploy(turn: Turn) -> str:
    # A key makes a call once for its request, even if this worker dies and the turn is retried.
    review = await turn.ask("reviewer", f"Safe to ship? {turn.text}", key="review")
    if review.outcome != "ok":
        return f"no review: {review.error}"
    if not await turn.confirm(f"Deploy {turn.text}? Review: {review.text}", key="deploy"):
        return "not deployed"
    await turn.tell("reviewer", "shipping", key="news")  # Informational: it wakes nobody.
    return await ship(turn.text)  # The terminal reply.


async def ship(version: str) -> str:
    """Your deployment goes here. A retry can repeat it, so make it idempotent."""
    return f"deployed {version}"


if __name__ == "__main__":
    worker.run()
