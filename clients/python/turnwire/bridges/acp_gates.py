"""Holds back the work that an ACP agent starts by itself, as when a background command ends.

ACP has no way to admit such work, but two agents have one of their own.
"""

import asyncio
import json
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from turnwire.bridges.process import Frame

_HOOK = Path(__file__).with_name("claude_hook.py")
# Qwen Code gives up on an answer after 2 s. It asks again after 1, 2 and 4 s, and after a prompt.
_QWEN_HOLD_SECONDS = 1.0
_QWEN_RETRY_SECONDS = 5.0


@asynccontextmanager
async def claude_gate(admit: Callable[[str], bool]) -> AsyncIterator[Frame]:
    """Give the settings with which Claude Code puts each of its prompts to `admit`."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ValueError, LookupError, ConnectionError):
            writer.write(b"y" if admit(json.loads(await reader.read())["prompt"]) else b"n")

    with tempfile.TemporaryDirectory(prefix="turnwire-") as folder:
        path = f"{folder}/gate"
        with closing(await asyncio.start_unix_server(answer, path)):
            command = shlex.join([sys.executable, "-I", "-S", str(_HOOK), path])
            hook = {"type": "command", "command": command}
            yield {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}


class QwenGate:
    """Qwen Code asks before it acts on a background task's result, and keeps it if refused."""

    def __init__(self) -> None:
        self.in_use = False
        self.is_open = asyncio.Event()
        self.has_passed = asyncio.Event()
        self.is_idle = asyncio.Event()
        self.is_idle.set()

    async def ask(self) -> bool:
        self.in_use = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self.is_open.wait(), _QWEN_HOLD_SECONDS)
            self.is_open.clear()
            self.is_idle.clear()
            self.has_passed.set()
            return True
        return False

    async def open(self) -> bool:
        """Let one run through. Return False if none comes, since Qwen has stopped asking."""
        self.has_passed.clear()
        self.is_open.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.has_passed.wait(), _QWEN_RETRY_SECONDS)
        return self.has_passed.is_set()
