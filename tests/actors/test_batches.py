"""Plain mail that is sent, delivered and acknowledged many at a time."""

from types import SimpleNamespace

import pytest

from tests.simulation.calls import FLEET, op
from turnwire_actors import NO_DETAILS
from turnwire_actors.peer_mailbox import leases
from turnwire_actors.views.messages import PAGE_BYTES, pages, weight
from turnwire_api import v1 as pb

STATES = pb.DELIVERY_STATE_QUEUED, pb.DELIVERY_STATE_DELIVERED, pb.DELIVERY_STATE_CONSUMED


def send(story, *mailboxes, **fields):
    texts = [f"{index} for {to}" for index, to in enumerate(mailboxes)]
    [run] = story.call("BatchSend", to=mailboxes, texts=texts, **fields).runs
    return list(run.ids)


def acknowledge(story, ids, receiver="r"):
    """Returns the ids that are refused."""
    return set(story.call("Acknowledge", FLEET, receiver_id=receiver, message_ids=ids).refusals)


@pytest.mark.limits(kept_events=150)
@pytest.mark.parametrize("is_queued", [False, True])
def test_each_message_has_its_own_events_at_any_cursor(story, is_queued):
    story.call("CreateSession", name="p/other")
    if not is_queued:
        story.receive("p/box")
    for _ in range(3):  # Older commits leave the log.
        senders = ["p/other", "p/box"] * 20
        ids = send(story, *["p/box"] * 40, senders=senders)
        stream = is_queued and story.run(op("Receive", FLEET, sessions=["p/box"], receiver_id="r"))
        assert not acknowledge(story, ids[::-1])
        if stream:
            story.world.hang_up(stream)
    log = story.world.engine.hosted["p"].log
    events = story.events("p")
    assert log.floor > 0 and len(events) == log.sequence - log.floor
    for id, sender in zip(ids, senders, strict=True):
        its = [e[2:5] for e in events if isinstance(e, tuple) and f"p:m{e[0]}" == id]
        assert its == [(sender, "p/box", state) for state in STATES]
    assert [f"p:m{e[0]}" for e in events if isinstance(e, tuple)][-40:] == ids[::-1]
    assert log.between(log.sequence - 50, log.sequence - 5) == events[-50:-5]


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("receivers", [1, 2])
def test_a_receiver_gets_its_own_mail_as_delivered(story, receivers, compact):
    story.call("CreateSession", name="p/other")
    mailboxes = ["p/box", "p/other"][:receivers]
    got = {name: story.receive(name, name, compact=compact) for name in mailboxes}
    sent = list(enumerate(zip(mailboxes * 3, send(story, *mailboxes * 3), strict=True)))
    for name, mail in got.items():
        expected = [(id, f"{index} for {to}") for index, (to, id) in sent if to == name]
        assert [(message.id, message.body.text) for message in mail] == expected
        assert {(m.state, m.attempts) for m in mail} == {(pb.DELIVERY_STATE_DELIVERED, 1)}


@pytest.mark.parametrize(
    "spelling",
    [
        "p:m0{}",
        "p:t{}",
        "{}",
        "p:m{} ",
        " p:m{}",
        "p:m+{}",
        "p:m{}\n",
        "p:m{0} p:m{0}",
        "q:m{}",
        "",
    ],
)
def test_an_id_that_is_nearly_right_consumes_nothing(story, spelling):
    story.receive("p/box")
    first, second, third = send(story, *["p/box"] * 3)
    wrong = spelling.format(second.removeprefix("p:m"))
    assert acknowledge(story, [first, wrong, third, first]) == {wrong}
    assert list(map(story.state, (first, second, third))) == ["consumed", "delivered", "consumed"]


def test_a_segments_mail_can_be_consumed_and_given_back_in_one_commit(story):
    ids = send(story, *["p/box"] * 40)
    mail = story.receive("p/box")
    story.world.submit(op("Acknowledge", FLEET, receiver_id="r", message_ids=ids[:20]))
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=ids[30:])
    assert [message.id for message in mail] == ids + ids[30:]
    numbers = [int(id.removeprefix("p:m")) for id in ids]
    with story.world.disk.folded():
        stored = story.world.disk.reader("p")
        assert [n for n in numbers if stored.message(n)] == numbers[30:]
        assert [message.number for message in stored.in_hand_in_bundles()] == numbers[20:30]


def test_mail_that_is_delivered_and_given_back_in_one_commit_is_counted_once(story, monkeypatch):
    monkeypatch.setattr(leases, "DELIVERY_EFFORT", 1)
    monkeypatch.setattr(leases, "_BESIDE_RESPONSES", 1)
    ids = send(story, *["p/box"] * 70)
    mail = story.receive("p/box")
    assert 0 < len(mail) < len(ids)
    story.world.submit(op("UpdateDeliveries", FLEET, receiver_id="r", renew_ids=ids[:1]))
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=ids[-3:])
    assert len(mail) == len(ids)
    with (disk := story.world.disk).folded():
        assert sum(tally.messages for tally in disk.reader("p").tallies()) == 3
        assert disk.connection.execute("SELECT waiting, in_hand FROM runs").fetchall() == [(0, 67)]


def test_pages_are_as_full_as_they_can_be():
    def sized(size):
        return SimpleNamespace(size=size, details=NO_DETAILS)

    half = PAGE_BYTES // 2 - weight(sized(0))
    mail = list(map(sized, (half, half, 1, 2 * PAGE_BYTES, half + 1, half, 1)))
    assert list(pages(mail)) == [mail[:2], mail[2:3], mail[3:4], mail[4:5], mail[5:]]
    assert not list(pages([]))
