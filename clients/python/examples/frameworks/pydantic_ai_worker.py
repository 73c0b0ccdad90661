"""A pydantic-ai agent whose tool needs an approval. The worker may die while it waits.

The run's messages are the session's saved state, and the turn yields until the answer comes.
Set MODEL to use a real model in place of pydantic-ai's offline one.
"""

import json
import os

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter

from turnwire import Turn, Worker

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
    if turn.state and turn.state["request"] == turn.message.id:
        # Asking the same question under the same key gives the answer that it already has. If an
        # approved turn is lost, Turnwire asks the approver again, so no approval runs a tool twice.
        approvals = {
            key: bool(await turn.confirm("Run this tool?", action=action, key=key))
            for key, action in turn.state["actions"].items()
        }
        result = await agent.run(
            message_history=ModelMessagesTypeAdapter.validate_python(turn.state["messages"]),
            deferred_tool_results=DeferredToolResults(approvals=dict(approvals)),
        )
    else:
        result = await agent.run(turn.text)

    if isinstance(result.output, str):
        turn.state = {}
        return result.output

    actions = {
        call.tool_call_id: f"{call.tool_name} {call.args_as_json_str()}"
        for call in result.output.approvals
    }
    for key, action in actions.items():
        await turn.request_confirmation("Run this tool?", action=action, key=key)
    messages = json.loads(result.all_messages_json())
    turn.state = {"request": turn.message.id, "actions": actions, "messages": messages}
    await turn.yield_()


if __name__ == "__main__":
    worker.run()
