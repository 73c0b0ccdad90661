"""Makes a pydantic-ai agent's model calls and tools into Turnwire steps.

After a crash or a deploy the agent runs again from the top. Each step that had finished gives its
stored result, so the agent takes the same path, for free, to where it was cut off.
"""

import itertools
from typing import Any

from pydantic_ai import ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel

from turnwire import ToolCall, ToolResult, Turn, Usage


class StepModel(WrapperModel):
    """Each call of the model is a step, which streams its text to the transcript."""

    def __init__(self, model: Model | str, turn: Turn) -> None:
        super().__init__(model)
        self._turn = turn
        self._calls = itertools.count(1)

    async def request(self, *arguments: Any) -> ModelResponse:
        return await self._turn.step(f"model {next(self._calls)}", self._call, *arguments)

    async def _call(self, *arguments: Any) -> ModelResponse:
        async with self.wrapped.request_stream(*arguments) as stream:
            async for event in stream:
                match event:
                    case (
                        PartStartEvent(part=TextPart(content=text))
                        | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
                    ) if text:
                        await self._turn.say(text)
            response = stream.get()
        used = response.usage
        await self._turn.record(
            Usage(
                input_tokens=used.input_tokens - used.cache_read_tokens - used.cache_write_tokens,
                output_tokens=used.output_tokens,
                cache_read_tokens=used.cache_read_tokens,
                cache_write_tokens=used.cache_write_tokens,
                model=response.model_name,
            )
        )
        return response


class StepTools(AbstractCapability[Turn]):
    """Each call of a tool is a step. The agent's `deps` is the turn."""

    async def wrap_tool_execute(self, ctx, *, call, tool_def, args, handler) -> Any:
        turn = ctx.deps

        async def run() -> Any:
            await turn.record(ToolCall(call.tool_call_id, call.tool_name, call.args_as_dict()))
            result = await handler(args)
            await turn.record(ToolResult(call.tool_call_id, str(result)))
            return result

        # The id is the same in every turn, because the model's response was stored.
        return await turn.step(f"tool {ctx.run_step} {call.tool_call_id}", run)
