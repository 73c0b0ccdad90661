"""A worker that is written against 0.1.0."""

import asyncio

from turnwire import Worker

worker = Worker("old")


@worker.on_turn
async def handle(turn):
    match turn.text.split():
        case ["count"]:
            turn.state = {"count": (turn.state or {"count": 0})["count"] + 1}
            await turn.say("counting")
            return str(turn.state["count"])
        case ["deploy"]:
            answer = await turn.confirm("Ship?", options=["now", "later"], key="ship")
            return f"{answer.outcome} {answer.option}, attempt {turn.attempt}"
        case ["delegate", child]:
            if not turn.results:
                if turn.trigger == "request":
                    await turn.delegate("old", "part", name=child, key="part")
                await turn.yield_()
            return f"{turn.results[0].text} by {turn.results[0].sender}"
        case ["part"]:
            await turn.milestone("halfway")
            return "done"
        case ["job"]:
            job = await turn.job("build")
            await job.reply("built")
            return (await turn.wait(job)).text
        case ["inbox"]:
            return (await turn.inbox())[-1].text
        case ["crash"] if turn.attempt == 1:
            await turn.give_up("it crashed")
        case ["crash"]:
            return f"attempt {turn.attempt}"
        case ["steer"]:
            await turn.say("ready")
            await turn.wait_for_steering()
            return (await turn.boundary()).steering[0].text
        case ["hang"]:
            await turn.say("ready")
            await asyncio.Event().wait()
        case _:
            raise ValueError("no such order")


worker.run()
