"""What one project tells another about the requests that it was forwarded."""

from collections.abc import Callable
from contextlib import closing
from itertools import chain
from typing import Any

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing import restores
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.steps import OnSnapshot, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.recovery.dry_restart import DryRestart, without_intents
from turnwire_actors.recovery.preview import describe
from turnwire_actors.session.queries import unanswered
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import fill_receipt, first_page
from turnwire_actors.views.sessions import confirmation_view, question_view
from turnwire_api import v1 as pb


def inspect(
    context: Context, caller: Caller, request: pb.InspectRequest
) -> Steps[pb.InspectResponse | OnSnapshot]:
    arguments.check_items(context.limits, request.requests, "requests")
    response, children = pb.InspectResponse(), {}
    for index, asked in enumerate(request.requests):
        copy = forwarded_copy(context, caller.link, asked.sender, asked.message_id)
        inspection = response.inspections.add(message_id=asked.message_id)
        if copy:
            _fill(context, inspection, copy, brief=request.brief)
        # A restart of the asking server starts nothing here. A missing copy may be on its way.
        if not (caller.link or request.brief) and (copy is None or _is_to_child(context, copy)):
            children[index] = asked
        yield from context.pace(8)
    if request.brief and (
        missing := [i for i in response.inspections if not i.HasField("message")]
    ):
        # Retention can remove a request while its reply still waits for the link.
        answered = yield from restores.replies_in_outbox(context, caller.link)
        for inspection in missing:
            inspection.reply_in_transit = inspection.message_id in answered
    if not children:
        return response
    yield from without_intents(context)
    restarts = {index: DryRestart(context, whole=False) for index in children}

    def add_previews(reader_of: Callable[[str], Any]) -> pb.InspectResponse:
        for index, asked in children.items():
            with closing(restarts[index]) as restart:
                restarted = restart.run(reader_of)
                copy = forwarded_copy(restarted, "", asked.sender, asked.message_id)
                if copy and _is_to_child(restarted, copy):
                    recovery = describe(restart, restarted, copy.to)
                    response.inspections[index].recovery.CopyFrom(recovery)
        return response

    return OnSnapshot(add_previews)


def _is_to_child(context: Context, copy: Message) -> bool:
    actors = context.find(copy.to)
    return actors is not None and actors.session.parent == copy.sender


def _fill(context: Context, inspection: pb.Inspection, copy: Message, *, brief: bool) -> None:
    fill_receipt(context, inspection.message, copy)
    reply = context.messages.find(copy.details.reply)
    inspection.reply_in_transit = reply is not None and reply.state == delivery.QUEUED
    if not brief and (actors := context.find(copy.to)):
        inspection.findings.extend(findings(context, actors))
        if actors.session.parent == copy.sender:
            both = (unanswered(context, actors.name, for_input=which) for which in (False, True))
            page, _ = first_page(chain.from_iterable(both), arguments.PAGE_SIZE)
            for asked in page:
                if asked.is_question:
                    inspection.questions.append(question_view(context, asked))
                else:
                    inspection.confirmations.append(confirmation_view(context, asked))
