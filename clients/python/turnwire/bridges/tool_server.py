"""Serves functions as MCP tools on standard input. Each one's docstring is what the model reads."""

import functools
from collections.abc import Awaitable, Callable, Iterable

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from turnwire import TurnwireError, __version__

Tool = Callable[..., Awaitable[str]]

# An outage must end a call before the agent does.
RETRY_SECONDS = 10
# Codex asks before each call of a tool that does not say this.
_HARMLESS = ToolAnnotations(destructive_hint=False, open_world_hint=False)


async def serve(
    tools: Iterable[Tool], prepare: Callable[[], Awaitable[None]] | None = None
) -> None:
    """`prepare` runs before each call."""
    server = MCPServer("turnwire", version=__version__, log_level="WARNING")
    for tool in tools:
        server.add_tool(
            _explained(tool, prepare),
            description=" ".join((tool.__doc__ or "").split()),
            annotations=_HARMLESS,
            meta={"anthropic/alwaysLoad": True},  # Claude Code hides other MCP tools at first.
            structured_output=False,
        )
    await server.run_stdio_async()


def _explained(tool: Tool, prepare: Callable[[], Awaitable[None]] | None) -> Tool:
    """The MCP server hides the text of any other exception from the model."""

    @functools.wraps(tool)
    async def call(**arguments: object) -> str:
        try:
            if prepare:
                await prepare()
            return await tool(**arguments)
        except TurnwireError as refusal:
            raise ToolError(str(refusal)) from None

    return call
