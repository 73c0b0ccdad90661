"""Stops each example's workers at every step in turn, and expects the same reply each time.

A step is a call that the handler makes on its turn, or the handler's return.
"""

import asyncio
import inspect
import itertools
import re
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest

from turnwire import Client, Turn, TurnwireError, Worker

pytestmark = pytest.mark.programs

ROOT = Path(__file__).parents[2]

# The file, the agent that is asked, the request and the reply.
EXAMPLES = [
    ("README.md", "deployer", "v2", "deployed v2"),
    ("docs/python.md", "greeter", "Ada", "Hello, Ada"),
    ("docs/python.md", "lead", "one two\nthree\none two", "5"),
    ("docs/python.md", "deployer", "v2", "deployed"),
    ("clients/python/examples/deployer.py", "deployer", "v2", "deployed v2"),
    (
        "clients/python/examples/supervisor.py",
        "supervisor",
        "v2",
        "\n".join(f"PROJECT/{step}: {step} of v2 is done" for step in ("build", "test", "migrate")),
    ),
]


@pytest.fixture
def turnwire_settings():
    return {"backoff_seconds": 0.01}


def handlers_of(file, agent):
    """The handlers of the example that serves this agent."""
    text = (ROOT / file).read_text()
    sources = re.findall(r"```python\n(.*?)```", text, re.DOTALL) or [text]
    [source] = [source for source in sources if f'Worker("{agent}")' in source]
    names = {"__name__": "example"}
    exec(re.sub(r"^(asyncio|worker)\.run\(.*", "", source, flags=re.MULTILINE), names)
    return {each.agent: each._on_turn for each in names.values() if isinstance(each, Worker)}


class Stopper:
    """Holds whichever handler takes the chosen step, so that its worker is stopped there."""

    def __init__(self, step):
        self.steps_left = step
        self.reached = asyncio.Event()

    async def step(self):
        self.steps_left -= 1
        if self.steps_left == -1:
            self.reached.set()
            await asyncio.Event().wait()

    def around(self, handler):
        async def stepping(turn):
            for name, _ in inspect.getmembers(Turn, inspect.iscoroutinefunction):
                setattr(turn, name, self._after_a_step(getattr(turn, name)))
            reply = handler(turn)
            reply = await reply if inspect.isawaitable(reply) else reply
            await self.step()
            return reply

        return stepping

    def _after_a_step(self, method):
        async def call(*arguments, **options):
            await self.step()
            return await method(*arguments, **options)

        return call


async def approve_everything(client, project):
    async for _ in client.watch(project=project):
        for question in await client.confirmations(project=project):
            with suppress(TurnwireError):  # It may have been withdrawn since.
                await client.answer(question.id, approve=True)


async def serve(stack, handlers, project):
    for agent, handler in handlers.items():
        worker = Worker(agent, projects=[project])
        worker.on_turn(handler)
        await stack.enter_async_context(worker)


@pytest.mark.parametrize(
    ("file", "agent", "text", "expected"), EXAMPLES, ids=[f"{e[0]}:{e[1]}" for e in EXAMPLES]
)
async def test_an_example_survives_a_stop_at_any_step(turnwire_server, file, agent, text, expected):
    handlers = handlers_of(file, agent)
    for step in itertools.count():
        project, stopper = f"step{step}", Stopper(step)
        async with Client(project=project) as client, AsyncExitStack() as others:
            await client.create_session("asked", agent=agent)
            await client.create_session("reviewer", agent="reviewer")
            await serve(others, {"reviewer": lambda turn: "fine"}, project)
            others.callback(asyncio.create_task(approve_everything(client, project)).cancel)
            reply = asyncio.create_task(client.ask("asked", text, timeout=60))
            reply.add_done_callback(lambda _, stopper=stopper: stopper.reached.set())
            async with AsyncExitStack() as first:
                await serve(first, {a: stopper.around(h) for a, h in handlers.items()}, project)
                await stopper.reached.wait()
            await serve(others, handlers, project)
            reply = await reply
        assert (reply.error, reply.text) == (None, expected.replace("PROJECT", project)), step
        if stopper.steps_left >= 0:
            break
    assert step > 0
