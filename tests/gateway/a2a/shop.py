"""An agent that does as each request's first word says. Run as a program, it is a worker."""

import asyncio
import json

from turnwire import Artifact, ToolCall, Worker


async def serve(turn):
    if not isinstance(turn.message.body, str):
        return {"got": turn.message.body}
    verb, _, rest = turn.text.partition(" ")
    if verb == "ask":
        answers = [await turn.question(f"{key}?", key=key) for key in rest.split()]
        return " and ".join(answer.text for answer in answers)
    if verb == "choose":
        return (await turn.question("Size?", options=["S", "L"], key="size")).option
    if verb == "confirm":
        answers = [await turn.confirm("Refund?", action=key, key=key) for key in rest.split()]
        return json.dumps([bool(answer) for answer in answers])
    if verb == "delegate":
        return (await turn.wait(await turn.delegate("shop", rest, key="child"))).text
    if verb == "make":
        await turn.think("a private thought")
        await turn.record(ToolCall("1", "a_private_tool"))
        await turn.say("one ")
        await turn.say("two")
        await turn.record(Artifact("note", "some text"))
        await turn.record(Artifact("a.png", b"\x89PNG", media_type="image/png"))
        await turn.record(Artifact("b.txt", uri="https://example.com/b.txt"))
        await turn.record(Artifact("facts", {"count": 42}))
        await turn.record(Artifact("exact", {"id": 2**60 + 1}))
    if verb == "flaky":
        await turn.record(Artifact("draft", f"attempt {turn.attempt}"))
        if turn.attempt == 1:
            await turn.record(Artifact("scrap", "of the lost turn"))
            await turn.retry("not yet", after=0)
    if verb == "steerable":
        await turn.say("listening")
        await turn.wait_for_steering()
        return f"steered by {(await turn.boundary()).steering[0].text}"
    if verb == "deaf":
        await turn.say("not listening")
        await turn.wait_for_steering()
    if verb == "hang":
        await turn.say("hanging")
        await asyncio.Event().wait()
    if verb == "fail":
        raise LookupError("out of stock")
    return f"did {turn.text}"


async def serve_whole(turn):
    if turn.message.body["messageId"] == "asks":
        return json.loads((await turn.question("And?", key="and")).text)
    return turn.message.body


if __name__ == "__main__":
    worker = Worker("shop")
    worker.on_turn(serve)
    worker.run()
