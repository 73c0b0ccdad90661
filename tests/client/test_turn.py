import asyncio

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from turnwire import Client, TurnwireError
from turnwire.bridges.prompts import turn_prompt


@pytest.fixture
async def turns(serving):
    """Hands each turn to the test, which ends it through the future that comes with it."""
    granted = asyncio.Queue()

    async def handler(turn):
        granted.put_nowait((turn, ending := asyncio.Future()))
        return await ending

    async with serving(handler) as worker:
        granted.worker = worker
        yield granted


@pytest.fixture
async def turn(client, turns):
    await client.request("bot", "x")
    return (await turns.get())[0]


@pytest.mark.parametrize("approve", [True, False])
async def test_an_answer_is_true_only_if_approved(client, turn, approve):
    question = await turn.request_confirmation("Ship?", action="make", options=["now", "later"])
    assert await client.confirmations("bot") == [question]
    await client.answer(question.id, approve=approve, text="because", option="later")
    answer = await turn.wait_for_answer(question)
    assert (bool(answer), answer.text, answer.option) == (approve, "because", "later")


async def test_silence_is_not_an_approval(turn):
    answer = await turn.confirm("Ship?", deadline=0.05)
    assert (bool(answer), answer.outcome) == (False, "expired")


async def test_steering_is_announced_and_taken_at_a_boundary(client, turn):
    await client.request("bot", "left", mode="steer")
    await client.tell("bot", "news")
    await turn.wait_for_steering()
    boundary = await turn.boundary()
    assert ([m.text for m in boundary.steering], boundary.notice.count) == (["left"], 1)
    assert (await turn.boundary()).notice is None


async def test_the_inbox_is_read_to_its_end(client, turn):
    await asyncio.gather(*(client.tell("bot", str(n)) for n in range(1100)))
    assert [message.text for message in await turn.inbox()] == [str(n) for n in range(1100)]
    with pytest.raises(TurnwireError, match="at least 0"):
        await turn.inbox(limit=-1)


async def test_output_keeps_its_order(client, turn):
    events = client.watch("bot")
    assert (await anext(events)).kind == "snapshot"
    await asyncio.gather(*(turn.say(letter) for letter in "abcdef"))
    said = ""
    while len(said) < 6:
        event = await anext(events)
        said += event.output.text if event.output else ""
    assert said == "abcdef"


async def test_a_key_sends_once(turn):
    assert (await turn.tell("box", "a", key="k")).id == (await turn.tell("box", "a", key="k")).id


@pytest.mark.parametrize("settings", [{"lease_seconds": 1.0}])
async def test_a_job_outlives_its_turn_and_its_lease(client, turns):
    request = await client.request("bot", "x")
    turn, ending = await turns.get()
    job = await turn.job("build")
    ending.set_result("started")
    await client.wait(request)
    await client.ask("box", "a clock", deadline=2)
    await job.reply("built")
    wake, _ = await turns.get()
    assert (wake.trigger, wake.message, wake.text) == ("result", None, "")
    assert [result.text for result in wake.results] == ["built"]


async def test_a_timer_wakes_its_session_with_a_report(client, turns):
    await client.request("bot", "x")
    turn, ending = await turns.get()
    await turn.set_timer("nap", delay=0.1, text="wake up")
    assert (await turn.supervise()).supervisor == "default/bot"
    ending.set_result(None)
    wake, _ = await turns.get()
    assert [(r.kind, r.name, r.text) for r in wake.reports] == [("timer", "nap", "wake up")]


async def test_an_agent_can_ask_for_a_turn_and_report_an_error(client, turns):
    assert not (await turns.worker.request_turn("bot", note="tidy up")).deferred
    turn, _ = await turns.get()
    assert (turn.trigger, turn.note) == ("self", "tidy up")
    await turns.worker.report_error("bot", "ran a tool", unowned_activity=True)
    session = await client.session("bot")
    assert session.status == "stopped"
    assert "ran a tool" in session.first_error


@pytest.mark.parametrize("token", ["token", "session_token"])
async def test_a_client_with_a_turns_token_acts_as_the_turn(server, client, turn, token):
    await client.tell("bot", "news")
    async with Client(server.address, token=getattr(turn, token)) as agent:
        assert (await agent.tell("box", "hi")).sender == "default/bot"
        assert [message.text for message in await agent.inbox()] == ["news"]
        child = await agent.delegate("helper", "work", name="kid")
        assert child.to in [session.name for session in await agent.sessions()]
        await agent.cancel("kid")
        assert (await agent.wait(child)).outcome == "cancelled"
        await agent.complete("done")
        with pytest.raises(TurnwireError, match="STALE_TURN"):
            await agent.tell("box", "too late")
    assert (await client.wait(turn.message)).text == "done"


async def test_a_turn_continues_the_trace_of_its_request(client, serving, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)

    async def handler(turn):
        return (await turn.tell("box", "hi")).id

    async with serving(handler):
        with provider.get_tracer("test").start_as_current_span("caller"):
            reply = await client.ask("bot", "x")
    turn_span, caller = exporter.get_finished_spans()
    assert turn_span.parent.span_id == caller.context.span_id
    assert f"{turn_span.context.span_id:016x}" in (await client.message(reply.text)).trace_parent


async def test_an_interrupt_of_a_session_that_has_yielded_names_what_goes_on(client, serving):
    async def handler(turn):
        if turn.text == "fan out":
            await turn.delegate("absent", "x", name="child")
            await turn.yield_()

    async with serving(handler):
        first = await client.request("bot", "fan out")
        await client.ask("bot", "after the yield")
        receipt = await client.request("bot", "stop", mode="interrupt")
        done = receipt.interruption
        assert (done.turn_id, done.open_ids, done.children) == (None, [first.id], ["default/child"])
        assert "turnwire cancel default/bot --tree" in done.text
        assert (await client.wait(receipt)).interruption == done
    assert first.interruption is None


async def test_a_woken_turn_sees_its_requests_true_age_and_so_does_an_agent(client, serving):
    async def handler(turn):
        if turn.first_trigger == "request":
            await turn.request("box", "x", deadline=1.1)
            await turn.yield_()
        return f"{turn.message.age}\n{turn_prompt(turn, forgotten=False)}"

    async with serving(handler):
        age, prompt = (await client.ask("bot", "x")).text.split("\n", 1)
    assert float(age) >= 1
    assert f"kind reply_required, age {float(age):.0f} s" in prompt
