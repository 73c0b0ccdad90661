"""A pydantic-ai agent whose tool needs an approval. The worker may die while it waits.

The turn saves the run's messages and yields until the answers come. The session serves other
requests meanwhile, so its saved state holds one paused run for each request.
Set MODEL to use a real model in place of pydantic-ai's offline one.
"""

import json
import os

from pydantic_ai import Agent, AgentRunResult, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter

from turnwire import Client, Turn, TurnwireError, Worker

agent = Agent(os.environ.get("MODEL", "test"), output_type=[str, DeferredToolRequests])
worker = Worker("deployer")


@agent.tool_plain(requires_approval=True)
def deploy(version: str) -> str:
    with open("deployments.log", "a") as log:
        print(version, file=log)
    return f"deployed {version}"


@worker.on_turn
async def serve(turn: Turn) -> str:
    assert turn.message
    paused = {id: run for id, run in (turn.state or {}).items() if await is_open(turn, id)}
    turn.state = paused
    run = paused.pop(turn.message.id, None) or summarise(await agent.run(turn.text))
    while "reply" not in run:
        # The same question under the same key gives the answer that it already has. If an approved
        # turn is lost, Turnwire asks the approver again, so no approval runs a tool twice. The key
        # is the call's place in the run, because a model that runs again makes new call ids.
        questions = {
            id: await turn.request_confirmation(
                "Run this tool?", action=action, key=f"{len(run['messages'])}.{place}"
            )
            for place, (id, action) in enumerate(run["actions"].items())
        }
        if not all(question.outcome for question in questions.values()):
            paused[turn.message.id] = run
            await turn.wake_when(questions.values())
            await turn.yield_()
        approvals = {id: bool(await turn.wait_for_answer(each)) for id, each in questions.items()}
        result = await agent.run(
            message_history=ModelMessagesTypeAdapter.validate_python(run["messages"]),
            deferred_tool_results=DeferredToolResults(approvals=dict(approvals)),
        )
        run = summarise(result)
    return run["reply"]


def summarise(result: AgentRunResult) -> dict:
    """The run's reply, or else what it needs approved and what it takes to go on."""
    if isinstance(result.output, str):
        return {"reply": result.output}
    actions = {
        call.tool_call_id: f"{call.tool_name} {call.args_as_json_str()}"
        for call in result.output.approvals
    }
    return {"actions": actions, "messages": json.loads(result.all_messages_json())}


async def is_open(turn: Turn, request_id: str) -> bool:
    """A request that was cancelled gets no more turns, so a later one has to drop its run."""
    async with Client(token=turn.token) as client:
        try:
            return (await client.message(request_id)).outcome is None
        except TurnwireError as error:
            if error.reason != "MESSAGE_NOT_FOUND":
                raise
            return False


if __name__ == "__main__":
    worker.run()
