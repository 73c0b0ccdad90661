"""What the demo claims, each read back from the restarted server."""

from dataclasses import dataclass

from turnwire import Client, Outcome, TurnRecord, TurnState
from turnwire.cli.demo.story import VERSION, Run


@dataclass(frozen=True)
class Claim:
    text: str
    true: bool


async def check(client: Client, run: Run) -> list[Claim]:
    replies = await client.wait_for([run.deploy, run.query])
    unread = [*await client.peek("reviewer"), *await client.peek("deployer")]
    kept = {(message.id, message.text) for message in run.mail} & {(m.id, m.text) for m in unread}
    shipped = await client.peek("production")
    confirmation = await client.confirmation(run.confirmation.id)
    turns = [*await _turns(client, "deployer"), *await _turns(client, "reviewer")]
    survivor = await client.turn(run.confirmation.turn_id)
    return [
        Claim(
            "both requests were answered, the second from the state that the first saved",
            [reply.text for reply in replies] == [f"deployed {VERSION}", f"{VERSION} is live"],
        ),
        Claim(
            f"{len(kept)} of {len(run.mail)} informational messages from before the kill are kept",
            len(kept) == len(run.mail),
        ),
        Claim(
            "the turn that the kill caught went on, and was not run again",
            survivor.state is TurnState.COMPLETED and survivor.attempt == 1,
        ),
        Claim(
            "the confirmation was approved, and the deploy ran once",
            confirmation.outcome is Outcome.APPROVED and [m.text for m in shipped] == [VERSION],
        ),
        Claim(
            f"3 requests started {len(turns)} turns; informational mail started none",
            [turn.trigger for turn in turns] == ["request"] * 3,
        ),
    ]


async def _turns(client: Client, session: str) -> list[TurnRecord]:
    turns = []
    turn_id = (await client.session(session)).last_turn_id
    while turn_id:
        turns.append(await client.turn(turn_id))
        turn_id = turns[-1].previous_turn_id
    return turns
