"""Both stores keep, page, sweep and erase transcripts and mail alike."""

import asyncio
import random

import pytest

from tests.bridges.waiting import session_where
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.services.test_stores import server  # noqa: F401
from turnwire import Client, Worker
from turnwire_actors import FIRST_POSITION, MIB, Changes, Columns, Entry, Message, Passage, Unnamed
from turnwire_actors.kernel.entries import ROW_BYTES, ROW_ENTRIES
from turnwire_actors.mail.message import Details
from turnwire_api import v1 as pb

TEXT, MAIL, REQUEST = pb.ENTRY_KIND_TEXT, pb.ENTRY_KIND_MAIL, pb.ENTRY_KIND_REQUEST
END = 1 << 62


@pytest.fixture
async def store(server):  # noqa: F811
    """The store of a server that has the project p, and that commits nothing meanwhile."""
    async with Client(server.address, token=server.token) as client:
        await client.create_session("p/box")
    engine = server.node.router.engine
    async with engine.lock:
        yield engine.store


async def commit(store, **changes):
    await store.commit({"p": Changes(**changes)})


def piece(position, data=b"x", session="p/a", turn=7):
    return Entry(position, session, "", TEXT, 1.0, turn, 0, 0, data)


def mail(number, body=b"hello", kind=pb.KIND_INFORMATIONAL, to="p/box", queue=0):
    message = Message(
        number, kind, "human:me", to, pb.ORIGIN_HUMAN, number, body, len(body), "", "", "", 1.0,
        Details(), pb.LANE_AMBIENT, pb.DELIVERY_STATE_CONSUMED, queue,
    )  # fmt: skip
    message.ended_at = 0.0 if queue else 1.0
    return message


def numbered(*messages):
    return {message.number: message for message in messages}


def run(first, *recipients):
    count = len(recipients)
    bodies = [f"body {number}".encode() for number in range(first, first + count)]
    senders = ["human:me"] * count
    numbers, sequences = range(first, first + count), list(range(count))
    return Columns(pb.ORIGIN_HUMAN, 1.0, numbers, senders, list(recipients), sequences, bodies)


async def sweep(store, cutoff):
    steps = 1
    while await store.sweep("p", cutoff):
        steps += 1
    return steps


async def test_any_page_is_the_right_stretch_of_what_was_written_and_not_erased(store):
    dice, written, position = random.Random(1), [], FIRST_POSITION
    roots = {"p/a": "", "p/b": "p/a", "p/c": "p/a", "p/d": ""}
    for _ in range(60):
        new, session, stored = [], "p/a", len(written)
        for _ in range(dice.choice([1, 5, 300])):
            position += dice.choice([1, 1, 3])
            session = dice.choice([session] * 30 + list(roots))
            kind = dice.choice([TEXT] * 8 + [MAIL, REQUEST])
            data = dice.randbytes(dice.choice([1] * 50 + [9000, 20_000])) if kind == TEXT else b""
            subject = 0 if data else position % 100_000
            new.append(
                Entry(position, session, roots[session], kind, 2.5, 7, subject, subject, data)
            )
        written += new
        for _ in range(dice.choice([0, 1, 3])):
            count = dice.choice([1, 2, 100, ROW_ENTRIES])
            size = dice.choice([1, ROW_BYTES // count])
            pieces, position = [dice.randbytes(size) for _ in range(count)], position + count
            new.append(
                last := Passage(position, session, roots[session], TEXT, 2.5, 7, 0, 0, pieces)
            )
            written += [last.entry(*piece) for piece in last.numbered()]
        up_to = dice.choice([dice.choice(new), dice.choice(written[:stored] or new)]).position
        erased = [(dice.choice(list(roots)), up_to)] * (dice.random() < 0.2)
        await commit(store, entries=new, erased_entries=erased)
        for session, up_to in erased:
            gone = [e for e in written if e.session == session and e.position <= up_to]
            assert not any(store.reader("p").position_of(e.subject) for e in gone[-30:])
            written = [e for e in written if e.session != session or e.position > up_to]

    reader = store.reader("p")
    edges = [0, END, *(entry.position for entry in written)]
    for _ in range(300):
        after, before = sorted(dice.choice(edges[: dice.choice([2, len(edges)])]) for _ in range(2))
        name, limit = dice.choice(list(roots)), dice.choice([1, 7, 200])
        between = [entry for entry in written if after < entry.position < (before or END)]
        for backwards, some in ((False, between), (True, between[::-1])):
            found = reader.entries(name, after, before, limit, backwards=backwards)
            assert found == [entry for entry in some if entry.session == name][:limit]
            found = reader.entries_below("p/a", after, before, limit, backwards=backwards)
            assert found == [entry for entry in some if entry.root == "p/a"][:limit]
    for entry in [entry for entry in written if entry.subject][-100:]:
        assert reader.position_of(entry.subject) == entry.position * (entry.kind == REQUEST)


async def test_large_pieces_make_a_page_short_but_never_empty(store):
    pieces = [piece(n, bytes([n]) * size) for n, size in enumerate([3 * MIB, *[MIB] * 5], start=1)]
    await commit(store, entries=pieces)
    reader = store.reader("p")
    assert reader.entries("p/a", 0, END, 1000) == pieces[:1]
    assert reader.entries("p/a", 1, END, 1000) == pieces[1:3]
    assert reader.entries("p/a", 0, 6, 1000, backwards=True) == [pieces[4], pieces[3]]


async def test_requests_are_listed_in_both_directions_without_other_mail(store):
    kinds = [pb.KIND_REPLY_REQUIRED, pb.KIND_INFORMATIONAL, pb.KIND_CONFIRMATION] * 3
    await commit(store, messages=numbered(*(mail(n, kind=k) for n, k in enumerate(kinds, 100))))

    def listed(*arguments, **options):
        return [message.number for message in store.reader("p").requests(*arguments, **options)]

    assert listed(0, 10) == [100, 103, 106]
    assert listed(100, 1) == [103]
    assert listed(0, 2, backwards=True) == [106, 103]
    assert listed(103, 2, backwards=True) == [100]


async def test_ended_records_are_listed_by_their_end_and_then_their_key(store):
    ends = {"a": 3.0, "b": 2.0, "c": 2.0, "d": 0.0}
    records = {(Unnamed, key): (Unnamed(key, "p/a", 9e9), at) for key, at in ends.items()}
    await commit(store, records=records)
    reader = store.reader("p")
    assert [one.key for one in reader.ended(Unnamed, (0.0, ""), 10)] == ["b", "c", "a"]
    assert [one.key for one in reader.ended(Unnamed, (2.0, "b"), 1)] == ["c"]


async def test_a_search_finds_all_of_a_sessions_mail_in_bounded_steps(store):
    alone = [mail(n, to="p/a" if n % 700 == 0 else "p/ab") for n in range(100, 2600)]
    runs = [run(n, "p/ab", "p/a", "p/ab") for n in range(3000, 15_000, 600)]
    await commit(store, messages=numbered(*alone), bundles=runs)
    found, after, steps = [], 700, 0
    while after < 13_900:
        some, after = store.reader("p").involving({"p/a"}, after, 13_900)
        found, steps = found + some, steps + 1
    assert found == [1400, 2100, *range(3001, 13_901, 600)]
    assert steps >= 5
    assert store.reader("p").involving({"p/a"}, 3000, 3001) == ([3001], 3001)


async def test_one_search_finds_the_mail_of_several_sessions(store):
    alone = [mail(n, to=to) for n, to in enumerate(("p/a", "p/ab", "p/c"), 1)]
    await commit(store, messages=numbered(*alone), bundles=[run(4, "p/c", "p/ab", "p/a")])
    assert store.reader("p").involving({"p/a", "p/c"}, 0, 9) == ([1, 3, 4, 6], 9)


async def test_erasure_takes_the_named_bodies_however_they_are_stored(store):
    large = b"x" * 5000
    stored = numbered(mail(100), mail(101, large), mail(102, large), mail(103), mail(104, large))
    await commit(store, messages=stored, bundles=[run(200, "p/a", "p/a", "p/a")])
    stored[102].stored, stored[102].attempts = True, 5
    await commit(
        store,
        messages=numbered(stored[102], mail(105), mail(106, large)),
        bundles=[run(203, "p/a", "p/a")],
        erased={100, 101, 102, 105, 106, 201, 204, 999},
    )
    reader = store.reader("p")
    for number in (100, 101, 102, 105, 106):
        message = reader.message(number)
        assert (message.body, message.size, message.erased) == (b"", 0, True)
        with pytest.raises(Exception, match="has no body"):
            reader.body(number)
    assert reader.message(102).attempts == 5
    assert (reader.message(103).body, reader.body(104)) == (b"hello", large)
    in_runs = [reader.bundle(number).get(number) for number in range(200, 205)]
    assert [message.body for message in in_runs] == [
        b"body 200",
        b"",
        b"body 202",
        b"body 203",
        b"",
    ]
    assert [message.erased for message in in_runs] == [False, True, False, False, True]


async def test_an_entry_stays_for_as_long_as_its_message_and_sweeps_are_bounded(store):
    await commit(store, messages=numbered(mail(100), mail(101, queue=4)), bundles=[run(200, "p/a")])
    pointers = [Entry(n, f"p/s{n}", "", MAIL, 1.0, 0, 0, n) for n in (100, 101, 200)]
    pieces = [piece(n, turn=n) for n in range(1000, 2000)]
    young = piece(2000)._replace(at=20.0)
    await commit(store, entries=[*pointers, *pieces, young])
    assert await sweep(store, 10.0) >= 4
    reader = store.reader("p")
    assert [len(reader.entries(e.session, 0, END, 9)) for e in pointers] == [0, 1, 1]
    assert reader.entries("p/a", 0, END, 9) == [young]


async def test_a_running_turn_keeps_its_old_output_until_retention_takes_the_turn(server):  # noqa: F811
    engine, said, may_end = server.node.router.engine, asyncio.Event(), asyncio.Event()
    worker = Worker("bot", server.address, token=server.token)

    @worker.on_turn
    async def handle(turn):
        await turn.say("working")
        await turn.flush()
        said.set()
        await may_end.wait()

    async def kinds_after_sweep(cutoff):
        async with engine.lock:
            await sweep(engine.store, cutoff)
            return [e.kind for e in engine.store.reader("p").entries("p/a", 0, END, 9)]

    async with Client(server.address, token=server.token) as client, worker:
        await client.create_session("p/a", agent="bot")
        await worker.request_turn("p/a")
        await said.wait()
        turn = pb.ENTRY_KIND_TURN
        assert await kinds_after_sweep(cutoff := engine.clock()) == [turn, TEXT]
        may_end.set()
        await session_where(client, "p/a", lambda session: not session.turn_id)
        assert await kinds_after_sweep(cutoff) == [turn, TEXT, turn]
        assert await kinds_after_sweep(engine.clock() + 1) == []
