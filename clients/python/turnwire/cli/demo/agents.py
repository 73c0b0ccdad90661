"""The console demo's agents. Each is a real worker that follows a script, and touches no file."""

import asyncio
import re
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable

from turnwire import (
    Artifact,
    Diff,
    Plan,
    PlanItem,
    PlanStatus,
    ToolCall,
    ToolResult,
    Turn,
    Usage,
)
from turnwire.cli.demo.features import feature_in

Script = Callable[[Turn], Awaitable[str]]

_WORD_SECONDS = 0.05
_ANSWER_SECONDS = 600
_SHELVES = ("guides", "reference", "tutorials")


async def _speak(turn: Turn, text: str) -> None:
    """A few words at a time, as a model would, and with a usage to match."""
    words = re.findall(r"\S+\s*", text + "\n\n")
    for start in range(0, len(words), 3):
        await turn.say("".join(words[start : start + 3]))
        await asyncio.sleep(3 * _WORD_SECONDS)
    read, written = 900 + 40 * len(words), 2 * len(words)
    cost = round(3e-6 * read + 15e-6 * written, 6)
    await turn.record(Usage(read, written, cache_read_tokens=4 * read, cost=cost, model="scripted"))
    for steering in (await turn.boundary()).steering:
        await turn.say(f"I have your note, and will bear it in mind: {steering.text}\n\n")


async def _use(
    turn: Turn, tool: str, subject: str, output: str, *diffs: Diff, seconds: float = 0.6
) -> None:
    id, field = secrets.token_hex(4), "command" if tool == "run" else "path"
    await turn.record(ToolCall(id, tool, {field: subject}, title=f"{tool.title()} {subject}"))
    await asyncio.sleep(seconds)
    await turn.record(ToolResult(id, output, diffs=list(diffs)))


async def _plan(turn: Turn, done: int) -> None:
    steps = ("Find the cause, and fix it", "Have the fix reviewed", "Report back")
    statuses = [PlanStatus.COMPLETED] * done + [PlanStatus.IN_PROGRESS] + [PlanStatus.PENDING] * 3
    await turn.record(Plan([PlanItem(*pair) for pair in zip(steps, statuses, strict=False)]))


async def lead(turn: Turn) -> str:
    await turn.think("This is a small change. One coder and one review will do.")
    await _plan(turn, 0)
    await _speak(turn, "I will hand this to a **coder**, and then have the change reviewed.")
    fix = await turn.wait(await turn.delegate("coder", turn.text, name="coder", key="fix"))
    if not fix.text.startswith("Fixed"):
        return f"Nothing was changed. {fix.text or fix.error}"
    await _plan(turn, 1)
    review = await turn.ask("reviewer", f"Please review: {fix.text}", key="review")
    await _plan(turn, 2)
    await _speak(turn, f"## Done\n\n- {fix.text}\n- Review: {review.text or review.error}")
    await _plan(turn, 3)
    return fix.text


async def coder(turn: Turn) -> str:
    feature = feature_in(turn.text)
    await _use(turn, "read", feature.path, feature.old)
    await _speak(turn, f"Here is the cause: {feature.finding}\n\n```python\n{feature.old}```")
    diff = Diff.between(feature.path, feature.old, feature.new)
    action = f"--- a/{diff.path}\n+++ b/{diff.path}\n{diff.patch}"
    answer = await turn.confirm(
        "Make this edit?", action=action, key="edit", deadline=_ANSWER_SECONDS
    )
    if not answer:
        await _speak(turn, "I will leave the file as it is.")
        return f"The edit was {answer.outcome}. {answer.text}".strip()
    await _use(turn, "edit", feature.path, "Applied.", diff)
    tests = await turn.wait(await turn.delegate("tester", feature.test, name="tester", key="test"))
    return f"Fixed `{feature.path}`. {tests.text}"


async def tester(turn: Turn) -> str:
    output = "............\n12 passed in 2.84s"
    await _use(turn, "run", f"pytest -q {turn.text}", output, seconds=3)
    await _speak(turn, "All **12** tests pass.")
    return "12 tests pass."


async def reviewer(turn: Turn) -> str:
    await _use(turn, "run", "git diff --stat main", " 3 files changed, 14 insertions(+)")
    await _speak(turn, "The change is small, and has a test. I see nothing to hold it up.")
    return "Safe to ship."


async def deployer(turn: Turn) -> str:
    review = await turn.ask("reviewer", f"{turn.text} Is that safe?", key="review")
    command = f"./deploy.sh --env production --version {turn.text.split()[-1].rstrip('.')}"
    prompt = f"{turn.text} The reviewer says: {review.text or review.error}"
    if not (answer := await turn.confirm(prompt, action=command, key="deploy")):
        return f"Not deployed. {answer.text}".strip()
    await _use(turn, "run", command, "3 of 3 instances are healthy", seconds=4)
    await turn.tell("announcements", "A new version is live.", key="news")
    return "Deployed."


async def support(turn: Turn) -> str:
    await _use(turn, "read", "orders/latest.json", '{"total": "84.00", "delivered": true}')
    await _speak(turn, "The order is two days past the refund window, so I need a decision.")
    options = ["Refund in full", "Send a replacement", "Decline"]
    choice = await turn.question(f"{turn.text} What shall we do?", options=options, key="remedy")
    await _speak(turn, f"I will write to the customer. The decision was: *{choice.option}*.")
    return choice.option or "No decision was made."


async def writer(turn: Turn) -> str:
    await _speak(turn, "The notes are drafted, and only need a headline.")
    headline = await turn.question("What should the release notes' headline be?", key="headline")
    notes = f"# {headline.text}\n\n- Coupons never make a total negative.\n"
    await turn.record(Artifact("release-notes.md", notes, media_type="text/markdown"))
    return "The release notes are ready."


async def editor(turn: Turn) -> str:
    """It yields while its children work, and so holds no worker."""
    if not turn.results:
        await _speak(turn, "I will send a scout to each part of the site, and sleep meanwhile.")
        sent = [
            await turn.delegate("scout", shelf, name=f"scout-{shelf}", key=shelf)
            for shelf in _SHELVES
        ]
        await turn.wake_when(sent)
        await turn.yield_()
    rows = "".join(f"| `{one.sender}` | {one.text or one.error} |\n" for one in turn.results)
    await _speak(turn, f"### Link check\n\n| Scout | Finding |\n|---|---|\n{rows}")
    return "The site has been checked."


async def scout(turn: Turn) -> str:
    pages = 2 + 2 * _SHELVES.index(turn.text)
    for page in range(1, pages + 1):
        await _use(turn, "fetch", f"{turn.text}/page-{page}.html", "200 OK", seconds=1.5)
        await _speak(turn, f"Every link on page {page} of the {turn.text} leads somewhere.")
    return f"{pages} pages, and no broken link"


async def migrator(turn: Turn) -> str:
    await _use(turn, "run", "./migrate.sh --next", "1 migration applied", seconds=2)
    return "Migrated."


async def indexer(turn: Turn) -> str:
    """Its first turn is lost. Continuation is off for it, so the work is deferred."""
    if turn.trigger != "continuation":
        await _speak(turn, "I have indexed 4,000 of 9,500 products.")
        await turn.give_up("the indexer's process ran out of memory")
    await _speak(turn, "I am going on from product 4,000. The index is now complete.")
    return "9,500 products are indexed."


def resizer() -> Script:
    """Each request loses all three of its attempts, and works once it has been sent again."""
    attempts: Counter[str] = Counter()

    async def resize(turn: Turn) -> str:
        attempts[turn.text] += 1
        if attempts[turn.text] <= 3:
            await turn.give_up("the image decoder crashed")
        await _speak(turn, "This time the image could be read.")
        return "Resized."

    return resize


async def _chat(turn: Turn) -> str:
    await turn.think("A person has written to me, and my script has no line for that.")
    await _speak(turn, "I have your message, but I follow a script and have no model.")
    for second in range(1, 6):
        await _use(turn, "run", "sleep 1", "", seconds=1)
        await _speak(turn, f"Working, {second} of 5. You can **steer** or **interrupt** me now.")
    return "I am a scripted agent, but your message took the same path as a real one would."


def scripts() -> dict[str, Script]:
    """By agent. Each also answers whatever a person writes to it in the console."""

    def or_chat(script: Script) -> Script:
        async def handle(turn: Turn) -> str:
            is_from_person = turn.message is not None and turn.message.origin == "human"
            return await (_chat if is_from_person else script)(turn)

        return handle

    plain = (
        lead, coder, tester, reviewer, deployer, support, writer, editor, scout, migrator, indexer,
    )  # fmt: skip
    by_agent = {script.__name__: script for script in plain} | {"resizer": resizer()}
    return {agent: or_chat(script) for agent, script in by_agent.items()}
