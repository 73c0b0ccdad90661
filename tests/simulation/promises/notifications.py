import json
from collections import Counter

from tests.simulation.mirror import project_of
from tests.simulation.promises.check import Check
from turnwire_actors import SYSTEM, Supervisor, word
from turnwire_api import v1 as pb


class Notifications(Check):
    promise = "a subscribed event is queued once, in its own commit, and nothing else is"

    def stepped(self):
        sent, due, allowed = Counter(), Counter(), Counter()
        for id, old, message in self.mirror.changes(self.mirror.messages):
            if old is None and (content := _notification(message)):
                sent[message.to, content["event"], content["id"]] += 1
            for topic in _topics(old, message):
                for mailbox in self._subscribers(id, topic, message):
                    event = mailbox, word(pb.Topic, topic), id
                    allowed[event] = 1
                    due[event] = int(
                        not (message.to in self.mirror.deleted or self._is_gone(mailbox))
                    )
        self.require(not due - sent, f"nobody was told of {list(due - sent)}")
        self.require(not sent - allowed, f"{list(sent - allowed)} did not happen")
        for _, topic, _ in sent:
            self.world.reached[f"notification: {topic}"] += 1

    def _is_gone(self, mailbox):
        session = self.mirror.sessions.get(mailbox)
        return mailbox in self.mirror.deleted and (session.archived or session.deleting)

    def _subscribers(self, id, topic, message):
        supervisor = self.mirror.records[Supervisor].get(project_of(id))
        subscribed = supervisor.globals.subscriptions if supervisor and supervisor.globals else {}
        for mailbox, one in subscribed.items() if message.to not in subscribed else ():
            projects = one.projects or self.world.engine.hosted
            is_a_copy = topic == pb.TOPIC_SETTLED and message.details.return_to in projects
            if topic in one.events and project_of(id) in projects and not is_a_copy:
                yield mailbox


def _notification(message):
    """Only where it begins: a copy in another project, or one sent again, has a request id."""
    if message.sender == SYSTEM and not message.request_id:
        text = pb.Body.FromString(message.body or b"").json
        return text and json.loads(text)


def _topics(old, new):
    if old is None and new.kind == pb.KIND_CONFIRMATION:
        yield pb.TOPIC_QUESTION if new.is_question else pb.TOPIC_CONFIRMATION
    is_request = new.kind == pb.KIND_REPLY_REQUIRED and not new.is_job_or_alarm
    if is_request and not new.is_open and (old is None or old.is_open):
        yield pb.TOPIC_SETTLED
    if new.state == pb.DELIVERY_STATE_DEAD and not (old and old.state == new.state):
        yield pb.TOPIC_DEAD_LETTER
