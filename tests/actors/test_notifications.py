"""What a subscribed mailbox is told, and when."""

import json

from tests.simulation.calls import FLEET
from tests.simulation.courier import Courier
from turnwire_actors import Subscription
from turnwire_api import v1 as pb

EVERYTHING = (pb.TOPIC_CONFIRMATION, pb.TOPIC_QUESTION, pb.TOPIC_SETTLED, pb.TOPIC_DEAD_LETTER)


def subscribe(story, mailbox="p/box", events=EVERYTHING, projects=()):
    story.call("CreateSession", name=mailbox)
    story.world.subscribe(mailbox, Subscription(events, projects))


def carry(story):
    courier = Courier(story.world, story.world.submit)
    while courier.carry():
        story.world.step()


def told(story, mailbox="p/box"):
    carry(story)
    bodies = (json.loads(one.body.json) for one in story.call("Peek", session=mailbox).messages)
    return [(body["event"], body["id"]) for body in bodies]


def test_each_event_is_queued_in_its_own_commit_for_a_mailbox_of_another_project(story):
    subscribe(story, "hooks/box")
    turn = story.turn("p/a")
    confirmation, question = story.confirm(turn), story.question(turn)
    story.alarm(turn, 5)
    story.end(turn)
    story.world.restart()
    story.world.step()
    assert told(story, "hooks/box") == [
        ("confirmation", confirmation.id),
        ("question", question.id),
        ("settled", turn.message.id),
    ]


def test_only_the_chosen_events_of_the_chosen_projects_are_sent(story):
    subscribe(story, events=(pb.TOPIC_CONFIRMATION,), projects=("q",))
    story.confirm(story.turn("p/a"))
    wanted = story.confirm(turn := story.turn("q/x"))
    story.end(turn)
    assert told(story) == [("confirmation", wanted.id)]


def test_a_request_between_projects_settles_once_for_each_subscriber(story):
    subscribe(story)
    subscribe(story, "q/box", projects=("q",))
    id = story.request("q/x", sender="p/a")
    carry(story)
    story.end(far := story.latest("q/x"))
    assert (told(story), told(story, "q/box")) == ([("settled", id)], [("settled", far.message.id)])


def test_a_dead_notification_causes_no_other(story):
    subscribe(story, events=(pb.TOPIC_DEAD_LETTER,))
    story.call("CreateSession", name="p/other")
    mail = story.tell("p/other")

    def refuse_all_from(mailbox):
        received = story.receive(mailbox, receiver=mailbox)
        story.world.step()
        for _ in range(story.world.limits.attempts):
            ids = [received[-1].id]
            story.call("UpdateDeliveries", FLEET, receiver_id=mailbox, return_ids=ids)

    refuse_all_from("p/other")
    assert told(story) == [("dead_letter", mail)]
    refuse_all_from("p/box")
    assert told(story) == []
    assert len(story.call("ListDeadLetters", project="p").messages) == 2


def test_an_event_is_not_refused_because_its_mailbox_is_archived(story):
    subscribe(story)
    story.call("ArchiveSession", name="p/box")
    story.end(turn := story.turn("p/a"))
    assert (story.outcome(turn.message.id), told(story)) == ("ok", [])
