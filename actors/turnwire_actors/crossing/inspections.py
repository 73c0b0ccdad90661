"""What one project tells another about the requests that it was forwarded."""

from collections.abc import Callable
from typing import Any

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing import restores
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.steps import OnSnapshot, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.recovery.dry_restart import without_intents
from turnwire_actors.recovery.preview import preview
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import fill_receipt, first_page
from turnwire_actors.views.sessions import confirmation_view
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
            actors = context.find(copy.to)
            # A restart of the asking server starts nothing here.
            if (
                actors
                and actors.session.parent == copy.sender
                and not (caller.link or request.brief)
            ):
                children[index] = copy.to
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
    previews = {index: preview(context, child) for index, child in children.items()}

    def add_previews(reader_of: Callable[[str], Any]) -> pb.InspectResponse:
        for index, describe in previews.items():
            response.inspections[index].recovery.CopyFrom(describe(reader_of))
        return response

    return OnSnapshot(add_previews)


def _fill(context: Context, inspection: pb.Inspection, copy: Message, *, brief: bool) -> None:
    fill_receipt(context, inspection.message, copy)
    reply = context.messages.find(copy.details.reply)
    inspection.reply_in_transit = reply is not None and reply.state == delivery.QUEUED
    if not brief and (actors := context.find(copy.to)):
        inspection.findings.extend(findings(context, actors))
        if actors.session.parent == copy.sender:
            page, _ = first_page(open_confirmations(context, actors.name), arguments.PAGE_SIZE)
            inspection.confirmations.extend(confirmation_view(context, one) for one in page)
