"""A support agent that can refund an order, once a person has approved the amount.

Set MODEL, such as to `openai:gpt-5-mini`, to use a real model in place of the scripted one.
"""

import os
from decimal import Decimal, InvalidOperation

import scripted
import shop
from durable import StepModel, StepTools
from pydantic import BaseModel, ConfigDict
from pydantic_ai import Agent, ModelMessage, RunContext
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError

from turnwire import Turn, Worker, current_step

MODEL = os.environ.get("MODEL") or scripted.model
REMEMBERED_EXCHANGES = 20


class Chat(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    exchanges: list[list[ModelMessage]] = []


agent = Agent(
    deps_type=Turn,
    instructions="You work in a shop's support team. Look an order up before you refund it.",
    capabilities=[StepTools()],
)
worker = Worker[Chat](
    "support", steers=False, drain_seconds=float(os.environ.get("DRAIN_SECONDS", 25))
)


@agent.tool_plain
def look_up(order: int) -> str:
    """What an order cost."""
    total = shop.ORDERS.get(order)
    return f"Order {order} cost {total}." if total else f"There is no order {order}."


@agent.tool
async def refund(ctx: RunContext[Turn], order: int, amount: Decimal) -> str:
    """Refunds part or all of an order. A person approves it, and may change the amount."""
    # Asking and paying are one step. Once it has finished, neither happens again.
    answer = await ctx.deps.confirm(
        "Refund this? Put another amount in the answer's text to change it.",
        action=f"refund {amount} of order {order}",
    )
    if not answer:
        return "The refund was not approved."
    try:
        amount = Decimal(answer.text or amount)
        paid = await shop.refund(order, amount, idempotency_key=current_step().idempotency_key)
    except (InvalidOperation, shop.Refused):
        return f"Nothing was refunded, because the amount does not fit order {order}."
    return f"Refunded {paid} of order {order}."


@worker.on_turn
async def chat(turn: Turn[Chat]) -> str:
    history = [message for exchange in turn.state.exchanges for message in exchange]
    try:
        result = await agent.run(
            turn.text, message_history=history, model=StepModel(MODEL, turn), deps=turn
        )
    except ModelAPIError as error:
        status = error.status_code if isinstance(error, ModelHTTPError) else None
        if status is None or status == 429 or status >= 500:
            await turn.retry(error)  # An outage or a rate limit, which may pass.
        raise
    turn.state.exchanges = [*turn.state.exchanges, result.new_messages()][-REMEMBERED_EXCHANGES:]
    return result.output


if __name__ == "__main__":
    worker.run()
