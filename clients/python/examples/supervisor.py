"""A supervisor that gives each child one step of a release. One of them needs an approval.

With `turnwire serve` and this script running:

    turnwire session create release --agent supervisor
    turnwire ask release v2.4

`turnwire top` and `turnwire why release` show the tree while the approval is open.
"""

import asyncio
import shlex

from turnwire import Turn, Worker

STEPS = ["build", "test", "migrate"]

supervisor = Worker("supervisor")
step = Worker("step")


@supervisor.on_turn
async def supervise(turn: Turn) -> str | None:
    for report in turn.reports:
        await turn.say(f"{report.session}: {report.text}\n")
    if turn.message is None:
        return None  # Only reports woke it, and nobody is owed a reply.

    await turn.supervise(cancel_on_failure=True)
    # Every wake runs this again. The keys return the first delegations, and send nothing new.
    children = [
        await turn.delegate("step", f"{name} {turn.text}", name=name, key=name) for name in STEPS
    ]
    if any(child.outcome is None for child in children):
        await turn.wake_when(children)
        await turn.yield_()  # No turn runs while the children work, however long they take.
    return "\n".join(
        f"{result.sender}: {result.text or result.error}"
        for result in await turn.wait_for(children)
    )


@step.on_turn
async def run_step(turn: Turn) -> str:
    name, version = turn.text.split(maxsplit=1)
    await turn.milestone(f"{name} has begun")
    if name == "migrate":
        action = shlex.join(["./migrate.sh", version])
        if not await turn.confirm("Migrate the database?", action=action, key="migrate"):
            raise PermissionError("the migration was not approved")
    return f"{name} of {version} is done"


async def main() -> None:
    await asyncio.gather(supervisor.serve(), step.serve())


if __name__ == "__main__":
    asyncio.run(main())
