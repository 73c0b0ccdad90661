"""A LangGraph agent whose tool needs an approval. The worker may die while it waits.

Each request is a thread in LangGraph's own checkpoints, so a retry goes on where the graph paused.
The turn does not yield, so a second request queues until the first has its answer.
"""

from typing import TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from turnwire import Turn, Worker


class State(TypedDict, total=False):
    request: str
    version: str
    result: str


def plan(state: State) -> State:
    """A real agent would call its model here."""
    return {"version": state["request"].split()[-1]}


def deploy(state: State) -> State:
    # A resumed node runs again from its first line: nothing may happen before the interrupt.
    if not interrupt(f"deploy {state['version']}")["approved"]:
        return {"result": "not deployed"}
    with open("deployments.log", "a") as log:
        print(state["version"], file=log)
    return {"result": f"deployed {state['version']}"}


builder = StateGraph(State).add_sequence([plan, deploy]).add_edge(START, "plan")
worker = Worker("deployer")


@worker.on_turn
async def serve(turn: Turn) -> str:
    assert turn.message
    thread = {"configurable": {"thread_id": turn.message.id}}
    async with AsyncSqliteSaver.from_conn_string("checkpoints.sqlite") as checkpoints:
        graph = builder.compile(checkpointer=checkpoints)
        if not (await graph.aget_state(thread)).values:
            await graph.ainvoke({"request": turn.text}, thread, durability="sync")
        while (paused := await graph.aget_state(thread)).next:
            # With a key, the question outlives this worker and its answer goes to the retry. If an
            # approved turn is lost, Turnwire asks again, so no approval runs a tool twice.
            answers = {}
            for question in paused.interrupts:
                answer = await turn.confirm("Run this?", action=question.value, key=question.id)
                answers[question.id] = {"approved": bool(answer)}
            await graph.ainvoke(
                Command(resume=answers) if answers else None, thread, durability="sync"
            )
        return paused.values["result"]


if __name__ == "__main__":
    worker.run()
