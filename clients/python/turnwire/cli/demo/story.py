"""What happens in the demo, told as it happens."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from turnwire import Client, Confirmation, Message
from turnwire.cli.demo.processes import Processes

VERSION = "v2.4"
_AGENTS = ["deployer", "reviewer"]


@dataclass(frozen=True)
class Run:
    """What the server had accepted before it was killed."""

    deploy: Message
    query: Message
    mail: list[Message]
    confirmation: Confirmation


async def play(client: Client, processes: Processes, say: Callable[[str], None]) -> Run:
    say(f"1. A server (pid {processes.pid('server')}) is up on {processes.address}.")
    await asyncio.gather(*map(processes.start_worker, _AGENTS))
    await client.create_session("deployer", agent="deployer")
    await client.create_session("reviewer", agent="reviewer")
    await client.create_session("production")
    workers = " and ".join(f"{agent} (pid {processes.pid(agent)})" for agent in _AGENTS)
    say(f"   Two workers attach: {workers}.")

    deploy = await client.request("deployer", VERSION)
    say(f"2. You ask the deployer to ship {VERSION}. Its turn asks the reviewer, and then you:")
    confirmation = await _next_confirmation(client)
    say(f"     {confirmation.prompt}")
    say(f"     action: {confirmation.action}")

    notes = [await client.tell("reviewer", f"note {number}") for number in (1, 2, 3)]
    query = await client.request("deployer", "What is live?")
    say(f"3. Three notes to the idle reviewer are {notes[0].state}: they wake nobody.")
    say("   Nor does the reviewer's own note to the deployer.")
    say(f"   A second request is {query.state} behind the deployer's turn.")
    run = Run(deploy, query, [*notes, *await client.peek("deployer")], confirmation)

    processes.kill("server")
    say("4. kill -9 the server, in mid-turn, with the confirmation open.")
    await processes.start_server()
    pid = processes.pid("server")
    say(f"5. A new server (pid {pid}) opens the same data. The workers re-attach by themselves.")

    await client.answer(confirmation.id, approve=True)
    say("6. The demo approves for you. The answer passes the queued request, and the turn goes on:")
    for request in (deploy, query):
        reply = await client.wait(request.id)
        say(f"     {request.text} -> {reply.text or reply.error}")
    return run


async def _next_confirmation(client: Client) -> Confirmation:
    events = client.watch("deployer")
    while True:
        event = await anext(events)
        if event.snapshot and event.snapshot.confirmations:
            return event.snapshot.confirmations[0]
        if event.confirmation:
            return event.confirmation
