"""A case for every route and background job. The cost test and the `stalls` benchmark run them.

To add an RPC, add a line such as `Case("Peek: a backlog", {"session": "box"})`. world.py describes
the sessions that it can name.
"""

import asyncio
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import grpc
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from tests.costs.world import LINK, METHODS, REQUEST, TELL, TEXT, each
from turnwire_actors.turn_owner.queries import RESULTS_PER_TURN
from turnwire_api import v1 as pb

SHORT_LEASE_SECONDS = 4.0


@dataclass(frozen=True)
class Case:
    name: str
    """The route or job, and then, after a colon, what it is given."""
    given: Any
    """The request's fields, or a function of the world that prepares and returns them. For more
    than one plain call, the function returns another, which is what gets measured."""
    grows: bool = False
    """Its job is ten times as large in the larger world, so its total may be. Its steps may not."""
    spoils: bool = False
    """It uses up part of the world, so the next case gets a new copy."""
    stage: Callable | None = None
    """Adds to a new copy of the world. Neighbours with the same stage share that copy."""
    limits: Callable | None = None
    """Gives the limits of its own server, from the site's `lead_seconds`."""
    reaches: tuple[str, ...] = ()
    """The server's own routes and the timers that it must set off."""
    refused: bool = False
    rewrites: str = ""
    """The limit that bounds the one record that it writes whole. Only its bytes may grow."""
    slow_to_prepare: bool = False
    """In the benchmark's burst of 1,000, all of the calls share one preparation."""

    @property
    def subject(self):
        return self.name.partition(":")[0]

    @property
    def is_call(self):
        return self.subject in METHODS

    def can_follow(self, other):
        return not (other.spoils or other.limits or self.limits) and self.stage is other.stage

    async def prepare(self, world):
        """Returns the function to measure."""
        given = self.given(world) if callable(self.given) else self.given
        given = await given if inspect.isawaitable(given) else given
        act = given if callable(given) else partial(world.call, self.subject, **given)
        return partial(_expect_refusal, act) if self.refused else act


async def _expect_refusal(act):
    try:
        await act()
    except grpc.aio.AioRpcError as error:
        assert error.code() == grpc.StatusCode.NOT_FOUND, error
    else:
        raise AssertionError("it was not refused")


# What calls are given.


def by(session, **fields):
    """A call by one of the world's standing turns."""
    return lambda w: {"turn_token": w.token_of(session), **fields}


def by_new_turn(**fields):
    async def given(w):
        return {"turn_token": (await w.turn()).turn_token, **fields}

    return given


def of_new_session(field, **fields):
    async def given(w):
        await w.with_work(name := w.fresh("session"))
        return {field: name, **fields}

    return given


def on_new_hold(**fields):
    async def given(w):
        await w.with_work(name := w.fresh("session"))
        await w.call("PlaceHold", scope={"session": name})
        return {"scope": {"session": name}, **fields}

    return given


def left_open(route, given):
    """A call that gets no answer, and whose caller then leaves."""

    async def act(w):
        call = w.spawn(w.call(route, **given(w)))
        await w.site.settle()
        assert not call.done(), call.result()
        call.cancel()

    return lambda w: partial(act, w)


async def unsettled(w):
    grant = await w.turn()
    await w.call("StartJob", turn_token=grant.turn_token, name="job")
    return left_open("WaitUntilSettled", lambda w: {"name": grant.turn.session})(w)


async def in_hand(w, mail=TELL):
    await w.call("Send", to=(name := await w.mailbox()), **mail)
    ids, _ = await w.receive(name, 1)
    return name, ids


async def acknowledgement(w):
    receiver, ids = await in_hand(w)
    return {"receiver_id": receiver, "message_ids": ids}


async def renewal(w):
    receiver, ids = await in_hand(w)
    return {"receiver_id": receiver, "renew_ids": ids}


async def reply(w):
    receiver, [id] = await in_hand(w, REQUEST)
    return {"receiver_id": receiver, "message_id": id, "body": TEXT}


async def whole_ask(w):
    await w.call("CreateSession", name=(name := w.fresh("session")), agent="crew")

    async def act():
        asked = w.spawn(w.call("Ask", request={"to": name, "body": TEXT}))
        await complete(w, await w.granted(name))
        await asked

    return act


async def complete(w, grant):
    await w.call("EndTurn", turn_token=grant.turn_token, state=pb.TURN_STATE_COMPLETED)


async def queued_in_backlog(w):
    return {"message_id": (await w.call("Send", to="box", **TELL)).message.id}


async def question(w):
    return {"confirmation_id": await w.ask(w.token_of("asker")), "approve": True}


async def ended_confirmations(w):
    """Its own, since the smaller world still has the answers to its earlier ones in memory."""
    token = (await w.turn()).turn_token
    first = await w.call("RequestConfirmation", turn_token=token, prompt="Go?")
    await each(50, lambda _: w.ask(token))
    await w.call("EndTurn", turn_token=token, state=COMPLETED)
    return {**PROJECT, "settled": True, "since": first.confirmation.asked_at, "page_size": 50}


async def about_a_question(w, **fields):
    asked = await w.call("AskQuestion", turn_token=(await w.turn()).turn_token, prompt="Which?")
    return {"question_id": asked.question.id, **fields}


async def begun_step(w):
    step = {"turn_token": (await w.turn()).turn_token, "key": "charge"}
    await w.call("BeginStep", **step)
    return {**step, "result": TEXT}


def awaited_question(w):
    w.questions = [*w.questions[1:], w.questions[0]]
    return {"confirmation_id": w.questions[0], "approve": True}


async def another_answer(w):
    id = await w.ask(token := w.token_of("veteran"))
    await w.call("Answer", confirmation_id=id, approve=True)
    return {"message_ids": [id], "turn_token": token}


async def starting_turn(w):
    w.serve(name := w.fresh("restoring"), restores=True)
    await w.with_work(name, agent=name)
    return {"turn_token": (await w.granted(name)).turn_token}


async def token(w):
    name = w.fresh("token")
    await w.call("CreateToken", token={"name": name, "roles": [pb.ROLE_READ]})
    return {"name": name}


def forwarded(**fields):
    requests = [{"message_id": "default:m1", "sender": "default/clerk"}]
    return lambda w: {"bearer": w.link_token, "project": "default", "requests": requests, **fields}


async def roots_past_the_leaves(w):
    """A page of roots that starts a little before the leaves, which are not roots."""
    fields = {**PROJECT, "roots_only": True, "page_size": 50, "page_token": ""}
    while True:
        page = await w.call("ListSessions", **fields)
        if not page.sessions or page.sessions[-1].name >= "default/leaf":
            return fields
        fields["page_token"] = page.next_page_token


async def next_page_of_the_tree(w):
    fields = {**TREE, "tree": True, "page_size": 50}
    return {**fields, "after": (await w.call("GetTranscript", **fields)).entries[0].position}


async def turn_past_a_hold(w):
    # A human's request passes a hold only until the next restart, so these cannot be built in.
    await each(w.size // 4, lambda _: w.call("Send", to="exempt", **REQUEST))

    async def act():
        worker = w.serve("late", capacity=1)
        await complete(w, await w.granted("exempt"))
        await w.granted("exempt")
        worker.cancel()

    return act


async def yielded_to_a_set(w, count):
    """Gives a session that waits for all its requests, a function that replies, and their ids."""
    grant, desk = await w.turn(), await w.mailbox()
    token = grant.turn_token
    await each(count, lambda _: w.call("Send", to=desk, turn_token=token, **REQUEST))
    ids, _ = await w.receive(desk, count)
    await w.call("WakeWhen", turn_token=token, message_ids=ids)
    await w.call("EndTurn", turn_token=token, state=YIELDED)

    async def reply_to(some):
        await each(len(some), lambda i: w.call("Reply", receiver_id=desk, message_id=some[i]))

    return grant.turn.session, reply_to, ids


async def results_of_a_set(w):
    _, reply_to, ids = await yielded_to_a_set(w, w.few)
    await reply_to(ids[:-2])
    return partial(reply_to, ids[-2:-1])


def on_the_most_requests(route):
    async def given(w):
        token, desk = (await w.turn()).turn_token, await w.mailbox()
        send = partial(w.call, "Send", to=desk, turn_token=token, **REQUEST)
        ids = [sent.message.id for sent in await each(RESULTS_PER_TURN, lambda _: send())]
        fields = {"turn_token": token, "message_ids": ids}
        return left_open(route, lambda _: fields)(w) if route == "Wait" else fields

    return given


async def full_wait(w):
    token, desk = (await w.turn()).turn_token, await w.mailbox()
    await each(RESULTS_PER_TURN, lambda _: w.call("Send", to=desk, turn_token=token, **REQUEST))
    ids, _ = await w.receive(desk, RESULTS_PER_TURN)
    waiting = w.spawn(w.call("Wait", turn_token=token, message_ids=ids))
    await each(len(ids) - 1, lambda i: w.call("Reply", receiver_id=desk, message_id=ids[i]))

    async def act():
        await w.call("Reply", receiver_id=desk, message_id=ids[-1])
        assert len((await waiting).replies) == len(ids)

    return act


async def full_wake(w):
    session, reply_to, ids = await yielded_to_a_set(w, RESULTS_PER_TURN)
    await reply_to(ids[:-1])

    async def act():
        await reply_to(ids[-1:])
        grant = await w.granted(session)
        assert len(grant.results) == RESULTS_PER_TURN
        await complete(w, grant)

    return act


async def worker_for_the_tree(w):
    async def act():
        w.serve("unserved")
        # By name as by age, this one comes before the worker is full.
        await w.granted(f"leaf-{min(w.size // 2, 1_400)}")

    return act


# Stages.


async def watchers(w):
    if not w.site.has_watchers:
        await w.watch_idle_sessions()


async def waits(w):
    async def wait(number):
        w.spawn(w.call("Wait", message_ids=[w.questions[number]], turn_token=w.token_of("asker")))
        await w.call("GetConfirmation", confirmation_id=w.questions[number])

    await each(w.few, wait)


async def projects(w):
    await each(w.few, lambda i: w.with_work(f"project-{i}/session"))


async def project_on_hold(w):
    await w.call("PlaceHold", scope=PROJECT)


# Background jobs. Each returns the function during which its job runs.


def passing(seconds):
    return lambda w: partial(asyncio.sleep, seconds)


async def idle(w):
    await asyncio.sleep(5)  # The audit and the first probe after a start are other cases.
    return partial(asyncio.sleep, 2)


def first_sweep(w):
    return lambda: asyncio.sleep(max(w.started + 1.3 * w.site.lead_seconds - time.time(), 0) + 1)


def falling_due(arrange):
    """`arrange` sets one timer for a moment, which is the same for all of them."""

    async def given(w):
        due = time.time() + w.site.lead_seconds
        await each(2 * w.few, lambda number: arrange(w, number, due))
        assert time.time() < due, "the timers fell due while they were being set"
        return lambda: asyncio.sleep(due + 0.5 - time.time())

    return given


def until(due):
    duration = Duration()
    duration.FromNanoseconds(int(max(due - time.time(), 0.1) * 1e9))
    return duration


def scheduled_mail(w, number, due):
    at = Timestamp(seconds=int(due), nanos=int(due % 1 * 1e9))
    return w.call("Send", to="sink", deliver_at=at, **TELL)


def deadline(w, number, due):
    return w.call("Send", to=f"leaf-{number}", deadline=until(due), **REQUEST)


def session_timer(w, number, due):
    return w.call("SetTimer", session=f"leaf-{number}", name="alarm", delay=until(due))


async def many_turns(w):
    """A worker of its own runs them, and renews none."""
    await each(w.few, lambda i: w.with_work(f"worked-{i}", agent="mortal"))
    worker = w.serve("mortal")
    return worker, await each(w.few, lambda i: w.granted(f"worked-{i}"))


async def silent_worker(w):
    await many_turns(w)
    return partial(asyncio.sleep, SHORT_LEASE_SECONDS + 1)


async def silent_jobs(w):
    await each(w.few, lambda _: w.call("StartJob", turn_token=w.token_of("veteran"), name="job"))
    return partial(asyncio.sleep, SHORT_LEASE_SECONDS + 1)


async def full_hands(w):
    await w.tell(name := await w.mailbox(), 2 * w.few)
    return (await w.receive(name, 2 * w.few))[1]


async def silent_receiver(w):
    await full_hands(w)
    return partial(asyncio.sleep, SHORT_LEASE_SECONDS + 1)


async def hang_up(w):
    stream = await full_hands(w)

    async def act():
        stream.cancel()

    return act


def followers(w):
    calls = [{"follow_transcript": {"session": f"idle-{number}"}} for number in range(w.few)]
    return partial(w.exchange, calls, results=len(calls))


def waits_on_an_exchange(w):
    async def open_them():
        id = await w.with_work(name := w.fresh("session"))
        waits = [{"wait": {"message_ids": [id]}}] * w.size
        return await w.exchange([*waits, {"send": {"to": name, **TELL}}], results=1)

    return open_them


def hang_up_on(opening):
    async def given(w):
        stream = await opening(w)()

        async def act():
            stream.cancel()
            await asyncio.sleep(1)

        return act

    return given


async def reattach(w):
    await many_turns(w)
    return partial(w.call, "Attach", agent="mortal", worker_id="mortal", capacity=1)


async def relay(w):
    """The parcels are accepted a few at a time, and leave as fast as the link takes them."""

    async def act():
        for start in range(0, 2 * w.few, 100):
            some = min(100, 2 * w.few - start)
            await w.call("BatchSend", to=[f"default/desk@{LINK}"] * some, texts=["x"] * some)
        await w.relayed()

    return act


async def cycle(w):
    """Two turns in different projects ask each other, and the prober fails one of them."""
    names = w.fresh("session"), w.fresh("other/session")
    grants = [await w.turn(name) for name in names]
    asks = [
        w.spawn(w.call("Ask", request={"to": to, "body": TEXT, "turn_token": grant.turn_token}))
        for grant, to in zip(grants, (names[1], f"default/{names[0]}"), strict=True)
    ]
    return partial(asyncio.wait, asks, timeout=10, return_when=asyncio.FIRST_COMPLETED)


def short_leases(lead):
    return {"lease_seconds": SHORT_LEASE_SECONDS}


async def with_history(w):
    """A turn that has said a great deal."""
    grant = w.turns["talker"] = await w.turn("talker")
    for first in range(1, 5 * w.size, 200):
        output = {"first": first, "items": [{"text": "x"}] * 200}
        await w.call("Record", turn_token=grant.turn_token, output=output)


def next_pieces(w):
    output = {"first": int(w.fresh("").strip("-")) * 10 + 10**6, "items": [{"text": "x"}] * 5}
    return {"turn_token": w.token_of("talker"), "output": output}


async def streamed_turn(w):
    grant = await w.turn()

    async def act():
        stream = w.listen("StreamReply", lambda _: None, message_id=grant.turn.message_id)
        await w.site.settle()
        await w.call("Say", turn_token=grant.turn_token, text="x")
        await complete(w, grant)
        await stream

    return act


async def request_behind_many(w):
    return {"message_id": (await w.call("Send", to="held", **REQUEST)).message.id}


async def end_of_a_long_task(w):
    name = await w.mailbox()
    await each(w.size, lambda i: w.call("Send", to=name, task="t", supersede=f"k{i}", **TELL))
    return {"to": name, "task": "t", "kind": pb.KIND_TERMINAL, "body": TEXT}


SOLO, TREE, HELD = {"session": "solo"}, {"session": "root"}, {"session": "held"}
PROJECT, ALL = {"project": "default"}, {"all": True}
COMPLETED, YIELDED = pb.TURN_STATE_COMPLETED, pb.TURN_STATE_YIELDED
HOUR = {"seconds": 3600}


async def subscribed(w):
    await w.call("CreateSession", name="hooks/box")
    await w.call("SetSubscription", subscription=SUBSCRIPTION)


SUBSCRIPTION = {"mailbox": "hooks/box", "events": pb.Topic.values()[1:]}
Long = partial(Case, grows=True)
Last = partial(Case, grows=True, spoils=True)

CASES = [
    # Mail
    Case("Send: to a backlog", {"to": "box", **TELL}),
    Case("Send: a request behind many", {"to": "held", **REQUEST}),
    Case("Send: to an unknown name", {"to": "leaf-x", **TELL}, refused=True),
    Case("Send: over the link", {"to": f"default/desk@{LINK}", **TELL}),
    Case("Send: beside many open requests", by("busy", to="sink", **REQUEST)),
    Case("BatchSend", {"to": ["box"] * 10, "texts": ["x"] * 10}),
    Case("Ask: a whole turn", whole_ask),
    Case("Wait: after many answers", another_answer),
    Case(
        "Wait: beside many open requests",
        left_open(
            "Wait", lambda w: {"message_ids": w.requests[:1], "turn_token": w.token_of("busy")}
        ),
    ),
    Case(
        "Receive: from a backlog",
        lambda w: {"sessions": ["box"], "receiver_id": w.fresh("receiver"), "window": 10},
    ),
    Case("Acknowledge", acknowledgement),
    Case("UpdateDeliveries", renewal),
    Case("Reply", reply),
    Case("Withdraw: from a backlog", queued_in_backlog),
    Case("GetMessage", queued_in_backlog),
    Case("Peek: a backlog", {"session": "box"}),
    Case("ConsumeInbox: a backlog", {"session": "box", "page_size": 10}),
    Case("ConsumeInbox: only open requests", {"session": "desk", "page_size": 10}, grows=True),
    Case("ListDeadLetters", {"page_size": 50}),
    Case("Resend", lambda w: {"message_id": w.dead[0]}),
    # Confirmations
    Case("RequestConfirmation: beside many", by("asker", prompt="Go?")),
    Case("Answer: one of many", question),
    Case("GetConfirmation", lambda w: {"confirmation_id": w.questions[0]}),
    Case("ListConfirmations: a page", {"page_size": 50}),
    Case("ListConfirmations: under one session", {"under": "solo"}),
    # Questions
    Case("AskQuestion: beside many confirmations", by("asker", prompt="Which?")),
    Case("Respond", partial(about_a_question, text="That.")),
    Case("GetQuestion", about_a_question),
    Case("ListQuestions: among many confirmations", {"page_size": 50}),
    # Turns
    Case("Attach", lambda w: {"agent": "spare", "worker_id": w.fresh("worker")}),
    Case("RenewLeases", lambda w: {"worker_id": "crew", "ids": [w.turns["busy"].turn.id]}),
    Case("Admit", starting_turn),
    Case("EndTurn", by_new_turn(state=COMPLETED)),
    Case("Boundary", by("busy")),
    Case("OpenInbox", by("veteran")),
    Case("Say", by("busy", text="x")),
    Case("Delegate", by_new_turn(agent="unserved", body=TEXT)),
    Case("StartJob", by_new_turn(name="job")),
    Case("SetAlarm", by_new_turn(key="nap", after={"seconds": 3600})),
    Case("BeginStep", by_new_turn(key="charge")),
    Case("FinishStep", begun_step),
    Case("WakeWhen", lambda w: {"turn_token": w.token_of("busy"), "message_ids": w.requests[:2]}),
    Case("ReportMilestone", by("busy", text="x")),
    Case("RequestTurn", of_new_session("session")),
    Case("ReportError", of_new_session("session", error="broken")),
    Case("Cancel: one session", of_new_session("session", tree=True)),
    Case("GetTurn", lambda w: {"turn_id": w.turns["veteran"].turn.id}),
    # Sessions
    Case(
        "CreateSession: in a large tree", lambda w: {"name": w.fresh("session"), "parent": "root"}
    ),
    Case(
        "CreateSession: in another project",
        lambda w: {"name": w.fresh("other/session"), "parent": "default/paused-0"},
        reaches=("Adopt", "CreateChild"),
    ),
    Case("GetSession: one session", {"name": "solo"}),
    Case("GetSession: a backlog", {"name": "box"}),
    Case("GetSession: with its recovery", {"name": "solo", "include_recovery": True}),
    Long("GetSession: many delegations", {"name": "chief"}),
    Long("GetSession: many open requests", {"name": "busy"}),
    Case("ListSessions: a page", {"project": "default", "page_size": 50}),
    Long("ListSessions: roots", roots_past_the_leaves, slow_to_prepare=True),
    Case("ArchiveSession: one session", of_new_session("name")),
    Case("Rollback: one session", of_new_session("name")),
    Case("Explain: one session", {"name": "solo"}),
    Long("Explain: many delegations", {"name": "chief"}),
    Long("Explain: many open requests", {"name": "busy"}),
    Long("Explain: many held requests", {"name": "held"}),
    Case("WaitUntilSettled", unsettled),
    Case("Supervise", {"session": "root", "heartbeat": HOUR}),
    Case("SetTimer", {"session": "root", "name": "alarm", "delay": HOUR}),
    Long("UpdateRoom", {"name": "room", "add": ["idle-0"]}, rewrites="room_members"),
    Case("GetRoom", {"name": "room"}),
    Case("Watch: one session", SOLO),
    Long("Watch: a large tree", TREE),
    Long("Watch: the project", PROJECT),
    Case("UpdateSession", {"name": "root", "labels": {"values": {"a": "b"}}}),
    Case("CancelRequest: behind many", request_behind_many),
    Long("ListSessions: by a label", {**PROJECT, "labels": {"none": "such"}}),
    Case("ListConfirmations: ended ones", ended_confirmations),
    # History
    Case("GetTranscript: many requests", {**HELD, "page_size": 50}),
    Long("GetTranscript: a large tree", {**TREE, "tree": True, "page_size": 50}),
    Case("GetTranscript: a large tree's next page", next_page_of_the_tree, slow_to_prepare=True),
    Case("FollowTranscript: one session", SOLO),
    Case("StreamReply: a whole turn", streamed_turn, reaches=("CatchUp", "Tail")),
    Case("GetUsage: one session", SOLO),
    Long("GetUsage: a large tree", {**TREE, "tree": True}),
    Case("GetState", SOLO),
    Case("ListRequests: a page", {**PROJECT, "page_size": 50}),
    Long("ListRequests: of one session", SOLO),
    # Recovery
    Case("PreviewRecovery: one session", {"scope": SOLO}),
    Long("PreviewRecovery: many delegations", {"scope": {"session": "chief"}}),
    Long("PreviewRecovery: the project", {"scope": PROJECT}),
    Case("PlaceHold: one session", {"scope": {"session": "paused-0"}}),
    Case("GetHoldStatus: one session", {"scope": SOLO}),
    Long("GetHoldStatus: many requests", {"scope": HELD}),
    Long("GetHoldStatus: the project", {"scope": PROJECT}),
    Case("Release: one session", on_new_hold()),
    Case("Discard: one session", on_new_hold()),
    Long("SetContinuation", {"setting": {"project": "default", "enabled": True}}),
    Case("ListContinuation", PROJECT),
    Case("SetPolicy", {"policy": {"agent": "other", "project": "default", "concurrency": 5}}),
    Case("ListPolicies", PROJECT),
    # Operations and links
    Case("GetServer", {}),
    Case("CreateToken", lambda w: {"token": {"name": w.fresh("token"), "roles": [pb.ROLE_READ]}}),
    Case("ListTokens", {}),
    Case("RevokeToken", token),
    Long("Backup", {}),
    Case("ListLinks", {}),
    Case("GetCluster", {}),
    Case("ListProgress", {}),
    Case("Forward", lambda w: w.parcel(w.fresh("default:m9").replace("-", "99999"))),
    Case("Probe", forwarded()),
    Case("Inspect: briefly", forwarded(brief=True)),
    Long("Inspect: in full", forwarded()),
    Long("metrics", lambda w: w.site.scrape),
    Long("relay", relay),
    Case("grants: turns that pass a hold", turn_past_a_hold),
    Last("Wait: for the most requests", on_the_most_requests("Wait"), slow_to_prepare=True),
    Last("WakeWhen: the most requests", on_the_most_requests("WakeWhen"), slow_to_prepare=True),
    Case("waits: the last of the most replies", full_wait),
    Case("grants: one more result of a large set", results_of_a_set),
    Case("grants: a wake with the most results", full_wake),
    # These use up a part of the world that no later case of theirs needs.
    Long("EndTurn: with many confirmations", by("asker", state=COMPLETED)),
    Long("EndTurn: yields to many requests", by("busy", state=YIELDED)),
    Long("Cancel: many open requests", {"session": "busy", "tree": True}),
    Long("ArchiveSession: a backlog", {"name": "box"}),
    Long("Discard: many requests", {"scope": HELD}),
    Long("Cancel: many delegations", {"session": "chief", "tree": True}),
    Last("Cancel: a large tree", {"session": "root", "tree": True}),
    Last("Send: a large body to a room", {**TELL, "to": "room", "body": {"text": "x" * 100_000}}),
    Last("Send: to a room", {"to": "room", **TELL}),
    Long("Release: many requests", {"scope": HELD}),
    Long("ArchiveSession: many requests", {"name": "held"}),
    Long("hang-up: a receiver with full hands", hang_up),
    Long("exchange: many followers", followers, reaches=("CatchUp",)),
    Long("hang-up: many followers", hang_up_on(followers)),
    Long("exchange: many waits", waits_on_an_exchange, reaches=("Wait",)),
    Long("hang-up: many waits", hang_up_on(waits_on_an_exchange)),
    Long("reattach: a worker that kept no turn", reattach),
    Last("ArchiveSession: many open requests", {"name": "busy"}),
    Long("Rollback: many open requests", {"name": "busy"}),
    Long("timers: scheduled mail", falling_due(scheduled_mail), reaches=("MessageDue",)),
    Long("timers: deadlines", falling_due(deadline), reaches=("MessageDue",)),
    Long("timers: of sessions", falling_due(session_timer), reaches=("TimerDue",)),
    # Its worker renews nothing, and must not fall silent before it has had its turns.
    Last(
        "grants: a worker comes to a large tree",
        worker_for_the_tree,
        limits=lambda lead: {"lease_seconds": 30.0},
    ),
    Long("Send: the end of a long task", end_of_a_long_task, slow_to_prepare=True),
    Long("DeleteSession: one session", of_new_session("name")),
    Long("DeleteSession: a backlog", {"name": "box"}),
    Last(
        "DeleteSession: a large tree",
        {"name": "root", "tree": True},
        reaches=("ListFarChildren", "DeleteSubtree"),
    ),
    # With a mailbox of another project subscribed to every event.
    Case("ListSubscriptions", {}, stage=subscribed),
    Long("SetSubscription", {"subscription": SUBSCRIPTION}, stage=subscribed),
    Case("Ask: with a subscription", whole_ask, stage=subscribed),
    Last("Discard: with a subscription", {"scope": HELD}, stage=subscribed),
    # After much output.
    Case("Record", next_pieces, stage=with_history),
    Case(
        "GetTranscript: the last page", {"session": "talker", "from_end": True}, stage=with_history
    ),
    # Beside many watchers, waits, held sessions and projects.
    Case("Send: beside many watchers", {"to": "box", **TELL}, stage=watchers),
    Case("Ask: beside many watchers", whole_ask, stage=watchers),
    Case(
        "Wait: beside many waits",
        left_open(
            "Wait", lambda w: {"message_ids": w.questions[:1], "turn_token": w.token_of("asker")}
        ),
        stage=waits,
    ),
    Case(
        "Answer: beside many waits",
        awaited_question,
        stage=waits,
    ),
    Case("PlaceHold: the project", {"scope": PROJECT}, stage=project_on_hold),
    Long("GetHoldStatus: a held project", {"scope": PROJECT}, stage=project_on_hold),
    Last("Release: the project", {"scope": PROJECT}, stage=project_on_hold),
    Last("Discard: the project", {"scope": PROJECT}, stage=project_on_hold),
    Case("Ask: beside many projects", whole_ask, stage=projects),
    Long(
        "Attach: beside many projects",
        lambda w: {"agent": "spare", "worker_id": w.fresh("worker")},
        stage=projects,
    ),
    Long("ListConfirmations: many projects", {"page_size": 1000}, stage=projects),
    Long("metrics: many projects", lambda w: w.site.scrape, stage=projects),
    Long("PreviewRecovery: many projects", {"scope": ALL}, stage=projects),
    Long("PlaceHold: many projects", {"scope": ALL}, stage=projects, reaches=("Touch",)),
    Long("Release: many projects", {"scope": ALL}, stage=projects),
    # Jobs that run by the clock.
    Last("auditor", passing(2.4)),
    Last("prober: a cycle", cycle, reaches=("BreakWait",)),
    Case("prober: an idle server", idle, spoils=True),
    Long(
        "timers: turns' leases",
        silent_worker,
        limits=short_leases,
        reaches=("LeaseDue", "BackoffDue"),
    ),
    Long("timers: jobs' leases", silent_jobs, limits=short_leases, reaches=("JobDue",)),
    Long(
        "timers: deliveries' leases",
        silent_receiver,
        limits=short_leases,
        reaches=("DeliveriesDue",),
    ),
    Long(
        "stall reports",
        first_sweep,
        limits=lambda lead: {"stall_seconds": lead},
        reaches=("StallsDue",),
    ),
    Long("retention", first_sweep, limits=lambda lead: {"retention_seconds": 4 * lead}),
]
