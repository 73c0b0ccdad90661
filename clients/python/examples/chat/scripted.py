"""A model that needs no account. It looks up the order that a message names, and refunds it."""

import json
import re
from collections.abc import AsyncIterator

from pydantic_ai import ModelMessage, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, FunctionModel


def next_move(messages: list[ModelMessage]) -> tuple[str, str | None, dict]:
    """What it says, and the tool that it then calls."""
    last = messages[-1].parts[-1]
    text = str(last.content)
    if not isinstance(last, ToolReturnPart):
        if order := re.search(r"\d+", text):
            return "Let me look. ", "look_up", {"order": int(order[0])}
        return "Which order is this about?", None, {}
    if found := re.fullmatch(r"Order (\d+) cost (.+)\.", text):
        return "I will ask for a refund. ", "refund", {"order": int(found[1]), "amount": found[2]}
    return text, None, {}


async def respond(messages: list[ModelMessage], info: AgentInfo) -> AsyncIterator:
    text, tool, arguments = next_move(messages)
    for word in re.findall(r"\S+ ?", text):
        yield word
    if tool:
        yield {1: DeltaToolCall(tool, json.dumps(arguments))}


model = FunctionModel(stream_function=respond, model_name="scripted")
